"""Markov policies: those that are greedy for some values or for an objective, and all the deterministic ones."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product

from verify.kernel.budget import Budget
from verify.kernel.distribution import Distribution
from verify.theories.mdps.control.enumeration import ATOM_COST
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.evaluation.returns import NOTHING, backup
from verify.theories.mdps.model.equations import ENDED, Equation, Vector
from verify.theories.mdps.model.layers import START, Unrolled
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import reached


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


def greedy(mdp: MDP, equation: Equation, values: Vector) -> Policy:
    """Ties go to the lowest action."""
    policy: list[dict[int, Fraction]] = [{} for _ in mdp.states]
    for s, own in equation.options(values)[0].items():
        policy[s][list(mdp.table(0)[s])[own.index(max(own))]] = Fraction(1)
    return [policy]


def stationary(mdp: MDP, actions: Mapping[int, int]) -> Policy:
    return [[{actions[s]: Fraction(1)} if s in actions else {} for s in range(len(mdp.states))]]
