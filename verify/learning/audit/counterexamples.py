r"""The search for runs without randomness that break the printed regret bound.

One action beats $A - 1$ others by a gap. SF-LSVI plays each of them about $4\beta/\mathrm{gap}^2$ times, so a gap
near $\sqrt{\beta A/K}$ costs about $\sqrt{\beta AK}$, and the printed bound has no such term.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import TypeAlias

from verify.answers.notes import GaveUp
from verify.kernel.errors import InvalidCertificate, InvalidInput
from verify.kernel.exact import exact
from verify.kernel.guard import unverified
from verify.kernel.records import load
from verify.studies.bounds import RADII, printed_bound
from verify.studies.experiment import bandit_experiment
from verify.theories.sf_lsvi.bounds import exceeds, rounded_up
from verify.theories.sf_lsvi.parameters import read_radius
from verify.theories.sf_lsvi.replay import MAX_ARMS, MAX_REPLAYED_EPISODES, TIES, Arms, Bandit, Replay

# A number, the name of a rule, or a function of delta, the number of episodes and the number of actions.
RadiusChoice: TypeAlias = Fraction | float | str | Callable[[Fraction, int, int], object]

# A witness should be plain to see, so a narrow win is passed over.
MARGIN = 1.1
EPISODES = [k for power in range(3, 7) for lead in (1, 2, 5) if (k := lead * 10**power) <= MAX_REPLAYED_EPISODES]
ACTIONS = [a for power in range(14) for lead in (3, 4) if (a := lead * 2**power) <= MAX_ARMS]
# The low reward: zero leaves room for a wide gap, and a quarter keeps the whole confidence interval inside the class.
LOW_REWARDS = (Fraction(0), Fraction(1, 4))


def break_printed_bound(delta: object, radius: RadiusChoice = "valid", budget: int | None = None) -> Replay | GaveUp:
    """The shortest run on the search's ladder, and then the one with fewest actions, that clearly breaks the bound.

    `budget` limits the sizes that are tried. The class is [0, 2]^A, which has SFBC and eluder dimension A.
    """
    unverified("evidence that has not been checked")
    fields = {"arms": [Arms(1, Fraction(0))], "episodes": 1, "moments": 1, "ceiling": 2, "delta": delta, "beta": 0}
    blank = load(Bandit, fields)
    rule = radius if callable(radius) else read_radius(radius)
    tried = 0
    for episodes, actions, bound in islice(_sizes(blank.delta), budget):
        tried += 1
        bandit = replace(blank, arms=(Arms(actions, Fraction(0)),), episodes=episodes)
        if isinstance(rule, str):
            beta = rounded_up(RADII[rule](bandit_experiment(bandit)))
        else:
            beta = exact(rule(blank.delta, episodes, actions)) if callable(rule) else rule
        if beta <= 0:
            raise InvalidInput(f"the radius is {beta}; it must be positive.")
        bandit = load(Bandit, {**vars(bandit), "beta": beta})
        estimate, low, gap = max(
            (_estimate(float(beta), episodes, actions, float(low), float(gap)), low, gap)
            for low, gap in product(LOW_REWARDS, _gaps(math.sqrt(beta * actions / episodes)))
            if low + gap <= 1
        )
        if estimate > MARGIN * bound:
            # In the middle, the best action is favoured by neither tie-break.
            arms = (Arms(actions // 2, low), Arms(1, low + gap), Arms((actions - 1) // 2, low))
            if witness := _confirmed(replace(bandit, arms=arms)):
                return witness
    return GaveUp(f"none of {tried} sizes, of at most {MAX_REPLAYED_EPISODES:,} episodes, broke the printed bound")


def _sizes(delta: Fraction) -> Iterator[tuple[int, int, float]]:
    for episodes, actions in product(EPISODES, ACTIONS):
        bound = 2 * actions + 4 * math.sqrt(episodes * math.log(1 / delta))
        if MARGIN * bound < episodes:
            yield episodes, actions, bound


def _gaps(scale: float) -> set[Fraction]:
    """Short binary fractions from half of `scale` to three times it, and at most 1."""
    unit = Fraction(2) ** math.floor(math.log2(min(scale, 1) / 2))
    return {min(multiple * unit, Fraction(1)) for multiple in range(1, 13)}


def _estimate(beta: float, episodes: int, actions: int, low: float, gap: float) -> float:
    """The regret, roughly. Indices only fall, so each action is played until its index is down to a common level."""

    def pulls(reward: float, level: float) -> float:
        radius = max((level - reward) / 2, level - 2 * reward)
        return max(1.0, beta / radius**2) if level > reward else math.inf

    below, above = low + gap, 1.0
    if (actions - 1) * pulls(low, above) + pulls(below, above) >= episodes:
        # Some index stays at its cap to the end, so the actions are played in order.
        before = (actions - 1) // 2 * pulls(low, above)
        return gap * (episodes - min(max(episodes - before, 0), pulls(below, above)))
    for _ in range(30):
        level = (below + above) / 2
        too_many = (actions - 1) * pulls(low, level) + pulls(low + gap, level) > episodes
        below, above = (level, above) if too_many else (below, level)
    return gap * (actions - 1) * pulls(low, above)


def _confirmed(bandit: Bandit) -> Replay | None:
    try:
        regret = {ties: next(bandit.regrets(ties, [bandit.episodes])) for ties in TIES}
    except InvalidCertificate:  # past the checker's limits
        return None
    return Replay(bandit, regret) if exceeds(min(regret.values()), printed_bound(bandit_experiment(bandit))) else None
