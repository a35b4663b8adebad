"""What an alert says of a find: its size, its words as they were written, and a headline."""

from typing import Any

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.describe.headlines import choose_headlines
from wadai.describe.portraits import N_WORDS
from wadai.live.alerts import Source
from wadai.live.desk import Find
from wadai.live.memory import Recent, words_of
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import take_rows

N_SOURCES = 10


def tell(finds: list[Find], recent: Recent, tokenizer: Tokenizer) -> list[dict[str, Any]]:
    """Return for each find the fields of its Alert that its posts give."""
    chosen = [_typical(find, recent) for find in finds]
    group = np.repeat(np.arange(len(finds)), [*map(len, chosen)])
    posts = recent.read(np.concatenate(chosen)).with_columns(group=group).with_row_index("source")
    held = _words_held(finds, posts, recent, tokenizer)
    word = pl.col("word").unique(maintain_order=True).str.join(" ")
    of_sources, of_groups = (held.group_by(by).agg(words=word) for by in ("source", "group"))
    # Choosing for each post too shows which of them a headline is from.
    each = posts.join(of_groups, on="group").select("text", "words", group="source")
    own = choose_headlines(each, each).select(source="group", own="headline")
    best = of_groups.join(choose_headlines(posts, of_groups), on="group", how="full", coalesce=True)
    posts = (
        posts.join(own, on="source", how="left")
        .join(of_sources.rename({"words": "held"}), on="source", how="left")
        .join(best, on="group", how="left")
        .with_columns(pl.col("held", "words").fill_null(""))
        .sort("group", pl.col("own").ne_missing(pl.col("headline")), "source")
    )
    rows = posts.group_by("group", maintain_order=True).agg(
        "id", "held", pl.col("words", "headline", "url").first()
    )
    return [
        _counts(find.gathered.members, recent)
        | {"words": words, "headline": headline or words, "url": url}
        | {"sources": [*map(Source, ids, held)]}
        for find, (_, ids, held, words, headline, url) in zip(finds, rows.rows(), strict=True)
    ]


def _typical(find: Find, recent: Recent) -> Ints:
    """Return the sayings that hold most of a find's first words for their length."""
    members, shown = find.gathered.members, find.gathered.words[:N_WORDS]
    offsets, words = take_rows(recent.words.offsets, recent.words.ids, members)
    weights = (words[:, None] == shown) @ (1 / np.sqrt(1 + np.arange(len(shown))))
    lengths = np.diff(offsets)
    held = np.bincount(np.repeat(np.arange(len(members)), lengths), weights, len(members))
    score = (held / np.sqrt(lengths.clip(20))).round(6)
    return members[np.argsort(-score, kind="stable")[:N_SOURCES]]


def _words_held(
    finds: list[Find], posts: pl.DataFrame, recent: Recent, tokenizer: Tokenizer
) -> pl.DataFrame:
    """Return each `source` with each `word` of its `group`, in its commonest spelling."""
    shown = [find.gathered.words[:N_WORDS] for find in finds]
    wanted = pl.DataFrame(
        {
            "group": np.repeat(np.arange(len(finds)), [*map(len, shown)]),
            "counted": recent.words.strings.gather(np.concatenate(shown)),
        }
    ).with_row_index("order")
    written = words_of(tokenizer, posts)
    uses = posts["source", "group"][written.rows()].with_columns(
        word=written.strings.gather(written.ids),
        counted=tokenizer.merge(written.strings).gather(written.ids),
    )
    uses = uses.join(wanted, on=["group", "counted"]).sort("order", "source")
    return uses.with_columns(pl.col("word").mode().min().over("order"))


def _counts(members: Ints, recent: Recent) -> dict[str, Any]:
    """Count the posts of some sayings, copies too, up to the last saying."""
    first, last = np.searchsorted(
        recent.posts["serial"].to_numpy(), recent.serial[members[[0, -1]]]
    )
    wordings, authors = recent.posts["wording", "author"][int(first) : int(last) + 1]
    authors = authors.filter(wordings.is_in(recent.sayings["wording"].gather(members).implode()))
    return {"posts": len(authors), "accounts": authors.drop_nulls().n_unique()}
