"""Lemmas that are false by a hair, and how the hunt fares on them.

Run `python tests/benchmarks/false_lemmas.py [SEED [NAME ...]]`.
"""

import sys
import time
from fractions import Fraction as F
from statistics import median as middle_of

from hypothesis import strategies as st

from verify import Distribution, assume, evaluate, exp, for_all, log, sqrt
from verify.reading.lemmas import Written
from verify.search.lemmas.hunt import EVALUATIONS, hunt
from verify.statistics import (
    central_moment,
    cvar,
    entropic,
    expectile,
    mean,
    median,
    moment,
    quantile,
    skewness,
    std,
    variance,
)
from verify.strategies import distributions, integers, levels, mdps, mixtures, rationals, twins

HAIR = F(1, 10**9)
UNIT = distributions(0, 1, max_atoms=4)


@for_all(p=distributions(-10, 10, max_atoms=4))
def popoviciu(p):
    return variance(p) <= (F(1, 4) - HAIR) * (p.max - p.min) ** 2


@for_all(p=distributions(-10, 10, max_atoms=4))
def popoviciu_as_a_difference(p):
    return (F(1, 4) - HAIR) * (p.max - p.min) ** 2 - variance(p) >= 0


@for_all(p=distributions(-10, 10, max_atoms=4))
def kurtosis_is_bounded(p):
    return central_moment(p, 4) / variance(p) ** 2 <= 10**6


@for_all(p=UNIT)
def fourth_central_moment(p):
    return central_moment(p, 4) <= F(1, 12) - HAIR


@for_all(p=UNIT)
def third_central_moment(p):
    return central_moment(p, 3) <= F(96225044, 10**9)


@for_all(p=distributions(-10, 10, max_atoms=4), k=rationals(1, 10))
def chebyshev(p, k):
    assume(variance(p) > 0)
    m, v = mean(p), variance(p)
    return p.expect(lambda z: (z - m) ** 2 >= k**2 * v) <= (1 - F(1, 10**6)) / k**2 or k < 2


@for_all(p=distributions(-10, 10, max_atoms=4), t=rationals("1/10", 5))
def cantelli(p, t):
    assume(variance(p) > 0)
    return 1 - p.cdf(mean(p) + t) <= (1 - F(1, 10**6)) * variance(p) / (variance(p) + t**2)


@for_all(p=distributions(0, 10, max_atoms=4), a=rationals(1, 10))
def strict_markov(p, a):
    assume(0 < mean(p) < a / 7)
    return p.expect(lambda z: z >= a) < mean(p) / a


@for_all(p=distributions(-10, 10, max_atoms=4))
def mean_is_near_the_median(p):
    return abs(mean(p) - median(p)) <= (1 - F(1, 10**4)) * std(p)


@for_all(p=distributions(-10, 10, max_atoms=4), level=levels())
def quantile_overshoots_its_level(p, level):
    assume(level.denominator > 30)
    return p.cdf(quantile(p, level)) > level


@for_all(x=rationals(0, 1))
def narrow_window(x):
    return not F(3141, 10**4) <= x <= F(3142, 10**4)


@for_all(x=rationals(-10, 10), y=rationals(-10, 10))
def narrow_well(x, y):
    return (x - F(2718, 1000)) ** 2 + 50 * (y - x**2 / 3) ** 2 >= HAIR


@for_all(p=UNIT)
def behind_a_narrow_hypothesis(p):
    assume(F(7071, 10**4) < mean(p) < F(7072, 10**4))
    return variance(p) <= F(207109, 10**6)


@for_all(p=distributions(-1, 2, max_atoms=4))
def centred(p):
    assume(mean(p) == 0)
    return variance(p) <= 2 - HAIR


@for_all(p=distributions(-10, 10, max_atoms=4))
def standardised(p):
    assume(mean(p) == 0 and variance(p) == 1)
    return moment(p, 3) <= F(989, 100)


@for_all(pair=twins("mean, variance"))
def twins_have_near_medians(pair):
    return abs(median(pair.p) - median(pair.q)) <= F(19, 10) * std(pair.p)


@for_all(x=rationals(0, 1), y=rationals(0, 1))
def one_exception(x, y):
    if 7 * x + 3 * y == F(22, 7) and x - y == F(1, 113):
        return x > 1
    return True


@for_all(p=UNIT)
def one_of_many_moments(p):
    return all(moment(p, n) - moment(p, n + 1) <= (F(4, 27) - HAIR if n == 2 else F(1, 4)) for n in range(1, 6))


@for_all(p=UNIT, rate=rationals("1/10", 4))
def hoeffding(p, rate):
    return log(p.expect(lambda z: exp(rate * (z - mean(p))))) <= rate**2 / 8 * (1 - F(1, 1000))


@for_all(p=levels(), q=levels())
def pinsker(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= (2 + F(1, 10**4)) * (p - q) ** 2


@for_all(x=levels())
def entropy_term(x):
    return -x * log(x) <= F(367879441, 10**9)


@for_all(p=UNIT)
def entropic_premium(p):
    return entropic(p, 1) - mean(p) <= F(1233015, 10**7)


@for_all(x=rationals(1, None))
def logarithm_is_small(x):
    return log(x) <= 25


@for_all(p=distributions(None, None, max_atoms=4))
def skewness_is_bounded(p):
    return skewness(p) >= -1000


@for_all(n=integers(1, 10**9))
def one_integer_in_a_billion(n):
    return (n - 314159265) ** 2 > 0


@for_all(n=integers(1, 10**6))
def root_beats_logarithm(n):
    return log(n) ** 4 <= F(7502, 100) * sqrt(n)


@for_all(p=distributions(0, 1, max_atoms=None))
def entropy_is_bounded(p):
    return -sum(mass * log(mass) for _, mass in p.atoms) <= F(23, 10)


@for_all(p=UNIT, level=levels())
def cvar_is_near_the_mean(p, level):
    return (mean(p) - cvar(p, level)) ** 2 * level <= (1 - HAIR) * variance(p) * (1 - level)


@for_all(p=UNIT)
def expectile_is_near_the_mean(p):
    return expectile(p, "9/10") - mean(p) <= F(1, 2) - HAIR


@for_all(parts=mixtures(max_components=3, components=distributions(-10, 10, max_atoms=4)))
def mixing_adds_little_variance(parts):
    return variance(Distribution.mixture(parts)) <= sum(w * variance(p) for w, p in parts) + 100 - HAIR


@for_all(x=rationals(0, 1), y=lambda x: rationals(x, 2))
def dependent_range(x, y):
    return x * (y - x) * (2 - y) <= F(8, 27) - HAIR


@for_all(n=st.sampled_from([2, 3, 5]), x=rationals(0, 1))
def held_power(n, x):
    return x**n * (1 - x) <= F(int(n) ** int(n), int(n + 1) ** int(n + 1)) - (HAIR if n == 5 else 0)


@for_all(p=UNIT)
def in_plain_fractions(p):
    atoms = sorted((F(mass), F(z)) for z, mass in p.atoms)
    return sum(m * z * z for m, z in atoms) * (1 - sum(m * z for m, z in atoms)) ** 2 <= F(4, 27) - HAIR


@for_all(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=0, high=1))
def variance_of_the_return(mdp):
    assume(mdp.horizon >= 2)
    return variance(evaluate(mdp).distribution) <= (F(1, 4) - F(1, 10**6)) * mdp.horizon**2


@for_all(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=0, high=1))
def greedy_cvar_is_optimal(mdp):
    def laws(step, state, keep):
        """The laws of the return from here, of which `keep` picks those to go on with."""
        if step == mdp.horizon:
            return [Distribution.point(0)]
        found = []
        for outcomes in mdp.table(step)[state].values():
            mixes = [[]]
            for o in outcomes:
                after = [Distribution.point(0)] if o.done else laws(step + 1, o.next, keep)
                mixes = [[*mix, (o.probability, law.shift(o.reward))] for mix in mixes for law in after]
            found += map(Distribution.mixture, mixes)
        return keep(found)

    def risk(law):
        return cvar(law, "1/2")

    assume(mdp.horizon == 2)
    (greedy,) = laws(0, 0, lambda found: [max(found, key=risk)])
    return risk(greedy) >= max(map(risk, laws(0, 0, list)))


# The second batch was written after the hunt was tuned, and before it was run on them.


@for_all(p=UNIT, q=UNIT)
def deviation_of_a_mixture(p, q):
    return std(p.towards(q, "1/3")) - (2 * std(p) + std(q)) / 3 <= F(4714045, 10**7)


@for_all(p=distributions(0, 10, max_atoms=4), share=levels())
def paley_zygmund(p, share):
    assume(mean(p) > 0 and share > F(1, 10))
    gap = (1 - share) ** 2 * mean(p) ** 2
    return p.expect(lambda z: z > share * mean(p)) * (variance(p) + gap) >= (1 + F(1, 10**5)) * gap or len(p.atoms) == 1


@for_all(p=distributions(1, 4, max_atoms=4))
def kantorovich(p):
    return mean(p) * p.expect(lambda z: 1 / z) < F(25, 16)


@for_all(p=distributions(1, 9, max_atoms=4))
def specht(p):
    return log(mean(p)) - p.expect(log) <= F(5667, 10**4)


@for_all(p=distributions(-10, 10, max_atoms=4), level=levels())
def quantile_of_the_mirror_image(p, level):
    assume(F(137, 1000) < level < F(138, 1000))
    return quantile(p.shift(0, -1), 1 - level) == -quantile(p, level)


@for_all(p=distributions(0, 3, max_atoms=4))
def upper_tail_with_a_known_mean(p):
    assume(mean(p) == F(7, 10))
    return 1 - p.cdf(2) <= F(7, 20) - F(1, 10**7)


@for_all(gamma=levels(), n=integers(1, 200))
def effective_horizon(gamma, n):
    return n * gamma**n * (1 - gamma) <= F(3669, 10**4)


@for_all(a=rationals(0, 5), b=rationals(0, 5), c=rationals(0, 5))
def weighted_means(a, b, c):
    return (a + 2 * b + 7 * c) ** 3 >= (378 + F(1, 10**6)) * a * b * c


@for_all(p=distributions(0, None, max_atoms=4))
def norms_are_comparable(p):
    return moment(p, 2) <= 10**10 * mean(p) ** 2


@for_all(p=distributions(-1, 1, max_atoms=None))
def mean_difference(p):
    return p.expect(lambda x: p.expect(lambda y: abs(x - y))) <= F(109, 100) * std(p)


@for_all(pair=twins("mean"))
def twins_have_comparable_spread(pair):
    assume(variance(pair.q) > 0)
    return variance(pair.p) <= 10**7 * variance(pair.q)


@for_all(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=0, high=1))
def median_return_is_near_the_value(mdp):
    found = evaluate(mdp, "median")
    return abs(found.value - found.sketch[0]) <= F(499, 1000) * mdp.horizon


# Written later.


@for_all(p=distributions(-10, 10, max_atoms=4))
def two_deviations(p):
    centre, spread = mean(p), std(p)
    assume(spread > 0)
    return p.expect(lambda z: abs(z - centre) >= 2 * spread) <= F(1, 4) - F(1, 10**6)


FALSE = {name: value for name, value in dict(globals()).items() if isinstance(value, Written)}

if __name__ == "__main__":
    seed, times, refuted = int(sys.argv[1]) if sys.argv[1:] else 0, [], 0
    for name in sys.argv[2:] or FALSE:
        started = time.process_time()
        found = hunt(FALSE[name].read(), EVALUATIONS["quick"], seed)
        times.append(time.process_time() - started)
        refuted += found.counterexample is not None
        print(f"{times[-1]:5.2f} s  {name}:", found.counterexample.decoded() if found.counterexample else "MISSED")
    print(f"{refuted} of {len(times)} refuted; median {middle_of(times):.2f} s, longest {max(times):.2f} s of CPU")
