"""A policy's operator contracts the maximal Wasserstein distance."""

from verify import Real, for_all
from verify.distances import wasserstein
from verify.operators import Dynamics, Policy, Returns, bellman
from verify.strategies import choices, discounts, distributions, dynamics, policies, tables

from .catalogue import paper

returns = tables(distributions(-10, 10, max_atoms=2), states=2)


@paper.claim(
    id="metric",
    title="The maximal Wasserstein distance is a metric",
    source="Lemma 2",
    expect="supported",
    budget=50,
    prove=False,
)
@for_all(p=choices(1, 2, "inf"), x=returns, y=returns, z=returns)
def metric(p: Real | str, x: Returns, y: Returns, z: Returns) -> bool:
    r"""$\bar d_p$, the greatest $d_p$ between the entries of two tables, is a metric.

    Here $p = 1, 2, \infty$, and a table has two laws of up to two atoms.
    """
    direct = wasserstein(x, y, p)
    if direct != wasserstein(y, x, p) or (direct == 0) != (x == y):
        return False
    return direct <= wasserstein(x, z, p) + wasserstein(z, y, p)


point_masses = tables(distributions(-10, 10, max_atoms=1), states=2)


@paper.claim(id="contraction", title="A policy's operator is a contraction", source="Lemma 3", expect="proved")
@for_all(mdp=dynamics(2, 1, low=0, high=1), pi=policies(2, 1), g=discounts(), x=point_masses, y=point_masses)
def contraction(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""$\bar d_p(T^\pi x, T^\pi y) \le \gamma\, \bar d_p(x, y)$.

    Here $p = 1$, the policy's chain has two states, and $x$ and $y$ hold point masses.
    """
    backup = bellman(mdp, pi, g)
    return wasserstein(backup(x), backup(y)) <= g * wasserstein(x, y)


@paper.claim(
    id="contraction.larger",
    title="It is one for other orders and larger laws",
    source="Lemma 3",
    expect="supported",
    budget=50,
    prove=False,
)
@for_all(
    p=choices(1, 2, "inf"), mdp=dynamics(2, 1, low=0, high=1), pi=policies(2, 1), g=discounts(), x=returns, y=returns
)
def contraction_larger(p: Real | str, mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""$\bar d_p(T^\pi x, T^\pi y) \le \gamma\, \bar d_p(x, y)$.

    Here $p = 1, 2, \infty$, the policy's chain has two states, and a law has up to two atoms.
    """
    backup = bellman(mdp, pi, g)
    return wasserstein(backup(x), backup(y), p) <= g * wasserstein(x, y, p)
