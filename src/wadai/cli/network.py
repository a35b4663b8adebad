"""`wadai network`: a story's replies and reposts, for Gephi."""

from pathlib import Path
from typing import Annotated

import typer


def network(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder from `wadai run`.")],
    story: Annotated[int, typer.Option(metavar="N", help="The story's id, from stories.csv.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The .gexf file to write.")
    ],
) -> None:
    """Write who replied to whom in a story, and who reposted whom, for Gephi."""
    from wadai.api.network import story_network

    nodes, edges = story_network(folder, story, output)
    typer.echo(f"Wrote {len(nodes):,} accounts and {len(edges):,} links to {output}")
    if edges.is_empty():
        typer.echo("A link needs both its posts, and their authors, to be among those read.")
