"""Running code that cannot be read. Its source is compiled again, with the arithmetic that a formula would have.

So `1/n`, `0.1` and `math.sqrt(2)` are exact here too. Any other float is an error that names its line.
"""

import functools
import importlib
import io
import itertools
import math
import operator
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from traceback import walk_tb
from types import CellType, FunctionType, MethodType
from typing import Any
from weakref import WeakKeyDictionary

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Inexact, InvalidInput
from verify.kernel.guard import count_items, current_guard, fail, unverified
from verify.kernel.real import Real, real
from verify.kernel.terms.arithmetic import OPERATORS, extreme
from verify.kernel.terms.evaluation import Evaluator
from verify.reading.definitions import MAX_ENTRIES
from verify.reading.floats import has_floats, is_array, is_rounded_decimal
from verify.reading.hooks import RUNTIME, with_hooks
from verify.reading.outside import as_meant, is_named_by, is_whole
from verify.reading.questions import TYPE_TEST, condition, matched, stand_in, truth
from verify.reading.source import (
    Source,
    Unread,
    definition,
    is_users,
    is_users_cached_function,
    is_users_function,
    seen_by,
)
from verify.reading.sourceless import has_float_arithmetic, may_round, may_round_on, with_checked_conditions
from verify.reading.vocabulary import is_among, is_on_arrays, rounding
from verify.theories.lemmas.arrays import Array, as_array
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.sketches.functional import Functional

asserted: ContextVar[bool] = ContextVar("asserted", default=False)
"""Set whenever an `assert` has run."""
compared: ContextVar[list[tuple[tuple[str, ...], int, Any]] | None] = ContextVar("compared", default=None)
"""If it is set, it gets each side that is compared: all the sides and relations in words, its place, and its value."""
containers: ContextVar[dict[int, tuple[Any, Any]]] = ContextVar("containers")
"""While a case runs, the containers from outside that it has seen, each with what stands for it."""

_NATIVE = {"*": operator.mul, "/": operator.truediv, "**": operator.pow, "//": operator.floordiv, "%": operator.mod}
_NATIVE["@"] = operator.matmul
_TAKING_NUMPY = ("verify.api", "verify.formats", "verify.theories.mdps", "scipy")
"""Their functions are given NumPy's own arrays."""
_REPLACED: dict[Any, Callable[..., Any]] = {
    max: extreme(max),
    min: extreme(min),
    operator.truediv: OPERATORS["/"],
    operator.pow: OPERATORS["**"],
}
_REPLACED |= {
    pow: lambda base, exp, mod=None: (
        OPERATORS["**"](base, exp) if mod is None else pow(*map(operator.index, (base, exp, mod)))
    )
}
_REPLACED |= {getattr(math, name): FUNCTIONS[name] for name in ("comb", "perm", "factorial")}
_MEASURING = ("random", "_random", "time", "numpy.random")
"""Their floats are data, and no rounding of anything."""
_APPLYING = (map, filter, itertools.starmap, functools.reduce)
_THROUGH_ITEMS = (*_APPLYING, sum, math.prod, itertools.accumulate, zip, list, tuple)
_NOT_USED_UP = (io.IOBase, itertools.count, itertools.cycle, itertools.repeat)
_NOT_UNSEEN = ("__init__", "__post_init__", "__call__", "__repr__", "__str__", "__format__")
"""These are run exactly, or only store numbers or show them."""
_LARGE = 2**56
"""A few of NumPy's integers of this size have a sum that fits."""
_rewritten: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def exact_version(value: Any) -> Any:
    """What to call in place of a function. Anything else is itself."""
    if isinstance(value, MethodType) and is_users_function(value.__func__):
        return MethodType(exact_version(value.__func__), value.__self__)
    if isinstance(value, functools.partial):
        return functools.partial(exact_version(value.func), *map(exact_version, value.args), **value.keywords)
    is_cached = is_users_cached_function(value)
    if is_cached or is_users_function(value) or (isinstance(value, Functional) and is_users_function(value.function)):
        if value not in _rewritten:
            if isinstance(value, Functional):
                return Functional(exact_version(value.function), obstacle=value.obstacle)
            if not is_cached:
                return _recompiled(value)
            _rewritten[value] = functools.lru_cache(**value.cache_parameters())(_recompiled(value.__wrapped__))
        return _rewritten[value]
    if callable(value) and isinstance(value, Hashable):
        return _REPLACED.get(value) or (_without_rounding(value) if value in rounding() else value)
    return value


def as_writable(value: Any) -> Any:
    """An exact array as code may change it, which loads NumPy. Anything else is itself."""
    return _arrays().writable(value) if type(value) is Array or _kind(value) == "O" else value


def copied(value: Any) -> Any:
    """For code that may change its lists and arrays."""
    if isinstance(value, Array):
        return as_writable(value)
    if type(value) is dict:
        return {key: copied(entry) for key, entry in value.items()}
    return type(value)(map(copied, value)) if type(value) in (list, tuple) else value


def _arrays() -> Any:
    return importlib.import_module("verify.reading.arrays")


def users_line(error: BaseException) -> tuple[str, str]:
    """The place and the text of the last line of a user's on the way to an error."""
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if is_users(frame.f_code.co_filename):
            source = Source.of(frame.f_code.co_filename, frame.f_globals)
            return source.place(line), "".join(source.text.splitlines()[line - 1 : line]).strip()
    return "", ""


@functools.cache
def _without_rounding(function: Any) -> Callable[..., Any]:
    exact = Evaluator(FUNCTIONS).value(rounding()[function], {})
    if is_on_arrays(function):
        return _arrays().in_code(function, exact)  # type: ignore[no-any-return]
    if function is math.log:
        return lambda x, base=None: exact(x) if base is None else exact(x) / exact(base)
    if function is math.hypot:
        return lambda *sides: real(sum(x**2 for x in sides)).sqrt()
    if type(function).__module__ != "numpy":
        return exact  # type: ignore[no-any-return]
    return lambda *given: sys.modules["numpy"].frompyfunc(exact, len(given), 1)(*given)


def _recompiled(function: FunctionType) -> Callable[..., Any]:
    if RUNTIME in function.__code__.co_freevars:
        return function
    try:
        source, node = definition(function)
    except Unread as reason:
        doubt = f"floats, as {reason}"
        return functools.wraps(function)(functools.partial(_as_it_is, function, may_round(function), doubt))
    code = with_hooks(node, function.__code__.co_freevars, source.text, source.file)
    runtime = _runtime(source.file, id(source.names), function if function.__closure__ else None)
    runtime.source = source.seeing(seen_by(function))
    runtime.defaults.update(
        (id(x), x) for x in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    )
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)) | {
        RUNTIME: CellType(runtime)
    }
    closure = tuple(cells[name] for name in code.co_freevars)
    made = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    made.__kwdefaults__, made.__dict__, made.__doc__ = function.__kwdefaults__, function.__dict__, function.__doc__
    return made


def _as_it_is(function: FunctionType, rounds: bool, doubt: str, /, *given: Any, **named: Any) -> Any:
    if rounds or may_round_on(function, [*given, *named.values()]):
        unverified(doubt)
    return (function if rounds else with_checked_conditions(function))(*given, **named)


@functools.lru_cache(maxsize=1024)
def _runtime(file: str, names: int, closure: FunctionType | None) -> "_Runtime":
    return _Runtime()


class _Runtime:
    """What rewritten code calls."""

    source: Source
    number, truth = staticmethod(functools.lru_cache(maxsize=4096)(real)), staticmethod(truth)
    matched = staticmethod(matched)

    def __init__(self) -> None:
        self.defaults: dict[int, Any] = {}
        self._exact: dict[tuple[str, Any], tuple[Any, Any]] = {}

    def seen(self, value: Any, line: int, name: str = "") -> Any:
        if isinstance(value, float):
            return (
                real(Fraction(value))
                if current_guard().unverified and math.isfinite(value)
                else self._meant(value, line, name)
            )
        if _is_rounded(value) and not getattr(value, "shape", ()):
            return self.result(value, name, line)
        if is_rounded_decimal(value):
            fail(Inexact(f"`{name}`, at {self.source.place(line)}, is a rounded decimal. Compute it with Fraction."))
        if isinstance(value, Decimal):
            return real(Fraction(value))
        if _kind(value) in ("i", "u"):
            return self._whole(value, name, line) if value.shape else value.item()
        if method := _rounding_method(value if isinstance(value, type) else type(value)):
            unverified(f"floats, as {method} is run as it is")
        if callable(value):
            return _exact_or_doubted(value)
        return self._for_this_case(value, line, name) if self._is_from_outside(value, name) else value

    def _for_this_case(self, value: Any, line: int, name: str) -> Any:
        """A container is looked through once in a case. If it has floats, the case gets an exact copy of its own."""
        if not (isinstance(value, list | tuple | dict | Array) or is_array(value)):
            return self._checked(value, line, name)
        if id(value) not in (known := containers.get({})):
            found = self._checked(value, line, name)
            known[id(value)] = value, value if found is value else copied(found)
        return known[id(value)][1]

    def _checked(self, value: Any, line: int, name: str) -> Any:
        if is_whole(value) and self._meant(value, line, name) != value:
            fail(Inexact(f"`{name}`, at {self.source.place(line)}, was rounded by floats. Compute it with Fraction."))
        if isinstance(value, Iterator) and not isinstance(value, _NOT_USED_UP):
            fail(InvalidInput(f"`{name}`, at {self.source.place(line)}, is used up by one case. Make it a list."))
        is_small = is_array(value) and value.size <= MAX_ENTRIES
        may_differ = is_small or isinstance(value, Real | Fraction | Distribution) or has_floats(value)
        return self._meant(value, line, name) if may_differ else value

    def _is_from_outside(self, value: Any, name: str) -> bool:
        return is_named_by(name, value, self.source) or (bool(name) and id(value) in self.defaults)

    def _whole(self, array: Any, name: str, line: int) -> Any:
        """An array of NumPy's integers, whose sums wrap round in silence."""
        if array.dtype.name != "int64":
            unverified(f"NumPy's {array.dtype.name}, which may wrap round")
        if array.size and max(int(array.max()), -int(array.min())) > _LARGE:
            fail(Inexact(f"`{name}`, at {self.source.place(line)}, may overflow NumPy's integers."))
        is_global = self._is_from_outside(array, name) and is_array(array) and array.size <= MAX_ENTRIES
        return self._for_this_case(array, line, name) if is_global else array

    def attribute(self, owner: Any, name: str, line: int, text: str) -> Any:
        if name in ("mean", "astype") and _kind(owner) in ("b", "i") and owner.shape:
            return _arrays().exact_method(owner, name)
        declared = getattr(type(owner), name, None)
        if isinstance(declared, property) and is_users_function(declared.fget):
            return exact_version(declared.fget)(owner)
        if isinstance(declared, functools.cached_property) and name not in vars(owner):
            vars(owner)[name] = exact_version(declared.func)(owner)
        return self.seen(getattr(owner, name), line, text)

    def callable(self, function: Any, text: str, line: int) -> Any:
        module = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
        tolerant = (getattr(sys.modules.get("numpy"), name, self) for name in ("isclose", "allclose"))
        if is_among(function, (math.isclose, *tolerant)):
            return lambda *given, **named: math.nan
        if asking := stand_in(function):
            return asking
        if is_among(function, _THROUGH_ITEMS):
            return functools.partial(self._through_items, function, text, line)
        if function is eval or function is exec or module.startswith("numpy.linalg"):
            unverified(f"floats, as {function.__name__} is run as it is")
        if is_users_function(method := getattr(type(function), "__call__", None)):  # noqa: B004
            return exact_version(MethodType(method, function))
        if _is_plain_class(function):
            return functools.partial(_constructed, function)
        if module.startswith(_TAKING_NUMPY) and "verify.reading.arrays" in sys.modules:
            return functools.partial(_arrays().by_numpy, function)
        if not (module in _MEASURING or module.startswith("numpy.random")):
            is_numpys = "numpy" in (module.partition(".")[0], type(function).__module__)
            return functools.partial(_arrays().without_overflow, function) if is_numpys else function

        def measured(*given: Any, **named: Any) -> Any:
            floated = (x.numerator / x.denominator if getattr(x, "denominator", 1) > 1 else x for x in given)
            found = function(*floated, **named)
            return real(Fraction(found)) if isinstance(found, float) else found

        return measured

    def _through_items(self, function: Any, text: str, line: int, /, *given: Any, **named: Any) -> Any:
        """It does arithmetic, or makes calls, that would not be seen."""
        arguments = [x.astype(object) if _kind(x) in ("i", "u") else x for x in given]
        if is_among(function, _APPLYING) and callable(applied := given[0]):
            arguments[0] = lambda *items: self.result(self.callable(applied, text, line)(*items), text, line)
        return function(*arguments, **named)

    def result(self, value: Any, text: str, line: int) -> Any:
        if isinstance(value, range):
            count_items(max((value.stop - value.start) // value.step, 0))
        elif isinstance(value, Decimal) or (isinstance(value, float) and _is_data(value)):
            return self.seen(value, line)
        elif isinstance(value, float) or (_is_rounded(value) and not current_guard().unverified):
            advice = "Compute with Fraction, and verify's exp, log and sqrt."
            fail(Inexact(f"`{text}`, at {self.source.place(line)}, rounds through a float. {advice}"))
        elif isinstance(value, FunctionType | MethodType | functools.partial):
            return _exact_or_doubted(value)
        elif _kind(value) in ("i", "u") and value.shape:
            return self._whole(value, text, line)
        return value.item() if _kind(value) in ("b", "i", "u") and not value.shape else as_writable(value)

    def operate(self, symbol: str, a: Any, b: Any) -> Any:
        if isinstance(a, Array) or isinstance(b, Array) or (isinstance(a, Real) and _kind(b) and b.shape):
            return _NATIVE[symbol](as_array(a), b)
        numbers = all(isinstance(x, Real | int | Fraction) for x in (a, b))
        if numbers and (symbol == "/" or (symbol == "**" and not (type(a) is type(b) is int and 0 <= b < 1000))):
            return OPERATORS[symbol](a, b)
        if symbol in ("/", "**") and {_kind(a), _kind(b)} & {"i", "O"}:
            return sys.modules["numpy"].frompyfunc(lambda x, y: OPERATORS[symbol](real(x), real(y)), 2, 1)(a, b)
        if "i" in (_kind(a), _kind(b)) and symbol in ("*", "@"):
            return _arrays().without_overflow(sys.modules["numpy"].multiply if symbol == "*" else operator.matmul, a, b)
        is_repeated = symbol == "*" and (isinstance(a, list | tuple) or isinstance(b, list | tuple))
        return (OPERATORS if is_repeated and not (_kind(a) or _kind(b)) else _NATIVE)[symbol](a, b)

    def update(self, symbol: str, a: Any, b: Any) -> Any:
        """`a *= b`, `a /= b` or `a **= b`, which changes an array in place."""
        if symbol == "*" and _kind(a) == "i":
            self.operate(symbol, a, b)  # which may overflow
        if symbol == "*":
            a *= b
            return a
        if not isinstance(a, Array):
            return as_writable(self.operate(symbol, a, b))
        a[...] = self.operate(symbol, a, b)  # type: ignore[index]
        return a

    def side(self, value: Any, sides: tuple[str, ...], place: int) -> Any:
        """A `Fraction` would compare by itself, where the hunt could not trace it."""
        if (seen := compared.get()) is not None:
            seen.append((sides, place, real(value) if isinstance(value, Fraction) else value))
        if _kind(value) in ("b", "i") and not value.shape:
            return value.item()
        return real(value) if isinstance(value, Fraction) else value

    def tested(self, value: Any) -> Any:
        """An operand of `and` or `or`, which may be a function or a list that stands for itself."""
        if isinstance(value, Iterator | list | tuple | set | Mapping):
            truth(value)  # which refuses several conditions
        return value

    def inverted(self, value: Any) -> Any:
        """NumPy's truth values become Python's, for which `~True` is -2."""
        return not value if isinstance(value, bool) else ~value

    def conclusion(self, value: Any) -> bool:
        asserted.set(True)
        return condition(value)

    def ignored(self, text: str, line: int) -> None:
        raise InvalidInput(f"nothing is done with `{text}`, at {self.source.place(line)}. Assert, assume or return it.")

    def _meant(self, value: Any, line: int, name: str) -> Any:
        state = repr(value) if isinstance(value, float | list | tuple | dict) else id(value)
        key = name, (state, value.shape, value.tobytes()) if is_array(value) else state
        if key not in self._exact:
            self._exact[key] = value, as_meant(value, name, self.source, line)
        return self._exact[key][1]


@functools.lru_cache(maxsize=1024)
def _rounding_method(kind: type) -> str:
    """A special method of a user's that may compute floats. Python calls it unseen, so it cannot be made exact."""
    members = (item for base in kind.__mro__ for item in vars(base).items())
    special = (x for name, x in members if name.startswith("__") and name not in _NOT_UNSEEN and is_users_function(x))
    return next((method.__qualname__ for method in special if has_float_arithmetic(method)), "")


def _exact_or_doubted(function: Any) -> Any:
    """A library's decorator, such as `np.vectorize`, calls the function as it was given, with its floats."""
    exact, inner = exact_version(function), getattr(function, "__wrapped__", getattr(function, "pyfunc", None))
    is_ours = type(function).__module__.startswith("verify") or isinstance(function, functools.partial)
    if exact is function and is_users_function(inner) and not (is_ours or is_users_function(function)):
        by_type = getattr(function, "registry", {})  # of `singledispatch`
        written = (x for x in (inner, *by_type.values()) if is_users_function(x))
        if any(RUNTIME not in x.__code__.co_freevars and has_float_arithmetic(x) for x in written):
            unverified(f"floats, as {inner.__name__} is run as it is")
        if by_type.keys() & {int, float, Fraction}:
            unverified(TYPE_TEST)
    return exact


def _is_plain_class(kind: Any) -> bool:
    is_class = isinstance(kind, type) and type(kind).__call__ is type.__call__
    return is_class and kind.__new__ is object.__new__ and is_users_function(kind.__init__)


def _constructed(kind: Any, /, *given: Any, **named: Any) -> Any:
    """An instance whose `__init__` has run exactly. That of a dataclass has no source, and no arithmetic."""
    made, start = object.__new__(kind), kind.__init__
    is_made, after = start.__code__.co_filename == "<string>", getattr(made, "__post_init__", None)
    if after and not hasattr(made, "__dict__") and has_float_arithmetic(after.__func__):
        unverified(f"floats, as {after.__qualname__} is run as it is")
    own = getattr(made, "__dict__", {}) if after else {}
    own["__post_init__"] = exact_version(after)
    (start if is_made else exact_version(start))(made, *given, **named)
    del own["__post_init__"]
    return made


def _is_data(value: float) -> bool:
    """Infinity is exact, and after an unverified answer no verdict can rest on a float."""
    return math.isinf(value) or (bool(current_guard().unverified) and not math.isnan(value))


def _is_rounded(value: object) -> bool:
    """NumPy's, mpmath's and SymPy's floats, and complex numbers."""
    return isinstance(value, complex) or hasattr(type(value), "_mpf_") or _kind(value) in ("f", "c")


def _kind(value: object) -> str:
    """Of NumPy's arrays and numbers: "f" for floats, "i" for integers, "b" for truth values and "O" for objects."""
    return value.dtype.kind if type(value).__module__ == "numpy" and hasattr(value, "dtype") else ""
