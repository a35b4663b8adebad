"""The step sizes of stochastic inference."""

from typing import TypeVar

import numpy as np

from wadai.core.arrays import Array
from wadai.core.errors import WadaiError

Steps = TypeVar("Steps", float, Array)


def step_size(step: Steps, offset: float, decay: float) -> Steps:
    """Return ν = (τ + step)^−κ, at most 1. Steps count from 0; `offset` is τ and `decay` κ."""
    return np.minimum(1.0, (offset + step) ** -float(decay))  # type: ignore[no-any-return]


def check_schedule(offset: float, decay: float) -> None:
    if not (offset > 0 and 0 <= decay <= 1):
        raise WadaiError(
            f"step_offset must be above 0 and step_decay from 0 to 1, not {offset} and {decay}."
        )
