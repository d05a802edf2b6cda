"""The value of a term. The same rules serve exact numbers, balls and symbols, and none has a side effect."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeAlias

from verify.kernel.errors import Failed, InvalidInput, Undefined, Unmet
from verify.kernel.guard import count_items, fail
from verify.kernel.real import real
from verify.kernel.terms.arithmetic import COMPARISONS, Stream, counted, truth
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term, parts_of, subterms

Names: TypeAlias = dict[str, Any]

_number = lru_cache(maxsize=4096)(real)


class Closure:
    """The value of a lambda."""

    def __init__(self, evaluator: "Evaluator", term: Term, names: Names) -> None:
        (_, self.parameters, self.body), self.evaluator, self.names = term, evaluator, names

    def __call__(self, *given: Any, **named: Any) -> Any:
        count_items(1)
        names, left = dict(self.names), list(given)
        for parameter in self.parameters:
            form, name, *default = ("", parameter) if type(parameter) is str else parameter
            if form == "unpack":
                names[name], left = tuple(left), []
            elif left or name in named:
                names[name] = left.pop(0) if left else named.pop(name)
            elif default:
                names[name] = self.evaluator.value(default[0], self.names)
            else:
                raise TypeError(f"the argument {name} is missing")
        if left or named:
            raise TypeError("a function is given too many arguments")
        return self.evaluator.value(self.body, names)


class Stop(NamedTuple):
    value: Any


class Unlisted:
    """A collection whose size is a symbol. It cannot be gone through, but its `items_of` can be mapped and folded."""

    items_of: Any


class Generated(Unlisted):
    """A generator of any length. Like a `Stream`, it can be read once, and has no length, index or truth value."""

    def __init__(self, items: Any) -> None:
        self._once = Stream([items])

    @property
    def items_of(self) -> Any:
        return next(iter(self._once))

    def __iter__(self) -> Iterator[Any]:
        yield from self.items_of

    def __contains__(self, item: object) -> bool:
        return item in self.items_of

    def __bool__(self) -> bool:
        return truth(self._once)


class Evaluator:
    """Each form has a method, and any other tuple calls one of `functions`."""

    FORMS: ClassVar[dict[str, str]] = {
        form: f"_{form}"
        for form in (
            *("number", "text", "function", "compare", "and", "or", "if", "let", "where", "assume", "assert"),
            *("lambda", "apply", "each", "fold", "stop"),
        )
    }

    def __init__(self, functions: Mapping[str, Callable[..., Any]]) -> None:
        self.functions = functions

    def value(self, term: Term, names: Names) -> Any:
        if type(term) is tuple:
            return getattr(self, self.FORMS.get(term[0], "call"))(term, names)
        if type(term) is str:
            return names[term] if term in names else self.free(term)
        return term

    def free(self, name: str) -> Any:
        raise InvalidInput(f"the name {name!r} is unknown.")

    def function(self, term: Term) -> Callable[..., Any]:
        """The named function of a call."""
        return self.functions[term[0]] if term[0] in self.functions else self.free(term[0])

    def call(self, term: Term, names: Names) -> Any:
        return self._called(self.function(term), term[1:], term, names)

    def defined(self, definitions: Iterable[tuple[str, Term]], names: Names) -> Names:
        """Functions among these definitions may call each other. A name never changes under a function that uses it."""
        definitions = list(definitions)
        if len(own := dict(definitions)) < len(definitions):
            raise InvalidInput("a formula defines a name twice.")
        names = {name: value for name, value in names.items() if name not in own}
        for name, term in definitions:
            names[name] = self.value(term, names)
        return names

    def _called(self, function: Callable[..., Any], arguments: Iterable[Term], term: Term, names: Names) -> Any:
        given, named = [], {}
        for argument in arguments:
            if type(argument) is not tuple or argument[0] not in ("unpack", "="):
                given.append(self.value(argument, names))
            elif argument[0] == "unpack":
                given.extend(self.value(argument[1], names))  # with `+=`, an array would add itself to each
            else:
                named[argument[1]] = self.value(argument[2], names)
        try:
            return function(*given, **named)
        except Undefined as error:
            error.calls, error.names = (*error.calls, term), names
            raise

    def _number(self, term: Term, _: Names) -> Any:
        return _number(term[1])

    def _text(self, term: Term, _: Names) -> Any:
        return str(term[1])

    def _function(self, term: Term, _: Names) -> Any:
        return self.function(term[1:])

    def _compare(self, term: Term, names: Names) -> Any:
        left = self.value(term[1], names)
        for place in range(2, len(term), 2):
            right = self.value(term[place + 1], names)
            if getattr(holds := COMPARISONS[term[place]](left, right), "shape", ()) and len(term) == 4:
                return holds  # arrays are compared entry by entry
            if not holds:
                return False
            left = right
        return True

    def _and(self, term: Term, names: Names) -> Any:
        for part in term[1:-1]:
            if truth(found := self.value(part, names)) == (term[0] == "or"):
                return found
        return self.value(term[-1], names)

    _or = _and

    def _if(self, term: Term, names: Names) -> Any:
        _, test, yes, no = term
        return self.value(yes if truth(self.value(test, names)) else no, names)

    def _let(self, term: Term, names: Names) -> Any:
        _, pattern, definition, body = term
        # A lambda sees its own name, so that it can recur.
        inner, is_lambda = dict(names), type(definition) is tuple and definition[0] == "lambda"
        return self.value(body, _bind(pattern, self.value(definition, inner if is_lambda else names), inner))

    def _where(self, term: Term, names: Names) -> Any:
        return self.value(term[1], self.defined(term[2:], names))

    def _assume(self, term: Term, names: Names) -> Any:
        _, test, body = term
        if not truth(self.value(test, names)):
            raise Failed if term[0] == "assert" else fail(Unmet("an `assume` fails"))
        return self.value(body, names)

    _assert = _assume

    def _lambda(self, term: Term, names: Names) -> Closure:
        return Closure(self, term, names)

    def _apply(self, term: Term, names: Names) -> Any:
        return self._called(self.value(term[1], names), term[2:], term, names)

    def _each(self, term: Term, names: Names) -> Any:
        _, element, (_, pattern, source), *clauses = term
        if not isinstance(items := self.value(source, names), Unlisted):
            return Stream(self._elements(element, pattern, items, clauses, names))
        body = element if not clauses else ("each", element, ("for", "·", ("list", None)), *clauses)
        if any(clause[0] == "for" for clause in clauses):
            place = next(n for n, clause in enumerate(clauses) if clause[0] == "for")
            tests = ("and", True, *(test for _, test in clauses[:place]))
            body = ("if", tests, ("each", element, *clauses[place:]), ("list",))
        function = self._taking([pattern], body, names)
        return Generated(items.items_of.mapped(function, _words(term), nested=bool(clauses)))

    def _taking(self, patterns: list[Term], body: Term, names: Names) -> Closure:
        """A function of one argument for each pattern. Where two of them bind a name, the later one counts."""
        parameters = [
            pattern if type(pattern) is str and pattern not in subterms(("list", *patterns[:n])) else f"·{n}"
            for n, pattern in enumerate(patterns)
        ]
        for pattern, parameter in reversed(list(zip(patterns, parameters, strict=True))):
            body = body if pattern == parameter else ("let", pattern, parameter, body)
        return Closure(self, ("lambda", tuple(parameters), body), names)

    def _elements(self, element: Term, pattern: Term, items: Any, clauses: list[Term], names: Names) -> Iterator[Any]:
        for item in counted(items):
            inner = _bind(pattern, item, dict(names))
            for place, (kind, *parts) in enumerate(clauses):
                if kind == "for":
                    yield from self._elements(
                        element, parts[0], self.value(parts[1], inner), clauses[place + 1 :], inner
                    )
                if kind == "for" or not truth(self.value(parts[0], inner)):
                    break
            else:
                yield self.value(element, inner)

    def _fold(self, term: Term, names: Names) -> Any:
        _, pattern, start, target, source, step = term
        state, items = self.value(start, names), self.value(source, names)
        if isinstance(items, Unlisted):
            can_stop = any(part[:1] == ("stop",) for part in subterms(step) if type(part) is tuple)
            ending = _last_assertions(step, pattern, target)
            invariant = ending and self._taking([pattern, target], ending, names)
            body = self._taking([pattern, target], step, names)
            state = items.items_of.folded(state, body, _words(term), can_stop, invariant)
            return state.value if type(state) is Stop else state
        for item in counted(items):
            state = self.value(step, _bind(target, item, _bind(pattern, state, dict(names))))
            if type(state) is Stop:
                return state.value
        return state

    def _stop(self, term: Term, names: Names) -> Stop:
        return Stop(self.value(term[1], names))


def _last_assertions(step: Term, state: Term, target: Term) -> Term:
    """Those that end a loop's step, if the next state gives back every name that the step defines and they use."""
    defined, kept = set[Term](), {state, *parts_of(state)} - {*subterms(target)}
    while type(step) is tuple and step[0] in ("let", "assume", "assert"):
        rest = step
        while type(rest) is tuple and rest[0] == "assert":
            rest = rest[2]
        if step[0] == "assert" and rest == state and not (defined - kept) & {*subterms(step)}:
            return step
        defined, step = defined | ({*subterms(step[1])} if step[0] == "let" else set()), step[-1]
    return None


@lru_cache(maxsize=1024)
def _words(term: Term) -> str:
    return printed(term).replace("{", "{{").replace("}", "}}")


def _bind(pattern: Term, value: Any, names: Names) -> Names:
    if type(pattern) is str:
        names[pattern] = value
        return names
    parts, values = list(pattern[1:]), list(value)
    for place, part in enumerate(parts):
        if type(part) is tuple and part[0] == "unpack" and (end := len(values) - len(parts) + place + 1) >= place:
            parts[place], values[place:end] = part[1], [values[place:end]]
    for part, entry in zip(parts, values, strict=True):
        _bind(part, entry, names)
    return names
