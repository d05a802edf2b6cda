"""MDPs, policies and features as other libraries keep them. Each is read as it was meant, or refused by its cause."""

import json
from fractions import Fraction
from types import SimpleNamespace

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from scipy import io, sparse

from verify import InvalidInput, complete, eluder_dimension, evaluate, load_mdp, regret, sweep
from verify.formats.classes import load_class
from verify.output.stored import read_json

# From state 0, action 0 pays 1 and leads to a state that pays 5 a step. Action 1 leads to one that pays 2.
P, R = np.zeros((3, 2, 3)), np.array([[1, 0], [5, 5], [2, 2]])
P[0, 0, 1] = P[0, 1, 2] = P[1, :, 1] = P[2, :, 2] = 1
STOPPED = P * [[[1]], [[0]], [[1]]]
BARRED = np.array([[-np.inf, 0], [5, 5], [2, 2]])
BY_ACTION = [sparse.csr_matrix(P[:, a]) for a in range(2)]
FIELDS = ["state", "action", "next", "probability", "reward"]
FRAME = pd.DataFrame([(s, a, t, 1.0, R[s, a]) for s, a, t in np.argwhere(P)], columns=FIELDS)
NEVER = {"terminal_reward": "never"}
CRAAM = "idstatefrom,idaction,idstateto,probability,reward"
SWAP = [
    dict(zip(FIELDS, row, strict=True)) for row in [(1, 0, 0, 1, 1), (1, 1, 0, 1, 0), (0, 0, 1, 1, 0), (0, 1, 1, 1, 4)]
]


def value(source, horizon=3, **options):
    return evaluate(source, horizon=horizon, **options).value


def table(key):
    return {key(s): {a: [(1.0, key(int(P[s, a].argmax())), R[s, a], False)] for a in range(2)} for s in range(3)}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, 11),
        *(({key: [0, 1, 0]} | NEVER, 4) for key in ("done", "terminal", "terminated", "dones", "Is Terminal")),
        *(({"terminal_states": ends} | NEVER, 4) for ends in ([1], {1}, 1, [0, 1, 0], np.array([False, True, False]))),
        *(({key: 2}, 6) for key in ("start", "initial_state", "s0")),
        ({"initial_state_distribution": [0, 0.5, 0.5]}, Fraction(21, 2)),
        ({"states": [1, 2, 3], "start": 3}, 6),
        ({"done": [0, 0, 1], "start": 2} | NEVER, 0),
        ({"P": STOPPED, "done": [0, 1, 0]} | NEVER, 4),
        ({"P": STOPPED, "done": [0, 1, 0], "terminal_reward": "once"}, 6),
        ({"P": STOPPED, "done": [[0, 0], [1, 1], [0, 0]]}, 6),
        ({"P": P.transpose(0, 2, 1)}, 11),
        ({"P": BY_ACTION, "R": sparse.csr_array(R)}, 11),
        ({"P": BY_ACTION, "R": [3 * matrix for matrix in BY_ACTION]}, 9),
        ({"P": sparse.csr_array(P.reshape(6, 3)), "axes": "SAS"}, 11),
        ({"P": sparse.vstack(BY_ACTION), "axes": "ASS"}, 11),
        ({"P": [P] * 3, "R": [R, 10 * R, 100 * R]}, 551),
        ({"P": sparse.coo_array(P)}, 11),
        ({"P": {1: P[:, 1], 0: P[:, 0]}, "start": np.array([2.0])}, 6),
        ({"R": [[1], [5], [2]]}, 11),
        ({"R": BARRED}, 4),
        ({"gamma": 1.0, "Q": np.zeros((3, 2))}, 11),
    ],
)
def test_each_part_of_a_mapping_is_used(parts, expected):
    assert value({"P": P, "R": R} | parts) == expected


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"gamma": 1.5}, "from 0 to 1"),
        *(({key: [1]}, f"'{key}' is unknown") for key in ("goal", "absorbing", "starting_in", "action_mask")),
        ({"start": 1, "s0": 2}, "both give 'start'"),
        ({"done": [0, 1]}, "2 flags mark 3 states"),
        ({"done": [[0], [1], [0]]}, "shape"),
        ({"terminal_states": [7]}, "'7' is not a state"),
        ({"P": P.reshape(6, 3)}, "--axes"),
        ({"R": pd.DataFrame(R, index=[2, 1, 0])}, "labels"),
        ({"R": -BARRED}, "'inf' is not a finite"),
    ],
)
def test_what_could_change_the_answer_is_never_a_note(parts, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        value({"P": P, "R": R} | parts)


def test_another_key_is_named():
    assert load_mdp({"P": P, "R": R, "author": "me"}, 1).notes == ("These keys are not read: 'author'.",)


def test_a_large_sparse_ring_stays_sparse():
    stay, move = sparse.eye_array(6000), sparse.eye_array(6000, k=1) + sparse.eye_array(6000, k=-5999)
    assert value(([stay, move], np.arange(6000)), start=5998) == 5998 + 2 * 5999


def test_quantecon_in_both_of_its_forms():
    product = SimpleNamespace(Q=P, R=BARRED, beta=1, s_indices=None, a_indices=None)
    s, a = np.nonzero(np.isfinite(BARRED))
    pairs = SimpleNamespace(Q=sparse.csr_matrix(P[s, a]), R=R[s, a], beta=1, s_indices=s, a_indices=a)
    assert load_mdp(product, 3) == load_mdp(pairs, 3)
    assert value(pairs) == 4


def test_rlberry_pays_a_terminal_state_once():
    environment = SimpleNamespace(P=P, R=R, is_terminal=lambda s: s == 1, initial_state_distribution=0)
    with pytest.raises(InvalidInput, match="terminal state '1' has a reward"):
        value(environment)
    assert (value(environment, terminal_reward="once"), value(environment, **NEVER)) == (6, 4)

    class Finite(SimpleNamespace):
        def sample(self, s, a): ...

    assert value(Finite(**vars(environment))) == 1 + 5
    assert value(Finite(**vars(environment), reward_fn=lambda s, a, after: after)) == 3 * 2


@pytest.mark.parametrize("key", [np.int64, str, lambda s: (0, np.int64(s)), lambda s: ["start", "P", "R"][s]])
def test_a_gymnasium_table_may_have_any_keys(key):
    assert (value(table(key)), value({"P": table(key)}, start=key(2))) == (11, 6)


def test_wrappers_are_applied_or_refused():
    lake, wrappers = gymnasium.make("FrozenLake-v1", desc=["SG"], is_slippery=False), gymnasium.wrappers
    assert value(wrappers.ClipReward(wrappers.TransformReward(lake, lambda r: 10 * r - 1), -1, 7)) == 7
    assert load_mdp(wrappers.TimeLimit(wrappers.FlattenObservation(lake), 4)).horizon == 4
    noise = np.random.default_rng(0).normal
    for wrapped in (wrappers.NormalizeReward(lake), wrappers.Autoreset(lake), wrappers.TransformReward(lake, noise)):
        with pytest.raises(InvalidInput, match=r"wrapper|at random"):
            value(wrapped)


@pytest.mark.parametrize("method", ["step", "reset"])
def test_a_subclass_is_not_read_as_its_parent(method):
    with pytest.raises(InvalidInput, match=f"Mine overrides {method}"):
        value(type("Mine", (FrozenLakeEnv,), {method: lambda self: None})())


def test_a_random_map_is_seeded():
    first, again, other = (load_mdp(f"gym:FrozenLake-v1:map_name=None{seed}", 2) for seed in ("", ",seed=0", ",seed=1"))
    assert first == again != other


def test_frames_workbooks_and_matlab_files(tmp_path):
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        pd.DataFrame({"By": ["me"]}).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="MDP", startrow=2)
    cells = np.empty(2, dtype=object)
    cells[:] = BY_ACTION
    io.savemat(tmp_path / "cells.mat", {"P": cells, "R": R})
    io.savemat(tmp_path / "struct.mat", {"mdp": {"P": P.transpose(0, 2, 1), "R": R, "H": 3.0}})
    np.savetxt(tmp_path / "floats.csv", FRAME, delimiter=",", header=CRAAM)
    FRAME.astype({"next": float}).assign(**{"note; misc": ""}).to_csv(tmp_path / "mixed.csv")
    frames = [FRAME.astype(float), FRAME.set_index(["state", "action"]), FRAME.reset_index(), FRAME.to_dict("list")]
    for source in (*frames, *tmp_path.iterdir()):
        assert load_mdp(source, 3) == load_mdp((P, R), 3)
    assert "'About'" in load_mdp(tmp_path / "m.xlsx", 3).notes[0]
    io.savemat(tmp_path / "start.mat", {"P": cells, "R": R, "start": 2})
    with pytest.raises(InvalidInput, match="from 0 or from 1"):
        value(tmp_path / "start.mat")


@pytest.mark.parametrize("column", ["done", "next", "step"])
@pytest.mark.parametrize(("cell", "complaint"), [("#N/A", "error '#N/A'"), ("=1-1", "formula with no value")])
def test_a_faulty_cell_is_not_read_as_empty(tmp_path, column, cell, complaint):
    frame = FRAME.assign(done="", step="").astype(object)
    frame.loc[2, column] = cell
    frame.to_excel(tmp_path / "m.xlsx", index=False, startrow=1, startcol=2)
    with pytest.raises(InvalidInput, match=f"line 5 has .*{complaint}"):
        value(tmp_path / "m.xlsx")


def test_a_faulty_cell_that_is_not_read_does_no_harm(tmp_path):
    FRAME.assign(remark="#REF!").to_excel(tmp_path / "m.xlsx", index=False, startcol=2)
    assert value(tmp_path / "m.xlsx") == 11


def test_a_column_of_errors_is_no_column_of_labels(tmp_path):
    pd.DataFrame({"f": [1, 0], "g": ["#DIV/0!"] * 2}).to_excel(tmp_path / "f.xlsx", index=False)
    with pytest.raises(InvalidInput, match="#DIV/0!"):
        eluder_dimension(f"{tmp_path / 'f.xlsx'}:radius=1", "1/10")


def test_columns_and_models_are_chosen_in_every_command(tmp_path, cli):
    (path := tmp_path / "m.csv").write_text(f"idoutcome,{CRAAM[:-6]}gain,goal\n0,1,1,1,1,0,\n1,1,1,2,1,0.5,x\n")
    options = {"horizon": 2, "columns": "reward=gain,ignore=goal", "model": 1}
    flags = [text for name, given in options.items() for text in (f"--{name}", given)]
    assert cli("evaluate", path, *flags)[1]["value"] == "1/2"  # the state 2 has no actions, so it ends the episode
    assert "Choose one of 0, 1 with --model" in cli("evaluate", path, *flags[:4])[1]["error"]
    assert "--columns reward=HEADING" in cli("evaluate", path)[1]["error"]
    assert "ignore=goal" in cli("evaluate", path, "--columns", "reward=gain")[1]["error"]
    assert value(f"{path}:model=0", columns={"reward": "gain", "ignore": "goal"}) == 0
    assert complete(path, {"kind": "tabular", "points": 1, "range": [0, 3]}, **options).verdict == "proved"
    assert regret(path, 2, seeds=1, workers=1, **options).regret == [0]
    assert not sweep(path, 2, seeds=1, workers=1, **options).failures


def test_a_column_that_could_change_the_answer_is_refused():
    with pytest.raises(InvalidInput, match="may be the step"):
        value(FRAME.assign(t=0.5))


def test_four_decimals_may_miss_their_sum():
    rows = [dict(zip(FIELDS, (0, 0, 0, p, r), strict=True)) for r, p in enumerate((0.4127, 0.3561, 0.2311))]
    found = evaluate(rows, horizon=1)
    assert found.value == Fraction("0.3561") + 2 * Fraction("0.2311")
    assert "0.4127 is read as" in found.notes[0]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        *((policy, 5) for policy in ({0: 1, 1: 0}, [1, 0], np.array([1.0, 0]), pd.Series({1: 0, 0: 1}))),
        (np.array([[0.0, 1], [1, 0]]), 5),
        (pd.DataFrame({1: [0, 1], 0: [1, 0]}, index=[1, 0]), 5),
        (pd.DataFrame({"state": [0, 1], "action": [1, 0]}), 5),
        (np.array([[1, 1], [1, 1]]), 4),
        ({"axes": "HS", "policy": np.array([[0, 1], [1, 1]])}, 4),
        ({"axes": "HS", "policy": [[1, 0], [0, 0]]}, 1),
        ({"axes": "SH", "policy": [[0, 1], [0, 0]]}, 5),
        (np.full((2, 2, 2), 0.5), Fraction(5, 2)),
    ],
)
def test_labels_beat_positions_in_a_policy(policy, expected):
    assert value(SWAP, 2, policy=policy) == expected


def test_a_policy_by_step_is_told_by_its_shape_or_refused():
    steps = np.array([[1, 0, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]])
    assert value((P, R), 4, policy=steps) == value((P, R), 4, policy=steps.T) == 6
    with pytest.raises(InvalidInput, match="axes=SA"):
        value(SWAP, 2, policy=np.array([[0, 1], [1, 0]]))


def test_features_lose_their_labels_and_nothing_else(tmp_path):
    frame, path = pd.DataFrame(np.eye(2)), tmp_path / "x.csv"
    for features in (frame, sparse.eye_array(2), frame.assign(state_id=[7, 8]), frame.set_axis([5, 6], axis=1)):
        assert eluder_dimension({"kind": "linear", "features": features, "radius": 1}, "1/2").upper == 2
    for options in ({}, {"index": False}, {"index_label": "idx"}, {"index_label": "Pair ID", "header": ["x", "y"]}):
        frame.to_csv(path, **options)
        assert load_class(path) == load_class(np.eye(2))
    path.write_text("k,x,y\n1,0,1\n2,1,0\n3,1,1\n")
    with pytest.raises(InvalidInput, match="'k' counts the rows"):
        load_class(path)


def test_labelled_features_follow_the_mdp():
    rows = [(0, 0, 0), (0, 1, 4), (1, 0, 1), (1, 1, 0)]  # the rewards, in another order than the MDP's
    linear = {"kind": "linear", "features": pd.DataFrame(rows, columns=["state", "action", "x"]), "radius": 1}
    assert [x for ((x,),) in load_class(linear, load_mdp(SWAP, 1)).features] == [1, 0, 0, 4]
    with pytest.raises(InvalidInput, match="no row is labelled"):
        complete(SWAP, linear | {"features": linear["features"].assign(state=[1, 1, 2, 2])}, horizon=1)


def test_a_stored_file_may_not_give_a_key_twice(tmp_path):
    (path := tmp_path / "c.json").write_text(json.dumps({"a": {"x": 1, "y": 2}}).replace("y", "x"))
    with pytest.raises(InvalidInput, match="'x' twice"):
        read_json(path)
