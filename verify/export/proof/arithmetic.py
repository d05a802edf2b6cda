"""The values of sums and quotients, and of what chooses between terms. Each choice asks what the checker asks."""

from collections.abc import Callable
from functools import lru_cache
from math import comb
from typing import Any

from verify.export.proof.context import Context, Value
from verify.export.proof.polynomials import UNIT, Polynomial, lowest_terms
from verify.export.proof.script import HOLE, Calculation, Fact, Proof, Stuck, claim, number, symmetric
from verify.export.proof.signs import NOT_ZERO, ONLY_ZERO, REFLEXIVITY, has_sign
from verify.export.statement.nodes import ZERO, Node, R, compare, integer
from verify.export.statement.unfolding import unfolded
from verify.theories.lemmas.path import MAX_EXPANDED, SMALL
from verify.theories.lemmas.polynomials import MAX_DEGREE

OPERATIONS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "^": "pow", "negative": "negative"}
LARGE = 400
"""A larger part of a formula gets its value first, so that no calculation writes a shared part out many times."""
MAX_BITS = 200_000


def arithmetic(context: Context, node: Node) -> Value:
    if node.op == "integer":
        return context.valued(node, UNIT * node.data, UNIT, Proof("ratio_self", node))
    if _is_weightless(context, node):
        weight, x = node.args
        return context.through(node, ZERO, Proof("times_zero", weight, x, context.holds(compare(weight, "==", ZERO))))
    if _is_huge(context, node):
        power = number("power", node.args[0], integer(node.data))
        value = context.through(power, unfolded(power), Proof("eq_refl", R, power))
        return context.through(node, power, symmetric(power, node, Proof("power_nat", node.data, node.args[0])), value)
    facts: dict[Fact, None] = {}
    opaque: set[Node] = set()

    def given(part: Node) -> tuple[Any, Polynomial, Polynomial]:
        above, below, fact = context.value(part)
        if below.is_one() and context.node(above) is part:
            return None, above, below
        facts[fact] = None
        opaque.add(part)
        return fact, above, below

    def composed(part: Node) -> tuple[Any, Polynomial, Polynomial]:
        """A proof of an `is_ratio` that is not in lowest terms. It is None if the part is its own numerator."""
        if part.op == "integer":
            return None, UNIT * part.data, UNIT
        if part is not node and (part.op not in OPERATIONS or _is_weightless(context, part) or _size(part) > LARGE):
            return given(part)
        if part is not node and ((part.op == "/" and part.args[1].op != "integer") or _is_huge(context, part)):
            return given(part)
        parts = [composed(part.args[0]), *((given if part.op == "/" else composed)(x) for x in part.args[1:])]
        above, below = _combined(part, *(x for _, *ratio in parts for x in ratio))
        if part.op != "/" and not any(proof for proof, _, _ in parts):
            return None, above, below
        proofs = [proof or Proof("ratio_self", x) for (proof, _, _), x in zip(parts, part.args, strict=True)]
        if part.op == "/":
            facts[nonzero := _nonzero(context, part.args[1])] = None
            proofs.append(nonzero)
        return Proof(f"ratio_{OPERATIONS[part.op]}", *([part.data] if part.op == "^" else []), *proofs), above, below

    proof, n, d = composed(node)
    above, below = lowest_terms(n, d)
    goal = claim("is_ratio", node, context.node(above), context.node(below))
    if not proof and context.node(above) is node:
        return context.valued(node, above, below, Proof("ratio_self", node))
    start = Proof("ratio_reduced", context.node(d / below), proof or Proof("ratio_self", node), HOLE)
    leaves = frozenset(x for x in opaque if _size(x) > LARGE or _is_weightless(context, x) or _is_huge(context, x))
    return context.valued(node, above, below, Calculation(goal, "ring", list(facts), start, leaves))


@lru_cache(maxsize=65536)
def _size(node: Node) -> int:
    """Of its arithmetic, written out as a tree."""
    return 1 + sum(map(_size, node.args)) if node.op in OPERATIONS else 1


def _is_weightless(context: Context, node: Node) -> bool:
    return node.data == "weighted" and context.signs(context.value(node.args[0]).above) == ONLY_ZERO


def _is_huge(context: Context, node: Node) -> bool:
    """Whether it is a power that the checker takes for the exponential of a logarithm."""
    if node.op != "^" or node.data <= SMALL or not node.free:
        return False
    above, below, _ = context.value(node.args[0])
    is_long = node.data > MAX_DEGREE or comb(node.data + len(above) - 1, node.data) > MAX_EXPANDED
    return is_long and not (above.is_constant() and below.is_constant())


def _combined(node: Node, n: Polynomial, d: Polynomial, *other: Polynomial) -> tuple[Polynomial, Polynomial]:
    """As the prelude's lemmas have it."""
    if node.op == "^":
        if node.data * max(c.height_bits() for c in (*n.coeffs(), *d.coeffs())) > MAX_BITS:
            raise Stuck(f"it has a number of more than {MAX_BITS:,} bits")
        return n**node.data, d**node.data
    if node.op == "negative":
        return -n, d
    m, e = other
    if node.op in "+-":
        return n * e + m * d * (1 if node.op == "+" else -1), d * e
    return (n * m, d * e) if node.op == "*" else (n * e, d * m)


def _nonzero(context: Context, divisor: Node) -> Fact:
    """Of its numerator."""
    if not context.settle(p := context.value(divisor).above, NOT_ZERO):
        raise Stuck("a divisor may be zero", compare(divisor, "==", ZERO) if context.signs(p) != ONLY_ZERO else None)
    _, signs, fact = context.signed(p)
    x = context.node(p)
    return context.fact(has_sign(NOT_ZERO, x), Proof("relates_among", signs, NOT_ZERO, x, ZERO, fact, REFLEXIVITY))


def _if(context: Context, node: Node) -> Value:
    test, yes, no = node.args
    holds, fact = context.decide(test)
    return context.through(node, yes if holds else no, Proof("if_true" if holds else "if_false", test, yes, no, fact))


def _absolute(context: Context, node: Node) -> Value:
    (x,) = node.args
    holds, fact = context.decide(compare(x, ">", ZERO))
    return context.through(node, x if holds else -x, Proof("abs_positive" if holds else "abs_other", x, fact))


def _extreme(context: Context, node: Node) -> Value:
    """Of two that are equal, Python takes the first, and `maximum` and `minimum` the last."""
    (a, b), name, beats = node.args, node.op[1:], ">" if node.op == "Rmax" else "<"
    is_first = (
        context.decide(compare(a, beats, b)).holds if node.data else not context.decide(compare(b, beats, a)).holds
    )
    order = context.holds(compare(a, ">=" if is_first == (name == "max") else "<=", b))
    return context.through(node, a if is_first else b, Proof(f"{name}_{'left' if is_first else 'right'}", a, b, order))


RULES: dict[str, Callable[[Context, Node], Value]] = {
    **dict.fromkeys((*OPERATIONS, "integer"), arithmetic),
    "if": _if,
    "Rabs": _absolute,
    "Rmax": _extreme,
    "Rmin": _extreme,
}
