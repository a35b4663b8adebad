"""Live sources: the CPU time that a post costs, from a socket or a file to a finished table.

python benchmarks/streams.py [POSTS]

The server is another process on the loopback address, which sends as fast as it is read. The posts
are invented Japanese ones, in Jetstream's form and of a real size.
"""

import json
import multiprocessing
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil
from websockets.frames import Frame, Opcode
from websockets.sync.server import serve

from wadai.read.streams import open_stream

RATE = 15_000  # posts a second


def events(count):
    rng = random.Random(0)
    letters = [chr(code) for code in (*range(0x3042, 0x3090), *range(0x4E00, 0x4F00))]
    texts = ["".join(rng.choices(letters, k=60)) + f" #タグ{n}" * (n % 2) for n in range(5000)]
    link = {"cid": "b" * 59, "uri": f"at://did:plc:{'a' * 24}/app.bsky.feed.post/3kwlkvg7o2222"}
    for n in range(count):
        record = {"$type": "app.bsky.feed.post", "createdAt": "2024-07-06T08:10:00.000Z"}
        record |= {"langs": ["ja"], "text": texts[n % len(texts)]}
        record |= {"reply": {"parent": link, "root": link}} if n % 2 else {}
        commit = {"rev": f"{n:013}", "operation": "create", "collection": record["$type"]}
        commit |= {"rkey": f"{n:013}", "record": record, "cid": link["cid"]}
        event = {"did": f"did:plc:{n % 99_991:024}", "time_us": 1720253400 * 10**6 + 66 * n}
        yield json.dumps(event | {"kind": "commit", "commit": commit}, ensure_ascii=False).encode()


def server(count, ports):
    frames = b"".join(Frame(Opcode.TEXT, event).serialize(mask=False) for event in events(count))

    def send(connection):
        with connection.send_context():  # keeps pongs from landing inside a frame
            connection.socket.sendall(frames)
        for _ in connection:
            pass

    with serve(send, "127.0.0.1", 0, ping_interval=None, compression=None) as listening:
        ports.put(listening.socket.getsockname()[1])
        listening.serve_forever()


def report(name, source, count, **options):
    start, cpu, posts, peak = time.perf_counter(), time.process_time(), 0, 0
    with open_stream(source, {}, **options) as stream:
        while posts < count:
            posts += stream.poll(0.5).posts.height
            peak = max(peak, psutil.Process().memory_info().rss)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    assert posts == count
    print(
        f"{name:<10}{posts / seconds:>8,.0f} posts a second, {1e6 * cpu / posts:.0f} µs of CPU a "
        f"post: {RATE * cpu / posts:.0%} of a core at {RATE:,}; {peak / 2**20:.0f} MB",
        flush=True,
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 400_000
    spawn = multiprocessing.get_context("spawn")
    spawn.Process(target=server, args=(count, ports := spawn.Queue()), daemon=True).start()
    report("Jetstream", f"ws://127.0.0.1:{ports.get()}/subscribe", count)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "posts.jsonl")).open("wb") as file:
            file.writelines(event + b"\n" for event in events(count))
        report("File", path, count)
        report("Replay", path, count, replay=True)
