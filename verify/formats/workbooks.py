"""The sheet of a workbook that holds the table."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import Any

from verify.formats import cell_patches
from verify.formats.cell_patches import Patch
from verify.formats.tables import DataTable
from verify.kernel.errors import InvalidInput

MAX_FAULTS = 1_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_sheet(content: bytes, sheet: str | None, fits: Callable[[DataTable], bool], notes: list[str]) -> DataTable:
    from python_calamine import CalamineWorkbook

    find_patches = cell_patches.finder(content)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet not in (None, *book.sheet_names):
        raise InvalidInput(f"there is no sheet {sheet!r}. The sheets are {', '.join(book.sheet_names)}.")
    names = [sheet] if sheet else book.sheet_names
    cells = {name: rows for name in names if (rows := book.get_sheet_by_name(name).to_python(skip_empty_area=False))}
    if not (fitting := [name for name, rows in cells.items() if fits(_table(rows))] or list(cells)):
        raise InvalidInput("the workbook is empty.")
    if len(fitting) > 1:
        raise InvalidInput(f"it has the sheets {', '.join(fitting)}. Choose one, as in FILE:sheet={fitting[0]}.")
    rows = cells.pop(fitting[0])
    notes += [f"These sheets are not read: {', '.join(map(repr, cells))}."] * bool(cells)
    patches = list(find_patches(content, fitting[0]))
    if find_patches is not cell_patches.of_ods:  # which finds the merged cells too, as Calamine cannot
        for (top, left), (bottom, right) in book.get_sheet_by_name(fitting[0]).merged_cell_ranges or ():
            patches.append(cell_patches.merged(top, bottom, left, right))
    _mark_faults(rows, [patch for patch in patches if patch.fault])
    _fill_merged(rows, (patch for patch in patches if not patch.fault))
    return _table(rows)


def _mark_faults(rows: list[list[Any]], faults: list[Patch]) -> None:
    if sum(len(patch.rows) * len(patch.columns) for patch in faults) > MAX_FAULTS:
        raise InvalidInput(f"more than {MAX_FAULTS:,} cells hold errors or formulas with no value.")
    for patch in faults:
        rows += [[] for _ in range(patch.rows.stop - len(rows))]
        for row in rows[patch.rows.start : patch.rows.stop]:
            _put(row, patch.columns, patch.fault)


def _fill_merged(rows: list[list[Any]], merges: Iterable[Patch]) -> None:
    """A merged cell's value holds wherever it reaches, except in a row with nothing else, such as a title."""
    filled = [sum(cell != "" for cell in row) for row in rows]
    for down, across, _ in merges:
        for value in rows[down.start][across.start : across.start + 1] if down.start < len(rows) else ():
            for n in range(down.start, min(down.stop, len(rows))):
                if filled[n] > (n == down.start):
                    _put(rows[n], across, value)


def _put(row: list[Any], columns: range, value: object) -> None:
    row += [""] * (columns.stop - len(row))
    row[columns.start : columns.stop] = [value] * len(columns)


def _table(rows: list[list[Any]]) -> DataTable:
    """A workbook keeps the state 1 as 1.0."""
    text, margin = io.StringIO(), min((n for row in rows for n, x in enumerate(row) if x != ""), default=0)
    cells = ([str(x).removesuffix(".0") if isinstance(x, float) else x for x in row[margin:]] for row in rows)
    csv.writer(text).writerows(cells)
    return DataTable(text.getvalue(), ",")
