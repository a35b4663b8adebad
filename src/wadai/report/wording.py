"""The sentences that the page and the notebook summary share."""

import re
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from wadai.accounts.splits import SMALLEST_INFERRED
from wadai.report.private import Private
from wadai.report.view import View

_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week"}
_UNITS |= {"mo": "month", "q": "quarter", "y": "year"}
_MONTHS = "January February March April May June July August September October November December"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def file_name(path: str) -> str:
    """The folders above a file are no business of the page's readers."""
    return re.split(r"[/\\]", path)[-1]


def period(width: str) -> str:
    """`1d` is `day`, and `6h` is `6 hours`."""
    match = re.fullmatch(r"(\d+)([a-z]+)", width)
    if not match or match[2] not in _UNITS:
        return width
    return count(int(match[1]), _UNITS[match[2]]).removeprefix("1 ")


def dates(run: dict[str, Any]) -> str:
    zone = ZoneInfo(run["settings"]["tz"])
    days = [datetime.fromisoformat(run[key]).astimezone(zone) for key in ("first", "last")]
    first, last = (f"{day.day} {_MONTHS.split()[day.month - 1]} {day.year}" for day in days)
    if days[0].year == days[1].year:
        first = first.rsplit(" ", 2 if days[0].month == days[1].month else 1)[0]
    return last if days[0].date() == days[1].date() else f"{first} to {last}"


def headline(view: View) -> str:
    bursts = count(len(view.bursts), "burst") if len(view.bursts) else "No bursts"
    return f"{bursts} in {count(view.result.run['counts']['posts'], 'post')}"


def scope(view: View) -> str:
    """What was analysed, to follow the headline."""
    run = view.result.run
    accounts = run["counts"].get("accounts")
    who = f"{count(accounts, 'account')}, " if accounts else ""
    return f"{who}{dates(run)}. Times are in {view.zone}."


def left_out(view: View) -> list[str]:
    """What the counts do not cover."""
    counts = view.result.run["counts"]
    sentences = []
    if skipped := {reason: n for reason, n in counts["skipped"].items() if n}:
        reasons = "; ".join(f"{reason.replace('_', ' ')}: {n:,}" for reason, n in skipped.items())
        sentences.append(f"Skipped {count(sum(skipped.values()), 'row')} ({reasons}).")
    else:
        sentences.append("No rows were skipped.")
    if counts["unassigned"]:
        sentences.append(f"No topic was found for {count(counts['unassigned'], 'post')}.")
    if view.hidden:
        bursts = count(len(view.result.bursts) - len(view.bursts), "burst")
        sentences.append(
            f"Hidden from this page: {count(len(view.hidden), 'topic')}, with {bursts}."
        )
    return sentences


def withheld(private: Private) -> str:
    """What a private page leaves out."""
    sentences = ["This page has no post texts, ids, links, account names, file names or notes."]
    if private.withheld_words:
        words = count(private.withheld_words, "word")
        sentences.append(f"[name] stands for {words} that may name an author or an account.")
    return " ".join([*sentences, small_groups(private)]).strip()


def small_groups(private: Private) -> str:
    if not private.withheld_groups:
        return ""
    return (
        f"Left out: {count(private.withheld_groups, 'group')} of under {SMALLEST_INFERRED} "
        "accounts, so shares may add up to less than 100%."
    )


def theme_cautions(view: View) -> list[str]:
    if len(view.themes) == 1 and not view.hidden:
        return ["There is only one theme, so there is nothing to compare it with."]
    words = pl.col("words").str.split(" ").list.head(10).list.sort().list.join(" ")
    alike = view.themes.group_by(words).agg(pl.col("topic").sort())["topic"].to_list()
    twins = sorted(topics for topics in alike if len(topics) > 1)
    if not twins:
        return []
    numbers = listed([str(topic) for topic in twins[0][:5]])
    others = ", as do some others" if len(twins) > 1 or len(twins[0]) > 5 else ""
    return [f"Themes {numbers} have the same top words{others}: fewer themes would fit as well."]
