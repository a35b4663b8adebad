"""`wadai network`: a story's replies and reposts, for Gephi."""

from pathlib import Path
from typing import Annotated

import typer

from wadai.cli.options import Folder, output_file


def network(
    folder: Folder,
    story: Annotated[int, typer.Option(metavar="N", help="The story's id, which is not its rank.")],
    output: Annotated[Path, output_file("The .gexf file to write.")],
) -> None:
    """Write who replied to whom in a story, and who reposted whom, for Gephi."""
    from wadai.api.network import story_network

    nodes, edges = story_network(folder, story, output)
    typer.echo(f"Wrote {len(nodes):,} accounts and {len(edges):,} links to {output}")
    if edges.is_empty():
        typer.echo("A link needs both its posts, and their authors, to be among those read.")
