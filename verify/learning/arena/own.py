"""A user's own learner, played through the interface and given its exact regret."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.learning.arena.arrays import Floats
from verify.learning.arena.episodes import AuditedEpisode, Episode, Lacking, consult
from verify.learning.arena.instruments import Measured, measure, targets
from verify.learning.arena.interface import ACTION_STREAM, LEARNER_STREAM, Brief, Learner, OwnLearner
from verify.learning.arena.player import Advance, Checkpoint, Player
from verify.learning.arena.plugins import Monitor, Setting
from verify.learning.arena.policies import Policies, Policy
from verify.learning.arena.traces import Readings, Tally, added, failure_columns, require_distinct, stream
from verify.learning.arena.watchdog import PULSE, Pulse, during, watched
from verify.learning.arena.world import World
from verify.studies.learners import AnyRun

CHECKS = ("optimism", "greedy", "surplus", "decomposition")
MOST_EPISODES_PER_CHUNK = 256
NUMBERS_PER_CHUNK = 500_000


class OwnSimulator(Player):
    """Without instruments a run keeps only its regret."""

    world: World[AnyRun]

    def __init__(
        self, world: World[AnyRun], own: OwnLearner, monitors: Sequence[Monitor] = (), instrumented: bool = True
    ) -> None:
        require_distinct([*CHECKS, *(monitor.name for monitor in monitors)])
        self.name, self.world, self.own, self.timeout = own.name, world, own, own.timeout
        self.monitors, self.instrumented, self.code = tuple(monitors), instrumented, (own, *monitors)
        self.chunk = min(max(NUMBERS_PER_CHUNK // world.option.size, 1), MOST_EPISODES_PER_CHUNK)

    @cached_property
    def seen(self) -> list[tuple[int, int, float, int | None]]:
        """What the learner is told of each outcome."""
        outcomes, done = self.world.outcomes, self.world.model.states
        after = [None if state == done else state for state in outcomes.next.tolist()]
        return list(zip(*(x.tolist() for x in (outcomes.state, outcomes.action, outcomes.reward)), after, strict=True))

    def compile(self) -> None:
        super().compile()
        if not self.compiled and self.world.risk and self.world.risk.kind != "entropic":
            H, S, A = self.world.option.shape
            Policies(self.world).law(np.zeros((H, S, 1, A)), self.world.start)

    def begin(self, seed: int, run: int) -> Advance:
        return OwnRun(self, seed, run).advance

    def replay(self, seed: int, run: int, episode: int) -> Episode:
        self.require_episode(episode)

        def replayed() -> Episode:
            playing = OwnRun(self, seed, run)
            for left in range(episode - 1, 0, -self.chunk):
                playing.advance(min(self.chunk, left))
            return playing.episode(teaches=False)

        return watched(replayed, self.timeout, self.name)


class OwnRun:
    """One run in progress. Episodes are measured a chunk at a time, unless a monitor is to see each."""

    def __init__(self, simulator: OwnSimulator, seed: int, run: int) -> None:
        self.simulator, self.world, self.own = simulator, simulator.world, simulator.own
        self.policies, self.setting, self.pulse = Policies(self.world), Setting.of(self.world.task), PULSE.get(Pulse())
        self.draws, self.coins = stream(seed, run), stream(seed, run, ACTION_STREAM)
        self.played, self.totals, self.counts = 0, {"regret": 0.0}, np.zeros(self.world.option.shape)
        self.tallies = {monitor.name: Tally() for monitor in simulator.monitors}
        self.notes: dict[str, None] = {}
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.memory: dict[str, Any] = {}
        self.exposed: dict[str, Floats] = {}
        """What the learner shows for its audit, by attribute and by episode of the chunk in hand."""
        with self._in_users_code():
            self.pulse.episode = 0
            self.agent: Learner = self.own(Brief.of(self.world, stream(seed, run, LEARNER_STREAM)))

    def advance(self, episodes: int) -> Checkpoint:
        if self.simulator.monitors:
            for _ in range(episodes):
                self.episode()
        else:
            policies, paths = [], []
            with self._in_users_code():
                for policy, path in self._episodes(episodes):
                    self._teach(path)
                    policies.append(policy)
                    paths.append(path)
            self._measure(policies, paths)
        return Checkpoint(self.totals | failure_columns(self.tallies), self.tallies, tuple(self.notes))

    def episode(self, teaches: bool = True) -> Episode:
        """The monitors see it before the learner does."""
        with self._in_users_code():
            ((policy, path),) = self._episodes(1)
        counts = np.where(self.policies.allowed, self.counts, np.nan)
        episode = self._shown(policy, path, counts, *self._measure([policy], [path]))
        with self._in_users_code():
            self.pulse.episode = self.played
            for monitor in self.simulator.monitors:
                try:
                    reading = consult(monitor, episode)
                except InvalidInput as error:
                    if not isinstance(error.__cause__, Lacking):
                        raise
                    self.notes[f"The monitor {monitor.name} does not apply: {error.__cause__}."] = reading = None
                if reading:
                    episode.readings[monitor.name] = reading
                    self.tallies[monitor.name].add(reading, covered=False)
            if teaches:
                self._teach(path)
        return episode

    @contextmanager
    def _in_users_code(self) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            raise InvalidInput(f"{during(self.played)} {error}") from error.__cause__
        finally:
            self.pulse.episode = None

    def _episodes(self, count: int) -> Iterator[tuple[Policy, list[int]]]:
        """Each one's policy, and the outcomes that came."""
        H, own = self.world.model.horizon, self.own
        coins = self.coins.random((count, H))
        for k, draw in enumerate(self.draws.random((count, H + 1)).tolist()):
            self.pulse.episode = self.played = self.played + 1
            with own.blamed():
                given = self.agent.policy()
            policy = self.policies.read(given, own)
            if self.played == 1 and self.simulator.instrumented:
                self._find_exposed(policy)
            for name, chunk in self.exposed.items():
                chunk[k] = self._attribute(name)
            if policy.options is None:
                yield policy, self._drawn_path(policy, draw, coins[k].tolist())
            else:
                yield policy, self.world.walk(policy.options.item, draw, [])

    def _drawn_path(self, policy: Policy, draw: list[float], coins: list[float]) -> list[int]:
        path, so_far, option = list[int](), 0, self.world.option.item

        def choose(h: int, s: int) -> int:
            nonlocal so_far
            if path and not policy.is_markov:
                so_far = self.world.returns.after.item(self.policies.kinds.item(path[-1]), so_far)
            levels = (policy.chances[h, s] if policy.is_markov else policy.chances[h, s, so_far]).cumsum().tolist()
            return option(h, s, bisect_right(levels, coins[h] * levels[-1]))

        return self.world.walk(choose, draw, path)

    def _teach(self, path: list[int]) -> None:
        if self.world.task.learns:
            seen = self.simulator.seen
            with self.own.blamed():
                observe = self.agent.observe
                for h, outcome in enumerate(path):
                    state, action, reward, after = seen[outcome]
                    observe(h, state, action, reward, after)

    def _find_exposed(self, policy: Policy) -> None:
        """The first episode settles what is audited."""
        names = ("optimistic_value",) if self.world.risk else ("q", "bonus")
        with self.own.blamed():
            missing = [name for name in names if not hasattr(self.agent, name)]
        try:
            if missing:
                raise InvalidInput(f"it has no attribute {' or '.join(missing)}.")
            if not (self.world.risk or policy.is_markov):
                raise InvalidInput("its policy depends on the return so far.")
            for name in names:
                self._attribute(name)
        except InvalidInput as error:
            self.notes[f"The proof of {self.own.name} is not audited, as {error}"] = None
            return
        shape = () if self.world.risk else self.counts.shape
        self.exposed = {name: np.zeros((self.simulator.chunk, *shape)) for name in names}

    def _attribute(self, name: str) -> Floats:
        """A table may have one more step, as backward induction often does. Bonuses may be alike at all steps."""
        with self.own.blamed():
            given = getattr(self.agent, name)
        if type(given) is np.ndarray and given.dtype == np.float64 and given.shape == self.shapes.get(name):
            return given
        H, S, A = self.world.option.shape
        shapes: Sequence[tuple[int, ...]] = [(H, S, A), (H + 1, S, A)]
        shapes = {"q": shapes, "bonus": [*shapes, (S, A)], "optimistic_value": [()]}[name]
        is_numeric = isinstance(given, np.ndarray | np.number | list | int | float)
        if not is_numeric or (value := self.own.numbers(given)).shape not in shapes:
            wanted = f"an array of the shape {shapes[0]}" if shapes[0] else "a number"
            raise self.own.fault(f"has an attribute {name} that is not {wanted}.")
        self.shapes[name] = (value := value[:H] if value.ndim == 3 else value).shape
        return value

    def _measure(
        self, policies: list[Policy], paths: list[list[int]]
    ) -> tuple[Floats, dict[str, Readings], Measured | None]:
        """Of the episodes just played."""
        outcomes, n, H = self.world.outcomes, len(paths), self.world.model.horizon
        taken = np.array([path + [-1] * (H - len(path)) for path in paths])
        regret = self.policies.losses(policies, outcomes.state[taken[:, 0]].tolist())
        _, S, A = self.world.option.shape
        places = (np.arange(H) * S + outcomes.state.take(taken)) * A + outcomes.action.take(taken)
        self.counts += np.bincount(places[taken >= 0], minlength=H * S * A).reshape(H, S, A)
        sums, readings, measured = {"regret": regret}, {}, None
        if "optimistic_value" in self.exposed:
            promised = self.exposed["optimistic_value"][:n]
            self._require(~np.isnan(promised), "has an optimistic_value that is NaN.")
            readings = optimism(self.world, promised)
        elif self.exposed:
            self._require(
                np.array([each.is_markov for each in policies]), "has a q, so its policy must ignore the return."
            )
            chances, values = (np.array([getattr(each, name) for each in policies]) for name in ("chances", "values"))
            measured = measure(self.world, *self._cleaned(n), chances, values, taken, regret)
            sums |= {"bonus_sum": measured.bonus_sum, "martingale": measured.martingale}
            readings = measured.readings
        self.totals = {name: added(self.totals.get(name, 0.0), terms) for name, terms in sums.items()}
        for name, own in readings.items():
            self.tallies.setdefault(name, Tally()).add_all(own, self.played - n + 1)
        return regret, readings, measured

    def _cleaned(self, n: int) -> tuple[Floats, Floats]:
        """The chunk's Q and bonuses, in place. Infinity counts as H, or as the episode's largest Q if that is more."""
        q, bonus, H = self.exposed["q"][:n], self.exposed["bonus"][:n], self.world.model.horizon
        q[:, ~self.policies.allowed] = bonus[:, ~self.policies.allowed] = 0
        if -np.inf < q.min() <= q.max() < np.inf and 0 <= bonus.min() <= bonus.max() < np.inf:
            return q, bonus
        self._require((q > -np.inf).all(axis=(1, 2, 3)), "has a q that is NaN or -inf at an allowed action.")
        self._require((bonus >= 0).all(axis=(1, 2, 3)), "has a bonus that is negative or NaN at an allowed action.")
        top = q.max(axis=(1, 2, 3), keepdims=True, initial=H, where=np.isfinite(q))
        q[:], bonus[:] = np.minimum(q, top), np.where(np.isinf(bonus), top, bonus)
        return q, bonus

    def _require(self, is_sound: Any, complaint: str) -> None:
        """`is_sound` has an entry for each of the episodes just played."""
        if not is_sound.all():
            episode = self.played - len(is_sound) + 1 + int(is_sound.argmin())
            raise InvalidInput(f"{during(episode)} {self.own.fault(complaint)}")

    def _shown(
        self,
        policy: Policy,
        path: list[int],
        counts: Floats,
        regret: Floats,
        readings: dict[str, Readings],
        measured: Measured | None,
    ) -> Episode:
        outcomes, allowed = self.world.outcomes, self.policies.allowed
        is_sure = policy.is_markov and np.isin(policy.chances, (0, 1)).all()
        common: dict[str, Any] = {
            "number": self.played,
            "setting": self.setting,
            "counts": counts,
            "policy": np.where(allowed.any(axis=2), policy.chances.argmax(axis=2), -1)
            if is_sure
            else policy.chances.copy(),
            "path": (np.arange(len(path)), outcomes.state[path], outcomes.action[path]),
            "rewards": outcomes.reward[path],
            "regret": float(regret[0]),
            "readings": {name: own.at(0, self.played) for name, own in readings.items()},
            "memory": self.memory,
            "learner": self.agent,
        }
        if not measured or policy.values is None:
            return Episode(**common)
        q, bonus = (np.where(allowed, chunk[0], np.nan) for chunk in self.exposed.values())
        return AuditedEpisode(
            **common,
            q=q,
            bonus=bonus,
            target=targets(self.world, measured.values[0]),
            q_star=self.world.q_star.copy(),
            policy_value=policy.values[:-1, :-1].copy(),
            martingale=float(measured.martingale[0]),
        )


def optimism(world: World[AnyRun], promised: Floats) -> dict[str, Readings]:
    """For a risk objective: each episode's optimistic value, against the optimum."""
    largest = np.finfo(np.float64).max / 4  # stands in for infinity, which JSON cannot hold
    return {"optimism": Readings(np.full(len(promised), world.optimum), promised.clip(-largest, largest))}
