"""Whether a record of a learner earns its verdict: a bandit played in floats, and SciPy's binomial tails."""

from functools import cache
from math import isclose, log, sqrt

import numpy as np
from scipy.stats import binom

from .sketch_oracle import calculate, mp


@cache
def play(rewards, episodes, beta, ceiling, ties, learns=True):
    """The regret and the sum of bonuses of SF-LSVI on one step with sure rewards."""
    rewards, beta, ceiling = [float(r) for r in rewards[:: 1 if ties == "lowest" else -1]], float(beta), float(ceiling)
    pulls, fits, widths, regret, bonuses = [0] * len(rewards), [0] * len(rewards), [ceiling] * len(rewards), 0, 0
    indices = np.full(len(rewards), min(ceiling, 1.0))
    for _ in range(episodes):
        a = int(np.argmax(indices >= indices.max() - 1e-10))
        regret, bonuses = regret + max(rewards) - rewards[a], bonuses + widths[a]
        if learns:
            pulls[a], fits[a] = pulls[a] + 1, min(rewards[a], ceiling)
            widths[a] = min(sqrt(beta / pulls[a]), fits[a]) + min(sqrt(beta / pulls[a]), ceiling - fits[a])
            indices[a] = min(fits[a] + widths[a], 1)
    return {"regret": regret, "bonus_sum": bonuses}


def measure(run, quantity, learner=None, beta=None):
    if run.mdp.horizon > 1 or run.function_class:
        raise NotImplementedError(run)
    (start,) = run.mdp.start
    rewards = tuple(outcome.reward for (outcome,) in run.mdp.table(0)[start].values())
    learns, beta = (learner or run.learner) == "sf-lsvi", run.beta if beta is None else beta
    return play(rewards, run.episodes, beta, run.ceiling, run.ties, learns)[quantity]


def all_close(values, truth):
    return all(isclose(value, truth, rel_tol=1e-6, abs_tol=1e-6) for value in values)


def printed_bound(H, d, K, delta):
    return 2 * H * d + 4 * H * sqrt(K * H * log(1 / delta))


def is_narrowed_to(statement, run):
    named = isinstance(statement.radius, str)
    return statement.delta in (None, run.delta) and (named or statement.radius in (None, run.beta))


def replay(statement, witness, verdict):
    run = witness.bandit
    rewards = tuple(arms.reward for arms in run.arms for _ in range(arms.count))
    regret = min(play(rewards, run.episodes, run.beta, run.ceiling, ties)["regret"] for ties in ("lowest", "highest"))
    hypotheses = max(rewards) <= 1 and run.ceiling >= 2**run.moments and is_narrowed_to(statement, run)
    broken = statement.bound == "printed" and regret > printed_bound(1, len(rewards), run.episodes, run.delta)
    return verdict == "refuted" and hypotheses and broken


def lone_replay(statement, witness, verdict):
    """All three statements are false. Only the hypotheses of the run are judged."""
    run, H = witness.run, len(witness.run.rewards)
    unsound = run.pooling == "pooled" and len(set(run.rewards)) > 1
    complete = max(map(max, run.rewards)) <= 1 and run.ceiling * H**run.moments >= H * (H + 1) ** run.moments
    wide = run.beta >= H**2 * log(4 * H / run.delta)
    return verdict == "refuted" and complete and wide and unsound == (statement.name == "pooling_is_sound")


def hidden_action(statement, witness, verdict):
    A, K, e, delta = (float(witness.decoded()[name]) for name in ("A", "K", "e", "delta"))
    chance = 1 - 1 / A - sqrt(-log(1 - 4 * e * e) * K / A / 4)
    return verdict == "proved" and chance > delta and K * e / 2 > printed_bound(2, 3 * A, K, delta)


def binomial(statement, witness, verdict):
    run, control, delta = witness.experiment, witness.control, float(witness.experiment.delta)
    K, A = run.episodes, len(run.mdp.pairs())
    if statement.name == "learner-bound":
        sizes = {"K": K, "T": K, "H": 1, "A": A, "d": A, "beta": run.beta, "delta": run.delta}
        quantity, bound = statement.on, calculate(statement.formula, **{n: mp.mpf(str(v)) for n, v in sizes.items()})
    elif statement.bound == "printed":
        quantity, bound = "regret", printed_bound(1, A, K, delta)
    else:
        quantity, bound = "regret", A + 6 * sqrt(run.beta * A * K)
    value, seeds = measure(run, quantity), len(witness.values)
    if not (all_close(witness.values, value) and run.learner == "sf-lsvi" and is_narrowed_to(statement, run)):
        return False
    if verdict == "refuted":
        return binom.sf(seeds * (value > bound) - 1, seeds, delta) <= 1.000001e-6
    if verdict != "supported" or not control:
        return False
    idle = measure(run, quantity, control.learner, control.beta)
    fails = all_close(control.values, idle) and idle > bound and delta ** len(control.values) <= 1.000001e-6
    return fails and binom.cdf(seeds * (value > bound), seeds, delta) <= 0.01


def rate(statement, witness, verdict):
    def slope(learner):
        regrets = [(rung.experiment.episodes, measure(rung.experiment, "regret", learner)) for rung in witness.rungs]
        return np.polyfit(*np.log(list(dict(sorted(regrets)).items())).T, 1)[0]

    honest = all(all_close(r.values, measure(r.experiment, "regret")) and len(r.values) >= 8 for r in witness.rungs)
    inside = [statement.low - 1e-9 <= slope(learner) <= statement.high + 1e-9 for learner in ("sf-lsvi", "no-data")]
    return (
        verdict == "supported" and honest and inside[0] and (not inside[1] or isclose(slope("no-data"), statement.high))
    )


def contest(statement, witness, verdict):
    """Late in a run on these bandits, a learner that holds the truth loses nothing, and another the whole gap."""
    failure, learners, controls = float(statement.failure), set(), 0
    for entrant in witness.entrants:
        run, seeds, failures = entrant.run, len(entrant.values), sum(v > statement.stopped for v in entrant.values)
        if run.learner != "sf-lsvi" and run.laws.shape == "no-truth" and run.mdp not in run.laws.rivals:
            controls += all_close(entrant.values, 1) and binom.sf(failures - 1, seeds, failure) <= 1.000001e-6
        elif binom.cdf(failures, seeds, failure) <= 0.01 and all_close(entrant.values, 0):
            learners.add(run.learner)
        else:
            return False
    return verdict == "supported" and controls > 0 and learners >= {"sf-lsvi", "o-disco", "v-est-lsr"}


JUDGES = {judge.__name__: judge for judge in (replay, lone_replay, binomial, rate, contest)}
