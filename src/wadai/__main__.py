"""The command as a process of its own."""

import atexit
import gc
import os

_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main() -> None:
    # Imports make a few hundred thousand objects that last. Searching them for cycles, as they
    # come and again on exit, would take a third of a small job.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # The work is on wadai's own threads. OpenBLAS's would spin beside them when it is loaded.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from wadai import cli

    cli.main()


if __name__ == "__main__":
    main()
