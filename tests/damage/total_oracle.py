"""Total rewards by brute force: every stationary policy, each judged by the closed classes of its own chain."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
from flint import fmpq, fmpq_mat

from .sketch_oracle import TooHuge


def reach(chain, starts):
    found = set(starts)
    while new := {o.next for s in found for _, o in chain[s] if not o.done} - found:
        found |= new
    return found


def solved(chain, states, earned):
    """x = earned + P x on these states, and 0 on the others."""
    states = sorted(states)
    matrix, right = fmpq_mat(len(states), len(states)), fmpq_mat(len(states), 1)
    for n, s in enumerate(states):
        matrix[n, n] = 1
        for chance, o in chain[s]:
            right[n, 0] += fmpq(*(chance * earned(s, o)).as_integer_ratio())
            if not o.done and o.next in states:
                matrix[n, states.index(o.next)] -= fmpq(*chance.as_integer_ratio())
    return Counter(
        {s: Fraction(int(x.p), int(x.q)) for s, x in zip(states, matrix.solve(right).entries(), strict=True)}
    )


def judged(mdp, chain):
    """The signs of the gains of its closed classes that pay. If there is none, the mean and the variance too."""
    states, signs, closed = reach(chain, mdp.start), set(), set()
    for s in states:
        own = reach(chain, [s])
        if all(s in reach(chain, [t]) and not any(o.done for _, o in chain[t]) for t in own):
            closed.add(s)
            if any(o.reward for t in own for _, o in chain[t]):
                back = solved(chain, own - {s}, lambda _, o: o.reward)
                gain = sum(chance * (o.reward + back[o.next]) for chance, o in chain[s])
                signs.add((gain > 0) - (gain < 0))
    if signs:
        return signs, None, None
    v = solved(chain, states - closed, lambda _, o: o.reward)
    spread = solved(chain, states - closed, lambda s, o: (o.reward + v[o.next] * (not o.done) - v[s]) ** 2)
    mean = sum(chance * v[s] for s, chance in mdp.start.items())
    return signs, mean, sum(chance * (spread[s] + (v[s] - mean) ** 2) for s, chance in mdp.start.items())


def chain_of(mdp, rules):
    return [
        [(p * o.probability, o) for a, p in rules.get(name, {}).items() for o in offered[mdp.actions.index(a)]]
        for name, offered in zip(mdp.states, mdp.table(0), strict=True)
    ]


def optimal_value(mdp):
    """The greatest mean, or the word for what stands in its way."""
    offers = [[[(o.probability, o) for o in own] for own in offered.values()] or [[]] for offered in mdp.table(0)]
    found = [judged(mdp, chain) for chain in product(*offers)]
    signs = set().union(*(signs for signs, _, _ in found))
    if signs & {0, 1}:
        return "infinite" if 1 in signs else "undefined"
    return max((mean for _, mean, _ in found if mean is not None), default="minus infinity")


def best_utilities(mdp, utility, rules=None, span=400, steps=5000):
    """For whole rewards, the best E utility(x + Z) at each x from -span to span, in floats.

    It is plain backward induction. An episode that is cut
    short counts as the worst, unless it can stay where it is for free.
    """
    if any(o.reward.denominator > 1 or abs(o.reward) > 9 for own in mdp.table(0) for a in own for o in own[a]):
        raise TooHuge
    x, table = np.arange(-span, span + 1), mdp.table(0)
    offers = [[[(o.probability, o) for o in own] for own in offered.values()] for offered in table]
    offers = [[own] if own else [] for own in chain_of(mdp, rules)] if rules else offers
    free = set(range(len(table)))
    for _ in table:
        free = {
            s for s in free if any(all(not o.reward and (o.done or o.next in free) for _, o in a) for a in offers[s])
        }
    end = utility(x).astype(float)
    values = [end if s in free else np.full(len(x), end.min()) for s in range(len(table))]
    for _ in range(steps):
        after = lambda o: (end if o.done else values[o.next]).take(x + span + int(o.reward), mode="clip")  # noqa: B023, E731
        options = [[sum(float(p) * after(o) for p, o in own) for own in offered] or [end] for offered in offers]
        before, values = values, [np.max(own, axis=0) for own in options]
        if np.abs(np.subtract(values, before)).max() < 1e-14:
            break
    return x, sum(float(chance) * values[s] for s, chance in mdp.start.items())


def risk(mdp, kind, level, rules=None):
    """The CVaR or the quantile of a policy, or the best of any."""
    if kind == "cvar":
        x, values = best_utilities(mdp, lambda x: np.minimum(x, 0), rules)
        return (values / level - x)[abs(x) < 200].max()
    x, values = best_utilities(mdp, lambda x: x >= 0, rules)
    return -x[values > 1 - level + 1e-9].min(initial=400) if values.max() > 1 - level else -math.inf


def holds(statement):
    mdp, rules = statement.mdp, statement.policy[0] if statement.name == "return_within" else None
    text = getattr(statement, "sketch", getattr(statement, "objective", "mean"))
    brackets = statement.brackets if rules else [(statement.low, statement.high)]
    for term, (low, high) in zip(text.split(", "), brackets, strict=True):
        kind, _, level = term.removesuffix(")").partition("(")
        if kind in ("cvar", "quantile"):
            near = Fraction(float(risk(mdp, kind, float(Fraction(level)), rules)))
            if abs((truth := near.limit_denominator(10**4)) - near) > 1e-12:  # the specimens' are simple fractions
                raise TooHuge
        elif kind in ("mean", "variance"):
            truth = judged(mdp, chain_of(mdp, rules))[1 + (kind != "mean")] if rules else optimal_value(mdp)
        else:
            raise TooHuge
        if truth is None or isinstance(truth, str) or not low <= truth <= high:
            return False
    return True
