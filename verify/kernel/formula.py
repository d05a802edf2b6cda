"""Formulas in one line of text. They are read into terms; nothing is passed to `eval`."""

import ast
import difflib
import reprlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NoReturn

from verify.kernel import functions
from verify.kernel.errors import InvalidInput, UnknownName
from verify.kernel.real import Ball, Rational, Real, real
from verify.kernel.terms.arithmetic import OPERATORS
from verify.kernel.terms.evaluation import Evaluator, Names
from verify.kernel.terms.syntax import Syntax
from verify.kernel.terms.term import Term, from_json, parts_of

MAX_LENGTH = 20_000
MAX_EXPONENT = 200
MAX_NESTED_EXPECTATIONS = 3


def _root(x: Real, order: Real) -> Real:
    if not isinstance(order, Rational) or order.denominator != 1 or not 1 <= order.numerator <= MAX_EXPONENT:
        raise InvalidInput(f"the order of a root must be a whole number from 1 to {MAX_EXPONENT}.")
    return x.root(order.numerator)


def _power(base: Any, exponent: Any) -> Real:
    # An atom may be a large exponent, as in 2**z. Numbers have limits on their size instead.
    base, exponent = real(base), real(exponent)
    if isinstance(exponent, Rational) and abs(exponent.raw) > MAX_EXPONENT and base.rank > Ball.rank:
        raise InvalidInput(f"the formula has a power above the limit of {MAX_EXPONENT}.")
    return base**exponent  # type: ignore[no-any-return]


# name: (function, fewest arguments, most arguments)
FUNCTIONS: dict[str, tuple[Callable[..., Real], int, int]] = {
    **{name: (getattr(functions, name), 1, 1) for name in ("exp", "log", "sqrt", "sin", "cos", "indicator")},
    **dict.fromkeys(("max", "maximum"), (functions.maximum, 2, 20)),
    **dict.fromkeys(("min", "minimum"), (functions.minimum, 2, 20)),
    "abs": (abs, 1, 1),
    "step": (lambda x: x.step(), 1, 1),
    "root": (_root, 2, 2),
}
STRUCTURE: dict[str, Callable[..., Any]] = {**OPERATORS, "**": _power, "sum": sum, "list": lambda *entries: entries}
OVER_RANGES = ("sum", "prod", "max", "min", "all", "any")
"""These take a generator, as in `sum(1/t for t in range(1, n + 1))`. Only a lemma gives `range` a meaning."""


class Namespace(Evaluator):
    """Gives a formula's names their meaning. Subclasses add statistics and the expectation `E[...]`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__(STRUCTURE)
        self.values = dict(values)

    def evaluate(self, term: Term) -> Real:
        return real(self.value(term, self.values))

    def free(self, name: str) -> Any:
        raise unknown(name, self.values)

    def function(self, term: Term) -> Callable[..., Any]:
        if (name := term[0]) in STRUCTURE:
            return STRUCTURE[name]
        if name not in FUNCTIONS:
            raise unknown(name, FUNCTIONS)
        function, fewest, most = FUNCTIONS[name]
        if not fewest <= len(term) - 1 <= most:
            raise InvalidInput(f"{name} cannot take {len(term) - 1} arguments.")
        return lambda *arguments: function(*map(real, arguments))

    def call(self, term: Term, names: Names) -> Any:
        return self.expectation(term[1], names) if term[0] == "E" else super().call(term, names)

    def expectation(self, body: Term, names: Names) -> Real:
        raise InvalidInput("E[...] has no meaning here.")


def evaluate(text: str, values: Mapping[str, Real]) -> Real:
    """The value of one formula.

    >>> evaluate("0.1 + x**2", {"x": real(3)})
    91/10
    """
    return Namespace(values).evaluate(parse_one(text))


def parse_one(text: str) -> Term:
    (term, _), *rest = parse(text)
    if rest:
        raise InvalidInput(f"{reprlib.repr(text)} is a list, where one formula is needed.")
    return term


@lru_cache(maxsize=4096)
def parse(text: str) -> tuple[tuple[Term, str], ...]:
    """The formulas of a comma-separated list, each with its own text."""
    if len(text) > MAX_LENGTH:
        raise InvalidInput(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}.")
    notation = _Notation(source := " ".join(text.replace("^", "**").replace("−", "-").split()))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.replace("#", "$"), mode="eval").body
        nodes = tree.elts if isinstance(tree, ast.Tuple | ast.List) and tree.elts else [tree]
        found = tuple((from_json(notation.term(node)), notation.segment(node)) for node in nodes)
    except InvalidInput:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "it is nested too deeply") if source else "it is empty"
        raise InvalidInput(f"cannot read {reprlib.repr(text)}: {reason}.") from None
    if any(_highest_power(term) > MAX_EXPONENT for term, _ in found):
        raise InvalidInput(f"the formula has a power above the limit of {MAX_EXPONENT}.")
    if any(expectation_depth(term) > MAX_NESTED_EXPECTATIONS for term, _ in found):
        raise InvalidInput(f"E[...] may be nested at most {MAX_NESTED_EXPECTATIONS} deep.")
    return found


def expectation_depth(term: Term) -> int:
    return max(map(expectation_depth, parts_of(term)), default=0) + (type(term) is tuple and term[0] == "E")


def free_parts(term: Term, bound: frozenset[str] = frozenset()) -> Iterator[tuple[Term, frozenset[str]]]:
    """Its subterms but for generators and their variables, each with the variables that are bound around it."""
    if type(term) is tuple and term[0] == "each":
        for kind, *parts in term[2:]:
            yield from free_parts(parts[-1], bound)
            bound |= {parts[0]} if kind == "for" else set()
        yield from free_parts(term[1], bound)
    elif type(term) is not str or term not in bound:
        yield term, bound
        for part in parts_of(term):
            yield from free_parts(part, bound)


def unknown(name: str, known: Iterable[str], advice: str = "") -> UnknownName:
    by_lower_case = {each.lower(): each for each in known}
    close = [by_lower_case[each] for each in difflib.get_close_matches(name.lower(), by_lower_case, 1)]
    guess = f" Did you mean {close[0]}?" if close else ""
    return UnknownName(f"the name {name!r} is unknown.{guess}{advice}", name)


class _Notation(Syntax):
    def refuse(self, node: Any) -> NoReturn:
        raise InvalidInput(f"{reprlib.repr(self.segment(node))} is not part of the notation.")

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(name):
                return name
            case ast.Call(ast.Attribute(ast.Name("math"), name), arguments, []):
                return self.term(ast.copy_location(ast.Call(ast.Name(name), arguments, []), node))
            case ast.Call(ast.Name(name), [ast.GeneratorExp() | ast.ListComp() as each], []) if name in OVER_RANGES:
                return name, ("each", self.term(each.elt), *(x for c in each.generators for x in self._clauses(c)))
            case ast.Call(ast.Name("sum" | "range" as name)):
                raise InvalidInput(f"write {name} as in sum(1/t for t in range(1, n + 1)).")
            case ast.BinOp(_, ast.MatMult()):
                self.refuse(node)
            case ast.Call(ast.Name(name), arguments, []) if name not in (*Evaluator.FORMS, *STRUCTURE, "E", "unpack"):
                return name, *map(self.term, arguments)
            case ast.Subscript(ast.Name("E"), body):
                return "E", self.term(body)
        return super().term(node)

    def _clauses(self, clause: ast.comprehension) -> list[Term]:
        match clause:
            case ast.comprehension(ast.Name(name), ast.Call(ast.Name("range"), ends, []), tests, 0) if (
                0 < len(ends) < 4
            ):
                return [("for", name, ("range", *map(self.term, ends))), *(("if", self.term(x)) for x in tests)]
        raise InvalidInput("a generator has one name after `for`, and range(...) after `in`.")


def _highest_power(term: Term) -> int:
    match term:
        case ("**", base, int(exponent)):
            return _highest_power(base) * max(exponent, 1)
    return max(map(_highest_power, parts_of(term)), default=1)
