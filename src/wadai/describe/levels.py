"""How far groups of posts stand above the time before them, and how they rose and fell.

A group's rule is its query, which can be applied to any time. Its matches in a usual earlier day
give the level, and the group's `ratio` is that of its matches to the level.
"""

import numpy as np
import polars as pl

from wadai.core import parameters
from wadai.core.arrays import Floats, Ints
from wadai.core.bins import DAY, HOUR, Bins, Timeline, bin_length
from wadai.core.kernels import kernel
from wadai.detect.significance import upper_band
from wadai.stories.queries import are_bursts, match, matches_by_block
from wadai.stories.rules import Groups
from wadai.stories.stream import Stream

CONTEXT_BINS = 14  # shown on each side of a group


def measure_levels(stream: Stream, groups: Groups, queries: Ints, shown: Bins) -> pl.DataFrame:
    """Return each group's `level` (posts a microsecond), `ratio`, `busiest` and `half_life_hours`.

    The level is null where the collection has no other time to compare with, and the ratio also
    where the group begins with the collection, since then only later time gives the level.
    """
    spans, posts = groups.spans, stream.posts
    level = _levels(stream, spans, queries)
    # Whole bins, as a recount would take, but no coarser than days.
    edges = (shown if bin_length(shown.size) < DAY else stream.days).edges
    first, last = np.searchsorted(edges, stream.time[groups.bounds], side="right").T
    since, until = edges[first - 1].clip(stream.first), edges[last].clip(max=shown.until)
    found = match(stream, queries, stream.at(np.column_stack([since, until])))
    first_gaps, last_gaps = (stream.time[groups.bounds] - stream.clock[groups.bounds]).T
    due = level * np.maximum(
        until - since - (last_gaps - first_gaps), np.minimum(np.diff(edges)[first - 1], DAY) / 24
    )
    busiest, half_life = np.empty((2, len(spans)))
    _follow(
        groups.ends,
        stream.time[groups.members],
        np.append(0, np.cumsum(posts[groups.members])),
        np.nan_to_num(level),
        busiest,
        half_life,
    )
    ratio = np.maximum(found.sum(posts[found.members]), 1) / due
    opening, closing = stream.clock[groups.bounds].T - stream.clock[0]
    ratio[opening * parameters.HISTORY <= np.minimum(closing - opening, DAY)] = np.nan
    columns = {
        "level": level,
        "ratio": ratio,
        "busiest": busiest,
        "half_life_hours": half_life / HOUR,
    }
    return pl.DataFrame(columns).fill_nan(None)


def _levels(stream: Stream, spans: Ints, queries: Ints) -> Floats:
    """Earlier bursts are left out, unless they last up to the group: then they are its level."""
    blocks, lengths = stream.earlier(spans), stream.earlier_lengths(spans)
    counts = matches_by_block(stream, queries, blocks, stream.posts)
    usual, before = ~are_bursts(counts, lengths), blocks[..., 1] <= spans[:, :1]
    usual |= before & ~np.logical_or.accumulate((usual & before)[:, ::-1], axis=1)[:, ::-1]
    seen, exposed = counts.sum(axis=1, where=usual), lengths.sum(axis=1, where=usual)
    return np.asarray((seen + parameters.UNSEEN) / np.where(exposed > 0, exposed, np.nan))


def series_around(
    stream: Stream, table: pl.DataFrame, cells: pl.DataFrame, queries: Ints, timeline: Timeline
) -> pl.DataFrame:
    """Return `group`, `bin`, `posts`, `expected` and `upper` in and around each group's bins.

    Within them `posts` are its own, from `cells`. Outside, they are its query's matches.
    """
    bins, start, end = timeline.bins, table["start"].to_numpy(), table["end"].to_numpy()
    low, high = (start - CONTEXT_BINS).clip(0), (end + CONTEXT_BINS + 1).clip(max=len(bins))
    offsets = np.append(0, np.cumsum(high - low))
    group = np.repeat(np.arange(len(table)), high - low)
    at, origin = np.arange(offsets[-1]) - (offsets[:-1] - low)[group], offsets[:-1] - low
    found = match(stream, queries, stream.at(bins.edges[np.column_stack([low, high])]))
    found_at = origin[found.labels] + timeline.post_bins[stream.row[found.members]]
    posts = np.bincount(found_at, stream.posts[found.members], len(at)).astype(np.int64)
    inside = (at >= start[group]) & (at <= end[group])
    posts[inside] = 0
    posts[origin[cells["group"]] + cells["bin"].to_numpy()] = cells["posts"]
    running = np.diff(bins.edges) * bins.covered * (timeline.totals > 0)
    expected = table["level"].fill_null(0).to_numpy()[group] * running[at]
    upper = upper_band(expected, np.full(len(at), 1 / parameters.PRIOR_WEIGHT))
    columns = {"group": group, "bin": at, "posts": posts, "expected": expected, "upper": upper}
    return pl.DataFrame(columns)


@kernel
def _follow(
    ends: Ints, times: Ints, total: Ints, levels: Floats, busiest: Floats, half_life: Floats
) -> None:
    """Find each group's most posts in 24 hours, and its half-life. `total` adds up the posts.

    That is the time from its densest tenth until half of its later excess over the level has come,
    which is the half-life of an exponential decay.
    """
    for group, level in enumerate(levels):
        first, stop = ends[group], ends[group + 1]
        run = min(max(3, (stop - first) // 10), stop - first - 1)
        busiest[group], before, peak = 0, first, first
        for i in range(first, stop):
            while times[i] - times[before] >= DAY:
                before += 1
            busiest[group] = max(busiest[group], total[i + 1] - total[before])
            if i + run < stop and times[i + run] - times[i] < times[peak + run] - times[peak]:
                peak = i
        peak, most, half_life[group] = peak + run // 2, 0.0, np.nan
        for i in range(peak, stop):
            most = max(most, total[i + 1] - total[peak + 1] - level * (times[i] - times[peak]))
        for i in range(peak + 1, stop if most else 0):
            if total[i + 1] - total[peak + 1] - level * (times[i] - times[peak]) >= most / 2:
                half_life[group] = times[i] - times[peak]
                break
