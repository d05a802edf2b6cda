"""MDPs as arrays P and R, dense or sparse."""

import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from verify.formats.fields import Columns, as_lists, naming, truth
from verify.formats.files import require_entries
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import require_size

# Where P has its state, its action and its next state.
_ORDERS = {"SAS": (0, 1, 2), "ASS": (1, 0, 2), "SSA": (0, 2, 1)}


class _Array(NamedTuple):
    """A dense or sparse array, kept as a matrix whose columns are its last axis."""

    shape: tuple[int, ...]
    matrix: Any

    def at(self, *where: Any) -> list[Any]:
        rows, columns = divmod(np.ravel_multi_index(where, self.shape), self.matrix.shape[1])
        return list(as_lists(self.matrix[rows, columns]))

    def nonzero(self) -> tuple[Any, ...]:
        require_size(transitions=int((listed := self.matrix != 0).sum()))
        rows, columns = listed.nonzero()
        return np.unravel_index(rows.astype(np.int64) * self.matrix.shape[1] + columns, self.shape)


def transitions(parts: Mapping[str, Any], axes: object) -> Columns:
    """One outcome, as `outcomes.read` would give it, for each entry of P that is not zero.

    R and `done` go by pair, by transition or, for R, by state.
    """
    by_pair = {key: _array(parts[key], key) for key in ("R", "done") if key in parts}
    if "next" in parts:
        return _from_next_states(
            _array(parts["next"], "next"), _array(parts["P"], "P") if "P" in parts else None, by_pair
        )
    P = _array(parts["P"], "P")
    if "s_indices" in parts or "a_indices" in parts:
        return _listed_pairs(P, by_pair, parts)
    if len(P.shape) == 2 and _could_list_states(P, by_pair["R"], axes):
        raise InvalidInput(
            "P looks like a table of next states, by state and action, and not of probabilities. If it is one, call it "
            "next, or give --columns next=KEY."
        )
    if len(P.shape) == 4:
        return _by_step(P, by_pair, axes)
    if len(P.shape) == 2 and min(P.shape) == 1:  # one state, whose last axes MATLAB drops
        P, axes = P._replace(shape=(1, max(P.shape), 1)), _order_named(axes) and "SAS"
    elif len(P.shape) == 2 and 0 not in P.shape and P.shape[0] % P.shape[1] == 0:
        S, A = P.shape[1], P.shape[0] // P.shape[1]
        if A > 1 and (axes := _order_named(axes)) not in ("SAS", "ASS"):
            raise InvalidInput(f"P stacks {A} actions. Give --axes SAS if its rows go state by state, or --axes ASS.")
        if A > 1 or by_pair["R"].shape in ((S,), (S, 1), (1, S)):
            P = P._replace(shape=(A, S, S) if axes == "ASS" else (S, A, S))
    return _from_block(P, by_pair, axes)


def _could_list_states(P: _Array, R: _Array, axes: object) -> bool:
    if not isinstance(table := P.matrix, np.ndarray) or table.dtype.kind == "O" or not table.size:
        return False
    if not ((table == np.round(table.astype(float))) & (table >= 0) & (table <= len(table))).all() or len(table) == 1:
        return False
    return bool(table.sum(axis=1).max() > 1 or (R.shape == P.shape and axes is None and min(P.shape) > 1))


def _from_next_states(following: _Array, P: _Array | None, by_pair: dict[str, _Array]) -> Columns:
    """By state and action. With P, both have a third axis, which lists the outcomes."""
    shape = following.shape
    if len(shape) != (3 if P else 2) or 0 in shape or (P and P.shape != shape):
        raise InvalidInput(
            f"next has the shape {shape}. It must be (S, A), or else have the shape of P, (S, A, outcomes)."
        )
    require_size(shape[0], math.prod(shape))
    where = np.unravel_index(np.arange(math.prod(shape)), shape)
    after, states = following.at(*where), {s: s for s in range(shape[0])}
    if (n := next((n for n, x in enumerate(after) if x not in states), None)) is not None:
        place = f"next[{where[0][n]}, {where[1][n]}]"
        raise InvalidInput(f"{place} is {after[n]!r}, but the states count from 0 to {shape[0] - 1}.")
    given = {}
    for key, array in by_pair.items():
        if array.shape != shape[: len(array.shape)] or not array.shape:
            raise InvalidInput(f"{key} has the shape {array.shape}, which does not fit that of next, {shape}.")
        given[key] = array.at(*where[: len(array.shape)])
    chances = P.at(*where) if P else [1] * len(after)
    return _rows(where[0], where[1], np.array([states[x] for x in after]), chances, given, "next[{0}, {1}]")


def _from_block(P: _Array, by_pair: dict[str, _Array], axes: object) -> Columns:
    order = _ORDERS[_order(P.shape, axes)]
    S, A = P.shape[order[0]], P.shape[order[1]]
    require_size(S)
    require_entries(S * A)
    entries = P.nonzero()
    s, a, after = _with_empty_pairs(entries[order[0]], entries[order[1]], entries[order[2]], np.arange(S * A), A)
    where = [(s, a, after)[order.index(axis)] for axis in range(3)]

    def spread(key: str, array: _Array) -> list[Any]:
        if array.shape == P.shape:
            return array.at(*where)
        if array.shape in ((S, A), (A, S)):
            return array.at(s, a) if array.shape == (S, A) else array.at(a, s)
        if key == "R" and array.shape in ((S,), (S, 1), (1, S)):  # a state pays when it is left
            return array._replace(shape=(S,)).at(s)
        if array.shape == tuple(1 if axis == order[2] else size for axis, size in enumerate(P.shape)):
            return array.at(*(0 * after if axis == order[2] else index for axis, index in enumerate(where)))
        raise InvalidInput(f"{key} has the shape {array.shape}, not {(S,)}, {(S, A)} or {P.shape}.")

    place = {0: "P[{0}, {1}]" if order[2] == 2 else "P[{0}, :, {1}]", 1: "P[{1}, {0}]"}[order[0]]
    return _rows(s, a, after, P.at(*where), {key: spread(key, array) for key, array in by_pair.items()}, place)


def _with_empty_pairs(s: Any, a: Any, after: Any, pairs: Any, A: int) -> list[Any]:
    """Sorted, and with a loop of probability 0 for each row of zeros, so that no pair goes missing in silence."""
    require_size(transitions=len(s) + len(empty := np.setdiff1d(pairs, s * A + a)))
    columns = np.concatenate([[s, a, after], [empty // A, empty % A, empty // A]], axis=1)
    return list(columns[:, np.lexsort(columns[::-1])])


def _rows(s: Any, a: Any, after: Any, chances: list[Any], given: dict[str, Any], place: str) -> Columns:
    label, placed = cache(str), cache(place.format)
    states, actions, following = (list(map(label, column.tolist())) for column in (s, a, after))
    ends = list(map(truth, given["done"])) if "done" in given else [False] * len(s)
    named = {"state": states, "action": actions, "next": following, "place": list(map(placed, states, actions))}
    return Columns(named, probability=chances, reward=given["R"], done=ends)


def _listed_pairs(P: _Array, by_pair: dict[str, _Array], parts: Mapping[str, Any]) -> Columns:
    """QuantEcon's second form: one row of P and one reward for each pair that is available."""
    s, a = (np.asarray(parts.get(key, ())) for key in ("s_indices", "a_indices"))
    if by_pair["R"].shape in ((s.size, 1), (1, s.size)):
        by_pair["R"] = by_pair["R"]._replace(shape=(s.size,))
    shapes = {s.shape, a.shape, P.shape[:-1], *(array.shape for array in by_pair.values())}
    if len(shapes) > 1 or s.ndim != 1 or s.dtype.kind not in "iu" or a.dtype.kind not in "iu":
        raise InvalidInput("s_indices and a_indices need a whole number, R a reward and P a row, for each pair.")
    pair, after = P.nonzero()
    pair, _, after = _with_empty_pairs(pair, 0 * pair, after, np.arange(len(s)), 1)
    after = np.minimum(after, P.shape[1] - 1)
    order = np.lexsort((after, a[pair], s[pair]))
    pair, after = pair[order], after[order]
    given = {key: array.at(pair) for key, array in by_pair.items()}
    return _rows(s[pair], a[pair], after, P.at(pair, after), given, "the pair ({0}, {1})")


def _by_step(P: _Array, by_pair: dict[str, _Array], axes: object) -> Columns:
    """The first axis of P is the step, and so is that of an R with three or four."""
    columns = Columns()
    for step in range(P.shape[0]):

        def part(array: _Array, step: int = step) -> _Array:
            if len(array.shape) < 3 or array.shape[0] != P.shape[0]:
                return array
            return _array(array.matrix.reshape(array.shape)[step], "P")

        with naming(f"step {step + 1}"):
            block = _from_block(part(P), {key: part(array) for key, array in by_pair.items()}, axes)
        block.update(step=[step + 1] * len(block["place"]), place=[f"step {step + 1}, {x}" for x in block["place"]])
        for field, cells in block.items():
            columns.setdefault(field, []).extend(cells)
        require_size(transitions=len(columns["place"]))
    return columns or Columns({field: [] for field in ("state", "action", "next", "probability", "reward", "place")})


def _order_named(axes: object) -> str | None:
    order = re.sub(r"[\s,()\[\]']", "", str(axes)).upper()
    if axes is not None and order not in _ORDERS:
        raise InvalidInput(f"the axes are {axes!r}; they must be SAS, ASS or SSA.")
    return None if axes is None else order


def _order(shape: tuple[int, ...], axes: object) -> str:
    fitting = [name for name, (s, _, after) in _ORDERS.items() if len(shape) == 3 and shape[s] == shape[after]]
    if not fitting or 0 in shape:
        raise InvalidInput(f"P has the shape {shape}, which is neither (S, A, S), (A, S, S) nor (S, S, A).")
    if (order := _order_named(axes)) is None and len(fitting) > 1 and shape[0] > 1:
        raise InvalidInput(
            f"P has the shape {shape}, which does not tell states from actions. Give --axes SAS (rlberry's order), "
            "ASS (pymdptoolbox's) or SSA (MATLAB's); in Python, axes=."
        )
    if order not in (None, *fitting):
        raise InvalidInput(f"P has the shape {shape}, which does not fit the axes {order}.")
    return order or fitting[0]


def _array(value: Any, key: str) -> _Array:
    """pymdptoolbox and MATLAB also keep one matrix an action, in a list or a cell array."""
    if isinstance(value, Mapping) and set(map(str, value)) == set(map(str, range(len(value)))):
        value = [value[index] for index in sorted(value, key=int)]
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.shape == (value.size,))
    items = value if listed else [value]
    for item in items:
        if hasattr(item, "axes") and any(list(labels) != list(range(len(labels))) for labels in item.axes):
            raise InvalidInput(f"{key} has labels, but arrays go by position. Sort it, and pass its to_numpy().")
    if any(hasattr(item, "toarray") for item in items):
        from scipy import sparse

        if len(shapes := {np.shape(item) for item in items}) > 1:
            raise InvalidInput(f"the matrices of {key} differ in shape.")
        matrix: Any = sparse.vstack(
            [sparse.csr_array(item if np.ndim(item) < 3 else item.reshape(-1, item.shape[-1])) for item in items],
            format="csr",
        )
        shape = (len(items),) * listed + shapes.pop()
    else:
        try:
            array = np.asarray(list(value) if listed else value)
            if array.dtype.kind == "U":  # fractions as text, among numbers
                array = np.asarray(value, dtype=object)
        except ValueError:
            raise InvalidInput(f"{key} is not a rectangular array.") from None
        require_entries(array.size)
        shape, matrix = array.shape, array.reshape(-1, array.shape[-1]) if array.size and array.ndim else array
    if matrix.dtype.kind not in "biufO":
        raise InvalidInput(f"{key} holds {matrix.dtype}, not real numbers.")
    return _Array(shape, matrix)
