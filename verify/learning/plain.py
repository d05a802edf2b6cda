"""SF-LSVI on the tabular class, written to be held against Algorithm 1. The kernel is tested against this."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from math import comb, sqrt
from typing import NamedTuple, TypeAlias

import numpy as np

from verify.core.planning import optimal_plan, policy_values
from verify.evidence.experiment import Experiment
from verify.learning.arrays import Floats

# How often each (reward, next state) followed one state and action. The next state is None once the episode is done.
Observations: TypeAlias = Counter[tuple[float, int | None]]
# data[h][state, action]
Data: TypeAlias = list[defaultdict[tuple[int, int], Observations]]


class Choice(NamedTuple):
    action: int
    bonus: float
    sketch: Floats
    r"""$\psi_{1:N}(\bar\eta_h(s))$, whose first entry is $V_h(s)$."""


class Episode(NamedTuple):
    plan: list[dict[int, Choice]]
    regret: Fraction
    bonus_sum: float


def sf_lsvi(experiment: Experiment, draws: Iterable[Floats]) -> Iterator[Episode]:
    """Run an episode for each row of `draws`: H + 1 uniform numbers, for the start state and then each step."""
    mdp, H = experiment.mdp, experiment.mdp.horizon
    optimal = optimal_plan(mdp).values
    data: Data = [defaultdict(Counter) for _ in range(H)]
    if experiment.pooling == "pooled":
        data = [data[0]] * H

    for draw in draws:  # line 1
        start = state = list(mdp.start)[_pick(mdp.start.values(), draw[0])]  # line 2
        plan = optimistic_plan(experiment, data)  # lines 3-11
        bonus_sum = 0.0
        for h in range(H):  # line 12
            action, bonus, _ = plan[h][state]  # line 13
            outcomes = mdp.table(h)[state][action]
            outcome = outcomes[_pick((o.probability for o in outcomes), draw[h + 1])]  # line 14
            if experiment.learner == "sf-lsvi":
                data[h][state, action][float(outcome.reward), None if outcome.done else outcome.next] += 1
            bonus_sum += bonus
            if outcome.done:
                break
            state = outcome.next

        policy = [[{step[s].action: Fraction(1)} if s in step else {} for s in range(len(mdp.states))] for step in plan]
        yield Episode(plan, optimal[0][start] - policy_values(mdp, policy)[0][start], bonus_sum)


def optimistic_plan(experiment: Experiment, data: Data) -> list[dict[int, Choice]]:
    H, N = experiment.mdp.horizon, experiment.moments
    beta, ceiling = float(experiment.beta), float(experiment.ceiling)
    plan: list[dict[int, Choice]] = [{} for _ in range(H)]
    zero = np.zeros(N)
    following: dict[int | None, Floats] = {}  # line 3: a state that is not listed has the zero sketch

    for h in reversed(range(H)):  # line 4
        for state, actions in enumerate(experiment.mdp.table(h)):
            choices = []
            for action in sorted(actions, reverse=experiment.ties == "highest"):
                seen = data[h][state, action]
                targets = [shifted(following.get(after, zero), reward, H) for reward, after in seen]  # line 5
                fit = least_squares(targets, list(seen.values()), ceiling) if seen else zero  # line 6
                bonus = width(fit[0], seen.total(), beta, ceiling)  # line 7
                q = min(fit[0] + bonus, H)  # line 8
                choices.append(Choice(action, bonus, np.array([q, *np.minimum(fit[1:], H)])))  # line 10
            if choices:
                plan[h][state] = max(choices, key=lambda choice: choice.sketch[0])  # line 9: the first of equals wins
        following = {state: choice.sketch for state, choice in plan[h].items()}  # line 11
    return plan


def shifted(sketch: Floats, reward: float, H: int) -> Floats:
    r"""$\psi_n(r + Z) = \sum_{j=0}^n \binom{n}{j} (r/H)^{n-j} \psi_j(Z)$, where $\psi_n = E Z^n / H^{n-1}$."""
    return np.array(
        [
            reward**n / H ** (n - 1)
            + sum(comb(n, j) * (reward / H) ** (n - j) * sketch[j - 1] for j in range(1, n + 1))
            for n in range(1, len(sketch) + 1)
        ]
    )


def least_squares(targets: Sequence[Floats], counts: Sequence[int], ceiling: float) -> Floats:
    """The point of [0, ceiling]^N with the least sum of squared errors: the clipped sample mean."""
    total = sum(count * target for count, target in zip(counts, targets, strict=True))
    return np.asarray(total / sum(counts), dtype=np.float64).clip(0.0, ceiling)


def width(fit: float, count: int, beta: float, ceiling: float) -> float:
    r"""The length of $\{f \in [0, c] : n (f - \mathrm{fit})^2 \le \beta\}$."""
    if count == 0:
        return ceiling
    radius = sqrt(beta / count)
    return min(radius, fit) + min(radius, ceiling - fit)


def _pick(probabilities: Iterable[Fraction], draw: float) -> int:
    return next(index for index, level in enumerate(accumulate(probabilities)) if draw < float(level))
