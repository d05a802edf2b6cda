"""The decomposition of CVaR over the state in which an episode starts."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

from verify import Distribution, Real, for_all, maximum
from verify.statistics import cvar
from verify.strategies import distributions, levels, lists

from .catalogue import survey

Options = Sequence[Distribution]
"""The laws of the return from one state, one for each policy."""

ANY, LAWS = distributions(), distributions(0, 1, max_atoms=2)
OPTIONS = lists(LAWS, min_size=1, max_size=2)
SETTING = [
    r"There are two start states, with the chances $p$ and $1 - p$. The returns from them are $X$ and $Y$.",
    r"A law $q$ with $\alpha q_s \le p_s$ gives them the levels $u = \alpha q_1 / p$ and $v = \alpha q_2 / (1 - p)$. "
    r"The right side is $q_1 \mathrm{CVaR}_u X + q_2 \mathrm{CVaR}_v Y$. The code multiplies both sides by $\alpha$.",
]


def tail(laws: Options, level: Real) -> Real:
    """The level times the best CVaR. That is convex in the law, so a random choice gains nothing."""
    return max(level * cvar(law, level) for law in laws) if level > 0 else level


def least_right_side(first: Options, second: Options, p: Real, alpha: Real) -> Real:
    """It is piecewise linear, so it is least where one state's level is at an end or a kink."""

    def kinks(laws: Options) -> Iterator[Any]:
        # The tail at u is the greatest of the lines t u - E (t - Z)+, where t is an atom.
        lines = [(t, law.shift(t, -1).expect(lambda x: maximum(x, 0))) for law in laws for t in law.support]
        yield from (0, 1, *((a - b) / (s - t) for (s, a), (t, b) in combinations(lines, 2) if s != t))

    pairs = [(u, (alpha - p * u) / (1 - p)) for u in kinks(first)]
    pairs += [((alpha - (1 - p) * v) / p, v) for v in kinks(second)]
    return min(p * tail(first, u) + (1 - p) * tail(second, v) for u, v in pairs if 0 <= u <= 1 and 0 <= v <= 1)


@survey.claim(
    id="cvar-decomposition.evaluation",
    title="The CVaR of a fixed policy decomposes",
    expect="supported",
    source="Pflug and Pichler (2016)",
    hypotheses=SETTING,
    budget=50,
    prove=False,
)
@for_all(X=ANY, Y=ANY, p=levels(), alpha=levels())
def evaluation(X: Distribution, Y: Distribution, p: Real, alpha: Real) -> bool:
    r"""For a fixed policy, $\mathrm{CVaR}_\alpha$ is the least value of the right side."""
    return tail([Y.towards(X, p)], alpha) == least_right_side([X], [Y], p, alpha)


@survey.claim(
    id="cvar-decomposition.evaluation.bound",
    title="No decomposition undercuts the CVaR of a fixed policy, over two start states",
    expect="proved",
    source="Pflug and Pichler (2016), one half of their equation",
    hypotheses=SETTING,
)
@for_all(X=ANY, Y=ANY, p=levels(), u=levels(), v=levels())
def evaluation_bound(X: Distribution, Y: Distribution, p: Real, u: Real, v: Real) -> bool:
    r"""For a fixed policy, $\mathrm{CVaR}_\alpha$ is at most the right side, at any $q$."""
    return tail([Y.towards(X, p)], p * u + (1 - p) * v) <= p * tail([X], u) + (1 - p) * tail([Y], v)


@survey.claim(
    id="cvar-decomposition.control",
    title="The optimal CVaR decomposes",
    expect="refuted",
    source="Chow, Tamar, Mannor and Pavone (2015). Hau, Delage, Ghavamzadeh and Petrik (2023) refuted it",
    hypotheses=SETTING,
    seriousness="error",
    repair="cvar-decomposition.control.repaired",
    remark=(
        "The step swaps a maximum over policies with the minimum over $q$. So the value iteration that is built on it "
        "gives an upper bound, and its policy need not be optimal. The decomposition for a fixed policy stands, and "
        "with it the paper's reading of CVaR as robustness to errors in the model."
    ),
    prove=False,
)
@for_all(first=OPTIONS, second=OPTIONS, p=levels(), alpha=levels())
def control(first: Options, second: Options, p: Real, alpha: Real) -> bool:
    r"""The optimal $\mathrm{CVaR}_\alpha$ is the least value of the right side, with the optimal CVaRs there too."""
    optimum = tail([Y.towards(X, p) for X, Y in product(first, second)], alpha)
    decomposed = least_right_side(first, second, p, alpha)
    return optimum == decomposed


@survey.claim(
    id="cvar-decomposition.control.repaired",
    title="The decomposition bounds the optimal CVaR, over two start states and two policies",
    expect="proved",
    source="Our repair, after Hau, Delage, Ghavamzadeh and Petrik (2023)",
    hypotheses=[*SETTING, "The first state has two policies, and the second has one."],
    rests_on=["cvar-decomposition.evaluation.bound"],
    ours=True,
)
@for_all(X=ANY, other=ANY, Y=ANY, p=levels(), u=levels(), v=levels())
def upper_bound(X: Distribution, other: Distribution, Y: Distribution, p: Real, u: Real, v: Real) -> bool:
    r"""No policy's $\mathrm{CVaR}_\alpha$ exceeds the right side with the optimal CVaRs, at any $q$."""
    achieved = tail([Y.towards(X, p)], p * u + (1 - p) * v)
    decomposed = p * tail([X, other], u) + (1 - p) * tail([Y], v)
    return achieved <= decomposed
