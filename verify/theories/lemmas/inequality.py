"""A lemma in one line: formulas of the sketch notation, compared for all numbers and on every distribution."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field

from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.formula import FUNCTIONS, OVER_RANGES, STRUCTURE, free_parts, parse
from verify.kernel.guard import Guard, current_guard, exactly
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context
from verify.kernel.terms.term import Term
from verify.theories.lemmas import library
from verify.theories.lemmas.domains import distributions, integers, rationals
from verify.theories.lemmas.lemma import AboutLemma, Lemma, assume
from verify.theories.lemmas.predicate import quantified
from verify.theories.lemmas.spaces import Space
from verify.theories.lemmas.whole_numbers import ON_INTEGERS, assumed_ends, require_whole
from verify.theories.sketches.notation import Functionals, Statistics, named_functionals, obstacle_in

LAW = "Z"
_GREEK = "alpha|beta|gamma|delta|eps|epsilon|zeta|eta|theta|kappa|lam|mu|nu|xi|rho|sigma|tau|phi|chi|psi|omega"
VARIABLE = re.compile(rf"(?![ezπ]\Z)(?:[^\W\d_]|{_GREEK})(?:\d+|_[^\W_]+)?")
"""A letter, in English or Greek, perhaps with an index. It is too short to be a misspelt statistic."""
FROM_LIBRARY = {**dict.fromkeys(OVER_RANGES, 1), **ON_INTEGERS, "floor": 1, "ceil": 1, "//": 2, "%": 2}
"""The functions that mean here what they do in a lemma's Python, with the numbers of their arguments."""


class Notation(Statistics):
    """The sketch notation, with whole numbers and ranges."""

    def __init__(self, own: Functionals, arguments: Mapping[str, Any], functions: Functionals = library.FUNCTIONS):
        super().__init__(arguments.get(LAW), own, arguments)  # type: ignore[arg-type]
        self.own, self.library = own, functions

    def function(self, term: Term) -> Callable[..., Any]:
        name, *arguments = term
        if name == "range" or any(type(each) is tuple and each[0] == "each" for each in arguments):
            return self.library[name]
        if name in OVER_RANGES or name not in FROM_LIBRARY or name in self.own:
            return super().function(term)
        if len(arguments) != FROM_LIBRARY[name]:
            raise InvalidInput(f"{name} cannot take {len(arguments)} arguments.")
        return self.library[name]


@record
class Inequality(AboutLemma, name="inequality"):
    text: str
    low: Exact | None = None
    high: Exact | None = None
    atoms: Annotated[int, Field(strict=True, ge=1)] | None = None
    assume: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()
    """The variables that are whole numbers."""

    def to_json(self) -> dict[str, Any]:
        return {field: value for field, value in super().to_json().items() if value or field != "integers"}

    @property
    def texts(self) -> tuple[str, ...]:
        return self.text, *self.assume

    def domains(self, context: Context) -> dict[str, Space]:
        """The distribution, if a statistic of it is named, and then the variables."""
        parts = [part for text in self.texts for term, _ in parse(text) for part, _ in free_parts(term)]
        names = {part for part in parts if type(part) is str}
        variables = sorted(name for name in names if VARIABLE.fullmatch(name) and name not in context.functionals)
        names |= {part[0] for part in parts if type(part) is tuple and (part[0] not in FUNCTIONS or not part[1:])}
        called = FROM_LIBRARY.keys() - {"max", "min"}  # these two alone are statistics
        numbers: dict[str, Space] = dict.fromkeys(variables, rationals())
        for name, ends in assumed_ends(conditions(self.assume), self.integers).items():
            if name not in variables:
                raise InvalidInput(f"{name!r} is declared an integer, but is no variable of the statement.")
            numbers[name] = integers(*ends)
        if names <= {*variables, *STRUCTURE, *Statistics.FORMS, *(called - {*context.functionals})}:
            return numbers
        if LAW in variables:
            raise InvalidInput(f"{LAW} is the distribution. Write an expectation as E[z**2], with z for the value.")
        return {LAW: distributions(self.low, self.high, self.atoms), **numbers}

    def own(self, context: Context) -> Functionals:
        """The user's functionals that it names."""
        known = [*self.domains(context), *FROM_LIBRARY]
        found = (named_functionals(text, context.functionals, known) for text in self.texts)
        return {name: functional for each in found for name, functional in each.items()}

    def lemma(self, context: Context) -> Lemma:
        hypotheses, conclusions, domains = conditions(self.assume), conditions([self.text]), self.domains(context)
        own, functions = self.own(context), dict(library.FUNCTIONS)
        require_whole([*hypotheses, *conclusions], [name for name in domains if name not in self.integers])

        def inequality(**arguments: Any) -> bool:
            namespace = Notation(own, arguments, functions)
            assume(every(namespace, hypotheses))
            return every(namespace, conclusions)

        return Lemma(inequality, domains, obstacle=obstacle_in(own))

    def in_words(self, context: Context) -> str:
        body = " and ".join(text for _, text in parse(self.text))
        given = " and ".join(text for each in self.assume for _, text in parse(each))
        return quantified(Lemma(bool, self.domains(context)), f"if {given}, then {body}" if given else body)

    def __str__(self) -> str:
        return self.in_words(Context())


def conditions(texts: Iterable[str]) -> list[Term]:
    found = [entry for text in texts for entry in parse(text)]
    for term, text in found:
        if not _is_condition(term):
            raise InvalidInput(f"{text!r} compares nothing. Write a comparison, such as '{text} <= 1'.")
    return [term for term, _ in found]


def _is_condition(term: Term) -> bool:
    match term:
        case ("if", _, yes, no):
            return _is_condition(yes) and _is_condition(no)
        case ("all" | "any", ("each", element, *_)):
            return _is_condition(element)
    return type(term) is tuple and term[0] in ("compare", "and", "or", "not")


def every(namespace: Statistics, terms: list[Term]) -> bool:
    """One false condition decides, even if another has no value. So their order does not matter."""
    faults, terms = list[Exception](), list(terms)
    for term in terms:
        outer = current_guard()
        inner = Guard([], outer.unverified, outer.items, outer.max_items, outer.max_bits)
        try:
            with exactly(inner):
                if not namespace.value(term, namespace.values):
                    return False
        except (Undefined, InvalidInput) as fault:
            faults.append(fault)
            if term[0] == "compare" and len(term) > 4:  # each link of a chain is a condition
                terms += [("compare", *term[n : n + 3]) for n in range(3, len(term) - 1, 2)]
        finally:
            outer.items = inner.items
    if faults:
        raise min(faults, key=lambda fault: isinstance(fault, Undefined))
    return True
