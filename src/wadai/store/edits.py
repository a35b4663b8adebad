"""What the user has changed of a result: her names, hidden topics, corrections and language."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self, TypeAlias

import msgspec
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.errors import WadaiError

FILE = "report.json"
FEWEST_SHARED = 3  # posts; one or two strays of an old topic do not make a new one its offshoot
_JOINT = " / "
_EXAMPLE = '{"names": {"3": "Health"}, "hidden": [5]}'

Action: TypeAlias = Literal["rename", "hide", "show", "merge", "move", "remove"]


class Anchor(NamedTuple):
    """A post, whatever its row and its labels may become."""

    time: int  # microseconds since 1970
    id: str


class Correction(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A change to the story or burst that holds most of `posts`, or to those posts themselves."""

    action: Action
    posts: tuple[Anchor, ...]
    into: tuple[Anchor, ...] = ()  # of the story that is to take them
    name: str = ""
    stories: tuple[int, ...] = ()  # the ids that its stories had then, for the list of corrections


@dataclass(frozen=True)
class Edits:
    names: dict[int, str] = field(default_factory=dict)  # of topics
    hidden: frozenset[int] = frozenset()
    corrections: tuple[Correction, ...] = ()  # in the order made
    language: str | None = None  # of the pages; None follows the locale

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE
        if not path.exists():
            return cls()
        try:
            saved = json.loads(path.read_bytes())
            names, hidden = saved.pop("names", {}), saved.pop("hidden", [])
            corrections = msgspec.convert(saved.pop("corrections", []), tuple[Correction, ...])
            language = msgspec.convert(saved.pop("language", None), Literal["en", "ja", None])
            if saved or not isinstance(hidden, list):
                raise ValueError("it may hold `names`, a list `hidden`, `corrections`, `language`")
            named = {int(topic): name.strip() for topic, name in names.items() if name.strip()}
            return cls(named, frozenset(int(str(topic)) for topic in hidden), corrections, language)
        except (ValueError, TypeError, AttributeError, msgspec.ValidationError) as error:
            cause = "" if isinstance(error, TypeError | AttributeError) else f" ({error})"
            raise WadaiError(
                f"{path} cannot be read{cause}; save it as UTF-8 JSON like {_EXAMPLE}, "
                "or delete it."
            ) from None

    def write(self, folder: Path) -> None:
        edits = {"names": dict(sorted(self.names.items())), "hidden": sorted(self.hidden)}
        more = {"language": self.language, "corrections": msgspec.to_builtins(self.corrections)}
        edits |= {key: value for key, value in more.items() if value}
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
        return replace(self, names=names, hidden=frozenset(hidden))
