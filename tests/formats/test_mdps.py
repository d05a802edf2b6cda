import json
from fractions import Fraction

import numpy as np
import pytest

from verify import InvalidInput
from verify.formats.mdps import load_mdp
from verify.theories.mdps.model.planning import optimal

ROWS = [
    {"state": "é", "action": "a", "next": "t", "probability": 0.1, "reward": "1/4"},
    {"state": "é", "action": "a", "next": "é", "probability": 0.9, "reward": 0, "done": True},
    {"state": "t", "action": "a", "next": "t", "probability": 1, "reward": 1},
]


def test_riverswim_has_the_value_of_its_matrices():
    left, right = np.eye(6, k=-1), 0.05 * np.eye(6, k=-1) + 0.6 * np.eye(6) + 0.35 * np.eye(6, k=1)
    left[0, 0], right[0, :2], right[5, 4:] = 1, (0.4, 0.6), (0.4, 0.6)
    value = np.zeros(6)
    for _ in range(20):
        value = np.maximum(np.eye(6)[0] / 200 + left @ value, np.eye(6)[5] + right @ value)
    river = load_mdp("riverswim")
    assert (river.states, river.start) == (tuple("012345"), {0: 1})
    assert [float(optimal(load_mdp(river, start=s)).value) for s in river.states] == pytest.approx(value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_exactly_and_options_replace_its_fields(tmp_path, encoding):
    path = tmp_path / "mdp.json"
    path.write_text(json.dumps({"name": "x", "horizon": 2, "transitions": ROWS}, ensure_ascii=False), encoding)
    assert optimal(load_mdp(path)).value == Fraction(1, 8)
    for source in (str(path), load_mdp(path)):
        changed = load_mdp(source, horizon=5, start="t")
        assert (changed.horizon, changed.start) == (5, {1: 1})


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ({"transitions": ROWS}, "--horizon"),
        ({"horizon": 2}, "needs 'transitions'"),
        ({"horizon": 2, "transitions": ROWS, "strat": "t"}, "Did you mean 'start'"),
        ({"horizon": 2, "transitions": ROWS[1:]}, "sum to 9/10"),
        ({"format": 2}, "newer"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, data, complaint):
    path = tmp_path / "mdp.json"
    path.write_text(json.dumps(data))
    with pytest.raises(InvalidInput, match=f"mdp.json: .*{complaint}"):
        load_mdp(path)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InvalidInput, match="riverswim"):
        load_mdp("river")
