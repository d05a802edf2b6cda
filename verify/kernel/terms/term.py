"""Terms are immutable data: nested tuples, which JSON stores as nested lists.

A whole number, a truth value and None stand for themselves, and a string is a name. A tuple is one of these forms, or
else `(function, *arguments)`, the call of a named function such as "+", "exp" or "cvar".

    ("number", "0.1")   ("text", "inf")   ("function", "mean")        constants
    ("compare", a, "<", b, "<=", c)                                   a chain of comparisons
    ("and", ...)   ("or", ...)   ("if", test, a, b)                   these evaluate only what they need
    ("let", pattern, value, body)   ("where", body, (name, term)...)  local definitions
    ("assume", test, body)   ("assert", test, body)                   a hypothesis; a conclusion on the way
    ("lambda", parameters, body)   ("apply", function, *arguments)    functions
    ("each", element, ("for", pattern, items), ("if", test), ...)     what sum, prod, max, all and any range over
    ("fold", pattern, start, target, items, step)   ("stop", value)   a loop, and a step that ends it

A pattern is a name, or ("tuple", ...) of patterns of which one may be ("unpack", name). A parameter is a name,
("unpack", name) or ("=", name, default). An argument may be ("unpack", items) or ("=", name, value).
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

from verify.kernel.errors import InvalidInput

Term: TypeAlias = Any

MAX_DEPTH = 150


def from_json(data: object, depth: int = 0) -> Term:
    if depth > MAX_DEPTH:
        raise InvalidInput(f"a term is nested more than {MAX_DEPTH} deep.")
    if isinstance(data, list | tuple):
        return tuple(from_json(part, depth + 1) for part in data)
    if not isinstance(data, int | str | None):
        raise InvalidInput(f"{data!s:.40} is no part of a term.")
    return data


def subterms(term: Term) -> Iterator[Term]:
    pending = [term]
    while pending:
        yield (term := pending.pop())
        pending += reversed(parts_of(term))


def parts_of(term: Term) -> tuple[Term, ...]:
    """The terms directly inside it, with the patterns that it binds."""
    if type(term) is not tuple or term[0] in ("number", "text", "function"):
        return ()
    if term[0] == "where":
        return (term[1], *(definition for _, definition in term[2:]))
    return (*term[1], term[2]) if term[0] == "lambda" else term[1::2] if term[0] == "compare" else term[1:]
