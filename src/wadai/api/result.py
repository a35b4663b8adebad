"""A finished analysis: what its folder holds, and its charts."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

import polars as pl

from wadai.live.alerts import AlertLog
from wadai.store.contents import StoredResult, locate

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result(StoredResult):
    """The result of `analyze`, `update` or `load`. docs/results.md describes every table.

    The tables are read at once. `posts`, `model` and `burst_posts` read from `folder` when asked.
    """

    @property
    def alerts(self) -> pl.DataFrame:
        """What `watch` has alerted on, as alerts.jsonl has it now."""
        return AlertLog(self.folder).table(self.run["settings"]["tz"])

    def plot_timeline(self) -> "Figure":
        """Chart the posts over time, with the top stories labelled."""
        from wadai.report.notebook import timeline_chart

        return timeline_chart(self)

    def plot_topics(self, topics: Sequence[int] | None = None) -> "Figure":
        """Chart some topics over time; by default the largest themes."""
        from wadai.report.notebook import topic_chart

        return topic_chart(self, topics)

    def plot_story(self, story: int) -> "Figure":
        """Chart a story, given by its id, against the level before it."""
        from wadai.report.notebook import story_chart

        return story_chart(self, story)

    def plot_burst(self, rank: int = 1) -> "Figure":
        """Chart a burst against its usual band."""
        from wadai.report.notebook import burst_chart

        return burst_chart(self, rank)

    def plot_categories(
        self,
        categories: str | Sequence[str] | None = None,
        by: str | None = None,
        bin: str | None = None,
    ) -> "Figure":
        """Chart the categories' shares and intervals; with `by`, for a users' column's groups.

        `bin` gives another size of time bin than the run's, such as "1w" or "1mo".
        """
        from wadai.api.codebook import category_shares
        from wadai.report.category_chart import category_chart

        shares = self.categories if bin is None else category_shares(self.folder, bin)
        return category_chart(shares, categories, by)

    def _repr_html_(self) -> str:
        from wadai.report.page import summary_html

        return summary_html(self)


def load(folder: str | PathLike[str]) -> Result:
    """Open a result folder. Nothing in it is run as code."""
    return Result(locate(folder))
