"""Handing a part of a branch to the scalar prover, once its sums and entries are taken for plain numbers."""

from collections.abc import Iterable
from functools import partial

from verify.search.lemmas.analysis.deduction import PLAIN
from verify.search.lemmas.analysis.symbols import symbols_of, transcendentals, variables_of
from verify.search.lemmas.induction import integers
from verify.search.lemmas.induction.aims import unsquared
from verify.search.lemmas.induction.kinds import keeps_an_invariant
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint, Polynomial

SCALAR = 150_000
"""The most work for the scalar prover on a branch that may need more facts."""


class Scalars(Reasoner):
    def settle(self, depth: int, count: int = 0) -> bool:
        """The closer for any branch, with so many inductions inside each other."""
        raise NotImplementedError

    def _as_scalar(self, depth: int) -> bool:
        """Each part of the constraints in turn, unless real numbers in place of all the symbols meet it."""
        self._substitute_constants(self.goals())
        self._vanishing_roots()
        self._ties()
        path, seen = self.path, list[set[int]]()
        strict = (n for n in self.goals() if path.constraints[n].relation == ">")
        analytic = [n for n in strict if transcendentals(path, path.constraints[n].polynomial)]
        first = [self.notes["goal"]] if self.notes.get("goal") in self.goals() else analytic[:1]
        for number in (*first, *self.goals(), len(path.constraints) - 1):
            if any(number in part for part in seen) or len(seen) == 3:
                continue
            seen.append(part := self.around(number) - self.notes.get("superseded", frozenset()))
            lines, own = [unsquared(path, path.constraints[n]) for n in part], unsquared(path, path.constraints[number])
            if any(self._vanishes(p) for p, relation in lines if relation == "!=" and path.applications):
                return True
            if not symbols_of(own.polynomial) <= path.wholes and all(self._is_line(p, own.relation) for p, _ in lines):
                continue  # linear reasoning has said all that there is to say
            with self.scalar(part):
                points, equations = self.samples(), (p for p, r in map(path.constraints.__getitem__, part) if r == "==")
                if not points.count or any(map(points.signs, equations)):
                    share = self._share_for(number, number in first)
                    closers = [partial(self._refute, number)] * (number in first) + [self.close]
                    if self.attempt(partial(self._quickly, part)) or any(self.attempt(c, share) for c in closers):
                        return True
                    continue
            symbols = set(variables_of(path, path.constraints[number].polynomial))
            if self.attempt(
                partial(integers.by_range, self, points, symbols, partial(self.settle, min(depth, 1))), 1 / 2
            ):
                return True
        return False

    def _is_line(self, polynomial: Polynomial, relation: str) -> bool:
        """Where an equation is to be shown, a product of integers counts as one more variable."""
        others = symbols_of(polynomial) - self.path.wholes
        is_plain = others.isdisjoint(self.path.definitions) and all(
            polynomial.derivative(n).is_constant() for n in others
        )
        return self._is_linear(polynomial) or (relation == "!=" and is_plain)

    def _vanishes(self, polynomial: Polynomial) -> bool:
        """The closer for a branch on which it is not."""
        return self.follows(Quotient(self.path, polynomial), "==") and self.attempt(
            partial(self.cases, polynomial, ">", self.linearly)
        )

    def _share_for(self, number: int, is_analytic: bool) -> float:
        """Of the work that is left. Most of it, where a claim was made and shown for the sake of this goal."""
        if number == self.notes.get("goal"):
            return 7 / 8
        is_guided = any(keeps_an_invariant(loop) for loop, _ in self.path.runs.values())
        if not self.path.applications or (is_guided and not self.notes.get("index")):
            return min(1, 6 * SCALAR / self._left)
        return 3 / 4 * min(1, (6 if is_analytic else 1) * SCALAR / self._left)

    def _substitute_constants(self, numbers: Iterable[int]) -> None:
        """A sum that is known to be 0 or 1 leaves these constraints."""
        path, constants = self.path, self.constants()
        for number in numbers if constants else ():
            polynomial, relation = path.constraints[number]
            simple, terms = polynomial, []
            for n in symbols_of(polynomial) & constants.keys():
                before, simple, equation = simple, simple.subs({n: constants[n]}), SYMBOLS[n] - constants[n]
                terms.append([(simple - before) / equation, equation])
            closer = partial(self.absurd, [polynomial], [-simple], *terms)
            if terms and relation != "==" and symbols_of(simple) and self.have(simple, relation, closer):
                self._supersede(number)
                if self.notes["conclusion"] == path.constraints[number]:
                    self.notes["conclusion"] = Constraint(simple / abs(simple.leading_coefficient()), relation)
                if self.notes.get("goal") == number:
                    self.notes["goal"] = self.constraint_on(simple)

    def _vanishing_roots(self) -> None:
        """A root of a sum that is 0 is a goal about that sum."""
        for number, (order, radicand) in list(self.path.definitions.items()):
            if isinstance(order, int) and self.states_in(radicand) and self.knows(SYMBOLS[number], "=="):
                self.have(radicand.raw, "<=", lambda: self._quickly(self.around(len(self.path.constraints) - 1)))

    def _ties(self) -> None:
        """In a range whose ends are equal, each bound is an equation. Random points would never meet it."""
        path = self.path
        lines = [(p, r) for p, r in path.constraints if p.total_degree() == 1 and not symbols_of(p) & path.wholes]
        fixed = {n for p, relation in lines if relation == "==" and len(symbols_of(p)) > 1 for n in symbols_of(p)}
        for polynomial, relation in lines:
            is_open = relation == ">=" and symbols_of(polynomial) & fixed and not self.knows(polynomial, "==")
            if is_open and self.follows(Quotient(path, polynomial), "<="):
                self.have(polynomial, "<=", self.by_lines)

    def _supersede(self, *numbers: int) -> None:
        """Later constraints say all that is needed of these, so the scalar prover does not see them."""
        self.set_aside(*numbers)
        self.notes["superseded"] = self.notes.get("superseded", frozenset()) | set(numbers)

    def _quickly(self, part: set[int]) -> bool:
        return self.by_algebra(sorted(part - self.hidden), 3 * PLAIN, -1)
