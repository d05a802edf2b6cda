"""The graph of an equation's choices, as arrays: its end components, and the ways to its end."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from verify.theories.mdps.model.equations import Equation


class Graph:
    """A row for each choice, state by state, and a column for each state. The last column is the end.

    A set of rows or of states is an array of booleans. A state without choices counts as the end.
    """

    def __init__(self, equation: Equation) -> None:
        self.choices, self.end = [c for own in equation.choices.values() for c in own], equation.size
        self.states = np.array(list(equation.choices), int)
        counts = np.array([len(own) for own in equation.choices.values()], int)
        self.firsts, self.owner = np.cumsum(counts) - counts, np.repeat(self.states, counts)
        self.group = np.repeat(np.arange(len(counts)), counts)
        column = np.full(self.end + 1, self.end)
        column[self.states] = self.states
        self.rows = np.repeat(np.arange(len(self.choices)), [len(c.after) for c in self.choices])
        self.columns = column[np.fromiter(chain.from_iterable(c.after for c in self.choices), int)]
        self.chances = np.maximum([w / c.unit for c in self.choices for w in c.weights], 1e-300)
        self.matrix = sparse.csr_array((self.chances, (self.rows, self.columns)), (len(self.choices), self.end + 1))

    def only(self, rows: Any) -> Any:
        """The set of these rows."""
        return np.isin(np.arange(len(self.choices)), rows)

    def best(self, scores: Any) -> Any:
        """Each state's first row of the greatest score."""
        tied = np.flatnonzero(scores == np.maximum.reduceat(scores, self.firsts)[self.group])
        return tied[np.searchsorted(tied, self.firsts)]

    def edges(self, rows: Any) -> Any:
        kept = rows[self.rows]
        places = self.owner[self.rows[kept]], self.columns[kept]
        return sparse.csr_array((np.ones(len(places[0])), places), (self.end + 1, self.end + 1))

    def end_components(self, rows: Any) -> tuple[Any, Any]:
        """Of these rows, those that a policy can take for ever, and a label for each state's maximal end component."""
        loops = ~self.having(self.columns != self.owner[self.rows])
        kept = rows & ~loops
        while True:
            _, labels = csgraph.connected_components(self.edges(kept), connection="strong")
            leaving = kept & self.having(labels[self.columns] != labels[self.owner[self.rows]])
            if not leaving.any():
                return kept | rows & loops, labels
            kept = self._without(kept, leaving)

    def loops(self, rows: Any) -> Iterator[Any]:
        """The rows of each maximal end component."""
        kept, labels = self.end_components(rows)
        return (np.flatnonzero(kept & (labels[self.owner] == label)) for label in np.unique(labels[self.owner[kept]]))

    def distances(self, rows: Any, targets: Any) -> Any:
        """The fewest steps from each state to one of the targets."""
        return csgraph.dijkstra(self.edges(rows).T, indices=targets, unweighted=True, min_only=True)

    def towards(self, rows: Any, targets: Any) -> Any:
        """For each state, the row that is likeliest to come nearer to the targets."""
        distances = self.distances(rows, targets)
        nearer = self.chances * (distances[self.columns] < distances[self.owner[self.rows]])
        return self.best(np.where(rows, np.bincount(self.rows, nearer, len(rows)), -1))

    def safe(self) -> Any:
        """The rows after which some policy still ends surely."""
        rows = np.ones(len(self.choices), bool)
        while (stuck := rows & np.isinf(self.distances(rows, [self.end]))[self.owner]).any():
            rows = self._without(rows, stuck)
        return rows

    def having(self, outcomes: Any) -> Any:
        """The rows that have one of these outcomes."""
        return np.bincount(self.rows[outcomes], minlength=len(self.choices)) > 0

    def _without(self, rows: Any, dropped: Any) -> Any:
        """A state that loses its last row takes with it the rows that lead there, and so on."""
        rows, into = rows & ~dropped, self.matrix.tocsc()
        left = np.bincount(self.owner[rows], minlength=self.end)
        pending = [s for s in np.unique(self.owner[dropped]).tolist() if not left[s]]
        while pending:
            s = pending.pop()
            leading = into.indices[into.indptr[s] : into.indptr[s + 1]]
            for row in leading[rows[leading]].tolist():
                rows[row] = False
                left[self.owner[row]] -= 1
                if not left[self.owner[row]]:
                    pending.append(self.owner[row])
        return rows
