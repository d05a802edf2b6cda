"""Sums and recursions, of any length."""

from typing import Any

import numpy as np

from verify import Real, assume, for_all, log, sqrt
from verify.strategies import integers, lists, rationals, vectors

from .catalogue import toolbox


@toolbox.claim(
    id="sum-of-inverse-roots",
    title="The sum of 1/√t",
    expect="proved",
    source="Folklore; used in Zinkevich (2003), in the proof of Theorem 1",
)
@for_all(n=integers(0))
def sum_of_inverse_roots(n: int) -> bool:
    r"""$\sum_{t=1}^n 1/\sqrt t \le 2 \sqrt n$."""
    return sum(1 / sqrt(t) for t in range(1, n + 1)) <= 2 * sqrt(n)


@toolbox.claim(
    id="harmonic-sum",
    title="The harmonic sum",
    expect="proved",
    source="Graham, Knuth and Patashnik (1994), Section 6.3",
)
@for_all(n=integers(1))
def harmonic_sum(n: int) -> bool:
    r"""$\sum_{t=1}^n 1/t \le 1 + \ln n$."""
    return sum(1 / t for t in range(1, n + 1)) <= 1 + log(n)


@toolbox.claim(
    id="self-normalised-sum",
    title="Each term over the root of the sum so far",
    expect="proved",
    source="Auer, Cesa-Bianchi and Gentile (2002), Lemma 3.5",
)
@for_all(a=lists(rationals()))
def self_normalised_sum(a: list[Real]) -> bool:
    r"""$\sum_t a_t / \sqrt{a_1 + \dots + a_t} \le 2 \sqrt{a_1 + \dots + a_n}$ for positive $a_t$."""
    assume(all(x > 0 for x in a))
    return sum(a[t] / sqrt(sum(a[: t + 1])) for t in range(len(a))) <= 2 * sqrt(sum(a))


@toolbox.claim(
    id="sum-of-roots",
    title="The sum of the roots of counts",
    expect="proved",
    source="Jaksch, Ortner and Auer (2010), in the proof of Theorem 2",
)
@for_all(counts=lists(rationals(0)))
def sum_of_roots(counts: list[Real]) -> bool:
    r"""$\sum_{i=1}^m \sqrt{n_i} \le \sqrt{m \sum_i n_i}$."""
    return sum(sqrt(n) for n in counts) <= sqrt(len(counts) * sum(counts))


@toolbox.claim(
    id="learning-rates-of-roots",
    title="The rates (H + 1)/(H + t) average 1/√t",
    expect="proved",
    source="Jin, Allen-Zhu, Bubeck and Jordan (2018), Lemma 4.1 (a), as a recursion",
)
@for_all(H=integers(1), n=integers(1))
def learning_rates_of_roots(H: int, n: int) -> bool:
    r"""$1/\sqrt n \le \sum_{t=1}^n \alpha_n^t / \sqrt t \le 2/\sqrt n$."""
    average: Any = 0
    for t in range(1, n + 1):
        rate = (H + 1) / (H + t)
        average = (1 - rate) * average + rate / sqrt(t)
    return 1 / sqrt(n) <= average <= 2 / sqrt(n)


@toolbox.claim(
    id="learning-rates-are-small",
    title="The weights of the rates (H + 1)/(H + t) are small",
    expect="proved",
    source="Jin, Allen-Zhu, Bubeck and Jordan (2018), Lemma 4.1 (b), as a recursion",
)
@for_all(H=integers(1), n=integers(1))
def learning_rates_are_small(H: int, n: int) -> bool:
    r"""$\max_t \alpha_n^t \le 2H/n$ and $\sum_t (\alpha_n^t)^2 \le 2H/n$."""
    largest: Any = 0
    squares: Any = 0
    for t in range(1, n + 1):
        rate = (H + 1) / (H + t)
        largest = max((1 - rate) * largest, rate)
        squares = (1 - rate) ** 2 * squares + rate**2
    return largest <= 2 * H / n and squares <= 2 * H / n


@toolbox.claim(
    id="elliptical-potential-on-a-line",
    title="The elliptical potential lemma in dimension 1",
    expect="proved",
    source="Abbasi-Yadkori, Pál and Szepesvári (2011), Lemma 11",
)
@for_all(xs=lists(rationals()))
def elliptical_potential_on_a_line(xs: list[Real]) -> bool:
    r"""$\sum_t \min(1, x_t^2 / V_{t-1}) \le 2 \ln V_n$, where $V_t = 1 + x_1^2 + \dots + x_t^2$."""
    V: Any = 1
    widths: Any = 0
    for x in xs:
        widths += min(1, x * x / V)
        V += x * x
    return widths <= 2 * log(V)


@toolbox.claim(
    id="elliptical-potential-in-a-plane",
    title="The elliptical potential lemma in dimension 2",
    expect="proved",
    source="Abbasi-Yadkori, Pál and Szepesvári (2011), Lemma 11",
)
@for_all(xs=lists(vectors(2)))
def elliptical_potential_in_a_plane(xs: list[Any]) -> Any:
    r"""$\sum_t \min(1, x_t^\top V_{t-1}^{-1} x_t) \le 2 \ln \det V_n$.

    Here $V_t = I + \sum_{s \le t} x_s x_s^\top$.
    """
    V: Any = np.eye(2)
    widths: Any = 0
    for x in xs:
        w = x @ np.linalg.inv(V) @ x
        assert w >= 0
        assert min(1, w) <= 2 * log(1 + w)
        widths += min(1, w)
        V = V + np.outer(x, x)
        assert V[0, 1] == V[1, 0] and V[0, 0] > 0 and np.linalg.det(V) > 0
        assert widths <= 2 * log(np.linalg.det(V))
    return widths <= 2 * log(np.linalg.det(V))
