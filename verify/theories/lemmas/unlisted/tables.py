"""Tables over any number of states and actions, and the Bellman operators on them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from verify.kernel.distribution import Distribution
from verify.kernel.real import ONE, Rational, Real, real
from verify.kernel.terms.evaluation import Unlisted
from verify.theories.lemmas.path import ProofPath, refuse
from verify.theories.lemmas.tables import Table
from verify.theories.lemmas.unlisted.applications import Composite
from verify.theories.lemmas.unlisted.laws import Pooled
from verify.theories.lemmas.unlisted.sequences import Items, extreme, mapped
from verify.theories.lemmas.variables import RandomVariable, law
from verify.theories.sketches.statistics import BUILT_IN, mean

Sizes = tuple[Real, ...]
"""The number of states, and that of actions if the keys are pairs."""


class Name(Composite):
    """A state or an action. On exact arguments it is the digits of its index, so it is no number here either."""

    def __init__(self, index: Real) -> None:
        self.index, self.parts = index, (index,)

    def __eq__(self, other: object) -> bool:
        return self.index == other.index if isinstance(other, Name) else self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        refuse("it uses the name of a state or an action as text")

    __hash__ = __repr__ = __bool__ = _refuse


class Keys(Items):
    def __init__(self, path: ProofPath, sizes: Sizes) -> None:
        entry = partial(_pairs, path, sizes[1]) if sizes[1:] else _name
        super().__init__(path, "the pairs" if sizes[1:] else "the states", sizes[0], entry, nested=len(sizes) > 1)
        self.sizes = sizes


def _name(index: Real) -> Name:
    return Name(index)


def names(path: ProofPath, count: Real) -> Any:
    return tuple(Name(real(n)) for n in range(count)) if type(count) is Rational else Keys(path, (count,))


def _pairs(path: ProofPath, actions: Real, state: Real) -> Any:
    return mapped(names(path, actions), lambda action: (Name(state), action))


class Indexed(Unlisted, Table[Any], Composite):
    """`entry` takes the index of a state, and that of an action if the keys are pairs."""

    def __init__(
        self, path: ProofPath, sizes: Sizes, entry: Callable[..., Any], kind: str = "table", offered: Real = ONE
    ) -> None:
        """Only a domain makes the kinds "dynamics" and "policy". A policy has `offered` actions."""
        self.path, self.sizes, self.entry, self.kind, self.offered = path, sizes, entry, kind, offered
        self.items_of, self.parts = Keys(path, sizes), (sizes, entry)

    def __getitem__(self, key: Any) -> Any:
        parts = key if type(key) is tuple else (key,)
        indices = [part.index if isinstance(part, Name) else self.items_of.path.whole(part) for part in parts]
        is_inside = all(k >= 0 and k < size for k, size in zip(indices, self.sizes, strict=True))
        return self.entry(*indices) if is_inside else refuse("a table may lack an entry that is read")

    def keys(self) -> Any:
        return self.items_of

    def values(self) -> Any:
        return self.items_of.mapped(self.__getitem__)

    def items(self) -> Any:
        return self.items_of.mapped(lambda key: (key, self[key]))

    def map(self, function: Callable[[Any], Any]) -> Table[Any]:
        self.values().mapped(function).listed()
        entry = self.entry
        return Indexed(self.items_of.path, self.sizes, lambda *indices: function(entry(*indices)))

    @property
    def states(self) -> Any:
        return Keys(self.items_of.path, self.sizes[:1])

    def actions(self, state: object) -> Any:
        self[state, 0]
        return names(self.items_of.path, self.sizes[1])

    def _refuse(self, *_: object) -> NoReturn:
        refuse("it uses a table of any size in a way that needs all of its entries")

    __iter__ = __len__ = __contains__ = __eq__ = __repr__ = get = _refuse


def bellman(mdp: Any, policy: Any, discount: Any) -> Callable[[Any], Indexed]:
    _require(policy, "policy", _require(mdp, "dynamics").sizes[:1])
    rows, path, actions = policy.entry, mdp.path, mdp.sizes[1]
    if policy.offered != actions:
        refuse("a policy may not fit an MDP of any size")

    def choice(_: Indexed, state: Real) -> Any:
        row = rows(state)
        return mapped(names(path, actions), lambda action: (row[action], action))

    return partial(_applied, mdp, _discount(discount), choice)


def greedy_bellman(mdp: Any, discount: Any) -> Callable[[Any], Indexed]:
    g = _discount(discount)

    def greedy(table: Indexed, state: Real) -> list[tuple[Real, Name]]:
        def worth(action: Name) -> Any:
            return mean(
                law(table[state, action]) if table.sizes[1:] else _backup(mdp, g, table.entry, state, action.index)
            )

        actions = mdp.actions(state)
        return [(ONE, extreme("max", actions, key=worth) if isinstance(actions, Items) else max(actions, key=worth))]

    return partial(_applied, _require(mdp, "dynamics"), g, greedy)


def _applied(mdp: Indexed, g: Real, choose: Callable[[Indexed, Real], Any], table: Any) -> Indexed:
    path, by_pair = mdp.items_of.path, len(_require(table, "table").sizes) > 1
    _require(table, "table", mdp.sizes[: 1 + by_pair]).values().mapped(_law_of_entry).listed()

    def over_actions(after: Callable[[Real, Real], Any], state: Real) -> Distribution:
        weighted = mapped(choose(table, state), lambda pair: (pair[0], after(state, pair[1].index)))
        return Pooled(path, "a policy", weighted if isinstance(weighted, Items) else list(weighted), False)

    if by_pair:
        return Indexed(path, mdp.sizes, partial(_backup, mdp, g, partial(over_actions, table.entry)))
    return Indexed(path, mdp.sizes[:1], partial(over_actions, partial(_backup, mdp, g, table.entry)))


def _law_of_entry(entry: Any) -> Distribution:
    return refuse("a table of any size holds random variables") if isinstance(entry, RandomVariable) else law(entry)


def _backup(mdp: Indexed, g: Real, ahead: Callable[[Real], Any], state: Real, action: Real) -> Distribution:
    moves = mdp.entry(state, action).mapped(lambda move: (move[0], _shifted(ahead(move[2].index), move[1], g)))
    return Pooled(mdp.items_of.path, "a transition", moves, False)


def _shifted(value: Any, reward: Real, g: Real) -> Any:
    return value.shift(reward, g) if isinstance(value, Distribution) else reward + g * value


def _discount(given: Any) -> Real:
    return g if (g := real(given)) >= 0 and g <= 1 else refuse("a discount may be outside [0, 1]")


def _require(table: Any, kind: str, sizes: Sizes | None = None) -> Indexed:
    if not isinstance(table, Indexed) or table.kind != kind or (sizes and table.sizes != sizes):
        refuse(f"a {kind} may not fit an MDP of any size")
    return table


def largest_gap(statistic: Callable[[Any], Any], p: Any, q: Any) -> Any:
    _require(q, "table", _require(p, "table").sizes)
    seen: Any = law if any(statistic is known for known in BUILT_IN.values()) else lambda entry: entry
    return extreme("max", p.keys().mapped(lambda key: abs(statistic(seen(p[key])) - statistic(seen(q[key])))))


FUNCTIONS: dict[str, Callable[..., Any]] = {each.__name__: each for each in (bellman, greedy_bellman, largest_gap)}
