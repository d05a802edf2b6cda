"""Long work shows how far it has got, on standard error alone."""

import io
import json
import sys
import threading

import pytest

from verify.cli import main
from verify.cli.learners import progress_bar
from verify.kernel import steps
from verify.output import progress
from verify.theories.mdps.evaluation import returns


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_long_evaluation_shows_its_step(monkeypatch, capsys, is_terminal):
    seen = threading.Event()

    class Errors(io.StringIO):
        def isatty(self):
            return is_terminal

        def write(self, text):
            if "evaluate: the return's distribution, step 3 of 5" in text:
                seen.set()
            return super().write(text)

    def stalling(*arguments):
        for step in steps.counted(*arguments):
            assert step != 2 or seen.wait(60)
            yield step

    monkeypatch.setattr(sys, "stderr", errors := Errors())
    monkeypatch.setattr(returns, "counted", stalling)
    for wait in ("QUIET_SECONDS", "LOG_SECONDS"):
        monkeypatch.setattr(progress, wait, 0.01)
    assert main(["evaluate", "riverswim", "--horizon", "5", "--sketch", "median", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["method"] == "distribution"
    assert (seen.is_set(), errors.getvalue().endswith("\r\033[K"), steps.position) == (True, is_terminal, None)


def test_a_log_is_told_how_many_episodes_are_played(monkeypatch):
    seen = threading.Event()

    class Log(io.StringIO):
        def write(self, text):
            if "learning: 1,200 episodes" in text:
                seen.set()

    monkeypatch.setattr(sys, "stderr", Log())
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.01)
    with progress_bar(None) as advance:
        advance(1200)
        assert seen.wait(60)
