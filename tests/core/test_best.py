import numpy as np
import pytest

from wadai.core.best import best_of_groups


@pytest.mark.parametrize("n", [1, 3, 50])
def test_the_best_are_those_that_a_sort_puts_first(n):
    random = np.random.default_rng(n)
    group, score = np.sort(random.integers(30, size=400)), random.integers(6, size=400)
    order = np.lexsort((-score, group))
    first = order[np.arange(400) - np.searchsorted(group, group) < n]
    assert best_of_groups(group, score, n).tolist() == first.tolist()
