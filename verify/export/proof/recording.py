"""Running the checker on a proof, and noting what it does between the steps."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, TypeVar

from verify.export.proof.arguments import parts_of_argument
from verify.export.statement.nodes import Unsupported
from verify.export.statement.theorems import Variable
from verify.kernel.distribution import Distribution
from verify.kernel.real import RELATIONS, Constant, Real
from verify.theories.lemmas.glossary import Glossary
from verify.theories.lemmas.lemma import Lemma
from verify.theories.lemmas.partition import Partitioned, Stretch
from verify.theories.lemmas.path import ANY_SIGN, ProofPath, Quotient
from verify.theories.lemmas.polynomials import variables
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.spaces import Distributions, End, Space
from verify.theories.lemmas.tree import BRANCHING, Route, Tree, Walk
from verify.theories.lemmas.unlisted import members
from verify.theories.lemmas.unlisted.loops import Loop

T = TypeVar("T")
Event = list[Any]
"""The name of a method of the replay, and its arguments. A number is a pair of the checker's polynomials."""
Region = tuple[Any, ...]
"""The sides that lead to it from all numbers, each after the number of its cut."""


@dataclass
class Segment:
    """What happens before the next step or choice, which is its last event."""

    events: list[Event] = field(default_factory=list)
    branches: dict[int, Segment] = field(default_factory=dict)
    size: int = 1
    """The segments of its subtree."""


def recorded(lemma: Lemma, proof: Proof, given: Sequence[Variable]) -> tuple[Segment, set[str]]:
    """The tree of an accepted proof, and the names of the distributions that may have more atoms than it lists."""
    glossary, steps = Glossary(proof.symbols, proof.hypotheses), iter(proof.steps)

    def next_step(walk: Any) -> str:
        walk.written = next(steps)
        walk.numbered = glossary.numbered(walk.written, walk.path)
        return str(walk.numbered)

    tree = Tree(_Watched(lemma), proof.setting, next_step)  # type: ignore[arg-type]
    segments, capped = dict[Route, Segment](), set[str]()
    while tree.pending:
        walk = _Recorder(tree, tree.pending.pop())
        walk.segments, walk.variables = segments, {each.name: each for each in given}
        walk.run()
        if walk.fault:
            raise walk.fault
        walk.explain_symbols()
        capped.update(dist.name for dist in walk.capped)
    for route in sorted(segments, key=len, reverse=True)[:-1]:
        parent = segments[route[:-1]]
        parent.branches[route[-1]] = segments[route]
        parent.size += segments[route].size
    return segments[()], capped


class _Watched:
    def __init__(self, lemma: Lemma) -> None:
        self.lemma = lemma

    def on(self, walk: _Recorder) -> Any:
        walk.watch()
        return self.lemma.on(walk)


def _after(function: Callable[..., T], note: Callable[..., object]) -> Callable[..., T]:
    @wraps(function)
    def noted(*given: Any) -> T:
        found = function(*given)
        note(*given)
        return found

    return noted


def _before(function: Callable[..., T], note: Callable[..., object]) -> Callable[..., T]:
    @wraps(function)
    def noted(*given: Any) -> T:
        note(*given)
        return function(*given)

    return noted


class _Recorder(Walk):
    """It notes only what lies beyond its course, since an earlier walk has been along that."""

    segments: dict[Route, Segment]
    variables: Mapping[str, Variable]
    written: str
    numbered: str
    fault: Unsupported | None = None

    def watch(self) -> None:
        self.loops: list[Loop] = []
        self.keys: dict[Any, int] = {}
        self.symbols: list[Event] = []
        self.held: list[Event] | None = None
        """The events of an argument that is being built."""
        self.last_run: tuple[Loop, Real, Event] | None = None
        self.is_branching, self.additions = False, 0
        path: Any = self.path
        path.fresh = _after(path.fresh, lambda *_: self.symbols.append(self.note("symbol", path.size - 1)))
        path.add, path.know = _before(path.add, self._added), _after(path.know, self._known)
        path.either, path.on_loop = _before(path.either, partial(self.note, "either")), self._watch_loop

    def note(self, *given: Any) -> Event:
        event = list(given)
        if self.held is not None and event[0] != "choice":
            self.held.append(event)
        elif len(self.route) >= len(self.course):
            self.segments.setdefault(self.route, Segment()).events.append(event)
        return event

    def pair(self, x: Real) -> tuple[Any, Any]:
        return (lifted := self.path.lift(x)).raw, lifted.below

    def choose(self, label: str, options: Sequence[T]) -> T:
        self.note("choice")
        return super().choose(label, options)

    def member(self, space: Space) -> Any:
        if self.held is not None:
            return super().member(space)
        self.held, variable = [], self.variables[self.argument]
        value = super().member(space)
        held, self.held, symbols, parts = self.held, [], len(self.symbols), None
        if len(self.route) >= len(self.course):
            loops, keys = len(self.loops), dict(self.keys)
            try:
                parts = parts_of_argument(self.path, variable.domain, variable.term, value)
            except Unsupported as fault:  # the checker would take it for the formula's
                self.fault = fault
            del self.symbols[symbols:], self.loops[loops:]
            self.keys = keys
        self.held = None
        self.note("argument", variable, parts, held)
        return value

    def distribution(self, low: End, high: End, max_atoms: int | None) -> Distribution:
        if not (setting := self.tree.setting).degree:
            return super().distribution(low, high, max_atoms)
        name = self._part("law", isinstance(self.space, Distributions))
        return _Moments(self, name, *((low, high) if setting.ranged else (None, None)), setting.degree)

    def _advance(self, path: ProofPath) -> None:
        is_new = len(self.route) >= len(self.course)
        kind, polynomial, relation = self.tree.step(self)
        if kind.startswith("use "):
            self.note("use", kind.removeprefix("use "))
            additions = self.additions
            super()._advance(path)
            self.note("used", self.additions > additions)
            return
        if is_new and polynomial is None:
            identity = self.numbered.removeprefix("absurd ")
            self.note(*(("absurd", identity, _cited(identity, path.constraints)) if kind == "absurd" else ("end",)))
        elif is_new:
            signs, identity = RELATIONS[relation], BRANCHING.fullmatch(self.numbered)[4]  # type: ignore[index]
            cited = identity and _cited(identity, path.supposing(polynomial, ANY_SIGN - signs))
            self.note("fork", polynomial, signs, self.written.partition(" by ")[0], identity, cited)
        self.is_branching = True
        super()._advance(path)

    def _added(self, polynomial: Any, signs: Any) -> None:
        if not self.is_branching:
            self.additions += 1
            if not polynomial and 0 not in signs:
                self.note("impossible")
        self.is_branching = False

    def _known(self, x: Real, relation: str) -> None:
        if self.last_run and relation == "==":
            loop, length, event = self.last_run
            entry = getattr(loop.step, "args", [None])[-1]
            if getattr(entry, "func", None) is members._chance and self.pair(x) == self.pair(loop.state(length) - 1):
                event[-1] = entry.args[1], [self.pair(k) for k in entry.args[2]]
        self.last_run = None
        self.note("known")

    def _watch_loop(self, loop: Any) -> None:
        number, key, run = len(self.loops), self.keys.setdefault(loop.key, len(self.keys)), loop.run
        self.loops.append(loop)

        def running(length: Real, can_stop: bool = False) -> Any:
            event = self.note("run", number, key, loop.words.partition("(")[0], self.pair(length), None)
            if loop.invariant:
                loop.invariant = partial(self._inside, "invariant", number, loop.invariant)
            self.last_run, loop.has_run = None, True
            found = run(length, can_stop)
            self.last_run = loop, length, event
            return found

        def completing(steps: Real) -> None:
            if not hasattr(loop, "has_run"):
                self.note("run", number, key, "best", self.pair(steps), None)
            self.note("completes", number, self.pair(steps))

        loop.run, loop.completes = running, _after(loop.completes, completing)
        loop.advance = partial(self._inside, "step", number, loop.advance)

    def _inside(self, kind: str, number: int, compute: Callable[..., T], *given: Any) -> T:
        self.note("enter", kind, number, self.pair(given[-1]))
        try:
            found = compute(*given)
        except Exception:  # a leaf is none, and is the last event
            self.note("leave")
            raise
        self.note("leave")
        return found

    def explain_symbols(self) -> None:
        """The path says what a symbol is only after it has made it."""
        path = self.path
        for event in self.symbols:
            words, numbers = path.meanings[n := event[1]]
            given = [(x.raw, x.below) for x in numbers]
            if n in path.definitions:
                event += "defined", path.definitions[n][0], *given
            elif (found := path.applications.get(n)) and found.loop:
                leaves = _leaves(found.loop.start)
                number = next(number for number, loop in enumerate(self.loops) if loop is found.loop)
                event += "state", number, list(leaves).index(found.place), type(leaves[found.place]) is bool, *given
            elif found and isinstance(found.function, str):
                event += "entry", found.function, *given
            elif words.startswith("a number that is not negative if"):
                raise Unsupported("its proof compares the largest gap between tables of a fixed size")
            elif found:
                event += ["first" if found.function[0] == "first" else "best"]
            else:
                event += next(
                    ((kind, *given) for start, kind in _SYMBOLS.items() if words.startswith(start)), ["given"]
                )


_SYMBOLS = {
    "floor(": "floor",
    "a point between": "between",
    "a step from": "failing",
    "quantile(": "solved",
    "expectile(": "solved",
}
"""The kinds of symbols that only their words tell."""


def _leaves(state: Any, place: tuple[int, ...] = ()) -> dict[tuple[int, ...], Any]:
    if (parts := getattr(state, "entries", state if isinstance(state, tuple | list) else None)) is None:
        return {} if state is None else {place: state}
    return {key: x for n, part in enumerate(parts) for key, x in _leaves(part, (*place, n)).items()}


def _cited(identity: str, constraints: Sequence[Any]) -> dict[int, Any]:
    return {int(n): constraints[int(n)] for n in re.findall(r"c(\d+)", identity)}


class _Moments(Partitioned):
    """It notes its cuts, and the regions of its measures."""

    def __init__(self, walk: _Recorder, name: str, low: End, high: End, degree: int) -> None:
        self.walk, self.number, self.cuts = walk, len(walk.path.laws), 0
        self.regions: dict[int, tuple[Region, Any]] = {}
        self.sides: list[Region] = [()]
        """Of the stretches that are about to be kept or emptied."""
        walk.note("law", self.number, walk.path.size, degree)
        super().__init__(walk.path, name, low, high, degree, lambda: Distribution.point(0))

    def _region(self, part: Any) -> Region:
        if id(part) not in self.regions:
            self.regions[id(part)] = self.sides.pop(0), part
        return self.regions[id(part)][0]

    def _cut(self, t: Real) -> None:
        if old := next((stretch for stretch in self.stretches if stretch.holds(t)), None):
            region, self.cuts = (*self._region(old), self.cuts), self.cuts + 1
            self.sides = [(*region, "<"), (*region, ">")]
            self.walk.note("cut", self.number, region, self.walk.pair(t), self.path.size, len(old.moments))
            super()._cut(t)
            mass = self.points[-1][1]
            self.regions[id(mass)] = (*region, "=="), mass

    def _keep(self, stretch: Stretch) -> None:
        ends = [None if end is None else self.walk.pair(end) for end in (stretch.low, stretch.high)]
        self.walk.note("keep", self.number, self._region(stretch), *ends, len(stretch.moments), len(self.path.measures))
        super()._keep(stretch)

    def _empty(self, stretch: Stretch) -> None:
        self.walk.note("empty", self.number, self._region(stretch), len(stretch.moments))
        super()._empty(stretch)

    def _end(self, name: str, beyond: str) -> Real:
        if name in self._ends:
            return self._ends[name]
        self.walk.note("extreme", self.number, "lowest" if name == "min" else "highest", self.path.size)
        found = super()._end(name, beyond)
        self.walk.note("settled")
        return found

    def expect(self, function: Any) -> Real:
        found = super().expect(function)
        if type(found) is not Constant and not (type(found) is Quotient and variables(found.raw * found.below)):
            regions = [self._region(part) for part in (*self.stretches, *(mass for _, mass in self.points))]
            self.walk.note("expectation", self.number, regions, self.walk.pair(found))
        return found
