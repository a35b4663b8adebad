"""The sentences that the page, the notebook and the terminal share."""

import re
from datetime import datetime
from typing import Any, TypeAlias

import polars as pl

from wadai.accounts.splits import SMALLEST_INFERRED
from wadai.core import parameters
from wadai.report.language import Say
from wadai.report.private import Private
from wadai.report.view import View

Run: TypeAlias = dict[str, Any]
FEWEST_ACCOUNTS = round(parameters.LEAST_SUPPORT * parameters.SEED_RATIO)  # to judge by accounts


def period(say: Say, width: str) -> str:
    """`1d` is `day`, and `6h` is `6 hours`."""
    digits = re.match(r"\d*", width)
    assert digits
    n = int(digits[0] or 1)
    units = {
        "m": say("minute|{n} minutes", n=n),
        "h": say("hour|{n} hours", n=n),
        "d": say("day|{n} days", n=n),
        "w": say("week|{n} weeks", n=n),
        "mo": say("month|{n} months", n=n),
        "y": say("year|{n} years", n=n),
    }
    return units[width.removeprefix(digits[0])]


def dates(say: Say, run: Run) -> str:
    return say.dates(*(datetime.fromisoformat(run[key]).date() for key in ("first", "last")))


def chosen(say: Say, run: Run, setting: str, value: str) -> str:
    return say("{value} (chosen from the data)", value=value) if setting in run["chosen"] else value


def posts_and_accounts(say: Say, run: Run) -> str:
    return say.posts(run["counts"]["posts"], run["counts"]["accounts"])


def title(say: Say, view: View) -> str:
    found = say("{n} story|{n} stories", n=len(view.stories))
    if view.stories.is_empty():
        found = say("{n} burst|{n} bursts", n=len(view.bursts))
    posts = say.posts(view.result.run["counts"]["posts"])
    if view.stories.is_empty() and view.bursts.is_empty():
        return say("No stories in {posts}", posts=posts)
    return say("{found} in {posts}", found=found, posts=posts)


def scope(say: Say, run: Run) -> str:
    """What was analysed, to follow the title."""
    when = say("{dates}. Times are in {zone}.", dates=dates(say, run), zone=run["settings"]["tz"])
    n = run["counts"]["accounts"]
    return say("{n} account, {when}|{n} accounts, {when}", n=n, when=when) if n else when


def judged_by_posts(say: Say, run: Run) -> str:
    if run["counts"]["accounts"] >= FEWEST_ACCOUNTS or run["format_version"] == 1:
        return ""
    return say(
        "Stories were judged by posts, not by accounts, as the collection names fewer than "
        "{n} accounts. One busy account can make a story.",
        n=FEWEST_ACCOUNTS,
    )


def skipped(say: Say, run: Run) -> str:
    counts = {reason: n for reason, n in run["counts"]["skipped"].items() if n}
    reasons = "; ".join(f"{say.word(reason)}: {n:,}" for reason, n in counts.items())
    n = sum(counts.values())
    return say("Skipped {n} row ({why}).|Skipped {n} rows ({why}).", n=n, why=reasons) * bool(n)


def left_out(say: Say, view: View) -> str:
    """What the counts do not cover."""
    run, sentences = view.result.run, [skipped(say, view.result.run)]
    if unassigned := run["counts"]["unassigned"]:
        sentences.append(say("No topic was found for {posts}.", posts=say.posts(unassigned)))
    if hidden := hidden_parts(say, view):
        sentences.append(say("Hidden from this page: {what}.", what=hidden))
    return say.paragraph(sentences)


def hidden_parts(say: Say, view: View) -> str:
    topics, stories = len(view.edits.hidden), len(view.result.stories) - len(view.stories)
    bursts = len(view.result.bursts) - len(view.bursts)
    parts = [
        (topics, say("{n} topic|{n} topics", n=topics)),
        (stories, say("{n} story|{n} stories", n=stories)),
        (bursts, say("{n} burst|{n} bursts", n=bursts)),
    ]
    return say.listed([words for n, words in parts if n])


def withheld(say: Say, private: Private) -> str:
    """What a private page leaves out."""
    sentences = [
        say(
            "This page has no post texts, headlines, queries, ids, links, account names, file "
            "names or notes."
        )
    ]
    if n := private.withheld_words:
        words = say("{n} word|{n} words", n=n)
        sentences.append(
            say("[name] stands for {words} that may name an author or an account.", words=words)
        )
    return say.paragraph([*sentences, small_groups(say, private)])


def small_groups(say: Say, private: Private) -> str:
    return bool(private.withheld_groups) * say(
        "Left out: {groups} of under {n} accounts, so shares may add up to less than 100%.",
        groups=say("{n} group|{n} groups", n=private.withheld_groups),
        n=SMALLEST_INFERRED,
    )


def theme_cautions(say: Say, view: View) -> str:
    if len(view.themes) == 1 and not view.edits.hidden:
        return say("There is only one theme, so there is nothing to compare it with.")
    words = pl.col("words").str.split(" ").list.head(10).list.sort().list.join(" ")
    alike = view.themes.group_by(words).agg(pl.col("topic").sort())["topic"].to_list()
    twins = sorted(topics for topics in alike if len(topics) > 1)
    return bool(twins) * say(
        "Themes {numbers} have the same top words: fewer themes would fit as well.",
        numbers=say.listed([str(topic) for topics in twins[:1] for topic in topics[:5]]),
    )
