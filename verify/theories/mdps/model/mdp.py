"""Finite MDPs with exact probabilities and rewards, episodic or discounted.

Inside the package states, actions and steps are indices from 0. Users see names, and steps from 1.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypeAlias, cast

from pydantic import AfterValidator, PlainSerializer, PlainValidator

from verify.kernel.display import Displayed
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import brief, exact

# It compares as a horizon should, and code that would count its steps fails at `range`.
INFINITE = cast("int", math.inf)
MAX_HORIZON = 10_000
MAX_STATES = 100_000
MAX_TRANSITIONS = 5_000_000
MAX_STEP_ENTRIES = 5_000_000
MOST_SPELLED_OUT = 18

_REQUIRED = ("state", "action", "next", "probability", "reward")
_FIELDS = frozenset((*_REQUIRED, "done", "step", "place"))


class Outcome(NamedTuple):
    probability: Fraction
    reward: Fraction
    next: int
    done: bool


# One step's dynamics: table[state][action] lists the outcomes of positive probability, by increasing action.
Transitions: TypeAlias = tuple[dict[int, tuple[Outcome, ...]], ...]


class Row(NamedTuple):
    """An outcome by its names, as a reader of files hands it over."""

    state: str
    action: str
    next: str
    probability: Fraction
    reward: Fraction
    done: bool
    step: int | None
    place: str


class MDP(Displayed):
    """A finite MDP, from one mapping an outcome: `state`, `action`, `next`, `probability` and `reward`.

    `done` ends the episode. `step` (from 1) limits an outcome to one step. `place` says where it came from, for
    error messages. `start` is a state or maps states to probabilities, and defaults to the first state.
    The return sums `discount`^(h - 1) r_h up to the horizon, which may be `math.inf`.
    `notes` say what a reader repaired or assumed, and are no part of the MDP's identity.
    """

    def __init__(
        self,
        transitions: Iterable[Mapping[str, Any] | Row],
        horizon: float,
        start: object = None,
        *,
        discount: object = 1,
        notes: Iterable[str] = (),
    ) -> None:
        if isinstance(transitions, str | Mapping) or not isinstance(transitions, Iterable):
            raise InvalidInput('MDP takes a list of transitions. For a name or a file, write load_mdp("riverswim").')
        horizon = INFINITE if horizon == INFINITE else require_horizon(horizon)
        self.discount = require_discount(discount)
        rows = [row if type(row) is Row else _read_row(row, number) for number, row in enumerate(transitions, 1)]
        _require_in_range(rows, horizon)
        if not rows:
            raise InvalidInput("the MDP has no transitions.")
        self.horizon, self._rows, self.notes = horizon, rows, tuple(notes)
        self.states = tuple(dict.fromkeys([*(row.state for row in rows), *(row.next for row in rows)]))
        self.actions = tuple(dict.fromkeys(row.action for row in rows))
        require_size(len(self.states), len(rows))
        self._state_index = {name: index for index, name in enumerate(self.states)}
        self.start = self._read_start(self.states[0] if start is None else start)
        self._tables = self._tabulate(rows)
        self._refuse_dead_ends(rows)

    @property
    def is_homogeneous(self) -> bool:
        """Whether every step has the same dynamics."""
        return len(self._tables) == 1

    @property
    def is_infinite(self) -> bool:
        """Whether the horizon is. Then the dynamics and every policy have one step, which repeats."""
        return self.horizon == INFINITE

    @property
    def is_until_the_end(self) -> bool:
        """Whether the return is the plain sum of all the rewards, however long the episode."""
        return self.is_infinite and self.discount == 1

    def table(self, step: int) -> Transitions:
        """The dynamics of a step, counted from 0."""
        return self._tables[0 if self.is_homogeneous else step]

    def pairs(self) -> list[tuple[int, int]]:
        """The (state, action) pairs that some step offers, state by state."""
        return sorted({(s, a) for table in self._tables for s, actions in enumerate(table) for a in actions})

    def to_json(self) -> dict[str, Any]:
        """The MDP in its file format. The rows keep their order, since that orders the states and actions."""
        transitions = [
            {
                "state": row.state,
                "action": row.action,
                "next": row.next,
                "probability": str(row.probability),
                "reward": str(row.reward),
                **({"done": True} if row.done else {}),
                **({"step": row.step} if row.step else {}),
            }
            for row in self._rows
        ]
        start = {self.states[s]: str(probability) for s, probability in self.start.items()}
        return {"format": 1, **self.timing(), "start": start, "transitions": transitions}

    def timing(self) -> dict[str, Any]:
        """The horizon, and the discount unless it is 1, as JSON has them."""
        discount = {"discount": str(self.discount)} if self.discount != 1 else {}
        return {"horizon": "inf" if self.is_infinite else self.horizon, **discount}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MDP):
            return NotImplemented
        fields = ("horizon", "discount", "states", "actions", "start", "_tables")
        return all(getattr(self, field) == getattr(other, field) for field in fields)

    def __hash__(self) -> int:
        return hash((self.horizon, self.states, self.actions))

    def __repr__(self) -> str:
        """A small one is spelled out, so that a scope which names it says which it is."""
        if len(self._rows) > MOST_SPELLED_OUT or not self.is_homogeneous:
            timing = ", ".join(f"{name} {value}" for name, value in self.timing().items())
            return f"MDP({len(self.states)} states, {len(self.actions)} actions, {timing})"
        pairs = (
            f"({self.states[s]}, {self.actions[a]}) → {' or '.join(map(self._in_words, outcomes))}"
            for s, offered in enumerate(self.table(0))
            for a, outcomes in offered.items()
        )
        return f"MDP({self.setting}: {', '.join(pairs)})"

    @property
    def setting(self) -> str:
        """The horizon, the discount and the start, in words."""
        start = (self.states[s] + f" (chance {chance})" * (chance != 1) for s, chance in self.start.items())
        return ", ".join(f"{name} {value}" for name, value in (self.timing() | {"start": " or ".join(start)}).items())

    def _in_words(self, o: Outcome) -> str:
        return f"{'end' if o.done else self.states[o.next]} (chance {o.probability}, reward {o.reward})"

    def _read_start(self, start: object) -> dict[int, Fraction]:
        given = start if isinstance(start, Mapping) else {str(start): 1}
        weights = {str(name): exact(probability) for name, probability in given.items()}
        for name, probability in weights.items():
            if name not in self._state_index:
                raise InvalidInput(f"the start state {name!r} is not a state of the MDP.")
            if probability < 0:
                raise InvalidInput(f"the start state {name!r} has the negative probability {brief(probability)}.")
        if sum(weights.values()) != 1:
            raise InvalidInput(f"the start probabilities sum to {brief(sum(weights.values(), Fraction(0)))}, not 1.")
        return {self._state_index[name]: probability for name, probability in weights.items() if probability}

    def _tabulate(self, rows: list[Row]) -> tuple[Transitions, ...]:
        by_step: dict[int | None, list[Row]] = {}
        for row in rows:
            by_step.setdefault(row.step, []).append(row)
        shared = by_step.pop(None, [])
        if len(by_step) * (len(self.states) + len(self.actions) + len(shared)) > MAX_STEP_ENTRIES:
            raise InvalidInput(
                f"{len(by_step):,} steps have rows of their own. That number, times the states, actions and shared "
                f"rows, passes the limit of {MAX_STEP_ENTRIES:,}."
            )
        built = {step: self._table(shared + own, step) for step, own in by_step.items()}
        other = self._table(shared, None) if len(built) < self.horizon else ()
        if not built:
            return (other,)
        tables = tuple(built.get(step, other) for step in range(1, self.horizon + 1))
        return tables[:1] if all(table is tables[0] or table == tables[0] for table in tables) else tables

    def _table(self, rows: list[Row], step: int | None) -> Transitions:
        action_index = {name: index for index, name in enumerate(self.actions)}
        index, groups = self._state_index, dict[tuple[int, int], list[Row]]()
        for (state, action), run in groupby(rows, attrgetter("state", "action")):
            groups.setdefault((index[state], action_index[action]), []).extend(run)
        table: Transitions = tuple({} for _ in self.states)
        for (s, a), group in sorted(groups.items()):
            if (mass := sum(subtotals([row.probability for row in group]), Fraction(0))) != 1:
                first, when = group[0], f" at step {step}" if step else ""
                raise InvalidInput(
                    f"{first.place}: the probabilities of state {first.state!r}, action {first.action!r}{when} "
                    f"sum to {brief(mass)}, not 1."
                )
            table[s][a] = tuple([Outcome(p, r, index[after], done) for _, _, after, p, r, done, _, _ in group if p])
        return table

    def _refuse_dead_ends(self, rows: list[Row]) -> None:
        acting = {row.state for row in rows}
        for row in rows:
            if row.next not in acting and row.probability and not row.done and row.step != self.horizon:
                raise InvalidInput(
                    f"{row.place}: the next state {row.next!r} has no rows of its own. "
                    "Add them, or mark this outcome as done."
                )
        reached = set(self.start)
        for step, table in enumerate(self._tables):
            for s in reached:
                if not table[s]:
                    raise InvalidInput(f"state {self.states[s]!r} is reached at step {step + 1}, where it has no rows.")
            reached = {o.next for s in reached for outcomes in table[s].values() for o in outcomes if not o.done}


def require_horizon(horizon: object) -> int:
    if isinstance(horizon, bool) or not isinstance(horizon, int) or not 1 <= horizon <= MAX_HORIZON:
        raise InvalidInput(f"the horizon is {horizon!r}; it must be a whole number from 1 to {MAX_HORIZON}.")
    return horizon


def require_discount(discount: object) -> Fraction:
    if not 0 <= (number := exact(discount)) <= 1:
        raise InvalidInput(
            f"the discount is {brief(number)}; it must be from 0 to 1, as it weighs the next step's return."
        )
    return number


def require_episodic(mdp: MDP, subject: str = "this statement") -> MDP:
    if mdp.discount != 1:
        raise InvalidInput(
            f"{subject} is episodic and undiscounted, but the MDP has the discount {brief(mdp.discount)}. "
            f"To drop it, give --discount 1{' and a finite --horizon' * mdp.is_infinite}."
        )
    if mdp.is_infinite:
        raise InvalidInput(f"{subject} is episodic, but the MDP's horizon is infinite. Give a finite --horizon.")
    return mdp


def require_size(states: int = 0, transitions: int = 0) -> None:
    if states > MAX_STATES:
        raise InvalidInput(f"the MDP has {states} states; the limit is {MAX_STATES}.")
    if transitions > MAX_TRANSITIONS:
        raise InvalidInput(f"the MDP has {transitions:,} transitions; the limit is {MAX_TRANSITIONS:,}.")


def subtotals(numbers: Iterable[Fraction]) -> list[Fraction]:
    """One for each denominator. A long row of decimals has few, and so is quick to add up."""
    sums: dict[int, int] = {}
    for top, bottom in map(Fraction.as_integer_ratio, numbers):
        sums[bottom] = sums.get(bottom, 0) + top
    return [Fraction(top, bottom) for bottom, top in sums.items()]


def _read_row(row: Any, number: int) -> Row:
    if not isinstance(row, (dict, Mapping)):
        raise InvalidInput(f"transition {number} is not a mapping with the fields {', '.join(_REQUIRED)}.")
    place = str(row.get("place") or f"transition {number}")
    try:
        for field in _REQUIRED:
            if row.get(field) is None:
                raise InvalidInput(f"{field!r} is missing.")
        if not _FIELDS.issuperset(row):
            raise InvalidInput(f"{min(row.keys() - _FIELDS, key=str)!r} is not a field of a transition.")
        state, action, after = str(row["state"]), str(row["action"]), str(row["next"])
        probability, done, step = exact(row["probability"]), row.get("done") or False, row.get("step")
        if done not in (True, False):
            raise InvalidInput(f"done is {done!r}; it must be true or false.")
        step = int(step) if step is not None and step in range(MAX_HORIZON + 1) else step
        return Row(state, action, after, probability, exact(row["reward"]), bool(done), step, place)
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}") from None


def _require_in_range(rows: list[Row], horizon: int) -> None:
    for state, action, _, probability, _, _, step, place in rows:
        if not 0 <= probability.numerator <= probability.denominator:
            pair = f"state {state!r}, action {action!r}"
            raise InvalidInput(f"{place}: {pair} has probability {brief(probability)}, outside [0, 1].")
        if step is not None and horizon == INFINITE:
            raise InvalidInput(
                f"{place}: it has a step, but with an infinite horizon every step has the same dynamics."
            )
        if step is not None and step not in range(1, horizon + 1):
            raise InvalidInput(f"{place}: step {step!r} is not a whole number from 1 to the horizon, {horizon}.")


def _stored(data: object) -> MDP:
    if isinstance(data, MDP):
        return data
    if not isinstance(data, Mapping) or not isinstance(data.get("transitions"), list):
        raise InvalidInput("an MDP has a horizon and a list of transitions.")
    horizon = INFINITE if data.get("horizon") == "inf" else data.get("horizon", 0)
    return MDP(data["transitions"], horizon, data.get("start"), discount=data.get("discount", 1))


ExactMDP = Annotated[MDP, PlainValidator(_stored), PlainSerializer(MDP.to_json)]
EpisodicMDP = Annotated[ExactMDP, AfterValidator(lambda mdp: require_episodic(mdp))]
