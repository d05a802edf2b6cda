"""Reading back the JSON files that the package writes, and their format numbers."""

import json
import os
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import MAX_DIGITS

FORMAT = 1
"""Of every kind of file but certificates and results."""
MAX_FILE_BYTES = 100_000_000


class NewerFormat(InvalidInput):
    """A file written by a later release."""


def read_bytes(path: Path, most: int | None = None) -> bytes:
    most = most or MAX_FILE_BYTES
    try:
        with path.open("rb") as file:
            oversize = os.fstat(file.fileno()).st_size > most
            content = b"" if oversize else file.read(most + 1)
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}.") from None
    if oversize or len(content) > most:
        raise InvalidInput(f"{path}: the file is larger than the limit of {most // 10**6} MB.")
    return content


def read_json(path: Path, newest: int = FORMAT) -> dict[str, Any]:
    """A JSON object whose format is `newest` or an earlier one."""
    data = parse_json(read_bytes(path), f"{path}: ")
    if not isinstance(data, dict):
        raise InvalidInput(f"{path}: expected a JSON object, found {type(data).__name__}.")
    require_format(data, f"{path}: ", newest)
    return data


def parse_json(content: str | bytes, prefix: str = "", *, decimals: bool = False) -> Any:
    """A key given twice is refused: two readers could differ on which counts. `decimals` keeps numbers from floats."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InvalidInput(f"{prefix}an object has the key {repeated!r} twice.")
        return fields

    try:
        return json.loads(content, parse_float=Decimal if decimals else float, object_pairs_hook=without_repeats)
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput(f"{prefix}the JSON is nested too deeply.") from None
    except (json.JSONDecodeError, UnicodeError) as error:
        raise InvalidInput(f"{prefix}not valid JSON ({error}).") from None
    except (ValueError, ArithmeticError):
        raise InvalidInput(f"{prefix}a number has more than {MAX_DIGITS} digits.") from None


def require_format(data: dict[str, Any], prefix: str = "", newest: int = FORMAT) -> None:
    version = data.get("format", newest)
    if type(version) is not int or version < 1:
        raise InvalidInput(f"{prefix}the format is {version!r}, not a format number.")
    if version > newest:
        raise NewerFormat(
            f"{prefix}format {version} is newer than this release reads ({newest}). Upgrade bellman-verify."
        )
