"""The eluder dimension."""

from fractions import Fraction
from itertools import product
from math import e, floor, hypot, log
from typing import Any

from verify import Evidence, Run, eluder_dimension, load_class, settle
from verify.evidence import Figure, Note, Plot, Series
from verify.statements import AllOf, EluderAtLeast, EluderAtMost, LinearEluderBound

from .catalogue import talk
from .instances import random_linear

BITS = list(product((0, 1), repeat=3))
THRESHOLDS = [[int(x >= cut) for x in range(6)] for cut in range(7)]
PARITIES = [[sum(a * b for a, b in zip(w, x, strict=True)) % 2 for x in BITS] for w in BITS]


def dimension_is(length: int, values: object, epsilon: str) -> AllOf:
    finite = load_class({"kind": "finite", "values": values})
    return AllOf((EluderAtLeast(finite, Fraction(epsilon), length), EluderAtMost(finite, Fraction(epsilon), length)))


@talk.claim(
    id="eluder.finite",
    title="Eluder dimensions of four finite classes",
    says=AllOf(
        (
            dimension_is(6, THRESHOLDS, "1/2"),
            dimension_is(3, PARITIES, "1/2"),
            dimension_is(2, [[0, 0], [1, "1/2"], ["1/2", 1]], "1/10"),
            dimension_is(1, [[0, 0], [1, 2]], "1/2"),
        )
    ),
    expect="proved",
    source="The definition of Russo and Van Roy, Eluder Dimension and the Sample Complexity of Optimistic Exploration",
    remark=(
        r"The last two pin the definition down. The third would be 1 if $e$ were fixed at $\epsilon$, and the "
        "fourth would be 2 if $e$ could vary along the sequence."
    ),
    ours=True,
)
def finite(run: Run) -> Evidence:
    r"""A point is $e$-independent of earlier ones if two functions are within $e$ of each other on those, in the
    Euclidean norm, and more than $e$ apart at it. The dimension is the length of the longest sequence that is
    $e$-independent throughout, for one $e \ge \epsilon$.

    At $\epsilon = 1/2$ it is 6 for the thresholds on 6 points, and 3 for the parities on 3 bits. It is 2 for
    $\{(0, 0), (1, 1/2), (1/2, 1)\}$ at $\epsilon = 1/10$, and 1 for $\{(0, 0), (1, 2)\}$ at $\epsilon = 1/2$.
    """
    return settle(run)


def against(run: Run, axis: str, title: str, cases: dict[float, tuple[Any, Any]]) -> Evidence:
    """Each place on the axis has a class and its bracket. A plot of the brackets, and then an instance for each."""
    found = [ends for _, ends in cases.values()]
    x, lows, highs = tuple(cases), tuple(ends.lower for ends in found), tuple(ends.upper for ends in found)
    series = (
        Series("certified lower end, and the bracket", x, lows, low=lows, high=highs),
        Series("certified upper end", x, highs),
        Series("the general bound", x, tuple(general_bound(*case) for case in cases.values()), "dashed"),
    )
    yield Plot(title, axis, "eluder dimension", series, log_x=axis == "ε", log_y=True)
    yield Figure(f"widest ratio of the ends, against {axis}", max(ends.upper / ends.lower for ends in found), 0.25)
    yield from settle(run, found)


def bracketed(run: Run, linear: dict[str, Any], epsilon: Fraction) -> tuple[Any, Any]:
    return linear, eluder_dimension(linear, epsilon, budget=run.budget or run.size(quick=600, full=20_000))


def tightness(cases: list[tuple[Any, Any]]) -> Evidence:
    linear, ends = max(cases, key=lambda case: case[1].lower / general_bound(*case))
    bound = general_bound(linear, ends)
    yield Figure("tightness", round(ends.lower / bound, 6), 0.05)
    yield Note(f"Tightness: {ends.function_class} reached {ends.lower} of {bound}, at ε = {ends.epsilon}.")


def general_bound(linear: dict[str, Any], ends: Any) -> int:
    """Only for the plot and the tightness. The checker computes its own."""
    m, L = len(linear["features"][0]), max(hypot(*feature) for feature in linear["features"])
    return floor(3 * m * e / (e - 1) * log(3 + 3 * (2 * linear["radius"] * L / ends.epsilon) ** 2) + 1)


@talk.claim(
    id="eluder.linear",
    title="The eluder dimension of a linear class",
    says=LinearEluderBound(),
    expect="supported",
    source="Russo and Van Roy (2013), Proposition 6, with the L that it leaves out: see rvr2013.linear",
    hypotheses=["The weights have norm at most $S$, and the features norm at most $L$, in dimension $m$."],
    remark=(
        "The features are random, with norms log-uniform from 1/100 to 1, and $S = 1$. The tightness says how far "
        "the bound could shrink before these instances would notice."
    ),
    ours=True,
)
def linear(run: Run) -> Evidence:
    r"""A linear class has eluder dimension at most

    $$3 m \frac{e}{e - 1} \ln\left(3 + 3 \left(\frac{2 S L}{\epsilon}\right)^2\right) + 1.$$
    """
    points = run.size(quick=100, full=200)
    classes = {m: random_linear(points, m, "1/100", run.seed) for m in run.size(quick=(1, 2, 3, 5), full=range(1, 9))}
    scales = {1 / n: bracketed(run, classes[2], Fraction(1, n)) for n in (50, 20, 5, 2)}
    yield from against(run, "ε", f"Against ε: {points} features in dimension 2", scales)
    sizes = {float(m): bracketed(run, own, Fraction(1, 10)) for m, own in classes.items()}
    yield from against(run, "dimension m", f"Against the dimension: {points} features, ε = 1/10", sizes)
    yield from tightness([*scales.values(), *sizes.values()])
