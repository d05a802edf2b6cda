"""What a function takes from outside: constants, helpers and strategies. Each is read once, under the user's name."""

import ast
import functools
import inspect
import json
import math
import numbers
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from fractions import Fraction
from types import FunctionType
from typing import Any, NamedTuple

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.real import Constant, Real, differ, real
from verify.kernel.terms.evaluation import Evaluator
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term
from verify.reading import floats, records
from verify.reading.bindings import Place, assignment, is_steady, value_named
from verify.reading.citations import cited_formula
from verify.reading.expressions import Outside, is_partial_generator, may_give_generator
from verify.reading.origins import Origin, gives, may_hide_floats
from verify.reading.source import (
    Source,
    Unread,
    definition,
    enclosed_by,
    is_users_cached_function,
    is_users_function,
    seen_by,
    written_defaults,
)
from verify.reading.statements import RESERVED, STEP, Statements
from verify.reading.vocabulary import word_for
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.spaces import Twins
from verify.theories.lemmas.tables import Dynamics, Table
from verify.theories.lemmas.variables import RandomVariable
from verify.theories.mdps.infinity import Infinite
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.functional import Functional

MAX_ENTRIES = 10_000

Asserts = dict[tuple[str, int, int], str]
"""The test of each, by its file, line and column."""


class Call(NamedTuple):
    """How one of our strategies was made. Only the arguments that were written are here."""

    domain: str
    given: tuple[Any, ...]
    named: Mapping[str, Any]


class _NoTerm(Exception):
    """A value that a formula cannot hold, and why."""


class Definitions:
    def __init__(self, taken: Iterable[str] = (), has_arrays: bool = False, asserts: Asserts | None = None) -> None:
        self.asserts = asserts
        """If it is given, each `assert` is listed here, and has its number in its test."""
        self.has_arrays = has_arrays
        """Whether the formula may have arrays, whose rows and slices are views, and which change in place."""
        self.terms: dict[str, Term] = {}
        """Each comes after the constants that it needs."""
        self.cited: dict[str, tuple[Any, Formula]] = {}
        """The claims that it uses, with their formulas, by their ids."""
        self.clash = ""
        """Why it cannot be read if it has distributions or tables: a record's attribute has the name of theirs."""
        self.early = ""
        """Why it cannot be read if it asserts in a loop or a helper: a generator is computed before it is used."""
        self.met_late: type | None = None
        """A record that was met after one of its attributes had been taken for ours."""
        self._taken, self._names = {*taken, *RESERVED}, dict[tuple[str, int], tuple[str, object]]()
        self._uses: dict[int, Mapping[int | str, float]] = {}
        self._members: dict[str, Any] = {}
        """What each attribute means. A term has no classes, so it means the same throughout a formula."""

    def closed(self, term: Term) -> Term:
        return ("where", term, *self.terms.items()) if self.terms else term

    def conclusion(self, test: Term, source: Source, node: ast.Assert) -> Term:
        if self.asserts is None:
            return test
        self.asserts.setdefault(place := (source.file, node.lineno, node.col_offset), printed(test))
        return "let", STEP, list(self.asserts).index(place), test

    def cite(self, lemma: Any) -> Term:
        try:
            formula = cited_formula(lemma, anew=True)
        except InvalidInput as error:
            raise Unread(str(error).rstrip(".")) from None
        if self.cited.setdefault(lemma.id, (lemma, formula))[1] != formula:
            raise Unread(f"it cites two lemmas with the id {lemma.id}")
        return "text", lemma.id

    def is_data(self, value: object) -> bool:
        return (
            isinstance(value, Real | Distribution | Mapping | Twins | str)
            or type(value) in (list, tuple)
            or floats.is_array(value)
        )

    def uses_of(self, function: object) -> Mapping[int | str, float]:
        return self._uses.get(id(function), {})

    def member(self, name: str, is_ours: bool, visible: Iterable[Any]) -> Any:
        """The key, method or property that an attribute of a user's record stands for, or else None."""
        if name not in self._members and not is_ours:
            kinds = dict.fromkeys(value if isinstance(value, type) else type(value) for value in visible)
            found = (records.members_of(kind).get(name) for kind in kinds if records.fields_of(kind))
            self._members[name] = next((member for member in found if member is not None), None)
        return self._members.setdefault(name, None)

    def name_for(self, outside: Outside, source: Source, node: ast.expr) -> Term:
        name, value = outside
        if word := word_for(value):
            return word
        if isinstance(strategy := getattr(value, "domain", None), str) and strategy != "twins" and callable(value):
            return "function", strategy
        try:
            if (word := _named_constant(value)) and self.quoted(value, Origin.of(name, source, node.lineno)) == word:
                return word
            return self._defined(name, value, source, node.lineno)
        except _NoTerm as reason:
            Statements(self, source).refuse(node, str(reason))

    def function(self, function: FunctionType, otherwise: Term = None, owned: Collection[str] = ()) -> Term:
        """A user's function as a lambda. `otherwise` is its value if it returns none."""
        source, node = definition(function)
        code, enclosed = function.__code__, enclosed_by(function)
        reader = Statements(self, source := source.seeing(seen_by(function)), enclosed)
        given = dict(zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False))
        written = written_defaults(node.args)
        try:
            defaults = {
                name: self.quoted(value, Origin(source, [Place(source, written.get(name))]))
                for name, value in (given | (function.__kwdefaults__ or {})).items()
            }
        except _NoTerm as reason:
            reader.refuse(node, f"has a default that {reason}")
        term = reader.function(node, defaults=defaults, otherwise=otherwise, owned=owned)
        self._uses[id(function)] = reader.uses
        return term

    def constant(self, value: object, origin: Origin, what: str) -> Term:
        with explained(what):
            return self.quoted(value, origin)

    def quoted(self, value: Any, origin: Origin) -> Term:
        def each(entries: Iterable[Any]) -> list[Term]:
            if len(listed := list(entries)) > MAX_ENTRIES:
                raise _NoTerm(f"has more than {MAX_ENTRIES:,} entries")
            return [self.quoted(entry, origin) for entry in listed]

        def called(head: Term, given: Iterable[Any], named: Mapping[str, Any]) -> Term:
            return *head, *each(given), *(("=", key, self.quoted(v, origin)) for key, v in named.items())

        match value:
            case float():
                return self._float(value, origin)
            case _ if word := word_for(value) or _named_constant(value):
                return word
            case None | bool():
                return value
            case str():
                return "text", str(value)
            case numbers.Rational() | Decimal():
                return self._rational(value, origin)
            case Constant():
                return value.rebuilt(lambda x: _Recipe(self._rational(exact(x), origin))).raw
            case _ if isinstance(value, Array) or (floats.is_array(value) and value.size <= MAX_ENTRIES):
                return "np.array", self.quoted(value.tolist(), origin)
            case MDP() | Dynamics() | RandomVariable() | Twins():
                return "decoded", ("text", json.dumps(encode(value)))
            case Distribution():
                return "Distribution", ("dict", ("list", *each(value.atoms)))
            case Table():
                return "Table", ("dict", ("list", *each(value.items())))
            case range():
                return "range", value.start, value.stop, value.step
            case _ if type(value) in (list, tuple):
                return type(value).__name__, *each(value)
            case _ if type(value) is dict:
                return "dict", ("list", *each(value.items()))
            case set() | frozenset():
                return "set", ("list", *sorted(each(value), key=repr))
            case _ if fields := records.fields_of(type(value)):
                self.learn(type(value))
                entries = {name: self.quoted(getattr(value, name), origin.field(name)) for name in fields}
                return records.instance(type(value), entries)
            case type() if fields := records.fields_of(value):
                self.learn(value)
                parameters = (
                    x.name if x.default is x.empty else ("=", x.name, self.quoted(x.default, origin.field(x.name)))
                    for x in inspect.signature(value).parameters.values()
                )
                return "lambda", tuple(parameters), records.instance(value, {name: name for name in fields})
            case _ if is_partial_generator(self, value):
                raise _NoTerm("may be undefined past the items that are read")
            case functools.partial():
                return called(["partial"], (value.func, *value.args), value.keywords)
            case Functional() if value.obstacle:
                return "functional", self.function(value.function) if is_users_function(value.function) else each(
                    [value.function]
                )[0]
            case _ if isinstance(call := getattr(value, "call", None), Call):
                return called([call.domain], call.given, call.named)
            case _ if is_users_function(helper := _unwrapped(value)):
                return self._defined(helper.__name__.strip("<>").replace("lambda", "function"), value, origin.source)
        raise _NoTerm("is not read as mathematics")

    def written_as(self, name: str, value: object, source: Source) -> Term | None:
        """The expression that gave a global its value, if Python may have rounded it. It is read exactly."""
        place = assignment(name, source) if value_named(name, source.bare) is value else None
        if place and may_hide_floats(place, value) and is_steady(place):
            with suppress(Unread):
                Definitions().term_at(place)  # it is run again only without side effects
                if gives(place.node, place.source, value):
                    return self.term_at(place)
        return None

    def term_at(self, place: Place) -> Term:
        return Statements(self, place.source, place.source.variables).term(place.node)

    def named(self, name: str, value: object, source: Source, line: int) -> Term:
        """A constant that the code at this line calls by this name."""
        term = self.written_as(name, value, source)
        return self.quoted(value, Origin.of(name, source, line)) if term is None else term

    def learn(self, kind: type) -> None:
        """From now on, the attributes of this record mean its own."""
        for name, member in records.members_of(kind).items():
            if self._members.setdefault(name, member) != member:
                self.met_late = kind if self._members[name] is None else None
                raise _NoTerm(f"has an attribute {name}, which has another meaning in this formula")

    def _defined(self, name: str, value: object, source: Source, line: int = 0) -> str:
        if (name, id(value)) not in self._names:
            label = name.replace("['", ".").removesuffix("']")  # a formula's names have no brackets
            while label in self._taken:
                label += "'"
            self._taken.add(label)
            self._names[name, id(value)] = label, value
            try:
                self.terms[label] = self._helper(value) or self.named(name, value, source, line)
            except (_NoTerm, Unread):
                del self._names[name, id(value)]
                raise
        return self._names[name, id(value)][0]

    def _helper(self, value: object) -> Term | None:
        if not is_users_function(helper := _unwrapped(value)):
            return None
        term = self.function(helper)
        if helper is not value and may_give_generator(term, self.terms):
            raise _NoTerm("may keep a used-up generator in its cache")
        return term

    def _rational(self, value: Any, origin: Origin) -> Term:
        if floats.is_rounded_decimal(value):
            raise _NoTerm(f"is the rounded decimal {value}. Compute it with Fraction")
        if (near := floats.rounded_from(value)) and (found := _one_meaning(near, origin.giving(near))):
            return self.term_at(found[0])
        for place in origin.giving(value if isinstance(value, int) else exact(value)):
            if (found := _one_meaning(value, [place])) and differ(found[1], real(value)):
                raise _NoTerm(f"was rounded by floats in {place} to {value}. Compute it with Fraction")
        return number(exact(value))

    def _float(self, value: float, origin: Origin) -> Term:
        if math.isnan(value):
            raise _NoTerm("is not a number")
        word, is_short = _named_constant(value), floats.is_short(value)
        found = _one_meaning(value, origin.giving(value))
        if is_short and (place := origin.hiding(value, is_read=bool(found))):
            raise _NoTerm(f"is a float that {place} may have rounded. Compute it with Fraction")
        if word and (not found or isinstance(found[1], Infinite)):
            return word
        guess = None if found else _one_meaning(value, origin.elsewhere(value))
        if guess and is_short and differ(guess[1], real(value)):  # that may be a coincidence
            raise _NoTerm(f"is a float that {guess[0]} may have rounded. Compute it with Fraction")
        if found := found or guess:
            return self.term_at(found[0])
        if not is_short:
            raise _NoTerm(f"is the rounded float {value}. Compute it with Fraction, and verify's exp, log and sqrt")
        return number(exact(value))


def _one_meaning(value: float, places: Iterable[Place]) -> tuple[Place, Real] | None:
    """The first of the expressions that give a float, and the exact value of them all."""
    found = []
    for place in places:
        with suppress(Unread, ArithmeticError, RecursionError):
            found.append((place, real(value_at(place))))
    for place, x in found[1:]:
        first, y = found[0]
        if type(x) is not type(y) if Infinite in (type(x), type(y)) else differ(x, y):
            raise _NoTerm(f"is the float {value}, which may be {ast.unparse(first.node)} or {ast.unparse(place.node)}")
    return found[0] if found else None


@contextmanager
def explained(what: str) -> Iterator[None]:
    try:
        yield
    except _NoTerm as reason:
        raise Unread(f"{what} {reason}") from None


def value_of(read: Any) -> Any:
    """The exact value of the term that `read` makes, given somewhere to put its definitions."""
    definitions = Definitions()
    return Evaluator(FUNCTIONS).value(definitions.closed(read(definitions)), {})


def value_at(place: Place) -> Any:
    return value_of(lambda definitions: definitions.term_at(place))


def number(value: Fraction) -> Term:
    return value.numerator if value.denominator == 1 else ("number", str(value))


def _named_constant(value: object) -> Term | None:
    if isinstance(value, float) and value == math.e:
        return "exp", 1
    if isinstance(value, Infinite) or (isinstance(value, float) and math.isinf(value)):
        return ("infinity",) if value > 0 else ("negative", ("infinity",))
    return None


def _unwrapped(value: Any) -> Any:
    """A cache changes nothing about a function that has no side effects, unless it keeps a generator."""
    return value.__wrapped__ if is_users_cached_function(value) else value


class _Recipe(NamedTuple):
    """Follows the recipe of an irrational constant, to write it down."""

    raw: Term

    def plus(self, other: "_Recipe") -> "_Recipe":
        return _Recipe(("+", self.raw, other.raw))

    def times(self, other: "_Recipe") -> "_Recipe":
        return _Recipe(("*", self.raw, other.raw))

    def power(self, n: int) -> "_Recipe":
        return _Recipe(("**", self.raw, n))

    def radical(self, n: int) -> "_Recipe":
        return _Recipe(("sqrt", self.raw) if n == 2 else ("**", self.raw, ("/", 1, n)))

    def apply(self, name: str) -> "_Recipe":
        return _Recipe((name, self.raw))
