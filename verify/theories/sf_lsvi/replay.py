"""The replay rule: a run without randomness breaks a regret bound, so the failure probability is 1."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Annotated, get_args

from pydantic import Field

from verify.kernel.records import Exact, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, refuted
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.tasks import Chance, NonNegative, integer_range
from verify.theories.sf_lsvi.bandit import arms_played
from verify.theories.sf_lsvi.bounds import exceeds, radius_is_valid
from verify.theories.sf_lsvi.experiment import MAX_MOMENTS, Experiment, Ties
from verify.theories.sf_lsvi.guarantees import RegretBound

MAX_ARMS = 20_000
MAX_REPLAYED_EPISODES = 2_000_000
MAX_DISTINCT_REWARDS = 100
TIES: tuple[Ties, ...] = get_args(Ties)


@record
class Arms:
    """Neighbouring actions with the same sure reward."""

    count: Annotated[int, integer_range(1, MAX_ARMS)]
    reward: NonNegative


@record
class Bandit:
    """SF-LSVI on one state and one step. In a product class the higher moments do not move the actions."""

    arms: Annotated[tuple[Arms, ...], Field(min_length=1, max_length=MAX_DISTINCT_REWARDS)]
    episodes: Annotated[int, integer_range(1, MAX_REPLAYED_EPISODES)]
    moments: Annotated[int, integer_range(1, MAX_MOMENTS)]
    ceiling: NonNegative
    delta: Chance
    beta: NonNegative

    def rewards(self) -> list[Fraction]:
        require(sum(arms.count for arms in self.arms) <= MAX_ARMS, f"a replay has at most {MAX_ARMS:,} actions.")
        return [arms.reward for arms in self.arms for _ in range(arms.count)]

    def experiment(self) -> Experiment:
        transitions = [
            {"state": "s", "action": arm, "next": "s", "probability": 1, "reward": reward}
            for arm, reward in enumerate(self.rewards())
        ]
        mdp = MDP(transitions, horizon=1)
        return Experiment(mdp, self.episodes, self.delta, self.moments, self.ceiling, "pooled", self.beta)

    def regrets(self, ties: Ties, checkpoints: Sequence[int]) -> Iterator[Fraction]:
        """The exact regret after each of these increasing numbers of episodes."""
        rewards = self.rewards()
        played, best = arms_played(rewards, self.beta, self.ceiling, ties), max(rewards)
        regret, done = Fraction(0), 0
        for checkpoint in checkpoints:
            pulls = Counter(islice(played, checkpoint - done))
            regret += sum(count * (best - rewards[arm]) for arm, count in pulls.items())
            done = checkpoint
            yield regret


@record
class Replay(Witness, name="replay"):
    bandit: Bandit
    regret: dict[Ties, Exact]
    """The slides do not say how ties fall, so the bound must fail whether the lowest or the highest action wins."""

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, RegretBound)
        experiment = self.bandit.experiment()
        unmet = claimed.unmet(experiment)
        require(unmet is None, f"a hypothesis fails: {unmet}.")
        require(set(self.regret) == set(TIES), "the regret must be given for both tie-breaks.")
        bound = claimed.threshold(experiment)
        for ties in TIES:
            (regret,) = self.bandit.regrets(ties, [experiment.episodes])
            run = f"with ties to the {ties} action the regret is {regret}"
            require(regret == self.regret[ties], f"{run}, not {self.regret[ties]}.")
            require(exceeds(regret, bound), f"{run}, which is within the bound {float(bound):.2f}.")
        actions = len(experiment.mdp.actions)
        return refuted(
            f"regret of at least {min(self.regret.values())} against a bound of {float(bound):.2f}, with probability 1 "
            f"under both tie-breaks: H = 1, {actions} actions, d = {experiment.eluder_dimension}, "
            f"K = {experiment.episodes:,}, δ = {experiment.delta}, β = {experiment.beta}"
            + (" (a valid radius)" if radius_is_valid(experiment) else ""),
            tie_breaks=len(TIES),
        )
