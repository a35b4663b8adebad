"""A result's tables about the user's categories, and the samples that were drawn to check them."""

import shutil

import polars as pl

from wadai.codebook.definition import Codebook
from wadai.codebook.tables import SCHEMAS
from wadai.core.spreadsheet import write_csv
from wadai.store.layout import CATEGORY_FILES, Store


def category_table(store: Store, name: str) -> pl.DataFrame:
    """Return one of the tables; without a codebook, or without coded posts, it has no rows."""
    return store.table(name) if store.has_table(name) else SCHEMAS[name].to_frame()


def stored_codebook(store: Store) -> Codebook | None:
    return Codebook.of_table(store.table("codebook")) if store.has_table("codebook") else None


def write_category_tables(store: Store, tables: dict[str, pl.DataFrame]) -> None:
    """Write tables into a draft, and the files of those that users open."""
    for name, table in tables.items():
        path = store.folder / "store" / f"{name}.parquet"
        path.unlink(missing_ok=True)  # it may be a link to the file of the result being replaced
        store.write_table(name, table)
        if f"{name}.csv" in CATEGORY_FILES:
            write_csv(table, store.folder / f"{name}.csv")
        elif path.name in CATEGORY_FILES:
            shutil.copyfile(path, store.folder / path.name)
