"""An MDP and a learner's memory as flat arrays, whose size follows the listed transitions and never S^2."""

from itertools import accumulate
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verify.core.errors import InvalidInput
from verify.core.mdp import Outcome
from verify.evidence.experiment import Experiment, rows

MAX_CELLS = 10**8

Floats: TypeAlias = NDArray[np.float64]
# Unsigned, which spares compiled code the test for a negative index at every access.
Indices: TypeAlias = NDArray[np.uint32]


class Model(NamedTuple):
    """Compressed rows. An *option* is an action that a state offers at some step, and has *outcomes*.

    A *transition* is what the learner sees: a (state, action) *pair*, a reward and a next state. State S is `done`.
    """

    horizon: int
    starts: Indices
    start_level: Floats
    """Cumulative probabilities, as is `level`."""
    options: Indices
    """At step h, state s has the options from options[h, s] up to options[h, s + 1], in tie-break order."""
    action: Indices
    pair: Indices
    outcomes: Indices
    """Option o has the outcomes from outcomes[o] up to outcomes[o + 1]."""
    probability: Floats
    level: Floats
    transition: Indices
    first_transition: Indices
    """Of each pair."""
    reward: Floats
    next: Indices
    shift: Floats
    """The target of transition t for moment n + 1 is shift[t, n] . (1, psi_1, ..., psi_N)."""


class Memory(NamedTuple):
    """All that a run carries from one episode to the next. Data have one layer if pooled, and H otherwise."""

    visits: Floats
    radius: Floats
    """sqrt(beta / visits), by layer and pair."""
    counts: Floats
    """By layer and transition."""
    seen: Indices
    """A pair's observed transitions, in order of first sight, from seen[layer, first_transition[pair]] on."""
    seen_end: Indices
    policy: Indices
    """The option taken, by step and state."""
    bonus: Floats
    sketch: Floats
    value: Floats
    """The policy's true value."""
    totals: Floats
    """Regret, and the sum of bonuses."""


def model_of(experiment: Experiment) -> Model:
    mdp, H, N = experiment.mdp, experiment.mdp.horizon, experiment.moments
    S, pairs = len(mdp.states), {pair: index for index, pair in enumerate(mdp.pairs())}

    def observed(state: int, action: int, outcome: Outcome) -> tuple[int, float, int]:
        return pairs[state, action], float(outcome.reward), S if outcome.done else outcome.next

    transitions = sorted({observed(s, a, outcome) for s, a, outcomes in rows(mdp) for outcome in outcomes})
    layers = 1 if experiment.pooling == "pooled" else H
    if (cells := H * S * (N + 4) + len(transitions) * (4 * layers + N * (N + 1))) > MAX_CELLS:
        raise InvalidInput(f"the learner would hold {cells:,} numbers; the limit is {MAX_CELLS:,}.")
    number = {transition: index for index, transition in enumerate(transitions)}
    options: list[tuple[int, int, tuple[Outcome, ...]]] = []
    offsets = []
    for step in range(1 if mdp.is_homogeneous else H):
        offsets.append([len(options)])
        for s, actions in enumerate(mdp.table(step)):
            options += [(s, a, actions[a]) for a in sorted(actions, reverse=experiment.ties == "highest")]
            offsets[-1].append(len(options))
    reward = np.array([reward for _, reward, _ in transitions])
    return Model(
        horizon=H,
        starts=_indices(list(mdp.start)),
        start_level=np.array([float(level) for level in accumulate(mdp.start.values())]),
        options=_indices(np.broadcast_to(offsets, (H, S + 1))),
        action=_indices([a for _, a, _ in options]),
        pair=_indices([pairs[s, a] for s, a, _ in options]),
        outcomes=_indices([0, *accumulate(len(row) for _, _, row in options)]),
        probability=np.array([float(o.probability) for _, _, row in options for o in row]),
        level=np.array([float(level) for _, _, row in options for level in accumulate(o.probability for o in row)]),
        transition=_indices([number[observed(s, a, o)] for s, a, row in options for o in row]),
        first_transition=_indices(np.searchsorted([pair for pair, _, _ in transitions], range(len(pairs)))),
        reward=reward,
        next=_indices([after for _, _, after in transitions]),
        shift=_shift(reward, H, N),
    )


def blank_memory(experiment: Experiment, model: Model) -> Memory:
    H, S = model.horizon, len(experiment.mdp.states)
    layers = 1 if experiment.pooling == "pooled" else H
    pairs, transitions = len(model.first_transition), len(model.reward)
    return Memory(
        visits=np.zeros((layers, pairs)),
        radius=np.zeros((layers, pairs)),
        counts=np.zeros((layers, transitions)),
        seen=np.zeros((layers, transitions), np.uint32),
        seen_end=np.tile(model.first_transition, (layers, 1)),
        policy=np.full((H, S), len(model.pair), np.uint32),  # no option yet
        bonus=np.zeros((H, S)),
        sketch=np.zeros((H + 1, S + 1, experiment.moments)),
        value=np.zeros((H + 1, S + 1)),
        totals=np.zeros(2),
    )


def _shift(reward: Floats, H: int, N: int) -> Floats:
    shift = np.zeros((len(reward), N, N + 1))
    for n in range(1, N + 1):
        shift[:, n - 1, 0] = reward * (reward / H) ** (n - 1)
        for j in range(1, n + 1):
            shift[:, n - 1, j] = comb(n, j) * (reward / H) ** (n - j)
    return shift


def _indices(values: object) -> Indices:
    return np.array(values, dtype=np.uint32, order="C")
