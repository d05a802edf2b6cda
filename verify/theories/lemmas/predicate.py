"""What `for_all` and `exists` say: a formula, which is the whole theorem as data."""

import re
from typing import Any

from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.guard import Guard, exactly
from verify.kernel.records import AnyTerm, record
from verify.kernel.rules import Context, require
from verify.kernel.terms.evaluation import Closure, Evaluator
from verify.kernel.terms.printing import WORDS, Printer
from verify.kernel.terms.term import Term
from verify.theories.lemmas.citations import citation, with_citations
from verify.theories.lemmas.lemma import AboutLemma, Dependent, Lemma
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.lemmas.spaces import Space

_NOUN = re.compile(r"(?:every|all|each)\b.*?(?= (?:in|on|of|with|over) |$)")


@record
class Formula:
    variables: tuple[tuple[str, AnyTerm], ...]
    """Each with its domain, or with a lambda that gives the domain from earlier variables."""
    body: AnyTerm
    definitions: tuple[tuple[str, AnyTerm], ...] = ()
    cited: tuple[tuple[str, "Formula"], ...] = ()
    """The lemmas that it uses, by their claims' ids."""

    def __post_init__(self) -> None:
        for names in ((*self.variables, *self.definitions), self.cited):
            require(len(dict(names)) == len(names), "a formula defines a name twice.")
        try:
            self.text()
        except (LookupError, TypeError, ValueError) as error:
            raise error if isinstance(error, InvalidInput) else InvalidInput("a formula is malformed.") from None

    @property
    def printer(self) -> Printer:
        return Printer([self.body, *(term for _, term in (*self.variables, *self.definitions))])

    def expanded(self, is_known: bool = False) -> "Formula":
        """With each cited lemma written out where it is used. If `is_known`, its conclusion is a hypothesis there."""
        if not self.cited:
            return self
        citations = {name: formula.as_cited(is_known) for name, formula in self.cited}
        definitions = tuple((name, with_citations(term, citations)) for name, term in self.definitions)
        return Formula(self.variables, with_citations(self.body, citations), definitions)

    def as_cited(self, is_known: bool) -> Term:
        own = self.expanded()
        return citation(own.variables, own.body, own.definitions, is_known)

    def lemma(self, negated: bool = False, evaluator: Evaluator | None = None) -> Lemma:
        if self.cited:
            return self.expanded().lemma(negated, evaluator)
        evaluator = evaluator or Evaluator(FUNCTIONS)

        def domain(term: Term) -> Space | Dependent:
            found = evaluator.value(term, names)
            if isinstance(found, Closure):
                return Dependent(found.parameters, found, self._dependent(found.body))
            require(isinstance(found, Space), "a variable has no domain.")
            return found  # type: ignore[no-any-return]

        def formula(**arguments: Any) -> Any:
            given = names | arguments
            try:
                return evaluator.value(self.body, given)
            except Undefined as error:
                error.reassigned = tuple(name for name, x in given.items() if error.names.get(name, x) is not x)
                raise

        try:
            with exactly(Guard()):  # it limits the work
                names = evaluator.defined(self.definitions, {})
                return Lemma(formula, {name: domain(term) for name, term in self.variables}, negated)
        except InvalidInput:
            raise
        except Exception as error:
            raise InvalidInput(f"a definition or a domain has no value ({type(error).__name__}: {error}).") from None

    def text(self, negated: bool = False) -> str:
        printer = self.printer
        for name, term in self.variables:
            printer.name(name), printer.text(term)
        body = printer.text(self.body, WORDS)
        where = "".join(f"; where {printer.definition(*each)}" for each in self.definitions)
        where += "".join(f"; where {name!r} says ({formula.text()})" for name, formula in self.cited)
        return quantified(self.lemma(negated), body, printer) + where

    def _dependent(self, domain: Term) -> str:
        text = self.printer.text
        match domain:
            case ("rationals" | "integers" as kind, low, high) if not {low, high} & {None} and "=" not in text(domain):
                return f"every {'number' if kind == 'rationals' else 'integer'} in [{text(low)}, {text(high)}]"
        return f"every value in {text(domain)}"


def quantified(lemma: Lemma, body: str, printer: Printer | None = None) -> str:
    """As in "for every number x in [0, 1]: x*x <= x"."""
    parts = []
    for names, words in lemma.domains():
        shown = ", ".join(map(printer.name, names.split(", "))) if printer else names
        noun = _NOUN.match(words)
        words = f"{noun[0]} {shown}{words[noun.end() :]}" if noun else f"every {shown} from {words}"
        parts.append(f"for {re.sub('^(every|all|each)', 'some', words) if lemma.negated else words}")
    return f"{'; '.join(parts)}: {body}" if parts else body


@record
class Predicate(AboutLemma, name="predicate"):
    claim: str
    formula: Formula | None = None
    """None if the claim's function could not be read. The caller then hands that function to the checker."""

    def lemma(self, context: Context) -> Lemma:
        if self.formula:
            return self.formula.lemma(isinstance(self, Exists))
        require(self.claim in context.lemmas, f"it is about the function of {self.claim!r}. Give its file with --load.")
        found: Lemma = context.lemmas[self.claim]
        require(found.negated == isinstance(self, Exists), "`for_all` and `exists` have been exchanged since.")
        return found

    def __str__(self) -> str:
        if self.formula:
            return self.formula.text(isinstance(self, Exists))
        return f"the function of {self.claim} is true for {'some' if isinstance(self, Exists) else 'all its'} arguments"


@record
class Exists(Predicate, name="exists"):
    pass
