"""The dimension of a linear class."""

from verify import Real, assume, exp, for_all, log
from verify.strategies import grids, rationals

from .catalogue import paper
from .definitions import is_independent_on_a_line

SEQUENCES, POSITIVE = grids(0, None, max_points=10), rationals(0, None)
FACTOR = 3 * exp(1) / (exp(1) - 1)
SETTING = [
    "The parameters have norm at most $S$, and the features at most $L$.",
    "We take $d = 1$, and independent sequences of up to 10 features. Their signs play no part, and their sizes rise.",
]


def printed_bound(reach: Real) -> Real:
    return FACTOR * log(3 + 3 * reach**2) + 1


@paper.claim(
    id="linear",
    title="The dimension of a linear class",
    expect="refuted",
    source="Proposition 6",
    hypotheses=SETTING,
    seriousness="typo",
    repair="linear.repaired",
    budget=800,
    prove=False,
    remark=(
        "The proposition assumes a bound $L$ on the features, and its formula leaves $L$ out. It is right for "
        r"$L \le 1$. Since $L$ enters only in the logarithm, the paper's regret bounds keep their order."
    ),
)
@for_all(sequence=SEQUENCES, S=POSITIVE, epsilon=POSITIVE)
def as_printed(sequence: tuple[Real, ...], S: Real, epsilon: Real) -> bool:
    r"""A linear class in $R^d$ has $\dim(\epsilon) \le 3 d \frac{e}{e - 1} \ln(3 + 3 (2 S / \epsilon)^2) + 1$."""
    assume(epsilon > 0 and is_independent_on_a_line(sequence, S, epsilon))
    bound = printed_bound(2 * S / epsilon)
    return len(sequence) <= bound


@paper.claim(
    id="linear.repaired",
    title="The dimension of a linear class, with the norm of the features",
    expect="supported",
    source="Our repair",
    budget=80,
    prove=False,
    hypotheses=SETTING,
    remark="The talk's claim eluder.linear tries the same bound in higher dimensions.",
    ours=True,
)
@for_all(sequence=SEQUENCES, S=POSITIVE, epsilon=POSITIVE)
def repaired(sequence: tuple[Real, ...], S: Real, epsilon: Real) -> bool:
    r"""A linear class in $R^d$ has $\dim(\epsilon) \le 3 d \frac{e}{e - 1} \ln(3 + 3 (2 S L / \epsilon)^2) + 1$."""
    assume(epsilon > 0 and is_independent_on_a_line(sequence, S, epsilon))
    bound = printed_bound(2 * S * max(sequence) / epsilon)
    return len(sequence) <= bound
