from fractions import Fraction

import mpmath
import pytest

from verify.exhibits.witnesses.collisions import collision_mdp
from verify.kernel.real import real
from verify.kernel.rules import Context
from verify.search.sketches.investigation import Investigation
from verify.statements import Closed
from verify.theories.mdps.evaluation.returns import return_distribution
from verify.theories.mdps.model.planning import optimal


def collision(sketch, discounted=False):
    return Investigation(sketch, Context()).decide(Closed(sketch, discounted)).witness


@pytest.mark.parametrize("order", [1, 6, 13, 17, 20])
@pytest.mark.parametrize("level", [Fraction(x) for x in ("1/2", "1/7", "10/17", "2/3", "1/1000")], ids=str)
def test_any_quantile_with_any_moments_collides_in_a_small_mdp(level, order):
    def statistics(dist):
        atoms = [(Fraction(z), Fraction(mass)) for z, mass in dist.atoms]
        lower = min(x for x, _ in atoms if sum(mass for z, mass in atoms if z <= x) >= level)
        return lower, [sum(mass * z**n for z, mass in atoms) for n in range(1, order + 1)]

    found = collision(f"quantile({level}), moments({order})")
    mdps = [collision_mdp(twin, found.move) for twin in (found.p, found.q)]
    left, right = (return_distribution(mdp, optimal(mdp).policy) for mdp in mdps)
    assert statistics(found.p) == statistics(found.q)
    assert statistics(left)[0] != statistics(right)[0]
    assert len({*found.p.support, *found.q.support}) <= order + 3


@pytest.mark.parametrize("sketch", ["median, mean", "variance", "mean, cvar(1/4)", "categorical(0, 1)", "max - min"])
def test_witnesses_are_small_enough_to_check_by_hand(sketch):
    found = collision(sketch)
    numbers = [x for twin in (found.p, found.q) for atom in twin.atoms for x in atom]
    assert len(numbers) <= 12
    assert max(max(abs(x.numerator), x.denominator) for x in numbers) <= 8


def test_an_irrational_twin_is_right_to_fifty_digits():
    found = collision("E[exp(z)]", discounted=True)
    with mpmath.workdps(80):

        def mean_exp(atoms):
            return sum(
                mpmath.mpf(m.numerator) / m.denominator * mpmath.exp(mpmath.mpf(z.numerator) / z.denominator)
                for z, m in atoms
            )

        assert abs(mean_exp(found.p.atoms) - mean_exp(found.q.pairs([real(x) for x in found.q.centre]))) < 1e-50
