"""Where tasks run: this machine's threads and processes. `cluster` has Dask's counterpart."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

import polars as pl

from wadai.core.errors import WadaiError

Task = TypeVar("Task")
Answer = TypeVar("Answer")


class Workers:
    """Runs tasks on `n_jobs` cores (None: all) and yields their answers in the tasks' order.

    Results must not depend on the number of cores, so cut work into tasks by its size alone, or
    so that each number has one writer. Keep a task under a second: Ctrl-C waits for it.
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        if n_jobs == 0:
            raise WadaiError("The number of jobs cannot be 0; give 1 or more, or -1 for all cores.")
        wanted = n_jobs or -1
        # Polars counts the cores that a container allows. As in joblib, −2 leaves one of them.
        self.count = wanted if wanted > 0 else max(1, pl.thread_pool_size() + 1 + wanted)
        self._threads = ThreadPoolExecutor(self.count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """Run tasks that release the GIL (kernels, Polars), with few answers held at a time."""
        if self.count == 1:
            yield from map(function, tasks)
            return
        running: deque[Future[Answer]] = deque()
        for task in tasks:
            running.append(self._threads.submit(function, task))
            if len(running) > 2 * self.count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def map_processes(
        self, function: Callable[[Task], Answer], tasks: Iterable[Task]
    ) -> Iterator[Answer]:
        """Run tasks that hold the GIL. Starting the processes takes about half a second."""
        import joblib

        pool = joblib.Parallel(self.count, return_as="generator", batch_size=1, max_nbytes=None)
        yield from pool(joblib.delayed(function)(task) for task in tasks)

    @property
    def here(self) -> "Workers":
        """The same cores, for tasks that share large arrays and so must stay on this machine."""
        return self

    def run(self, function: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """Run tasks that write into shared arrays, on this machine's threads."""
        deque(self.here.map(function, tasks), maxlen=0)
