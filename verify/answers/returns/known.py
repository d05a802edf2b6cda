"""A number that is known exactly, or only between two rationals."""

import math
from typing import TypeAlias

from flint import fmpq

from verify.kernel.guard import unverified
from verify.kernel.real import Rational, Real
from verify.theories.mdps.evaluation.endpoints import Bracket, ends

Known: TypeAlias = Real | Bracket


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


def shortened(bracket: Bracket) -> Bracket:
    """Rounded out to a few digits, unless it is exact."""
    return bracket if bracket[0] == bracket[1] else rounded_out(bracket)
