"""`wadai watch`: follow a stream, and print its alerts."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wadai.cli.options import Jobs, Language, Words, split
from wadai.cli.reading import with_reading
from wadai.cli.summary import printable
from wadai.read.options import ReadOptions

if TYPE_CHECKING:
    from wadai.api.result import Result
    from wadai.live.alerts import Alert


@with_reading
def watch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder, or a new one.")],
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A growing file, a folder, - or a Jetstream, Mastodon or Misskey address.",
        ),
    ],
    reading: ReadOptions,
    replay: Annotated[
        bool, typer.Option("--replay", help="Take a file's posts as if live, and then end.")
    ] = False,
    notify: Annotated[
        Words,
        typer.Option(
            metavar="URL", envvar="WADAI_NOTIFY", help="Send alerts to this Apprise address too."
        ),
    ] = None,
    caution: Annotated[
        float, typer.Option(metavar="N", help="Lower for earlier alerts, higher for fewer.")
    ] = 4.0,
    keep: Annotated[
        str | None,
        typer.Option(metavar="30d", help="Store only the posts of so long. Default: all."),
    ] = None,
    track: Annotated[
        Words, typer.Option(metavar="WORD", help="Also alert on this word, #hashtag or query.")
    ] = None,
    codebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Measure these categories, and alert on their seeds."),
    ] = None,
    language: Language = None,
    jobs: Jobs = None,
) -> None:
    """Follow a stream, alert on new stories within minutes, and keep a result up to date."""
    from wadai.api.watch import watch as follow
    from wadai.live.loop import language_for

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a service is stopped so
    spoken = language_for(folder.expanduser(), language)
    result = follow(
        folder,
        source,
        replay=replay,
        on_alert=partial(print_alert, spoken),
        notify=notify or (),
        caution=caution,
        keep=keep,
        track=split(track),
        codebook=codebook,
        language=language,
        n_jobs=jobs,
        verbose=True,
        **reading,
    )
    print_ending(spoken, result, folder)


def print_alert(language: str, alert: "Alert") -> None:
    lines = " · ".join(alert.summary(language)), alert.headline, alert.words
    text = "\n    ".join(map(printable, dict.fromkeys(lines)))
    print(f"{alert.time:%Y-%m-%d %H:%M}  {text}", flush=True)


def print_ending(language: str, result: "Result | None", folder: Path) -> None:
    from wadai.report.language import Say

    say = Say(language)
    if result is None:
        print(say("No post came."), file=sys.stderr)
        return
    held = [
        say.posts(result.run["counts"]["posts"]),
        say("{n} story|{n} stories", n=len(result.stories)),
        say("{n} alert|{n} alerts", n=len(result.alerts)),
    ]
    ending = say(
        "{folder} has {held}; see `wadai open {folder}`.", folder=folder, held=say.listed(held)
    )
    print(f"\n{ending}", file=sys.stderr)
