"""Statements of Bellemare et al. (2017) and Rowland et al. (2018), and false neighbours of them."""

import pytest

from verify import assume, for_all, sqrt
from verify import strategies as s
from verify.distances import cramer, kl, largest_gap, total_variation, wasserstein
from verify.kernel.checker import examine
from verify.operators import bellman, categorical_projection, dominates, independent_sum
from verify.search.lemmas.hunt import hunt
from verify.search.lemmas.proving import prove
from verify.search.lemmas.sampling import sample
from verify.search.lemmas.settle import settle_lemma
from verify.statistics import mean, variance

POINTS, PAIRS, GRID = s.distributions(max_atoms=1), s.distributions(max_atoms=2), (0, 1, 2)


def about_operators(states, actions, laws):
    returns, mdp = s.tables(laws, states), s.dynamics(states, actions, 0, 1)
    return for_all(mdp=mdp, pi=s.policies(states, actions), g=s.discounts(), eta=returns, nu=returns)


def contraction(mdp, pi, g, eta, nu):
    operator = bellman(mdp, pi, g)
    return wasserstein(operator(eta), operator(nu)) <= g * wasserstein(eta, nu)


def contraction_by_the_square(mdp, pi, g, eta, nu):
    operator = bellman(mdp, pi, g)
    return wasserstein(operator(eta), operator(nu)) <= g**2 * wasserstein(eta, nu)


def variance_contracts(mdp, pi, g, eta, nu):
    operator = bellman(mdp, pi, g)
    return largest_gap(variance, operator(eta), operator(nu)) <= g**2 * largest_gap(variance, eta, nu)


def variance_contracts_given_equal_means(mdp, pi, g, eta, nu):
    assume(eta.map(mean) == nu.map(mean))
    return variance_contracts(mdp, pi, g, eta, nu)


def monotone(mdp, pi, g, eta, nu):
    assume(dominates(eta, nu))
    return dominates(*(categorical_projection(bellman(mdp, pi, g)(each), GRID) for each in (eta, nu)))


def partition(order, outcomes):
    @for_all(
        omega=s.sample_spaces(outcomes),
        u=lambda omega: s.variables(omega),
        v=lambda omega: s.variables(omega),
        parts=lambda omega: s.partitions(omega),
    )
    def lemma(omega, u, v, parts):
        return wasserstein(u, v, order) <= sum(wasserstein(a * u, a * v, order) for a in parts)

    return lemma


@for_all(p=PAIRS, q=PAIRS, a=POINTS)
def shift(p, q, a):
    return wasserstein(independent_sum(a, p), independent_sum(a, q)) <= wasserstein(p, q)


@for_all(p=PAIRS, q=PAIRS, a=s.rationals())
def scaling(p, q, a):
    return wasserstein(p.shift(0, a), q.shift(0, a), 2) <= abs(a) * wasserstein(p, q, 2)


@for_all(grid=s.grids(max_points=3), p=POINTS, q=POINTS)
def projection(grid, p, q):
    return cramer(categorical_projection(p, grid), categorical_projection(q, grid)) <= cramer(p, q)


@for_all(
    grid=s.grids(max_points=3),
    p=lambda grid: s.distributions(grid[0], grid[-1], 2),
    q=lambda grid: s.distributions_on(grid),
)
def pythagoras(grid, p, q):
    projected = categorical_projection(p, grid)
    return cramer(p, q) ** 2 == cramer(p, projected) ** 2 + cramer(projected, q) ** 2


def verdict(lemma, witness):
    return examine(lemma.statement("lemma"), witness).verdict


def proof(written):
    lemma = written.read()
    return prove(lemma, sample(lemma, 3, 0).example or hunt(lemma, 200, 0).example, 500_000)


TRUE = {
    "contraction": about_operators(1, 2, POINTS)(contraction),
    "variance": about_operators(1, 2, s.distributions(max_atoms=None))(variance_contracts_given_equal_means),
    "monotone": about_operators(1, 1, POINTS)(monotone),
    **{lemma.__name__: lemma for lemma in (shift, scaling, projection, pythagoras)},
}
FALSE = {
    "contraction": about_operators(2, 2, PAIRS)(contraction_by_the_square),
    "variance": about_operators(2, 1, PAIRS)(variance_contracts),
    "partition": partition(order=2, outcomes=2),
    "reversed Pinsker": for_all(p=PAIRS, q=PAIRS)(lambda p, q: sqrt(kl(p, q) / 2) <= total_variation(p, q)),
}
ONE_TABLE = for_all(eta=s.tables(POINTS, 2), nu=s.tables(POINTS, 2))
SUPREMA = {
    "the first entry": (lambda eta, nu: wasserstein(eta, nu) <= wasserstein(eta[0], nu[0]), False),
    "the last entry": (lambda eta, nu: wasserstein(eta, nu) <= wasserstein(eta[1], nu[1]), False),
    "the sum": (lambda eta, nu: wasserstein(eta, nu) <= sum(wasserstein(eta[n], nu[n]) for n in eta), True),
    "two orders": (lambda eta, nu: wasserstein(eta, nu, 2) == wasserstein(eta, nu, 3), True),
    "a square": (lambda eta, nu: (2 * cramer(eta, nu)) ** 2 == 4 * wasserstein(eta, nu), True),
    "a negative factor": (lambda eta, nu: cramer(eta, nu) <= -1 * cramer(eta, nu), False),
    "a negative bound": (lambda eta, nu: cramer(eta, nu) <= -5 or wasserstein(eta, nu) == 0, False),
}


@pytest.mark.parametrize("lemma", TRUE.values(), ids=TRUE)
def test_true_statements_are_proved(lemma):
    assert verdict(lemma, proof(lemma).proof) == "proved"


@pytest.mark.parametrize("lemma", FALSE.values(), ids=FALSE)
def test_false_statements_are_refuted(lemma):
    assert verdict(lemma, next(settle_lemma(lemma.read()))) == "refuted"


@pytest.mark.parametrize(("function", "holds"), SUPREMA.values(), ids=SUPREMA)
def test_a_supremum_on_symbols_proves_what_is_true_and_no_more(function, holds):
    lemma = ONE_TABLE(function)
    assert proof(lemma).is_whole == holds
