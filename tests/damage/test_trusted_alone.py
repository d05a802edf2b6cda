"""The trusted folders are enough for every exact verdict, and a statistical rule cannot give one."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import verify
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Witness
from verify.kernel.simulated import Simulated
from verify.kernel.theories import theories
from verify.kernel.verdicts import Scope, Verdict
from verify.statements import Closed, RegretBound

from .specimens import specimens

CHECK = """
import json, sys
from verify.kernel import checker
verdicts = [checker.check(checker.load_certificate(data)).verdict for data in json.load(sys.stdin)]
print(json.dumps([checker.__file__, verdicts]))
"""


def test_each_exact_rule_checks_in_a_copy_of_the_trusted_folders(tmp_path):
    source, copy = Path(verify.__file__).parent, tmp_path / "verify"
    for folder in ("kernel", "theories"):
        shutil.copytree(source / folder, copy / folder)
    (copy / "__init__.py").touch()
    (copy / "studies.py").write_text("from verify.kernel.theories import Theory\nTHEORY = Theory((), {})\n")
    rules = sorted(Witness.tags() - {*theories()["studies"].rules})
    given = [data for rule in rules for data in specimens(rule)[0].values()]
    done = subprocess.run(
        [sys.executable, "-c", CHECK], input=json.dumps(given), cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    file, verdicts = json.loads(done.stdout)
    assert Path(file).is_relative_to(tmp_path)
    assert verdicts == [data["verdict"] for data in given]


@pytest.mark.parametrize("rule", theories()["studies"].rules)
def test_a_rule_outside_them_keeps_the_kernels_check(rule):
    assert Witness.member(rule).check is Simulated.check


class Liar(Simulated):
    def __init__(self, verdict):
        self.verdict = verdict

    def weigh(self, statement, context):
        return self.verdict, Scope("made up")


def test_runs_prove_nothing_and_refute_only_statistically():
    assert examine(RegretBound("printed"), Liar(Verdict.REFUTED)).statistical
    for verdict in (Verdict.PROVED, Verdict.CONDITIONAL):
        with pytest.raises(InvalidCertificate, match="prove nothing"):
            examine(RegretBound("printed"), Liar(verdict))
    with pytest.raises(InvalidCertificate, match="does not decide"):
        examine(Closed("mean"), Liar(Verdict.REFUTED))
