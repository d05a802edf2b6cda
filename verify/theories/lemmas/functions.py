"""A function that is an argument of a lemma: its values at finitely many points, and one value for all others."""

from collections.abc import Iterable, Sequence

from verify.kernel.errors import InvalidInput
from verify.kernel.real import Number, Rational, Real, real


class Function:
    """
    >>> b = Function(1, [([3], 5)], 0)
    >>> b(3), b(4), b
    (5, 0, {3: 5, otherwise: 0})
    """

    def __init__(self, arity: int, table: Iterable[tuple[Sequence[Number], Number]], default: Number) -> None:
        self.arity, self.default, self.table = arity, real(default), dict[tuple[Real, ...], Real]()
        for given, value in table:
            point = tuple(map(real, given))
            if len(point) != arity or not all(type(x) is Rational for x in point) or point in self.table:
                raise InvalidInput(f"the points of a function's table are distinct, and each is {arity} rationals.")
            self.table[point] = real(value)

    def __call__(self, *given: Number) -> Real:
        if len(given) != self.arity:
            raise InvalidInput(f"a function of arity {self.arity} is called with {len(given)} numbers.")
        point = tuple(map(real, given))
        if all(type(x) is Rational for x in point):
            return self.at(point)
        # Such a number as sqrt(2)**2 has no hash, and may yet be a point of the table.
        return next((value for other, value in self.table.items() if other == point), self.default)

    def at(self, point: tuple[Real, ...]) -> Real:
        return self.table.get(point, self.default)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Function):
            raise InvalidInput("functions cannot be compared. Compare their values.")
        return NotImplemented

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        entries = (f"{point[0] if self.arity == 1 else point}: {value}, " for point, value in self.table.items())
        return f"{{{''.join(entries)}otherwise: {self.default}}}" if self.table else f"{self.default} everywhere"
