"""Proofs for every n and for lists, laws and MDPs of any size: true lemmas, their false twins, and Python's traps."""

import json
from functools import cache

import pytest

from verify.kernel.checker import examine
from verify.kernel.rules import Statement, Witness
from verify.search.lemmas.settle import settle_lemma
from verify.theories.lemmas.predicate import Formula

from .any_size import attempt, holds, lemma_of, proof_of, written

N, L, ONE_OR_MORE = "n=integers(0)", "a=lists(rationals())", "a=lists(rationals(), 1)"
TABLE = "lambda M: tables(rationals(), M.states)"
TWINS = {
    # name: the arguments, the body with a blank, what makes it true, and what makes it false
    "whole numbers": ("n=integers()", "return n {} n*n", "<=", "<"),
    "remainders": ("n=integers()", "return n*(n + 1) % {} == 0", "2", "3"),
    "floors": ("x=rationals(), y=rationals()", "return floor(x + y) <= floor(x) + floor(y) + {}", "1", "0"),
    "a closed form": (N, "return sum(range({})) == n*(n + 1)/2", "1, n + 1", "2, n + 1"),
    "a closed form with //": (N, "return sum(range(n + 1)) == n*(n + {})//2", "1", "2"),
    "a sum that telescopes": (
        f"{N}, d=rationals(0)",
        "return sum(d/(t*(t + 1)) for t in range(1, n + 1)) <= {}*d",
        "1",
        "0.9",
    ),
    "a geometric tail": (
        f"{N}, m=integers(0), g=discounts()",
        "return sum(g**t for t in range(m, n)) <= g**{}/(1 - g)",
        "m",
        "(m + 1)",
    ),
    "a union bound": (f"{N}, d=levels()", "return sum(d/(2*t*t) for t in range(1, n + 1)) <= {}*d", "1", "0.7"),
    "a tail of squares": (
        f"{N}, m=integers(1)",
        "return sum(1/t**2 for t in range(m + 1, n + 1)) <= 1/(m + {})",
        "0",
        "1",
    ),
    "a series with roots": (N, "return sum(t**-1.5 for t in range(1, n + 1)) <= {}", "3", "2"),
    "a count that starts at 0": (N, "return sum(1/sqrt(max(1, t)) for t in range(n)) <= {} + 2*sqrt(n)", "1", "-1"),
    "the greatest entropy": (
        "p=lists(levels(), 1)",
        "assume(sum(p) == 1)\nreturn -sum(x*log(x) for x in p) <= {}*log(len(p))",
        "1",
        "0.9",
    ),
    "a running total": (
        "a=lists(rationals(0))",
        "n, s = 1, 0\nfor x in a:\n    assume(x <= n)\n    s += x/sqrt(n)\n    n += x\nreturn s <= {}*sqrt(n)",
        "(sqrt(2) + 1)",
        "1.1",
    ),
    "the base case": (N, "return sum(1/sqrt(t) for t in range(1, n + 1)) {} 2*sqrt(n)", "<=", "<"),
    "an empty range": ("n=integers({})", "return sum(1 for t in range(n)) == n", "0", "-1"),
    "one middle value": (N, "return all(t != {} for t in range(n))", "-1", "13"),
    "a long range": ("n=integers(1)", "return sum(1/t**2 for t in range(1, n + 1)) <= {}", "2", "1.6"),
    "a long list": ("a=lists(rationals(0, 1))", "return sum(a) <= {}", "len(a)", "12"),
    "a product": ("a=lists(rationals(0, {}))", "return prod(1 - x for x in a) >= 1 - sum(a)", "1", "9"),
    "negative indices": (
        ONE_OR_MORE,
        "return sum(a[t + 1] - a[t] for t in range(len(a) - 1)) == a[{}] - a[0]",
        "-1",
        "len(a) // 2",
    ),
    "slices": (L, "return len(a[2:]) {} len(a) - 2", ">=", "=="),
    "zip": (f"{L}, b=lists(rationals())", "return len(list(zip(a, b))) == {}(len(a), len(b))", "min", "max"),
    "a filter": (L, "return sum(x for x in a if x > {}) >= 0", "0", "-1"),
    "the greatest": (ONE_OR_MORE, "return {}(a) >= a[0]", "max", "min"),
    "a key": (ONE_OR_MORE, "return abs(max(a, key={})) >= abs(a[0])", "abs", "lambda x: x"),
    "a default": ("a=lists(rationals(0))", "return max(a, default={}) >= 0", "0", "-1"),
    "a function": ("n=integers(0), f=functions(0, {})", "return sum(f(t) for t in range(n)) <= n", "1", "2"),
    "an assertion in a loop": (
        "a=lists(rationals(0, 1))",
        "v = 0\nfor r in a:\n    v = r + v/2\n    assert v <= {}\nreturn True",
        "2",
        "1.9",
    ),
    "a hypothesis in a loop": (L, "s = 0\nfor x in a:\n    assume(x > {})\n    s += x\nreturn s >= 0", "0", "-1"),
    "a power of -1": (N, "return (-1)**n + (-1)**(n + {}) == 0", "1", "2"),
    "a binomial coefficient": (N, "return sum(range(n)) == comb(n, {})", "2", "1"),
    "one of two symbols": (f"{N}, k=integers(0)", "return comb(n, k + 1)*(k + 1) == comb(n, k)*(n - {})", "k", "1"),
    "a return from a loop": (L, "for x in a:\n    if x {} 0:\n        return x > 0\nreturn True", ">", ">="),
    "a break": (
        "a=lists(rationals(0, 1))",
        "s = 0\nfor x in a:\n    s += x\n    if s > 3:\n        break\nreturn s <= {}",
        "4",
        "3",
    ),
    "a hypothesis that telescopes": (
        f"{N}, d=functions({{}}), b=functions()",
        "assume(all(b(t) <= d(t) - d(t + 1) for t in range(n)))\nreturn sum(b(t) for t in range(n)) <= d(0)",
        "0",
        "-1",
    ),
    "a hypothesis at a shifted index": (
        "n=integers(1), f=functions(arity=2)",
        "assume(all(f(k + 1, x) >= f(k, x) for k in range(n) for x in range(n)))\nreturn f(n, 0) >= f(n - 1, {})",
        "0",
        "n - 1",
    ),
    "a law": ("d=distributions()", "return exp(mean(d)) {} d.expect(exp)", "<=", "<"),
    "a sample space": (
        "o=sample_spaces(), x=lambda o: variables(o), y=lambda o: variables(o)",
        "return mean(law(x {0} y)) == mean(law(x)) {0} mean(law(y))",
        "+",
        "*",
    ),
    "an MDP": (
        f"M=dynamics(), V={TABLE}, W={TABLE}",
        "assume(all(V[s] <= W[s] for s in M.states))\n"
        "return all(sum(p*V[t] for p, r, t in M[s, a]) {} sum(p*W[t] for p, r, t in M[s, a]) for s, a in M)",
        "<=",
        "<",
    ),
}


@cache
def twin(name, is_true):
    arguments, body, *blanks = TWINS[name]
    return written(arguments.format(blanks[not is_true]), body.format(blanks[not is_true]))


@pytest.mark.parametrize("name", TWINS)
def test_a_true_lemma_is_proved_at_any_size_and_rechecked_from_json(name):
    statement, proof = twin(name, True).statement("lemma"), proof_of(lemma_of(twin(name, True)))
    stored = json.loads(json.dumps([statement.to_json(), proof.to_json()]))
    finding = examine(Statement.from_json(stored[0]), Witness.from_json(stored[1]))
    assert finding.verdict == "proved" and not finding.provisos


@pytest.mark.parametrize("name", TWINS)
def test_its_false_twin_is_not_proved_and_is_refuted(name):
    false = twin(name, False)
    assert attempt(lemma_of(false), 50_000).reason
    statement = false.statement("lemma")
    witness = next(settle_lemma(false.lemma(statement.formula), budget=100, seek_proof=False))
    assert examine(statement, witness).verdict == "refuted"


SMALL = "def small(x):\n    assert x <= 1000\n    return x\n"
TRAPS = {
    "a generator read twice": "g = (x for x in a)\nreturn sum(g) == sum(g)",
    "`enumerate` read twice": "g = enumerate(a)\nreturn sum(x for _, x in g) == sum(x for _, x in g)",
    "a generator read at each step": "g = (x for x in [1, 2])\nreturn all(sum(g) == 3 for x in a)",
    "one of any length read at each step": "g = (x for x in a)\nreturn all(sum(g) == sum(a) for x in a)",
    "a generator inside a value": "get = {0: (x for x in [1, 2])}.get\nreturn all(sum(get(0)) == 3 for x in a)",
    "a list of generators": "g = [(y for y in [x]) for x in a]\nreturn sum(g[-1]) == sum(g[-1])",
    "a generator that a key has read": "g = max(((y for y in [1]) for x in a), key=sum)\nreturn sum(g) == 1",
    "the truth of a generator": "return not (x for x in a[:0])",
    "an item that `zip` drops": SMALL
    + "assume(all(x <= 1000 for x in a[:-1]))\nreturn all(x == y for x, y in zip((small(x) for x in a), a[:-1]))",
    "an item that `pairwise` drops": SMALL + "return all(x == y for x, y in pairwise(small(x) for x in a[-1:]))",
    "a list with two names": "n, b = len(a), a\nb += [1]\nreturn len(a) == n",
    "a list plus an array": "return len(a[:2] + np.array([1, 2])) == 4",
    "a loop that assigns its variable": "x, s = 0, 0\nfor x in a:\n    assert x == 0\n    x, s = 0, 0\nreturn x == s",
    "a state of text": "x = 'up'\nfor y in a:\n    if x != 'up':\n        return True\n    x = 'up'\nreturn False",
    "an infinite state": "x = -inf\nfor y in a:\n    if x < x + 1:\n        return True\n    x = x + 1\nreturn False",
    "an index and its digits": "return all(t == '3' for t in range(3, min(len(a), 4))) and len(a) - len(a) == '0'",
    "closures of one text": "def total(c):\n    return sum(c*x for x in a)\nreturn total(1) == total(2)",
    "defaults of one text": "def total(c):\n    return sum(map(lambda x, d=c: d*x, a))\nreturn total(1) == total(2)",
    "one closure twice, and two": "def scaled(c):\n    return lambda x: c*x\ndef total(f, g):\n"
    "    return sum(f(x) + g(x) for x in a)\none = scaled(1)\nreturn total(one, one) == total(one, scaled(2))",
    "two closures in either order": "def total(f, g, h):\n    return sum(f(x) + g(x) + h(x) for x in a)\n"
    "p, q = lambda x: x, lambda x: 2*x\nreturn total(p, q, p) == total(p, q, q)",
    "a shadowed name": "c = 1\ns = sum(c for x in a)\nc = 2\nreturn s == sum(c for x in a)",
    "two slices of one length": "return sum(a[1:]) == sum(a[:-1])",
    "a list and its reverse": "return max(range(len(a)), key=lambda t: 0) == max(range(len(a))[::-1], key=lambda t: 0)",
    "the last of several greatest": "return max(range(len(a)), key=lambda t: 0) == len(a) - 1",
    "a truth value as a state": "ok = True\nfor x in a:\n    ok = ok and x < 5\nreturn ok",
    "an array as a state": "v = np.array([0, 0])\nfor x in a:\n    v = v + np.array([x, 1])\nreturn v[0] == v[1]",
}


@pytest.mark.parametrize("name", TRAPS)
def test_what_python_finds_false_on_a_long_list_is_not_proved(name):
    trap = written(L, f"if len(a) < 20:\n    return True\n{TRAPS[name]}")
    assert not holds(trap, [1] * 19 + [2000])
    assert attempt(lemma_of(trap), 50_000).reason


STOPPED = ("fold", "s", 0, "t", ("range", "n"), ("apply", "f", "s"))
ADDED = ("sum", ("each", "y", ("for", "t", ("range", "n"))))
BY_HAND = {
    "stopped from outside": ("let", "f", ("lambda", ("s",), ("stop", 5)), ("compare", STOPPED, "==", 5)),
    "'y' is unknown": ("let", "y", 1, ("where", ("compare", "x", "==", ("*", 2, "n")), ("x", ADDED), ("y", 2))),
    "defines a name twice": ("where", ("compare", "x", "==", ("*", 2, "n")), ("y", 1), ("x", ADDED), ("y", 2)),
}


@pytest.mark.parametrize("reason", BY_HAND)
def test_a_formula_that_no_python_gives_cannot_change_what_a_loop_means(reason):
    assert reason in attempt(Formula((("n", ("integers", 1)),), BY_HAND[reason]).lemma(), 50_000).reason


def test_an_argument_cannot_take_the_name_of_a_part_of_another():
    variables = (("d", ("distributions",)), ("d.weights", ("lists", ("rationals",), 1)))
    mass = ("item", ("item", ("attribute", "d", ("text", "atoms")), 0), 1)
    lemma = Formula(variables, ("compare", mass, "==", ("item", "d.weights", 0))).lemma()
    assert "has a dot" in attempt(lemma, 50_000).reason
