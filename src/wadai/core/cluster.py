"""The counterpart of `Workers` that runs tasks on a Dask cluster."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

from wadai.core.errors import WadaiError
from wadai.core.workers import Answer, Task, Workers

CONNECT_SECONDS = 4.0
REPLACEMENT_SECONDS = 60.0  # how long a job waits when its last worker has gone


class Cluster(Workers):
    """Runs `map` and `map_processes` on the workers of a scheduler address or a Dask `Client`.

    Workers need the same version of wadai and the same paths to any files that tasks name. `run`
    stays on this machine's `n_jobs` threads. Dask repeats the tasks of a worker that dies.
    """

    def __init__(self, scheduler: Any, n_jobs: int | None = None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise WadaiError(
                'A scheduler needs Dask; in the folder of wadai, run pip install ".[dask]".'
            ) from None
        super().__init__(n_jobs)
        self._here = Workers(n_jobs)
        self._own_client = not isinstance(scheduler, Client)
        self._name = scheduler if self._own_client else "of this Dask client"
        try:
            self._client: Any = (
                Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
                if self._own_client
                else scheduler
            )
        except (OSError, ValueError, TypeError) as error:
            raise WadaiError(
                f"Cannot reach the scheduler {scheduler}; start one with `dask scheduler` "
                "and give the address that it prints."
            ) from error
        try:
            self._await_workers(CONNECT_SECONDS)
        except BaseException:
            self.__exit__()
            raise

    @property
    def here(self) -> Workers:
        return self._here

    def __exit__(self, *exception: object) -> None:
        self._here.__exit__(*exception)
        if self._own_client:
            self._client.close()

    def map(self, function: Callable[[Task], Answer], tasks: Iterable[Task]) -> Iterator[Answer]:
        """Run tasks on the cluster, with few answers held at a time."""
        threads = self._await_workers(REPLACEMENT_SECONDS)
        running: deque[Any] = deque()
        try:
            for task in tasks:
                # Bound to the function, a task is opaque: Dask would look inside lists and tuples.
                call = partial(function, task)
                running.append(self._client.submit(_call, call, key=f"wadai-{uuid.uuid4().hex}"))
                if len(running) > 2 * threads:
                    yield self._answer(running.popleft())
            while running:
                yield self._answer(running.popleft())
        finally:
            for future in running:
                future.release()

    map_processes = map

    def _answer(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            patience = 1
            while True:
                try:
                    return future.result(timeout=patience)
                except TimeoutError:
                    if future.status == "error":  # the task's own
                        return future.result()
                    self._await_workers(REPLACEMENT_SECONDS)
                    patience *= 2  # a large answer needs time to travel
        except KilledWorker as error:
            raise WadaiError(
                "One task ended every worker that tried it, most likely for lack of memory; "
                "raise --memory-limit of `dask worker`."
            ) from error
        except CancelledError as error:
            raise self._lost() from error
        finally:
            future.release()

    def _await_workers(self, seconds: float) -> int:
        """Return the cluster's number of threads, as soon as it has any."""
        deadline = time.monotonic() + seconds
        while True:
            if self._client.status != "running":
                raise self._lost()
            try:
                threads: int = sum(self._client.nthreads().values())
            except OSError as error:
                raise self._lost() from error
            if threads:
                return threads
            if time.monotonic() > deadline:
                raise WadaiError(
                    f"The scheduler {self._name} has no workers; start some with `dask worker`."
                )
            time.sleep(0.1)

    def _lost(self) -> WadaiError:
        return WadaiError(f"The scheduler {self._name} is gone; start it and run the job again.")


def _call(function: Callable[[], Answer]) -> Answer:
    return function()
