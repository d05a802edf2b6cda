"""SF-LSVI's confidence radii and regret bounds for the tabular class, as balls that contain the true value."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from verify.kernel.errors import Undecided
from verify.kernel.precision import precision

BITS = 256
Enclosure: TypeAlias = Any  # flint's arb, which has no types


class Sizes(NamedTuple):
    """All that the formulas depend on. The class has every map from the pairs to [0, ceiling]^moments."""

    horizon: int
    episodes: int
    states: int
    pairs: int
    moments: int
    ceiling: Fraction
    delta: Fraction

    @property
    def steps(self) -> int:
        return self.episodes * self.horizon

    @property
    def eluder_dimension(self) -> int:
        """At scale $1/T$. Every pair is independent of all the others, unless the range is too short to tell."""
        return self.pairs if self.ceiling * self.steps > 1 else 0

    @property
    def has_sfbc(self) -> bool:
        return self.ceiling >= complete_ceiling(self.horizon, self.moments)

    @precision(BITS)
    def printed_bound(self, d: int) -> Enclosure:
        r"""The slides' $2Hd + 4H\sqrt{KH\ln(1/\delta)}$."""
        return 2 * self.horizon * d + 4 * self.horizon * (self.steps * ball(1 / self.delta).log()).sqrt()

    @precision(BITS)
    def repaired_bound(self, beta: Fraction) -> Enclosure:
        r"""$H^2 SA + 6\sqrt{\beta SA\,T} + M$ for pooled data, where $M$ is `azuma`."""
        growth = ball(beta * self.pairs * self.steps).sqrt()
        return self.horizon**2 * self.pairs + 6 * growth + azuma(self.horizon, self.episodes, self.delta)

    def target_ranges(self) -> list[Fraction]:
        r"""$L_n = H[(1 + 1/H)^n - H^{-n}]$, the range of the nth target when the reward is sure."""
        H = Fraction(self.horizon)
        return [H * ((1 + 1 / H) ** n - H**-n) for n in range(1, self.moments + 1)]

    @precision(BITS)
    def valid_radius(self, L: Sequence[Fraction] = ()) -> Enclosure:
        r"""$(\sum_n L_n^2)[\frac{SA}{2}\ln(1 + \frac{T}{SA}) + S\ln 2 + \ln(2H/\delta)]$.

        The ranges are by default those of sure rewards.
        """
        information = self.pairs * ball(1 + Fraction(self.steps, self.pairs)).log() / 2
        union = self.states * arb(2).log() + ball(2 * self.horizon / self.delta).log()
        return sum(ball(L_n**2) for L_n in L or self.target_ranges()) * (information + union)

    @precision(BITS)
    def log_cover_radius(self) -> Enclosure:
        r"""$\ln(T/\delta) + SA\ln T$: the customary shape, a log covering number, without constants or a guarantee."""
        return ball(self.steps / self.delta).log() + self.pairs * arb(self.steps).log()


@precision(BITS)
def azuma(H: int, K: int, delta: Fraction) -> Enclosure:
    r"""Azuma-Hoeffding at $\delta/2$: $H\sqrt{K(H-1)\ln(2/\delta)/2}$."""
    return H * (K * (H - 1) * ball(2 / delta).log() / 2).sqrt()


def exceeds(value: Fraction, enclosure: Enclosure) -> bool:
    """Whether `value` is strictly greater than the enclosed number."""
    low, high = _ends(enclosure)
    if low < value <= high:
        raise Undecided(f"{BITS} bits cannot tell {value} from the bound.")
    return value > high


def rounded_up(enclosure: Enclosure, places: int = 0) -> Fraction:
    return Fraction(math.ceil(_ends(enclosure)[1] * 10**places), 10**places)


@precision()
def ball(value: Fraction) -> Enclosure:
    return arb(fmpq(value.numerator, value.denominator))


def _ends(enclosure: Enclosure) -> tuple[Fraction, Fraction]:
    parts = (enclosure.mid().man_exp(), enclosure.rad().man_exp())
    middle, radius = (int(mantissa) * Fraction(2) ** int(exponent) for mantissa, exponent in parts)
    return middle - radius, middle + radius


def complete_ceiling(horizon: int, moments: int) -> Fraction:
    r"""$H(1 + 1/H)^N$, the last normalised moment of a reward of 1 and a return of $H$. No target is larger."""
    return horizon * (1 + Fraction(1, horizon)) ** moments
