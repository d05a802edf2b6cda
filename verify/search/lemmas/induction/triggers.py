"""Matching what a loop reads against the entries that a branch speaks of, as an SMT solver matches its triggers.

A hypothesis about n(k + 1, x) for every k and x is of use at k = 3 if the branch has n(4, y), or a sum of such entries.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from verify.search.lemmas.analysis.symbols import symbols_of
from verify.search.lemmas.induction.kinds import says_something
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import MAX_CASES, an_index, is_sum, steps_of
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Polynomial
from verify.theories.lemmas.unlisted.loops import Loop, surely

MAX_NESTING = 3


class Argument(NamedTuple):
    """So many times the loop's index, plus the rest."""

    slope: int
    rest: Polynomial


class Pattern(NamedTuple):
    function: Any
    arguments: tuple[Argument | None, ...]
    """None stands for any value, such as the index of an inner loop."""
    is_summed: bool = False
    """Whether it stands in the terms of a sum. A hypothesis about that sum says nothing of one entry."""


def patterns_of(work: Reasoner, loop: Loop, steps: Quotient) -> list[Pattern]:
    """The entries that a step reads, also in the loops inside it."""
    path, index = work.path, work.path.size

    def argument(x: Quotient) -> Argument | None:
        slope = x.raw.derivative(index)
        is_plain = x.below.is_one() and max(symbols_of(x), default=0) <= index and slope in (-1, 0, 1)
        return Argument(int(slope.leading_coefficient()), x.raw - slope * SYMBOLS[index]) if is_plain else None

    def read(summed: set[int]) -> list[Pattern]:
        new = ((n, each) for n, each in path.applications.items() if n > index)
        return [Pattern(each.function, tuple(map(argument, each.arguments)), n in summed) for n, each in new]

    if loop.key not in work.patterns:
        cases = work.probes(lambda: _visit(path, loop, steps, MAX_NESTING), read, MAX_CASES) or []
        found = {(each.function, repr(each[1:])): each for case in cases for each in case}
        if not found:  # it may only be that this branch has no step
            return []
        work.patterns[loop.key] = list(found.values())
    return list(work.patterns[loop.key])


def _visit(path: ProofPath, loop: Loop, steps: Quotient, depth: int) -> set[int]:
    """Run a step at any index. It gives the symbols that only sums have made."""
    k, count, summed = an_index(path, [steps]), len(path.runs), set[int]()
    if loop.invariant:
        surely(path, loop.invariant, loop.state(k + 1), k)
    else:
        loop.replayed(k + 1)
    for inner, length in list(path.runs.values())[count:] if depth else ():
        size, is_a_sum = path.size, inner.words.startswith("sum(")
        if (is_a_sum or says_something(inner)) and length.raw:
            summed |= _visit(path, inner, length, depth - 1)
            summed.update(range(size, path.size) if is_a_sum else ())
    return summed


def entries_among(work: Reasoner, symbols: Iterable[int]) -> Iterator[Pattern]:
    """These applications, and for a sum the entries in its terms, at any index."""
    path = work.path
    for number in symbols:
        function, arguments, loop, *_ = path.applications[number]
        yield Pattern(function, tuple(Argument(0, x.raw) if x.below.is_one() else None for x in arguments))
        yield from entries_inside(work, loop, steps_of(path, number)) if is_sum(path, number) else ()


def entries_inside(work: Reasoner, loop: Loop, steps: Quotient) -> Iterator[Pattern]:
    for function, arguments, _ in patterns_of(work, loop, steps):
        yield Pattern(function, tuple(x if x and not x.slope else None for x in arguments), True)


def is_trigger(pattern: Pattern) -> bool:
    return any(x and x.slope for x in pattern.arguments)


def matches(work: Reasoner, triggers: Sequence[Pattern], entry: Pattern) -> dict[int, str]:
    """The triggers that are this entry at some index, by their places, each with that index as text."""
    alike = (
        n for n, each in enumerate(triggers) if each.function == entry.function and each.is_summed <= entry.is_summed
    )
    return {n: index for n in alike if (index := _index(work, triggers[n], entry))}


def _index(work: Reasoner, trigger: Pattern, entry: Pattern) -> str | None:
    pairs = [(a, b) for a, b in zip(trigger.arguments, entry.arguments, strict=True) if a and b]
    index = next((a.slope * (b.rest - a.rest) for a, b in pairs if a.slope), None)
    if index is None:
        return None
    gaps = (Quotient(work.path, a.slope * index + a.rest - b.rest) for a, b in pairs)
    return str(index) if all(work.is_zero(gap) for gap in gaps) else None
