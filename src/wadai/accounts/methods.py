"""The ways to score accounts for keywords. No carrier's score may rest on its own keyword."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl
import scipy  # its subpackages load on first use
from scipy import sparse
from scipy.special import expit, logit

from wadai.accounts import ridge
from wadai.accounts.keywords import Keyword
from wadai.accounts.profiles import Profiles, count_bio_words, count_post_words
from wadai.accounts.verdict import FEWEST_CARRIERS, Verdict, judge
from wadai.core.arrays import Bools, Floats, Ints, Sparse
from wadai.core.matrices import canonical
from wadai.core.workers import Workers
from wadai.text.corpus import Corpus
from wadai.text.tokenizer import JAPANESE_LETTER

PENALTY = 10.0
CHAINS = 4
LONG_DOCUMENT = 1000  # words, among which one use of a word says nothing of the account


@dataclass(frozen=True)
class Evidence:
    """What the methods see: the `accounts` with enough posts, and keywords with enough carriers."""

    corpus: Corpus
    profiles: Profiles
    accounts: Ints
    keywords: list[Keyword]
    carriers: Bools  # keywords × accounts
    n_topics: int
    seed: int
    workers: Workers

    @cached_property
    def has_bio(self) -> Bools:
        return self.profiles.has_bio[self.accounts]

    @cached_property
    def compared(self) -> Bools:
        """Keywords × accounts: those with a bio, or all if nearly every bio has the keyword."""
        n_silent = (self.has_bio & ~self.carriers).sum(axis=1, keepdims=True)
        return np.asarray(self.has_bio | (n_silent < FEWEST_CARRIERS))

    @cached_property
    def posts(self) -> tuple[Sparse, pl.Series]:
        return count_post_words(self.profiles.texts[self.accounts], self.corpus, self.workers)

    @cached_property
    def bios(self) -> tuple[Sparse, pl.Series]:
        return count_bio_words(self.profiles.bio_tokens.gather(self.accounts))

    @cached_property
    def post_weights(self) -> Sparse:
        return ridge.tfidf(self.posts[0])

    @cached_property
    def mentions(self) -> Floats:
        """The root of the share of posts that hold each keyword, which evens out its spread."""
        texts = self.profiles.texts[self.accounts]
        counts = self.workers.here.map(
            lambda word: texts @ word.mentions(self.corpus), self.keywords
        )
        return np.asarray(np.sqrt(np.array(list(counts)) / np.diff(texts.indptr)))

    @cached_property
    def habits(self) -> Sparse:
        """The roots of the accounts' habits, in standard units."""
        roots = np.sqrt(self.profiles.habits[self.accounts])
        return canonical((roots - roots.mean(axis=0)) / np.maximum(roots.std(axis=0), 1e-3))

    @cached_property
    def tags(self) -> Sparse:
        """The bios' words, after one column for each keyword that stands in for its forms."""
        words, vocabulary = self.bios
        own = [run[0] for keyword in self.keywords for run in keyword.runs if len(run) == 1]
        others = words[:, (~vocabulary.is_in(own)).arg_true().to_numpy()]
        return sparse.hstack([sparse.csr_array(self.carriers.T), others], "csr", np.float32)

    def judge(self, scores: Floats) -> list[Verdict]:
        counts, vocabulary = self.posts
        side = vocabulary.str.contains(JAPANESE_LETTER).to_numpy() - np.float32(0.25)
        japanese = counts @ side > 0  # a quarter of the words will do: Japanese borrows freely
        keywords = zip(scores, self.carriers, self.compared, strict=True)
        posts = self.profiles.n_texts[self.accounts]
        return [judge(*keyword, japanese, posts) for keyword in keywords]

    def cross_fit(self, features: Sparse, targets: Bools, usable: Bools) -> Floats:
        return ridge.cross_fit(features, targets, usable, PENALTY, self.seed, self.workers)


def _blend(evidence: Evidence) -> list[Verdict]:
    """Ridge regressions on the posts' words and on habits, plus mentions, plus the bio."""
    given = evidence.carriers, evidence.compared
    fits = [
        evidence.cross_fit(features, *given)
        for features in (evidence.post_weights, evidence.habits)
    ]
    scores = np.zeros(evidence.carriers.shape)
    for place, (carriers, rows) in enumerate(zip(*given, strict=True)):
        signals = np.column_stack([signal[place] for signal in (*fits, evidence.mentions)])
        known = signals[rows] - signals[rows].mean(axis=0)
        scores[place] = (
            signals @ scipy.optimize.nnls(known, carriers[rows] - carriers[rows].mean())[0]
        )
    return _with_bios(evidence, evidence.judge(scores))


def _with_bios(evidence: Evidence, verdicts: list[Verdict]) -> list[Verdict]:
    """Shift each probability by how far the bio is like those of the other inferred holders.

    Carriers' bios are no guide: they would teach the phrases that go with the keyword.
    """
    silent = evidence.has_bio & ~evidence.carriers
    unknown = np.full(len(evidence.accounts), np.nan)
    chances = np.array([unknown if v.probabilities is None else v.probabilities for v in verdicts])
    found = chances > 0.5
    places = np.flatnonzero((found & silent).sum(axis=1) >= FEWEST_CARRIERS)
    likeness = evidence.cross_fit(ridge.tfidf(evidence.bios[0]), found[places], silent[places])
    for place, scores in zip(places, likeness, strict=True):
        rows, probabilities = silent[place], chances[place]
        shift = _log_odds_shift(scores[rows], found[place, rows])
        probabilities[rows] = expit(logit(probabilities[rows]) + shift)
        verdicts[place] = replace(verdicts[place], probabilities=probabilities)
    return verdicts


def _log_odds_shift(scores: Floats, labels: Bools) -> Floats:
    """Return what each score adds to the log odds of its label, by a logistic fit that rises."""
    if labels.all() or not scores.std():
        return np.zeros(len(scores))
    scores, usual = (scores - scores.mean()) / scores.std(), logit(labels.mean())

    def cost(line: Floats) -> float:
        odds = usual + line[0] + line[1] * scores
        return float(np.sum(np.logaddexp(0, odds) - labels * odds) + line[1] ** 2 / 2)

    level, slope = scipy.optimize.minimize(cost, [0, 0], bounds=[(None, None), (0, None)]).x
    return np.asarray(level + slope * scores)


def _tag_model(name: str, evidence: Evidence) -> list[Verdict]:
    """A chain gives small groups a topic to share, but each pairs them differently.

    So the score is a geometric mean, which is high only where all the chains agree.
    """
    from wadai.models.tagged import model as tagged

    documents, n = _distinctive(evidence.posts[0]), len(evidence.keywords)
    logs = np.zeros(evidence.carriers.shape)
    for seed in np.random.SeedSequence(evidence.seed).generate_state(CHAINS).tolist():
        model = getattr(tagged, name)(
            evidence.n_topics, random_state=seed, n_jobs=evidence.workers.count
        )
        model.fit(documents, tags=evidence.tags)
        unseen = (model.document_topics_ @ model.tag_components_[:, :n]).T
        left_out = model.tag_scores_[:, :n].toarray().T  # 0 where the tag was not used
        logs += np.log(np.where(left_out > 0, left_out, unseen))
    return evidence.judge(np.exp(logs / CHAINS / 2))


def _distinctive(counts: Sparse) -> Sparse:
    """Return the root of each account's uses of a word beyond twice the usual.

    On plain counts, topics go to what everyone talks about, and to single accounts' habits.
    """
    rates, lengths = (
        counts.sum(axis=0) / counts.sum(),
        np.repeat(counts.sum(axis=1), np.diff(counts.indptr)),
    )
    beyond = counts.copy()
    beyond.data = np.sqrt(np.maximum(counts.data - 2 * lengths * rates[counts.indices], 0)).round()
    beyond.data[(counts.data == 1) & (lengths >= LONG_DOCUMENT)] = 0
    return canonical(beyond) if beyond.data.any() else counts


def _bio_lda(evidence: Evidence) -> list[Verdict]:
    """LDA on other accounts' bios gives the keyword's probability from the rest of this one."""
    from wadai.models.tagged.model import CorrLDA

    scores, tags = np.zeros(evidence.carriers.shape), evidence.tags
    folds = np.random.default_rng(evidence.seed).permutation(tags.shape[0]) % ridge.FOLDS
    model = CorrLDA(evidence.n_topics, random_state=evidence.seed, n_jobs=evidence.workers.count)
    for fold in range(ridge.FOLDS):
        own = folds == fold
        model.fit(tags[~own])  # without tags of its own, it is plain LDA
        scores[:, own] = (model.transform(tags[own]) @ model.components_[:, : len(scores)]).T
        for column, rows in enumerate(evidence.carriers & own):
            if rows.any():
                rest = tags[rows] * (np.arange(tags.shape[1]) != column)
                scores[column, rows] = model.transform(rest) @ model.components_[:, column]
    return evidence.judge(np.sqrt(scores))


WITH_TOPICS = {"cdtm", "natm", "corr-lda", "bio-lda"}
METHODS: dict[str, Callable[[Evidence], list[Verdict]]] = {
    "blend": _blend,
    "cdtm": partial(_tag_model, "CDTM"),
    "natm": partial(_tag_model, "NATM"),
    "corr-lda": partial(_tag_model, "CorrLDA"),
    "mention": lambda evidence: evidence.judge(evidence.mentions),
    "bio-lda": _bio_lda,
    "strawman": lambda evidence: (
        [Verdict("this method only reads the bio")] * len(evidence.keywords)
    ),
}
