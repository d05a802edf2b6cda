"""Running the experiment behind a statistical record again, for `verify check --replay`."""

from dataclasses import replace

from verify.evidence.base import Statement, Witness, about, require
from verify.evidence.experiment import Experiment, backups_per_episode
from verify.evidence.rules.binomial import Binomial
from verify.evidence.statements.guarantees import Guarantee
from verify.learning.runs import Simulator, Trace

# Backups times moments: a few minutes on one core.
MAX_REPLAY_WORK = 10**11


def replay(statement: Statement, witness: Witness) -> Witness:
    """The record with every measured value measured again. Other witnesses hold none."""
    if not isinstance(witness, Binomial):
        return witness
    guarantee, experiment, control = about(statement, Guarantee), witness.experiment, witness.control
    runs = len(witness.values) + (len(control.values) if control else 0)
    work = runs * experiment.episodes * backups_per_episode(experiment.mdp) * experiment.moments
    require(work <= MAX_REPLAY_WORK, f"the replay needs {work:.1e} backups; the limit is {MAX_REPLAY_WORK:.0e}.")

    def again(run: Experiment, values: tuple[float, ...]) -> tuple[float, ...]:
        return measured(guarantee, Simulator(run).run(witness.seed, len(values)).traces)

    if control:
        control = replace(control, values=again(control.applied_to(experiment), control.values))
    return replace(witness, values=again(experiment, witness.values), control=control)


def measured(guarantee: Guarantee, traces: list[Trace]) -> tuple[float, ...]:
    """The guarantee's quantity at the end of each run."""
    return tuple(getattr(trace, guarantee.quantity)[-1] for trace in traces)
