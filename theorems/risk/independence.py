"""Whether a preference between two laws survives mixing both with a third."""

from collections.abc import Callable

from verify import Distribution, Real, assume, for_all
from verify.statistics import cvar, entropic, mean, quantile
from verify.strategies import distributions, levels

from .catalogue import survey
from .objectives import MARTHE, RATES, WEIGHTS, mean_variance

ANY = distributions()
AS_THEY_SAY = "Nobody claims it. That it fails is why backward induction fails for this objective."


def survives_mixing(J: Callable[[Distribution], Real], laws: tuple[Distribution, ...], w: Real) -> bool:
    preferred, other, third = laws
    assume(J(preferred) >= J(other))
    return J(preferred.towards(third, w)) >= J(other.towards(third, w))


@survey.claim(id="independence.mean", expect="proved", source=MARTHE)
@for_all(p=ANY, q=ANY, r=ANY, w=levels())
def the_mean_survives_mixing(p: Distribution, q: Distribution, r: Distribution, w: Real) -> bool:
    r"""If $J(p) \ge J(q)$ then $J((1 - w) p + w r) \ge J((1 - w) q + w r)$, where $J$ is the mean."""
    return survives_mixing(mean, (p, q, r), w)


@survey.claim(id="independence.entropic", expect="proved", source=MARTHE, budget=50)
@for_all(p=ANY, q=ANY, r=ANY, w=levels(), rate=RATES)
def entropic_risk_survives_mixing(p: Distribution, q: Distribution, r: Distribution, w: Real, rate: Real) -> bool:
    r"""If $J(p) \ge J(q)$ then $J((1 - w) p + w r) \ge J((1 - w) q + w r)$, where $J = \ln(E e^{cZ}) / c$."""
    assume(rate != 0)
    return survives_mixing(lambda law: entropic(law, rate), (p, q, r), w)


@survey.claim(
    id="independence.cvar", title="CVaR survives mixing", expect="refuted", source=MARTHE, remark=AS_THEY_SAY, ours=True
)
@for_all(p=ANY, q=ANY, r=ANY, w=levels(), level=levels())
def cvar_survives_mixing(p: Distribution, q: Distribution, r: Distribution, w: Real, level: Real) -> bool:
    r"""If $J(p) \ge J(q)$ then $J((1 - w) p + w r) \ge J((1 - w) q + w r)$, where $J$ is a CVaR."""
    return survives_mixing(lambda law: cvar(law, level), (p, q, r), w)


@survey.claim(id="independence.quantile", expect="refuted", source=MARTHE, remark=AS_THEY_SAY, ours=True)
@for_all(p=ANY, q=ANY, r=ANY, w=levels(), level=levels())
def a_quantile_survives_mixing(p: Distribution, q: Distribution, r: Distribution, w: Real, level: Real) -> bool:
    r"""If $J(p) \ge J(q)$ then $J((1 - w) p + w r) \ge J((1 - w) q + w r)$, where $J$ is a lower quantile."""
    return survives_mixing(lambda law: quantile(law, level), (p, q, r), w)


@survey.claim(id="independence.mean-variance", expect="refuted", source=MARTHE, remark=AS_THEY_SAY, ours=True)
@for_all(p=ANY, q=ANY, r=ANY, w=levels(), weight=WEIGHTS)
def mean_variance_survives_mixing(p: Distribution, q: Distribution, r: Distribution, w: Real, weight: Real) -> bool:
    r"""If $J(p) \ge J(q)$ then $J((1 - w) p + w r) \ge J((1 - w) q + w r)$, where $J = E Z - c \mathrm{Var} Z$."""
    return survives_mixing(lambda law: mean_variance(law, weight), (p, q, r), w)
