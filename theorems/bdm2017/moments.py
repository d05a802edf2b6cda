"""What the operators do to means and variances."""

from verify import Real, for_all
from verify.distances import largest_gap
from verify.operators import Dynamics, Policy, Returns, Table, bellman, greedy_bellman
from verify.statistics import mean, variance
from verify.strategies import discounts, distributions, dynamics, policies, tables

from .catalogue import paper

by_action = tables(distributions(-10, 10, max_atoms=None), states=1, actions=2)
by_state = tables(distributions(-10, 10, max_atoms=None), states=2)
for_every_backup = for_all(mdp=dynamics(2, 1, low=0, high=1), pi=policies(2, 1), g=discounts(), x=by_state, y=by_state)


@paper.claim(id="means-contract", title="The greedy operator contracts the means", source="Lemma 4", expect="proved")
@for_all(mdp=dynamics(1, 2, low=0, high=1), g=discounts(), x=by_action, y=by_action)
def means_contract(mdp: Dynamics, g: Real, x: Returns, y: Returns) -> bool:
    r"""$\|E\, Tx - E\, Ty\|_\infty \le \gamma\, \|E x - E y\|_\infty$, here on one state with two actions."""
    backup = greedy_bellman(mdp, g)
    return largest_gap(mean, backup(x), backup(y)) <= g * largest_gap(mean, x, y)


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
)
@for_every_backup
def variance_contracts_repaired(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""If $E x = E y$, then $T^\pi$ shrinks the greatest gap between their variances by a factor of $\gamma^2$.

    Here the policy's chain has two states.
    """
    y = Table({s: y[s].shift(mean(x[s]) - mean(y[s])) for s in y})  # random tables almost never have equal means
    backup = bellman(mdp, pi, g)
    return largest_gap(variance, backup(x), backup(y)) <= g**2 * largest_gap(variance, x, y)
