"""What `verify.sweep` returns: a tidy table."""

import csv
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from verify.kernel.display import Displayed
from verify.learning.arena.traces import RunTrace
from verify.learning.sweeps.jobs import Job, JobResult
from verify.output.files import write_text
from verify.output.ownership import is_sweep_table, require_replaceable
from verify.output.stored import FORMAT

SETTING = ("learner", "mdp", "class", "moments", "radius", "beta", "delta", "episodes", "objective")
MEASURED = ("regret", "late_regret", "bonus_sum")
COLUMNS = (*SETTING, "seed", "run", "status", *MEASURED, "error")


@dataclass(frozen=True)
class SweepResult(Displayed):
    """One row a run, in the order of the grid. Timings stand apart, so that the rows are reproducible."""

    rows: list[dict[str, Any]]
    notes: list[str] = field(compare=False)
    seeds: int
    traces: list[RunTrace | None] = field(repr=False)
    cpu_seconds: list[float] = field(repr=False, compare=False)
    learning_seconds: float = field(compare=False)
    reused: int = field(compare=False)

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["status"] == "failed"]

    def __repr__(self) -> str:
        return f"SweepResult({len(self.rows):,} runs, {len(self.failures):,} failed)"

    def summary(self) -> list[dict[str, Any]]:
        """One row a setting. If a run failed there is no mean, since the survivors are no fair sample."""
        rows = []
        for first in range(0, len(self.rows), self.seeds):
            runs = self.rows[first : first + self.seeds]
            failed = sum(run["status"] == "failed" for run in runs)
            figures: tuple[float | None, ...] = (None,) * 4
            if not failed:
                figures = (*mean_interval([run["regret"] for run in runs]), fmean(run["late_regret"] for run in runs))
            measured = dict(zip(("regret", "low", "high", "late_regret"), figures, strict=True))
            rows.append({**{name: runs[0][name] for name in SETTING}, "runs": len(runs), "failed": failed, **measured})
        return rows

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """The table, which is also written to `path` if there is one."""
        text = io.StringIO()
        writer = csv.writer(text)
        has_objectives = any(row["objective"] != "mean" for row in self.rows)
        columns = [name for name in COLUMNS if name != "objective" or has_objectives]
        writer.writerow(["format", *columns])
        writer.writerows([FORMAT, *(_inert(row[name]) for name in columns)] for row in self.rows)
        if path is not None:
            require_replaceable(Path(path), is_sweep_table)
            write_text(Path(path), text.getvalue())
        return text.getvalue()

    def to_json(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("notes", "reused", "learning_seconds", "cpu_seconds")}
        return {"format": FORMAT, "rows": self.rows, "summary": self.summary(), "failed": len(self.failures), **own}


def table_row(setting: dict[str, Any], job: Job, result: JobResult) -> dict[str, Any]:
    measured: dict[str, float | None] = dict.fromkeys(MEASURED)
    if trace := result.trace:
        measured |= {name: trace.final(name) for name in MEASURED if name in trace.columns}
        measured["late_regret"] = trace.late_regret
    status = "ok" if trace else "failed"
    return {**setting, "seed": job.seed, "run": job.run, "status": status, **measured, "error": result.error}


def mean_interval(values: Sequence[float]) -> tuple[float, float | None, float | None]:
    """The mean, and the ends of Student's 99% interval for it. One value gives no interval."""
    from scipy.special import stdtrit

    centre, n = fmean(values), len(values)
    if n < 2:
        return centre, None, None
    half = float(stdtrit(n - 1, 0.995)) * stdev(values) / n**0.5
    return centre, centre - half, centre + half


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    if not isinstance(value, str):
        return value
    text = value.encode(errors="backslashreplace").decode()
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r", "\n")) else text
