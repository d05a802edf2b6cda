"""A table's titles and comments: which rows they are, and what they say that would change the answer."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_SETTING = re.compile(
    r"(?i)(?<!\w)(?:(?P<discount>discount(?:[ _](?:factor|rate))?|gamma|γ)|(?P<horizon>horizon)"
    r"|(?P<start>start(?:[ _]state)?|initial[ _]state)|(?P<terminal>terminal(?:[ _]states?)?))"
    r"(?:\s+(?:is|of|in|at))?[\s:=]+(?=(?P<value>\w+(?:[.,/]\d+)?%?))"
)


class Setting(NamedTuple):
    """Such as "discount = 0.9", in a title or a comment."""

    line: int
    name: str
    value: str


def settings_in(line: int, cells: Sequence[str]) -> Iterator[Setting]:
    for found in _SETTING.finditer(" ".join(cells)):
        name = next(name for name, text in found.groupdict().items() if text)
        if name == "start" or found["value"][0].isdigit():
            yield Setting(line, name, found["value"])


def commented_out(first_cells: Collection[str], names: Collection[str]) -> set[str]:
    """Of the first cells of a table's full rows, those whose # starts a comment.

    A # is part of a name if every row has one, or if the `names` of states that are known elsewhere have one.

    >>> commented_out({"#a", "a"}, {"a"}), commented_out({"#1", "#2", "##2", "end"}, {"#2", "end"})
    ({'#a'}, {'##2'})
    """
    marked = {cell for cell in first_cells if cell.startswith("#")}
    if len(marked) < len(first_cells) and not any(name.startswith("#") for name in names):
        return marked
    return {cell for cell in marked if cell not in names and (cell[1:] in first_cells or cell[1:2].isspace())}
