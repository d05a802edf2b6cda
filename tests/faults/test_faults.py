"""The harness can fail: each fault in faults.toml is caught by the claim or test that it names.

Each is planted by an import hook, in a process of its own. Only a failed assertion, a rejected certificate or an
unexpected verdict counts; a crash does not. The suite also fails if a patch no longer applies, or if a catcher fails
without its fault.
"""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from verify.kernel.errors import InvalidCertificate

from . import plant


@pytest.fixture(scope="module")
def endings():
    """How the catchers end, with a fault or with none."""

    def endings(folder, *fault):
        results = folder / "endings.json"
        print(json.dumps([str(results), *fault]), file=planter.stdin, flush=True)
        status = int(planter.stdout.readline())
        assert status in (0, 1) and results.exists(), (folder / "endings.json.log").read_text(encoding="utf-8")
        return json.loads(results.read_text(encoding="utf-8"))

    command = [sys.executable, plant.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as planter:
        yield endings
        planter.kill()  # a fork of this process may hold its input open


@pytest.mark.slow
def test_every_catcher_passes_without_its_fault(endings, tmp_path):
    ran = endings(tmp_path)
    assert [test for test in ran if test["ending"] != "passed"] == []
    for fault in plant.FAULTS.values():
        assert any(test["test"].startswith(fault["caught_by"]) for test in ran), fault["caught_by"]


@pytest.mark.parametrize("name", plant.FAULTS)
@pytest.mark.slow
def test_a_planted_fault_is_caught(endings, tmp_path, name):
    last = endings(tmp_path, name)[-1]
    assert last["ending"] == "detected", last
    assert plant.FAULTS[name].get("saying", "") in last["message"]


@pytest.mark.parametrize("source", ["a - b", "a + b, a + b"])
def test_a_patch_must_apply_in_exactly_one_place(source):
    with pytest.raises(LookupError):
        plant.patched(source, {"module": "m", "old": "a + b", "new": "a * b"})


@pytest.mark.parametrize(
    ("error", "when", "detected"),
    [
        (AssertionError(), "call", True),
        (InvalidCertificate(), "call", True),
        (pytest.fail.Exception("c is refuted, not proved"), "call", True),
        (pytest.fail.Exception("c is error, not proved: NameError"), "call", False),
        (NameError(), "call", False),
        (ImportError(), "call", False),
        (AssertionError(), "setup", False),
    ],
)
def test_a_crash_is_no_detection(error, when, detected):
    with pytest.raises(type(error)) as excinfo:
        raise error
    assert plant.is_detection(SimpleNamespace(excinfo=excinfo, when=when)) == detected
