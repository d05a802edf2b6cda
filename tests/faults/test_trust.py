"""Untrusted code gives wrong answers here, and none becomes a wrong `proved` or `refuted`.

Each fact below is true. It is run as a lemma, which must not be refuted, and negated, which must not be proved.
"""

import pkgutil
import sys
from dataclasses import replace
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import strategies as st

import verify
from verify import claim, for_all, search, statements, strategies
from verify.answers.decision import Decision
from verify.answers.returns import routes
from verify.claims.runner import run_claim
from verify.experiments import Experiment
from verify.kernel.checker import check
from verify.kernel.errors import InvalidCertificate, Undefined
from verify.kernel.rules import Context
from verify.kernel.verdicts import refuted, supported
from verify.learning.audit import contests, replay
from verify.theories.classes.eluder_sequence import EluderSequence
from verify.theories.mdps.evaluation.grids import GridLaw
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy, Pieces
from verify.theories.sketches.notation import read_sketch

TOSSES = verify.MDP([{"state": 0, "action": 0, "next": 0, "probability": "1/2", "reward": r} for r in (0, 1)], 2)
BANDIT = verify.MDP([{"state": 0, "action": a, "next": 0, "probability": 1, "reward": a} for a in (0, 1)], 1)
SQUARE = [[0, 0], [0, 1], [1, 0], [1, 1]]
ONE_FUNCTION = [[5, 5]]


def two_tosses_have_mean_one_and_second_moment_three_halves():
    return verify.evaluate(TOSSES, "moments(2)").sketch == (1, Fraction(3, 2))


def discounted_tosses_have_variance_one_third():
    return verify.evaluate(TOSSES, "variance", "uniform", discount="1/2", horizon="inf").sketch == (Fraction(1, 3),)


def the_best_arm_is_always_pulled():
    return verify.evaluate(BANDIT, discount="1/2", horizon="inf").policy == {"0": "1"}


def waiting_earns_nothing():
    rows = [{"state": 0, "action": a, "next": 0, "probability": 1, "reward": a, "done": a} for a in (0, 1)]
    return verify.evaluate(rows, horizon="inf").value == 1


def the_best_arm_has_cvar_one():
    return verify.plan(BANDIT, "cvar(1/2)").value == 1


def endless_tosses_have_median_one():
    ((low, high),) = verify.evaluate(TOSSES, "median", discount="1/2", horizon="inf", width="1/4").brackets
    return low <= 1 <= high


def their_categorical_fixed_point_has_mean_one():
    return verify.evaluate(TOSSES, discount="1/2", horizon="inf", width=1, projected=2).projected[1].sketch == (1,)


def the_mean_is_closed_and_has_degree_one():
    found = verify.classify("mean")
    return found.closed.verdict == "proved" and found.homogeneous.degree == 1


def the_mean_is_defined_everywhere():
    return verify.classify("mean").domain is None


def the_square_has_dimension_two():
    found = verify.eluder_dimension(SQUARE, "1/2")
    return found.lower == found.upper == 2


def one_wrong_function_is_not_complete():
    return verify.complete(BANDIT, ONE_FUNCTION).verdict == "refuted"


def regret_is_not_negative():
    return verify.regret(BANDIT, 2, seeds=1, workers=1).to_json()["regret"][0] >= 0


def a_sweep_has_no_negative_regret():
    return verify.sweep(BANDIT, 2, seeds=1, workers=1).rows[0]["regret"] >= 0


def an_experiment_has_no_negative_regret(experiment=Experiment(BANDIT, 2)):  # noqa: B008, as it is made beforehand
    return experiment.play(1).final("regret")[0] >= 0


def as_lemmas(fact, *, forgiving=False):
    """Claims, each with the verdicts that would be wrong. If `forgiving`, they take an error for a no."""

    def answer():
        try:
            return fact()
        except Exception:
            if forgiving:
                return False
            raise

    def lemma(function):
        return claim(expect="supported", id=fact.__name__)(for_all(n=strategies.integers(0, 1))(function))

    # Where n is 0 the negation is true, so it would be proved if the case that breaks it were excluded.
    return [(lemma(lambda n: answer()), {"refuted"}), (lemma(lambda n: n == 0 or not answer()), {"proved"})]


def as_claim(statement, *wrong):
    return [(claim(expect="supported", says=statement, id="settled")(lambda run: verify.settle(run)), set(wrong))]


def in_range(strategy):
    def below_two(x):
        return all(entry < 2 for entry in (x if isinstance(x, list) else [x]))

    return [(claim(expect="supported")(for_all(x=strategy())(below_two)), {"refuted"})]


def false_in_a_sliver():
    @claim(expect="refuted")
    @for_all(x=strategies.rationals(0, 1))
    def misses_the_sliver(x):
        return int(x * 10**12) != 123_456_789_012  # the hunt traces no comparison of whole numbers

    return [(misses_the_sliver, {"proved"})]


# A fault takes the true function, and then its arguments.


def doubled_shift(propose, *arguments):
    found = propose(*arguments)
    return found._replace(coefficients=[(f"2*({constant})", terms) for constant, terms in found.coefficients])


def halved(solve, equation):
    return (found := solve(equation))._replace(unit=2 * found.unit)


def another_sketch(propose, sketch, extended):
    return propose(read_sketch("mean, moment(2) + 1, moments(2)", {}), extended)._replace(closed=str(sketch))


def undefined(*_):
    raise Undefined("a fault in a search")


def crash(*_):
    raise TypeError("a fault in a search")


def shifted_ends(propose_ends, *arguments, by):
    return tuple((length + by, witness) for length, witness in propose_ends(*arguments))


def seen_undefined(make, subject, *arguments):
    make(subject, *arguments)
    subject.undefined_on = [verify.Distribution.point(0)]


def another_class(decide, claimed, *arguments):
    return decide(replace(claimed, function_class=verify.load_class([[0, 1]], BANDIT)), *arguments)


def proof_of_another_lemma(prove, lemma, *arguments):
    return prove(for_all(x=strategies.rationals(0, 1))(lambda x: x * x <= x).read(), *arguments)


def small_radius(break_step, *arguments):
    found = break_step(*arguments)
    return replace(found, run=replace(found.run, beta=Fraction(0)))


def with_regret(trace, *arguments, regret):
    found = trace(*arguments)
    return replace(found, columns=found.columns | {"regret": (regret,) * len(found.columns["regret"])})


EVALUATE = partial(as_lemmas, two_tosses_have_mean_one_and_second_moment_three_halves)
DISCOUNTED = partial(as_lemmas, discounted_tosses_have_variance_one_third)
CLASSIFY = partial(as_lemmas, the_mean_is_closed_and_has_degree_one)
ELUDER = partial(as_lemmas, the_square_has_dimension_two)
COMPLETE = partial(as_lemmas, one_wrong_function_is_not_complete)
PROPOSE, STUDY = "search.mdps.closed:propose", "search.sketches.investigation:Investigation"
ENDS, DECIDE = "search.classes.eluder:propose_ends", "search.classes.completeness:decide"
DRAWS, SMALLEST = "search.lemmas.draws:draws", "search.shrinking:smallest"
TRACE, NEGATIVE = "learning.arena.player:Player.trace", partial(with_regret, regret=-1.0)

FAULTS = {
    "a wrong operator": (PROPOSE, doubled_shift, EVALUATE),
    "the operator of another sketch": (PROPOSE, another_sketch, EVALUATE),
    "an operator's search crashes": (PROPOSE, crash, partial(EVALUATE, forgiving=True)),
    "a total reward that waiting keeps": (
        "search.mdps.total.optimum:MeanOptimum._spread",
        lambda spread, *given: (found := spread(*given))._replace(numerators=[2 * x for x in found.numerators]),
        partial(as_lemmas, waiting_earns_nothing),
    ),
    "wrong discounted moments": ("search.mdps.solving:solve", halved, DISCOUNTED),
    "a wrong optimal value": ("search.mdps.solving:solve", halved, partial(as_lemmas, the_best_arm_is_always_pulled)),
    "a poor plan": (
        "search.mdps.plans:_read_off",
        lambda *_: AdaptivePolicy([{0: Pieces.always(0)}]),
        partial(as_lemmas, the_best_arm_has_cvar_one),
    ),
    "laws that are too high": (
        "search.mdps.grids:Ascent.law",
        lambda law, *given: GridLaw((point + 500 for point in law(*given).points), law(*given).masses),
        partial(as_lemmas, endless_tosses_have_median_one, forgiving=True),
    ),
    "a wrong fixed point": (
        "search.mdps.categorical:fixed_point",
        lambda *_: {0: verify.Distribution.point(0)},
        partial(as_lemmas, their_categorical_fixed_point_has_mean_one, forgiving=True),
    ),
    "a decision on another sketch": (
        f"{STUDY}._first_accepted",
        lambda decide, study, asked: Decision(statements.Closed("max"), supported("")),
        CLASSIFY,
    ),
    "a refutation without a witness": (
        f"{STUDY}._first_accepted",
        lambda _, __, asked: Decision(asked, refuted("")),
        CLASSIFY,
    ),
    "support in place of a proof": (
        f"{STUDY}._first_accepted",
        lambda _, __, asked: Decision(asked, supported("")),
        CLASSIFY,
    ),
    "a kernel of another sketch": (
        "search.sketches.derivation:derive_kernel",
        lambda derive, traced: replace(derive(traced), kernel=("z1*z2",), degree=2),
        CLASSIFY,
    ),
    "a hole in the domain": (
        "search.sketches.subject:Subject.__init__",
        seen_undefined,
        partial(as_lemmas, the_mean_is_defined_everywhere),
    ),
    "a proof of another statement": (
        "search.sketches.settle:Settler.settle",
        lambda settle, settler, asked: settle(settler, statements.Closed("mean")),
        partial(as_claim, statements.Closed("variance"), "proved"),
    ),
    "a counterexample to another statement": (
        "search.sketches.settle:Settler.settle",
        lambda settle, settler, asked: settle(type(settler)(Context()), statements.Closed("variance")),
        partial(as_claim, statements.Closed("mean"), "refuted"),
    ),
    "a dimension too high": (ENDS, partial(shifted_ends, by=1), ELUDER),
    "a dimension too low": (ENDS, partial(shifted_ends, by=-1), partial(ELUDER, forgiving=True)),
    "a weak lower end": (ENDS, lambda propose, *given: ((0, EluderSequence(())), propose(*given)[1]), ELUDER),
    "a search divides by zero": (ENDS, undefined, ELUDER),
    "a decision on another class": (DECIDE, another_class, COMPLETE),
    "support for what is false": (DECIDE, lambda _, claimed, *__: Decision(claimed, supported("")), COMPLETE),
    "a run outside the hypotheses": (
        "search.sf_lsvi.one_state:break_step",
        small_radius,
        lambda: as_claim(statements.BonusSumIsRadiusFree(), "proved", "refuted"),
    ),
    "a bound that is not beaten": (
        "search.sf_lsvi.one_state:hide_an_action",
        lambda hide, statement: replace(found := hide(statement), arguments=found.arguments | {"K": "1"}),
        lambda: as_claim(statements.PinskerBeatsPrintedBound(), "proved", "refuted"),
    ),
    "a proof of another lemma": ("search.lemmas.proving:prove", proof_of_another_lemma, false_in_a_sliver),
    "a draw outside its space": (DRAWS, lambda *_: st.just(7), partial(in_range, strategies.levels)),
    "the same, inside Hypothesis's list": (
        DRAWS,
        lambda *_: st.just(7),
        partial(in_range, lambda: st.lists(strategies.levels())),
    ),
    "the same, behind a filter": (
        DRAWS,
        lambda *_: st.just(7),
        partial(in_range, lambda: strategies.levels().filter(bool)),
    ),
    "a value outside our strategy": (SMALLEST, lambda *_: {"x": 7}, partial(in_range, strategies.levels)),
    "a value outside Hypothesis's": (SMALLEST, lambda *_: {"x": 7}, partial(in_range, lambda: st.integers(0, 1))),
    "negative regret": (TRACE, NEGATIVE, partial(as_lemmas, regret_is_not_negative)),
    "the same, in a sweep": (TRACE, NEGATIVE, partial(as_lemmas, a_sweep_has_no_negative_regret)),
    "the same, in an experiment": (TRACE, NEGATIVE, partial(as_lemmas, an_experiment_has_no_negative_regret)),
}
SLOW = {"a kernel of another sketch"}


@pytest.fixture
def plant(monkeypatch):
    """Replace a function wherever it has been imported, and return a list that grows when it is called."""

    def planted(target, fault):
        true, calls = pkgutil.resolve_name(f"verify.{target}"), []

        def faulty(*arguments):
            calls.append(target)
            return fault(true, *arguments)

        module, _, path = target.partition(":")
        owner, _, name = path.rpartition(".")
        ours = [loaded for key, loaded in sys.modules.items() if key.startswith("verify.")]
        for home in [pkgutil.resolve_name(f"verify.{module}:{owner}")] if owner else ours:
            if vars(home).get(name) is true:
                monkeypatch.setattr(home, name, faulty)
        return calls

    # A function that is first imported while a fault is planted would keep it.
    for name in ("classify", "complete", "eluder_dimension", "evaluate", "regret", "settle", "sweep", "trial"):
        getattr(verify, name)
    for target in ("search.classes.instances", *(target for target, _, _ in FAULTS.values())):
        pkgutil.resolve_name(f"verify.{target}")
    forget()
    yield planted
    forget()


def forget():
    for remembering in (routes._verified, contests._played):
        remembering.cache_clear()


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.slow] * (n in SLOW)) for n in FAULTS])
def test_a_wrong_answer_makes_no_wrong_verdict(name, plant):
    target, fault, claims = FAULTS[name]
    calls = plant(target, fault)
    for one, wrong in claims():
        result = run_claim(one, budget=20).result
        assert result.verdict not in wrong, result.scope.text
        # An error must be the checker's rejection, and no slip in this file.
        assert result.verdict != "error" or result.scope.text.startswith("InvalidCertificate"), result.scope.text
    assert calls, "the fault was never reached"


def test_every_search_package_and_the_learners_have_a_fault():
    packages = {f"search.{module.name}" for module in pkgutil.iter_modules(search.__path__)} | {"learning"}
    modules = {target.partition(":")[0] + "." for target, _, _ in FAULTS.values()}
    assert {package for package in packages if not any(m.startswith(f"{package}.") for m in modules)} == set()


@pytest.mark.parametrize(
    "claims", [EVALUATE, DISCOUNTED, CLASSIFY, ELUDER, COMPLETE], ids=lambda claims: claims.args[0].__name__
)
def test_without_a_fault_a_lemma_can_rest_on_these_calls(claims):
    fact, negation = (run_claim(one, budget=20).result.verdict for one, _ in claims())
    assert fact in ("supported", "proved") and negation == "refuted"


@pytest.mark.parametrize(
    "fact", [regret_is_not_negative, a_sweep_has_no_negative_regret, an_experiment_has_no_negative_regret]
)
def test_no_lemma_is_decided_by_a_simulation(fact):
    assert [run_claim(one, budget=20).result.verdict for one, _ in as_lemmas(fact)] == ["supported", "supported"]


def test_a_faulty_simulator_refutes_only_statistically_and_a_sound_replay_rejects_that(plant, monkeypatch):
    @claim(expect="supported", says=statements.LearnerBound("K - 1/2", radius=1))
    def the_better_action_is_tried(run):
        return verify.trial(run, BANDIT, 100)

    plant(TRACE, partial(with_regret, regret=100.0))
    outcome = run_claim(the_better_action_is_tried)
    assert (outcome.result.verdict, outcome.result.statistical) == ("refuted", True)
    monkeypatch.undo()
    with pytest.raises(InvalidCertificate, match="replays as"):
        check(outcome.certificates[0], Context(replay=replay.replay))
