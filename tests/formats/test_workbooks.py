"""Merged cells, errors and formulas, in each format of workbook."""

import struct
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from verify import InvalidInput, evaluate, load_mdp
from verify.formats.classes import load_class

FIELDS = ["state", "action", "next", "probability", "reward"]
ERROR, FORMULA = object(), object()


def save_xlsx(path, rows, merges):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for top, bottom, left, right in merges:
            sheet.merge_range(top, left, bottom, right, "")
        for r, c, value in cells(rows):
            sheet.write(r, c, *{ERROR: ("=1/0", None, "#DIV/0!"), FORMULA: ("=2+3",)}.get(value, (value,)))


def save_xls(path, rows, merges):
    sheet = (book := xlwt.Workbook()).add_sheet("S", cell_overwrite_ok=True)
    for merge in merges:
        sheet.merge(*merge)
    for r, c, value in cells(rows):
        if value is ERROR:
            sheet.row(r).set_cell_error(c, "#DIV/0!")
        else:
            sheet.write(r, c, xlwt.Formula("2+3") if value is FORMULA else value)
    book.save(path)


def save_ods(path, rows, merges):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="S")
    spans = {(t, x): {"numberrowsspanned": b - t + 1, "numbercolumnsspanned": y - x + 1} for t, b, x, y in merges}
    for r, values in enumerate(rows):
        sheet.addElement(row := table.TableRow())
        for c, value in enumerate(values):
            if value is None or value is FORMULA:
                row.addElement(table.TableCell(formula="of:=2+3") if value else table.CoveredTableCell())
                continue
            own = {"formula": "of:=1/0", "stringvalue": ""} if value is ERROR else spans.get((r, c), {})
            row.addElement(cell := table.TableCell(valuetype="string", **own))
            cell.addElement(text.P(text="#DIV/0!" if value is ERROR else str(value)))
    book.spreadsheet.addElement(sheet)
    book.save(path)


def save_xlsb(path, rows, merges):
    """No library writes this format, so here are the fewest records that make a sheet."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def wide(string):
        return struct.pack("<I", len(string)) + string.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, len(rows) - 1, 0, max(map(len, rows)) - 1)) + record(145)
    for r, c, value in cells(rows):
        kind, body = (3, b"\x07") if value is ERROR else (6, wide(str(value)))
        sheet += record(0, struct.pack("<I13x", r)) + record(kind, struct.pack("<I4x", c) + body)
    sheet += record(146) + b"".join(record(176, struct.pack("<4I", *merge)) for merge in merges) + record(130)
    with zipfile.ZipFile(path, "w") as file:
        sheets = record(156, bytes(8) + wide("rId1") + wide("S"))
        file.writestr("xl/workbook.bin", sheets + record(144) + record(132))
        relation = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        file.writestr("_rels/.rels", relation.format("rId1", f"{kinds}/officeDocument", "xl/workbook.bin"))
        file.writestr("xl/_rels/workbook.bin.rels", relation.format("rId1", f"{kinds}/worksheet", "worksheets/a.bin"))
        file.writestr("xl/worksheets/a.bin", sheet)


def cells(rows):
    return ((r, c, value) for r, row in enumerate(rows) for c, value in enumerate(row) if value is not None)


SAVERS = {"xlsx": save_xlsx, "xls": save_xls, "ods": save_ods, "xlsb": save_xlsb}


@pytest.fixture(params=SAVERS)
def saved(request, tmp_path):
    def save(rows, *merges):
        SAVERS[request.param](path := str(tmp_path / f"m.{request.param}"), rows, merges)
        return path

    return save


def test_the_merged_index_of_a_frame(tmp_path):
    rows = [(step, "s", a, "s", 1, r) for step, a, r in [(1, "x", 1), (1, "y", 5), (2, "x", 1), (2, "v", 0)]]
    frame = pd.DataFrame(rows, columns=["step", *FIELDS]).set_index(["step", "action"])
    for name, merge in (("m.xlsx", True), ("m.ods", False)):
        frame.to_excel(path := str(tmp_path / name), merge_cells=merge)
        assert evaluate(path).value == 5 + 1
    frame.to_excel(path)  # pandas writes where each merge ends as its size
    with pytest.raises(InvalidInput, match="merge_cells=False"):
        load_mdp(path, 2)


def test_a_workbook_may_have_the_ending_of_another_format(saved, tmp_path):
    renamed = Path(saved([FIELDS, ["s", "a", "s", 1, 2]])).rename(tmp_path / "renamed.xls")
    assert evaluate(renamed, horizon=1).value == 2


def test_a_merged_cell_holds_in_every_row_and_column(saved):
    rows = [
        ["A title"],
        ["model", "state", "next", "action", "probability", "reward", "done"],
        ["A", "s", None, "x", 1, 1, "yes"],
        [None, None, None, "y", 1, 5, None],
        ["B", "s", "s", "x", 1, 7, None],
        [None, "s", "s", "z", 1, 9, None],
    ]
    path = saved(rows, (0, 0, 0, 6), (2, 3, 0, 0), (2, 3, 1, 2), (2, 3, 6, 6), (4, 9, 0, 0))
    found = [evaluate(path, horizon=2, model=model) for model in "AB"]
    assert [(one.value, list(one.notes)) for one in found] == [(5, []), (18, [])]


def test_merged_cells_in_a_policy_and_in_a_class(saved):
    mdp = [
        dict(zip(FIELDS, row, strict=True)) for s, t in ("ab", "ba") for row in [(s, "x", t, 1, 1), (s, "y", t, 1, 0)]
    ]
    rows = [["step", "state", "action"], [None, "a", "y"], [1, "b", "y"], [2, "a", "x"], [None, "b", "x"]]
    assert evaluate(mdp, policy=saved(rows, (3, 4, 0, 0)), horizon=2).value == 1
    assert load_class(saved([[1, 2], [None, 3]], (0, 1, 0, 0))) == load_class([[1, 2], [1, 3]])


@pytest.mark.parametrize("column", [2, 4, 5])
@pytest.mark.parametrize(
    ("saved", "cell", "complaint"),
    [
        *((kind, ERROR, "error '#DIV/0!'") for kind in SAVERS),
        *((kind, FORMULA, "formula with no value") for kind in ("xlsx", "xls", "ods")),
    ],
    indirect=["saved"],
)
def test_a_faulty_cell_is_refused_where_it_is_read(saved, column, cell, complaint):
    header, row = [*FIELDS, "done", "remark"], ["s", "a", "s", 1, 2, None, cell]
    assert evaluate(saved([header, row]), horizon=3).value == 6
    row[column] = cell
    with pytest.raises(InvalidInput, match=f"line 2 has .*{complaint}"):
        load_mdp(saved([header, row]), 3)


def test_a_formula_is_read_by_its_saved_value(tmp_path):
    save_xlsx(path := tmp_path / "m.xlsx", [FIELDS, ["s", "a", "s", 1, FORMULA]], [])
    with zipfile.ZipFile(path) as file:
        parts = {name: file.read(name) for name in file.namelist()}
    for old, new, expected in [(b"<v>0</v></c></row>", b"<v>5</v></c></row>", 5), (b' fullCalcOnLoad="1"', b"", 0)]:
        with zipfile.ZipFile(path, "w") as file:
            for name, part in parts.items():
                file.writestr(name, part.replace(old, new))
        assert evaluate(path, horizon=1).value == expected
