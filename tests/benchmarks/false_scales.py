"""Lemmas that are false only far out, under a rare hypothesis, on an equation or at one size.

Run `python tests/benchmarks/false_scales.py [SEED [NAME ...]]`. No proof is sought. Target: 97% refuted.
"""

import sys
import time
from math import ceil, comb, factorial, floor, prod
from statistics import median

from verify import assume, exp, for_all, log, sqrt
from verify.kernel.rules import Context
from verify.reading.lemmas import Written
from verify.search.lemmas.scales import formula_of
from verify.search.lemmas.settle import settle_lemma
from verify.strategies import distributions, integers, levels, lists, rationals
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import Inequality

# Each is a conclusion, and then its hypotheses.
LINES = {
    "bounded_logarithm": ("log(x) < 100", "x > 0"),
    "dropped_logarithm": ("sqrt(K*log(K)) <= 10*sqrt(K)", "K >= 2"),
    "longer_than_a_fraction": ("log(x) < 10**6", "x > 0"),
    "iterated_logarithm": ("log(log(x)) <= 20", "x >= 3"),
    "tower": ("log(log(x)) <= 1000", "x >= 3"),
    "tiny_confidence": ("log(1/d) <= 500 + log(log(3/d))", "0 < d < 1"),
    "tinier_than_a_fraction": ("log(log(3/d)) <= 50", "0 < d < 1"),
    "slow_power": ("x**(1/100) <= 1 + log(x)**2", "x >= 1"),
    "window_far_out": ("log(x)**10 <= 10**9*x**(1/20)", "x >= 1"),
    "near_an_end": ("-log(1 - x) <= 60", "0 <= x < 1"),
    "tiny_sides": ("x**9*exp(-x) <= 10**20*exp(-0.99*x)", "x >= 0"),
    "rare_range": ("x <= 1.44*log(1 + x)", "0 <= x <= 1"),
    "rare_band": ("x*y <= 1000.4", "1000 < x + y < 1001", "abs(y - 1) < 1/1000"),
    "thin_shell": ("x + y + w <= 1.732", "0.9999 <= x**2 + y**2 + w**2 <= 1"),
    "two_roots": ("s + m <= 1.99*sqrt(x)", "s*s == x", "1 + m*m == x"),
    "only_a_root": ("x <= 1.4", "x*x == 2"),
    "only_a_logarithm": ("x <= 1", "exp(x) == 3"),
    "golden": ("x > 0", "x*x == x + 1"),
    "ellipse": ("x + y <= 0.9128", "2*x*x + 3*y*y == 1"),
    "cyclic": ("a + b + c >= 1.7321", "a > 0, b > 0, c > 0", "a*b + b*c + c*a == 1"),
    "simplex_and_sphere": ("a <= 0.7886", "a + b + c == 1", "a*a + b*b + c*c == 2/3"),
    "tuned_rate": ("log(K)/h + h*T*K/2 <= 1.414*sqrt(T*K*log(K))", "K >= 2, T >= 1", "h*h*T*K == 2*log(K)", "h > 0"),
    "no_square_root": ("x*x != 2",),
    "strict_at_a_tie": ("x*y < (x*x + 9*y*y)/6", "x > 0"),
    "strict_at_a_third": ("(3*x - 1)**2 + (7*y - 2)**2 > 0",),
    "pinsker": ("p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2.00001*(p - q)**2", "0 < p < 1, 0 < q < 1"),
    "hoeffding": ("log(1 - p + p*exp(t)) - p*t <= t**2/8.0001", "0 <= p <= 1"),
    "bennett": ("(1 + u)*log(1 + u) - u >= u**2/(2 + 0.66*u)", "u >= 0"),
    "bernstein": ("exp(x) - 1 - x <= x**2/(2*(1 - x/3.01))", "0 <= x < 3"),
    "exponential_weights": ("exp(x) <= 1 + x + x**2", "x <= 1.7933"),
    "pade": ("log(1 + x) >= 2*x/(2 + x)", "x > -1/1000"),
    "cubic_term": ("log(1 + x) <= x - x**2/2 + x**3/3.001", "x >= 0"),
    "fifth_order": ("exp(x) >= 1 + x + x**2/2 + x**3/6 + x**4/24 + x**5/119.9", "x >= 0"),
    "compound": ("(1 + 1/n)**n <= 2.718281828", "n >= 1"),
    "self_bounding": ("x <= 1.99*a + b**2", "a >= 0, b >= 0, x >= 0", "x <= a + b*sqrt(x)"),
    "inverting_a_logarithm": ("x <= 1.5*a*log(a)", "a >= 3, x >= 1", "x <= a*log(x)"),
    "missing_range": ("log(1 + x) >= x - x**2", "x >= -0.6839"),
    "kl_inversion": ("q <= p + sqrt(2*p*c) + 0.6*c", "0 < p < q < 1", "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) <= c"),
    "lower_order_term": (
        "H**2*S**2*A*log(S*A*T/d)**2 <= 1000*sqrt(H*S*A*T*log(S*A*T/d))",
        "H >= 1, S >= 1, A >= 1, 0 < d < 1",
        "T >= H**3*S**3*A",
    ),
    "seven_variables": (
        "sqrt(a*b*K*log(2 + K/d)) + c*H*r <= 100*(sqrt(a*b*K)*(1 + log(1 + K)) + c*H*r + 1/(a*H))",
        "a > 0, b > 0, c > 0, r > 0, H >= 1, K >= 1, 0 < d < 1",
    ),
    "two_scales": (
        "a*b*c*d/(1 + (10**6*a - 1)**2 + (b/10**8 - 1)**2) <= 49*(c*c + d*d) + f*g/(1 + h)",
        "a > 0, b > 0, c > 0, d > 0, f > 0, g > 0, h > 0",
    ),
    "dropped_horizon": ("H/(1 - g) + sqrt(H**3*K) <= 10**4*(H*sqrt(K) + H/(1 - g))", "H >= 1, K >= H, 0 <= g < 1"),
    "effective_horizon": ("g**(log(1/u)/(1 - g)/1.00001) <= u", "0 < g < 1, 0 < u < 1"),
    "young": ("a*b*1.000001 <= a**p/p + b**q/q", "a > 0, b > 0, p > 1", "1/p + 1/q == 1"),
    "shapiro": ("a/(b + c) + b/(c + d) + c/(d + f) + d/(f + a) + f/(a + b) >= 2.500001", "a>0, b>0, c>0, d>0, f>0"),
    "false_identity": ("log(1 + exp(x)) == max(x, 0)", "abs(x) > 30"),
    "power_tower": ("x**(x**x) <= exp(exp(x))", "x >= 1"),
}


@for_all(n=integers(1, 200), p=levels(), t=levels())
def binomial_tail(n, p, t):
    tail = sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1) if k / n - p >= t)
    return tail <= exp(-2.2 * n * t**2)


@for_all(n=integers(1, 200), p=levels(), t=levels())
def binomial_tail_from_a_ceiling(n, p, t):
    tail = sum(comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(ceil(n * (p + t)), n + 1))
    return tail <= exp(-2.2 * n * t**2)


@for_all(n=integers(1, None))
def harmonic_sum_is_bounded(n):
    return sum(1 / t for t in range(1, n + 1)) <= 9


@for_all(n=integers(1, None))
def roots_with_a_low_constant(n):
    return sum(1 / sqrt(t) for t in range(1, n + 1)) <= 1.97 * sqrt(n)


@for_all(n=integers(1, None))
def only_the_base_case(n):
    return sum(1 / t for t in range(1, n + 1)) < 1 + log(n)


@for_all(n=integers(0, None))
def only_the_empty_range(n):
    return sum(1 / sqrt(t) for t in range(1, n + 1)) <= 2 * sqrt(n) - 1


@for_all(n=integers(0, None))
def only_one_middle_value(n):
    return sum(2 * t - 147 for t in range(n + 1)) > -5476


@for_all(n=integers(0, None))
def only_three(n):
    return n**2 <= 2**n


@for_all(n=integers())
def one_residue(n):
    return n % 1009 != 777 or n % 3 != 0


@for_all(a=integers(1, None), b=integers(1, None))
def pell(a, b):
    return a * a - 13 * b * b != 1


@for_all(n=integers(2, None))
def whole_and_far_out(n):
    return log(n) ** 2 <= 200 * log(n)


@for_all(n=integers(1, None), k=lambda n: integers(1, n))
def binomial_coefficient(n, k):
    return comb(n, k) <= (2.6 * n / k) ** k


@for_all(n=integers(1, None))
def stirling(n):
    return factorial(n) >= 2.507 * sqrt(n) * (n / exp(1)) ** n


@for_all(n=integers(1, None), x=rationals(0, None))
def rounding_up(n, x):
    return ceil(n * x) <= 1000 * floor(n * x) + 1000 * x


@for_all(n=integers(0, None), x=levels())
def squaring_recursion(n, x):
    for _ in range(n):
        x = x - x * x
    return x <= 1 / (1.02 * n + 1)


@for_all(H=integers(1, None), n=integers(1, None))
def learning_rates(H, n):
    total = 0
    for t in range(1, n + 1):
        rate = (H + 1) / (H + t)
        total = (1 - rate) * total + rate / sqrt(t)
    return total <= 1.3 / sqrt(n)


@for_all(a=lists(rationals(0, None), min_size=1))
def adaptive_steps(a):
    assume(a[0] > 0)
    return sum(x / sqrt(sum(a[: t + 1])) for t, x in enumerate(a)) <= 1.85 * sqrt(sum(a))


@for_all(a=lists(rationals(0, 1)))
def only_a_long_list(a):
    return sum(a) <= 9 * sqrt(sum(x * x for x in a))


@for_all(a=lists(rationals(0, 1)))
def only_a_long_sorted_list(a):
    return sum(x / (t + 1) for t, x in enumerate(sorted(a))) <= 5


@for_all(a=lists(rationals(0, None)))
def only_the_empty_list(a):
    return prod(1 + x for x in a) <= len(a) * exp(sum(a))


@for_all(a=lists(rationals(0, 1)))
def elliptical_potential(a):
    gram, total = 1, 0
    for x in a:
        total, gram = total + min(1, x * x / gram), gram + x * x
    return total <= 1.4 * log(gram)


@for_all(p=lists(rationals(0, None), min_size=1))
def entropy_on_a_simplex(p):
    assume(sum(p) == 1 and all(x > 0 for x in p))
    return -sum(x * log(x) for x in p) <= 4


@for_all(p=distributions(0, 1), t=rationals())
def hoeffdings_lemma(p, t):
    return log(p.expect(lambda z: exp(t * z))) - t * p.expect(lambda z: z) <= t**2 / 8.001


FALSE = {name: Inequality(text, assume=tuple(given)) for name, (text, *given) in LINES.items()}
FALSE |= {name: value for name, value in dict(globals()).items() if isinstance(value, Written)}


def finding(name, seed=0):
    """What the checker makes of the counterexample, or None if there is none."""
    if isinstance(statement := FALSE[name], Written):
        lemma, statement, formula = statement.read(), statement.statement(name), None
    else:
        lemma = statement.lemma(Context())
        formula = formula_of(statement, lemma)
    found = next(settle_lemma(lemma, seed=seed, seek_proof=False, formula=formula))
    return found.check(statement, Context()) if isinstance(found, Counterexample) else None


if __name__ == "__main__":
    runs = []
    for name in sys.argv[2:] or FALSE:
        started = time.process_time()
        found = finding(name, int(sys.argv[1]) if sys.argv[1:] else 0)
        runs.append((found is not None, time.process_time() - started))
        print(f"{runs[-1][1]:5.2f} s  {name}: {found.scope.text[:110] if runs[-1][0] else 'NOT REFUTED'}", flush=True)
    times = [seconds for _, seconds in runs]
    print(f"{sum(found for found, _ in runs)} of {len(runs)} refuted;", end=" ")
    print(f"median {median(times):.2f} s, longest {max(times):.1f} s of CPU")
