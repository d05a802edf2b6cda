"""Exhibits in a terminal. Plots and typeset formulas are left to the HTML page."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from verify.claims.results import CertifiedResult
    from verify.exhibits.model import Diagram, Exhibit

# By the first word of an entry under "verdict" or "status".
STYLES = {
    **dict.fromkeys(("proved", "holds"), "green"),
    **dict.fromkeys(("refuted", "broken", "fails"), "red"),
    **dict.fromkeys(("inconclusive", "vacuous", "undecided"), "yellow"),
    **dict.fromkeys(("supported", "conditional"), "cyan"),
}
FIGURES = ("left", "right", "slack", "mean", "least", "greatest")


def draw(exhibits: Iterable["Exhibit"], console: "Console") -> None:
    for part in _rendered(exhibits):
        console.print(part)


def verdict_lines(outcome: "CertifiedResult", width: int, out: Path | None) -> list[str]:
    """A claim's verdict, and under an unproved lemma its steps and counterexample. `out` is the report's folder."""
    from rich.console import Console

    from verify.claims.results import verdict_line
    from verify.claims.steps import steps_table
    from verify.theories.lemmas.counterexample import Counterexample

    result, lines = outcome.result, []
    is_refuted = outcome.counterexample and isinstance(outcome.counterexample.witness, Counterexample)
    if is_refuted or (result.steps and result.verdict != "proved"):
        plain = Console(color_system=None, width=max(Console().width - 4, 60))
        with plain.capture() as captured:
            draw(result.exhibits if is_refuted else [steps_table(result.steps)], plain)
        commands = (each.command(str(out / each.file)) for each in result.diagrams if out)
        saved = [line for text, purpose in commands if text for line in (f"{purpose}:", f"  {text}")]
        lines = [*captured.get().splitlines(), *saved, ""]
    return [verdict_line(result, width), *(f"    {line}".rstrip() for line in lines)]


def _tree(diagram: "Diagram") -> list[str]:
    def forks(head: str, branches: list[list[str]]) -> list[str]:
        """Each branch is some lines. They hang from the end of the head."""
        lines = []
        for place, (first, *rest) in enumerate(branches):
            is_last = place == len(branches) - 1
            joint = " " * len(head) + f"  {'└' if is_last else '├'}" if place else f"{head} ─{'─' if is_last else '┬'}"
            lines += [f"{joint}─ {first}", *(" " * len(head) + f"  {' ' if is_last else '│'}  {x}" for x in rest)]
        return lines

    def arrows(moves: list[tuple[str, str | None]]) -> list[list[str]]:
        return [[f"{label} ─→ {'end' if after is None else f'({after})'}"] for label, after in moves]

    return [
        line
        for state, actions in diagram.branches().items()
        for line in forks(f"({state})", [forks(action, arrows(moves)) for action, moves in actions.items()])
    ]


def _rendered(exhibits: Iterable["Exhibit"]) -> Iterator["RenderableType"]:
    from rich.console import Group
    from rich.padding import Padding
    from rich.table import Column, Table
    from rich.text import Text

    from verify.exhibits import model

    for number, exhibit in enumerate(exhibits):
        if isinstance(exhibit, model.Argument | model.Table | model.Group | model.Diagram):
            yield Text("\n" * (number > 0) + exhibit.title, "bold")
        match exhibit:
            case model.Note(text):
                yield Text(text, "yellow" if text.startswith("Note: ") else "")
            case model.Argument(_, lines):
                for line in lines:
                    yield Padding.indent(Text(line.lstrip()), 2 + len(line) - len(line.lstrip()))
            case model.Group(_, inside):
                yield Padding.indent(Group(*_rendered(inside)), 2)
            case model.Diagram():
                yield Text("\n".join(_tree(exhibit)))
            case model.Table(_, names, rows):
                # Folding, because an exact number with its end cut off is a wrong number.
                columns = (Column(n, justify="right" if n in FIGURES else "left", overflow="fold") for n in names)
                table = Table(*columns, box=None, pad_edge=False, show_header=any(names), header_style="dim")
                for row in rows:
                    table.add_row(*(Text(text, _style(name, text)) for name, text in zip(names, row, strict=True)))
                yield table


def _style(column: str, text: str) -> str:
    return STYLES.get(text.partition(" ")[0], "") if column in ("verdict", "status") else ""
