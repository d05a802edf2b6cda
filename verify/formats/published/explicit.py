"""A model checker's explicit model: numbered states with labels, choices, and any number of reward models."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verify.formats.fields import Columns
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import MAX_STATES, MAX_TRANSITIONS, require_size

KINDS = ("DTMC", "MDP", "POMDP")
REACH = "reach"
"""The reward model that pays 1 on reaching the goal."""


@dataclass
class Rewards:
    """A step pays those of its state, its choice and its transition, which goes by the choice and the next state."""

    of_state: dict[int, Fraction] = field(default_factory=dict)
    of_choice: dict[int, Fraction] = field(default_factory=dict)
    of_transition: dict[tuple[int, int], Fraction] = field(default_factory=dict)


@dataclass
class Choice:
    state: int
    label: str
    targets: list[int] = field(default_factory=list)
    chances: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)

    def add(self, target: int, chance: str, place: str) -> None:
        self.targets.append(target)
        self.chances.append(chance)
        self.places.append(place)


@dataclass
class Model:
    kind: str
    size: int
    choices: list[Choice] = field(default_factory=list)
    labels: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    rewards: dict[str, Rewards] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    """Of the states, if they do not go by their numbers."""
    valuations: list[str] = field(default_factory=list)
    """Other names, by which a start may be given."""


def require_kind(kind: str) -> str:
    if kind.upper() not in KINDS:
        raise InvalidInput(f"the model's type is {kind}. Only {', '.join(KINDS[:-1])} and {KINDS[-1]} are read.")
    return kind.upper()


def whole(word: str, what: str, below: int = MAX_TRANSITIONS * 1000) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 19):
        raise InvalidInput(f"{word[:40]!r} is not the number of {what}.")
    if (number := int(word)) >= below:
        raise InvalidInput(f"{number} is too large for the number of {what}: it must be below {below:,}.")
    return number


def state_number(word: str, size: int = MAX_STATES) -> int:
    return whole(word, "a state", size)


def reward_model(model: Model, goal: str | None, choose: Callable[[Collection[str], str | None], str]) -> str | None:
    """`choose` takes those on offer, and a default."""
    offered = [*model.rewards, *[REACH] * bool(goal)]
    return choose(offered, offered[0] if len(model.rewards) <= 1 else None) if offered else None


def parts(model: Model, chosen: str | None, goal: str | None, has_start: bool, notes: list[str]) -> dict[str, Any]:
    """With the `chosen` reward model. `goal` lists the labels of the states where episodes end."""
    ends = _goal(model, goal)
    if chosen is None:
        notes.append("It has no rewards. With --goal LABEL, the value is the chance of reaching that label.")
    elif chosen not in model.rewards:
        notes.append(f"Reaching {goal} pays 1, so the value is the chance of that.")
    if model.kind == "POMDP":
        notes.append("This is a POMDP. Its underlying MDP is read, in which a policy sees the state itself.")
    if not goal and (unread := sorted(model.labels.keys() - {"init", "deadlock"})):
        notes.append(f"Its labels end no episode, unless --goal names them: {_listed(unread)}.")
    if stuck := sorted(set(range(model.size)) - {choice.state for choice in model.choices}):
        notes.append(f"As in PRISM, a state without transitions, such as {stuck[0]}, stays where it is.")
        model.choices += [Choice(s, "", [s], ["1"], [f"state {s}"]) for s in stuck]
    names, starts = model.names or list(map(str, range(model.size))), sorted(model.labels.get("init", ()))
    if len(starts) != 1 and not has_start:
        how = (
            f"Its {len(starts):,} initial states are equally likely"
            if starts
            else "No state is initial, so it starts in 0"
        )
        notes.append(f"{how}. --start sets one.")
    columns = _outcomes(
        model, names, model.rewards.get(chosen or ""), ends, chosen == REACH and REACH not in model.rewards
    )
    start = {names[s]: Fraction(1, len(starts) or 1) for s in starts or [0]}
    return {"transitions": columns, "start": start, "horizon": "inf", "states": model.valuations or None}


def _goal(model: Model, goal: str | None) -> set[int]:
    labels = [] if not goal else [goal] if goal in model.labels else [label.strip(' "') for label in goal.split(",")]
    if unknown := [label for label in labels if label not in model.labels]:
        raise InvalidInput(
            f"--goal names {unknown[0]!r}, but the labels are {_listed(sorted(model.labels)) or 'none'}."
        )
    return set[int]().union(*(model.labels[label] for label in labels))


def _listed(labels: list[str]) -> str:
    return ", ".join(labels[:20]) + ", ..." * (len(labels) > 20)


def _outcomes(model: Model, names: list[str], rewards: Rewards | None, ends: set[int], pays_goal: bool) -> Columns:
    """A choice is named by its label, or else by its number within its state."""
    require_size(model.size, sum(len(choice.targets) for choice in model.choices))
    columns = Columns({key: [] for key in ("state", "action", "next", "probability", "reward", "done", "place")})
    uses, numbers = Counter((choice.state, choice.label) for choice in model.choices), Counter[int]()
    rewards, taken = rewards or Rewards(), set[tuple[int, str]]()
    for n, choice in sorted(enumerate(model.choices), key=lambda pair: pair[1].state):
        s, label, targets, chances = choice.state, choice.label, choice.targets, choice.chances
        action = str(numbers[s]) if not label else label if uses[s, label] == 1 else f"{label}.{numbers[s]}"
        while (s, action) in taken:
            action += "'"
        taken.add((s, action))
        numbers[s] += 1
        base = rewards.of_state.get(s, 0) + rewards.of_choice.get(n, 0)
        if s in ends:
            targets, chances, base = [s], ["1"], 0
        if pays_goal:
            paid: list[Any] = [int(target in ends) for target in targets]
        elif rewards.of_transition and s not in ends:
            paid = [_sum(base, rewards.of_transition.get((n, target), 0)) for target in targets]
        else:
            paid = [base] * len(targets)
        columns["state"] += [names[s]] * len(targets)
        columns["action"] += [action] * len(targets)
        columns["next"] += map(names.__getitem__, targets)
        columns["probability"] += chances
        columns["reward"] += paid
        columns["done"] += map(ends.__contains__, targets)
        columns["place"] += choice.places[: len(targets)]
    return columns


def _sum(x: Fraction | int, y: Fraction | int) -> Fraction | int:
    return x + y if x and y else x or y
