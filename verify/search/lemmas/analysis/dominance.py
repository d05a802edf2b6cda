"""The steps for a plan that compares magnitudes, and for the signs of the products that it takes logarithms of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import prod

from verify.kernel.real import ONE, ZERO, Rational, Real, total
from verify.search.lemmas.analysis.bounds import instance
from verify.search.lemmas.analysis.deduction import Closer, Deduction, Stuck
from verify.search.lemmas.analysis.magnitudes import Cases, Fact, Magnitudes, Plan, used
from verify.search.lemmas.analysis.samples import Samples
from verify.search.lemmas.analysis.symbols import symbols_of, variables_of, written
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.polynomials import RING, SYMBOLS, Constraint, Polynomial, factors

MAX_PLANS = 8
MAX_DEPTH = 3
"""Of plans that prove the facts of other plans."""
FALLBACK = 6000
"""The work for a sign that only the general prover can show."""


class Dominance:
    """Refutes one constraint of a branch. The samples meet the others, and tell which signs to show."""

    def __init__(self, work: Deduction, samples: Samples) -> None:
        self.work, self.path, self.samples = work, work.path, samples
        self.given = [work.path.constraints[n] for n in work.hypotheses() if not work.is_definition(n)]
        self._under_way: list[tuple[str, bool]] = []
        self._failed: set[tuple[str, bool, int]] = set()
        self._depth = 0
        self._given: Magnitudes | None = None

    def refute(self, goal: Constraint) -> bool:
        x = -goal.polynomial / abs(goal.polynomial.leading_coefficient())
        return self._refute(x, goal.relation != ">")

    def _refute(self, x: Polynomial, is_strict: bool) -> bool:
        """A root that may vanish has no logarithm, so that case is taken apart."""
        work = self.work
        roots = (SYMBOLS[n] for n in sorted(symbols_of(x)) if self.path.definitions.get(n, ("",))[0] == 2)
        if (root := next((each for each in roots if not self._is_plainly_positive(each)), None)) is None:
            return any(map(work.attempt, self._ways(x, is_strict, is_goal=True)))

        def closer() -> bool:
            if work.knows(root, ">"):
                return self._refute(x, is_strict) if self.samples.signs(root) else work.plainly(root)
            weight, rest = divmod(x, root)
            again = partial(self._refute, rest, is_strict)
            is_shown = (
                work.have(rest, ">" if is_strict else ">=", again) if len(rest) > 1 else self.show(rest, is_strict)
            )
            return is_shown and (work.at_sight() or work.absurd([-x], [rest], [weight, root]))

        return work.cases(root, ">", closer)

    def _is_plainly_positive(self, x: Polynomial) -> bool:
        return self.work.keeping(partial(self.show, x, True), 0)

    def show(self, x: Real | Polynomial, is_strict: bool) -> bool:
        """Go on with x >= 0, or x > 0."""
        work, relation = self.work, ">" if is_strict else ">="
        if isinstance(x, Real):
            x = self.path.lift(x)
            return self._has_signs(x.below, True) and self.show(work.numerator(x), is_strict)
        if work.knows(x, relation) or not symbols_of(x):
            return work.knows(x, relation)
        x = x / abs(x.leading_coefficient())
        parts = factors(str(x))
        if (parts[1:] or parts[0][1] > 1) and self._has_signs(x, is_strict) and work.knows(x, relation):
            return True
        key = str(x), is_strict
        if key in self._under_way or (*key, self.path.history) in self._failed or -1 in self.samples.signs(x):
            return False
        work.budget.spend(100)
        self._under_way.append(key)
        try:
            closed = work.have(x, relation, lambda: work.at_sight() or any(map(work.attempt, self._ways(x, is_strict))))
        finally:
            self._under_way.pop()
        self._failed |= set() if closed else {(*key, self.path.history)}
        return closed

    def _has_signs(self, polynomial: Polynomial, is_strict: bool) -> bool:
        for (_, factor), power in factors(str(polynomial)) if symbols_of(polynomial) else ():
            if (is_strict or power % 2) and not self.work.knows(factor, "!="):
                signs = self.samples.signs(factor)
                if len(signs) != 1 or not self.show(signs.pop() * factor, is_strict):
                    return False
        return True

    def _ways(self, x: Polynomial, is_strict: bool, is_goal: bool = False) -> Iterator[Closer]:
        """Closers for a branch on which x < 0, or x <= 0."""
        path, own = self.path, Quotient(self.path, x)
        inequalities = [c for c in reversed(path.constraints) if c.relation != "==" and c.polynomial != -x]
        for known, relation in (c for c in inequalities if symbols_of(x) <= symbols_of(c.polynomial)):
            rest, remainder = divmod(known, x)
            if not remainder and symbols_of(rest) and (relation == ">" or not is_strict):
                yield partial(self._by_quotient, x, known, rest, not is_strict)
        order, radicand = path.definition(own)
        if isinstance(order, int):
            yield lambda: self.show(radicand, is_strict) and self._by_radicand(own, order, radicand)
        logarithms = [(path.definition(Quotient(path, RING.term(1, m))), c) for m, c in x.terms()]
        if all(kind == "log" and abs(c) == 1 for (kind, _), c in logarithms):
            yield partial(self._by_argument, [inner.power(int(c)) for (_, inner), c in logarithms], is_strict)
        if len(x) > 1:
            yield partial(self._by_terms, x, is_strict, None)
        for known, relation in inequalities:
            if not symbols_of(x) <= symbols_of(known) and not symbols_of(known) <= symbols_of(x):
                continue
            terms = dict(known.terms())
            for ratio in {c / terms[m] for m, c in x.terms() if m in terms and c / terms[m] > 0}:
                yield partial(self._by_terms, x, is_strict and relation != ">", ratio * known)
        if self._depth < MAX_DEPTH:
            yield partial(self._by_plans, Constraint(-x, ">=" if is_strict else ">"))
        if not is_goal:
            budget = self.work.budget
            yield partial(self.work.attempt, partial(self.work.refute, x), FALLBACK / max(budget.units, FALLBACK))

    def _by_radicand(self, root: Quotient, order: int, radicand: Quotient) -> bool:
        return self.work.absurd([-root, root ** (order - 1)], [root**order - radicand], [radicand])

    def _by_argument(self, parts: Sequence[Real], is_strict: bool) -> bool:
        """It is the logarithm of their product."""
        if not self.show((argument := prod(parts, start=ONE)) - 1, is_strict) or not self._is_positive(argument):
            return False
        self._use(instance("exp_inverts_log", ZERO, argument))
        return self.work.at_sight()

    def _by_quotient(self, x: Polynomial, known: Polynomial, rest: Polynomial, is_strict: bool) -> bool:
        return self.show(rest, is_strict) and self.work.absurd([-x, rest], [known])

    def _by_terms(self, x: Polynomial, is_strict: bool, known: Polynomial | None) -> bool:
        """It is a known constraint, or nothing, and terms that are not negative."""
        rest = Quotient(self.path, x if known is None else x - known)
        if not (signed := self._magnitudes().terms(rest)):
            return False
        terms = self._magnitudes().groups(rest) if signed[1] and known is None else signed[0]
        if signed[1] and (known is not None or not terms):
            return False
        if not all(self._has_signs(term.raw, False) for term in terms):
            return False
        # Samples do not show which terms may vanish, so each has a short try before any has a long one.
        strict = [partial(self._has_signs, term.raw, True) for term in reversed(terms)]
        if is_strict and not (any(self.work.keeping(each, 0) for each in strict) or any(each() for each in strict)):
            return False
        return self.work.absurd([-x], *([] if known is None else [[known]]), *([term] for term in terms))

    def _magnitudes(self) -> Magnitudes:
        return Magnitudes(self.path, self.samples)

    def _by_plans(self, goal: Constraint) -> bool:
        """A plan fails at a fact that cannot be shown, and the next does without it."""
        self.work.budget.spend(1500)
        self._given = self._given or self._magnitudes().having(self.given)
        sizes, unproved = self._given.having([goal]).with_logarithms(), list[Fact]()
        if goal.relation != ">":  # the goal allows a tie, so some fact must be strict
            sums = (f for f in sizes.facts if f.kind == "logarithms" and len(self.path.lift(f.large).raw) > 1)
            sizes.facts += [replace(fact, is_strict=True) for fact in sums if not fact.is_guess]
        self._depth += 1
        try:
            for _ in range(MAX_PLANS):
                if not (plan := sizes.likely_plan(self.work.budget)):
                    break
                if self.work.attempt(partial(self._follow, plan, unproved.append)):
                    return True
                if not any(fact in sizes.facts for fact in unproved):
                    break
                sizes.facts = [fact for fact in sizes.facts if fact not in unproved]
        finally:
            self._depth -= 1
        return False

    def _follow(self, plan: Plan, note_unproved: Callable[[Fact], None]) -> bool:
        if isinstance(plan, Cases):
            for fact in (fact for fact in used(plan) if fact.is_guess):  # once for all the cases
                if not self.show(fact.large - fact.small, False):
                    note_unproved(fact)
                    return False
            return self._is_positive(plan.branches[0][0].small) and self._in_cases(plan.branches, [], note_unproved)
        terms: list[list[Real]] = []
        for fact, weight in plan.facts:
            number = self._stated(fact)
            if self.work.at_sight():
                return True
            if number is None:
                note_unproved(fact)
                return False
            terms.append([Rational(weight), number])
        rest = self.path.lift(-total(weight * number for weight, number in terms))
        if symbols_of(rest):
            if self.samples.signs(rest) != {1} or variables_of(self.path, rest):
                return False
            self._use(f"box({written(rest, since=0)})")
        return self.work.at_sight() or self.work.absurd(*terms, [rest])

    def _in_cases(
        self, branches: Sequence[tuple[Fact, Plan]], smaller: list[Real], note_unproved: Callable[[Fact], None]
    ) -> bool:
        """The terms cannot all be below their shares."""
        if not branches:
            return self.work.absurd(*([each] for each in smaller))
        fact, plan = branches[0]
        gap = fact.small - fact.large

        def closer() -> bool:
            term, whole = self.path.lift(fact.large).raw, self.path.lift(fact.small).raw
            self.work.have(term, ">", lambda: self.work.at_sight() or self.work.absurd([-term], [-gap], [whole]))
            return self.work.at_sight() or self._follow(plan, note_unproved)

        return self.work.have(gap, ">", closer) and (
            self.work.at_sight() or self._in_cases(branches[1:], [*smaller, gap], note_unproved)
        )

    def _stated(self, fact: Fact) -> Real | None:
        """The number that its form stands for, now known not to be negative."""
        small, large = fact.small, fact.large
        if fact.kind == "linear":
            return large if self.show(large, fact.is_strict) else None
        if fact.kind == "tangent":
            if not self._is_positive(small):
                return None
            self._use(instance("log_tangent", small, large))
            return large.log() + (small - large) / large - small.log()
        if not (self.show(large - small, fact.is_strict) and self._is_positive(large) and self._is_positive(small)):
            return None
        ratio = small / large
        if not self.show(1 - ratio, fact.is_strict):
            return None
        self._use(instance("exp_inverts_log", ZERO, ratio))
        return -ratio.log()

    def _is_positive(self, x: Real) -> bool:
        """And every factor that its logarithm would ask about is not zero, down to those under its roots."""
        x = self.path.lift(x)
        if not (self.show(x, True) and self._has_signs(x.raw, True)):
            return False
        for (_, factor), _ in factors(str(x.raw * x.below)) if symbols_of(x) else ():
            order, radicand = self.path.definition(root := Quotient(self.path, factor))
            if isinstance(order, int):
                closer = partial(self.work.absurd, [-radicand], [radicand - root**order], [root] * order)
                if not (self.work.have(radicand, ">", closer) and self._is_positive(radicand)):
                    return False
        return True

    def _use(self, text: str) -> None:
        self.work.budget.spend(200 + len(text))
        self.work.steps.append(f"use {text}")
        if not infer(self.path, text):
            raise Stuck
