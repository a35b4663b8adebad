"""A real HTTP and WebSocket server on the loopback address, which does as a test tells it."""

import json
import socket
import struct
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from websockets.frames import Frame, Opcode
from websockets.utils import accept_key

from wadai.read.streams import Arrival

START = 1720253400 * 10**6


def event(number, text=None, operation="create", version=1, at=None):
    """A Jetstream message, a millisecond after the one before."""
    at = START + 1000 * (number if at is None else at)
    commit = {"operation": operation, "collection": "app.bsky.feed.post", "rkey": f"k{number}"}
    commit["record"] = {"text": text or f"post {number}"}
    if version == 1:
        return {"did": "did:plc:ann", "time_us": at, "kind": "commit", "commit": commit}
    written = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at // 10**6)) + f".{at % 10**6:06}Z"
    kind = "network.bsky.jetstream.subscribeEvents#commit"
    payload = {"$type": kind, "seq": number, "did": "did:plc:ann", "time": written, **commit}
    return {"$type": "message", "payload": payload}


def texts(numbers):
    return [f"post {number}" for number in numbers]


def gather(stream, until):
    """Poll until there are so many posts, or until a test of all that has arrived holds."""
    test = until if callable(until) else lambda arrival: arrival.posts.height >= until
    arrival, deadline = stream.poll(0.02), time.monotonic() + 60
    while not test(arrival):
        assert time.monotonic() < deadline, arrival
        arrival = Arrival.joined([arrival, stream.poll(0.02)])
    arrival.cursor = json.loads(json.dumps(arrival.cursor))
    return arrival


def frame(message):
    data = message if isinstance(message, bytes) else json.dumps(message).encode()
    return Frame(Opcode.TEXT, data).serialize(mask=False)


class Visit(BaseHTTPRequestHandler):
    """One request. A test's function is given it, and answers with these methods."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        address = urlsplit(self.path)
        self.place, self.query = address.path, parse_qs(address.query)
        if size := int(self.headers.get("Content-Length", 0)):
            self.query = {key: [value] for key, value in json.loads(self.rfile.read(size)).items()}
        self.close_connection, self.time = True, time.monotonic()
        self.number = sum(visit.place == self.place for visit in self.server.visits)
        self.server.visits.append(self)
        with suppress(OSError):
            self.server.behave(self)

    do_POST = do_GET

    def log_message(self, *message):
        pass

    def answer(self, status, body=None, **headers):
        self.send_response(status)
        data = b"" if body is None else json.dumps(body).encode()
        for name, value in (headers | ({"Content_Length": len(data)} if data else {})).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def accept(self):
        key = accept_key(self.headers["Sec-WebSocket-Key"])
        self.answer(101, Upgrade="websocket", Connection="Upgrade", Sec_WebSocket_Accept=key)

    def say(self, *messages):
        self.wfile.write(b"".join(map(frame, messages)))

    def hear(self):
        """Return the client's next message, which is short."""
        size = self.rfile.read(2)[1] & 127
        mask, data = self.rfile.read(4), self.rfile.read(size)
        return json.loads(bytes(byte ^ mask[n % 4] for n, byte in enumerate(data)))

    def stall(self):
        """Answer nothing, not even a ping, until the client leaves."""
        while self.connection.recv(4096):
            pass

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()


class Service(ThreadingHTTPServer):
    def __init__(self, behave, port=0):
        super().__init__(("127.0.0.1", port), Visit)
        self.behave, self.visits = behave, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def at(self, path, scheme="ws"):
        return f"{scheme}://127.0.0.1:{self.server_port}{path}"

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
