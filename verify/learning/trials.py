"""Statistical trials of a guarantee. Their numbers of seeds are fixed before anything is simulated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from verify.core.mdp import MDP
from verify.evidence.base import Statement, about
from verify.evidence.experiment import Experiment
from verify.evidence.rules.binomial import Binomial, Control
from verify.evidence.statements.guarantees import Guarantee
from verify.evidence.tails import seeds_to_refute, seeds_to_support
from verify.exhibits.model import Plot
from verify.exhibits.regret import band, regret_plot
from verify.learning.replay import measured
from verify.learning.runs import Simulator, Trace


def try_to_support(statement: Statement, experiment: Experiment, seed: int) -> Iterator[Binomial | Plot]:
    """Enough seeds for a 99% bound at delta, beside a control that throws its data away."""
    guarantee, experiment = about(statement, Guarantee), _as_recorded(experiment)
    traces = _run(experiment, seed, seeds_to_support(experiment.delta))
    idle = _run(replace(experiment, learner="no-data"), seed, seeds_to_refute(experiment.delta))
    control = Control("no-data", experiment.beta, measured(guarantee, idle))
    yield Binomial(experiment, seed, measured(guarantee, traces), control)
    yield _plot(experiment, {"SF-LSVI": traces, "control, which ignores its data": idle})


def try_to_refute(
    statement: Statement, experiment: Experiment, seed: int, *, beside: Sequence[Experiment] = ()
) -> Iterator[Binomial | Plot]:
    """Enough seeds for the test at level 10^-6. The experiments `beside` it are only drawn, for contrast."""
    guarantee, experiment = about(statement, Guarantee), _as_recorded(experiment)
    seeds = seeds_to_refute(experiment.delta)
    runs = [_run(run, seed, seeds) for run in (experiment, *beside)]
    yield Binomial(experiment, seed, measured(guarantee, runs[0]))
    labels = (f"SF-LSVI, β = {float(run.beta):g}" for run in (experiment, *beside))
    yield _plot(experiment, dict(zip(labels, runs, strict=True)))


def _as_recorded(experiment: Experiment) -> Experiment:
    """Ties follow the order of the actions, so run the MDP as a certificate will read it back."""
    data = experiment.mdp.to_json()
    return replace(experiment, mdp=MDP(data["transitions"], data["horizon"], data["start"]))


def _run(experiment: Experiment, seed: int, seeds: int) -> list[Trace]:
    return Simulator(experiment).run(seed, seeds).traces


def _plot(experiment: Experiment, runs: dict[str, list[Trace]]) -> Plot:
    curves = [band(label, traces[0].episodes, [trace.regret for trace in traces]) for label, traces in runs.items()]
    return regret_plot(experiment, curves, logarithmic=True)
