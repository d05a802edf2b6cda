from fractions import Fraction

import pytest

import verify
from verify.kernel.rules import Context
from verify.search.lemmas.extremes import scaling
from verify.statements import Inequality
from verify.theories.lemmas.lemma import Ending, Lemma

SMALL = 10


def central(dist, order):
    atoms = [(Fraction(z), Fraction(mass)) for z, mass in dist.atoms]
    centre = sum(z * mass for z, mass in atoms)
    return sum((z - centre) ** order * mass for z, mass in atoms)


@pytest.mark.parametrize(
    ("text", "options", "verdict"),
    [
        ("min ≤ mean ≤ max", {}, "proved"),
        ("min < mean <= max", {}, "refuted"),
        ("variance == E[z^2] - mean^2", {}, "proved"),
        ("cvar(a) <= mean", {"assume": "0 < a < 1"}, "proved"),
        ("E[(z - t)^2] > variance", {"assume": ["t > mean"]}, "proved"),
        ("mean >= -1/2", {"range": ("-1/2", float("inf"))}, "proved"),
        ("variance == 0", {"atoms": 1}, "proved"),
        ("variance == 0", {"atoms": 2}, "refuted"),
        ("mean == 7", {"assume": "variance < 0"}, "inconclusive"),
    ],
)
def test_verdicts(text, options, verdict):
    assert verify.prove(text, budget=5, **options).verdict == verdict


def test_a_wrong_constant_is_repaired_and_both_certificates_are_checked_with_no_file(cli, tmp_path):
    _, answer = cli("prove", "-variance >= -(max - min)^2/5", "--budget", SMALL, "--out", tmp_path)
    assert (answer["verdict"], answer["repair"]["constant"]) == ("refuted", "-1/4")
    assert cli("check", tmp_path / "certificates")[1]["accepted"] == 2
    assert "The proof" in (tmp_path / "index.html").read_text()
    repair = tmp_path / "certificates/repair.json"
    repair.write_text(repair.read_text().replace("-1/4 *", "-1/5 *"))
    assert cli("check", repair)[0] == 1


def test_the_fourth_central_moment_approaches_a_twelfth():
    found = verify.supremum("central_moment(4)", range=(0, 1), budget=SMALL)
    assert found.upper == Fraction(1, 12)
    assert found.upper - Fraction(1, 10**6) < found.lower <= central(found.witness["Z"], 4)
    with pytest.raises(TypeError):
        bool(found)


def test_an_infimum_has_its_witness_at_the_upper_end(cli):
    _, answer = cli("infimum", "-variance", "--range", "-1", "1/2", "--budget", SMALL)
    assert answer["lower"] == answer["upper"] == "-9/16"


def test_an_unbounded_formula_has_growing_witnesses():
    found = verify.supremum("variance", atoms=2, budget=10)
    values = [value for value, _ in found.growing]
    assert (found.unbounded, found.upper) == (True, None)
    assert values == sorted(set(values))
    assert all(value <= central(witness["Z"], 2) for value, witness in found.growing)


def test_a_users_functional_is_stored_in_the_certificate(cli, tmp_path):
    (own := tmp_path / "own.py").write_text("import verify\nspan = verify.functional(lambda d: d.max - d.min)\n")
    assert cli("prove", "span >= 0", "--load", own, "--budget", 5, "--out", tmp_path / "o")[1]["verdict"] == "proved"
    assert [cli("check", tmp_path / "o/certificates", *load)[0] for load in ([], ["--load", own])] == [0, 0]
    own.write_text(own.read_text().replace("d.max - d.min", "d.min - d.max"))
    assert cli("check", tmp_path / "o/certificates", "--load", own)[0] == 1


@pytest.mark.parametrize(
    ("text", "repaired"),
    [
        ("variance < 2*mean*max/3", "variance <= 7 * (mean*max)"),
        ("(max - min)/3 >= std", "std <= 7 * (max - min)"),
        ("3 <= kurtosis", "kurtosis >= 7"),
        ("mean >= min + 1", "mean >= 7 * (min + 1)"),
        ("mean <= 2/max", "mean <= 7 * (1/max)"),
    ],
)
def test_the_constant_of_an_inequality(text, repaired):
    assert scaling(text).at(7) == repaired


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("mean = 1", {}, "Write =="),
        ("mean", {}, "compares nothing"),
        ("2mean <= 1", {}, r"Write \*"),
        ("cvar(a) <= mean", {}, r"the level .* is outside \(0, 1\]"),
        ("varaince >= 0", {"assume": "varaince > 1"}, "Did you mean variance"),
        ("moments(2) >= 0", {}, "several components"),
        ("mean <= 1", {"range": (1, 0)}, "empty"),
        ("mean <= 1", {"ragne": (0, 1)}, "no option ragne"),
    ],
)
def test_a_mistake_is_explained(text, options, message):
    with pytest.raises(verify.InvalidInput, match=message):
        verify.prove(text, **options)


def test_a_lemma_may_rest_only_on_a_certified_answer():
    def ending(text):
        return Lemma(lambda: verify.prove(text, budget=2).verdict == "refuted", {}).at({})[0]

    assert ending("mean <= max") == Ending.FALSE
    assert ending("E[sin(z)] <= 1") == Ending.UNDECIDED


def test_hypotheses_and_ranges_bind_a_counterexample():
    lemma = Inequality("mean < 0", low=0, assume=("variance > 0",)).lemma(Context())
    endings = [lemma.at({"Z": verify.Distribution(d)})[0] for d in ({1: 1}, {-1: 0.5, 3: 0.5}, {0: 0.5, 3: 0.5})]
    assert endings == [Ending.UNMET, Ending.UNMET, Ending.FALSE]
