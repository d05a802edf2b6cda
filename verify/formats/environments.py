"""Objects that hold an MDP: Gymnasium's and rlberry's environments, and QuantEcon's and pymdptoolbox's models."""

import ast
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from numbers import Integral
from typing import Any

from verify.formats.fields import as_lists
from verify.formats.keys import NAMES, part_named
from verify.kernel.errors import InvalidInput

PREFIX = "gym:"

_WATCHERS = r"TimeLimit|OrderEnforcing|PassiveEnvChecker|Record\w+|Monitor|HumanRendering|RenderCollection"
_INTERFACES = ("Env", "Model")  # Gymnasium's and rlberry's
_ATTRIBUTES = ("start", "horizon", "discount", "terminal_states", "s_indices", "a_indices")


def make(text: str, notes: list[str]) -> Any:
    """The environment that `gym:FrozenLake-v1:map_name=8x8,is_slippery=false` names."""
    try:
        import gymnasium
    except ImportError:
        raise InvalidInput("Gymnasium is not installed. Run: pip install gymnasium") from None
    identifier, *parts = re.split(r"[:,?&]\s*(\w+)\s*=", text.removeprefix(PREFIX))
    options = {key: _option(value.strip()) for key, value in zip(parts[::2], parts[1::2], strict=True)}
    if 2 * len(options) < len(parts):
        raise InvalidInput("an option is given twice.")
    if re.search(r"[:,]", identifier):
        raise InvalidInput("write gym:NAME, or gym:NAME:option=value,option=value.")
    try:
        with warnings.catch_warnings(action="ignore"):
            if "FrozenLake" in identifier and options.get("map_name", "") is None and not options.get("desc"):
                from gymnasium.envs.toy_text.frozen_lake import generate_random_map

                options["desc"] = generate_random_map(seed=(seed := options.pop("seed", 0)))
                notes.append(f"The random map of seed={seed} is {'/'.join(options['desc'])}.")
            made, again = (gymnasium.make(identifier.strip(), **options) for _ in range(2))
    except Exception as error:  # an environment's constructor may raise anything
        reason = str(error).partition(" was raised from the environment creator")[0]
        raise InvalidInput(f"Gymnasium could not make it ({type(error).__name__}: {reason}).") from None
    if isinstance(table := getattr(made.unwrapped, "P", None), Mapping) and table != vars(again.unwrapped).get("P"):
        raise InvalidInput("its table P is drawn at random. Give the option that seeds it, or pass it from Python.")
    return made


def describe(source: Any, notes: list[str], has_start: bool, has_horizon: bool) -> dict[str, Any]:
    """The parts of an object's MDP. Whatever acts outside its tables is applied or refused."""
    inner = getattr(source, "unwrapped", source)
    data = {
        key: value
        for part in _ATTRIBUTES
        for key in (part, *NAMES[part].split())
        if not callable(value := getattr(inner, key, None))
    }
    if hasattr(inner, "R") and (hasattr(inner, "P") or hasattr(inner, "Q")) and not is_table(getattr(inner, "P", None)):
        data |= _arrays(inner)
    elif isinstance(getattr(inner, "P", None), Mapping | list | tuple):
        data["transitions"] = transitions(inner.P)
        data.pop("terminal_states")  # the table says what ends an episode
    elif hasattr(source, "unwrapped"):
        raise InvalidInput(f"{type(inner).__name__} has no table P of its transitions, so it cannot be read exactly.")
    else:
        raise InvalidInput(
            "an MDP is given by a name, a path, a mapping, a table, arrays (P, R) or an environment, "
            f'not by a {type(source).__name__}. Give one first, as in evaluate("riverswim") or plan("my_mdp.json").'
        )
    if getattr(inner, "fickle_passenger", False):
        raise InvalidInput("a fickle passenger moves outside the table P, so this environment cannot be read exactly.")
    for method in ("step", "sample") + ("reset",) * (not has_start):
        owners = [kind for kind in type(inner).__mro__ if method in vars(kind) and kind.__name__ not in _INTERFACES]
        if len(owners) > 1 or method in getattr(inner, "__dict__", ()):
            advice = "Give start=" if method == "reset" else "If they still describe it, pass the tables themselves"
            raise InvalidInput(f"{type(inner).__name__} overrides {method}, so it may not follow its tables. {advice}.")
    if limit := _unwrap(source, data, notes):
        data["max_episode_steps"] = limit
        notes += [f"The horizon is the environment's time limit, {limit}. --horizon sets another."] * (not has_horizon)
    if not has_start and all(value is None for key, value in data.items() if part_named(key) == "start"):
        notes.append("It lists no start distribution. Without --start, it starts in its first state.")
    return data


def _arrays(model: Any) -> dict[str, Any]:
    if not hasattr(model, "P"):  # QuantEcon
        return {"P": model.Q, "R": model.R, "axes": "SAS"}
    data = {"P": model.P, "R": model.R}
    if "mdptoolbox" in type(model).__module__:  # it keeps R action by action, and a horizon as N
        if hasattr(model, "N") and model.V[:, -1].any():
            raise InvalidInput("its terminal reward h is not read. Add it to the rewards of the last step.")
        return data | {"R": list(zip(*model.R, strict=True)), "axes": "ASS", "horizon": getattr(model, "N", None)}
    if not callable(getattr(model, "is_terminal", None)):
        marks = {key: getattr(model, key, None) for key in ("done", *NAMES["done"].split())}
        return data | {key: mark for key, mark in marks.items() if _is_array(mark)}
    from verify.formats.arrays import transitions as listed

    rows = listed(data, "SAS").rows()
    ends = {s: bool(model.is_terminal(int(s))) for s in {row["state"] for row in rows}}
    if hasattr(model, "reward_fn"):
        for row in rows:
            row["reward"] = _repeatable(model.reward_fn, *(int(row[key]) for key in ("state", "action", "next")))
    if not hasattr(model, "sample"):
        return {"transitions": rows, "terminal_states": ends}
    for row in rows:  # as in rlberry, the episode ends when it leaves a terminal state
        row["done"] = ends[row["state"]]
    return {"transitions": rows, "terminal_states": None}


def _is_array(value: object) -> bool:
    """An environment's `done` is more often the state of its present episode."""
    return isinstance(as_lists(value), list | tuple | set | dict)


def _unwrap(layer: Any, data: dict[str, Any], notes: list[str]) -> int | None:
    """Applies the wrappers to the data, from the inside out, and gives their time limit."""
    if layer is getattr(layer, "unwrapped", layer):
        return None
    limit, wrapper = _unwrap(layer.env, data, notes), type(layer).__name__
    owners = {getattr(layer, method).__qualname__.partition(".")[0] for method in ("step", "reset")}
    if wrapper in ("TransformReward", "ClipReward") and "transitions" in data:
        for row in data["transitions"]:
            row["reward"] = _repeatable(layer.reward, row["reward"])
    elif owners <= {"ObservationWrapper", "Wrapper"}:
        notes.append(f"The wrapper {wrapper} is ignored: policies see the states of the environment inside it.")
    elif not re.fullmatch(_WATCHERS, wrapper):
        raise InvalidInput(f"the wrapper {wrapper} may change the MDP. For the one inside it, pass env.unwrapped.")
    return min(limit or layer._max_episode_steps, layer._max_episode_steps) if wrapper == "TimeLimit" else limit


def _repeatable(reward: Callable[..., Any], *arguments: Any) -> Any:
    if (value := reward(*arguments)) != reward(*arguments):
        raise InvalidInput("its rewards are drawn at random, so it cannot be read exactly. List them as transitions.")
    return as_lists(value)


def is_table(data: object) -> bool:
    """Whether `data[state][action]` lists outcomes, as in Gymnasium."""
    if not isinstance(data, Mapping) or not data:
        return False
    return all(isinstance(key, Integral) for key in data) or all(
        isinstance(actions, Mapping) and all(_is_outcomes(outcomes) for outcomes in actions.values())
        for actions in data.values()
    )


def _is_outcomes(outcomes: object) -> bool:
    return isinstance(outcomes, list | tuple) and all(
        isinstance(one, list | tuple) and len(one) == 4 and not isinstance(one[0], list | tuple) for one in outcomes
    )


def transitions(table: Any) -> list[dict[str, Any]]:
    """`table[state][action]` lists (probability, next state, reward, terminated)."""
    try:
        return [
            {"state": s, "action": a, "next": after, "probability": p, "reward": r, "done": done}
            | {"place": f"P[{s}][{a}]"}
            for s, actions in _items(table)
            for a, outcomes in _items(actions)
            for p, after, r, done in outcomes
        ]
    except (TypeError, ValueError):
        raise InvalidInput("P[state][action] must list (probability, next state, reward, terminated).") from None


def _items(table: Any) -> Any:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def _option(text: str) -> Any:
    """A Python literal, a fraction, or else the text itself. The text "false" would count as true."""
    if (word := text.lower()) in ("true", "yes", "on", "false", "no", "off", "none", "null"):
        return None if word in ("none", "null") else word in ("true", "yes", "on")
    if re.fullmatch(r"-?\d{1,15}/[1-9]\d{0,14}", text):
        return float(Fraction(text))
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.literal_eval(text)
    return text
