"""A lemma says that a function is true for all arguments from its domains."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Any

from verify.kernel.budget import OverBudget
from verify.kernel.errors import Failed, InvalidInput, Undecided, Undefined, Unmet
from verify.kernel.guard import Guard, exactly, fail
from verify.kernel.rules import Context, Statement
from verify.kernel.terms.arithmetic import truth
from verify.kernel.terms.printing import condition
from verify.theories.lemmas.spaces import Space, Supply, meets

EXACT_BITS = 100_000
"""The longest fractions in a run. A recursion that squares would otherwise fill the memory in forty steps."""


class Ending(StrEnum):
    """How one run ends. The last three count neither for a lemma nor against it."""

    TRUE = "true"
    FALSE = "false"
    UNMET = "unmet"
    UNDEFINED = "undefined"
    UNDECIDED = "undecided"

    def because(self, reason: str) -> str:
        """The reason that comes with `UNDEFINED` is the hypothesis that would leave the case out."""
        return f"it is undefined unless {reason}" if self == Ending.UNDEFINED else reason


def assume(condition: object) -> None:
    """State a hypothesis inside a `for_all` function. A case that fails it counts neither for nor against."""
    if not truth(condition):
        fail(Unmet("an `assume` fails"))


@dataclass(frozen=True)
class Dependent:
    """A domain that is a function of earlier arguments."""

    needs: tuple[str, ...]
    function: Callable[..., Any]
    words: str

    def __str__(self) -> str:
        return self.words


class Lemma:
    """Its function evaluates a formula, or is a few lines of the checker's own. A user's code has an `obstacle`."""

    def __init__(
        self, function: Callable[..., Any], strategies: Mapping[str, Any], negated: bool = False, obstacle: str = ""
    ) -> None:
        """A negated lemma says that the function is never true, so a counterexample to it is an example."""
        self.function, self.strategies, self.negated = function, strategies, negated
        self.obstacle = obstacle
        """Why it has no formula. It then runs on exact numbers alone, so it can be refuted and never proved."""
        self.name: str = function.__name__
        self.needs = {name: domain.needs for name, domain in strategies.items() if isinstance(domain, Dependent)}
        for place, name in enumerate(strategies):
            if late := set(self.needs.get(name, ())) - set(list(strategies)[:place]):
                raise InvalidInput(f"the strategy of {name} takes {min(late)}, which is not an earlier argument.")

    def strategy(self, name: str, earlier: Mapping[str, Any]) -> Any:
        given = self.strategies[name]
        return given.function(*(earlier[need] for need in given.needs)) if name in self.needs else given

    def space(self, name: str, earlier: Mapping[str, Any]) -> Space | None:
        """Hypothesis's own strategies have none."""
        found = self.strategy(name, earlier)
        return found if isinstance(found, Space) else getattr(found, "space", None)

    def domains(self) -> list[tuple[str, str]]:
        """The arguments, those with the same domain together, and what they range over in words."""
        words = {
            name: str((name not in self.needs and self.space(name, {})) or s) for name, s in self.strategies.items()
        }
        return [(", ".join(names), text) for text, names in groupby(words, words.__getitem__)]

    def range(self) -> str:
        return "; ".join(f"{names}: {text}" for names, text in self.domains()) or "it has no arguments"

    def vouches_for(self, name: str, arguments: Mapping[str, Any]) -> bool:
        """Whether it can tell that the argument is in its domain."""
        return self.space(name, arguments) is not None

    def at(self, arguments: Mapping[str, Any], guard: Guard | None = None) -> tuple[Ending, str]:
        """How the function ends on exact arguments, and why."""

        def admitted() -> Mapping[str, Any]:
            for name in self.strategies:
                if (space := self.space(name, arguments)) and not space.admits(arguments[name]):
                    raise Unmet(f"{name} is outside its strategy")
            return arguments

        return self._run(admitted, guard or Guard())

    def build(self, supply: Supply) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        for name in self.strategies:
            space = self.space(name, arguments) or fail(Undecided(f"the strategy of {name} cannot say what it admits"))
            supply.argument, supply.space = name, space
            arguments[name] = supply.member(space)
            if not meets(space, arguments[name]):
                raise Unmet(f"{name} is outside its strategy")
        return arguments

    def on(self, supply: Supply, guard: Guard | None = None) -> tuple[Ending, str]:
        return self._run(lambda: self.build(supply), guard or Guard())

    def _run(self, arguments: Callable[[], Mapping[str, Any]], guard: Guard) -> tuple[Ending, str]:
        guard.max_bits, guard.in_formula = EXACT_BITS, not self.obstacle
        try:
            with exactly(guard):
                try:
                    answer = self.function(**arguments())
                except Failed:
                    answer = False
        except Exception as error:
            # The first fault counts, whatever the function made of it.
            first = guard.faults[0] if guard.faults else error
            if isinstance(first, Undecided | OverBudget | RecursionError):
                return Ending.UNDECIDED, str(first).rstrip(".")
            if guard.unverified and isinstance(first, Unmet | Undefined):
                return Ending.UNDECIDED, f"it rests on {guard.unverified[0]}"
            if isinstance(first, Undefined):
                return Ending.UNDEFINED, condition(first) if first.calls else f"there is no {first}"
            if isinstance(first, Unmet):
                return Ending.UNMET, str(first)
            if isinstance(error, InvalidInput):
                raise
            raise InvalidInput(f"{self.name} raised {type(error).__name__}: {error}") from error
        if not isinstance(answer, bool):
            given = "an array. Write np.all(...) around it" if getattr(answer, "shape", ()) else type(answer).__name__
            raise InvalidInput(f"{self.name} must return True or False, not {given}.")
        answer = answer != self.negated
        if guard.unverified:
            return (Ending.TRUE if answer else Ending.UNDECIDED), f"it rests on {guard.unverified[0]}"
        return (Ending.TRUE if answer else Ending.FALSE), ""


class AboutLemma(Statement):
    def lemma(self, context: Context) -> Lemma:
        raise NotImplementedError
