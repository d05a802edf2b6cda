"""The key figures of runs, which notice a change in a learner that leaves every verdict standing."""

import hashlib
import json
from math import sqrt
from statistics import fmean, pstdev

from verify.evidence.base import Statement, about
from verify.evidence.notes import Figure
from verify.evidence.records import dump
from verify.evidence.rules.binomial import Binomial
from verify.evidence.rules.replay import Replay
from verify.evidence.statements.guarantees import Guarantee
from verify.exhibits.explain import key_figures

STANDARD_ERRORS = 8


@key_figures.register
def _exact_regret(witness: Replay, statement: Statement) -> list[Figure]:
    name = f"exact regret at β = {witness.bandit.beta}, δ = {witness.bandit.delta}"
    return [Figure(name, str(min(witness.regret.values())))]


@key_figures.register
def _mean_over_seeds(witness: Binomial, statement: Statement) -> list[Figure]:
    """The tolerance leaves room for other seeds, and for another machine's rounding."""
    experiment = hashlib.sha256(json.dumps(dump(witness.experiment)).encode()).hexdigest()[:6]
    mean, error = fmean(witness.values), pstdev(witness.values) / sqrt(len(witness.values))
    name = f"mean {about(statement, Guarantee).quantity} in experiment {experiment}"
    return [Figure(name, float(f"{mean:.6g}"), float(f"{STANDARD_ERRORS * error + abs(mean) / 1000 + 1e-6:.2g}"))]
