"""Random loops and sums: whatever is proved at any size must hold when Python runs it at sizes up to 8."""

import os
from collections import Counter
from fractions import Fraction
from itertools import product
from random import Random

import pytest

from .any_size import attempt, holds, lemma_of, written

PROGRAMS = int(os.environ.get("PROGRAMS", "40"))
RANGES = ["range(n)", "range(1, n + 1)", "range(2, n)", "range(n, 0, -1)", "range(0, n, 2)", "range(n)[1:]"]
TERMS = ["1", "t", "c", "c*t", "t - 3", "abs(t - 2)", "max(t, c)", "(t == 3)", "comb(t, 2)", "(2 if t < 4 else -1)"]
BOUNDS = ["0", "1", "-3", "n", "n - 1", "2*n", "c*n", "n*n"]
UPDATES = ["s += {}", "s = max(s, {})", "s = s*Fraction(1, 2) + {}", "s = {}", "s = {} - s"]
EXITS = ["", "", "if t == 4:\n        break", "if s > 2:\n        return t > 1", "assert s >= 0", "assume(t != 5)"]
ENDS = ["", "", "1", "2", "-1", "-2"]
VIEWS = ["a", "a[{}:{}]", "a[{}:{}]", "a[::-1]", "(a + [1])", "[1 - x for x in a[{}:]]"]
NUMBERS = [
    *("sum({})", "len({})", "max({}, default=0)", "min({}, default=1)", "({0}[{k}] if len({0}) > 1 else 0)", "1"),
    *("sum(x*y for x, y in zip({}, {}))", "sum(t for t, x in enumerate({}, {k}))", "sum(1 for _ in pairwise({}))"),
]


def on_a_range(dice):
    items, term, relation, bound = map(dice.choice, (RANGES, TERMS, ("<=", ">=", ">=", "!="), BOUNDS))
    each = f"{term} for t in {items}{dice.choice(('', '', ' if t != 2', ' for u in range(t)'))}"
    update = dice.choice(UPDATES).format(term)
    return dice.choice(
        [
            f"return sum({each}) {relation} {bound}",
            f"return {dice.choice(('max', 'min'))}(({each}), default=0) {relation} {bound}",
            f"return {dice.choice(('all', 'not any'))}({bound} {relation} {each})",
            *[f"s = 0\nfor t in {items}:\n    {update}\n    {dice.choice(EXITS)}\nreturn s {relation} {bound}"] * 2,
        ]
    )


def on_a_list(dice):
    def view():
        return dice.choice(VIEWS).format(dice.choice(ENDS), dice.choice(ENDS))

    def number():
        return dice.choice(NUMBERS).format(view(), view(), k=dice.choice(("0", "1", "-1", "-2")))

    return f"return {number()} {dice.choice(('<=', '<=', '=='))} {number()}"


KINDS = {
    on_a_range: ("n=integers(0), c=rationals(0, 1)", list(product(range(9), (0, Fraction(1, 3), 1)))),
    on_a_list: ("a=lists(rationals(0, 1))", [([*a],) for n in range(9) for a in product((0, 1), repeat=n)]),
}


@pytest.mark.parametrize("program", KINDS)
def test_what_is_proved_holds_in_all_small_cases(program):
    (arguments, cases), seen = KINDS[program], Counter()
    for seed in range(PROGRAMS):
        lemma = written(arguments, body := program(Random(seed)))
        results = [holds(lemma, *case) for case in cases]
        if results.count(False) < len(results) / 2:  # a near miss is the likeliest to slip through
            is_proved = not attempt(lemma_of(lemma), 20_000).reason
            assert all(results) or not is_proved, body
            seen[all(results), is_proved] += 1
    assert seen[True, True] >= PROGRAMS / 20 and seen[False, False] >= PROGRAMS / 20
