"""The user's names for topics and her hidden topics, and how they follow the posts."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl

from wadai.core.arrays import Ints
from wadai.core.errors import WadaiError

FILE = "report.json"
FEWEST_SHARED = 3  # posts; one or two strays of an old topic do not make a new one its offshoot
_JOINT = " / "
_EXAMPLE = '{"names": {"3": "Health"}, "hidden": [5]}'


@dataclass(frozen=True)
class Edits:
    names: dict[int, str] = field(default_factory=dict)
    hidden: frozenset[int] = frozenset()

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE
        if not path.exists():
            return cls()
        try:
            saved = json.loads(path.read_bytes())
            names, hidden = saved.pop("names", {}), saved.pop("hidden", [])
            if saved or not isinstance(hidden, list):
                raise ValueError("it may hold only an object `names` and a list `hidden`")
            named = {int(topic): name.strip() for topic, name in names.items() if name.strip()}
            return cls(named, frozenset(int(str(topic)) for topic in hidden))
        except (ValueError, TypeError, AttributeError) as error:
            cause = f" ({error})" if isinstance(error, ValueError) else ""
            raise WadaiError(
                f"{path} cannot be read{cause}; save it as UTF-8 JSON like {_EXAMPLE}, "
                "or delete it."
            ) from None

    def write(self, folder: Path) -> None:
        edits = {"names": dict(sorted(self.names.items())), "hidden": sorted(self.hidden)}
        (folder / FILE).write_text(json.dumps(edits, indent=2, ensure_ascii=False) + "\n", "utf-8")

    def follow(self, before: Ints, after: Ints) -> Self:
        """Return the edits for posts whose topics were `before` and are now `after` (−1 for none).

        A topic inherits from one that gave it most of its own posts, as in a merge, or most of the
        heir's earlier posts, as in a split. An heir of several has all their names, and is hidden
        if any was. New posts come last in `after`.
        """
        if not self.names and not self.hidden:
            return self
        old, new, shared = pl.col("old"), pl.col("new"), pl.col("len")
        is_merged = 2 * shared > shared.sum().over(old)
        is_split = (2 * shared > shared.sum().over(new)) & (shared >= FEWEST_SHARED)
        heirs = (
            pl.DataFrame({"old": before, "new": after[: len(before)]})
            .filter(new >= 0)
            .group_by(old, new)
            .len()
            .filter(is_merged | is_split, old != new, old.is_in([*self.names, *self.hidden]))
            .sort(shared, old, new, descending=[True, False, False])
        )
        ended = set(heirs["old"]) - set(pl.Series(after).unique())
        names = {topic: name for topic, name in self.names.items() if topic not in ended}
        hidden = set(self.hidden - ended)
        for source, heir, _ in heirs.iter_rows():
            if source in self.hidden:
                hidden.add(heir)
            if source in self.names:
                parts = (names.get(heir, "") + _JOINT + self.names[source]).split(_JOINT)
                names[heir] = _JOINT.join(dict.fromkeys(filter(None, parts)))
        return type(self)(names, frozenset(hidden))
