"""One induction, and the small lemmas that inductions give: equal sums, signs and ranges."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from verify.kernel.budget import Budget
from verify.kernel.formula import parse_one
from verify.kernel.real import ONE
from verify.search.lemmas.analysis.symbols import support, symbols_of, variables_of
from verify.search.lemmas.induction import claims
from verify.search.lemmas.induction.aims import (
    MAX_GOALS,
    cancelling,
    unsquared,
)
from verify.search.lemmas.induction.claims import Claim
from verify.search.lemmas.induction.instances import (
    depends_on,
)
from verify.search.lemmas.induction.scalars import SCALAR, Scalars
from verify.search.lemmas.induction.summands import (
    by_length,
    is_sum,
    relations,
    sign_of_terms,
    steps_of,
    sums_beside,
)
from verify.search.lemmas.induction.termwise import identity, masses_of, ranges
from verify.theories.lemmas.inferences import value
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint, factors


class Inductions(Scalars):
    def __init__(self, path: ProofPath, budget: Budget) -> None:
        super().__init__(path, budget)
        self.signs: dict[object, list[str]] = {}
        """For each state of a loop, the bounds that have not yet failed."""

    def _induct(self, claim: Claim, depth: int, share: float) -> bool:
        path, size, count = self.path, self.path.size, len(self.path.constraints)

        def branch(_: object) -> bool:
            self.notes.pop("fresh", None)
            index = next((n for n in range(size, path.size) if path.meanings[n][0].startswith("a step from")), None)
            if index is None:
                holds = self.foresee(
                    lambda: bool(value(path, parse_one(claim.text), value(path, parse_one(claim.end))))
                )
                if holds is None:  # it is undefined in this case, where a claim that seemed false may be true
                    self.notes["tried"] = frozenset([claim])
                return self.settle(0 if holds else depth + (depth > 1))
            self.set_aside(*(n for n, (p, _) in enumerate(path.constraints) if max(symbols_of(p), default=0) < index))
            moving = {path.applications[int(n)].function for n in re.findall(r"at\(x(\d+)", claim.text)}
            self.notes["loops"] = {*self.notes.get("loops", ()), *moving}
            self.notes |= {
                "index": f"x{index}/1",
                "steps": {*self.notes.get("steps", ()), index},
                "cuts": 0,
                "goal": None,
            }
            self.notes["earlier"] = {*self.notes.get("earlier", ()), *range(path.size)}
            return self.linearly() or self._of_the_term(count, depth)

        return self.attempt(lambda: self.use(str(claim), branch), share)

    def _of_the_term(self, count: int, depth: int) -> bool:
        """Where a claim is linear in sums, its step is the difference of two constraints, and speaks of one term."""
        path, index = self.path, self.notes["index"]
        states = {n for n, each in path.applications.items() if each.loop and each.arguments[0].key == index}
        if sums := {n for n in states if is_sum(path, n)}:
            closer = self._without(sums, count, depth)
            return closer() if closer else self.settle(depth)
        # A loop's running total is a sum too, if no root or logarithm reads it.
        inside = {n for _, argument in path.definitions.values() for n in symbols_of(argument)}
        totals = states - inside if states & inside else set()
        return self.attempt(lambda: bool((closer := self._without(totals, count, depth)) and closer()), 1 / 2) or (
            self.settle(depth)
        )

    def _without(self, earlier: set[int], count: int, depth: int) -> Callable[[], bool] | None:
        """Derive what the step says when these symbols cancel, and give the closer that goes on from there."""
        path = self.path
        holding = [
            n for n in range(count, len(path.constraints)) if earlier & symbols_of(path.constraints[n].polynomial)
        ]
        if len(holding) < 2:
            return None
        ours, theirs = path.constraints[holding[-1]], path.constraints[holding[0]]
        goal = unsquared(path, ours)
        for found in cancelling(self, goal, theirs)[:1]:
            if not earlier & set(variables_of(path, found.polynomial)) and self._derived(found):
                self._supersede(*holding)
                return partial(self._by_its_factors, found, depth)
        if scaled := self._cross_multiplied(earlier, ours, theirs):
            self._supersede(*holding)
            return partial(self._by_its_factors, scaled, depth)
        return None

    def _cross_multiplied(self, earlier: set[int], ours: Constraint, theirs: Constraint) -> Constraint | None:
        """Where a claim has a denominator, each constraint needs its own factor for the one sum in them to cancel."""
        path, (number, *others) = self.path, earlier & symbols_of(ours.polynomial) or [0]
        slope, their_slope = (each.polynomial.derivative(number) for each in (ours, theirs))
        if others or "==" in (ours.relation, theirs.relation) or not (slope and their_slope):
            return None
        ratio = Quotient(path, -slope, their_slope)
        a, b = (x * max(path.all_known(ratio.below)) for x in (ratio.below, ratio.raw))
        total = a * ours.polynomial + b * theirs.polynomial
        if a.is_one() or not (self.knows(a, ">") and self.knows(b, ">")) or earlier & set(variables_of(path, total)):
            return None
        found = Constraint(total, ">" if ">" in (ours.relation, theirs.relation) else ">=")
        closer = partial(self.absurd, [a, ours.polynomial], [b, theirs.polynomial], [-total])
        return found if total and self.have(*found, closer) else None

    def _derived(self, found: Constraint) -> bool:
        def closer() -> bool:
            if self.linearly():
                return True
            if found.relation == "!=" and (
                square := next(
                    (c for c in reversed(self.path.constraints) if claims.unfactored(self.path, c)[1] == ["=="]), None
                )
            ):
                return self.cases(
                    claims.unfactored(self.path, square)[0].raw,
                    ">",
                    lambda: self.linearly() or self._quickly(set(range(len(self.path.constraints)))),
                )
            return self._quickly(self.around(len(self.path.constraints) - 1))

        return self.have(found.polynomial, found.relation, closer)

    def _by_its_factors(self, found: Constraint, depth: int) -> bool:
        """Asking for the sign of the product settles that of each factor."""
        path, number = self.path, self.constraint_on(found.polynomial ** (1 + (found.relation == "!=")))
        if len(factors(str(found.polynomial))) > 1 and number is not None:
            self._supersede(number)
        return self.after(partial(path.ask, found.polynomial, found.relation), lambda _: self.settle(depth))

    def _lemma(self, claim: Claim, depth: int) -> bool:
        """Go on knowing the claim at its end, if induction shows it."""
        path, (form, left, relation, _) = self.path, parse_one(claim.text)
        assert form == "compare"
        number = self.probe(lambda: path.lift(value(path, left, value(path, parse_one(claim.end)))), lambda x: x)
        if number is None:
            return False
        name, count = f"name({claim.text.rsplit(' ', 2)[0]}, {claim.end})", len(path.constraints)

        def shown() -> bool:
            self.steps.append(f"use {name}")
            found = self.answering(lambda: path.lift(value(path, left, value(path, parse_one(claim.end)))))
            self.need(found, relation, partial(self._induct, claim, depth, 1))
            return True

        if is_shown := self.keeping(shown, min(1 / 4, 2 * SCALAR / self._left)):
            self.set_aside(*range(count, len(path.constraints)))
        return is_shown

    def _new(self, given: Iterator[Claim], tried: frozenset[Claim]) -> Iterator[Claim]:
        for claim in given:
            if claim not in tried and claim not in self.notes.get("tried", ()):
                self.notes["tried"] = self.notes.get("tried", frozenset()) | {claim}
                yield from [claim] * claims.is_plausible(self, claim)

    def _sums(self) -> list[int]:
        """Those that the goals are tied to, with the sums of their weights first."""
        path = self.path
        part = set().union(*(self.around(number) for number in self.goals()[:MAX_GOALS]))
        sums = sorted({n for k in part for n in self.states_in(path.constraints[k].polynomial) if is_sum(path, n)})
        sums = [n for n in sums_beside(path, sums) if self.states_in(SYMBOLS[n])] if "steps" in self.notes else sums
        if sums and "steps" not in self.notes:
            sums += [n for n in sums_beside(path, sums) if n not in sums and self.constants().get(n) == 0]
        masses = masses_of(self, sums) if sums else []
        captured = {n for k in sums for n in depends_on(path, k) if is_sum(path, n) and self.states_in(SYMBOLS[n])}
        return list(dict.fromkeys([*masses, *sums, *sorted(captured)]))

    def _identities(self, depth: int) -> None:
        sums, zeros = self._sums() if depth else [], {n for n in self.path.wholes if self.knows(SYMBOLS[n], "==")}
        if not depth or (sums, zeros) == self.notes.get("related"):
            return
        self.notes["related"] = sums, zeros
        sums = [n for n in sums if not self.knows(steps_of(self.path, n), "==")]
        groups = by_length(self, sums)
        for group in (*groups, *(each for each in by_length(self, sums, nested=True) if each not in groups)):
            for claim in relations(self, group, partial(identity, self)):
                if claim and claim not in self.notes:
                    self.notes[claim] = self._lemma(claim, depth - 1)
        self._inner_means(depth)

    def _inner_means(self, depth: int) -> None:
        """Two variances are comparable if the means inside their terms are equal."""
        path = self.path
        for goal in self.goals()[:MAX_GOALS]:
            states = self.states_in(path.constraints[goal].polynomial)
            inside = {n for k in states for n in depends_on(path, k) if is_sum(path, n)}
            for a, b in combinations(sorted(n for n in inside if self.states_in(SYMBOLS[n])), 2):
                claim = identity(self, a, {b: ONE}, path.size)
                if claim and steps_of(path, a).key == steps_of(path, b).key and claim not in self.notes:
                    self.notes[claim] = claims.is_plausible(self, claim) and self._lemma(claim, depth - 1)

    def _signs(self, depth: int) -> None:
        path = self.path
        for goal in self.goals()[:MAX_GOALS] if depth else ():
            polynomial = claims.unfactored(path, path.constraints[goal])[0].raw
            inside = support(
                path,
                (
                    n
                    for k in support(path, symbols_of(polynomial)) & path.definitions.keys()
                    for n in symbols_of(path.definitions[k][1])
                ),
            )
            states = sorted(set(self.states_in(polynomial)) - self.constants().keys())
            # Beside sums of other lengths, or in an equation, a sum's sign may be all that matters of it.
            are_apart = len(by_length(self, states)) > 1 or path.constraints[goal].relation == "=="
            are_apart &= not self.notes.get("index")
            for number in states:
                is_plain = is_sum(path, number) and number not in inside
                is_plain &= not self.states_in(polynomial.derivative(number))
                is_growing = path.applications[number].function in self.notes.get("loops", ())
                if (is_growing or are_apart or not is_plain) and ("sign", number) not in self.notes:
                    self.notes["sign", number] = True
                    self._bound(number, is_growing or not is_plain)

    def _bound(self, number: int, may_guess: bool) -> None:
        path, key = self.path, self.path.applications[number].function
        steps, state = str(steps_of(path, number).raw), f"at(x{number}, _1)"
        if is_sum(path, number) and (sign := sign_of_terms(self, number)):
            is_strict = "=" not in sign and self.follows(steps_of(path, number), ">")
            text = f"{'-' * ('>' in sign)}{state} {'<' if is_strict else '<='} 0"
            if self._lemma(Claim(text, str(int(is_strict)), steps, True), 1):
                return
        may_guess &= path.applications[number].loop.invariant is None  # the user has said what holds of it
        bounds = ["-{} <= 0"] if is_sum(path, number) else ["-{} < 0", "-{} <= 0", "{} - 1 <= 0", "1 - {} <= 0"]
        options = self.signs.setdefault(key, bounds)
        for bound in list(options) if may_guess else ():
            claim = Claim(bound.format(state), "0", steps, is_sum(path, number))
            options.remove(bound)  # so that its own proof does not ask for it
            if claims.is_plausible(self, claim) and self._lemma(claim, int(is_sum(path, number))):
                options.append(bound)

    def _ranges(self, sums: list[int]) -> None:
        """A mean lies in the range of its values, and a variance is not negative."""
        count = len(self.path.constraints)
        for claim in self._new(ranges(self, sums), frozenset()):
            self._lemma(claim, 0)
        self._substitute_constants(range(count, len(self.path.constraints)))
        self.set_aside(*range(count, len(self.path.constraints)))
