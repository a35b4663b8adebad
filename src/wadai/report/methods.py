"""The methods paragraph: what this run did, with its settings, in words fit for a paper."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from wadai.accounts.splits import SMALLEST_INFERRED
from wadai.codebook.methods import codebook_methods
from wadai.detect.choice import DETECTORS
from wadai.report.view import View
from wadai.report.wording import count, dates, listed, period

Run: TypeAlias = dict[str, Any]


def methods(view: View) -> str:
    run = view.result.run
    parts = [_posts(run), _words(run), _topics(view), _bursts(run), _accounts(view)]
    result = view.result
    parts.append(codebook_methods(result.codebook, result.category_totals, result.validation))
    return " ".join(sentence for part in parts for sentence in part)


def _chosen(run: Run, setting: str) -> str:
    return " (chosen from the data)" if setting in run["chosen"] else ""


def _posts(run: Run) -> Iterator[str]:
    counts, settings = run["counts"], run["settings"]
    who = f" from {count(counts['accounts'], 'account')}" if counts["accounts"] else ""
    yield (
        f"We analysed {count(counts['posts'], 'post')}{who}, dated {dates(run)}, with wadai "
        f"{run['wadai_version']} (random seed {settings['seed']})."
    )
    reading, filters = settings["reading"], []
    if query := reading.get("query"):  # True on a private page
        filters.append("matched a query" if query is True else f"matched the query “{query}”")
    if reading.get("lang"):
        filters.append(f"were in the language {' or '.join(reading['lang'])}")
    if limits := [f"{side} {reading[side]}" for side in ("since", "until") if reading.get(side)]:
        filters.append(f"fell in the span {' '.join(limits)}")
    if reading.get("no_reposts"):
        filters.append("were not reposts")
    if filters:
        yield f"We kept the posts that {listed(filters)}."
    if skipped := sum(counts["skipped"].values()):
        yield f"Of {count(counts['read'], 'row')} read, we skipped {skipped:,}."
    if counts.get("added", counts["posts"]) != counts["posts"]:
        yield "The posts came in more than one batch, and the model was updated with each."


def _words(run: Run) -> Iterator[str]:
    tokenizer = run["settings"].get("tokenizer", {})
    kept = {"published": "nouns", "content": "nouns, verbs and adjectives"}
    nouns = kept.get(tokenizer.get("japanese"), "nouns and names")
    own = [
        count(len(tokenizer[name]), noun)
        for name, noun in (
            ("stop_words", "stop word"),
            ("dictionary", "dictionary word"),
            ("synonyms", "synonym list"),
        )
        if tokenizer.get(name)
    ]
    added = f"; we added {listed(own)} of our own" if own else ""
    yield (
        "Posts were split into words and hashtags, without links, mentions or stop words (any "
        f"Japanese by MeCab with IPADIC, keeping {nouns}){added}."
    )


def _topics(view: View) -> Iterator[str]:
    run = view.result.run
    settings, vocabulary = run["settings"], count(run["counts"]["words"], "word")
    themes = count(settings["topics"], "theme") + _chosen(run, "topics")
    bins = f"per {period(view.width)}{_chosen(run, 'bin')}, in {view.zone} time"
    if settings["model"] == "btm":
        yield (
            f"A Biterm Topic Model (Cheng et al., 2014) with {themes} and {vocabulary} was fitted "
            "by collapsed variational inference (SCVB0; Awaya et al., 2016), counting each "
            "distinct text once."
        )
        if settings["events"]:
            events = count(len(view.result.topics.filter(kind="event")), "event topic")
            yield (
                f"Beside the themes, we found {events} from words whose use rose together to at "
                "least three times a negative binomial baseline of the previous 28 days, "
                f"{_controlled(settings)} over all words and times. Posts were given to events by "
                "their words, and the themes shared the rest."
            )
        yield f"A topic's volume is the sum of the posts' topic probabilities {bins}."
    else:
        inference = (
            "sparse stochastic inference (Mimno et al., 2012)"
            if settings["lda_inference"] == "stochastic"
            else "collapsed Gibbs sampling"
        )
        counting = "in full for" if settings["hashtag_counting"] == "full" else "in equal parts for"
        yield (
            f"Posts were pooled by hashtag {bins}, keeping pools of at least "
            f"{count(settings['min_pool_posts'], 'post')}. Latent Dirichlet allocation with "
            f"{themes} and {vocabulary} was fitted to the pools by {inference}. A topic's volume "
            "is the sum of each pool's posts times its share of the topic; a post counts "
            f"{counting} each of its pools."
        )
    if unassigned := run["counts"]["unassigned"]:
        yield f"No topic was assigned to {count(unassigned, 'post')}."


def _controlled(settings: dict[str, Any]) -> str:
    rate = f"{100 * settings['false_discovery_rate']:g}%"
    return f"at a false discovery rate of {rate} (Benjamini–Hochberg)"


def _bursts(run: Run) -> Iterator[str]:
    settings = run["settings"]
    detector, floor = settings["detector"], settings.get("min_burst_posts")
    floor = DETECTORS[detector] if floor is None else floor
    if detector == "auto":
        evidence = "distinct accounts" if run["counts"]["accounts"] else "posts"
        if settings["events"]:
            large = settings.get("min_burst_posts")
            yield f"Each event{f' of {large:,} posts or more' if large else ''} is one burst."
        yield (
            f"A theme bursts when its {evidence} exceed a negative binomial baseline that allows "
            f"for overall activity and for daily and weekly habits, {_controlled(settings)}, "
            f"and number at least {floor:,}."
        )
        if settings["events"]:
            yield "A theme's burst that rose by the words of an event at that time was dropped."
    elif detector == "kleinberg":
        minimum = f", keeping those of at least {count(floor, 'post')}" if floor else ""
        yield f"Bursts were found with Kleinberg's (2003) batched model (s = 2, γ = 1){minimum}."
    else:
        baseline = "earlier" if detector == "sigma" else "other"
        yield (
            f"A topic bursts when its volume exceeds both {count(floor, 'post')} and the mean of "
            f"all {baseline} periods by three standard deviations."
        )


def _accounts(view: View) -> Iterator[str]:
    groups = view.result.groups
    if len(groups):
        yield (
            "A group's share of a burst was compared with its share of the other posts from "
            "around the same time."
        )
    if len(view.result.theme_groups):
        yield (
            "A group's share of a theme, counting each post under its likeliest topic, was "
            "compared with its share of all other posts."
        )
    if groups["inferred"].any():
        yield (
            "Attributes were inferred from posts and bios, learning from the accounts that declare "
            f"them; they are estimates, given only for groups of {SMALLEST_INFERRED} or more."
        )
    if view.hidden:
        yield f"We left {count(len(view.hidden), 'topic')} out of this report."
