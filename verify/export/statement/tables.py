"""Tables over states and actions, and the Bellman operators on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, NoReturn

from verify.export.statement.effects import VALID
from verify.export.statement.laws import Law, as_law, mean, mixture
from verify.export.statement.nodes import Node, Unsupported, and_
from verify.export.statement.sequences import Items, best, listed, mapped, nth
from verify.export.statement.values import compared, constant, decided, is_scalar, merge, require, term_of
from verify.kernel.real import real
from verify.theories.lemmas.tables import Table

Sizes = tuple[Any, ...]
"""The number of states, and that of actions if the keys are pairs."""


class Name:
    """A state or an action. In a formula it is the digits of its index, and so no number."""

    def __init__(self, index: Any) -> None:
        self.index = index

    @property
    def term(self) -> Node:
        return term_of(self.index)

    def merged(self, test: Node, other: Name) -> Name:
        return Name(merge(test, self.index, other.index))

    def __eq__(self, other: object) -> bool:
        return decided(self.equals(other))

    def equals(self, other: object) -> Node:
        if not (isinstance(other, Name) or (isinstance(other, str) and other.isdecimal())):
            self._refuse()
        return compared(self.index, "==", index_of(other))

    def __str__(self) -> str:
        return self._refuse() if (n := constant(self.index)) is None else str(n)

    def __hash__(self) -> int:
        return hash(str(self))

    def _refuse(self) -> NoReturn:
        raise Unsupported("it uses the name of a state or an action as text")

    __bool__ = _refuse


def index_of(key: Any) -> Any:
    if isinstance(key, Name) or is_scalar(key):
        return getattr(key, "index", key)
    if not (isinstance(key, str) and key.isascii() and key.isdecimal() and str(int(key)) == key):
        raise Unsupported("its states or actions have names")
    return real(int(key))


def names(count: Any) -> Any:
    return Items(count, Name)


class Indexed:
    """`entry` takes the index of a state, and that of an action if the keys are pairs."""

    def __init__(self, sizes: Sizes, entry: Callable[..., Any], term: Node | None = None) -> None:
        self.sizes, self.entry, self.term = sizes, entry, term

    def keys(self) -> Any:
        if not self.sizes[1:]:
            return self.states
        return mapped(self.states, lambda s: mapped(names(self.sizes[1]), lambda a: (s, a)), nested=True)

    def values(self) -> Any:
        return mapped(self.keys(), self._known)

    def items(self) -> Any:
        return mapped(self.keys(), lambda key: (key, self._known(key)))

    def _known(self, key: Any) -> Any:
        return self.entry(*map(index_of, key if type(key) is tuple else (key,)))

    def __getitem__(self, key: Any) -> Any:
        for k, size in zip(key if type(key) is tuple else (key,), self.sizes, strict=True):
            if not isinstance(k, Name):
                require(VALID, and_(compared(0, "<=", index_of(k)), compared(index_of(k), "<", size)))
        return self._known(key)

    def map(self, function: Callable[[Any], Any]) -> Indexed:
        listed(mapped(self.values(), function))
        return Indexed(self.sizes, lambda *indices: function(self.entry(*indices)))

    @property
    def states(self) -> Any:
        return names(self.sizes[0])

    def actions(self, _: object) -> Any:
        return names(self.sizes[1]) if self.sizes[1:] else ()

    def __iter__(self) -> Iterator[Any]:
        yield from self.keys()

    def __eq__(self, other: object) -> NoReturn:
        raise Unsupported("it compares two tables")

    __hash__ = object.__hash__


def as_indexed(given: Any) -> Indexed:
    """Of a table whose keys are all the indices, in order."""
    if isinstance(given, Indexed):
        return given
    if not isinstance(given, Mapping):
        raise Unsupported(f"it takes a {type(given).__name__} for a table")
    table: Table[Any] = given if isinstance(given, Table) else Table(given)
    keys = [key if isinstance(key, tuple) else (key,) for key in table]
    sizes = tuple(len(set(column)) for column in zip(*keys, strict=True))
    if keys != list(product(*([str(n) for n in range(size)] for size in sizes))):
        raise Unsupported("its states or actions have names")
    entries, width = list(table.values()), sizes[-1]
    rows = [entries[n : n + width] for n in range(0, len(entries), width)]
    return Indexed(sizes, lambda *ks: nth(entries, ks[0]) if len(ks) == 1 else nth(nth(rows, ks[0]), ks[1]))


def _dynamics(mdp: Any) -> Indexed:
    if not (isinstance(mdp, Indexed) and mdp.term and mdp.term.sort == "dynamics"):
        raise Unsupported("it applies an operator of a given MDP")
    return mdp


def bellman(mdp: Any, policy: Any, discount: Any) -> Callable[[Any], Indexed]:
    rows, actions = as_indexed(policy), _dynamics(mdp).sizes[1]
    require(VALID, compared(rows.sizes[0], "==", mdp.sizes[0]))

    def choice(_: Indexed, state: Any) -> Any:
        row = as_indexed(rows.entry(state))
        require(VALID, compared(row.sizes[0], "==", actions))
        return mapped(names(actions), lambda action: (row[action], action))

    return partial(_applied, mdp, _discount(discount), choice)


def greedy_bellman(mdp: Any, discount: Any) -> Callable[[Any], Indexed]:
    g = _discount(discount)

    def greedy(table: Indexed, state: Any) -> list[tuple[Any, Name]]:
        def worth(action: Name) -> Any:
            if table.sizes[1:]:
                return mean(as_law(table.entry(state, action.index)))
            return mean(_backup(mdp, g, table.entry, state, action.index))

        return [(1, best("greatest", mdp.actions(state), key=worth))]

    return partial(_applied, _dynamics(mdp), g, greedy)


def _applied(mdp: Indexed, g: Any, choose: Callable[[Indexed, Any], Any], given: Any) -> Indexed:
    table = as_indexed(given)
    for size, wanted in zip(table.sizes, mdp.sizes, strict=False):
        require(VALID, compared(size, "==", wanted))
    listed(mapped(table.values(), as_law))

    def over_actions(after: Callable[[Any, Any], Any], state: Any) -> Law:
        parts = mapped(choose(table, state), lambda pair: (pair[0], after(state, pair[1].index)))
        return mixture(parts, is_known=True)

    if table.sizes[1:]:
        return Indexed(mdp.sizes, partial(_backup, mdp, g, partial(over_actions, table.entry)))
    return Indexed(mdp.sizes[:1], partial(over_actions, partial(_backup, mdp, g, table.entry)))


def _backup(mdp: Indexed, g: Any, ahead: Callable[[Any], Any], state: Any, action: Any) -> Law:
    moves = mapped(mdp.entry(state, action), lambda move: (move[0], as_law(ahead(move[2].index)).shift(move[1], g)))
    return mixture(moves, is_known=True)


def _discount(given: Any) -> Any:
    require(VALID, and_(compared(0, "<=", g := real(given)), compared(g, "<=", 1)))
    return g


def largest_gap(statistic: Callable[[Any], Any], p: Any, q: Any) -> Any:
    ours, theirs = as_indexed(p), as_indexed(q)
    for size, other in zip(ours.sizes, theirs.sizes, strict=True):
        require(VALID, compared(size, "==", other))

    def gap(key: Any) -> Any:
        return abs(statistic(as_law(ours[key])) - statistic(as_law(theirs[key])))

    return best("greatest", mapped(ours.keys(), gap))
