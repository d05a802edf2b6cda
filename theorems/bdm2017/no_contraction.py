"""Where the operators do not contract."""

from collections.abc import Callable

from verify import Real, assume, exists
from verify.distances import INFINITY, kl, kolmogorov, total_variation, wasserstein
from verify.operators import Dynamics, Policy, Returns, bellman, greedy_bellman
from verify.statistics import mean
from verify.strategies import discounts, distributions, dynamics, policies, tables

from .catalogue import paper

returns = tables(distributions(-10, 10, max_atoms=2), states=1)
some_backup = exists(mdp=dynamics(1, 1, low=0, high=1), pi=policies(1, 1), g=discounts(), x=returns, y=returns)


def comes_no_closer(
    distance: Callable[[Returns, Returns], Real], backup: Callable[[Returns], Returns], x: Returns, y: Returns
) -> bool:
    return 0 < distance(x, y) < INFINITY and distance(backup(x), backup(y)) >= distance(x, y)


@paper.claim(id="no-contraction.tv", title="No contraction in total variation", source="After Lemma 3", expect="proved")
@some_backup
def in_total_variation(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""With a discount below 1, $T^\pi$ can bring two different tables no closer in total variation."""
    return comes_no_closer(total_variation, bellman(mdp, pi, g), x, y)


@paper.claim(id="no-contraction.kl", title="No contraction in KL divergence", source="After Lemma 3", expect="proved")
@some_backup
def in_divergence(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""With a discount below 1, $T^\pi$ can fail to lower a Kullback-Leibler divergence that is positive and finite."""
    return comes_no_closer(kl, bellman(mdp, pi, g), x, y)


@paper.claim(
    id="no-contraction.kolmogorov",
    title="No contraction in Kolmogorov distance",
    source="After Lemma 3",
    expect="proved",
)
@some_backup
def in_kolmogorov_distance(mdp: Dynamics, pi: Policy, g: Real, x: Returns, y: Returns) -> bool:
    r"""With a discount below 1, $T^\pi$ can bring two different tables no closer in Kolmogorov distance."""
    return comes_no_closer(kolmogorov, bellman(mdp, pi, g), x, y)


by_action = tables(distributions(-10, 10, max_atoms=2), states=1, actions=2)


@paper.claim(id="control-expands", title="The greedy operator can expand", source="Proposition 1", expect="proved")
@exists(mdp=dynamics(1, 2, low=0, high=1), g=discounts(), x=by_action, y=by_action)
def control_expands(mdp: Dynamics, g: Real, x: Returns, y: Returns) -> bool:
    r"""The greedy operator $T$ can move two tables further apart in $\bar d_1$, even with no tie to break."""
    assume(all(mean(table[0, 0]) != mean(table[0, 1]) for table in (x, y)))
    backup = greedy_bellman(mdp, g)
    return wasserstein(backup(x), backup(y)) > wasserstein(x, y)
