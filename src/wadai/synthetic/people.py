"""Invented accounts: a language, a region, perhaps an attribute, and a level of activity."""

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.synthetic.phrases import LANGUAGES, THEMES, WORDS, Lists

ROLES = [theme for theme in THEMES if "attribute" in theme]
AUDIENCES = ["everyone", *WORDS["regions"], *(theme["name"] for theme in ROLES)]
HOLDERS = 0.15  # the share of accounts that has each attribute
DECLARED = 0.4  # the share of those whose bio says so
FROM_AUDIENCE = 0.85  # the share of a subject's posts that its own audience writes


class People:
    def __init__(self, count: int, japanese: float, random: np.random.Generator) -> None:
        language = (random.random(count) < japanese).astype(np.int64)
        region = random.integers(len(WORDS["regions"]), size=count)
        role = np.minimum(random.random(count) / HOLDERS, len(ROLES)).astype(np.int64)
        declared = (role < len(ROLES)) & (random.random(count) < DECLARED)
        attributes = [theme["attribute"][name] for theme in ROLES for name in LANGUAGES]
        phrases = pl.Series(WORDS["bios"]["en"] + WORDS["bios"]["ja"])
        each = len(WORDS["bios"]["en"])
        first = random.integers(each, size=count)
        second = (first + random.integers(1, each, size=count)) % each
        self.table = pl.DataFrame(
            {
                "region": pl.Series(WORDS["regions"]).gather(region),
                "lang": pl.Series(LANGUAGES).gather(language),
                "attribute": pl.Series([*attributes, None, None]).gather(2 * role + language),
                "declared": declared,
            }
        ).select(
            pl.format("user{}", pl.int_range(1, count + 1)).alias("user"),
            pl.concat_str(
                pl.when("declared").then("attribute"),
                pl.lit(phrases.gather(each * language + first)),
                pl.lit(phrases.gather(each * language + second)),
                separator=" / ",
                ignore_nulls=True,
            ).alias("bio"),
            pl.all(),
        )
        # An account holds tickets in proportion to its activity; a post draws one.
        tickets = np.repeat(
            np.arange(count), np.ceil(random.lognormal(0.7, 1.1, count)).astype(int)
        )
        members = [np.ones(count, bool)]
        members += [region == number for number in range(len(WORDS["regions"]))]
        members += [role == number for number in range(len(ROLES))]
        pools = [tickets[(group & (language == n))[tickets]] for group in members for n in (0, 1)]
        self._pools = Lists([pool if pool.size else tickets for pool in pools])

    def draw(self, audience: Ints, language: Ints, random: np.random.Generator) -> pl.Series:
        """Choose each post's author, most often from its audience."""
        audience = audience * (random.random(audience.size) < FROM_AUDIENCE)
        return self.table["user"].gather(self._pools.draw(2 * audience + language, random))
