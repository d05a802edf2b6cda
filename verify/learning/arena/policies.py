"""The policies of a run: read from what a learner gives, and evaluated on the true MDP, each of them once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.learning.arena.arrays import Floats, Indices, Integers, require_room
from verify.learning.arena.plugins import Plugin
from verify.learning.arena.world import World
from verify.studies.tasks import Task

SUM_TOLERANCE = 1e-6
# Past this many numbers, a run forgets the policies that it has seen.
REMEMBERED = 4_000_000


@dataclass(eq=False, slots=True)
class Policy:
    chances: NDArray[Any]
    """By step, state and action; or by step, state, return so far and action."""
    options: Integers | None = None
    """By step and state, if nothing else matters and it is not random."""
    losses: Floats | None = None
    """Its regret, by start state."""
    values: Floats | None = None
    """For the mean, by step and state."""

    @property
    def is_markov(self) -> bool:
        return self.chances.ndim == 3


class Policies:
    def __init__(self, world: World[Task]) -> None:
        self.world, self.allowed = world, world.option >= 0
        self._known: dict[tuple[Any, ...], Policy] = {}
        self._acts = np.asarray(self.allowed.any(axis=2))
        self._acting, self._actions = np.count_nonzero(self._acts), np.arange(self.allowed.shape[2])
        self._rows = np.arange(self._acts.size).reshape(self._acts.shape) * len(self._actions)

    def read(self, given: Any, learner: Plugin) -> Policy:
        """What a policy says of a state without actions is ignored."""
        if callable(given):
            given = self._tabulated(given, learner)
        elif type(given) is not np.ndarray or given.dtype.kind != "i":
            given = learner.numbers(given)
        key = (given.shape, given.dtype, given.tobytes())
        if (policy := self._known.get(key)) is None:
            policy = self._deterministic(given) or Policy(self._chances(given, learner))
            self._remember(key, policy)
        return policy

    def losses_of(self, played: Indices | Integers) -> Floats:
        """For a built-in learner under a risk objective. `played` has its options by episode, step and state."""
        changes = np.flatnonzero(np.append(True, (played[1:] != played[:-1]).any(axis=(1, 2))))
        policies = []
        for options in played[changes]:
            if (policy := self._known.get(key := (options.tobytes(),))) is None:
                actions = self.world.model.action.take(options, mode="clip")
                self._remember(key, policy := Policy((actions[..., None] == self._actions) & self.allowed))
            policies.append(policy)
        losses = self.losses(policies, [0] * len(policies))
        return np.repeat(losses, np.diff(changes, append=len(played)))

    def losses(self, policies: Sequence[Policy], starts: Sequence[int]) -> Floats:
        """The regret of each episode. Those policies that are new are evaluated together."""
        world, new = self.world, [policy for policy in dict.fromkeys(policies) if policy.losses is None]
        outcomes, risk = world.outcomes, world.risk
        if together := [policy for policy in new if policy.is_markov and (not risk or risk.kind == "entropic")]:
            chances = np.array([policy.chances for policy in together], dtype=np.float64)
            if risk:
                firsts = outcomes.values(chances, *risk.growth(outcomes.reward))[:, 0, :-1]
                for policy, first in zip(together, firsts, strict=True):
                    policy.losses = np.full(len(first), risk.losses(risk.of_growth(world.start @ first.copy())))
            else:
                values = np.ascontiguousarray(outcomes.values(chances, outcomes.reward))
                losses = np.maximum(world.truth.value - values[:, 0], 0)
                for policy, own, lost in zip(together, values, losses, strict=True):
                    policy.values, policy.losses = own, lost
        for policy in new:
            if policy.losses is None:
                policy.losses = self._by_law(policy)
        return np.array([policy.losses[s] for policy, s in zip(policies, starts, strict=True)])  # type: ignore[index]

    def law(self, chances: Floats, start: Floats) -> Floats:
        """The mass of each of the world's returns."""
        from verify.learning.arena.compiled_law import add_law  # Numba is slow to import

        returns = self.world.returns
        self._mass[0, :, 0], law = start, np.zeros(len(returns.counts))
        add_law(self.world.model, self.kinds, returns.after, chances, self._mass, law)
        return law

    @cached_property
    def kinds(self) -> Indices:
        """The place of each outcome's reward among the world's."""
        return self.world.returns.places_of(self.world.outcomes.reward)

    @cached_property
    def _mass(self) -> Floats:
        return np.zeros((2, self.world.model.states, len(self.world.returns.counts)))

    def _by_law(self, policy: Policy) -> Floats:
        world, losses = self.world, np.zeros(self.world.model.states)
        chances = np.ascontiguousarray(policy.chances[:, :, None] if policy.is_markov else policy.chances, np.float64)
        if world.risk:
            return losses + world.risk.losses(np.array(world.risk.of_law(self.law(chances, world.start), chances)))
        for s in world.model.starts:
            mean = self.law(chances, 1.0 * (np.arange(len(losses)) == s)) @ world.returns.values
            losses[s] = max(world.truth.value[s] - mean, 0)
        return losses

    def _remember(self, key: tuple[Any, ...], policy: Policy) -> None:
        if 2 * len(self._known) * max(policy.chances.size, 100) > REMEMBERED:
            self._known.clear()
        self._known[key] = policy

    def _deterministic(self, given: NDArray[Any]) -> Policy | None:
        """The usual case, checked in few operations."""
        if given.shape != self._acts.shape or given.dtype.kind != "i":
            return None
        chances = (given[..., None] == self._actions) & self.allowed
        if np.count_nonzero(chances) != self._acting:
            return None
        return Policy(chances, self.world.option.take(self._rows + given, mode="clip"))

    def _chances(self, policy: NDArray[Any], learner: Plugin) -> Floats:
        allowed, acts, (H, S, A) = self.allowed, self._acts, self.allowed.shape
        if policy.ndim == 4 and policy.shape == (H, S, len(self.world.returns.counts), A):
            allowed, acts = allowed[:, :, None], acts[:, :, None]
        elif policy.shape not in ((H, S), (H, S, A)):
            raise learner.fault(
                f"gave a policy of shape {policy.shape}. It must be {(H, S)} for actions, {(H, S, A)} for "
                f"probabilities, or ({H}, {S}, len(task.returns), {A}) if they depend on the return so far."
            )
        chances = policy if policy.ndim > 2 else policy[..., None] == self._actions
        chances = np.where(acts[..., None], chances, 0.0)
        totals = chances.sum(axis=-1)
        sound = np.where(allowed, chances >= 0, chances == 0).all(axis=-1) & (abs(totals - 1) <= SUM_TOLERANCE)
        for place in np.argwhere(acts & ~sound)[:1].tolist():
            raise self._refusal(f"policy{place}", policy[tuple(place)], *place[:2], learner=learner)
        return np.asarray(chances / np.where(acts, totals, 1)[..., None])

    def _tabulated(self, rule: Callable[[int, int, float], Any], learner: Plugin) -> Floats:
        """A function of the step, the state and the return so far. It is asked wherever it can be reached."""
        world, (H, S, A) = self.world, self.allowed.shape
        returns, firsts = world.returns.values.tolist(), world.model.outcomes
        require_room(H * S * len(returns) * A)
        table = np.zeros((H, S, len(returns), A))
        table[:] = (self.allowed.argmax(axis=2)[..., None] == self._actions)[:, :, None]
        reached = {(s, 0) for s in world.model.starts.tolist()}
        for h in range(H):
            before, reached = sorted(reached), set()
            for s, y in before:
                with learner.blamed():
                    given = rule(h, s, returns[y])
                answer = learner.numbers(given)
                row = answer == self._actions if answer.shape == () else answer
                is_sound = row.shape == (A,) and abs(row.sum() - 1) <= SUM_TOLERANCE
                if not (is_sound and np.where(self.allowed[h, s], row >= 0, row == 0).all()):
                    raise self._refusal(f"policy({h}, {s}, {returns[y]})", np.asarray(given), h, s, learner=learner)
                table[h, s, y] = row
                for option in world.option[h, s, row > 0].tolist():
                    own = slice(firsts[option], firsts[option + 1])
                    ends = world.outcomes.next[own].tolist(), world.returns.after[self.kinds[own], y].tolist()
                    reached.update(end for end in zip(*ends, strict=True) if end[0] < S)
        return table

    def _refusal(self, place: str, value: NDArray[Any], h: int, s: int, *, learner: Plugin) -> Exception:
        return learner.fault(
            f"gave {place} = {value.tolist()}. It must be one of the allowed actions "
            f"{np.flatnonzero(self.allowed[h, s]).tolist()}, or probabilities on them that sum to 1."
        )
