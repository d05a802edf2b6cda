"""What the operators do to means and variances."""

from collections.abc import Callable

from verify import Real, assume, for_all
from verify.distances import largest_gap
from verify.operators import Dynamics, Policy, Returns, bellman, greedy_bellman
from verify.statistics import mean, variance
from verify.strategies import discounts, distributions, dynamics, policies, rationals, tables

from .catalogue import paper

for_every_backup = for_all(
    mdp=dynamics(),
    pi=lambda mdp: policies(mdp),
    g=discounts(),
    x=lambda mdp: tables(distributions(), mdp),
    y=lambda mdp: tables(distributions(), mdp),
)


def gap_shrinks(backup: Callable[[Returns], Returns], g: Real, x: Returns, y: Returns, c: Real) -> bool:
    assume(all(mean(x[key]) - mean(y[key]) <= c for key in x))
    new_x, new_y = backup(x), backup(y)
    return all(mean(new_x[key]) - mean(new_y[key]) <= g * c for key in x)


@paper.claim(
    id="means-contract", title="The greedy operator contracts the means", source="Lemma 4", expect="proved", budget=100
)
@for_all(
    mdp=dynamics(),
    g=discounts(),
    x=lambda mdp: tables(distributions(), mdp),
    y=lambda mdp: tables(distributions(), mdp),
    c=rationals(0),
)
def means_contract(mdp: Dynamics, g: Real, x: Returns, y: Returns, c: Real) -> bool:
    r"""$\|E\, Tx - E\, Ty\|_\infty \le \gamma\, \|E x - E y\|_\infty$.

    We show more: if $E x - E y \le c$ everywhere, then $E\, Tx - E\, Ty \le \gamma c$. Take the norm for $c$, and
    exchange $x$ and $y$ for the other sign.
    """
    return gap_shrinks(greedy_bellman(mdp, g), g, x, y, c)


@paper.claim(
    id="means-contract.policy",
    title="A policy's operator contracts the means of states' returns",
    source="A consequence of Lemma 3",
    expect="proved",
    budget=100,
)
@for_all(
    mdp=dynamics(),
    pi=lambda mdp: policies(mdp),
    g=discounts(),
    x=lambda mdp: tables(distributions(), mdp.states),
    y=lambda mdp: tables(distributions(), mdp.states),
    c=rationals(0),
)
def means_contract_under_a_policy(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns, c: Real) -> bool:
    r"""If $E x - E y \le c$ at every state, then $E\, T^\pi x - E\, T^\pi y \le \gamma c$. So it contracts the norm."""
    return gap_shrinks(bellman(mdp, pi, g), g, x, y, c)


@paper.claim(
    id="variance-contracts",
    title="A policy's operator contracts the variances",
    source="Appendix B",
    expect="refuted",
    seriousness="missing hypothesis",
    repair="variance-contracts.repaired",
    remark=(
        "The variance of a mixture includes the spread of its components' means, so a gap between the means opens one "
        "between the variances. The means converge, so the variances still do, and Lemma 3 at $p = 2$ shows it too. "
        "The paper's main results do not use this statement."
    ),
)
@for_every_backup
def variance_contracts(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""$T^\pi$ shrinks the greatest gap between the variances of two tables by a factor of $\gamma^2$."""
    backup = bellman(mdp, pi, g)
    return largest_gap(variance, backup(x), backup(y)) <= g**2 * largest_gap(variance, x, y)


@paper.claim(
    id="variance-contracts.repaired",
    title="It contracts the variances of tables with equal means",
    source="Appendix B, repaired",
    expect="proved",
    budget=100,
    ours=True,
)
@for_all(
    mdp=dynamics(),
    pi=lambda mdp: policies(mdp),
    g=discounts(),
    x=lambda mdp: tables(distributions(), mdp),
    y=lambda mdp: tables(distributions(), mdp),
    c=rationals(0),
)
def variance_contracts_repaired(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns, c: Real) -> bool:
    r"""If $E x = E y$, then $T^\pi$ shrinks the greatest gap between their variances by a factor of $\gamma^2$.

    We show more: if $\mathrm{Var}\, x - \mathrm{Var}\, y \le c$ everywhere, then that gap is at most $\gamma^2 c$
    after a backup. Take the greatest gap for $c$, and exchange $x$ and $y$ for the other sign.
    """
    assume(all(mean(x[s]) == mean(y[s]) and variance(x[s]) - variance(y[s]) <= c for s in x))
    backup = bellman(mdp, pi, g)
    new_x, new_y = backup(x), backup(y)
    return all(variance(new_x[s]) - variance(new_y[s]) <= g**2 * c for s in x)
