"""`format` for exact numbers: laid out as a float would be, but correctly rounded."""

import re
import sys
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from fractions import Fraction

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import MAX_DIGITS
from verify.kernel.real import Rational, Real, digits

SPARE_DIGITS = 10


def formatted(number: Real, spec: str) -> str:
    def near(count: int) -> Decimal:
        if isinstance(number, Rational):
            return Context(count).divide(number.numerator, number.denominator)
        return Decimal(digits(number, count))

    text = _in_decimals(spec, near, lambda close: number.compare(Fraction(close)))
    is_whole = isinstance(number, Rational) and number.denominator == 1
    return text or format(int(number) if is_whole else str(number), spec)


def _in_decimals(spec: str, near: Callable[[int], Decimal], side: Callable[[Decimal], int]) -> str | None:
    """None unless `spec` asks for decimals. `near(n)` has n digits of the number, and `side` compares it exactly."""
    layout, places, kind = re.findall(r"(?s)^(.*?)(?:\.(\d+))?([eEfFgG%]?)\Z", spec)[0]
    if not (places or kind):
        return None
    rounding, count = f".{places or 6}{kind or 'g'}", int(places or 6) + SPARE_DIGITS
    count += max(near(SPARE_DIGITS).adjusted(), 0) if kind in ("f", "F", "%") else 0
    if count > MAX_DIGITS:
        raise InvalidInput(f"the format {spec!r} would write more than {MAX_DIGITS} digits.")
    with localcontext(Context(prec=count)):
        close = near(count)
        below, above = close.next_minus(), close.next_plus()
        if close and format(below, rounding) != format(above, rounding):  # it is all but a tie
            close = (below, close, above)[side(close) + 1]
        rounded = Decimal(format(close, rounding).replace("%", "e-2"))
        # A decimal writes exponents and trailing zeros in its own way, so it serves only where a float is too short.
        fits = len(rounded.as_tuple().digits) <= sys.float_info.dig and abs(rounded.adjusted()) < 300
        return format(float(rounded), spec) if fits else format(close, layout + rounding)
