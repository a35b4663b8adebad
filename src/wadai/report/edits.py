"""Build a folder's report again, with the topic names and hidden topics kept beside it."""

import json
from pathlib import Path

from wadai.errors import WadaiError

FILE = "report.json"
_EXAMPLE = '{"names": {"3": "Health"}, "hidden": [5]}'


def read(folder: Path) -> tuple[dict[int, str], list[int]]:
    """Return the topic names and the hidden topics saved in a result folder."""
    path = folder / FILE
    if not path.exists():
        return {}, []
    try:
        saved = json.loads(path.read_bytes())
        names, hidden = saved.pop("names", {}), saved.pop("hidden", [])
        if saved or not isinstance(hidden, list):
            raise ValueError("it may hold only an object `names` and a list `hidden`")
        named = {int(topic): name.strip() for topic, name in names.items() if name.strip()}
        return named, [int(str(topic)) for topic in hidden]
    except (ValueError, TypeError, AttributeError) as error:
        cause = f" ({error})" if isinstance(error, ValueError) else ""
        raise WadaiError(
            f"{path} cannot be read{cause}; save it as UTF-8 JSON like {_EXAMPLE}, or delete it."
        ) from None


def build_report() -> None:
    pass
