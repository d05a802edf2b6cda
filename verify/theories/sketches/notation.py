"""The sketch notation: `mean, quantile(1/4), E[z*exp(z)], max - min`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undefined, UnknownName
from verify.kernel.formula import FUNCTIONS, STRUCTURE, Namespace, expectation_depth, free_parts, parse, unknown
from verify.kernel.guard import exactly
from verify.kernel.real import Real, real
from verify.kernel.terms.evaluation import Names
from verify.kernel.terms.term import Term
from verify.theories.sketches.statistics import BUILT_IN

MAX_NOTATION = 2000
MAX_COMPONENTS = 128
MAX_NESTED_TUPLES = 250_000

_CVAR = "Did you mean cvar? cvar(0.1) is the mean of the lowest tenth of the mass."
_VAR = "For the value at risk write quantile, as in quantile(0.1). For the variance write variance."
_HINTS = {
    **dict.fromkeys(("cvar", "avar", "tvar", "es", "expectedshortfall"), _CVAR),
    **dict.fromkeys(("var", "valueatrisk"), _VAR),
}

Functionals = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True, eq=False)
class Sketch:
    """A tuple of functionals. Calling it on a distribution gives a flat tuple of numbers."""

    terms: tuple[tuple[Term, str], ...]
    own: Functionals
    """The user's functionals that it names. They hide built-in ones of the same name."""
    depth: int
    """How deeply E[...] is nested."""

    def __call__(self, dist: Distribution) -> tuple[Real, ...]:
        return tuple(value for _, value in self.labelled(dist))

    def labelled(self, dist: Distribution) -> list[tuple[str, Real]]:
        scope = Statistics(dist, self.own, {})
        components = []
        if self.depth > 1 and type(dist) is Distribution and len(dist.atoms) ** self.depth > MAX_NESTED_TUPLES:
            raise InvalidInput(f"nested E[...] over {len(dist.atoms)} atoms passes {MAX_NESTED_TUPLES:,} terms.")
        with exactly():
            for term, text in self.terms:
                value = scope.components(term)
                if isinstance(value, tuple):
                    components += [(f"{text}[{n}]", entry) for n, entry in enumerate(value, 1)]
                else:
                    components.append((text, value))
        if not 1 <= len(components) <= MAX_COMPONENTS:
            raise InvalidInput(f"the sketch has {len(components)} components; it may have 1 to {MAX_COMPONENTS}.")
        return components

    def part(self, index: int) -> Sketch:
        """The sketch of one term of the list."""
        if not 0 <= index < len(self.terms):
            raise InvalidInput(f"the sketch has no term number {index + 1}.")
        return read_sketch(self.terms[index][1], self.own)

    def __str__(self) -> str:
        return ", ".join(text for _, text in self.terms)


def read_sketch(text: str, functionals: Functionals | None = None) -> Sketch:
    """Parse the notation. A name is looked up among `functionals` first."""
    return _read(text, tuple(named_functionals(text, functionals or {}).items()))


def named_functionals(text: str, functionals: Functionals, variables: Sequence[str] = ()) -> Functionals:
    """Those of the user's that the text names. A name that means nothing is refused."""
    if len(text) > MAX_NOTATION:
        raise InvalidInput(f"the formula has {len(text)} characters; the limit is {MAX_NOTATION}.")
    names = names_in(text)
    for name in sorted(names - {*functionals, *BUILT_IN, *FUNCTIONS, *variables, "z"}):
        if hint := _HINTS.get(name.lower().replace("_", "")):
            raise UnknownName(f"the name {name!r} is unknown. {hint}", name)
        raise unknown(name, [*functionals, *BUILT_IN, *FUNCTIONS], " A functional of your own needs --load FILE.")
    return {name: functionals[name] for name in sorted(names) if name in functionals}


def obstacle_in(functionals: Functionals) -> str:
    """Why one of these has no formula, if one has none."""
    return next(filter(None, (getattr(each, "obstacle", "") for each in functionals.values())), "")


def names_in(text: str) -> set[str]:
    """Of its variables, statistics and functions."""
    parts = [part for term, _ in parse(text) for part, _ in free_parts(term)]
    called = {part[0] for part in parts if type(part) is tuple} - {*Namespace.FORMS, *STRUCTURE, "E"}
    return called | {part for part in parts if type(part) is str}


@lru_cache(maxsize=1024)
def _read(text: str, own: tuple[tuple[str, Callable[..., Any]], ...]) -> Sketch:
    return Sketch(parse(text), dict(own), max(expectation_depth(term) for term, _ in parse(text)))


class Statistics(Namespace):
    """A name may also be a statistic of one distribution."""

    def __init__(self, dist: Distribution, own: Functionals, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.dist, self.known = dist, dict[str, Any]()
        self.functionals: Functionals = {**BUILT_IN, **own}

    def components(self, term: Term) -> Any:
        """Only a whole term may have several."""
        name, *parameters = term if type(term) is tuple else (term,)
        if self._is_statistic(name, len(parameters)):
            return self._statistic(name, *map(self.evaluate, parameters))
        return self.evaluate(term)

    def free(self, name: str) -> Real:
        if name not in self.functionals:
            raise InvalidInput("z has a meaning only inside E[...]." if name == "z" else f"{name} needs an argument.")
        try:
            return self._single(name)
        except Undefined as error:
            error.calls = (name,)
            raise

    def function(self, term: Term) -> Callable[..., Any]:
        return partial(self._single, term[0]) if self._is_statistic(term[0], len(term) - 1) else super().function(term)

    def expectation(self, body: Term, names: Names) -> Real:
        return self.dist.expect(lambda z: real(self.value(body, {**names, "z": z})))

    def _is_statistic(self, name: str, arguments: int) -> bool:
        # `max` alone is the largest atom, and `max(a, b)` the larger of two numbers.
        return name in self.functionals and name not in (*self.FORMS, *STRUCTURE, *(FUNCTIONS if arguments else ()))

    def _single(self, name: str, *parameters: Real) -> Real:
        value = self._statistic(name, *parameters)
        if not isinstance(value, Real):
            raise InvalidInput(f"{name} has several components, so it cannot be part of a formula.")
        return value

    def _statistic(self, name: str, *parameters: Real) -> Any:
        if not parameters and name in self.known:
            return self.known[name]
        _require_arity(name, self.functionals[name], len(parameters))
        value = self.functionals[name](self.dist, *parameters)
        return value if parameters else self.known.setdefault(name, value)


@lru_cache(maxsize=1024)
def _require_arity(name: str, function: Callable[..., Any], count: int) -> None:
    signature = inspect.signature(function)
    try:
        signature.bind(None, *range(count))
    except TypeError:
        wanted = list(signature.parameters)[1:]
        usage = f"{name}({', '.join(wanted)})" if wanted else name
        raise InvalidInput(f"{name} cannot take {count} parameters: write {usage}.") from None
