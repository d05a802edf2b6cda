"""From a trace to formulas: linear coordinates for a sketch, its Bellman operator, and its kernel."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import sympy
from sympy.printing.str import StrPrinter

from verify.kernel.algebra import Expr, OddRoot, expand, factored, is_zero
from verify.kernel.errors import InvalidInput
from verify.kernel.real import ONE
from verify.theories.sketches.coordinates import EXTREMES, Coordinates
from verify.theories.sketches.kernels import MAX_DRAWS, Kernel
from verify.theories.sketches.symbolic import domain, symbol, to_sympy
from verify.theories.sketches.trace import LARGEST, SMALLEST, Trace, Z

MAX_KERNEL_TERMS = 150

Equation = tuple[Expr, Expr]
"""(what the sketch tells, what it equals in the unknown expectations)"""


class _Notation(StrPrinter):  # type: ignore[misc]
    """Prints a SymPy expression in the notation that the checker parses."""

    def _print_Exp1(self, _: Expr) -> str:
        return "exp(1)"

    def _print_Function(self, call: Expr) -> str:
        name = {"Step": "step", "OddRoot": "root", "Abs": "abs"}.get(call.func.__name__, call.func.__name__)
        return f"{name}({self.stringify(call.args, ', ')})"


def written(expr: Expr) -> str:
    return str(_Notation().doprint(expr))


def derive_kernel(traced: Trace) -> Kernel | None:
    """In a polynomial of expectations, give each factor of a monomial a draw of its own."""
    integrands = traced.dist.expectations.integrands
    formulas = [expand(formula) for formula in traced.formulas]
    if any(f.has(LARGEST, SMALLEST) or (f.free_symbols and not f.is_polynomial(*integrands)) for f in formulas):
        return None
    if any(len(sympy.Add.make_args(formula)) > MAX_KERNEL_TERMS for formula in formulas):
        return None
    kernel, degree = [], 1
    for formula in formulas:
        terms = []
        for term in sympy.Add.make_args(formula):
            powers = term.as_powers_dict()
            factors = [x for x in integrands for _ in range(powers.get(x, 0))]
            draws = (integrands[x].xreplace({Z: symbol(f"z{n}").raw}) for n, x in enumerate(factors, 1))
            terms.append(term.xreplace(dict.fromkeys(factors, 1)) * sympy.Mul(*draws))
            degree = max(degree, len(factors))
        kernel.append(written(sympy.Add(*terms)))
    return Kernel(tuple(kernel), degree) if degree <= MAX_DRAWS else None


def derive_coordinates(traced: Trace) -> Coordinates | None:
    """Solve the sketch for one linear form after another, each time using those already known."""
    solver = _Solver(traced)
    pending = [(symbol(f"y{i}").raw, formula) for i, formula in enumerate(traced.formulas, 1)]
    while pending := [(told, known) for told, rhs in pending if solver.unknowns(known := solver.rewritten(rhs))]:
        if len(solver.features) >= len(solver.integrands) + len(EXTREMES):  # some unknown fails to cancel
            return None
        if not any(solver.learn(*equation) for equation in pending) and not any(
            solver.learn(*equation) for equation in _eliminated(pending)
        ):
            return None
    encode = tuple(written(solver.rewritten(formula)) for formula in traced.formulas)
    return Coordinates(tuple(solver.features), tuple(solver.decode), encode)


def derive_shift(traced: Trace, coordinates: Coordinates, discounted: bool) -> Coordinates | None:
    """Add the effect of r + gZ on the coordinates, if it stays among them."""
    r, g = symbol("r"), symbol("g", positive=True) if discounted else ONE
    solver = _Solver(traced)
    with suppress(ArithmeticError, InvalidInput), domain():
        for form in coordinates.of(traced.dist):
            solver.adopt(to_sympy(form))
        after = [_collected(solver.rewritten(to_sympy(x))) for x in coordinates.of(traced.dist.shift(r, g))]
        if not any(solver.unknowns(formula) for formula in after):
            return Coordinates(coordinates.features, coordinates.decode, coordinates.encode, tuple(map(written, after)))
    return None


class _Solver:
    def __init__(self, traced: Trace) -> None:
        self.integrands = traced.dist.expectations.integrands
        self.features: list[str] = []
        self.decode: list[str] = []
        self.solved: dict[Expr, Expr] = {}

    def unknowns(self, expr: Expr) -> list[Expr]:
        return [x for x in (*self.integrands, LARGEST, SMALLEST) if x in expr.free_symbols]

    def rewritten(self, expr: Expr) -> Expr:
        """In terms of the coordinates so far. It is expanded only where that cancels an unknown."""
        expr = expr.xreplace(self.solved)
        return min(expr, _collected(expr), key=lambda form: len(self.unknowns(form))) if self.unknowns(expr) else expr

    def learn(self, told: Expr, expr: Expr) -> bool:
        """Undo the operations around a single linear form, and adopt it as a coordinate."""
        while (form := self._as_linear(expr)) is None:
            unknowns = self.unknowns(expr)
            offset, expr = expr.as_independent(*unknowns, as_Add=True)
            scale, inner = factored(expr).as_independent(*unknowns, as_Add=False)
            told = (told - offset) / scale
            if inner != expr or offset != 0:
                expr = inner
            elif undone := _undone(told, inner):
                told, expr = undone
            else:
                return False
        constant, form = form.as_independent(*self.unknowns(form), as_Add=True)
        lead = form.diff(self.unknowns(form)[-1])
        form = _collected(form / lead)
        if form not in (LARGEST, SMALLEST) and form.has(LARGEST, SMALLEST):
            return False
        self.features.append(written(form.xreplace(self.integrands)))
        self.decode.append(written((told - constant) / lead))
        self.adopt(form)
        return True

    def adopt(self, form: Expr) -> None:
        u = symbol(f"u{len(self.solved) + 1}").raw
        form = _collected(form.xreplace(self.solved))
        pivot = self.unknowns(form)[-1]
        value = expand((u - form.xreplace({pivot: 0})) / form.diff(pivot))
        self.solved = {x: expr.xreplace({pivot: value}) for x, expr in self.solved.items()} | {pivot: value}

    def _as_linear(self, expr: Expr) -> Expr | None:
        form = _collected(expr)
        unknowns = self.unknowns(form)
        return form if unknowns and all(form.diff(x).is_number for x in unknowns) else None


def _collected(expr: Expr) -> Expr:
    """Expanded, without the terms whose constants cancel over one denominator, as 1/(1 + e) + e/(1 + e) - 1 does."""
    groups = defaultdict(list)
    for term in sympy.Add.make_args(expand(expr)):
        constant, variable = term.as_independent(*term.free_symbols, as_Add=False) if term.free_symbols else (term, 1)
        groups[variable].append(constant)
    kept = (x * c for x, own in groups.items() if len(own) == 1 or not is_zero(sympy.Add(*own)) for c in own)
    return sympy.Add(*kept)


def _undone(told: Expr, expr: Expr) -> Equation | None:
    if isinstance(expr, sympy.exp):
        return sympy.log(told), expr.args[0]
    if isinstance(expr, sympy.log):
        return sympy.exp(told), expr.args[0]
    if isinstance(expr, OddRoot):
        return told ** expr.args[1], expr.args[0]
    if expr.is_Pow and expr.exp.is_Rational:
        told = (told if expr.exp > 0 else 1 / told) ** expr.exp.q
        order = abs(expr.exp.p)
        if order == 1 or expr.base.is_positive:
            return told ** sympy.Rational(1, order), expr.base
        if order % 2:
            return OddRoot(told, order), expr.base
    return None


def _eliminated(equations: list[Equation]) -> Iterator[Equation]:
    """Combinations of the equations in which whole terms cancel, as in (max + min, max - min)."""
    rows = [expand(expr).as_coefficients_dict() for _, expr in equations]
    terms = sorted({term for row in rows for term in row}, key=lambda term: (-term.count_ops(), str(term)))
    matrix = sympy.Matrix([[row.get(term, 0) for term in terms] for row in rows])
    reduced, pivots = matrix.row_join(sympy.eye(len(rows))).rref()
    for i in range(sum(pivot < len(terms) for pivot in pivots)):
        yield reduced[i, len(terms) :].dot([told for told, _ in equations]), reduced[i, : len(terms)].dot(terms)
