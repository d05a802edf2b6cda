"""The regret bound of SF-LSVI, as printed and as repaired."""

from verify import Evidence, Run, settle
from verify.experiments import Experiment, break_printed_bound, random_mdp, try_to_refute
from verify.statements import RegretBound

from .catalogue import talk
from .instances import informative_run
from .measurements import printed_bound_map

SOURCE = "Cho et al., Bellman Unbiasedness, ICML 2025 slides: the theorem on SF-LSVI"


def river(episodes: int, beta: int | str) -> Experiment:
    return Experiment("riverswim", episodes, moments=1, ceiling=21, beta=beta)


@talk.claim(
    id="regret.as-printed",
    title="The regret bound, as printed",
    says=RegretBound("printed"),
    expect="refuted",
    source=SOURCE,
    hypotheses=["Rewards lie in $[0, 1]$.", "The class is Statistical Functional Bellman Complete (SFBC)."],
    seriousness="error",
    repair="regret.repaired",
    rests_on=["regret.decomposition", "bonus-sum.radius-free", "optimistic-sketch.valid"],
    remark=(
        r"The bound lacks the cost of exploring, a term in $\sqrt{\beta d T}$. The slides leave the radius $\beta$ "
        "open, so there is a counterexample for each of several radii; the first uses one that makes the confidence "
        "sets valid. On RiverSwim the bound fails with that radius too, but holds for short runs, and with a small "
        r"hand-picked radius. The advertised rate $d H^{3/2} \sqrt{K}$ survives for tabular, time-homogeneous MDPs."
    ),
)
def as_printed(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, SF-LSVI has

    $$\mathrm{Reg}(K) \le 2 H d + 4 H \sqrt{K H \ln(1/\delta)},$$

    where $d$ is the eluder dimension of the class at scale $1/T$, and $T = KH$.
    """
    yield break_printed_bound("1/10", "valid", run.budget)

    yield from try_to_refute(run, river(100_000, "valid"), beside=[river(100_000, 4)])

    lengths = run.size(quick=[1000, 10_000, 31_623, 100_000], full=[1000, 10_000, 31_623, 100_000, 316_228, 1_000_000])
    radii = (river(lengths[-1], beta) for beta in (4, 100, 2000, 10_000, "valid"))
    yield printed_bound_map("RiverSwim (δ = 1/10, N = 1, class [0, 21])", radii, lengths, run.seed)

    for delta in run.size(quick=["1/10"], full=["1/10", "1/2", "1/100"]):
        for radius in ("log-cover", "1", "1/10"):
            yield break_printed_bound(delta, radius, run.budget)


@talk.claim(
    id="regret.repaired",
    title="The regret bound, repaired",
    says=RegretBound("repaired"),
    expect="supported",
    source="Our repair",
    rests_on=["regret.decomposition", "bonus-sum.repaired", "optimistic-sketch.repaired"],
    hypotheses=[
        "Rewards lie in $[0, 1]$.",
        r"The class is tabular, with values in $[0, c]$ for some $c \ge H$; or it is linear, and complete for all maps "
        r"into $[0, H]^N$.",
        "Data are pooled over steps only if the dynamics do not depend on the step.",
        r"The radius $\beta$ is at least the valid radius at $\delta/2$.",
    ],
    remark=(
        "Each run is long enough for the bound to be under half the regret of the worst policy. The bound is loose, "
        "so these runs would not notice a wrong constant; the claims on each step of the proof are sharper. "
        "On a linear class the bound is held to the lower end of the certified bracket on $d$."
    ),
    ours=True,
)
def repaired(run: Run) -> Evidence:
    r"""With probability at least $1 - \delta$, SF-LSVI on pooled data has

    $$\mathrm{Reg}(K) \le H^2 SA + 6 \sqrt{\beta SA K H} + H \sqrt{K (H - 1) \ln(2/\delta) / 2}.$$

    That is for the tabular class. With the same last term $M$, a class of eluder dimension $d$ at scale $1/T$ has

    $$\mathrm{Reg}(K) \le 2 + H^2 d + 8 \sqrt{\beta d K H} + M.$$

    Data kept per step multiply the middle term by $\sqrt{H}$. Our runs on linear classes take the bonus from an
    ellipsoid around the confidence set, which turns $\beta$ into $2\beta$ and the leading 2 into $4\sqrt{2}$.
    """
    tabular = [(random_mdp(run.seed), 2), (random_mdp(run.seed, per_step=True), run.size(quick=1, full=2))]
    larger = [(random_mdp(run.seed, noisy=True), 2), (random_mdp(run.seed, states=3, actions=3, horizon=3), 2)]
    experiments = [informative_run(mdp, moments=N) for mdp, N in run.size(quick=tabular, full=tabular + larger)]
    for states, actions, N in run.size(quick=[(2, 2, 1)], full=[(2, 2, 2), (4, 3, 1), (3, 2, 2)]):
        linear = f"linear:states={states},actions={actions},seed={run.seed}"
        experiments.insert(1, informative_run(linear, moments=N, function_class="features"))
    return settle(run, experiments)
