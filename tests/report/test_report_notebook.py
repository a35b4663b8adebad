import pytest
from report.stand_in import make_result

from wadai import WadaiError
from wadai.report.notebook import burst_chart, line_chart, timeline_chart, topic_chart


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_the_timeline_shows_all_posts_and_names_the_top_bursts():
    result = make_result()
    lines = traces(timeline_chart(result))
    assert sum(lines["Posts"].y) == result.totals["posts"].sum()
    assert sum(lines["In a burst"].y) == 3 * 412
    assert str(lines["2  バス 運休"].x[0]) == "2025-03-23 00:00:00"
    assert len(timeline_chart(make_result(0)).data) == 2


def test_a_burst_is_drawn_against_its_band():
    lines = traces(burst_chart(make_result(), 2))
    assert sum(lines["In this burst"].y) == 412
    assert (set(lines["Expected"].y), set(lines["Usual range"].y)) == ({10.8}, {24})


def test_topics_are_drawn_as_shares():
    assert [trace.y[0] for trace in topic_chart(make_result()).data] == [0.5, 0.375]
    assert list(traces(topic_chart(make_result(), 1))) == ["1  pub evening"]


def test_labels_are_not_read_as_markup():
    figure = burst_chart(make_result(text="<a href='x'>$5$"))
    assert figure.layout.title.text.startswith("&lt;a href='x'&gt;&#36;5&#36;")


@pytest.mark.parametrize("chart", [burst_chart, topic_chart])
def test_an_unknown_number_is_refused(chart):
    with pytest.raises(WadaiError, match=r"has no \w+ 99"):
        chart(make_result(), 99)


def test_a_line_chart_has_a_panel_and_a_rule_for_each_series():
    figure = line_chart([2, 5, 20], {"a": [3, 1, 2], "b": [1, 2, 1]}, x_title="K", marked=5)
    assert [(trace.xaxis, trace.y) for trace in figure.data] == [
        ("x", (3, 1, 2)),
        ("x2", (1, 2, 1)),
    ]
    assert [shape.x0 for shape in figure.layout.shapes] == [5, 5]
