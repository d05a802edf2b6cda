import csv
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from joblib import parallel_config

import verify
from verify.learning.sweeps import store

OWN = """
import os, pathlib, signal, numpy as np, verify
from sweep_neighbour import guess
FLAG = pathlib.Path(__file__).with_suffix(".flag")

@verify.learner
class Random:
    def __init__(self, task):
        self.task = task
        if task.beta == 2 and task.rng.random() < 0.5:
            raise ValueError("=unlucky")
        if task.beta == 3 or (task.beta == 4 and not FLAG.exists()):
            FLAG.touch()
            os.kill(os.getpid(), signal.SIGKILL)
    def policy(self):
        return guess(self.task)
    def observe(self, *seen):
        pass
"""
NEIGHBOUR = "def guess(task):\n    return task.rng.integers(task.A, size=(task.H, task.S))\n"
GRID = {"learner": ["sf-lsvi", "o-disco", "Random"], "function_class": ["complete", "no-truth"], "seeds": 3}


@pytest.fixture
def own(tmp_path):
    (tmp_path / "sweep_neighbour.py").write_text(NEIGHBOUR)
    (tmp_path / "own.py").write_text(OWN)
    yield tmp_path / "own.py"
    sys.modules.pop("sweep_neighbour", None)


def small(**options):
    return verify.sweep("two-state", **{"episodes": 30, "learner": "Random", "seeds": 4, "workers": 1} | options)


@pytest.mark.slow
def test_the_table_is_that_of_regret_for_any_local_back_end(own):
    alone = small(**GRID, episodes=[20, 50], load=own)
    assert len(alone.rows) == 4 * 2 * 3
    assert small(**GRID, episodes=[20, 50], load=own, workers=2).to_csv() == alone.to_csv()
    with parallel_config("threading", n_jobs=3):
        assert small(**GRID, episodes=[20, 50], load=own, workers=None) == alone
    assert [row["regret"] for row in alone.rows[3:6]] == verify.regret("two-state", 50, seeds=3).regret


def test_a_failed_cell_is_reported_and_leaves_no_mean(own):
    result = small(load=own, beta=[1, 2], seeds=8)
    good, bad = result.summary()
    assert (len(result.rows), good["failed"], bad["regret"]) == (16, 0, None)
    assert 0 < bad["failed"] == len(result.failures) < 8
    assert "=unlucky" in result.failures[0]["error"]


def test_a_killed_worker_loses_nothing_and_a_deadly_cell_fails(own):
    result = small(load=own, beta=[4, 3], seeds=1, workers=2)
    assert [row["status"] for row in result.rows] == ["ok", "failed"]
    assert result.rows[0]["regret"] == small(load=own, seeds=1).rows[0]["regret"]


def test_only_unchanged_and_undamaged_cells_are_reused(tmp_path, monkeypatch):
    options = {"learner": "sf-lsvi", "cache": tmp_path / "cells"}
    first = small(**options)
    file = next(options["cache"].glob("*.json"))
    assert json.loads(file.read_text())["format"] == 1
    file.write_text(file.read_text().replace('"regret": [', '"regret": [7, '))
    again = small(**options)
    assert (again, again.reused) == (first, 3)
    for change in ({"seed": 1}, {"episodes": 31}, {"beta": 1}, {"moments": 3}, {"delta": 0.2}, {"horizon": 2}):
        assert small(**options, **change).reused == 0
    monkeypatch.setattr(store, "code_version", lambda: "next")
    other = small(**options)
    assert (other.reused, "other settings, data or versions" in other.notes[0]) == (0, True)


def test_a_learner_that_reads_a_file_starts_again_and_says_so(tmp_path, capsys):
    class Configured:
        def __init__(self, task):
            self.actions = [[int((tmp_path / "action").read_text())]] * task.H

        def policy(self):
            return self.actions

        def observe(self, *seen):
            pass

    rows = [{"state": 0, "action": a, "next": 0, "probability": 1, "reward": 1 - a} for a in (0, 1)]
    for action, regret in ((0, 0), (1, 40)):
        (tmp_path / "action").write_text(str(action))
        result = verify.sweep(rows, 20, horizon=2, learner=Configured, seeds=1, workers=1, cache=tmp_path / "cells")
        assert (result.rows[0]["regret"], result.reused) == (regret, 0)
        assert "cannot know" in result.notes[-1]
        assert "cannot know" in capsys.readouterr().err


def test_a_cached_audit_is_the_same_audit(tmp_path):
    first, again = (verify.regret("hard", 50, beta=0.01, cache=tmp_path) for _ in range(2))
    assert (again.chain, again.traces, again.learning_seconds) == (first.chain, first.traces, 0)


@pytest.mark.slow
def test_a_killed_sweep_resumes_and_opens_no_socket(tmp_path):
    options = {"episodes": 300_000, "learner": "sf-lsvi", "seeds": 12, "cache": str(tmp_path / "cells")}
    code = (
        "import os, sys; sys.addaudithook(lambda event, _: event == 'socket.__new__' and os._exit(3));"
        f"import verify; verify.sweep('two-state', workers=1, **{options!r})"
    )
    child = subprocess.Popen([sys.executable, "-c", code])
    while child.poll() is None and len(list((tmp_path / "cells").glob("*.json"))) < 2:
        time.sleep(0.005)
    child.kill()
    assert child.wait() == -9
    kept, resumed = len(list((tmp_path / "cells").glob("*.json"))), small(**options)
    assert 2 <= resumed.reused == kept < 12
    assert resumed == small(**options | {"cache": None})


@pytest.fixture
def _dask_thread_ends():
    """Dask keeps a thread for ever, after which no test could fork a worker."""
    from distributed import utils

    yield
    utils._offload_executor.shutdown()
    utils._offload_executor = ThreadPoolExecutor(1)


@pytest.mark.usefixtures("_dask_thread_ends")
@pytest.mark.slow
def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(own):
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        remote = small(**GRID, beta=4, load=own, workers=None, scheduler=cluster.scheduler_address)
    assert own.with_suffix(".flag").exists()
    assert not remote.failures
    assert remote.to_csv() == small(**GRID, beta=4, load=own).to_csv()


@pytest.mark.slow
@pytest.mark.usefixtures("_dask_thread_ends")
def test_on_a_cluster_only_the_deadly_run_fails(own):
    import dask
    from distributed import LocalCluster

    with (
        dask.config.set(
            {"distributed.scheduler.allowed-failures": 0, "distributed.scheduler.worker-saturation": "inf"}
        ),
        LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
    ):
        result = small(beta=[1, 3, 5, 6], seeds=1, load=own, workers=None, scheduler=cluster.scheduler_address)
    assert [row["status"] for row in result.rows] == ["ok", "failed", "ok", "ok"]


@pytest.mark.slow
@pytest.mark.usefixtures("_dask_thread_ends")
def test_a_cluster_stops_the_runs_of_a_killed_sweep(own):
    from distributed import Client, LocalCluster

    def wait_for(client, busy):
        deadline = time.monotonic() + 60
        while any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values()) != busy:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        options = [
            "--episodes=10000000",
            "--learner=Random",
            f"--load={own}",
            f"--scheduler={cluster.scheduler_address}",
        ]
        with Client(cluster) as client, subprocess.Popen(["verify", "sweep", "two-state", *options]) as child:
            try:
                wait_for(client, True)
                time.sleep(1)  # past the task that only carries the learner
                wait_for(client, True)
            finally:
                child.kill()
            wait_for(client, False)


def test_a_sweep_with_a_failed_run_exits_with_one_and_keeps_its_table(cli, own, tmp_path):
    own.write_text(OWN.replace("=unlucky", r"\udc80"))
    options = ["--learner=Random", "--load", own, "--workers=1", "--out", tmp_path / "out"]
    status, answer = cli("sweep", "two-state", "--episodes=9", "--beta=2", *options)
    assert (status, 0 < answer["failed"] < 8) == (1, True)
    assert r"\udc80" in (tmp_path / "out/sweep.csv").read_text()


HEIRS = """
class Heir(Random):
    def policy(self):
        return 0 * super().policy()

@verify.learner
class Marked(Heir):
    def __init__(self, task):
        Random.__init__(self, task)
"""


def test_a_subclass_of_a_learner_is_a_learner(own):
    own.write_text(OWN + HEIRS)
    parent, heir, marked = small(learner=["Random", "Heir", "Marked"], load=own, workers=2).summary()
    assert (heir["learner"], heir["failed"], heir["low"]) == ("Heir", 0, heir["high"])
    assert marked["regret"] == heir["regret"] != parent["regret"]
    with pytest.raises(verify.InvalidInput, match="learner <lambda> is not a class"):

        class Orphan(verify.learner(lambda task: None)):
            pass


def test_a_sweep_names_what_it_does_not_use(tmp_path):
    (tmp_path / "bonus.py").write_text("import verify\n@verify.bonus\ndef none(inputs): return 0 * inputs.width")
    (note,) = small(learner="sf-lsvi", load=tmp_path / "bonus.py").notes
    assert "leaves none to `regret`" in note


def test_the_command_writes_a_table_in_which_text_stays_text(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1,2.json").write_text(json.dumps(verify.load_mdp("hard").to_json()))
    status, data = cli("sweep", "=1,2.json", "--episodes=9", "--moments=1", "--moments=2", "--seeds=2", "--out=out")
    rows = list(csv.DictReader((tmp_path / "out/sweep.csv").read_text().splitlines()))
    assert (status, data["rows"][0]["mdp"], rows[0]["mdp"]) == (0, "=1,2.json", "'=1,2.json")
    assert [float(row["regret"]) for row in rows] == [row["regret"] for row in data["rows"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"episodes": []}, "empty"),
        ({"episodes": [5, 0]}, "episodes"),
        ({"function_class": "wide"}, "none of the learners"),
        ({"seeds": 100_000, "moments": [1, 2]}, "limits"),
        ({"scheduler": ""}, "not both"),
    ],
)
def test_a_bad_grid_is_refused(options, cause):
    with pytest.raises(verify.InvalidInput, match=cause):
        small(learner="sf-lsvi", **options)


def test_a_data_frame_is_one_mdp():
    rows = [(0, 0, 0, 1, 0), (0, 1, 0, 1, 1)]
    frame = pd.DataFrame(rows, columns=["state", "action", "next", "probability", "reward"])
    options = {"episodes": 20, "horizon": 2, "seeds": 2, "workers": 1}
    expected = verify.regret(frame, **options).regret
    assert min(expected) > 0
    for given in (frame, [frame]):
        found = verify.sweep(given, **options).rows
        assert [(row["mdp"], row["regret"]) for row in found] == [("MDP 1", regret) for regret in expected]
