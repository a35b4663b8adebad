"""Words and queries: speed on one core, quality, and the corpus's time and memory at scale.

python benchmarks/words.py [speed] [quality] [unassigned] [names] [planted]
                           [queries] [search] [update] [scale]
python benchmarks/words.py speed --beside OTHER/src    also times another checkout, turn by turn
"""

import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import wadai

JAPANESE = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
TIMED = """
import sys, time, polars, wadai
texts, tokenizer = polars.read_parquet(sys.argv[1])["text"], wadai.Tokenizer(n_jobs=1)
tokenizer(texts.head(100))  # loads the kernels or the dictionary
start = time.process_time()
tokenizer(texts)
print(time.process_time() - start, len(texts))
"""
# Each post of an event says one line of each list, and the label must hold one of the words.
EVENTS = {
    "Japanese": (
        "japanese_posts",
        ["湾岸倉庫で爆発、", "湾岸倉庫の爆発で", "爆発した湾岸倉庫、", "さっきの爆発、"],
        ["黒煙がすごい", "消防車が来た", "黒煙が見える", "住民が避難している", "消防車だらけ"],
        ["爆発", "湾岸"],
    ),
    "Japanese, without nouns": (
        "japanese_posts",
        ["めっちゃ揺れた。", "揺れてる！", "また揺れる、", "かなり揺れました、", "うわ揺れた、"],
        ["怖い", "怖かった", "長いな", "倒れそう", "激しかった", "逃げよう"],
        ["揺れる"],
    ),
    "Chinese": (
        "chinese_posts",
        ["化工厂发生爆炸，", "听说化工厂爆炸了，", "刚才的爆炸太吓人，", "化工厂那边，"],
        ["多栋建筑倒塌", "消防员正在救援", "浓烟很大", "居民已经疏散了", "到处都是浓烟"],
        ["化工厂", "爆炸"],
    ),
    "Korean": (
        "korean_posts",
        ["포항에서 ", "포항은 ", "포항의 ", "포항에 ", "포항도 ", "지금 "],
        [
            "지진이 났어요",
            "지진을 느꼈다",
            "지진으로 건물이 흔들려요",
            "지진은 처음이에요",
            "지진에 놀랐다",
        ],
        ["지진"],
    ),
}


def speed():
    from common import DATA

    sources = {"this": str(Path(wadai.__file__).parents[1])}
    if "--beside" in sys.argv:
        sources["other"] = sys.argv[sys.argv.index("--beside") + 1]
    for name in "japanese", "congress", "chinese", "korean":
        best = dict.fromkeys(sources, np.inf)
        for source in [*sources] * 3:
            one_core = {**os.environ, "POLARS_MAX_THREADS": "1", "PYTHONPATH": sources[source]}
            command = [sys.executable, "-c", TIMED, DATA / f"{name}_posts.parquet"]
            seconds, n_posts = map(float, subprocess.check_output(command, env=one_core).split())
            best[source] = min(best[source], seconds)
        for source, seconds in best.items():
            print(f"{name}, {source}: {seconds:.2f} CPU s, {n_posts / seconds:,.0f} posts a second")


def unassigned():
    from common import DATA

    posts = pl.read_parquet(DATA / "japanese_posts.parquet")
    result = wadai.analyze(posts)
    topics = wadai.read_posts(posts).join(result.posts.select("id", "topic").collect(), on="id")
    topic = topics.filter(pl.col("text").str.contains(JAPANESE))["topic"]
    print(f"{(topic.fill_null(-1) < 0).mean():.1%} of the posts with Japanese text are unassigned")


def names():
    """Count the names that lie uncut in one word in most posts. The list is model-labelled."""
    from common import DATA

    from wadai.text.cleaning import content, normalise

    listed = Path(__file__).with_name("japanese_names.txt").read_text("utf-8").split()
    texts = normalise(content(pl.read_parquet(DATA / "japanese_bookmarks.parquet")["text"]))
    with tempfile.TemporaryDirectory() as folder:
        corpus, _ = corpus_of(DATA / "japanese_bookmarks.parquet", Path(folder))
        words = corpus.spellings
        cut = []
        for name in normalise(pl.Series(listed)):
            whole = words.str.contains(name, literal=True)
            ids = np.flatnonzero(whole.to_numpy()[corpus.words])
            holders = np.unique(np.searchsorted(corpus.offsets, ids, side="right"))
            written = texts.filter(
                texts.str.contains(name.replace("_", " "), literal=True)
            ).n_unique()
            if len(holders) < written / 2:
                cut.append(f"{name} ({len(holders)} of {written})")
    print(f"{len(listed) - len(cut)} of {len(listed)} names are whole; not {' '.join(cut)}")


def planted():
    """Plant 60 posts of an event in three hours, among real texts at random times in two weeks."""
    from common import DATA

    for name, (file, starts, ends, wanted) in EVENTS.items():
        rng = np.random.default_rng(0)
        texts = pl.read_parquet(DATA / f"{file}.parquet")["text"].head(30_000).to_list()
        hours = [*rng.uniform(0, 14 * 24, len(texts)), *rng.uniform(250, 253, 60)]
        texts += [rng.choice(starts) + rng.choice(ends) for _ in range(60)]
        posts = {
            "time": [datetime(2024, 5, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in hours],
            "user": [f"account{n}" for n in rng.integers(3000, size=len(texts))],
            "text": texts,
        }
        bursts = wadai.analyze(pl.DataFrame(posts)).bursts
        found = bursts.filter(pl.col("label").str.contains_any(wanted))
        print(f"{name}: {len(bursts)} bursts;", found.select("rank", "posts", "label").rows())


def queries():
    """Count 3,000 queries of words and hashtags, each in a span of its own."""
    from common import DATA

    from wadai.core.workers import Workers
    from wadai.text.query.search import Search
    from wadai.text.query.syntax import plain_term

    with tempfile.TemporaryDirectory() as folder:
        corpus, parts = corpus_of(DATA / "congress_posts.parquet", Path(folder))
        rng = np.random.default_rng(0)
        common = np.argsort(-np.bincount(corpus.words))[:10_000]
        terms = [plain_term(word) for word in corpus.spellings.gather(rng.choice(common, 12_000))]
        written = ["({} OR {} OR {}) {}".format(*terms[i : i + 4]) for i in range(0, 12_000, 4)]
        since = rng.choice(corpus.time, 3000)
        until = since + rng.integers(1, 30, 3000) * 86_400 * 10**6
        start = time.process_time()
        counts = Search.of_corpus(corpus, parts, Workers(1)).count(written, since, until)
        seconds = time.process_time() - start
    print(f"3,000 queries on {corpus.n_posts:,} posts: {seconds:.2f} CPU s, {counts.sum()} found")


def search():
    """Time single queries on ten million posts: the mapped pieces of Congress, many times over."""
    from common import DATA

    from wadai.core.npy import ArrayWriter
    from wadai.text.pieces import Pieces
    from wadai.text.query.search import Search
    from wadai.text.tokens import offsets_of

    with tempfile.TemporaryDirectory() as folder:
        corpus, _ = corpus_of(DATA / "congress_posts.parquet", Path(folder))
        pieces, times = corpus.pieces, -(-10_000_000 // corpus.n_texts)
        with ArrayWriter(Path(folder, "ids.npy"), np.int32) as file:
            for _ in range(times):
                file.add(pieces.ids)
        offsets = offsets_of(np.tile(np.diff(pieces.offsets), times))
        pieces = Pieces(pieces.table, offsets, np.load(Path(folder, "ids.npy"), mmap_mode="r"))
        text = np.arange(pieces.n_rows, dtype=np.int32)
        posts = text, text % len(corpus.accounts), corpus.accounts, text < 0, pl.LazyFrame()
        large = Search(pieces, *posts, n_jobs=os.cpu_count())
        for query in "warm", "flood", '"health care"', "vaccin* (mask OR masks) -#covid19", "the":
            start, cpu = time.perf_counter(), time.process_time()
            found = next(large.matches([query])).sum()
            seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
            print(f"{query}: {found:,} of {len(text):,} posts, {seconds:.2f} s, {cpu:.2f} CPU s")


def update():
    """Add 1,000 posts to a corpus of the others."""
    from common import DATA

    from wadai.core.workers import Workers
    from wadai.text.corpus import build_corpus

    for name in "congress", "japanese":
        with tempfile.TemporaryDirectory() as temporary, Workers() as workers:
            folder, corpus = Path(temporary), None
            posts = wadai.read_posts(DATA / f"{name}_posts.parquet")
            for step, some in enumerate([posts.head(-1000), posts.tail(1000)]):
                parts = []
                for rows in some.iter_slices(100_000):
                    parts.append(folder / f"{step}-{len(parts)}.parquet")
                    rows.write_parquet(parts[-1])
                start, cpu = time.perf_counter(), time.process_time()
                corpus = build_corpus(parts, wadai.Tokenizer(), workers, folder / str(step), corpus)
                seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
                print(f"{name}, {len(some):,} new posts: {seconds:.2f} s, {cpu:.2f} CPU s")


def corpus_of(path, folder):
    from wadai.core.workers import Workers
    from wadai.text.corpus import build_corpus

    part = folder / "part.parquet"
    wadai.read_posts(path).write_parquet(part)
    with Workers() as workers:
        return build_corpus([part], wadai.Tokenizer(), workers, folder / "corpus"), [part]


def quality():
    """How well each filter's words tell the headlines' eight categories apart."""
    from common import DATA
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.model_selection import ShuffleSplit, cross_val_score
    from sklearn.naive_bayes import ComplementNB

    headlines = pl.read_parquet(DATA / "japanese_headlines.parquet")
    labels = np.unique(headlines["label"], return_inverse=True)[1]
    for japanese in "content", "names", "published":
        tokens = wadai.Tokenizer(japanese=japanese)(headlines["text"])
        weights = TfidfVectorizer(analyzer=list, min_df=2).fit_transform(tokens.to_list())
        splits = ShuffleSplit(10, test_size=0.2, random_state=0)
        accuracy = cross_val_score(ComplementNB(), weights, labels, cv=splits).mean()
        single = (tokens.explode().str.len_chars() == 1).mean()
        print(f"{japanese}: accuracy {accuracy:.3f}, {single:.1%} of words are one character")


def scale():
    from common import measure

    from wadai.synthetic import generate
    from wadai.text.entities import hashtags

    for n_posts in 400_000, 4_000_000:
        with tempfile.TemporaryDirectory() as folder:
            for number, posts in enumerate(generate(n_posts, days=7, japanese=1).chunks()):
                text = pl.col("text")
                posts = posts.with_columns(
                    hashtags=hashtags(text), is_repost=text.str.starts_with("RT ")
                )
                for piece, part in enumerate(posts.iter_slices(200_000)):
                    part.write_parquet(Path(folder, f"{number:05}-{piece:02}.parquet"))
            usage = measure([sys.executable, __file__, "--build", folder])
        print(f"{n_posts:,} posts: {usage.seconds:.1f} s, {usage.peak_mb:,.0f} MB in all processes")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--build"]:  # imports stay few, as this process's memory is measured
        from wadai.core.workers import Workers
        from wadai.text.corpus import build_corpus

        parts, tokenizer = Path(sys.argv[2]), wadai.Tokenizer()
        with Workers() as workers:
            build_corpus(sorted(parts.glob("*.parquet")), tokenizer, workers, parts / "corpus")
    else:
        every = speed, quality, unassigned, names, planted, queries, search, update, scale
        for benchmark in [each for each in every if each.__name__ in sys.argv] or every:
            benchmark()
