"""The search for a lemma's proof: which ways of making symbols of its arguments to try, and in what order."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from math import inf
from typing import Any

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.errors import InvalidCertificate, Undecided
from verify.kernel.real import RELATIONS
from verify.output.progress import Progress
from verify.search.lemmas.feasible import arguments_along
from verify.search.lemmas.naming import named
from verify.search.lemmas.steps import MAX_EFFORT, Stepper, open_factor, splitting
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.proof import Proof, follow_examples
from verify.theories.lemmas.spaces import Distributions, Space
from verify.theories.lemmas.tree import Setting, Tree, Walk

WORK = 2_000_000
"""At the default budget. A unit is about one coefficient of a linear programme."""
MAX_ATOMS = 7
FEW_ATOMS = 4
MAX_SIZE = 3
"""Of a list or a table that may have any."""
LISTED = 2
"""In a proof for any size, what has at most so many entries is still listed."""
MAX_DEGREE = 12
MAX_OPEN = 500
FIRST_WALKS = 12


class Shortfall(StrEnum):
    """The reasons for which another attempt may do better. Any other is given as text."""

    NO_IDENTITY = "no identity was found for a path that ends False"
    NO_BUDGET = "the search for one ran out of budget"


@dataclass
class Attempt:
    """One tree. A failure leaves open the rest of its shape."""

    lemma: Lemma
    setting: Setting
    budget: Budget
    effort: int
    discarded: Collection[str] = ()
    """The reasons for which exact cases were discarded."""
    steps: list[str] = field(default_factory=list)
    failed: dict[tuple[Any, ...], str] = field(default_factory=dict)
    """The reason for each shape that is left open."""
    closed: set[tuple[Any, ...]] = field(default_factory=set)
    starts: list[dict[str, Any]] = field(default_factory=list)
    capped: bool = False
    """Whether a distribution may have more atoms than the setting's."""
    expectations_used: float = 0
    """The most through which such a one was seen."""
    partial: bool = False
    """Whether a list or a table may be larger than the setting's."""
    endless: bool = False
    """Whether a distribution may have any number of atoms."""
    moments_needed: int = 0
    is_analytic: bool = False
    """Whether it has met an exponential or a logarithm, or has left open a branch with a loop."""
    _queued: deque[str] = field(default_factory=deque)
    _tree: Tree = field(init=False)

    def run(self, progress: Callable[[], None]) -> "Attempt":
        stepper = Stepper(self.budget, self.effort, self.discarded)
        self._tree = Tree(self.lemma, self.setting, lambda walk: self._recorded(walk, stepper))
        with self._rejection():
            self._walk(self._tree, progress)
        return self

    def holds_up(self) -> bool:
        """Whether exact cases end where the tree says, as the checker will ask. Most attempts never need to know."""
        with self._rejection():
            if self.closed:
                follow_examples(self.lemma, self._tree)
        return bool(self.closed)

    @contextmanager
    def _rejection(self) -> Iterator[None]:
        try:
            yield
        except InvalidCertificate as error:
            self.closed, self.failed = set(), {(): str(error).rstrip(".")}

    def _walk(self, tree: Tree, progress: Callable[[], None]) -> None:
        for walk in tree.walks():
            progress()
            self.budget.spent += 10 * len(walk.route) + sum(10 + len(c.polynomial) for c in walk.path.constraints)
            self.closed.add(tuple(walk.shape))
            self.capped, self.partial = self.capped or bool(walk.capped), self.partial or walk.partial
            self.endless |= walk.endless
            self.is_analytic |= any(isinstance(kind, str) for kind, _ in walk.path.definitions.values())
            self.moments_needed = self.moments_needed or walk.path.moments_needed
            if walk.leaf.startswith("end"):
                self.expectations_used = max([self.expectations_used, *(d.expectations_used for d in walk.capped)])
            hopeless = self.failed and self.budget.spent > 1.2 * self.budget.units  # even leaving shapes open costs
            if hopeless or len(self.failed) > (0 if self.setting.degree or self.setting.general else MAX_OPEN):
                self.closed.clear()
                break
        self.closed -= set(self.failed)

    @property
    def reason(self) -> str:
        """Why it is no whole proof, if it is none."""
        if self.failed:
            return next(iter(self.failed.values()))
        if self.partial:
            return "a list or a table may have any size"
        if (used := self.expectations_used) == inf:
            return "it reads the atoms, so no number of them speaks for all"
        return f"its {used:g} expectations call for {used + 1:g} atoms" if used >= self.setting.atoms else ""

    def _next(self, walk: Walk, stepper: Stepper) -> str:
        """A branch with exponentials or logarithms is closed whole, by a search that can back up."""
        is_expected = walk.ending == Ending.UNDEFINED and walk.ending.because(walk.reason) in self.discarded
        is_bad = walk.ending not in (None, Ending.TRUE, Ending.UNMET) and not is_expected
        if is_bad and (walk.path.wholes or walk.path.applications):
            from verify.search.lemmas.induction import closing

            if steps := closing.closing_steps(walk.path, self.budget, 1 if walk.ending == Ending.FALSE else 1 / 4):
                self._queued += steps
                return self._queued.popleft()
            if walk.path.applications or walk.path.runs:
                self.is_analytic = True
                return "end undefined" if walk.ending == Ending.UNDEFINED else "open"
        if walk.path.question and walk.path.applications and not walk.path.locators:
            return _answer(walk.path)
        if is_bad and any(kind not in (1, 2) for kind, _ in walk.path.definitions.values()):
            from verify.search.lemmas.analysis.goals import closing_steps

            if steps := closing_steps(walk.path, self.budget, 1 if walk.ending == Ending.FALSE else 1 / 10):
                self._queued += steps
                return self._queued.popleft()
            if any(isinstance(kind, str) for kind, _ in walk.path.definitions.values()):
                self.is_analytic = True
                return "end undefined" if walk.ending == Ending.UNDEFINED else "open"
        return stepper.next_step(walk)

    def _recorded(self, walk: Walk, stepper: Stepper) -> str:
        shape = tuple(walk.shape)
        try:
            step = (
                self._queued.popleft()
                if self._queued
                else "open"
                if shape in self.failed
                else self._next(walk, stepper)
            )
        except (OverBudget, Undecided):
            step, self.failed[shape] = "open", Shortfall.NO_BUDGET
        except Exception as error:  # a fault in a search may lose the proof, but not the claim's other evidence
            step, self.failed[shape] = "open", f"the search for one failed ({type(error).__name__}: {error})"
        if (
            step == "open"
            and walk.ending == Ending.FALSE
            and not (self.setting.degree or self.is_analytic)
            and len(self.failed) < 3
        ):
            self.starts += filter(None, [arguments_along(walk)])
        if step == "open":
            self.failed.setdefault(shape, Shortfall.NO_IDENTITY if walk.ending == Ending.FALSE else walk.reason)
        self.steps.append(step)
        return step


def _answer(path: ProofPath) -> str:
    """By linear reasoning alone, as most questions among loops are about indices."""
    from verify.search.lemmas.induction.linear import contradiction

    assert path.question
    factor = open_factor(path)
    possible = path.all_known(factor)
    for relation in (">", "<", ">=", "<="):
        opposite = possible - RELATIONS[relation]
        if opposite and opposite != possible and (identity := contradiction(path.supposing(factor, opposite))):
            return f"show {factor} {relation} 0 by {identity}"
    return f"fork {factor} {splitting(path, factor)} 0"


@dataclass
class Proving:
    """What came of the search for a proof."""

    proof: Proof | None = None
    """It may cover only some shapes."""
    reason: str = "no case was found that meets the hypotheses"
    """Why it is not whole, if it is not."""
    starts: list[dict[str, Any]] = field(default_factory=list)
    """Arguments on which the lemma may be false."""

    @property
    def is_whole(self) -> bool:
        return not self.reason


def prove(
    lemma: Lemma,
    example: dict[str, Any],
    work: float = WORK,
    progress: Progress | None = None,
    discarded: Collection[str] = (),
) -> Proving:
    """`example` is a case that meets the hypotheses, encoded. `discarded` says why other cases did not count."""
    if lemma.obstacle:
        return Proving(reason=lemma.obstacle)
    found, best = Proving(), None
    for attempt in _attempts(lemma, Budget(work), (progress or Progress(lemma.name)).of("proving"), discarded):
        if not attempt.reason and attempt.holds_up():
            return Proving(named(lemma, attempt.setting, attempt.steps, example), "")
        if not attempt.setting.degree:
            found.reason, found.starts = str(attempt.reason), attempt.starts
            if len(attempt.closed) > (len(best.closed) if best else 0):
                best = attempt
            if any(lemma.at(start)[0] == Ending.FALSE for start in found.starts):
                return Proving(None, "it is false", starts=found.starts)
    found.proof = named(lemma, best.setting, best.steps, example) if best and best.holds_up() else None
    return found


def _has_exponentials(lemma: Lemma) -> bool:
    """On a first path with two atoms. On one atom they may vanish, as in exp(z - mean)."""

    def onward(walk: Walk) -> str:
        return Stepper(Budget(WORK / 100), 0).next_step(walk) if walk.path.question else "open"

    with suppress(Exception):  # it only orders the attempts, each of which reports its own faults
        for walk in islice(Tree(lemma, Setting(atoms=2), onward).walks(), FIRST_WALKS):
            if any(isinstance(kind, str) for kind, _ in walk.path.definitions.values()):
                return True
    return False


def _has_few_atoms(lemma: Lemma) -> bool:
    """Whether its arguments are numbers, and laws so small that listing their atoms is quicker than an induction."""
    return all(
        isinstance(s, Space) and (s.is_number or (isinstance(s, Distributions) and (s.max_atoms or inf) <= FEW_ATOMS))
        for s in lemma.strategies.values()
    )


def _attempts(
    lemma: Lemma, budget: Budget, progress: Callable[[float, float], None], discarded: Collection[str]
) -> Iterator[Attempt]:
    """Moments give the fewest paths, and atoms the plainest identities. Each has a turn before either tries hard."""

    def attempt(setting: Setting, share: float, effort: int = MAX_EFFORT) -> Attempt:
        own = Budget(share * (budget.units - budget.spent))
        found = Attempt(lemma, setting, own, effort, discarded).run(
            lambda: progress(budget.spent + own.spent, budget.units)
        )
        budget.spent += min(own.spent, own.units)
        return found

    def by_moments(degree: int, ranged: bool, share: float, effort: int) -> Attempt:
        found = attempt(Setting(degree=degree, ranged=ranged), share, effort)
        is_short = found.failed and degree < found.moments_needed <= MAX_DEGREE
        return by_moments(found.moments_needed, ranged, share, effort) if is_short else found

    if all(isinstance(s, Space) and s.is_number for s in lemma.strategies.values()):
        yield attempt(Setting(atoms=1), 1)
        return
    yield (found := attempt(Setting(atoms=1), 1 / 200))
    cut_short = found.is_analytic or Shortfall.NO_BUDGET in found.failed.values()
    general = Setting(atoms=LISTED, general=True)
    is_unlisted = found.expectations_used == inf and not _has_few_atoms(lemma)
    is_general = found.partial or (found.capped and (found.is_analytic or is_unlisted))
    if is_general := is_general or (found.capped and _has_exponentials(lemma)):
        yield attempt(general, 7 / 8 if found.capped and not found.partial else 3 / 4)
    elif cut_short and not found.capped and any((*found.closed, *found.failed)):  # else nothing was listed
        yield attempt(general, 1 / 4)
    if found.partial:
        for size in range(1 if cut_short else 2, MAX_SIZE + 1):
            if size == 1 or not found.failed:
                yield (found := attempt(Setting(atoms=size), 1 / 8))
        return
    if not found.capped:
        yield from [attempt(Setting(atoms=1), 1)] if cut_short else []
        return
    degree, hopeful = 1, True
    for effort, ranged in ((0, False), (0, True), (1, False)):
        if hopeful:
            yield (moments := by_moments(degree, ranged, 1 / 10, effort))
            degree, hopeful = moments.setting.degree, isinstance(moments.reason, Shortfall)
    for atoms in range(1 if cut_short else 2, MAX_ATOMS + 1):
        if (found.failed and atoms > 1) or (atoms > 4 and found.expectations_used >= MAX_ATOMS and found.endless):
            break
        yield (found := attempt(Setting(atoms=atoms), 3 / 4 if hopeful else 1))
    if hopeful:
        yield by_moments(degree, True, 1 / 2, 1)
        yield by_moments(degree, False, 1 / 2, MAX_EFFORT)
        yield by_moments(degree + degree % 2, True, 1 if is_general else 2 / 3, MAX_EFFORT)
    if not is_general:
        yield attempt(general, 1)
