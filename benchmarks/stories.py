"""How well the default job finds stories, on real streams.

python benchmarks/stories.py [PART]...
"""

import re
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from common import DATA
from scorers import labelled_scores, missed_events, missed_moments

import wadai
from wadai.core import parameters

ZONE = "America/New_York"
DAY = pl.col("time").dt.convert_time_zone(ZONE).dt.date()
# What a reader would search for, for large stories, and a day within each.
RECOUNTS = {
    "covid|coronavirus": date(2020, 4, 1),
    "george ?floyd": date(2020, 6, 2),
    "impeach": date(2021, 1, 13),
    "capitol": date(2021, 1, 6),
    "ginsburg|\\brbg": date(2020, 9, 19),
    "barrett": date(2020, 10, 13),
    "john ?lewis": date(2020, 7, 18),
    "postal|usps": date(2020, 8, 22),
    "american ?rescue ?plan": date(2021, 3, 10),
    "soleimani|\\biran": date(2020, 1, 3),
    "paycheck ?protection|\\bppp": date(2020, 4, 21),
    "\\bsotu|state ?of ?the ?union": date(2020, 2, 4),
    "american ?jobs ?plan": date(2021, 4, 7),
    "heroes ?act": date(2020, 5, 15),
    "israel|hamas": date(2021, 5, 12),
}


def congress(first=date.min, last=date.max):
    return pl.read_parquet(DATA / "congress_posts.parquet").filter(DAY.is_between(first, last))


@cache
def whole_congress():
    return wadai.analyze(congress(), tz=ZONE)


def scores_on(posts):
    found = labelled_scores(wadai.analyze(posts.select("id", "time", "user", "text")), posts)
    return ", ".join(f"{name} {score:.3f}" for name, score in found.items())


def labelled():
    events, chatter = (
        pl.read_parquet(DATA / f"{name}.parquet") for name in ("event2012", "chatter")
    )
    print("Event2012:", scores_on(events))
    instants = events["time"].dt.epoch("us")
    times = np.random.default_rng(0).integers(instants.min(), instants.max(), len(chatter))
    chatter = chatter.select("user", "text").with_columns(
        id=pl.format("chatter-{}", pl.int_range(pl.len())),
        time=pl.Series(times).cast(events["time"].dtype),
        event=-1,
    )
    print(
        "among chatter:",
        scores_on(pl.concat([events, chatter], how="diagonal_relaxed").sort("time")),
    )


def recall(result=None):
    bursts = (result or whole_congress()).bursts
    events = pl.read_csv(DATA / "congress_events.csv", try_parse_dates=True)
    missed = missed_events(bursts.head(600), events)
    print(f"{len(events) - len(missed)} of {len(events)} events in the top 600 of {len(bursts)}")


def largest():
    result = whole_congress()
    spring = congress(date(2020, 3, 1), date(2020, 5, 31)).filter(
        pl.col("text").str.contains("(?i)covid|coronavirus")
    )
    held = (
        result.posts.collect().join(spring, on="id")["story"].eq_missing(result.stories["story"][0])
    )
    print(f"story 1 holds {held.mean():.0%} of spring 2020's posts that name the virus")
    bookmarks = wadai.analyze(DATA / "japanese_bookmarks.parquet", tz="Asia/Tokyo")
    for stories in result.stories, bookmarks.stories:
        print(stories.head(5).select("rank", "onset", "posts", "label").write_csv())


def moments():
    sydney = pl.read_parquet(DATA / "sydney_siege.parquet")
    for name, posts, result in (
        ("congress", congress(), whole_congress()),
        ("sydney", sydney, wadai.analyze(sydney, tz="Australia/Sydney")),
    ):
        events = pl.read_csv(DATA / f"{name}_moments.csv")
        missed = missed_moments(result, events)
        print(f"{name}: {len(events) - len(missed)} of {len(events)}; missed:", *missed)
        # The middle half of the span, and moments in the middle three fifths of that.
        first, length = posts["time"].min(), posts["time"].max() - posts["time"].min()
        time, zone = pl.col("time"), result.run["settings"]["tz"]
        half = wadai.analyze(
            posts.filter(time.is_between(first + length / 4, first + length * 3 / 4)), tz=zone
        )
        inside = result.moments.filter(
            pl.col("onset")
            .dt.convert_time_zone("UTC")
            .is_between(first + length * 0.35, first + length * 0.65)
        )
        pairs = (
            result.posts.join(half.posts.drop_nulls("moment"), on="id")
            .group_by("moment", "moment_right")
            .len()
            .collect()
        )
        kept = inside.join(pairs, on="moment").filter(2 * pl.col("len") >= pl.col("posts"))
        print(f"  cropped, {kept['moment'].n_unique()} of {len(inside)} keep half their posts")


def _plainly(query):
    """Match a query by regular expressions alone: whole words, in any case or inflection."""
    terms = [re.findall(r'"[^"]+"|[^\s()]+', term) for term in query.split(" OR ")]
    whole = r"(?i)(?:^|\W){}(?:e?[sd]|ing)?\b"
    says = [[whole.format(re.escape(word.strip('"'))) for word in term] for term in terms]
    return pl.any_horizontal(pl.all_horizontal(map(pl.col("text").str.contains, t)) for t in says)


def _rise(said, story):
    first, last = story["onset"].date(), story["end"].date()
    during = len(said.filter(DAY.is_between(first, last))) / ((last - first).days + 1)
    before = len(said.filter(DAY.is_between(first - timedelta(28), first, "left")))
    return during / (max(before, 0.5) / 28)


def recount():
    """Set `ratio` beside a keyword's posts a day, in the story and in the 28 days before it."""
    result = whole_congress()
    posts = congress().join(result.posts.select("id", "story").collect(), on="id").sort("time")
    for words, day in RECOUNTS.items():
        said = posts.filter(pl.col("text").str.contains(f"(?i){words}"))
        number = said.filter(day == DAY)["story"].drop_nulls().mode().min()
        story = result.stories.row(by_predicate=pl.col("story") == number, named=True)
        own, printed = (
            _rise(some, story) for some in (said, posts.filter(_plainly(story["query"])))
        )
        text = " ".join(posts.filter(id=story["first_post"])["text"][0].split())[:150]
        print(f"{words}: ratio {story['ratio']}, keywords {own:.1f}, query {printed:.1f}")
        print("   ", story["query"])
        print(f"    {story['onset']:%F %H:%M} {text}")


def sample():
    """Print 100 stories from all ranks, to be read and judged."""
    result = whole_congress()
    posts = result.posts.select("id", "story").collect().join(congress(), on="id").sort("id")
    for story in result.stories.sample(100, seed=2).sort("rank").to_dicts():
        print(story["rank"], story["posts"], story["headline"])
        for text in posts.filter(story=story["story"]).sample(3, seed=0)["text"]:
            print("     ", " ".join(text.split())[:110])


def shuffled():
    for seed in range(3):
        posts = congress().with_columns(pl.col("time").shuffle(seed))
        print(f"shuffled times: {len(wadai.analyze(posts, tz=ZONE).stories)} stories")


def daily():
    posts = (
        pl.read_parquet(DATA / "event2012.parquet")
        .select("id", "time", "user", "text")
        .sort("time")
    )
    first, *days = posts.with_columns(day=DAY).partition_by("day", include_key=False)
    with tempfile.TemporaryDirectory() as folder:
        wadai.analyze(first, folder)
        for day in days:
            built = wadai.update(folder, day)
        single = wadai.analyze(posts)
        pairs = (
            single.posts.join(built.posts, on="id").group_by("story", "story_right").len().collect()
        )
        pairs = (
            single.stories.head(100)
            .join(pairs, on="story")
            .join(built.stories, left_on="story_right", right_on="story", suffix="_built")
        )
    same = pairs.filter(
        2 * pl.col("len") > pl.col("posts"),
        (pl.col("posts_built") / pl.col("posts")).is_between(0.95, 1.05),
    )
    print(f"a day at a time: {len(same)} of the top 100 stories, with counts within 5%")


def sensitivity():
    posts = pl.read_parquet(DATA / "event2012.parquet")
    for name, value in [item for item in vars(parameters).items() if item[0].isupper()]:
        scores = []
        for changed in value / 2, value * 2:
            setattr(parameters, name, type(value)(changed))
            result = wadai.analyze(posts.select("id", "time", "user", "text"))
            scores.append(f"{labelled_scores(result, posts)['F1']:.3f}")
        setattr(parameters, name, value)
        print(f"| `{name}` | {value} |", " | ".join(scores), "|", flush=True)


def routes():
    published = {
        "detector": "sigma",
        "min_pool_posts": 10,
        "hashtag_counting": "full",
        "lda_inference": "stochastic",
    }
    for settings in ({}, {"model": "hashtag-lda"}, {"model": "hashtag-lda", **published}):
        print(settings, flush=True)
        recall(wadai.analyze(congress(), tz=ZONE, events=False, **settings))


def crisis():
    posts = pl.read_parquet(DATA / "crisis_posts.parquet").with_row_index("id").cast({"id": str})
    result = wadai.analyze(posts.select("id", "time", "text"))
    purest = (
        result.posts.collect()
        .join(posts.select("id", "collection"), on="id")
        .group_by("story", "collection")
        .len()
        .join(result.stories, on="story")
        .filter(pl.col("len") >= 0.8 * pl.col("posts"))
    )
    events = pl.read_csv(DATA / "crisis_events.csv", try_parse_dates=True)
    covers = pl.col("busiest_day").is_between(pl.col("onset").dt.date(), pl.col("end").dt.date())
    found = set(events.join(purest, on="collection").filter(covers)["collection"])
    print(f"{len(found)} of {len(events)} crises, in {len(result.stories)} stories;", end=" ")
    print("missed:", *sorted(set(events["collection"]) - found))


def planted():
    """Plant events in a real stream: real posts, each given a few of a story's eight words."""
    stream, random = congress(date(2020, 9, 1), date(2021, 4, 30)), np.random.default_rng(0)
    users = stream["user"].unique().sort()
    rare = stream["text"].str.extract_all(r"\b[a-z]{6,}\b").explode().value_counts()
    rare = rare.filter(pl.col("count").is_between(20, 60))["text"].sort().shuffle(0).to_list()
    styles = [
        (size, kind) for size in (20, 50, 200, 1000, 5000) for kind in ("new", "known", "faint")
    ]
    parts, starts = [stream], []
    for number, (size, kind) in enumerate(styles):
        coined = ["".join(random.choice(list("bdgkmnprstvz"), 7)) for _ in range(8)]
        words = [rare.pop() for _ in range(8)] if kind == "known" else coined
        start = datetime(2020, 10, 5, 9, tzinfo=ZoneInfo(ZONE)) + timedelta(days=13 * number)
        hours = random.exponential(6 if size < 200 else 20, size)
        odds, each = 1 / np.arange(1, 9) / sum(1 / np.arange(1, 9)), 2 if kind == "faint" else 4
        texts = [
            f"{text} {' '.join(random.choice(words, each, replace=False, p=odds))}"
            for text in stream["text"].gather(random.integers(len(stream), size=size))
        ]
        event = {
            "id": [f"planted{number}-{i}" for i in range(size)],
            "time": [start.astimezone(UTC) + timedelta(hours=hour) for hour in hours],
            "user": users.gather(random.integers(len(users), size=size)),
            "text": texts,
        }
        parts.append(pl.DataFrame(event))
        starts.append(start.date())
    result = wadai.analyze(pl.concat(parts), tz=ZONE)
    posts = result.posts.collect()
    for number, (size, kind) in enumerate(styles):
        own = posts.filter(pl.col("id").str.starts_with(f"planted{number}-"))["story"].drop_nulls()
        story = (
            result.stories.row(by_predicate=pl.col("story") == own.mode().min(), named=True)
            if len(own)
            else None
        )
        found = "missed"
        if story:
            late = (story["onset"].date() - starts[number]).days
            found = f"{story['posts'] / size - 1:+.1%}, start off by {late} days"
        print(f"{size:5} posts, {kind:5} words: {found}")


if __name__ == "__main__":
    parts = [labelled, recall, largest, moments, recount, sample, shuffled, daily, sensitivity]
    parts += [routes, crisis, planted]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
