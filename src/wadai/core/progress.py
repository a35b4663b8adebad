"""Progress bars and notices, silent unless a caller turns them on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

# A terminal has room for one display, and worker threads must find it too.
_display: "Progress | None" = None
_announced: set[str] = set()


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    """Draw the bars of the tasks inside this block on standard error."""
    global _display
    if not wanted or _display:
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    live = bool(find_spec("ipywidgets")) if console.is_jupyter else console.is_terminal
    with Progress(console=console, transient=True, disable=not live) as _display:
        try:
            yield
        finally:
            _display = None


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances this task's bar by some amount of `total`."""
    display = _display
    if display is None:
        yield lambda amount: None
        return
    if display.disable and display.console.is_jupyter and not display.tasks:
        print(f"{description}…", flush=True)  # a notebook draws bars only with ipywidgets
    bar = display.add_task(description, total=total)
    try:
        yield lambda amount: display.advance(bar, amount)
    finally:
        display.remove_task(bar)


def announce(notice: str) -> None:
    """Print a notice above the bars, once."""
    if _display and notice not in _announced:
        _announced.add(notice)
        _display.console.print(notice, soft_wrap=True, markup=False, highlight=False)
