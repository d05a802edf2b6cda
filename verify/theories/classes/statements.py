"""Statements about function classes: their eluder dimension, and their completeness."""

from typing import Annotated, Literal

from pydantic import Field

from verify.kernel.errors import InvalidInput
from verify.kernel.records import Exact, record
from verify.kernel.rules import Statement
from verify.theories.classes.classes import AnyClass, FunctionClass, positive
from verify.theories.classes.laws import AnyLawClass
from verify.theories.mdps.model.mdp import MDP, EpisodicMDP

Index = Annotated[int, Field(strict=True, ge=0, le=10**9)]


def _described(mdp: MDP) -> str:
    return f"an MDP with S = {len(mdp.states)}, A = {len(mdp.actions)} and H = {mdp.horizon}"


@record
class AboutDimension(Statement):
    function_class: AnyClass
    epsilon: Exact
    length: Index

    def __post_init__(self) -> None:
        positive(self.epsilon)

    @property
    def block(self) -> FunctionClass:
        """A product has the dimension of its first factor: the others can be held still, unless one is empty."""
        return self.function_class.blocks[0]


@record
class EluderAtLeast(AboutDimension, name="eluder_at_least"):
    def __str__(self) -> str:
        return f"at ε = {self.epsilon}, {self.function_class} has eluder dimension at least {self.length}"


@record
class EluderAtMost(AboutDimension, name="eluder_at_most"):
    def __str__(self) -> str:
        return f"at ε = {self.epsilon}, {self.function_class} has eluder dimension at most {self.length}"


@record
class LinearEluderBound(Statement, name="linear_eluder_bound"):
    def __str__(self) -> str:
        return "every linear class has eluder dimension at most 3m e/(e - 1) ln(3 + 3 (2SL/ε)²) + 1"


@record
class Complete(Statement, name="complete"):
    """At every step, the class holds the normalised moments of every backup. It has one output a moment.

    The next step's moments range over those of all distributions on [0, H], or over all maps into [0, H]^N.
    """

    mdp: EpisodicMDP
    function_class: AnyClass
    over: Literal["distributions", "maps"] = "distributions"

    def __post_init__(self) -> None:
        points, pairs = self.function_class.shape[0], len(self.mdp.pairs())
        if points != pairs:
            raise InvalidInput(f"the class has {points} points, but the MDP has {pairs} (state, action) pairs.")

    def __str__(self) -> str:
        what = "has SFBC" if self.over == "distributions" else "is complete for all maps into [0, H]^N"
        return f"{self.function_class} {what} on {_described(self.mdp)}"


@record
class DistBCError(Statement, name="distbc_error"):
    """The largest, over steps and next-step assignments, of the least sup-1-Wasserstein error of a function."""

    mdp: EpisodicMDP
    laws: AnyLawClass
    error: Exact

    def __str__(self) -> str:
        return f"{self.laws} has DistBC error {self.error} on {_described(self.mdp)}"


@record
class LinearMdpsComplete(Statement, name="linear_mdps_complete"):
    lifted: bool

    def __str__(self) -> str:
        features = "the n-th tensor power of its features for moment n" if self.lifted else "its own features"
        return f"every linear MDP has SFBC, with {features}"


@record
class StrictlyWeaker(Statement, name="sfbc_strictly_weaker"):
    def __str__(self) -> str:
        return "on a family of next-step assignments, DistBC implies SFBC for the image class, and not conversely"
