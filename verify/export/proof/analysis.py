"""Roots, exponentials, logarithms and whole parts, in the normal forms that the checker's path gives them."""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

from flint import fmpq

from verify.export.proof.context import Context, Value, function
from verify.export.proof.polynomials import ATOMS, RING, UNIT, Polynomial, atoms_in, factors, primitive
from verify.export.proof.script import Calculation, Proof, Stuck, alike_under, number
from verify.export.proof.signs import has_sign, sign_of_number
from verify.export.statement.nodes import ONE, TRUE, ZERO, Node, and_, compare, integer, whole
from verify.export.statement.unfolding import unfolded
from verify.export.statement.values import MAX_POWER
from verify.kernel.errors import Undecided
from verify.kernel.guard import Guard, exactly
from verify.kernel.real import Rational, Real, differ, real
from verify.theories.lemmas.path import MAX_SUMMANDS, SMALL

_NUMERIC: dict[str, Callable[..., Real]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "negative": operator.neg,
    "exp": Real.exp,
    "ln": Real.log,
}


def _at(context: Context, node: Node, argument: Node, value: Value | None = None, place: int = -1) -> Value:
    """The same function, at an argument of equal value."""
    outer = function(lambda x: node.with_args([*node.args[:place], x]))
    equal = alike_under(outer, node.args[place], argument, context.same_value(node.args[place], argument))
    return context.through(node, outer(argument), equal, value)


def _by_lemma(context: Context, node: Node, argument: Node, result: Node, proof: Any) -> Value:
    """`proof` says that the function is `result` at an argument of equal value."""
    return _at(context, node, argument, context.through(node.with_args([*node.args[:-1], argument]), result, proof))


def _constant(value: Value) -> fmpq | None:
    if not (value.above.is_constant() and value.below.is_constant()):
        return None
    return value.above.leading_coefficient() / value.below.leading_coefficient() if value.above else fmpq(0)


def radicand(context: Context, order: int, x: Node) -> Any:
    return context.holds(TRUE if order % 2 else compare(x, ">=", ZERO))


def _root(context: Context, node: Node) -> Value:
    (x,), n = node.args, node.data
    if (argument := context.canonical(x)) is not x:
        return _at(context, node, argument)
    domain = radicand(context, n, x)
    if (c := _constant(context.value(x))) is not None and type(exact := Rational(c).radical(n)) is Rational:
        y = context.quotient(UNIT * exact.raw)
        power = context.same_value(y**n, x)
        if exact >= 0:
            return context.through(node, y, Proof("root_is", n - 1, x, y, context.holds(compare(y, ">=", ZERO)), power))
        sign = context.holds(compare(y, "<", ZERO))
        return context.through(node, y, Proof("root_is_negative", n - 1, x, y, "eq_refl", sign, power))
    found = context.atom(node)
    context.learn(context.fact(compare(node**n, "==", x), Proof("root_pow", n - 1, x, domain)))
    if n % 2 == 0:
        context.learn(context.fact(compare(node, ">=", ZERO), Proof("root_not_negative", n - 1, x, domain)))
    return found


def _exp(context: Context, node: Node) -> Value:
    (x,) = node.args
    above, below, _ = context.value(x)
    if not above:
        return context.through(node, ONE, Proof("exp_zero", x, context.same_value(x, ZERO)))
    above, below = above / below.leading_coefficient(), below / below.leading_coefficient()
    if 1 < len(above) <= MAX_SUMMANDS:
        *parts, total = (context.quotient(RING.term(c, powers), below) for powers, c in above.terms())
        product, proof = number("exp", total), Proof("eq_refl", "R", number("exp", total))
        for part in reversed(parts):
            proof = Proof("exp_more", part, total, product, proof)
            total, product = part + total, number("exp", part) * product
        return _by_lemma(context, node, total, product, proof)
    if len(above) == 1:
        c = above.leading_coefficient()
        part, k = context.quotient(above / c, below), int(c.p)
        if c < 0:
            opposite = context.quotient(-above, below)
            return _by_lemma(context, node, -opposite, ONE / number("exp", opposite), Proof("exp_negative", opposite))
        if part.op == "ln" and c.height_bits() <= 4:
            (y,), n = part.args, int(c.q)
            proof = Proof("exp_of_log", k, n - 1, y, context.holds(compare(y, ">", ZERO)))
            return _by_lemma(context, node, integer(k) * (part / integer(n)), _rooted(y, n) ** k, proof)
        if c.q == 1 and 1 < c <= SMALL:
            return _by_lemma(
                context, node, integer(k) * part, number("exp", part) ** k, Proof("exp_times_nat", k, part)
            )
    if (argument := context.canonical(x)) is not x:
        return _at(context, node, argument)
    found = context.atom(node)
    context.learn(context.fact(compare(node, ">", ZERO), Proof("exp_pos", x)))
    return found


def _rooted(x: Node, order: int) -> Node:
    return x if order == 1 else number("root", x, data=order)


class _Logarithm(NamedTuple):
    """The logarithm of |x| is y."""

    x: Node
    y: Node
    proof: Any

    def times(self, other: "_Logarithm") -> "_Logarithm":
        proof = Proof("log_times", self.x, other.x, self.y, other.y, self.proof, other.proof)
        return _Logarithm(self.x * other.x, self.y + other.y, proof)

    def over(self, other: "_Logarithm") -> "_Logarithm":
        proof = Proof("log_over", self.x, other.x, self.y, other.y, self.proof, other.proof)
        return _Logarithm(self.x / other.x, self.y - other.y, proof)

    def raised(self, k: int) -> "_Logarithm":
        return self if k == 1 else _Logarithm(self.x**k, integer(k) * self.y, Proof("log_pow", k, *self))

    def negated(self) -> "_Logarithm":
        return _Logarithm(number("negative", self.x), self.y, Proof("log_negative", *self))


def _log(context: Context, node: Node) -> Value:
    (x,) = node.args
    positive, found = context.holds(compare(x, ">", ZERO)), _logarithm(context, x)
    return context.values.get(node) or context.through(
        node, found.y, Proof("log_found", x, found.y, positive, found.proof)
    )


def _logarithm(context: Context, x: Node) -> _Logarithm:
    def of(p: Polynomial) -> _Logarithm:
        scale = primitive(p)[0].p
        parts = [*factors(p), *((UNIT * prime, int(k)) for prime, k in abs(scale).factor_smooth())]
        pieces = [_log_of_factor(context, f).raised(k) for f, k in parts] or [_Logarithm(ONE, ZERO, Proof("log_one"))]
        return reduce(_Logarithm.times, pieces) if scale > 0 else reduce(_Logarithm.times, pieces).negated()

    above, below, _ = context.value(x)
    if not above:
        raise Stuck("it takes the logarithm of zero")
    found = of(above) if below.is_one() else of(above).over(of(below))
    return _Logarithm(
        x, found.y, Proof("log_through", x, found.x, found.y, context.same_value(x, found.x), found.proof)
    )


def _log_of_factor(context: Context, p: Polynomial) -> _Logarithm:
    x = context.node(p)
    if x.op == "exp":
        return _Logarithm(x, x.args[0], Proof("log_exp", x.args[0]))
    if x.op == "root":
        inner, n = _logarithm(context, x.args[0]), x.data
        proof = Proof("log_root", n - 1, inner.x, inner.y, radicand(context, n, inner.x), inner.proof)
        return _Logarithm(x, inner.y / integer(n), proof)
    is_positive = context.decide(compare(x, ">", ZERO)).holds
    y = number("ln", x := x if is_positive else context.node(-p))
    found = _Logarithm(x, y, Proof("log_positive", x, context.holds(compare(x, ">", ZERO))))
    if y not in context.values:
        context.atom(y)
    return found if is_positive else found.negated()


def _power(context: Context, node: Node) -> Value:
    x, y = node.args
    if (c := _constant(context.value(y))) is not None and max(abs(c.p), c.q) <= MAX_POWER:
        k, n = abs(int(c.p)), int(c.q)
        if c >= 0 and n == 1:
            return _by_lemma(context, node, integer(k), x**k if k else ONE, Proof("power_nat", k, x))
        if (positive := context.decide(compare(x, ">", ZERO))).holds:
            size = integer(k) / integer(n)
            if c < 0:
                proof = Proof("power_opposite", x, size, positive.fact)
                return _by_lemma(context, node, -size, ONE / number("power", x, size), proof)
            proof = Proof("power_fraction", k, n - 1, x, positive.fact)
            return _by_lemma(context, node, size, _rooted(x, n) ** k, proof)
    return context.through(node, unfolded(node), Proof("eq_refl", "R", node))


def _floor(context: Context, node: Node) -> Value:
    (x,) = node.args
    above, below, _ = context.value(x)
    if below.is_one() and context.whole(above):
        return context.through(node, x, Proof("floor_whole", x, context.holds(whole(x))))
    if (c := numeric(argument := context.canonical(x))) is not None:
        with suppress(Undecided), exactly(Guard()):
            k = integer(math.floor(c))
            bounds = (context.holds(each) for each in (whole(k), compare(k, "<=", x), compare(x, "<", k + ONE)))
            return context.through(node, k, Proof("floor_is", x, k, *bounds))
    if argument is not x:
        return _at(context, node, argument)
    found = context.atom(node)
    context.learn(context.fact(whole(node), Proof("whole_floor", x)))
    context.learn(context.fact(and_(compare(node, "<=", x), compare(x, "<", node + ONE)), Proof("floor_bounds", x)))
    return found


def numeric(node: Node) -> Real | None:
    """The value of a term that has only numbers, roots, exp and log."""

    def value(part: Node) -> Real:
        if part.op == "integer":
            return real(part.data)
        if part.op in ("^", "root"):
            return value(part.args[0]) ** part.data if part.op == "^" else value(part.args[0]).root(part.data)
        return _NUMERIC[part.op](*map(value, part.args))

    with suppress(KeyError, ArithmeticError, Undecided), exactly(Guard()):
        return None if node.free else value(node)
    return None


def sign_by_balls(context: Context, p: Polynomial) -> None:
    """The checker compares constants by balls, with no step."""
    if any(context.atoms[n].free for n in atoms_in(p)) or (c := numeric(x := context.node(p))) is None:
        return
    if differ(c, real(0)):
        signs = sign_of_number(c.sign())
        goal = compare(x, ">" if 1 in signs else "<", ZERO)
        context.learn_sign(p, signs, context.fact(has_sign(signs, x), Calculation(goal, "interval", variables={})))


def atom_of(context: Context, node: Node) -> Polynomial | None:
    return next((ATOMS[n] for n, atom in context.atoms.items() if atom is node), None)


RULES: dict[str, Callable[[Context, Node], Value]] = {
    "root": _root,
    "exp": _exp,
    "ln": _log,
    "power": _power,
    "floor": _floor,
}
