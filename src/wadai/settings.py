"""The settings of an analysis, as run.json keeps them, and their checks."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from wadai.core.arrays import Ints
from wadai.core.bins import bin_length, choose_bin
from wadai.core.errors import WadaiError
from wadai.detect.choice import DETECTORS
from wadai.read.options import ReadOptions, listed
from wadai.text.query.syntax import parse_subject

MOST_CHOSEN_BINS = 2000
_CHOICES = {
    "model": ("btm", "hashtag-lda"),
    "detector": tuple(DETECTORS),
    "hashtag_counting": ("shared", "full"),
    "lda_inference": ("gibbs", "stochastic"),
}
_OF_HASHTAG_LDA = {"min_pool_posts": None, "hashtag_counting": "shared", "lda_inference": "gibbs"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`wadai.analyze` describes each. Those that are None are chosen from the data."""

    model: str
    detector: str
    topics: int | None
    bin: str | None
    tz: str
    seed: int
    events: bool
    false_discovery_rate: float
    min_burst_posts: int | None
    min_pool_posts: int | None
    hashtag_counting: str
    lda_inference: str
    track: list[str]
    keywords: list[Any]
    tokenizer: dict[str, Any]
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise WadaiError(
                    f"{_flag(name)} cannot be {value!r}; choose from {listed(choices)}."
                )
        for name, lowest in (
            ("topics", 1),
            ("min_burst_posts", 0),
            ("min_pool_posts", 1),
            ("seed", 0),
        ):
            value = getattr(self, name)
            if value is None and name != "seed":
                continue
            if not isinstance(value, Integral) or not lowest <= int(value) < 2**31:
                raise WadaiError(
                    f"{_flag(name)} cannot be {value!r}; give a whole number from {lowest}."
                )
            object.__setattr__(self, name, int(value))
        if not 0 < self.false_discovery_rate < 1:
            raise WadaiError(
                f"--false-discovery-rate cannot be {self.false_discovery_rate}; give a share "
                "such as 0.05."
            )
        if not all(word.strip(' "#＃') for word in self.track):
            raise WadaiError("--track was given no word; name a word, a phrase or a #hashtag.")
        if self.bin is not None:
            bin_length(self.bin)

    def refuse_before_work(self) -> None:
        """Refuse a bad query, and what was asked of a model that is not the chosen one."""
        for word in self.track:
            parse_subject(word)
        for name, default in _OF_HASHTAG_LDA.items():
            if self.model != "hashtag-lda" and getattr(self, name) != default:
                raise WadaiError(
                    f"{_flag(name)} does not apply to --model {self.model}; leave it out, or add "
                    "--model hashtag-lda."
                )

    def with_bins(self, times: Ints, chosen: Collection[str]) -> Self:
        """Choose the size of bins if it is open, and widen a `chosen` one that the data outgrew."""
        size = self.bin or choose_bin(times)
        if "bin" in chosen and np.ptp(times) > MOST_CHOSEN_BINS * bin_length(size):
            size = max(size, choose_bin(times), key=bin_length)
        return replace(self, bin=size)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
