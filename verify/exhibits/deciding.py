"""What decides a lemma at exact arguments: the comparisons that its answer comes down to, and the values on the way."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_DOWN, Context, Decimal
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

from verify.exhibits.citations import CitingEvaluator
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Failed
from verify.kernel.real import RELATIONS, Real
from verify.kernel.terms.arithmetic import COMPARISONS
from verify.kernel.terms.evaluation import Names
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, subterms
from verify.reading.lemmas import Code
from verify.reading.rewriting import compared
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.tables import Table

MOST_REASONS = 4
"""Of an `or` or an `any`, which needs all its parts to fail."""
MOST_TERMS = 8
"""The values that are listed of a call inside a sum."""
_OWN = ("let", "if", "assume", "assert", "fold")
"""The forms of a lemma's own statements."""
_PLAIN = ("to_list", "list", "tuple", "unshared", "unpack", "=", "for", "each", "number", "text", "function", "slice")
_NUMBER, _LONG_DECIMAL = re.compile(r"(-?\d+(?:\.\d+)?)(?:/(\d+))?"), re.compile(r"-?\d+\.\d{21,}")


class Reason(NamedTuple):
    """A comparison, or the domain of a cited lemma, with what it came to."""

    sentence: str
    values: dict[str, Any]


Reasons = list[Callable[[], Reason]]
"""Each is put into words only if it decides, as a loop may make millions."""


@dataclass
class Working:
    values: dict[str, Any]
    """By the lemma's own words for them, without its arguments."""
    sentences: list[str]
    objects: dict[int, Any] = field(default_factory=dict)
    """What its calls returned, of the kind that was asked for."""


def of_formula(formula: Formula, arguments: dict[str, Any]) -> Working:
    tracer, expanded = _Tracer(formula), formula.expanded()
    expanded.lemma(evaluator=tracer).at(arguments)
    order = (part for part in subterms(expanded.body) if type(part) is str and part in tracer.variables)
    values = {name: tracer.variables[name] for name in order if name not in arguments}
    reasons = [reason() for reason in tracer.failure or tracer.last]
    for reason in reasons:
        for text, x in reason.values.items():
            earlier = (arguments | values).get(text, x)
            values[text if str(earlier) == str(x) else f"{text}, in the comparison"] = x
    return Working(_shown(values, arguments), [reason.sentence for reason in reasons])


def of_code(lemma: Code, arguments: dict[str, Any], wanted: tuple[type, ...] = ()) -> Working:
    """Code has no terms to follow. So this has its variables as it returns, and the last comparison that it made."""
    found, code = Working({}, []), getattr(lemma.exact_function, "__code__", None)

    def watch(frame: FrameType, event: str, result: object) -> None:
        if event == "return" and frame.f_code is code:
            found.values.update(frame.f_locals)
        if event == "return" and isinstance(result, wanted):
            found.objects[id(result)] = result

    seen: list[tuple[tuple[str, ...], int, Any]] = []
    token, profiler = compared.set(seen), sys.getprofile()
    try:
        if profiler is None:  # a real profiler is left alone
            sys.setprofile(watch)
        lemma.at(arguments)
    finally:
        compared.reset(token)
        if profiler is None:
            sys.setprofile(None)
    if seen:
        words, reached, _ = seen[-1]
        latest = {place: value for own, place, value in seen if own == words and place <= reached}
        sides = [latest[place] for place in sorted(latest)]
        found.values |= dict(zip(words[::2], sides, strict=False))
        if sides[1:] and all(map(_is_number, sides)) and (relation := words[2 * reached - 1]) in RELATIONS:
            holds = bool(COMPARISONS[relation](*sides[-2:]))
            found.sentences += [_sentence("The last comparison", words, sides, holds)]
    found.values = _shown(found.values, arguments)
    return found


@dataclass
class _Frame:
    """What the parts of one term have come to."""

    reasons: Reasons = field(default_factory=list)
    """Those of its last part that was true or false."""
    all_reasons: Reasons = field(default_factory=list)
    sides: list[Any] = field(default_factory=list)


class _Tracer(CitingEvaluator):
    """Each truth value is passed up with its reasons."""

    def __init__(self, formula: Formula) -> None:
        super().__init__(formula, is_known=False)
        self.variables: Names = {}
        self.failure: Reasons = []
        """Why an `assert` failed."""
        self._frames, self._depth, self._own = [_Frame()], 0, set[str]()
        self._named: dict[str, Reasons] = {}
        self._calls: list[dict[Term, list[Any]]] = []
        """For each comparison under way, the values of the calls that are written in it."""

    @property
    def last(self) -> Reasons:
        return self._frames[0].reasons

    def value(self, term: Term, names: Names) -> Any:
        form = term[0] if type(term) is tuple else None
        if not self._depth:
            self._own.update(part for part in subterms(term[1] if form == "let" else None) if type(part) is str)
            self.variables |= {name: names[name] for name in self._own & names.keys()}
        parent, is_inner = self._frames[-1], form is not None and form not in _OWN
        self._frames.append(frame := _Frame())
        self._calls += [{call: [] for call in _calls_in(term)}] if form == "compare" else []
        self._depth += is_inner
        try:
            found = super().value(term, names)
        except Failed:
            self.failure = self.failure or frame.reasons
            raise
        finally:
            self._frames.pop()
            self._depth -= is_inner
            calls = self._calls.pop() if form == "compare" else {}
        if self._calls and is_inner and term in self._calls[-1]:
            self._calls[-1][term].append(found)
        parent.sides = [*parent.sides[-MOST_TERMS:], found]
        if type(found) is bool:
            parent.reasons = self._reasons(term, names, found, frame, calls)
            parent.all_reasons = (parent.all_reasons + parent.reasons)[:MOST_REASONS]
        return found

    def _let(self, term: Term, names: Names) -> Any:
        """A truth value that is given a name keeps its reasons."""
        _, pattern, definition, body = term
        if type(pattern) is not str or type(definition) is not tuple or definition[0] == "lambda":
            return super()._let(term, names)
        found = self.value(definition, names)
        self._named[pattern] = self._frames[-1].reasons
        return self.value(body, names | {pattern: found})

    def _reasons(self, term: Term, names: Names, found: bool, frame: _Frame, calls: dict[Term, Any]) -> Reasons:
        match term:
            case str():
                return self._named.get(term, [])
            case ("compare", *chain) if any(type(side) is not bool for side in frame.sides):
                if len(chain) > 2 * MOST_TERMS:
                    return []
                return [partial(_comparison, self.cited, chain, frame.sides, found, names, calls)]
            case ("member", _, str(name), *_) if self.cited and not found:
                domain, value, *_ = frame.sides
                return [
                    partial(Reason, f"{self.cited} cannot be cited at {name} = {value}, as it is about {domain}.", {})
                ]
            case ("compare", *_):
                return frame.all_reasons
            case (("and" | "all" | "or" | "any") as word, *_) if found == (word in ("and", "all")):
                return frame.all_reasons
        return frame.reasons


def _comparison(
    cited: str, chain: list[Term], sides: list[Any], holds: bool, names: Names, calls: dict[Term, list[Any]]
) -> Reason:
    named = (part for term in chain[::2] for part in _outside_lambdas(term) if type(part) is str)
    values = {name: names[name] for name in named if name in names}
    for call, found in calls.items():
        if len(found) == 1:
            values[printed(call)] = found[0]
        elif 1 < len(found) <= MOST_TERMS:
            values[f"{printed(call)}, in turn"] = found
    words = [str(part) if n % 2 else printed(part) for n, part in enumerate(chain)]
    said = _sentence("The comparison", words, sides, holds)
    said = f"A hypothesis of {cited} is not met where it is cited. {said}" if cited else said
    return Reason(said, values | dict(zip(words[::2], sides, strict=False)))


def _outside_lambdas(term: Term) -> Iterator[Term]:
    """The parts of a term, each after its own."""
    if type(term) is tuple and term[0] not in ("lambda", "text", "number", "function"):
        for part in term[1:]:
            yield from _outside_lambdas(part)
    yield term


def _calls_in(comparison: Term) -> Iterator[Term]:
    for side in comparison[1::2]:
        for part in _outside_lambdas(side):
            if type(part) is tuple and part[0].replace(".", "").isidentifier() and part[0] not in (*_PLAIN, "negative"):
                yield part


def _sentence(subject: str, words: Sequence[str], sides: Sequence[Any], holds: bool) -> str:
    """`words` has the sides, and the relations between them. A chain stops at the first link that fails."""
    said = f"{subject} {' '.join(words)} is {str(holds).lower()}"
    if not all(map(_is_exact, sides)):
        return f"{said}."
    first, *rest = _cut([str(side) for side in sides])
    return f"{said}: it reads {first}{''.join(f' {r} {x}' for r, x in zip(words[1::2], rest, strict=False))}."


def _cut(numbers: list[str]) -> list[str]:
    """Long decimals keep six digits, or as many more as tell the sides apart."""

    def leading(text: str, digits: int) -> object:
        found = _NUMBER.fullmatch(text)
        return Context(digits, ROUND_DOWN).divide(Decimal(found[1]), Decimal(found[2] or 1)) if found else text

    for digits in (6, 12, 20):
        if len({leading(x, digits) for x in numbers}) == len(set(numbers)):
            return [f"{leading(x, digits)}…" if _LONG_DECIMAL.fullmatch(x) else x for x in numbers]
    return numbers


def _shown(values: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        text: x
        for text, x in values.items()
        if text not in arguments and _is_exact(x) and text != str(x) and not text.endswith("'")
    }


def _is_number(value: object) -> bool:
    return type(value) is int or (isinstance(value, Real) and not hasattr(value, "chances"))


def _is_exact(value: object) -> bool:
    if isinstance(value, Table):
        return _is_exact(list(value.values()))
    if isinstance(value, list | tuple):
        return all(map(_is_exact, value))
    return isinstance(value, Real | Distribution) or type(value) is int
