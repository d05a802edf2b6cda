"""What a variable ranges over: its type, its hypotheses, its value in a formula, and the term for a given member."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from verify.export.statement import nodes
from verify.export.statement.laws import Atoms, Law, Pointwise, Weighted
from verify.export.statement.nodes import (
    PROP,
    TRUE,
    ZERO,
    Node,
    R,
    Sort,
    Unsupported,
    and_,
    compare,
    function_sort,
    integer,
    lambda_,
    make,
    table_of,
    whole,
)
from verify.export.statement.sequences import Items, mapped, quantified, quoted, reduced
from verify.export.statement.tables import Indexed, Name, names
from verify.export.statement.values import (
    Symbolic,
    as_truth,
    compared,
    condition,
    constant,
    explored,
    is_scalar,
    term_of,
)
from verify.kernel.real import real
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.spaces import Twins
from verify.theories.mdps.infinity import Infinite


class Domain:
    sort: Sort = R

    def value(self, term: Node) -> Any:
        raise NotImplementedError

    def hypotheses(self, term: Node) -> list[Node]:
        raise NotImplementedError

    def term_for(self, value: Any) -> Node:
        """Of a counterexample, or of an argument of a cited lemma."""
        raise NotImplementedError


def _each(count: Any, claims: Callable[[Node], list[Node]]) -> Node:
    return condition(quantified(True, Items(count, lambda k: as_truth(and_(*claims(term_of(k)))))))


def _sum_to_one(count: Any, chance: Callable[[Node], Node]) -> Node:
    return compared(reduced("sum", Items(count, lambda k: Symbolic(chance(term_of(k))))), "==", 1)


def _sized(size: Node, least: Any, most: Any) -> list[Node]:
    return (
        [compare(size, "==", term_of(most))] if _is_fixed(least, most) else Numbers(least, most, True).hypotheses(size)
    )


def _is_fixed(least: Any, most: Any) -> bool:
    return most is not None and term_of(least) is term_of(most)


@dataclass
class Numbers(Domain):
    low: Any = None
    high: Any = None
    is_whole: bool = False
    relations: tuple[str, str] = ("<=", "<=")

    def value(self, term: Node) -> Any:
        return Symbolic(term)

    def hypotheses(self, term: Node) -> list[Node]:
        above = [] if self.low is None else [compare(term_of(self.low), self.relations[0], term)]
        below = [] if self.high is None else [compare(term, self.relations[1], term_of(self.high))]
        return [*[whole(term)] * self.is_whole, *above, *below]

    def term_for(self, value: Any) -> Node:
        return term_of(value)


@dataclass
class Choices(Numbers):
    values: Sequence[Any] = ()

    def hypotheses(self, term: Node) -> list[Node]:
        if not all(map(is_scalar, self.values)):
            raise Unsupported("a variable chooses among texts or distributions")
        return [nodes.or_(*(compare(term, "==", term_of(x)) for x in self.values))]


@dataclass
class Distributions(Domain):
    low: Any = None
    high: Any = None
    most: Any = None
    sort = "distribution"

    def value(self, term: Node) -> Any:
        return Atoms(term)

    def hypotheses(self, term: Node) -> list[Node]:
        found = [make("is_distribution", term, sort=PROP)]
        found += [] if self.low is None else [compared(self.low, "<=", Atoms(term).min)]
        found += [] if self.high is None else [compared(Atoms(term).max, "<=", self.high)]
        return found + ([] if self.most is None else [compare(nodes.field("n_atoms", term), "<=", term_of(self.most))])

    def term_for(self, value: Any) -> Node:
        if isinstance(value, Atoms):
            return value.dist
        if isinstance(value, Law) and not getattr(value, "known", None):
            raise Unsupported("it cites a lemma at a shifted or a mixed law")
        columns = (table_of([term_of(x) for x in column]) for column in zip(*value.atoms, strict=True))
        return make("atoms", integer(len(value.atoms)), *columns, sort=self.sort)


@dataclass
class Tuples(Domain):
    entries: Sequence[Domain]
    kind: Callable[..., Any] = tuple

    def __post_init__(self) -> None:
        self.sort = nodes.tuple_of([nodes.variable("", each.sort) for each in self.entries]).sort

    def parts(self, term: Node) -> list[tuple[Domain, Node]]:
        return list(zip(self.entries, nodes.entries_of(term, len(self.entries)), strict=True))

    def value(self, term: Node) -> Any:
        return self.kind(domain.value(part) for domain, part in self.parts(term))

    def hypotheses(self, term: Node) -> list[Node]:
        return [each for domain, part in self.parts(term) for each in domain.hypotheses(part)]

    def term_for(self, value: Any) -> Node:
        return nodes.tuple_of([domain.term_for(x) for domain, x in zip(self.entries, value, strict=True)])


@dataclass
class TwinPairs(Tuples):
    """That their sketches are equal is the formula's first hypothesis."""

    sketch: str = ""
    functionals: dict[str, Any] = field(default_factory=dict)

    def hypotheses(self, term: Node) -> list[Node]:
        p, q = self.value(term)

        def differs(z: Any) -> Any:
            ours, theirs = (law.expect(lambda x: as_truth(compared(x, "==", z))) for law in (p, q))
            return as_truth(compared(ours, "!=", theirs))

        return [*super().hypotheses(term), condition(quantified(False, mapped(p.support, differs)))]


@dataclass
class Lists(Domain):
    entry: Domain
    least: Any = 0
    most: Any = None
    kind: str = "list"
    """Or "chances", "mixture", "grid" or "table"."""

    def __post_init__(self) -> None:
        self.sort = "sequence", self.entry.sort

    def count(self, term: Node) -> Any:
        return self.most if _is_fixed(self.least, self.most) else Symbolic(nodes.field("len", term))

    def value(self, term: Node) -> Any:
        def entry(k: Any) -> Any:
            return self.entry.value(nodes.field("item", term)(term_of(k)))

        if self.kind == "table":
            return Indexed((self.count(term),), entry, term)
        items = (Weighted if self.kind == "mixture" else Items)(self.count(term), entry)
        items.term = term
        return items

    def hypotheses(self, term: Node) -> list[Node]:
        n, item = self.count(term), nodes.field("item", term)
        found = _sized(nodes.field("len", term), self.least, self.most)
        found.append(_each(n, lambda k: self.entry.hypotheses(item(k))))
        if self.kind in ("chances", "mixture"):
            found.append(_sum_to_one(n, item if self.kind == "chances" else lambda k: make("fst", item(k))))
        if self.kind == "grid":
            found.append(_each(n - 1, lambda k: [compare(item(k), "<", item(k + nodes.ONE))]))
        return [each for each in found if each is not TRUE]

    def term_for(self, value: Any) -> Node:
        if isinstance(value, Items):
            if value.term and value.term.sort == self.sort:
                return value.term
            item = quoted(lambda k: self.entry.term_for(value.entry(k)))
            return make("listing", term_of(value.length), item, sort=self.sort)
        entries = [self.entry.term_for(x) for x in (value.values() if self.kind == "table" else value)]
        return make("listing", integer(len(entries)), table_of(entries or [_any(self.entry.sort)]), sort=self.sort)


def _any(sort: Sort) -> Node:
    """Something of this sort, for the entries of an empty list."""
    match sort:
        case "->", _, value:
            return lambda_(lambda _: _any(value))
        case "*", first, second:
            return nodes.tuple_of([_any(first), _any(second)])
        case "sequence", entry:
            return make("listing", ZERO, _any(("->", R, entry)), sort=sort)
        case "distribution":
            return make("atoms", ZERO, *[_any(function_sort(1))] * 2, sort=sort)
    return ZERO


class Unknown:
    """A variable that is a function, perhaps with its first arguments given."""

    def __init__(self, term: Node) -> None:
        self.term = term

    def __call__(self, *given: Any) -> Symbolic:
        if (found := self.term(*map(term_of, given))).sort != R:
            raise Unsupported("a function is given too few arguments")
        return Symbolic(found)


@dataclass
class Functions(Domain):
    values: Numbers
    arity: int

    def __post_init__(self) -> None:
        self.sort = function_sort(self.arity)

    def value(self, term: Node) -> Any:
        return Unknown(term)

    def hypotheses(self, term: Node) -> list[Node]:
        if term.sort == R:
            return self.values.hypotheses(term)
        found = nodes.for_all(lambda_(lambda x: and_(*self.hypotheses(term(x))), "x"))
        return [] if found is TRUE else [found]

    def term_for(self, value: Any) -> Node:
        if isinstance(value, Unknown) and value.term.sort == self.sort:
            return value.term
        xs = [nodes.variable("x") for _ in range(self.arity)]
        if isinstance(value, Function):
            found = term_of(value.default)
            for point, y in value.table.items():
                here = and_(*(compare(x, "==", term_of(c)) for x, c in zip(xs, point, strict=True)))
                found = nodes.if_(here, term_of(y), found)
            return nodes.functions_of(xs, found)
        effects, y = explored(lambda: value(*map(Symbolic, xs)))
        if any(part.op in ("require", "loop") and part.data != "valid" for part in nodes.parts_of(effects)):
            raise Unsupported("a cited lemma is given a function that has loops or conditions of its own")
        return nodes.functions_of(xs, term_of(y))


@dataclass
class Tables(Domain):
    """A function of indices below these sizes: a "table", a "policy" or one of its rows, an "array" or a "variable"."""

    sizes: Sequence[Any]
    entry: Domain
    kind: str = "table"
    chances: Any = None
    """The sample space of a random variable."""

    def __post_init__(self) -> None:
        self.sort = function_sort(len(self.sizes), self.entry.sort)

    def value(self, term: Node) -> Any:
        def entry(*indices: Any) -> Any:
            return self.entry.value(term(*map(term_of, indices)))

        if self.kind == "array":
            return Array(tuple(self.sizes), map(Symbolic, self.entries(term)))
        if self.kind == "variable":
            return Pointwise(self.chances, Items(self.sizes[0], entry), term)
        return Indexed(tuple(self.sizes), entry, term)

    def entries(self, term: Node) -> list[Node]:
        """Of an array, row by row."""
        found = [term]
        for size in self.sizes:
            found = [row(integer(k)) for row in found for k in range(size)]
        return found

    def hypotheses(self, term: Node) -> list[Node]:
        if self.kind == "array":
            return [each for x in self.entries(term) for each in self.entry.hypotheses(x)]
        inner = Tables(self.sizes[1:], self.entry) if self.sizes[1:] else self.entry
        found = [_each(self.sizes[0], lambda k: inner.hypotheses(term(k)))]
        found += [_sum_to_one(self.sizes[0], term)] if self.kind == "row" else []
        return [each for each in found if each is not TRUE]

    def term_for(self, value: Any) -> Node:
        given = value.entries if self.kind == "array" else value.values if self.kind == "variable" else value.values()
        terms = [self.entry.term_for(x) for x in given]
        if not self.sizes[1:]:
            return table_of(terms)
        width = self.sizes[1] if self.kind == "array" else len(value.actions(value.states[0]))
        return table_of([table_of(terms[n : n + width]) for n in range(0, len(terms), width)])


@dataclass
class ZeroOrOne(Numbers):
    def hypotheses(self, term: Node) -> list[Node]:
        return [compare(ZERO, "<=", term), compare(term * (nodes.ONE - term), "==", ZERO)]


@dataclass
class Dynamics(Domain):
    states: Any
    actions: Any
    rewards: Numbers
    sort = "dynamics"

    def sizes(self, term: Node) -> tuple[Any, ...]:
        given = zip((self.states, self.actions), ("n_states", "n_actions"), strict=True)
        return tuple(Symbolic(nodes.field(name, term)) if size is None else size for size, name in given)

    def value(self, term: Node) -> Any:
        def moves(s: Any, a: Any) -> Any:
            def move(after: Name) -> tuple[Any, ...]:
                place = term_of(s), term_of(a), after.term
                return *(Symbolic(nodes.field(name, term)(*place)) for name in ("chance_of", "reward_of")), after

            return mapped(names(self.sizes(term)[0]), move)

        return Indexed(self.sizes(term), moves, term)

    def hypotheses(self, term: Node) -> list[Node]:
        (states, actions), given = self.sizes(term), ((self.states, "n_states"), (self.actions, "n_actions"))
        found = [each for size, name in given for each in _sized(nodes.field(name, term), size or 1, size)]
        found += Tables((states, actions), Tables((states,), Numbers(0), "row")).hypotheses(
            nodes.field("chance_of", term)
        )
        return found + Tables((states, actions, states), self.rewards).hypotheses(nodes.field("reward_of", term))

    def term_for(self, value: Any) -> Node:
        def column(n: int) -> Node:
            rows = ([[term_of(move[n]) for move in value[s, a]] for a in value.actions(s)] for s in value.states)
            return table_of([table_of([table_of(each) for each in row]) for row in rows])

        sizes = len(value.states), len(value.actions(value.states[0]))
        return make("moves", *map(integer, sizes), column(0), column(1), sort=self.sort)


def _end(bound: Any) -> Any:
    return None if bound is None or isinstance(bound, Infinite) else real(bound)


def _numbers(low: Any = None, high: Any = None) -> Numbers:
    return Numbers(_end(low), _end(high))


def _size(given: Any) -> int:
    if (n := constant(given)) is None:
        raise Unsupported("the dimension of an array is a variable")
    return n


def _sizes(states: Any, actions: Any) -> tuple[Any, ...]:
    if isinstance(states, Indexed):
        return states.sizes
    if isinstance(states, list | tuple) and [str(s) for s in states] == [str(n) for n in range(len(states))]:
        states = len(states)
    states = states.count if isinstance(states, Items) else states
    if not is_scalar(states):
        raise Unsupported("a table or a policy has named states, or a size of its own")
    return (states,) if actions is None else (states, actions)


def _tables(entries: Domain, states: Any = None, actions: Any = None) -> Domain:
    return Lists(entries, 1, None, "table") if states is actions is None else Tables(_sizes(states, actions), entries)


def _policies(states: Any = None, actions: Any = None, deterministic: bool = False) -> Domain:
    if len(sizes := _sizes(states, actions)) < 2:
        raise Unsupported("a policy has a size of its own")
    return Tables(sizes[:1], Tables(sizes[1:], ZeroOrOne() if deterministic else Numbers(0), "row"), "policy")


def _dynamics(states: Any = None, actions: Any = None, low: Any = None, high: Any = None, rewards: int = 1) -> Domain:
    if rewards != 1:
        raise Unsupported("its rewards are random")
    return Dynamics(states, actions, _numbers(low, high))


def _variables(chances: Any, values: Numbers) -> Domain:
    if not isinstance(chances, Items):
        raise Unsupported("its sample space is a constant")
    return Tables((chances.count,), values, "variable", chances)


_POSITIVE = Numbers(0, None, relations=("<", "<"))
DOMAINS: dict[str, Callable[..., Domain]] = {
    "rationals": _numbers,
    "integers": lambda low=None, high=None: Numbers(_end(low), _end(high), True),
    "levels": lambda: Numbers(0, 1, relations=("<", "<")),
    "discounts": lambda: Numbers(0, 1, relations=("<=", "<")),
    "choices": lambda *values: Choices(values=values),
    "distributions": lambda low=None, high=None, max_atoms=None: Distributions(_end(low), _end(high), max_atoms),
    "mixtures": lambda max_components=None, components=None: Lists(
        Tuples((_POSITIVE, components or Distributions())), 1, max_components, "mixture"
    ),
    "twins": lambda sketch, /, **own: TwinPairs([Distributions()] * 2, lambda laws: Twins(*laws), sketch, own),
    "lists": lambda entries, min_size=0, max_size=None: Lists(entries, 0 if min_size is None else min_size, max_size),
    "tuples": lambda *entries: Tuples(entries),
    "functions": lambda low=None, high=None, arity=1: Functions(_numbers(low, high), _size(arity)),
    "vectors": lambda dimension, low=None, high=None: Tables((_size(dimension),), _numbers(low, high), "array"),
    "matrices": lambda rows, columns, low=None, high=None: Tables(
        (_size(rows), _size(columns)), _numbers(low, high), "array"
    ),
    "grids": lambda low=None, high=None, max_points=None: Lists(_numbers(low, high), 2, max_points, "grid"),
    "dynamics": _dynamics,
    "policies": _policies,
    "tables": _tables,
    "sample_spaces": lambda max_outcomes=None: Lists(_POSITIVE, 1, max_outcomes, "chances"),
    "variables": lambda sample_space, low=None, high=None: _variables(sample_space, _numbers(low, high)),
    "events": lambda sample_space: _variables(sample_space, Numbers(0, 1, True)),
}
