"""What a sketch is made of, read off its trace."""

from collections.abc import Sequence
from contextlib import suppress

from flint import fmpq_mat

from verify.kernel.algebra import Expr, expand
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidCertificate, Undefined
from verify.kernel.formula import Namespace
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.terms.term import Term
from verify.kernel.verdicts import Finding, proved, refuted
from verify.theories.sketches.notation import Sketch, read_sketch
from verify.theories.sketches.statements import QuantileWithCompanions, Rates, SpansBlocks
from verify.theories.sketches.symbolic import Step
from verify.theories.sketches.trace import LARGEST, SMALLEST, Trace, Wave, trace


@record
class Inspection(Witness, name="inspection"):
    """Needs no data: the statement is about the form of the sketch."""

    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, SpansBlocks, QuantileWithCompanions)
        sketch = read_sketch(claimed.sketch, context.functionals)
        if isinstance(claimed, SpansBlocks):
            traced = trace(sketch)
            require(not traced.partial, "the sketch is not defined everywhere.")
            finding = proved if spans_blocks(traced.formulas, traced, claimed.rates) else refuted
            return finding("exact linear algebra on its exponential polynomials")
        with suppress(Undefined):
            sketch(Distribution({1: "1/3", 2: "2/3"}))  # raises if a term has the wrong parameters
        name, parameters = _built_in_call(sketch.part(0))
        level = Namespace({}).evaluate(parameters[0]) if name == "quantile" and len(parameters) == 1 else None
        require(name == "median" or (level is not None and 0 < level < 1), "the first term is no inner quantile.")
        for index in range(1, len(sketch.terms)):
            require(_is_continuous(sketch.part(index)), f"{sketch.part(index)} is not known to be continuous.")
        return proved("each companion is a continuous formula in expectations, a CVaR or an expectile")


def spans_blocks(forms: Sequence[Expr], traced: Trace, rates: Rates) -> bool:
    """Distinct waves with rational rates are linearly independent, so this is a question about a rank."""
    forms = [expand(form) for form in forms]
    symbols = sorted(set().union(*(form.free_symbols for form in forms)), key=str)
    terms = [form.as_coefficients_dict() for form in forms]
    waves = [traced.dist.expectations.waves.get(x) for x in symbols]
    present = {wave for wave in waves if wave and wave.growth.is_Rational and wave.frequency.is_Rational}
    if len(present) < len(symbols) or not all(term.is_Symbol or term.is_number for own in terms for term in own):
        raise InvalidCertificate("the sketch is no rational combination of exponential polynomials.")
    matrix = fmpq_mat(len(terms), len(symbols), [str(own.get(x, 0)) for own in terms for x in symbols])
    if any(rates != "complex" and wave.frequency != 0 for wave in present):
        return False
    if any(rates == "zero" and wave.growth != 0 for wave in present):
        return False
    needed = {
        Wave(power, wave.growth, wave.frequency, sine)
        for wave in present
        for power in range(wave.power + 1)
        for sine in (False, True)
    }
    return matrix.rank() == len(symbols) and all(wave in present or wave.function().is_number for wave in needed)


def _built_in_call(part: Sketch) -> tuple[str | None, list[Term]]:
    name, *parameters = term if type(term := part.terms[0][0]) is tuple else (term,)
    return (None, []) if part.own else (name, parameters)


def _is_continuous(term: Sketch) -> bool:
    name, parameters = _built_in_call(term)
    if name in ("cvar", "expectile"):
        return all(0 < Namespace({}).evaluate(level) < 1 for level in parameters)
    return not any(formula.has(Step, LARGEST, SMALLEST) for formula in trace(term).formulas)
