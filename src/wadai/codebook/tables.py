"""The columns of the tables about categories. docs/codebook.md describes them."""

import polars as pl

from wadai.codebook import definition

_TEXT, _COUNT, _SHARE = pl.String, pl.Int64, pl.Float64
_CELL = {"category": _TEXT, "column": _TEXT, "group": _TEXT}
_ESTIMATE = {"posts": _COUNT, "share": _SHARE, "low": _SHARE, "high": _SHARE}
_BEHIND = {"seeded": _COUNT, "all_posts": _COUNT, "accounts": _COUNT}


def _with_ends(*names: str) -> dict[str, type[pl.DataType]]:
    return {name + end: _SHARE for name in names for end in ("", "_low", "_high")}


_COLUMNS = {
    "codebook": definition.SCHEMA,
    "categories": {"category": _TEXT, "time": pl.Datetime("us", "UTC")}
    | _CELL
    | _ESTIMATE
    | _BEHIND,
    "category_totals": _CELL | _ESTIMATE | _BEHIND,
    "post_categories": {"id": _TEXT, "category": _TEXT, "probability": _SHARE}
    | {"seeded": pl.Boolean},
    "category_words": {"category": _TEXT, "word": _TEXT, "added": _COUNT, "example": _TEXT},
    "category_seeds": {"category": _TEXT, "seed": _TEXT, "posts": _COUNT, "alone": _COUNT}
    | {"fit": _SHARE, "company": _TEXT, "problem": _TEXT},
    "category_stories": {"category": _TEXT, "story": _COUNT, "headline": _TEXT, "posts": _COUNT}
    | {"story_share": _SHARE, "category_share": _SHARE},
    "validation": {"category": _TEXT, "coded": _COUNT, "found": _COUNT}
    | _with_ends("precision", "recall")
    | {"f1": _SHARE, "share": _SHARE}
    | _with_ends("corrected")
    | {"coders": _COUNT, "coded_twice": _COUNT, "agreement": _SHARE, "kappa": _SHARE}
    | _with_ends("alpha")
    | {"drawn_from": _COUNT, "codebook_changed": pl.Boolean},
    "corrected_shares": _CELL | {"coded": _COUNT, "share": _SHARE} | _with_ends("corrected"),
}
SCHEMAS = {name: pl.Schema(columns) for name, columns in _COLUMNS.items()}  # type: ignore[arg-type]


def typed(name: str, table: pl.DataFrame) -> pl.DataFrame:
    """Return a table's own columns, in order and rounded. Times keep their zone."""
    schema = SCHEMAS[name]
    cast = table.select(schema.names()).cast({c: t for c, t in schema.items() if c != "time"})
    return cast.with_columns(pl.col(pl.Float64).fill_nan(None).round(6))
