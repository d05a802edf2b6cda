"""The greatest mean total reward. End components that pay nothing are merged, and any other loop must lose."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from verify.kernel.budget import OverBudget
from verify.kernel.errors import InvalidInput
from verify.search.mdps.components import Graph
from verify.search.mdps.total.loops import endless
from verify.search.mdps.total.shortest_paths import TOO_LONG, Gaining, ShortestPaths, changed, longest
from verify.theories.mdps.evaluation.moments import optimality
from verify.theories.mdps.evaluation.total_rewards import STOP
from verify.theories.mdps.model.equations import Choice, Equation, Vector
from verify.theories.mdps.model.mdp import MDP

GIVING_UP = -1
"""The row, in no MDP, by which a state that cannot end surely pays a heavy penalty and ends."""


def _free(graph: Graph) -> Any:
    return np.array([not any(c.rewards) for c in graph.choices])


class MeanOptimum:
    """`classes` has, for each state, the first of its end component that pays nothing, or else itself.

    In the `merged` equation each class is one state, which may also stop. `origins` has the MDP's row for each of its.
    `means` are the policy's, and `values` with their `potential` bound every policy's. With `levels`, each level is one
    class, which gives a bound and no policy.
    """

    def __init__(self, mdp: MDP, levels: Any = None) -> None:
        self.mdp, self.equation = mdp, optimality(mdp)
        self.graph, self.is_relaxed = Graph(self.equation), levels is not None
        self._ways: dict[int, dict[int, int]] = {}
        if self.is_relaxed:
            self._merge(np.unique(levels, return_inverse=True)[1])
            self._merge(self.merged_graph.end_components(_free(self.merged_graph))[1][[*self.classes, -1]])
        else:
            self._merge(self.graph.end_components(_free(self.graph))[1])
        safe = self.merged_graph.safe()
        self.doomed = self.merged.choices.keys() - set(self.merged_graph.owner[safe].tolist())
        potential = self._solve(set(self.origins[safe].tolist()))
        self.values = self.means = self._spread(self.found.values)
        if any(self.classes[s] in self.doomed for s in mdp.start):
            raise self._endless(next(self.merged_graph.loops(~safe)), -1, self._merged({})[1])
        if potential:
            self.potential = self._spread(potential)
        elif not self.is_relaxed:
            self.values, self.potential = self._relaxed()
        else:
            raise OverBudget(TOO_LONG)

    def _merge(self, labels: Any) -> None:
        """Each label becomes a class. The last is that of the end."""
        graph, (_, firsts, places) = self.graph, np.unique(labels, return_index=True, return_inverse=True)
        self.inside = _free(graph) & ~graph.having(labels[graph.columns] != labels[graph.owner[graph.rows]])
        self.classes: list[int] = firsts[places][:-1].tolist()
        self.members = defaultdict(list)
        for s in self.equation.choices:
            self.members[self.classes[s]].append(s)
        self.merged, self.origins = self._merged({})
        self.merged_graph = Graph(self.merged)

    def _relaxed(self) -> tuple[Vector, Vector]:
        """Where a policy can all but stay for ever, states of almost one value are taken for one."""
        near = self.found.near[[*self.classes, -1]]
        below, apart = (near.max() - near) / np.abs(near).max(), -1 - np.array([*self.classes, len(self.classes)])
        for share in (1e-7, 1e-5, 1e-3):
            with suppress(InvalidInput):
                found = MeanOptimum(self.mdp, np.where(near > 0, below // share, apart))
                return found.values, found.potential
        raise OverBudget(TOO_LONG)

    @cached_property
    def actions(self) -> dict[int, int]:
        """Ties go to the lowest action that still ends, and a loop is left wherever that loses nothing."""
        rows: dict[int, int] = {}
        for row in self.best.tolist():
            if not self.inside[row]:
                rows.setdefault(int(self.graph.owner[row]), row)
        left = {self.classes[s] for s in rows}
        chosen = self.graph.towards(self.inside, list(rows)) if rows else self.graph.firsts
        resting = self.graph.best(self.inside.astype(int))
        for s, way, rest in zip(self.equation.choices, chosen.tolist(), resting.tolist(), strict=True):
            if self.classes[s] not in self.doomed:
                rows.setdefault(s, way if self.classes[s] in left else rest)
        return {s: self.action(row) for s, row in sorted(rows.items())}

    def action(self, row: int) -> int:
        s = int(self.graph.owner[row])
        return list(self.mdp.table(0)[s])[row - int(self.graph.firsts[self.graph.group[row]])]

    def way_to(self, row: int) -> dict[int, int]:
        """An action for each state of a class, that leads to this row and takes it. A row inside it means to stay."""
        if row not in self._ways:
            graph, s = self.graph, int(self.graph.owner[row])
            members, rows = self.members[self.classes[s]], {s: row}
            if len(members) > 1:
                ways = graph.towards(self.inside, [s])[np.searchsorted(graph.states, members)]
                rows = dict(zip(members, ways.tolist(), strict=True)) | rows
            self._ways[row] = {member: self.action(own) for member, own in rows.items()}
        return self._ways[row]

    def _merged(self, extra: dict[int, Choice]) -> tuple[Equation, Any]:
        graph, classes, is_plain = self.graph, [*self.classes, -1], len(self.members) == len(self.equation.choices)
        rows: dict[int, list[tuple[int, Choice]]] = {c: [] for c in self.members}
        stops: dict[int, int] = {}
        for row, (s, choice) in enumerate(zip(graph.owner.tolist(), graph.choices, strict=True)):
            if self.inside[row]:
                stops.setdefault(classes[s], row)
            else:
                rows[classes[s]].append(
                    (row, choice if is_plain else changed(choice, [classes[t] for t in choice.after]))
                )
        for c, row in stops.items():
            rows[c].append((row, STOP))
        for c, choice in extra.items():
            rows[c].append((GIVING_UP, choice))
        choices = {c: [choice for _, choice in own] for c, own in rows.items()}
        return replace(self.equation, choices=choices), np.array([row for own in rows.values() for row, _ in own])

    def _solve(self, safe: set[int]) -> Vector | None:
        """The penalty grows until no state that can end surely takes a risk. Returns the potential, if it has one."""
        equation, graph, penalty = self.merged, self.merged_graph, 0
        while True:
            if self.doomed:
                largest = max(max(map(abs, c.rewards)) // c.reward_unit + 1 for c in self.graph.choices)
                penalty = penalty**2 // largest or 64 * largest
                equation, self.origins = self._merged(dict.fromkeys(self.doomed, changed(STOP, reward=-penalty)))
                graph = Graph(equation)
            try:
                found = ShortestPaths(equation, graph)
                self.found = found if self.is_relaxed and not found.gaining else found.refined()
            except Gaining as loop:
                raise self._endless(loop.args[0], 1, self.origins) from None
            owners, rows = graph.owner[self.found.chosen].tolist(), self.origins[self.found.chosen].tolist()
            if all(c in self.doomed or row in safe for c, row in zip(owners, rows, strict=True)):
                break
            if penalty.bit_length() > 10**5:
                raise OverBudget("a loop that loses for ever is reached with too small a chance to tell.")
        best, potential = self.found.chosen, None
        with suppress(OverBudget):
            tight, potential = self._tight(equation, graph)
            best = tight if self.found.is_exact else best
        self.best = np.array([row for row in self.origins[best].tolist() if row in safe], int)
        return potential

    def _tight(self, equation: Equation, graph: Graph) -> tuple[Any, Vector]:
        """The rows that lose nothing, or so little that it might be rounding, and a potential that they all lower."""
        if self.found.is_exact:
            slacks = np.array([x != 0 for own in equation.slacks(self.found.values)[0].values() for x in own], float)
        else:
            slacks = self.found.slacks()
        for margin in (1e-12, 1e-9, 1e-6, 1e-3):
            tight = (slacks < margin) | graph.only(self.found.chosen)
            if (loop := next(graph.loops(tight), None)) is not None:
                if margin > 1e-12:
                    break
                raise self._endless(loop, 0, self.origins)
            potential = longest(equation, graph, tight)
            error = fmpq(*Fraction(max(-slacks.min(), 0) + 1e-15).as_integer_ratio())
            if self.found.is_exact or float(error * max(potential.numerators) / potential.unit) < margin / 2:
                return tight, potential
        raise OverBudget(TOO_LONG)

    def _spread(self, vector: Vector) -> Vector:
        numerators = [vector.numerators[c] if c in self.members else fmpz(0) for c in self.classes]
        return Vector(numerators, vector.unit)

    def _endless(self, rows: Iterable[int], sign: int, origins: Any) -> InvalidInput:
        taken = {s: a for row in origins[list(rows)][::-1].tolist() for s, a in self.way_to(row).items()}
        names = [f"{self.mdp.states[s]!r} (action {self.mdp.actions[a]!r})" for s, a in sorted(taken.items())]
        return endless(
            names, sign, "no policy can make sure of leaving" if sign < 0 else "a policy can stay for ever in"
        )
