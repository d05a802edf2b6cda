"""The kinds of exhibit. All text in them is plain text, except `Formula.latex`."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator

from verify.kernel.records import Tagged, record
from verify.theories.mdps.model.mdp import ExactMDP


class Exhibit(Tagged, tag="type"):
    """Something to show a reader. It illustrates a verdict and never decides one."""


AnyExhibit = Annotated[Exhibit, PlainValidator(Exhibit.from_json), PlainSerializer(Exhibit.to_json)]


@record
class Note(Exhibit, name="note"):
    text: str


def notes(texts: Iterable[str]) -> list[Exhibit]:
    """What a reader of a file repaired or assumed."""
    return [Note(f"Note: {text}") for text in texts]


@record
class Formula(Exhibit, name="formula"):
    title: str
    latex: tuple[str, ...]
    """One displayed line each."""


INDENT = "  "
SHORT_PROOF = 15
"""Lines."""


@record
class Argument(Exhibit, name="argument"):
    """A proof in words."""

    title: str
    lines: tuple[str, ...]
    """Those of a case are indented under its heading."""
    formula: str = ""
    """What it proves, with every hypothesis, if that is a whole lemma."""

    @property
    def is_short(self) -> bool:
        """A longer one is folded by case."""
        return len(self.lines) <= SHORT_PROOF

    def outline(self) -> list[tuple[str, list[Any]]]:
        """Each line that is not indented, with the outline of those under it."""
        levels: list[list[Any]] = [[]]
        for line in self.lines:
            del levels[(len(line) - len(line.lstrip())) // len(INDENT) + 1 :]
            levels.append([])
            levels[-2].append((line.strip(), levels[-1]))
        return levels[0]


def with_formula(exhibits: Iterable[Exhibit], formula: str) -> list[Exhibit]:
    """A proof that is pasted into a paper must take its statement along."""
    return [replace(each, formula=formula) if isinstance(each, Argument) else each for each in exhibits]


def proof_in(exhibits: Iterable[Exhibit]) -> tuple[str, ...] | None:
    return next((each.lines for each in exhibits if isinstance(each, Argument)), None)


@record
class Table(Exhibit, name="table"):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    timed: bool = False
    """It holds timings, so it goes on the page but not into the results, which a seed must fix."""


@record
class Series:
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Literal["line", "dashed", "steps", "points", "stems"] = "line"
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    """With `low`, a band around the series."""


@record
class Plot(Exhibit, name="plot"):
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    log_x: bool = False
    log_y: bool = False
    timed: bool = False


@record
class Diagram(Exhibit, name="diagram"):
    """A small MDP, drawn at its first step."""

    title: str
    mdp: ExactMDP
    only_dynamics: bool = False
    """Its horizon and its start mean nothing."""
    file: str = ""
    """Where a report saves it, relative to the results file."""
    objective: str = ""
    """What a lemma planned for on it, if anything."""
    is_built_in: bool = True
    """Whether the objective can be named without a file of functionals."""

    def branches(self) -> dict[str, dict[str, list[tuple[str, str | None]]]]:
        """For each state and action, the label of each outcome and its next state, which is None at the end."""
        mdp = self.mdp
        return {
            mdp.states[s]: {
                f"action {mdp.actions[a]}": [
                    (f"chance {o.probability}, reward {o.reward}", None if o.done else mdp.states[o.next])
                    for o in outcomes
                ]
                for a, outcomes in offered.items()
            }
            for s, offered in enumerate(mdp.table(0))
            if offered
        }

    def contents(self) -> dict[str, Any]:
        """Those of its file."""
        left_out = ("horizon", "start") if self.only_dynamics else ()
        return {field: value for field, value in self.mdp.to_json().items() if field not in left_out}

    def command(self, file: str) -> tuple[str, str]:
        """A command to try on its file, and what that computes. It is empty if the file alone is not enough."""
        if self.objective:
            plan = shlex.join(["verify", "plan", file, "--objective", self.objective])
            return plan * self.is_built_in, f"To maximise {self.objective}"
        return f"verify evaluate {shlex.quote(file)}{' --horizon 2' * self.only_dynamics}", "For its greatest mean"


@record
class Group(Exhibit, name="group"):
    """Exhibits under a heading."""

    title: str
    exhibits: tuple[AnyExhibit, ...]
    folded: bool = False
    """Hidden until a reader asks."""


@record
class VennEntry:
    sketch: str
    closed: bool
    unbiased: bool
    evidence: tuple[AnyExhibit, ...]


@record
class Venn(Exhibit, name="venn"):
    entries: tuple[VennEntry, ...]


@record
class Cell:
    text: str
    tone: Literal["good", "bad", "neutral"] = "neutral"


@record
class Grid(Exhibit, name="grid"):
    """A map over two parameters: `cells[row][column]`."""

    title: str
    x_label: str
    y_label: str
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    cells: tuple[tuple[Cell, ...], ...]
