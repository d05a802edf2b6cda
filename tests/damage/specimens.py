"""Sound certificates to damage: at least one of each rule, small enough for the oracles."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

from theorems.cho2025.instances import random_linear
from verify import MDP, evaluate, plan
from verify.formats.classes import load_class
from verify.formats.families import monotone
from verify.kernel.checker import certify
from verify.kernel.records import dump
from verify.kernel.rules import Context, Statement, Witness
from verify.learning.audit.contests import contest
from verify.learning.audit.replay import climb, replay
from verify.learning.sf_lsvi.design import design
from verify.search.classes.completeness import decide
from verify.search.classes.eluder import bracket
from verify.search.classes.instances import linear_mdps
from verify.search.lemmas.laws import prove_law
from verify.search.mdps.certificates import certified, certified_plan
from verify.studies.binomial import Binomial, Control
from verify.studies.comparison import AllLearn
from verify.studies.law_tables import Recipe
from verify.studies.learners import LearnerBound
from verify.studies.rate import Rate, RegretRate
from verify.studies.rivals import RivalRun
from verify.theories.classes import statements as says
from verify.theories.classes.class_instances import LinearInstance
from verify.theories.classes.classes import Finite, Linear, Tabular
from verify.theories.classes.laws import Categorical
from verify.theories.lemmas.laws import Laws, SketchLaw

from . import orders
from .lemmas import LEMMAS, SQUARES_GROW, citing, proof

CONTEXT = Context(replay=replay)
ZERO, ONE, COIN = {"0": "1"}, {"1": "1"}, {"0": "1/2", "1": "1/2"}


def that(kind, sketch=None, **fields):
    return {"kind": kind, **({"sketch": sketch} if sketch else {}), **fields}


def by(rule, **fields):
    return {"rule": rule, **fields}


def case(**arguments):
    return by("counterexample", arguments=arguments)


def successor(*numbers, law):
    return {"tuple": [*numbers, {"distribution": law}]}


def facts(*pairs):
    return [{"statement": statement, "witness": witness} for statement, witness in pairs]


def bandit(*rewards):
    rows = [{"state": 0, "action": a, "next": 0, "probability": 1, "reward": r} for a, r in enumerate(rewards)]
    return MDP(rows, 1)


def about_sketches():
    twins = by("collision", p=ZERO, q=ONE, move={"partner": ZERO, "weight": "1/2"})
    half_square = by("kernel", kernel=["(z1 - z2)**2/2"], degree=2)
    two_moments = by("coordinates", features=["z", "z**2"], decode=["y1", "y2 + u1**2"], encode=["u1", "u2 - u1**2"])
    shift = ["r + g*u1", "r**2 + 2*r*g*u1 + g**2*u2"]
    # ln((1 + e)/2), at which a point mass has the E exp(Z) of a coin.
    box = {"atoms": [["x1", "1"]], "centre": ["0.62011450695827752463176337350967907383977"], "radius": "1e-30"}
    halve, line = {"reward": "0", "discount": "1/2"}, by("non_polynomial_line", p=ZERO, q=ONE, term=0, at="1/3")
    printed, bessel = (["E[y1]", f"{factor}E[(y1 - E[y1])**2] + E[y2]"] for factor in ("", "k/(k - 1)*"))
    kernel, biased = (that("homogeneous", "variance", degree=2), half_square), (that("unbiased", "variance"), twins)
    lemma = that("implies", hypothesis=that("homogeneous", "ψ", degree="k"), conclusion=that("unbiased", "ψ"))
    extreme = that("has_extreme_operator", "max", pick="max", successors=2, atoms=1)
    return {
        "collision": (that("mixture_consistent", "variance"), twins),
        "collision-shift": (
            that("closed", "moment(2)"),
            by("collision", p=ONE, q={"-1": "1"}, move={"reward": "1", "discount": "1"}),
        ),
        "interval_collision": (
            that("closed", "E[exp(z)]", discounted=True),
            by("interval_collision", p=COIN, q=box, move=halve),
        ),
        "finite_difference": (
            that("homogeneous", "mean**3", degree=2),
            by("finite_difference", p=ZERO, q=ONE, order=3),
        ),
        "non_polynomial_line": (that("unbiased", "std"), line),
        "non_polynomial_line-jump": (that("homogeneous", "max"), line | {"elsewhere": "0"}),
        "coordinates-closed": (that("closed", "mean, variance", discounted=True), two_moments | {"shift": shift}),
        "coordinates-unbiased": (that("unbiased", "mean, variance", samples=2), two_moments),
        "coordinates-blocks": (that("reparametrises_blocks", "mean, variance", rates="zero"), two_moments),
        "kernel": (that("has_kernel", "variance", kernel=half_square["kernel"], degree=2), half_square),
        "counterexample-pinsker": (
            that("pinsker_beats_printed_bound"),
            case(A="4096", K=str(2**25), e="1/128", delta="1/4"),
        ),
        "counterexample-kernel": (
            that("has_kernel", "variance", kernel=["(z1 - z2)**2"], degree=2),
            case(Z={"distribution": COIN}),
        ),
        "counterexample-estimator": (
            that("has_estimator", "mean, variance", estimator=printed),
            case(k="2", successors=[successor("1/2", law=ZERO), successor("1/2", law=ONE)]),
        ),
        "estimator_identity": (
            that("has_estimator", "mean, variance", estimator=bessel, fewest=2),
            by("estimator_identity"),
        ),
        "counterexample-operator": (
            extreme | {"over": "all"},
            case(successors=[successor("1", "0", law=ZERO), successor("0", "0", law=ONE)]),
        ),
        "inspection": (that("spans_blocks", "E[exp(z)]", rates="real"), by("inspection")),
        "inspection-quantile": (that("quantile_with_companions", "median, mean"), by("inspection")),
        "parts": (
            that("all_of", statements=[kernel[0], that("not", statement=biased[0])]),
            by("parts", facts=facts(kernel, biased)),
        ),
        "instance": (
            that("every_sketch", body=lemma),
            by("instance", sketch="variance", order=2, facts=facts(kernel, biased)),
        ),
        **{f"lemma_proof-{name}": (LEMMAS[name].statement(name), proof(name)) for name in LEMMAS},
        "citing_proof": citing(),
        "every_case": (
            that("inequality", text="n % 4 != 3 or n*n % 8 == 1", assume=["0 <= n <= 40"], integers=["n"]),
            by("every_case", cases=41),
        ),
        **orders.specimens(),
        "sketch_laws": (that("closed", "mean"), laws("mean", "averaging", "shifting")),
        "counterexample": (SQUARES_GROW.statement("squares"), by("counterexample", arguments={"x": "1/2"})),
    }


def laws(sketch, *names):
    return Laws({name: prove_law(SketchLaw(sketch, name), Context(), None)[0] for name in names})


def about_classes():
    mdp, line = bandit(1, "1/2", 0), Linear([[1, 0], ["1/2", "1/2"], [0, 1]], 9)
    finite, pythagoras, many = (
        bracket(own, "1/2", 2000)
        for own in (
            Finite([[0, 0, 0], [1, 1, 0], [0, 1, 1]]),
            Linear([[3], [4], [5]], 1),
            load_class(random_linear(20, 1, "1/4")),
        )
    )
    decisions = {
        "eluder_sequence": finite.below,
        "eluder_sequence-linear": pythagoras.below,
        "eluder_exhaustion": finite.above,
        "eluder_dependences": pythagoras.above,
        "eluder_determinant": many.above,
        "eluder_count": bracket(Tabular(3, (0, 1)), "1/2", 2000).above,
        "containment": decide(says.Complete(mdp, line)),
        "containment-tabular": decide(says.Complete(mdp, Tabular(3, (0, 4), 2))),
        "escape": decide(says.Complete(mdp, line.with_outputs(2))),
        "escape-polyhedral": decide(says.Complete(mdp, monotone(3, (0, 2)))),
    }
    # A sure reward of 1/2, and then a coin, which has the right mean and the wrong shape.
    laws = ({"values": [[law]], "family": [[ZERO]]} for law in ({"1/2": "1"}, COIN))
    cases = [{"mdp": bandit("1/2"), "laws": own, "moments": 1} for own in laws]
    own, lifted = says.LinearMdpsComplete(False), says.LinearMdpsComplete(True)
    instance = LinearInstance(many.above.statement.block, "1/2", many.upper, many.above.witness)
    return {name: (decision.statement, decision.witness) for name, decision in decisions.items()} | {
        "distbc_measured": (says.DistBCError(mdp, Categorical([0, 2]), 1), by("distbc_measured")),
        "completeness_comparison": (says.StrictlyWeaker(), by("completeness_comparison", cases=cases)),
        "linear_mdp_instance": (lifted, next(linear_mdps(lifted, [(1, 2, 2, 1, 2)], 0))),
        "linear_mdp_instance-refuted": (own, list(linear_mdps(own, [(1, 4, 2, 1, 2)] * 9, 0))[-1]),
        "linear_class_instance": (says.LinearEluderBound(), instance),
    }


def about_learners():
    """The bandits have sure rewards, so that the oracle can play them without the learners' random streams."""
    run = design(bandit("1/4", "3/4"), 100, moments=1, beta=1, delta="1/2", ceiling=2)
    low, high = LearnerBound("K/50", radius=1), LearnerBound("4*sqrt(K)", radius=1)
    refuting = Binomial(run, 0, (0.0,) * 20)
    supporting = Binomial(run, 0, (0.0,) * 7, Control("no-data", run.beta, (0.0,) * 20))
    gaps = {10: Fraction(1, 2), 100: Fraction(1, 6), 1000: Fraction(1, 20)}
    rungs = tuple(
        climb(replace(run, mdp=bandit("1/4", gap + Fraction(1, 4)), episodes=K), 0, 8) for K, gap in gaps.items()
    )
    slope = Rate(0, rungs).exponents()[0]
    arms = [{"count": 3, "reward": "1/4"}, {"count": 1, "reward": "1"}, {"count": 2, "reward": "1/4"}]
    setting = {"moments": 1, "ceiling": "2", "delta": "1/10"}
    lone = {"rewards": [["0"]], "episodes": 2, "pooling": "pooled", "beta": "5", **setting}
    return {
        "binomial-refuted": (low, replay(low, refuting)),
        "binomial-supported": (high, replay(high, supporting)),
        "rate": (RegretRate(f"{slope - 0.02:.2f}", f"{slope + 0.02:.2f}"), Rate(0, rungs)),
        "replay": (
            that("regret-bound", bound="printed"),
            by(
                "replay",
                bandit={"arms": arms, "episodes": 1000, "beta": "51", **setting},
                regret={"lowest": "1845/4", "highest": "615/2"},
            ),
        ),
        "lone_replay": (that("bonus_sum_is_radius_free"), by("lone_replay", run=lone)),
    }


def about_contests():
    """The one rival swaps the two rewards, so a class without the truth never stops losing."""
    mdp, half = bandit(0, 1), Fraction(1, 2)

    def baseline(learner, shape):
        given = RivalRun(mdp, 50, half, learner, Recipe(shape, (bandit(1, 0),)), 0)
        return replace(given, beta=given.valid_radius())

    learners = [
        design(mdp, 50, moments=1, ceiling=2),
        baseline("o-disco", "complete"),
        baseline("v-est-lsr", "complete"),
    ]
    entries = [*((run, 7) for run in learners), (baseline("mean-only", "no-truth"), 20)]
    return {"contest": (AllLearn("1/10", half), contest(entries, 0))}


def about_returns():
    moves = [(0, 0, 0, "1/2", 1), (0, 0, 0, "1/2", -1), (0, 1, 0, 1, "1/4")]
    rows = [dict(zip(("state", "action", "next", "probability", "reward"), move, strict=True)) for move in moves]
    moves = [(0, 0, 0, 1, 0, False), (0, 1, 0, "1/8", -1, False), (0, 1, 0, "7/8", 2, True)]
    ending = {"transitions": [dict(zip((*rows[0], "done"), move, strict=True)) for move in moves], "horizon": "inf"}
    rough = {"projected": 3, "width": 1}
    answers = {
        "optimum": ("value", evaluate(rows, discount="1/2")),
        "moments": ("sketch", evaluate(rows, "variance, max, min", "uniform", discount="1/2")),
        "induction": ("sketch", evaluate(rows, "median", "uniform", discount="1/2", horizon=2)),
        "grids": ("brackets", evaluate(rows, "cvar(1/3) - mean, entropic(1)", "uniform", discount="1/4", width="1/2")),
        "pass": ("brackets", evaluate(rows, "cvar(1/3)", "uniform", discount="1/2", horizon=4, width="1/2", budget=1)),
        "fixed point": ("categorical", projected := evaluate(rows, None, "uniform", discount="1/4", **rough)),
        "iterate": ("quantile", projected),
        "total": ("value", total := evaluate(ending, "variance, cvar(1/3)")),
        "total moments": ("sketch", total),
        "window": ("brackets", total),
    }
    decisions = {name: certified(found)[0][part] for name, (part, found) in answers.items()}
    plans = {
        "thresholds": plan(rows, "cvar(3/4)", horizon=2),
        "temperatures": plan(rows, "evar(3/4)", horizon=1, width=1),
        "enumeration": plan(rows, "variance", horizon=2),
        "planning grid": plan(rows, "quantile(3/4)", discount="1/4", width=1),
        "total cvar": plan(ending, "cvar(1/3)"),
        "total quantile": plan(ending, "quantile(1/10)"),
    }
    decisions |= {name: certified_plan(found)[0] for name, found in plans.items()}
    return {name: (decision.statement, decision.witness) for name, decision in decisions.items()}


FAMILIES = (about_sketches, about_returns, about_classes, about_learners, about_contests)


@cache
def certificates(family):
    return {
        name: dump(certify(Statement.from_json(statement), Witness.from_json(witness), CONTEXT)[0])
        for name, (statement, witness) in family().items()
    }


def specimens(rule):
    """The rule's certificates, and others to take parts from. Later families are not built."""
    donors = {}
    for family in FAMILIES:
        donors |= certificates(family)
        if own := {name: data for name, data in donors.items() if data["witness"]["rule"] == rule}:
            return own, list(donors.values())
    raise LookupError(f"the rule {rule!r} has no certificate in specimens.py.")
