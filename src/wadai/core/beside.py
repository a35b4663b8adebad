"""Running a step beside the caller, so that one's Python overlaps the other's kernels."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import ParamSpec, TypeVar

from wadai.core.workers import Workers

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def beside(
    workers: Workers,
    step: Callable[Arguments, Answer],
    *arguments: Arguments.args,
    **options: Arguments.kwargs,
) -> Callable[[], Answer]:
    """Start `step`, and return the call that waits for its answer. With one core, that runs it."""
    call = partial(step, *arguments, **options)
    if workers.count == 1:
        return call
    answer: Future[Answer] = Future()

    def run() -> None:
        try:
            answer.set_result(call())
        except BaseException as error:
            answer.set_exception(error)

    # A thread of its own, since it waits for the workers; and a daemon, so that Ctrl-C does not.
    threading.Thread(target=run, daemon=True).start()
    return answer.result
