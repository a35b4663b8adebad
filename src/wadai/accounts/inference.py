"""Attributes that a few accounts declare in their bios, inferred for the rest."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from wadai.accounts.attributes import KEYWORD_SCHEMA, TABLE_SCHEMA, Attributes
from wadai.accounts.evaluation import evaluate, read_labels
from wadai.accounts.keywords import Keyword, Keywords, parse_keywords
from wadai.accounts.methods import METHODS, WITH_TOPICS, Evidence
from wadai.accounts.profiles import Profiles, build_profiles, count_bio_words
from wadai.accounts.ridge import tfidf
from wadai.accounts.verdict import FEWEST_CARRIERS, RELIABLE, Verdict
from wadai.core.arrays import Bools, Floats
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.read.options import ReadOptions, suggestion
from wadai.read.sources import Source
from wadai.read.spool import spool_posts
from wadai.read.users import read_users
from wadai.text.corpus import Corpus, build_corpus
from wadai.text.tokenizer import Tokenizer

FEWEST_TEXTS = 5  # an account with fewer different posts is not judged
TOPICS = 100
SURVEY_WORDS = 450
SURVEY_ACCOUNTS = 20_000
DRIVING_WORDS = 10


def infer_attributes(
    posts: Source,
    users: Source = None,
    keywords: Keywords = (),
    method: str = "blend",
    *,
    labels: Source = None,
    compare: Iterable[str] | None = None,
    drop_automated: bool = False,
    n_topics: int = TOPICS,
    tokenizer: Tokenizer | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Attributes:
    """Find the accounts that post like those whose bio has a keyword.

    Parameters
    ----------
    posts : Paths or a frame, as for `wadai.read_posts`.
    users : A table of `user` and `bio`. Without one, bios come from the posts.
    keywords : Each is a word, a phrase, or synonyms (a list, or a string with commas). With none,
        common bio words are tried and nobody is labelled.
    method : "blend", "cdtm", "natm", "corr-lda", "mention", "bio-lda" or "strawman".
    labels : A table of `user` and a true/false column for each keyword. Nothing learns from it.
    compare : The methods to score on `labels` beside `method`; by default all.
    drop_automated : Whether to drop accounts with a URL in over 38% of their posts.
    n_topics : The topics of the methods that are topic models.
    tokenizer : A `wadai.Tokenizer` with your own stop words or names.
    seed : Gives the same result on any number of cores.
    n_jobs : The cores to use; by default all.
    **reading : `tz`, the filters and the other options of `wadai.read_posts`.
    """
    others = METHODS if compare is None else [compare] if isinstance(compare, str) else compare
    methods = list(dict.fromkeys([method, *others]))
    for name in set(methods) - METHODS.keys():
        raise WadaiError(f"There is no method {name!r}; {suggestion(name, METHODS)}.")
    if compare is not None and labels is None:
        raise WadaiError("Methods can be compared only on true labels; add --labels.")
    if n_topics != TOPICS and WITH_TOPICS.isdisjoint([method] if labels is None else methods):
        raise WadaiError(
            f"--topics does not apply to the method {method}; leave it out, or name a topic model."
        )
    if not 0 <= seed < 2**32:
        raise WadaiError(f"The seed cannot be {seed}; give a whole number from 0 to 2^32 - 1.")
    tokenizer = tokenizer or Tokenizer()
    wanted = parse_keywords(keywords, tokenizer)
    truth = None if labels is None else read_labels(labels, wanted)
    bios = None if users is None else read_users(users)

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name,
        Workers(n_jobs) as workers,
    ):
        spool = spool_posts(posts, Path(name, "posts"), reading, workers)
        corpus = build_corpus(spool.parts, tokenizer, workers, Path(name, "corpus"))
        profiles = build_profiles(corpus, spool.parts, bios, tokenizer, drop_automated)
        study = _Study(corpus, profiles, wanted, tokenizer, n_topics, seed, workers)
        table, summary = study.run(method)
        evaluation = None
        if truth is not None:
            tables = ((m, table if m == method else study.run(m)[0]) for m in methods)
            evaluation = pl.concat(evaluate(m, rows, truth) for m, rows in tables)
        notes = study.notes()
        del corpus, study  # Windows cannot delete a file that is still mapped
    skipped = spool.log.describe_skipped()
    notes = [*spool.log.notes, *[f"Skipped records: {skipped}."] * bool(skipped), *notes]
    return Attributes(table, summary, evaluation, notes)


def attribute_members(
    corpus: Corpus,
    parts: Sequence[Path],
    users: pl.DataFrame | None,
    keywords: Keywords,
    tokenizer: Tokenizer,
    workers: Workers,
    seed: int = 0,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the `user` and `keyword` of each declared or inferred attribute, and the summary.

    This is the default method, on posts that are already read and tokenised.
    """
    profiles = build_profiles(corpus, parts, users, tokenizer)
    wanted = parse_keywords(keywords, tokenizer)
    table, summary = _Study(corpus, profiles, wanted, tokenizer, 0, seed, workers).run("blend")
    return table.filter("predicted").select("user", "keyword"), summary


class _Study:
    """Keywords and the accounts that declare them. Without keywords, a survey of the bio words."""

    def __init__(
        self,
        corpus: Corpus,
        profiles: Profiles,
        keywords: list[Keyword],
        tokenizer: Tokenizer,
        n_topics: int,
        seed: int,
        workers: Workers,
    ) -> None:
        self.profiles, self.is_survey = profiles, not keywords
        accounts = np.flatnonzero(profiles.n_texts >= FEWEST_TEXTS)
        if self.is_survey:
            accounts = np.random.default_rng(seed).permutation(accounts[profiles.has_bio[accounts]])
            accounts = np.sort(accounts[:SURVEY_ACCOUNTS])
            keywords = parse_keywords(
                _common_words(profiles.bio_tokens.gather(accounts)), tokenizer
            )
        self.keywords = keywords
        rows = workers.here.map(
            lambda word: word.declared_in(profiles.bios, profiles.bio_tokens), keywords
        )
        self.declared = np.array(list(rows), bool).reshape(len(keywords), len(profiles.names))
        carriers = self.declared[:, accounts]
        self.n_carriers = carriers.sum(axis=1)
        self.learnable = np.flatnonzero(self.n_carriers >= FEWEST_CARRIERS).tolist()
        chosen = [keywords[place] for place in self.learnable]
        self.evidence = Evidence(
            corpus, profiles, accounts, chosen, carriers[self.learnable], n_topics, seed, workers
        )

    def run(self, method: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return a row for each account and keyword, and one for each keyword."""
        verdicts = {}
        if self.learnable and len(self.evidence.posts[1]):
            verdicts = dict(zip(self.learnable, METHODS[method](self.evidence), strict=True))
        tables, summaries = [pl.DataFrame(schema=TABLE_SCHEMA)], []
        for place, (keyword, declared) in enumerate(zip(self.keywords, self.declared, strict=True)):
            verdict = verdicts.get(place) or Verdict(self._why_not(place))
            summary = {"keyword": keyword.name, "declared": int(declared.sum()), "words": None}
            summary |= {"trust": verdict.trust, "recall": verdict.recall, "verdict": verdict.text}
            if verdict.probabilities is not None:
                summary["words"] = self._driving_words(verdict.probabilities, method)
            if not self.is_survey:
                tables.append(self._rows(keyword, declared, verdict))
                summary["inferred"] = int(tables[-1]["predicted"].sum() - declared.sum())
            summaries.append(summary)
        keywords = pl.DataFrame(summaries, KEYWORD_SCHEMA)
        keywords = keywords.with_columns(pl.col(pl.Float64).round(3))
        if self.is_survey:
            order = [pl.col("verdict") == RELIABLE, "trust", "declared"]
            keywords = keywords.sort(order, descending=True, nulls_last=True, maintain_order=True)
        return pl.concat(tables), keywords

    def notes(self) -> list[str]:
        texts, total = self.profiles.n_texts, len(self.profiles.names)
        counts = {
            "Accounts dropped as automated": self.profiles.n_automated,
            "Accounts with a bio but no posts with words": np.sum(
                self.profiles.has_bio & (texts == 0)
            ),
            f"Accounts not judged, with under {FEWEST_TEXTS} different posts": np.sum(
                texts < FEWEST_TEXTS
            ),
        }
        first = f"Accounts: {total:,}, of which {self.profiles.has_bio.sum():,} with a bio."
        return [first, *(f"{what}: {count:,}." for what, count in counts.items() if count)]

    def _why_not(self, place: int) -> str:
        if not self.declared[place].any():
            return "nobody declares it"
        if self.n_carriers[place] >= FEWEST_CARRIERS:
            return "the accounts' posts have no word in common"
        return (
            f"{FEWEST_CARRIERS} accounts must declare it and have {FEWEST_TEXTS} posts each; "
            f"there are {self.n_carriers[place]}"
        )

    def _rows(self, keyword: Keyword, declared: Bools, verdict: Verdict) -> pl.DataFrame:
        scores = np.full(len(declared), np.nan)
        if verdict.probabilities is not None:
            scores[self.evidence.accounts] = verdict.probabilities.round(4)
        few = pl.lit(pl.Series(self.profiles.n_texts < FEWEST_TEXTS))
        reason = pl.when(few).then(pl.lit("too few posts")).otherwise(pl.lit("weak evidence"))
        return pl.DataFrame().select(
            user=self.profiles.names,
            keyword=pl.lit(keyword.name),
            score=pl.Series(scores, nan_to_null=True),
            declared=declared,
            predicted=declared | (scores > 0.5),
            note=pl.when(pl.Series(np.isnan(scores))).then(reason),
        )

    def _driving_words(self, probabilities: Floats, method: str) -> str:
        """Return the words whose weight in an account rises most with its probability."""
        evidence = self.evidence
        if method == "bio-lda":
            weights, vocabulary = tfidf(evidence.bios[0]), evidence.bios[1]
        else:
            weights, vocabulary = evidence.post_weights, evidence.posts[1]
        rise = np.nan_to_num(probabilities - np.nanmean(probabilities)).astype(np.float32) @ weights
        best = np.argsort(-rise, kind="stable")[:DRIVING_WORDS]
        return " ".join(vocabulary.gather(best[rise[best] > 0]))


def _common_words(bio_tokens: pl.Series) -> list[str]:
    counts, vocabulary = count_bio_words(bio_tokens)
    uses = counts.sum(axis=0)
    best = np.argsort(-uses, kind="stable")[:SURVEY_WORDS]
    words = vocabulary.gather(best[uses[best] >= FEWEST_CARRIERS])
    return words.str.strip_prefix("#").to_list()
