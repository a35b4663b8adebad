"""Who replied to whom and who reposted whom, as a graph for Gephi."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import polars as pl

from wadai.accounts.columns import Grouping
from wadai.accounts.links import Links
from wadai.core.arrays import Ints, distinct
from wadai.text.corpus import Corpus

_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


class Network(NamedTuple):
    """A story's accounts, and the replies and reposts between them.

    Attributes
    ----------
    nodes : A row for each `user`: its `posts` in the story, the `replies` and `reposts` that it got
        there, its `followers`, and its group in each column of the users table.
    edges : A row for each `source` that answered or reposted a `target`, with how often.
    """

    nodes: pl.DataFrame
    edges: pl.DataFrame

    def gexf(self) -> bytes:
        """Return the graph in GEXF, which Gephi and NetworkX open."""
        root = ElementTree.Element("gexf", xmlns="http://www.gexf.net/1.2draft", version="1.2")
        graph = ElementTree.SubElement(root, "graph", defaultedgetype="directed")
        nodes = self.nodes.select(
            pl.struct(id=pl.row_index(), label="user").alias("user"), pl.exclude("user")
        )
        ends = pl.col("source", "target").cast(pl.Enum(self.nodes["user"])).to_physical()
        edges = self.edges.select(
            pl.struct(pl.row_index("id"), ends, "weight"), "replies", "reposts"
        )
        for kind, table in ("node", nodes), ("edge", edges):
            declared = ElementTree.SubElement(graph, "attributes", {"class": kind})
            for number, column in enumerate(table.get_columns()[1:]):
                holds = "long" if column.dtype.is_integer() else "string"
                title = _legal(column.name)
                ElementTree.SubElement(
                    declared, "attribute", id=f"{kind}{number}", title=title, type=holds
                )
        for kind, table in ("node", nodes), ("edge", edges):
            items = ElementTree.SubElement(graph, f"{kind}s")
            for own, *values in table.iter_rows():
                item = ElementTree.SubElement(items, kind, {k: _legal(v) for k, v in own.items()})
                cells = ElementTree.SubElement(item, "attvalues")
                for number, value in enumerate(values):
                    if value is not None:
                        cell = {"for": f"{kind}{number}", "value": _legal(value)}
                        ElementTree.SubElement(cells, "attvalue", cell)
        return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def build_network(
    posts: Ints, corpus: Corpus, links: Links, followers: pl.Series, groupings: list[Grouping]
) -> Network:
    """Link the authors of `posts`. A link counts if either of its posts is among them."""
    is_inside = np.zeros(corpus.n_posts + 1, bool)
    is_inside[posts] = True
    # A repost that stands for a missing original does not say who wrote that.
    author = np.append(np.where(links.is_repost, -1, corpus.account), -1)

    def pairs(linked: Ints, is_reply: bool) -> pl.DataFrame:
        source, target = corpus.account, author[linked]
        kept = (
            (is_inside[:-1] | is_inside[linked])
            & (source >= 0)
            & (target >= 0)
            & (source != target)
        )
        ends = pl.DataFrame({"source": source[kept], "target": target[kept]}).cast(pl.Int32)
        return ends.with_columns(replies=int(is_reply), reposts=int(not is_reply))

    counts = pl.col("replies", "reposts")
    edges = (
        pl.concat([pairs(links.parent, True), pairs(links.original, False)])
        .group_by("source", "target")
        .agg(pl.len().cast(pl.Int64).alias("weight"), counts.sum().cast(pl.Int64))
        .sort("source", "target")
    )
    writers = corpus.account[posts][corpus.account[posts] >= 0]
    accounts = distinct(np.concatenate([writers, edges["source"], edges["target"]]))
    audience = np.full(len(corpus.accounts) + 1, -1)
    np.maximum.at(audience, corpus.account, followers.fill_null(-1).to_numpy())

    def total(rows: Ints, weights: Ints | None = None) -> Ints:
        return np.asarray(np.bincount(rows, weights, len(corpus.accounts))[accounts], np.int64)

    nodes = pl.DataFrame(
        {"user": corpus.accounts.gather(accounts), "posts": total(writers)}
        | {
            name: total(edges["target"].to_numpy(), edges[name].to_numpy())
            for name in ("replies", "reposts")
        }
        | {"followers": pl.Series(audience[accounts]).replace(-1, None)}
    )
    for grouping in groupings:
        name = grouping.column + " (users)" * (grouping.column in nodes.columns)
        groups = grouping.groups.gather(pl.Series(grouping.codes[accounts]).replace(-1, None))
        nodes = nodes.with_columns(groups.alias(name))
    names = {end: corpus.accounts.gather(edges[end]) for end in ("source", "target")}
    return Network(nodes, edges.with_columns(**names))


def _legal(value: object) -> str:
    return re.sub(_NOT_IN_XML, "\ufffd", str(value))
