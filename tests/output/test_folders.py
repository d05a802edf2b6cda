"""No output replaces a user's file, and a folder holds one whole answer."""

import json
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from verify import InvalidInput, regret, sweep
from verify.claims.publishing import publish
from verify.output import folders, ownership
from verify.output.files import json_text

MDP = "state,action,next,probability,reward\na,x,a,1,1\na,y,a,1,0\n"
RELEASED = Path(__file__).parents[1] / "released"
ON_MDP = ("m.csv", "--horizon", 2)
LEARN = (*ON_MDP, "--episodes", 2, "--seeds", 1, "--workers", 1)
PLAN, EVALUATE = ("plan", *ON_MDP), ("evaluate", *ON_MDP)
RUN = ("run", "mine.py")
CLAIM = """
from verify import claim, evaluate, for_all
from verify.strategies import mdps

@claim(expect="refuted")
@for_all(mdp=mdps())
def nothing_pays(mdp):
    return evaluate(mdp).value == 0
"""


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.csv").write_text(MDP)
    Path("mine.py").write_text(CLAIM)


def held(folder="out"):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.name != folders.LOCK)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize("command", [("sweep", *LEARN, "--csv"), ("regret", *LEARN, "--trace")])
def test_a_table_replaces_only_one_of_its_kind(cli, command):
    status, answer = cli(*command, "m.csv")
    assert (status, "not written by verify" in answer["error"], Path("m.csv").read_text()) == (2, True, MDP)
    shutil.copy(RELEASED / "sweeps" / ("sweep.csv" if command[0] == "sweep" else "traces.csv"), "old.csv")
    assert [cli(*command, "old.csv")[0] for _ in range(2)] == [0, 0]


def test_python_replaces_no_file_of_the_users():
    options = {"horizon": 2, "seeds": 1, "workers": 1}
    learned = regret("m.csv", 2, **options)
    np.savez("m.npz", P=[[[1]]], R=[1])
    for save, file in ((sweep("m.csv", 2, **options).to_csv, "m.csv"), (learned.save_traces, "m.npz")):
        with pytest.raises(InvalidInput, match="not written by verify"):
            save(file)
    for _ in range(2):
        learned.save_traces("traces.npz")
    assert (list(np.load("m.npz")), Path("m.csv").read_text()) == (["P", "R"], MDP)


@pytest.mark.parametrize("planned_before", [False, True])
@pytest.mark.parametrize("name", ["policy.json", "answer.json", "certificates/optimum.json"])
def test_a_users_file_with_our_format_number_is_left_alone(cli, name, planned_before):
    Path("out/certificates").mkdir(parents=True)
    if planned_before:
        cli(*PLAN, "--out", "out")
    Path("out", name).write_text(json_text({"format": 1, "policy": [{"state": "a", "action": "y"}]}))
    before = held()
    status, answer = cli(*PLAN, "--out", "out")
    assert (status, answer["error"].split()[0], held()) == (2, str(Path("out", name)), before)


@pytest.mark.slow
def test_each_answer_takes_the_place_of_any_other(cli):
    commands = [
        PLAN,
        EVALUATE,
        ("regret", *LEARN),
        RUN,
        ("sweep", *LEARN),
        ("classify", "mean"),
        ("prove", "mean <= max", "--atoms", 2),
        ("supremum", "mean", "--range", 0, 1, "--atoms", 1),
        ("complete", *ON_MDP, "--class", "class.json"),
        ("eluder", "class.json", "--epsilon", 1),
        PLAN,
    ]
    Path("class.json").write_text('{"kind": "tabular", "points": 2, "range": [0, 2]}')
    for number, command in enumerate(commands):
        assert [cli(*command, "--out", out)[0] for out in ("out", f"clean{number}")] == [0, 0]
        assert held().keys() == held(f"clean{number}").keys()


def test_copies_edits_and_inputs_outlive_their_answer(cli):
    cli(*PLAN, "--out", "out")
    shutil.copy("out/certificates/optimum.json", "out/certificates/kept.json")
    assert cli(*EVALUATE, "--policy", "out/policy.json", "--out", "out")[0] == 0
    assert {"policy.json", "certificates/kept.json"} <= held().keys()
    assert "certificates/optimum.json" not in held()


def test_an_edited_counterexample_is_the_users(cli):
    assert [cli(*RUN, "--out", "out")[0] for _ in range(2)] == [0, 0]
    edited = next(Path("out/mdps").iterdir())
    edited.write_text(text := json_text(json.loads(edited.read_text()) | {"horizon": 7}))
    assert (cli(*RUN, "--out", "out")[0], cli(*PLAN, "--out", "out")[0], edited.read_text()) == (2, 0, text)


def test_the_first_releases_data_is_ours():
    for file in [RELEASED / "results.json", *RELEASED.glob("certificates/*.json")]:
        Path("file").write_text(json_text(json.loads(file.read_text("utf-8"))), "utf-8")  # the samples are compacted
        assert (ownership.is_results if file.name == "results.json" else ownership.is_certificate)(Path("file"))


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
@pytest.mark.parametrize("method", ["write_bytes", "replace"])
def test_a_fault_at_any_point_leaves_the_last_answer(cli, monkeypatch, method, fault):
    cli(*PLAN, "--out", "out")
    before, original = held(), getattr(Path, method)
    for failing in range(4 if method == "write_bytes" else 8):  # four files are written, and each is renamed twice
        calls = iter(range(100))

        def faulty(*arguments, calls=calls, failing=failing):
            if next(calls) == failing:
                raise fault
            return original(*arguments)

        monkeypatch.setattr(Path, method, faulty)
        status, _ = cli(*PLAN, "--objective", "-mean", "--out", "out")
        assert (status, held()) == (2 if isinstance(fault, OSError) else 130, before)


def test_ctrl_c_waits_for_the_renames(monkeypatch):
    original = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (signal.raise_signal(signal.SIGINT), original(*paths)))
    with pytest.raises(KeyboardInterrupt):
        publish(Path("out"), {"a": "1", "b": "2"})
    assert held() == {"a": b"1", "b": b"2"}


def test_two_writers_take_turns():
    together = threading.Barrier(2)

    def write(name):
        text = json_text({"format": 1, "statement": name, "verdict": "", "witness": ""})
        for _ in range(10):
            together.wait(60)
            publish(Path("out"), {f"certificates/{n}.json": text for n in range(10)})

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, "ab"))
    assert (len(held()), len(set(held().values()))) == (10, 1)
