"""Running the experiment behind a statistical record again, for `verify check --replay`."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from verify.kernel.rules import Statement, Witness, about, require
from verify.learning.arena.traces import ASSUMED, LEVELS, RunTrace, level_column
from verify.learning.rivals.contests import contest
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.sf_lsvi.simulator import Simulator, is_compiled, work_per_episode
from verify.theories.sf_lsvi.bounds import bonus_count_bound, bonus_sum_bound, martingale_bound
from verify.theories.sf_lsvi.experiment import Experiment
from verify.theories.sf_lsvi.guarantees import Guarantee
from verify.theories.trials.binomial import Binomial
from verify.theories.trials.contest import Contest
from verify.theories.trials.rate import Rate, Rung
from verify.theories.trials.rivals import RivalRun

# A few minutes on one core.
MAX_REPLAY_WORK = 10**11
PLAIN_SLOWDOWN = 10**4
VECTOR_SPEEDUP = 8


def replay(statement: Statement, witness: Witness) -> Witness:
    """The record with every measured value measured again. Other witnesses hold none."""
    if isinstance(witness, Rate):
        _require_affordable((rung.experiment, len(rung.values) + 1) for rung in witness.rungs)
        return replace(witness, rungs=tuple(climb(r.experiment, witness.seed, len(r.values)) for r in witness.rungs))
    if isinstance(witness, Contest):
        entries = [(entrant.run, len(entrant.values)) for entrant in witness.entrants]
        _require_affordable(entries)
        return contest(entries, witness.seed)
    if not isinstance(witness, Binomial):
        return witness
    guarantee, experiment, control = about(statement, Guarantee), witness.experiment, witness.control
    _require_affordable([(experiment, len(witness.values) + (len(control.values) if control else 0))])

    def again(run: Experiment, values: tuple[float, ...]) -> tuple[float, ...]:
        return measured(guarantee, experiment, traces_of(run, witness.seed, len(values), needs_instruments(guarantee)))

    if control:
        control = replace(control, values=again(control.applied_to(experiment), control.values))
    return replace(witness, values=again(experiment, witness.values), control=control)


def needs_instruments(guarantee: Guarantee) -> bool:
    return guarantee.quantity not in ("regret", "bonus_sum")


def traces_of(experiment: Experiment, seed: int, seeds: int, instrumented: bool) -> list[RunTrace]:
    return Simulator(experiment, instrumented=instrumented).run(seed, seeds).traces


def measured(guarantee: Guarantee, experiment: Experiment, traces: Iterable[RunTrace]) -> tuple[float, ...]:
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
    return tuple(trace.final(quantity) for trace in traces)


def _excesses(trace: RunTrace, checks: Iterable[str]) -> list[float]:
    return [reading.excess for check in checks if (reading := trace.tallies[check].tightest)]


def climb(experiment: Experiment, seed: int, seeds: int) -> Rung:
    """The regret of SF-LSVI and of its control, in one experiment of a rate."""
    learning = tuple(trace.final("regret") for trace in traces_of(experiment, seed, seeds, False))
    (idle,) = traces_of(replace(experiment, learner="no-data"), seed, 1, False)
    return Rung(experiment, learning, idle.final("regret"))


def _require_affordable(runs: Iterable[tuple[Experiment | RivalRun, int]]) -> None:
    def cost(run: Experiment | RivalRun) -> int:
        if isinstance(run, RivalRun):
            return RivalSimulator(run).work_per_episode // VECTOR_SPEEDUP + run.mdp.horizon
        return work_per_episode(run) * (1 if is_compiled(run) else PLAIN_SLOWDOWN)

    work = sum(seeds * run.episodes * cost(run) for run, seeds in runs)
    require(work <= MAX_REPLAY_WORK, f"the replay needs {work:.1e} backups; the limit is {MAX_REPLAY_WORK:.0e}.")
