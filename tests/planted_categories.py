"""Invented posts of known categories, and a codebook that names only some of their words."""

import numpy as np
import polars as pl
from invented import MONDAY

SUBJECTS = {
    "trains": "train railway platform commuter carriage tunnel timetable conductor",
    "football": "football goal striker keeper league stadium referee penalty",
    "garden": "garden roses soil shovel hedge compost tulips weeds",
}
CODEBOOK = {"trains": "train, railway", "football": "football, goal", "garden": "garden, roses"}
FILLER = [f"z{a}{b}k" for a in "bcdfghjklmnpqrtvw" for b in "aeiou"]


def planted(n=3000, rates=(0.15, 0.1, 0.05), seed=0):
    """Return posts with `text`, and a true or false column for each subject."""
    random = np.random.default_rng(seed)
    truth = random.random((n, len(SUBJECTS))) < rates
    words = [subject.split() for subject in SUBJECTS.values()]

    def text(subjects):
        own = [w for k in np.flatnonzero(subjects) for w in random.choice(words[k], 3, False)]
        return " ".join(random.permutation([*own, *random.choice(FILLER, 5, False)]))

    posts = pl.DataFrame(truth, list(SUBJECTS), orient="row")
    return posts.with_columns(
        text=pl.Series([text(row) for row in truth]),
        id=pl.format(f"post-{seed}-{{}}", pl.row_index()),
        user=pl.format("user{}", pl.Series(random.integers(60, size=n))),
        time=MONDAY + pl.duration(seconds=pl.Series(np.sort(random.integers(21 * 86400, size=n)))),
    )
