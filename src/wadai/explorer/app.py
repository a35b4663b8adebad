"""The explorer's addresses, and who may ask them."""

import secrets
import threading
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from wadai.core.errors import WadaiError
from wadai.explorer.snapshot import Folder
from wadai.report.encoding import to_json, valid
from wadai.report.page import render_explorer

WARMING_DELAY = 0.5  # seconds after the page is sent, which the browser needs to draw it
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def make_app(folder: Folder, token: str) -> Starlette:
    async def serve(request: Request) -> Response:
        if refusal := _refusal(request, token):
            return PlainTextResponse(refusal, 403, _HEADERS)
        try:
            body = await request.body() if request.method == "POST" else b"{}"
            values = dict(request.query_params) | msgspec.json.decode(body, type=dict[str, Any])
            response = await run_in_threadpool(_respond, folder, request, values)
        except (WadaiError, msgspec.DecodeError) as error:
            is_page = request.url.path == "/"
            response = (
                PlainTextResponse(valid(str(error)), 400)
                if is_page
                else _json({"error": valid(str(error))}, 400)
            )
        response.headers.update(_HEADERS)
        return response

    return Starlette(
        routes=[Route("/", serve), Route("/api/{name}", serve, methods=["GET", "POST"])]
    )


def _refusal(request: Request, token: str) -> str | None:
    """Another site can make a browser send requests here, even under a name of its own."""
    host = request.headers.get("host", "")
    if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
        return "The explorer answers only at 127.0.0.1 or localhost."
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return "The explorer answers only its own page."
    if not secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        return "This address lacks the explorer's token; use the one that `wadai open` printed."
    return None


def _respond(folder: Folder, request: Request, values: dict[str, Any]) -> Response:
    name = request.path_params.get("name")
    if name is None:
        page = folder.answer(lambda snapshot: render_explorer(snapshot.view, snapshot.live))
        threading.Timer(WARMING_DELAY, folder.warm).start()
        return HTMLResponse(page)
    if name == "version":
        return _json({"version": folder.version()})
    from wadai.explorer.answers import ANSWERS, saved_posts  # the first screen need not wait

    if name == "posts.csv":
        file = folder.answer(partial(saved_posts, values=values))
        headers = {"Content-Disposition": 'attachment; filename="posts.csv"'}
        return StreamingResponse(_blocks(file), headers=headers, media_type="text/csv")
    if name in ANSWERS:
        return _json(folder.answer(lambda snapshot: ANSWERS[name](snapshot, values)))
    from wadai.explorer.changes import CHANGES  # brings the whole job, which reading does not need

    if name in CHANGES and request.method == "POST":
        return _json(CHANGES[name](folder, values))
    return _json({"error": "The explorer has no such address."}, 404)


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type="application/json")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 1 << 20), b"")
