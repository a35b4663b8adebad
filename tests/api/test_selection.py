import numpy as np
import pytest

from wadai import WadaiError
from wadai.api.selection import select_topics
from wadai.models.btm.model import BTM
from wadai.models.lda.model import SparseLDA


def five_subjects(n, seed=0):
    random = np.random.default_rng(seed)
    subjects = random.choice(list("abcde"), n)
    return [[f"{subject}{i}" for i in random.integers(30, size=8)] for subject in subjects]


@pytest.mark.parametrize("model", [None, SparseLDA(n_sweeps=60)], ids=["BTM", "SparseLDA"])
def test_five_planted_topics_favour_five(model):
    selection = select_topics(five_subjects(600), [20, 2, 5], model)
    table = selection.table
    assert table["n_topics"].to_list() == [2, 5, 20]
    assert selection.recommended == table["n_topics"][table["score"].arg_max()] == 5
    assert table["diversity"][1] == 1 > table["diversity"][2]
    assert table["coherence"][1] > 0.2
    assert "Use 5 topics" in repr(selection)
    assert "largest" not in selection.reason


def test_reposts_do_not_reward_learning_posts_by_heart():
    reposted = five_subjects(60) * 20
    assert select_topics(reposted, [5, 60], SparseLDA(n_sweeps=60)).recommended == 5


def test_a_choice_at_the_edge_says_so_and_the_model_is_left_alone():
    model = BTM(7)
    first, second = (select_topics(five_subjects(200), [2, 3], model) for _ in range(2))
    assert "largest number tried" in first.reason
    assert first.table.equals(second.table)
    assert model.get_params() == BTM(7).get_params()


def test_the_plot_has_the_table_and_saves(tmp_path):
    selection = select_topics(five_subjects(200), [2, 5])
    figure = selection.plot()
    drawn = [list(line.y) for line in figure.data]
    assert drawn == [selection.table[name].to_list() for name in selection.table.columns[2:]]
    figure.write_html(tmp_path / "topics.html")
    assert "Perplexity" in (tmp_path / "topics.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidates": []}, "whole numbers"),
        ({"candidates": 5}, "whole numbers"),
        ({"candidates": [0, 2.5]}, "whole numbers"),
        ({"held_out": 1}, "between 0 and 1"),
        ({"model": "btm"}, "model object"),
        ({"documents": [["a", "b"]] * 50}, "too few documents"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(WadaiError, match=message):
        select_topics(**{"documents": five_subjects(50), **arguments})
