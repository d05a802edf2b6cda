"""Regret curves, drawn against the bounds."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import Any

from verify.exhibits.model import Plot, Series
from verify.kernel.errors import InvalidInput
from verify.studies.bounds import BOUNDS
from verify.studies.experiment import Experiment
from verify.studies.learners import AnyRun
from verify.studies.rivals import ENTROPIC_LABEL, LABELS, RivalRun
from verify.studies.tasks import Task, policy_gap


def band(label: str, runs: Sequence[Mapping[str, Sequence[float]]], name: str) -> Series:
    """The mean of one column of the runs' traces, inside its least and greatest values."""
    columns, episodes = list(zip(*(run[name] for run in runs), strict=True)), runs[0]["episodes"]
    return Series(
        f"{label} (mean and range of {len(runs)} seeds)" if len(runs) > 1 else label,
        tuple(episodes),
        tuple(fmean(column) for column in columns),
        low=tuple(min(column) for column in columns),
        high=tuple(max(column) for column in columns),
    )


def label_of(run: AnyRun | RivalRun) -> str:
    if isinstance(run, Experiment) and run.goal.kind == "entropic":
        return ENTROPIC_LABEL
    return LABELS.get(run.learner, str(run.learner))


def radius_of(run: AnyRun | RivalRun) -> str:
    return "" if run.beta is None else f", β = {float(run.beta):g}"


def bound_curve(label: str, bound: Callable[[Any], float], task: Task, lengths: Sequence[float]) -> Series:
    """At each length of run for which it has a value, with the radius and d held at the task's."""
    points = {}
    for episodes in lengths:
        with suppress(InvalidInput, ArithmeticError):
            points[episodes] = bound(replace(task, episodes=int(episodes)))
    return Series(label, tuple(points), tuple(points.values()), "dashed")


def regret_plot(run: AnyRun | RivalRun, curves: Sequence[Series], gap: float | None = None) -> Plot:
    """With the worst policy, which loses `gap` an episode; and for SF-LSVI on the mean, with its two bounds."""
    x, mdp = curves[0].x, run.mdp
    gap = float(policy_gap(mdp)) if gap is None else gap
    worst, bounds = Series("worst policy", x, tuple(k * gap for k in x), "dashed"), []
    sizes = f"H = {mdp.horizon}, {len(mdp.pairs())} state-action pairs"
    title = f"Regret for {'the mean' if run.is_for('mean') else run.objective}: {sizes}"
    if isinstance(run, Experiment) and run.is_for("mean"):
        shorter = [replace(run, episodes=int(k)) for k in x]
        bounds = [
            Series(f"{name} bound", x, tuple(float(bound(one)) for one in shorter), "dashed")
            for name, bound in BOUNDS.items()
        ]
        title = f"Regret against the bounds: {sizes}, {run.pooling}"
    title += f", δ = {run.delta}{radius_of(run)}"
    return Plot(title, "episodes", "regret", (*curves, *bounds, worst), log_x=True, log_y=True)
