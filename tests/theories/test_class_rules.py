"""Certificates about classes: no witness supports a false statement, and no damage causes a traceback."""

import copy
import random
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest

from theorems.cho2025.instances import random_linear
from verify import MDP, InvalidInput
from verify.formats.classes import load_class
from verify.formats.families import lipschitz, monotone
from verify.kernel.checker import examine
from verify.kernel.rules import Statement, Witness
from verify.search.classes.completeness import decide
from verify.search.classes.eluder import bracket
from verify.search.classes.instances import compare_completeness, linear_mdps
from verify.theories.classes import statements as says
from verify.theories.classes.class_instances import LinearInstance, LinearMdpInstance, textbook_bound
from verify.theories.classes.classes import Finite, Linear, Polyhedral, Product, Tabular
from verify.theories.classes.completeness import Containment, Escape, Separation
from verify.theories.classes.distbc import Comparison, Measured
from verify.theories.classes.eluder_bound import Dependence, Dependences, Exhaustion, LogDeterminant, PointCount
from verify.theories.classes.eluder_sequence import EluderSequence, EluderStep
from verify.theories.classes.laws import Categorical

MDP3 = MDP([{"state": 0, "action": a, "next": 0, "probability": 1, "reward": Fraction(2 - a, 2)} for a in range(3)], 1)
LINE = Linear([[1, 0], ["1/2", "1/2"], [0, 1]], 9)
OWN, LIFTED = says.LinearMdpsComplete(False), says.LinearMdpsComplete(True)
JUNK = [None, -1, 0, 10**9, "1/7", "-5", "1e-999", "x", [], [[]], {}, {"99": 1}, True]


@cache
def brackets():
    classes = [
        Finite([[0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1]]),
        Tabular(3, (0, 1)),
        Linear([[3], [4], [5]], 1),
        lipschitz(list(range(3)), 0, (0, 1)),
        load_class(random_linear(20, 1, "1/4")),
    ]
    return [bracket(own, "1/2", 2000) for own in classes]


@cache
def certificates():
    decisions = [end for found in brackets() for end in (found.below, found.above)]
    classes = (LINE, LINE.with_outputs(2), monotone(3, (0, 2)), Tabular(3, (0, 2)), Finite([[0, 0, 0]]))
    decisions += [decide(says.Complete(MDP3, own)) for own in classes]
    last = brackets()[-1]
    return [
        *((decision.statement, decision.witness) for decision in decisions),
        (says.DistBCError(MDP3, Categorical([0, 2]), 1), Measured()),
        (says.StrictlyWeaker(), next(compare_completeness(2, 0))),
        (OWN, list(linear_mdps(OWN, [(1, 4, 2, 1, 2)] * 9, 0))[-1]),
        (LIFTED, next(linear_mdps(LIFTED, [(2, 2, 2, 2, 2)], 0))),
        (says.LinearEluderBound(), LinearInstance(last.above.statement.block, "1/2", last.upper, last.above.witness)),
    ]


def rejected(statement, witness, cause):
    with pytest.raises(InvalidInput, match=cause):
        examine(statement, witness)


def places(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield data, key
        yield from places(value)


@pytest.mark.parametrize("index", range(20))
def test_damage_never_crashes_or_reverses_a_verdict(index):
    (statement, witness), rng = certificates()[index], random.Random(index)
    verdict = examine(statement, witness).verdict
    for _ in range(80):
        data = copy.deepcopy({"statement": statement.to_json(), "witness": witness.to_json()})
        part = rng.choice(list(data))
        holder, key = rng.choice(list(places(data[part])))
        holder[key] = rng.choice(JUNK)
        with suppress(InvalidInput):
            found = examine(Statement.from_json(data["statement"]), Witness.from_json(data["witness"]))
            assert found.verdict == verdict or part == "statement"


@pytest.mark.parametrize("index", range(5))
def test_an_end_decides_only_what_it_reaches(index):
    found = brackets()[index]
    own = found.below.statement.function_class
    assert examine(says.EluderAtMost(own, "1/2", found.lower - 1), found.below.witness).verdict == "refuted"
    assert examine(says.EluderAtLeast(own, "1/2", found.upper + 1), found.above.witness).verdict == "refuted"
    if not isinstance(own, Tabular):
        rejected(says.EluderAtLeast(own, "1/2", found.lower + 1), found.below.witness, "shows only")
        rejected(says.EluderAtMost(own, "1/2", found.upper - 1), found.above.witness, "shows only")


def test_false_sequences():
    two = Finite([[0, 0], [1, 2]])
    rejected(
        says.EluderAtLeast(two, "1/2", 2),
        EluderSequence((EluderStep(0, 0, 1), EluderStep(1, 0, 1))),
        "gap does not exceed",
    )
    rejected(says.EluderAtLeast(two, 1, 1), EluderSequence((EluderStep(0, 0, 1),)), "gap does not exceed")
    rejected(says.EluderAtLeast(two, 1, 1), EluderSequence((EluderStep(1, 0, -1),)), "index")
    rejected(says.EluderAtLeast(LINE, 1, 1), EluderSequence((EluderStep(0, [9, 1], [0, 0]),)), "norm at most")
    rejected(
        says.EluderAtLeast(monotone(2, (0, 2)), 1, 1), EluderSequence((EluderStep(0, [2, 0], [0, 0]),)), "not those"
    )
    rejected(says.EluderAtLeast(two, 1, 1), EluderSequence((EluderStep(1, 0, 1),) * 5000), "too long")
    rejected(says.EluderAtLeast(two, "1/2", 2), PointCount(), "does not decide")


def test_false_upper_ends():
    finite, _, pythagoras, _, line = (found.above for found in brackets())
    rejected(replace(finite.statement, length=1), Exhaustion(1, ()), "may allow a longer")
    rejected(finite.statement, Exhaustion(2, (5,)), "cuts must increase")
    rejected(pythagoras.statement, Dependences((Dependence(2, {1: "5/4"}),)), "does not hold")
    rejected(pythagoras.statement, Dependences((Dependence(2, {1: 1}),)), "does not hold")
    rejected(pythagoras.statement, Dependences(()), "shows only")
    rejected(line.statement, replace(line.witness, length=line.witness.length - 1), "leaves room")
    rejected(line.statement, replace(line.witness, transform=((0,),)), "singular")
    rejected(line.statement, replace(line.witness, ridge=-2), "positive")


def test_false_containments():
    proof = decide(says.Complete(MDP3, LINE)).witness
    rejected(says.Complete(MDP3, replace(LINE, radius=2)), proof, "leave the ball")
    rejected(says.Complete(MDP3, LINE.with_outputs(2)), proof, "missing")
    rejected(says.Complete(MDP3, LINE), Containment(1, ([[1, 0], [1, 0]],)), "do not give")
    rejected(says.Complete(MDP3, Tabular(3, (0, 1))), Containment(1), "may break")
    rejected(says.Complete(MDP3, Finite([[1, "1/2", 0]])), Containment(1), "targets vary")


def test_false_escapes():
    roomy, nothing = says.Complete(MDP3, Tabular(3, (0, 2))), (Separation(),)
    rejected(roomy, Escape(1, nothing, distributions=(1,)), "not separated")
    rejected(roomy, Escape(1, nothing, distributions=(2,)), "outside")
    rejected(roomy, Escape(1, nothing, sketches=(1,)), "about distributions")
    rejected(roomy, Escape(2, nothing, distributions=(1,)), "step")
    rejected(says.Complete(MDP3, LINE), Escape(1, (Separation([1, -2, 1]),), distributions=(1,)), "not separated")
    negative = Escape(1, (Separation([-1, 1], {0: -1}),), distributions=(1,))
    rejected(says.Complete(MDP3, monotone(3, (0, 2))), negative, "negative")


def test_false_instances():
    (measured, _), (weaker, cases), (_, miss), (_, held), (bound, instance) = certificates()[-5:]
    assert examine(replace(measured, error=0), Measured()).verdict == "refuted"
    rejected(weaker, Comparison(cases.cases[::2]), "SFBC alone")
    rejected(LIFTED, miss, "not separated|weights must be")
    rejected(LIFTED, LinearMdpInstance(replace(held.model, rewards=(2, 0)), 2, held.witness), r"\[0, 1\]")
    rejected(bound, replace(instance, upper=10**6), "does not meet")
    assert textbook_bound(Linear([[1, 0]], 1), Fraction(1, 10)) == 68  # 6 * 1.582 * ln 1203 + 1 = 68.3


@pytest.mark.parametrize("first", [Tabular(2, (0, 1)), Finite([[0, 0], [1, 0], [0, 1]])])
def test_a_product_with_an_empty_factor_has_no_sequence(first):
    empty = Product((first, Polyhedral(2, (0, 1), [{"weights": [1, 0], "at_most": -1}])))
    found = bracket(Product((first, monotone(2, (0, 1)))), "1/2")
    assert (found.lower, found.upper, bracket(empty, "1/2").lower) == (2, 2, 0)
    rejected(says.EluderAtLeast(empty, "1/2", 2), found.below.witness, "not those")
    rejected(says.EluderAtLeast(empty, "1/2", 2), replace(found.below.witness, held=()), "may be empty")


def test_small_witnesses_cannot_ask_for_endless_work():
    wide = says.EluderAtMost(Linear([[1] * 2000] * 2, 1), 9, 5)
    rejected(wide, Dependences((Dependence(1, {0: 1}),) * 5000), "units of work")
    fine = says.EluderAtMost(load_class(random_linear(300, 2)), Fraction(1, 7**4500), 5)
    rejected(fine, LogDeterminant(5, 1, 2, ((1, 0), (0, 1))), "units of work")
