"""A watch's first posts give few themes, so its result is made anew whenever they could double."""

from dataclasses import replace
from typing import Any

from wadai.core.parquet import scan
from wadai.job.state import State
from wadai.live.trimming import emptied
from wadai.store.edits import Edits
from wadai.themes.texts import choose_n_themes


def has_outgrown_themes(old: State) -> bool:
    """Never if the user has chosen their number, or has edits or samples that would be lost."""
    assert old.store and old.corpus and old.settings.topics
    return (
        "topics" in old.chosen
        and choose_n_themes(old.corpus.n_texts) >= 2 * old.settings.topics
        and old.edits == Edits(language=old.edits.language)
        and not old.store.has_table("samples")
    )


def stories_by_post(old: State) -> dict[str, int]:
    assert old.store
    story = old.labels["story"]
    ids = scan(old.store.parts).select("id").collect()["id"].filter(story >= 0)
    return dict(zip(ids, story[story >= 0].tolist(), strict=True))


def without_posts(old: State) -> State:
    """Return what a first run starts from, to which the stored posts are given again."""
    counts = old.run["counts"]
    run = {
        "updates": old.run["updates"],
        "counts": {"read": counts["read"] - counts["posts"], "skipped": counts["skipped"]},
    }
    unchosen: dict[str, Any] = dict.fromkeys(old.chosen)
    return emptied(old, replace(old.settings, **unchosen), run)
