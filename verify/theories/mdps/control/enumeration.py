"""Every law that a deterministic policy can give the return."""

from itertools import product
from typing import NamedTuple, TypeAlias

from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled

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
