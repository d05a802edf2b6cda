"""Random programs in the Python that is read. Each formula must give what Python itself does on fractions.

For a long run, set PROGRAM_ROUNDS to a larger number, and PROGRAM_SEED to another.
"""

import os
import re
from collections import Counter
from fractions import Fraction
from random import Random

from verify.kernel.errors import Failed, InvalidInput, Undefined
from verify.kernel.real import real
from verify.kernel.terms.evaluation import Evaluator
from verify.reading.definitions import Definitions
from verify.reading.source import Unread
from verify.theories.lemmas.library import FUNCTIONS

from .compiling import compiled

ROUNDS, SEED = int(os.environ.get("PROGRAM_ROUNDS", 1)), int(os.environ.get("PROGRAM_SEED", 0))
HEAD = """
import heapq
from fractions import Fraction
from typing import NamedTuple
ONE, TABLE = Fraction(1), [2, 3, 5]
class Pair(NamedTuple):
    left: int
    right: int = 4
def clipped(v, top=2):
    for t in TABLE:
        if v < t - top:
            return t
    return v
def running(items):
    total = 0
    for item in items:
        total += item
        yield total
def same(items):
    return items
def program(x, y):
    a, b, c = x, y, 1
    xs, ys, m, d = [x, 1], [y], [[0, x], [y, 1]], {0: x, 1: y}
    def f(v):
        return v + x
    g = lambda v: v * 2
"""
GRAMMAR = {
    "V": ["a", "b", "c"],
    "L": ["xs", "ys"],
    "I": ["0", "1", "-1", "len(L) - 1"],
    "K": ["0", "1"],
    "N": [
        *("V", "V", "V", "V", "x", "y", "1", "2", "3", "(N + N)", "(N - N)", "(N * V)", "(ONE * N / (N + 3))", "-V"),
        *("L[I]", "m[K][K]", "d[K]", "len(L)", "sum(S)", "max(N, N)", "abs(N)", "(N if B else N)", "f(N)", "g(N)"),
        *("clipped(N)", "clipped(N, top=N)", "Pair(N).right", "Pair(N, N).left", "(V := N)", "L.pop()", "(N // 2)"),
    ],
    "B": [
        "N < N",
        "N <= N",
        "N == N",
        "N < N <= N",
        "(B and B)",
        "(B or B)",
        "not B",
        "N in L",
        "any(v > V for v in L)",
    ],
    "S": [
        *("L", "L", "[N, N]", "L + [N]", "sorted(L)", "L[::-1]", "[v + V for v in L if v != V]", "list(d.values())"),
        *("list(running(L))", "list(map(f, L))", "m[K][:]", "heapq.nsmallest(2, L)", "[(c := c + v) for v in L]"),
    ],
    "simple": [
        *(
            "V = N",
            "V = N",
            "V += N",
            "V, V = N, N",
            "L = list(S)",
            "L.append(N)",
            "L.append(N)",
            "L[I] = N",
            "L.sort()",
        ),
        *("L += [N]", "L.insert(I, N)", "L.reverse()", "L.extend([N])", "m[K][K] = N", "m[K][K] -= N", "d[K] += N"),
        *("L[0], L[-1] = L[-1], L[0]", "assert B or B", "V = L.pop(0)", "V, *L = [N, N, N]", "e = N", "a = e"),
    ],
    "aliasing": [
        *("L = L", "L = m[K]", "m[K] = L", "L = same(L)", "m = [L] * 2", "L = L if B else L", "xs = ys = [N]"),
        *(
            "g = lambda v: v + V",
            "g = lambda v: v + L[0]",
            "g = lambda v, V=V: v + V",
            "m = m[:]",
            "g = f",
            "m = [L, L]",
        ),
    ],
    "block": ["if B:", "if B:", "for V in L[:2]:", "for V in range(3):", "for V in L:", "for k in d:", "def h(v):"],
}


def written(symbol, rng, depth=0):
    options = GRAMMAR[symbol]
    if depth > 2 and symbol in "NBS":
        options = options[:1] if symbol != "N" else options[:9]
    return re.sub(r"\b[VLIKNBS]\b", lambda found: written(found[0], rng, depth + 1), rng.choice(options))


def block(rng, depth, in_loop=False):
    lines = []
    for _ in range(rng.randint(1, 3) + 2 * (not depth)):
        luck = rng.random()
        if luck > 0.3 or depth == 2:
            lines.append(written("aliasing" if luck > 0.88 else "simple", rng))
        elif (head := written("block", rng)).startswith("def"):
            lines += [
                head,
                "    return v + " + written("V", rng),
                written("simple", rng),
                written("V", rng) + " = h(1)",
            ]
        else:
            body = block(rng, depth + 1, in_loop or head.startswith("for"))
            body += ["d[k] = " + written("N", rng)] * (" k " in head)
            if head.startswith("if") and rng.random() < 0.4:
                body.append(rng.choice(["return [" + written("N", rng) + "]", *["break", "continue"] * in_loop]))
            lines += [head, *("    " + line for line in body)]
            if rng.random() < (0.5 if head.startswith("if") else 0.2):
                lines += ["else:", *("    " + line for line in block(rng, depth + 1, in_loop))]
    return lines


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (AssertionError, Failed):
        return "false"
    except (ZeroDivisionError, Undefined):
        return "undefined"
    except (IndexError, NameError, InvalidInput):
        return "error"


def test_a_formula_gives_what_its_program_does():
    rng, counts = Random(SEED), Counter()
    for _ in range(100 * ROUNDS):
        text = HEAD + "".join(f"    {line}\n" for line in [*block(rng, 0), "return [a, b, c, xs, ys, m, d, g(1)]"])
        try:
            program, definitions = compiled(text)["program"], Definitions()
            formula = Evaluator(FUNCTIONS).value(definitions.closed(definitions.function(program)), {})
        except (Unread, SyntaxError):
            counts["refused"] += 1
            continue
        for _ in range(4):
            x, y = (Fraction(rng.randint(-4, 6), rng.choice([1, 1, 2])) for _ in "xy")
            # A list that has another name may be found only as the formula is evaluated, and that is an error.
            if (ours := outcome(formula, real(x), real(y))) != "error":
                theirs = outcome(program, x, y)
                assert ours == theirs or (isinstance(ours, str) and isinstance(theirs, str)), f"{text}\nat {x}, {y}"
            counts[ours if isinstance(ours, str) else "agreed"] += 1
    print(dict(counts))
    assert counts["agreed"] > 100 * ROUNDS and counts["refused"] > 10 * ROUNDS
