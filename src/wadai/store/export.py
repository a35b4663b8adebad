"""The files of a result that users open."""

import shutil

import polars as pl

from wadai.core.arrays import Array
from wadai.core.spreadsheet import write_csv
from wadai.store.layout import ALWAYS, IF_ANY, Store
from wadai.store.posts import EXPORTED, labelled_posts


def export_tables(store: Store, tables: dict[str, pl.DataFrame]) -> None:
    """Keep every table with its types, and write the CSV and Parquet files."""
    for name, table in tables.items():
        store.write_table(name, table)
    asked = {name for name in IF_ANY if name in tables and len(tables[name])}
    for name in (*ALWAYS, *asked, *["tracked_bursts"] * ("tracked" in asked)):
        write_csv(tables[name], store.folder / f"{name}.csv")
    shutil.copyfile(store.folder / "store" / "volumes.parquet", store.folder / "volumes.parquet")


def export_posts(store: Store, tz: str, labels: dict[str, Array]) -> None:
    posts = labelled_posts(store, tz, at_hand=labels).select(EXPORTED)
    with (store.folder / "posts.parquet").open("wb") as file:
        posts.sink_parquet(file, compression_level=1)
