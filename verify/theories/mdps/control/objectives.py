"""What a planner maximises, and which method is right for it."""

from contextlib import suppress
from functools import lru_cache
from typing import Literal, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.formula import FUNCTIONS, STRUCTURE, Namespace
from verify.kernel.real import ONE, ZERO, Rational, Real
from verify.kernel.terms.term import Term, subterms
from verify.theories.mdps.evaluation.routes import UndefinedSketch
from verify.theories.sketches.notation import Sketch

Kind: TypeAlias = Literal["mean", "min", "max", "entropic", "evar", "cvar", "quantile", "utility", "other"]


class Objective:
    """A sketch of one component. Equal laws get the same object, so no algebra is needed to see such a tie."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch, self._known = sketch, dict[Distribution, Real]()
        self.kind, self.parameter = ("other", ZERO) if sketch.own else _recognised(sketch)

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


@lru_cache(maxsize=1024)
def _recognised(sketch: Sketch) -> tuple[Kind, Real]:
    """The kind, with its level or rate."""
    with suppress(ArithmeticError):  # a bad level shows here, before any long computation
        _single(sketch, Distribution.point(1))
    match term := sketch.terms[0][0]:
        case ("mean" | "min" | "max" as name) | [("mean" | "min" | "max") as name]:
            return name, ZERO
        case ("E", "z"):
            return "mean", ZERO
        case "median":
            return "quantile", ONE / 2
        case (("entropic" | "evar" | "cvar" | "quantile") as name, given) if _is_plain(given):
            try:
                parameter = Namespace({}).evaluate(given)
            except Undefined as error:
                raise UndefinedSketch(f"the objective {sketch} is undefined: {error}.") from None
            if name != "entropic" and parameter == 1:
                return "max" if name == "quantile" else "mean", ZERO
            if name in ("entropic", "evar") or isinstance(parameter, Rational):
                return name, parameter
    return "utility" if _is_affine(term) else "other", ZERO


def _is_plain(term: Term) -> bool:
    """Whether it names no statistic."""
    known = {*FUNCTIONS, *STRUCTURE, *Namespace.FORMS}
    return all(
        part[0] in known and part[1:] if type(part) is tuple else type(part) is not str or part == "z"
        for part in subterms(term)
    )


def _is_affine(term: Term) -> bool:
    """Whether it is E[u(z)] for a fixed u. Then u(z) is its value on the sure return z."""
    match term:
        case "mean":
            return True
        case ("E" | "moment", inner):
            return _is_plain(inner)
        case ("negative", *parts) | ("+" | "-", *parts) | ("sum", ("list", *parts)):
            return all(map(_is_affine, parts))
        case ("*" | "/", left, right) if _is_plain(right):
            return _is_affine(left)
        case ("*", left, right) if _is_plain(left):
            return _is_affine(right)
    return _is_plain(term)
