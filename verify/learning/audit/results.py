"""What `verify.regret` returns: any learner's regret, and for SF-LSVI the audit of its proof."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from verify.kernel.display import Displayed
from verify.kernel.errors import InvalidInput
from verify.learning.arena.player import Player
from verify.learning.arena.traces import RunTrace, save_traces
from verify.learning.audit.chain import Auditor, Link, Violation
from verify.learning.audit.hypotheses import Hypothesis, hypotheses
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.rivals.version_space import completeness_error
from verify.learning.sf_lsvi.instruments import Episode
from verify.learning.sf_lsvi.simulator import Simulator
from verify.learning.sweeps.backends import Batch
from verify.output.stored import FORMAT
from verify.theories.sf_lsvi.bounds import BOUNDS
from verify.theories.trials.rivals import RivalRun


@dataclass(frozen=True)
class Learned(Displayed):
    """The fields of `verify regret --json`, and the traces. `regret` and `late_regret` have one number a seed."""

    learner: str
    regret: list[float]
    late_regret: list[float]
    beta: float | None
    bounds: dict[str, float | None]
    radius_valid: bool | None
    learning_seconds: float
    episodes: int
    horizon: int
    moments: int | None
    delta: float
    function_class: str | None
    completeness_error: dict[str, float] | None
    compiled: bool
    seed: int
    hypotheses: list[Hypothesis]
    notes: list[str]
    traces: list[RunTrace] = field(repr=False)

    def save_traces(self, path: str | os.PathLike[str]) -> None:
        """As .csv or .npz."""
        save_traces(self.traces, Path(path))

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self.learner}, {self.episodes:,} episodes: mean regret {fmean(self.regret):.6g})"
        )

    def to_json(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(plain, value))
            return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value

        # Every answer has the same fields. The audit's are null for other learners.
        names = [item.name for item in fields(RegretResult) if item.repr]
        return {"format": FORMAT, **{name: plain(getattr(self, name, None)) for name in names}}


@dataclass(frozen=True, repr=False)
class RegretResult(Learned):
    """SF-LSVI's runs, with their audit. `bonus_sum` has one number a seed."""

    moments: int
    beta: float
    bonus_sum: list[float]
    pooling: str
    widths: str
    bonus: str
    sfbc: bool | None
    eluder_dimension: dict[str, int]
    chain: list[Link]
    first_broken: str | None
    assumed: list[Link]
    """What the proved lemmas assume of a run. It is empty unless the class is tabular, and reaches H."""
    sketches_valid: Link
    moment_errors: dict[str, list[float]]
    """The mean over seeds in the last episode, by moment: `with_bonuses` and `without_bonuses`."""
    _simulator: Simulator = field(repr=False, compare=False)

    def link(self, name: str) -> Link:
        links = {link.name: link for link in (*self.chain, *self.assumed)}
        if name not in links:
            raise InvalidInput(f"the chain has no link {name!r}. It has: {', '.join(links)}.")
        return links[name]

    def replay(self, violation: Violation) -> Episode:
        """Play the run again, and return the episode of the violation as a monitor would see it."""
        return self._simulator.replay(violation.seed, violation.run, violation.episode)


def learned(player: Player, batch: Batch) -> Learned:
    """The result of a learner that has no audit."""
    return Learned(**_measured(player, batch) | (_of_rival(player.run) if isinstance(player, RivalSimulator) else {}))


def audited(simulator: Simulator, batch: Batch, own_bounds: Sequence[tuple[str, list[float]]]) -> RegretResult:
    """`own_bounds` has the name of each of the user's bounds, and its value for each d."""
    experiment, plugins, known = simulator.world.experiment, simulator.plugins, _measured(simulator, batch)
    assumed = hypotheses(experiment, plugins.bonus)
    auditor = Auditor(experiment, batch.traces, known["bounds"]["trivial"])
    chain = auditor.chain(holds_targets=bool(assumed["completeness"].holds))
    chain += [auditor.each_episode(own.name, "your lemma") for own in plugins.monitors]
    chain += [auditor.regret_bound(name, "regret ≤ yours", values) for name, values in own_bounds]
    lower, upper = experiment.bracket or (experiment.eluder_dimension,) * 2
    known["bounds"] |= {name: float(bound(experiment)) for name, bound in BOUNDS.items()}
    known["function_class"] = str(experiment.function_class or f"the tabular class [0, {experiment.ceiling}]")
    known |= {"radius_valid": bool(assumed["radius"].holds), "hypotheses": list(assumed.values())}
    return RegretResult(
        **known,
        bonus_sum=[trace.final("bonus_sum") for trace in batch.traces],
        pooling=experiment.pooling,
        widths=experiment.widths,
        bonus=plugins.bonus.name if plugins.bonus else "width",
        sfbc=assumed["SFBC"].holds,
        eluder_dimension={"lower": lower, "upper": upper},
        chain=chain,
        first_broken=next((link.name for link in chain if link.status == "broken"), None),
        assumed=auditor.assumed(),
        sketches_valid=auditor.each_episode("moments"),
        moment_errors=auditor.moment_errors(),
        _simulator=simulator,
    )


def _measured(player: Player, batch: Batch) -> dict[str, Any]:
    """The fields of `Learned`, as they are for a learner of which we know nothing."""
    experiment = player.world.experiment
    return {
        **dict.fromkeys(("radius_valid", "function_class", "completeness_error")),
        "learner": player.name,
        "regret": [trace.final("regret") for trace in batch.traces],
        "late_regret": [trace.late_regret for trace in batch.traces],
        "beta": player.beta,
        "bounds": {"printed": None, "repaired": None, "trivial": player.episodes * player.world.gap},
        "learning_seconds": batch.seconds,
        "episodes": player.episodes,
        "horizon": experiment.mdp.horizon,
        "moments": experiment.moments,
        "delta": float(experiment.delta),
        "compiled": player.compiled,
        "seed": batch.traces[0].seed,
        "hypotheses": [],
        "notes": list(experiment.mdp.notes),
        "traces": batch.traces,
    }


def _of_rival(run: RivalRun) -> dict[str, Any]:
    error, needed = completeness_error(run), run.valid_radius()
    distances = (
        f"the error is {error['total_variation']:.3g} in total variation, {error['cdf']:.3g} in the CDF "
        f"and {error['mean']:.3g} in the mean"
    )
    valid = run.beta >= needed if run.class_suits else None
    radius = f"on a complete class, optimism is guaranteed with a radius of at least {float(needed):g}"
    return {
        "moments": None,
        "radius_valid": bool(valid),
        "function_class": f"{run.laws}, with layers of {', '.join(str(len(layer)) for layer in run.layers)} tables",
        "completeness_error": error,
        "hypotheses": [
            Hypothesis("right means" if run.learner == "mean-only" else "DistBC", run.class_suits, distances),
            Hypothesis("radius", valid, radius),
        ],
    }
