"""Numbers that Python computed before the lemma ran. Each is exact, or an error that names the arithmetic."""

import sys
from fractions import Fraction
from importlib import import_module

import pytest

import verify
from verify.kernel.errors import InvalidInput
from verify.kernel.real import real
from verify.theories.lemmas.lemma import Ending

from .any_size import IMPORTS
from .compiling import compiled

HEAD = IMPORTS + "import dataclasses, json, math\nfrom types import SimpleNamespace\nE = [1e-20]\n"
TOP = "def top(k):\n    return 1 - 0.5**k\n"
UNREAD_TOP = "def top(k):\n    assert isinstance(k, int)\n    return 1 - 0.5**k\n"
FIELD = "@dataclasses.dataclass\nclass C:\n    top: float = "
AT_ONE = {"x": real(1)}


def lemma_about(claim, before="", bound="rationals(0, 1)"):
    return f"{before}\nlemma = for_all(x={bound})(lambda x: {claim})"


def made(statements, argument, claim):
    factory = f"def make(k):\n    {statements}\n    return for_all(x=rationals(0, 1))(lambda x: {claim})"
    return f"{factory}\nlemma = make({argument})"


def made_earlier(statements, argument, claim):
    """The factory has returned before `for_all` sees its function, so its variables are gone."""
    factory = f"def make(k):\n    {statements}\n    return lambda x: {claim}"
    return f"{factory}\nlemma = for_all(x=rationals(0, 1))(make({argument}))"


def kept(expression, arguments, claim="x <= p.c"):
    """`p` is the first of several objects."""
    objects = ", ".join(f"P({argument})" for argument in arguments)
    return lemma_about(
        claim, f"class P:\n    def __init__(self, k):\n        self.c = {expression}\np, *_ = {objects},"
    )


def endings(lemma):
    """At x = 1: that of its formula, if it has one, and that of its code."""
    found = []
    for each in (lemma.read(), lemma.code):
        try:
            found.append(each.at(AT_ONE)[0])
        except InvalidInput as error:
            found.append(str(error))
    return found


HIDDEN = {
    "a helper that is not read": (lemma_about("x <= c", UNREAD_TOP + "c = top(60)"), "1 - 0.5 ** k"),
    "a helper that is mapped": (lemma_about("x <= c[0]", UNREAD_TOP + "c = list(map(top, [60]))"), "1 - 0.5 ** k"),
    "two steps": (made_earlier("a = 1 - 0.5**k; c = a", 60, "x <= c"), "1 - 0.5 ** k"),
    "an underflow": (made_earlier("c = 0.5**k", 2000, "x * c == 0"), "0.5 ** k"),
    "an underflow in a loop": (lemma_about("c == 0", "c = 1.0\nfor _ in range(2000):\n    c = c * 0.5"), "c * 0.5"),
    "a limit": (made_earlier("c = math.tanh(k)", 30, "x <= c"), "math.tanh(k)"),
    "a root that is short by chance": (made_earlier("c = math.sqrt(k)", "SHORT", "c * c != SHORT"), "math.sqrt(k)"),
    "an appended entry": (lemma_about("x <= c[0]", "c = []\nc.append(1 - E[0])"), "1 - E[0]"),
    "a namespace": (lemma_about("x <= c.top", "c = SimpleNamespace(top=1 - E[0])"), "1 - E[0]"),
    "a field's default": (lemma_about("x <= C().top", FIELD + "1 - E[0]"), "1 - E[0]"),
    "an array": (lemma_about("x <= c[0]", "c = np.tanh(np.linspace(30, 40, 2))"), "np.tanh("),
    "a variable that changed since": (lemma_about("c == 1 - 0.5**70", "k = 60\nc = 1 - 0.5**k\nk = 70"), "0.5 ** k"),
    "a coincidence": (lemma_about("x > c", "c = json.loads('1.0')\nother = 1 - 0.5**60"), "1 - 0.5 ** 60"),
    "a whole number": (lemma_about("n == 4", "from math import ceil, log\nn = ceil(log(125, 5))"), "was rounded"),
    "a factory's whole number": (made("n = int(k * 100)", 0.29, "n == 29"), "int(k * 100)"),
    "a factory's fraction": (made("c = Fraction(1 - 0.5**k)", 60, "x <= c"), "1 - 0.5 ** k"),
    "a class's whole number": (lemma_about("C.n == 29", "class C:\n    n = int(0.29 * 100)"), "int(0.29 * 100)"),
    "whole numbers in a dict": (lemma_about("c['n'] == 29", "c = {'n': int(0.29 * 100)}"), "was rounded"),
    "a decimal": (lemma_about("3 * c == 1", "from decimal import Decimal\nc = Decimal(1) / 3"), "rounded decimal"),
    "a product of small numbers": (kept("1 - k*k*k", [1e-6]), "1 - k * k * k"),
    "a large quotient": (kept("k * k / (1 - 1/k)", [1e6], "p.c == 1000001000001"), "k * k /"),
    "a long sum": (kept("sum(1 / 2**n for n in range(k))", [100], "p.c < 2"), "sum("),
    "a text among literals": (kept("1 - k", ["float('1e-20')", 0.5]), "1 - k"),
    "a library's number among literals": (kept("1 - k", ["np.finfo(float).tiny", 0.5]), "1 - k"),
    "NumPy's float": (lemma_about("x <= c", "c = np.float64(1) - 2.0**-60"), "np.float64(1)"),
    "a default factory": (
        lemma_about("x <= c.top", f"{FIELD}dataclasses.field(default_factory=lambda: 1 - E[0])\nc = C()"),
        "1 - E[0]",
    ),
    "a factory's atom": (made("p = Distribution({1 - 0.5**k: 1})", 60, "p.max < 1"), "1 - 0.5 ** k"),
    "a factory's exponent": (made("c = exp(1 - 0.5**k)", 60, "c < exp(1)"), "1 - 0.5 ** k"),
    "a counter": (
        made_earlier("n = 0\n    while n < k:\n        n += 1\n    c = 1 - 0.5**n", 70, "x <= c"),
        "0.5 ** n",
    ),
    "a fixed point": (lemma_about("c < 2", "c = 0\nfor _ in range(200):\n    c = 1 + 0.5 * c"), "1 + 0.5 * c"),
}


@pytest.mark.parametrize("name", HIDDEN)
def test_a_float_that_only_looks_exact_is_an_error(name):
    text, cause = HIDDEN[name]
    short = "SHORT = next(k for k in range(2, 999) if len(repr(math.sqrt(k))) in (14, 15))\n"
    read, code = endings(compiled(HEAD + short + text)["lemma"])
    assert cause in read and cause in code


TRUE = {
    "an overflow": lemma_about("x * 10**400 == c", "c = 1e200 * 1e200"),
    "infinity": lemma_about("-c < x < c == math.inf", "c = float('inf')"),
    "a law of a float": lemma_about("3 * p.max == x", "p = Distribution({1/3: 1})"),
    "a factory's law": made("p = Distribution({1/3: 1})", 0, "3 * p.max == x"),
    "a factory's fraction": made("c = Fraction(0.1)", 0, "10 * c == x"),
    "a short quotient": made("c = k / 10", 3, "10 * c == 3 * x"),
    "a quotient that is zero": made("c = k / 10", 0, "c == 0"),
    "a power of two": made("c = 2**-k", 20, "c * 2**20 == x"),
    "a repeated list": made("c = [0.5] * (k + 1) + [1.0]", 1, "sum(c) == 2"),
    "data": lemma_about("10 * c['g'] == 9 * c['one']", """c = json.loads('{"g": 0.9, "one": 1.0}')"""),
    "a grid": lemma_about("4 * c[1] == c[4] + c[0]", "c = np.linspace(0, 1, 5)"),
    "a factory's sum": made("a = 1 - 0.5**k; c = a", 60, "c == x - 0.5**60"),
    "a factory's horizon": made("c = 1 / (1 - k)", 0.9, "c == 10"),
    "a factory's whole number": made("n = math.ceil(k / 2)", 5, "n == 3"),
    "an object's horizon": kept("1 / (1 - k)", [0.5, 0.75], "p.c == 2"),
    "a list of discounts": lemma_about("10 * c[1] == 9", "c = [1 - 1/h for h in (2, 10)]"),
    "weights that are scaled": lemma_about("sum(c) == 1", "c = [2, 1, 1]\nc = [w / sum(c) for w in c]"),
    "a table that a loop fills": lemma_about(
        "sum(c) == 2", "c = [0, 0]\nfor s in (0, 1):\n    c[s] += 1 - 0.25\n    c[0] += 0.25"
    ),
    "one of several settings": lemma_about("10 * c['g'] == 9", "c = {'g': 0.9, 'out': object()}"),
    "another class's attribute": lemma_about(
        "10 * C.eps == 1", "class C:\n    eps = 0.1\nclass Agent:\n    def step(self):\n        self.eps -= E[0]"
    ),
    "an array of whole numbers": lemma_about("c[0] == 0", "c = np.zeros(2, dtype=int)"),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_float_whose_making_can_be_seen_is_exact(name):
    lemma = compiled(HEAD + TRUE[name])["lemma"]
    assert lemma.formula() and endings(lemma) == [Ending.TRUE] * 2


@pytest.mark.parametrize(
    ("bound", "value"),
    [
        ("top(60)", 1 - Fraction(1, 2**60)),
        ("1 - E[0]", 1 - Fraction(1, 10**20)),
        ("Fraction(1/3)", Fraction(1, 3)),
        ("int(0.29 * 100)", 29),
        ("1e400", 10**400),
    ],
)
def test_a_bound_is_what_was_written(bound, value):
    space = compiled(f"{HEAD}{TOP}strategy = rationals(0, {bound})")["strategy"].space
    assert space.high == value


@pytest.mark.parametrize("bound", ["n", "Decimal(1) / 3"])
def test_a_bound_that_was_rounded_is_refused(bound):
    with pytest.raises(InvalidInput, match="rounded"):
        compiled(
            f"{HEAD}from decimal import Decimal\n" + made(f"n = int(k * 100); rationals(0, {bound})", 0.29, "True")
        )


def test_the_range_of_a_line_is_what_was_written():
    assert verify.prove("3*max <= 1", range=(0, 1 / 3), budget=5).formula.count("[0, 1/3]") == 1


@pytest.mark.parametrize(
    ("other", "text"),
    [
        (TOP + "c = top(60)", lemma_about("x > c", "from settings import c")),
        (TOP + "c = top(60)", lemma_about("x > c", "from settings import *")),
        ("c = [1 - 0.5**k for k in (60, 70)]", lemma_about("x > settings.c[0]", "import settings")),
        ("c = Fraction(1/3)", lemma_about("3 * c == x", "from settings import c")),
    ],
)
def test_a_value_from_another_file_is_read_there(other, text, tmp_path, monkeypatch):
    (tmp_path / "settings.py").write_text(HEAD + other)
    monkeypatch.syspath_prepend(tmp_path)
    import_module("settings")
    try:
        assert endings(compiled(HEAD + text)["lemma"]) == [Ending.TRUE] * 2
    finally:
        del sys.modules["settings"]


@pytest.mark.parametrize(
    ("cells", "claim", "expected"),
    [
        (["k = 60", "c = 1 - 0.5**k"], "x > c", Ending.TRUE),
        (["c = 1 - 0.5**60", "c = 1.0"], "x > c", Ending.FALSE),
        (["c = 1/3"], "3 * c == x", Ending.TRUE),
        (["k = 60", "c = 1 - 0.5**k", "k = 70"], "c == 1 - 0.5**70", "may have rounded"),
        (["c = []", "c.append(1 - E[0])"], "x <= c[0]", "may have rounded"),
    ],
)
def test_a_value_from_another_cell_is_read_there(cells, claim, expected):
    names = {"_ih": [""]}  # as IPython keeps its cells
    for cell in (HEAD, *cells, lemma_about(claim)):
        names["_ih"].append(cell)
        compiled(cell, names)
    assert all(expected in ending for ending in endings(names["lemma"]))
