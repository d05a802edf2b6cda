"""A local helper sees a variable as it is at the call. One that changes later becomes an argument of each call."""

import ast
from typing import Any

from verify.reading.lowering.generators import is_generator
from verify.reading.lowering.trees import expression, mentions, replace, with_parents
from verify.reading.scopes import edited, rebound
from verify.reading.source import Definition, own_nodes


def with_late_values(body: ast.Module) -> None:
    shadowed = _inner_variables(body)
    for statement in list(own_nodes(body)):
        match statement:
            case ast.FunctionDef(name, decorator_list=[]):
                helper: Any = statement
            case ast.Assign([ast.Name(name)], ast.Lambda() as helper):
                pass
            case _:
                continue
        inside = ast.Module(helper.body, []) if isinstance(helper, ast.FunctionDef) else helper.body
        if is_generator(inside):  # it runs after its call
            continue
        bindings = [node for node in own_nodes(body) if isinstance(node, ast.Name | Definition | ast.alias)]
        if sum(name in rebound([node]) for node in bindings) > 1 or name in _inner_variables(body):
            continue
        changing = _changed_after(statement, body)
        if late := [each for each in changing if each != name and each not in shadowed and mentions(inside, each)]:
            _pass_on(name, late, body)
            helper.late = late
            helper.args.kwonlyargs += map(ast.arg, late)
            helper.args.kw_defaults += [None] * len(late)


def _pass_on(name: str, variables: list[str], body: ast.Module) -> None:
    parents = dict(with_parents(body))
    for use in (use for use in mentions(body, name) if isinstance(use.ctx, ast.Load)):
        if not isinstance(call := parents[use], ast.Call) or call.func is not use:
            replace(body, use, wrapper := expression("lambda *given: f(*given)", use, f=name, given="given'"))
            call = wrapper.body
        call.keywords += [ast.keyword(each, expression("x", use, x=each)) for each in variables]


def _changed_after(statement: Any, body: ast.Module) -> list[str]:
    """By a later statement, or in a later round of a loop."""
    nodes = [node for node in own_nodes(body) if isinstance(node, ast.stmt)]
    loops = [node for node in nodes if isinstance(node, ast.For | ast.While) and statement in own_nodes(node)]
    later = [*loops, *nodes[nodes.index(statement) + 1 :]]
    return list(dict.fromkeys([*rebound(later), *(x for x in edited(later) if x in rebound([body]))]))


def _inner_variables(body: ast.Module) -> set[str]:
    """Those of the helpers and comprehensions inside it."""
    own = set(own_nodes(body))
    inner = [node for node in ast.walk(body) if node not in own]
    names = {node.arg for node in inner if isinstance(node, ast.arg)}
    return names | set(rebound(node for node in inner if isinstance(node, ast.Name | ast.FunctionDef | ast.alias)))
