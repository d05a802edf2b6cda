"""The two rational ends of a bracket."""

from typing import TypeAlias

from flint import fmpq

from verify.kernel.errors import Undecided
from verify.kernel.exact import MAX_DIGITS
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Rational, Real

Bracket: TypeAlias = tuple[Real, Real]


def ends(number: Real) -> Bracket:
    """Rationals that the number lies between. For a rational, both are itself."""
    if isinstance(number, Rational):
        return number, number
    with precision(WORKING_BITS):
        ball = number.enclosure()
        parts = [end.man_exp() for end in (ball.lower(), ball.upper())] if ball.is_finite() else []
    if not parts or any(abs(exponent) > 3 * MAX_DIGITS for _, exponent in parts):
        raise Undecided("a number is too large, or too near 0, to bracket")
    low, high = (Rational(mantissa * fmpq(2) ** int(exponent)) for mantissa, exponent in parts)
    return low, high
