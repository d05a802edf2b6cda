"""Policies by their labels, as a user's file and a certificate have them."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces, WrittenPieces
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import Rules


def policy_rows(mdp: MDP, policy: AdaptivePolicy) -> list[dict[str, Any]]:
    """By labels, as a policy's file has them."""
    rows: list[dict[str, Any]] = []
    for step, rules in enumerate(policy.steps, 1):
        when = {} if mdp.is_infinite and step == len(policy.steps) else {"step": step}
        for s, pieces in sorted(rules.items()):
            cuts = pairwise([None, *map(str, pieces.cuts), None])
            for (first, below), rule in zip(cuts, pieces.chances, strict=True):
                span = {"return_from": first, "return_below": below} if pieces.cuts else {}
                span |= {"grid": str(policy.grid)} if policy.grid and pieces.cuts else {}
                for a, chance in rule.items():
                    mixed = {"probability": str(chance)} if chance < 1 else {}
                    rows.append({**when, "state": mdp.states[s], **span, "action": mdp.actions[a], **mixed})
    return rows


def write_rules(mdp: MDP, policy: Policy) -> Rules:
    def labelled(rules: Sequence[Mapping[int, Fraction]]) -> dict[str, dict[str, Fraction]]:
        return {mdp.states[s]: {mdp.actions[a]: p for a, p in rule.items()} for s, rule in enumerate(rules) if rule}

    return tuple(map(labelled, policy[:1] if all(rules == policy[0] for rules in policy) else policy))


def write_steps(mdp: MDP, policy: AdaptivePolicy) -> tuple[dict[str, WrittenPieces], ...]:
    def written(pieces: Pieces) -> WrittenPieces:
        chances = ({mdp.actions[a]: p for a, p in rule.items()} for rule in pieces.chances)
        return WrittenPieces(tuple(pieces.cuts), tuple(chances))

    return tuple({mdp.states[s]: written(own) for s, own in sorted(step.items())} for step in policy.steps)
