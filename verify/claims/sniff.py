"""Telling a file of claims from any other Python file, without running it."""

import re
from pathlib import Path

_IMPORTS_VERIFY = re.compile(rb"^(?:\xef\xbb\xbf)?\s*(?:(?:from|import(?: [\w. ]+,)*) verify\b|from \.)", re.MULTILINE)
_DECORATES = re.compile(rb"^\s*@(?:\w+\.)*claim\b|^from verify import .*\bclaim as \w", re.MULTILINE)


def holds_claims(path: Path) -> bool:
    try:
        source = path.read_bytes()
    except OSError:
        return False
    return b"claim" in source and bool(_DECORATES.search(source) and _IMPORTS_VERIFY.search(source))
