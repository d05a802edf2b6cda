import json
import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from verify import InvalidInput
from verify.formats.classes import load_class
from verify.formats.families import grid_moments, lipschitz
from verify.studies.covering import log_covering_number
from verify.theories.classes.classes import Finite, FunctionClass, Linear, Tabular, dot
from verify.theories.classes.laws import Categorical, read_distribution
from verify.theories.classes.lifting import lifted
from verify.theories.mdps.distances import wasserstein

FILES = [
    {"kind": "finite", "values": [[0, 0], [1, "1/2"]]},
    {"kind": "finite", "values": [[[0, 1], [0, 2]], [[1, 0.1], [3, 4]]]},
    {"kind": "linear", "features": [[1, 0], [0.6, 0.8]], "radius": 1},
    {"kind": "linear", "features": [[[1, 0], [0, 1]]], "radius": 1},
    {"kind": "tabular", "points": 12, "range": [0, 20], "description": "harmless"},
    {"kind": "box", "lower": [0, 1], "upper": [1, 1]},
    {"kind": "monotone", "points": 3, "range": [0, 1]},
    {"kind": "lifted", "features": [[1, 0], [0.5, 0.5]], "radii": [1, 2]},
    {"kind": "polyhedral", "points": 2, "range": [0, 1], "constraints": [{"weights": [1, 1], "at_most": 1}]},
    {"kind": "product", "factors": [{"kind": "monotone", "points": 2, "range": [0, 1]}] * 2},
]


@pytest.mark.parametrize("data", FILES)
def test_a_class_survives_its_file_and_its_certificate(data, tmp_path):
    (tmp_path / "class.json").write_text(json.dumps({"format": 1, **data}), encoding="utf-8-sig")
    loaded = load_class(tmp_path / "class.json")
    assert loaded == load_class(data) == FunctionClass.from_json(json.loads(json.dumps(loaded.to_json())))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"kind": "neural"}, "must be one of"),
        ({"kind": ["finite"]}, "must be one of"),
        ({"kind": "finite", "values": []}, "at least one function"),
        ({"kind": "finite", "values": [[0, 0], [1]]}, "function 1 has 1 points"),
        ({"kind": "finite", "values": [[0, [1, 2]]]}, "2 outputs"),
        ({"kind": "finite", "values": [["nan"]]}, "not a finite number"),
        ({"kind": "finite", "values": [["1e60"]]}, "limit"),
        ({"kind": "linear", "features": [[1]]}, "needs 'radius'"),
        ({"kind": "linear", "features": [[1]], "radius": 0}, "positive"),
        ({"kind": "linear", "features": [[1], [1, 2]], "radius": 1}, "2 features"),
        ({"kind": "tabular", "points": 2, "range": [1, 0]}, "empty"),
        ({"kind": "tabular", "points": 2, "range": [0, 1], "output": 2}, "'output' is not a field"),
        ({"kind": "monotone", "points": 10**12, "range": [0, 1]}, "points"),
        ({"kind": "lifted", "features": [[1] * 100], "radii": [1] * 5}, "at most"),
        ({"kind": "categorical", "grid": [0, 1]}, "holds distributions"),
        ({**FILES[8], "constraints": [{"weights": {"2": 1}, "at_most": 0}]}, "index 2"),
        ({"kind": "product", "factors": [FILES[0], FILES[4]]}, "different numbers of points"),
    ],
)
def test_a_bad_class_is_refused_with_its_cause(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        load_class(data)


def test_arrays_are_read_as_their_decimals():
    loaded = load_class({"kind": "linear", "features": np.array([[0.1, 0.2]]), "radius": 1})
    assert loaded.features == (((Fraction(1, 10), Fraction(1, 5)),),)


def test_tensor_powers_raise_inner_products_to_the_power():
    for n, factor in enumerate(lifted([[1, 2], [3, "1/2"]], [1, 1, 1]).factors, 1):
        assert dot(factor.features[0][0], factor.features[1][0]) == 4**n


def test_neighbours_give_the_lipschitz_condition_for_all_pairs():
    places = [2, 0, 3]
    functions = lipschitz(places, 1, [0, 3])
    for f in product(range(4), repeat=3):
        smooth = all(abs(f[i] - f[j]) <= abs(places[i] - places[j]) for i in range(3) for j in range(3))
        assert functions.contains(f) == smooth


def test_covering_numbers():
    tenth = Fraction(1, 10)
    assert log_covering_number(Tabular(3, (0, 1), 2), tenth) == pytest.approx(math.log(5**6))
    assert log_covering_number(Finite([[0], [0], [1]]).with_outputs(2), tenth) == pytest.approx(math.log(4))
    assert log_covering_number(Linear([[3, 4]], 2), tenth) >= 2 * math.log(1 + 2 * 2 * 5 * 10)
    assert log_covering_number(Linear([[3, 4]], 2), tenth) <= 2 * math.log(2 + 2 * 2 * 5 * 10)


def test_the_image_of_a_grid_is_the_hull_of_its_point_masses():
    # On the grid 0, 1, 2 the masses are fixed by two moments, and the third is 3 E Z^2 - 2 E Z.
    two, three = (grid_moments(Categorical([0, 1, 2]), 1, 1, moments) for moments in (2, 3))
    for m1, m2 in product([Fraction(k, 2) for k in range(-1, 10)], repeat=2):
        inside = min((m2 - m1) / 2, 2 * m1 - m2, 1 - (3 * m1 - m2) / 2) >= 0
        assert two.contains([m1, m2]) == three.contains([m1, m2, 3 * m2 - 2 * m1]) == inside
        assert not three.contains([m1, m2, 3 * m2 - 2 * m1 + Fraction(1, 9)])


def test_wasserstein_distance_matches_sorted_samples():
    first, second = [0, 0, 1, 5], [0, 2, 2, 3]
    laws = (read_distribution([(z, "1/4") for z in sample]) for sample in (first, second))
    assert wasserstein(*laws) == Fraction(sum(abs(a - b) for a, b in zip(first, second, strict=True)), 4)
