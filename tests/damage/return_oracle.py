"""Discounted returns by brute force: every policy, every path, and SymPy's linear solver."""

import re
from collections import Counter
from fractions import Fraction
from itertools import product

import sympy

from verify import Distribution, sqrt
from verify.distances import cramer, wasserstein
from verify.kernel.real import real
from verify.theories.sketches.notation import read_sketch
from verify.theories.sketches.projections import categorical_projection, quantile_projection

from . import total_oracle
from .sketch_oracle import TooHuge


def solved(moves, earned, factor):
    """x = earned + factor P x, where `moves[s]` lists the (chance, outcome) of state s."""
    matrix = sympy.eye(len(moves))
    for s, own in enumerate(moves):
        for chance, o in own:
            matrix[s, o.next] -= factor * chance * (not o.done)
    right = sympy.Matrix([sum(chance * earned(s, o) for chance, o in own) for s, own in enumerate(moves)])
    return [Fraction(int(x.p), int(x.q)) for x in matrix.LUsolve(right)]


def means(mdp, moves):
    return solved(moves, lambda s, o: o.reward, mdp.discount)


def at_start(mdp, values):
    return sum(chance * values[s] for s, chance in mdp.start.items())


def moves_of(mdp, rules, step=0):
    return [
        [(share * o.probability, o) for a, share in rules.get(name, {}).items() for o in offered[mdp.actions.index(a)]]
        for name, offered in zip(mdp.states, mdp.table(step), strict=True)
    ]


def optimal_value(mdp):
    if mdp.is_infinite:
        offers = [[[(o.probability, o) for o in own] for own in offered.values()] or [[]] for offered in mdp.table(0)]
        return max(at_start(mdp, means(mdp, moves)) for moves in product(*offers))
    values = [0] * len(mdp.states)
    for step in reversed(range(mdp.horizon)):
        worth = lambda own: sum(o.probability * (o.reward + mdp.discount * values[o.next] * (not o.done)) for o in own)  # noqa: B023, E731
        values = [max(map(worth, offered.values()), default=0) for offered in mdp.table(step)]
    return at_start(mdp, values)


def statistics(mdp, rules):
    """The variance is the discounted sum of squared TD errors, which is not the checker's road."""
    moves, g = moves_of(mdp, rules), mdp.discount
    v = means(mdp, moves)
    spread = solved(moves, lambda s, o: (o.reward + g * v[o.next] * (not o.done) - v[s]) ** 2, g**2)
    lassos = [means(mdp, [[(1, o) for _, o in own] for own in one]) for one in product(*map(_singly, moves))]
    possible, mean = [values[s] for values in lassos for s in mdp.start], at_start(mdp, v)
    variance = at_start(mdp, [w + (x - mean) ** 2 for w, x in zip(spread, v, strict=True)])
    return {"mean": mean, "variance": variance, "max": max(possible), "min": min(possible)}


def _singly(own):
    return [[move] for move in own] or [[]]


def listed_law(mdp, policy):
    law, paths = Counter(), [(0, s, chance, 0) for s, chance in mdp.start.items()]
    while paths:
        step, s, chance, earned = paths.pop()
        for share, o in moves_of(mdp, policy[step % len(policy)], step)[s]:
            total = earned + mdp.discount**step * o.reward
            if o.done or step + 1 == mdp.horizon:
                law[total] += chance * share
            else:
                paths.append((step + 1, o.next, chance * share, total))
    return Distribution(law)


def iterated(mdp, rules, steps, project=lambda law: law):
    laws = [Distribution.point(0)] * len(mdp.states)
    for _ in range(steps):
        after = lambda o: Distribution.point(o.reward) if o.done else laws[o.next].shift(o.reward, mdp.discount)  # noqa: B023, E731
        laws = [
            project(Distribution.mixture((p, after(o)) for p, o in own)) if own else None
            for own in moves_of(mdp, rules)
        ]
    return project(Distribution.mixture((chance, laws[s]) for s, chance in mdp.start.items()))


def first_steps(mdp, rules):
    """The law of the first four rewards, and the most that the others add."""
    largest = max(abs(o.reward) for own in moves_of(mdp, rules) for _, o in own)
    return iterated(mdp, rules, 4), largest * mdp.discount**4 / (1 - mdp.discount)


def projection_holds(statement):
    mdp, rules, law = statement.mdp, statement.policy[0], statement.law
    if not mdp.is_infinite:
        raise TooHuge
    project = {"quantile": quantile_projection, "categorical": categorical_projection}[statement.projection]
    points = [real(x) for x in statement.points]
    near = iterated(mdp, rules, min(statement.iterate or 12, 12), lambda dist: project(dist, points))
    truth, rest = first_steps(mdp, rules)
    (low, high), (least, most) = statement.wasserstein, statement.cramer
    return (
        wasserstein(near, law) < Fraction(1, 1000)
        and low - rest <= wasserstein(law, truth) <= high + rest
        and least - sqrt(rest) <= cramer(law, truth) <= most + sqrt(rest)
    )


def holds(statement):
    mdp = statement.mdp
    if mdp.is_until_the_end:
        return total_oracle.holds(statement)
    if statement.name == "optimal_value":
        return statement.low <= optimal_value(mdp) <= statement.high
    if statement.name == "projected_return":
        return projection_holds(statement)
    if mdp.is_infinite and re.search("cvar|entropic", statement.sketch):  # these move by at most twice the rest
        law, rest = first_steps(mdp, statement.policy[0])
        pairs = zip(statement.brackets, read_sketch(statement.sketch)(law), strict=True)
        return all(low - 2 * rest <= x <= high + 2 * rest for (low, high), x in pairs)
    if mdp.is_infinite:
        known = statistics(mdp, statement.policy[0])
        truth = [known.get(term.strip()) for term in statement.sketch.split(",")]
    else:
        truth = read_sketch(statement.sketch)(listed_law(mdp, statement.policy)) if mdp.horizon < 9 else [None]
    if any(x is None for x in truth):
        raise TooHuge
    return all(low <= x <= high for (low, high), x in zip(statement.brackets, truth, strict=True))
