"""Progress bars, silent unless a caller turns them on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    """Draw the bars of the tasks inside this block on standard error."""
    if not wanted or _display.get():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    live = console.is_terminal or console.is_jupyter
    with Progress(console=console, transient=True, disable=not live) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances this task's bar by some amount of `total`."""
    display = _display.get()
    if display is None:
        yield lambda amount: None
        return
    bar = display.add_task(description, total=total)
    try:
        yield lambda amount: display.advance(bar, amount)
    finally:
        display.remove_task(bar)
