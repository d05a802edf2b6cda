"""Numbers and truth values that are expressions, and evaluating both sides of an `if` on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

from verify.export.statement import nodes
from verify.export.statement.effects import ASSERT, ASSUME, DEFINED, EFFECT, block
from verify.export.statement.nodes import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Node,
    Unsupported,
    and_,
    compare,
    function_of,
    implies,
    make,
    not_,
    or_,
    word,
)
from verify.export.statement.unfolding import modulo, plain
from verify.kernel.errors import Failed, Undefined, Unmet
from verify.kernel.real import Constant, Rational, Real, real
from verify.kernel.terms.arithmetic import truth
from verify.theories.lemmas.arrays import Array

MAX_BITS = 20_000
MAX_POWER = 1000
MAX_CASES = 12
"""Of the comparisons in a row on which a formula's shape may depend."""
NOTHING: Any = type("Nothing", (), {})()
"""The value of an evaluation that does not end normally."""


class Aborted(BaseException):
    """A condition is plainly false, so nothing after it is evaluated."""


class NeedsCases(BaseException):
    """What is being evaluated has no one form. It is evaluated again in each case of this condition."""


class _Scope(NamedTuple):
    effects: list[Node]
    assumed: dict[Node, bool]


_scope: ContextVar[_Scope] = ContextVar("scope", default=_Scope([], {}))  # noqa: B039


def emit(op: str, *args: Node, data: Any = None) -> Node:
    _scope.get().effects.append(effect := make(op, *args, data=data, sort=EFFECT))
    return effect


def require(kind: str, condition: Node) -> None:
    if condition is not TRUE:
        emit("require", condition, data=kind)
    if condition is FALSE:
        raise Aborted


def captured(compute: Callable[[], Any], assumed: dict[Node, bool] | None = None) -> tuple[Node, Any]:
    """Its effects, kept apart, and its value."""
    token = _scope.set(scope := _Scope([], _scope.get().assumed | (assumed or {})))
    try:
        value = compute()
    except Aborted:
        value = NOTHING
    except (Undefined, Unmet, Failed) as error:
        emit("require", FALSE, data={Unmet: ASSUME, Failed: ASSERT}.get(type(error), DEFINED))
        value = NOTHING
    finally:
        _scope.reset(token)
    return block(scope.effects), value


def explored(compute: Callable[[], Any], assumed: dict[Node, bool] | None = None) -> tuple[Node, Any]:
    """As `captured`, in as many cases as it needs."""
    try:
        return captured(compute, assumed)
    except NeedsCases as needed:
        (test,) = needed.args
    if len(assumed := assumed or {}) == MAX_CASES:
        raise Unsupported(f"its shape depends on more than {MAX_CASES} comparisons")
    (yes, a), (no, b) = (explored(compute, assumed | {plain(test): answer}) for answer in (True, False))
    shared = next((n for n, (x, y) in enumerate(zip(yes.args, no.args, strict=False)) if x is not y), None)
    shared = min(len(yes.args), len(no.args)) if shared is None else shared
    branch = make("branch", test, block(yes.args[shared:]), block(no.args[shared:]), sort=EFFECT)
    return block([*yes.args[:shared], branch]), merge(test, a, b)


def resumed(effects: Node, value: Any) -> Any:
    """Go on from what was captured."""
    _scope.get().effects.extend(effects.args)
    if value is NOTHING:
        raise Aborted
    return value


def bound(x: Node, compute: Callable[[], Any], *others: Node) -> tuple[Node, Any]:
    """The effects as a function of x, and a value in x. It may depend on `others` too."""
    try:
        effects, value = explored(compute)
    except NeedsCases as needed:
        if needed.args[0].free & {x, *others}:
            raise Unsupported("the kind or the size of a value changes inside a loop or an expectation") from None
        raise
    return function_of(x, effects), value


def decided(test: Node) -> bool:
    if test in (TRUE, FALSE):
        return test is TRUE
    if (answer := _scope.get().assumed.get(plain(test))) is None:
        raise NeedsCases(test)
    return answer


def choose(test: Node, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    if test in (TRUE, FALSE) or (_scope.get().assumed and plain(test) in _scope.get().assumed):
        return yes() if decided(test) else no()
    (first, a), (second, b) = captured(yes), captured(no)
    value = merge(test, a, b)
    branch = make("branch", test, first, second, sort=EFFECT)
    return resumed(block([branch] if first.args or second.args else []), value)


def merge(test: Node, a: Any, b: Any) -> Any:
    if a is b or a is NOTHING or b is NOTHING:
        return b if a is NOTHING else a
    if is_truth(a) and is_truth(b):
        return as_truth(_either(test, condition(a), condition(b)))
    if is_scalar(a) and is_scalar(b):
        return a if term_of(a) is term_of(b) else Symbolic(nodes.if_(test, term_of(a), term_of(b)))
    if type(a) is type(b) and type(a) in (tuple, list) and len(a) == len(b):
        return type(a)(merge(test, x, y) for x, y in zip(a, b, strict=True))
    if type(a) is type(b) is Array and a.shape == b.shape:
        return Array(a.shape, merge(test, a.entries, b.entries))
    if type(a) is type(b) is str and a == b:
        return a
    if type(a) is type(b) and hasattr(a, "merged"):
        return a.merged(test, b)
    raise NeedsCases(test)


def _either(test: Node, a: Node, b: Node) -> Node:
    if a is b:
        return a
    if a is TRUE or b is FALSE:
        return or_(test, b) if a is TRUE else and_(test, a)
    if a is FALSE:
        return and_(not_(test), b)
    return and_(implies(test, a), implies(not_(test), b))


def is_scalar(value: object) -> bool:
    return isinstance(value, int | Fraction | Rational | Constant | Symbolic)


def is_truth(value: object) -> bool:
    return isinstance(value, bool | Truth)


def term_of(value: Any) -> Node:
    if isinstance(value, Symbolic) or value is NOTHING:
        return ZERO if value is NOTHING else value.term
    if isinstance(value, Constant):
        return term_of(value.rebuilt(symbolic))
    if not is_scalar(value):
        raise Unsupported(f"it uses a {type(value).__name__} where a finite number is needed")
    x: Any = real(value)
    if x.raw.height_bits() > MAX_BITS:
        raise Unsupported(f"it has a number of more than {MAX_BITS:,} bits")
    return nodes.fraction(x.numerator, x.denominator)


def symbolic(value: Any) -> Symbolic:
    return value if isinstance(value, Symbolic) else Symbolic(term_of(value))


def constant(value: Any) -> int | None:
    """Its value, if it is plainly an integer."""
    return term.data if (term := term_of(value)).op == "integer" else None


def condition(value: Any) -> Node:
    """That Python takes it for true."""
    if value is NOTHING or hasattr(value, "condition"):
        return TRUE if value is NOTHING else value.condition
    return TRUE if truth(value) else FALSE


def as_truth(claim: Node) -> Any:
    return claim is TRUE if claim in (TRUE, FALSE) else Truth(claim)


def compared(a: Any, relation: str, b: Any) -> Node:
    if not any(isinstance(x, Symbolic | Constant) for x in (a, b)):
        return TRUE if (real(a) - real(b)).has_sign(relation) else FALSE
    if is_truth(a) and is_truth(b) and relation in ("==", "!="):
        p, q = condition(a), condition(b)
        both = make("and", *(make("implies", *pair, sort=nodes.PROP) for pair in ((p, q), (q, p))), sort=nodes.PROP)
        return word("iff", both, p, q) if relation == "==" else not_(word("iff", both, p, q))
    return compare(term_of(a), relation, term_of(b))


def _arithmetic(name: str, build: Callable[[Node, Node], Node]) -> tuple[Any, Any]:
    """An operator and its reflection. An array or a random variable has its own."""

    def forward(self: Symbolic, other: Any) -> Any:
        if not is_scalar(other):
            return getattr(Real, f"__{name}__")(self, other)
        return Symbolic(build(self.term, term_of(other)))

    def backward(self: Symbolic, other: Any) -> Any:
        return forward(symbolic(other), self) if is_scalar(other) else NotImplemented

    return forward, backward


def _quotient(a: Node, b: Node) -> Node:
    if b.op != "exp" and not (b.op == "integer" and b.data):
        require(DEFINED, FALSE if b is ZERO else compare(b, "!=", ZERO))
    return a / b


def _remainder(a: Node, b: Node) -> Node:
    _quotient(a, b)
    return modulo(a, b)


class Symbolic(Real):
    """A real number as an expression. A function of the library that compares it is evaluated in both cases."""

    __slots__ = ("term",)
    rank = 6

    def __init__(self, term: Node) -> None:
        self.term = term

    @property
    def condition(self) -> Node:
        return compare(self.term, "!=", ZERO)

    __add__, __radd__ = _arithmetic("add", Node.__add__)
    __sub__, __rsub__ = _arithmetic("sub", Node.__sub__)
    __mul__, __rmul__ = _arithmetic("mul", Node.__mul__)
    __truediv__, __rtruediv__ = _arithmetic("truediv", _quotient)
    __floordiv__, __rfloordiv__ = _arithmetic("floordiv", lambda a, b: make("floor", _quotient(a, b)))
    __mod__, __rmod__ = _arithmetic("mod", _remainder)

    def embed(self, other: Real) -> Any:
        return symbolic(other)

    def plus(self, other: Symbolic) -> Real:
        a, b = self.term, other.term
        return Symbolic(a - b.args[0] if b.op == "negative" else a + b)

    def times(self, other: Symbolic) -> Real:
        a, b = self.term, other.term
        return Symbolic(b if a is ONE else a if b is ONE else a * b)

    def __neg__(self) -> Real:
        return Symbolic(-self.term)

    def __abs__(self) -> Real:
        return Symbolic(make("Rabs", self.term))

    def __pow__(self, exponent: Any) -> Real:
        if not is_scalar(exponent):
            return super().__pow__(exponent)
        if isinstance(known := real(exponent), Rational) and known.denominator <= MAX_POWER:
            return super().__pow__(known)
        x, y = self.term, term_of(known)
        if not (x.op == "exp" or (x.op == "integer" and x.data > 0)):
            rest = and_(compare(x, "==", ZERO), compare(y, ">=", ZERO)), and_(compare(x, "<", ZERO), nodes.whole(y))
            require(DEFINED, or_(compare(x, ">", ZERO), *rest))
        return Symbolic(make("power", x, y))

    def power(self, n: int) -> Real:
        if abs(n) > MAX_POWER:
            return Symbolic(make("power", self.term, nodes.integer(n)))
        raised = self.term if abs(n) == 1 else self.term ** abs(n)
        return Symbolic(raised if n > 0 else ONE / raised)

    def radical(self, n: int) -> Real:
        return self if n == 1 else Symbolic(make("root", self.term, data=n))

    def log(self) -> Real:
        if not (self.term.op == "exp" or (self.term.op == "integer" and self.term.data > 0)):
            require(DEFINED, compare(self.term, ">", ZERO))
        return self.apply("log")

    def apply(self, name: str) -> Real:
        if name not in ("exp", "log"):
            raise Unsupported(f"{name} is not in the prelude")
        return Symbolic(make("ln" if name == "log" else name, self.term))

    def require_nonzero(self, operation: str) -> None:
        _quotient(ONE, self.term)

    def require_nonnegative(self, operation: str) -> None:
        if not (self.term.op == "integer" and self.term.data >= 0):
            require(DEFINED, compare(self.term, ">=", ZERO))

    def step(self) -> Real:
        return Symbolic(nodes.indicator(compare(self.term, ">", ZERO)))

    def positive_part(self) -> Real:
        return Symbolic(make("Rmax", self.term, ZERO, data="last"))

    def __floor__(self) -> Real:  # type: ignore[override]
        return Symbolic(make("floor", self.term))

    def __ceil__(self) -> Real:  # type: ignore[override]
        return Symbolic(word("ceil", -make("floor", -self.term), self.term))

    def has_sign(self, relation: str) -> bool:
        return decided(self.condition if relation == "!=" else compare(self.term, relation, ZERO))

    def relates(self, relation: str, other: Any) -> bool:
        if isinstance(other, str):  # an index equals no text, though any other number may
            self._refuse()
        return decided(compared(self, relation, other)) if is_scalar(other) else super().relates(relation, other)

    def sign(self) -> int:
        return 1 if self.has_sign(">") else -1 if self.has_sign("<") else 0

    def _refuse(self, *_: object) -> NoReturn:
        raise Unsupported("it uses a variable as a size, a key or text")

    __repr__ = __format__ = __hash__ = __float__ = __int__ = __index__ = enclosure = _refuse


class Truth(Symbolic):
    """A proposition, which is 0 or 1 as a number."""

    __slots__ = ("claim",)

    def __init__(self, claim: Node) -> None:
        self.claim, self.term = claim, nodes.indicator(claim)

    @property
    def condition(self) -> Node:
        return self.claim


def extreme_of(name: str, values: Sequence[Any], tie: str | None = None) -> Any:
    """Of numbers, by "Rmax" or "Rmin". `tie` is "last" if the checker takes the later of two that are equal."""
    best, *others = values
    for x in others:
        test = compared(x, ">" if name == "Rmax" else "<", best)
        is_plain = test in (TRUE, FALSE)
        best = (x if test is TRUE else best) if is_plain else Symbolic(make(name, term_of(best), term_of(x), data=tie))
    return best
