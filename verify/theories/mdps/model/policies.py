"""Policies: their moves, the states that they reach, and how certificates write them, by labels."""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

from verify.kernel.records import Exact
from verify.kernel.rules import require
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy

# For each step, each state's chance of each action. A single step repeats.
Rules: TypeAlias = tuple[dict[str, dict[str, Exact]], ...]


class Move(NamedTuple):
    chance: Fraction
    reward: Fraction
    after: int


def moves(mdp: MDP, policy: Policy, step: int, s: int) -> list[Move]:
    step = 0 if mdp.is_infinite else step
    offered, last = mdp.table(step)[s], step == mdp.horizon - 1
    chosen = ((chance, o) for a, chance in policy[step][s].items() for o in offered[a])
    return [Move(chance * o.probability, o.reward, ENDED if o.done or last else o.next) for chance, o in chosen]


def reached(mdp: MDP, policy: Policy) -> list[set[int]]:
    """The states that the policy may be in, step by step. An infinite horizon has one set, of them all."""

    def after(states: set[int], step: int) -> set[int]:
        table = mdp.table(step)
        return {o.next for s in states for a in policy[step][s] for o in table[s][a] if not o.done}

    layers = [set(mdp.start)]
    if mdp.is_infinite:
        new = layers[0]
        while new := after(new, 0) - layers[0]:
            layers[0] |= new
    else:
        for step in range(mdp.horizon - 1):
            layers.append(after(layers[-1], step))
    return layers


def read_rules(mdp: MDP, rules: Rules) -> Policy:
    """A policy that has a distribution over the actions on offer, wherever it goes."""
    require(len(rules) in (1, mdp.horizon), "a policy has one step, or one for each of the MDP's.")
    states, actions = set(mdp.states), {name: a for a, name in enumerate(mdp.actions)}
    policy = []
    for step in range(1 if mdp.is_infinite else mdp.horizon):
        given = rules[step % len(rules)]
        require(given.keys() <= states, "the policy names a state that the MDP lacks.")
        policy.append([{actions.get(a, -1): p for a, p in given.get(name, {}).items()} for name in mdp.states])
        for name, rule, offered in zip(mdp.states, policy[-1], mdp.table(step), strict=True):
            require(rule.keys() <= offered.keys(), f"the policy takes an action that state {name!r} does not offer.")
            proper = not rule or (min(rule.values()) > 0 and sum(rule.values()) == 1)
            require(proper, f"the policy's chances in state {name!r} must be positive, and sum to 1.")
    for own, layer in zip(policy, reached(mdp, policy), strict=True):
        require(all(own[s] for s in layer), "the policy reaches a state where it has no action.")
    return policy
