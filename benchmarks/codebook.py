"""The codebook's model, intervals and cost: python benchmarks/codebook.py [PART]...

The parts are accuracy, congress, intervals and cost. `accuracy` fits topica's models once, which
takes eleven minutes, and keeps them in results/; `accuracy-again` fits them anew.
"""

import hashlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from codebook_peers import PEERS, SETS, labelled_set, peer_fit
from common import DATA, WADAI, measure
from sklearn.metrics import f1_score

import wadai
from wadai.codebook.model import Lesson, count_seeds
from wadai.codebook.reading import read_codebook
from wadai.codebook.sampling import draw_sample
from wadai.codebook.shares import wilson
from wadai.codebook.texts import Texts
from wadai.codebook.validation import estimate, rate
from wadai.core.workers import Workers
from wadai.store.layout import Store
from wadai.text.corpus import Corpus
from wadai.text.query.search import Search

HERE = Path(__file__).parent
LABELS = HERE / "codebook_labels.csv"  # model-labelled: is this Congress post about this category?
JUDGED, SAMPLES, SAMPLE_SIZE = 50, 200, 400


def analysed(name, folder):
    """Run a labelled set as posts. Return the result, each post's label, and the codebook."""
    texts, labels, path = labelled_set(name)
    minutes = pl.Series(np.random.default_rng(0).permutation(len(texts)))
    posts = pl.DataFrame({"text": texts}).with_columns(
        id=pl.format("text-{}", pl.row_index()),
        time=pl.datetime(2020, 1, 1) + pl.duration(minutes=minutes),
    )
    result = wadai.analyze(posts, folder, topics=2, events=False, codebook=path)
    read = result.posts.collect()["id"].str.strip_prefix("text-").cast(int).to_numpy()
    return result, labels[read], path


def fit_on_words(store, codebook):
    """Time what the peers are timed on: from texts already cut into words, on one core."""
    corpus, workers = Corpus.open(store.corpus_folder), Workers(1)
    start, every = time.process_time(), np.arange(corpus.n_texts)
    hits = list(Search.of_corpus(corpus, store.parts, workers).texts(codebook.queries))
    texts = Texts.of(corpus)
    model = Lesson(codebook, texts, every, hits, wadai.Tokenizer()).learn(workers)
    seeds = count_seeds(codebook, hits, len(every)).toarray()
    likeliest = model.probabilities(model.scores(model.reduce(texts.matrix(every))), seeds).argmax(
        1
    )
    by_seeds = np.where(seeds.any(axis=1), seeds.argmax(axis=1), -1)
    return time.process_time() - start, likeliest[corpus.text], by_seeds[corpus.text]


def macro_f1(labels, likeliest):
    return f1_score(labels, likeliest, labels=np.unique(labels), average="macro")


def accuracy(scratch, reuse=True):
    """Each text in its likeliest category."""
    rows = []
    for name in SETS:
        result, labels, path = analysed(name, scratch / name)
        codebook, store = read_codebook(path, exhaustive=True), Store(result.folder)
        fits = sorted((fit_on_words(store, codebook) for _ in range(5)), key=lambda fit: fit[0])
        seconds, likeliest, by_seeds = fits[2]
        texts, in_order, _ = labelled_set(name)
        row = {
            "set": name,
            "seeds": macro_f1(labels, by_seeds),
            "wadai": macro_f1(labels, likeliest),
        }
        for column, exhaustive in (("estimator", True), ("not exhaustive", False)):
            found = wadai.Categorizer(path, exhaustive=exhaustive).fit_transform(texts)
            row[column] = macro_f1(in_order, found.argmax(axis=1))
        peers = {peer: peer_fit(peer, name, reuse=reuse) for peer in PEERS}
        row |= {peer: macro_f1(in_order, found) for peer, (_, found) in peers.items()}
        row |= {"wadai s": seconds} | {f"{peer} s": cpu for peer, (cpu, _) in peers.items()}
        rows.append(row | {"times faster": peers[max(PEERS, key=row.get)][0] / seconds})
    table = pl.DataFrame(rows)
    print(pl.concat([table, table.mean().with_columns(set=pl.lit("mean"))]))


def judged_posts(result):
    """Return each category's posts with the lowest hashes: a random sample that lasts."""
    members = result.post_categories
    order = [
        hashlib.md5(f"{b}: {a}".encode()).hexdigest() for a, b in members["id", "category"].rows()
    ]
    return members.sort(pl.Series(order)).group_by("category", maintain_order=True).head(JUDGED)


def congress(scratch):
    """Precision and gain on model-labelled posts, and the seeds' weekly peaks."""
    options = {"codebook": DATA / "codebooks" / "congress.csv", "tz": "America/New_York"}
    result = wadai.analyze(DATA / "congress_posts.parquet", scratch, bin="1w", **options)
    labels = pl.read_csv(LABELS, schema_overrides={"id": pl.String})
    judged = judged_posts(result).join(labels, ["category", "id"], "left")
    if missing := judged["label"].null_count():
        print(f"{missing} of the {len(judged)} posts have no label yet, and are left out.")
    label, is_seeded = pl.col("label"), pl.col("seeded")
    rates = {"precision": label.mean(), "of seeded": label.filter(is_seeded).mean()}
    rates["of learnt"] = label.filter(~is_seeded).mean()
    counts = result.category_totals.select("category", "posts", "seeded")
    each = counts.join(judged.group_by("category").agg(**rates), "category", maintain_order="left")
    every = counts.sum().with_columns(category=pl.lit("all")).hstack(judged.select(**rates))
    learnt = (pl.col("posts") - is_seeded) * pl.col("of learnt")
    print(pl.concat([each, every]).with_columns(gain=1 + learnt / is_seeded / pl.col("of seeded")))

    peaks = []
    for (name,), weeks in result.categories.group_by("category", maintain_order=True):
        ours, seeds = (
            weeks[column].to_numpy() / weeks["all_posts"].to_numpy()
            for column in ("posts", "seeded")
        )
        shown, kept = is_peak(seeds, 2), is_peak(ours, 1.5)
        peaks.append((name, shown.sum(), (shown & ~kept).sum(), np.corrcoef(ours, seeds)[0, 1]))
    print(pl.DataFrame(peaks, ["category", "seeds' peaks", "missed", "correlation"], orient="row"))


def is_peak(shares, times_median):
    return shares >= times_median * np.median(shares)


def intervals(scratch):
    """With the sets' labels as the coder: coverage, and widths against the sample's own."""
    rows = []
    for name in SETS:
        result, labels, _ = analysed(name, scratch / name)
        for exhaustive in (False, True):
            result = wadai.apply_codebook(result.folder, exhaustive=exhaustive)
            verdicts, names = Store(result.folder).table("verdicts"), result.codebook["category"]
            trials = pl.DataFrame(list(sample_trials(verdicts, names, labels)))
            by_category = trials.group_by("category").mean()
            summary = trials.drop("category").mean().row(0, named=True)
            summary["lowest"] = by_category["covered"].min()
            summary["narrower"] = (by_category["width"] < by_category["sample alone"]).mean()
            rows.append({"set": name, "exhaustive": exhaustive} | summary)
    print(pl.DataFrame(rows))


def sample_trials(verdicts, names, labels):
    random, n = np.random.default_rng(0), len(labels)
    found = [verdicts.filter("member", category=name)["row"].to_numpy() for name in names]
    for _ in range(SAMPLES):
        rows, weights = draw_sample(verdicts, np.ones(n, bool), SAMPLE_SIZE, random)
        simple = labels[random.choice(n, SAMPLE_SIZE, replace=False)]
        for k, own in enumerate(found):
            truth, true = (labels[rows] == k) * 1.0, np.mean(labels == k)
            rated = estimate(truth, np.isin(rows, own), weights, len(own), n, random)
            low, high = rated["corrected_low"], rated["corrected_high"]
            alone = np.quantile(rate(truth, weights, n, random), [0.025, 0.975])
            yield {
                "category": k,
                "covered": float(low <= true <= high),
                "width": high - low,
                "sample alone": np.ptp(alone),
                "simple sample": np.ptp(wilson(np.mean(simple == k), SAMPLE_SIZE)),
            }


def cost(scratch, repeats=3):
    """The whole command, without and with twenty categories."""
    rows, users = [], ["--users", DATA / "congress_users.parquet"]
    for name, language, more in (
        ("congress_posts", "en", users),
        ("japanese_posts", "ja", []),
        ("japanese_bookmarks", "ja", []),
    ):
        run = [*WADAI, "run", DATA / f"{name}.parquet", "-o", scratch / name, "--replace", *more]
        commands = run, [*run, "--codebook", HERE / f"codebook_{language}.csv"]
        measure(commands[1])  # compiles
        pairs = [[measure(command) for command in commands] for _ in range(repeats)]
        for clock in ("seconds", "cpu_seconds"):
            plain, coded = np.min([[getattr(one, clock) for one in pair] for pair in pairs], axis=0)
            rows.append((name, clock, plain, coded, coded / plain - 1))
    print(pl.DataFrame(rows, ["posts", "clock", "without", "with", "added"], orient="row"))


if __name__ == "__main__":
    pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=3, tbl_hide_column_data_types=True)
    parts = {part.__name__: part for part in (accuracy, congress, intervals, cost)}
    chosen = sys.argv[1:] or [*parts]
    parts["accuracy-again"] = lambda scratch: accuracy(scratch, reuse=False)
    for part in chosen:
        with tempfile.TemporaryDirectory() as folder:
            parts[part](Path(folder))
