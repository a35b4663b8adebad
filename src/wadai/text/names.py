"""Names and compounds, learnt from the posts: runs of pieces that mostly come together.

Of 100 uses of 禍, 98 follow コロナ. So コロナ禍 is a name, although コロナ is mostly used alone.
A longer run must hold together in this way wherever it is cut in two.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Floats, Ints
from wadai.text.numbering import number
from wadai.text.pieces import (
    CLOSES,
    INNER,
    LINKS,
    NOMINAL,
    OPENS,
    SPACED_RUN,
    SYLLABLES,
    UNSPACED,
    Pieces,
)
from wadai.text.runs import Runs
from wadai.text.tokens import encode

FEWEST_USES = 8  # in distinct texts. At half, chance pairs of rare words become names
# The share of its rarer half's uses that a run must have. Where no space or particle parts the
# pieces, their standing together already says that they are a compound, so less is enough.
COHESION, UNSPACED_COHESION = 0.5, 0.15
LEAST_LIFT = 10  # times its uses by chance. Without it, any rare word joins a very common one
KEPT_AT = 0.5  # of these bars, for a name that is already known; so none comes and goes
MOST_PIECES, MOST_SPACED_WORDS = 6, 3  # a longer run is a headline that was passed around
ABSORBED = 0.8  # a run with this share of its uses inside one longer run is only a part of that
_FOUND = pl.Schema(
    {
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


def learn_names(
    pieces: Pieces, is_known: Callable[[pl.Series], Bools] | None = None
) -> pl.DataFrame:
    """Return each name's `text`, `word` (with _ for a space), `uses` and `pieces`, by uses."""
    levels = list(_common_runs(pieces))
    found = [_FOUND.to_frame()]
    for length, level in enumerate(levels[: MOST_PIECES - 1], 2):
        longest = _commonest_extension(level, levels[length - 1]) if levels[length - 1 :] else 0
        is_whole = longest < ABSORBED * level.uses
        wanted = (level.weakest >= KEPT_AT * UNSPACED_COHESION) & (level.lift >= LEAST_LIFT)
        runs = Runs(np.arange(len(level.uses)), level.example, level.example + length)
        runs = runs.take(np.flatnonzero(is_whole & wanted))
        found.append(_describe(pieces, runs.of_whole_words(pieces), level, length))
    names = pl.concat(found).with_columns(word=pl.col("text").str.replace_all(" ", "_"))
    known = pl.Series(is_known(names["word"])) if is_known else pl.lit(False)
    names = names.filter(pl.col("strength") >= pl.when(known).then(KEPT_AT).otherwise(1))
    names = names.group_by("text", "word").agg(pl.sum("uses"), pl.first("pieces"))
    return names.sort("uses", "text", descending=[True, False])


def _common_runs(pieces: Pieces) -> Iterator[_Level]:
    """Yield the common runs of two pieces, of three, and so on. Each grows from the one before."""
    texts, text_of = encode(pieces.table["text"])
    text = text_of.take(pieces.ids)
    single_uses = np.bincount(text, minlength=len(texts))
    fewest = KEPT_AT * FEWEST_USES
    fits = pieces.has(NOMINAL | LINKS | SYLLABLES) & (single_uses[text_of] >= fewest)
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


def _commonest_extension(level: _Level, longer: _Level) -> Ints:
    """Return, for each run, the uses of the commonest run that has one more piece."""
    most = np.zeros(len(level.uses), np.int64)
    for shift in (0, 1):
        inside = level.run[np.searchsorted(level.places, longer.example + shift)]
        np.maximum.at(most, inside, longer.uses)
    return most


def _describe(pieces: Pieces, runs: Runs, level: _Level, length: int) -> pl.DataFrame:
    """Spell those runs that are formed as names are, and say how far each is above the bars."""
    ids = pieces.ids[runs.start[:, None] + np.arange(length)]
    roles = pieces.roles[ids]
    formed = (roles[:, 0] & OPENS > 0) & (roles[:, -1] & CLOSES > 0)
    formed &= (roles & (NOMINAL | LINKS) > 0).all(axis=1)
    is_compound = formed & ~(roles & LINKS).any(axis=1)
    formed |= (roles & SYLLABLES > 0).all(axis=1)
    formed &= (roles[:, 1:] & INNER == 0).any(axis=1)  # and not a word already
    formed &= (ids[:, 1:] != ids[:, :-1]).all(axis=1)  # nor a cry such as 哈哈|哈哈
    ids, run = ids[formed], runs.phrase[formed]
    text = pieces.table["text"]
    parts = [text.gather(ids[:, n]) for n in range(length)]
    spelled = parts[0]
    for before, part in pairwise(parts):
        apart = before.str.contains(f"{SPACED_RUN}$") & part.str.contains(f"^{SPACED_RUN}")
        spelled += (" " + part).zip_with(apart, part)
    is_tight = spelled.str.contains(f"[{UNSPACED}]").to_numpy() & is_compound[formed]
    cohesion = level.weakest[run] / np.where(is_tight, UNSPACED_COHESION, COHESION)
    strength = np.minimum(cohesion, level.uses[run] / FEWEST_USES)
    columns = spelled, level.uses[run], strength, pl.Series(ids).arr.to_list()
    names = pl.DataFrame(dict(zip(_FOUND, columns, strict=True)), _FOUND)
    # Beside unspaced letters, a hyphen is a dash.
    has_dash = spelled.str.contains(f"[{UNSPACED}]-|-[{UNSPACED}]")
    return names.filter(~has_dash & (spelled.str.count_matches(" ") < MOST_SPACED_WORDS))
