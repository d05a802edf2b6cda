"""Objectives that backward induction maximises with no memory of the return so far: extremes, and entropic risk."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from flint import arb

from verify.kernel.errors import Undecided
from verify.kernel.precision import precision
from verify.kernel.real import ONE, WORKING_BITS, Ball, Real, real, total
from verify.kernel.rules import require
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Moves, Unrolled

Backup: TypeAlias = Callable[[Moves, Mapping[int, Any]], Any]


class Induced(NamedTuple):
    value: Any
    actions: list[dict[int, int]]
    """For each step from 1, by state."""

    @property
    def policy(self) -> AdaptivePolicy:
        return AdaptivePolicy([{s: Pieces.always(a) for s, a in step.items() if s != ENDED} for step in self.actions])


def induce(model: Unrolled, end: Any, backup: Backup, policy: AdaptivePolicy | None = None) -> Induced:
    """Keep the greatest backup in each state, with the lowest action on ties. Given a policy, follow that."""
    layers = [layer.moves for layer in model.layers] if policy is None else _followed(model, policy)
    values, actions = {ENDED: end}, []
    for layer in reversed(layers):
        model.budget.spend(sum(len(moves) for offered in layer.values() for moves in offered.values()))
        options = {s: {a: backup(moves, values) for a, moves in offered.items()} for s, offered in layer.items()}
        actions.append({s: max(own, key=own.__getitem__) for s, own in options.items()})
        values = {s: options[s][a] for s, a in actions[-1].items()}
    return Induced(values[START], actions[-2::-1])


def _followed(model: Unrolled, policy: AdaptivePolicy) -> list[dict[int, dict[int, Moves]]]:
    layers, states = list[dict[int, dict[int, Moves]]](), {START}
    for step, layer in enumerate(model.layers):
        chosen = {s: [a for rule in policy.at(model, step, s).chances for a in rule] for s in states}
        require(all(len(own) == 1 for own in chosen.values()), "the policy must take one action a step and state.")
        layers.append({s: {a: layer.moves[s][a]} for s, (a,) in chosen.items()})
        states = {after for s, (a,) in chosen.items() for _, _, after in layer.moves[s][a]}
    return layers


def extreme(model: Unrolled, pick: Callable[..., int], policy: AdaptivePolicy | None = None) -> Induced:
    """Of the count, where `pick` is `min` or `max`."""
    return induce(model, 0, lambda moves, values: pick(r + values[after] for _, r, after in moves), policy)


def entropic_bound(model: Unrolled, rate: Real, policy: AdaptivePolicy | None = None) -> Induced:
    r"""A ball above the best entropic risk of the return, or below a policy's. It rounds $\pm E e^{cZ}$ one way."""
    with precision(WORKING_BITS):
        growth, rounded = _growth(model, rate), arb.upper if policy is None else arb.lower
        sign, rest = rate.sign(), model.high if policy is None else model.low

        def backup(moves: Moves, values: Mapping[int, arb]) -> arb:
            return rounded(sum(w * growth(r) * values[after] for w, r, after in moves))

        value, actions = induce(model, arb(sign), backup, policy)
        return Induced(Ball((sign * value / model.scale).log()) / rate + rest, actions)


def entropic_risk(model: Unrolled, rate: Real, policy: AdaptivePolicy) -> Real:
    """Of count × unit, exactly."""
    growth = cache(lambda reward: (rate * (reward * model.unit)).exp())
    found = induce(model, ONE, lambda moves, values: total(growth(r) * values[s] * w for w, r, s in moves), policy)
    return (found.value / model.scale).log() / rate  # type: ignore[no-any-return]


def entropic_optimum(model: Unrolled, rate: Real) -> AdaptivePolicy:
    """For count × unit. It is `Undecided` if two actions are too close for balls, and are not alike."""
    growth, names = _growth(model, rate), dict[object, int]()

    def backup(moves: Moves, values: Mapping[int, _Named]) -> _Named:
        parts = Counter[tuple[int, int]]()
        for weight, reward, after in moves:
            parts[reward, values[after].name] += weight
        name = names.setdefault(frozenset(parts.items()), len(names))
        return _Named(sum(w * growth(r) * values[after].ball for w, r, after in moves), name)

    with precision(WORKING_BITS):
        return induce(model, _Named(arb(rate.sign()), -1), backup).policy


class _Named:
    """Two of one name are the same mixture of the same shifted laws."""

    def __init__(self, ball: arb, name: int) -> None:
        self.ball, self.name = ball, name

    def __gt__(self, other: "_Named") -> bool:
        if self.name != other.name and self.ball.overlaps(other.ball):
            raise Undecided("two actions are too close to tell apart")
        return bool(self.ball > other.ball)


def _growth(model: Unrolled, rate: Real) -> Callable[[int], arb]:
    with precision(WORKING_BITS):
        per_unit = rate.enclosure() * real(model.unit).enclosure()
    return cache(lambda reward: (per_unit * reward).exp())
