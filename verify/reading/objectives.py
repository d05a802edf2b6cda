"""An objective, written out in the notation: with a user's functionals in line, or in other units of reward."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from verify.kernel.errors import InvalidInput
from verify.kernel.terms.term import Term
from verify.theories.mdps.control.objectives import Objective
from verify.theories.sketches.notation import Sketch
from verify.theories.sketches.statistics import BUILT_IN

_LAW = object()
"""Stands for a functional's first argument."""
_INFIX = ("+", "-", "*", "/", "**", "and", "or")


class _Function(NamedTuple):
    parameters: Sequence[Term]
    body: Term
    names: Mapping[str, Any]

    def __call__(self, *arguments: Any) -> Any:
        given = [(each[1] if type(each) is tuple else each) for each in self.parameters]
        defaults = {each[1]: _inlined(each[2], self.names) for each in self.parameters if each[0] == "="}
        return _inlined(self.body, {**self.names, **defaults, **dict(zip(given, arguments, strict=False))})


def spelled_out(sketch: Sketch) -> str:
    """The same objective without a user's functional, for one that is made of statistics and `dist.expect`."""
    own = {name: _inlined(getattr(functional, "definition", None), {}) for name, functional in sketch.own.items()}

    def expanded(term: Term) -> Term:
        name, *arguments = term if type(term) is tuple else (term,)
        if name in own and isinstance(own[name], _Function):
            return own[name](_LAW, *arguments)
        return (name, *map(expanded, arguments)) if type(term) is tuple else term

    return ", ".join(_written(expanded(term)) for term, _ in sketch.terms)


def in_unit_rewards(objective: Objective, span: Fraction, shift: Fraction) -> str:
    """For returns Z with span * Z + shift the original ones: an objective whose regret is the original over `span`."""
    if objective.kind == "entropic":
        return f"({objective.scale})*" * (objective.scale != 1) + f"entropic({objective.parameter * span})"
    if objective.kind != "utility":
        return str(objective.sketch)
    original = f"({span}*z + {shift})"

    def on_sure_return(term: Term) -> Term:
        match term:
            case ("E", inner):
                return on_sure_return(inner)
            case ("moment", order):
                return "**", original, order
            case str() if term == "z" or term in BUILT_IN:
                return original
            case ("number", _):
                return term
            case (name, *arguments):  # `max(a, b)` is no statistic
                return original if name in BUILT_IN and len(arguments) < 2 else (name, *map(on_sure_return, arguments))
        return term

    return f"E[{_written(on_sure_return(objective.sketch.terms[0][0]))}]/({span})"


def _inlined(term: Term, names: Mapping[str, Any]) -> Any:
    match term:
        case str():
            return names.get(term, term)
        case ("number" | "text", _):
            return term
        case ("where", body, *definitions):
            known = dict(names)
            for name, definition in definitions:
                known[name] = _inlined(definition, known)
            return _inlined(body, known)
        case ("let", str(name), value, body):
            return _inlined(body, {**names, name: _inlined(value, names)})
        case ("lambda", parameters, body):
            return _Function(parameters, body, names)
        case ("function", name):
            return lambda *arguments: (name, *arguments)
        case ("attribute", law, ("text", name)) if _inlined(law, names) is _LAW:
            return {"expect": lambda f: ("E", f("z")), "min": "min", "max": "max"}.get(name, term)
        case ("apply", function, *arguments) if callable(called := _inlined(function, names)):
            return called(*(_inlined(each, names) for each in arguments))
        case (str(name), *parts):
            arguments = [_inlined(part, names) for part in parts]
            if callable(names.get(name)):
                return names[name](*arguments)
            return name, *(arguments[1:] if arguments and arguments[0] is _LAW else arguments)
    return term


def _written(term: Term) -> str:
    match term:
        case int() | str():
            return str(term)
        case ("number" | "text", str(text)):
            return f"({text})"
        case ("E", inner):
            return f"E[{_written(inner)}]"
        case ("negative", part):
            return f"(-{_written(part)})"
        case ("compare", *parts):
            return f"({' '.join(map(_written, parts))})"
        case ("if", test, then, otherwise):
            return f"({_written(then)} if {_written(test)} else {_written(otherwise)})"
        case (str(name), *parts) if name in _INFIX:
            return f"({f' {name} '.join(map(_written, parts))})"
        case (str(name), *parts):
            return f"{name}({', '.join(map(_written, parts))})" if parts else name
    raise InvalidInput("it is not made of statistics and expectations alone.")
