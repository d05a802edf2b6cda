"""The widths of the confidence sets."""

from fractions import Fraction

from verify import Real, assume, for_all, sqrt
from verify.strategies import integers, lists, rationals, tuples

from .catalogue import paper
from .definitions import Function, Round, dimension, widths

VALUES = rationals(0)
CLASSES = lists(tuples(VALUES, VALUES), min_size=2, max_size=3)
PLAYS = lists(tuples(integers(0, 1), rationals()), min_size=1, max_size=6)
SETTING = [
    r"A round's confidence set holds the functions whose squared distance from the least-squares fit, summed over the "
    r"earlier points, is at most $\beta_t$. Its width $w_t$ is taken at the point played.",
    r"The $\beta_t$ do not fall. A larger one only widens its set, so we give every round the last, $\beta_T$.",
    "Up to 3 functions on 2 points, and up to 6 rounds, as the fits and the dimension are found by brute force.",
]


@paper.claim(id="wide-rounds", expect="supported", source="Proposition 3", hypotheses=SETTING, budget=80, prove=False)
@for_all(functions=CLASSES, rounds=PLAYS, beta=VALUES, epsilon=VALUES)
def few_rounds_are_wide(functions: list[Function], rounds: list[Round], beta: Real, epsilon: Real) -> bool:
    r"""Of $T$ rounds, at most $(4 \beta_T / \epsilon^2 + 1) \dim(\epsilon)$ have $w_t > \epsilon$."""
    assume(epsilon > 0)
    wide = sum(width > epsilon for width in widths(functions, rounds, beta))
    bound = (4 * beta / epsilon**2 + 1) * dimension(functions, epsilon)
    return wide <= bound


@paper.claim(
    id="wide-rounds.batched",
    title="Few rounds are wide, in batches",
    expect="refuted",
    source="Not in the paper: a tempting extension of Proposition 3 to episodes",
    hypotheses=SETTING,
    prove=False,
    repair="bonus-sum.repaired",
    remark="The authors claim no such thing, and their proposition stands. In a batch, the 1 has to become $H$.",
    ours=True,
)
@for_all(functions=CLASSES, rounds=PLAYS, beta=VALUES, epsilon=VALUES, H=integers(1))
def in_batches(functions: list[Function], rounds: list[Round], beta: Real, epsilon: Real, H: Real) -> bool:
    r"""The same count holds where the confidence set changes only after each batch of $H$ rounds."""
    assume(epsilon > 0)
    wide = sum(width > epsilon for width in widths(functions, rounds, beta, batch=int(H)))
    bound = (4 * beta / epsilon**2 + 1) * dimension(functions, epsilon)
    return wide <= bound


@paper.claim(
    id="width-sum",
    expect="supported",
    source="Lemma 2",
    hypotheses=SETTING,
    rests_on=["wide-rounds"],
    budget=60,
    prove=False,
)
@for_all(functions=CLASSES, rounds=PLAYS, beta=VALUES)
def the_sum_of_the_widths(functions: list[Function], rounds: list[Round], beta: Real) -> bool:
    r"""With values in $[0, C]$ and $D = \dim(1/T^2)$, the widths sum to at most

    $$1/T + \min(D, T) C + 4 \sqrt{D \beta_T T}.$$
    """
    T, C = Fraction(len(rounds)), max(max(f) for f in functions)
    D = dimension(functions, 1 / T**2)
    total = sum(widths(functions, rounds, beta))
    bound = 1 / T + min(D, len(rounds)) * C + 4 * sqrt(D * beta * T)
    return total <= bound
