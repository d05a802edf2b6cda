"""`(y := value)` and `xs.pop()` change a variable inside an expression. Each becomes a step before that expression."""

import ast
from collections.abc import Iterator
from itertools import count
from typing import Any

from verify.reading.lowering.trees import code, expression, mentions, replace


def as_statements(body: ast.Module) -> None:
    body.body = _block(body.body, (f"taken{n}'" for n in count(1)))
    while any(_localised(node, body) for node in ast.walk(body)):
        pass


def _block(statements: list[ast.stmt], names: Iterator[str]) -> list[ast.stmt]:
    return [each for statement in statements for each in _statement(statement, names)]


def _statement(node: Any, names: Iterator[str]) -> list[ast.stmt]:
    if isinstance(node, ast.While) and _first_effect(node.test) and not node.orelse:
        node.body[:0] = code("if not test: break", node, test=node.test)
        node.test = expression("True", node)
    fields = {ast.If: "test", ast.Assert: "test", ast.For: "iter"}
    region: Any = getattr(node, fields.get(type(node), "value"), None)
    effect = region and _first_effect(region)
    if effect and not _is_read_before(effect, node if isinstance(node, ast.AugAssign) else region):
        name, before = _steps(effect, names)
        replace(node, effect, expression("name", effect, name=name))
        return before + ([] if region is effect and isinstance(node, ast.Expr) else _statement(node, names))
    if isinstance(node, ast.If | ast.For | ast.While):
        node.body, node.orelse = _block(node.body, names), _block(node.orelse, names)
    return [node]


def _steps(effect: Any, names: Iterator[str]) -> tuple[str, list[ast.stmt]]:
    """A name, and the statements that give it the expression's value."""
    if isinstance(effect, ast.NamedExpr):
        return effect.target.id, _block(code("y = value", effect, y=effect.target.id, value=effect.value), names)
    name = next(names)
    if isinstance(effect, ast.Call):
        index = effect.args[0] if effect.args else expression("-1", effect)
        return name, code("y = xs[i]; xs.pop(i)", effect, y=name, xs=effect.func.value, i=index)  # type: ignore[attr-defined]
    (clause,) = effect.generators
    for own in {node.id for node in ast.walk(clause.target) if isinstance(node, ast.Name)}:
        for use in {*mentions(effect, own)} - {*mentions(clause.iter, own)}:
            use.id = f"{own}_{name}"  # a comprehension's variable is its own
    test = ast.BoolOp(ast.And(), clause.ifs) if clause.ifs[1:] else [*clause.ifs, expression("True", effect)][0]
    loop = "ys = []\nfor x in xs:\n if test: ys.append(y)"
    return name, _block(code(loop, effect, ys=name, x=clause.target, xs=clause.iter, test=test, y=effect.elt), names)


def _changed(node: ast.AST) -> str | None:
    match node:
        case ast.NamedExpr(ast.Name(name)):
            return name
        case ast.Call(ast.Attribute(ast.Name(name), "pop"), [] | [_] as index, []):
            return None if any(_changed(inner) for each in index for inner in ast.walk(each)) else name
    return None


def _first_effect(node: ast.AST) -> Any:
    """Among the parts of an expression that are always computed."""
    match node:
        case _ if _changed(node):
            return node
        case ast.ListComp(_, [_]) if any(map(_changed, ast.walk(node))):
            return None if any(isinstance(inner, ast.Lambda | ast.GeneratorExp) for inner in ast.walk(node)) else node
        case ast.BoolOp(_, [first, *_]) | ast.IfExp(first):
            return _first_effect(first)
        case ast.Compare(left, _, [right, *_]):
            return _first_effect(left) or _first_effect(right)
        case ast.Lambda() | ast.GeneratorExp() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.Dict():
            return None
    return next(filter(None, map(_first_effect, ast.iter_child_nodes(node))), None)


def _is_read_before(effect: Any, region: ast.AST) -> bool:
    """Whether moving it to the front could change what another part sees, or the order of two effects."""
    changed = {_changed(node) for node in ast.walk(effect)}
    start, own = (effect.lineno, effect.col_offset), set(ast.walk(effect))
    others: list[Any] = [node for node in ast.walk(region) if node not in own and isinstance(node, ast.expr)]
    earlier = [node for node in others if (node.lineno, node.col_offset) <= start]
    has_keywords = any(isinstance(x, ast.Call) and x.keywords and ast.Starred in map(type, x.args) for x in others)
    return has_keywords or any(_changed(x) or (isinstance(x, ast.Name) and x.id in changed) for x in earlier)


def _localised(node: ast.AST, body: ast.Module) -> bool:
    """A `:=` that is not always computed becomes a definition for the part that uses it, if no other part does."""

    def private(first: ast.expr, region: ast.AST) -> Any:
        effect = _first_effect(first)
        if not isinstance(effect, ast.NamedExpr) or _is_read_before(effect, first):
            return None
        name = effect.target.id
        is_own = {*mentions(body, name)} <= {*mentions(region, name)} and not mentions(effect.value, name)
        is_once = sum(isinstance(use.ctx, ast.Store) for use in mentions(body, name)) == 1
        return effect if is_own and is_once else None

    match node:
        case ast.BoolOp(connective, parts):
            for place, part in enumerate(parts):
                rest = ast.copy_location(ast.BoolOp(connective, parts[place:]), part)
                if effect := private(part, rest):
                    replace(rest, effect, expression("y", effect, y=effect.target.id))
                    rest_of = rest if rest.values[1:] else rest.values[0]
                    given = {"y": effect.target.id, "rest": rest_of, "value": effect.value}
                    parts[place:] = [expression("(lambda y: rest)(value)", part, **given)]
                    return True
        case ast.GeneratorExp(element, [*_, last]) | ast.ListComp(element, [*_, last]):
            tests = last.ifs
            for place, part in enumerate([*tests, element]):
                if effect := private(part, ast.Tuple([*tests[place:], element])):
                    replace(node, effect, expression("y", effect, y=effect.target.id))
                    items = expression("[value]", effect, value=effect.value)
                    last.ifs = tests[:place]
                    node.generators.append(ast.comprehension(effect.target, items, tests[place:], 0))
                    return True
    return False
