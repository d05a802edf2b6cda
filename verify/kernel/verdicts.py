"""Verdicts, and the scope that each one carries."""

from dataclasses import field
from enum import StrEnum
from typing import ClassVar

from verify.kernel.records import record


class NoTruthValue:
    """Python takes any object for true, so `assert result` would pass on a refutation."""

    _ask: ClassVar[str] = 'result.verdict == "proved"'

    def __bool__(self) -> bool:
        raise TypeError(f"a {type(self).__name__} is neither true nor false. Compare it, as in `{self._ask}`.")


class Verdict(NoTruthValue, StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    SUPPORTED = "supported"
    INCONCLUSIVE = "inconclusive"
    ERROR = "error"


@record
class Scope:
    """What was checked, in words and in sizes. Each figure is a count, and a larger one means a wider scope."""

    text: str
    figures: dict[str, int] = field(default_factory=dict)


@record
class Finding(NoTruthValue):
    """What the checker concludes from one witness."""

    verdict: Verdict
    scope: Scope
    statistical: bool = False
    """Rests on simulation, so that only its arithmetic is checked unless it is replayed."""
    provisos: tuple[str, ...] = ()
    """Further hypotheses of a proof, without which its formula would be undefined."""
    given: tuple[str, ...] = ()
    """The cited lemmas that a conditional proof takes on trust."""


def if_also(provisos: tuple[str, ...]) -> str:
    return f", if also {' and '.join(provisos)}" if provisos else ""


def proved(text: str, **figures: int) -> Finding:
    return Finding(Verdict.PROVED, Scope(text, figures))


def refuted(text: str, **figures: int) -> Finding:
    return Finding(Verdict.REFUTED, Scope(text, figures))


def supported(text: str, **figures: int) -> Finding:
    return Finding(Verdict.SUPPORTED, Scope(text, figures))
