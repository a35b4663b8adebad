import numpy as np
import pytest

from wadai.core.arrays import distinct
from wadai.core.kernels import kernel


def test_a_callee_is_compiled_once_for_all_its_constants(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))

    @kernel
    def times(value, factor):
        return value * factor

    @kernel
    def five_times(value):
        return times(value, 2) + times(value, 3)

    assert five_times(7) == 35
    assert len(times.signatures) == 1


@pytest.mark.parametrize("shape", [0, 1, 50, (5, 10)])
def test_distinct_values_are_numpys(shape):
    values = np.random.default_rng(0).integers(-9, 9, shape)
    np.testing.assert_array_equal(distinct(values), np.unique(values), strict=True)
