"""One run of a lemma on symbols: its numbers, and what the run so far has established about them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import repeat
from math import comb, floor, prod
from operator import methodcaller
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias

from verify.kernel.errors import Undecided
from verify.kernel.guard import fail
from verify.kernel.real import ONE, RELATIONS, ZERO, Constant, Rational, Real, Signs, differ, real, total
from verify.theories.lemmas.polynomials import (
    BOUND,
    MAX_DEGREE,
    RING,
    SYMBOLS,
    Constraint,
    Factor,
    Measure,
    Polynomial,
    factors,
    monic,
    product,
    variables,
)

ANY_SIGN: Signs = frozenset((-1, 0, 1))
_NAMES = {signs: relation for relation, signs in RELATIONS.items()}
_ONE = RING.constant(1)
Kind: TypeAlias = int | Literal["exp", "log"]
"""The order of a root, or the name of a function."""
MAX_SUMMANDS = 12
"""The exponential of a sum is a product of exponentials, up to so many."""
MAX_EXPANDED = 3000
"""A power with more terms than this is the exponential of a logarithm."""
SMALL = 8
"""The largest whole factor of an exponent that becomes a power."""


class Application(NamedTuple):
    """What a symbol is, if it is the value of an unknown function."""

    function: Any
    arguments: tuple[Quotient, ...]
    loop: Any = None
    """The loop, if the function is a part of its state, and its argument the number of steps."""
    place: tuple[int, ...] = ()
    again: Callable[..., Real] | None = None
    """Its value at other arguments, if it is an entry of one of the lemma's arguments."""


def refuse(reason: str) -> NoReturn:
    fail(Undecided(reason))


class Quotient(Real):
    """A quotient of polynomials in the symbols of one path. All that it tells of its value is how it compares."""

    __slots__ = ("below", "path")
    rank = 5

    def __init__(self, path: ProofPath, above: Polynomial, below: Polynomial = _ONE) -> None:
        if not below.is_one():
            common = above.gcd(below)
            common *= below.leading_coefficient() / common.leading_coefficient()
            above, below = above / common, below / common
        self.path, self.raw, self.below = path, above, below

    def embed(self, other: Real) -> Any:
        return self.path.lift(other)

    def plus(self, other: Quotient) -> Real:
        a, b = self, self.path.lift(other)
        if a.below == b.below:
            return Quotient(a.path, a.raw + b.raw, a.below)
        return Quotient(a.path, product(a.raw, b.below) + product(b.raw, a.below), product(a.below, b.below))

    def times(self, other: Quotient) -> Quotient:
        return Quotient(self.path, product(self.raw, self.path.lift(other).raw), product(self.below, other.below))

    def power(self, n: int) -> Real:
        base = self if n > 0 else Quotient(self.path, self.below, self.raw)
        if abs(n) <= MAX_DEGREE and (abs(n) <= SMALL or comb(abs(n) + len(base.raw) - 1, abs(n)) <= MAX_EXPANDED):
            return reduce(Quotient.times, repeat(base, abs(n)))
        sign = self.sign()
        return self.path.lift(sign ** (n % 2) * (n * self.path.log(self)).exp() if sign else ZERO)

    def alternating(self) -> int:
        return (-1 if self % 2 > 0 else 1) if self.path.is_whole(self) else super().alternating()

    def radical(self, n: int) -> Real:
        return self.path.root(self, n) if 0 < n < 100 else refuse(f"it takes a root of order {n}")

    def apply(self, name: str) -> Real:
        if name not in ("exp", "log"):
            refuse(f"it takes the {name} of a symbol")
        self.path.require_unbound(self, f"the {name}")
        return self.path.lift(self.path.exp(self) if name == "exp" else self.path.log(self))

    def __floor__(self) -> Real:  # type: ignore[override]
        return self.path.floor(self)

    def __index__(self) -> int:
        return (
            int(self.raw.leading_coefficient())
            if self.raw.is_constant() and self.path.is_whole(self)
            else self._conceal()
        )

    def has_sign(self, relation: str) -> bool:
        return self.path.ask(self.signed, relation)

    def sign(self) -> int:
        return 1 if self.has_sign(">") else -1 if self.has_sign("<") else 0

    @property
    def signed(self) -> Polynomial:
        """A polynomial of the same sign. No denominator is zero, as each division has asked."""
        return self.raw if self.below.is_one() else product(self.raw, self.below)

    @property
    def key(self) -> str:
        return f"{self.raw}/{self.below}"

    def _conceal(self, *_: object) -> NoReturn:
        refuse("it rounds a number, or uses one as an index, a key or text, which a symbol does not allow")

    __repr__ = __format__ = __hash__ = __float__ = __int__ = enclosure = _conceal
    numerator = denominator = property(_conceal)


class ProofPath:
    """Where its constraints do not settle a comparison, `advance` takes the next step of the proof."""

    def __init__(self, advance: Callable[[ProofPath], None], example: bool) -> None:
        self.advance = advance
        self.constraints: list[Constraint] = []
        self.measures: list[Measure] = []
        self.known: dict[str, Signs] = {"0": RELATIONS["=="], "1": RELATIONS[">"]}
        self.question: tuple[Polynomial, str] | None = None
        """The comparison that the function waits on."""
        self.meanings: list[tuple[str, Sequence[Quotient]]] = [(f"integration variable {n}", ()) for n in range(BOUND)]
        """What each symbol stands for: words, and the numbers that fill their blanks."""
        self.moments_needed = 0
        """The order that was lacking, if a distribution had too few moments."""
        self.values: list[Real] | None = [ZERO] * BOUND if example else None
        """If the path follows an exact example, the value of each symbol there."""
        self.locators: list[Callable[[Polynomial], int]] = []
        """For each expectation under way, the sign of a polynomial in its variable."""
        self.laws: list[Any] = []
        """The arguments that are distributions."""
        self.hypothetical = False
        """True while an integrand runs where there may be no mass."""
        self.history = 0
        """A digest of the constraints, by which two runs can be compared."""
        self.definitions: dict[int, tuple[Kind, Quotient]] = {}
        """For each symbol that is a root, an exponential or a logarithm, its argument."""
        self.defined: dict[tuple[Kind, str], Quotient] = {}
        self.wholes: set[int] = set()
        """The symbols that are integers."""
        self.applications: dict[int, Application] = {}
        self.applied: dict[Any, Any] = {}
        """Each application's symbol, and whether each loop ends early, so that both are the same the next time."""
        self.runs: dict[Any, tuple[Any, Quotient]] = {}
        """Loops, each with a number of its steps that end normally."""
        self.is_sure = False
        """True inside a computation that is known to end normally."""
        self.either: Callable[[], bool] = self.lose_example
        """Splits the tree in two, and says which part this is."""
        self.on_loop: Callable[[Any], None] = lambda _: None
        """Hears of each loop, so that an export can follow the run."""

    def lift(self, x: Real) -> Quotient:
        if type(x) is Rational:
            return Quotient(self, RING.constant(x.raw))
        if type(x) is Constant:
            return self.lift(x.rebuilt(self.lift))
        return x if type(x) is Quotient and x.path is self else refuse("it keeps a number from another run")

    @property
    def size(self) -> int:
        return len(self.meanings)

    def fresh(self, value: Callable[[], Real], meaning: str, *numbers: Real) -> Quotient:
        """A new symbol. `value` is called only when the path follows an example."""
        if self.size == len(SYMBOLS):
            refuse(f"it needs more than {len(SYMBOLS) - BOUND} symbols")
        if self.values is not None:
            self.values.append(value())
        self.meanings.append((meaning, [self.lift(x) for x in numbers]))
        return Quotient(self, SYMBOLS[self.size - 1])

    def lose_example(self) -> NoReturn:
        refuse("an example is not followed through unknown functions")

    def number_of(self, symbol: Quotient) -> int:
        return int(symbol.raw.degrees().index(1))

    def is_whole(self, x: Quotient) -> bool:
        """Plainly so: a polynomial in integers, with whole coefficients."""
        symbols = {n for n, degree in enumerate(x.raw.degrees()) if degree > 0}
        return bool(x.below.is_one() and symbols <= self.wholes and all(c.q == 1 for c in x.raw.coeffs()))

    def whole(self, x: Any) -> Real:
        if not (isinstance(x, Real | int) and self.is_whole(self.lift(real(x)))):
            refuse("it takes for an index or a count what may be no whole number")
        return real(x)

    def floor(self, x: Quotient) -> Real:
        if self.is_whole(x):
            return x
        self.require_unbound(x, "a whole part")
        if (key := ("floor", x.key)) not in self.applied:
            s = self.applied[key] = self.fresh(lambda: real(floor(self.value(x))), "floor({})", x)
            self.wholes.add(self.size - 1)
            self.know(x - s, ">=")
            self.know(s + 1 - x, ">")
        return self.applied[key]  # type: ignore[no-any-return]

    def value(self, x: Real) -> Real:
        """At the example."""
        values, x = self.values or (), self.lift(x)

        def at(polynomial: Polynomial) -> Real:
            rest = polynomial.subs({n: v.raw for n, v in enumerate(values) if type(v) is Rational})
            return total(
                prod((values[n] ** int(power) for n, power in enumerate(powers) if power), start=Rational(c))
                for powers, c in rest.terms()
            )

        return at(x.raw) / at(x.below)

    def root(self, x: Quotient, n: int) -> Quotient:
        """A symbol s with s^n = x. For n = 1, it names a quotient by a polynomial."""
        self.require_unbound(x, "a root")
        return self._symbol(n, x)

    def exp(self, x: Quotient) -> Real:
        """In a normal form, by exp(a + b) = exp(a) exp(b), exp(ka) = exp(a)^k and exp(k log b) = b^k."""
        if len(x.raw) > MAX_SUMMANDS:
            return self._symbol("exp", x)
        found: Real = ONE
        for powers, c in x.raw.terms():
            part, k = Quotient(self, RING.term(1, powers), x.below), Rational(c)
            kind, inner = self.definition(part)
            if kind == "log" and c.height_bits() <= 4:
                found *= inner**k
            elif c.q == 1 and abs(c) <= SMALL:
                found *= self._symbol("exp", part) ** k
            else:
                found *= self._symbol("exp", self.lift(part * abs(k))) ** k.sign()
        return found

    def log(self, x: Quotient) -> Real:
        """Of |x|, in a normal form, by log|ab| = log|a| + log|b|, log exp a = a and log|root(a, n)| = log|a| / n."""
        found: Real = ZERO
        for polynomial, side in ((x.raw, 1), (x.below, -1)):
            content, parts = polynomial.factor()
            for whole, sign in ((abs(content.p), side), (content.q, -side)):
                parts += [(RING.constant(prime), sign * side * k) for prime, k in whole.factor_smooth()]
            for part, k in ((Quotient(self, part), side * int(k)) for part, k in parts):
                kind, inner = self.definition(part)
                if kind == "exp" or isinstance(kind, int):
                    found += k * (inner if kind == "exp" else self.log(inner) / kind)
                else:
                    part.require_nonzero("the logarithm of")
                    found += k * self._symbol("log", part if part > 0 else self.lift(-part))
        return found

    def definition(self, x: Quotient) -> tuple[Kind | None, Quotient]:
        """If x is just a symbol that has one."""
        is_one_term = x.below.is_one() and len(x.raw) == x.raw.total_degree() == x.raw.leading_coefficient() == 1
        return self.definitions.get(self.number_of(x), (None, x)) if is_one_term else (None, x)

    def require_unbound(self, x: Quotient, what: str) -> None:
        for depth in (*variables(x.raw), *variables(x.below)):
            self.signs(SYMBOLS[depth])  # which tells an expectation that its integrand is no polynomial
            refuse(f"it takes {what} inside an expectation")

    def _symbol(self, kind: Kind, x: Quotient) -> Quotient:
        if (kind, x.key) not in self.defined:
            meaning = {1: "{}", 2: "sqrt({})", "exp": "exp({})", "log": "log({})"}.get(kind, f"root({{}}, {kind})")
            function = methodcaller("root" if isinstance(kind, int) else "apply", kind)
            s = self.fresh(lambda: function(self.value(x)), meaning, x)
            self.defined[kind, x.key], self.definitions[self.size - 1] = s, (kind, x)
            if isinstance(kind, int):
                self.know(Quotient(self, product(s.raw**kind, x.below) - x.raw), "==")
            if kind == "exp" or (isinstance(kind, int) and kind % 2 == 0):
                self.know(s, ">" if kind == "exp" else ">=")
        return self.defined[kind, x.key]

    def know(self, x: Real, relation: str) -> None:
        """Add what holds by the definition of the symbols."""
        if self.values is not None and is_plain(value := self.value(x)) and not value.has_sign(relation):
            raise AssertionError("an example breaks the definition of a symbol")
        self.add(self.lift(x).signed, RELATIONS[relation])

    def add(self, polynomial: Polynomial, signs: Signs) -> None:
        factor, signs = self._narrowed(polynomial, signs)
        if signs != self.signs_of(factor):
            self.constraints.append(_constraint(factor.polynomial, signs))
            self.known[factor.key], self.history = signs, hash((self.history, factor.key, signs))

    def supposing(self, polynomial: Polynomial, signs: Signs) -> list[Constraint]:
        factor, signs = self._narrowed(polynomial, signs)
        return [*self.constraints, _constraint(factor.polynomial, signs)]

    def _narrowed(self, polynomial: Polynomial, signs: Signs) -> tuple[Factor, Signs]:
        if variables(polynomial):
            refuse("a definition depends on the variable of an expectation")
        lead = _sign(polynomial.leading_coefficient())
        factor = monic(polynomial) if lead else Factor("0", polynomial)
        return factor, self.signs_of(factor) & {sign * (lead or 1) for sign in signs}

    def signs_of(self, factor: Factor) -> Signs:
        return self.known.get(factor.key, ANY_SIGN)

    def signs(self, polynomial: Polynomial) -> Signs:
        """The signs that it may have, as far as those of its factors tell."""
        possible = {_sign(polynomial.leading_coefficient())}
        for factor, power in () if polynomial.is_constant() else factors(str(polynomial)):
            bound = variables(factor.polynomial) if self.locators else []
            own = [self.locators[bound[-1]](factor.polynomial)] if bound else self.signs_of(factor)
            possible = {a * b**power for a in possible for b in own}
        return frozenset(possible)

    def all_known(self, polynomial: Polynomial) -> Signs:
        """As `signs`, and with what a constraint on the whole of it says."""
        lead = _sign(polynomial.leading_coefficient())
        return self.signs(polynomial) & ({lead * sign for sign in self.signs_of(monic(polynomial))} if lead else {0})

    def ask(self, polynomial: Polynomial, relation: str) -> bool:
        wanted = RELATIONS[relation]
        while (possible := self.signs(polynomial)) & wanted and possible - wanted:
            self.question = polynomial, relation
            self.advance(self)
        return bool(possible & wanted)


def is_plain(value: Real) -> bool:
    """Whether its sign can be had without algebra."""
    return type(value) is Rational or differ(value, ZERO)


def _constraint(polynomial: Polynomial, signs: Signs) -> Constraint:
    if not signs:
        return Constraint(0 * polynomial, ">")
    relation = _NAMES[signs]
    if relation == "!=":
        return Constraint(product(polynomial, polynomial), ">")
    return Constraint(-polynomial if "<" in relation else polynomial, relation.replace("<", ">"))


def _sign(x: Any) -> int:
    return int(x > 0) - int(x < 0)
