"""What `verify prove`, `supremum` and `infimum` share."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from verify.cli.common import Answer, Budget, Json, Load, Out, Seed
from verify.cli.terminal import draw

if TYPE_CHECKING:
    from verify.api.prove import Bracket, Ruling
    from verify.exhibits.model import Exhibit

SETTINGS = {"ignore_unknown_options": True}
"""So that a formula may start with a minus."""
WRITES = ("answer.json", *(f"certificates/{n}.json" for n in ("statement", "repair", "witness", "bound", "growing.*")))

Range = Annotated[
    tuple[str, str] | None,
    Option("--range", metavar="LOW HIGH", help="The values lie here, as in -1/2 inf. Default: the real line."),
]
Atoms = Annotated[int | None, Option("--atoms", min=1, help="At most this many atoms. Default: any number.")]
Assume = Annotated[
    list[str] | None,
    Option("--assume", metavar="TEXT", help="A hypothesis, such as 'mean == 0' or '0 < a < 1'. May be repeated."),
]
Integers = Annotated[
    list[str] | None,
    Option("--integer", metavar="NAME", help="A variable that is a whole number, such as n or n,k. May be repeated."),
]


def one_line_command(call: str, metavar: str, example: str, summary: str) -> Callable[..., Answer]:
    def command(
        text: Annotated[str, Argument(metavar=metavar, help=f"In the sketch notation, such as '{example}'.")],
        values: Range = None,
        atoms: Atoms = None,
        assume: Assume = None,
        integers: Integers = None,
        load: Load = None,
        budget: Budget = None,
        seed: Seed = 0,
        out: Out = None,
        as_json: Json = False,
    ) -> Answer:
        from verify.api import answers, prove

        options = {"range": values, "atoms": atoms, "assume": assume, "load": load, "budget": budget, "seed": seed}
        found = getattr(prove, call)(text, integers=integers, **options)
        shown = answers.extremum(found) if isinstance(found, prove.Bracket) else answers.ruling(found)
        if out:
            _write(out, found, shown, load or ())
        return Answer(found.to_json(), partial(draw, shown))

    command.__doc__ = summary
    return command


def _write(out: Path, found: "Ruling | Bracket", shown: list["Exhibit"], load: Sequence[Path]) -> None:
    from verify.report.pages import Section
    from verify.report.writing import certified_section, write_answer

    sections = [certified_section(*named) for named in found._decisions.items()]
    write_answer(out, found.statement, [Section("The answer", shown), *sections], found.to_json(), load)
