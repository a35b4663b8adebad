"""What `infer_attributes` returns."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import polars as pl

from wadai.core.folder import writing
from wadai.core.spreadsheet import write_csv

TABLE_SCHEMA = pl.Schema(
    {"user": pl.String, "keyword": pl.String, "score": pl.Float64}
    | {"declared": pl.Boolean, "predicted": pl.Boolean, "note": pl.String}
)
KEYWORD_SCHEMA = pl.Schema(
    {"keyword": pl.String, "declared": pl.Int64, "inferred": pl.Int64}
    | {"trust": pl.Float64, "recall": pl.Float64, "verdict": pl.String, "words": pl.String}
)
FILES = ("attributes.csv", "keywords.csv", "evaluation.csv")
SURVEY_FILES = ("bio_words.csv",)  # apart, so that a survey replaces no earlier labels
WORDS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Attributes:
    """The result of `infer_attributes`. docs/attributes.md explains each column.

    Attributes
    ----------
    table : A row for each account and keyword; empty after a survey.
    keywords : A row for each keyword, with how far to trust it.
    evaluation : A row for each method and keyword, if true labels were given.
    notes : What was read and left out.
    """

    table: pl.DataFrame
    keywords: pl.DataFrame
    evaluation: pl.DataFrame | None
    notes: list[str]

    @property
    def is_survey(self) -> bool:
        """Whether bio words were tried, as no keyword was given."""
        return self.keywords["inferred"].null_count() == len(self.keywords)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the tables into `folder`, beside any result that it holds; return their paths."""
        if self.is_survey:
            files = {SURVEY_FILES[0]: self.keywords.drop("inferred")}
        else:
            tables = zip(FILES, (self.table, self.keywords, self.evaluation), strict=True)
            files = {name: table for name, table in tables if table is not None}
        with writing(folder, SURVEY_FILES if self.is_survey else FILES) as draft:
            for name, table in files.items():
                write_csv(table, draft / name)
        return [Path(folder, name).expanduser() for name in files]

    def __repr__(self) -> str:
        return "\n".join(["Attributes", *self.notes, repr(self.keywords)])


def keyword_sentences(keywords: pl.DataFrame) -> list[str]:
    """Return a sentence for each row of a table of keywords."""
    sentences = []
    for row in keywords.to_dicts():
        start = f"{row['keyword']}: {row['declared']:,} declared"
        trust = "" if row["trust"] is None else f" (trust {row['trust']:.2f})"
        if row["words"] is None:
            sentences.append(f"{start}, none inferred{trust}; {row['verdict']}.")
        else:
            more = "" if row["inferred"] is None else f", {row['inferred']:,} more inferred"
            words = " ".join(row["words"].split()[:WORDS_SHOWN])
            sentences.append(f"{start}{more}{trust}; marked by {words}.")
    return sentences
