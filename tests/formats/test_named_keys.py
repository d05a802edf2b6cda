import json
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy.io import savemat

from verify import InvalidInput, evaluate, load_mdp
from verify.formats import rounding

P, R = np.array([[[0.5, 0.5]], [[0.25, 0.75]]]), np.array([[1], [0]])
NEXT, PAID = [[1, 2], [0, 2], [3, 0], [3, 3]], [[0, 1], [5, 0], [2, 0], [0, 0]]


@pytest.mark.parametrize("suffix", ["npz", "mat", "json"])
@pytest.mark.parametrize("columns", ["P=tx,R=pay,start=first", "probability=tx,reward=pay,start=first"])
def test_columns_name_the_keys_of_a_file(suffix, columns, tmp_path):
    data, file = {"tx": P, "pay": R, "first": np.array([0, 1]), "goal": np.array([7, 7])}, tmp_path / f"m.{suffix}"
    if suffix == "json":
        file.write_text(json.dumps({key: value.tolist() for key, value in data.items()}))
    else:
        np.savez(file, **data) if suffix == "npz" else savemat(file, data)
    assert evaluate(file, discount="1/2", columns=columns + ",ignore=goal").value == Fraction(2, 7)
    for wrong, complaint in ((None, "--columns"), (columns + ",ignore=goal,done=over", "names 'over'")):
        with pytest.raises(InvalidInput, match=complaint):
            load_mdp(file, discount="1/2", columns=wrong)


def test_a_key_may_have_the_name_of_a_field():
    assert load_mdp({"tx": P, "reward": R}, 2, columns="P=tx,R=reward") == load_mdp((P, R), 2)


@pytest.mark.parametrize("axes", [None, "SAS"])
@pytest.mark.parametrize("table", [NEXT, [[0, 1], [1, 1]], [[1], [2], [2]]])
def test_a_table_of_next_states_is_not_taken_for_probabilities(table, axes):
    with pytest.raises(InvalidInput, match="table of next states"):
        load_mdp((table, np.ones_like(table)), 3, axes=axes)


@pytest.mark.parametrize(
    ("source", "columns"),
    [
        ({"next": NEXT, "R": PAID}, None),
        ({"T": NEXT, "R": PAID}, "next=T"),
        ({"mode": "deterministic", "transition": NEXT, "reward": PAID}, None),
        (
            {
                "mode": "sparse",
                "next": np.stack([NEXT] * 3, 2),
                "transition": np.full((4, 2, 3), 1 / 3),
                "reward": PAID,
            },
            None,
        ),
    ],
)
def test_a_table_that_is_said_to_hold_next_states_is_read(source, columns):
    assert evaluate(source, horizon=4, columns=columns).value == 10


def test_the_quick_way_with_floats_agrees_with_the_rules():
    rng, quick = random.Random(0), 0
    for n in range(400):
        weights = [rng.randint(1, 60) if n % 2 else rng.random() for _ in range(rng.randint(2, 30))]
        row = [weight / sum(weights) for weight in weights]
        if (found := rounding.Repairs().recall(row)) is not None:
            slowly = rounding.Repairs().read(list(map(rounding.written, row)), "")
            assert found == ([Fraction(weight, sum(weights)) for weight in weights] if n % 2 else slowly)
            quick += 1
    assert quick > 380
