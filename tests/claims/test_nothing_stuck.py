import json
import os
import threading
from pathlib import Path

import pytest

from verify.cli import main

CLAIMS = """
import os, signal
from verify import claim
from verify.statements import Closed

@claim(expect="proved", says=Closed("mean"), id="NAME.stuck")
def stuck(run):
    open("pid", "w").write(str(os.getpid()))
    BODY

@claim(expect="inconclusive", says=Closed("mean"), id="NAME.next")
def following(run):
    return []
"""
IN_C = "sum(range(10**18))"
SWALLOWING = "while True:\n        try: signal.pause()\n        except BaseException: pass"


def write(name, body):
    Path(f"{name}.py").write_text(CLAIMS.replace("NAME", name).replace("BODY", body))
    return f"{name}.py"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("bodies", [[IN_C], [SWALLOWING, IN_C, SWALLOWING]])
@pytest.mark.slow
def test_a_stuck_claim_is_an_error_and_the_others_finish(cli, bodies):
    status, results = cli("run", *(write(f"file{n}", body) for n, body in enumerate(bodies)), "--timeout", 2)
    assert (status, [claim["verdict"] for claim in results["claims"]]) == (1, ["error", "inconclusive"] * len(bodies))
    assert "timeout of 2 s" in results["claims"][0]["scope"]["text"]
    assert results == json.loads(Path("reports/latest/results.json").read_text())
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_workers_that_cannot_be_forked_are_stopped_too(cli, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert (
        "timeout" in cli("run", write("mine", IN_C), "-k", "stuck", "--timeout", 0.2)[1]["claims"][0]["scope"]["text"]
    )


@pytest.mark.parametrize(("timeout", "victim"), [(60, "getppid"), (0, "getpid")])
def test_ctrl_c_names_the_running_claim(cli, timeout, victim):
    file = write("mine", f"os.kill(os.{victim}(), signal.SIGINT); __import__('time').sleep(30)")
    assert cli("run", file, "--timeout", timeout) == (130, {"error": "interrupted while running mine.stuck."})


def test_a_slow_claim_is_named_while_it_runs(capsys, monkeypatch):
    monkeypatch.setattr("verify.claims.scheduling.SLOW_SECONDS", 0.1)
    main(["run", write("mine", SWALLOWING), "--timeout", "0.5"])
    assert "Still running mine.stuck" in capsys.readouterr().err


def test_pytest_has_a_timeout_too(pytester):
    result = pytester.runpytest_subprocess(write("mine", IN_C), "--verify-timeout", "0.5")
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines(["mine.stuck*error*timeout*"])
