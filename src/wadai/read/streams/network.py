"""One server, and the three ways of talking to it. Its token goes nowhere else."""

import asyncio
import http.client
import logging
import os
import re
import urllib.request
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.error import HTTPError
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from msgspec.json import encode
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.protocol import State

from wadai.core.errors import WadaiError

MESSAGE_BYTES = 16 * 2**20  # a longer one ends its connection
ANSWER_SECONDS = 20.0  # for a handshake, a ping or a request
UNNOTICED_SECONDS = 60.0  # the most that a dead connection lasts; events have a heartbeat every 15
_TURN_SECONDS, _TURN_MESSAGES, _TURN_BYTES = 0.1, 1000, 2**20
_SECRETS = {"access_token", "i", "token"}
_AGENT = "wadai"
_SILENT = logging.Logger(_AGENT, logging.CRITICAL + 1)  # at DEBUG, websockets logs the token

Query = Sequence[tuple[str, Any]]


class Broken(Exception):
    """A connection failed. The words are ours: a server's own might repeat the token."""


class TooLong(Broken):
    pass


class Refused(Broken):
    def __init__(self, status: int, headers: Any = None, body: bytes = b"") -> None:
        super().__init__(f"it answered {status}")
        self.status, self.body = status, body
        self.location, wait = (_header(headers, name) for name in ("Location", "Retry-After"))
        self.wait = int(wait) if re.fullmatch("[0-9]{1,9}", wait) else 0


def _header(headers: Any, name: str) -> str:
    return next(iter((headers and headers.get_all(name)) or ()), "")


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *request: Any) -> None:
        return None


class Server:
    def __init__(self, address: str) -> None:
        try:
            parts = urlsplit(address)
            self.host, port = (parts.hostname or "").encode("idna").decode(), parts.port
            if not re.fullmatch(r"[\w.:-]+", self.host):
                raise ValueError
        except ValueError:
            raise WadaiError("The stream's address has no valid host and port; check it.") from None
        self.path, self.query = parts.path.rstrip("/"), parse_qsl(parts.query)
        self.is_http, self._secure = "http" in parts.scheme, parts.scheme in ("https", "wss")
        self._port = f":{port}" if port else ""
        self._stream_host, self._token = self.host, ""
        self.takes_token = False
        self._is_local = bool(re.fullmatch(r"localhost|127(\.\d+){3}|::1", self.host))
        # A name for each host, so that a slip in the address sends no token astray.
        self.variable = "WADAI_TOKEN_" + re.sub(r"\W", "_", self.host.replace("-", "__")).upper()
        if "@" in parts.netloc or not _SECRETS.isdisjoint(dict(self.query)):
            raise WadaiError(f"Take the token out of the address, and set {self.variable} to it.")

    def take_token(self) -> None:
        self.takes_token, self._token = True, os.environ.get(self.variable, "").strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            raise WadaiError(f"{self.variable} holds spaces or other signs that no token has.")
        if self._token and not (self._secure or self._is_local):
            raise WadaiError(f"The token for {self.host} would travel unencrypted; use wss://.")

    def moves_to(self, location: str) -> bool:
        """Follow a redirect if it is to the server's own streaming host, as large ones have."""
        with suppress(ValueError):
            host = urlsplit(urljoin(self.url("http", self.path), location)).hostname
            if host == f"streaming.{self.host}" != self._stream_host:
                self._stream_host = host
                return True
        return False

    def url(self, scheme: str, path: str, query: Query = (), host: str | None = None) -> str:
        host = host or self.host
        start = f"{scheme}{'s' * self._secure}://{f'[{host}]' if ':' in host else host}{self._port}"
        return start + quote(path) + (f"?{urlencode(query)}" if query else "")

    def fetch(self, path: str, query: Query = (), body: Any = None) -> bytes:
        with _explained(), self._open(self.url("http", path, query), body, ANSWER_SECONDS) as page:
            return bytes(page.read(MESSAGE_BYTES))

    def events(self, path: str, query: Query) -> Iterator[list[tuple[str, bytes]]]:
        """Yield server-sent events, as name and data; none on connecting, or at a heartbeat."""
        url = self.url("http", path, query, self._stream_host)
        with _explained(), self._open(url, None, UNNOTICED_SECONDS) as page:
            if page.headers.get_content_type() != "text/event-stream":
                raise Broken("it did not send events")
            yield []
            name, data = "", b""
            while line := page.readline(MESSAGE_BYTES):
                key, _, value = line.rstrip(b"\r\n").partition(b":")
                if len(data) + len(line) >= MESSAGE_BYTES:
                    raise TooLong("a message was too long")
                if key == b"event":
                    name = value.strip().decode(errors="replace")
                elif key == b"data":
                    data += b"\n" * bool(data) + value.removeprefix(b" ")
                elif value:
                    yield []
                elif line.isspace() and name:
                    yield [(name, data)]
                    name, data = "", b""
        raise Broken("it closed the connection")

    def messages(
        self, query: Query, outgoing: deque[Any], protocol: Any = None
    ) -> Iterator[list[bytes]]:
        """Yield a WebSocket's messages ten times a second, and send what is put in `outgoing`."""

        async def opened() -> ClientConnection:
            return await _Connect(
                self.url("ws", self.path, query, self._stream_host),
                additional_headers=self._headers(),
                user_agent_header=_AGENT,
                subprotocols=protocol and [protocol],
                proxy=None if self._is_local else True,
                compression=None,
                max_size=MESSAGE_BYTES,
                open_timeout=ANSWER_SECONDS,
                ping_interval=ANSWER_SECONDS,
                ping_timeout=ANSWER_SECONDS,
                close_timeout=_TURN_SECONDS,
                logger=_SILENT,
            )

        with _explained(), asyncio.Runner() as runner:
            socket = runner.run(opened())
            try:
                while True:
                    received: list[bytes] = []
                    try:
                        runner.run(_take_turn(socket, outgoing, received))
                    except ConnectionClosed:
                        yield received
                        raise
                    yield received
            finally:
                runner.run(socket.close())

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"} if self._token else {}

    def _open(self, url: str, body: Any, seconds: float) -> Any:
        headers = self._headers() | {"User-Agent": _AGENT, "Content-Type": "application/json"}
        proxies = urllib.request.ProxyHandler({} if self._is_local else None)
        request = urllib.request.Request(url, body and encode(body), headers)
        return urllib.request.build_opener(proxies, _NoRedirects).open(request, timeout=seconds)


async def _take_turn(socket: ClientConnection, outgoing: deque[Any], received: list[bytes]) -> None:
    size = 0
    with suppress(TimeoutError):
        async with asyncio.timeout(_TURN_SECONDS):
            with suppress(ConnectionClosed):  # what came before the end is still to be read
                while outgoing:
                    await socket.send(encode(outgoing.popleft()), text=True)
            while len(received) < _TURN_MESSAGES and size < _TURN_BYTES:
                received.append(await socket.recv(decode=False))
                size += len(received[-1])
    if not received and socket.state is not State.OPEN:  # the server may never finish closing
        socket.transport.abort()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InvalidStatus as error:
        answer = error.response
        raise Refused(answer.status_code, answer.headers, bytes(answer.body or b"")) from None
    except HTTPError as error:
        error.close()
        raise Refused(error.code, error.headers) from None
    except ConnectionClosed as error:
        if error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG:
            raise TooLong("a message was too long") from None
        raise Broken("the connection ended") from None
    except OSError as error:
        cause = getattr(error, "reason", error)  # as urllib wraps it
        cause = cause if isinstance(cause, OSError) else error
        raise Broken(cause.strerror or "it did not answer") from None
    except (WebSocketException, http.client.HTTPException, EOFError, ValueError):
        raise Broken("its answer made no sense") from None
