"""The tree of a proof: every shape of a lemma's arguments, and every way that its comparisons can go.

A step is one line. `fork P > 0` has two subtrees, for when that holds and for when it does not. `show P > 0 by I` goes
on with that constraint, as the identity I makes its opposite absurd. `absurd I`, `end true`, `end unmet`,
`end undefined` and `open` are leaves. `use F` goes on with what a fact or a rule of analysis adds. `suppose` is a
fork whose first subtree ends before any rule that is under way goes on. Choices of shape need no step.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import Field, StrictBool

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import RELATIONS, Real, real
from verify.kernel.records import record
from verify.kernel.rules import require
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.opaque import Atomic
from verify.theories.lemmas.partition import Partitioned
from verify.theories.lemmas.path import ANY_SIGN, ProofPath, Quotient, is_plain, refuse
from verify.theories.lemmas.polynomials import Polynomial, read_polynomial, require_absurd
from verify.theories.lemmas.spaces import Distributions, End, Supply
from verify.theories.lemmas.unlisted.members import Symbols

T = TypeVar("T")
Route = tuple[int, ...]
"""The branch that was taken at each step and each choice."""

MAX_LISTED = 32
"""A longer range of integers is proved as a range of real numbers."""
BRANCHING = re.compile(r"(fork|suppose|show) ([^<>=!]+) (<|<=|==|!=|>=|>) 0(?: by (.+))?")


@record
class Setting:
    """How a distribution becomes symbols."""

    atoms: Annotated[int, Field(strict=True, ge=1, le=12)] = 4
    degree: Annotated[int, Field(strict=True, ge=0, le=24)] = 0
    """If positive, as its moments up to this order. Otherwise as its atoms, up to `atoms` of them."""
    ranged: StrictBool = True
    """If false, its range is not used."""
    general: StrictBool = False
    """Whether sizes above `atoms` are symbols, as all integers then are."""


class Dice(Supply):
    """Seeded exact arguments, coarse enough for ties to be common."""

    def __init__(self, seed: int, atoms: int) -> None:
        self.random, self.atoms, self.longest = Random(seed), atoms, atoms

    def choose(self, label: str, options: Sequence[T]) -> T:
        return options[int(self.random.random() * len(options))]

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        if low is None:
            low = real(-6) if high is None else high - 12
        width, cells = real(12) if high is None else high - low, self.choose("", (2, 4, 12, 60)) * count
        places = sorted(range(strict, cells + 1 - strict), key=lambda _: self.random.random())[:count]
        return [low + width * Fraction(place, cells) for place in sorted(places)]

    def masses(self, count: int) -> list[Real]:
        weights = [self.choose("", (1, 1, 1, 2, 3, 7, 50)) for _ in range(count)]
        return [real(Fraction(weight, sum(weights))) for weight in weights]


class Leaf(BaseException):
    """Ends a run from inside the lemma's function, which cannot catch it. Its argument is a step, or an error."""


def _give_up() -> NoReturn:
    """An example need not be followed to its end."""
    raise Leaf("open")


@dataclass
class Walk(Symbols):
    """One run down the tree: along `course` and then by first branches, or else wherever the example leads."""

    tree: "Tree"
    course: Route = ()
    dice: Dice | None = None
    route: Route = ()
    shape: list[tuple[str, str, object]] = field(default_factory=list)
    """Each choice so far: the argument, what was chosen, and its value."""
    capped: list[Atomic] = field(default_factory=list)
    """The distributions that may have more atoms than the setting gives them."""
    endless: bool = False
    """Whether one of them may have any number."""
    partial: bool = False
    """Whether a list or a table may be larger than any that the tree has."""
    ending: Ending | None = None
    reason: str = ""
    leaf: str = ""

    def run(self) -> "Walk":
        Symbols.__init__(self, ProofPath(self._advance, self.dice is not None))
        self.longest = self.atoms = self.tree.setting.atoms
        self.is_general, self.path.either = self.tree.setting.general, lambda: bool(self._turn(2, _give_up))
        self.path.lose_example = _give_up  # type: ignore[method-assign]
        try:
            try:
                self.ending, self.reason = self.tree.lemma.on(self)
            except InvalidInput as error:
                self.ending, self.reason = Ending.UNDECIDED, str(error).rstrip(".")
            if self.path.hypothetical or (self.ending == Ending.TRUE and self.reason):
                self.ending = Ending.UNDECIDED
            self.path.question = None
            while True:
                self._advance(self.path)
        except Leaf as leaf:
            if isinstance(leaf.args[0], Exception):
                raise leaf.args[0] from None
            self.leaf = leaf.args[0]
        self.path.advance = lambda _: refuse("it keeps a number from another run")
        return self

    def _advance(self, path: ProofPath) -> None:
        try:
            step, polynomial, relation = self.tree.step(self)
            if step.startswith("use "):
                self.route += (0,)
                infer(path, step.removeprefix("use "))
                return
            if polynomial is None:
                raise Leaf(step)
            if step.startswith("show"):
                self.route, branch = (*self.route, 0), 0
            else:
                branch = self._turn(2, lambda: int(not self._at_example(polynomial).has_sign(relation)))
            path.add(polynomial, ANY_SIGN - RELATIONS[relation] if branch else RELATIONS[relation])
            while step == "suppose" and not branch:
                self._advance(path)
        except Exception as error:
            raise Leaf(error) from None

    def _at_example(self, polynomial: Polynomial) -> Real:
        if not is_plain(value := self.path.value(Quotient(self.path, polynomial))):
            _give_up()  # an irrational tie is not worth the algebra
        return value

    def _turn(self, count: int, by_example: Callable[[], int]) -> int:
        if self.dice:
            branch = by_example()
        elif len(self.route) < len(self.course):
            branch = self.course[len(self.route)]
        else:
            branch = 0
            self.tree.pending += [(*self.route, other) for other in range(count - 1, 0, -1)]
        self.route += (branch,)
        return branch

    def choose(self, label: str, options: Sequence[T]) -> T:
        chosen = options[self._turn(len(options), lambda: self._dice.choose(label, range(len(options))))]
        self.shape.append((self.argument, label, chosen))
        return chosen

    def size(self, label: str, least: int, most: int | None) -> int:
        self.partial |= most is None
        return super().size(label, least, most)

    def drawn(self, method: str, *arguments: Any) -> Any:
        known = (self.path.value(x) if isinstance(x, Quotient) else x for x in arguments)
        return getattr(self.dice, method)(*known) if self.dice else None

    def integer(self, low: Any, high: Any, kind: str = "value") -> Real:
        is_short = type(low) is type(high) is int and high - low < MAX_LISTED and kind == "value"
        return Supply.integer(self, low, high) if is_short else super().integer(low, high, kind)

    def distribution(self, low: End, high: End, max_atoms: int | None) -> Distribution:
        setting = self.tree.setting
        if setting.degree:
            ends = (low, high) if setting.ranged else (None, None)
            return Partitioned(
                self.path,
                self._part("law", isinstance(self.space, Distributions)),
                *ends,
                setting.degree,
                lambda: self.drawn("distribution", low, high, max_atoms),
            )
        dist = Atomic(
            self.path,
            self._part("law", isinstance(self.space, Distributions)),
            super().atoms_between(low, high, max_atoms),
        )
        self.capped += [] if max_atoms and max_atoms <= setting.atoms else [dist]
        self.endless |= max_atoms is None
        return dist

    def atoms_between(self, low: End, high: End, max_atoms: int | None) -> list[tuple[Real, Real]]:
        """Through a distribution, so that the proof knows if it leaves out larger ones."""
        return list(self.distribution(low, high, max_atoms).atoms)

    @property
    def _dice(self) -> Dice:
        assert self.dice
        return self.dice


class Tree:
    """`next_step` gives the steps in depth-first order: from a certificate, or from a search."""

    def __init__(self, lemma: Lemma, setting: Setting, next_step: Callable[[Walk], str]) -> None:
        self.lemma, self.setting, self.next_step = lemma, setting, next_step
        self.pending: list[Route] = [()]
        self._steps: dict[Route, tuple[tuple[int, int], tuple[str, Polynomial, str]]] = {}

    def walks(self) -> Iterator[Walk]:
        while self.pending:
            yield Walk(self, self.pending.pop()).run()

    def step(self, walk: Walk) -> tuple[str, Polynomial, str]:
        state = walk.path.size, walk.path.history
        if walk.route not in self._steps:
            require(not walk.dice, "an example leaves the tree, so the function does not always behave alike.")
            self._steps[walk.route] = state, _checked(self.next_step(walk), walk)
        earlier, step = self._steps[walk.route]
        require(state == earlier, "two runs of the function along one path differ.")
        return step


def _checked(step: str, walk: Walk) -> tuple[str, Polynomial, str]:
    path = walk.path
    if found := BRANCHING.fullmatch(step):
        kind, polynomial, relation, identity = found[1], read_polynomial(found[2]), found[3], found[4]
        require((kind == "show") == bool(identity), "a `show` needs an identity, and a `fork` takes none.")
        require(
            not any(polynomial.degrees()[path.size :]) or not polynomial, "a step has a symbol that is not made yet."
        )
        require(walk.ending or kind != "suppose", "something is supposed before the formula has ended.")
        if identity:
            require_absurd(identity, path.supposing(polynomial, ANY_SIGN - RELATIONS[relation]), path.measures)
        return kind, polynomial, relation
    if step.startswith("absurd "):
        require_absurd(step.removeprefix("absurd "), path.constraints, path.measures)
        return "absurd", None, ""
    if step.startswith("use "):
        require(walk.ending, "a fact is used before the formula has ended.")
        return step, None, ""
    harmless = walk.ending in (Ending.TRUE, Ending.UNMET, Ending.UNDEFINED)
    fits = step == "open" or (harmless and step == f"end {walk.ending}")
    state = f"ends {walk.ending}" if walk.ending else "goes on"
    require(fits, f"the step {step[:40]!r} does not fit where the function {state}.")
    return step, None, ""
