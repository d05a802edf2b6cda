"""A function whose source is lost, as under `exec` or on standard input. It cannot be made exact, so it can be
refuted only if it has no way to compute a float.
"""

import dis
import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.reading.source import enclosed_by
from verify.reading.vocabulary import rounding, word_for
from verify.theories.lemmas.lemma import assume

_WITHOUT_COUNTS = (abs, max, min, all, any, bool, sorted, zip, list, tuple, Fraction)
_CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT")


def may_round(function: FunctionType) -> bool:
    """It may if it holds a float, names unknown code, or both divides and has whole numbers to divide."""
    steps = list(_instructions(function.__code__))
    builtins = cast(Any, function).__builtins__
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    values = [function.__globals__.get(name, builtins.get(name)) for name in names]
    values += [
        *enclosed_by(function).values(),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]
    constants = [step.argval for step in steps if step.opname in _CONSTANT]
    if not all(map(_is_exact, values)) or any(map(_has_float, constants)) or "IMPORT_NAME" in {x.opname for x in steps}:
        return True
    pairs = [
        (type(before.argval) is int and before.opname in _CONSTANT, before, step) for before, step in pairwise(steps)
    ]
    divides = any(
        step.argrepr in ("/", "/=") or (step.argrepr in ("**", "**=") and not (is_whole and before.argval >= 0))
        for is_whole, before, step in pairs
        if step.opname == "BINARY_OP"
    )
    keeps = any(is_whole and step.opname.startswith(("STORE", "BUILD", "JUMP")) for is_whole, _, step in pairs)
    return divides and (keeps or tuple in map(type, constants) or any(map(_counts, values)))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        yield from _instructions(inner) if isinstance(inner, CodeType) else ()


def _has_float(constant: object) -> bool:
    if isinstance(constant, tuple | frozenset):
        return any(map(_has_float, constant))
    return isinstance(constant, complex) or (isinstance(constant, float) and not math.isinf(constant))


def _is_exact(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] == "verify"
    if isinstance(value, Real | Fraction | Distribution | int | str | None) or value is assume:
        return True
    divides = (("function", "/"), ("function", "**"), word_for(pow))
    return word_for(value) not in (None, *divides) and value not in rounding()


def _counts(value: object) -> bool:
    """Whether it is, or may give, one of Python's own whole numbers."""
    is_ours = (getattr(value, "__module__", None) or getattr(value, "__name__", "")).partition(".")[0] == "verify"
    return not (is_ours or isinstance(value, Fraction | str | None) or any(value is each for each in _WITHOUT_COUNTS))
