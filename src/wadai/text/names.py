"""Names and compounds, learnt from the posts: runs of pieces that mostly come together.

Of 100 uses of 禍, 98 follow コロナ. So コロナ禍 is a name, although コロナ is mostly used alone.
A longer run must hold together in this way wherever it is cut in two.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints
from wadai.text.numbering import number
from wadai.text.pieces import (
    CLOSES,
    FILLER,
    INNER,
    LINKS,
    LOOSE,
    NOMINAL,
    OPENS,
    SPACED_RUN,
    UNSPACED,
    Pieces,
)
from wadai.text.runs import Runs
from wadai.text.tokens import encode

FEWEST_USES = 8  # in distinct texts. At half, chance pairs of rare words become names
# The share of its rarer half's uses that a run must have. Where no space or particle parts the
# pieces, their standing together already says that they are a compound, so less is enough.
COHESION, UNSPACED_COHESION = 0.5, 0.15
LOOSE_COHESION = 0.8  # for a run that is not formed as names are. At half, stock phrases get in
LEAST_LIFT = 10  # times its uses by chance. Without it, any rare word joins a very common one
MOST_PIECES, MOST_SPACED_WORDS = 6, 3  # a longer run is a headline that was passed around
ABSORBED = 0.8  # a run with this share of its uses inside one longer name is only a part of that
_FOUND = pl.Schema(
    {
        "run": pl.Int64(),
        "text": pl.String(),
        "uses": pl.Int64(),
        "strength": pl.Float64(),
        "pieces": pl.List(pl.Int32()),
    }
)


class _Level(NamedTuple):
    """The common runs of one length."""

    places: Ints  # where one starts, ascending
    run: Ints  # which one starts there
    uses: Ints  # by run
    example: Ints  # a place of each run
    weakest: Floats  # its uses, over those of the rarer half, at the cut where that is least
    lift: Floats


def learn_names(pieces: Pieces) -> pl.DataFrame:
    """Return each name's `text`, `word` (with _ for a space), `uses` and `pieces`, by uses."""
    levels, found = list(_common_runs(pieces)), [_FOUND.to_frame()]
    within: Ints = np.zeros(0, np.int64)  # by run: the uses of the commonest name that holds it
    for length, level in reversed(list(enumerate(levels, 2))):
        longer = levels[length - 1] if levels[length - 1 :] else None
        within = _pass_down(within, longer, level) if longer else np.zeros_like(level.uses)
        wanted = (level.weakest >= UNSPACED_COHESION) & (level.lift >= LEAST_LIFT)
        runs = Runs(np.arange(len(level.uses)), level.example, level.example + length)
        runs = runs.take(np.flatnonzero(wanted & (within < ABSORBED * level.uses)))
        names = _describe(pieces, runs.of_whole_words(pieces), level, length)
        strong = names.filter(pl.col("strength") >= 1)["run"].to_numpy()
        within[strong] = level.uses[strong]
        if length <= MOST_PIECES:
            found.append(names.filter(pl.col("text").str.count_matches(" ") < MOST_SPACED_WORDS))
    names = pl.concat(found).with_columns(word=pl.col("text").str.replace_all(" ", "_"))
    names = names.filter(pl.col("strength") >= 1)
    names = names.group_by("text", "word").agg(pl.sum("uses"), pl.first("pieces"))
    return names.sort("uses", "text", descending=[True, False])


def _common_runs(pieces: Pieces) -> Iterator[_Level]:
    """Yield the common runs of two pieces, of three, and so on. Each grows from the one before."""
    texts, text_of = encode(pieces.table["text"])
    text = text_of.take(pieces.ids)
    single_uses = np.bincount(text, minlength=len(texts))
    fewest = FEWEST_USES / 2  # for a tight compound
    fits = pieces.has(NOMINAL | LINKS | LOOSE) & (single_uses[text_of] >= fewest)
    fits = fits.take(pieces.ids)
    follows = np.append(fits, False)  # whether a piece may continue a run
    follows[pieces.offsets] = False
    places = np.flatnonzero(fits & follows[1:])
    run = text[places]
    levels: dict[int, _Level] = {}

    def uses_at(starts: Ints, length: int) -> Ints:
        if length == 1:
            return single_uses[text[starts]]
        level = levels[length]
        return level.uses[level.run[np.searchsorted(level.places, starts)]]

    for length in range(2, MOST_PIECES + 2):
        keys = run.astype(np.int64) * len(texts) + text[places + length - 1]
        numbers, firsts = number(keys)
        counts = np.bincount(numbers)
        common = np.flatnonzero(counts >= fewest)
        if not len(common):
            return
        kept = np.flatnonzero((counts >= fewest)[numbers])
        uses, example = counts[common], places[firsts[common]]
        places, run = places[kept], (np.cumsum(counts >= fewest) - 1)[numbers[kept]]
        halves = np.array(
            [(uses_at(example, n), uses_at(example + n, length - n)) for n in range(1, length)]
        )
        weakest = uses / halves.min(axis=1).max(axis=0)
        lift = uses / halves.prod(axis=1).max(axis=0) * len(text)
        levels[length] = _Level(places, run, uses, example, weakest, lift)
        yield levels[length]
        overlaps = np.flatnonzero(np.diff(places) == 1)
        overlaps = overlaps[follows[places[overlaps] + length]]
        places, run = places[overlaps], run[overlaps]


def _pass_down(values: Ints, longer: _Level, level: _Level) -> Ints:
    """Return, for each run, the most among the `values` of the runs that have one more piece."""
    most = np.zeros(len(level.uses), np.int64)
    for shift in (0, 1):
        inside = level.run[np.searchsorted(level.places, longer.example + shift)]
        np.maximum.at(most, inside, values)
    return most


def _describe(pieces: Pieces, runs: Runs, level: _Level, length: int) -> pl.DataFrame:
    """Spell those runs that could be names, and say how far each is above the bars."""
    ids = pieces.ids[runs.start[:, None] + np.arange(length)]
    roles, has_word = pieces.roles[ids], pieces.table["word"].is_not_null().to_numpy()[ids]
    closes, opens = roles[:, -1] & CLOSES > 0, roles[:, 0] & OPENS > 0
    formed = opens & closes & (roles & (NOMINAL | LINKS) > 0).all(axis=1)
    is_compound = formed & ~(roles & LINKS).any(axis=1)
    is_syllables = (has_word & (roles & LOOSE > 0)).all(axis=1)
    starts_loosely = has_word[:, 0] & ((roles[:, 0] & FILLER == 0) | (length == 2))
    wanted = (opens | starts_loosely) & (closes | is_syllables)
    wanted &= (roles[:, 1:] & INNER == 0).any(axis=1)  # and not a word already
    wanted &= (ids[:, 1:] != ids[:, :-1]).all(axis=1)  # nor a cry such as 哈哈|哈哈
    ids, run = ids[wanted], runs.phrase[wanted]
    spelled = _spell(pieces.table["text"], ids)
    is_tight = spelled.str.contains(f"[{UNSPACED}]").to_numpy() & is_compound[wanted]
    weakest, uses = level.weakest[run], level.uses[run]
    bar = np.select([is_tight, formed[wanted]], [UNSPACED_COHESION, COHESION], LOOSE_COHESION)
    fewest = np.where(is_tight & (weakest >= COHESION), FEWEST_USES / 2, FEWEST_USES)
    columns = (
        run,
        spelled,
        uses,
        np.minimum(weakest / bar, uses / fewest),
        pl.Series(ids).arr.to_list(),
    )
    names = pl.DataFrame(dict(zip(_FOUND, columns, strict=True)), _FOUND)
    # Beside unspaced letters, a hyphen is a dash.
    return names.filter(~spelled.str.contains(f"[{UNSPACED}]-|-[{UNSPACED}]"))


def _spell(texts: pl.Series, ids: Ints) -> pl.Series:
    """Join each row's pieces, with a space between two words of a spaced language."""
    parts = pl.DataFrame(
        {"run": np.arange(len(ids)).repeat(ids.shape[1]), "text": texts.gather(ids.ravel())}
    )
    text = pl.col("text")
    apart = text.str.contains(f"^{SPACED_RUN}") & text.shift().str.contains(f"{SPACED_RUN}$")
    spaced = parts.with_columns(text=pl.when(apart).then(" " + text).otherwise(text))
    return (
        spaced.group_by("run", maintain_order=True)
        .agg(text.str.join())["text"]
        .str.strip_chars_start(" ")
    )
