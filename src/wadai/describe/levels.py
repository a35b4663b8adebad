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
from wadai.stories.queries import match, usual_matches
from wadai.stories.rules import Groups
from wadai.stories.stream import Stream

CONTEXT_BINS = 14  # shown on each side of a group


def measure_levels(stream: Stream, groups: Groups, queries: Ints, shown: Bins) -> pl.DataFrame:
    """Return each group's `level` (posts a microsecond), `ratio`, `busiest` and `half_life_hours`.

    Level and ratio are null where the collection has no other time to compare with.
    """
    spans, posts = groups.spans, stream.posts
    blocks, lengths = stream.earlier(spans), stream.earlier_lengths(spans)
    seen, exposed = usual_matches(stream, queries, blocks, lengths, posts)
    level = np.divide(seen, exposed, out=np.full(len(seen), np.nan), where=exposed > 0)
    # Whole bins, as a recount would take, but no coarser than days.
    edges = (shown if bin_length(shown.size) < DAY else stream.days).edges
    first, last = np.searchsorted(edges, stream.time[spans - [0, 1]], "right").T
    since, until = edges[first - 1].clip(stream.first), edges[last].clip(max=shown.until)
    found = match(stream, queries, stream.at(np.column_stack([since, until])))
    skipped = np.diff((stream.time - stream.clock)[spans - [0, 1]])[:, 0]
    due = level * np.maximum(
        until - since - skipped, np.minimum(np.diff(edges)[first - 1], DAY) / 24
    )
    busiest, half_life = np.empty((2, len(spans)))
    _follow(
        groups.ends,
        stream.time[groups.members],
        posts[groups.members],
        np.nan_to_num(level),
        busiest,
        half_life,
    )
    ratio = np.maximum(found.sum(posts[found.members]), 1) / due
    columns = {
        "level": level,
        "ratio": ratio,
        "busiest": busiest,
        "half_life_hours": half_life / HOUR,
    }
    return pl.DataFrame(columns).fill_nan(None)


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
    ends: Ints, times: Ints, posts: Ints, levels: Floats, busiest: Floats, half_life: Floats
) -> None:
    """Find each group's most posts in 24 hours, and its half-life.

    That is the time from its densest tenth until half of its later excess over the level has come,
    which is the half-life of an exponential decay.
    """
    for group, level in enumerate(levels):
        time, total = (
            times[ends[group] : ends[group + 1]],
            np.cumsum(posts[ends[group] : ends[group + 1]]),
        )
        busiest[group], before = 0, 0
        for i in range(time.size):
            while time[i] - time[before] >= DAY:
                before += 1
            busiest[group] = max(busiest[group], total[i] - (total[before - 1] if before else 0))
        run = min(max(3, time.size // 10), time.size - 1)
        peak = (time[run:] - time[: time.size - run]).argmin() + run // 2
        excess = total[peak:] - total[peak] - level * (time[peak:] - time[peak])
        halved = (excess >= excess.max() / 2).argmax()
        half_life[group] = time[peak + halved] - time[peak] if excess.max() > 0 else np.nan
