"""What results store of a catalogue, and the order in which its claims are read."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from verify.kernel.errors import InvalidInput
from verify.kernel.records import record

T = TypeVar("T")


@record
class Passage:
    statement: str
    claims: tuple[str, ...] = ()
    note: str = ""
    """Why it has no claim, or what its claims leave out."""


@record
class Paper:
    """A catalogue as data. Its ids are full."""

    title: str
    source: str = ""
    prefix: str = ""
    passages: tuple[Passage, ...] = ()
    notation: tuple[str, ...] = ()


@record
class Unrun:
    """A claim of a shipped catalogue that the run left out, though one of the run's rests on it."""

    id: str
    expected: str
    rests_on: tuple[str, ...] = ()


def distinct(papers: Iterable[Paper | None]) -> tuple[Paper, ...]:
    """A result names its catalogue by the title."""
    found: dict[str, Paper] = {}
    for paper in filter(None, papers):
        if found.setdefault(paper.title, paper) != paper:
            raise InvalidInput(f"two catalogues have the title {paper.title!r}. Give each its own.")
    return tuple(found.values())


def in_reading_order(items: Iterable[T], place: Callable[[T], tuple[Paper | None, Hashable, str]]) -> list[T]:
    """A paper's claims together, a file at a time, as its map first mentions them. `place` gives paper, file and id."""
    placed = [(place(item), item) for item in items]
    papers = list(dict.fromkeys(paper for (paper, _, _), _ in placed))
    first: dict[tuple[Paper | None, Hashable], tuple[int, int]] = {}
    for number, ((paper, file, name), _) in enumerate(placed):
        if paper:
            ids = [mapped for passage in paper.passages for mapped in passage.claims]
            rank = (ids.index(name) if name in ids else len(ids), number)
            first[paper, file] = min(first.get((paper, file), rank), rank)
    placed.sort(key=lambda entry: (papers.index(entry[0][0]), first.get(entry[0][:2], (0, 0))))
    return [item for _, item in placed]
