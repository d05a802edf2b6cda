"""The arguments of every command that reads an MDP or a class."""

import inspect
from collections.abc import Callable
from typing import Annotated, TypeVar

from typer import Argument, Option

Command = TypeVar("Command", bound=Callable[..., object])

MDPSource = Annotated[
    str,
    Argument(
        metavar="MDP",
        help="A built-in (riverswim, hard, linear), gym:NAME[:option=value,...], or JSON, CSV, .xlsx, .npz or .mat.",
    ),
]
_READING = {
    "horizon": (str, "H|inf", "Supplies or replaces the MDP's horizon."),
    "discount": (str, "G", "Supplies or replaces the MDP's discount. With no horizon, the horizon is then infinite."),
    "start": (str, "STATE", "Replaces the MDP's start, which is by default its first state."),
    "axes": (str, "SAS|ASS|SSA", "The order of an array P: rlberry's, pymdptoolbox's or MATLAB's."),
    "columns": (str, "FIELD=HEADING,...", "Headings that are not understood, as in state=origin,ignore=goal."),
    "model": (str, "NAME", "Chooses among the models of a file that holds several."),
    "terminal_reward": (str, "once|never", "Whether a terminal state pays its own reward before the episode ends."),
}

CLASS_HELP = "JSON describes any class. A table or .npy file is a finite class, or with FILE:radius=R, linear features."


def reads_mdps(command: Command) -> Command:
    """Gives a command the options of `load_mdp`, which it receives as `**reading`."""
    *own, _ = inspect.signature(command).parameters.values()
    for name, (kind, metavar, text) in _READING.items():
        option = Annotated[kind | None, Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)]  # type: ignore[valid-type]
        own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option))
    vars(command)["__signature__"] = inspect.Signature(own)
    return command
