"""Whether a preference between two laws survives adding the same reward to both."""

from collections.abc import Callable

from verify import Distribution, Real, assume, for_all
from verify.statistics import cvar, entropic, mean, quantile
from verify.strategies import distributions, levels, rationals

from .catalogue import survey
from .objectives import MARTHE, RATES, WEIGHTS, mean_variance

ANY, REWARDS = distributions(), rationals()


def survives_a_shift(J: Callable[[Distribution], Real], preferred: Distribution, other: Distribution, r: Real) -> bool:
    assume(J(preferred) >= J(other))
    return J(preferred.shift(r)) >= J(other.shift(r))


@survey.claim(id="translation.mean", expect="proved", source=MARTHE)
@for_all(p=ANY, q=ANY, r=REWARDS)
def the_mean_survives_a_shift(p: Distribution, q: Distribution, r: Real) -> bool:
    r"""If $J(X) \ge J(Y)$ then $J(r + X) \ge J(r + Y)$, where $J$ is the mean."""
    return survives_a_shift(mean, p, q, r)


@survey.claim(id="translation.entropic", expect="proved", source=MARTHE)
@for_all(p=ANY, q=ANY, r=REWARDS, rate=RATES)
def entropic_risk_survives_a_shift(p: Distribution, q: Distribution, r: Real, rate: Real) -> bool:
    r"""If $J(X) \ge J(Y)$ then $J(r + X) \ge J(r + Y)$, where $J = \ln(E e^{cZ}) / c$."""
    assume(rate != 0)
    return survives_a_shift(lambda law: entropic(law, rate), p, q, r)


@survey.claim(id="translation.cvar", title="CVaR survives a shift", expect="proved", source=MARTHE)
@for_all(p=ANY, q=ANY, r=REWARDS, level=levels())
def cvar_survives_a_shift(p: Distribution, q: Distribution, r: Real, level: Real) -> bool:
    r"""If $J(X) \ge J(Y)$ then $J(r + X) \ge J(r + Y)$, where $J$ is a CVaR."""
    return survives_a_shift(lambda law: cvar(law, level), p, q, r)


@survey.claim(id="translation.quantile", expect="proved", source=MARTHE)
@for_all(p=ANY, q=ANY, r=REWARDS, level=levels())
def a_quantile_survives_a_shift(p: Distribution, q: Distribution, r: Real, level: Real) -> bool:
    r"""If $J(X) \ge J(Y)$ then $J(r + X) \ge J(r + Y)$, where $J$ is a lower quantile."""
    return survives_a_shift(lambda law: quantile(law, level), p, q, r)


@survey.claim(id="translation.mean-variance", expect="proved", source=MARTHE)
@for_all(p=ANY, q=ANY, r=REWARDS, weight=WEIGHTS)
def mean_variance_survives_a_shift(p: Distribution, q: Distribution, r: Real, weight: Real) -> bool:
    r"""If $J(X) \ge J(Y)$ then $J(r + X) \ge J(r + Y)$, where $J = E Z - c \mathrm{Var} Z$."""
    return survives_a_shift(lambda law: mean_variance(law, weight), p, q, r)
