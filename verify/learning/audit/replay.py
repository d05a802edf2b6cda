"""Running the experiment behind a statistical record again, for `verify check --replay`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Statement, Witness, require
from verify.learning.arena.returns import Returns
from verify.learning.arena.traces import ASSUMED, LEVELS, RunTrace, level_column
from verify.learning.audit.contests import contest
from verify.learning.audit.lineup import Record, player_of
from verify.learning.risk import cvar_ucbvi
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.sf_lsvi.design import design
from verify.learning.sf_lsvi.simulator import is_compiled, work_per_episode
from verify.learning.sweeps.backends import run_seeds
from verify.studies.binomial import Binomial
from verify.studies.bounds import bonus_count_bound, bonus_sum_bound, martingale_bound
from verify.studies.contest import Contest
from verify.studies.experiment import Experiment
from verify.studies.guarantees import Guarantee, as_guarantee
from verify.studies.learners import AnyRun, LearnerRun, without_data
from verify.studies.rate import Rate, Rung
from verify.studies.rivals import RivalRun
from verify.studies.tasks import backups_per_episode

# A few minutes on one core.
MAX_REPLAY_WORK = 10**11
PLAIN_SLOWDOWN = 10**4
OWN_SLOWDOWN = 100
VECTOR_SPEEDUP = 8


def replay(statement: Statement, witness: Witness, learners: Mapping[str, Any] | None = None) -> Witness:
    """The record with every measured value measured again. Other witnesses hold none.

    A record only names a user's learner, whose code must be among `learners`.
    """

    def playable(run: AnyRun) -> AnyRun:
        if isinstance(run, Experiment):
            return run
        if run.learner == cvar_ucbvi.NAME:
            require(
                run.radius != "valid" or run.beta == cvar_ucbvi.valid_radius(run), "its radius is not the valid one."
            )
            return run
        require(run.radius != "valid" or run.beta is None, "it records a radius that was left to the learner.")
        return replace(run, learner=(learners or {}).get(run.learner, run.learner))

    if isinstance(witness, Rate):
        _require_affordable((rung.experiment, len(rung.values) + 1) for rung in witness.rungs)
        rungs = (climb(playable(r.experiment), witness.seed, len(r.values), witness.control) for r in witness.rungs)
        return replace(witness, rungs=tuple(rungs))
    if isinstance(witness, Contest):
        entries = [(entrant.run, len(entrant.values)) for entrant in witness.entrants]
        _require_affordable(entries)
        return contest(entries, witness.seed)
    if not isinstance(witness, Binomial):
        return witness
    guarantee, experiment, control = as_guarantee(statement), playable(witness.experiment), witness.control
    _require_affordable([(experiment, len(witness.values) + (len(control.values) if control else 0))])

    def again(run: AnyRun, values: tuple[float, ...]) -> tuple[float, ...]:
        return measured(
            guarantee, experiment, traces_of(run, witness.seed, len(values), needs_instruments(guarantee, run))
        )

    if control:
        control = replace(control, values=again(control.applied_to(experiment), control.values))
    return replace(witness, values=again(experiment, witness.values), control=control)


def needs_instruments(guarantee: Guarantee, run: AnyRun) -> bool:
    return guarantee.quantity not in (("regret", "bonus_sum") if isinstance(run, Experiment) else ("regret",))


def traces_of(run: AnyRun, seed: int, seeds: int, instrumented: bool) -> list[RunTrace]:
    """Played now, whatever was played before."""
    return run_seeds(player_of(run, instrumented=instrumented), seed, seeds).traces


def measured(guarantee: Guarantee, experiment: Any, traces: list[RunTrace]) -> tuple[float, ...]:
    """The guarantee's quantity in each run."""
    quantity = guarantee.quantity
    if quantity == "bonus_share":
        limits = {level_column(level): bonus_count_bound(experiment, Fraction(level)) for level in LEVELS}
        bounds = {
            name: float(limit) for name, limit in (limits | {"bonus_sum": bonus_sum_bound(experiment)}).items() if limit
        }
        return tuple(max(trace.final(name) / bound for name, bound in bounds.items()) for trace in traces)
    if quantity == "hypotheses_excess":
        azuma = float(martingale_bound(experiment))
        return tuple(max(trace.final("martingale") - azuma, *_excesses(trace, ASSUMED)) for trace in traces)
    if (check := quantity.removesuffix("_excess")) != quantity:
        return tuple(excess for trace in traces for excess in _excesses(trace, [check]))
    if any(quantity not in trace.columns for trace in traces):
        raise InvalidInput(
            f"the runs of {experiment.learner} record no {quantity}. {' '.join(traces[0].notes)}".strip()
        )
    return tuple(trace.final(quantity) for trace in traces)


def _excesses(trace: RunTrace, checks: Iterable[str]) -> list[float]:
    return [reading.excess for check in checks if (reading := trace.tallies[check].tightest)]


def climb(run: AnyRun, seed: int, seeds: int, control: str = "no-data") -> Rung:
    """The regret of a learner and of its control, in one experiment of a rate."""
    learning = tuple(trace.final("regret") for trace in traces_of(run, seed, seeds, False))
    other = without_data(run)
    if control == "sf-lsvi":
        other = design(run.mdp, run.episodes, objective=run.objective, delta=run.delta, moments=1)
    elif control == cvar_ucbvi.NAME:
        other = LearnerRun(
            run.mdp, run.episodes, run.delta, control, "valid", cvar_ucbvi.valid_radius(run), objective=run.objective
        )
    return Rung(run, learning, traces_of(other, seed, 1, False)[0].final("regret"))


def _require_affordable(runs: Iterable[tuple[Record, int]]) -> None:
    def cost(run: Record) -> int:
        if isinstance(run, RivalRun):
            return RivalSimulator(run).work_per_episode // VECTOR_SPEEDUP + run.mdp.horizon
        if isinstance(run, Experiment):
            return work_per_episode(run) * (1 if is_compiled(run) else PLAIN_SLOWDOWN)
        is_built_in = run.learner == cvar_ucbvi.NAME
        return backups_per_episode(run.mdp) * (len(Returns(run.mdp).counts) if is_built_in else OWN_SLOWDOWN)

    work = sum(seeds * run.episodes * cost(run) for run, seeds in runs)
    require(work <= MAX_REPLAY_WORK, f"the replay needs {work:.1e} backups; the limit is {MAX_REPLAY_WORK:.0e}.")
