"""Our verdicts on a file of scalar inequalities, beside those of cvc5 and z3.

Run `python tests/benchmarks/inequalities.py FILE`, after `pip install cvc5`. The file is a JSON list of problems:

    {"source": "tangent", "vars": {"x": "real"}, "assume": ["0 < x"], "claim": "log(x) <= x - 1",
     "true": true, "kind": "exp-log", "field": "learning"}

A variable is "real" or "int", and a kind is "algebraic" or "exp-log". A point where a formula is undefined does not
count. Each problem is written out as a lemma, and goes from its source to the checked verdict. Times are CPU time.
The solvers have one second each, and give no certificate. z3 knows of exp only that it is a positive function.

Target: no false one proved, 97% of them refuted, and a median proof of at most 0.6 s.
"""

import argparse
import ast
import importlib
import json
import multiprocessing
import operator
import re
import runpy
import signal
import sys
import tempfile
import time
from fractions import Fraction
from functools import reduce
from pathlib import Path
from statistics import median

from verify.claims.runner import run_claim
from verify.kernel.formula import parse_one
from verify.kernel.records import dump
from verify.output.files import write_json

SOLVERS = {"cvc5": "cvc5.pythonic", "z3": "z3"}
SECONDS = 1
ROWS = {
    "Learning theory, with exp or log": lambda p: p["true"] and (p["field"], p["kind"]) == ("learning", "exp-log"),
    "All with exp, log or variable exponents": lambda p: p["true"] and p["kind"] == "exp-log",
    "Learning theory, algebraic": lambda p: p["true"] and (p["field"], p["kind"]) == ("learning", "algebraic"),
    "Olympiad, algebraic": lambda p: p["true"] and (p["field"], p["kind"]) == ("olympiad", "algebraic"),
    "All algebraic": lambda p: p["true"] and p["kind"] == "algebraic",
    "False ones refuted": lambda p: not p["true"],
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "negative": operator.neg}
RELATIONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
RELATIONS |= {">=": operator.ge, ">": operator.gt}
NODES = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.Call, ast.Name, ast.Constant, ast.Load)
NODES += (ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
FUNCTIONS = {"exp", "log", "sqrt", "abs", "min", "max"}


def source_of(problem):
    """The file's text becomes code, so it may hold nothing but arithmetic."""
    for text in (*problem["assume"], problem["claim"]):
        for node in ast.walk(ast.parse(text, mode="eval")):
            unknown = isinstance(node, ast.Name) and node.id not in {*problem["vars"], *FUNCTIONS}
            if unknown or not isinstance(node, NODES):
                sys.exit(f"{problem['source']}: {text!r} is not arithmetic in its variables.")
    if not all(map(str.isidentifier, problem["vars"])):
        sys.exit(f"{problem['source']}: a variable's name is no identifier.")
    domains = {"real": "strategies.rationals()", "int": "strategies.integers()"}
    return "\n".join(
        [
            "from verify import assume, claim, exp, for_all, log, sqrt, strategies",
            '@claim(expect="proved")',
            f"@for_all({', '.join(f'{name}={domains[kind]}' for name, kind in problem['vars'].items())})",
            f"def lemma({', '.join(problem['vars'])}):",
            *(f"    assume({text})" for text in problem["assume"]),
            f"    return {problem['claim']}\n",
        ]
    )


def ours(problem, file, keep=None):
    file.write_text(source_of(problem))
    started = time.process_time()
    outcome = run_claim(runpy.run_path(str(file))["lemma"])
    seconds = time.process_time() - started
    if keep and outcome.certificates:
        write_json(keep / f"{file.stem}.json", dump(outcome.certificates[0]))
    return str(outcome.result.verdict), seconds, outcome.result.scope.text


class Encoding:
    """A problem in the notation that z3 and cvc5 share. Roots and logarithms are variables with their equations."""

    def __init__(self, smt, problem):
        self.smt, self.solver, self.is_relaxed, self.known = smt, smt.Solver(), False, {}
        for name, kind in problem["vars"].items():
            self.known[name] = smt.Real(name) if kind == "real" else smt.ToReal(smt.Int(name))
        for text in problem["assume"]:
            self.solver.add(self.value(parse_one(text)))
        self.solver.add(smt.Not(self.value(parse_one(problem["claim"]))))

    def value(self, term):
        if term not in self.known:
            constant = fraction(term)
            self.known[term] = self.built(*term) if constant is None else self.smt.RealVal(str(constant))
        return self.known[term]

    def built(self, head, *parts):
        smt = self.smt
        if head == "compare":
            sides = [self.value(part) for part in parts[::2]]
            links = zip(parts[1::2], sides, sides[1:], strict=False)
            return reduce(smt.And, (RELATIONS[relation](a, b) for relation, a, b in links))
        if (
            head in ("**", "sqrt")
            and (exponent := Fraction(1, 2) if head == "sqrt" else fraction(parts[1])) is not None
        ):
            return self.power(self.value(parts[0]), exponent)
        x, *others = map(self.value, parts)
        named = {
            "/": lambda: self.quotient(x, *others),
            "**": lambda: self.variable_power(x, *others),
            "exp": lambda: self.exp(x),
            "log": lambda: self.log(x),
            "abs": lambda: smt.If(x < 0, -x, x),
            "min": lambda: reduce(lambda a, b: smt.If(a < b, a, b), others, x),
            "max": lambda: reduce(lambda a, b: smt.If(a > b, a, b), others, x),
            "and": lambda: smt.And(x, *others),
            "or": lambda: smt.Or(x, *others),
            "not": lambda: smt.Not(x),
        }
        return named[head]() if head in named else ARITHMETIC[head](x, *others)

    def quotient(self, x, y):
        self.solver.add(y != 0)
        return x / y

    def power(self, x, exponent):
        def product(factor, count):
            return reduce(operator.mul, [factor] * count, self.smt.RealVal(1))

        if (order := exponent.denominator) > 1:
            radicand, x = x, self.smt.FreshReal()
            self.solver.add(product(x, order) == radicand, *([] if order % 2 else [x >= 0]))
        raised = product(x, abs(exponent.numerator))
        return raised if exponent >= 0 else self.quotient(self.smt.RealVal(1), raised)

    def variable_power(self, x, y):
        smt, logarithm = self.smt, self.smt.FreshReal()
        self.solver.add(smt.Or(self.exp(logarithm) == x, smt.And(x == 0, y >= 0)))
        return smt.If(x > 0, self.exp(y * logarithm), smt.If(y == 0, smt.RealVal(1), smt.RealVal(0)))

    def exp(self, x):
        if hasattr(self.smt, "Exponential"):
            return self.smt.Exponential(x)
        self.is_relaxed, value = True, self.smt.Function("exp", self.smt.RealSort(), self.smt.RealSort())(x)
        self.solver.add(value > 0)
        return value

    def log(self, x):
        self.solver.add(self.exp(value := self.smt.FreshReal()) == x)
        return value


def fraction(term):
    """The value of a term that is arithmetic on numerals, and otherwise None."""
    if not isinstance(term, tuple) or term[0] == "number":
        return None if isinstance(term, str) else Fraction(term[1] if isinstance(term, tuple) else term)
    operation = (ARITHMETIC | {"/": operator.truediv}).get(term[0])
    return operation(*parts) if operation and None not in (parts := list(map(fraction, term[1:]))) else None


def by_solver(smt, problem):
    """In a process that the system ends after its CPU time, since a solver's own limit is in wall time."""

    def decide():
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        encoding = Encoding(smt, problem)
        answer = encoding.solver.check()
        sys.exit(10 if answer == smt.unsat else 11 if answer == smt.sat and not encoding.is_relaxed else 0)

    process = multiprocessing.get_context("fork").Process(target=decide)
    process.start()
    process.join()
    return {10: "proved", 11: "refuted"}.get(process.exitcode, "unknown")


def table(runs, names):
    def row(label, cells):
        print(f"| {label} | {' | '.join(cells)} |")

    row("", names)
    print("|---" * (len(names) + 1) + "|")
    for label, belongs in ROWS.items():
        if chosen := [(truth(problem), verdicts) for problem, verdicts, _ in runs if belongs(problem)]:
            row(label, [f"{sum(each[name] == right for right, each in chosen)} of {len(chosen)}" for name in names])
    for label, true, wrong in (("False ones proved", False, "proved"), ("True ones refuted", True, "refuted")):
        row(label, [str(sum(p["true"] == true and each[name] == wrong for p, each, _ in runs)) for name in names])
    for label, verdict in (("proof", "proved"), ("refutation", "refuted")):
        if times := [seconds for _, verdicts, seconds in runs if verdicts["ours"] == verdict]:
            row(f"Median time of a {label}", [f"{median(times):.2f} s", *[""] * (len(names) - 1)])
    print(f"The longest took {max(seconds for *_, seconds in runs):.1f} s.")


def truth(problem):
    return "proved" if problem["true"] else "refuted"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("numbers", type=int, nargs="*", help="only these problems, counting from 0")
    parser.add_argument("-k", default="", metavar="PATTERN", help="only those whose source or claim matches")
    parser.add_argument("--field", help="only those of this field")
    parser.add_argument("--kind", help="only those of this kind")
    parser.add_argument("--only", choices=["true", "false"])
    parser.add_argument("--no-solvers", action="store_true")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the certificates there")
    given = parser.parse_intermixed_args()
    problems = {
        number: problem
        for number, problem in enumerate(json.loads(given.file.read_text()))
        if (number in given.numbers or not given.numbers) and re.search(given.k, problem["source"] + problem["claim"])
        if given.field in (None, problem["field"]) and given.kind in (None, problem["kind"])
        if given.only in (None, str(problem["true"]).lower())
    }
    if not problems:
        sys.exit("No problem is selected.")
    solvers = {} if given.no_solvers else {name: importlib.import_module(module) for name, module in SOLVERS.items()}
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for number, problem in problems.items():
            verdict, seconds, scope = ours(problem, Path(folder) / f"problem_{number}.py", given.keep)
            runs.append((problem, {"ours": verdict} | {n: by_solver(s, problem) for n, s in solvers.items()}, seconds))
            missed = "" if verdict == truth(problem) else f"\n      MISSED {problem['assume']}: {scope[-200:]}"
            print(
                f"{number:3} {seconds:5.2f} s {' '.join(runs[-1][1].values())}  {problem['claim']:.90}{missed}",
                flush=True,
            )
    table(runs, ["ours", *solvers])


if __name__ == "__main__":
    main()
