"""What `verify.regret` returns: any learner's regret, and the audit of its proof."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from verify.kernel.display import Displayed
from verify.kernel.errors import InvalidInput
from verify.learning.arena.episodes import Episode
from verify.learning.arena.own import CHECKS, OwnSimulator
from verify.learning.arena.player import Player
from verify.learning.arena.traces import RunTrace, save_traces
from verify.learning.audit.bounds import OwnBound
from verify.learning.audit.chain import Auditor, Link, ProofAuditor, Violation
from verify.learning.audit.hypotheses import Hypothesis, hypotheses
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.rivals.version_space import completeness_error
from verify.learning.sf_lsvi.simulator import Simulator
from verify.learning.sweeps.backends import Batch
from verify.output.stored import FORMAT
from verify.studies.bounds import BOUNDS
from verify.studies.rivals import RivalRun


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
    objective: str
    optimum: float
    bonus_sum: list[float] | None
    chain: list[Link]
    first_broken: str | None
    failures: list[dict[str, Any]]
    """The `run` and the `error` of each run that did not finish, and so has no entry in the other fields."""
    traces: list[RunTrace] = field(repr=False)
    _player: Player = field(repr=False, compare=False)
    _bounds: tuple[OwnBound, ...] = field(repr=False, compare=False)

    @property
    def _links(self) -> list[Link]:
        return self.chain

    def link(self, name: str) -> Link:
        links = {link.name: link for link in self._links}
        if name not in links:
            raise InvalidInput(f"the chain has no link {name!r}. It has: {', '.join(links) or 'none'}.")
        return links[name]

    def replay(self, violation: Violation) -> Episode:
        """Play the run again, and return the episode of the violation as a monitor would see it."""
        return self._player.replay(violation.seed, violation.run, violation.episode)

    def save_traces(self, path: str | os.PathLike[str]) -> None:
        """As .csv or .npz."""
        save_traces(self.traces, Path(path))

    def __repr__(self) -> str:
        outcome = f"mean regret {fmean(self.regret):.6g}" + f", {len(self.failures)} failed" * bool(self.failures)
        return f"{type(self).__name__}({self.learner}, {self.episodes:,} episodes: {outcome})"

    def to_json(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(plain, value))
            return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value

        # Every answer has the same fields. Those that a learner lacks are null.
        names = [item.name for item in fields(RegretResult) if item.repr]
        data = {name: plain(getattr(self, name, None)) for name in names}
        return {"format": FORMAT, **data, "chain": data["chain"] or None}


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
    assumed: list[Link]
    """What the proved lemmas assume of a run. It is empty unless the class is tabular, and reaches H."""
    sketches_valid: Link
    moment_errors: dict[str, list[float]]
    """The mean over seeds in the last episode, by moment: `with_bonuses` and `without_bonuses`."""

    @property
    def _links(self) -> list[Link]:
        return [*self.chain, *self.assumed]


def learned(player: Player, batch: Batch, own_bounds: Sequence[OwnBound] = ()) -> Learned:
    """SF-LSVI on the mean has its whole proof audited, and another learner as much of one as it shows."""
    task, known = player.world.task, _measured(player, batch)
    known |= {"_player": player, "_bounds": tuple(own_bounds)}
    auditor = Auditor(task, batch.traces, known["bounds"]["trivial"])
    own = [auditor.each_episode(monitor.name, "your lemma") for monitor in player.monitors]
    own += [auditor.regret_bound(bound.name, "regret ≤ yours", bound.values) for bound in own_bounds]
    if isinstance(player, Simulator) and not player.world.risk:
        return _audited(player, batch, known, own)
    chain = []
    if isinstance(player, OwnSimulator):
        inequality = "optimum ≤ its value" if player.world.risk else None
        names = [name for name in CHECKS if all(name in trace.tallies for trace in batch.traces)]
        chain = [auditor.each_episode(name, inequality) for name in names]
        chain += auditor.unrolling() if "decomposition" in names else []
    elif player.world.risk:
        known["notes"].append(f"{player.name} plans for the mean. Only its regret is that of {task.objective}.")
    return Learned(
        **known | (_of_rival(player.run) if isinstance(player, RivalSimulator) else {}), **_judged(chain + own)
    )


def _judged(chain: list[Link]) -> dict[str, Any]:
    return {"chain": chain, "first_broken": next((link.name for link in chain if link.status == "broken"), None)}


def _audited(simulator: Simulator, batch: Batch, known: dict[str, Any], own: list[Link]) -> RegretResult:
    experiment, plugins = simulator.world.task, simulator.plugins
    assumed = hypotheses(experiment, plugins.bonus)
    auditor = ProofAuditor(experiment, batch.traces, known["bounds"]["trivial"])
    lower, upper = experiment.bracket or (experiment.eluder_dimension,) * 2
    known["bounds"] |= {name: float(bound(experiment)) for name, bound in BOUNDS.items()}
    known["function_class"] = str(experiment.function_class or f"the tabular class [0, {experiment.ceiling}]")
    known |= {"radius_valid": bool(assumed["radius"].holds), "hypotheses": list(assumed.values())}
    return RegretResult(
        **known,
        pooling=experiment.pooling,
        widths=experiment.widths,
        bonus=plugins.bonus.name if plugins.bonus else "width",
        sfbc=assumed["SFBC"].holds,
        eluder_dimension={"lower": lower, "upper": upper},
        **_judged(auditor.chain(holds_targets=bool(assumed["completeness"].holds)) + own),
        assumed=auditor.assumed(),
        sketches_valid=auditor.each_episode("moments"),
        moment_errors=auditor.moment_errors(),
    )


def _measured(player: Player, batch: Batch) -> dict[str, Any]:
    """The fields of `Learned`, as they are for a learner of which we know nothing."""
    task, has_bonuses = player.world.task, all("bonus_sum" in trace.columns for trace in batch.traces)
    return {
        **dict.fromkeys(("function_class", "completeness_error")),
        "radius_valid": player.radius_valid,
        "objective": task.objective,
        "optimum": player.world.optimum,
        "bonus_sum": [trace.final("bonus_sum") for trace in batch.traces] if has_bonuses else None,
        "failures": [{"run": run, "error": error} for run, error in batch.failures.items()],
        "learner": player.name,
        "regret": [trace.final("regret") for trace in batch.traces],
        "late_regret": [trace.late_regret for trace in batch.traces],
        "beta": player.beta,
        "bounds": {"printed": None, "repaired": None, "trivial": player.episodes * player.world.gap},
        "learning_seconds": batch.seconds,
        "episodes": player.episodes,
        "horizon": task.mdp.horizon,
        "moments": getattr(task, "moments", None),
        "delta": float(task.delta),
        "compiled": player.compiled,
        "seed": batch.traces[0].seed,
        "hypotheses": [],
        "notes": [*task.mdp.notes, *dict.fromkeys(note for trace in batch.traces for note in trace.notes)],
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
        "radius_valid": bool(valid),
        "function_class": f"{run.laws}, with layers of {', '.join(str(len(layer)) for layer in run.layers)} tables",
        "completeness_error": error,
        "hypotheses": [
            Hypothesis("right means" if run.learner == "mean-only" else "DistBC", run.class_suits, distances),
            Hypothesis("radius", valid, radius),
        ],
    }
