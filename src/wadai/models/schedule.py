"""The step sizes of stochastic inference."""

from wadai.errors import WadaiError


def step_size(step: int, offset: float, decay: float) -> float:
    """Return ν = (τ + step)^−κ, at most 1. Steps count from 0; `offset` is τ and `decay` κ."""
    return min(1.0, float((offset + step) ** -decay))


def check_schedule(offset: float, decay: float) -> None:
    if not (offset > 0 and 0 <= decay <= 1):
        raise WadaiError(
            f"step_offset must be above 0 and step_decay from 0 to 1, not {offset} and {decay}."
        )
