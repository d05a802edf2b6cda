"""Running a lemma at the hunt's points, within a budget, and keeping the records that the runs set."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from types import FrameType
from typing import Any

from flint import fmpq

from verify.kernel.guard import exactly
from verify.search.lemmas.points import DEPTH, HELD_BITS, Exact, Place, Point, Slot, Tape, logarithm, middle
from verify.search.lemmas.tracing import Comparison, Route, Site, Tracer, Turn
from verify.theories.lemmas.lemma import Ending, Lemma

CALLS = 500
"""The function calls of an ordinary run. A longer run counts as several evaluations."""
ITEMS = 200
"""So many items of ranges and loops count as one more evaluation. Beyond these, they cost eight times as much."""
BRIEF = 1500
"""The most items of a run at a large whole number, until the sweeps."""
TIES = 6
"""The runs in which SymPy may be asked whether two irrational numbers are equal."""
_INTERPRETING = ("evaluation.py", "arithmetic.py", "rewriting.py", "questions.py")
"""Calls in these files are quick, and are not counted."""


@dataclass
class Trial:
    point: Point
    arguments: dict[str, Any]
    ending: Ending
    reason: str
    comparisons: Mapping[Turn, Comparison] = field(default_factory=dict)

    @cached_property
    def own(self) -> list[Comparison]:
        every = list(self.comparisons.values())
        return [each for each in every if each.own] or every[-1:]


class Refuted(Exception):
    def __init__(self, trial: Trial) -> None:
        self.trial = trial


@dataclass
class Records:
    """For each comparison and answer, the trial with the least score."""

    scores: dict[tuple[Site, bool], tuple[Exact, Trial]] = field(default_factory=dict)

    def offer(self, comparison: Comparison, score: Exact, trial: Trial) -> None:
        key = comparison.turn[0], comparison.answer
        if key not in self.scores or score < self.scores[key][0]:
            self.scores[key] = score, trial


class Trials:
    """`held` lists values for the arguments that no space builds. Each point chooses one of its entries."""

    def __init__(
        self,
        lemma: Lemma,
        seed: int,
        held: Sequence[Mapping[str, Any]] = (),
        depth: int = DEPTH,
        thorough: bool = False,
    ) -> None:
        self.lemma, self.random, self.held, self.depth = lemma, Random(seed), held, depth
        self.spent, self.cost = 0.0, 1.0
        self.thorough = thorough
        """Whether a descent goes on to its optimum, even when that will plainly refute nothing."""
        self.descends = True
        """Whether it may load SciPy for a descent."""
        self.sweeping = False
        self.hunting = True
        """While it is, a counterexample raises `Refuted`."""
        self.cases: list[Trial] = []
        """The distinct trials that ended in True."""
        self.discarded = Counter[str]()
        self.example: Trial | None = None
        self.smallest_mass = fmpq(1)
        self.deciding: set[tuple[Site, bool]] = set()
        """The comparisons, each with its answer, on which the function has been seen to depend for being true."""
        self.slacks, self.ratios, self.near, self.relatively_near, self.unmet = (Records() for _ in range(5))
        self._seen: dict[tuple[Any, ...], Trial] = {}
        self._branches: dict[tuple[bool, ...], tuple[float, Trial]] = {}
        self._explored = Counter[tuple[bool, ...]]()
        self._ties = self._runs = self._fresh = 0

    @property
    def exhausted(self) -> bool:
        """Whether it is long since a case was new, as when the arguments have only a few values."""
        return self._runs - self._fresh > 50 + 10 * len(self._seen)

    def at(self, point: Point, start: Mapping[str, Any] | None = None) -> Trial:
        """A true run, which counts as a case."""
        self._runs += 1
        key = _key(point)
        if point and key in self._seen and not (self.sweeping and self._seen[key].ending == Ending.UNDECIDED):
            self.spent += 0.1
            return self._seen[key]
        trial = self.steered(point, {}, start=start)
        key = _key(trial.point)
        if trial.ending == Ending.FALSE and self.hunting:
            raise Refuted(trial)
        if key not in self._seen and trial.ending != Ending.FALSE:
            self._seen[key], self._fresh = trial, self._runs
            self._record(trial)
        return trial

    def steered(
        self, point: Point, route: Route, descending: bool = False, start: Mapping[str, Any] | None = None
    ) -> Trial:
        self.spent += self.cost
        tape = Tape(point, self.random, self.depth, start)
        arguments: dict[str, Any] = {}
        try:
            self._build(tape, arguments)
        except (ArithmeticError, ValueError) as error:  # as when a range that depends on other arguments is empty
            return Trial(tape.point, arguments, Ending.UNDECIDED, str(error))
        tracer = Tracer(self.lemma, route, descending, self._ties < TIES)
        if not self.sweeping and any(
            abs(tape.point[place].numbers[0]) > ITEMS for place, _ in cells(tape.point, "integer")
        ):
            tracer.guard.max_items = BRIEF
        ending, reason = tracer.run(arguments)
        self._ties += tracer.tied
        # A range that is too long is refused before it is run.
        items, most = tracer.guard.items, tracer.guard.max_items
        items = min(items, most) if items < 2 * most else 0
        self.spent += (items + 7 * max(items - ITEMS, 0)) / ITEMS
        return Trial(tape.point, arguments, ending, reason, tracer.comparisons)

    def unexplored(self) -> Trial | None:
        """The nearest miss on a branch of the function from which few descents have started. Small cases go first."""

        def rank(branch: tuple[bool, ...]) -> float:
            closeness, trial = self._branches[branch]
            return self._explored[branch] + 1.5 * closeness + len(cells(trial.point, "values")) / 8

        if not self._branches:
            return None
        self._explored[branch := min(self._branches, key=rank)] += 1
        return self._branches.pop(branch)[1]

    def weigh(self, point: Point) -> None:
        """Price the next runs by the calls that this one makes. It has run before, so that no cache is cold."""
        if sys.getprofile() is None:  # a real profiler is left alone
            calls = Counter[str]()

            def count(frame: FrameType, event: str, _argument: object) -> None:
                calls[event] += not frame.f_code.co_filename.endswith(_INTERPRETING)

            sys.setprofile(count)
            try:
                self.steered(point, {})
            finally:
                sys.setprofile(None)
            self.cost = max(1, round(calls["call"] / CALLS))

    def _build(self, tape: Tape, arguments: dict[str, Any]) -> None:
        held = tape.choose("held", self.held) if self.held else {}
        with exactly():
            for name in self.lemma.strategies:
                tape.argument = name
                if name in held:
                    arguments[name] = held[name]
                elif space := self.lemma.space(name, arguments):
                    arguments[name] = space.build(tape)
                else:
                    raise ValueError(f"the strategy of {name} drew nothing")

    def _record(self, trial: Trial) -> None:
        if trial.ending != Ending.TRUE:
            self.discarded[trial.ending.because(trial.reason)] += 1
            for last in trial.own[-1:] if trial.ending == Ending.UNMET else ():
                self.unmet.offer(last, abs(last.gap), trial)
            return
        self.cases.append(trial)
        if not self.example or self.example.reason:
            self.example = trial
        masses = (x for slot in trial.point.values() if slot.kind == "masses" for x in slot.numbers)
        self.smallest_mass = min(self.smallest_mass, min(masses, default=1))
        if trial.own and (last := trial.own[-1]).gap:
            branch = tuple(each.answer for each in trial.comparisons.values())
            if branch not in self._branches or _closeness(last) < self._branches[branch][0]:
                self._branches[branch] = _closeness(last), trial
        for each in trial.own[-40:]:
            slack = abs(each.gap)
            large = middle(each.sides(each.answer)[1])
            if each.relation != "==":
                self.slacks.offer(each, slack, trial)
                if large > 0 and abs(logarithm(large)) < HELD_BITS / 2:
                    self.ratios.offer(each, slack / large, trial)
            # An exact tie is mostly a degenerate case, from which no way leads on.
            if slack:
                self.near.offer(each, slack, trial)
                self.relatively_near.offer(each, _closeness(each), trial)


def _key(point: Point) -> tuple[Any, ...]:
    """FLINT prints a rational far sooner than it hashes one."""
    return tuple((place, *map(str, slot.numbers)) for place, slot in point.items())


def _closeness(comparison: Comparison) -> float:
    """From 0 at a tie to 1."""
    return float(abs(comparison.gap) / (abs(middle(comparison.left)) + abs(middle(comparison.right)) or 1))


def cells(point: Point, *kinds: str) -> list[tuple[Place, int]]:
    """The numbers of these kinds that are free to move."""
    return [
        (place, index)
        for place, slot in point.items()
        if slot.kind in kinds and (slot.low is None or slot.low != slot.high)
        if slot.kind != "masses" or len(slot.numbers) > 1
        for index in range(len(slot.numbers))
    ]


def setting(point: Point, place: Place, index: int, number: Exact) -> dict[Place, Slot]:
    return {**point, place: point[place].having(index, number)}
