"""The domains that a formula gives its variables. They are `verify.strategies`, and an omitted bound is no bound."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any, TypeAlias

from verify.kernel.errors import InvalidInput
from verify.kernel.real import Number, Rational, Real, real
from verify.theories.lemmas import spaces, structures
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.bellman import as_dynamics, as_grid
from verify.theories.lemmas.numeric_spaces import Arrays, Functions
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.spaces import Space
from verify.theories.lemmas.tables import Dynamics, Key
from verify.theories.lemmas.unlisted.laws import Chances
from verify.theories.lemmas.unlisted.tables import Indexed, Keys
from verify.theories.lemmas.variables import as_sample_space
from verify.theories.mdps.infinity import Infinite
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.notation import read_sketch

Bound: TypeAlias = Number | str | None


def integers(low: Bound = None, high: Bound = None) -> Space:
    """Whole numbers from `low` to `high`, both included."""
    if any(end is not None and end % 1 for end in _ends(low, high)):
        raise InvalidInput(f"integers takes whole numbers, not {low} and {high}.")
    return spaces.Integers(*_ends(low, high))


def rationals(low: Bound = None, high: Bound = None) -> spaces.Rationals:
    """Numbers from `low` to `high`, both included. Rationals are drawn, and a proof covers the reals."""
    return spaces.Rationals(*_ends(low, high))


def levels() -> Space:
    """Numbers strictly between 0 and 1: quantile levels and weights."""
    return spaces.Levels()


def distributions(low: Bound = None, high: Bound = None, max_atoms: int | None = None) -> Space:
    """Finitely supported distributions."""
    return spaces.Distributions(*_ends(low, high), _count(max_atoms=max_atoms))


def mixtures(max_components: int | None = None, components: Any = None) -> Space:
    """Lists of (weight, distribution), whose positive weights sum to one. `components` is a `distributions(...)`."""
    if not isinstance(component := _space(components or distributions()), spaces.Distributions):
        raise InvalidInput("the components of a mixture come from distributions(...).")
    return spaces.Mixtures(component, _count(max_components=max_components))


def twins(sketch: str, /, **functionals: Callable[..., Any]) -> Space:
    return spaces.TwinPairs(read_sketch(sketch, functionals))


def mdps(
    max_states: int | None = None,
    max_actions: int | None = None,
    max_horizon: int | None = None,
    low: Bound = None,
    high: Bound = None,
) -> Space:
    """MDPs with random rewards from `low` to `high`, and outcomes that may end the episode."""
    sizes = _count(max_states=max_states), _count(max_actions=max_actions), _count(max_horizon=max_horizon)
    return spaces.Mdps(*_ends(low, high), *sizes)


def choices(*values: Any) -> Space:
    """Each of these numbers, texts or distributions."""
    if not values:
        raise InvalidInput("choices needs at least one value.")
    return structures.Choices(decode(encode(values)))


def lists(entries: Any, min_size: int = 0, max_size: int | None = None) -> Space:
    """Lists of entries from another strategy."""
    least, most = _count(0, min_size=min_size or 0), _count(0, max_size=max_size)
    if most is not None and least > most:
        raise InvalidInput(f"min_size is {least}, which is more than max_size, {most}.")
    return structures.Lists(_space(entries), least, most)


def tuples(*entries: Any) -> Space:
    """Tuples with one entry from each of these strategies."""
    return structures.Tuples(tuple(map(_space, entries)))


def functions(low: Bound = None, high: Bound = None, arity: int = 1) -> Space:
    """Functions of `arity` numbers, with values from `low` to `high`. A sequence is one, as in `b(t)`."""
    return Functions(rationals(low, high), *_sizes(arity=arity))


def vectors(dimension: int, low: Bound = None, high: Bound = None) -> Space:
    """Vectors with entries from `low` to `high`, for NumPy's notation."""
    return Arrays(_sizes(dimension=dimension), rationals(low, high))


def matrices(rows: int, columns: int, low: Bound = None, high: Bound = None) -> Space:
    """Matrices with entries from `low` to `high`, for NumPy's notation."""
    return Arrays(_sizes(rows=rows, columns=columns), rationals(low, high))


def discounts() -> Space:
    """From 0, and below 1."""
    return structures.Discounts()


def grids(low: Bound = None, high: Bound = None, max_points: int | None = None) -> Space:
    """Tuples of two or more increasing numbers."""
    if (most := _count(max_points=max_points)) == 1:
        raise InvalidInput("max_points is 1, but a grid has at least 2 points.")
    return structures.Grids(rationals(low, high), most)


def distributions_on(grid: Iterable[Number | str]) -> Space:
    """Distributions whose atoms are among these increasing points."""
    return structures.OnGrid(as_grid(grid))


def dynamics(
    states: int | None = None, actions: int | None = None, low: Bound = None, high: Bound = None, rewards: int = 1
) -> Space:
    """MDPs without a start or a horizon. The reward is a function r(s, a, s'), or one of `rewards` such."""
    paid, count = rationals(low, high), len(_names(rewards=rewards or 0))

    def sized(states: int, actions: int) -> Space:
        return structures.AllDynamics(_names(states=states), _names(actions=actions), paid, count)

    return _any_size(sized, states=states, actions=actions)


def policies(states: Any = None, actions: int | None = None, deterministic: bool = False) -> Space:
    """Stationary policies, as `policy[state][action]`: for so many states and actions, or for an MDP."""

    def sized(states: Any, actions: int | None) -> Space:
        return structures.Policies(_keys(states, actions), bool(deterministic))  # type: ignore[arg-type]

    if isinstance(states, MDP | Dynamics | Indexed):
        return sized(states, actions)
    return _any_size(sized, states=states, actions=actions)


def tables(entries: Any, states: Any = None, actions: int | None = None) -> Space:
    """An entry for each state, as `table[s]`. With `actions`, or for an MDP, one for each pair, as `table[s, a]`."""
    return _any_size(lambda states: structures.Tables(_keys(states, actions), _space(entries)), states=states)


def sample_spaces(max_outcomes: int | None = None) -> Space:
    """The positive chances of finitely many outcomes."""
    return structures.SampleSpaces(_count(max_outcomes=max_outcomes))


def variables(sample_space: Iterable[Number | str], low: Bound = None, high: Bound = None) -> Space:
    """Random variables on this sample space."""
    return structures.Variables(_chances(sample_space), rationals(low, high))


def events(sample_space: Iterable[Number | str]) -> Space:
    """The indicators of events."""
    return structures.Variables(_chances(sample_space), integers(0, 1))


def partitions(sample_space: Iterable[Number | str]) -> Space:
    """Lists of the indicators of disjoint events that cover the sample space, in the order of their first outcomes."""
    return structures.Partitions(as_sample_space(sample_space))


DOMAINS: dict[str, Callable[..., Space]] = {
    name: value for name, value in dict(globals()).items() if getattr(value, "__module__", "") == __name__
}


def _any_size(sized: Callable[..., Space], **sizes: Any) -> Space:
    given = {name: size for name, size in sizes.items() if size is not None}
    if given.keys() == sizes.keys():
        return sized(**given)
    return structures.AnySize(partial(sized, **given), tuple(name for name in sizes if name not in given))


def _space(given: object) -> Space:
    if not isinstance(given, Space):
        raise InvalidInput(f"{given!r} cannot say what it admits. Take a strategy from verify.strategies.")
    return given


def _sizes(**given: Any) -> tuple[int, ...]:
    for name, size in given.items():
        if size is None:
            raise InvalidInput(f"{name} cannot be None. To vary it, take it from an earlier argument.")
        _count(**{name: operator.index(size) if isinstance(size, Real) and type(size) is not Rational else size})
    return tuple(map(operator.index, given.values()))


def _names(**given: int) -> tuple[str, ...]:
    return tuple(map(str, range(_count(**given) or 0)))


def _keys(states: Any, actions: int | None) -> tuple[Key, ...]:
    if isinstance(states, Indexed) and states.kind == "dynamics" and actions is None:
        return states.keys()  # type: ignore[no-any-return]
    if isinstance(states, Keys) and not states.nested:
        return states if actions is None else Keys(states.path, (states.length, real(_count(actions=actions))))  # type: ignore[return-value]
    if isinstance(states, MDP | Dynamics):
        if actions is not None:
            raise InvalidInput("an MDP has its own actions: leave `actions` out.")
        return tuple(as_dynamics(states))
    names = tuple(map(str, states)) if isinstance(states, list | tuple) and states else _names(states=states)
    return names if actions is None else tuple(product(names, _names(actions=actions)))


def _ends(low: Bound, high: Bound) -> tuple[Real | None, Real | None]:
    if (isinstance(low, Infinite) and low > 0) or (isinstance(high, Infinite) and high < 0):
        raise InvalidInput("a range that starts at ∞, or ends at -∞, is empty.")
    left, right = (None if end is None or isinstance(end, Infinite) else real(end) for end in (low, high))
    return left, right


def _count(least: int = 1, /, **given: Any) -> Any:
    ((name, count),) = given.items()
    is_number = hasattr(count, "__index__") and not isinstance(count, bool)
    if count is not None and (not is_number or count < least or count % 1):
        raise InvalidInput(f"{name} is {count!r}; it must be a whole number from {least}.")
    return count if count is None or type(count) is Quotient else int(count)


def _chances(sample_space: Any) -> Any:
    return sample_space if isinstance(sample_space, Chances) else as_sample_space(sample_space)
