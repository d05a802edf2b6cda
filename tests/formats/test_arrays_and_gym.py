import io
import sys
import zipfile
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from scipy import sparse

from verify import InvalidInput, evaluate, load_mdp

# pymdptoolbox's forest, in its order (A, S, S).
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
PAYS = np.array([[0, 0], [0, 1], [4, 2]])


def float_value(P, R, horizon):
    """P and R by transition, in the order (S, A, S)."""
    value = np.zeros(len(P))
    for _ in range(horizon):
        value = (P * (R + value)).sum(axis=2).max(axis=1)
    return value[0]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [(4,), (4, 3), (4, 3, 4)])
def test_random_arrays_have_the_value_of_float_iteration_in_either_order(tmp_path, shape, dtype):
    rng = np.random.default_rng(0)
    P, R = rng.dirichlet(np.ones(4), (4, 3)).astype(dtype), rng.normal(size=shape).astype(dtype)
    np.savez_compressed(tmp_path / "m.npz", P=P.swapaxes(0, 1), R=R.swapaxes(0, 1) if R.ndim == 3 else R, horizon=6)
    value = evaluate((P, R), horizon=6).value
    assert evaluate(tmp_path / "m.npz").value == value
    truth = float_value(P, R.reshape(shape + (1,) * (3 - R.ndim)), 6)
    assert float(value) == pytest.approx(truth, abs=100 * float(np.finfo(dtype).eps))


def test_the_forest_is_exact_as_lists_and_as_sparse_matrices():
    for P in (FOREST, FOREST.tolist(), [sparse.csr_matrix(matrix) for matrix in FOREST]):
        # Wait twice, and then earn 4 in the oldest state, or 1 in the middle one.
        assert evaluate({"P": P, "R": PAYS}, horizon=3).value == Fraction(81, 100) * 4 + Fraction(9, 100)
    ending = {"P": FOREST, "R": [1, 1, 1], "done": [0, 1, 0], "start": [1, 0, 0]}
    ended = evaluate(ending, policy=[0, 0, 0], horizon=2, terminal_reward="never")
    assert ended.value == Fraction(11, 10)


def test_square_arrays_need_their_axes(tmp_path, cli):
    P, R = np.array([[[1, 0], [1, 0]], [[0, 1], [0, 1]]]), np.array([0, 1])
    np.savez(path := tmp_path / "m.npz", P=P, R=R)
    status, answer = cli("evaluate", path, "--horizon", 3)
    assert status == 2
    assert "--axes" in answer["error"]
    assert [cli("evaluate", path, "--horizon", 3, "--axes", x)[1]["value"] for x in ("SAS", "a,s,s")] == ["0", "2"]


@pytest.mark.parametrize(
    ("P", "R", "axes", "complaint"),
    [
        (FOREST * 0.9, PAYS, None, r"P\[0, 0\]: .*state '0', action '0' sum to"),
        (FOREST * [[[1]], [[0]]], PAYS, None, r"P\[1, 0\]: .* sum to 0"),
        (FOREST, PAYS * np.nan, None, "'nan' is not a finite"),
        (FOREST, np.zeros(2), None, r"R has the shape \(2,\)"),
        (FOREST, PAYS, "SAS", "does not fit"),
        (FOREST[0], PAYS, None, "neither"),
        (FOREST * 1j, PAYS, None, "complex"),
        ([[[1]], [[1, 0]]], [0], None, "rectangular"),
    ],
)
def test_bad_arrays_are_refused_by_their_cause(P, R, axes, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        load_mdp((P, R), 2, axes=axes)


def test_a_pickle_is_never_opened(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "opened").touch, ()

    np.savez(tmp_path / "m.npz", P=np.array([Marker()]), R=PAYS)
    with pytest.raises(InvalidInput, match="pickled"):
        load_mdp(tmp_path / "m.npz", 2)
    assert not (tmp_path / "opened").exists()


def test_a_huge_array_is_refused_by_its_header(tmp_path):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**5, 9, 10**5)}
    )
    with zipfile.ZipFile(tmp_path / "m.npz", "w") as archive:
        archive.writestr("P.npy", header.getvalue())
    with pytest.raises(InvalidInput, match="the limit is 50,000,000"):
        load_mdp(tmp_path / "m.npz", 2)


@pytest.mark.parametrize(
    ("name", "value"), [("FrozenLake-v1", 0.19913270083), ("CliffWalking-v1", -13), ("Taxi-v4", 7.93)]
)
def test_terminated_ends_the_return(cli, name, value):
    status, answer = cli("evaluate", f"gym:{name}", "--horizon", 20)
    assert (status, answer["notes"]) == (0, [])
    assert float(Fraction(answer["value"])) == pytest.approx(value, abs=1e-11)  # the digits given


def test_one_next_state_keeps_both_of_its_rewards():
    mdp = load_mdp("gym:CliffWalking-v1:is_slippery=true", 1)
    assert mdp == load_mdp("gym:CliffWalkingSlippery-v1", 1) == load_mdp(gymnasium.make("CliffWalkingSlippery-v1"), 1)
    assert dict(evaluate(mdp, policy={36: 1}).distribution.atoms) == {-100: Fraction(1, 3), -1: Fraction(2, 3)}


def test_options_reach_the_environment():
    found = evaluate("gym:FrozenLake-v1:desc=['SF','HG'],is_slippery=false,reward_schedule=(5,0,-1)")
    assert (found.value, found.mdp.horizon) == (4, 100)
    assert "time limit" in found.notes[0]
    assert len(load_mdp("gym:FrozenLake-v1:map_name=8x8,success_rate=1/2", 1).states) == 64


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("CartPole-v1", "no table P"),
        ("FrozenLak-v1", "FrozenLake"),
        ("FrozenLake-v1:slippery=false", "slippery"),
        ("FrozenLake-v1:8x8", "option=value"),
        ("Taxi-v4:fickle_passenger=true", "fickle"),
        ("CliffWalking-v1", "--horizon"),
    ],
)
def test_an_environment_that_cannot_be_read_says_why(name, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        load_mdp(f"gym:{name}")


def test_without_gymnasium_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InvalidInput, match="pip install gymnasium"):
        load_mdp("gym:FrozenLake-v1")
