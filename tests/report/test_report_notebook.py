import copy

import polars as pl
import pytest
from report.planted import planted, story_of, with_gap

from wadai import WadaiError
from wadai.report.notebook import burst_chart, line_chart, story_chart, timeline_chart, topic_chart


def traces(figure):
    return {trace.name: trace for trace in figure.data}


def test_the_timeline_shows_all_posts_and_names_the_top_stories():
    result, flood = planted(), story_of("levee")
    lines = traces(timeline_chart(result))
    assert sum(lines["Posts"].y) == result.run["counts"]["posts"]
    assert sum(lines["In a story"].y) == result.stories["posts"].sum()
    assert lines[f"{flood['rank']}  {flood['label']}"].x[0] == flood["peak"].replace(tzinfo=None)


def test_a_gap_is_shaded_in_the_charts_that_reach_it():
    [gap] = timeline_chart(with_gap()).layout.shapes
    assert (str(gap.x0), str(gap.x1)) == ("2025-03-25 18:00:00", "2025-03-28 00:00:00")
    assert not story_chart(with_gap(), story_of("comet")["story"]).layout.shapes


def test_a_story_and_a_burst_are_drawn_against_their_bands():
    flood = story_of("levee")
    assert sum(traces(story_chart(planted(), flood["story"]))["In this story"].y) == flood["posts"]
    lines = traces(burst_chart(planted(), 2))
    assert sum(lines["In this burst"].y) == planted().bursts["posts"][1]
    assert max(lines["Expected"].y) < max(lines["Usual range"].y) < max(lines["Posts"].y)


def test_topics_are_drawn_as_shares():
    assert sum(trace.y[1] for trace in topic_chart(planted()).data) == pytest.approx(1)


def test_labels_are_not_read_as_markup():
    result = copy.copy(planted())
    result.bursts = result.bursts.with_columns(label=pl.lit("<a href='x'>$5$"))
    assert burst_chart(result).layout.title.text.startswith("&lt;a href='x'&gt;&#36;5&#36;")


@pytest.mark.parametrize("chart", [story_chart, burst_chart, topic_chart])
def test_an_unknown_number_is_refused(chart):
    with pytest.raises(WadaiError, match=r"has no \w+ 99"):
        chart(planted(), 99)


def test_a_line_chart_has_a_panel_and_a_rule_for_each_series():
    figure = line_chart([2, 5, 20], {"a": [3, 1, 2], "b": [1, 2, 1]}, x_title="K", marked=5)
    assert [(trace.xaxis, trace.y) for trace in figure.data] == [
        ("x", (3, 1, 2)),
        ("x2", (1, 2, 1)),
    ]
    assert [shape.x0 for shape in figure.layout.shapes] == [5, 5]
