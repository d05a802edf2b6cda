"""Every law that a deterministic policy can give the return, and the policy that greedy backward induction picks."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple, TypeAlias

from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.evaluation.returns import NOTHING, backup
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import reached

ATOM_COST = 40
"""To make an atom of a law, and to read it for the objective."""

Masses: TypeAlias = frozenset[tuple[int, int]]


class Tree(NamedTuple):
    """A policy of the whole history: an action, and what to do after each of its moves."""

    action: int
    then: tuple["Tree", ...]


def history_laws(model: Unrolled) -> dict[Masses, Tree]:
    """Each law of the count that a deterministic policy of the whole history gives, with one such policy."""
    laws: dict[int, dict[Masses, Tree]] = {ENDED: {frozenset([(0, 1)]): Tree(0, ())}}
    for layer in reversed(model.layers):
        following, laws = laws, {s: {} for s in layer.moves}
        for s, action in ((s, action) for s, offered in layer.moves.items() for action in offered):
            partial: dict[Masses, tuple[Tree, ...]] = {frozenset(): ()}
            for weight, reward, after in layer.moves[s][action]:
                rests = following[after]
                atoms = len(rests) * sum(map(len, partial)) + len(partial) * sum(map(len, rests))
                model.budget.spend(ATOM_COST * atoms)
                partial = {
                    _joined(part, weight, reward, rest): (*trees, tree)
                    for (part, trees), (rest, tree) in product(partial.items(), rests.items())
                }
            for law, trees in partial.items():
                laws[s].setdefault(law, Tree(action, trees))
    return laws[START]


def _joined(part: Masses, weight: int, reward: int, rest: Masses) -> Masses:
    masses = dict(part)
    for count, mass in rest:
        masses[count + reward] = masses.get(count + reward, 0) + weight * mass
    return frozenset(masses.items())


def markov_laws(model: Unrolled) -> Iterator[tuple[Distribution, list[dict[int, int]]]]:
    """Each deterministic policy of the step and the state alone, as its actions from step 1, with its law."""
    pending: list[tuple[dict[int, dict[int, int]], list[dict[int, int]]]] = [({START: {0: 1}}, [])]
    for layer in model.layers:
        before, pending = pending, []
        for masses, actions in before:
            size = sum(len(own) * max(map(len, layer.moves[s].values())) for s, own in masses.items())
            model.budget.spend(min(ATOM_COST // 4 * size * math.prod(len(layer.moves[s]) for s in masses), 10**100))
            for choice in product(*(layer.moves[s] for s in masses)):
                following: dict[int, dict[int, int]] = defaultdict(Counter)
                for (s, own), action in zip(masses.items(), choice, strict=True):
                    for (weight, reward, after), (count, mass) in product(layer.moves[s][action], own.items()):
                        following[after][count + reward] += weight * mass
                pending.append((following, [*actions, dict(zip(masses, choice, strict=True))]))
    return ((model.law(masses[ENDED]), actions[1:]) for masses, actions in pending)


def greedy_policy(mdp: MDP, objective: Objective, budget: Budget) -> Policy:
    """At each step and state, keep the law of the return from there on that has the best objective.

    Ties go to the lowest action.
    """
    anything = [[dict.fromkeys(offered, Fraction(1)) for offered in mdp.table(step)] for step in range(mdp.horizon)]
    laws, policy = dict[int, Distribution](), list[list[dict[int, Fraction]]]()
    for step, states in reversed(list(enumerate(reached(mdp, anything)))):
        following, laws = laws, {}
        policy.append([{} for _ in mdp.states])
        for s in sorted(states):
            options = {}
            for action, outcomes in mdp.table(step)[s].items():
                rests = [NOTHING if o.done or step == mdp.horizon - 1 else following[o.next] for o in outcomes]
                budget.spend(2 * ATOM_COST * sum(len(rest.atoms) for rest in rests))
                successors = [(o.probability, o.reward, rest) for o, rest in zip(outcomes, rests, strict=True)]
                options[action] = backup(successors, mdp.discount)
            scores = {action: objective(law) if len(options) > 1 else 0 for action, law in options.items()}
            best = max(scores, key=scores.__getitem__)
            laws[s], policy[-1][s] = options[best], {best: Fraction(1)}
    return policy[::-1]
