"""Strategies for `for_all`. Each is a Hypothesis strategy with a space, which tells the checker what it admits."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from typing import Any

from hypothesis import assume
from hypothesis import strategies as st

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import Number, Real, real
from verify.theories.lemmas import spaces, structures
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.bellman import as_dynamics, as_grid
from verify.theories.lemmas.tables import Dynamics, Key, Table
from verify.theories.lemmas.variables import RandomVariable, as_sample_space
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.naming import SketchLike, as_sketch

__all__ = [
    "choices",
    "discounts",
    "distributions",
    "distributions_on",
    "dynamics",
    "events",
    "grids",
    "integers",
    "levels",
    "lists",
    "mdps",
    "mixtures",
    "partitions",
    "policies",
    "rationals",
    "sample_spaces",
    "tables",
    "tuples",
    "twins",
    "variables",
]

Bound = Number | str


def integers(low: int = 0, high: int = 10) -> st.SearchStrategy[int]:
    if real(low) % 1 or real(high) % 1:
        raise InvalidInput(f"integers takes whole numbers, not {low} and {high}.")
    return _over(spaces.Integers(real(low), real(high)))


def rationals(low: Bound | None = -10, high: Bound | None = 10) -> st.SearchStrategy[Fraction]:
    """Rationals from `low` to `high`, both included. None is no bound."""
    return _over(spaces.Rationals(_end(low), _end(high)))


def levels() -> st.SearchStrategy[Fraction]:
    """Rationals strictly between 0 and 1: quantile levels and weights."""
    return _over(spaces.Levels())


def distributions(
    low: Bound | None = -10, high: Bound | None = 10, max_atoms: int | None = 4
) -> st.SearchStrategy[Distribution]:
    """Finitely supported distributions. None is no bound."""
    most = None if max_atoms is None else _count(max_atoms=max_atoms)
    return _over(spaces.Distributions(_end(low), _end(high), most))


def mixtures(max_components: int = 3) -> st.SearchStrategy[list[tuple[Fraction, Distribution]]]:
    """Lists of (weight, distribution), whose positive weights sum to one."""
    component = spaces.Distributions(real(-10), real(10), 4)
    return _over(spaces.Mixtures(component, _count(max_components=max_components)))


def twins(sketch: SketchLike) -> st.SearchStrategy[spaces.Twins]:
    """Pairs (`.p`, `.q`) of different distributions with exactly equal sketches. Random pairs almost never are."""
    return _over(spaces.TwinPairs(as_sketch(sketch)))


def mdps(
    max_states: int = 3, max_actions: int = 2, max_horizon: int = 3, low: Bound = 0, high: Bound = 1
) -> st.SearchStrategy[MDP]:
    """Small MDPs with random rewards from `low` to `high`, and outcomes that may end the episode."""
    sizes = _count(max_states=max_states), _count(max_actions=max_actions), _count(max_horizon=max_horizon)
    return _over(spaces.Mdps(real(low), real(high), *sizes))


def choices(*values: Any) -> st.SearchStrategy[Any]:
    """Each of these numbers, texts or distributions."""
    if not values:
        raise InvalidInput("choices needs at least one value.")
    return _over(structures.Choices(decode(encode(values))))


def lists(entries: st.SearchStrategy[Any], min_size: int = 1, max_size: int = 3) -> st.SearchStrategy[list[Any]]:
    least, most = min_size and _count(min_size=min_size), _count(max_size=max_size)
    if least > most:
        raise InvalidInput(f"min_size is {least}, which is more than max_size, {most}.")
    return _over(structures.Lists(_space(entries), range(least, most + 1)))


def tuples(*entries: st.SearchStrategy[Any]) -> st.SearchStrategy[tuple[Any, ...]]:
    return _over(structures.Tuples(tuple(map(_space, entries))))


def discounts() -> st.SearchStrategy[Fraction]:
    """From 0, and below 1."""
    return _over(structures.Discounts())


def grids(low: Bound | None = -10, high: Bound | None = 10, max_points: int = 3) -> st.SearchStrategy[tuple[Real, ...]]:
    """Tuples of two or more increasing numbers."""
    if (most := _count(max_points=max_points)) < 2:
        raise InvalidInput("max_points is 1, but a grid has at least 2 points.")
    return _over(structures.Grids(spaces.Rationals(_end(low), _end(high)), most))


def distributions_on(grid: Iterable[Bound]) -> st.SearchStrategy[Distribution]:
    """Distributions whose atoms are among these increasing points."""
    return _over(structures.OnGrid(as_grid(grid)))


def dynamics(
    states: int = 2, actions: int = 2, low: Bound | None = 0, high: Bound | None = 1, rewards: int = 1
) -> st.SearchStrategy[Dynamics]:
    """MDPs without a start or a horizon, which run on symbols. Each move to a state has up to `rewards` rewards."""
    paid = spaces.Rationals(_end(low), _end(high))
    return _over(structures.AllDynamics(_names(states=states), _names(actions=actions), paid, _count(rewards=rewards)))


def policies(
    states: int | MDP | Dynamics = 2, actions: int | None = None, deterministic: bool = False
) -> st.SearchStrategy[Table[Any]]:
    """Stationary policies, as `policy[state][action]`: for so many states and actions (2), or for an MDP."""
    pairs = _keys(states, 2 if actions is None and not isinstance(states, MDP | Dynamics) else actions)
    return _over(structures.Policies(tuple((state, action) for state, action in pairs), deterministic))  # type: ignore[str-unpack]


def tables(
    entries: st.SearchStrategy[Any], states: int | Iterable[str] | MDP | Dynamics = 2, actions: int | None = None
) -> st.SearchStrategy[Table[Any]]:
    """An entry for each state, as `table[s]`. With `actions`, or for an MDP, one for each pair, as `table[s, a]`."""
    return _over(structures.Tables(_keys(states, actions), _space(entries)))


def sample_spaces(max_outcomes: int = 3) -> st.SearchStrategy[tuple[Real, ...]]:
    """The positive chances of a few outcomes."""
    return _over(structures.SampleSpaces(_count(max_outcomes=max_outcomes)))


def variables(
    sample_space: Iterable[Bound], low: Bound | None = -10, high: Bound | None = 10
) -> st.SearchStrategy[RandomVariable]:
    """Random variables on this sample space."""
    return _over(structures.Variables(as_sample_space(sample_space), spaces.Rationals(_end(low), _end(high))))


def events(sample_space: Iterable[Bound]) -> st.SearchStrategy[RandomVariable]:
    """The indicators of events."""
    return _over(structures.Variables(as_sample_space(sample_space), spaces.Integers(real(0), real(1))))


def partitions(sample_space: Iterable[Bound]) -> st.SearchStrategy[list[RandomVariable]]:
    """Lists of the indicators of disjoint events that cover the sample space, in the order of their first outcomes."""
    return _over(structures.Partitions(as_sample_space(sample_space)))


def _space(strategy: object) -> spaces.Space:
    if not isinstance(space := getattr(strategy, "space", None), spaces.Space):
        raise InvalidInput(f"{strategy!r} cannot say what it admits. Take a strategy from verify.strategies.")
    return space


def _names(**given: int) -> tuple[str, ...]:
    return tuple(map(str, range(_count(**given))))


def _keys(states: Any, actions: int | None) -> tuple[Key, ...]:
    if isinstance(states, MDP | Dynamics):
        if actions is not None:
            raise InvalidInput("an MDP has its own actions: leave `actions` out.")
        return tuple(as_dynamics(states))
    names = tuple(map(str, states)) if isinstance(states, list | tuple) and states else _names(states=states)
    return names if actions is None else tuple(product(names, _names(actions=actions)))


def _end(bound: Bound | None) -> Real | None:
    return None if bound is None else real(bound)


def _count(**given: int) -> int:
    ((name, count),) = given.items()
    if isinstance(count, bool) or not hasattr(count, "__index__") or count < 1:
        raise InvalidInput(f"{name} is {count!r}; it must be a whole number from 1.")
    return int(count)


def _over(space: spaces.Space) -> st.SearchStrategy[Any]:
    def drawn() -> st.SearchStrategy[Any]:
        from verify.search.lemmas.draws import draws  # a check never draws, so it never loads this

        return draws(space).map(admitted)

    def admitted(value: Any) -> Any:
        """Inside another strategy, as in `lists(levels())`, the checker cannot see the space."""
        assume(space.admits(decode(encode(value))))
        return value

    strategy = st.deferred(drawn)
    strategy.space = space  # type: ignore[attr-defined]
    return strategy
