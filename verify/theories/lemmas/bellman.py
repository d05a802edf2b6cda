"""The distributional Bellman operators, on tables of return laws over states or over pairs."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.real import ONE, Number, Real, real, total
from verify.theories.lemmas.loose import mixed
from verify.theories.lemmas.tables import Dynamics, Key, Table, as_table, in_words
from verify.theories.lemmas.variables import law
from verify.theories.mdps.evaluation.returns import NOTHING
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.statistics import mean

Operator: TypeAlias = Callable[[Mapping[Any, Any]], Table[Distribution]]
Choice: TypeAlias = Iterable[tuple[str, Real]]
"""Actions, with their chances."""


def bellman(mdp: MDP | Dynamics, policy: Mapping[Any, Any], discount: Number | str | None = None) -> Operator:
    r"""$T^\pi$, which sends a table of the laws of $Z$ to that of $R + \gamma Z'$.

    The policy maps each state to an action, or to the chances of actions. The discount is by default the MDP's own.
    """
    moves, g = as_dynamics(mdp), _discount(mdp, discount)
    chosen = _choices(as_table(policy), moves)
    return lambda table: _applied(moves, g, as_table(table), chosen.__getitem__)


def greedy_bellman(mdp: MDP | Dynamics, discount: Number | str | None = None) -> Operator:
    """$T$: the operator of the policy that takes the action of the greatest mean, and the first of several."""
    moves, g = as_dynamics(mdp), _discount(mdp, discount)

    def operator(given: Mapping[Any, Any]) -> Table[Distribution]:
        table = as_table(given)

        def worth(state: str, action: str) -> Real:
            pair = state, action
            return mean(law(table[pair]) if pair in table else _backup(moves, g, table, state, [(action, ONE)]))  # type: ignore[no-any-return]

        return _applied(moves, g, table, lambda s: [(max(moves.actions(s), key=lambda a: worth(s, a)), ONE)])

    return operator


def _applied(moves: Dynamics, g: Real, table: Table[Any], choose: Callable[[str], Choice]) -> Table[Distribution]:
    by_pair = isinstance(next(iter(table)), tuple)
    keys: list[Key] = [*(moves if by_pair else moves.states)]
    ends = {after for each in moves.values() for *_, after in each}
    if missing := [key for key in keys if key not in table]:
        raise InvalidInput(f"the table has no entry for {in_words(missing[0])}.")
    if spare := sorted(map(in_words, set(table) - {*keys, *(() if by_pair else ends)})):
        raise InvalidInput(f"the table has an entry for {spare[0]}, which the MDP lacks.")
    if not by_pair:
        return table.derived(table, lambda s: _backup(moves, g, table, s, choose(s)) if s in keys else NOTHING)
    ahead = table.derived(moves.states, lambda s: mixed([(c, law(table[s, a])) for a, c in choose(s)]))
    return table.derived(table, lambda pair: _backup(moves, g, ahead, pair[0], [(pair[1], ONE)]))


def _backup(moves: Dynamics, g: Real, ahead: Table[Any], state: str, choice: Choice) -> Distribution:
    taken = [(c * chance, reward, after) for action, c in choice for chance, reward, after in moves[state, action]]
    return mixed([(w, (NOTHING if s is None else law(ahead[s])).shift(r, g)) for w, r, s in taken])


def _choices(policy: Table[Any], moves: Dynamics) -> dict[str, Choice]:
    if odd := set(policy) ^ set(moves.states):
        raise InvalidInput(f"the policy and the MDP do not both act in the state {min(map(in_words, odd))}.")
    chosen: dict[str, Choice] = {}
    for state, given in policy.items():
        chances = as_table(given if isinstance(given, Mapping) else {given: 1}).map(real)
        if unknown := [action for action in chances if (state, action) not in moves]:
            raise InvalidInput(f"the policy takes the action {unknown[0]} in state {state}, which does not offer it.")
        if any(chance < 0 for chance in chances.values()) or total(chances.values()) != 1:
            raise InvalidInput(f"in state {state}, the policy's chances {chances} are no distribution.")
        chosen[state] = list(chances.items())
    return chosen


def _discount(mdp: MDP | Dynamics, given: Number | str | None) -> Real:
    if given is None and not isinstance(mdp, MDP):
        raise InvalidInput("dynamics have no discount of their own: give one.")
    g = real(mdp.discount if given is None else given)  # type: ignore[union-attr]
    if g < 0 or g > 1:
        raise InvalidInput(f"the discount {g} is outside [0, 1].")
    return g


def as_dynamics(mdp: MDP | Dynamics) -> Dynamics:
    if isinstance(mdp, Dynamics):
        return mdp
    if not isinstance(mdp, MDP):
        raise InvalidInput(f"expected an MDP or dynamics, not a {type(mdp).__name__}.")
    if not mdp.is_homogeneous:
        raise InvalidInput("this MDP's dynamics change with the step, so it has no one Bellman operator.")
    return Dynamics(
        (
            (mdp.states[s], mdp.actions[a]),
            tuple((real(o.probability), real(o.reward), None if o.done else mdp.states[o.next]) for o in outcomes),
        )
        for s, offered in enumerate(mdp.table(0))
        for a, outcomes in offered.items()
    )


def as_grid(points: Iterable[Number | str]) -> tuple[Real, ...]:
    if not isinstance(points, Iterable):
        raise InvalidInput(f'a grid lists its points, such as [0, "1/2", 1], not {points}.')
    grid = tuple(map(real, points))
    if len(grid) < 2 or any(left >= right for left, right in pairwise(grid)):
        raise InvalidInput(f"a grid is two or more increasing numbers, not {grid}.")
    return grid
