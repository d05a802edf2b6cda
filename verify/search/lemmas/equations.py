"""Solving an equation of a graph for one variable, in closed form, and writing the solution down."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import zip_longest
from random import Random
from typing import Any, NamedTuple, TypeAlias

from verify.kernel.errors import Undecided
from verify.kernel.exact import exact
from verify.kernel.formula import parse_one
from verify.kernel.real import ONE, ZERO, Rational, Real, total
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term
from verify.search.lemmas.graphs import Node, needed
from verify.theories.lemmas.arguments import closed

Coefficients: TypeAlias = list[Real]
"""Of a polynomial, from the constant term up."""
Fractional: TypeAlias = tuple[Coefficients, Coefficients]

MOST_DEGREE = 12


class Solver:
    """It undoes one operation after another, and solves a quadratic where the variable occurs more than once.

    Where there are two solutions, it takes one at random. `Undecided` means that it has no closed form.
    """

    def __init__(self, variable: Node, solved: Mapping[int, Node], random: Random, is_positive: bool) -> None:
        self.variable, self.solved, self.random = variable, solved, random
        self.negative_share = 0.1 if is_positive else 0.4
        self.has_roots = False
        self._dependent = {variable.raw}

    def solution(self, equation: Node) -> Node:
        graph, (left, right) = equation.graph, equation.operands
        for node in needed([difference := graph.lifted(left - right)], self.solved):
            if any(map(self._depends, self._operands(node))):
                self._dependent.add(node.raw)
        return graph.lifted(self._isolated(difference, ZERO))

    def _operands(self, node: Node) -> tuple[Node, ...]:
        return (self.solved[node.raw],) if node.raw in self.solved else node.operands

    def _depends(self, node: Node) -> bool:
        return node.raw in self._dependent

    def _isolated(self, node: Node, target: Real) -> Real:
        """The value of the variable at which the node equals the target."""
        while node is not self.variable:
            if not self._depends(node):
                raise Undecided("the variable cancels")
            inner = [each for each in self._operands(node) if self._depends(each)]
            if len(inner) > 1:
                node, target = self._root_of_polynomial(node, target)
            else:
                node, target = inner[0], self._undone(node, inner[0], node.embed(target))
        return target

    def _undone(self, node: Node, inner: Node, target: Node) -> Real:
        other = next((each for each in node.operands if each is not inner), ONE)
        self.has_roots |= node.operation in ("exp", "log", "**")
        match node.operation:
            case "variable" | "max" | "min":
                return target
            case "+":
                return target - other
            case "*":
                return target / other
            case "power":
                return self._root(target if node.label > 0 else 1 / target, abs(node.label))
            case "root":
                return target.power(node.label)
            case "exp":
                return target.log()
            case "log":
                return target.exp()
            case "abs":
                return target * self.random.choice([1, -1])
            case "**":
                return target ** (1 / other) if inner is node.operands[0] else target.log() / other.log()
        raise Undecided(f"{node.operation} has no inverse")

    def _root(self, radicand: Real, order: int) -> Real:
        self.has_roots |= order > 1
        root: Real = self.variable.embed(radicand).root(order)
        return -root if order % 2 == 0 and self.random.random() < self.negative_share else root

    def _root_of_polynomial(self, node: Node, target: Real) -> tuple[Node, Real]:
        """The one part in which the node is a rational function, and a value of it that gives the target."""
        fractions: dict[int, Fractional] = {}
        numerator, denominator = self._fraction(node, fractions)
        unknowns = [each for raw in fractions if self._is_unknown(each := node.graph.nodes[raw])]
        polynomial = _sum(numerator, _product([-target], denominator))
        terms = [(degree, c) for degree, c in enumerate(polynomial) if not c.is_exactly_zero()]
        if len(unknowns) == 1 and unknowns[0] is not node:
            (unknown,) = unknowns
            match terms:
                case [(low, b), (high, a)]:
                    return unknown, self._root(-b / a, high - low)
                case [(low, c), (middle, b), (high, a)] if high - middle == middle - low:
                    return unknown, self._root((self._root(b * b - 4 * a * c, 2) - b) / (2 * a), high - middle)
        raise Undecided("the equation is no quadratic")

    def _is_unknown(self, node: Node) -> bool:
        return self._depends(node) and node.raw not in self.solved and node.operation not in ("+", "*", "power")

    def _fraction(self, node: Node, known: dict[int, Fractional]) -> Fractional:
        """Each node is worked out once: in a recursion, the paths to one are exponentially many."""
        if node.raw not in known:
            known[node.raw] = self._new_fraction(node, known)
        return known[node.raw]

    def _new_fraction(self, node: Node, known: dict[int, Fractional]) -> Fractional:
        if not self._depends(node):
            return [node.label if type(node.label) is Rational else node], [ONE]
        if node.raw in self.solved:
            return self._fraction(self.solved[node.raw], known)
        if self._is_unknown(node):
            return [ZERO, ONE], [ONE]
        (a, b), *others = (self._fraction(each, known) for each in node.operands)
        if node.operation == "power":
            top, bottom = list[Real]([ONE]), list[Real]([ONE])
            for _ in range(abs(node.label)):
                top, bottom = _product(top, a), _product(bottom, b)
            return (top, bottom) if node.label > 0 else (bottom, top)
        ((c, d),) = others
        return _product(a, c) if node.operation == "*" else _sum(_product(a, d), _product(b, c)), _product(b, d)


def _sum(first: Coefficients, second: Coefficients) -> list[Any]:
    return [a + b for a, b in zip_longest(first, second, fillvalue=ZERO)]


def _product(first: Coefficients, second: Coefficients) -> list[Any]:
    if (length := len(first) + len(second) - 1) > MOST_DEGREE + 1:
        raise Undecided("the degree is too high")
    return [total(a * second[n - i] for i, a in enumerate(first) if 0 <= n - i < len(second)) for n in range(length)]


class _Affine(NamedTuple):
    """The number `factor*term + offset`. Keeping the fractions apart makes a closed form short."""

    offset: Fraction
    factor: Fraction = Fraction(0)
    term: Term = None

    def scaled(self, by: Fraction) -> "_Affine":
        return _Affine(self.offset * by, self.factor * by, self.term)

    def written(self) -> Term:
        top, bottom = abs(self.factor).as_integer_ratio()
        product = self.term if top == 1 else ("*", top, self.term)
        product = product if bottom == 1 else ("/", product, bottom)
        if not self.factor:
            return _numeral(self.offset)
        if not self.offset:
            return product if self.factor > 0 else ("negative", product)
        return "+" if self.factor > 0 else "-", _numeral(self.offset), product


def _numeral(x: Fraction) -> Term:
    return parse_one(str(x))


def closed_form(root: Node, solved: Mapping[int, Node], values: Mapping[int, Real]) -> Real:
    """The exact value of a node, given those of the free variables. Its rational parts are worked out."""
    forms: dict[int, _Affine] = {}
    for node in needed([root], solved):
        if node.raw in solved:
            forms[node.raw] = forms[solved[node.raw].raw]
        elif not node.operands:
            forms[node.raw] = _Affine(exact(values.get(node.raw, node.label)))
        else:
            forms[node.raw] = _applied(node, *(forms[each.raw] for each in node.operands))
    return closed(printed(forms[root.raw].written()))


def _applied(node: Node, *operands: _Affine) -> _Affine:
    first, last = sorted(operands, key=lambda each: each.factor != 0)[0], operands[0 if operands[0].factor else -1]
    if node.operation in ("+", "*") and not first.factor:
        return last.scaled(first.offset) if node.operation == "*" else last._replace(offset=last.offset + first.offset)
    parts = [each.written() for each in operands]
    if node.operation == "power":
        term = ("/", 1, *parts) if node.label == -1 else ("**", *parts, _numeral(node.label))
    elif node.operation == "root":
        term = ("sqrt", *parts) if node.label == 2 else ("root", *parts, node.label)
    else:
        term = node.operation, *parts
    value = closed(printed(term))
    return _Affine(exact(value)) if type(value) is Rational else _Affine(Fraction(0), Fraction(1), term)
