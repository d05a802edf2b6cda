"""A policy's operator contracts the maximal Wasserstein distance."""

from verify import Real, for_all
from verify.distances import wasserstein
from verify.operators import Dynamics, Policy, Returns, bellman
from verify.strategies import choices, discounts, distributions, dynamics, policies, tables

from .catalogue import paper

laws = distributions()


@paper.claim(
    id="metric",
    title="The maximal Wasserstein distance is a metric",
    source="Lemma 2",
    expect="supported",
    budget=50,
)
@for_all(p=choices(1, 2, "inf"), x=tables(laws), y=lambda x: tables(laws, x.states), z=lambda x: tables(laws, x.states))
def metric(p: Real | str, x: Returns, y: Returns, z: Returns) -> bool:
    r"""$\bar d_p$, the greatest $d_p$ between the entries of two tables, is a metric. We try $p = 1, 2, \infty$."""
    direct = wasserstein(x, y, p)
    if direct != wasserstein(y, x, p) or (direct == 0) != (x == y):
        return False
    return direct <= wasserstein(x, z, p) + wasserstein(z, y, p)


@paper.claim(
    id="contraction", title="A policy's operator is a contraction", source="Lemma 3", expect="supported", budget=10
)
@for_all(
    p=choices(1, 2, "inf"),
    mdp=dynamics(2, 1),
    pi=policies(2, 1),
    g=discounts(),
    x=tables(laws, states=2),
    y=tables(laws, states=2),
)
def contraction(p: Real | str, mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""$\bar d_p(T^\pi x, T^\pi y) \le \gamma\, \bar d_p(x, y)$. We try $p = 1, 2, \infty$.

    Here the policy's chain has two states.
    """
    backup = bellman(mdp, pi, g)
    return wasserstein(backup(x), backup(y), p) <= g * wasserstein(x, y, p)
