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
        help="A built-in (riverswim, hard, linear), gym:NAME[:option=value,...], or a file: JSON, CSV, .xlsx, "
        ".npz, .mat, .mdp, .pomdp, .tra, .drn, .prism or .jani.",
    ),
]
_READING = {
    "horizon": (
        str,
        "H|inf",
        "Supplies or replaces the MDP's horizon. With inf and no discount, it runs until the end.",
    ),
    "discount": (str, "G", "Supplies or replaces the MDP's discount. With no horizon, the horizon is then infinite."),
    "start": (str, "STATE", "Replaces the MDP's start, which is by default its first state."),
    "axes": (str, "SAS|ASS|SSA", "The order of an array P: rlberry's, pymdptoolbox's or MATLAB's."),
    "columns": (
        str,
        "FIELD=HEADING,...",
        "Headings or keys that are not understood: state=origin,ignore=goal, or P=KEY.",
    ),
    "model": (str, "NAME", "Chooses among a file's models, or its reward models."),
    "terminal_reward": (str, "once|never", "Whether a terminal state pays its own reward before the episode ends."),
    "costs": (bool, None, "The MDP's rewards are costs. They are negated, and so is the value."),
    "goal": (str, "LABEL", "In a model checker's file, the states where an episode ends."),
    "constants": (str, "NAME=VALUE,...", "For the undefined constants of a PRISM or JANI model."),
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
