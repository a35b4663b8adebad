"""The account of a reading: what came from where, and what was left out and why."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

DAMAGED = "damaged"
PRIVATE = "private"
NOT_A_POST = "not a post"
PROMOTED = "promoted"
DELETED = "deleted"
EDITED = "replaced by an edit"
DUPLICATE = "duplicate"
ALREADY_SEEN = "already seen"


@dataclass
class ReadLog:
    """Every record that was read is a post or is counted in `skipped`."""

    inputs: list[dict[str, Any]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def posts(self) -> int:
        return sum(entry["posts"] for entry in self.inputs)

    @property
    def read(self) -> int:
        return self.posts + self.skipped.total()

    def describe_skipped(self) -> str:
        return ", ".join(f"{count:,} {why}" for why, count in (+self.skipped).most_common())
