"""A map from the statements of a paper or a talk to the claims that check them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Passage:
    statement: str
    claims: tuple[str, ...] = ()
    note: str = ""
    """Why it has no claim, or what its claims leave out."""


@dataclass(frozen=True)
class SourceMap:
    title: str
    citation: str
    passages: tuple[Passage, ...]
