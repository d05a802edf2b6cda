"""NumPy's functions on exact arrays. No determinant or inverse branches on an entry, so symbols pass through them."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import accumulate, product
from typing import Any

from flint import fmpq_mat

from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.functions import maximum, minimum
from verify.kernel.guard import count_items, fail
from verify.kernel.real import MAX_BITS, ONE, ZERO, Rational, Real, real, total
from verify.theories.lemmas.arrays import Array, Shape, as_array, count_entries, shaped
from verify.theories.mdps.infinity import Infinite


def array(entries: Any) -> Any:
    found = as_array(entries)
    return shaped(found.shape, found.entries)


def full(shape: Any, fill_value: Any) -> Any:
    if min(sizes := _shape(shape), default=0) < 0:
        raise InvalidInput(f"no array has the shape {sizes}.")
    return shaped(sizes, as_array(fill_value).spread(sizes))


def arange(*ends: Any) -> Array:
    count_entries(len(numbers := range(*ends)))
    return as_array(numbers)


def reshape(a: Any, *shape: Any) -> Any:
    """One size may be -1, which stands for what the others leave."""
    entries, sizes = as_array(a).entries, _shape(shape[0] if len(shape) == 1 else shape)
    sizes = tuple(len(entries) // max(-math.prod(sizes), 1) if n == -1 else n for n in sizes)
    if min(sizes, default=0) < 0 or math.prod(sizes) != len(entries):
        raise InvalidInput(f"{len(entries)} entries cannot have the shape {sizes}.")
    return shaped(sizes, entries)


def diag(a: Any) -> Array:
    """The diagonal of a matrix, or the matrix that has a vector for its diagonal."""
    if len((a := as_array(a)).shape) == 2:
        return as_array([a[i, i] for i in range(min(a.shape))])
    (n,), entries = a.shape, a.entries
    count_entries(n, n)
    return Array((n, n), (entries[i] if i == j else ZERO for i, j in product(range(n), repeat=2)))


def outer(a: Any, b: Any) -> Array:
    left, right = as_array(a).entries, as_array(b).entries
    count_entries(len(left), len(right))
    return Array((len(left), len(right)), (x * y for x, y in product(left, right)))


def dot(a: Any, b: Any) -> Any:
    a, b = array(a), array(b)
    return a @ b if a.shape and b.shape else a * b


def trace(a: Any) -> Real:
    return total(diag(_matrix(a)).entries)


def det(a: Any) -> Real:
    n = len(a := _matrix(a, square=True))
    if (quick := _of_rationals(a)) is not None:
        return Rational(quick.det())
    return _minors(a)(tuple(range(n)), tuple(range(n)))


def inv(a: Any) -> Array:
    """By Cramer's rule. The inverse of a singular matrix is undefined, like a division by zero."""
    n = len(a := _matrix(a, square=True))
    if (quick := _of_rationals(a)) is not None and quick.det():
        return Array(a.shape, map(Rational, quick.inv().entries()))
    scale, minor, without = 1 / det(a), _minors(a), [(*range(i), *range(i + 1, n)) for i in range(n)]
    cofactors = ((-1) ** (i + j) * minor(without[j], without[i]) for i, j in product(range(n), repeat=2))
    return Array(a.shape, (cofactor * scale for cofactor in cofactors))


def matrix_power(a: Any, n: Any) -> Any:
    a, n = _matrix(a, square=True), operator.index(n)
    count_items(abs(n))
    return reduce(operator.matmul, [inv(a) if n < 0 else a] * abs(n), diag(full(len(a), 1)))


def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    """The p-norm of a vector. Of a matrix, Frobenius's norm unless `ord` is 1, 2 or infinity."""
    if axis is not None:
        return _along(lambda entries: norm(entries, ord))(x, axis)
    x = as_array(x)
    is_matrix, largest = len(x.shape) == 2, _extreme(maximum)
    if ord is None or (is_matrix and isinstance(ord, str) and ord == "fro"):
        return total(entry**2 for entry in x.entries).sqrt()
    if len(x.shape) not in (1, 2) or isinstance(ord, str) or ord < 1:
        raise InvalidInput(f"an array of shape {x.shape} has no exact norm of order {ord}.")
    if isinstance(ord, Infinite):
        return largest([norm(row, 1) for row in x] if is_matrix else abs(x).entries)
    if not is_matrix:
        return norm(x) if ord == 2 else total(abs(entry) ** ord for entry in x.entries) ** (1 / real(ord))
    if ord == 1:
        return largest([norm(column, 1) for column in x.T])
    if ord != 2 or min(x.shape) > 2:
        raise InvalidInput("a matrix has an exact norm of order 1, inf or 'fro', and 2 up to two rows or columns.")
    gram = x @ x.T if len(x) <= 2 else x.T @ x
    if len(gram) < 2:
        return trace(gram).sqrt()
    return ((trace(gram) + ((gram[0, 0] - gram[1, 1]) ** 2 + 4 * gram[0, 1] ** 2).sqrt()) / 2).sqrt()


def _shape(given: Any) -> Shape:
    return tuple(map(operator.index, given if isinstance(given, list | tuple) else [given]))


def _matrix(given: Any, square: bool = False) -> Array:
    a = as_array(given)
    if len(a.shape) != 2 or (square and a.shape[0] != a.shape[1]):
        raise InvalidInput(f"an array of shape {a.shape} stands where a {'square ' * square}matrix is needed.")
    return a


def _of_rationals(a: Array) -> Any:
    """FLINT's matrix, if the entries are short fractions. It gives the same answers far sooner."""
    count_entries(*a.shape, len(a))
    is_plain = all(type(x) is Rational and x.raw.height_bits() < MAX_BITS for x in a.entries)
    return fmpq_mat(*a.shape, [x.raw for x in a.entries]) if is_plain else None


def _minors(a: Array) -> Callable[[Shape, Shape], Real]:
    """The determinant of these rows and columns, expanded along the first row."""
    entries, n = a.entries, len(a)

    @cache
    def minor(rows: Shape, columns: Shape) -> Real:
        count_entries(len(columns), 2)
        rests = (minor(rows[1:], columns[:k] + columns[k + 1 :]) for k in range(len(columns)))
        terms = ((-1) ** k * entries[rows[0] * n + columns[k]] * rest for k, rest in enumerate(rests))
        return total(terms) if rows else ONE

    return minor


def _along(function: Callable[[Sequence[Real]], Any]) -> Callable[..., Any]:
    """A function of all the entries, or of each column (axis 0) or each row (axis 1) of a matrix."""

    def applied(a: Any, axis: Any = None) -> Any:
        a = as_array(a)
        if axis is not None:
            axis = range(len(a.shape))[axis]
        if axis is None or len(a.shape) == 1:
            return function(a.entries)
        found = as_array([function(line.entries) for line in (_matrix(a) if axis else _matrix(a).T)])
        return found if axis else found.T

    return applied


def _extreme(pick: Callable[..., Real]) -> Callable[[Sequence[Real]], Real]:
    return lambda entries: pick(*entries) if entries else fail(Undefined(f"the {pick.__name__} of nothing"))


METHODS: dict[str, Callable[..., Any]] = {
    "sum": _along(total),
    "prod": _along(lambda entries: math.prod(entries, start=ONE)),
    "mean": _along(lambda entries: total(entries) / len(entries)),
    "max": _along(_extreme(maximum)),
    "min": _along(_extreme(minimum)),
    "cumsum": _along(lambda entries: as_array(list(accumulate(entries)))),
    "all": _along(all),
    "any": _along(any),
    "transpose": lambda a: as_array(a).T,
    **{function.__name__: function for function in (dot, trace, reshape)},
}
"""These are also called as `a.sum()`."""
NUMPY: dict[str, Callable[..., Any]] = {
    **{f"np.{name}": function for name, function in METHODS.items()},
    **{f"np.{function.__name__}": function for function in (array, full, arange, diag, outer)},
    **{f"np.linalg.{function.__name__}": function for function in (det, inv, matrix_power, norm)},
    "np.linalg.solve": lambda a, b: inv(a) @ b,
    "np.zeros": lambda shape: full(shape, 0),
    "np.ones": lambda shape: full(shape, 1),
    "np.eye": lambda n: diag(full(operator.index(n), 1)),
    "np.shape": lambda a: as_array(a).shape,
    "np.array_equal": lambda a, b: (as_array(a).shape, as_array(a).entries) == (as_array(b).shape, as_array(b).entries),
}
