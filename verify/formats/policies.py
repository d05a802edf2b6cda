"""Loading a policy for an MDP."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

from verify.formats import rounding
from verify.formats.fields import RETURN_FIELDS, as_lists, in_order, name, naming, read_fields
from verify.formats.files import read_file, with_options
from verify.formats.keys import REMARKS, note_unread
from verify.formats.tables import DataTable, from_frame, has_columns, read_columns
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import brief, exact
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.mdp import MAX_HORIZON, MDP
from verify.theories.mdps.model.planning import Policy

PolicySource: TypeAlias = Mapping[Any, Any] | Sequence[Any] | str | os.PathLike[str]
Rule: TypeAlias = Mapping[int, Fraction]
# Of the return so far: from the first, and below the second.
Span: TypeAlias = tuple[Any, Any]

_REQUIRED = ("state", "action")
_OPTIONAL = ("step", "probability", *RETURN_FIELDS)
_AXES = ("S", "SA", "HS", "SH", "HSA")


def load_policy(source: PolicySource, mdp: MDP, notes: list[str]) -> Policy | AdaptivePolicy:
    """`uniform`, a file, its rows, an array, or each state's action or action probabilities."""
    if isinstance(source, str) and source == "uniform":
        return _completed({}, mdp, uniform=True)
    data, options, from_matlab = source, dict[str, str](), False
    with naming(source if isinstance(source, str | os.PathLike) else "the policy"):
        if isinstance(source, str | os.PathLike):
            path, options = with_options(source, "axes", "sheet")
            data = read_file(path, notes, options.get("sheet"), lambda table: has_columns(table, _REQUIRED))
            from_matlab = path.suffix.lower() == ".mat"
        rows = _with_named_actions(_rows(data, mdp, options.get("axes"), notes), mdp, from_matlab, notes)
        rules, grid = _rules(rows, mdp, notes)
        if any(own.cuts for step in rules.values() for own in step.values()) or (mdp.is_infinite and any(rules)):
            last = min(max(step or 0 for step in rules) + 1, mdp.horizon, MAX_HORIZON + 1)
            return AdaptivePolicy([rules.get(None, {}) | rules.get(step, {}) for step in range(1, last + 1)], grid)
        return _completed({step: {s: own.chances[0] for s, own in rules[step].items()} for step in rules}, mdp)


def _rows(data: Any, mdp: MDP, axes: object, notes: list[str]) -> Sequence[Any]:
    if hasattr(data, "columns"):
        if has_columns(table := from_frame(data), _REQUIRED):
            data = table
        elif len(data.columns) == 1:
            data = data.iloc[:, 0]
        else:  # states down the side, and actions along the top
            data = {state: as_lists(data.loc[state]) for state in as_lists(data.iloc[:, 0])}
    if isinstance(data, DataTable):
        data = read_columns(data, _REQUIRED, _OPTIONAL, notes, states=mdp.states)[0].rows()
    if isinstance(data, Mapping) and "objective" in data and isinstance(data.get("policy"), list):
        data = data["policy"]  # the whole answer of `plan`
    if isinstance(data := as_lists(data), Mapping):
        data = {key: as_lists(value) for key, value in data.items() if key != "format" or key in mdp.states}
        inside = [key for key in data if name(key) not in mdp.states and isinstance(data[key], list | dict)]
        if len(inside) == 1 and not any(name(key) in mdp.states for key in data):
            policy, own_axes = data.pop(inside[0]), data.pop("axes", None)
            note_unread("keys of the policy", [str(key) for key in data if key not in REMARKS], (), notes, "Remove it")
            data, axes = policy, axes or own_axes
    if isinstance(data, list | tuple):
        if all(isinstance(row, Mapping) for row in data):
            return data
        return _from_array([as_lists(entry) for entry in data], mdp, axes)
    if not isinstance(data, Mapping):
        raise InvalidInput("a policy lists rows with a state and an action, or maps states to actions.")
    return _choices(data.items(), mdp)


def _from_array(array: list[Any], mdp: MDP, axes: object) -> list[dict[str, Any]]:
    """By state or by step and state, of actions or of their probabilities."""
    states, shape, inner = in_order(mdp.states), [len(array)], array
    while all(isinstance(x, list | tuple) and len(x) == len(inner[0]) > 0 and _action(x, mdp) is None for x in inner):
        shape.append(len(inner[0]))
        inner = [x for entry in inner for x in entry]
    sizes = {"S": len(states), "A": len(mdp.actions), "H": mdp.horizon}
    if shape == [len(states), 1] and min(sizes["A"], sizes["H"]) > 1:  # a column
        array, shape = inner, shape[:1]
    elif shape == [1, len(states)] and min(sizes["S"], sizes["H"]) > 1:  # a row
        array, shape = inner, shape[1:]
    fitting = [order for order in _AXES if [sizes[axis] for axis in order] == shape]
    if axes is not None:
        if (order := str(axes).upper()) not in fitting:
            raise InvalidInput(f"its shape, {tuple(shape)}, does not fit the axes {order}, where {_sizes(sizes)}.")
        fitting = [order]
    elif "SA" in fitting and len(fitting) > 1:
        acts = all(_action(x, mdp) or _position(x, mdp) is not None for x in inner)
        if acts and not all(map(_is_one_hot, array)):
            fitting.remove("SA")
        elif not acts or not all(isinstance(x, int) for x in inner):  # 0.0 and 1.0 are probabilities
            fitting = ["SA"]
    if not fitting:
        raise InvalidInput(
            f"it has {' by '.join(map(str, shape))} entries, but the MDP has {len(states)} states. "
            f"Its axes must be one of {', '.join(_AXES)}, where {_sizes(sizes)}."
        )
    if len(fitting) > 1 and not (fitting == ["HS", "SH"] and array == list(map(list, zip(*array, strict=True)))):
        raise InvalidInput(
            f"its shape, {tuple(shape)}, fits the axes {' and '.join(fitting)}, of states, actions and steps. "
            f"Write FILE:axes={fitting[0]}; in Python, {{'axes': '{fitting[0]}', 'policy': array}}."
        )
    if "H" not in fitting[0]:
        return _choices(zip(states, array, strict=True), mdp)
    steps = zip(*array, strict=True) if fitting[0] == "SH" else array
    return [
        row | {"step": step}
        for step, choices in enumerate(steps, 1)
        for row in _choices(zip(states, choices, strict=True), mdp)
    ]


def _is_one_hot(entry: Sequence[Any]) -> bool:
    return [text for x in entry if (text := name(x).removesuffix(".0")) != "0"] == ["1"]


def _sizes(sizes: dict[str, int]) -> str:
    return ", ".join(f"{axis} = {size}" for axis, size in sizes.items())


def _action(choice: Any, mdp: MDP) -> str | None:
    """The action that a choice names, if any. Arrays often hold the action 1 as 1.0."""
    with suppress(InvalidInput):
        return next((text for text in (name(choice), name(choice).removesuffix(".0")) if text in mdp.actions), None)
    return None


def _position(choice: Any, mdp: MDP) -> int | None:
    """The place of an action in the MDP's order, if the choice is a number and no action is named by one."""
    if not isinstance(choice, int | float | Decimal) or isinstance(choice, bool) or _has_numbers(mdp.actions):
        return None
    return int(choice) if choice in range(len(mdp.actions)) else None


@lru_cache(maxsize=16)
def _has_numbers(actions: tuple[str, ...]) -> bool:
    return any(re.fullmatch(r"[-+]?[\d.]+", action) for action in actions)


def _with_named_actions(rows: Sequence[Any], mdp: MDP, from_matlab: bool, notes: list[str]) -> Sequence[Any]:
    """Where the MDP's actions have names, a policy may count them from 0, as an argmax does."""
    places = [_position(row.get("action"), mdp) for row in rows]
    if all(place is None for place in places):
        return rows
    if from_matlab and 0 not in places:
        raise InvalidInput("its actions may count from 0 or from 1. Give their names, or probabilities by state.")
    listed = ", ".join(f"{n} is {action!r}" for n, action in enumerate(mdp.actions[:20]))
    notes.append(f"The policy counts the actions as they first appear in the MDP: {listed}.")
    return [row if n is None else {**row, "action": mdp.actions[n]} for row, n in zip(rows, places, strict=True)]


def _choices(choices: Iterable[tuple[Any, Any]], mdp: MDP) -> list[dict[str, Any]]:
    rows, actions = [], in_order(mdp.actions)
    for state, choice in choices:
        if action := _action(choice, mdp):
            choice = action
        elif isinstance(choice, list | tuple):
            if len(choice) != len(actions):
                raise InvalidInput(f"state {name(state)!r} needs an action, or {len(actions)} probabilities.")
            choice = dict(zip(actions, choice, strict=True))
        chances = choice.items() if isinstance(choice, Mapping) else [(choice, 1)]
        rows += [{"state": state, "action": a, "probability": p, "place": f"entry {name(state)!r}"} for a, p in chances]
    return rows


def _rules(
    rows: Sequence[Any], mdp: MDP, notes: list[str]
) -> tuple[dict[int | None, dict[int, Pieces]], Fraction | None]:
    """By step, from 1, and then by state. The step None stands for every other. Then the grid, if there is one."""
    index = {"state": {s: n for n, s in enumerate(mdp.states)}, "action": {a: n for n, a in enumerate(mdp.actions)}}
    groups: dict[tuple[int | None, str, Span], tuple[str, dict[int, rounding.Written]]] = {}
    grids: set[Fraction | None] = set()
    for number, given in enumerate(rows, 1):
        with naming(place := given.get("place", f"row {number}")):
            row = read_fields(given, _REQUIRED + _OPTIONAL)
            for field in _REQUIRED:
                if row.get(field) not in index[field]:
                    raise InvalidInput(
                        f"the MDP has no {field} {row[field]!r}." if field in row else f"{field!r} is missing."
                    )
            if (step := row.get("step")) is not None and step < 1:
                raise InvalidInput(f"the step is {step}, but steps count from 1.")
            first, below, grid = (None if row.get(field) is None else exact(row[field]) for field in RETURN_FIELDS)
            span = -math.inf if first is None else first, math.inf if below is None else below
            if (first, below, grid) != (None, None, None):
                grids.add(grid)
            if len(grids) > 1 or (grid is not None and grid <= 0):
                raise InvalidInput("the rows that look at the return so far need one positive grid, or none.")
            _, chances = groups.setdefault((step, row["state"], span), (place, {}))
            if (a := index["action"][row["action"]]) in chances:
                raise InvalidInput(f"state {row['state']!r}, action {row['action']!r} is listed twice.")
            chances[a] = rounding.written(1 if row.get("probability") is None else row["probability"])
    spans, repairs = dict[tuple[int | None, str], dict[Span, Rule]](), rounding.Repairs()
    for (step, state, span), (place, chances) in groups.items():
        meant = repairs.read(list(chances.values()), f"the policy, {place}")
        if min(meant) < 0:
            raise InvalidInput(f"{place}: state {state!r} has the negative probability {brief(min(meant))}.")
        if (mass := sum(meant, Fraction(0))) != 1:
            raise InvalidInput(f"{place}: the probabilities of state {state!r} sum to {brief(mass)}, not 1.")
        spans.setdefault((step, state), {})[span] = {a: p for a, p in zip(chances, meant, strict=True) if p}
    rules: dict[int | None, dict[int, Pieces]] = {}
    for (step, state), own in spans.items():
        cuts = sorted(first for first, _ in own)[1:]
        if sorted(own) != list(pairwise([-math.inf, *cuts, math.inf])):
            raise InvalidInput(
                f"the intervals of state {state!r}{f' at step {step}' if step else ''} must cover each return once. "
                "The first has no return_from, and the last no return_below."
            )
        rules.setdefault(step, {})[index["state"][state]] = Pieces(cuts, [own[span] for span in sorted(own)])
    notes += repairs.notes()
    if mdp.is_infinite and any(rules) and None not in rules:
        raise InvalidInput("it depends on the step, but an infinite horizon needs a stationary policy for later steps.")
    if any(step and step > mdp.horizon for step in rules):
        notes.append(f"The policy's steps after {mdp.horizon} are not used.")
    return rules, grids.pop() if grids else None


def _completed(rules: dict[int | None, dict[int, Rule]], mdp: MDP, uniform: bool = False) -> Policy:
    """A state needs a rule only at the steps where the policy reaches it and it has a choice."""
    if mdp.is_infinite:
        return [_stationary(rules.get(None, {}), mdp, uniform)]
    policy, reached, nothing = [], set(mdp.start), dict[int, Fraction]()
    for step in range(1, mdp.horizon + 1):
        table, here = mdp.table(step - 1), list[Rule]([nothing]) * len(mdp.states)
        for s in sorted(reached):
            here[s] = _checked(rules.get(step, {}).get(s) or rules.get(None, {}).get(s), mdp, step, s, uniform)
        policy.append(here)
        reached = {o.next for s in reached for a in here[s] for o in table[s][a] if not o.done}
    return policy


def _stationary(rules: dict[int, Rule], mdp: MDP, uniform: bool) -> list[Rule]:
    policy, table, new, step = list[Rule]([{}]) * len(mdp.states), mdp.table(0), set(mdp.start), 1
    while new:
        for s in sorted(new):
            policy[s] = _checked(rules.get(s), mdp, step, s, uniform)
        new = {o.next for s in new for a in policy[s] for o in table[s][a] if not o.done and not policy[o.next]}
        step += 1
    return policy


def _checked(rule: Rule | None, mdp: MDP, step: int, s: int, uniform: bool) -> Rule:
    offered = mdp.table(step - 1)[s]
    if rule is None and not uniform and len(offered) > 1:
        raise InvalidInput(f"it reaches state {mdp.states[s]!r} at step {step}, and gives no action there.")
    if absent := [mdp.actions[a] for a in rule or () if a not in offered]:
        raise InvalidInput(f"state {mdp.states[s]!r} does not offer the action {absent[0]!r} at step {step}.")
    return rule or _evenly(tuple(offered))


@lru_cache(maxsize=256)
def _evenly(actions: tuple[int, ...]) -> Rule:
    return dict.fromkeys(actions, Fraction(1, len(actions)))
