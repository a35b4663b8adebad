"""Zeeschuimer's lines, and 4CAT's copies of them: each holds an item as its site sent it."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.jsonfile import Wanted
from wadai.read.formats.records import Platform, Post, Record, Unsupported
from wadai.read.platforms import instagram, tiktok, x_scraped

_SITES = {
    "twitter": x_scraped.page_post,
    "x": x_scraped.page_post,
    "tiktok": tiktok.video,
    "tiktok-comments": tiktok.comment,
    "instagram": instagram.media,
    "threads": instagram.thread,
}
_KEYS = (
    Wanted(("data", "__import_meta"), ("source_platform",)),
    x_scraped.PAGE_KEYS,
    tiktok.KEYS,
    instagram.KEYS,
)


def items(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    site = record.get("__import_meta", record)["source_platform"]
    if not (read := _SITES.get(site.partition(".")[0])):
        raise Unsupported(f"Zeeschuimer items from {site[:40]}")
    yield read(record if "__import_meta" in record else record["data"], batch)


def _is_item(record: Record) -> bool:
    return "__import_meta" in record or ("source_platform" in record and "data" in record)


_WANTED = Wanted(sum((k.objects for k in _KEYS), ()), sum((k.values for k in _KEYS), ()))
ITEMS = Platform("zeeschuimer", _is_item, items, wanted=_WANTED)
