"""The one number type that functionals compute with.

`Real` fixes the arithmetic and the domain checks. A subclass supplies a representation: exact rationals and
constants and rigorous balls here, symbols and derivatives in the theories. The raw types fail silently
(`min(0, ball)` picks a side, `math.exp(ball)` drops the radius), so here an undecided comparison raises, and so does
a conversion to float inside a functional.
"""

from __future__ import annotations

import math
import numbers
import operator
import reprlib
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from fractions import Fraction
from typing import Any, ClassVar, Literal, Self, TypeAlias, Union

from flint import arb, fmpq

from verify.kernel.budget import OverBudget
from verify.kernel.display import Displayed
from verify.kernel.errors import Inexact, InvalidInput, Undecided, Undefined
from verify.kernel.exact import exact
from verify.kernel.guard import current_guard, fail, is_guarded, unverified
from verify.kernel.precision import precision

Number: TypeAlias = Union["Real", Fraction, int, float]
Elementary: TypeAlias = Literal["exp", "log", "sin", "cos"]

WORKING_BITS = 320
MAX_BITS = 20_480
MAX_RATIONAL_BITS = 4_000_000

Signs: TypeAlias = frozenset[int]
RELATIONS: dict[str, Signs] = {
    relation: frozenset(signs)
    for relation, signs in {"<": [-1], "<=": [-1, 0], "==": [0], "!=": [-1, 1], ">=": [0, 1], ">": [1]}.items()
}
"""The signs of x for which "x relation 0" holds."""
_COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, ">=": operator.ge, ">": operator.gt}

listener: ContextVar[Callable[[Real, str, Real], bool | None] | None] = ContextVar("listener", default=None)
"""A search may hear each comparison, and answer in its place. No verdict rests on a run in which it has answered."""


def real(value: Number | str) -> Real:
    """Lift a Python number. A float means its decimal, and a truth value is 0 or 1."""
    if isinstance(value, Real):
        return value
    if isinstance(value, int):
        return Rational(fmpq(int(value)))
    if isinstance(value, float) and not math.isfinite(value):
        fail(Inexact(f"{value} is not a real number."))
    # A float of full length is no literal, but what is left of 1/3, 1 - 0.9 or math.exp(1).
    if isinstance(value, float) and is_guarded() and float(f"{value:.14g}") != value:
        fail(Inexact(f"it uses the rounded float {value}. Compute with Fraction, and verify's exp, log and sqrt."))
    fraction = exact(value)
    return Rational(fmpq(fraction.numerator, fraction.denominator))


def returned(value: object) -> Real:
    """Lift what users' code returned."""
    if isinstance(value, Real):
        return value
    if not isinstance(value, numbers.Real):
        raise InvalidInput(f"it returns {reprlib.repr(value)}, which is not a real number.")
    return real(value)  # type: ignore[arg-type]


class Real:
    """A real number, or a family of them. In a mixed operation the representation of higher rank wins."""

    __slots__ = ("raw",)
    rank: ClassVar[int]
    shape: tuple[int, ...] = ()
    """Only an array has one. It does its own arithmetic, since zero times it is still an array."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    def embed(self, other: Real) -> Self:
        """`other`, of lower rank, in this representation."""
        raise NotImplementedError

    def sign(self) -> int:
        """-1, 0 or 1. Raises `Undecided` rather than guess."""
        raise NotImplementedError

    def has_sign(self, relation: str) -> bool:
        """Whether "self relation 0" holds. A symbol can answer this without knowing its sign."""
        return self.sign() in RELATIONS[relation]

    def plus(self, other: Self) -> Real:
        return type(self)(self.raw + other.raw)

    def times(self, other: Self) -> Real:
        return type(self)(self.raw * other.raw)

    def power(self, n: int) -> Real:
        return type(self)(self.raw**n)

    def radical(self, n: int) -> Real:
        raise NotImplementedError

    def apply(self, name: Elementary) -> Real:
        raise NotImplementedError

    def enclosure(self) -> arb:
        """A ball that certainly holds this number."""
        fail(Undecided(f"{self} has no numerical value"))

    def require_nonzero(self, operation: str) -> None:
        if self.has_sign("=="):
            fail(Undefined(f"{operation} zero"))

    def require_nonnegative(self, operation: str) -> None:
        if self.has_sign("<"):
            fail(Undefined(f"{operation} a negative number"))

    def step(self) -> Real:
        """1 where this number is positive, and 0 elsewhere."""
        return ONE if self.has_sign(">") else ZERO

    def positive_part(self) -> Real:
        return self if self.has_sign(">") else ZERO

    def is_exactly_zero(self) -> bool:
        return False

    def _paired(self, other: Real) -> tuple[Any, Any]:
        if self.rank == other.rank:
            return self, other
        return (self, self.embed(other)) if self.rank > other.rank else (other.embed(self), other)

    def __add__(self, other: Number) -> Real:
        if (other := real(other)).shape:
            return other + self
        if other.is_exactly_zero() or self.is_exactly_zero():
            return other if self.is_exactly_zero() else self
        left, right = self._paired(other)
        return left.plus(right)  # type: ignore[no-any-return]

    def __mul__(self, other: Number) -> Real:
        if (other := real(other)).shape:
            return other * self
        if other.is_exactly_zero() or self.is_exactly_zero():
            return ZERO
        left, right = self._paired(other)
        return left.times(right)  # type: ignore[no-any-return]

    def __radd__(self, other: Number) -> Real:
        return self + other

    def __rmul__(self, other: Number) -> Real:
        return self * other

    def __neg__(self) -> Real:
        return self * MINUS_ONE

    def __pos__(self) -> Real:
        return self

    def __abs__(self) -> Real:
        return 2 * self.positive_part() - self

    def __sub__(self, other: Number) -> Real:
        return ZERO if other is self else self + -real(other)

    def __rsub__(self, other: Number) -> Real:
        return real(other) - self

    def __truediv__(self, other: Number) -> Real:
        return self * real(other) ** -1

    def __rtruediv__(self, other: Number) -> Real:
        return real(other) / self

    def __pow__(self, exponent: Number) -> Real:
        if (exponent := real(exponent)).shape:
            return exponent.__rpow__(self)
        if not isinstance(exponent, Rational) or (order := exponent.denominator) > 1000:
            if self > 0:
                return (exponent * self.log()).exp()
            if self < 0:
                return exponent.alternating() * (-self) ** exponent
            return ZERO if exponent > 0 else ONE if exponent == 0 else fail(Undefined("division by zero"))
        base, n = self if order == 1 else self.root(order), exponent.numerator
        if n < 0:
            base.require_nonzero("division by")
        return base.power(n) if n else ONE

    def alternating(self) -> int:
        """(-1) to this power, which only a symbol for a whole number can tell."""
        fail(Undecided("an irrational or variable power needs a base that is not negative"))

    def __rpow__(self, base: Number) -> Real:
        return real(base) ** self

    def root(self, n: int) -> Real:
        """The real n-th root; an odd root of a negative number is negative."""
        if n % 2 == 0:
            self.require_nonnegative("an even root of")
        return self.radical(n)

    # NumPy calls methods of these names on objects, so `np.exp(z)` stays exact too.
    def sqrt(self) -> Real:
        return self.root(2)

    def exp(self) -> Real:
        return self.apply("exp")

    def log(self) -> Real:
        self.require_nonnegative("the logarithm of")
        self.require_nonzero("the logarithm of")
        return self.apply("log")

    def sin(self) -> Real:
        return self.apply("sin")

    def cos(self) -> Real:
        return self.apply("cos")

    def compare(self, other: Number) -> int:
        return (self - other).sign()

    def relates(self, relation: str, other: Number) -> bool:
        """Every comparison comes through here."""
        other = real(other)
        if (listen := listener.get()) and (answer := listen(self, relation, other)) is not None:
            unverified("a comparison that a search answered")
            return answer
        if type(self) is Rational and type(other) is Rational:
            return _COMPARISONS[relation](self.raw, other.raw)  # type: ignore[no-any-return]
        return (self - other).has_sign(relation)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Real, numbers.Number, str)):
            return NotImplemented
        if isinstance(other, str) and current_guard().in_formula:
            fail(Undecided("it compares a number with text"))
        return self.relates("==", other)  # type: ignore[arg-type]

    def __lt__(self, other: Number) -> bool:
        return self.relates("<", other)

    def __le__(self, other: Number) -> bool:
        return self.relates("<=", other)

    def __gt__(self, other: Number) -> bool:
        return self.relates(">", other)

    def __ge__(self, other: Number) -> bool:
        return self.relates(">=", other)

    def __bool__(self) -> bool:
        return self.has_sign("!=")

    def __floor__(self) -> int:
        with precision(WORKING_BITS):
            middle = self.enclosure().mid().floor()
        if middle.is_finite() and abs(middle) < 2**64:
            guess = int(middle.unique_fmpz())
            for whole in (guess, guess + 1, guess - 1):
                if self >= whole and self < whole + 1:
                    return whole
        fail(Undecided("the whole part of a number is not known"))

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __trunc__(self) -> int:
        return math.floor(self) if self >= 0 else math.ceil(self)

    __int__ = __trunc__

    def __round__(self, places: int | None = None) -> Real:
        """Halves go to the even neighbour, as with `Fraction`."""
        scale = Fraction(10) ** (places or 0)
        raised = self * scale + Fraction(1, 2)
        whole = math.floor(raised)
        return real((whole - (whole % 2 == 1 and raised == whole)) / scale)

    def __floordiv__(self, other: Number) -> Real:
        return real(math.floor(self / other))

    def __rfloordiv__(self, other: Number) -> Real:
        return real(other) // self

    def __mod__(self, other: Number) -> Real:
        return self - self // other * other

    def __rmod__(self, other: Number) -> Real:
        return real(other) % self

    def __divmod__(self, other: Number) -> tuple[Real, Real]:
        return self // other, self % other

    def __index__(self) -> int:
        fail(Undecided("only a rational can be an index"))

    def __hash__(self) -> int:
        fail(Undecided("only a rational can be a key of a set or a dictionary"))

    def __float__(self) -> float:
        if is_guarded():
            fail(Inexact("it rounds through a float. Use verify's exp, log, sqrt, sin and cos, not float() or math."))
        return float(self.enclosure())

    def __repr__(self) -> str:
        return str(self.raw)


class Rational(Real):
    """An exact rational. It compares and hashes like a `Fraction`, and `Fraction(x)` converts it."""

    __slots__ = ()
    rank = 0

    def __init__(self, raw: Any) -> None:
        # The standard library's `statistics` rebuilds a number from a Fraction.
        self.raw = raw if type(raw) is fmpq else fmpq(raw.numerator, raw.denominator)

    @property
    def numerator(self) -> int:
        return int(self.raw.p)

    @property
    def denominator(self) -> int:
        return int(self.raw.q)

    def sign(self) -> int:
        return self.compare(ZERO)

    def compare(self, other: Number) -> int:
        if type(other) is Rational:
            return int(self.raw > other.raw) - int(self.raw < other.raw)
        return super().compare(other)

    def __bool__(self) -> bool:
        return not self.relates("==", ZERO) if listener.get() else bool(self.raw)

    def is_exactly_zero(self) -> bool:
        return not self.raw

    def enclosure(self) -> arb:
        with precision() as bits, precision(max(bits, WORKING_BITS)):
            return arb(self.raw)

    def __add__(self, other: Number) -> Real:
        if type(other := real(other)) is not Rational:
            return super().__add__(other)
        is_long = _is_long((raw := self.raw + other.raw).height_bits())
        return Constant(lambda x, y: x.plus(y), self, other) if is_long else Rational(raw)

    def __sub__(self, other: Number) -> Real:
        if type(other := real(other)) is not Rational:
            return super().__sub__(other)
        return self + -other if _is_long((raw := self.raw - other.raw).height_bits()) else Rational(raw)

    def __mul__(self, other: Number) -> Real:
        if type(other := real(other)) is not Rational:
            return super().__mul__(other)
        is_long = _is_long((raw := self.raw * other.raw).height_bits())
        return Constant(lambda x, y: x.times(y), self, other) if is_long else Rational(raw)

    def __truediv__(self, other: Number) -> Real:
        other = real(other)
        return self * other.power(-1) if type(other) is Rational and other.raw else super().__truediv__(other)

    def power(self, n: int) -> Real:
        if self.raw.height_bits() == 1 and n > 2:  # 0, 1 and -1
            return self if n % 2 else self * self
        if _is_long(bits := self.raw.height_bits() * abs(n)):
            return Constant(lambda x: x.power(n), self)
        if bits > MAX_RATIONAL_BITS:
            raise OverBudget(f"a power would pass the limit of {MAX_RATIONAL_BITS} bits.")
        return Rational(self.raw**n)

    def radical(self, n: int) -> Real:
        candidate = fmpq(self.sign() * abs(self.raw.p).root(n), self.raw.q.root(n))
        return Rational(candidate) if candidate**n == self.raw else Constant(lambda x: x.radical(n), self)

    def apply(self, name: Elementary) -> Real:
        if self.raw == (1 if name == "log" else 0):
            return ONE if name in ("exp", "cos") else ZERO
        return Constant(lambda x: x.apply(name), self)

    def __index__(self) -> int:
        if self.denominator != 1:
            raise TypeError(f"{self} is not a whole number")
        return self.numerator

    def __floor__(self) -> int:
        return int(self.raw.floor())

    def __hash__(self) -> int:
        return hash(self.raw)

    def __format__(self, spec: str) -> str:
        return Displayed.formatter(self, spec) if spec else str(self)

    def _sympy_(self) -> Any:
        from verify.kernel.algebra import rational

        return rational(self.raw)


def _is_long(bits: int) -> bool:
    return bits > MAX_BITS and bits > current_guard().max_bits


numbers.Rational.register(Rational)
ZERO, ONE, MINUS_ONE = Rational(fmpq(0)), Rational(fmpq(1)), Rational(fmpq(-1))


class Constant(Real):
    """An exact number such as exp(1/2), kept as the recipe that made it, with a ball around it."""

    __slots__ = ("operands", "operation")
    rank = 1

    def __init__(self, operation: Callable[..., Real], *operands: Real) -> None:
        self.operation, self.operands = operation, operands
        with precision(WORKING_BITS):
            self.raw = operation(*(Ball(x.raw if isinstance(x, Constant) else arb(x.raw)) for x in operands)).raw

    def embed(self, other: Real) -> Any:
        return other if isinstance(other, Constant) else Constant(lambda x: x, other)

    def plus(self, other: Real) -> Real:
        return Constant(lambda x, y: x.plus(y), self, other)

    def times(self, other: Real) -> Real:
        return Constant(lambda x, y: x.times(y), self, other)

    def power(self, n: int) -> Real:
        return Constant(lambda x: x.power(n), self)

    def radical(self, n: int) -> Real:
        return Constant(lambda x: x.radical(n), self) if self.sign() else ZERO

    def apply(self, name: Elementary) -> Real:
        return Constant(lambda x: x.apply(name), self)

    def rebuilt(self, lift: Callable[[Real], Any]) -> Real:
        """Follow the recipe in another representation. No recursion: a long sum is a deep recipe."""
        done: dict[int, Real] = {}
        pending: list[Real] = [self]
        while pending:
            node = pending.pop()
            if id(node) in done:
                continue
            if not isinstance(node, Constant):
                done[id(node)] = lift(node)
            elif missing := [x for x in node.operands if id(x) not in done]:
                pending += [node, *missing]
            else:
                done[id(node)] = node.operation(*(done[id(x)] for x in node.operands))
        return done[id(self)]

    def enclosure(self) -> arb:
        with precision() as bits:
            return self.raw if bits <= WORKING_BITS else self.rebuilt(lambda x: Ball(x.enclosure())).raw

    def sign(self) -> int:
        bits, was_finite = WORKING_BITS, False
        while bits <= MAX_BITS:
            with precision(bits):
                ball = self.enclosure()
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
            # Digits can show that a number is not zero, never that it is.
            if not was_finite and ball.is_finite() and self._is_identically_zero():
                return 0
            bits, was_finite = 4 * bits, was_finite or ball.is_finite()
        fail(Undecided(f"a number agrees with zero to {MAX_BITS} bits, but is not provably zero"))

    def expression(self) -> Any:
        from verify.kernel.algebra import Expression, rational  # SymPy is slow to import, and seldom needed

        return self.rebuilt(lambda x: Expression(rational(x.raw))).raw

    def _is_identically_zero(self) -> bool:
        from verify.kernel.algebra import is_zero

        return is_zero(self.expression())

    def __repr__(self) -> str:
        return digits(self)

    __format__ = Rational.__format__
    _sympy_ = expression


class Ball(Real):
    """Every number in an `arb` interval, at the `precision` in force."""

    __slots__ = ()
    rank = 2

    def embed(self, other: Real) -> Self:
        return type(self)(other.enclosure())

    def enclosure(self) -> arb:
        return self.raw

    def sign(self) -> int:
        if self.raw > 0 or self.raw < 0 or self.raw.is_zero():
            return int(self.raw > 0) - int(self.raw < 0)
        fail(Undecided(f"the ball {self.raw.str(5)} has no one sign"))

    def power(self, n: int) -> Real:
        # arb's own ** gives NaN on a ball around zero.
        if n < 0:
            return Ball(1 / self.power(-n).raw)
        if n <= 1:
            return self if n else Ball(arb(1))
        if n.bit_length() > 64:  # too deep to halve
            return Ball(self.raw**n)
        half = self.power(n // 2).raw
        return Ball(half * half * self.raw if n % 2 else half * half)

    def radical(self, n: int) -> Real:
        return Ball(-((-self.raw).root(n)) if self.raw < 0 else self.raw.root(n))

    def apply(self, name: Elementary) -> Real:
        return Ball(getattr(self.raw, name)())


def digits(value: Real, count: int = 30) -> str:
    """A rational in full, or `count` correct digits of any other number."""
    if isinstance(value, Rational):
        return str(value)
    if isinstance(value, Constant):
        if value.sign() == 0:
            return "0"
        bits = WORKING_BITS
        while bits <= MAX_BITS:
            with precision(bits):
                ball = value.enclosure()
                if ball.rel_accuracy_bits() > 4 * count + 20:
                    return str(ball.mid().str(count, radius=False))
            bits *= 4
    return str(value.enclosure().str(count, radius=False))


def differ(x: Real, y: Real) -> bool:
    """True only if the two are certainly different. Quick, as it never tries to prove them equal."""
    gap = x - y
    return gap.sign() != 0 if isinstance(gap, Rational) else not gap.enclosure().contains(0)


def total(terms: Iterable[Number]) -> Real:
    """The sum of an iterable of numbers."""
    result: Real = ZERO
    for term in terms:
        result = result + term
    return result
