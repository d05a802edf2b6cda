"""Statistical trials of a guarantee. Their numbers of seeds are fixed before anything is simulated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count

from verify.answers.figures import Figure
from verify.answers.notes import GaveUp, Searched
from verify.exhibits.model import Plot
from verify.exhibits.regret import band, bound_curve, label_of, radius_of, regret_plot
from verify.kernel.errors import InvalidInput
from verify.kernel.records import load
from verify.kernel.rules import Statement, about
from verify.learning.arena.traces import ASSUMED, RunTrace
from verify.learning.arena.world import World
from verify.learning.audit.bounds import OwnBound
from verify.learning.audit.contests import played
from verify.learning.audit.replay import climb, measured, needs_instruments
from verify.learning.sf_lsvi.premises import witness_for
from verify.studies.binomial import MAX_SEEDS, Binomial, Control
from verify.studies.experiment import Experiment
from verify.studies.guarantees import Guarantee, StepHolds, as_guarantee
from verify.studies.learners import AnyRun, LearnerBound, without_data
from verify.studies.rate import Rate
from verify.studies.tails import shows_rate_above, shows_rate_within
from verify.theories.mdps.model.mdp import MDP

# The control of a step of the proof keeps learning, with a radius that is far too small.
SMALL_RADIUS = Fraction(1, 10**6)
SEEDS_FOR_A_RATE = 8


def try_to_support(
    statement: Statement, experiment: AnyRun, seed: int, *, plot: bool = True
) -> Iterator[Binomial | Plot]:
    """Enough seeds for a 99% bound at delta, and for a refutation, beside a control that ought to fail."""
    guarantee, experiment = as_guarantee(statement), _as_recorded(experiment)
    _require_met(guarantee, experiment)
    if experiment.delta * MAX_SEEDS < 5 or (1 - experiment.delta) * MAX_SEEDS < 50:
        raise InvalidInput(f"delta is {experiment.delta}; a trial needs it between 1/200 and 19/20.")
    premises = tuple(map(witness_for, guarantee.premises(experiment)))
    fewest = seeds_to_refute(experiment.delta)
    seeds = max(seeds_to_support(experiment.delta), fewest)
    if isinstance(guarantee, StepHolds):  # luck may save this control, so it gets more seeds
        weakened, control_seeds = replace(experiment, beta=SMALL_RADIUS), max(seeds, 3 * fewest)
    else:
        weakened, control_seeds = without_data(experiment), fewest
    traces = _run(experiment, seed, seeds, needs_instruments(guarantee, experiment))
    failing = _run(weakened, seed, control_seeds, needs_instruments(guarantee, experiment))
    control = Control(
        "sf-lsvi" if weakened.learns else "no-data",
        weakened.beta or Fraction(0),
        measured(guarantee, experiment, failing),
    )
    yield Binomial(experiment, seed, measured(guarantee, experiment, traces), control, premises)
    if plot and guarantee.quantity == "regret":
        yield _plot(guarantee, experiment, {label_of(experiment): traces, "control, which ignores its data": failing})


def try_to_refute(
    statement: Statement, experiment: AnyRun, seed: int, *, beside: Sequence[AnyRun] = ()
) -> Iterator[Binomial | Plot]:
    """Enough seeds for the test at level 10^-6. The experiments `beside` it are only drawn, for contrast."""
    guarantee, experiment = as_guarantee(statement), _as_recorded(experiment)
    premises = tuple(map(witness_for, guarantee.premises(experiment)))
    traces = _run(experiment, seed, seeds_to_refute(experiment.delta), needs_instruments(guarantee, experiment))
    yield Binomial(experiment, seed, measured(guarantee, experiment, traces), None, premises)
    runs = [(experiment, traces), *((run, _run(run, seed, 2, False)) for run in beside)]
    yield _plot(guarantee, experiment, {label_of(run) + radius_of(run): traces for run, traces in runs})


def follows_from_coverage(
    statement: Statement, experiments: Iterable[Experiment], seed: int, seeds: int
) -> Searched | GaveUp:
    """Whatever the radius, the step must hold in each episode whose confidence sets hold. Small radii test that."""
    step = about(statement, StepHolds).step
    traces = [trace for experiment in experiments for trace in _run(experiment, seed, seeds, True)]
    checks = ASSUMED if step == "hypotheses" else (step,)
    for trace in traces:
        if any(trace.tallies[check].failures_while_covered for check in checks):
            raise AssertionError(f"{step} fails in run {trace.run} of seed {seed} while the confidence sets hold")
    covered = sum(int(trace.final("episodes")) - trace.tallies["coverage"].failures for trace in traces)
    failures = sum(max(trace.tallies[check].failures for check in checks) for trace in traces)
    least = "at least " if len(checks) > 1 else ""
    text = (
        f"with small radii, it held in all {covered:,} episodes whose sets held, "
        f"and failed in {least}{failures:,} of the rest"
    )
    return Searched(covered, text) if failures else GaveUp("no radius was small enough to make the step fail at all")


def fit_rate(experiments: Iterable[AnyRun], seed: int, *, is_linear: bool = False) -> Iterator[Rate | Figure]:
    """Without data regret is linear too. So where it `is_linear`, the control is a learner for the objective."""
    runs, control = list(map(_as_recorded, experiments)), "no-data"
    if is_linear and runs:
        control = "cvar-ucbvi" if runs[0].goal.kind == "cvar" else "sf-lsvi"
    rungs = tuple(climb(run, seed, SEEDS_FOR_A_RATE, control) for run in runs)
    yield (rate := load(Rate, {"seed": seed, "rungs": rungs, "control": control}))
    yield Figure("mean fitted exponent", round(sum(rate.exponents()) / SEEDS_FOR_A_RATE, 3), 0.03)


def _require_met(guarantee: Guarantee, run: AnyRun) -> None:
    """Before anything is simulated."""
    if unmet := guarantee.unmet(run):
        raise InvalidInput(f"the experiment does not meet a hypothesis: {unmet}.")
    if isinstance(guarantee, LearnerBound):
        OwnBound.on(guarantee.formula, run)


def _run(run: AnyRun, seed: int, seeds: int, instrumented: bool) -> list[RunTrace]:
    """Claims about different steps of one proof read the same runs."""
    return [job.trace for job in played(run, seed, seeds, instrumented) if job.trace]


def _as_recorded(experiment: AnyRun) -> AnyRun:
    """Ties follow the order of the actions, so run the MDP as a certificate will read it back."""
    data = experiment.mdp.to_json()
    return replace(experiment, mdp=MDP(data["transitions"], data["horizon"], data["start"]))


def _plot(guarantee: Guarantee, run: AnyRun, runs: dict[str, list[RunTrace]]) -> Plot:
    curves = [band(label, [trace.columns for trace in traces], "regret") for label, traces in runs.items()]
    if isinstance(guarantee, LearnerBound) and guarantee.on == "regret":
        curves.append(bound_curve("the bound", lambda task: float(guarantee.threshold(task)), run, curves[0].x))
    return regret_plot(run, curves, None if run.is_for("mean") else World(run).gap)


def seeds_to_refute(delta: Fraction) -> int:
    """The fewest seeds that can refute a statement, if all of them fail."""
    return next(n for n in count(1) if shows_rate_above(n, n, delta))


def seeds_to_support(delta: Fraction) -> int:
    """The fewest seeds that can support a statement, if none of them fails."""
    return next(n for n in count(1) if shows_rate_within(0, n, delta))
