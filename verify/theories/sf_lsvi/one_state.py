"""SF-LSVI on one state with sure rewards, in exact arithmetic. It shares no code with the learners."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import Annotated

from pydantic import Field

from verify.kernel.functions import maximum, minimum, sqrt
from verify.kernel.real import ZERO, Real, real, total
from verify.kernel.records import record
from verify.kernel.rules import require
from verify.theories.sf_lsvi.bounds import Sizes
from verify.theories.sf_lsvi.parameters import Chance, NonNegative, Pooling, Ties, integer_range

MAX_EPISODES = 1000

Rewards = Annotated[tuple[NonNegative, ...], Field(min_length=1, max_length=4)]


@dataclass(frozen=True)
class PlayedStep:
    """One step of one episode, as the learner planned it."""

    episode: int
    step: int
    """Both from 1."""
    visits: int
    """The data on the chosen action."""
    bonus: Real
    sketch: tuple[Real, ...]
    miss: Real
    """The squared distance, on the data, from the fit to the nearest mean between the target and the clipped target."""
    regret: Real


@record
class OneStateRun:
    rewards: Annotated[tuple[Rewards, ...], Field(min_length=1, max_length=3)]
    """rewards[step][action]"""
    episodes: Annotated[int, integer_range(1, MAX_EPISODES)]
    moments: Annotated[int, integer_range(1, 4)]
    ceiling: NonNegative
    delta: Chance
    pooling: Pooling
    beta: NonNegative

    @property
    def sizes(self) -> Sizes:
        require(len({len(row) for row in self.rewards}) == 1, "every step must offer the same actions.")
        return Sizes(len(self.rewards), self.episodes, 1, len(self.rewards[0]), self.moments, self.ceiling, self.delta)

    def steps(self, ties: Ties) -> Iterator[PlayedStep]:
        """Episode by episode, from the last step to the first."""
        H, actions = len(self.rewards), range(len(self.rewards[0]))
        played = [[0 for _ in actions] for _ in range(H)]
        for episode in range(1, self.episodes + 1):
            sketch: tuple[Real, ...] = (ZERO,) * self.moments
            chosen = [0] * H
            for h in reversed(range(H)):
                sources = range(H) if self.pooling == "pooled" else [h]
                data = [[(played[i][a], real(self.rewards[i][a])) for i in sources] for a in actions]
                visits = [sum(count for count, _ in seen) for seen in data]
                fits = [self._fit(seen, sketch) for seen in data]
                bonuses = [self._width(fit[0], count) for fit, count in zip(fits, visits, strict=True)]
                q = [minimum(fit[0] + bonus, H) for fit, bonus in zip(fits, bonuses, strict=True)]
                a = chosen[h] = max(actions if ties == "lowest" else reversed(actions), key=q.__getitem__)
                targets = [sketch[0] + reward for reward in self.rewards[h]]
                miss = total(
                    count * maximum(0, fit[0] - target, minimum(target, H) - fit[0]) ** 2
                    for count, fit, target in zip(visits, fits, targets, strict=True)
                )
                sketch = (q[a], *(minimum(moment, H) for moment in fits[a][1:]))
                yield PlayedStep(
                    episode, h + 1, visits[a], bonuses[a], sketch, miss, real(max(self.rewards[h]) - self.rewards[h][a])
                )
            for h, a in enumerate(chosen):
                played[h][a] += 1

    def _fit(self, seen: list[tuple[int, Real]], following: tuple[Real, ...]) -> list[Real]:
        r"""The clipped mean of the targets $\sum_j \binom{n}{j} (r/H)^{n-j} \psi_j$, with $\psi_0 = H$."""
        H, visits = len(self.rewards), sum(count for count, _ in seen)
        psi = (real(H), *following)
        sums = (
            total(count * comb(n, j) * (r / H) ** (n - j) * psi[j] for count, r in seen for j in range(n + 1))
            for n in range(1, self.moments + 1)
        )
        return [minimum(target / visits, self.ceiling) if visits else ZERO for target in sums]

    def _width(self, fit: Real, visits: int) -> Real:
        if not visits:
            return real(self.ceiling)
        radius = sqrt(self.beta / visits)
        return minimum(radius, self.ceiling - fit) + minimum(radius, fit)
