"""The methods paragraph: what this run did, with its settings, in words fit for a paper."""

from collections import Counter
from collections.abc import Iterator

from wadai.accounts.splits import SMALLEST_INFERRED
from wadai.core import parameters
from wadai.detect.choice import DETECTORS
from wadai.report.category_methods import category_methods
from wadai.report.language import Say
from wadai.report.view import View
from wadai.report.wording import (
    Run,
    chosen,
    dates,
    hidden_parts,
    judged_by_posts,
    period,
    posts_and_accounts,
)


def methods(say: Say, view: View) -> str:
    run = view.result.run
    parts = [part(say, run) for part in (_posts, _words, _stories, _themes, _bursts)]
    parts += [_accounts(say, view), category_methods(say, view.result), _corrections(say, view)]
    return say.paragraph([sentence for part in parts for sentence in part])


def _rate(run: Run) -> str:
    return f"{100 * run['settings']['false_discovery_rate']:g}%"


def _posts(say: Say, run: Run) -> Iterator[str]:
    counts, settings = run["counts"], run["settings"]
    yield say(
        "We analysed {posts}, dated {dates}, with wadai {version} (random seed {seed}).",
        posts=posts_and_accounts(say, run),
        dates=dates(say, run),
        version=run["wadai_version"],
        seed=str(settings["seed"]),
    )
    reading, filters = settings["reading"], []
    if query := reading.get("query"):  # True on a private page
        quoted = say("matched the query “{query}”", query=query)
        filters.append(say("matched a query") if query is True else quoted)
    if reading.get("lang"):
        filters.append(say("were in the language {codes}", codes=" / ".join(reading["lang"])))
    if reading.get("no_reposts"):
        filters.append(say("were not reposts"))
    if filters:
        yield say("We kept the posts that {filters}.", filters=say.listed(filters))
    if skipped := sum(counts["skipped"].values()):
        yield say("Of {read} rows read, we skipped {n}.", read=counts["read"], n=skipped)
    if run.get("updates", counts["added"] != counts["posts"]):
        yield say("The posts came in more than one batch, and the model was updated with each.")
    if n := len(run.get("gaps", ())):
        yield say("Posts were missed in {n} gap.|Posts were missed in {n} gaps.", n=n)


def _words(say: Say, run: Run) -> Iterator[str]:
    tokenizer = run["settings"]["tokenizer"]
    kept = {"published": say("nouns"), "content": say("nouns, verbs and adjectives")}
    yield say(
        "Posts were split into words and hashtags, without links, mentions or stop words (any "
        "Japanese by MeCab with IPADIC, keeping {kept}).",
        kept=kept.get(tokenizer.get("japanese"), say("nouns and names")),
    )
    sizes = [len(tokenizer.get(name) or ()) for name in ("stop_words", "dictionary", "synonyms")]
    lists = [
        say("{n} stop word|{n} stop words", n=sizes[0]),
        say("{n} dictionary word|{n} dictionary words", n=sizes[1]),
        say("{n} synonym list|{n} synonym lists", n=sizes[2]),
    ]
    if own := [words for words, n in zip(lists, sizes, strict=True) if n]:
        yield say("We added {lists} of our own.", lists=say.listed(own))


def _stories(say: Say, run: Run) -> Iterator[str]:
    if not run["settings"]["events"]:
        return
    if run["format_version"] == 1:
        if run["settings"]["model"] == "btm":
            yield say(
                "Each story is one event: the posts that hold words whose use rose together to at "
                "least three times a negative binomial baseline."
            )
        return
    yield say(
        "To find stories, each word was tested in windows of 5 minutes, 30 minutes, 3 hours, a day "
        "and a week, against a negative binomial baseline from earlier time (and from later time "
        "where the collection had too little before). Words that rose to at least {ratio} times "
        "their baseline were grown into bursts and moments, and these were joined into stories by "
        "the words that they share. Finds were screened by Benjamini–Hochberg q-values at {rate}; "
        "that is a threshold, and no guarantee of the share of false finds.",
        ratio=f"{parameters.SEED_RATIO:g}",
        rate=_rate(run),
    )
    yield judged_by_posts(say, run) or say(
        "The evidence was distinct accounts, with each day's copies of a text folded together."
    )
    yield say(
        "A short query was learnt from each story's posts. The story lasted while that query "
        "stayed well above its level in up to {n} days before, and took the matching posts that "
        "were in no other; its ratio compares the query's matches with that level. A rise of the "
        "whole stream that no story explains counted as one.",
        n=parameters.HISTORY,
    )


def _themes(say: Say, run: Run) -> Iterator[str]:
    settings = run["settings"]
    themes = chosen(say, run, "topics", say("{n} theme|{n} themes", n=settings["topics"]))
    sizes = {"themes": themes, "words": say("{n} word|{n} words", n=run["counts"]["words"])}
    if settings["model"] == "btm":
        yield say(
            "A Biterm Topic Model (Cheng et al., 2014) with {themes} and {words} was fitted by "
            "collapsed variational inference (SCVB0; Awaya et al., 2016), counting each distinct "
            "text once. A theme's volume is the sum of the posts' topic probabilities.",
            **sizes,
        )
    else:
        stochastic = say("sparse stochastic inference (Mimno et al., 2012)")
        gibbs = say("collapsed Gibbs sampling")
        full = settings["hashtag_counting"] == "full"
        yield say(
            "Posts were pooled by hashtag and period, keeping pools of at least {least}. Latent "
            "Dirichlet allocation with {themes} and {words} was fitted to the pools by "
            "{inference}. A theme's volume is the sum of each pool's posts times its share of the "
            "theme; a post counts {counting} for each of its pools.",
            least=say.posts(settings["min_pool_posts"]),
            inference=stochastic if settings["lda_inference"] == "stochastic" else gibbs,
            counting=say("in full") if full else say("in equal parts"),
            **sizes,
        )
    yield say(
        "Posts were counted per {period}, in {zone} time, each under its likeliest topic.",
        period=chosen(say, run, "bin", period(say, settings["bin"])),
        zone=settings["tz"],
    )
    if unassigned := run["counts"]["unassigned"]:
        yield say("No topic was found for {posts}.", posts=say.posts(unassigned))


def _bursts(say: Say, run: Run) -> Iterator[str]:
    settings = run["settings"]
    detector, floor = settings["detector"], settings["min_burst_posts"]
    least = say.posts(DETECTORS[detector] if floor is None else floor)
    if detector == "auto":
        yield say(
            "A theme bursts when it has at least {least} and exceeds a negative binomial baseline "
            "that allows for overall activity and for daily and weekly habits, with a q-value of "
            "at most {rate}.",
            least=least,
            rate=_rate(run),
        )
        if settings["events"]:
            yield say("A theme's burst that a story explains was dropped.")
    elif detector == "kleinberg":
        yield say(
            "Bursts of at least {least} were found with Kleinberg's (2003) batched model "
            "(s = 2, γ = 1).",
            least=least,
        )
    else:
        yield say(
            "A topic bursts when its volume exceeds both {least} and the mean of {periods} by "
            "three standard deviations.",
            least=least,
            periods=say("all earlier periods") if detector == "sigma" else say("all other periods"),
        )


def _accounts(say: Say, view: View) -> Iterator[str]:
    result = view.result
    if len(result.groups) or len(result.story_groups):
        yield say(
            "A group's share of a story or a burst was compared with its share of the other posts "
            "from around the same time."
        )
    if len(result.theme_groups):
        yield say("A group's share of a theme was compared with its share of all other posts.")
    if len(result.wording):
        yield say(
            "The words that set a group apart were ranked by log odds with an informative "
            "Dirichlet prior (Monroe, Colaresi and Quinn, 2008), counting accounts."
        )
    if result.groups["inferred"].any():
        yield say(
            "Attributes were inferred from posts and bios, learning from the accounts that declare "
            "them; they are estimates, given only for groups of {n} or more.",
            n=SMALLEST_INFERRED,
        )


def _corrections(say: Say, view: View) -> Iterator[str]:
    edits = view.edits
    n = Counter(correction.action for correction in edits.corrections)
    removed = sum(len(c.posts) for c in edits.corrections if c.action == "remove")
    named = len(edits.names) + view.named_stories
    made = [
        (named, say("gave {n} name|gave {n} names", n=named)),
        (n["merge"], say("merged {n} pair of stories|merged {n} pairs of stories", n=n["merge"])),
        (n["move"], say("moved {n} burst|moved {n} bursts", n=n["move"])),
        (removed, say("took {posts} out of stories", posts=say.posts(removed))),
    ]
    if done := [words for times, words in made if times]:
        yield say("By hand, we {corrections}.", corrections=say.listed(done))
    if hidden := hidden_parts(say, view):
        yield say("We left {what} out of this report.", what=hidden)
