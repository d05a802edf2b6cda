"""Tracing the comparisons that a lemma makes, and steering it down a route that its numbers would not take."""

import sys
from collections import Counter
from collections.abc import Mapping
from copy import copy
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

from verify.kernel.errors import Failed, InvalidInput, Undecided
from verify.kernel.guard import Guard, fail
from verify.kernel.real import RELATIONS, Rational, Real, listener, real
from verify.reading.lemmas import PATIENCE, Code
from verify.search.lemmas.points import Exact, middle
from verify.theories.lemmas.lemma import Ending, Lemma

Site: TypeAlias = tuple[int, int]
"""A comparison in a formula or in code: its term and its link, or its function and its instruction."""
Turn: TypeAlias = tuple[Site, int]
"""A site, and how often the run has passed it before."""
Route: TypeAlias = Mapping[Turn, bool]

MOST_COMPARISONS = 20_000
LONG = 44
"""The bits of a number that only a descent makes."""

_PACKAGE = Path(__file__).parents[2]
_EVALUATOR = str(_PACKAGE / "kernel/terms/evaluation.py")
_OPERATORS = (f"theories/lemmas/{file}" for file in ("bellman", "suprema", "distances", "operators"))
_LIBRARY = tuple(
    str(_PACKAGE / part) for part in ("kernel", "theories/sketches", "theories/mdps", "answers", "formats", *_OPERATORS)
)
_FOR_THEIR_CALLER = {"relates", "__eq__", "__lt__", "__le__", "__gt__", "__ge__", "__bool__", "assume", "indicator"}
_FOR_THEIR_CALLER |= {"truth", "picked", "in_order"}
"""The functions whose comparisons count as those of the function that called them."""
_UNTRACED = {"contains", "admits", "admitted", "__post_init__", "_require_probabilities", "_require_level", "_merged"}


class Comparison(NamedTuple):
    turn: Turn
    own: bool
    """Whether the lemma makes it, and not a functional of ours."""
    left: Real
    relation: str
    right: Real
    gap: Exact
    """The left side less the right."""
    truth: bool
    answer: bool

    def margin(self, answer: bool) -> Exact:
        """How far the numbers are inside the region that gives this answer. Outside, it is negative."""
        if self.relation == "==":
            return -abs(self.gap) if answer else abs(self.gap)
        return self.gap if (self.relation[0] == ">") == answer else -self.gap

    def sides(self, answer: bool) -> tuple[Real, Real]:
        """The side that this answer makes the smaller, then the other."""
        return (self.right, self.left) if (self.relation[0] == ">") == answer else (self.left, self.right)


class Tracer:
    """Traces one run, and gives the answers of `route`.

    Code that is run might remember a false answer, and repeat it to the checker. So a lemma that may remember anything
    is not steered. Other helpers are steered only in a descent, and only where they compare the descent's long
    numbers, which no witness has.
    """

    def __init__(
        self, lemma: Lemma, route: Route | None = None, descending: bool = False, patient: bool = True
    ) -> None:
        self.route = {} if isinstance(lemma, Code) and lemma.may_remember else route or {}
        self.descending, self.patient = descending, patient
        self.comparisons: dict[Turn, Comparison] = {}
        self.steered = self.tied = False
        self.guard = Guard(max_items=PATIENCE)
        self._lemma = lemma
        self._body = _nested(
            getattr(lemma.exact_function if isinstance(lemma, Code) else lemma.function, "__code__", None)
        )
        self._passed: Counter[Site] = Counter()

    def run(self, arguments: Mapping[str, Any]) -> tuple[Ending, str]:
        """How the run ends. A steered one ends as it would if the answers were true, and is no evidence."""
        ends = [Ending.UNMET]

        def watched(**given: Any) -> Any:
            try:
                answer = self._lemma.function(**given)
            except Failed:
                ends.append(Ending.TRUE if self._lemma.negated else Ending.FALSE)
                raise
            except ArithmeticError:
                ends.append(Ending.UNDEFINED)
                raise
            ends.append(Ending.TRUE if (answer is True) != self._lemma.negated else Ending.FALSE)
            return answer

        lemma = copy(self._lemma)
        lemma.function = watched
        token = listener.set(self._trace)
        try:
            ending, reason = lemma.at(arguments, self.guard)
        except InvalidInput as error:
            if not self.steered:
                raise
            return Ending.UNDEFINED, str(error)  # the route is one that no numbers take
        finally:
            listener.reset(token)
        return ends[-1] if self.steered else ending, reason

    def _trace(self, left: Real, relation: str, right: Real) -> bool | None:
        frame: Any = sys._getframe(2)
        while frame.f_code.co_name in _FOR_THEIR_CALLER:
            frame = frame.f_back
        code = frame.f_code
        if (own := _is_own(code.co_filename, code.co_qualname)) is None or max(left.rank, right.rank) > 1:
            return None
        gap = left.raw - right.raw if left.rank == right.rank == 0 else self._gap(left - right)
        if in_formula := code.co_filename == _EVALUATOR:
            names = frame.f_locals
            site = id(names.get("part") or names.get("term") or names["element"]), names.get("place", 0)
        else:
            site = id(code), frame.f_lasti
        turn = site, self._passed[site]
        self._passed[site] += 1
        if len(self.comparisons) > MOST_COMPARISONS:
            fail(Undecided(f"a run makes more than {MOST_COMPARISONS:,} comparisons"))
        truth = answer = (1 if gap > 0 else -1 if gap else 0) in RELATIONS[relation]
        if self.route.get(turn, truth) != truth:
            is_descents = self.descending and (_long(left) or _long(right))
            if in_formula or id(code) in self._body or code.co_name == "meets" or is_descents:
                answer, self.steered = not truth, True
        self.comparisons[turn] = Comparison(turn, own, left, relation, right, gap, truth, answer)
        return None if answer == truth else answer

    def _gap(self, gap: Real) -> Exact:
        ball = gap.enclosure()
        if type(gap) is not Rational and (not ball.is_finite() or (ball.contains(0) and ball.rad() > 2**64)):
            fail(Undecided("a number is too large to compare"))
        if type(gap) is Rational or not ball.contains(0):
            return middle(gap)
        self.tied = True  # Only SymPy can settle it, and slowly.
        return middle(real(0)) if self.patient else fail(Undecided("two irrational numbers are too close to compare"))


def _long(x: Real) -> bool:
    return type(x) is Rational and x.raw.q.bit_length() > LONG


@cache
def _is_own(file: str, function: str) -> bool | None:
    """None for a comparison that only keeps house."""
    if file.startswith(str(_PACKAGE)) and _UNTRACED.intersection(function.split(".")):
        return None
    return not file.startswith(_LIBRARY) or file == _EVALUATOR or function.startswith("lies_above")


@cache
def _nested(code: CodeType | None) -> frozenset[int]:
    inner = [_nested(constant) for constant in code.co_consts if isinstance(constant, CodeType)] if code else []
    return frozenset([id(code)]).union(*inner)
