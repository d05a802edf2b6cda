"""What is proved of the signs of polynomials, and the identities that prove more."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from math import lcm, prod
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from verify.export.proof.polynomials import (
    ATOMS,
    NOUGHT,
    UNIT,
    Polynomial,
    atoms_in,
    factors,
    lowest_terms,
    primitive,
    terms_of,
)
from verify.export.proof.script import HOLE, Absurd, Calculation, Fact, Proof, Script, Stuck, Table, claim
from verify.export.statement.nodes import FALSE, ONE, ZERO, Node, integer, whole
from verify.kernel.real import RELATIONS, Signs
from verify.search.lemmas.induction.linear import contradiction
from verify.theories.lemmas import polynomials as checker
from verify.theories.lemmas.path import ANY_SIGN

T = TypeVar("T")
POSITIVE, NOT_NEGATIVE, NOT_ZERO, ONLY_ZERO = (RELATIONS[each] for each in (">", ">=", "!=", "=="))
REFLEXIVITY = "eq_refl"
_RELATIONS = {signs: relation for relation, signs in RELATIONS.items()}


class Known(NamedTuple):
    polynomial: Polynomial
    signs: Signs
    fact: Fact


class Signed(NamedTuple):
    """A polynomial with whole coefficients, as a sum or a product of those whose signs are `facts`."""

    polynomial: Polynomial
    signs: Signs
    proof: Any
    facts: tuple[Fact, ...] = ()

    def times(self, other: "Signed") -> "Signed":
        signs = product_signs(self.signs, other.signs)
        proof = Proof("sign_times", self.signs, other.signs, self.proof, other.proof)
        return Signed(self.polynomial * other.polynomial, signs, proof, self.facts + other.facts)

    def plus(self, other: "Signed") -> "Signed":
        signs = frozenset(c for a in self.signs for b in other.signs for c in (ANY_SIGN if a * b < 0 else [a or b]))
        proof = Proof("sign_plus", self.signs, other.signs, self.proof, other.proof)
        return Signed(self.polynomial + other.polynomial, signs, proof, self.facts + other.facts)

    def raised(self, n: int) -> "Signed":
        if n == 1:
            return self
        half = self.raised(n // 2)
        proof = Proof("sign_square", half.signs, half.proof)
        square = Signed(half.polynomial**2, frozenset(map(abs, half.signs)), proof, half.facts)
        return square.times(self) if n % 2 else square


class Term(NamedTuple):
    scale: fmpq
    factors: tuple[Signed, ...] = ()

    def times(self, other: "Term") -> "Term":
        return Term(self.scale * other.scale, self.factors + other.factors)

    def raised(self, n: int) -> "Term":
        return Term(self.scale**n, tuple(each.raised(n) for each in self.factors))


def product_signs(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a in first for b in second)


def has_sign(signs: Signs, x: Node) -> Node:
    return claim("has_sign", x, data=signs)


def sign_of_number(c: Any) -> Signs:
    return frozenset([int(c > 0) - int(c < 0)])


def halved(combine: Callable[[T, T], T], parts: Sequence[T], most: int = 12) -> T:
    """More than so many are combined as two halves."""
    if len(parts) <= most:
        return reduce(combine, parts)
    return combine(halved(combine, parts[: len(parts) // 2], most), halved(combine, parts[len(parts) // 2 :], most))


class Knowledge(Script):
    def __init__(self) -> None:
        super().__init__()
        self.atoms: Table[int, Node] = self.table()
        self.wholes: Table[Node, Fact] = self.table()
        self.known: Table[str, Known] = self.table()
        """Of primitive polynomials."""
        self.advisers: Table[int, Callable[[Polynomial], None]] = self.table()
        """Each may learn the sign of an irreducible polynomial."""
        self._multiples: Table[str, tuple[Polynomial, ...]] = self.table()
        self._nodes: Table[str, Node] = self.table()

    def new_atom(self, node: Node) -> Polynomial:
        if len(self.atoms) == len(ATOMS):
            raise Stuck(f"it needs more than {len(ATOMS)} atoms")
        self.atoms.add(node)
        return ATOMS[len(self.atoms) - 1]

    def node(self, p: Polynomial) -> Node:
        """Of a polynomial with whole coefficients."""
        if p.is_constant():
            return integer(p.leading_coefficient().p) if p else ZERO
        if (key := str(p)) not in self._nodes:
            terms = []
            for monomial, c in terms_of(p).items():
                powers = [self.atoms[n] ** k if k > 1 else self.atoms[n] for n, k in monomial]
                terms.append(reduce(Node.__mul__, powers if c == 1 and powers else [integer(c.p), *powers]))
            self._nodes[key] = halved(Node.__add__, terms)
        return self._nodes[key]

    def quotient(self, above: Polynomial, below: Polynomial = UNIT) -> Node:
        above, below = lowest_terms(above, below)
        return self.node(above) if below.is_one() else self.node(above) / self.node(below)

    def whole(self, p: Polynomial) -> Fact | None:
        """If it is plainly so."""
        atoms = [self.atoms[n] for n in sorted(atoms_in(p))]
        if not all(x in self.wholes for x in atoms) or any(c.q != 1 for c in p.coeffs()):
            return None
        if (x := self.node(p)).op == "integer":
            return self.fact(whole(x), Proof("whole_integer", x.data))
        facts = [self.wholes[each] for each in atoms]
        return self.wholes.get(x) or self.fact(whole(x), Calculation(whole(x), "whole", facts))

    def signs(self, p: Polynomial) -> Signs:
        """As far as it and its factors are known."""
        if p.is_constant():
            return sign_of_number(p.leading_coefficient() if p else 0)
        scale, p = primitive(p)
        return product_signs(sign_of_number(scale), self._own(p) & self._by_factors(p))

    def _own(self, p: Polynomial) -> Signs:
        return found.signs if (found := self.known.get(str(p))) else ANY_SIGN

    def _by_factors(self, p: Polynomial) -> Signs:
        return reduce(product_signs, (frozenset(s**k for s in self._own(f)) for f, k in factors(p)))

    def unsigned(self, p: Polynomial) -> Term:
        """A factor of which nothing need be known."""
        scale, p = primitive(p)
        if p.is_constant():
            return Term(scale if p else fmpq(0))
        return Term(scale, (Signed(p, ANY_SIGN, Proof("sign_any", self.node(p))),))

    def term(self, p: Polynomial) -> Term:
        """A factor with all that is known of its sign."""
        scale, base = primitive(p)
        if not p.is_constant() and not self._own(base) <= self._by_factors(base):
            self.deduce(base, [reduce(Term.times, (self._listed(f).raised(k) for f, k in factors(base)))])
        return self._listed(base).times(Term(scale))

    def _listed(self, p: Polynomial) -> Term:
        if not (found := self.known.get(str(p))):
            return self.unsigned(p)
        return Term(fmpq(1), (Signed(p, found.signs, found.fact, (found.fact,)),))

    def signed(self, p: Polynomial) -> Known:
        """Exactly this polynomial, which has whole coefficients."""
        if p.is_constant():
            signs, x = self.signs(p), self.node(p)
            return Known(p, signs, self.fact(has_sign(signs, x), Proof("sign_integer", x.data)))
        term = self.term(p)
        return self.known[str(p)] if str(p) in self.known else self._restated(p, [term])

    def _summed(self, terms: Iterable[Term]) -> tuple[Signed, int]:
        """So many times their sum."""

        def scaled(c: int, own: Sequence[Signed]) -> Signed:
            constant = Signed(UNIT * c, sign_of_number(c), Proof("sign_integer", c))
            return reduce(Signed.times, own if c == 1 and own else (constant, *own))

        def added(first: tuple[Signed, int], second: tuple[Signed, int]) -> tuple[Signed, int]:
            """Each sum has its own common denominator, as one for all would make every number long."""
            common = lcm(first[1], second[1])
            return scaled(common // first[1], first[:1]).plus(scaled(common // second[1], second[:1])), common

        kept = sorted((term for term in terms if term.scale), key=lambda term: term.scale.q) or [Term(fmpq(0))]
        return halved(added, [(scaled(int(scale.p), own), int(scale.q)) for scale, own in kept], 2)

    def _restated(self, p: Polynomial, terms: Iterable[Term]) -> Known:
        """The terms sum to p."""
        total, common = self._summed(terms)
        assert total.polynomial == common * p
        start = Proof("sign_restated", total.signs, total.signs, common, total.proof, REFLEXIVITY, HOLE)
        goal = has_sign(total.signs, self.node(p))
        proof = Calculation(goal, "ring", list(dict.fromkeys(total.facts)), start)
        return Known(p, total.signs, self.fact(goal, proof))

    def deduce(self, p: Polynomial, terms: Sequence[Term]) -> None:
        """Learn the sign of p from terms that sum to it."""
        scale, p = primitive(p)
        if not p.is_constant():
            self.learn_sign(*self._restated(p, [term.times(Term(1 / scale)) for term in terms]))

    def absurd(self, terms: Iterable[Term]) -> Fact:
        """The step `absurd`: they sum to zero, and by their signs cannot."""
        total, _ = self._summed(terms)
        if total.polynomial or 0 in total.signs:
            raise Stuck("an identity does not carry over to the statement's terms")
        start = Proof("sign_absurd", total.signs, total.proof, REFLEXIVITY, HOLE)
        return self.fact(FALSE, Calculation(FALSE, "ring", list(dict.fromkeys(total.facts)), start))

    def learn_sign(self, p: Polynomial, signs: Signs, fact: Fact) -> None:
        """`fact` says that `node(p)` has one of these signs."""
        if p.is_constant() or primitive(p)[0] != 1:
            if not (possible := self.signs(p)) <= signs:
                given = Term(fmpq(1), (Signed(p, signs, fact, (fact,)),))
                if not possible & signs and p.is_constant():
                    raise Absurd(self._clash(Known(p, signs, fact), self.signed(p)))
                self.deduce(p, [given])
            return
        if self._own(p) <= signs:
            return
        new = Known(p, signs, fact)
        if not (old := self.known.get(key := str(p))) or signs <= old.signs:
            self.known[key] = new
        elif not signs & old.signs:
            raise Absurd(self._clash(new, old))
        else:
            self.known[key] = self._common(new, old)
        for f in (f for f, _ in factors(p) if f != p):
            self._multiples[str(f)] = (*self._multiples.get(str(f), ()), p)
        for q in (p, *self._multiples.get(key, ())):
            if not self.signs(q):  # it contradicts its factors
                self.term(q)

    def _common(self, first: Known, second: Known) -> Known:
        signs, x = first.signs & second.signs, self.node(first.polynomial)
        proof = Proof("sign_common", first.signs, second.signs, x, first.fact, second.fact)
        return Known(first.polynomial, signs, self.fact(has_sign(signs, x), proof))

    def _clash(self, first: Known, second: Known) -> Proof:
        return Proof("sign_never", self.node(first.polynomial), self._common(first, second).fact)

    def exclude(self, p: Polynomial, signs: Signs, refute: Callable[[Fact], Any], note: str = "") -> None:
        """`refute` shows that these signs of a polynomial with whole coefficients are absurd. Learn the others."""
        block = self.block([has_sign(signs, x := self.node(p))], refute, note)
        if not self.needs(block.ending) >> block.depth:
            raise Absurd(block.ending)
        others = ANY_SIGN - signs
        self.learn_sign(p, others, self.case(has_sign(others, x), Proof("sign_otherwise", signs, x, block)))

    def settle(self, p: Polynomial, wanted: Signs) -> bool | None:
        """Whether p has one of the wanted signs. What the checker knows by construction may need linear reasoning."""

        def answer() -> bool | None:
            possible = self.signs(p)
            return True if possible <= wanted else None if possible & wanted else False

        if answer() is None:
            parts = [f for f, _ in factors(p)]
            for f, advise in ((f, advise) for f in parts for advise in self.advisers.latest()):
                if len(self.signs(f)) > 1 and answer() is None:
                    advise(f)
            for f in (base := primitive(p)[1], *(f for f in parts if f != base)):
                for relation in ("<", ">", "<=", ">="):
                    if answer() is None and RELATIONS[relation] & self.signs(f):
                        self._try_without(f, relation)
        return answer()

    def _try_without(self, p: Polynomial, relation: str) -> None:
        if terms := self._linear(p, relation):
            signs, others, x = RELATIONS[relation], ANY_SIGN - RELATIONS[relation], self.node(p)
            block = self.block([has_sign(signs, x)], lambda fact: self.absurd(terms(Signed(p, signs, fact, (fact,)))))
            self.learn_sign(p, others, self.fact(has_sign(others, x), Proof("sign_otherwise", signs, x, block)))

    def require_consistent(self) -> None:
        """Raise `Absurd` if linear reasoning finds it so."""
        if terms := self._linear(NOUGHT, "=="):
            raise Absurd(self.absurd(terms(None)))

    def _linear(self, p: Polynomial, relation: str) -> Callable[[Signed | None], list[Term]] | None:
        """An absurd sum of what is known and of "p relation 0", in which each monomial is one unknown."""
        rows = [(each.polynomial, _RELATIONS[each.signs]) for each in self.known.values() if each.signs in _RELATIONS]
        rows = [_oriented(*row) for row in rows if row[1] != "!="]
        tightened = {n for n, (q, r) in enumerate(rows) if r == ">" and self._is_whole(q)}
        rows = [*((q - 1, ">=") if n in tightened else (q, r) for n, (q, r) in enumerate(rows)), _oriented(p, relation)]
        kept = _balanced(rows, len(rows) - 1 if p else None)
        unknowns = {monomial: n for n, monomial in enumerate({m: 0 for n in kept for m in terms_of(rows[n][0]) if m})}
        if not (
            identity := contradiction(checker.Constraint(_renamed(rows[n][0], unknowns), rows[n][1]) for n in kept)
        ):
            return None

        def factor(n: int, supposed: Signed | None) -> Term:
            if n == len(rows) - 1:
                return Term(fmpq(-1 if "<" in relation else 1), (supposed,) if supposed else ())
            return self._at_least_one(rows[n][0] + 1) if n in tightened else self.term(rows[n][0])

        def terms(supposed: Signed | None) -> list[Term]:
            found = []
            for text in identity.split(" + "):
                scale, row = re.fullmatch(r"\(?([-\d/]*)\)?\*?(?:c(\d+))?", text).groups()  # type: ignore[union-attr]
                found.append(Term(fmpq(scale or 1)).times(factor(kept[int(row)], supposed) if row else Term(fmpq(1))))
            return found

        return terms

    def _is_whole(self, p: Polynomial) -> bool:
        return all(self.atoms[n] in self.wholes for n in atoms_in(p))

    def _at_least_one(self, p: Polynomial) -> Term:
        x = self.node(p)
        fact = self.fact(
            has_sign(NOT_NEGATIVE, x - ONE), Proof("whole_positive", x, self.whole(p), self.signed(p).fact)
        )
        return Term(fmpq(1), (Signed(p - 1, NOT_NEGATIVE, fact, (fact,)),))


def _oriented(p: Polynomial, relation: str) -> tuple[Polynomial, str]:
    return (-p, relation.replace("<", ">")) if "<" in relation else (p, relation)


def _balanced(rows: Sequence[tuple[Polynomial, str]], goal: int | None) -> list[int]:
    """The rows in which each monomial can be cancelled by another row, and that are linked to the goal."""
    terms = {n: terms_of(p) for n, (p, _) in enumerate(rows) if p}
    while True:
        places: dict[tuple[Any, bool], set[int]] = {}
        for n, own in terms.items():
            for monomial, c in own.items():
                for side in (True, False) if rows[n][1] == "==" else (c > 0,):
                    places.setdefault((monomial, side), set()).add(n)
        lone = {n for (m, side), own in places.items() if m for n in own if not places.get((m, not side), set()) - {n}}
        lone = {n for n in lone if rows[n][1] != "=="} | {
            n
            for n in lone
            if any(m and places[m, True] | places[m, False] == {n} for m in terms[n] if rows[n][1] == "==")
        }
        if not lone or goal in lone:
            break
        terms = {n: own for n, own in terms.items() if n not in lone}
    if goal is None or goal in lone:
        return [] if lone else list(terms)
    linked = [goal]
    for n in linked:
        near = (each for m in terms[n] if m for side in (True, False) for each in places.get((m, side), ()))
        linked += sorted(set(near) - set(linked))
    return sorted(linked)


def _renamed(p: Polynomial, unknowns: dict[Any, int]) -> Polynomial:
    """In the checker's symbols, which the search for a linear contradiction takes."""

    def monomial(n: int) -> Polynomial:
        return prod(checker.SYMBOLS[digit] for digit in ([n] if n < 32 else [n % 32, 32 + n // 32 % 32]))

    return sum((c * (monomial(unknowns[m]) if m else 1) for m, c in terms_of(p).items()), checker.RING.constant(0))
