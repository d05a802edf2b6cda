"""Tables, from CSV files, workbooks and DataFrames: rows under a header, and bare matrices."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from verify.formats.comments import Setting, commented_out, settings_in
from verify.formats.fields import IGNORED, RETURN_FIELDS, SECOND_CHOICES, USUAL, Columns, Headings, name, naming, plain
from verify.formats.keys import note_unread
from verify.formats.spelling import Spelling, is_usual
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact

MAX_LINES = 5_000_000
MAX_TITLE_ROWS = 50
UNCOMPUTED = "#UNCOMPUTED!"
"""Stands for a workbook's formula that was saved without its value."""

Line: TypeAlias = tuple[int, list[str]]

SPREADSHEET_ERROR = re.compile(
    r"#[¡¿]?[^\W\da-z_][^\sa-z]*[!?]|#(?:N/[ABD]|NV|Н/Д|GETTING_DATA)|(?:Err|Fehler) ?: ?\d{3}"
)
"""Such as #DIV/0!, also in other languages, and LibreOffice's Err:502."""

_COMMENT = re.compile(rf"(?!(?:##+|{SPREADSHEET_ERROR.pattern})$)#")  # a column that is too narrow shows ####
_ERROR_MARKS = ("#", "Err", "Fehler")
_NUMERIC = ("probability", "reward", "step", "discount", *RETURN_FIELDS)
_TIMES = ("t", "h", "time", "timestep", "stage", "period", "epoch")
_LABEL = re.compile(
    r"(?i)(?:id)?(?:name|label|function|point|pair|state|action)?[ _]?(?:id|idx|index|name)?|.*[ _.](?:id|idx|index)"
    r"|unnamed: \d+|level_\d"
)
_COUNTER = re.compile(r"(?i)(?:\w+[ _])?(?:row|item|sample|no|nr|number)\.?|[ins]")


class DataTable(NamedTuple):
    text: str
    delimiter: str | None = None
    headed: bool = False
    """Whether the first line is known to be a header, even if it holds numbers."""


def from_frame(frame: Any, index: bool = True) -> DataTable:
    """pandas keeps the state 1 as 1.0 in a column with gaps, or one that came from an array."""
    text = frame.to_csv(index=index, float_format=lambda x: str(x).removesuffix(".0"))
    return DataTable(text, ",", headed=True)


def has_columns(table: DataTable, required: tuple[str, ...], headings: Headings = USUAL) -> bool:
    return set(required) <= {headings[cell] for cell in _header(table, required, headings)[1][1]}


def read_columns(
    table: DataTable,
    required: tuple[str, ...],
    optional: tuple[str, ...],
    notes: list[str],
    headings: Headings = USUAL,
    states: Collection[str] = (),
) -> tuple[Columns, list[Setting]]:
    """The cells below the header, and what the other lines set.

    `states` are those that the table is known to be about.
    """
    if max(table.text.count("\n"), table.text.count("\r")) > MAX_LINES:
        raise InvalidInput(f"the file has more than the limit of {MAX_LINES:,} lines.")
    delimiter, (first, header) = _header(table, required, headings)
    with naming(f"line {first}"):
        columns = _columns(header, required, optional, headings, notes)
    width = _width(header)
    unheaded = [n for n in range(min(columns.values()), width) if not header[n]]
    lines = [line for line in _lines(table.text, delimiter) if line[1] != header]
    body, settings = _without_remarks(lines, first, len(required), columns, states, notes)
    del lines
    has_errors = any(mark in table.text for mark in _ERROR_MARKS)
    for number, cells in body:
        if any(cells[width:]) or (unheaded and any(cells[n] for n in unheaded if n < len(cells))):
            raise InvalidInput(
                f"line {number} has more cells than the header. If a cell holds {delimiter!r}, put it in quotes."
            )
        if has_errors:
            _refuse_errors(number, (cells[n] for n in columns.values() if n < len(cells)))
    found = Columns(
        {field: [cells[n] or None if n < len(cells) else None for _, cells in body] for field, n in columns.items()}
    )
    found["place"], numeric = [f"line {number}" for number, _ in body], [field for field in _NUMERIC if field in found]
    del body
    unusual = [(field, n) for field in numeric for n, cell in enumerate(found[field]) if cell and not is_usual(cell)]
    if unusual:
        spelling = Spelling((cell for field in numeric for cell in found[field] if cell), delimiter)
        for field, n in unusual:
            with naming(found["place"][n]):
                found[field][n] = spelling(found[field][n], small=field == "probability")
    return found, settings


def _without_remarks(
    lines: list[Line], header: int, least: int, columns: dict[str, int], states: Collection[str], notes: list[str]
) -> tuple[list[Line], list[Setting]]:
    """The lines that are neither titles nor comments, and what those set. A full row has at least `least` cells."""
    body, remarks = [line for line in lines if line[0] > header], [line for line in lines if line[0] < header]
    if any(cells[0].startswith("#") for _, cells in body):
        full = {number: cells for number, cells in body if _width(cells) >= least}
        first_cells = {cells[0] for cells in full.values()}
        entered = {cells[columns["next"]] for cells in full.values() if 0 < columns.get("next", 0) < len(cells)}
        marks = set(filter(_COMMENT.match, commented_out(first_cells, {*states, *filter(_is_one_word, entered)})))
        comments = {n: cells for n, cells in body if cells[0].startswith("#") and (n not in full or cells[0] in marks)}
        for number, cells in comments.items():
            if any("\n" in cell or "\r" in cell for cell in cells[1:]):
                raise InvalidInput(f"line {number} is a comment, but a quote in it takes in the next line. Remove it.")
            if number not in full or not any(map(_looks_numeric, cells[1:])):
                remarks.append((number, cells))
            elif columns["state"] == 0 and cells[0][1:] not in first_cells and _is_one_word(cells[0]):
                notes.append(f"Line {number} starts with #, so it is a comment, and {cells[0]!r} is not a state.")
        body = [line for line in body if line[0] not in comments]
    return body, [setting for line in remarks for setting in settings_in(*line)]


def _is_one_word(cell: str) -> bool:
    return " " not in cell


def read_matrix(table: DataTable, most: int, pairs: Sequence[tuple[str, str]] = ()) -> list[list[str]]:
    """A matrix of at most `most` numbers, without its title, its header and its columns of labels.

    Rows that are labelled with these `pairs` of a state and an action are put in their order.
    """
    text = table.text
    if len(list(islice(re.finditer(r"[^\s,;|]+", text), 4 * most + 1))) > 4 * most:
        raise InvalidInput(f"the matrix has more than the limit of {most:,} numbers.")
    last = next((line for line in reversed(text.splitlines()) if re.search(r"\d", line) and line[0] != "#"), "")
    delimiter = table.delimiter or _delimiter(last)
    lines = [line for line in _lines(text, delimiter) if not _COMMENT.match(line[1][0])]
    spelling = Spelling((cell for _, cells in lines for cell in cells), delimiter)
    titles = 1 if table.headed else _title_rows([cells for _, cells in lines])
    if not (body := lines[titles:]):
        raise InvalidInput("the file has no row of numbers.")
    width = _width(body[0][1])
    header = lines[titles - 1][1] if titles and _width(lines[titles - 1][1]) >= width else []
    width = max(width, _width(header)) if len(header) == len(body[0][1]) else width
    for number, cells in body:
        if len(cells) < width or _width(cells) > width:
            raise InvalidInput(f"line {number} has {_width(cells)} cells, but line {body[0][0]} has {width}.")
        if "total" in map(str.casefold, cells):
            raise InvalidInput(f"line {number} is a total, not a row of the matrix. Delete it.")

    counted = bool(header) and width > 1 and _counts([cells[0] for _, cells in body])

    def is_label(n: int) -> bool:
        if header and width > 1 and _LABEL.fullmatch(header[n]) and (header[n] or n == 0):
            return True
        if counted and n == 0 and len(body) > 2 and _COUNTER.fullmatch(header[0]):
            return True
        column = (cells[n] for _, cells in body)
        words = (cell and not _looks_numeric(cell) and not SPREADSHEET_ERROR.fullmatch(cell) for cell in column)
        return bool(header or n == 0) and all(words)

    columns, matrix = [n for n in range(width) if not is_label(n)], []
    if counted and len(columns) == width and len(body) > 2:
        stem, beside = (re.sub(r"\d+", "", plain(heading)) for heading in header[:2])
        if stem not in (beside, "x"):
            raise InvalidInput(f"the column {header[0]!r} counts the rows. Head it id to skip it, or x to keep it.")
    fields = [USUAL[heading] for heading in header]
    if pairs and "state" in fields and "action" in fields:
        by_pair = {(name(line[1][fields.index("state")]), name(line[1][fields.index("action")])): line for line in body}
        if len(body) == len(pairs) and by_pair.keys() != set(pairs):
            raise InvalidInput(
                f"no row is labelled with the MDP's state and action {min(set(pairs) - by_pair.keys())}."
            )
        body = [by_pair[pair] for pair in pairs] if len(body) == len(pairs) else body
    for number, cells in body:
        _refuse_errors(number, (cells[n] for n in columns))
        with naming(f"line {number}"):
            matrix.append([str(exact(spelling(cells[n]))) for n in columns])
    return matrix


def _refuse_errors(number: int, cells: Iterable[str]) -> None:
    """Else one would pass for the name of a state."""
    for cell in cells:
        if cell == UNCOMPUTED:
            raise InvalidInput(
                f"line {number} has a formula with no value. "
                "Open the file in a spreadsheet, recalculate it, and save it as .xlsx."
            )
        if cell.startswith(_ERROR_MARKS) and SPREADSHEET_ERROR.fullmatch(cell):
            raise InvalidInput(f"line {number} has the spreadsheet error {cell!r}.")


def _width(cells: list[str]) -> int:
    return max(n for n, cell in enumerate(cells, 1) if cell)


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    """The rows that are not blank, each with the line on which it starts."""
    reader, number = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"line {number}: {error}. Is a quote left open?") from None


def _delimiter(line: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;|, ")  # beside the first three, a comma is a decimal mark
    with suppress(csv.Error):  # a single column has none
        bare = re.sub(r"\s*+([,;|])\s*", r"\1", re.sub(r'"[^"]*"|\([^()]*\)|\'', "x", line[:10_000]).strip())
        return sniffer.sniff(bare, "".join(sniffer.preferred)).delimiter
    return ","


def _header(table: DataTable, required: tuple[str, ...], headings: Headings) -> tuple[str, Line]:
    """The delimiter, and the first line that names the most of the required fields."""
    candidates = []
    for number, line in islice(enumerate(io.StringIO(table.text[:100_000], newline=""), 1), 20 * MAX_TITLE_ROWS):
        if re.search(r"[^\W\d]", line) or table.headed:
            delimiter = table.delimiter or _delimiter(
                re.sub(r"^((?:\W*+\w++){5}\W*).*", r"\1", line)
            )  # a remark may follow
            candidates += [(delimiter, (number, cells)) for _, cells in _lines(line, delimiter)]
        if len(candidates) >= MAX_TITLE_ROWS:
            break

    def fit(candidate: tuple[str, Line]) -> tuple[int, bool]:
        cells = candidate[1][1]
        is_comment = cells[0].startswith("#") and cells[0] != "#"  # numpy.savetxt writes its header as one
        return len({headings[cell] for cell in cells}.intersection(required)), not is_comment

    return max(candidates, key=fit, default=(",", (1, [])))


def _columns(
    header: list[str], required: tuple[str, ...], optional: tuple[str, ...], headings: Headings, notes: list[str]
) -> dict[str, int]:
    headings.require_own(header)
    columns: dict[str, int] = {}
    # A column "source" or "state_id" gives way to "state".
    second = [plain(heading) in SECOND_CHOICES for heading in header]
    for n, heading in sorted(enumerate(header), key=lambda cell: second[cell[0]]):
        if (field := headings[heading]) in required + optional and field not in columns:
            columns[field] = n
        elif field in columns and second[n] == second[columns[field]]:
            raise InvalidInput(f"the header has two columns for {field!r}: {header[columns[field]]!r} and {heading!r}.")
    if missing := [field for field in required if field not in columns]:
        cause = f"the header has no column {missing[0]!r}" if columns else "no header was found"
        advice = f" Or give --columns {missing[0]}=HEADING; in Python, columns=." * ("next" in required)
        advice += " A reward is minus a cost." * ("cost" in map(plain, header))
        raise InvalidInput(f"{cause}. It must name the columns {', '.join(required)}.{advice}")
    others = [cell for n, cell in enumerate(header) if cell and n not in columns.values() and headings[cell] != IGNORED]
    if timed := [cell for cell in others if plain(cell) in _TIMES and "step" not in columns]:
        raise InvalidInput(f"{timed[0]!r} may be the step. Name it step, or else give --columns ignore={timed[0]}.")
    absent = [field for field in optional if field not in (*columns, "model", "discount")]
    note_unread("columns", others, absent, notes, "Give --columns FIELD={0}, or --columns ignore={0}")
    return columns


def _looks_numeric(cell: str) -> bool:
    return bool(re.fullmatch(r"(?i)['−–+-]?(?:[.,]?\d[\d\s.,'’/e%+-]*|nan|inf)", cell))


def _counts(cells: list[str]) -> bool:
    return cells[:1] in (["0"], ["1"]) and cells == [str(int(cells[0]) + n) for n in range(len(cells))]


def _title_rows(rows: list[list[str]]) -> int:
    """Words, and then perhaps pandas' numbered columns: after the heading of an index, or above its 1.0 and 0.0."""
    words = next((n for n, cells in enumerate(rows) if any(map(_looks_numeric, cells))), len(rows))
    first, below = next(iter(rows[words:]), [""]), [cell for cells in rows[words + 1 :] for cell in cells]
    if _LABEL.fullmatch(first[0]) and _counts(first[1:]):
        return words + 1
    floats = all("." in cell or "e" in cell for cell in below) and any(cell.endswith(".0") for cell in below)
    return words + (not words and first[0] == "0" and _counts(first) and floats)
