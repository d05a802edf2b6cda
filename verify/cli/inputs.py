"""The arguments of every command that reads an MDP or a class."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from rich.console import Console

MDPSource = Annotated[
    str,
    Argument(
        metavar="MDP",
        help="A built-in (riverswim, hard, linear), gym:FrozenLake-v1[:option=value,...], or a JSON, CSV or .npz file.",
    ),
]
Horizon = Annotated[int | None, Option("--horizon", metavar="H", help="Supplies or replaces the MDP's horizon.")]
Start = Annotated[
    str | None,
    Option("--start", metavar="STATE", help="Replaces the MDP's start, which is by default its first state."),
]
Axes = Annotated[
    str | None,
    Option("--axes", metavar="SAS|ASS", help="The order of an array P: rlberry's (S,A,S) or pymdptoolbox's (A,S,S)."),
]

CLASS_HELP = "JSON describes any class. A CSV or .npy matrix is a finite class, or with FILE:radius=R, linear features."


def show_notes(notes: Iterable[str], console: "Console") -> None:
    for note in notes:
        console.print(f"Note: {note}", style="yellow")
