"""A story's network of replies and reposts."""

from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from wadai.accounts.columns import groupings
from wadai.accounts.links import find_links, first_copies
from wadai.accounts.network import Network, build_network
from wadai.accounts.stored import StoredPosts
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.store.contents import locate
from wadai.store.layout import Store
from wadai.text.corpus import Corpus
from wadai.text.near_copies import near_copies


def story_network(
    folder: str | PathLike[str], story: int, output: str | PathLike[str] | None = None
) -> Network:
    """Return who replied to whom in a story, and who reposted whom.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote.
    story : The story's id, from stories.csv.
    output : A file ending in .gexf, to write the network to for Gephi.
    """
    path = None if output is None else Path(output).expanduser()
    if path and path.suffix.lower() != ".gexf":
        raise WadaiError(f"The network is written as GEXF; name a file such as story-{story}.gexf.")
    store = Store(locate(folder))
    store.read_run()
    store.verify()
    if "story" not in store.array_names:
        raise WadaiError(f"{store.folder} has no stories yet; run the analysis again.")
    if story not in store.table("stories")["story"].to_list():
        raise WadaiError(f"There is no story {story}; stories.csv has the ids.")
    corpus = Corpus.open(store.corpus_folder)
    with Workers() as workers:
        stored = StoredPosts(store.parts, workers)
        links = find_links(corpus, first_copies(corpus, near_copies(corpus, workers)), stored)
        followers = stored.select(pl.col("followers")).to_series()
    columns = groupings(corpus.accounts, store.table("users") if store.has_table("users") else None)
    posts = np.flatnonzero(store.array("story") == story)
    network = build_network(posts, corpus, links, followers, columns)
    if path:
        try:
            path.write_bytes(network.gexf())
        except OSError as error:
            raise WadaiError(f"Cannot write {path} ({error.strerror}); name another.") from None
    return network
