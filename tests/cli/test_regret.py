import json
import math
import subprocess
import sys

import pytest

from verify.api.regret import regret
from verify.cli import main


def answer(capsys, *arguments):
    status = main(["regret", *arguments, "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_the_defaults_match_the_python_function(capsys):
    status, data = answer(capsys, "riverswim", "--episodes", "50")
    expected = regret("riverswim", 50, workers=1).to_json()
    assert status == 0
    assert data == expected | {"learning_seconds": data["learning_seconds"]}
    assert (len(data["regret"]), len(data["bonus_sum"]), data["radius_valid"], data["sfbc"]) == (8, 8, True, False)
    information = 6 * math.log(1 + 1000 / 12) + 6 * math.log(2) + math.log(400)
    assert data["beta"] == pytest.approx((20**2 + 22**2) * information)


def test_a_json_bandit_gives_its_known_regret(capsys, tmp_path):
    rows = [{"state": "s", "action": a, "next": "s", "probability": 1, "reward": 0 if a else 0.5} for a in range(6)]
    path = tmp_path / "bandit.json"
    path.write_text(json.dumps({"transitions": rows}))
    options = ["--episodes=2000", "--horizon=1", "--beta=54", "--delta=1/2", "--moments=1", "--ceiling=2", "--seeds=2"]
    _, data = answer(capsys, str(path), *options)
    assert (data["regret"], data["notes"]) == ([182.5, 182.5], [])
    repaired = 6 + 6 * math.sqrt(54 * 6 * 2000)
    assert data["bounds"] == pytest.approx({"printed": 160.93, "repaired": repaired, "trivial": 1000}, abs=0.005)
    assert main(["regret", str(path), *options]) == 0
    assert "exceeded on 2 of 2 seeds" in capsys.readouterr().out


def test_a_small_radius_is_flagged():
    result = regret("riverswim", 10, beta=4, seeds=1)
    assert (result.beta, result.radius_valid) == (4, False)
    assert "radius of at least" in result.notes[0]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--episodes=0", "episodes"),
        ("--seeds=0", "seeds"),
        ("--moments=1000", "moments"),
        ("--beta=-1", "beta"),
        ("--beta=nan", "radius"),
        ("--delta=1", "delta"),
        ("--pooling=both", "pooling"),
        ("--horizon=0", "horizon"),
        ("--start=9", "start"),
        ("--workers=0", "workers"),
        ("--ceiling=x", "ceiling"),
    ],
)
def test_bad_input_names_its_cause(capsys, option, cause):
    status, data = answer(capsys, "riverswim", "--episodes=5", option)
    assert status == 2
    assert cause in data["error"]


def test_loading_the_regret_claims_imports_nothing_heavy():
    code = (
        "import sys; from verify.claims.loading import CATALOGUE, load_claims; load_claims([CATALOGUE]);"
        "print(sorted({'numba', 'scipy', 'cvxpy', 'joblib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
