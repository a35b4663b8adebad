"""Random histories of a folder, beside a plain model of the same steps."""

import os
import random
import re
import shutil
from datetime import datetime, timedelta
from typing import NamedTuple
from unittest.mock import patch

import polars as pl
import pytest
from invented import FLOOD, MONDAY, THEMES
from store.folder_bytes import deletion, json_lines, readable_bytes, tweet

import wadai

N_POSTS, N_STEPS = 300, 14


class Post(NamedTuple):
    id: int
    time: datetime
    user: str
    text: str
    is_repost: bool
    reply_to: int | None


def marker(kind, number):
    return f"zq{kind}{''.join('bcdfghjkmp'[int(digit)] for digit in f'{number:03}')}x"


def invent(chance):
    """Every text has a word of its own. Some are reposts, replies, or one day's news."""
    posts = []
    for n in range(N_POSTS):
        is_news = n % 5 == 0
        time = MONDAY + timedelta(seconds=1 + 2 * chance.randrange(43200 * (1 if is_news else 12)))
        time += timedelta(days=9 * is_news)
        words = chance.sample((FLOOD if is_news else chance.choice(THEMES)).split(), 4)
        text = " ".join([*words, marker("w", n), f"#{marker('w', n)}"])
        written = [post for post in posts if not post.is_repost]
        if is_repost := n % 6 == 5:
            text = chance.choice(written).text
        parent = chance.choice(written).id if n % 3 == 1 else None
        posts.append(Post(10**18 + 1 + 2 * n, time, marker("u", n % 140), text, is_repost, parent))
    return posts


class Model(NamedTuple):
    held: frozenset = frozenset()
    ids: frozenset = frozenset()  # that were deleted, whether or not they had been read
    users: frozenset = frozenset()
    gone: frozenset = frozenset()
    hidden: bool = False

    def after(self, posts=(), ids=(), users=()):
        ids, users, met = self.ids | set(ids), self.users | set(users), self.held | set(posts)
        gone = self.gone | {post for post in met if post.id in ids or post.user in users}
        texts = {post.text for post in gone if not post.is_repost}
        held = frozenset(post for post in met - gone if post.text not in texts)
        return self._replace(held=held, ids=ids, users=users, gone=gone)

    def rows(self):
        return sorted((post.time, post.user) for post in self.held)


def rows_in(folder):
    posts = wadai.load(folder).posts.collect()
    assert posts.equals(pl.read_parquet(folder / "posts.parquet"))
    return sorted(posts.select("time", pl.col("user").str.to_lowercase()).rows())


def killed(folder, step, chance):
    """Leave the folder as a kill before a random one of the step's changes to the disk would."""
    copy, calls = folder.with_name("killed"), []

    def watched(change):
        def call(*arguments, **options):
            if str(arguments[-1]).startswith(str(folder)):
                calls.append(change)
                if chance.randrange(len(calls)) == 0:
                    shutil.rmtree(copy, ignore_errors=True)
                    shutil.copytree(folder, copy)
            return change(*arguments, **options)

        return call

    with patch("os.replace", watched(os.replace)), patch("os.link", watched(os.link)):
        step()
    shutil.rmtree(folder)
    copy.rename(folder)


def choose_step(model, posts, folder, chance):
    """Return something that a user may do, and what the model is after it."""
    path, held = folder.with_name("input.jsonl"), sorted(model.held)
    some = chance.sample(posts, 90)
    records = [tweet(*post) for post in some]
    kind = chance.choice(["add", "delete", "delete", "export", "user", "id", "hide", "run"])
    if kind == "run" or not held:
        json_lines(path, records)
        after = model._replace(held=frozenset(), hidden=False).after(some)
        return lambda: wadai.analyze(path, folder, replace=True, n_jobs=1), after
    if kind == "hide":
        hide = {"hide": [0], "private": True}
        return lambda: wadai.build_report(folder, **hide), model._replace(hidden=True)
    if kind == "user":
        name = chance.choice(held).user
        return lambda: wadai.forget(folder, users=name.upper()), model.after(users=[name])
    if kind == "id":
        post_id = chance.choice(held).id
        return lambda: wadai.forget(folder, ids=post_id), model.after(ids=[post_id])
    if kind == "export":  # of posts that it has met, under row numbers and in capitals
        again = pl.DataFrame(
            post._asdict() for post in chance.sample(held, 30) + sorted(model.gone)
        )
        again = again.with_columns(pl.col("user").str.to_uppercase(), id=pl.row_index())
        return lambda: wadai.update(folder, again, n_jobs=1), model
    ids = [post.id for post in chance.sample(posts, 12 * (kind == "delete"))]
    records += map(deletion, ids)
    json_lines(path, chance.sample(records, len(records)))
    return lambda: wadai.update(folder, path, n_jobs=1), model.after(some, ids)


@pytest.mark.parametrize("seed", range(2))
def test_a_folder_holds_what_a_plain_model_does_and_nothing_that_was_deleted(seed, tmp_path):
    check_history(seed, tmp_path)


def check_history(seed, tmp_path):
    chance, folder, model = random.Random(seed), tmp_path / "out", Model()
    posts = invent(chance)
    for number in range(N_STEPS):
        step, after = choose_step(model, posts, folder, chance)
        if number and chance.random() < 0.3:
            run = wadai.load(folder).run, (folder / "report.json").read_text()
            killed(folder, step, chance)
            if run == (wadai.load(folder).run, (folder / "report.json").read_text()):
                after = model
        else:
            step()
        model = after
        assert rows_in(folder) == model.rows()
        assert ("Hidden from this page" in (folder / "report.html").read_text("utf-8")) == (
            model.hidden
        )
        everything = b" ".join(
            readable_bytes(path) for path in folder.rglob("*") if path.is_file()
        ).decode("latin-1")
        found = set(re.findall(r"zq[wu][a-z]{3}x|1000000000000000\d{3}", everything))
        words = {word for post in model.held for word in (post.user, post.text.split()[-2])}
        parents = {post.reply_to for post in model.held if post.reply_to} - model.ids
        ids = {post.id for post in model.held} | (parents - {post.id for post in model.gone})
        assert found == words | set(map(str, ids))
