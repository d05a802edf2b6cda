"""Finite classes of return laws with one layer for each step, built and judged exactly."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import Field

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.real import Real, real
from verify.kernel.records import record
from verify.studies.tasks import rows, stray_reward
from verify.theories.classes.distbc import backups
from verify.theories.classes.laws import FiniteLaws
from verify.theories.mdps.evaluation.returns import NOTHING
from verify.theories.mdps.model.mdp import MDP, EpisodicMDP
from verify.theories.sketches.statistics import mean

MAX_GRID = 256
MAX_RIVALS = 16
MAX_WORK = 1_000_000
MAX_DENOMINATOR_BITS = 1000
# Every reshaped law keeps this much of the binomial, so that no return is impossible under it.
BINOMIAL_SHARE = real("1/50")

Shape: TypeAlias = Literal["complete", "binomial", "narrow", "wide", "no-truth"]
# A law for each (state, action) pair. Where the step does not offer the pair, it is NOTHING.
LawTable: TypeAlias = tuple[Distribution, ...]
Layers: TypeAlias = tuple[tuple[LawTable, ...], ...]
# The pair that each state plays, or None where it has no action.
Rule: TypeAlias = tuple[int | None, ...]


@record
class Recipe:
    """A class made of backups under the true MDP and its `rivals`, or with `no-truth` under the rivals alone."""

    shape: Shape
    rivals: Annotated[tuple[EpisodicMDP, ...], Field(min_length=1, max_length=MAX_RIVALS)]

    def __str__(self) -> str:
        return f"the {self.shape} class"


class Standing(NamedTuple):
    """Whether, for every table and rule, the layer before holds the true backup; or a table with its means."""

    distbc: bool
    right_means: bool


def offers(mdp: MDP, step: int) -> list[list[int]]:
    """The pairs of each state. After the last step there are none."""
    offered: list[list[int]] = [[] for _ in mdp.states]
    for x, (s, a) in enumerate(mdp.pairs() if step < mdp.horizon else ()):
        offered[s] += [x] if a in mdp.table(step)[s] else []
    return offered


def rules(mdp: MDP, step: int) -> Iterator[Rule]:
    choices: list[Sequence[int | None]] = [own if own else (None,) for own in offers(mdp, step)]
    return product(*choices)


def count_rules(mdp: MDP, step: int) -> int:
    return math.prod(len(own) or 1 for own in offers(mdp, step))


def following(table: LawTable, rule: Rule) -> tuple[Distribution, ...]:
    return tuple(NOTHING if x is None else table[x] for x in rule)


def grid_unit(mdp: MDP, laws: Recipe | FiniteLaws) -> int:
    """The least m such that every reward and return is a multiple of 1/m."""
    models = (mdp, *laws.rivals) if isinstance(laws, Recipe) else (mdp,)
    values = {o.reward for model in models for _, _, outcomes in rows(model) for o in outcomes}
    if isinstance(laws, FiniteLaws):
        values |= {exact(z) for table in laws.values for dist in table for z in dist.support}
    unit = 1
    for value in values:
        if (unit := math.lcm(unit, value.denominator)) * mdp.horizon > MAX_GRID:
            raise InvalidInput(
                f"returns lie on a grid of at least {unit * mdp.horizon:,} steps; a class of laws may have {MAX_GRID}. "
                "Round the rewards, or shorten the horizon."
            )
    return unit


@lru_cache(maxsize=16)
def layers_of(mdp: MDP, laws: Recipe | FiniteLaws) -> Layers:
    """By step. A listed class serves at every step."""
    if complaint := stray_reward(mdp):
        raise InvalidInput(f"{complaint}.")
    unit = grid_unit(mdp, laws)
    if isinstance(laws, FiniteLaws):
        return _given(mdp, laws)
    for number, rival in enumerate(laws.rivals, 1):
        if complaint := _unlike(mdp, rival):
            raise InvalidInput(f"rival {number}: {complaint}.")
    layers = _closure(laws.rivals if laws.shape == "no-truth" else (mdp, *laws.rivals), unit)
    if laws.shape in ("complete", "no-truth"):
        return layers
    *early, last = layers
    # A binomial's masses are powers of its mean, so they are long.
    length = 1 + _denominator_bits((mdp, *laws.rivals)) * unit * mdp.horizon // 500
    _require_work(sum(map(len, early)) * len(mdp.pairs()) * unit * mdp.horizon * length**2)
    reshape = cache(lambda centre, step: _reshaped(laws.shape, centre, unit, mdp.horizon - step))
    return (
        *(tuple(tuple(reshape(mean(z), h) for z in g) for g in layer) for h, layer in enumerate(early)),
        last,
    )


def true_backups(mdp: MDP, layers: Layers, step: int) -> list[LawTable]:
    """Of every table of the next layer, under every rule."""
    return _backed_up((mdp,), step, layers[step + 1] if step + 1 < mdp.horizon else ((),))


@lru_cache(maxsize=16)
def standing(mdp: MDP, laws: Recipe | FiniteLaws) -> Standing:
    layers, distbc, means = layers_of(mdp, laws), True, True
    mean_of = cache(mean)
    for step, layer in enumerate(layers):
        offered = [x for own in offers(mdp, step) for x in own]
        held, needed = ({tuple(g[x] for x in offered) for g in own} for own in (layer, true_backups(mdp, layers, step)))
        if not needed <= held:
            distbc = False
            means = means and {tuple(map(mean_of, g)) for g in needed} <= {tuple(map(mean_of, g)) for g in held}
    return Standing(distbc, means)


@lru_cache(maxsize=8)
def _closure(models: tuple[MDP, ...], unit: int) -> Layers:
    layers: list[tuple[LawTable, ...]] = [((),)]
    work, length = 0, 1 + _denominator_bits(models) // 200
    for step in reversed(range(models[0].horizon)):
        _require_work(work := work + _work(models, step, layers[-1]) * length)
        layers.append(tuple(_backed_up(models, step, layers[-1])))
    return tuple(layers[:0:-1])


def _backed_up(models: Sequence[MDP], step: int, tables: Sequence[LawTable]) -> list[LawTable]:
    _require_work(_work(models, step, tables))
    points = range(len(models[0].pairs()))
    nexts = dict.fromkeys(following(table, rule) for table in tables for rule in rules(models[0], step + 1))
    found = (backups(model, step, laws) for laws in nexts for model in models)
    return list(dict.fromkeys(tuple(backup.get(x, NOTHING) for x in points) for backup in found))


def _reshaped(shape: Shape, centre: Real, unit: int, steps_left: int) -> Distribution:
    """A law on the grid from 0 to `steps_left` whose mean is `centre`."""
    top, chance = unit * steps_left, centre / steps_left
    miss = 1 - chance
    binomial = [(j, chance.power(j) * miss.power(top - j) * math.comb(top, j)) for j in range(top + 1)]
    below = math.floor(centre * unit)
    part = centre * unit - below
    bulk = {"narrow": [(below, 1 - part), (below + 1, part)], "wide": [(0, miss), (top, chance)]}
    mixture = ((1 - BINOMIAL_SHARE, bulk.get(shape, binomial)), (BINOMIAL_SHARE, binomial))
    grid = [real(j) / unit for j in range(top + 2)]
    return Distribution.unchecked((grid[j], weight * p) for weight, atoms in mixture for j, p in atoms)


def _given(mdp: MDP, laws: FiniteLaws) -> Layers:
    if sizes := {len(table) for table in laws.values} - {len(mdp.pairs())}:
        raise InvalidInput(f"a function has {min(sizes)} points, but the MDP has {len(mdp.pairs())} pairs.")
    if any(dist.min < 0 or dist.max > mdp.horizon for table in laws.values for dist in table):
        raise InvalidInput(f"the class has a return outside [0, {mdp.horizon}].")
    _require_work(sum(_work((mdp,), step, laws.values) for step in range(mdp.horizon)))
    return (laws.values,) * mdp.horizon


def _unlike(mdp: MDP, rival: MDP) -> str | None:
    same = (rival.horizon, rival.states, rival.actions) == (mdp.horizon, mdp.states, mdp.actions)
    if same and rival.pairs() == mdp.pairs() and all(offers(rival, h) == offers(mdp, h) for h in range(mdp.horizon)):
        return stray_reward(rival)
    return "it needs the MDP's own horizon, states and actions, in the same order"


def _denominator_bits(models: Sequence[MDP]) -> int:
    """A bound on the length of the masses in a closure."""
    common = 1
    for chance in {o.probability for model in models for _, _, outcomes in rows(model) for o in outcomes}:
        common = math.lcm(common, chance.denominator)
        if common.bit_length() * models[0].horizon > MAX_DENOMINATOR_BITS:
            raise InvalidInput(f"exact laws in these MDPs may need more than the limit of {MAX_DENOMINATOR_BITS} bits.")
    return common.bit_length() * models[0].horizon


def _work(models: Sequence[MDP], step: int, tables: Sequence[LawTable]) -> int:
    outcomes = sum(len(own) for model in models for actions in model.table(step) for own in actions.values())
    atoms = max((len(own.atoms) for table in tables for own in table), default=1)
    return len(tables) * count_rules(models[0], step + 1) * (outcomes + len(models[0].pairs())) * atoms


def _require_work(work: int) -> None:
    if work > MAX_WORK:
        raise InvalidInput(
            f"this class of laws needs more than {MAX_WORK:,} operations on atoms. Each step multiplies a layer by the "
            "number of rules and of models, so stay near 3 steps, 2 states and 2 actions."
        )
