"""Two facts about CVaR that planning uses."""

from verify import Distribution, Real, for_all, maximum
from verify.statistics import cvar
from verify.strategies import distributions, levels, rationals

from .catalogue import survey


@survey.claim(id="cvar.variational", title="No threshold scores above CVaR", expect="proved", source="Standard")
@for_all(law=distributions(), t=rationals(), alpha=levels())
def variational(law: Distribution, t: Real, alpha: Real) -> bool:
    r"""$t - E (t - Z)^+ / \alpha \le \mathrm{CVaR}_\alpha Z$. So a plan for CVaR may search over the threshold $t$."""
    return t - law.expect(lambda z: maximum(t - z, 0)) / alpha <= cvar(law, alpha)


@survey.claim(id="cvar.convex", title="CVaR is convex in the law", expect="proved", source="Standard")
@for_all(p=distributions(), q=distributions(), w=levels(), alpha=levels())
def convex(p: Distribution, q: Distribution, w: Real, alpha: Real) -> bool:
    r"""$J((1 - w) p + w q) \le (1 - w) J(p) + w J(q)$, where $J$ is a CVaR. So a random choice gains nothing."""
    return cvar(p.towards(q, w), alpha) <= (1 - w) * cvar(p, alpha) + w * cvar(q, alpha)
