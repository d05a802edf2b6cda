"""What a planner maximises, and which method is right for it."""

from contextlib import suppress
from functools import lru_cache
from typing import Literal, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.formula import FUNCTIONS, STRUCTURE, Namespace
from verify.kernel.real import ONE, ZERO, Rational, Real
from verify.kernel.terms.term import Term, subterms
from verify.theories.sketches.notation import Sketch, read_sketch

Kind: TypeAlias = Literal["mean", "min", "max", "entropic", "evar", "cvar", "quantile", "utility", "other"]


# The weight of each statistic, by its name in the notation. "1" is the constant. An expectation that is not the mean
# counts as "utility", and all else as "other": these two have no meaningful weight, so they never cancel.
Form: TypeAlias = dict[str, Real]
_UNNAMED = {"utility", "other"}


class Objective:
    """A sketch of one component. Equal laws get the same object, so no algebra is needed to see such a tie.

    It is `scale` times its `core`, plus `shift`. The core is one statistic, or else the objective itself.
    """

    def __init__(self, sketch: Sketch, *, is_enumerated: bool = False) -> None:
        self.sketch, self._known = sketch, dict[Distribution, Real]()
        self.core = self
        self.scale: Real = ONE
        self.shift: Real = ZERO
        self.kind, self.parameter, form = _OTHER if sketch.own or is_enumerated else _recognised(sketch)
        weights = {name: weight for name, weight in form.items() if name != "1" and (name in _UNNAMED or weight != 0)}
        self.identity = sketch.terms[0][0] if weights.keys() & _UNNAMED else weights
        """Objectives with equal identities differ by a constant, and so have the same regret."""
        if self.kind == "other" and weights.keys() <= {"mean", "utility"}:
            self.kind = "utility"
        elif self.kind == "other" and len(weights) == 1 and "other" not in weights and min(weights.values()) > 0:
            ((name, self.scale),), self.shift = weights.items(), form.get("1", ZERO)
            self.core = Objective(read_sketch(name))
            self.kind, self.parameter = self.core.kind, self.core.parameter

    def __call__(self, law: Distribution) -> Real:
        if law not in self._known:
            try:
                self._known[law] = _single(self.sketch, law)
            except Undefined as error:
                where = f"the law {law}" if len(law.atoms) > 1 else f"the return {law.min}"
                raise UndefinedSketch(f"the objective {self.sketch} is undefined on {where:.200}: {error}.") from None
        return self._known[law]


def _single(sketch: Sketch, law: Distribution) -> Real:
    value, *others = sketch(law)
    if others:
        raise InvalidInput(f"an objective is one number, but ({sketch}) has {len(others) + 1} components.")
    return value


_OTHER: tuple[Kind, Real, Form] = ("other", ZERO, {"other": ONE})


@lru_cache(maxsize=1024)
def _recognised(sketch: Sketch) -> tuple[Kind, Real, Form]:
    if len(sketch.terms) > 1:
        raise InvalidInput(f"an objective is one number, but ({sketch}) is a list.")
    with suppress(ArithmeticError):  # a bad level shows here, before any long computation
        _single(sketch, Distribution.point(1))
    try:
        return *_statistic(sketch.terms[0][0]), _form(sketch.terms[0][0])
    except (Undefined, ZeroDivisionError) as error:
        raise UndefinedSketch(f"the objective {sketch} is undefined: {error}.") from None


def _statistic(term: Term) -> tuple[Kind, Real]:
    """The kind of a lone statistic, with its level or rate."""
    match term:
        case ("mean" | "min" | "max" as name) | [("mean" | "min" | "max") as name]:
            return name, ZERO
        case ("E", "z"):
            return "mean", ZERO
        case "median" | ["median"]:
            return "quantile", ONE / 2
        case (("entropic" | "evar" | "cvar" | "quantile") as name, given) if _is_constant(given):
            parameter = _value(given)
            if name != "entropic" and parameter == 1:
                return "max" if name == "quantile" else "mean", ZERO
            if name in ("entropic", "evar") or isinstance(parameter, Rational):
                return name, parameter
    return "other", ZERO


def _form(term: Term) -> Form:
    match term:
        case _ if _is_constant(term):
            return {"1": _value(term)}
        case "z":  # inside E[...]
            return {"mean": ONE}
        case ("+", *parts) | ("sum", ("list", *parts)):
            return _weighed(*((ONE, part) for part in parts))
        case ("-", left, right):
            return _weighed((ONE, left), (-ONE, right))
        case ("negative", part):
            return _weighed((-ONE, part))
        case ("*" | "/" as operator, part, factor) if _is_constant(factor):
            return _weighed((_value(factor) if operator == "*" else 1 / _value(factor), part))
        case ("*", factor, part) if _is_constant(factor):
            return _weighed((_value(factor), part))
        case ("moment", order) if _is_constant(order):
            return {"mean" if order == 1 else "utility": ONE}
        case ("E", inner) if _is_plain(inner):
            return {"utility": ONE} if "other" in (form := _form(inner)) else form
        case ("log", ("E", ("exp", inner))) if _is_plain(inner) and "other" not in (form := _form(inner)):
            if isinstance(rate := form.get("mean"), Rational) and rate != 0:
                return {f"entropic({rate})": rate, "1": form.get("1", ZERO)}
    kind, parameter = _statistic(term)
    return {(f"{kind}({parameter})" if parameter != 0 else kind) if isinstance(parameter, Rational) else "other": ONE}


def _weighed(*parts: tuple[Real, Term]) -> Form:
    total: Form = {}
    for factor, term in parts:
        for name, weight in _form(term).items():
            total[name] = total.get(name, ZERO) + factor * weight
    return total


def _value(constant: Term) -> Real:
    return Namespace({}).evaluate(constant)


def _is_constant(term: Term) -> bool:
    return _is_plain(term) and "z" not in subterms(term)


def _is_plain(term: Term) -> bool:
    """Whether it names no statistic."""
    known = {*FUNCTIONS, *STRUCTURE, *Namespace.FORMS}
    return all(
        part[0] in known and part[1:] if type(part) is tuple else type(part) is not str or part == "z"
        for part in subterms(term)
    )


class UndefinedSketch(InvalidInput, Undefined):
    """A sketch that has no value on this return. Inside `for_all`, the case does not count."""
