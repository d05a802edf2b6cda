"""Telling the files that verify wrote, in any release, from a user's. Only the former may be replaced."""

import json
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.output.files import require_writable

_FOOTER = re.compile(rb"<footer[^>]*>[^<]*bellman-verify \S+ \S+ python-flint ")
_JSON_START = re.compile(rb'\{\r?\n "format": \d+,')
_SWEEP_HEADER = re.compile(rb"format,learner,mdp,class,moments,radius,beta,delta,episodes,[\w,]*,error\r?\n")
_EXPORT_START = re.compile(rb"(\(\*|#) Written by bellman-verify\.")
_TRACE_COLUMNS = ("format", "seed", "run", "episodes", "regret")
_ANSWER_FIELDS = {
    "classify": "sketch discounted linear mixture_consistent closed homogeneous unbiased",
    "prove": "statement verdict scope witness repair",
    "supremum, infimum": "statement lower upper witness unbounded growing",
    "eluder": "class epsilon lower upper lower_scope upper_scope",
    "complete": "moments verdict scope residual distbc",
    "evaluate": "value value_bracket sketch brackets labels method",
    "plan": "objective value bracket ranges_over mean_optimal policy",
    "regret": "learner episodes regret learning_seconds notes",
    "sweep": "rows summary failed learning_seconds",
}


def require_replaceable(file: Path, is_own: Callable[[Path], bool]) -> None:
    """Refuse to write where something of the user's would be lost. An empty file, a pipe or a device loses nothing."""
    if file.is_dir():
        raise InvalidInput(f"{file} is a folder, where a file is to be written. Move it, or write elsewhere.")
    if file.is_file() and file.stat().st_size and not is_own(file):
        raise InvalidInput(f"{file} was not written by verify, and is left as it is. Move it, or write elsewhere.")
    if not file.exists():
        require_writable(file.parent)


def written_json(file: Path) -> dict[str, Any]:
    """The fields of a JSON file that is laid out as ours are. Any other file has none."""
    with suppress(ValueError, RecursionError):
        if file.is_file() and _JSON_START.match(content := file.read_bytes()):
            return dict(json.loads(content))
    return {}


def is_page(file: Path) -> bool:
    return file.is_file() and bool(_FOOTER.search(file.read_bytes()))


def is_answer(file: Path) -> bool:
    fields = written_json(file).keys()
    return any(fields >= set(own.split()) for own in _ANSWER_FIELDS.values())


def is_results(file: Path) -> bool:
    return written_json(file).keys() >= {"profile", "seed", "claims", "provenance"}


def is_certificate(file: Path) -> bool:
    return written_json(file).keys() >= {"statement", "verdict", "witness"}


def is_export(file: Path) -> bool:
    """A proof for a proof assistant, or the Makefile beside it."""
    return bool(_EXPORT_START.match(file.read_bytes()))


def is_sweep_table(file: Path) -> bool:
    return bool(_SWEEP_HEADER.match(file.read_bytes()))


def is_traces(file: Path) -> bool:
    if zipfile.is_zipfile(file):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            return archive.namelist()[: len(_TRACE_COLUMNS)] == [f"{name}.npy" for name in _TRACE_COLUMNS]
    return file.read_bytes().startswith(",".join(_TRACE_COLUMNS).encode())
