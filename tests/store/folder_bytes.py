"""Searching every byte of a folder, and records of X's stream to fill one with."""

import json

import numpy as np
import polars as pl


def readable_bytes(path):
    """Return a file as it is and, if it is packed, all that it unpacks to."""
    data = path.read_bytes()
    if path.suffix == ".parquet":
        data += pl.read_parquet(data).write_ndjson().encode()
    elif path.suffix == ".npz":
        with np.load(path) as arrays:
            data += b"".join(array.tobytes() for array in arrays.values())
    return data.lower().replace(b"\0", b"")  # NumPy's strings take four bytes a letter


def traces(folder, markers):
    """Return each marker that is in some file, with that file."""
    files = {path: readable_bytes(path) for path in folder.rglob("*") if path.is_file()}
    return sorted(
        (marker, path.relative_to(folder).as_posix())
        for marker in markers
        for path, data in files.items()
        if marker.lower().encode() in data
    )


def tweet(post_id, time, user, text, is_repost=False, reply_to=None):
    record = {"id_str": str(post_id), "created_at": f"{time:%a %b %d %H:%M:%S +0000 %Y}"}
    record |= {"user": {"screen_name": user, "description": f"bio of {user}"}, "text": text}
    record |= {"in_reply_to_status_id_str": str(reply_to)} if reply_to else {}
    return record | ({"retweeted_status": {"text": text}} if is_repost else {})


def deletion(post_id):
    return {"delete": {"status": {"id_str": str(post_id)}}}


def json_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
