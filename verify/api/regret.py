"""`verify.regret`: run SF-LSVI, and set its regret beside the bounds."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Annotated, Any

from verify.core.files import FORMAT
from verify.evidence.bounds import BOUNDS, radius_is_valid, valid_radius
from verify.evidence.experiment import Experiment, Seed, complete_ceiling, whole
from verify.evidence.records import load, record
from verify.formats.mdps import Source, load_mdp
from verify.learning.runs import Simulator, design

MAX_SEEDS = 100_000
MAX_WORKERS = 1024
RADIUS_PLACES = 12


@record
class _Plan:
    seeds: Annotated[int, whole(1, MAX_SEEDS)]
    seed: Seed
    workers: Annotated[int, whole(1, MAX_WORKERS)] | None


@dataclass(frozen=True)
class RegretResult:
    """The fields of `verify regret --json`. `regret` and `bonus_sum` have one number a seed."""

    regret: list[float]
    bonus_sum: list[float]
    beta: float
    bounds: dict[str, float]
    radius_valid: bool
    learning_seconds: float
    episodes: int
    horizon: int
    moments: int
    delta: float
    pooling: str
    ceiling: float
    sfbc: bool
    eluder_dimension: int
    seed: int
    notes: list[str]
    """The hypotheses of the bounds that this run does not meet."""

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}


def regret(
    mdp: Source,
    episodes: int,
    *,
    seeds: int = 8,
    seed: int = 0,
    moments: int = 2,
    beta: Fraction | float | str = "valid",
    delta: Fraction | float | str = 0.1,
    pooling: str | None = None,
    ceiling: Fraction | float | str | None = None,
    horizon: int | None = None,
    start: object = None,
    workers: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> RegretResult:
    """Run SF-LSVI on the tabular class [0, ceiling], by default [0, H]. Regret is that of the mean return.

    Results do not depend on `workers`. `progress` is called with the number of episodes newly finished.
    """
    plan = load(_Plan, {"seeds": seeds, "seed": seed, "workers": workers})
    experiment = design(
        load_mdp(mdp, horizon, start),
        episodes,
        moments=moments,
        beta=beta,
        delta=delta,
        pooling=pooling,
        ceiling=ceiling,
        places=RADIUS_PLACES,
    )
    simulator = Simulator(experiment)
    traces, seconds = simulator.run(plan.seed, plan.seeds, plan.workers, progress)
    bounds: dict[str, float] = {name: float(bound(experiment)) for name, bound in BOUNDS.items()}
    return RegretResult(
        regret=[trace.regret[-1] for trace in traces],
        bonus_sum=[trace.bonus_sum[-1] for trace in traces],
        beta=float(experiment.beta),
        bounds={**bounds, "trivial": experiment.episodes * simulator.gap},
        radius_valid=radius_is_valid(experiment),
        learning_seconds=seconds,
        episodes=experiment.episodes,
        horizon=experiment.mdp.horizon,
        moments=experiment.moments,
        delta=float(experiment.delta),
        pooling=experiment.pooling,
        ceiling=float(experiment.ceiling),
        sfbc=experiment.has_sfbc,
        eluder_dimension=experiment.eluder_dimension,
        seed=plan.seed,
        notes=_unmet(experiment),
    )


def _unmet(experiment: Experiment) -> list[str]:
    H, notes = experiment.mdp.horizon, []
    if not experiment.pools_soundly:
        notes.append("The dynamics depend on the step, so with pooled data no radius is valid and no bound applies.")
    elif not radius_is_valid(experiment):
        needed = float(valid_radius(experiment))
        notes.append(f"The repaired bound is guaranteed only for a radius of at least {needed:,.2f}.")
    if experiment.ceiling < H:
        notes.append(f"The repaired bound needs a ceiling of at least the horizon, {H}.")
    if not experiment.has_sfbc:
        needed = float(complete_ceiling(H, experiment.moments))
        notes.append(f"The printed bound assumes SFBC, which is assured only from a ceiling of {needed:g}.")
    return notes
