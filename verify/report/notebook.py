"""Exhibits as the output of a notebook's cell, which needs no script, file or style sheet."""

from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from verify.exhibits.model import Argument, Diagram, Exhibit, Formula, Grid, Group, Note, Plot, Table, Venn
from verify.report import latex, maths
from verify.report.diagram import diagram_svg
from verify.report.pictures import embedded
from verify.report.plots import plot_svg

# Plots and formulas are black, so a cell brings its own paper. Its classes keep MathJax off users' text.
_CELL = Markup(
    '<div class="bellman-verify tex2jax_ignore mathjax_ignore" '
    'style="background:#fff;color:#111;padding:.4em 1em;overflow-x:auto">{}</div>'
)
_ROW = Markup('<tr style="background:none;border-bottom:1px solid #ddd">{}</tr>')
_ENTRY = Markup('<{0} style="text-align:left;vertical-align:top;color:#111;padding:.2em 1em .2em 0">{1}</{0}>')


def cell(exhibits: Iterable[Exhibit], statement: str = "") -> str:
    """All text is escaped. Only the `statement` may have maths between dollar signs."""
    return str(_CELL.format((maths.prose(statement) if statement else Markup()) + _joined(exhibits)))


def _joined(exhibits: Iterable[Exhibit]) -> Markup:
    return Markup().join(map(_html, exhibits))


def _html(exhibit: Exhibit) -> Markup:
    match exhibit:
        case Note(text):
            return Markup('<p style="white-space:pre-wrap">{}</p>').format(text.strip())
        case Argument(title, lines, formula):
            source = Markup("<details><summary>LaTeX</summary><pre>{}</pre></details>").format(
                latex.proof(lines, formula)
            )
            return _titled(title, _cases(exhibit.outline(), exhibit.is_short) + source)
        case Formula(title, lines):
            return _titled(title, Markup("<br>").join(map(maths.displayed, lines)))
        case Table(title, columns, rows):
            return _titled(title, _table(columns, rows))
        case Grid(title, x_label, y_label, columns, labels, cells):
            rows = tuple((label, *(each.text for each in row)) for label, row in zip(labels, cells, strict=True))
            return _titled(title, _table((f"{y_label} \\ {x_label}", *columns), rows))
        case Plot(title):
            return _titled(title, Markup('<img alt="{}" src="{}">').format(title, embedded(plot_svg(exhibit))))
        case Diagram(title):
            return _titled(title, Markup(diagram_svg(exhibit)))
        case Group(title, inside, folded):
            group = Markup("<details{}><summary>{}</summary>{}</details>")
            return group.format("" if folded else " open", title, _joined(inside))
        case Venn(entries):
            rows = tuple(
                (one.sketch, *("yes" if has else "no" for has in (one.closed, one.unbiased))) for one in entries
            )
            return _table(("sketch", "closed", "unbiased"), rows)
    raise TypeError(f"a notebook cannot show a {type(exhibit).__name__}.")


def _cases(outline: list[tuple[str, list[Any]]], is_open: bool) -> Markup:
    case = Markup('<details{}><summary>{}</summary><div style="margin-left:1.5em">{}</div></details>')
    return Markup().join(
        case.format(" open" * is_open, line, _cases(under, is_open)) if under else Markup("<div>{}</div>").format(line)
        for line, under in outline
    )


def _titled(title: str, body: Markup) -> Markup:
    return Markup('<div style="margin:.8em 0"><div style="font-weight:600">{}</div>{}</div>').format(title, body)


def _table(columns: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> Markup:
    lines = [("th", columns)] * any(columns) + [("td", row) for row in rows]
    body = Markup().join(_ROW.format(Markup().join(_ENTRY.format(tag, x) for x in row)) for tag, row in lines)
    return Markup('<table style="border-collapse:collapse;margin:0;table-layout:auto">{}</table>').format(body)
