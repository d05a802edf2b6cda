"""Whether a statement about a sketch is true: from a table worked on paper, or by brute force in mpmath."""

import re
from itertools import product
from math import comb, inf, prod
from typing import Any, NamedTuple

import mpmath

mp = mpmath.mp.clone()
mp.dps = 120

RATES = ("zero", "real", "complex")


class Known(NamedTuple):
    value: Any
    """From a list of (value, mass) pairs."""
    degree: float
    closure: int
    """1: mixture-consistent. 2: also closed. 3: also under discounting."""
    blocks: str | None = None
    """The narrowest rates of the blocks that it is a one-to-one polynomial in."""


def mean(dist, f=lambda z: z):
    return sum(mass * f(z) for z, mass in dist)


def variance(dist):
    centre = mean(dist)
    return mean(dist, lambda z: (z - centre) ** 2)


def median(dist):
    return min(x for x, _ in dist if sum(mass for z, mass in dist if z <= x) >= 0.5)


def moments(dist, order):
    return [sum(mass * z**n for z, mass in dist) for n in range(1, order + 1)]


SKETCHES = {
    "0": Known(lambda d: [0], 1, 3, "zero"),
    "mean": Known(lambda d: [mean(d)], 1, 3, "zero"),
    "moment(2)": Known(lambda d: moments(d, 2)[1:], 1, 1),
    "moments(2)": Known(lambda d: moments(d, 2), 1, 3, "zero"),
    "moments(40)": Known(lambda d: moments(d, 40), 1, 3, "zero"),
    "variance": Known(lambda d: [variance(d)], 2, 0),
    "mean, variance": Known(lambda d: [mean(d), variance(d)], 2, 3, "zero"),
    "mean**2": Known(lambda d: [mean(d) ** 2], 2, 0),
    "mean**3": Known(lambda d: [mean(d) ** 3], 3, 3, "zero"),
    "mean**199": Known(lambda d: [mean(d) ** 199], 199, 3, "zero"),
    "std": Known(lambda d: [mp.sqrt(variance(d))], inf, 0),
    "max": Known(lambda d: [max(d)[0]], inf, 3),
    "min": Known(lambda d: [min(d)[0]], inf, 3),
    "median": Known(lambda d: [median(d)], inf, 0),
    "median, mean": Known(lambda d: [median(d), mean(d)], inf, 0),
    "E[exp(z)]": Known(lambda d: [mean(d, mp.exp)], 1, 2, "real"),
    "E[cos(z)]": Known(lambda d: [mean(d, mp.cos)], 1, 1),
    "E[cos(z)], E[sin(z)]": Known(lambda d: [mean(d, mp.cos), mean(d, mp.sin)], 1, 2, "complex"),
    "E[z > 0]": Known(lambda d: [mean(d, lambda z: z > 0)], 1, 1),
    "entropic(-1)": Known(lambda d: [-mp.log(mean(d, lambda z: mp.exp(-z)))], inf, 2),
}
P = [(mp.mpf(-3) / 2, mp.mpf(1) / 8), (mp.mpf(1) / 4, mp.mpf(5) / 8), (mp.mpf(2), mp.mpf(1) / 4)]
Q = [(mp.mpf(-5), mp.mpf(3) / 8), (mp.mpf(1), mp.mpf(5) / 8)]


class TooHuge(Exception):
    """A monstrous sketch or formula, which tests only that the checker returns."""


def holds(statement):
    sketch = statement.sketch
    if sketch not in SKETCHES:
        raise TooHuge(sketch)
    known = SKETCHES[sketch]
    match statement.name:
        case "linear":
            return known.degree == 1
        case "mixture_consistent":
            return known.closure >= 1
        case "closed":
            return known.closure >= 2 + statement.discounted
        case "homogeneous":
            return known.degree <= (statement.degree or 1000)
        case "unbiased":
            return known.closure >= 1 and known.degree <= (statement.samples or 1000)
        case "spans_blocks" | "reparametrises_blocks":
            within = known.blocks in RATES[: RATES.index(statement.rates) + 1]
            return within and (known.degree == 1 or statement.name == "reparametrises_blocks")
        case "quantile_with_companions":
            return sketch.startswith("median")
        case "has_kernel":
            return all(same(known.value(d), [_kernel_mean(h, d) for h in statement.kernel]) for d in (P, Q))
        case "has_estimator":
            return all(_is_unbiased(statement.estimator, known, statement.fewest + more) for more in range(3))
        case "has_extreme_operator":
            return all(_backs_up(statement, known))
    raise NotImplementedError(statement.name)


def same(left, right):
    return len(left) == len(right) and all(mp.almosteq(a, b, 1e-80, 1e-80) for a, b in zip(left, right, strict=True))


def calculate(formula, **values):
    """By Python's own interpreter. The formulas are those that these tests wrote."""
    if "9**9**9" in formula or "exp(exp(exp(" in formula:
        raise TooHuge(formula)
    code = re.sub(r"(?<![\w.])\d[\d.]*(e[-+]?\d+)?", lambda number: f"mpf('{number[0]}')", formula)
    names = {name: getattr(mp, name) for name in ("mpf", "exp", "log", "sin", "cos", "sqrt")}
    names["root"] = lambda x, n: mp.sign(x) * mp.root(abs(x), int(n))
    return eval(code.replace("E[", "E(lambda y1, y2=None, *_: ").replace("]", ")"), names | values)


def _kernel_mean(formula, dist):
    names = sorted(set(re.findall(r"z\d+", formula)))
    return sum(
        prod(mass for _, mass in draw) * calculate(formula, **{n: z for n, (z, _) in zip(names, draw, strict=True)})
        for draw in product(dist, repeat=len(names))
    )


def _is_unbiased(formulas, known, k):
    """Of k successors, j are P and the others Q."""
    t, p, q = mp.mpf(1) / 4, known.value(P), known.value(Q)

    def estimate(formula, j):
        return calculate(formula, k=mp.mpf(k), E=lambda f: (j * f(*p) + (k - j) * f(*q)) / k)

    try:
        means = [sum(comb(k, j) * t**j * (1 - t) ** (k - j) * estimate(f, j) for j in range(k + 1)) for f in formulas]
    except ZeroDivisionError:
        return False
    return same(means, known.value([(z, t * m) for z, m in P] + [(z, (1 - t) * m) for z, m in Q]))


def _backs_up(statement, known):
    points = [[(mp.mpf(z), mp.mpf(1))] for z in (-1, 2)]
    successors = list(product((0, 3), points + [Q] * (statement.atoms > 1)))
    for chances in [(1,)] + [(1, 0), (0.25, 0.75), (0.75, 0.25)] * (statement.successors > 1):
        for chosen in product(successors, repeat=len(chances)):
            backup = list(zip(chances, chosen, strict=True))
            law = [(r + z, chance * mass) for chance, (r, dist) in backup for z, mass in dist if chance]
            counted = [r + known.value(dist)[0] for chance, (r, dist) in backup if chance or statement.over == "all"]
            yield same(known.value(law), [(max if statement.pick == "max" else min)(counted)])
