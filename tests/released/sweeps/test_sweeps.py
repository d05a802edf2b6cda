"""The first release wrote the files beside this one, by the same two calls."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import verify
from verify.learning.sweeps.store import read_run

HERE = Path(__file__).parent


def sweep(**options):
    return verify.sweep("two-state", 12, learner=["sf-lsvi", "o-disco"], beta=1, **{"seeds": 1} | options)


def audit(**options):
    return verify.regret("hard", 5, beta=0.01, moments=1, seeds=1, **options)


@pytest.fixture
def cache(tmp_path):
    return shutil.copytree(HERE / "cells", tmp_path / "cells")


def test_released_runs_are_computed_again_and_left_in_place(cache):
    result = sweep(cache=cache)
    assert (result.reused, sweep(cache=cache).reused) == (0, 2)
    assert result.notes[-1].startswith("3 of the runs")
    assert all((cache / file.name).read_bytes() == file.read_bytes() for file in (HERE / "cells").iterdir())


def test_released_runs_are_read_whole_and_are_what_we_compute():
    kept = [read_run(file).trace for file in (HERE / "cells").iterdir()]
    for new in sweep().traces + audit().traces:
        # Processors may round differently.
        columns = {name: pytest.approx(column, abs=1e-9) for name, column in new.columns.items()}
        (old,) = [trace for trace in kept if trace.columns == columns]
        assert [(t.failures, t.first) for t in old.tallies.values()] == [
            (t.failures, pytest.approx(t.first)) for t in map(new.tallies.get, old.tallies)
        ]


def test_released_tables_are_what_we_write(tmp_path):
    audit().save_traces(tmp_path / "traces.csv")
    sweep().to_csv(tmp_path / "sweep.csv")
    for name in ("traces.csv", "sweep.csv"):
        old, new = (pd.read_csv(folder / name).drop(columns="format") for folder in (HERE, tmp_path))
        pd.testing.assert_frame_equal(old, new)
