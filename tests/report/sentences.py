"""Every English sentence that the source asks to have translated."""

import ast
import re
from pathlib import Path

import wadai

SOURCE = Path(wadai.__file__).parent
_IN_SCRIPTS = re.compile(r"""\b(?:say|phrase)\(\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")


def sentences():
    found = []
    for path in sorted(
        path for own in ("report", "cli", "live") for path in SOURCE.glob(f"{own}/*.py")
    ):
        calls = (n for n in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(n, ast.Call))
        for call in calls:
            is_say = ast.unparse(call.func) in ("say", "self") and call.args
            found += [call.args[0].value] if is_say else []
    for path in sorted(SOURCE.glob("report/assets/*")):
        found += map(ast.literal_eval, _IN_SCRIPTS.findall(path.read_text("utf-8")))
    return list(dict.fromkeys(found))
