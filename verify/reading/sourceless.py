"""A function whose source is lost, as under `exec` or on standard input. It cannot be made exact, so it can be
refuted only if it has no way to compute a float.
"""

import dis
import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.reading.floats import has_floats
from verify.reading.questions import stand_in
from verify.reading.source import global_names, instructions, named_by
from verify.reading.vocabulary import is_among, rounding, word_for
from verify.theories.lemmas.lemma import assume

_WITHOUT_COUNTS = (abs, max, min, all, any, bool, sorted, zip, list, tuple, Fraction)
_CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST")
_TESTS = ("COMPARE_OP", "CONTAINS_OP", "IS_OP", "UNARY_NOT")
_TESTED = ("RETURN", "POP_JUMP", "JUMP", "COPY", "TO_BOOL", "PRECALL", "CALL", "YIELD")
"""After any other instruction, a truth value may be used as a whole number."""
_COUNTING = ("numerator", "denominator", "count", "index", "shape", "horizon", "get")


def may_round(function: FunctionType) -> bool:
    """It may if it holds a float, names unknown code, or both divides and has whole numbers to divide."""
    steps, values = list(instructions(function.__code__)), named_by(function)
    constants = [step.argval for step in steps if step.opname in _CONSTANT]
    if not all(map(_is_exact, values)) or any(map(_has_float, constants)):
        return True
    if any(step.opname in ("IMPORT_NAME", "STORE_GLOBAL") for step in steps):  # it may name anything
        return True
    # These may hand a whole number on as it is.
    passes_on = any(is_among(x, (max, min, abs)) for x in values) or CodeType in map(type, constants)
    keeps = any(
        (_is_whole(before) and (step.is_jump_target or step.opname.startswith(("STORE", "BUILD", "JUMP", "COPY"))))
        or (_is_whole(before) and passes_on and step.opname not in ("BINARY_OP", "COMPARE_OP"))
        or (_is_whole(before) and _is_whole(step))  # Python leaves a large power, as in 1/2**2000, until it runs
        or (before.opname in _TESTS and not step.opname.startswith(_TESTED))
        or (step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _COUNTING)
        for before, step in pairwise(steps)
    )
    has_fractions = any(x is Fraction or isinstance(x, Fraction) for x in values)
    if has_fractions and _divides(steps, ("**",)):  # a root of one is a float
        return True
    return _divides(steps) and (keeps or tuple in map(type, constants) or any(map(_counts, values)))


def may_round_on(function: FunctionType, arguments: Iterable[Any]) -> bool:
    """Whether it divides, and is given Python's own numbers. A lemma's arguments are exact ones."""
    return not all(map(_is_lifted, arguments)) and _divides(list(instructions(function.__code__)))


def with_checked_conditions(function: FunctionType) -> FunctionType:
    """A copy whose `all` and `any` refuse an item that is a generator. It has its own copy of the global names."""
    if not {"all", "any"} & global_names(function.__code__):
        return function
    names = {"all": stand_in(all), "any": stand_in(any)} | function.__globals__
    made = FunctionType(function.__code__, names, function.__name__, function.__defaults__, function.__closure__)
    made.__kwdefaults__ = function.__kwdefaults__
    return made


def _is_lifted(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_lifted, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int | float | Fraction | range)


def has_float_arithmetic(function: FunctionType) -> bool:
    """Whether it divides, or names a float or something that may give one."""
    steps, values = list(instructions(function.__code__)), named_by(function)
    gives_floats = (isinstance(x, float | ModuleType | FunctionType) or word_for(x) for x in values if not _is_exact(x))
    return _divides(steps) or any(_has_float(x.argval) for x in steps if x.opname in _CONSTANT) or any(gives_floats)


def _divides(steps: list[dis.Instruction], symbols: tuple[str, ...] = ("/", "**")) -> bool:
    return any(
        step.argrepr[0] == "/" or not (_is_whole(before) and before.argval >= 0)
        for before, step in pairwise(steps)
        if step.opname == "BINARY_OP" and step.argrepr.removesuffix("=") in symbols
    )


def _is_whole(step: dis.Instruction) -> bool:
    return step.opname in _CONSTANT and isinstance(step.argval, int)


def _has_float(constant: object) -> bool:
    if isinstance(constant, tuple | frozenset):
        return any(map(_has_float, constant))
    return isinstance(constant, complex) or (isinstance(constant, float) and not math.isinf(constant))


def _is_exact(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] == "verify"
    if isinstance(value, Real | Fraction | Distribution | int | str | None) or value is assume:
        return not has_floats(value)
    divides = (("function", "/"), ("function", "**"), word_for(pow))
    return word_for(value) not in (None, *divides) and value not in rounding()


def _counts(value: object) -> bool:
    """Whether it is, or may give, one of Python's own whole numbers."""
    is_ours = (getattr(value, "__module__", None) or getattr(value, "__name__", "")).partition(".")[0] == "verify"
    return not (is_ours or isinstance(value, Fraction | str | None) or is_among(value, _WITHOUT_COUNTS))
