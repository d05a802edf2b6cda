"""MATLAB's files, as mappings of arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import mat_struct

from verify.formats.keys import part_named

_CLASS_MATRICES = ("features", "values")


def largest_array(file: Any) -> int:
    """The entries of the largest dense variable, which is not loaded."""
    return max((math.prod(shape) for _, shape, kind in whosmat(file) if kind != "sparse"), default=0)


def variables(file: Any, called: Callable[[str], str]) -> dict[str, Any]:
    found = {key: value for key, value in loadmat(file, struct_as_record=False).items() if not key.startswith("__")}
    return {key: _plain(value, len(found) == 1 or _is_matrix(called(key)), called) for key, value in found.items()}


def _is_matrix(key: str) -> bool:
    return part_named(key) in ("P", "R", "next", "transitions") or key in _CLASS_MATRICES


def _plain(value: Any, is_matrix: bool, called: Callable[[str], str] = str) -> Any:
    """MATLAB gives a number or a vector two axes. They are dropped, except where one state or one action needs them."""
    if isinstance(value, mat_struct):
        return {
            key: _plain(item, _is_matrix(called(key)), called)
            for key, item in vars(value).items()
            if key != "_fieldnames"
        }
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype == object:
        if value.size == 1 and isinstance(value.item(), mat_struct):
            return _plain(value.item(), False, called)
        return [_cell(item, is_matrix) for item in np.atleast_1d(value.squeeze())]
    if value.ndim > 2 or (is_matrix and value.dtype.kind != "U"):
        return value
    return value.item() if value.size == 1 else value.squeeze()


def _cell(item: Any, in_matrix: bool) -> Any:
    """A cell of P or R is a square matrix, or a vector by state."""
    return _plain(item, in_matrix and len(set(getattr(item, "shape", ()))) == 1)
