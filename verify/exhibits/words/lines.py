"""The lines of a proof, the numbers by which they cite each other, and how a long proof is shortened."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import groupby

from verify.exhibits.model import INDENT
from verify.exhibits.words.notation import Notation, listed
from verify.exhibits.words.outline import Fact
from verify.theories.lemmas.path import ProofPath

BLANK = "\2"
_STATED, _CITED = re.compile("\0(\\d+)\0"), re.compile("\1(\\d+)\1")
"""Marks for where a fact is stated and where it is cited. It gets a number only if it has both."""


class Kind(Enum):
    GIVEN = auto()
    """A hypothesis, or the opposite of the conclusion."""
    ASSUMED = auto()
    """The only case that is not immediate."""
    DERIVED = auto()
    CASE = auto()


@dataclass
class Line:
    kind: Kind
    frame: str
    """Its sentence. What it says goes in the blank, so that neighbours with one frame can share a line."""
    said: list[str] = field(default_factory=list)
    gives: set[Fact] = field(default_factory=set)
    needs: set[Fact] = field(default_factory=set)
    under: list["Line"] = field(default_factory=list)
    rule: str = ""
    """That of analysis or of induction which it applies. Without one it is algebra."""
    names: set[str] = field(default_factory=set)
    """The known inequalities in its algebra."""
    directly: Callable[[Fact | None, str], str] | None = None
    """Of a contradiction: the sentence that instead derives a claim, whose opposite was supposed."""

    @property
    def text(self) -> str:
        return self.frame.replace(BLANK, listed(self.said))


def each_line(lines: Iterable[Line]) -> Iterator[Line]:
    for line in lines:
        yield line
        yield from each_line(line.under)


def rules_of(lines: Iterable[Line]) -> list[str]:
    return [line.rule for line in each_line(lines) if line.rule]


def needs_of(lines: Sequence[Line]) -> set[Fact]:
    """What they take from elsewhere."""
    every = list(each_line(lines))
    return {fact for line in every for fact in line.needs} - {fact for line in every for fact in line.gives}


def with_earlier(facts: Iterable[Fact]) -> set[Fact]:
    earlier = {fact.narrows for fact in facts if fact.narrows}
    return {*facts, *(with_earlier(earlier) if earlier else ())}


class References:
    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        self._marked: dict[Fact, tuple[int, ProofPath]] = {}

    def stated(self, fact: Fact, path: ProofPath) -> str:
        return self.notation.comparison(*fact.constraint, path) + self.label(fact, path)

    def label(self, fact: Fact, path: ProofPath) -> str:
        return f"\0{self._mark(fact, path)}\0"

    def path_of(self, fact: Fact) -> ProofPath:
        return self._marked[fact][1]

    def cited(self, fact: Fact, path: ProofPath) -> str:
        return f"\1{self._mark(fact, path)}\1"

    def _mark(self, fact: Fact, path: ProofPath) -> int:
        return self._marked.setdefault(fact, (len(self._marked), path))[0]

    def by_algebra(self, lines: Sequence[Line], leaving: Iterable[Fact | None] = ()) -> Line:
        """One line for many that are algebra. Its frame, such as "algebra from (1)", is yet to go in a sentence."""
        needs, every = needs_of(lines) - {*leaving}, list(each_line(lines))
        marks = sorted(self._marked[f][0] for f in needs if f in self._marked and len(f.constraint.polynomial) > 1)
        names = {name for line in every for name in line.names}
        cases = sum(line.kind == Kind.CASE and all(x.kind != Kind.CASE for x in line.under) for line in every)
        frame = listed(["algebra", *sorted(names)]) + f" in {cases} cases" * (cases > 1)
        frame += f" from {listed([f'{chr(1)}{mark}{chr(1)}' for mark in marks])}" * bool(marks)
        return Line(Kind.DERIVED, frame, needs=needs, names=names)

    def finished(self, lines: Sequence[Line]) -> list[str]:
        """Numbers the facts that are both stated and cited, writes out the others, and says what the letters are."""
        text = "\n".join(_indented(_joined(lines)))
        facts, cited = {str(n): (fact, path) for fact, (n, path) in self._marked.items()}, set(_CITED.findall(text))
        numbers = {m: n for n, m in enumerate(dict.fromkeys(m for m in _STATED.findall(text) if m in cited), 1)}

        def citation(found: re.Match[str]) -> str:
            fact, path = facts[found[1]]
            return f"({numbers.get(found[1]) or self.notation.comparison(*fact.constraint, path)})"

        text = _STATED.sub(lambda found: f" ({numbers[found[1]]})" if found[1] in numbers else "", text)
        return self.notation.with_legend(_CITED.sub(citation, text))


def shortened(lines: Sequence[Line], references: References) -> list[Line]:
    """As in a paper: each stretch of algebra is one line, which says what it uses and what it gives."""

    def rest(tail: Sequence[Line], sentence: str) -> Line:
        line = references.by_algebra(tail)
        return replace(line, frame=sentence.format(line.frame))

    def inside(line: Line) -> list[Line]:
        if line.kind == Kind.CASE and len([*each_line(line.under)]) > 1 and not rules_of(line.under):
            return [rest(line.under, "By {}.")]
        return shortened(line.under, references)

    end = max((n + 1 for n, line in enumerate(lines) if rules_of([line])), default=0)
    kept_kinds = (Kind.GIVEN, Kind.ASSUMED, *[Kind.CASE] * bool(end and lines[end - 1].kind == Kind.CASE))
    while end < len(lines) and lines[end].kind in kept_kinds:
        end += 1
    head, tail = list(lines[:end]), list(lines[end:])
    if len([*each_line(tail)]) > 1:
        tail = [rest(tail, "The rest is {}.")]
    found: list[Line] = []
    for is_algebra, group in groupby(head, lambda x: x.kind == Kind.DERIVED and bool(x.said) and not rules_of([x])):
        run = list(group)
        if is_algebra and run[1:]:
            later = with_earlier(needs_of([x for x in (*head, *tail) if all(x is not own for own in run)]))
            kept = [line for line in run if line.gives & later or line is run[-1]]
            said, gives = [text for line in kept for text in line.said], {f for line in kept for f in line.gives}
            found.append(replace(rest(run, f"By {{}}, {BLANK}."), said=said, gives=gives))
        else:
            found += [replace(line, under=inside(line)) for line in run]
    return [*found, *tail]


def _joined(lines: Sequence[Line]) -> list[Line]:
    """Neighbours with one frame share a line. So does a case with its only line, and then the other needs no indent."""
    lines = [replace(line, under=_joined(line.under)) for line in lines]
    is_short = [line.kind == Kind.CASE and len([*each_line(line.under)]) == 1 for line in lines]
    is_pair = [line.kind == Kind.CASE for line in lines].count(True) == 2 and lines[-1].kind == Kind.CASE
    if is_pair and is_short[-2:].count(True) == 1 and all(line.gives for line in lines[-2:]):
        short, long = lines[-2:] if is_short[-2] else lines[:-3:-1]
        return [*_joined(lines[:-2]), Line(Kind.GIVEN, f"{_inline(short)} So let {long.said[0]}."), *long.under]
    found: list[Line] = []
    for line, has_one in zip(lines, is_short, strict=True):
        if has_one:
            found.append(Line(Kind.DERIVED, _inline(line)))
        elif found and line.said and line.frame == found[-1].frame and not (line.under or found[-1].under):
            found[-1] = replace(line, said=[*found[-1].said, *line.said])
        else:
            found.append(line)
    return found


def _inline(case: Line) -> str:
    text = case.under[0].text
    return f"{case.text} {text[0].lower()}{text[1:]}"


def _indented(lines: Sequence[Line]) -> Iterator[str]:
    for line in lines:
        yield line.text
        yield from (INDENT + text for text in _indented(line.under))
