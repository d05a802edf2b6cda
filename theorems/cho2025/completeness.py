"""Bellman completeness."""

from verify import Evidence, Run, settle
from verify.statements import LinearMdpsComplete, StrictlyWeaker

from .catalogue import talk

# The instances are random linear MDPs of the sizes (states, actions, dimension m, horizon H, moments N).
LINEAR_MDP = (
    r"The features $\phi(s, a)$ lie in the simplex of dimension $m$. The reward, which lies in $[0, 1]$, and the "
    "transition law are linear in them."
)


@talk.claim(
    id="completeness.weaker",
    title="SFBC is weaker than DistBC",
    says=StrictlyWeaker(),
    expect="supported",
    source="Slides, the definitions of DistBC and SFBC and the comparison under Table 1",
    hypotheses=["Both properties are judged on one stated family of next-step assignments."],
    remark=(
        "The slides ask for every assignment, which no finite class meets. The converse fails because a class of "
        "point masses can hold the mean of every backup, and none of their spread."
    ),
)
def weaker(run: Run) -> Evidence:
    r"""If a class holds the distribution of every backup (DistBC), then its image under the sketch $\psi_{1:N}$
    holds the sketch of every backup (SFBC). The converse is false.
    """
    return settle(run, count=run.size(quick=6, full=48))


@talk.claim(
    id="completeness.linear-mdp",
    title="A linear MDP is complete (our reading)",
    says=LinearMdpsComplete(lifted=False),
    expect="refuted",
    source="A natural reading of SFBC. The slides do not claim it",
    hypotheses=[LINEAR_MDP],
    seriousness="missing hypothesis",
    repair="completeness.lifted",
    remark="The second moment of a backup holds the square of the reward, which is not linear in the features.",
    ours=True,
)
def own_features(run: Run) -> Evidence:
    r"""In a linear MDP, the class whose $N$ outputs are each linear in $\phi(s, a)$ has SFBC, for every $N$."""
    sizes = [(1, actions, 2, 1, 2) for actions in range(3, 9) for _ in range(10)]
    return settle(run, sizes)


@talk.claim(
    id="completeness.lifted",
    title="A linear MDP is complete in the tensor powers of its features",
    says=LinearMdpsComplete(lifted=True),
    expect="supported",
    source="Our repair",
    hypotheses=[LINEAR_MDP],
    remark="Each instance is a proof for its MDP, over all next-step distributions. The price is the dimension $m^n$.",
    ours=True,
)
def tensor_features(run: Run) -> Evidence:
    r"""In a linear MDP, the class whose output $n$ is linear in $\phi(s, a)^{\otimes n}$, with weights of norm at most

    $$\lceil m^{n/2} \rceil\, H\, (1 + 1/H)^n,$$

    has SFBC.
    """
    sizes = [(3, 3, m, H, N) for m, H, N in ((2, 1, 2), (2, 3, 3), (3, 2, 2), (3, 5, 3), (2, 4, 4))]
    larger = [(5, 4, m, H, N) for m in (2, 3, 4) for H in (2, 10) for N in (2, 3)]
    return settle(run, run.size(quick=sizes, full=sizes + larger))
