"""The built-in functionals. The classifier knows them by what they compute, exactly as it knows a user's."""

from collections import Counter
from functools import cache, singledispatch
from itertools import pairwise
from math import comb, prod

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.functions import exp, log, maximum, sqrt
from verify.kernel.real import ONE, ZERO, Rational, Real, total
from verify.theories.sketches.functional import Functional
from verify.theories.sketches.projections import progress
from verify.theories.sketches.tilting import tilting_rate

MAX_MOMENT = 40
MAX_CUMULANT = 14
MAX_GRID = 101


@Functional
def mean(dist: Distribution) -> Real:
    return dist.expect(lambda z: z)


@Functional
def moment(dist: Distribution, order: Real) -> Real:
    r"""The raw moment $E Z^n$."""
    n = _order(order, MAX_MOMENT)
    return dist.expect(lambda z: z**n)


@Functional
def central_moment(dist: Distribution, order: Real) -> Real:
    r"""$E (Z - E Z)^n$."""
    n, centre = _order(order, MAX_MOMENT), mean(dist)
    return dist.expect(lambda z: (z - centre) ** n)


@Functional
def variance(dist: Distribution) -> Real:
    return central_moment.function(dist, ONE + ONE)  # type: ignore[no-any-return]


@Functional
def std(dist: Distribution) -> Real:
    return sqrt(variance(dist))


@Functional
def skewness(dist: Distribution) -> Real:
    r"""$E (Z - E Z)^3 / \sigma^3$, undefined for a point mass."""
    return central_moment(dist, 3) / std(dist) ** 3  # type: ignore[no-any-return]


@Functional
def kurtosis(dist: Distribution) -> Real:
    r"""$E (Z - E Z)^4 / \sigma^4$, with no 3 taken off. It is undefined for a point mass."""
    return central_moment(dist, 4) / variance(dist) ** 2  # type: ignore[no-any-return]


@Functional
def cumulant(dist: Distribution, order: Real) -> Real:
    r"""The $n$-th derivative of $\ln E e^{tZ}$ at $t = 0$."""
    n = _order(order, MAX_CUMULANT)
    moments = {j: moment(dist, j) for j in range(1, n + 1)}
    terms = sorted(_cumulant_terms(n).items())
    return total(prod((moments[j] for j in orders), start=ONE) * weight for orders, weight in terms)


@Functional
def quantile(dist: Distribution, level: Real) -> Real:
    r"""The lower quantile $\inf\{z : F(z) \ge \tau\}$ at level $\tau \in (0, 1]$.

    Where $F$ is flat at height $\tau$ the left end wins, so a fair coin has median 0:

    >>> quantile(Distribution({0: "1/2", 1: "1/2"}), "1/2")
    0
    """
    _require_level(level)
    return quantile_of(dist, level)


@singledispatch
def quantile_of(dist: Distribution, level: Real) -> Real:
    """A proof's distributions, which hide their atoms, register their own way to find it."""
    below: Real = ZERO
    for z, mass in dist.atoms[:-1]:
        below += mass
        if below >= level:
            return z
    return dist.max


@Functional
def median(dist: Distribution) -> Real:
    return quantile.function(dist, ONE / 2)  # type: ignore[no-any-return]


@Functional
def cvar(dist: Distribution, level: Real) -> Real:
    r"""The mean of the lowest $\tau$ of the mass, which is $q - E (q - Z)^+ / \tau$ at the quantile $q$."""
    q: Real = quantile.function(dist, level)
    return q - dist.expect(lambda z: maximum(q - z, 0)) / level


@Functional
def expectile(dist: Distribution, level: Real) -> Real:
    r"""The $x$ with $\tau E (Z - x)^+ = (1 - \tau) E (x - Z)^+$, for $\tau \in (0, 1)$."""
    if not 0 < level < 1:
        raise InvalidInput(f"the level {level} is outside (0, 1).")
    return expectile_of(dist, level)


@singledispatch
def expectile_of(dist: Distribution, level: Real) -> Real:
    # x is a weighted mean, in which the atoms below x count 1 - level and the others level.
    weighted, weight = level * total(z * mass for z, mass in dist.atoms), level
    for (z, mass), (following, _) in pairwise(dist.atoms):
        weighted, weight = weighted + (1 - 2 * level) * mass * z, weight + (1 - 2 * level) * mass
        if weighted <= following * weight:
            break
    return weighted / weight


@Functional
def entropic(dist: Distribution, rate: Real) -> Real:
    r"""The entropic risk $\ln(E e^{cZ}) / c$."""
    if rate == 0:
        raise InvalidInput("the rate must not be 0. Its limit there is mean.")
    return log(dist.expect(lambda z: exp(rate * z))) / rate


@Functional
def evar(dist: Distribution, level: Real) -> Real:
    r"""The entropic value at risk of the lower tail, $\sup_{t > 0} (\ln \tau - \ln E e^{-tZ}) / t$.

    It is the mean at $\tau = 1$, and the lowest atom once that has mass $\tau$:

    >>> evar(Distribution({0: "1/2", 1: "1/2"}), "1/2")
    0
    """
    _require_level(level)
    if level == 1:
        return mean.function(dist)  # type: ignore[no-any-return]
    low, mass = dist.atoms[0]
    if level <= mass:
        return low
    spread = dist.max - low
    scaled = [((z - low) / spread, mass) for z, mass in dist.atoms]
    # The slope in t is 0 there, so first derivatives in the atoms and masses are right with t held fixed.
    t = tilting_rate(level, scaled)
    return low + spread * (log(level) - log(total(mass * exp(-t * z) for z, mass in scaled))) / t


@Functional
def categorical(dist: Distribution, *grid: Real) -> tuple[Real, ...]:
    """The masses of the categorical projection, one a grid point, written with expectations so that it has a trace."""
    if not 2 <= len(grid) <= MAX_GRID or any(left >= right for left, right in pairwise(grid)):
        raise InvalidInput(f"the grid must be 2 to {MAX_GRID} increasing numbers.")

    def share_beyond(left: Real, right: Real) -> Real:
        return dist.expect(lambda z: progress(z, left, right)) / (right - left)

    shares = [ONE, *(share_beyond(*cell) for cell in pairwise(grid)), ZERO]
    return tuple(here - beyond for here, beyond in pairwise(shares))


@Functional
def largest(dist: Distribution) -> Real:
    return dist.max


@Functional
def smallest(dist: Distribution) -> Real:
    return dist.min


@Functional
def moments(dist: Distribution, order: Real) -> tuple[Real, ...]:
    return tuple(moment(dist, n) for n in range(1, _order(order, MAX_MOMENT) + 1))


BUILT_IN: dict[str, Functional] = {
    name: value for name, value in dict(globals()).items() if isinstance(value, Functional)
}
BUILT_IN["max"], BUILT_IN["min"] = BUILT_IN.pop("largest"), BUILT_IN.pop("smallest")


def _order(order: Real, most: int) -> int:
    if not isinstance(order, Rational) or order.denominator != 1 or not 1 <= order.numerator <= most:
        raise InvalidInput(f"the order must be a whole number from 1 to {most}, not {str(order)[:30]}.")
    return order.numerator


def _require_level(level: Real) -> None:
    if not 0 < level <= 1:
        raise InvalidInput(f"the level {level} is outside (0, 1]. For the lowest atom, use min.")


@cache
def _cumulant_terms(n: int) -> Counter[tuple[int, ...]]:
    r"""The weight of each product of moments in $\kappa_n = m_n - \sum_{j<n} \binom{n-1}{j-1} \kappa_j m_{n-j}$."""
    terms = Counter[tuple[int, ...]]({(n,): 1})
    for j in range(1, n):
        for orders, weight in _cumulant_terms(j).items():
            terms[tuple(sorted((*orders, n - j), reverse=True))] -= comb(n - 1, j - 1) * weight
    return terms
