"""A lemma in one line: formulas of the sketch notation, compared for all numbers and on every distribution."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.formula import FUNCTIONS, STRUCTURE, parse
from verify.kernel.guard import Guard, current_guard, exactly
from verify.kernel.records import Exact, record
from verify.kernel.rules import Context
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.domains import distributions, rationals
from verify.theories.lemmas.lemma import AboutLemma, Lemma, assume
from verify.theories.lemmas.predicate import quantified
from verify.theories.lemmas.spaces import Space
from verify.theories.sketches.notation import Functionals, Statistics, named_functionals, obstacle_in

LAW = "Z"
_GREEK = "alpha|beta|gamma|delta|eps|epsilon|zeta|eta|theta|kappa|lam|mu|nu|xi|rho|sigma|tau|phi|chi|psi|omega"
VARIABLE = re.compile(rf"(?![ezπ]\Z)(?:[^\W\d_]|{_GREEK})(?:\d+|_[^\W_]+)?")
"""A letter, in English or Greek, perhaps with an index. It is too short to be a misspelt statistic."""


@record
class Inequality(AboutLemma, name="inequality"):
    text: str
    low: Exact | None = None
    high: Exact | None = None
    atoms: Annotated[int, Field(strict=True, ge=1)] | None = None
    assume: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, ...]:
        return self.text, *self.assume

    def domains(self, context: Context) -> dict[str, Space]:
        """The distribution, if a statistic of it is named, and then the variables."""
        parts = [part for text in self.texts for term, _ in parse(text) for part in subterms(term)]
        names = {part for part in parts if type(part) is str}
        variables = sorted(name for name in names if VARIABLE.fullmatch(name) and name not in context.functionals)
        names |= {part[0] for part in parts if type(part) is tuple and (part[0] not in FUNCTIONS or not part[1:])}
        numbers: dict[str, Space] = dict.fromkeys(variables, rationals())
        if names <= {*variables, *STRUCTURE, *Statistics.FORMS}:
            return numbers
        if LAW in variables:
            raise InvalidInput(f"{LAW} is the distribution. Write an expectation as E[z**2], with z for the value.")
        return {LAW: distributions(self.low, self.high, self.atoms), **numbers}

    def own(self, context: Context) -> Functionals:
        """The user's functionals that it names."""
        found = (named_functionals(text, context.functionals, list(self.domains(context))) for text in self.texts)
        return {name: functional for each in found for name, functional in each.items()}

    def lemma(self, context: Context) -> Lemma:
        hypotheses, conclusions, domains = conditions(self.assume), conditions([self.text]), self.domains(context)
        own = self.own(context)

        def inequality(**arguments: Any) -> bool:
            namespace = Statistics(arguments.get(LAW), own, arguments)  # type: ignore[arg-type]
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
        if type(term) is not tuple or term[0] not in ("compare", "and", "or", "not"):
            raise InvalidInput(f"{text!r} compares nothing. Write a comparison, such as '{text} <= 1'.")
    return [term for term, _ in found]


def every(namespace: Statistics, terms: list[Term]) -> bool:
    """One false condition decides, even if another has no value. So their order does not matter."""
    faults: list[Exception] = []
    for term in terms:
        outer = current_guard()
        try:
            with exactly(Guard(unverified=outer.unverified, max_items=outer.max_items, max_bits=outer.max_bits)):
                if not namespace.value(term, namespace.values):
                    return False
        except (Undefined, InvalidInput) as fault:
            faults.append(fault)
    if faults:
        raise min(faults, key=lambda fault: isinstance(fault, Undefined))
    return True
