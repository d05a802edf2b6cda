"""Statistical records. Their key figures notice a change in a learner that leaves every verdict standing."""

import hashlib
import json
from math import sqrt
from statistics import fmean, pstdev
from typing import Any

from verify.answers.figures import Figure
from verify.exhibits.explain import explain, key_figures
from verify.exhibits.model import Exhibit, Note, Plot, Series, Table
from verify.exhibits.regret import band, label_of, radius_of
from verify.exhibits.witnesses.sf_lsvi import setting
from verify.kernel.records import dump
from verify.kernel.rules import Context, Statement
from verify.studies.binomial import Binomial
from verify.studies.comparison import AllLearn, ShapesMislead
from verify.studies.contest import Contest
from verify.studies.experiment import Experiment
from verify.studies.guarantees import Guarantee, as_guarantee
from verify.studies.learners import AnyRun, LearnerBound
from verify.studies.rate import Rate
from verify.studies.rivals import LABELS, class_name
from verify.studies.tasks import rows

MAX_OUTCOMES_SHOWN = 16
STANDARD_ERRORS = 8


@explain.register
def _binomial(witness: Binomial, statement: Statement, context: Context) -> list[Exhibit]:
    guarantee, experiment = as_guarantee(statement), witness.experiment
    threshold = f"{min(float(guarantee.threshold(run)) for run in experiment.across_bracket()):,.7g}"
    runs = {label_of(experiment): witness.values}
    if control := witness.control:
        runs[f"control: {control.learner}{radius_of(control.applied_to(experiment))}"] = control.values
    results = tuple(
        (name, f"{min(values):,.7g} to {max(values):,.7g}", threshold, *_tally(witness, guarantee, values))
        for name, values in runs.items()
    )
    quantity = guarantee.quantity.replace("_", " ")
    columns = ("learner", quantity, "bound", "seeds that fail", "failure rate, 99% upper bound")
    return [
        *_dynamics(experiment),
        Table("The experiment", ("quantity", "value"), _setting(experiment)),
        *_power(witness, guarantee),
        Table("The runs", columns, results),
    ]


@key_figures.register
def _mean_over_seeds(witness: Binomial, statement: Statement) -> list[Figure]:
    """The tolerance leaves room for other seeds, and for another machine's rounding."""
    experiment = hashlib.sha256(json.dumps(_identity(witness.experiment)).encode()).hexdigest()[:6]
    mean, error = fmean(witness.values), pstdev(witness.values) / sqrt(len(witness.values))
    name = f"mean {as_guarantee(statement).quantity} in experiment {experiment}"
    return [Figure(name, float(f"{mean:.6g}"), float(f"{STANDARD_ERRORS * error + abs(mean) / 1000 + 1e-6:.2g}"))]


@explain.register
def _rate(witness: Rate, statement: Statement, context: Context) -> list[Exhibit]:
    idle = witness.worst(lambda rung: rung.control)
    lengths, seeds = tuple(idle), range(len(witness.rungs[0].values))
    worst = [witness.worst(lambda rung, run=run: rung.values[run]) for run in seeds]  # type: ignore[misc]
    learning = band(
        label_of(witness.rungs[0].experiment),
        [{"episodes": lengths, "regret": tuple(run.values())} for run in worst],
        "regret",
    )
    root = tuple(learning.y[0] * (K / lengths[0]) ** 0.5 for K in lengths)
    curves = (
        learning,
        Series(f"control: {LABELS.get(witness.control, 'it ignores its data')}", lengths, tuple(idle.values())),
        Series("√K", lengths, root, "dashed"),
    )
    return [Plot("The worst regret over the family", "episodes", "regret", curves, log_x=True, log_y=True)]


@explain.register
def _contest(witness: Contest, statement: Statement, context: Context) -> list[Exhibit]:
    assert isinstance(statement, AllLearn | ShapesMislead)
    rows = tuple(
        (
            LABELS[entrant.run.learner],
            class_name(entrant.run),
            f"{float(entrant.run.beta):,.4g}",
            f"{entrant.run.episodes:,}",
            f"control: should not {should}" if is_control else f"should {should}",
            f"{len(entrant.values) - failures} of {len(entrant.values)}",
        )
        for entrant, should, failures, is_control in witness.judge(statement)
    )
    return [Table("The runs that the checker judged", ("learner", "class", "β", "K", "test", "seeds that do"), rows)]


def _tally(witness: Binomial, guarantee: Guarantee, values: tuple[float, ...]) -> tuple[str, str]:
    from scipy.special import betaincinv

    failures, seeds = witness.failures(guarantee, values), len(values)
    upper = 1.0 if failures == seeds else float(betaincinv(failures + 1, seeds - failures, 0.99))
    return f"{failures} of {seeds}", f"{upper:.4f}"


def _identity(run: AnyRun) -> dict[str, Any]:
    """Baselines know a figure by a digest of this, so the order of its keys is fixed, and the default is left out."""
    data = {key: value for key, value in dump(run).items() if (key, value) != ("objective", "mean")}
    return {key: data[key] for key in ("mdp", "episodes", "moments", "ceiling") if key in data} | data


def _setting(run: AnyRun) -> tuple[tuple[str, str], ...]:
    if isinstance(run, Experiment) and run.is_for("mean"):
        return setting(run)
    return (
        ("objective", run.objective),
        ("horizon H, episodes K", f"{run.mdp.horizon}, {run.episodes:,}"),
        ("failure probability δ", str(run.delta)),
        ("radius β", "the learner's own" if run.beta is None else f"{float(run.beta):g}"),
    )


def _power(witness: Binomial, guarantee: Guarantee) -> list[Note]:
    """What a user's bound that no run broke could still have wrong."""
    if not isinstance(guarantee, LearnerBound) or witness.failures(guarantee, witness.values):
        return []
    bound, most = (
        min(float(guarantee.threshold(run)) for run in witness.experiment.across_bracket()),
        max(witness.values),
    )
    smaller = f"one {bound / most:,.3g} times smaller" if most > 0 else "any smaller one"
    return [
        Note(
            f"The largest value is {most:,.4g}, against a bound of {bound:,.4g}. These runs would pass {smaller} too, "
            "so an error of that size, such as a wrong constant or a missing logarithm, is beyond their power."
        )
    ]


def _dynamics(experiment: AnyRun) -> list[Table]:
    if sum(len(outcomes) for _, _, outcomes in rows(experiment.mdp)) > MAX_OUTCOMES_SHOWN:
        return []
    transitions = experiment.mdp.to_json()["transitions"]
    fields = ("step", "state", "action", "next", "probability", "reward", "done")
    columns = tuple(field for field in fields if any(field in row for row in transitions))
    return [Table("The MDP", columns, tuple(tuple(str(row.get(c, "")) for c in columns) for row in transitions))]
