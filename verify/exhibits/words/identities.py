"""An identity in words: terms that are not negative, of which one is positive, and whose sum is zero."""

import re
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction

from verify.exhibits.words.lines import Kind, Line, References
from verify.exhibits.words.notation import WIDTH, Notation, listed, symbols_of
from verify.exhibits.words.outline import Fact, Node
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import _PART, _TERM, BOUND, Polynomial, read_polynomial

MOST_TERMS = 6
"""Of a longer identity, only what it cites is told."""
AM_GM, JENSEN, CAUCHY_SCHWARZ = "AM-GM", "Jensen's inequality", "Cauchy-Schwarz"


@dataclass
class _Product:
    number: Fraction = Fraction(1)
    facts: Counter[Fact | None] = field(default_factory=Counter)
    """With their powers. None is the opposite of what a `show` shows."""
    squares: list[Polynomial] = field(default_factory=list)
    measure: int | None = None


def known_as(root: Polynomial, notation: Notation, path: ProofPath) -> str:
    """The name of the inequality that is proved by the square of this, if it has one."""
    own = symbols_of(root)
    if min(own, default=0) < BOUND:  # under an integral, as in E[(Z - E[Z])^2] >= 0
        means = [notation.symbol(n, path).startswith("E[") for n in own if n >= BOUND]
        return JENSEN if means and all(means) and root.total_degree() == 1 else ""
    if notation.has_total(own, path) and notation.has_entry(own, path):
        return JENSEN if root.total_degree() == 1 else CAUCHY_SCHWARZ
    if len(root) != 2 or root.coeffs()[0] * root.coeffs()[1] > 0:
        return ""
    first, second = ({n for n, power in enumerate(powers) if power} for powers in root.monoms())
    return CAUCHY_SCHWARZ if len(first) == len(second) == 2 and not first & second else AM_GM


class Identity:
    def __init__(self, text: str, node: Node, references: References) -> None:
        self.references, self.notation, self.path = references, references.notation, node.path
        self.products: list[_Product] = []
        self.equations: list[Fact | None] = []
        self.needs: set[Fact] = set()
        for term in _TERM.findall(text):
            product, is_equation = _Product(), False
            for number, measure, index, power, polynomial, squared in (p.groups() for p in _PART.finditer(term)):
                product.number *= Fraction(number or 1)
                if index:
                    product.facts[node.facts[int(index)] if int(index) < len(node.facts) else None] += int(power or 1)
                elif measure and ("x0" in term or not self.path.measures[int(measure)][0].is_one()):
                    product.measure = int(measure)
                elif polynomial and not squared:
                    is_equation = True
                elif polynomial and not (root := read_polynomial(polynomial)).is_one():
                    product.squares.append(root)
            self.needs |= {fact for fact in product.facts if fact}
            if equal := [fact for fact in product.facts if fact and fact.constraint.relation == "=="]:
                self.equations += [fact for fact in equal if not fact.is_definition]
            elif is_equation:
                self.equations.append(None)
            else:
                self.products.append(product)
        if len(self.products) == len(_TERM.findall(text)) > 1:
            self._cancel()
        self.roots = [root for product in self.products for root in product.squares if len(root) > 1]
        names = {known_as(root, self.notation, self.path) for root in self.roots}
        self.names = set() if "" in names else names

    def _cancel(self) -> None:
        """Divide by the positive factors that every term has."""
        common = Counter({fact: n for fact, n in self.products[0].facts.items() if _is_factor(fact, strictly=True)})
        for product in self.products:
            common &= product.facts
        for product in self.products:
            product.facts -= common

    def line(self) -> Line:
        return Line(Kind.DERIVED, self._absurd(), needs=self.needs, names=self.names, directly=self._directly)

    def _absurd(self) -> str:
        terms = [self._term(product) for product in self.products]
        if not _is_readable(terms):
            pieces = self._pieces(self.products) + ["squares"] * any(each.squares for each in self.products)
            said = f"A positive combination of {len(terms)} products of {listed(pieces or ['numbers'])} gives 0 > 0"
        elif len(terms) == 1 and self.equations:
            return f"Then {terms[0]} contradicts {self._cited(self.equations)}."
        else:
            said = f"Adding {listed(terms)} gives 0 > 0" if terms[1:] else f"Then {terms[0]} gives 0 > 0"
        return f"{said}{self._why(self.equations, _is_readable(terms))}: a contradiction."

    def _directly(self, opposite: Fact | None, claim: str) -> str:
        """If the opposite of the claim is just one term, then the other terms add up to the claim."""
        own = [product for product in self.products if opposite in product.facts]
        rest = [product for product in self.products if opposite not in product.facts]
        equations = [fact for fact in self.equations if fact is not opposite]
        if len(own) == 1 and own[0].facts[opposite] == 1 and not own[0].squares and own[0].measure is None:
            terms = [self._term(product, own[0].number) for product in rest]
            is_alone = all(fact is opposite or _is_factor(fact, strictly=True) for fact in own[0].facts)
            if is_alone and _is_readable(terms) and terms[1:]:
                return f"Adding {listed(terms)} gives {claim}{self._why(equations, True)}."
            if is_alone and len(terms) == 1 and rest[0].squares:
                return f"From {terms[0]} >= 0 we get {claim}{self._why(equations, True)}."
        cited = self._pieces(self.products, opposite) + [self._cited([fact]) for fact in dict.fromkeys(equations)]
        return f"By {listed(['algebra', *sorted(self.names)])}{f' from {listed(cited)}' * bool(cited)}, {claim}."

    def _why(self, equations: list[Fact | None], is_written_out: bool) -> str:
        said = f", using {self._cited(equations)}" if equations else ""
        if is_written_out and self.names == {AM_GM} and len(self.roots) == 1:
            means = self.notation.comparison(self.roots[0] ** 2, ">=", self.path, is_factored=False)
            means = re.sub(r"sqrt\((\w+)\)\^2\b", r"\1", means)
            return f"{said}, as {means} by AM-GM"
        known = f" ({listed(sorted(self.names))})" * bool(self.names)
        return said + ", as a square is not negative" * bool(is_written_out and self.roots) + known

    def _pieces(self, products: list[_Product], *leaving: Fact | None) -> list[str]:
        facts = dict.fromkeys(fact for product in products for fact in product.facts if fact not in leaving)
        return [self._cited([fact]) for fact in facts if not (fact and fact.is_definition)]

    def _cited(self, facts: list[Fact | None]) -> str:
        return listed([self.references.cited(f, self.path) if f else "its opposite" for f in dict.fromkeys(facts)])

    def _term(self, product: _Product, unit: Fraction = Fraction(1)) -> str:
        """Beside another comparison, one that only gives a sign is written as the factor that it is."""
        pieces, has_more = [], bool(product.squares) or not all(map(_is_factor, product.facts))
        for fact, power in sorted(product.facts.items(), key=lambda item: not _is_factor(item[0])):
            if fact and has_more and _is_factor(fact):
                factor = self.notation.expanded(fact.constraint.polynomial**power, self.path)
                pieces.append(f"({factor})" if factor.startswith("-") else factor)
            else:
                pieces.append(self._cited([fact]) + f"^{power}" * (power > 1))
        pieces += [self.notation.square(root, self.path) for root in product.squares]
        text = " × ".join([str(product.number / unit)] * (product.number != unit or not pieces) + pieces)
        return text if product.measure is None else f"∫ {text} d{self.notation.measure(product.measure, self.path)}"


def _is_factor(fact: Fact | None, strictly: bool = False) -> bool:
    """Whether it gives the sign of one symbol."""
    if fact is None or (strictly and fact.constraint.relation != ">"):
        return False
    return bool(len(fact.constraint.polynomial) == fact.constraint.polynomial.total_degree() == 1)


def _is_readable(terms: list[str]) -> bool:
    return len(terms) <= MOST_TERMS and sum(map(len, terms)) <= WIDTH
