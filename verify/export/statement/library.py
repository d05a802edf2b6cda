"""The named functions of a formula, on expressions. One that is not listed here cannot be exported."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NoReturn

from verify.export.statement import laws, sequences, tables
from verify.export.statement.domains import DOMAINS, Unknown
from verify.export.statement.effects import VALID
from verify.export.statement.laws import Law, as_law
from verify.export.statement.nodes import FALSE, Node, Unsupported, not_
from verify.export.statement.sequences import Items, Lazy
from verify.export.statement.tables import Indexed, Name
from verify.export.statement.values import (
    Symbolic,
    as_truth,
    compared,
    condition,
    explored,
    extreme_of,
    is_scalar,
    merge,
    require,
    resumed,
    symbolic,
    term_of,
)
from verify.kernel.distribution import Distribution
from verify.kernel.real import Constant, Rational, real
from verify.kernel.terms.arithmetic import COMPARISONS, OPERATORS
from verify.theories.lemmas import library
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.linear_algebra import NUMPY
from verify.theories.lemmas.tables import Table

_UNCHANGED = (
    *("abs", "round", "divmod", "slice", "dict", "floor", "ceil", "gcd", "isqrt", "reduce", "bisect_left"),
    *("bisect_right", "sorted", "first", "list", "tuple", "set", "with_item", "exact", "infinity", "decoded", "@"),
    *("Table", "perm", *NUMPY),
)
"""These see numbers only through arithmetic and comparisons, so the checker's own serve."""


def in_cases(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given, **named: resumed(*explored(lambda: function(*given, **named)))


def _exactly(function: Callable[..., Any]) -> Callable[..., Any]:
    """Arithmetic. Rationals are computed, and any other number stays as it is written."""

    def applied(*given: Any) -> Any:
        if all(map(is_scalar, given)):
            if not any(isinstance(x, Symbolic | Constant) for x in given):
                found = function(*given)
                if isinstance(found, int) or (isinstance(found, Rational) and found.raw.height_bits() < 1000):
                    return found
            return function(symbolic(given[0]), *given[1:])
        return function(*given)

    return applied


def _operator(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    return _exactly(lambda *given: (function if isinstance(given[0], Symbolic) else OPERATORS[name])(*given))


def _either(is_general: Callable[[Any], bool], general: Callable[..., Any], name: str) -> Callable[..., Any]:
    def applied(*given: Any, **named: Any) -> Any:
        if any(map(is_general, given)):
            return general(*given, **named)
        if name in library.LAZY:
            return Lazy(lambda: iter(library.LAZY[name](*given, **named)))
        return library.FUNCTIONS[name](*given, **named)

    return applied


def _over_keys(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *given, **named: function(*map(iterable, given), **named)


def iterable(value: Any) -> Any:
    return value.keys() if isinstance(value, Indexed) else value


def _item(container: Any, key: Any) -> Any:
    is_open = any(isinstance(part, Symbolic | Name) for part in (key if type(key) is tuple else (key,)))
    if is_open and isinstance(container, Table):
        return tables.as_indexed(container)[key]
    if isinstance(key, Symbolic) and isinstance(container, list | tuple | range | Array):
        return sequences.nth(list(container), sequences.position(len(container), key))
    if isinstance(key, slice) and isinstance(container, list | tuple | range):
        is_open = any(isinstance(end, Symbolic) for end in (key.start, key.stop))
        return sequences.as_items(container)[key] if is_open else container[key]
    return container[key]


def _attribute(value: Any, name: str) -> Any:
    value = as_law(value) if isinstance(value, Distribution) else value
    kinds: dict[Any, list[type]] = {Law: [Distribution], Indexed: [Table, Mapping]}
    for ours, theirs in kinds.items():
        if isinstance(value, ours) and any(name in library.ATTRIBUTES[kind] for kind in theirs):
            return getattr(value, name)
    return library.FUNCTIONS["attribute"](value, name)


def _extreme(name: str, *given: Any) -> Any:
    if all(map(is_scalar, given)):
        return extreme_of("Rmax" if name == "maximum" else "Rmin", given, "last")
    return library.FUNCTIONS[name](*given)


def _partial(function: Any, *given: Any, **named: Any) -> Any:
    if isinstance(function, Unknown) and not named and function.term(*map(term_of, given)).sort != "R":
        return Unknown(function.term(*map(term_of, given)))
    return partial(function, *given, **named)


def _error(_: str) -> NoReturn:
    require(VALID, FALSE)
    raise AssertionError


def _unshared(value: Any, only_rows: bool = False) -> Any:
    if isinstance(value, Items):
        raise Unsupported("it changes a list that may have another name")
    return library.FUNCTIONS["unshared"](value, only_rows)


def relation(a: Any, name: str, b: Any) -> Any:
    """One link of a chain of comparisons."""
    if is_scalar(a) and is_scalar(b) and name[0] in "<>=!":
        return as_truth(compared(a, name, b))
    if str in (type(a), type(b)) and (is_scalar(a) or is_scalar(b)):
        raise Unsupported("it compares a number with text")
    claim: Node | None = None
    if name in ("==", "!=") and Name in (type(a), type(b)):
        claim = a.equals(b) if isinstance(a, Name) else b.equals(a)
    if name in ("in", "not in") and isinstance(items := iterable(b), Items):
        claim = not_(condition(sequences.quantified(True, sequences.mapped(items, lambda x: relation(a, "!=", x)))))
    if claim is not None:
        return as_truth(claim if name in ("==", "in") else not_(claim))
    return in_cases(COMPARISONS[name])(a, b)


def _is_open(value: object) -> bool:
    return isinstance(value, Symbolic)


def _is_items(value: object) -> bool:
    return isinstance(value, Items)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: in_cases(library.FUNCTIONS[name]) for name in _UNCHANGED},
    **{name: _either(lambda _: False, list, name) for name in library.LAZY},
    **{name: _over_keys(_either(_is_items, function, name)) for name, function in sequences.FUNCTIONS.items()},
    **{
        name: _operator(name, getattr(operator, method))
        for name, method in zip(
            ("+", "-", "*", "/", "**", "//", "%", "negative"),
            ("add", "sub", "mul", "truediv", "pow", "floordiv", "mod", "neg"),
            strict=True,
        )
    },
    **{name: _exactly(library.FUNCTIONS[name]) for name in ("exp", "log", "sqrt")},
    **{name: partial(_extreme, name) for name in ("maximum", "minimum")},
    **DOMAINS,
    **laws.STATISTICS,
    "sum": partial(sequences.reduced, "sum"),
    "prod": partial(sequences.reduced, "prod"),
    "all": partial(sequences.quantified, True),
    "any": partial(sequences.quantified, False),
    "max": _over_keys(partial(sequences.best, "greatest")),
    "min": _over_keys(partial(sequences.best, "least")),
    "len": _over_keys(sequences.length),
    "comb": _either(_is_open, sequences.binomial, "comb"),
    "factorial": _either(_is_open, sequences.factorial, "factorial"),
    "int": _either(_is_open, lambda x: merge(compared(x, ">=", 0), math.floor(x), math.ceil(x)), "int"),
    "not": lambda x: as_truth(not_(condition(x))),
    "bool": lambda x: as_truth(condition(x)),
    "indicator": lambda x: Symbolic(term_of(found)) if _is_open(found := as_truth(condition(x))) else real(found),
    "item": _item,
    "attribute": _attribute,
    "partial": _partial,
    "functional": lambda function: function,
    "unshared": _unshared,
    "error": _error,
    "law": as_law,
    "Distribution": laws.distribution,
    "Distribution.point": laws.Point,
    "Distribution.mixture": laws.mixture,
    "bellman": tables.bellman,
    "greedy_bellman": tables.greedy_bellman,
    "largest_gap": tables.largest_gap,
}
