"""The steps of the regret proof."""

from verify import Evidence, Run, settle
from verify.experiments import Experiment, follows_from_coverage, random_mdp
from verify.statements import StepHolds

from .catalogue import talk

SOURCE = "A step in the proof of our repaired regret bound. The slides give no proof, and leave the radius open"
HYPOTHESES = [
    "Rewards lie in $[0, 1]$, and data are pooled over steps only if the dynamics do not depend on the step.",
    r"The class is tabular and reaches $H$; or it is linear, and complete for all maps into $[0, H]^N$.",
    r"The radius $\beta$ is at least the valid radius.",
]
REMARK = "The three steps are read from the same runs, at every episode. The control has the radius $10^{-6}$."


def experiments(run: Run, beta: str = "valid") -> list[Experiment]:
    """Tabular with pooled data, linear, and tabular with random rewards and a data set a step."""
    K = run.size(quick=10_000, full=200_000)
    return [
        Experiment("hard:actions=2,gap=1/4,horizon=3", K, beta=beta),
        Experiment("hard:actions=3,gap=1/4", K, beta=beta, function_class="features"),
        Experiment(random_mdp(run.seed, per_step=True, noisy=True), K, beta=beta),
    ]


def at_small_radii(run: Run) -> Evidence:
    return follows_from_coverage(run, [small for beta in ("1/1000", "1/10", "1") for small in experiments(run, beta)])


@talk.claim(
    id="confidence.coverage",
    title="The confidence sets hold their targets",
    says=StepHolds("coverage"),
    expect="supported",
    source=SOURCE,
    hypotheses=HYPOTHESES,
    remark=REMARK,
    ours=True,
)
def coverage(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, at every episode and step, the fit $\hat f$ and the true backup $g$ of
    the learner's own next sketches, clipped to a tabular class's range, obey

    $$\sum_{(s, a) \in \mathrm{data}} \sum_{n=1}^{N} \left(\hat f^{(n)}(s, a) - g^{(n)}(s, a)\right)^2 \le \beta.$$
    """
    return settle(run, experiments(run))


@talk.claim(
    id="optimism",
    title="Optimism",
    says=StepHolds("optimism"),
    expect="supported",
    source=SOURCE,
    hypotheses=HYPOTHESES,
    remark=REMARK,
    rests_on=["confidence.coverage"],
    ours=True,
)
def optimism(run: Run) -> Evidence:
    r"""While the confidence sets hold their targets, $Q_h^k(s, a) \ge Q_h^*(s, a)$ at every step, state and action."""
    yield from settle(run, experiments(run))
    yield from at_small_radii(run)


@talk.claim(
    id="regret.decomposition",
    title="The decomposition of regret",
    says=StepHolds("decomposition"),
    expect="supported",
    source=SOURCE,
    hypotheses=HYPOTHESES,
    remark=REMARK,
    rests_on=["confidence.coverage", "optimism"],
    ours=True,
)
def decomposition(run: Run) -> Evidence:
    r"""While the confidence sets hold their targets, each episode has

    $$V_1^*(s_1) - V_1^\pi(s_1) \le \sum_{h=1}^{H} 2 b_h(s_h, a_h) + \sum_{h=1}^{H} \xi_h,$$

    where $\xi_h$ is the mean of $V_{h+1} - V_{h+1}^\pi$ over the next state, less its value at the state that came.
    """
    yield from settle(run, experiments(run))
    yield from at_small_radii(run)


@talk.claim(
    id="regret.proof.hypotheses",
    title="SF-LSVI meets the hypotheses of the proved lemmas",
    says=StepHolds("hypotheses"),
    expect="supported",
    source=SOURCE,
    hypotheses=[
        r"Rewards lie in $[0, 1]$. The dynamics do not depend on the step, and the data of all steps are pooled.",
        r"The class is tabular, with values in $[0, c]$ for some $c \ge H$.",
        r"The radius $\beta$ is at least the valid radius.",
    ],
    remark=(
        "The lemmas' other hypotheses define $V^*$, a policy's value, a greedy $V$ and the counts. A lemma has one "
        "bonus for each episode and pair, where SF-LSVI's also depends on the step, so it is applied to the right "
        "sides here. The control has the radius $10^{-6}$."
    ),
    rests_on=["confidence.coverage"],
    ours=True,
)
def hypotheses(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, in every episode $Q_h \ge \min(r + P V_{h+1}, H)$ at every step and
    pair. Along the path, at a pair with $n$ visits in earlier episodes,

    $$Q_h - r - P V_{h+1} \le \min(H, 3\sqrt{\beta/n}), \qquad b_h \le \min(c, 2\sqrt{\beta/n}).$$

    And the martingale ends at most at $H \sqrt{K (H - 1) \ln(2/\delta)/2}$.
    """
    K, mdps = (
        run.size(quick=10_000, full=200_000),
        ("hard:actions=2,gap=1/4,horizon=3", random_mdp(run.seed, noisy=True)),
    )
    yield from settle(run, [Experiment(mdp, K) for mdp in mdps])
    small = [Experiment(mdp, K, beta=beta) for beta in ("1/1000", "1/10", "1") for mdp in mdps]
    yield from follows_from_coverage(run, small)
