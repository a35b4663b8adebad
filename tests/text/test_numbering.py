import numpy as np
import polars as pl

from wadai.text.numbering import Numbering
from wadai.text.tokens import encode


def test_names_are_numbered_by_first_appearance_as_the_table_grows():
    random, seen = np.random.default_rng(0), {"known": 0, "": 1}
    numbering = Numbering(pl.Series(list(seen)))
    for size in (0, 1, 3, 40, 2, 900, 5000, 7):
        names = ["", *(f"name {n}" for n in random.integers(4000, size=size))]
        expected = [seen.setdefault(name, len(seen)) for name in names]
        assert numbering.number(pl.Series(names)).tolist() == expected
        strings, places = encode(pl.Series(names))
        assert (strings.to_list(), strings[places].to_list()) == (list(dict.fromkeys(names)), names)
    assert numbering.names.to_list() == list(seen)
