"""The order in which a branch with integers or loops is attacked: from what is cheap and sure to what is guessed."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from verify.kernel.budget import Budget
from verify.search.lemmas.analysis.symbols import symbols_of
from verify.search.lemmas.induction import claims, integers
from verify.search.lemmas.induction.aims import (
    MAX_GOALS,
    MAX_LINKS,
    combined,
    counts,
    has_two_lengths,
    is_curved,
    ordered_sums,
)
from verify.search.lemmas.induction.claims import Claim
from verify.search.lemmas.induction.closed_forms import closed_forms
from verify.search.lemmas.induction.inductions import Inductions
from verify.search.lemmas.induction.instances import Instance, equalities, inner_constants, instances, last_steps
from verify.search.lemmas.induction.integrals import integral_tests
from verify.search.lemmas.induction.kinds import builds_up, steps_aside
from verify.search.lemmas.induction.running import direct, lagging, strengthened, with_last_entries
from verify.search.lemmas.induction.scalars import SCALAR
from verify.search.lemmas.induction.summands import by_length, is_sum, mass_beside, sums_beside
from verify.search.lemmas.induction.termwise import cauchy_schwarz, interpolants, isolated, termwise
from verify.theories.lemmas.path import ProofPath, Quotient

MAX_DEPTH = 5
"""Of inductions inside each other."""
MAX_INSTANCES = 24


def closing_steps(path: ProofPath, budget: Budget, share: float) -> list[str] | None:
    prover = Inductive(path, budget)
    return prover.steps if prover.attempt(partial(prover.settle, MAX_DEPTH), share) else None


class Inductive(Inductions):
    def __init__(self, path: ProofPath, budget: Budget) -> None:
        super().__init__(path, budget)
        # What the branch learnt last is most often the opposite of what was to be shown.
        self.notes["conclusion"] = path.constraints[-1] if path.constraints else None

    def settle(self, depth: int, count: int = 0) -> bool:
        """The closer for any branch. `count` is how many instances it has taken."""
        self.budget.spend(100)
        if self.linearly():
            return True
        self.notes.setdefault("fresh", self.path.size)
        found = self._next_instance() if count < MAX_INSTANCES else None
        if found and found.room is None:
            return self._take(found, depth, count)
        if found and depth == MAX_DEPTH and not self.notes.get("hurried") and self._at_once():
            return True
        if found and (last := next(last_steps(self, builds_up), None)):
            return self._take(last, depth, count)
        self.notes = {key: value for key, value in self.notes.items() if key[0] != "useless"}
        if self._as_scalar(depth):
            return True
        known = len(self.path.constraints)
        self._identities(depth)
        self._signs(depth)
        if len(self.path.constraints) > known:
            return self.settle(depth, count)
        if found and self.attempt(partial(self._take, found, depth, count), 3 / 4):
            return True
        if depth and any(
            self._induct(claim, depth - 1, 3 / 4 if claim.is_termwise else 1 / 2) for claim in self._claims(depth)
        ):
            return True
        if depth == MAX_DEPTH and self.attempt(partial(self._with_last_steps, depth), 3 / 4):
            return True
        return self.attempt(partial(integers.by_remainder, self, partial(self.settle, 0)))

    def _with_last_steps(self, depth: int) -> bool:
        """Once more, with symbols for the entries that a sum which telescopes would leave."""
        self.notes.pop("fresh", None)
        return any(self._take(instance, depth, 0) for instance in islice(last_steps(self, steps_aside), 1))

    def _next_instance(self) -> Instance | None:
        """One that needs cases comes last, as the others may make it needless."""
        waiting = None
        for found in chain((Instance(step, None) for step in equalities(self)), instances(self)):
            if found.room is None:
                return found
            waiting = waiting or found
        return next((Instance(step, None) for step in inner_constants(self)), waiting)

    def _take(self, instance: Instance, depth: int, count: int) -> bool:
        if (room := instance.room) is not None:  # where it is not positive, it is 0
            self.have(room.raw, ">=", self.linearly)
            return self.cases(room.raw, ">", partial(self.settle, depth, count))
        self.notes["done"] = self.notes.get("done", frozenset()) | {instance.step}
        return self.use(instance.step, partial(self._instantiated, self.path.size, depth, count + 1))

    def _at_once(self) -> bool:
        """A conclusion that holds term by term needs no cases on the steps before it."""
        self.notes["hurried"] = True
        x, wanted = claims.unfactored(self.path, self.notes["conclusion"])
        is_simple = wanted in (["<="], ["<"], ["=="]) and len(by_length(self, self.states_in(x))) == 1
        found = termwise(self, x, wanted[0]) if is_simple else ()
        claim = next((each for each in found if claims.is_plausible(self, each)), None)
        return claim is not None and self._induct(claim, MAX_DEPTH - 1, min(1 / 4, SCALAR / self._left))

    def _instantiated(self, size: int, depth: int, count: int, _: object) -> bool:
        self.notes["earlier"] = {*self.notes.get("earlier", ()), *range(size, self.path.size)}
        return self.settle(depth, count)

    def _claims(self, depth: int) -> Iterator[Claim]:
        path, goals = self.path, [self.path.constraints[n] for n in self.goals()]
        current = self.notes.get("loops", ())
        with_states = [goal for goal in goals if self.states_in(goal.polynomial)]
        with_states = [
            goal
            for goal in with_states
            if not any(path.applications[n].function in current for n in self.states_in(goal.polynomial))
        ]
        chosen = combined(self, with_states, [goal for goal in goals if len(goal.polynomial) > 1][:MAX_LINKS])
        is_top = not self.notes.get("index")
        if is_top and (conclusion := self.notes["conclusion"]) in with_states and conclusion not in chosen:
            chosen = sorted([conclusion, *chosen[: MAX_GOALS - 1]], key=partial(has_two_lengths, self))
        chosen = [*(goal for goal in ordered_sums(self, with_states) if goal not in chosen), *chosen]
        if not chosen and is_top:
            chosen = [goal for goal in goals if counts(self, goal.polynomial)][:2]
        tried = self.notes.get("tried", frozenset())
        # A claim about each term is cheap to judge, and likelier to be right than one about the sums so far.
        for make in (self._termwise_claims, self._direct_claims):
            for goal in chosen:
                x, wanted = claims.unfactored(path, goal)
                for own, relation in ((path.lift(-x), "<") if each == ">" else (x, each) for each in wanted):
                    self.notes["goal"] = self.constraint_on(goal.polynomial)
                    yield from self._new(make(own, relation, depth > MAX_DEPTH - 3), tried)

    def _termwise_claims(self, x: Quotient, relation: str, is_thorough: bool) -> Iterator[Claim]:
        path, states = self.path, self.states_in(x)
        sums = [n for n in states if is_sum(path, n)]
        groups = by_length(self, sums_beside(path, sums)) if is_thorough else []
        is_linear = states == sums and all(n in symbols_of(x) and not self.states_in(x.raw.derivative(n)) for n in sums)
        for group in groups if is_curved(self, x.raw) or (relation == "==" and self.constants()) else ():
            yield from cauchy_schwarz(self, group, sums)
        yield from termwise(self, x, relation)
        yield from () if is_linear else isolated(self, x, relation)
        for group in groups:
            for number in (n for n in group if n in sums):
                if curves := interpolants(self, number, [n for n in group if n != number]):
                    self._ranges([n for n in group if n != number])
                yield from curves

    def _direct_claims(self, x: Quotient, relation: str, _: bool) -> Iterator[Claim]:
        is_top = not self.notes.get("index")
        is_law = bool(mass_beside(self.path, [n for n in self.states_in(x) if is_sum(self.path, n)]))
        for stronger in list(with_last_entries(self, x))[:MAX_GOALS] if is_top and relation != "==" else ():
            yield from (each._replace(start="0") for each in islice(direct(self, stronger, relation), 1))
        yield from direct(self, x, relation) if is_top or not is_law else ()
        if is_top:
            yield from closed_forms(self, x)
            yield from integral_tests(self, x, relation)
            yield from strengthened(self, x, relation)
            yield from lagging(self, x, relation)
