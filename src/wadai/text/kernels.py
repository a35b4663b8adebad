"""The loops over every piece. Import them on use, so that a worker starts without Numba."""

import numpy as np
from numpy.typing import DTypeLike

from wadai.core.arrays import Array, Ints
from wadai.core.kernels import kernel

_MOST_PATHS = 64  # one for each way to divide the same pieces into atoms; two is rare


def frozen(array: Array, dtype: DTypeLike) -> Array:
    """Return a read-only view, as mapped arrays are, so that a kernel is compiled only once."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


@kernel
def find_runs(
    offsets: Ints, ids: Ints, rows: Ints, first_step: Ints, keys: Ints, actions: Ints, found: Ints
) -> int:
    """Run an automaton from each piece of `rows`; return the number of phrases that it ends.

    Step s applies in state `keys[s] // width` to piece `keys[s] % width`. It leads to the state
    `actions[s]`, or ends the phrase `~actions[s]`. `keys` ascend, and end with a sentinel.
    `found` gets (phrase, start, stop, place in `rows`) for as many as it has room for.
    """
    width, n_found = len(first_step), 0
    waiting = np.empty((_MOST_PATHS, 2), np.int64)
    for place in range(len(rows)):
        end = offsets[rows[place] + 1]
        for start in range(offsets[rows[place]], end):
            step = int(first_step[np.uint32(ids[np.uint64(start)])])
            if step < 0:
                continue
            key, stop, n_waiting = keys[step], start + 1, 0
            while True:
                while keys[step] == key:
                    if actions[step] < 0:
                        if n_found < len(found):
                            found[n_found, 0], found[n_found, 1] = ~actions[step], start
                            found[n_found, 2], found[n_found, 3] = stop, place
                        n_found += 1
                    elif stop < end and n_waiting < _MOST_PATHS:
                        waiting[n_waiting, 0] = actions[step] * width + ids[stop]
                        waiting[n_waiting, 1] = stop + 1
                        n_waiting += 1
                    step += 1
                if n_waiting == 0:
                    break
                n_waiting -= 1
                key, stop = waiting[n_waiting, 0], waiting[n_waiting, 1]
                step, high = 0, len(keys) - 1
                while step < high:
                    middle = (step + high) >> 1
                    if keys[middle] < key:
                        step = middle + 1
                    else:
                        high = middle
    return n_found
