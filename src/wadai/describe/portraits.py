"""What sets of posts are about: their words, their query, and the posts that show them best."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core import parameters
from wadai.core.arrays import Floats, Ints
from wadai.core.best import best_of_groups
from wadai.core.kernels import kernel
from wadai.core.workers import Workers
from wadai.stories.queries import learn_queries, naming
from wadai.stories.query_kernels import EVERYTHING
from wadai.stories.rules import Groups, RuleLearner
from wadai.stories.stream import Index, Stream
from wadai.text.query.syntax import plain_term

N_WORDS = 10
N_HASHTAGS = 5
N_CANDIDATES = 10  # posts from which examples and a headline are chosen


class Portraits(NamedTuple):
    table: pl.DataFrame  # a row for each group: words, hashtags, hashtag_posts, query
    queries: Ints
    named: Groups  # the members that match their group's query
    typical: pl.DataFrame  # group and place, the most typical first


def portray(stream: Stream, groups: Groups, window: int, workers: Workers) -> Portraits:
    """Describe groups of sayings. Here a much copied text counts for all its posts."""
    loose = {"key_share": 0.0, "rising_ratio": 0.0, "swell": 2.0}
    weighted = stream.by_posts
    rules = RuleLearner(weighted, window, parameters.KEY_WORDS, workers, **loose)(groups)
    queries = learn_queries(weighted, groups, rules, workers)
    # A rise of the whole stream has no name. Its rule is every post.
    is_whole = groups.sizes > parameters.OWN_SHARE * np.diff(groups.spans)[:, 0]
    named = naming(stream, groups, queries)
    if (nameless := is_whole & (named.sizes < parameters.OWN_SHARE * groups.sizes)).any():
        queries[nameless] = EVERYTHING
        named = naming(stream, groups, queries)
    _, counts = weigh_words(stream, groups, rules.words)
    keys = _key_table(stream, rules.words, rules.shares, counts)
    shown = keys.filter(pl.col("shown"))
    words = np.full((len(groups.sizes), N_WORDS), -1, np.int32)
    words[shown["group"], shown["order"]] = shown["id"]
    is_tag, word = pl.col("word").str.starts_with("#"), pl.col("word")
    table = keys.group_by("group").agg(
        words=word.filter("shown").str.join(" "),
        hashtags=word.filter(is_tag).head(N_HASHTAGS).str.slice(1).str.join(" "),
        hashtag_posts=pl.col("posts").filter(is_tag).head(N_HASHTAGS).str.join(" "),
    )
    every = pl.DataFrame({"group": np.arange(len(words)), "query": _written(stream, queries)})
    table = every.join(table, on="group", how="left", maintain_order="left").fill_null("")
    since = groups.members >= named.spans[groups.labels, 0]
    return Portraits(table, queries, named, typical_sayings(stream, groups.only(since), words))


def typical_sayings(stream: Stream, groups: Groups, words: Ints) -> pl.DataFrame:
    """Return each group's sayings that hold many of its `words`, and differ in text and author."""
    held, _ = weigh_words(stream, groups, words)
    corpus, places, group = stream.corpus, groups.members, groups.labels
    text, row = stream.index.text[places], stream.row[places]
    lengths = np.maximum(corpus.offsets[text + 1] - corpus.offsets[text], 20)
    # What happened is told early, and taken for granted later.
    before = np.arange(len(places)) - groups.ends[group]
    early = (1 - before / groups.sizes[group] / 4) * (1 + before / 300) ** -0.3
    score = (held + 1e-3) / np.sqrt(lengths) * early * stream.posts[places] ** 0.1
    best = best_of_groups(group, score, 3 * N_CANDIDATES)
    sayings = pl.DataFrame(
        {
            "group": group[best].astype(np.int64),
            "place": places[best],
            "wording": stream.wording(row[best]),
            "account": corpus.account[row[best]],
        }
    ).unique(["group", "wording"], keep="first", maintain_order=True)
    repeat = (pl.col("account") >= 0) & ~pl.struct("group", "account").is_first_distinct()
    sayings = sayings.sort("group", repeat, maintain_order=True)
    return sayings.filter(pl.int_range(pl.len()).over("group") < N_CANDIDATES).select(
        "group", "place"
    )


def weigh_words(stream: Stream, groups: Groups, words: Ints) -> tuple[Floats, Ints]:
    """Return how much of its group's `words` (best first) a member holds, and a word's posts."""
    held, counts = np.zeros(len(groups.members)), np.zeros(words.shape, np.int64)
    _weigh(stream.index, stream.posts, groups.ends, groups.members, words, held, counts)
    return held, counts


def _key_table(stream: Stream, words: Ints, shares: Floats, counts: Ints) -> pl.DataFrame:
    """Return the key words in order. The best are `shown`, unless a name there holds them."""
    group, key = np.nonzero(words >= 0)
    ids, word = words[group, key], pl.col("word").str.to_lowercase()
    columns = {"group": group, "key": key, "id": ids, "share": shares[group, key]}
    keys = pl.DataFrame(columns).with_columns(
        word=stream.corpus.spellings.gather(ids), posts=counts[group, key]
    )
    best = keys.filter(pl.col("key") < 2 * N_WORDS, ~word.str.starts_with("#"))
    # In spaced writing, a part is a whole word of the name.
    padded = pl.when(word.str.contains("^[[:ascii:]]+$")).then("_" + word + "_").otherwise(word)
    best = best.select("group", "key", "share", text=padded)
    names = best.filter(pl.col("text").str.contains(r"._.|[[:^ascii:]]."))
    parts = best.join(names, on="group", suffix="_of_name").filter(
        pl.col("key") != pl.col("key_of_name"),
        pl.col("share_of_name") >= pl.col("share") / 2,
        pl.col("text_of_name").str.contains(pl.col("text"), literal=True),
    )
    is_part = np.zeros(words.shape, bool)
    is_part[parts["group"], parts["key"]] = True
    order = (np.cumsum(~is_part, axis=1) - 1)[group, key]
    return keys.with_columns(order=order, shown=~is_part[group, key] & (order < N_WORDS))


def _written(stream: Stream, queries: Ints) -> pl.Series:
    """Write queries as one would type them."""
    used = np.unique(queries[queries >= 0])
    terms = dict(
        zip(used.tolist(), map(plain_term, stream.corpus.spellings.gather(used)), strict=True)
    )

    def write(query: list[list[int]]) -> str:
        pairs = [pair for pair in query if pair[0] >= 0]
        both = "({} {})" if len(pairs) > 1 else "{} {}"
        return " OR ".join(
            terms[a] if a == b else both.format(terms[a], terms[b]) for a, b in pairs
        )

    return pl.Series(map(write, queries.tolist()), dtype=pl.String)


@kernel
def _weigh(
    index: Index, posts: Ints, ends: Ints, members: Ints, words: Ints, held: Floats, counts: Ints
) -> None:
    column, latest = np.full(index.word_starts.size, -1), np.full(words.shape[1], -1)
    for group in range(len(words)):
        for key, word in enumerate(words[group]):
            column[word] = key
        for i in range(ends[group], ends[group + 1]):
            text = index.text[members[i]]
            for word in index.words[index.offsets[text] : index.offsets[text + 1]]:
                key = column[word]
                if key >= 0 and latest[key] != i:
                    latest[key] = i
                    held[i] += 1 / np.sqrt(key + 1.0)
                    counts[group, key] += posts[members[i]]
        for word in words[group]:
            column[word] = -1
