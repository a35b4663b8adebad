"""What each seed does: how many posts it finds, and whether they are like its fellows' posts."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from wadai.codebook.model import Lesson, by_category
from wadai.codebook.tables import typed
from wadai.core.arrays import Bools, Floats, Ints

COMPARED_WORDS = 5000  # the commonest
FEWEST_TEXTS = 20  # of a seed; fewer say too little of what it goes with
# A fit is poor below this share of the codebook's median, as shorter texts are all less alike; but
# always below the first of the bounds, and never above the second.
POOR_FIT, POOR_BOUNDS = 0.6, (0.1, 0.25)
COMPANY = 6  # words shown


def seed_table(lesson: Lesson, post_hits: Sequence[Ints], spellings: pl.Series) -> pl.DataFrame:
    """`post_hits` has each seed's posts, and `spellings` each word of `lesson` as it is shown."""
    codebook = lesson.codebook
    common = np.argsort(-lesson.uses, kind="stable")[:COMPARED_WORDS]
    profiles, noise = map(np.concatenate, zip(*_profiles(lesson, common), strict=True))
    likeness = _likeness(profiles, noise, np.array([*map(len, lesson.hits)]) >= FEWEST_TEXTS)
    owner = np.repeat(codebook.names, [len(one.seeds) for one in codebook.categories])
    fit = np.where(owner[:, None] == owner, likeness, -1).max(axis=1)
    poor = np.clip(POOR_FIT * np.median(fit[fit >= 0] if fit.max() >= 0 else 0), *POOR_BOUNDS)
    best = np.argsort(-profiles, axis=1, kind="stable")[:, :COMPANY]
    company = [
        spellings.gather(common[top[own[top] > 0]]) for top, own in zip(best, profiles, strict=True)
    ]
    table = pl.DataFrame(
        {
            "category": owner,
            "seed": [seed for category in codebook.categories for seed in category.seeds],
            "posts": [*map(len, post_hits)],
            "alone": [n for hits in by_category(codebook, post_hits) for n in _alone(hits)],
            "fit": np.where(fit < 0, np.nan, fit),
            "company": [", ".join(words) or None for words in company],
            "rival": owner[likeness.argmax(axis=1)],
            "has_rival": (fit >= 0) & (likeness.max(axis=1) > 1.5 * np.maximum(fit, poor)),
        }
    )
    problem = (
        pl.when(posts=0)
        .then(pl.lit("matches nothing"))
        .when("has_rival")
        .then("its posts are more like those of " + pl.col("rival"))
        .when(pl.col("fit") < poor)
        .then(pl.lit("its posts are unlike those of the other seeds"))
    )
    return typed("category_seeds", table.with_columns(problem=problem))


def _alone(hits: Sequence[Ints]) -> list[int]:
    """Count each seed's posts that none of the others finds."""
    posts, n_seeds = np.unique(np.concatenate(hits), return_counts=True)
    return [int((n_seeds[np.searchsorted(posts, found)] == 1).sum()) for found in hits]


def _likeness(profiles: Floats, noise: Floats, is_judged: Bools) -> Floats:
    """Return the cosine of each two seeds' profiles, or −1 where it says nothing."""
    products = profiles @ profiles.T
    # A profile's length is partly chance, which would make a rare seed look unlike any other.
    length = np.sqrt(np.maximum(products.diagonal() - noise, noise).clip(1e-12))
    cosines = (products / np.outer(length, length)).clip(0, 1).round(2)
    return np.where(np.outer(is_judged, is_judged) & ~np.eye(len(length), dtype=bool), cosines, -1)


def _profiles(lesson: Lesson, common: Ints) -> Iterator[tuple[Floats, Floats]]:
    """Yield seeds × words, each word's standardised excess beside the seed, and chance's part."""
    usual = lesson.uses[common] / lesson.matrix.shape[0]
    scale = 1 / np.sqrt(usual + 1e-3)  # so that no rare word decides
    for own, hits in zip(lesson.seeded, by_category(lesson.codebook, lesson.hits), strict=True):
        sizes = np.array([*map(len, hits)])
        places = (
            np.repeat(range(len(hits)), sizes),
            np.searchsorted(own.texts, np.concatenate(hits)),
        )
        has_seed = sparse.csr_array((np.ones(sizes.sum()), places), (len(hits), len(own.texts)))
        rate = (has_seed @ own.context)[:, common].toarray() / sizes.clip(1)[:, None]
        noise = (rate * (1 - rate) * scale**2).sum(axis=1) / (sizes - 1).clip(1)
        # The words that were taken out of these texts are not missing from them.
        yield np.where(rate.any(axis=0), rate - usual, 0) * scale * (sizes > 0)[:, None], noise


def seed_notes(seeds: pl.DataFrame, most: int = 5) -> list[str]:
    """Say which seeds need the user's attention."""
    flagged = seeds.drop_nulls("problem").sort("posts", descending=True, maintain_order=True)
    notes = [
        f"The seed {seed} of {category} " + ("may mislead: " if posts else "") + f"{problem}."
        for category, seed, posts, problem in flagged.select("category", "seed", "posts", "problem")
        .head(most)
        .rows()
    ]
    if len(flagged) > most:
        notes.append(f"category_seeds.csv flags {len(flagged) - most:,} more.")
    return notes
