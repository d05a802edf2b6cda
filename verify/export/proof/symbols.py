"""The term for which each of the checker's symbols stands, and formulas in those symbols."""

from collections.abc import Callable
from typing import Any, NamedTuple

from verify.export.proof.context import Context
from verify.export.proof.loops import replayed
from verify.export.proof.polynomials import INTEGRATED, NOUGHT, RING, Polynomial
from verify.export.proof.script import Stuck, Table
from verify.export.statement.effects import DEFINED, passes
from verify.export.statement.nodes import ONE, ZERO, Node, and_, compare, if_
from verify.export.statement.translation import LineTranslator
from verify.export.statement.unfolding import plain
from verify.export.statement.values import Symbolic, condition, explored, require, term_of
from verify.kernel.terms.evaluation import Names
from verify.kernel.terms.term import Term
from verify.theories.lemmas.polynomials import SYMBOLS

Pair = tuple[Any, Any]
"""A quotient of the checker's polynomials."""


class Symbol(NamedTuple):
    term: Node
    image: Polynomial
    at: Callable[..., Node] | None = None
    """The same entry or state, at other arguments."""
    steps: Node | None = None
    """For a state, the number of steps after which it is."""
    is_truth: bool = False


class Symbols:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.known: Table[int, Symbol] = context.table()

    def define(self, number: int, term: Node, *more: Any) -> None:
        above, below, _ = self.context.value(term)
        if not below.is_constant():
            raise Stuck("one of the checker's symbols is a quotient of others")
        self.known[number] = Symbol(term, above / below, *more)

    def image(self, p: Any) -> Polynomial:
        """Of one of the checker's polynomials."""
        if missing := [n for n, degree in enumerate(p.degrees()) if degree > 0 and n and n not in self.known]:
            raise Stuck(f"the checker's symbol {missing[0]} has no term in the statement")
        images = (self.known[n].image if n in self.known else NOUGHT for n in range(1, len(SYMBOLS)))
        return p.compose(INTEGRATED, *images, ctx=RING)

    def term(self, x: Pair) -> Node:
        return self.context.quotient(*map(self.image, x))

    def formula(
        self, term: Term, *variables: Node, is_replayed: bool = False, is_condition: bool = False
    ) -> tuple[Node, Node]:
        """A formula of a step, whose variables are _1, _2, ...; and the condition that it is defined."""
        translator = _StepTranslator(self, is_replayed)
        names = {f"_{n}": Symbolic(x) for n, x in enumerate(variables, 1)}
        effects, value = explored(lambda: translator.value(term, names))
        return plain(condition(value) if is_condition else term_of(value)), plain(passes(effects, {DEFINED}))


class _StepTranslator(LineTranslator):
    def __init__(self, symbols: Symbols, is_replayed: bool) -> None:
        super().__init__(None, {})
        self.symbols, self.is_replayed = symbols, is_replayed

    def free(self, name: str) -> Any:
        return Symbolic(self.symbols.known[int(name[1:])].term)

    def call(self, term: Term, names: Names) -> Any:
        if term[0] != "at":
            return super().call(term, names)
        _, _, at, steps, is_truth = self.symbols.known[int(term[1][1:])]
        given = [term_of(self.value(each, names)) for each in term[2:]]
        assert at
        if steps is None:
            return Symbolic(at(*given))
        require(DEFINED, and_(compare(given[0], ">=", ZERO), compare(given[0], "<=", steps)))
        state = replayed(at(*given)) if self.is_replayed else at(*given)
        return Symbolic(if_(compare(state, ">", ZERO), ONE, ZERO) if is_truth else state)
