"""The two rational ends of a bracket."""

import math
from typing import TypeAlias

from flint import fmpq

from verify.kernel.errors import Undecided
from verify.kernel.exact import MAX_DIGITS
from verify.kernel.guard import unverified
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Rational, Real

Bracket: TypeAlias = tuple[Real, Real]
Known: TypeAlias = Real | Bracket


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


def rounded_out(bracket: Bracket, count: int = 30) -> Bracket:
    """To `count` significant digits, or to a hundredth of its width if that is coarser."""
    low, high = (end.raw for end in bracket)
    size = max((high - low) / 100, max(-low, high) / 10**count, fmpq(1, 10**1000))
    step = fmpq(10) ** math.floor((size.p.bit_length() - size.q.bit_length()) * math.log10(2))
    return Rational((low / step).floor() * step), Rational((high / step).ceil() * step)


def exact_value(known: Known) -> Real | None:
    if isinstance(known, Real):
        return known
    unverified("a number that is only bracketed")  # or a lemma could find None unequal to the truth
    return None


def bracket_of(known: Known) -> Bracket:
    if isinstance(known, Real):
        return ends(known) if isinstance(known, Rational) else rounded_out(ends(known))
    return known
