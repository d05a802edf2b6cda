"""A statement as variables, hypotheses and effects; and the proposition that it is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any

from verify.export.statement import effects, nodes
from verify.export.statement.domains import DOMAINS, Domain, Functions, Numbers, TwinPairs
from verify.export.statement.effects import ASSERT, ASSUME, DEFINED, VALID, block
from verify.export.statement.library import relation
from verify.export.statement.nodes import Node, Unsupported, and_, implies
from verify.export.statement.translation import LineTranslator, Translator
from verify.export.statement.values import (
    NeedsCases,
    Symbolic,
    captured,
    condition,
    emit,
    explored,
    require,
    resumed,
    term_of,
)
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.formula import parse
from verify.kernel.rules import Context
from verify.kernel.terms.evaluation import Closure
from verify.kernel.terms.term import Term
from verify.theories.lemmas import spaces
from verify.theories.lemmas.big_o import FACTOR, BigO, _magnitude
from verify.theories.lemmas.inequality import LAW, Inequality, conditions
from verify.theories.lemmas.predicate import Formula

WITHOUT_PROVISOS = frozenset((ASSUME, ASSERT))
"""The kinds of conditions that a statement shows, if its proof finds the formula defined everywhere."""
WITH_PROVISOS = WITHOUT_PROVISOS | {DEFINED}
IN_FULL = WITH_PROVISOS | {VALID}
_POWER = "_p"


@dataclass
class Variable:
    name: str
    term: Node
    domain: Domain
    hypotheses: list[Node]
    checks: Node
    """The effects of testing that a value is in the domain, as the checker does where the lemma is cited."""


@dataclass
class Theorem:
    variables: list[Variable] = field(default_factory=list)
    effects: Node = field(default_factory=lambda: block(()))
    cited: dict[str, "Theorem"] = field(default_factory=dict)

    says_more: bool = False
    """Whether it says that a cited function is in its range everywhere. The formula says so only where it is read."""

    def conclusion(self, kinds: frozenset[str]) -> Node:
        return effects.never_false(self.effects.args, kinds)

    def body(self, kinds: frozenset[str]) -> Node:
        """The proposition, in its variables."""
        hypotheses = [each for variable in self.variables for each in variable.hypotheses]
        return reduce(lambda rest, each: implies(each, rest), reversed(hypotheses), self.conclusion(kinds))

    def example(self) -> Node:
        """That its variables meet every hypothesis, and make the formula true."""
        return and_(*(each for x in self.variables for each in x.hypotheses), effects.passes(self.effects, IN_FULL))

    def at(self, values: Mapping[str, Any]) -> dict[Node, Node]:
        """The term for each variable."""
        found: dict[Node, Node] = {}
        for variable in self.variables:
            found[variable.term] = nodes.replaced(variable.domain.term_for(values[variable.name]), found)
        return found

    def declare(self, name: str, domain: Domain) -> Any:
        is_natural = isinstance(domain, Numbers) and domain.low is not None and nodes.is_natural(term_of(domain.low))
        term = nodes.variable(name, domain.sort, is_natural)
        checks, hypotheses = captured(lambda: domain.hypotheses(term))
        self.variables.append(Variable(name, term, domain, hypotheses, checks))
        return domain.value(term)

    def use(self, name: str, *given: Any) -> None:
        """Its domains and hypotheses are to be shown here, and its conclusions are then known."""
        lemma = self.cited[name]
        terms = lemma.at({x.name: value for x, value in zip(lemma.variables, given, strict=True)})
        emit("cite", *terms.values(), data=name)
        for variable in lemma.variables:
            self.says_more |= lemma.says_more or (isinstance(variable.domain, Functions) and bool(variable.hypotheses))
            resumed(nodes.replaced(variable.checks, terms), None)
            require(ASSERT, nodes.replaced(and_(*variable.hypotheses), terms))
        resumed(nodes.replaced(effects.as_cited(lemma.effects), terms), None)


def _translated(build: Callable[[Theorem, bool], Callable[[], None]]) -> Theorem:
    """`build` declares the variables, and gives what evaluates the body. Long ranges stay loops if they can."""

    def attempt(is_written_out: bool) -> Theorem:
        theorem = Theorem()
        try:
            before, body = captured(partial(build, theorem, is_written_out))
            theorem.effects = block([*before.args, *explored(body)[0].args])
        except NeedsCases:
            raise Unsupported("the domain of a variable depends on a comparison") from None
        except RecursionError:
            raise Unsupported("it has a recursion whose depth is a variable") from None
        except (InvalidInput, Undecided, TypeError, AttributeError, LookupError, ValueError) as error:
            raise Unsupported(f"part of its formula has no counterpart in the prelude ({error})") from None
        return theorem

    try:
        return attempt(False)
    except Unsupported:
        return attempt(True)


def of_formula(formula: Formula) -> Theorem:
    cited = {name: of_formula(each) for name, each in formula.cited}

    def build(theorem: Theorem, is_written_out: bool) -> Callable[[], None]:
        theorem.cited, translator = cited, Translator(theorem.use, is_written_out)
        names, arguments = translator.defined(formula.definitions, {}), dict[str, Any]()
        for name, term in formula.variables:
            domain = translator.value(term, names)
            if isinstance(domain, Closure):
                domain = Closure.__call__(domain, *(arguments[need] for need in domain.parameters))
            arguments[name] = theorem.declare(name, domain)
            if isinstance(domain, TwinPairs):
                ours, theirs = (_sketch(domain, law) for law in arguments[name])
                require(ASSUME, and_(*(condition(relation(a, "==", b)) for a, b in zip(ours, theirs, strict=True))))
        return lambda: require(ASSERT, condition(translator.value(formula.body, names | arguments)))

    return _translated(build)


def _sketch(domain: TwinPairs, law: Any) -> list[Any]:
    translator = LineTranslator(law, domain.functionals)
    values = (translator.value(term, {}) for term, _ in parse(domain.sketch))
    return [x for value in values for x in (value if type(value) is tuple else (value,))]


def of_inequality(
    statement: Inequality,
    context: Context,
    definitions: Mapping[str, Term],
    conclusions: Sequence[Term] = (),
    constants: Mapping[str, Any] | None = None,
) -> Theorem:
    def build(theorem: Theorem, is_written_out: bool) -> Callable[[], None]:
        values = {name: theorem.declare(name, _domain(space)) for name, space in statement.domains(context).items()}
        own = {name: Translator().value(term, {}) for name, term in definitions.items()}
        translator = LineTranslator(values.get(LAW) if LAW in values else None, own, is_written_out)

        def state(kind: str, term: Term) -> None:
            require(kind, condition(translator.value(term, {**values, **(constants or {})})))

        def body() -> None:
            for term in conditions(statement.assume):
                state(ASSUME, term)
            *others, last = conclusions or conditions([statement.text])
            for term in others:  # one that is false decides, even if another has no value
                emit("aside", explored(partial(state, ASSERT, term))[0])
            state(ASSERT, last)

        return body

    return _translated(build)


def _domain(space: Any) -> Domain:
    if isinstance(space, spaces.Distributions):
        return DOMAINS["distributions"](space.low, space.high, space.max_atoms)
    return Numbers(space.low, space.high, isinstance(space, spaces.Integers))


def of_big_o(statement: BigO, context: Context, definitions: Mapping[str, Term]) -> tuple[Theorem, tuple[Node, Node]]:
    """With the variables for its constant, and for the power of its logarithm."""
    c, p = nodes.variable("c"), nodes.variable("p")
    sizes = [2, *(_magnitude(name) for name, space in statement.domains(context).items() if space.is_number)]
    logarithm = "log", reduce(lambda a, b: ("+", a, b), sizes)
    conclusions = statement.conclusions({"O": FACTOR, "O_tilde": ("*", FACTOR, ("**", logarithm, _POWER))})
    constants = {FACTOR: Symbolic(c), _POWER: Symbolic(p)}
    return of_inequality(statement, context, definitions, conclusions, constants), (c, p)
