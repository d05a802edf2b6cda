"""Refuting one constraint of a branch from the others."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.real import RELATIONS
from verify.search.lemmas.analysis import bounds, slopes
from verify.search.lemmas.analysis.deduction import PLAIN, Deduction, Goal, Move
from verify.search.lemmas.analysis.dominance import Dominance
from verify.search.lemmas.analysis.facts import by_facts, is_hopeless
from verify.search.lemmas.analysis.symbols import (
    complexity,
    grouped,
    symbols_of,
    transcendentals,
    variables_of,
    varying,
)
from verify.search.lemmas.rewriting import against_its_factors
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import Polynomial, factors

MAX_DEPTH = 10
MAX_MOVES = 5
MAX_GOALS = 3
EASY, HARD = 25_000, 250_000
"""The most work for the polynomial prover, at its first try and at its last."""


def closing_steps(path: ProofPath, budget: Budget, share: float) -> list[str] | None:
    """The steps that show the path to be impossible, within a share of the work that is left."""
    prover = Prover(path, budget)
    if prover.attempt(prover.close, share):
        return prover.steps
    if share == 1 and budget.spent > budget.units / 2:  # each move has a share of what is left, so some always is
        raise OverBudget("the search for a proof ran out of work.")
    return None


class Prover(Deduction):
    for_magnitudes: float = 150_000
    """The most work for comparing magnitudes, which leaves the rest to finer moves."""

    def close(self) -> bool:
        """The closer for a branch whose goal is not known. It is a constraint without which the others can be met."""
        if self.at_sight():
            return True
        path, goals = self.path, []
        numbers = [n for n in reversed(self.hypotheses()) if not self.is_definition(n)]
        numbers.sort(key=lambda n: not varying(path, transcendentals(path, path.constraints[n].polynomial)))
        for number in numbers[: 4 * MAX_GOALS]:
            with self.aside():
                self.hidden |= {number}
                goals += [number] * (self.samples().count > 0 and self._is_impossible(number))
            if goals[-1:] == [number]:
                if self.attempt(partial(self._refute, number), 3 / 4):
                    return True
                if len(goals) == MAX_GOALS:
                    break
        if not is_hopeless(self, self.hypotheses()) and self.by_algebra(self.hypotheses(), EASY, 0):
            return True
        return self._one_of_several()

    def _one_of_several(self) -> bool:
        """Several constraints are each impossible, or hold only at ties. Any one of them may be refuted."""
        path, numbers, before = self.path, self.hypotheses(), self.hidden
        # A logarithm is easier to refute from a polynomial than the other way round.
        plain_first = sorted(numbers, key=lambda n: bool(transcendentals(path, path.constraints[n].polynomial)))
        for suspects in dict.fromkeys(map(self._suspects, [plain_first, numbers])):
            self.hidden = before | {*suspects}
            if suspects[1:] and any(
                self.attempt(partial(self._refute, number), 1 / 3) for number in suspects[::-1][:MAX_GOALS]
            ):
                return True
        ties = [self.path.constraints[n].polynomial for n in suspects if self.path.constraints[n].relation == ">="]
        shown = [self.have(tie, "<=", share=1 / 3) for tie in ties]
        self.hidden = before
        return any(shown) and (self.by_algebra(self.hypotheses(), PLAIN, 0) or self.close())

    def _suspects(self, numbers: list[int]) -> tuple[int, ...]:
        """The constraints that no sample meets together with the innocent ones before them."""
        suspects, before = list[int](), self.hidden
        for place, number in enumerate(numbers):
            if not self.is_definition(number):
                self.hidden = before | {*suspects, *numbers[place + 1 :]}
                suspects += [number] * (not self.samples().count)
        self.hidden = before
        return tuple(suspects)

    def refute(self, polynomial: Polynomial) -> bool:
        if self.at_sight():
            return True
        number = self.constraint_on(polynomial)
        return number is not None and self._refute(number)

    def _is_impossible(self, number: int) -> bool:
        polynomial, relation = self.path.constraints[number]
        return relation == "==" or 1 not in self.samples().signs(polynomial)

    def _refute(self, number: int) -> bool:
        path, goal = self.path, Goal(number, *self.path.constraints[number])
        self.budget.spend(500 + 10 * len(goal.polynomial) ** 1.3)
        if not path.signs(goal.polynomial) & RELATIONS[goal.relation]:
            return self._against_factors(goal)
        self.hidden |= {number}
        if self._is_linear(goal.polynomial):
            if self.plainly(goal.polynomial):
                return True
            if all(self._is_linear(path.constraints[n].polynomial) for n in self._about(goal)):
                return False
        if not self.samples().count:
            return self._without_samples(goal)
        if not self._is_impossible(number):
            return False
        if self.samples().signs(goal.polynomial) == {1}:
            goal = goal._replace(polynomial=-goal.polynomial)
        if self._by_magnitudes(goal):
            return True
        is_algebraic = not transcendentals(path, goal.polynomial)
        if is_algebraic and self._by_algebra(goal, EASY, 0):
            return True
        if len(parts := factors(str(goal.polynomial))) > 1 or parts[0][1] > 1:
            return self._by_factors(goal)
        if not variables_of(path, goal.polynomial) and self.samples().signs(goal.polynomial):
            return any(self.attempt(move.closer) for move in slopes.on_a_box(self, goal))
        return self._by_moves(goal, is_algebraic)

    def _by_magnitudes(self, goal: Goal) -> bool:
        """Only for the first goal of a branch, as those that it leads to have no more room than it has."""
        if "magnitudes" in self.notes or goal.relation == "==":
            return False
        self.notes["magnitudes"] = True
        closer = partial(Dominance(self, self.samples()).refute, self.path.constraints[goal.number])
        return self.attempt(closer, min(3 / 4, self.for_magnitudes / self._left))

    def _is_linear(self, polynomial: Polynomial) -> bool:
        return polynomial.total_degree() == 1 and not symbols_of(polynomial) & self.path.definitions.keys()

    def _about(self, goal: Goal) -> list[int]:
        """The hypotheses that a chain of shared variables ties to the goal."""
        path, reached = self.path, set(variables_of(self.path, goal.polynomial))
        numbers = (n for n in self.hypotheses() if not self.is_definition(n))
        own = {n: set(variables_of(path, path.constraints[n].polynomial)) for n in numbers}
        while more := set().union(*(each for each in own.values() if each & reached)) - reached:
            reached |= more
        return [n for n, each in own.items() if each & reached]

    def _without_samples(self, goal: Goal) -> bool:
        """The other constraints may be impossible by themselves."""
        if self.by_algebra([*self.related(goal.polynomial, (), True), goal.number], EASY, 0):
            return True
        self.notes["lost"] = lost = self.notes.get("lost", 0) + 1
        return lost <= 2 and self.close()

    def _against_factors(self, goal: Goal) -> bool:
        return self.by_identity(against_its_factors(self.path, goal.number))

    def _by_algebra(self, goal: Goal, work: float, effort: int) -> bool:
        tried: list[list[int]] = []
        for wide in (False, True):
            numbers = [*self.related(goal.polynomial, (), wide), goal.number]
            if numbers not in tried and not is_hopeless(self, numbers) and self.by_algebra(numbers, work, effort):
                return True
            tried.append(numbers)
        return False

    def _by_factors(self, goal: Goal) -> bool:
        """Settle the sign of the simplest factor whose sign matters, until they contradict the goal."""
        path, own = self.path, self.path.constraints[goal.number]
        if self.at_sight():
            return True
        if not path.signs(own.polynomial) & RELATIONS[own.relation]:
            return self._against_factors(goal)
        onward = partial(self._by_factors, goal)
        parts = [
            (f.polynomial, k, path.signs_of(f)) for f, k in factors(str(own.polynomial)) if len(path.signs_of(f)) > 1
        ]
        parts.sort(key=lambda part: (part[1] % 2 == 1 and len(part[2]) > 2, complexity(Quotient(path, part[0]))))
        if own.relation == ">":
            odd = [part for part in parts if part[1] % 2]
            if not odd:  # it says that a square is positive, so one of its factors is to be shown zero
                zero = next((f for f, _, _ in parts[::-1] if not self.samples().signs(f)), None)
                return zero is not None and self.have(zero, ">=") and self.have(zero, "<=") and onward()
            parts = odd
        if not parts:  # every sign is settled, and they agree with the goal
            return False
        factor, _, possible = parts[0]
        if own.relation == ">" and len(possible) == 2 and 0 in possible:
            return self.have(factor, ">" if 1 in possible else "<", onward) and onward()
        seen = self.samples().signs(factor)
        if len(seen) == 2 or not self.samples().count:
            return self.cases(
                factor, ">" if 1 in possible else "<", lambda: onward() if self.samples().count else self.again(goal)
            )
        weak = "=" * (own.relation == ">")
        relation = (">" if seen == {1} or (not seen and -1 in possible) else "<") + weak
        return self.have(factor, relation) and onward()

    def _by_moves(self, goal: Goal, is_algebraic: bool) -> bool:
        depth, seen = self.notes.get("depth", 0), self.notes.get("goals", ())
        key = str(goal.polynomial), tuple(self.hypotheses())
        if depth >= MAX_DEPTH or key in seen:
            return False
        is_one_sided = len(self.samples().signs(goal.polynomial)) < 2
        if is_one_sided and not is_algebraic:
            with self.aside():
                move = slopes.by_equation(self, goal) or bounds.reduced(self, goal)
                if move and self.attempt(move.closer, 2 / 3):
                    return True
        self.notes |= {"depth": depth + 1, "goals": (*seen, key)}
        if not is_algebraic and self.attempt(
            partial(by_facts, self, goal, False, -1, 1), min(1 / 4, 4 * PLAIN / self._left)
        ):
            return True
        with self.naming():
            moves = sorted(self._moves(goal, is_algebraic, is_one_sided), key=lambda move: move.cost)[:MAX_MOVES]
        shares = [*[2 / 3, *[1 / 2] * MAX_MOVES][: len(moves) - 1], 1]
        return any(self.attempt(move.closer, share) for move, share in zip(moves, shares, strict=False))

    @property
    def _left(self) -> float:
        return max(self.budget.units - self.budget.spent, 1)

    def _moves(self, goal: Goal, is_algebraic: bool, is_one_sided: bool) -> Iterator[Move]:
        own = complexity(Quotient(self.path, goal.polynomial))
        earlier = {text for text, _ in self.notes["goals"]}
        yield from (move for move in bounds.equivalents(self, goal, earlier) if is_algebraic or move.cost < own + 3)
        yield Move(own - 1, partial(by_facts, self, goal, True, 0, 1 / 4))
        if is_algebraic:
            yield Move(own - 1, partial(self._by_algebra, goal, HARD, 2))
        else:
            yield Move(own + 2, partial(by_facts, self, goal, False, 1, 1 / 2))
        if is_one_sided and not (is_algebraic and goal.relation == "=="):
            yield from chain(bounds.replacements(self, goal), slopes.from_anchors(self, goal))
            yield from chain(slopes.on_a_box(self, goal), slopes.in_pieces(self, goal))
        yield from self._splits(goal, own + 3)

    def _splits(self, goal: Goal, cost: float) -> Iterator[Move]:
        """On the sign of an exponent, of a logarithm or of a coefficient."""
        path, symbols = self.path, varying(self.path, transcendentals(self.path, goal.polynomial))
        numbers = [path.lift(x - (kind == "log")).raw for kind, x in (path.definitions[n] for n in symbols)]
        numbers += [c for _, c in grouped(goal.polynomial, symbols)]
        parts = {f.key: f.polynomial for x in numbers if symbols_of(x) for f, _ in factors(str(x))}
        for factor in (each for each in parts.values() if len(self.samples().signs(each)) == 2):
            yield Move(cost + len(factor) / 10, partial(self.cases, factor, ">=", partial(self.again, goal)))
