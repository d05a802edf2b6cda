"""The answer of `verify sweep` as exhibits, for the terminal and for the page."""

from dataclasses import replace

from verify.exhibits.model import Exhibit, Note, Plot, Series, Table, notes
from verify.exhibits.regret import band
from verify.learning.sweeps.table import SweepResult
from verify.report.regret import FAILURES_LISTED, number

CURVES_A_PLOT = 6
PLOTS = 12


def _varying(result: SweepResult) -> list[str]:
    names = ("mdp", "objective", "class", "moments", "radius", "episodes")
    return ["learner", *(name for name in names if len({row[name] for row in result.rows} - {None}) > 1)]


def summary(result: SweepResult) -> list[Exhibit]:
    names = [name for name in _varying(result) if name != "radius"]
    rows = tuple(
        (
            *(str(row[name] or "") for name in names),
            number(row["beta"]),
            f"{row['failed']} of {row['runs']} failed" if row["failed"] else number(row["regret"]),
            "" if row["low"] is None else f"± {number(row['high'] - row['regret'])}",
            number(row["late_regret"]),
        )
        for row in result.summary()
    )
    goal = (
        "" if "objective" in names or result.rows[0]["objective"] == "mean" else f" for {result.rows[0]['objective']}"
    )
    title = f"Mean regret{goal} of {result.seeds} seeds, its 99% interval, and regret an episode in the last fifth"
    failures = [
        Note(f"Failed: {row['learner']} on {row['mdp']}, run {row['run']}: {row['error']}")
        for row in result.failures[:FAILURES_LISTED]
    ]
    counts = Note(f"{len(result.rows):,} runs: {len(result.failures):,} failed, {result.reused:,} came from the cache.")
    return [*notes(result.notes), Table(title, (*names, "β", "mean", "99%", "late"), rows), *failures, counts]


def plots(result: SweepResult) -> list[Exhibit]:
    curves, names = list[Series](), _varying(result)[1:]
    for i, row in enumerate(result.summary()):
        traces = result.traces[i * result.seeds : (i + 1) * result.seeds]
        if not row["failed"]:
            label = ", ".join([row["learner"], *(f"{name} {row[name]}" for name in names if row[name] is not None)])
            curve = band("", [trace.columns for trace in traces if trace], "regret")
            # Settings often give the same curve, and a solid line would hide the one below it.
            curves.append(replace(curve, label=label, style=("line", "dashed", "points")[len(curves) % 3]))
    title = "Regret (mean and range over seeds)"
    drawn = [
        Plot(title, "episodes", "regret", tuple(curves[first : first + CURVES_A_PLOT]), log_x=True, log_y=True)
        for first in range(0, len(curves), CURVES_A_PLOT)
    ]
    return [
        *drawn[:PLOTS],
        *[Note(f"Only the first {PLOTS * CURVES_A_PLOT} settings are drawn.")] * (len(drawn) > PLOTS),
    ]
