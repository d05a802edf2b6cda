"""Confidence radii and regret bounds for the tabular class, as balls that contain the true value."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from flint import arb, ctx, fmpq

from verify.core.errors import Undecided
from verify.evidence.experiment import Experiment, rows

BITS = 256

Enclosure: TypeAlias = Any  # flint's arb, which has no types
RadiusRule: TypeAlias = Literal["valid", "log-cover"]
BoundName: TypeAlias = Literal["printed", "repaired"]


def printed_bound(experiment: Experiment) -> Enclosure:
    r"""The slides' $2Hd + 4H\sqrt{KH\ln(1/\delta)}$."""
    H, K, d = experiment.mdp.horizon, experiment.episodes, experiment.eluder_dimension
    with ctx.workprec(BITS):
        return 2 * H * d + 4 * H * (K * H * _ball(1 / experiment.delta).log()).sqrt()


def repaired_bound(experiment: Experiment) -> Enclosure:
    r"""$H^2 SA + 6\sqrt{\beta SAKH} + H\sqrt{K(H-1)\ln(2/\delta)/2}$. Per-step data cost $\sqrt H$ in the middle."""
    H, K, SA = experiment.mdp.horizon, experiment.episodes, len(experiment.mdp.pairs())
    data_sets = 1 if experiment.pooling == "pooled" else H
    with ctx.workprec(BITS):
        bonuses = H**2 * SA + 6 * _ball(experiment.beta * SA * K * H * data_sets).sqrt()
        martingale = H * (K * (H - 1) * _ball(2 / experiment.delta).log() / 2).sqrt()
        return bonuses + martingale


def valid_radius(experiment: Experiment) -> Enclosure:
    r"""$(\sum_n L_n^2)[\frac{SA}{2}\ln(1 + \frac{T}{SA}) + S\ln 2 + \ln(2H/\delta)]$, whatever `experiment.beta` is.

    With it the confidence sets all hold with probability $1 - \delta/2$, which leaves $\delta/2$ for the martingale.
    $L_n$ is the range of the nth target. With random rewards it is wider, and distinct outcomes count for $S$.
    """
    mdp = experiment.mdp
    H, SA, T = Fraction(mdp.horizon), len(mdp.pairs()), experiment.steps
    orders = range(1, experiment.moments + 1)
    if all(len({outcome.reward for outcome in outcomes}) == 1 for _, _, outcomes in rows(mdp)):
        S = len(mdp.states)
        L = [H * ((1 + 1 / H) ** n - H**-n) for n in orders]
    else:
        S = len({(o.reward, o.next, o.done) for _, _, outcomes in rows(mdp) for o in outcomes})
        L = [H * (1 + 1 / H) ** n for n in orders]
    with ctx.workprec(BITS):
        information = SA * _ball(1 + Fraction(T, SA)).log() / 2
        union = S * arb(2).log() + _ball(2 * H / experiment.delta).log()
        return sum(_ball(L_n**2) for L_n in L) * (information + union)


def log_cover_radius(experiment: Experiment) -> Enclosure:
    r"""$\ln(T/\delta) + SA\ln T$: the customary shape, a log covering number, without constants or a guarantee."""
    with ctx.workprec(BITS):
        T = experiment.steps
        return _ball(T / experiment.delta).log() + len(experiment.mdp.pairs()) * arb(T).log()


BOUNDS: dict[BoundName, Callable[[Experiment], Enclosure]] = {"printed": printed_bound, "repaired": repaired_bound}
RADII: dict[RadiusRule, Callable[[Experiment], Enclosure]] = {"valid": valid_radius, "log-cover": log_cover_radius}


def radius_is_valid(experiment: Experiment) -> bool:
    return experiment.pools_soundly and exceeds(experiment.beta, valid_radius(experiment))


def exceeds(value: Fraction, enclosure: Enclosure) -> bool:
    """Whether `value` is strictly greater than the enclosed number."""
    low, high = _ends(enclosure)
    if low < value <= high:
        raise Undecided(f"{BITS} bits cannot tell {value} from the bound.")
    return value > high


def rounded_up(enclosure: Enclosure, places: int = 0) -> Fraction:
    return Fraction(math.ceil(_ends(enclosure)[1] * 10**places), 10**places)


def _ball(value: Fraction) -> Enclosure:
    return arb(fmpq(value.numerator, value.denominator))


def _ends(enclosure: Enclosure) -> tuple[Fraction, Fraction]:
    parts = (enclosure.mid().man_exp(), enclosure.rad().man_exp())
    middle, radius = (int(mantissa) * Fraction(2) ** int(exponent) for mantissa, exponent in parts)
    return middle - radius, middle + radius
