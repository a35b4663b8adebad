"""One entrance to all the detectors."""

from dataclasses import replace
from typing import Any

import numpy as np

from wadai.core.errors import WadaiError
from wadai.detect.kleinberg import kleinberg
from wadai.detect.series import Counts, Detection, Runs, tabulate_runs
from wadai.detect.sigma import three_sigma

# Each detector, and its default for `min_posts`.
DETECTORS = {"auto": 10, "sigma": 100, "sigma-others": 100, "kleinberg": 0}


def find_bursts(
    counts: Counts,
    detector: str = "auto",
    *,
    false_discovery_rate: float = 0.05,
    min_posts: float | None = None,
    min_ratio: float = 1.5,
) -> Detection:
    """Find the bursts of every series. `detect_bursts` describes the options."""
    if detector not in DETECTORS:
        raise WadaiError(f"There is no detector {detector!r}; choose from {', '.join(DETECTORS)}.")
    if not 0 < false_discovery_rate < 1:
        raise WadaiError(
            f"The false discovery rate cannot be {false_discovery_rate}; give a share such as 0.05."
        )
    arrays: dict[str, Any] = {
        name: np.asarray(values, np.float64)
        for name, values in vars(counts).items()
        if name != "times" and values is not None
    }
    counts = replace(counts, **arrays)
    posts = counts.posts
    if min_posts is None:
        min_posts = DETECTORS[detector]
    if not posts.any():
        nothing = np.zeros_like(posts)
        return Detection(
            tabulate_runs(Runs.where(posts > 0), posts, posts, np.zeros(0)), nothing, nothing
        )
    if detector == "auto":
        from wadai.detect.auto import auto  # brings Numba and SciPy, which `DETECTORS` need not

        return auto(counts, false_discovery_rate, min_posts, min_ratio)
    if detector == "kleinberg":
        return kleinberg(counts, min_posts)
    return three_sigma(counts, "earlier" if detector == "sigma" else "others", min_posts)
