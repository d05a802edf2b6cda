"""The sum of bonuses."""

from verify import MDP, Evidence, Run, settle
from verify.experiments import Experiment, random_mdp
from verify.statements import BonusBounds, BonusSumIsRadiusFree

from .catalogue import talk
from .measurements import sharpness


@talk.claim(
    id="bonus-sum.radius-free",
    title="A radius-free sum of bonuses (our reconstruction)",
    says=BonusSumIsRadiusFree(),
    expect="refuted",
    source="Not on the slides. We reconstructed it as the step that the printed regret bound would rest on",
    hypotheses=["Rewards lie in $[0, 1]$, the class has SFBC, and the radius is valid."],
    repair="bonus-sum.repaired",
    remark=r"On a single point the sum grows like $\sqrt{\beta K}$, so no constant would mend it.",
    ours=True,
)
def radius_free(run: Run) -> Evidence:
    r"""With $d$ the eluder dimension at scale $1/T$, the bonuses along the run obey

    $$\sum_{k=1}^{K} \sum_{h=1}^{H} b_h^k(s_h^k, a_h^k) \le H (d + 1).$$
    """
    return settle(run)


@talk.claim(
    id="bonus-sum.repaired",
    title="The count and the sum of bonuses",
    says=BonusBounds(),
    expect="supported",
    source="Our repair, by the eluder argument for data that arrive in batches",
    hypotheses=["Rewards lie in $[0, 1]$, and no width exceeds $c$. The radius may be any."],
    remark=(
        r"The constant 4 is sharp. The counts are taken at powers of two. An ellipsoid around a linear class's "
        r"confidence set obeys the same bounds for $\epsilon \ge \sqrt{8}/T$, with $2\beta$ for $\beta$ and "
        r"$\sqrt{8}$ for the 1."
    ),
    ours=True,
)
def repaired(run: Run) -> Evidence:
    r"""With pooled data, $d$ the eluder dimension at scale $1/T$ and $\epsilon \ge 1/T$, the bonuses of every run obey

    $$\#\{b > \epsilon\} \le \left(\frac{4\beta}{\epsilon^2} + H\right) d,$$

    $$\sum b \le 1 + Hcd + 4\sqrt{\beta d T}.$$

    With data kept per step, $H\beta$ takes the place of $\beta$. The tabular class does without the 1.
    """
    K = run.size(quick=5000, full=200_000)
    experiments = [
        Experiment(random_mdp(run.seed, states=3, actions=3, horizon=3), K, moments=1, beta=1),
        Experiment(f"linear:states=2,seed={run.seed}", K, moments=1, beta=1, function_class="features"),
        Experiment(random_mdp(run.seed, per_step=True, noisy=True), K, moments=1, beta=4),
    ]
    yield from settle(run, experiments)
    point = MDP([{"state": 0, "action": 0, "next": 0, "probability": 1, "reward": "1/2"}], horizon=1)
    yield sharpness((Experiment(point, 100**power, moments=1, beta=1, ceiling=2) for power in (1, 2, 3)), run.seed)
