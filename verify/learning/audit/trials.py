"""Statistical trials of a guarantee. Their numbers of seeds are fixed before anything is simulated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import count

from verify.answers.figures import Figure
from verify.exhibits.model import Plot
from verify.exhibits.regret import band, regret_plot
from verify.kernel.errors import InvalidInput
from verify.kernel.notes import GaveUp, Searched
from verify.kernel.rules import Statement, about
from verify.learning.arena.traces import ASSUMED, RunTrace
from verify.learning.audit.replay import climb, measured, needs_instruments, traces_of
from verify.learning.sf_lsvi.premises import witness_for
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sf_lsvi.experiment import Experiment
from verify.theories.sf_lsvi.guarantees import Guarantee, StepHolds
from verify.theories.trials.binomial import MAX_SEEDS, Binomial, Control
from verify.theories.trials.rate import Rate
from verify.theories.trials.tails import shows_rate_above, shows_rate_within

# The control of a step of the proof keeps learning, with a radius that is far too small.
SMALL_RADIUS = Fraction(1, 10**6)
SEEDS_FOR_A_RATE = 8

# Claims about different steps of one proof read the same runs.
_run = lru_cache(maxsize=32)(traces_of)


def try_to_support(
    statement: Statement, experiment: Experiment, seed: int, *, plot: bool = True
) -> Iterator[Binomial | Plot]:
    """Enough seeds for a 99% bound at delta, and for a refutation, beside a control that ought to fail."""
    guarantee, experiment = about(statement, Guarantee), _as_recorded(experiment)
    if unmet := guarantee.unmet(experiment):
        raise InvalidInput(f"the experiment does not meet a hypothesis: {unmet}.")
    if experiment.delta * MAX_SEEDS < 5 or (1 - experiment.delta) * MAX_SEEDS < 50:
        raise InvalidInput(f"delta is {experiment.delta}; a trial needs it between 1/200 and 19/20.")
    premises = tuple(map(witness_for, guarantee.premises(experiment)))
    fewest = seeds_to_refute(experiment.delta)
    seeds = max(seeds_to_support(experiment.delta), fewest)
    if isinstance(guarantee, StepHolds):  # luck may save this control, so it gets more seeds
        weakened, control_seeds = replace(experiment, beta=SMALL_RADIUS), max(seeds, 3 * fewest)
    else:
        weakened, control_seeds = replace(experiment, learner="no-data"), fewest
    traces = _run(experiment, seed, seeds, needs_instruments(guarantee))
    failing = _run(weakened, seed, control_seeds, needs_instruments(guarantee))
    control = Control(weakened.learner, weakened.beta, measured(guarantee, experiment, failing))
    yield Binomial(experiment, seed, measured(guarantee, experiment, traces), control, premises)
    if plot and guarantee.quantity == "regret":
        yield _plot(experiment, {"SF-LSVI": traces, "control, which ignores its data": failing})


def try_to_refute(
    statement: Statement, experiment: Experiment, seed: int, *, beside: Sequence[Experiment] = ()
) -> Iterator[Binomial | Plot]:
    """Enough seeds for the test at level 10^-6. The experiments `beside` it are only drawn, for contrast."""
    guarantee, experiment = about(statement, Guarantee), _as_recorded(experiment)
    premises = tuple(map(witness_for, guarantee.premises(experiment)))
    traces = _run(experiment, seed, seeds_to_refute(experiment.delta), needs_instruments(guarantee))
    yield Binomial(experiment, seed, measured(guarantee, experiment, traces), None, premises)
    runs = [(experiment, traces), *((run, _run(run, seed, 2, False)) for run in beside)]
    yield _plot(experiment, {f"SF-LSVI, β = {float(run.beta):g}": traces for run, traces in runs})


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


def fit_rate(experiments: Iterable[Experiment], seed: int) -> Iterator[Rate | Figure]:
    rate = Rate(seed, tuple(climb(_as_recorded(experiment), seed, SEEDS_FOR_A_RATE) for experiment in experiments))
    yield rate
    yield Figure("mean fitted exponent", round(sum(rate.exponents()) / SEEDS_FOR_A_RATE, 3), 0.03)


def _as_recorded(experiment: Experiment) -> Experiment:
    """Ties follow the order of the actions, so run the MDP as a certificate will read it back."""
    data = experiment.mdp.to_json()
    return replace(experiment, mdp=MDP(data["transitions"], data["horizon"], data["start"]))


def _plot(experiment: Experiment, runs: dict[str, list[RunTrace]]) -> Plot:
    curves = [band(label, [trace.columns for trace in traces], "regret") for label, traces in runs.items()]
    return regret_plot(experiment, curves)


def seeds_to_refute(delta: Fraction) -> int:
    """The fewest seeds that can refute a statement, if all of them fail."""
    return next(n for n in count(1) if shows_rate_above(n, n, delta))


def seeds_to_support(delta: Fraction) -> int:
    """The fewest seeds that can support a statement, if none of them fails."""
    return next(n for n in count(1) if shows_rate_within(0, n, delta))
