"""Regret curves, drawn against the bounds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from verify.exhibits.model import Plot, Series
from verify.theories.mdps.model.planning import policy_gap
from verify.theories.sf_lsvi.bounds import BOUNDS
from verify.theories.sf_lsvi.experiment import Experiment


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


def regret_plot(experiment: Experiment, curves: Sequence[Series], gap: float | None = None) -> Plot:
    """The bounds are drawn at each length of run, with the radius and d held at the experiment's."""
    x, mdp = curves[0].x, experiment.mdp
    gap = float(policy_gap(mdp)) if gap is None else gap
    shorter = [replace(experiment, episodes=int(k)) for k in x]
    bounds = [
        Series(f"{name} bound", x, tuple(float(bound(run)) for run in shorter), "dashed")
        for name, bound in BOUNDS.items()
    ]
    worst = Series("worst policy", x, tuple(k * gap for k in x), "dashed")
    title = (
        f"Regret against the bounds: H = {mdp.horizon}, {len(mdp.pairs())} state-action pairs, {experiment.pooling}, "
        f"δ = {experiment.delta}, β = {float(experiment.beta):g}"
    )
    return Plot(title, "episodes", "regret", (*curves, *bounds, worst), log_x=True, log_y=True)
