"""The replay command."""

from typing import Annotated

import typer
from typer import Option

from .studies import Folder


def replay(
    folder: Folder,
    seed: Annotated[int, Option(metavar="N", min=0, help="The seed, from 0.")],
    cell: Annotated[int, Option(metavar="I", min=0, help="The cell of the grid, from 0.")] = 0,
) -> None:
    """Run one seed again in this process, and compare it with the stored results."""
    from ..report.pages.terminal import plain_console, print_table
    from .replaying import replay_seed

    replayed, console = replay_seed(folder, cell, seed), plain_console()
    print_table(console, replayed.seed.rows(), "method")
    for note in replayed.seed.notes:
        said = note.traceback.rstrip() or f"{note.kind.title()}: {note.message}"
        console.print(f"\n{said}", soft_wrap=True)
    typer.echo(f"\n{replayed.conclusion}")
    if replayed.differs or any(note.kind == "error" for note in replayed.seed.notes):
        raise typer.Exit(1)
