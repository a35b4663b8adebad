"""A seeded stream of invented posts: when each subject is talked about, and by whom."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.synthetic.people import AUDIENCES, People
from wadai.synthetic.phrases import EVENTS, LANGUAGES, THEMES, Phrases

START = datetime(2025, 3, 3, tzinfo=UTC)  # a Monday; the daily rhythm follows the UTC clock
SLOT = timedelta(minutes=15)
SLOTS_AN_HOUR = 4
EVENT_SHARE = 0.1
SENTENCES_A_CHUNK = 500_000
SMALL = 100_000  # streams up to this size hold only real words


def generate(
    n_posts: int = 20_000,
    *,
    days: int = 28,
    japanese: float = 0.4,
    seed: int = 0,
    n_events: int | None = None,
    reposts: float = 1 / 3,
    sentences: int = 2,
) -> "Stream":
    """Plan a stream of posts, which are written when they are asked for.

    `japanese` and `reposts` are shares of the posts. `sentences=20` gives long, forum-like posts.
    Accounts, events and, past 100,000 posts, themes, coined words and hashtags grow with `n_posts`.
    """
    if min(n_posts, days, sentences) < 1 or not (0 <= japanese <= 1 and 0 <= reposts <= 1):
        raise WadaiError("Give at least one post, day and sentence, and shares between 0 and 1.")
    if n_events is None:
        n_events = max(min(len(EVENTS), n_posts // 500), round(math.sqrt(n_posts) / 51.6))
    if min(seed, n_events) < 0:
        raise WadaiError("The seed and the number of events cannot be negative; give 0 or more.")
    return Stream(n_posts, days, japanese, seed, n_events, reposts, sentences)


class Stream:
    """Invented posts and the truth about them. `generate` makes one.

    `posts` has id, time, user and text, and the truth in `theme` and `event`. `users` has user,
    bio, region and lang, and the truth in `attribute` and `declared`. `events` has name, start,
    posts, words (the last is its hashtag), lang and audience.
    """

    def __init__(
        self,
        n_posts: int,
        days: int,
        japanese: float,
        seed: int,
        n_events: int,
        reposts: float,
        sentences: int,
    ) -> None:
        self._seed, self._reposts, self._sentences = seed, reposts, sentences
        random = np.random.default_rng(seed)
        n_words = int(30 * math.sqrt(n_posts)) if n_posts > SMALL else 0
        n_tags = n_posts // 650 if n_posts > SMALL else 0
        n_themes = max(len(THEMES), n_words // 1000)
        self._phrases = Phrases(n_themes, n_events, n_words, n_tags, random)
        self._people = People(max(n_posts // 25, 50), japanese, random)
        self.users = self._people.table

        themes = [THEMES[n % len(THEMES)] for n in range(n_themes)]
        events = EVENTS[:n_events] + [
            {"name": f"event-{n + 1}", "hours": random.uniform(6, 48)}
            for n in range(len(EVENTS), n_events)
        ]
        audiences = [theme["name"] if "attribute" in theme else "everyone" for theme in themes]
        audiences += [event.get("audience", "everyone") for event in events]
        self._audience = np.array([AUDIENCES.index(name) for name in audiences])
        names = [
            theme["name"] + (f"-{n // len(THEMES) + 1}" if n >= len(THEMES) else "")
            for n, theme in enumerate(themes)
        ]
        event_names = [event["name"] for event in events]
        self._theme = pl.Series(names + [None] * n_events, dtype=pl.String)
        self._event = pl.Series([None] * n_themes + event_names, dtype=pl.String)

        # Each event is in one language, so that it is one story with one set of words.
        language = np.diff(np.floor(np.arange(n_events + 1) * japanese + 0.5)).astype(int)
        sizes = _event_sizes(n_posts, n_events, random)
        rest = n_posts - sizes.sum()
        theme_share = np.clip((japanese * n_posts - sizes @ language) / rest, 0, 1)
        self._japanese = np.concatenate([np.full(n_themes, theme_share), language])

        hours = np.arange(days * 24 * SLOTS_AN_HOUR) / SLOTS_AN_HOUR
        rates = np.array([_theme_rate(hours, theme["hour"], theme["weekend"]) for theme in themes])
        counts = [*random.multinomial(rest, rates.ravel() / rates.sum()).reshape(rates.shape)]
        starts = _event_starts(hours, n_events, random)
        for event, size, start in zip(events, sizes, starts, strict=True):
            rate = _event_rate(hours, start, event["hours"])
            counts.append(random.multinomial(size, rate / rate.sum()))
        self._counts = np.array(counts).T  # slots × subjects
        self._first_post = np.concatenate([[0], self._counts.sum(axis=1).cumsum()])
        chunk = self._first_post[:-1] // max(SENTENCES_A_CHUNK // sentences, 1)
        self._edges = [*np.unique(chunk, return_index=True)[1], hours.size]

        self.events = pl.DataFrame(
            [
                pl.Series("name", event_names, pl.String),
                pl.Series(
                    "start", [START + timedelta(hours=h) for h in starts], pl.Datetime("us", "UTC")
                ),
                pl.Series("posts", sizes),
                pl.Series(
                    "words",
                    [self._phrases.event_words[2 * n + code] for n, code in enumerate(language)],
                    pl.List(pl.String),
                ),
                pl.Series("lang", LANGUAGES).gather(language),
                pl.Series("audience", audiences[n_themes:], pl.String),
            ]
        ).sort("start")

    @cached_property
    def posts(self) -> pl.DataFrame:
        """All the posts in order of time. For millions, prefer `chunks` or `write_parquet`."""
        return pl.concat(self.chunks(), rechunk=True)

    def chunks(self) -> Iterator[pl.DataFrame]:
        """Yield the posts in order of time, about 250,000 at once."""
        return map(self._chunk, range(len(self._edges) - 1))

    def write_parquet(self, folder: str | PathLike[str], n_jobs: int | None = None) -> list[Path]:
        """Write each chunk of posts to a file of its own in `folder`; return the paths."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder, f"posts-{n:05}.parquet") for n in range(len(self._edges) - 1)]
        with Workers(n_jobs) as workers:
            workers.run(lambda n: self._chunk(n).write_parquet(paths[n]), range(len(paths)))
        return paths

    def _chunk(self, number: int) -> pl.DataFrame:
        random = np.random.default_rng([self._seed, 1, number])
        first, last = self._edges[number : number + 2]
        counts = self._counts[first:last]
        slot, subject = np.divmod(
            np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1]
        )
        seconds = (first + slot) * SLOT.seconds + random.integers(SLOT.seconds, size=slot.size)
        order = np.argsort(seconds, kind="stable")
        seconds, subject = seconds[order], subject[order]
        language = (random.random(subject.size) < self._japanese[subject]).astype(np.int64)
        styles = 2 * subject + language
        source = _repost_sources(styles, self._reposts, random)
        original = source == np.arange(source.size)
        texts = self._phrases.write(styles[original], self._sentences, random)
        users = self._people.draw(self._audience[subject], language, random)
        return pl.DataFrame(
            {
                "id": self._first_post[first] + 1 + np.arange(subject.size),
                "time": (int(START.timestamp()) + seconds) * 1_000_000,
                "user": users,
                "text": texts.gather(original.cumsum()[source] - 1),
                "theme": self._theme.gather(subject),
                "event": self._event.gather(subject),
            }
        ).with_columns(
            pl.col("time").cast(pl.Datetime("us", "UTC")),
            text=pl.when(pl.Series(original))
            .then("text")
            .otherwise(pl.format("RT @{}: {}", pl.col("user").gather(source), "text")),
        )


def _awake(hours: Floats) -> Floats:
    return 1 + 0.75 * np.cos((hours - 16) * math.tau / 24)


def _theme_rate(hours: Floats, busiest: float, weekend: float) -> Floats:
    habit = 1 + 0.5 * np.cos((hours - busiest) * math.tau / 24)
    return _awake(hours) * habit * np.where(hours // 24 % 7 >= 5, weekend, 1)


def _event_rate(hours: Floats, start: float, length: float) -> Floats:
    """A quick rise and a slow decay that has all but ended after `length` hours."""
    age = (hours - start + 1 / SLOTS_AN_HOUR) / length
    live = np.clip(age, 0, 1)
    return np.where(age <= 1, np.exp(-5 * live) - np.exp(-40 * live), 0) * _awake(hours)


def _event_sizes(n_posts: int, n_events: int, random: np.random.Generator) -> Ints:
    """The largest is 5 times the smallest in a small stream, and up to 500 times in a large one."""
    weights = np.geomspace(1, np.clip(n_posts / 50_000, 5, 500), n_events)
    return np.asarray(
        (EVENT_SHARE * n_posts * random.permutation(weights) / weights.sum()).astype(np.int64)
    )


def _event_starts(hours: Floats, n_events: int, random: np.random.Generator) -> Floats:
    """Spread the events over daytime hours, leaving the first days as a quiet history."""
    daytime = hours[(hours % 24 >= 7) & (hours % 24 < 17)]
    place = (random.permutation(n_events) + random.random(n_events)) / max(n_events, 1)
    return np.asarray(daytime[((0.3 + 0.6 * place) * daytime.size).astype(int)])


def _repost_sources(styles: Ints, share: float, random: np.random.Generator) -> Ints:
    """Return each post's own row, or for a repost that of a recent original in the same style."""
    order = np.argsort(styles.astype(np.uint16), kind="stable")
    opens = np.diff(styles[order], prepend=-1) != 0
    original = opens | (random.random(styles.size) >= share)
    latest = original.cumsum() - 1
    earliest = np.maximum.accumulate(np.where(opens, latest, 0))
    # Rounding down to a multiple of 1, 2, 4, ... makes a few originals far more popular.
    bits = random.integers(6, size=styles.size) * ~original
    source = np.empty_like(order)
    source[order] = order[original][np.maximum(latest >> bits << bits, earliest)]
    return source
