"""Exact arrays in code that is run. They sit on NumPy's arrays of objects, so views and changes in place work."""

import inspect
import numbers
import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from verify.kernel.errors import Inexact, InvalidInput
from verify.kernel.guard import fail
from verify.kernel.real import Number, Real, real
from verify.theories.lemmas.arrays import Array, Shape

_VIEWING = (np.asarray, np.transpose, np.reshape)
_ENTRYWISE = {np.true_divide: operator.truediv, np.power: operator.pow}


def _in_place(operation: Callable[[Any, Any], Any]) -> Any:
    def update(self: "WritableArray", other: Any) -> "WritableArray":
        self[...] = operation(self, other)
        return self

    return update


class WritableArray(Array):
    """What it does not do itself, NumPy does on its numbers. A comparison gives NumPy's own truth values."""

    __slots__ = ("data",)

    def __init__(self, shape: Shape, entries: Iterable[Number]) -> None:
        self.data = np.array(Array(shape, entries).entries, dtype=object).reshape(shape)

    @property
    def shape(self) -> Shape:  # type: ignore[override]
        return self.data.shape

    @property
    def entries(self) -> tuple[Real, ...]:  # type: ignore[override]
        return tuple(map(real, self.data.flat))

    @property
    def T(self) -> Any:
        return writable(self.data.T)

    def __getitem__(self, key: Any) -> Any:
        return writable(self.data[_index(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        self.data[_index(key)] = unwrapped(value)

    __iadd__, __isub__, __imul__ = _in_place(operator.add), _in_place(operator.sub), _in_place(operator.mul)
    __imatmul__ = _in_place(operator.matmul)

    def relates(self, relation: str, other: Any) -> Any:
        return _mask(super().relates(relation, other))

    def __ne__(self, other: object) -> Any:
        return np.logical_not(self == other)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "data":
            raise AttributeError(name)
        found = getattr(self.data, name)
        return partial(by_numpy, found) if callable(found) else found

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.data.astype(dtype or object, copy=bool(copy))

    def __array_function__(self, function: Any, _: object, given: Any, named: Any) -> Any:
        return by_numpy(function, *given, **named)

    def __array_ufunc__(self, function: Any, method: str, *given: Any, **named: Any) -> Any:
        if function in _ENTRYWISE:  # on two of Python's integers they would round
            function = np.frompyfunc(lambda a, b, exact=_ENTRYWISE[function]: exact(real(a), b), 2, 1)
        return by_numpy(getattr(function, method), *given, **named)


def writable(value: Any) -> Any:
    """An exact array, or NumPy's array of exact numbers, as code may change it. Anything else is itself."""
    if type(value) is Array:
        return WritableArray(value.shape, value.entries)
    if isinstance(value, np.ndarray) and value.dtype == object and value.shape and _is_exact(value):
        view = object.__new__(WritableArray)
        view.data = value
        return view
    return value


def exact_method(array: Any, name: str) -> Any:
    """`mean` or `astype` of NumPy's truth values or integers, which would give floats."""
    if name == "mean":
        return _counted(array).mean
    return lambda dtype: _counted(array) if dtype in (float, np.float64) else array.astype(dtype)


def _counted(array: Any) -> Any:
    return WritableArray(array.shape, array.astype(int).ravel().tolist())


def unwrapped(value: Any) -> Any:
    """With NumPy's arrays of objects in place of ours."""
    if type(value) in (list, tuple):
        return type(value)(map(unwrapped, value))
    return writable(value).data if isinstance(value, Array) else value


def in_code(function: Callable[..., Any], exact: Callable[..., Any]) -> Callable[..., Any]:
    """One of NumPy's functions. NumPy keeps the calls that have other options, or other things than exact numbers."""

    def called(*given: Any, **named: Any) -> Any:
        if any(named.get("dtype") is kind for kind in (float, object, np.float64)):
            del named["dtype"]
        if function is np.mean and isinstance(given[0], np.ndarray) and given[0].dtype == bool:
            given = _counted(given[0]), *given[1:]
        is_view = function in _VIEWING and isinstance(given[0], Array)
        if is_view or not _is_exact(given[:1]) or not _takes(exact, given, named):
            return by_numpy(function, *given, **named)
        return writable(exact(*given, **named))

    return called


def by_numpy(function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    """Call a function that knows only NumPy's arrays."""
    found = without_overflow(function, *unwrapped(given), **{name: unwrapped(x) for name, x in named.items()})
    return type(found)(map(writable, found)) if type(found) in (list, tuple) else writable(found)


def without_overflow(function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
    """NumPy's integers wrap round in silence. So a call that gives some is made again, with Python's in their place."""
    if any(isinstance(x, Iterator) for x in given[:1]) and function is not np.fromiter:
        raise InvalidInput("NumPy takes a generator for one entry, which is true. Write [...] around it.")
    found = function(*given, **named)
    if isinstance(found, np.ndarray | np.generic) and found.dtype.kind in "iu":
        limits, overflows = np.iinfo(found.dtype.name), False
        with suppress(Exception):  # it takes no such integers, as where they are indices
            if isinstance(owner := getattr(function, "__self__", None), np.ndarray):
                function = getattr(_widened(owner), function.__name__)
            has_options = not isinstance(function, np.ufunc)
            wide = function(*(x if has_options and type(x) is int else _widened(x) for x in given), **named)
            overflows = any(not limits.min <= x <= limits.max for x in np.ravel(wide).tolist())
        if overflows:
            fail(Inexact("it overflows NumPy's integers. Make the array with np.array, without a dtype."))
    return found


def _widened(value: Any) -> Any:
    return np.asarray(value).astype(object) if np.asarray(value).dtype.kind in "iu" else value


def _takes(function: Callable[..., Any], given: Any, named: Any) -> bool:
    if not inspect.isfunction(function):  # a term's lambda
        return not named
    try:
        inspect.signature(function).bind(*given, **named)
    except TypeError:
        return False
    return True


def _is_exact(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind == "i" or (value.dtype == object and all(map(_is_exact, value.flat)))
    if isinstance(value, list | tuple | range):
        return all(map(_is_exact, value))
    return isinstance(value, Real | numbers.Rational) and not isinstance(value, bool)


def _index(key: Any) -> Any:
    if isinstance(key, Array):
        return np.array([operator.index(x) for x in key.entries], dtype=int).reshape(key.shape)
    if type(key) in (list, tuple):
        return type(key)(map(_index, key))
    return operator.index(key) if isinstance(key, Real) else key


def _mask(truths: Array) -> Any:
    return np.array([not x.is_exactly_zero() for x in truths.entries], dtype=bool).reshape(truths.shape)
