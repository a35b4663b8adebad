"""The words and phrases that set each group apart within a story, a theme or a category.

Accounts are the evidence: each counts once for a term, and a text counts once however often it was
copied. Terms are ranked by log odds with an informative Dirichlet prior, as z-scores (Monroe,
Colaresi and Quinn 2008). One is shown only if groups dealt out at random would seldom give it.
"""

from functools import partial

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import betainc, gammaln

from wadai.accounts.columns import Grouping
from wadai.accounts.sets import PostSets
from wadai.accounts.terms import SharedTerms, Terms
from wadai.core.arrays import Array, Bools, Floats, Ints
from wadai.core.workers import Workers

FALSE_DISCOVERY_RATE = 0.05  # within one set and column
FEWEST_ACCOUNTS = 5  # that use a term, for it to be tested
FEWEST_IN_GROUP = 3
LEAST_Z = 2  # below it, a group may use the term more only because it writes more
# A group that says this much of a story leaves too little for a high z. Half will do, for a term
# that the others avoid: they have at most this part of the posts expected, of at least that many.
DOMINANT, AVOIDED, FEWEST_EXPECTED = 0.8, 0.25, 8
LEAST_RATIO = 1.5  # of the shares of posts with the term, in the group and in the others
UNCOMMON = 1 / 3  # up to this share of accounts, a term's users grow in step with what is written
PRIOR = 0.1  # the prior's counts, as a share of the set's own
POSTS_PER_ACCOUNT = 8  # given many more, every account has used every common word
MOST_POSTS = 50_000  # of one set; past that, an even sample of its accounts is tested
SAME_POSTS = 0.5  # of two terms that overlap and share this much of their posts, the longer is kept
N_TERMS = 10

SCHEMA = pl.Schema(
    {"label": pl.Int32, "column": pl.String, "group": pl.String, "word": pl.String}
    | {"posts": pl.Int64, "z": pl.Float64, "accounts": pl.Int64}
    | {"share": pl.Float64, "other_share": pl.Float64, "row": pl.Int32}
)


def find_wording(
    kinds: list[PostSets], groupings: list[Grouping], terms: Terms, own: Bools, workers: Workers
) -> list[pl.DataFrame]:
    """Return, for each kind of set, each group's terms, best first, with a typical post's `row`.

    `own` says which posts are the first of their text and its near-copies.
    """
    tasks = [
        (kind, batch)
        for kind, sets in enumerate(kinds)
        if len(sets.posts)
        for batch in sets.batches()
    ]
    answers = workers.here.map(
        partial(_of_batch, groupings, terms, own), (batch for _, batch in tasks)
    )
    tables = [[SCHEMA.to_frame()] for _ in kinds]
    for (kind, _), table in zip(tasks, answers, strict=True):
        tables[kind].append(table)
    return [pl.concat(some) for some in tables]


def _of_batch(groupings: list[Grouping], terms: Terms, own: Bools, sets: PostSets) -> pl.DataFrame:
    account, codes = terms.corpus.account, np.array([grouping.codes for grouping in groupings])
    sets = sets.where(codes.max(axis=0)[account[sets.posts]] >= 0)
    sample = _sample(sets.where(own[sets.posts]), account)
    in_set, author, offsets = sample.authors(account)
    shared = terms.shared(sample, offsets, FEWEST_ACCOUNTS)
    tested = []
    for column, grouping in enumerate(groupings):
        code, group = grouping.codes[author], pl.lit(grouping.groups).gather(pl.col("code"))
        rows = _telling(shared, in_set, code, len(grouping.groups), len(sets.labels))
        tested.append(rows.with_columns(column=column, group=group))
    of_group = "set", "column", "code"
    rows = pl.concat(tested).sort(*of_group, -pl.col("z"), "term")
    rows = rows.filter(pl.int_range(pl.len()).over(of_group) < 3 * N_TERMS)
    if rows.is_empty():
        return SCHEMA.to_frame()
    keys, spans = shared.key[rows["term"].to_numpy()], shared.span[rows["term"].to_numpy()]
    rows = rows.with_columns(key=keys, word=terms.spell(keys, spans)).drop_nulls("word")
    rows = rows.with_columns(place=pl.int_range(pl.len()).over(of_group))
    uses = terms.uses(sets, rows, codes, own, 3 * N_TERMS)
    in_group, in_others = _posts_by_group(sets, account, groupings, rows)
    expected = uses.posts / in_group * in_others
    is_avoided = (expected >= FEWEST_EXPECTED) & (uses.other_posts <= AVOIDED * expected)
    is_marked = (rows["z"].to_numpy() >= LEAST_Z) | is_avoided
    return (
        rows.with_columns(
            label=sets.labels[rows["set"].to_numpy()],
            posts=uses.posts,
            accounts=uses.accounts,
            share=uses.posts / in_group,
            other_share=uses.other_posts / in_others,
            row=uses.typical,
        )
        .filter(is_marked & ~_is_part_of_another(rows, uses.together))
        .filter(pl.col("share") >= LEAST_RATIO * pl.col("other_share"))
        .unique([*of_group, "word"], keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over(of_group) < N_TERMS)
        .with_columns(
            pl.col("z").round(2),
            pl.col("share", "other_share").round_sig_figs(4),
            column=pl.lit(pl.Series([grouping.column for grouping in groupings])).gather(
                pl.col("column")
            ),
        )
        .select(SCHEMA.names())
        .cast(SCHEMA)
    )


def _sample(sets: PostSets, account: Ints) -> PostSets:
    """Keep a few of each account's posts, evenly spread, and of a huge set only some accounts."""
    in_set, _, offsets = sets.authors(account)
    written = np.diff(offsets)
    taken = np.minimum(written, POSTS_PER_ACCOUNT)
    steps = 1 + np.bincount(in_set, taken).astype(np.int64) // MOST_POSTS
    taken[(np.arange(len(in_set)) - np.searchsorted(in_set, in_set)) % steps[in_set] > 0] = 0
    place = np.arange(offsets[-1]) - np.repeat(offsets[:-1], written)
    taken = np.repeat(taken, written)
    return sets.where(place * taken % np.repeat(written, written) < taken)


def _telling(
    shared: SharedTerms, in_set: Ints, code: Ints, n_groups: int, n_sets: int
) -> pl.DataFrame:
    """Return the `set`, `code`, `term` and `z` of each term that marks a group.

    `in_set` and `code` have an item for each author.
    """
    known = np.flatnonzero(code >= 0)
    marks = np.ones(len(known), np.int32), (code[known], known.astype(np.int32))
    cells = (sparse.csr_array(marks, (n_groups, len(code))) @ shared.used).tocoo()
    by_term = np.bincount(cells.col, cells.data, len(shared.set))
    is_tested = by_term >= FEWEST_ACCOUNTS
    kept = np.flatnonzero(cells.data >= FEWEST_IN_GROUP)
    kept = kept[is_tested[cells.col[kept]]]
    group, term, inside = cells.row[kept], cells.col[kept], cells.data[kept]
    one, users = shared.set[term], by_term[term]

    def totals(weights: Ints | None) -> Array:
        places = in_set[known].astype(np.int64) * n_groups + code[known]
        return np.bincount(places, weights, n_sets * n_groups).reshape(n_sets, n_groups)

    accounts, said = totals(None), totals(np.diff(shared.used.indptr)[known])
    z = log_odds(inside, users, said[one, group], said.sum(axis=1)[one])
    is_dominant = said[one, group] >= DOMINANT * said.sum(axis=1)[one]
    high = np.flatnonzero(z >= np.where(is_dominant, LEAST_Z / 2, LEAST_Z))
    group, term, inside, one, users = (a[high] for a in (group, term, inside, one, users))
    everyone = accounts.sum(axis=1)[one]
    chance = hypergeometric_tail(inside, users, accounts[one, group], everyone)
    # A group that says little has fewer chances to use a term than its number of accounts suggests.
    by_volume = betainc(inside, users - inside + 1, said[one, group] / said.sum(axis=1)[one])
    chance = np.where(users <= UNCOMMON * everyone, np.minimum(chance, by_volume), chance)
    n_tests = np.bincount(shared.set, is_tested, n_sets) * (accounts >= FEWEST_IN_GROUP).sum(axis=1)
    # Benjamini and Hochberg's rule. If no group differs, its rate is the chance of any finding.
    p = pl.col("p")
    passes = p * pl.col("n_tests") <= FALSE_DISCOVERY_RATE * p.rank("max")
    table = {
        "set": one,
        "code": group,
        "term": term,
        "z": z[high],
        "p": chance,
        "n_tests": n_tests[one],
    }
    return (
        pl.DataFrame(table)
        .filter(p <= FALSE_DISCOVERY_RATE)
        .filter(p <= p.filter(passes).max().over("set"))
        .select(pl.col("set", "code", "term").cast(pl.Int64), "z")
    )


def log_odds(inside: Ints, overall: Floats, said_inside: Floats, said_overall: Floats) -> Floats:
    """Return the z-score of a term's log odds in a group, against its log odds in the rest."""
    prior, all_prior = PRIOR * overall, PRIOR * said_overall
    own, other = inside + prior, overall - inside + prior
    with np.errstate(divide="ignore", invalid="ignore"):  # a set's only term has no odds
        odds = own / (said_inside + all_prior - own)
        other_odds = other / (said_overall - said_inside + all_prior - other)
        return np.asarray(np.log(odds / other_odds) / np.sqrt(1 / own + 1 / other))


def hypergeometric_tail(inside: Ints, users: Floats, size: Floats, total: Floats) -> Floats:
    """Bound the chance that `size` accounts of `total` include `inside` or more of the `users`.

    Each further term is at most the same multiple of the one before, so the bound is a geometric
    series. It is tight where the chance is small.
    """

    def log_ways(n: Floats, k: Floats | Ints) -> Floats:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    first = log_ways(users, inside) + log_ways(total - users, size - inside) - log_ways(total, size)
    ratio = (users - inside) * (size - inside) / (inside + 1) / (total - users - size + inside + 1)
    return np.where(ratio < 1, np.exp(first) / np.maximum(1 - ratio, 1e-9), 1).clip(max=1)


def _posts_by_group(
    sets: PostSets, account: Ints, groupings: list[Grouping], rows: pl.DataFrame
) -> tuple[Floats, Floats]:
    """Return the posts of each row's group in its set, and those of the column's other groups."""
    in_set, author, offsets = sets.authors(account)
    own, everyone = np.zeros((2, len(rows)))
    for column, grouping in enumerate(groupings):
        width, wanted = len(grouping.groups) + 1, (rows["column"] == column).to_numpy()
        places = in_set.astype(np.int64) * width + grouping.codes[author] + 1
        posts = np.bincount(places, np.diff(offsets), len(sets.labels) * width).reshape(-1, width)
        one, code = rows["set"].to_numpy()[wanted], rows["code"].to_numpy()[wanted]
        own[wanted], everyone[wanted] = posts[one, code + 1], posts[:, 1:].sum(axis=1)[one]
    return own, everyone - own


def _is_part_of_another(rows: pl.DataFrame, together: Ints) -> Bools:
    """Say which terms mostly stand within a longer one of their list, as "defund" does."""
    place = rows["place"].to_numpy()
    sizes = together[np.arange(len(rows)), place]
    row, other = np.nonzero(together >= SAME_POSTS * np.maximum(sizes, 1)[:, None])
    other += row - place[row]
    word, longer = pl.lit(rows["word"].gather(row)), pl.lit(rows["word"].gather(other))
    is_inside = longer.str.contains(word.str.head(4), literal=True)  # whatever its ending
    is_inside &= longer.str.len_chars() > word.str.len_chars()
    return np.bincount(row, pl.select(is_inside).to_series().to_numpy(), len(rows)) > 0
