"""The published rule: three standard deviations above the mean of a baseline."""

from typing import Literal

import numpy as np

from wadai.detect.series import Counts, Detection, Runs, tabulate_runs


def three_sigma(
    counts: Counts, baseline: Literal["earlier", "others"], min_posts: float
) -> Detection:
    """Flag bins above both `min_posts` and the baseline's mean + 3 deviations (ddof = 0)."""
    posts = counts.posts
    n_bins = posts.shape[1]
    # Measuring from the first bin keeps a constant series' deviation at exactly zero.
    shifted = posts - posts[:, :1]
    moments = []
    for power in (shifted, shifted**2):
        if baseline == "earlier":
            sums = np.zeros_like(power)
            np.cumsum(power[:, :-1], axis=1, out=sums[:, 1:])
            moments.append(sums / np.maximum(np.arange(n_bins), 1))
        else:
            moments.append((power.sum(axis=1, keepdims=True) - power) / max(n_bins - 1, 1))
    mean, square = moments
    expected = np.maximum(mean + posts[:, :1], 0)
    upper = np.maximum(expected + 3 * np.sqrt(np.maximum(square - mean**2, 0)), min_posts)
    runs = Runs.where(posts > upper * (1 + 1e-9))  # sums of shares differ in their last digits
    # A deviation of zero makes z infinite, so bursts rank by their posts above the mean.
    score = runs.sum(posts) - runs.sum(expected)
    return Detection(tabulate_runs(runs, posts, expected, score), expected, upper)
