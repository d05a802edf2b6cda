"""A sketch as Python callers give it: notation, functionals, or a list of both. Each functional is read as a term."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, wraps
from types import FunctionType
from typing import Any, TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Inexact, InvalidInput
from verify.kernel.formula import FUNCTIONS
from verify.kernel.guard import apart, current_guard, fail
from verify.kernel.real import Number, Real, differ
from verify.kernel.terms.term import Term, from_json
from verify.reading.bindings import source_of
from verify.reading.definitions import Definitions
from verify.reading.origins import Origin
from verify.reading.rewriting import exact_version
from verify.reading.source import Source, Unread, is_users_function, note_maker, users_frames
from verify.theories.lemmas.inequality import FROM_LIBRARY, VARIABLE
from verify.theories.lemmas.library import defined_functional
from verify.theories.sketches.functional import Functional
from verify.theories.sketches.notation import Functionals, Sketch, read_sketch
from verify.theories.sketches.statistics import BUILT_IN

Component: TypeAlias = str | Callable[..., Any]
SketchLike: TypeAlias = Component | Sequence[Component]

_CASES: tuple[dict[Any, Any], ...] = (
    {0: 1},
    {-2: "1/3", 1: "2/3"},
    {"1/2": "1/7", 2: "2/7", 3: "4/7"},
    {1: ".1", 2: ".2", 5: ".3", 7: ".4"},
)
"""On these, a functional's term must agree with its code."""


def functional(function: Callable[..., Real | Number | tuple[Number, ...]]) -> Functional:
    """Make a function of a distribution usable in sketches.

    Its source is read into a formula. It can be proved closed or unbiased if that sees the distribution only through
    `dist.expect`, `dist.cdf`, `dist.max` and `dist.min`.
    """
    if not callable(function):
        raise InvalidInput(f"{function!r} is not a function. Write @functional, with no brackets, above def f(dist).")
    note_maker(function)
    return Functional(function, obstacle="it has not been read")


class ReadOnUse(Mapping[str, Functional]):
    """A user's functionals by name. Each is read when it is first used, and then stays as it was."""

    def __init__(self, given: Mapping[str, Callable[..., Any]]) -> None:
        self.given, self._read = given, dict[str, Functional]()

    def __getitem__(self, name: str) -> Functional:
        if name not in self._read:
            self._read[name] = read_functional(self.given[name], name)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self.given

    def __iter__(self) -> Iterator[str]:
        return iter(self.given)

    def __len__(self) -> int:
        return len(self.given)


def read_functional(given: Callable[..., Any], name: str) -> Functional:
    """With its definition, or else with the obstacle to one."""
    if isinstance(given, Functional) and (given.definition or not given.obstacle):
        return given
    function = given.function if isinstance(given, Functional) else given
    definitions = Definitions()
    try:
        if isinstance(function, FunctionType):
            term = definitions.function(function)
        else:
            term = definitions.constant(function, Origin(Source("", "", {})), name)
        if definitions.clash:
            raise Unread(definitions.clash)
        return _agreed(function, name, from_json(definitions.closed(term)))
    except (Unread, InvalidInput, RecursionError) as reason:
        code = Functional(_vouched_for(exact_version(function)), obstacle=str(reason).rstrip("."))
        code.name = name
        return code


def _vouched_for(function: Callable[..., Any]) -> Callable[..., Any]:
    """A value that may rest on a float, or on an answer that was not checked, is an error."""

    @wraps(function)
    def called(*given: Any) -> Any:
        known = len(doubts := current_guard().unverified)
        value = function(*given)
        return fail(Inexact(f"its value rests on {doubts[known]}.")) if doubts[known:] else value

    return called


def known_functionals(loaded: Functionals | None = None) -> ReadOnUse:
    """A name in the notation is a loaded functional, or else one that the calling code can see.

    What the caller itself names goes before a built-in name. What is only in a module that it imports, or in a file
    that called it, takes no name that has another meaning.
    """
    seen: dict[str, Any] = {}
    for depth, frame in enumerate(users_frames()):
        names = {**frame.f_globals, **frame.f_locals}
        own = _functionals_in(names)
        near = {name: x for name, x in own.items() if name in names} if not depth else {}
        far: dict[str, Any] = {}
        for module in filter(None, map(source_of, names.values())):
            for name, value in _functionals_in(module.names).items():
                far[name] = value if far.get(name, value) is value else None  # two modules differ on it
        far |= {name: None for name, value in names.items() if is_users_function(value)} | own
        seen = {name: value for name, value in far.items() if not _has_a_meaning(name)} | near | seen
    given = loaded.given if isinstance(loaded, ReadOnUse) else loaded or {}
    return ReadOnUse({**{name: value for name, value in seen.items() if value}, **given})


def _functionals_in(names: Mapping[str, Any]) -> dict[str, Functional]:
    """Under the names of their variables, and under their own."""
    own = {name: value for name, value in names.items() if isinstance(value, Functional) and value.obstacle}
    free = (x for x in own.values() if not callable(other := names.get(x.name)) or other is x.function)
    return {value.name: value for value in free} | own


def _has_a_meaning(name: str) -> bool:
    return name in (*BUILT_IN, *FUNCTIONS, *FROM_LIBRARY) or bool(VARIABLE.fullmatch(name))


def in_notation(sketch: SketchLike, loaded: Functionals | None = None) -> tuple[str, ReadOnUse]:
    built_in = {function: name for name, function in BUILT_IN.items()}
    given: dict[str, Callable[..., Any]] = {}
    parts, known = [], dict(known_functionals(loaded).given)
    for part in sketch if isinstance(sketch, list | tuple) else [sketch]:
        if isinstance(part, str):
            parts.append(part)
        elif not callable(part):
            raise InvalidInput(f"{part!r} is neither sketch notation nor a functional.")
        elif part in built_in:
            parts.append(built_in[part])
            known.pop(parts[-1], None)
        else:
            name = getattr(part, "__name__", "functional")
            free = name.isidentifier() and name not in {*given, *BUILT_IN, *FUNCTIONS, "E", "z"}
            parts.append(name if free else f"functional_{len(parts) + 1}")
            given[parts[-1]] = part
    return ", ".join(parts), ReadOnUse(known | given)


def as_sketch(sketch: SketchLike, loaded: Functionals | None = None) -> Sketch:
    return read_sketch(*in_notation(sketch, loaded))


@lru_cache(maxsize=256)
def _agreed(function: Callable[..., Any], name: str, definition: Term) -> Functional:
    read, code = defined_functional(name, definition), Functional(exact_version(function))
    read.__signature__ = signature = inspect.signature(function)  # type: ignore[attr-defined]
    needed = [each for each in list(signature.parameters.values())[1:] if each.default is each.empty]

    def values(functional: Functional, dist: Distribution) -> tuple[Any, ...]:
        try:
            found = apart(lambda: functional(dist, *[Fraction(1, 2)] * len(needed)), Exception)
        except (InvalidInput, ArithmeticError):
            return ()
        return found if isinstance(found, tuple) else (found,)

    for dist in map(Distribution, _CASES):
        ours, theirs = values(read, dist), values(code, dist)
        if len(ours) != len(theirs) or any(map(differ, ours, theirs)):
            raise Unread(f"the formula and the code of {name} disagree on {dist}")
    return read
