"""The plain instruments: one episode of the plain learner, set against the true MDP."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.learning.arena.arrays import Floats
from verify.learning.arena.episodes import FittedEpisode, tightest
from verify.learning.arena.traces import TOLERANCE, Reading
from verify.learning.arena.world import Move, Truth
from verify.learning.sf_lsvi.memory import checks_of
from verify.learning.sf_lsvi.plain import SFLSVI, Estimates, weighted_sums


def measure(
    learner: SFLSVI, truth: Truth, plan: Estimates, moves: list[Move], number: int, memory: dict[str, Any]
) -> FittedEpisode:
    """To be called before the learner sees the moves."""
    model, experiment, H = learner.model, learner.experiment, learner.model.horizon
    offered = np.full((H, model.pairs), np.nan)
    value, targets = np.zeros((H + 1, model.states + 1)), np.zeros_like(plan.fit)
    for h in reversed(range(H)):
        offered[h, model.pair[model.options_at(h)]] = 1
        targets[h] = _true_backup(learner, h, learner.targets(h, plan.sketch[h + 1]))
        acting = np.flatnonzero(plan.option[h] >= 0)
        value[h, acting] = model.backup(h, value[h + 1])[model.pair[plan.option[h, acting]]]

    def table(values: Floats) -> Floats:
        return learner.spread(values * offered, np.nan)

    policy = np.where(plan.option >= 0, model.action[plan.option].astype(np.int64), -1)
    steps, (states, _, transitions) = np.arange(len(moves)), np.array(moves).T
    path, after = (steps, states, policy[steps, states]), model.next[transitions]
    counts = np.array([learner.visits(h) for h in range(H)])
    target, bonus, q, q_star = map(table, (targets[..., 0], plan.bonus, plan.q, truth.q))
    regret = float(truth.value[states[0]] - value[0, states[0]])
    # The expected gap between the learner's values and its policy's at the next state, less the gap that was met.
    noise = target[path] - value[steps, states] - (plan.sketch[steps + 1, after, 0] - value[steps + 1, after])

    # The tabular class need hold only the clipped target.
    held = targets if experiment.function_class else np.minimum(targets, float(experiment.ceiling))
    errors = table(counts * ((plan.fit - held) ** 2).sum(axis=2))
    distance = np.nansum(errors, axis=(1, 2))
    worst = int(np.argmax(np.where(np.isnan(errors).all(axis=(1, 2)), -1, distance)))
    culprit = map(int, np.unravel_index(np.nanargmax(errors[worst]), errors.shape[1:]))
    invalid, on_path = np.full_like(q, np.nan), np.full_like(q, np.nan)
    acts = np.nonzero(policy >= 0)
    invalid[(*acts, policy[acts])], on_path[path] = ~are_moments(plan.sketch[acts], H), 1
    allowance = float((2 * bonus[path] + noise).sum())
    readings = {
        "coverage": Reading(float(distance[worst]), float(experiment.beta), number, worst + 1, *culprit),
        "optimism": tightest(q_star, q, number),
        "surplus": tightest((q - target) * on_path, 2 * bonus, number),
        "decomposition": Reading(regret, allowance, number, 1, int(states[0]), int(path[2][0])),
        "moments": tightest(invalid, np.zeros(()), number),
    }
    if "confident" in checks_of(experiment):
        reach = table(np.where(counts > 0, np.sqrt(float(experiment.beta) / np.maximum(counts, 1)), np.inf))
        readings |= {
            "confident": tightest(np.minimum(target, H), q, number),
            "surplus width": tightest((q - target) * on_path, np.minimum(H, 3 * reach), number),
            "bonus width": tightest(bonus * on_path, np.minimum(float(experiment.ceiling), 2 * reach), number),
        }
    return FittedEpisode(
        number=number,
        setting=learner.setting,
        counts=table(counts),
        policy=policy,
        path=path,
        rewards=model.reward[transitions],
        regret=regret,
        readings=readings,
        memory=memory,
        learner=learner,
        q=q,
        bonus=bonus,
        target=target,
        q_star=q_star,
        policy_value=value[:-1, :-1],
        martingale=float(noise.sum()),
        fit=table(plan.fit[..., 0]),
        sketch=plan.sketch[:-1, :-1],
    )


def first_sketches(learner: SFLSVI, plan: Estimates) -> Floats:
    """At the first step, by state: as learned, as learned without bonuses for the same policy, and its true ones."""
    model = learner.model

    def follow(backup: Callable[[int, Floats], Floats]) -> Floats:
        sketch: Floats = np.zeros_like(plan.sketch[0])
        for h in reversed(range(model.horizon)):
            by_pair, acting = backup(h, learner.targets(h, sketch)), np.flatnonzero(plan.option[h] >= 0)
            sketch = np.zeros_like(sketch)
            sketch[acting] = np.clip(by_pair[model.pair[plan.option[h, acting]]], 0, model.horizon)
        return sketch

    true = follow(lambda h, targets: _true_backup(learner, h, targets))
    return np.array([plan.sketch[0], follow(learner.least_squares), true])[:, :-1]


def are_moments(sketches: Floats, H: int) -> NDArray[np.bool_]:
    """Whether each row is the sketch of a distribution on [0, H], by Hausdorff's conditions on two Hankel matrices."""
    m, N = np.column_stack([np.ones(len(sketches)), sketches / H]), sketches.shape[1]
    falls = m[:, :-1] - m[:, 1:]
    valid = np.ones(len(m), dtype=np.bool_)
    for sequence in (m[:, 1:], falls) if N % 2 else (m, falls[:, 1:]):
        index = np.arange((sequence.shape[1] + 1) // 2)
        valid &= np.linalg.eigvalsh(sequence[:, index[:, None] + index])[:, 0] > -TOLERANCE
    return valid


def _true_backup(learner: SFLSVI, h: int, targets: Floats) -> Floats:
    model = learner.model
    return weighted_sums(model, h, model.probability[model.transitions_at(h)], targets)
