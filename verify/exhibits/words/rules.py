"""A step of analysis in words, under the name by which a reader knows it."""

import re
from collections.abc import Sequence
from math import prod

from verify.exhibits.words.lines import BLANK, Kind, Line, References
from verify.exhibits.words.notation import cut, listed, outside_brackets
from verify.exhibits.words.outline import LOOPS, Fact, Use
from verify.kernel.formula import parse_one
from verify.kernel.terms.term import subterms
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import Polynomial, monic

_REASONS = {
    "exp_inverts_log": "As exp and log are increasing and inverse",
    "exp_tangent": "As exp lies above its tangent at {1}",
    "exp_quadratic": "By Taylor's theorem for exp({0}), to order 2",
    "exp_cubic": "By Taylor's theorem for exp({0}), to order 3",
    "log_tangent": "As log lies below its tangent at {1}",
    "log_quadratic": "By Taylor's theorem for log({0}) at 1, to order 2",
    "root_rises": "As a root is increasing",
    "box": "By interval arithmetic{ranges}",
    "same": "As their arguments are equal",
    "unfold": "By the last step of {0}",
    "whole": "As {0} is a whole number",
}
_NOT_NEGATIVE = ("exp_tangent", "exp_cubic", "log_tangent")
_ROUTINE = ("same", "unfold", "whole")
"""These count as algebra."""
_SLOPES = {frozenset({-1}): "<", frozenset({1}): ">", frozenset({-1, 0}): "<=", frozenset({0, 1}): ">="}


def concluded(use: Use) -> list[Fact]:
    """Without the ranges of the points that it makes."""
    if use.rule in (*LOOPS, "name"):
        return []
    keys = {monic(each).key for each in use.conclusion if each}
    polynomials = {fact: fact.constraint.polynomial for fact in use.facts}
    return [
        f for f, p in polynomials.items() if not (use.conclusion and p) or keys & {monic(p).key, monic(_radical(p)).key}
    ]


def is_obvious(use: Use) -> bool:
    """That a whole number is whole, or that a function has one value where the ends of a segment meet."""
    return use.rule == "whole" or (use.rule == "mean_value" and not use.has_point)


def is_absurd(fact: Fact) -> bool:
    return not fact.constraint.polynomial


def rule_line(use: Use, needed: Sequence[Fact], references: References, path: ProofPath) -> Line:
    said = [references.stated(fact, path) for fact in needed if not is_absurd(fact)]
    line = Line(Kind.DERIVED, "", said, set(needed), use.needs, rule="" if use.rule in _ROUTINE else use.rule)
    ends = any(map(is_absurd, needed))
    if use.rule == "mean_value" and use.node.point and use.conclusion:
        return _mean_value(use, line, ends, references, path)
    reason = _reason(use, references, path)
    line.frame = f"{reason}, {BLANK}."
    if ends:
        if use.conclusion:
            said = [_alike(use, needed, references, path), *said]
        line.frame, line.said = f"{reason}, {listed(said or ['this cannot be'])}: a contradiction.", []
        is_signed = use.rule in ("root_rises", "exp_quadratic", "log_quadratic") and use.conclusion
        why = f"{said[0]}, so " if is_signed else ""
        line.directly = lambda _, claim: f"{reason}, {why}{claim}."
    return line


def _reason(use: Use, references: References, path: ProofPath) -> str:
    notation, rule = references.notation, use.rule
    given = notation.arguments(use.text, path, notation.unused("t"))
    if rule == "log_tangent" and outside_brackets(given[1]).rstrip("_") == "exp":  # the same fact, as it is known
        rule, given[1] = "exp_tangent", given[1][len("exp(") : -1]
    ranges = [f"{low} <= {x} <= {high}" for x, low, high in zip(given[1::3], given[2::3], given[3::3], strict=False)]
    reason = _REASONS.get(rule, f"By {rule.replace('_', ' ')}")
    reason = reason.format(*given, ranges=f" on {listed(ranges)}" * bool(ranges))
    if rule.endswith("_tangent"):
        _, *arguments = parse_one(use.text)
        x, point = ({int(p[1:]) for p in subterms(each) if re.fullmatch(r"x\d+", str(p))} for each in arguments)
        is_at_mean = notation.has_total(point, path) and not notation.has_entry(point, path)
        reason += " (as for Jensen's inequality)" * (is_at_mean and notation.has_entry(x, path))
    return reason


def _alike(use: Use, needed: Sequence[Fact], references: References, path: ProofPath) -> str:
    notation, (first, second) = references.notation, use.conclusion
    if use.rule in _NOT_NEGATIVE and first.total_degree() > 0:
        is_strict = not second.is_constant() and any(f.narrows and f.narrows.constraint.relation != ">" for f in needed)
        equality = f", with equality only if {notation.comparison(_radical(second), '==', path)}" if is_strict else ""
        return notation.comparison(first, ">=", path) + equality
    if second.is_constant():
        return notation.comparison(first, ">" if second.leading_coefficient() > 0 else "<" if second else "==", path)
    return f"{notation.factored(first, path)} has the sign of {notation.factored(second, path)}"


def _mean_value(use: Use, line: Line, ends: bool, references: References, path: ProofPath) -> Line:
    """The slope at some point has the sign of the chord's."""
    notation, (slope, chord) = references.notation, use.conclusion
    assert use.node.point
    variable, point = notation.unused("t"), notation.symbol(*use.node.point)
    function, start, end = notation.arguments(use.text, path, variable)
    f, sign = notation.function(cut(function), variable), notation.factored(slope, path)
    theorem = f"By the mean value theorem for {f} from {start} to {end}"
    if relation := _SLOPES.get(use.signs.get(str(chord), frozenset())):
        opening = f"{theorem}, {f}'({point}) {relation} 0"
        line.frame = f"{opening}. But {f}'({point}) has the sign of {sign}" if ends else f"{opening}, that is, {BLANK}."
    else:
        opening = f"{theorem}, {notation.factored(chord, path)} has the sign of {f}'({point}), and so of {sign}"
        line.frame = opening if ends else f"{opening}. So {BLANK}."
    if ends:
        line.frame, line.said = f"{line.frame}: a contradiction.", []
        line.directly = lambda _, claim: f"{theorem}, {claim}, as {f}'({point}) has the sign of {sign}."
    return line


def _radical(polynomial: Polynomial) -> Polynomial:
    return prod((part for part, _ in polynomial.factor_squarefree()[1]), start=polynomial**0)
