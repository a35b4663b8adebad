"""Sources that go on: ask one again and again for what has arrived."""

import os
import re
from pathlib import Path

from wadai.core.errors import WadaiError
from wadai.read import filters
from wadai.read.options import ReadOptions, normalise_options
from wadai.read.sources import Source
from wadai.read.streams.arrival import Arrival, Cursor, Gap, Stream

__all__ = ["Arrival", "Cursor", "Gap", "Stream", "open_stream"]


def open_stream(
    source: Source, options: ReadOptions, cursor: Cursor | None = None, *, replay: bool = False
) -> Stream:
    """Open a file, a folder, "-" or a service's address, to go on from an earlier `cursor`.

    A cursor that another source gave is ignored. With `replay`, `source` is anything that
    `read_posts` takes, and its posts come in time order.
    """
    # Imported here, as every run imports this package for `Arrival`, and most follow nothing.
    from wadai.read.streams.files import FileStream
    from wadai.read.streams.jetstream import Jetstream
    from wadai.read.streams.mastodon import Mastodon
    from wadai.read.streams.misskey import Misskey
    from wadai.read.streams.network import Server
    from wadai.read.streams.piped import PipedStream
    from wadai.read.streams.replay import Replay

    options = normalise_options(options)
    filters.conditions(options)  # a bad filter is refused before anything is opened
    is_address = isinstance(source, str) and re.match(r"(?i)(ws|http)s?://", source)
    if replay and is_address:
        raise WadaiError("Only files can be replayed; leave --replay out to follow an address.")
    if replay:
        return Replay(source, options, cursor)
    if is_address:
        server = Server(source)
        for service in (Jetstream, Mastodon, Misskey):
            if re.fullmatch(service.PATH, server.path):
                return service(server, options, cursor).start()
        raise WadaiError(
            f"No known stream is at that path of {server.host}; it must be /subscribe for "
            "Jetstream, /api/v1/streaming for Mastodon or /streaming for Misskey."
        )
    if not isinstance(source, str | os.PathLike):
        raise WadaiError(f"A {type(source).__name__} cannot be followed; give one file or folder.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on ~name)
    if source == "-" or path.is_fifo():
        return PipedStream(None if source == "-" else path, options, cursor)
    return FileStream(path, options, cursor)
