"""Numbers as spreadsheets spell them: 0,5 and 25 % and 1 200,5."""

import re
from collections.abc import Iterable

from verify.kernel.errors import InvalidInput

_PLAIN = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'", "⁄": "/"})
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_PERCENT = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+))")
is_usual = re.compile(r"-?[0-9]+(?:\.(?:[0-9]{4,}|[0-9]{1,2})(?:e[-+]?[0-9]+)?)?|-?0\.[0-9]+").fullmatch
"""Whether a number has only one reading, and needs no rewriting."""


class Spelling:
    """Rewrites the numbers of one table for `exact`. Its other cells settle whether 1,234 is above a thousand.

    >>> [Spelling(["0,5"], ";")(cell) for cell in ("1,234", "−1.200,5", "12,5 %")]
    ['1.234', '-1200.5', '12.5e-2']
    """

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        texts = {_tidied(cell)[0] for cell in set(cells)}
        self.marks = {
            found[1] for text in texts if (found := _DECIMAL.fullmatch(text)) and not _EITHER_WAY.fullmatch(text)
        }
        self.delimiter = delimiter

    def __call__(self, cell: str, *, small: bool = False) -> str:
        """`small` says that the number cannot be in the thousands."""
        text, percent = _tidied(cell)
        if found := _EITHER_WAY.fullmatch(text):
            text = text.replace(",", ".") if small or self._is_decimal(found[1], text) else text.replace(",", "")
        elif found := _GROUPED.fullmatch(text):
            text = found[1].replace(found[2], "") + (f".{found[4]}" if found[4] else "")
        elif _DECIMAL.fullmatch(text):
            text = text.replace(",", ".")
        if not percent:
            return text
        return f"{text}e-2" if _PERCENT.fullmatch(text) else cell

    def _is_decimal(self, mark: str, text: str) -> bool:
        if self.marks == {mark} or (mark == "." and self.delimiter != ";" and "," not in self.marks):
            return True
        if mark == "," and self.delimiter == "," and self.marks == {"."}:
            return False
        whole, part = text.split(mark)
        raise InvalidInput(f"{text!r} can be read in two ways. Write {whole}{part}, or {whole}{mark}{part}0.")


def _tidied(cell: str) -> tuple[str, bool]:
    """The number without its percent sign, and whether it had one. A leading ' keeps Excel from making 1/2 a date."""
    text = (cell if cell.isascii() else cell.translate(_PLAIN)).strip().removeprefix("'")
    return text.removesuffix("%").rstrip(), text.endswith("%")
