"""A generator is read as the list of what it yields. Python computes only what is asked for, so the two agree if all
is asked for, or if the rest could not have been undefined.
"""

import ast
import math
from collections.abc import Iterator, Sequence

from verify.reading.lowering.trees import Resolver, code, replace
from verify.reading.source import Definition, own_nodes
from verify.reading.vocabulary import is_among

YIELDED = "yielded'"
_DRAINING = (sum, list, tuple, sorted, max, min, dict, set, math.prod, math.fsum)
_LEAVING = ast.Break | ast.Return | ast.Assert | ast.Raise
_TOTAL = (range, len, sum, abs, zip, enumerate, reversed, sorted, list, tuple)


def is_generator(body: ast.AST) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(body))


def as_lists(body: ast.Module) -> None:
    if not is_generator(body):
        return
    result = "return (item for item in items)"
    for node in list(own_nodes(body)):
        match node:
            case ast.Expr(ast.Yield(ast.expr() as value)):
                replace(body, node, *code("items.append(value)", node, items=YIELDED, value=value))
            case ast.Expr(ast.YieldFrom(value)):
                replace(body, node, *code("items.extend(value)", node, items=YIELDED, value=value))
            case ast.Return():
                replace(body, node, *code(result, node, items=YIELDED))
    first = body.body[0]
    body.body = [*code("items = []", first, items=YIELDED), *body.body, *code(result, first, items=YIELDED)]


def must_be_drained(function: Definition, resolve: Resolver) -> bool:
    """Whether it is a generator that may be undefined, fail or never end."""

    def is_total(node: ast.AST) -> bool:
        match node:
            case ast.BinOp(_, operation, right) | ast.AugAssign(_, operation, right):
                is_whole = isinstance(right, ast.Constant) and type(right.value) is int and right.value > 0
                return is_whole or isinstance(operation, ast.Add | ast.Sub | ast.Mult)
            case ast.Call(ast.Attribute(_, "append" | "items" | "keys" | "values")):
                return True
            case ast.Call(called, given):
                return is_among(resolve(called), (*_TOTAL, *((max, min) if given[1:] else ())))
        return not isinstance(node, ast.While | ast.Assert | ast.Raise)

    body = ast.Module(function.body if isinstance(function, ast.FunctionDef) else [ast.Expr(function.body)], [])
    return is_generator(body) and not all(map(is_total, ast.walk(body)))


def drained(body: list[ast.stmt], resolve: Resolver) -> Iterator[tuple[ast.expr, bool]]:
    """The names of the functions whose results are read to their ends, and whether no call comes between two items."""

    def sources(items: ast.expr, between: Sequence[ast.AST]) -> Iterator[tuple[ast.expr, bool]]:
        if isinstance(items, ast.Call):
            yield items.func, not any(isinstance(node, ast.Call) for each in between for node in ast.walk(each))
        elif isinstance(items, ast.GeneratorExp):
            first, *others = items.generators
            yield from sources(first.iter, [*between, items.elt, *first.ifs, *others])

    for node in (inner for statement in body for inner in ast.walk(statement)):
        match node:
            case ast.Call(function, [items], options) if is_among(resolve(function), _DRAINING):
                yield from sources(items, [node] if options else [])
            case ast.ListComp(element, clauses):
                yield from sources(ast.GeneratorExp(element, clauses), [])
            case ast.For(_, items) if not any(isinstance(x, _LEAVING) for x in ast.walk(node)):
                yield from sources(items, node.body)
