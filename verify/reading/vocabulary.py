"""The Python functions that a formula has words for."""

import heapq
import itertools
import math
import operator
import statistics
import sys
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import Any

from verify.kernel.formula import parse_one
from verify.kernel.terms.term import Term
from verify.theories.lemmas.library import AS_THEY_ARE, LAZY
from verify.theories.lemmas.linear_algebra import NUMPY

_RENAMED: dict[Any, str] = {
    all: "all",
    any: "any",
    bool: "bool",
    max: "max",
    min: "min",
    sorted: "sorted",
    range: "range",
    next: "first",
    set: "set",
    frozenset: "set",
    iter: "chain",
    Fraction: "exact",
    operator.add: "+",
    operator.sub: "-",
    operator.mul: "*",
    operator.truediv: "/",
    operator.pow: "**",
    operator.floordiv: "//",
    operator.mod: "%",
    operator.matmul: "@",
    operator.neg: "negative",
    operator.abs: "abs",
    math.comb: "comb",
    math.perm: "perm",
    math.factorial: "factorial",
    math.trunc: "int",
}
_RELATIONS = {operator.lt: "<", operator.le: "<=", operator.eq: "==", operator.ne: "!="}
_RELATIONS |= {operator.ge: ">=", operator.gt: ">"}

_ELEMENTARY = {
    **{name: f"{name}(a)" for name in ("sqrt", "exp", "log", "sin", "cos")},
    "log2": "log(a)/log(2)",
    "log10": "log(a)/log(10)",
    "log1p": "log(1 + a)",
    "expm1": "exp(a) - 1",
    "exp2": "2**a",
    "cbrt": "a**(1/3)",
    "fabs": "abs(a)",
    "hypot": "sqrt(a**2 + b**2)",
    "tan": "sin(a)/cos(a)",
    "cosh": "(exp(a) + exp(-a))/2",
    "sinh": "(exp(a) - exp(-a))/2",
    "tanh": "(exp(2*a) - 1)/(exp(2*a) + 1)",
}
_NUMPY = {"absolute": "abs(a)", "maximum": "maximum(a, b)", "minimum": "minimum(a, b)", "power": "a**b"}
_NUMPY |= {"square": "a**2", "floor": "floor(a)", "ceil": "ceil(a)", "clip": "minimum(maximum(a, b), c)"}
_ON_ARRAYS: dict[str, Term] = {
    **{name.removeprefix("np."): ("function", name) for name in NUMPY},
    **dict.fromkeys(("asarray", "copy", "stack"), ("function", "np.array")),
    "identity": ("function", "np.eye"),
    "amax": ("function", "np.max"),
    "amin": ("function", "np.min"),
    "matmul": ("lambda", ("a", "b"), ("@", ("np.array", "a"), "b")),
    "inner": ("lambda", ("a", "b"), ("np.dot", "a", ("np.transpose", "b"))),
    "zeros_like": ("lambda", ("a",), ("np.zeros", ("np.shape", "a"))),
    "ones_like": ("lambda", ("a",), ("np.ones", ("np.shape", "a"))),
    "linalg.slogdet": (
        "lambda",
        ("a",),
        (
            "tuple",
            ("if", ("compare", ("np.linalg.det", "a"), "<", 0), -1, 1),
            ("log", ("abs", ("np.linalg.det", "a"))),
        ),
    ),
}
_VIEWING = ("asarray", "transpose", "reshape", "diag", "matrix_power")
"""The first power of a matrix is that very matrix."""
_AVERAGE = ("lambda", ("a",), ("let", "a", ("to_list", "a"), ("/", ("sum", "a"), ("len", "a"))))


_SPELT: dict[Any, Term] = {
    pow: ("lambda", ("base", "exp"), ("**", "base", "exp")),
    itertools.repeat: ("lambda", ("a", "b"), ("chain", ("*", ("list", "a"), "b"))),
    itertools.chain.from_iterable: ("lambda", ("a",), ("each", "key'", ("for", "row'", "a"), ("for", "key'", "row'"))),
    operator.itemgetter: ("lambda", ("a",), ("lambda", ("row'",), ("item", "row'", "a"))),
    dict.fromkeys: (
        "lambda",
        ("a", ("=", "b", None)),
        ("dict", ("each", ("tuple", "key'", "b"), ("for", "key'", "a"))),
    ),
    **{
        pick: (
            "lambda",
            ("n", "iterable", ("=", "key", None)),
            ("item", ("sorted", "iterable", ("=", "key", "key"), *order), ("slice", None, ("max", "n", 0), None)),
        )
        for pick, order in ((heapq.nsmallest, ()), (heapq.nlargest, [("=", "reverse", True)]))
    },
}


def word_for(value: object) -> Term | None:
    """A term for one of these functions: its name, or a lambda that spells it out."""
    if not callable(value):
        return None
    try:
        return _words().get(value) or rounding().get(value)
    except TypeError:  # it cannot be hashed, so it is none of them
        return None


def is_among(value: object, others: Iterable[object]) -> bool:
    """By identity, since a user's value may be an array, or have its own `==`."""
    return any(value is each for each in others)


def is_on_arrays(function: object) -> bool:
    """Whether it is one of NumPy's functions of whole arrays."""
    return is_among(word_for(function), _ON_ARRAYS.values())


def is_copying(function: object) -> bool:
    """Whether it is one of those, and never gives a view of its argument."""
    return is_on_arrays(function) and function.__name__ not in _VIEWING  # type: ignore[attr-defined]


def rounding() -> dict[Any, Term]:
    """Those that give floats in Python, and so must be replaced where code is run."""
    return _rounding("numpy" in sys.modules)


@cache
def _words() -> dict[Any, Term]:
    names = {function: name for name, function in (AS_THEY_ARE | LAZY).items()} | _RENAMED
    compared = {f: ("lambda", ("a", "b"), ("compare", "a", relation, "b")) for f, relation in _RELATIONS.items()}
    return {function: ("function", name) for function, name in names.items()} | compared | _SPELT


@cache
def _rounding(has_numpy: bool) -> dict[Any, Term]:
    words = {getattr(math, name): _spelt(text) for name, text in _ELEMENTARY.items()}
    words |= {math.pow: ("function", "**"), math.fsum: ("function", "sum")}
    words |= {statistics.mean: _AVERAGE, statistics.fmean: _AVERAGE}
    if has_numpy:
        words |= {getattr(sys.modules["numpy"], name): _spelt(text) for name, text in (_ELEMENTARY | _NUMPY).items()}
        words |= {operator.attrgetter(name)(sys.modules["numpy"]): term for name, term in _ON_ARRAYS.items()}
    return words


def _spelt(text: str) -> Term:
    term = parse_one(text)
    parameters = tuple(name for name in "abc" if f"'{name}'" in repr(term))
    return ("function", term[0]) if term[1:] == parameters else ("lambda", parameters, term)
