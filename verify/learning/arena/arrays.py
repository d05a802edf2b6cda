"""An MDP as flat arrays, whose size follows its transitions and never S^2."""

from collections import defaultdict
from fractions import Fraction
from itertools import accumulate
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from verify.kernel.errors import InvalidInput
from verify.studies.tasks import rows, stray_reward
from verify.theories.mdps.model.mdp import MDP, Outcome
from verify.theories.sf_lsvi.parameters import Ties

MAX_NUMBERS = 10**8

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
# Unsigned, which spares compiled code the test for a negative index at every access.
Indices: TypeAlias = NDArray[np.uint32]
# What the learner sees of one step: the pair, the reward and the next state.
Seen: TypeAlias = tuple[int, float, int]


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
    state: Indices
    action: Indices
    pair: Indices
    outcomes: Indices
    """Option o has the outcomes from outcomes[o] up to outcomes[o + 1]."""
    chance: Floats
    level: Floats
    transition: Indices
    transitions: Indices
    """The data of pair p at step h can hold the transitions from transitions[h, p] up to transitions[h, p + 1]."""
    source: Indices
    """A transition's pair."""
    slot: Indices
    """Where a data set counts the transition."""
    probability: Floats
    reward: Floats
    next: Indices
    shift: Floats
    """The target of transition t for moment n + 1 is shift[n, :, t] . (1, psi_1, ..., psi_N)."""

    @property
    def states(self) -> int:
        return int(self.options.shape[1]) - 1

    @property
    def pairs(self) -> int:
        return int(self.transitions.shape[1]) - 1

    def options_at(self, h: int) -> slice:
        return slice(self.options[h, 0], self.options[h, -1])

    def transitions_at(self, h: int) -> slice:
        return slice(self.transitions[h, 0], self.transitions[h, -1])

    def by_pair(self, h: int, values: Floats) -> Floats:
        """The sum for each pair of `values`, which has one number for each transition of step h."""
        return np.bincount(self.source[self.transitions_at(h)], values, self.pairs).astype(np.float64)

    def backup(self, h: int, following: Floats) -> Floats:
        """$r + PV$ at each pair."""
        t = self.transitions_at(h)
        return self.by_pair(h, self.probability[t] * (self.reward[t] + following[self.next[t]]))


def model_of(mdp: MDP, *, pooled: bool = False, moments: int = 1, ties: Ties = "lowest") -> Model:
    H, N = mdp.horizon, moments
    if complaint := stray_reward(mdp):
        raise InvalidInput(f"{complaint}. Rescale the rewards.")
    S, pairs = len(mdp.states), {pair: index for index, pair in enumerate(mdp.pairs())}
    steps = range(1 if mdp.is_homogeneous else H)

    def seen(state: int, action: int, outcome: Outcome) -> Seen:
        return pairs[state, action], float(outcome.reward), S if outcome.done else outcome.next

    everything = {seen(s, a, outcome) for s, a, outcomes in rows(mdp) for outcome in outcomes}
    copies = len(steps) if pooled else 1
    require_room(H * (S + len(pairs)) * (3 * N + 4) + len(everything) * ((1 if pooled else H) + copies * (N + 3) ** 2))

    options: list[tuple[int, int, tuple[Outcome, ...]]] = []
    stored: list[Seen] = []
    slots: list[int] = []
    first_option, first_transition, numbers, chances = [], [], [], []
    for step in steps:
        chance: dict[Seen, Fraction] = defaultdict(Fraction)
        first_option.append([len(options)])
        for s, actions in enumerate(mdp.table(step)):
            options += [(s, a, actions[a]) for a in sorted(actions, reverse=ties == "highest")]
            first_option[-1].append(len(options))
        here = [(seen(s, a, o), o.probability) for s, a, row in options[first_option[-1][0] :] for o in row]
        for transition, probability in here:
            chance[transition] += probability
        # Pooled data also hold what only the other steps can produce.
        block = sorted(everything if pooled else chance)
        number = {transition: len(stored) + slot for slot, transition in enumerate(block)}
        first_transition.append(len(stored) + np.searchsorted([t[0] for t in block], range(len(pairs) + 1)))
        numbers += [number[transition] for transition, _ in here]
        chances += [float(chance[transition]) for transition in block]
        slots += range(len(block))
        stored += block
    reward = np.array([reward for _, reward, _ in stored])
    return Model(
        horizon=H,
        starts=_indices(list(mdp.start)),
        start_level=np.array([float(level) for level in accumulate(mdp.start.values())]),
        options=_indices(np.broadcast_to(first_option, (H, S + 1))),
        state=_indices([s for s, _, _ in options]),
        action=_indices([a for _, a, _ in options]),
        pair=_indices([pairs[s, a] for s, a, _ in options]),
        outcomes=_indices([0, *accumulate(len(row) for _, _, row in options)]),
        chance=np.array([float(o.probability) for _, _, row in options for o in row]),
        level=np.array([float(level) for _, _, row in options for level in accumulate(o.probability for o in row)]),
        transition=_indices(numbers),
        transitions=_indices(np.broadcast_to(first_transition, (H, len(pairs) + 1))),
        source=_indices([pair for pair, _, _ in stored]),
        slot=_indices(slots),
        probability=np.array(chances),
        reward=reward,
        next=_indices([after for _, _, after in stored]),
        shift=_shift(reward, H, N),
    )


def blank_counts(data_sets: int, model: Model) -> Floats:
    """By data set and slot."""
    return np.zeros((data_sets, int(model.slot.max()) + 1))


def require_room(numbers: int) -> None:
    if numbers > MAX_NUMBERS:
        raise InvalidInput(f"the learner would hold {numbers:,} numbers; the limit is {MAX_NUMBERS:,}.")


def _shift(reward: Floats, H: int, N: int) -> Floats:
    shift = np.zeros((N, N + 1, len(reward)))
    for n in range(1, N + 1):
        shift[n - 1, 0] = reward * (reward / H) ** (n - 1)
        for j in range(1, n + 1):
            shift[n - 1, j] = comb(n, j) * (reward / H) ** (n - j)
    return shift


def _indices(values: object) -> Indices:
    return np.array(values, dtype=np.uint32, order="C")
