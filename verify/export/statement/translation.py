"""Evaluating a term on expressions, once for all its cases, under the user's own names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import partial
from typing import Any

from verify.export.statement import nodes, sequences
from verify.export.statement.laws import STATISTICS, Atoms, Law
from verify.export.statement.library import FUNCTIONS, iterable, relation
from verify.export.statement.nodes import Node, Unsupported, make, named
from verify.export.statement.sequences import Items, Lazy, Maybe
from verify.export.statement.tables import Name
from verify.export.statement.values import (
    Symbolic,
    Truth,
    captured,
    choose,
    condition,
    constant,
    emit,
    is_truth,
    require,
    resumed,
)
from verify.kernel import formula
from verify.kernel.real import real
from verify.kernel.terms.evaluation import Closure, Evaluator, Names, Stop, _bind, _last_assertions
from verify.kernel.terms.term import Term, subterms
from verify.theories.sketches.statistics import BUILT_IN

MAX_WORK = 300_000
LONG = 12
"""A longer range stays a loop in the statement."""


def with_name(name: str, value: Any) -> Any:
    if type(value) is Name and isinstance(value.index, Symbolic):
        return Name(with_name(name, value.index))
    if type(value) is Truth:
        return Truth(named(name, value.claim))
    if isinstance(value, Law):
        value = copy(value)
        value.term = named(name, value.term)
    return Symbolic(named(name, value.term)) if type(value) is Symbolic else value


def _naming(pattern: Term, value: Any, names: Names) -> Names:
    _bind(pattern, value, names)
    return names | {name: with_name(name, names[name]) for name in subterms(pattern) if type(name) is str}


class Translator(Evaluator):
    def __init__(self, use: Callable[..., None] | None = None, is_written_out: bool = False) -> None:
        """`use` cites a lemma. If `is_written_out`, no range of a known length stays a loop."""
        super().__init__({**FUNCTIONS, "range": self._range, **({"use": use} if use else {})})
        self.is_written_out, self.work, self.depth = is_written_out, 0, 0

    def value(self, term: Term, names: Names) -> Any:
        self.work += 1
        if self.work > MAX_WORK:
            raise Unsupported("its formula is too long to write out")
        return super().value(term, names)

    def free(self, name: str) -> Any:
        raise Unsupported(f"{name} is not in the prelude")

    def _range(self, *ends: Any) -> Any:
        if None in map(constant, ends):
            return sequences.counting(*ends)
        found = range(*(constant(end) or 0 for end in ends))
        return (
            sequences.counting(*ends) if found[sequences.MAX_WRITTEN_OUT if self.is_written_out else LONG :] else found
        )

    def defined(self, definitions: Iterable[tuple[str, Term]], names: Names) -> Names:
        names = {name: value for name, value in names.items() if name not in dict(definitions)}
        for name, term in definitions:
            names[name] = with_name(name, self.value(term, names))
        return names

    def _compare(self, term: Term, names: Names) -> Any:
        def links(left: Any, place: int) -> Any:
            found = relation(left, term[place], right := self.value(term[place + 1], names))
            if place + 2 == len(term):
                return found
            return choose(condition(found), lambda: links(right, place + 2), lambda: False)

        return links(self.value(term[1], names), 2)

    def _and(self, term: Term, names: Names) -> Any:
        first = self.value(term[1], names)
        if not term[2:]:
            return first
        cases = partial(self.value, (term[0], *term[2:]), names), lambda: term[0] == "or" if is_truth(first) else first
        return choose(condition(first), *(cases if term[0] == "and" else cases[::-1]))

    _or = _and

    def _if(self, term: Term, names: Names) -> Any:
        return choose(condition(self.value(term[1], names)), *(partial(self.value, each, names) for each in term[2:]))

    def _let(self, term: Term, names: Names) -> Any:
        _, pattern, definition, body = term
        if type(definition) is tuple and definition[0] == "lambda":
            return super()._let(term, names)
        return self.value(body, _naming(pattern, self.value(definition, names), dict(names)))

    def _assume(self, term: Term, names: Names) -> Any:
        require(term[0], condition(self.value(term[1], names)))
        return self.value(term[2], names)

    _assert = _assume

    def _lambda(self, term: Term, names: Names) -> Closure:
        return _Lambda(self, term, names)

    def _apply(self, term: Term, names: Names) -> Any:
        function = self.value(term[1], names)
        if type(term[1]) is str and isinstance(function, Closure):
            function = partial(self.helper, term[1], function)
        return self._called(function, term[2:], term, names)

    def helper(self, name: str, function: Closure, *given: Any, **options: Any) -> Any:
        """A call of the user's function, which the statement shows as a call of its definition."""
        self.depth += 1
        try:
            marked = [_marked(value, (self.depth, place)) for place, value in enumerate(given)]
            effects, found = captured(lambda: Closure.__call__(function, *marked, **options))
        finally:
            self.depth -= 1
        resumed(effects, found)
        has_claims = any(part.op == "require" and part.data in ("assume", "assert") for part in nodes.parts_of(effects))
        if not isinstance(found, Symbolic) or has_claims:
            return found
        terms = (value.dist if isinstance(value, Atoms) else getattr(value, "term", None) for value in marked)
        parameters = {
            term: nodes.variable(parameter, term.sort)
            for parameter, term in zip(function.parameters, terms, strict=False)
            if isinstance(term, Node) and type(parameter) is str
        }
        body = nodes.replaced(found.claim if type(found) is Truth else found.term, parameters)
        call = named(name, nodes.functions_of(list(parameters.values()), body))(*parameters)
        return Truth(call) if type(found) is Truth else Symbolic(call)

    def _each(self, term: Term, names: Names) -> Any:
        _, element, (_, pattern, source), *clauses = term

        def inner(item: Any) -> Any:
            own = _naming(pattern, item, dict(names))
            return self._filtered(element, clauses, own) if clauses else self.value(element, own)

        return sequences.mapped(iterable(self.value(source, names)), inner, nested=bool(clauses))

    def _filtered(self, element: Term, clauses: list[Term], names: Names) -> Any:
        """The items that the rest of a comprehension gives."""
        if clauses and clauses[0][0] == "for":
            return self._each(("each", element, *clauses), names)

        def parts() -> Iterator[Any]:
            if not clauses:
                yield self.value(element, names)
                return
            rest = Lazy(lambda: iter([Maybe(nodes.TRUE, self._filtered(element, clauses[1:], names))]))
            yield Maybe(condition(self.value(clauses[0][1], names)), rest)

        return Lazy(parts)

    def _fold(self, term: Term, names: Names) -> Any:
        _, pattern, start, target, source, step = term

        def run(body: Term, state: Any, item: Any) -> Any:
            return self.value(body, _naming(target, item, _naming(pattern, state, dict(names))))

        state, items = self.value(start, names), iterable(self.value(source, names))
        ending = _last_assertions(step, pattern, target) if isinstance(items, Items) else None
        found = sequences.folded(items, state, partial(run, step), ending and partial(run, ending))
        return found.value if type(found) is Stop else found


class _Lambda(Closure):
    """As an integrand or a key, it gives its parameter's name to the bound variable."""

    def __call__(self, *given: Any, **options: Any) -> Any:
        parameters = [each if type(each) is str else "" for each in self.parameters]
        renamed = (
            with_name(name, x) if name and type(x) is Symbolic and x.term.op == "variable" else x
            for name, x in zip([*parameters, *[""] * len(given)], given, strict=False)
        )
        return super().__call__(*renamed, **options)


def _marked(value: Any, place: tuple[int, int]) -> Any:
    """A number that can be found again in the result, whatever else has the same form."""
    if type(value) is Name and isinstance(value.index, Symbolic):
        return Name(_marked(value.index, place))
    if isinstance(value, Atoms):
        return Atoms(value.dist)
    return Symbolic(make("argument", value.term, data=place)) if type(value) is Symbolic else value


class LineTranslator(Translator):
    """The notation of one line, in which a name may be a statistic of the distribution."""

    def __init__(self, law: Law | None, own: Mapping[str, Any], is_written_out: bool = False) -> None:
        super().__init__(None, is_written_out)
        self.law, self.own = law, own

    def free(self, name: str) -> Any:
        """The checker computes a statistic once."""
        effects, value = captured(lambda: self.statistic(name))
        emit("once", effects)
        return resumed(effects.with_args(()), value)

    def statistic(self, name: str, *parameters: Any) -> Any:
        if name in self.own:
            function = self.own[name]
            return (partial(self.helper, name, function) if isinstance(function, Closure) else function)(
                self.law, *parameters
            )
        return STATISTICS[name](self.law, *parameters) if name in STATISTICS else super().free(name)

    def function(self, term: Term) -> Callable[..., Any]:
        name, *arguments = term
        if name == "range" or any(type(each) is tuple and each[0] == "each" for each in arguments):
            return self.functions[name]
        if name in (*BUILT_IN, *self.own) and name not in (
            *formula.STRUCTURE,
            *(formula.FUNCTIONS if arguments else ()),
        ):
            return partial(self.statistic, name)
        if name == "root":
            return lambda x, n: self.functions["**"](x, 1 / real(n))
        if name == "step":
            return lambda x: self.functions["indicator"](relation(x, ">", 0))
        name = {"max": "maximum", "min": "minimum"}.get(name, name)
        return self.functions[name] if name in self.functions else super().free(name)

    def call(self, term: Term, names: Names) -> Any:
        if term[0] == "E" and self.law:
            return self.law.expect(lambda z: self.value(term[1], names | {"z": z}))
        return super().call(term, names)
