"""The partition lemma."""

from collections.abc import Sequence

from verify import Real, assume, for_all
from verify.distances import wasserstein
from verify.operators import RandomVariable, law
from verify.strategies import choices, partitions, sample_spaces, variables

from .catalogue import paper

for_every_partition = for_all(
    p=choices(1, 2),
    omega=sample_spaces(),
    u=lambda omega: variables(omega),
    v=lambda omega: variables(omega),
    parts=lambda omega: partitions(omega),
)


@paper.claim(
    id="partition",
    title="The distance is at most the sum of the distances on the parts",
    source="Lemma 1",
    expect="refuted",
    seriousness="missing hypothesis",
    repair="partition.repaired",
    prove=False,
    remark=(
        "Outside its part, $A_i U$ is zero. Mass that must cross zero can hand over to the mass that waits there, and "
        "for $p > 1$ two short moves cost less than one long one. The paper's main result, the contraction of Lemma 3, "
        "survives. An argument that uses this lemma stands for $p = 1$, and for returns that are not negative."
    ),
)
@for_every_partition
def partition(
    p: Real, omega: Sequence[Real], u: RandomVariable, v: RandomVariable, parts: list[RandomVariable]
) -> bool:
    r"""If the $A_i$ are the indicators of a partition, then $d_p(U, V) \le \sum_i d_p(A_i U, A_i V)$."""
    return wasserstein(u, v, p) <= sum(wasserstein(a * u, a * v, p) for a in parts)


@paper.claim(
    id="partition.repaired",
    title="The partition lemma holds for p = 1, and for variables that are not negative",
    source="Lemma 1, repaired",
    expect="supported",
    budget=50,
    ours=True,
)
@for_every_partition
def partition_repaired(
    p: Real, omega: Sequence[Real], u: RandomVariable, v: RandomVariable, parts: list[RandomVariable]
) -> bool:
    r"""$d_p(U, V) \le \sum_i d_p(A_i U, A_i V)$ if $p = 1$, or if $U, V \ge 0$. We try $p = 1, 2$."""
    assume(p == 1 or (law(u).min >= 0 and law(v).min >= 0))
    return wasserstein(u, v, p) <= sum(wasserstein(a * u, a * v, p) for a in parts)
