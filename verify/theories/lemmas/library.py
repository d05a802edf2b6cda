"""The named functions of a formula. None has a side effect, or can tell a symbol from a number."""

import bisect
import functools
import itertools
import json
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from verify.kernel import functions
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Failed, InvalidInput, Undefined, Unmet
from verify.kernel.guard import count_items, fail
from verify.kernel.ordering import in_order
from verify.kernel.real import Real, real
from verify.kernel.terms.arithmetic import OPERATORS, Stream, counted, extreme, truth
from verify.kernel.terms.evaluation import Evaluator, Unlisted
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term
from verify.theories.lemmas import distances, operators
from verify.theories.lemmas.arguments import decode
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.bellman import bellman, greedy_bellman
from verify.theories.lemmas.domains import DOMAINS
from verify.theories.lemmas.linear_algebra import METHODS, NUMPY
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.spaces import Twins
from verify.theories.lemmas.tables import Table
from verify.theories.lemmas.unlisted import laws as unlisted_laws
from verify.theories.lemmas.unlisted import sequences
from verify.theories.lemmas.unlisted import tables as unlisted_tables
from verify.theories.lemmas.variables import RandomVariable, law
from verify.theories.mdps.infinity import INFINITY
from verify.theories.sketches.functional import Functional
from verify.theories.sketches.statistics import BUILT_IN

ATTRIBUTES: dict[type, tuple[str, ...]] = {
    Distribution: ("atoms", "support", "min", "max", "expect", "cdf", "shift", "towards"),
    Table: ("map", "states", "actions"),
    Mapping: ("keys", "values", "items", "get"),
    Twins: ("p", "q"),
    RandomVariable: ("map", "chances", "values"),
    Array: ("T", "shape", "tolist", *METHODS),
    Real: ("sqrt", "root", "exp", "log"),
    list: ("index", "count"),
    tuple: ("index", "count"),
}


def _attribute(value: Any, name: str) -> Any:
    if not any(name in names and isinstance(value, kind) for kind, names in ATTRIBUTES.items()):
        raise InvalidInput(f"in a formula, a {type(value).__name__} has no attribute {name}.")
    if isinstance(value, Array) and name in METHODS:
        return functools.partial(METHODS[name], value)
    return functools.partial(_expectation, value) if name == "expect" else getattr(value, name)


def _expectation(dist: Distribution, function: Callable[[Real], Any]) -> Real:
    try:
        return dist.expect(function)
    except Failed:  # a proof meets the atoms in another order
        raise InvalidInput("an `assert` fails inside an expectation. State it outside, for all the atoms.") from None


def _range(*ends: Any) -> range:
    found = range(*ends)
    count_items(max((found.stop - found.start) // found.step, 0))
    return found


def _with_item(container: Any, key: Any, value: Any) -> Any:
    if isinstance(container, Array):
        return container.with_item(key, value)
    if type(container) not in (list, dict):
        raise TypeError(f"a {type(container).__name__} cannot be changed")
    changed = container.copy()
    changed[key] = value
    return changed


def _unshared(value: Any, only_rows: bool = False) -> Any:
    """What changes in place, and so under its other names too. If `only_rows` have such names, a matrix alone does."""
    is_matrix = isinstance(value, Array) and len(value.shape) > 1
    if is_matrix or (not only_rows and isinstance(value, list | dict | frozenset | Array | Unlisted)):
        raise InvalidInput("it changes a list or an array that may have another name.")
    return value


def _streamed(function: Callable[..., Any]) -> Callable[..., Stream]:
    return lambda *given, **named: Stream(counted(function(*given, **named)))


def _counted(function: Callable[..., int]) -> Callable[..., int]:
    """Up to a thousand, a call is as quick as one item of a loop."""

    def counting(*given: Any) -> int:
        n, *rest = numbers = [operator.index(x) for x in given]
        if min(numbers) < 0:
            fail(Undefined(f"{function.__name__} of a negative number"))
        count_items(n if n > 1000 else 0)
        return function(n, *rest)

    return counting


def _named(*given: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: function for function in given}


LAZY = _named(
    *(zip, enumerate, reversed, map, filter, itertools.pairwise, itertools.accumulate, itertools.product),
    *(itertools.combinations, itertools.permutations, itertools.combinations_with_replacement, itertools.chain),
    *(itertools.islice, itertools.starmap, itertools.zip_longest),
)
AS_THEY_ARE: dict[str, Any] = _named(
    *(abs, int, len, sum, round, divmod, slice, dict, math.prod, math.floor, math.ceil, math.gcd, math.isqrt),
    *(functools.reduce, functools.partial, bisect.bisect_left, bisect.bisect_right),
    *(functions.exp, functions.log, functions.sqrt, functions.sin, functions.cos, functions.indicator),
    *(functions.maximum, functions.minimum, Distribution, Table, RandomVariable, law, bellman, greedy_bellman),
    *(distances.wasserstein, distances.cramer, distances.total_variation, distances.kolmogorov, distances.kl),
    *(distances.largest_gap, operators.categorical_projection, operators.quantile_projection, operators.dominates),
    *(operators.independent_sum, operators.independent_product),
) | {
    **{name: statistic for name, statistic in BUILT_IN.items() if name not in ("max", "min")},
    "Distribution.point": Distribution.point,
    "Distribution.mixture": Distribution.mixture,
    "item": operator.getitem,
    "to_list": list,
    "to_tuple": tuple,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    **DOMAINS,
    **NUMPY,
    "@": operator.matmul,
    **AS_THEY_ARE,
    **{name: _streamed(function) for name, function in LAZY.items()},
    **{name: _counted(function) for name, function in _named(math.comb, math.perm, math.factorial).items()},
    "all": lambda items: all(map(truth, items)),
    "any": lambda items: any(map(truth, items)),
    "bool": truth,
    "max": extreme(max),
    "min": extreme(min),
    "sorted": in_order,
    "range": _range,
    "forever": lambda: Stream(counted(itertools.repeat(None))),
    "first": lambda items, *default: next(iter(items), *default),
    "list": lambda *entries: list(entries),
    "tuple": lambda *entries: entries,
    "set": frozenset,
    "with_item": _with_item,
    "unshared": _unshared,
    "attribute": _attribute,
    "exact": real,
    "infinity": lambda: INFINITY,
    "decoded": lambda text: decode(json.loads(text)),
    "functional": Functional,
    "error": lambda message: _raise(message),
}


def _unless(kind: type, general: Callable[..., Any], exact: Callable[..., Any]) -> Callable[..., Any]:
    def either(*given: Any, **named: Any) -> Any:
        for each in given:
            if isinstance(each, kind):
                return general(*given, **named)
        return exact(*given, **named)

    return either


for _kind, _general in (
    (Unlisted, sequences.FUNCTIONS | unlisted_laws.FUNCTIONS | unlisted_tables.FUNCTIONS),
    (Quotient, sequences.OF_SYMBOLS),
):
    FUNCTIONS |= {name: _unless(_kind, function, FUNCTIONS[name]) for name, function in _general.items()}


def _raise(message: str) -> None:
    raise InvalidInput(f"it raises {message}.")


def defined_functional(name: str, definition: Term) -> Functional:
    """A user's functional, from the term that a certificate holds."""
    try:
        printed(definition)  # refuses data that is no term
        function = Evaluator(FUNCTIONS).value(definition, {})
    except (TypeError, LookupError, ArithmeticError, Failed, Unmet) as error:
        raise InvalidInput(f"the definition of {name} has no value ({error}).") from None
    functional = Functional(function, definition)
    functional.name = name
    return functional
