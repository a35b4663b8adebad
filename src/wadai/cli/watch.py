"""`wadai watch`: follow a stream, and print its alerts."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wadai.cli.options import Jobs, Words, split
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
        Path | None, typer.Option(metavar="FILE", help="Also alert on these categories.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Follow a stream, alert on new stories within minutes, and keep a result up to date."""
    from wadai.api.watch import watch as follow

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a service is stopped so
    result = follow(
        folder,
        source,
        replay=replay,
        on_alert=print_alert,
        notify=notify or (),
        caution=caution,
        keep=keep,
        track=split(track),
        codebook=codebook,
        n_jobs=jobs,
        verbose=True,
        **reading,
    )
    print_ending(result, folder)


def print_alert(alert: "Alert") -> None:
    lines = f"{alert.title}, {alert.size}", alert.headline, alert.words
    text = "\n    ".join(map(printable, dict.fromkeys(lines)))
    print(f"{alert.time:%Y-%m-%d %H:%M}  {text}", flush=True)


def print_ending(result: "Result | None", folder: Path) -> None:
    if result is None:
        print("No post came.", file=sys.stderr)
        return
    posts, stories = result.run["counts"]["posts"], len(result.stories)
    print(
        f"\n{folder} has {posts:,} posts and {stories:,} stories; see `wadai open {folder}`.",
        file=sys.stderr,
    )
