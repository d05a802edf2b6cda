"""What users' code does to its process, and what is done to ours, spoils no answer and leaves nothing running."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

CLAIM = """
import atexit, ctypes, os, subprocess, sys, threading, time
from verify import claim
from verify.evidence import Note, Table
from verify.statements import Closed

class Mute(Exception):
    def __str__(self):
        raise TypeError

@claim(expect="inconclusive", says=Closed("mean"))
def odd(run):
    BODY
    yield from ()
"""
BUSY = 'open(f"{os.getpid()}.pid", "w").close(); sum(range(10**18))'
LEARNER = f"""
import os, verify

@verify.learner
def busy(task):
    {BUSY}
"""


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(body):
    Path("mine.py").write_text(CLAIM.replace("BODY", body))
    return "mine.py"


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker in a call to C ends only when that returns")
@pytest.mark.parametrize(
    ("command", "workers", "kill"),
    [
        ("run mine.py", 1, signal.SIGKILL),
        ("sweep hard --episodes 9 --load own.py --learner busy --workers 2", 2, signal.SIGTERM),
    ],
)
def test_workers_end_with_the_command(command, workers, kill):
    write(BUSY)
    Path("own.py").write_text(LEARNER)
    with subprocess.Popen(["verify", *command.split()], stderr=subprocess.DEVNULL) as parent:
        has_begun = eventually(lambda: len(list(Path().glob("*.pid"))) == workers)
        started = psutil.Process(parent.pid).children(recursive=True)
        os.kill(parent.pid, kill)
    try:
        assert has_begun
        assert eventually(lambda: all(map(has_ended, started)))
    finally:
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.parametrize("timeout", ["0", "60"])
def test_only_the_answer_reaches_the_standard_output(timeout):
    noise = (
        "os.system('echo shell'); os.write(1, b'raw'); ctypes.CDLL(None).printf(b'c'); atexit.register(print, 'end')"
    )
    command = ["verify", "run", write(noise), "--json", "--timeout", timeout]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["claims"][0]["verdict"] == "inconclusive"
    assert "shell\nraw" in done.stderr


@pytest.mark.parametrize(
    ("body", "verdict", "shown"),
    [
        (r"raise ValueError('a\udc80b')", "error", r"ValueError: a\\udc80b"),
        (r"yield Note('a\udc80b'); yield Table('t', ('c',), (('\ud800',),))", "inconclusive", r"a\\udc80b"),
        (r"'a\udc80b'", "inconclusive", r"a\\udc80b"),
        ("raise Mute", "error", "Mute"),
        ("os._exit(0)", "error", "died"),
        ("threading.Thread(target=time.sleep, args=[600]).start()", "inconclusive", "no case"),
    ],
)
@pytest.mark.slow
def test_an_odd_claim_still_gets_its_report(cli, body, verdict, shown):
    (result,) = cli("run", write(body))[1]["claims"]
    assert (result["verdict"], shown in json.dumps(result)) == (verdict, True)
    assert json.loads(Path("reports/latest/results.json").read_text())["claims"] == [result]
