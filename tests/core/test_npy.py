import sys

import numpy as np
import psutil
import pytest

from wadai.core.npy import ArrayWriter, read_mapped, release


def test_a_file_can_begin_as_a_copy_of_another(tmp_path):
    with ArrayWriter(tmp_path / "old.npy", np.int32) as file:
        file.add(np.arange(9))
    with ArrayWriter(tmp_path / "new.npy", np.int32, after=tmp_path / "old.npy") as file:
        file.add(np.arange(9, 1000))
    assert np.load(tmp_path / "new.npy").tolist() == list(range(1000))
    assert np.load(tmp_path / "old.npy").tolist() == list(range(9))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems choose when to free pages")
def test_released_pages_leave_memory_but_can_be_read_again(tmp_path):
    path, in_memory = tmp_path / "ones.npy", np.ones(1 << 20, np.int8)
    np.save(path, in_memory)
    mapped = read_mapped(path)

    def resident():
        return sum(one.rss for one in psutil.Process().memory_maps() if one.path == str(path))

    assert mapped.all() and resident() >= len(mapped)
    release(mapped[5:], in_memory)
    assert resident() == 0
    assert mapped.all() and in_memory.all()
