"""A rival of SF-LSVI, ready to run."""

from verify.learning.arena.interface import LEARNER_STREAM
from verify.learning.arena.player import Advance, Checkpoint, Player
from verify.learning.arena.policies import Policies
from verify.learning.arena.traces import stream
from verify.learning.arena.world import World
from verify.learning.rivals.memory import blank_books, pack
from verify.studies.rivals import LABELS, RivalRun

WORK_PER_CHUNK = 50_000_000
MOST_EPISODES_PER_CHUNK = 10_000


class RivalSimulator(Player):
    compiled = True

    def __init__(self, run: RivalRun) -> None:
        self.name, self.run, self.world = LABELS[run.learner], run, World(run)
        self.packed = pack(run, self.world)
        self.work_per_episode = int(self.packed.sizes.prod(axis=1).sum())
        self.chunk = min(max(WORK_PER_CHUNK // self.work_per_episode, 1), MOST_EPISODES_PER_CHUNK)

    def begin(self, seed: int, run: int) -> Advance:
        from verify.learning.rivals.compiled import run_episodes  # Numba is slow to import

        model, packed, H = self.world.model, self.packed, self.world.model.horizon
        books, draws, own = blank_books(packed, model), stream(seed, run), stream(seed, run, LEARNER_STREAM)
        targets = 0 if packed.squares else packed.sizes[:, 1].max()  # O-DISCO draws one for each continuation

        policies, risk_regret = Policies(self.world), 0.0

        def play(episodes: int) -> Checkpoint:
            run_episodes(model, packed, books, draws.random((episodes, H + 1)), own.random((episodes, H, targets)))
            return Checkpoint(dict(zip(("regret", "optimism_failures"), books.totals.tolist(), strict=True)), {})

        def play_for_risk(episodes: int) -> Checkpoint:
            """It still plans for the mean. Each policy is then judged by the task's objective."""
            nonlocal risk_regret
            reached = play(0)
            for _ in range(episodes):
                reached = play(1)
                risk_regret += float(policies.losses_of(books.policy[None])[0])
            return Checkpoint(reached.columns | {"regret": risk_regret}, {})

        return play_for_risk if self.world.risk else play
