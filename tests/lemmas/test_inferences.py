"""The trusted steps of analysis, against mpmath and against certificates that misuse them."""

import random
from dataclasses import replace
from functools import cache
from itertools import product

import mpmath
import pytest

import verify
from verify.kernel.budget import Budget
from verify.kernel.checker import examine
from verify.kernel.errors import InvalidCertificate, Undefined
from verify.kernel.formula import Namespace, parse_one
from verify.kernel.real import RELATIONS, real
from verify.kernel.rules import Context
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import prove
from verify.search.lemmas.steps import Stepper
from verify.statements import Inequality
from verify.theories.lemmas.inferences import FACTS, infer, is_positive_on
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import BOUND, factors
from verify.theories.lemmas.tree import Setting, Tree

NUMBERS = ["-30", "-2", "-1", "-1/3", "-1/1000", "0", "1/1000", "1/2", "1", "1001/1000", "2", "3", "8", "30"]
TINY = mpmath.mpf(10) ** -45


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(90):
        yield


def root(x, n):
    if x < 0 and n % 2 == 0:
        raise ArithmeticError
    return mpmath.sign(x) * mpmath.root(abs(x), int(n))


def log(x):
    if x <= 0:
        raise ArithmeticError
    return mpmath.log(x)


def by_mpmath(text, **values):
    """None where it is undefined."""
    try:
        return eval(text, {"exp": mpmath.exp, "log": log, "root": root, "sqrt": lambda x: root(x, 2)}, values)
    except ArithmeticError:
        return None


def sign(x):
    return 0 if abs(x) < TINY else 1 if x > 0 else -1


@pytest.mark.parametrize("name", FACTS)
def test_the_two_formulas_of_a_fact_have_one_sign(name):
    seen = set()
    for a, b, c in product(map(mpmath.mpf, NUMBERS), map(mpmath.mpf, NUMBERS), (1, 2, 3)):
        values = [by_mpmath(text, a=a, b=b, c=c) for text in FACTS[name]]
        if None not in values:
            assert sign(values[0]) == sign(values[1]), (a, b, c)
            seen.add(sign(values[0]))
    assert {0, 1} <= seen


class Point:
    """A path whose questions mpmath answers, at given values of x3 and x4."""

    def __init__(self, *values):
        self.given, self.path = [mpmath.mpf(x) for x in values], ProofPath(self.answer, False)
        self.symbols = {f"x{BOUND + n}": self.path.fresh(None, "") for n in range(len(values))}
        self.values = dict(zip(self.symbols, self.given, strict=True))

    def symbol(self, number):
        if number not in self.path.definitions:
            return self.given[number - BOUND]
        kind, x = self.path.definitions[number]
        return root(self.of(x), kind) if isinstance(kind, int) else {"exp": mpmath.exp, "log": log}[kind](self.of(x))

    def terms(self, polynomial):
        return [
            mpmath.mpf(str(c)) * mpmath.fprod(self.symbol(n) ** int(k) for n, k in enumerate(powers) if k)
            for powers, c in polynomial.terms()
        ]

    def sign(self, polynomial):
        terms = self.terms(polynomial)
        return sign(sum(terms) / max(map(abs, terms))) if any(terms) else 0

    def of(self, x):
        x = self.path.lift(x)
        return sum(self.terms(x.raw)) / sum(self.terms(x.below))

    def answer(self, path):
        for factor, _ in factors(str(path.question[0])):
            path.add(factor.polynomial, frozenset([self.sign(factor.polynomial)]))

    def meets_its_constraints(self):
        return all(self.sign(p) in RELATIONS[relation] for p, relation in self.path.constraints)


def random_term(rng, depth):
    if not depth:
        return rng.choice(["x3", "x4", "x3", "x4", "(x3/6)", "(12*x4)", "(x3 - 1)", "(1000003*1000033*x4/10**12)"])
    a, b = (random_term(rng, rng.randrange(depth)) for _ in range(2))
    forms = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "exp({}/9)", "log({})", "log({}*{})", "log({}**2)"]
    forms += ["log({}/{})", "exp(3*log({})/2 - {}/9)", "sqrt({})", "log(root({}, 3)**2)", "log(exp({}/9)*{})"]
    return rng.choice([*forms, "exp(-2*log({}))", "exp(17*log({}))", "log(sqrt({}))"]).format(a, b)


def test_normal_forms_keep_the_value_and_the_domain():
    rng, defined = random.Random(0), 0
    for _ in range(300):
        text, point = random_term(rng, 2), Point(*(f"{rng.choice((1, 1, -1)) * rng.randint(1, 300)}/101" for _ in "xy"))
        expected = by_mpmath(text, **point.values)
        try:
            found = point.of(Namespace(point.symbols).evaluate(parse_one(text)))
        except Undefined:
            assert expected is None, text
        else:
            assert abs(found - expected) <= TINY * (1 + abs(expected)) and point.meets_its_constraints(), text
            defined += 1
    assert 150 < defined < 300


@pytest.mark.parametrize("x", ["-3/2", "0", "5/4"])
@pytest.mark.parametrize("n", [150, 151])
def test_a_high_power_keeps_its_sign(x, n):
    point = Point(x)
    assert mpmath.almosteq(point.of(point.symbols["x3"] ** n), mpmath.mpf(x) ** n, TINY)


@pytest.mark.parametrize("name", FACTS)
def test_a_fact_adds_only_what_is_true(name):
    for x, y in product(NUMBERS[1:-1:2], repeat=2):
        point = Point(x, y)
        infer(point.path, f"{name}(x3/(x4 - 5), x4 + x3, 3)")
        for polynomial in infer(point.path, f"{name}(x3, x4, 2)")[1:]:
            point.path.ask(polynomial, ">")
        infer(point.path, f"{name}(x3, x4, 2)")
        assert point.meets_its_constraints(), (x, y)


def forged(step):
    """The best attempt to prove a falsehood by one step and then algebra."""
    statement, stepper, steps = Inequality("x < 1", assume=("0 <= x <= 2",)), Stepper(Budget(10**6), 0), []

    def next_step(walk):
        if walk.path.question:  # the path keeps its last one
            possible, wanted = walk.path.signs(walk.path.question[0]), RELATIONS[walk.path.question[1]]
            walk.path.question = walk.path.question if possible & wanted and possible - wanted else None
        is_first = walk.ending == "false" and f"use {step}" not in steps
        steps.append(f"use {step}" if is_first else stepper.next_step(walk))
        return steps[-1]

    list(Tree(statement.lemma(Context()), Setting(atoms=1), next_step).walks())
    return statement, steps


@pytest.mark.parametrize(
    "step",
    [
        pytest.param("mean_value(1/_1, -1, 1)", id="pole"),
        pytest.param("mean_value(_1 + 0*(1/_1) - 4/_1**3*_1**2, -1, 1)", id="cancelled pole"),
        pytest.param("mean_value(_1*(2*sqrt(_1**2 - 1) - 3), -1, 1)", id="gap"),
        pytest.param("mean_value(sqrt(_1**2), -1, 1)", id="kink"),
        pytest.param("mean_value(root(_1**2, 3), -1, 1)", id="cusp"),
        pytest.param("mean_value(log(_1**2), -1, 1)", id="logarithm's pole"),
        pytest.param("box(_1 - 5, x3, 6, 7)", id="outside the box"),
        pytest.param("box(_1 - 5, x3, 7, 6)", id="box inside out"),
        pytest.param("log_tangent(-x3, 1)", id="outside the fact's domain"),
    ],
)
def test_no_step_makes_a_possible_branch_absurd(step):
    statement, steps = forged(step)
    assert f"use {step}" in steps and "open" in steps
    identities = {each for each in steps if each.startswith("absurd")}
    for closing in (*identities, "end undefined", "end true"):
        with pytest.raises(InvalidCertificate):
            closed = [closing if each == "open" else each for each in steps]
            examine(statement, named(statement.lemma(Context()), Setting(atoms=1), closed, {"x": "0"}))


def test_only_the_pole_saves_that_step_from_a_contradiction():
    steps = forged("mean_value(1/_1, -1, 1)")[1]
    after = steps[steps.index("use mean_value(1/_1, -1, 1)") :]
    assert after.count("open") == 1 and any(each.startswith(("absurd", "show")) for each in after)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("mean_value(step(_1), -1, 1)", "more than arithmetic"),
        ("mean_value(abs(_1), -1, 1)", "more than arithmetic"),
        ("mean_value(0**_1, 0, 1)", "more than arithmetic"),
        ("mean_value(1 if _1 > 0 else 0, -1, 1)", "more than arithmetic"),
        ("box(1 - _1, x3, 0, 2)", "balls do not show"),
        ("box(1 - _1, x3, 0, 1)", "balls do not show"),
        ("box(1/_1**2, x3, -1, 2)", "balls do not show"),
        ("box(1 + sqrt(_1**2 - 1), x3, -2, 2)", "balls do not show"),
        ("box(_1, x3, 1, x3)", "not rational"),
        ("box(1 - x3)", "unknown"),
        ("name(x40)", "unknown"),
        ("riemann(x3)", "no fact or rule"),
    ],
)
def test_a_malformed_step_is_rejected(step, cause):
    with pytest.raises(verify.InvalidInput, match=cause):
        infer(Point("1").path, step)


def test_a_box_is_positive_only_if_its_least_value_is():
    """The least value of x log x is -1/e, which is -0.36787944117..."""
    box = [(real("1/10"), real(3))]
    assert is_positive_on(parse_one("_1*log(_1) + 0.367879442"), box)
    assert not is_positive_on(parse_one("_1*log(_1) + 0.367879441"), box)
    square = [(real(-1), real(1))] * 2
    assert is_positive_on(parse_one("exp(_1*_2) - 0.367"), square)
    assert not is_positive_on(parse_one("exp(_1*_2) - 0.368"), square)


@cache
def proved(text, given):
    statement = Inequality(text, assume=(given,))
    return statement, prove(statement.lemma(Context()), {"x": "1/2"}).proof


@pytest.mark.parametrize(
    ("text", "given", "rule", "false", "wider"),
    [
        ("log(1 + x) <= x", "x > -1", "_tangent", "log(1 + x) < x", None),
        ("2*x/(2 + x) <= log(1 + x)", "x >= 0", "mean_value", "2*x/(2 + x) < log(1 + x)", "x > -1"),
        ("x*log(2) < 0.7", "0 <= x <= 1", "box", "x*log(2) < 0.69", "0 <= x <= 2"),
    ],
)
def test_a_proof_serves_neither_a_false_neighbour_nor_without_its_step(text, given, rule, false, wider):
    statement, proof = proved(text, given)
    assert examine(statement, proof).verdict == "proved" and rule in str(proof.steps)
    damaged = [(replace(statement, text=false), proof)]
    damaged += [(replace(statement, assume=(wider,)), proof)] if wider else []
    damaged += [(statement, replace(proof, steps=tuple(step for step in proof.steps if rule not in step)))]
    for each in damaged:
        with pytest.raises(InvalidCertificate):
            examine(*each)


def test_a_side_goal_that_fails_at_a_tie_does_not_end_the_search():
    assert verify.prove("log(x)**2 <= x", assume="x >= 1").verdict == "proved"


def test_a_budget_that_runs_out_gives_supported_with_that_reason():
    text = "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= 2*(p - q)**2 + 4*(p - q)**4/9"
    found = verify.prove(text, assume="0 < p < 1, 0 < q < 1", budget=1)
    assert found.verdict == "supported" and "ran out of budget" in found.scope.text
