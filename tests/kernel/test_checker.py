"""The checker comes back with a reason, whatever the file holds."""

import json
import time
from contextlib import nullcontext
from dataclasses import replace

import pytest

from verify.claims import stopwatch
from verify.kernel.checker import Certificate, certify, check, examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context
from verify.learning.sf_lsvi.design import design
from verify.learning.sf_lsvi.instances import random_mdp
from verify.migrations.certificates import read_certificate
from verify.studies.binomial import Binomial
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sf_lsvi.statements import RegretBound
from verify.theories.sketches.span import Inspection
from verify.theories.sketches.statements import SpansBlocks

RECORD = Binomial(design(random_mdp(0), 1000), 0, (1.0,))


def test_a_replay_that_differs_rejects_the_record():
    certificate, _ = certify(RegretBound("repaired"), RECORD)
    with pytest.raises(InvalidCertificate, match="replays as"):
        check(certificate, Context(replay=lambda statement, witness: replace(witness, values=(1.001,))))


def test_an_endless_check_is_stopped_even_if_its_code_catches_everything(monkeypatch):
    def endless(dist):
        while True:
            try:
                sum(range(1000))
            except Exception:
                continue

    monkeypatch.setattr(stopwatch, "MAX_SECONDS", 0.05)
    certificate = Certificate(2, None, SpansBlocks("endless", "zero"), "proved", Inspection(), ("endless",))
    with pytest.raises(InvalidCertificate, match=r"limit of 0\.05 s"):
        stopwatch.check_in_time(certificate, Context({"endless": endless}))


@pytest.mark.parametrize(("length", "seconds"), [(0, 60), (200_000, 260), (10**6, 900)])
def test_a_long_witness_has_more_time(monkeypatch, length, seconds):
    limits = []
    monkeypatch.setattr(stopwatch, "limited", lambda limit: nullcontext(limits.append(limit)))
    witness = Counterexample({"x": "1" * length})
    with pytest.raises(InvalidCertificate, match="does not decide"):
        stopwatch.check_in_time(Certificate(2, None, SpansBlocks("mean", "zero"), "refuted", witness), Context())
    assert limits == [seconds]


def test_a_replay_does_not_count_against_the_limit(monkeypatch):
    def slow(statement, witness):
        end = time.process_time() + 0.6
        while time.process_time() < end:
            sum(range(10_000))
        return witness

    certificate, finding = certify(RegretBound("repaired"), RECORD)
    monkeypatch.setattr(stopwatch, "MAX_SECONDS", 0.3)
    assert stopwatch.check_in_time(certificate, Context(replay=slow)) == finding


@pytest.mark.parametrize("sketch", ["(E[exp(z)] + 1)**200", "mean*moment(2)", "exp(1)*mean"])
def test_a_span_needs_a_rational_combination(sketch):
    with pytest.raises(InvalidCertificate, match="no rational combination"):
        examine(SpansBlocks(sketch, "real"), Inspection())


def test_half_a_character_is_refused(tmp_path):
    (file := tmp_path / "half.json").write_text(json.dumps({"format": 1, "claim": "\ud800"}))
    with pytest.raises(InvalidCertificate, match="not valid Unicode"):
        read_certificate(file)
