"""Damage certificates field by field. No false one may be accepted, and none may cause a traceback or a hang.

Each field is deleted, retyped, nudged, made huge, swapped with another certificate's and relabelled, with a fixed
seed. If only the verdict is then wrong, it is corrected, as a forger would. The checker, with replays on, must answer
within 10 s of CPU. A damaged certificate may still be true, so whatever is accepted goes to an oracle.

DAMAGE_ROUNDS=5 DAMAGE_SEED=1 tries every replacement of every field, then four rounds of damage to two fields.
"""

import json
import os
import random
import re
import reprlib
import signal
from collections import Counter
from contextlib import contextmanager

import pytest

from verify import InvalidInput
from verify.kernel.checker import check
from verify.kernel.rules import Statement, Witness
from verify.learning.audit import replay
from verify.migrations.certificates import read_certificate
from verify.theories.mdps.model import limits

from . import damages
from .oracle import is_right
from .sketch_oracle import TooHuge
from .specimens import CONTEXT, specimens

ROUNDS, SEED = int(os.environ.get("DAMAGE_ROUNDS", 1)), int(os.environ.get("DAMAGE_SEED", 0))
HANG_SECONDS = 10
TAGS = {"kind": sorted(Statement.tags()), "rule": sorted(Witness.tags())}
SLOW = {
    "binomial",
    "rate",
    "contest",
    "projected_laws",
    "optimal_policy",
    "grid_bounds",
    "sketch_laws",
    "until_the_end",
}


class Hang(BaseException):
    """No `except Exception` in the checker can swallow it."""


@contextmanager
def cpu_limit(seconds):
    def stop(*_):
        raise Hang(f"still running after {seconds} s")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def damaged(certificate, donors, rng):
    """Each field gets each kind of damage. A sweep tries every replacement, and then damages nudged certificates."""
    parts = damages.spare_parts(donors)
    for attempt in range(ROUNDS):
        start, before = certificate, ""
        if attempt:
            path, value = rng.choice([field for field in damages.fields(start) if len(field[0]) > 1])
            new = rng.choice(damages.replacements(path, value, parts, TAGS).get("nudge", [value]))
            start, before = damages.replaced(start, path, new), f"{path} = {reprlib.repr(new)}, then "
        for path, value in damages.fields(start):
            for kind, others in damages.replacements(path, value, parts, TAGS).items():
                # These make the well-formed lies about the statement, so all are tried.
                lies = path[0] != "witness" and len(path) <= 2 and kind in ("nudge", "relabel")
                every = not attempt and (lies or ROUNDS > 1)
                for new in others if every else [rng.choice(others)]:
                    what = f"{before}{kind} {path} = {reprlib.repr(new)}"
                    yield what, damages.replaced(start, path, new)
                    if kind == "nudge" and json.dumps(start).count(json.dumps({path[-1]: value})[1:-1]) > 1:
                        yield f"{what} throughout", damages.replaced_throughout(start, path[-1], value, new)


def accepted(data, file):
    """The certificate and its finding, or None. A forger would write in the verdict that the checker asks for."""
    file.write_text(json.dumps(data), encoding="utf-8")
    try:
        certificate = read_certificate(file)
        finding = check(certificate, CONTEXT)
    except InvalidInput as error:
        str(error).encode()  # it must be printable
        earned = re.search(r"its witness earns (\w+)", str(error))
        return accepted(data | {"verdict": earned[1]}, file) if earned else None
    f"{certificate.statement} {finding.scope.text}".encode()
    return certificate


@pytest.mark.parametrize("rule", [pytest.param(r, marks=[pytest.mark.slow] * (r in SLOW)) for r in TAGS["rule"]])
def test_no_damage_passes_off_a_falsehood(rule, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "MAX_REPLAY_WORK", 10**7)  # the real limit allows a few minutes
    monkeypatch.setattr(limits, "MAX_WORK", 10**7)  # and this one more than HANG_SECONDS
    file, counts, faults = tmp_path / "certificate.json", Counter(), []
    own, donors = specimens(rule)
    for name, specimen in own.items():
        sound = accepted(specimen, file)
        assert sound.verdict != "inconclusive" and is_right(sound.statement, sound.witness, sound.verdict)
        assert not is_right(sound.statement, sound.witness, "proved" if sound.verdict == "refuted" else "refuted")
        for what, data in damaged(specimen, donors, random.Random(f"{SEED} {name}")):
            stage = "the checker"
            try:
                with cpu_limit(HANG_SECONDS):
                    passed = accepted(data, file)
                    stage = "the oracle"
                    if passed and not is_right(passed.statement, passed.witness, passed.verdict):
                        faults.append(f"{name}: {what}: wrongly {passed.verdict}")
            except TooHuge:
                counts["unjudged"] += 1
            except (Exception, Hang) as error:
                faults.append(f"{name}: {what}: {stage} raised {type(error).__name__}: {str(error)[:150]!r}")
            else:
                counts["accepted" if passed else "rejected"] += 1
    print(f"{rule}: {dict(counts)}")
    assert not faults, "\n".join(faults)
    assert counts["rejected"] > counts["accepted"] > counts["unjudged"]
