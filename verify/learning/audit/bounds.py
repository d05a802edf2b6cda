"""A user's bound on regret: a formula, or a function of a setting."""

from typing import NamedTuple

from verify.kernel.errors import InvalidInput, UnknownName
from verify.learning.arena.plugins import Bound
from verify.studies.guarantees import formula_at
from verify.studies.tasks import Task


class OwnBound(NamedTuple):
    given: str | Bound
    values: list[float]
    """At each value that d may have."""

    @classmethod
    def on(cls, given: str | Bound, task: Task) -> "OwnBound":
        return cls(given, [value_of(given, run) for run in task.across_bracket()])

    @property
    def name(self) -> str:
        return self.given if isinstance(self.given, str) else self.given.name


def value_of(bound: str | Bound, task: Task) -> float:
    if not isinstance(bound, str):
        return bound.number(task)
    try:
        return float(formula_at(bound, task))
    except UnknownName as error:
        raise InvalidInput(f"the bound {bound!r}: {error} Here it may use {', '.join(task.symbols())}.") from None
    except (ArithmeticError, InvalidInput) as error:
        raise InvalidInput(f"the bound {bound!r}: {error}") from None
