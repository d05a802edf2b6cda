"""What a value's own digits tell of rounding."""

import sys
from decimal import Decimal, getcontext
from fractions import Fraction
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.real import Rational

DIGITS = 14
"""A float with no more digits may mean its decimal."""


def is_short(value: float, digits: int = DIGITS) -> bool:
    return float(f"{value:.{digits}g}") == value


def is_array(value: Any) -> bool:
    """Whether it is NumPy's array of numbers."""
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None) and value.dtype.kind in "ifO"


def rounded_from(value: object) -> float | None:
    """The float whose bits or digits a fraction has, if that may not be what was meant."""
    if not isinstance(value, Fraction | Rational) or not 2**20 < value.denominator < 10**300 > abs(value.numerator):
        return None
    near = float(fraction := Fraction(value.numerator, value.denominator))
    is_decimal = Fraction(repr(near)) == fraction
    return near if (not is_short(near) if is_decimal else Fraction(near) == fraction) else None


def has_floats(value: object, most: int = 10_000) -> bool:
    """Whether it is plain data of at most so many parts, with a float or a fraction that was one."""
    parts: list[Any] = [value]
    for part in parts:
        if type(part) in (list, tuple, dict, Distribution):
            parts += part.items() if type(part) is dict else getattr(part, "atoms", part)
        if not isinstance(part, list | tuple | dict | Distribution | float | int | str | Fraction | Rational | None):
            return False
        if len(parts) > most:
            return False
    return any(isinstance(part, float) or rounded_from(part) for part in parts)


def is_rounded_decimal(value: object) -> bool:
    """A result that `decimal` has rounded keeps every digit of its precision, even zeros."""
    return isinstance(value, Decimal) and len(value.as_tuple().digits) >= getcontext().prec
