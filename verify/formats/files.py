"""Opening a user's file, whatever its format. Nothing is ever unpickled."""

import io
import json
import math
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from verify.formats.keys import part_named
from verify.formats.tables import DataTable
from verify.formats.workbooks import WORKBOOKS, read_sheet
from verify.kernel.errors import InvalidInput
from verify.output.stored import MAX_FILE_BYTES, parse_json, read_bytes, require_format

MAX_MDP_BYTES = 500_000_000
MAX_NESTING = 32
MAX_ARRAY_ENTRIES = 50_000_000

_BINARY = {
    b"PK\x03\x04": "a workbook or another zip archive. Give it its own ending, such as .xlsx or .npz",
    b"\xd0\xcf\x11\xe0": "a workbook. Give it the ending .xls",
    b"\x93NUMPY": "a single NumPy array",
    b"\x1f\x8b": "compressed. Unpack it",
    **{bytes([0x80, protocol]): "a pickle, which could run code and is never read" for protocol in range(2, 6)},
}
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


def with_options(source: str | os.PathLike[str], *names: str) -> tuple[Path, dict[str, str]]:
    """
    >>> with_options("book.xlsx:sheet=Grid 2:radius=1", "sheet", "radius")[1]
    {'sheet': 'Grid 2', 'radius': '1'}
    """
    file, *parts = re.split(f":({'|'.join(names)})=", os.fspath(source))
    if len(options := dict(zip(parts[::2], parts[1::2], strict=True))) < len(parts) / 2:
        raise InvalidInput("an option is given twice.")
    return Path(file), options


def read_file(
    path: Path,
    notes: list[str],
    sheet: str | None = None,
    fits: Callable[[DataTable], bool] = bool,
    most: int = MAX_ARRAY_ENTRIES,
    called: Callable[[str], str] = str,
    most_bytes: int = MAX_FILE_BYTES,
) -> Any:
    """A table, an array of at most `most` entries, arrays by name, or JSON. Of a workbook, the sheet that `fits`.

    `called` gives the usual name for that of an array.
    """
    suffix = path.suffix.lower()
    content = read_bytes(path, MAX_FILE_BYTES if suffix in WORKBOOKS else most_bytes)
    if suffix in WORKBOOKS:
        with _library_errors(suffix):
            return read_sheet(content, sheet, fits, notes)
    if sheet is not None:
        raise InvalidInput("only a workbook has sheets.")
    if suffix in (".npy", ".npz", ".mat"):
        with _library_errors(suffix):
            file = io.BytesIO(content)
            return _npy(file, most) if suffix == ".npy" else (_npz if suffix == ".npz" else _mat)(file, most, called)
    text = _text(content)
    is_json = suffix == ".json" or (suffix not in (".csv", ".tsv") and text.lstrip().startswith(("{", "[")))
    return _json(text) if is_json else DataTable(text)


def read_text(path: Path) -> str:
    """Of an MDP's file. A companion with nothing to say may be empty."""
    return _text(content) if (content := read_bytes(path, MAX_MDP_BYTES)).strip() else ""


def require_entries(entries: int, most: int = MAX_ARRAY_ENTRIES) -> None:
    if entries > most:
        raise InvalidInput(f"an array has {entries:,} entries; the limit is {most:,}.")


def _text(content: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # it goes by the order given, where others guess from a few accents

    for magic, what in _BINARY.items():
        if content.startswith(magic):
            raise InvalidInput(f"the file is {what}.")
    if not content.strip(b"\xef\xbb\xbf\xff\xfe"):
        raise InvalidInput("the file is empty.")
    text = UnicodeDammit(content, user_encodings=[json.detect_encoding(content), "cp1252", "latin-1"]).unicode_markup
    if not text or not text.strip():
        raise InvalidInput("the file is empty.")
    if "\0" in text:
        raise InvalidInput("the file is not text.")
    return text.lstrip("\ufeff")


def _json(text: str) -> Any:
    depth = 0
    for bracket in re.finditer(r"[][{}]", _STRING.sub("", text)):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MAX_NESTING:
            raise InvalidInput(f"the JSON is nested too deeply: the limit is {MAX_NESTING} levels.")
    if isinstance(data := parse_json(text, decimals=True), dict):
        if isinstance(data.get("format"), str | Decimal) and re.fullmatch(r"\d{1,9}(\.0+)?", str(data["format"])):
            data["format"] = int(Decimal(data["format"]))
        require_format(data)
    _add_places(data.get("transitions") if isinstance(data, dict) else data, text)
    return data


def _add_places(rows: Any, text: str) -> None:
    """Tell each row its line, for messages."""
    starts = [found.start() for found in re.finditer(r'"state"\s*:', text)]
    if isinstance(rows, list) and len(starts) == len(rows) and all(isinstance(row, dict) for row in rows):
        line = 1
        for number, (row, before, start) in enumerate(zip(rows, [0, *starts], starts, strict=False), 1):
            line += text.count("\n", before, start)
            row["place"] = f"entry {number}, line {line}"


def _npy(file: IO[bytes], most: int) -> Any:
    """The header is checked first, as a small compressed file can hold a huge array."""
    from numpy.lib import format as npy

    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InvalidInput("it holds pickled objects, which could run code and are never read. Save arrays of numbers.")
    require_entries(math.prod(shape) * max(1, dtype.itemsize // 8), most)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _npz(file: IO[bytes], most: int, called: Callable[[str], str]) -> dict[str, Any]:
    """An array whose name means nothing is listed, but not opened."""
    with zipfile.ZipFile(file) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        if not any(part_named(called(key)) in ("P", "next", "transitions") for key in members):
            raise InvalidInput(
                f"it has {', '.join(members) or 'nothing'}, but no P. Save with numpy.savez(file, P=P, R=R), "
                "or name the keys with --columns P=KEY,R=KEY."
            )
        return {
            key: _npy(archive.open(member), most) if part_named(called(key)) else ... for key, member in members.items()
        }


def _mat(file: Any, most: int, called: Callable[[str], str]) -> dict[str, Any]:
    from verify.formats import matlab

    if file.getvalue().startswith((b"# Created by Octave", b"# name:", b"Octave-1-", b"\x89HDF")):
        raise InvalidInput("it is in one of Octave's own formats. In Octave, save it with -v7: save -v7 FILE.mat P R")
    require_entries(matlab.largest_array(file), most)
    return matlab.variables(file, called)


@contextmanager
def _library_errors(suffix: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InvalidInput:
        raise
    except NotImplementedError as error:
        advice = "In MATLAB, save it with -v7" if suffix == ".mat" else error
        raise InvalidInput(f"this version of {suffix} files is not read. {advice}.") from None
    except Exception as error:  # each library raises its own on a damaged file
        advice = " In MATLAB or Octave, save it with -v7." if suffix == ".mat" else ""
        raise InvalidInput(f"not a readable {suffix} file ({error}).{advice}") from None
