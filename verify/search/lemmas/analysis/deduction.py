"""Writing the steps of a proof on a live path, and taking them back where they lead nowhere.

A *closer* is a function that writes steps until every branch below the present one is absurd, and says whether it did.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial, reduce
from types import SimpleNamespace
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from verify.kernel.budget import Budget, OverBudget
from verify.kernel.errors import InvalidInput, Undecided, Undefined, Unmet
from verify.kernel.guard import Guard, exactly
from verify.kernel.real import RELATIONS, Real, Signs
from verify.search.lemmas.analysis.samples import Samples
from verify.search.lemmas.analysis.symbols import of_kind, support, symbol, symbols_of, transcendentals, written
from verify.search.lemmas.steps import OPPOSITE, Stepper, open_factor, splitting
from verify.theories.lemmas.inferences import Conclusion, infer
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.path import ANY_SIGN, ProofPath, Quotient
from verify.theories.lemmas.polynomials import BOUND, RING, Polynomial, factors, monic, read_polynomial, require_absurd
from verify.theories.lemmas.tree import BRANCHING

T = TypeVar("T")
Closer: TypeAlias = Callable[[], bool]

SAMPLING = 150
"""The work of drawing one set of points, beside that of evaluating formulas at them."""
PLAIN = 4000
"""The most that is spent on what should be plain."""
ENOUGH = 18_000
"""An attempt gets this much whatever its share, as most of them need no more."""
_STATE: tuple[str, ...] = (
    "constraints",
    "known",
    "meanings",
    "definitions",
    "defined",
    "history",
    "measures",
    "advance",
)
_STATE += ("wholes", "applications", "applied", "runs", "either", "is_sure")


class Goal(NamedTuple):
    """The constraint that is to be refuted. It says that the polynomial is positive, or at least not negative."""

    number: int
    polynomial: Polynomial
    relation: str

    @property
    def opposite(self) -> str:
        """What must be shown of the polynomial."""
        return "<=" if self.relation == ">" else "<"


class Move(NamedTuple):
    cost: float
    """A guess at how hard the goals are that it leaves."""
    closer: Closer


class Stuck(BaseException):
    """A move cannot go on. It passes through the checker's own handling of faults."""


class Deduction:
    def __init__(self, path: ProofPath, budget: Budget) -> None:
        self.path, self.budget = path, budget
        self.steps: list[str] = []
        self.hidden: frozenset[int] = frozenset()
        """The constraints of the goals that are under way. Samples ignore them, since no point meets them."""
        self.notes: dict[Any, Any] = {}
        """What the moves on the way to this branch want later ones to know."""
        self._samples: dict[Any, Samples] = {}

    def refute(self, polynomial: Polynomial) -> bool:
        """The closer for the constraint on this polynomial."""
        raise NotImplementedError

    def again(self, goal: Goal) -> bool:
        """The closer for the same goal, on a branch where more is known."""
        return self.refute(goal.polynomial)

    def onward(self, text: str, goal: Goal, side: int) -> bool:
        """Use a fact or a rule that turns the goal into one on this side of its conclusion."""

        def closer(conclusion: Conclusion) -> bool:
            is_new = conclusion and self.constraint_on(conclusion[side]) not in (None, *self.hidden)
            return self.refute(conclusion[side]) if is_new else self.again(goal)

        return self.use(text, closer)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What the block does to the path is undone."""
        saved, hidden, notes = {name: getattr(self.path, name) for name in _STATE}, self.hidden, dict(self.notes)
        vars(self.path).update({name: copy(value) for name, value in saved.items()})
        try:
            yield
        finally:
            vars(self.path).update(saved)
            self.hidden, self.notes = hidden, notes

    @contextmanager
    def naming(self) -> Iterator[None]:
        """The symbols that the block makes get steps, so that the checker has them too."""
        size = self.path.size
        yield
        self.steps += (f"use name({written(symbol(self.path, n), since=n)})" for n in range(size, self.path.size))

    def attempt(self, closer: Closer, share: float = 1) -> bool:
        """Within a share of the work that is left. If it fails, it leaves no steps."""
        length, outer = len(self.steps), self.budget
        left, closed = outer.units - outer.spent, False
        self.budget = Budget(max(share * left, min(ENOUGH, 0.8 * left)))
        try:
            with self.aside(), suppress(Stuck, OverBudget, Undecided, Undefined), exactly(Guard()):
                self.path.advance = _no_questions
                closed = closer()
        finally:
            outer.spent, self.budget = outer.spent + min(self.budget.spent, self.budget.units), outer
        if not closed:
            del self.steps[length:]
        return closed

    def foresee(self, compute: Callable[[], T], samples: Samples | None = None, hopeful: bool = False) -> T | None:
        """What a computation would give, if the signs that it asks for are those of the samples. It writes no step.

        Where they show both signs it gives up, unless it is `hopeful`: then it takes the commoner one.
        """
        points = samples or self.samples()
        self.spend(100)

        def guess(path: ProofPath) -> None:
            factor = open_factor(self.path)
            if len(seen := points.signs(factor)) > 1 and hopeful:
                seen = {1 if points.of(factor).signs.sum() > 0 else -1}
            if len(seen) != 1 or not seen <= path.all_known(factor):
                raise Stuck
            path.add(factor, frozenset(seen))

        with self.aside(), suppress(Stuck, Undecided, Undefined, InvalidInput), exactly(Guard()):
            self.path.advance = guess
            return compute()
        return None

    def hide(self, polynomial: Polynomial) -> None:
        if (number := self.constraint_on(polynomial)) is not None:
            self.hidden |= {number}

    def hypotheses(self) -> list[int]:
        return [n for n in range(len(self.path.constraints)) if n not in self.hidden]

    def is_definition(self, number: int) -> bool:
        """Whether the constraint says only that an exponential is positive."""
        polynomial = self.path.constraints[number].polynomial
        return len(polynomial) == 1 and bool(of_kind(self.path, symbols_of(polynomial), "exp"))

    def spend(self, units: float) -> None:
        self.budget.spend(units)

    def samples(self) -> Samples:
        path = self.path
        key = path.history, path.size, self.hidden, *(argument.key for _, argument in path.definitions.values())
        if key not in self._samples:
            self.budget.spend(SAMPLING)
            constraints = [path.constraints[n] for n in self.hypotheses()]
            self._samples[key] = Samples.meeting(path, constraints, range(BOUND, path.size), self.spend)
        return self._samples[key]

    def knows(self, x: Real | Polynomial, relation: str) -> bool:
        if not isinstance(x, Real):
            return self.path.all_known(x) <= RELATIONS[relation]
        x = self.path.lift(x)
        below = self.path.all_known(x.below) - {0}
        return {a * b for a in self.path.all_known(x.raw) for b in below} <= RELATIONS[relation]

    def have(self, x: Real | Polynomial, relation: str, closer: Closer | None = None, share: float = 1) -> bool:
        """Go on with this constraint, once the closer has refuted its opposite."""
        polynomial = self.numerator(x) if isinstance(x, Real) else x
        if self.knows(polynomial, relation):
            return True

        def opposite() -> bool:
            self.steps.append(f"suppose {polynomial} {OPPOSITE[relation]} 0")
            self.path.add(polynomial, ANY_SIGN - RELATIONS[relation])
            return closer() if closer else self.refute(polynomial)

        if closed := self.attempt(opposite, share):
            self.path.add(polynomial, RELATIONS[relation])
        return closed

    def need(self, x: Real | Polynomial, relation: str, closer: Closer | None = None) -> None:
        if not self.have(x, relation, closer):
            raise Stuck

    def numerator(self, x: Real) -> Polynomial:
        """A polynomial of the same sign."""
        x = self.path.lift(x)
        if len(self.path.all_known(x.below) - {0}) > 1:
            for (_, factor), power in factors(str(x.below)):
                if power % 2 and len(self.path.all_known(factor)) > 1:
                    self.need(factor * self.sign(factor), ">")
        return x.raw * max(self.path.all_known(x.below) - {0}, default=1)

    def sign(self, x: Real | Polynomial) -> int:
        """The one sign that the samples show."""
        if len(signs := self.samples().signs(x)) != 1:
            raise Stuck
        return signs.pop()

    def cases(self, polynomial: Polynomial, relation: str, closer: Closer) -> bool:
        self.steps.append(f"fork {polynomial} {relation} 0")

        def branch(signs: Signs) -> bool:
            self.path.add(polynomial, signs)
            return self.at_sight() or closer()

        return all(self.attempt(lambda s=s: branch(s)) for s in (RELATIONS[relation], ANY_SIGN - RELATIONS[relation]))  # type: ignore[misc]

    def use(self, text: str, closer: Callable[[Conclusion], bool]) -> bool:
        """A fact or a rule, and then the closer on each branch that its questions open."""
        self.budget.spend(200 + 3 * len(text))
        self.steps.append(f"use {text}")
        return self.after(lambda: infer(self.path, text), closer)

    def after(self, work: Callable[[], T], closer: Callable[[T], bool]) -> bool:
        """Run work that asks for signs. Where a sign is not shown, the work is run again for the other branch."""
        pending: list[list[Any]] = [[]]

        def run(earlier: list[Any]) -> bool:
            answers: list[Any] = []

            def advance(path: ProofPath) -> None:
                if len(answers) < len(earlier):
                    answers.append(earlier[len(answers)])
                elif shown := self._shown(factor := open_factor(self.path)):
                    answers.append((factor, shown))
                else:
                    relation = splitting(path, factor)
                    self.steps.append(f"fork {factor} {relation} 0")
                    pending.append([*answers, (factor, ANY_SIGN - RELATIONS[relation])])
                    answers.append((factor, RELATIONS[relation]))
                path.add(*answers[-1])

            def either() -> bool:
                if len(answers) >= len(earlier):
                    pending.append([*answers, True])
                answers.append(earlier[len(answers)] if len(answers) < len(earlier) else False)
                return answers[-1]  # type: ignore[no-any-return]

            self.path.advance, self.path.either = advance, either
            try:
                with exactly(Guard()):
                    found = work()
            except Unmet:
                return self.at_sight()
            self.path.advance = _no_questions
            return self.at_sight() or closer(found)

        while pending:
            if not self.attempt(lambda: run(pending.pop())):
                return False
        return True

    def answering(self, work: Callable[[], T]) -> T:
        """Run work whose every question can be shown."""

        def advance(path: ProofPath) -> None:
            path.add(factor := open_factor(self.path), self._shown(factor) or _no_questions(path))

        self.path.advance = advance
        return work()

    def keeping(self, work: Closer, share: float) -> bool:
        """As `attempt`, but if it succeeds the path keeps what it has learnt."""
        kept: list[Any] = []

        def closer() -> bool:
            kept.extend([work(), {name: getattr(self.path, name) for name in _STATE if name != "advance"}])
            return bool(kept[0])

        if is_done := self.attempt(closer, share):
            vars(self.path).update(kept[1])
        return is_done

    def _shown(self, factor: Polynomial) -> Signs | None:
        possible, question = self.path.all_known(factor), self.path.question
        seen = self.samples().signs(factor)
        relations = [">", ">="] if seen == {1} else ["<", "<="] if seen == {-1} else [] if seen else [">=", "<="]
        for relation in relations:
            # That a weak sign is strict is seldom true, and a fork costs less than the attempt to show it.
            closer = (
                partial(self.plainly, factor) if len(possible) < 3 and not transcendentals(self.path, factor) else None
            )
            if possible - RELATIONS[relation] and self.have(factor, relation, closer, share=1 / 3):
                return RELATIONS[relation]
        self.path.question = question
        return None

    def at_sight(self) -> bool:
        """The closer for a constraint that is plainly false."""
        for number, (polynomial, relation) in enumerate(self.path.constraints):
            if not polynomial and relation == ">":
                self.steps.append(f"absurd c{number}")
                return True
        return False

    def absurd(self, *terms: Sequence[Real | Polynomial]) -> bool:
        """The closer for products of numbers of known signs, none negative and one positive, that sum to zero."""
        path = self.path
        lifted = [[path.lift(x) if isinstance(x, Real) else Quotient(path, x) for x in term] for term in terms]
        below = [reduce(lambda a, b: a * b, (x.below for x in term)) for term in lifted]
        common = monic(reduce(lambda a, b: a * b / a.gcd(b), below)).polynomial
        common *= self.numerator(Quotient(path, RING.constant(1), common))  # its sign
        cited = (self._cited([*(x.raw for x in term), common / own]) for term, own in zip(lifted, below, strict=True))
        return self.by_identity(" + ".join(filter(None, cited)))

    def by_identity(self, identity: str) -> bool:
        try:
            require_absurd(identity, self.path.constraints, self.path.measures)
        except InvalidInput:
            return False
        self.steps.append(f"absurd {identity}")
        return True

    def _cited(self, polynomials: Iterable[Polynomial]) -> str:
        """Their product as a term of an identity."""
        names, scale = [], RING.constant(1)
        pending = [(each, 1) for each in polynomials]
        if not all(each for each, _ in pending):
            return ""
        for polynomial, power in pending:
            if polynomial.is_constant():
                scale *= polynomial**power
            elif (number := self.constraint_on(polynomial)) is not None and self._is_best(polynomial, number):
                scale *= (polynomial / self.path.constraints[number].polynomial) ** power
                names.append(f"c{number}" + f"^{power}" * (power > 1))
            elif len(parts := factors(str(polynomial))) > 1 or parts[0][1] > 1:
                pending += [(f.polynomial, k * power) for f, k in parts]
                scale *= polynomial.leading_coefficient() ** power
            elif power % 2 == 0 and (number := self.constraint_on(polynomial**2)) is not None:
                scale *= (polynomial**2 / self.path.constraints[number].polynomial) ** (power // 2)
                names += [f"c{number}"] * (power // 2)
            else:
                names += [f"({polynomial})^2"] * (power // 2) + [f"({polynomial})"] * (power % 2)
        number = scale.leading_coefficient()
        return "*".join([*([] if number == 1 else [str(number) if number > 0 else f"({number})"]), *names]) or "1"

    def _is_best(self, polynomial: Polynomial, number: int) -> bool:
        """Its factors may show that it is strict, where its own constraint does not."""
        return self.path.constraints[number].relation != ">=" or 0 in self.path.signs(polynomial)

    def constraint_on(self, polynomial: Polynomial) -> int | None:
        lead = polynomial.leading_coefficient()
        for number, (known, _) in reversed(list(enumerate(self.path.constraints))):
            if len(known) == len(polynomial) and known * lead == polynomial * known.leading_coefficient():
                return number
        return None

    def related(self, goal: Polynomial, symbols: Collection[int], wide: bool) -> list[int]:
        """The hypotheses in these symbols; if `wide`, also those that reach them through other variables and roots."""
        path, reached = self.path, support(self.path, {*symbols, *symbols_of(goal)})
        own = {n: symbols_of(path.constraints[n].polynomial) for n in self.hypotheses()}
        allowed = reached | {n for n in range(path.size) if not isinstance(path.definitions.get(n, (0,))[0], str)}
        while wide and (
            more := set().union(*(each for each in own.values() if each & reached and each <= allowed)) - reached
        ):
            reached |= more
        return [n for n, each in own.items() if each <= reached]

    def plainly(self, polynomial: Polynomial) -> bool:
        """The closer for what linear reasoning shows at once."""
        if self.at_sight():
            return True
        if (number := self.constraint_on(polynomial)) is None:
            return False
        return self.by_algebra([*(n for n in self.related(polynomial, (), True) if n != number), number], PLAIN, -1)

    def by_algebra(self, numbers: Sequence[int], work: float, effort: int) -> bool:
        """The closer for these constraints, of which the last is the goal, by the polynomial prover."""
        budget = Budget(min(work, self.budget.units - self.budget.spent))
        stepper, offset = Stepper(budget, effort), len(self.path.constraints) - len(numbers)

        def renumbered(found: re.Match[str]) -> str:
            return f"c{numbers[n] if (n := int(found[1])) < len(numbers) else n + offset}"

        def close(view: ProofPath, route: tuple[int, ...]) -> bool:
            walk: Any = SimpleNamespace(path=view, route=route, ending=Ending.FALSE)
            step = stepper.next_step(walk)
            self.steps.append(re.sub(r"c(\d+)", renumbered, step))
            if not (found := BRANCHING.fullmatch(step)):
                return step != "open"
            for branch, signs in enumerate(
                [RELATIONS[found[3]], ANY_SIGN - RELATIONS[found[3]]][: 2 if found[1] == "fork" else 1]
            ):
                inner = _view(view, range(len(view.constraints)))
                inner.add(read_polynomial(found[2]), signs)
                if not close(inner, (*route, branch)):
                    return False
            return True

        def closer() -> bool:
            try:
                return close(_view(self.path, numbers), (0,))
            except (LookupError, RecursionError, StopIteration):  # it cites what it was not given
                return False
            finally:
                self.budget.spent += min(budget.spent, budget.units)

        return self.attempt(closer)


def _view(path: ProofPath, numbers: Iterable[int]) -> ProofPath:
    view = copy(path)
    view.constraints, view.known, view.question = [path.constraints[n] for n in numbers], dict(path.known), None
    return view


def _no_questions(path: ProofPath) -> NoReturn:
    raise Stuck
