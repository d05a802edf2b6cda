"""The cells that Calamine reads wrongly, as empty or as 0: errors, formulas without a value, and merged cells."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from verify.formats.tables import SPREADSHEET_ERROR, UNCOMPUTED
from verify.kernel.errors import InvalidInput
from verify.output.stored import MAX_FILE_BYTES

# The types of the records of an .xlsb file that matter here, from Microsoft's [MS-XLSB].
_ROW, _ERROR_CELL, _ERROR_FORMULA, _SHEET, _MERGE = 0, 3, 11, 156, 176


class Patch(NamedTuple):
    """A block of cells that all hold the text of a `fault`. With no fault, they are merged into the first."""

    rows: range
    columns: range
    fault: str | None = None


def finder(content: bytes) -> Callable[[bytes, str], Iterator[Patch]]:
    """What finds the patches of a sheet. It goes by the content, as Calamine does, since endings are often wrong."""
    if not content.startswith(b"PK"):
        return _of_xls
    with ZipFile(io.BytesIO(content)) as archive:
        sizes = {part.filename: part.file_size for part in archive.infolist()}
    if sizes.get("content.xml", 0) > MAX_FILE_BYTES:
        raise InvalidInput(f"it unpacks to more than {MAX_FILE_BYTES:,} bytes. Save it as CSV.")
    return of_ods if "content.xml" in sizes else _of_xlsb if "xl/workbook.bin" in sizes else _of_xlsx


def merged(top: int, bottom: int, left: int, right: int) -> Patch:
    return Patch(range(top, bottom + 1), range(left, right + 1))


def _fault(row: int, column: int, text: str) -> Patch:
    return Patch(range(row, row + 1), range(column, column + 1), text)


def _of_xlsx(content: bytes, sheet: str) -> Iterator[Patch]:
    """XlsxWriter saves each formula with the value 0, and asks the next program to compute them all."""
    from openpyxl import load_workbook

    def cells(data_only: bool) -> Iterator[Any]:
        read = load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)[sheet]
        read.reset_dimensions()  # some programs write wrong ones
        return (cell for row in read.iter_rows() for cell in row)

    settings = _part(content, "xl/workbook.xml")  # openpyxl would give its own default for a missing setting
    has_placeholders = re.search(rb"""fullCalcOnLoad=["'](1|true)|calcOnSave=["'](0|false)""", settings)
    for saved, written in zip(cells(True), cells(False), strict=True):
        if saved.data_type == "e":
            yield _fault(saved.row - 1, saved.column - 1, saved.value or "#VALUE!")
        elif written.data_type == "f":
            is_missing = saved.value is None and saved.data_type != "str"
            if is_missing or (has_placeholders and saved.data_type == "n" and saved.value == 0):
                yield _fault(saved.row - 1, saved.column - 1, UNCOMPUTED)


def _of_xls(content: bytes, sheet: str) -> Iterator[Patch]:
    """xlwt saves each formula with empty text as its value, which a blank cell does not have."""
    import xlrd

    read = xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), ragged_rows=True).sheet_by_name(sheet)
    for row, cells in enumerate(read.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                yield _fault(row, column, _error_text(cell.value))
            elif cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
                yield _fault(row, column, UNCOMPUTED)


def _of_xlsb(content: bytes, sheet: str) -> Iterator[Patch]:
    sheets = (_texts(body[8:]) for kind, body in _records(_part(content, "xl/workbook.bin")) if kind == _SHEET)
    relation = next(relation for relation, name in sheets if name == sheet)
    relations = ElementTree.fromstring(_part(content, "xl/_rels/workbook.bin.rels"))
    target, row = next(one.attrib["Target"] for one in relations if one.get("Id") == relation), 0
    for kind, body in _records(_part(content, f"xl/{target}")):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", body)
        elif kind in (_ERROR_CELL, _ERROR_FORMULA):
            column, code = struct.unpack_from("<I4xB", body)
            yield _fault(row, column, _error_text(code))
        elif kind == _MERGE:
            yield merged(*struct.unpack_from("<4I", body))


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record starts with its type and its length, seven bits to a byte."""
    stream = io.BytesIO(part)

    def number() -> int:
        value = 0
        for shift in range(0, 28, 7):
            (byte,) = stream.read(1)
            value |= (byte & 127) << shift
            if byte < 128:
                break
        return value

    while stream.tell() < len(part):
        yield number(), stream.read(number())


def _texts(body: bytes) -> Iterator[str]:
    while body:
        end = 4 + 2 * int.from_bytes(body[:4], "little")
        yield body[4:end].decode("utf-16-le")
        body = body[end:]


def _error_text(code: int) -> str:
    from xlrd import error_text_from_code

    return str(error_text_from_code.get(code, "#VALUE!"))


def of_ods(content: bytes, sheet: str) -> Iterator[Patch]:
    tables = ElementTree.fromstring(_part(content, "content.xml")).iterfind(".//{*}table")
    table, top = next(one for one in tables if _ods(one, "table", "name") == sheet), 0
    covers = table.find(".//{*}covered-table-cell") is not None
    for row in table.iterfind(".//{*}table-row"):
        height, left = _count(row, "rows-repeated"), 0
        for cell in row:
            width, down, across = (_count(cell, x) for x in ("columns-repeated", "rows-spanned", "columns-spanned"))
            if fault := _ods_fault(cell):
                yield Patch(range(top, top + height), range(left, left + width), fault)
            if not covers and (down > 1 or across == 0):
                raise InvalidInput(
                    f"line {top + 1} has a merged cell whose extent is not saved properly, as pandas writes them in "
                    ".ods files. Save it with merge_cells=False, or as .xlsx."
                )
            if covers and down * across > 1:
                yield Patch(range(top, top + height + down - 1), range(left, left + width + across - 1))
            left += width
        top += height


def _ods_fault(cell: ElementTree.Element) -> str | None:
    """Programs mark an error in different ways, and some not at all, but each shows its text."""
    shown = "".join(text for line in cell.iterfind("{*}p") for text in line.itertext())
    if SPREADSHEET_ERROR.fullmatch(shown):
        return shown
    if any(key.endswith("}value-type") and kind == "error" for key, kind in cell.items()):
        return "#VALUE!"
    values = (_ods(cell, "office", name) for name in ("value", "string-value", "boolean-value"))
    return UNCOMPUTED if _ods(cell, "table", "formula") and not len(cell) and set(values) == {None} else None


def _ods(element: ElementTree.Element, space: str, attribute: str) -> str | None:
    return element.get(f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}{attribute}")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(_ods(element, "table", f"number-{what}") or 1)


def _part(content: bytes, name: str) -> bytes:
    with ZipFile(io.BytesIO(content)) as archive:
        return archive.read(name)
