import threading

import pytest

from wadai.core.beside import beside
from wadai.core.workers import Workers


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_step_gives_its_answer_or_its_error_and_uses_no_more_cores_than_allowed(n_jobs):
    workers = Workers(n_jobs)
    assert (beside(workers, threading.get_ident)() == threading.get_ident()) == (n_jobs == 1)
    with pytest.raises(ZeroDivisionError):
        beside(workers, divmod, 1, 0)()
