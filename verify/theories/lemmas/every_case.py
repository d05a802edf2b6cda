"""The proof of a lemma whose arguments have finitely many values: the checker runs every case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple, NoReturn, TypeVar

from pydantic import Field

from verify.kernel.errors import Undecided
from verify.kernel.guard import Guard, fail
from verify.kernel.real import Real
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, if_also, proved, refuted
from verify.theories.lemmas.lemma import AboutLemma, Ending, Lemma
from verify.theories.lemmas.spaces import Supply

T = TypeVar("T")

MAX_CASES = 100_000
MAX_ITEMS = 5_000_000
"""Of the ranges and loops of all the cases together."""


@dataclass
class Course(Supply):
    """Makes these choices, and then first ones. It refuses a range that it cannot list."""

    taken: list[int]
    offered: list[int] = field(default_factory=list)
    """How many options each choice had."""

    def choose(self, label: str, options: Sequence[T]) -> T:
        if options[MAX_CASES:]:
            self._refuse()
        self.taken += [0] * (len(self.taken) == len(self.offered))
        self.offered.append(len(options))
        return options[self.taken[len(self.offered) - 1]]

    def size(self, label: str, least: int, most: int | None) -> int:
        return self._refuse() if most is None else super().size(label, least, most)

    def integer(self, low: int | None, high: int | None) -> Real:
        return self._refuse() if low is None or high is None else super().integer(low, high)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        fail(Undecided(f"{self.argument} has more than {MAX_CASES:,} values"))

    increasing = masses = function = _refuse


class Case(NamedTuple):
    course: Course
    ending: Ending
    reason: str
    items: int


def all_cases(lemma: Lemma) -> Iterator[Case]:
    """In the order of an odometer. They are all the cases if none is undecided."""
    taken: list[int] = []
    while True:
        course, guard = Course(taken), Guard()
        yield Case(course, *lemma.on(course, guard), guard.items)
        free = [place for place, count in enumerate(course.offered) if course.taken[place] + 1 < count]
        if not free:
            return
        taken = [*course.taken[: free[-1]], course.taken[free[-1]] + 1]


@record
class EveryCase(Witness, name="every_case"):
    cases: Annotated[int, Field(strict=True, ge=1, le=MAX_CASES)]

    def check(self, statement: Statement, context: Context) -> Finding:
        lemma = about(statement, AboutLemma).lemma(context)
        require(not lemma.obstacle, f"it has no formula to prove, since {lemma.obstacle}.")
        count, met, items, undefined = 0, 0, 0, set()
        for _, ending, reason, work in all_cases(lemma):
            count, met, items = count + 1, met + (ending == Ending.TRUE), items + work
            require(count <= self.cases, f"there are more than {self.cases:,} cases.")
            require(items <= MAX_ITEMS, f"the ranges and loops of its cases have more than {MAX_ITEMS:,} items.")
            require(ending != Ending.FALSE, f"case {count:,} goes against it.")
            is_decided = ending in (Ending.UNMET, Ending.UNDEFINED) or (ending, reason) == (Ending.TRUE, "")
            require(is_decided, f"case {count:,} is not decided: {reason}.")
            undefined |= {reason} if ending == Ending.UNDEFINED else set()
        require(count == self.cases, f"there are {count:,} cases, not {self.cases:,}.")
        require(met, "no case meets the hypotheses.")
        provisos, verdict = tuple(sorted(undefined)), refuted if lemma.negated else proved
        return replace(verdict(f"{lemma.range()} (every case was run){if_also(provisos)}"), provisos=provisos)
