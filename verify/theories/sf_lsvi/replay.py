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
from verify.theories.sf_lsvi.bandit import arms_played
from verify.theories.sf_lsvi.bounds import Sizes, exceeds, rounded_up
from verify.theories.sf_lsvi.parameters import Chance, Moments, NonNegative, Ties, integer_range
from verify.theories.sf_lsvi.statements import RegretBound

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
    moments: Moments
    ceiling: NonNegative
    delta: Chance
    beta: NonNegative

    def rewards(self) -> list[Fraction]:
        require(sum(arms.count for arms in self.arms) <= MAX_ARMS, f"a replay has at most {MAX_ARMS:,} actions.")
        return [arms.reward for arms in self.arms for _ in range(arms.count)]

    @property
    def sizes(self) -> Sizes:
        return Sizes(1, self.episodes, 1, len(self.rewards()), self.moments, self.ceiling, self.delta)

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
        claimed, sizes, beta = about(statement, RegretBound), self.bandit.sizes, self.bandit.beta
        radii = {"valid": sizes.valid_radius(), "log-cover": sizes.log_cover_radius()}
        wanted = rounded_up(radii[claimed.radius]) if isinstance(claimed.radius, str) else claimed.radius
        is_valid = exceeds(beta, radii["valid"])
        require(max(self.bandit.rewards()) <= 1, "the regret bounds need rewards in [0, 1].")
        require(claimed.delta in (None, sizes.delta), f"delta is {sizes.delta}, not {claimed.delta}.")
        require(wanted in (None, beta), f"the radius is {beta}, not {wanted}.")
        if claimed.bound == "printed":
            require(sizes.has_sfbc, "the class does not have SFBC.")
            bound = sizes.printed_bound(sizes.eluder_dimension)
        else:
            require(
                sizes.ceiling >= 1 and is_valid, "the class does not reach the horizon, or the radius is not valid."
            )
            bound = sizes.repaired_bound(beta)
        require(set(self.regret) == set(TIES), "the regret must be given for both tie-breaks.")
        for ties in TIES:
            (regret,) = self.bandit.regrets(ties, [sizes.episodes])
            run = f"with ties to the {ties} action the regret is {regret}"
            require(regret == self.regret[ties], f"{run}, not {self.regret[ties]}.")
            require(exceeds(regret, bound), f"{run}, which is within the bound {float(bound):.2f}.")
        return refuted(
            f"regret of at least {min(self.regret.values())} against a bound of {float(bound):.2f}, with probability 1 "
            f"under both tie-breaks: H = 1, {sizes.pairs} actions, d = {sizes.eluder_dimension}, "
            f"K = {sizes.episodes:,}, δ = {sizes.delta}, β = {beta}{' (a valid radius)' if is_valid else ''}",
            tie_breaks=len(TIES),
        )
