import pytest
from hypothesis import strategies as st

from verify import Distribution, InvalidInput, assume, claim, for_all, settle
from verify.answers.notes import Searched
from verify.claims.loading import context_of
from verify.claims.runner import run_claim
from verify.kernel.checker import check, examine
from verify.kernel.errors import InvalidCertificate
from verify.search.lemmas.sampling import sample
from verify.statements import PSI, Closed, EverySketch, Implies, Linear
from verify.statistics import mean, median
from verify.strategies import distributions, integers, mdps, twins
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sketches.kernels import Kernel


def outcome_of(function, **options):
    return run_claim(claim(expect="proved", id="mine", **options)(function))


def test_the_verdict_ignores_what_is_expected():
    result = outcome_of(settle, says=Closed("median")).result
    assert (result.verdict, result.expected, result.as_expected) == ("refuted", "proved", False)


@pytest.mark.parametrize(
    ("generator", "verdict", "text"),
    [
        (lambda run: [], "inconclusive", "no case"),
        (lambda run: [Searched(0, "nothing")], "inconclusive", "no case"),
        (lambda run: [Searched(5, "five cases")], "supported", "five cases"),
        (lambda run: ["proved"], "error", "not evidence"),
        (lambda run: [Kernel(("z1",), 1)], "error", "InvalidCertificate"),
        (lambda run: [1 / 0], "error", "ZeroDivisionError"),
    ],
)
def test_a_generator_cannot_award_itself_a_proof(generator, verdict, text):
    result = outcome_of(generator, says=Linear("median")).result
    assert result.verdict == verdict
    assert text in result.scope.text


def test_instances_only_support_a_theorem_and_must_meet_its_hypotheses():
    theorem = EverySketch(Implies(Linear(PSI), Closed(PSI)))
    verdicts = [
        outcome_of(lambda run, tried=tried: settle(run, tried), says=theorem).result.verdict
        for tried in (["max"], ["max", "mean"], ["mean", "moment(2)"])
    ]
    assert verdicts == ["inconclusive", "supported", "refuted"]


@for_all(pair=twins("median"), other=distributions(-10, 10, max_atoms=4))
def medians_mix(pair, other):
    return median(pair.p.towards(other, "1/2")) == median(pair.q.towards(other, "1/2"))


def test_a_false_predicate_gets_a_small_counterexample_that_needs_no_function():
    mine = claim(expect="refuted")(medians_mix)
    (certificate,) = run_claim(mine).certificates
    assert len(certificate.witness.decoded()["other"].atoms) == 1
    assert check(certificate).verdict == "refuted"


@pytest.mark.parametrize(
    ("pair", "complaint"), [(({0: 1}, {5: 1}), "hypotheses"), (({0: 1}, {0: "9/10", 1: "1/10"}), "is true")]
)
def test_a_damaged_counterexample_is_rejected(pair, complaint):
    mine = claim(expect="refuted")(medians_mix)
    witness = Counterexample({"pair": {"twins": pair}, "other": encode(Distribution.point(0))})
    with pytest.raises(InvalidCertificate, match=complaint):
        examine(mine.says, witness, context_of([mine]))


def test_a_true_predicate_counts_distinct_cases_that_met_the_hypotheses():
    @for_all(n=st.integers(0, 9))
    def tenths_add_up(n):
        assume(n % 2 == 0)
        return n * 0.1 + n * 0.2 == n * 0.3

    result = outcome_of(tenths_add_up).result
    assert (result.verdict, result.scope.figures) == ("supported", {"cases": 5})


def test_an_mdp_counterexample_survives_its_certificate():
    outcome = outcome_of(
        for_all(mdp=mdps(max_states=3, max_actions=2, max_horizon=3, low=0, high=1))(lambda mdp: mdp.horizon < 2)
    )
    assert outcome.result.verdict == "refuted"
    assert outcome.certificates[0].witness.decoded()["mdp"].horizon == 2


@pytest.mark.parametrize("predicate", [lambda d: None, lambda d: float(mean(d)) > 0, lambda d: d.atoms[9]])
def test_a_faulty_predicate_is_an_error_and_no_refutation(predicate):
    assert outcome_of(for_all(d=distributions(-10, 10, max_atoms=4))(predicate)).result.verdict == "error"


def test_the_seed_fixes_the_draws_whatever_modules_are_loaded(pytester):
    def draws(seed):
        seen = []
        sample(for_all(n=st.integers(0, 10**7))(lambda n: seen.append(n) is None).read(), 300, seed)
        return seen

    before = draws(1)
    pytester.makepyfile(many_literals=f"LITERALS = {list(range(5_000_000, 5_000_900))}")
    pytester.syspathinsert()
    __import__("many_literals")
    assert draws(1) == before != draws(2)


@pytest.mark.parametrize("options", [{"expect": "true"}, {"expect": "proved", "id": "../up"}, {"expect": "proved"}])
def test_a_malformed_claim_is_refused(options):
    with pytest.raises(InvalidInput):
        claim(**options)(settle)


def test_a_counterexample_must_be_one_that_a_foreign_strategy_draws():
    def stated(least):
        return claim(expect="refuted", id="mine")(for_all(n=st.integers(least, 9))(lambda n: n > 0))

    (certificate,) = run_claim(stated(-9)).certificates
    assert check(certificate, context_of([stated(-9)])).verdict == "refuted"
    with pytest.raises(InvalidCertificate, match="hypotheses"):
        check(certificate, context_of([stated(1)]))


def test_arguments_keep_their_kind():
    unchanged = for_all(p=st.tuples(integers(1, 10), integers(0, 10)))(
        lambda p: p == (p[0], p[1]) and p[0] / (2 * p[0]) == "1/2"
    )
    assert outcome_of(unchanged).result.verdict == "supported"


def test_a_counterexample_is_shown_with_the_functions_own_working():
    @for_all(n=integers(3, 3))
    def squares_are_small(n):
        square = n**2
        return square < 5

    assert outcome_of(squares_are_small).result.exhibits[0].rows[:2] == (("n", "3"), ("square", "9"))


def test_a_lemma_may_decline_a_proof_and_have_its_own_budget():
    lemma = for_all(p=distributions(-10, 10, max_atoms=4))(lambda p: mean(p) <= p.max)
    mine = claim(expect="supported", id="mine", budget=5, prove=False)(lemma)
    own, given = (run_claim(mine, budget=budget).result for budget in (None, 20))
    assert own.verdict == "supported" and "none was sought" in own.scope.text
    assert own.scope.figures["cases"] <= 5 < given.scope.figures["cases"]


@pytest.mark.parametrize("options", [{"budget": 0}, {"budget": 5}, {"prove": False}])
def test_a_generator_takes_no_options_of_a_lemma(options):
    with pytest.raises(InvalidInput, match="budget"):
        claim(expect="proved", says=Closed("mean"), **options)(settle)
