"""The next step of a proof: how to settle a comparison, and how to close a path that ends badly."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from verify.kernel.budget import Budget
from verify.kernel.real import RELATIONS
from verify.search.lemmas.frames import ONE, Frame
from verify.search.lemmas.identities import Problem
from verify.search.lemmas.probes import Probes
from verify.search.lemmas.rewriting import Case, against_its_factors, roots_of, without_roots
from verify.search.lemmas.squares import by_squares
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import Constraint, Polynomial, factors, monic, variables
from verify.theories.lemmas.tree import Route, Walk

MAX_CASES = 16
"""How deep a false ending may be split into cases."""
MANY = 16
"""With more constraints than this, comparisons are settled without the ranges, which is much quicker."""
OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}
_SIGNED = (">", "<", ">=", "<=")
_TRIVIAL = Constraint(ONE, ">")
_MIRROR = str.maketrans("<>", "><")
_EASY: Sequence[Callable[[Problem], Any]] = (Problem.at_sight, lambda problem: problem.thoroughly(0))
_HARD: Sequence[tuple[int, Callable[[Problem], Any]]] = (
    (0, lambda problem: by_squares(problem, 1)),
    (1, lambda problem: by_squares(problem, 2)),
    (2, lambda problem: problem.thoroughly(1)),
    (2, lambda problem: by_squares(problem, 3)),
    (2, lambda problem: by_squares(problem, 2, multiplied=True)),
    (2, lambda problem: problem.thoroughly(2)),
)
"""Each with the least effort at which it is tried."""
MAX_EFFORT = 2


class Stepper:
    def __init__(self, budget: Budget, effort: int, discarded: Collection[str] = ()) -> None:
        self.discarded = discarded
        self.budget, self.hard = budget, [method for least, method in _HARD if least <= effort]
        self._frames: dict[tuple[int, int], Frame] = {}
        self._probes: dict[int, Probes] = {}
        self._names: dict[int, tuple[int, Constraint]] = {}
        self._cases: set[Route] = set()
        self._split: set[str] = set()
        """Where, and on what, a false ending was split into cases."""
        self._goals: dict[Route, int] = {}
        self._goal = 0
        """Once the function has ended, the number of its last constraint. From there on, none becomes a coordinate."""
        self._helpers: set[str] = set()
        """Constraints that were added only so that another could be squared."""

    def next_step(self, walk: Walk) -> str:
        path = walk.path
        self.budget.spend(40 + len(path.constraints))
        for number, (polynomial, relation) in enumerate(path.constraints):
            if not polynomial and relation == ">":
                return f"absurd c{number}"
        earlier = (self._goals.get(walk.route[:length]) for length in range(len(walk.route)))
        self._goal = next((goal for goal in earlier if goal is not None), max(len(path.constraints) - 1, 0))
        if path.question:
            self._goal = len(path.constraints)
            return self._answer(path, *path.question)
        if walk.ending in (Ending.TRUE, Ending.UNMET):
            self._names.clear()
            return f"end {walk.ending}"
        if walk.ending == Ending.FALSE:
            self._goals[walk.route] = self._goal
            return self._contradict(walk)
        if walk.ending == Ending.UNDEFINED:
            # Leaving the case out adds a hypothesis to the theorem, so that is done only if it can happen.
            if walk.ending.because(walk.reason) in self.discarded:
                return "end undefined"
            self._goals[walk.route] = self._goal
            return "end undefined" if (step := self._contradict(walk)) == "open" else step
        found = self._tried([*_EASY, *self.hard[:1]], path)
        return f"absurd {found}" if isinstance(found, str) else "open"

    def _answer(self, path: ProofPath, polynomial: Polynomial, relation: str) -> str:
        """Settle a comparison by the signs of its factors."""
        parts = factors(str(polynomial))
        unknown = [(f, k) for f, k in parts if not variables(f.polynomial) and len(path.signs_of(f)) > 1]
        unknown.sort(key=lambda part: len(part[0].polynomial))
        odd = [f.polynomial for f, k in unknown if k % 2 and path.signs_of(f) >= RELATIONS["!="]]
        if relation in ("==", "!=") or not odd:
            return self._settle(path, next(f.polynomial for f, _ in unknown if 0 in path.signs_of(f)), "!=")
        if len(odd) > 1 or any(variables(f.polynomial) for f, _ in parts):
            return self._settle(path, odd[0], ">=")
        negative = -1 in path.signs(polynomial / odd[0])
        return self._settle(path, odd[0], relation.translate(_MIRROR) if negative else relation)

    def _settle(self, path: ProofPath, polynomial: Polynomial, relation: str) -> str:
        """Show what is easy to show of the sign, and else fork."""
        if polynomial.leading_coefficient() < 0:
            polynomial, relation = -polynomial, relation.translate(_MIRROR)
        known = _unranged(path.constraints) if path.question and len(path.constraints) > MANY else path.constraints
        possible, frame = path.signs_of(monic(polynomial)), self._frame(known[: self._goal], 3)
        if id(frame) not in self._probes:
            self._probes = dict([*self._probes.items()][-8:]) | {id(frame): Probes(frame)}
        self.budget.spend(100 + 30 * len(frame.sides) + len(polynomial))
        roughly, surely = self._probes[id(frame)].signs(frame.rewritten(polynomial))
        surely = surely if self._goal >= len(path.constraints) else set()
        either = relation in ("==", "!=") or len(possible) < 3
        useful = [shown for shown in _SIGNED if either or shown in (relation, OPPOSITE[relation])]
        for method, relations, seen in ((_at_sight, _SIGNED, roughly), (Problem.quickly, useful, surely)):
            ruled_out = {possible - RELATIONS[shown]: shown for shown in relations}
            for opposite, shown in sorted(ruled_out.items(), key=lambda entry: -len(entry[0])):
                if opposite and opposite != possible and not opposite & (seen - {0}):
                    supposed = path.supposing(polynomial, opposite)
                    problem = self._problem(path, [*known, supposed[-1]], 3, solving=False)
                    if identity := method(problem):
                        return f"show {polynomial} {shown} 0 by {identity}"
        return f"fork {polynomial} {relation} 0"

    def _contradict(self, walk: Walk) -> str:
        path = walk.path
        if isinstance(found := self._tried(_EASY, path), str):
            return f"absurd {found}"
        if step := self._factored(path):
            return step
        if step := self._squared(path):
            return step
        found = found or _sign_of_square(path) or self._tried(self.hard, path)
        if isinstance(found, str):
            return f"absurd {found}"
        if not found or sum(walk.route[:length] in self._cases for length in range(len(walk.route))) >= MAX_CASES:
            return "open"
        self._cases.add(walk.route)
        self._split.add(monic(found[0]).key)
        return self._settle(path, *found)

    def _squared(self, path: ProofPath) -> str | None:
        """A root that the frame has solved for, such as a standard deviation, may stay if squares can do without."""
        frame, roots = self._frame(path.constraints[: self._goal], 3), roots_of(path)
        solved = {max(each.combination) for each in frame.solved}
        step = without_roots(path, {s: n for s, n in roots.items() if n not in solved}, self._helpers, frame)
        if not step and (step := without_roots(path, roots, self._helpers, frame)):
            fresh = monic(path.constraints[-1].polynomial).key not in self._helpers
            if fresh and isinstance(found := self._tried(self.hard[:2], path), str):
                return f"absurd {found}"
        if isinstance(step, tuple):
            self._helpers.add(monic(step[0]).key)
            return self._settle(path, *step)
        self.budget.spend(len(step or "") / 5)
        return step

    def _factored(self, path: ProofPath) -> str | None:
        """A product is easier to contradict factor by factor."""
        for number, (polynomial, relation) in list(enumerate(path.constraints))[::-1]:
            if relation == "==" and len(polynomial) > 50:
                continue
            parts = factors(str(polynomial)) if polynomial.total_degree() > 1 else []
            if len(parts) > 1:
                if not (possible := path.signs(polynomial)) & RELATIONS[relation]:
                    return f"absurd {against_its_factors(path, number)}"
                if possible - RELATIONS[relation] and number >= self._goal:
                    return self._answer(path, polynomial, relation)
        return None

    def _tried(self, methods: Sequence[Callable[[Problem], Any]], path: ProofPath) -> str | Case | None:
        """An identity, or a case that would lead to one."""
        problems: list[Problem] = []
        for degree, ranged in ((3, False), (3, True), (1, True)):
            whole = self._problem(path, path.constraints if ranged else _unranged(path.constraints), degree)
            for frame in (whole.frame.focused(), whole.frame):
                if all((frame.changes, frame.sides) != (p.frame.changes, p.frame.sides) for p in problems):
                    problems.append(Problem(frame, path.constraints, path, self.budget))
        for method in methods:
            for problem in problems:
                if isinstance(found := method(problem), str):
                    return found
                if found and path.signs_of(monic(found)) > RELATIONS["=="]:
                    return found, "!="
        return None

    def _problem(self, path: ProofPath, constraints: list[Constraint], degree: int, solving: bool = True) -> Problem:
        """The goal and what follows it stay sides, unless an equality among them may simplify all the others."""
        last = constraints[self._goal :]
        if solving and any(relation == "==" for _, relation in last):
            return Problem(self._frame(constraints, degree, anew=True), constraints, path, self.budget)
        frame = self._frame(constraints[: self._goal], degree)
        cases = {n for n, (p, _) in enumerate(last, self._goal) if n > self._goal and p and monic(p).key in self._split}
        for number in sorted(cases):
            frame = frame.with_constraint(number, constraints[number])
        for number, constraint in (each for each in enumerate(last, self._goal) if each[0] not in cases):
            frame = frame.with_side(number, constraint, number == self._goal)
            self.budget.spend(10 + len(constraint.polynomial) / 2)
        return Problem(frame, constraints, path, self.budget)

    def _name(self, constraint: Constraint) -> int:
        """Each run makes its constraints anew, and they cannot be hashed."""
        if id(constraint) not in self._names:
            self._names[id(constraint)] = hash(str(constraint.polynomial) + constraint.relation), constraint
        return self._names[id(constraint)][0]

    def _frame(self, constraints: list[Constraint], degree: int, anew: bool = False) -> Frame:
        key = hash(tuple(map(self._name, constraints))), degree
        if key not in self._frames:
            if anew or not constraints or constraints[-1].relation == "==":
                self.budget.spend(len(constraints) ** 2)
                self._frames[key] = Frame.of(constraints, degree)
            else:
                earlier = self._frame(constraints[:-1], degree)
                self._frames[key] = earlier.with_constraint(len(constraints) - 1, constraints[-1])
        return self._frames[key]


def _at_sight(problem: Problem) -> str | None:
    return problem.at_sight(goal_only=True)


def _unranged(constraints: list[Constraint]) -> list[Constraint]:
    """Bounds such as z <= 10 seldom matter, and they hide that a statement is homogeneous."""

    def is_range(polynomial: Polynomial) -> bool:
        last = len(polynomial) - 1
        linear = polynomial.total_degree() == 1 and abs(polynomial.coefficient(last)) > 1
        return bool(linear and not any(polynomial.monomial(last)))

    return [_TRIVIAL if c.relation == ">=" and is_range(c.polynomial) else c for c in constraints]


def _sign_of_square(path: ProofPath) -> Case | None:
    """A constraint that something is not zero says little until its sign is known."""
    for polynomial, relation in reversed(path.constraints):
        if relation == ">" and polynomial.total_degree() > 1:
            (factor, _), *others = factors(str(polynomial))
            if not others and path.signs_of(factor) == RELATIONS["!="]:
                return factor.polynomial, ">"
    return None


def open_factor(path: ProofPath) -> Polynomial:
    """The simplest factor whose sign the path's question waits on."""
    assert path.question
    polynomial, relation = path.question
    parts = sorted(factors(str(polynomial)), key=lambda part: len(part[0].polynomial))
    unknown = [(f.polynomial, k, own) for f, k in parts if len(own := path.signs_of(f)) > 1]
    return next(f for f, k, own in unknown if 0 in own or (k % 2 and relation not in ("==", "!=")))


def splitting(path: ProofPath, factor: Polynomial) -> str:
    """The relation to fork on. It is that of the question, where the factor's sign is all that is lacking."""
    assert path.question
    polynomial, relation = path.question
    others, possible = path.signs(polynomial / factor), path.all_known(factor)
    if relation in ("==", "!=") and 0 in possible:
        return "!="
    if len(others) == 1 and 0 not in others:
        relation = relation if 1 in others else relation.translate(_MIRROR)
        if possible & RELATIONS[relation] and possible - RELATIONS[relation]:
            return relation
    return ">" if 1 in possible else "<"
