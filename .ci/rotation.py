"""Search afresh for a share of the catalogues' proofs, which `make test` only rechecks. The commit picks the share."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SHARES = 12
SLOW = {"regret.proof.total", "regret.proof.bonus-sum"}
"""Each takes minutes, and is left to `make test-all`."""


class Share:
    def __init__(self, ids: list[str]) -> None:
        self.ids = ids

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if item.name in self.ids]
        if len(items) != len(self.ids):
            raise pytest.UsageError("the baseline names claims that the catalogues lack. Run `make baseline`.")


claims = json.loads(Path("reports/baseline.json").read_bytes())["claims"]
proved = sorted(claim["id"] for claim in claims if claim["verdict"] == "proved" and claim["id"] not in SLOW)
commit = int(subprocess.check_output(["git", "rev-parse", "HEAD"]), 16)
share = Share(proved[commit % SHARES :: SHARES])
sys.exit(pytest.main(["--verify-fresh", "-o", "verify_report=", "theorems"], plugins=[share]))
