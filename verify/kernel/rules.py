"""What every statement and every rule of the checker has in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import PlainSerializer, PlainValidator

from verify.kernel.errors import InvalidCertificate
from verify.kernel.records import Tagged
from verify.kernel.theories import homes, load_theory
from verify.kernel.verdicts import Finding


class _InTheory(Tagged):
    @classmethod
    def tags(cls) -> set[str]:
        return {*cls.members, *homes(cls.tag)}

    @classmethod
    def member(cls, name: str) -> Any:
        if name not in cls.members:
            load_theory(homes(cls.tag)[name])
        return cls.members[name]


class Statement(_InTheory, tag="kind"):
    """A mathematical statement as data. `str` gives it in words."""

    def in_words(self, context: "Context") -> str:
        """As `str`, where the meaning of a name depends on the user's functionals."""
        return str(self)


@dataclass(frozen=True)
class Context:
    """The code that the caller hands to the checker. A certificate holds what has a formula, and names the rest."""

    functionals: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    lemmas: Mapping[str, Any] = field(default_factory=dict)
    replay: Callable[[Statement, "Witness"], "Witness"] | None = None
    """Runs the experiment behind a statistical record again, and returns the new record."""
    redraw: Callable[[Any, Any], object] | None = None
    """Tries to draw a counterexample to a lemma again. Its answer is not used: the lemma watches the draws."""


class Witness(_InTheory, tag="rule"):
    """The data that one rule of the checker needs, together with that rule."""

    def check(self, statement: Statement, context: Context) -> Finding:
        """Recompute the hypotheses and the conclusion, or raise `InvalidCertificate`."""
        raise NotImplementedError


AnyStatement = Annotated[Statement, PlainValidator(Statement.from_json), PlainSerializer(Statement.to_json)]
AnyWitness = Annotated[Witness, PlainValidator(Witness.from_json), PlainSerializer(Witness.to_json)]

S = TypeVar("S", bound=Statement)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise InvalidCertificate(complaint)


def about(statement: Statement, *kinds: type[S]) -> S:
    """The statement, if it is of a kind that the calling rule decides."""
    if not isinstance(statement, kinds):
        raise InvalidCertificate(f"this rule does not decide a statement of the kind {statement.name!r}.")
    return statement
