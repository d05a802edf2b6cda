"""Compiling a function again, with a call to the exact runtime around each name, call, product and test."""

import ast
import copy
import functools
from types import CodeType
from typing import Any

from verify.kernel.terms.syntax import SYMBOLS, Syntax
from verify.reading.scopes import root
from verify.reading.source import Definition

RUNTIME = "_exact_"
"""The variable through which the compiled code reaches the runtime."""


@functools.lru_cache(maxsize=4096)
def with_hooks(node: Definition, enclosed: tuple[str, ...], text: str, file: str) -> CodeType:
    """Inside a function whose parameters are the names that it encloses, so that it can share the original's cells."""
    inner: Any = copy.deepcopy(node)
    inner.args.defaults, inner.args.kw_defaults = [], [None] * len(inner.args.kwonlyargs)
    if isinstance(inner, ast.FunctionDef):
        inner.decorator_list, inner.returns = [], None
    outer: Any = ast.parse(f"def outer({', '.join((*enclosed, RUNTIME))}): pass")
    body = _Rewriter(text).visit(inner)
    named = [ast.Global([body.name])] if isinstance(body, ast.FunctionDef) and body.name not in enclosed else []
    outer.body[0].body = [*named, body if isinstance(body, ast.stmt) else ast.Expr(body)]
    code = compile(ast.fix_missing_locations(outer), file, "exec", dont_inherit=True, optimize=0)
    for name in ("outer", getattr(node, "name", "<lambda>")):
        code = next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)
    return code


class _Rewriter(ast.NodeTransformer):
    def __init__(self, text: str) -> None:
        self.syntax = Syntax(text)

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):
            return node
        if isinstance(node, ast.arg):
            return ast.copy_location(ast.arg(node.arg), node)
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            return _hook(node, "number", self.syntax.term(node)[1])
        if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Div | ast.Pow | ast.Mult):
            return self._update(node)
        text = ast.unparse(node) if isinstance(node, ast.Call | ast.Expr | ast.BinOp | ast.Attribute) else ""
        container = ast.unparse(root(node)) if isinstance(node, ast.Subscript) else ""
        is_ignored = isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare)
        sides = _in_words(node) if isinstance(node, ast.Compare) else []
        match self.generic_visit(node):
            case ast.Expr() if is_ignored:
                node.value = _hook(node, "ignored", text, node.lineno)
            case ast.Name(name, ast.Load()):
                return _hook(node, "seen", node, node.lineno, name)
            case ast.Attribute(value, name, ast.Load()) if not name.startswith("__") or name.endswith("__"):
                return _hook(node, "attribute", value, name, node.lineno, text)
            case ast.Subscript(_, _, ast.Load()):
                return _hook(node, "seen", node, node.lineno, container)
            case ast.Call(function):
                node.func = _hook(node, "callable", function, text, node.lineno)
                return _hook(node, "result", node, text, node.lineno)
            case ast.BinOp(left, operation, right) if SYMBOLS.get(type(operation)) not in ("+", "-", None):
                return _hook(
                    node, "result", _hook(node, "operate", SYMBOLS[type(operation)], left, right), text, node.lineno
                )
            case ast.Compare(left, _, rest):
                node.left, *node.comparators = (
                    _hook(side, "side", side, tuple(sides), place) for place, side in enumerate((left, *rest))
                )
            case ast.UnaryOp(ast.Not(), operand):
                node.operand = _hook(operand, "truth", operand)
            case ast.UnaryOp(ast.Invert(), operand):
                return _hook(node, "inverted", operand)
            case ast.Match(subject, cases):
                patterns = (part for each in cases for part in ast.walk(each.pattern))
                kinds = (copy.deepcopy(part.cls) for part in patterns if isinstance(part, ast.MatchClass))
                node.subject = _hook(subject, "matched", subject, *kinds)
            case ast.BoolOp(_, parts):
                parts[:-1] = (_hook(part, "tested", part) for part in parts[:-1])
            case ast.comprehension(_, _, tests):
                node.ifs = [_hook(test, "truth", test) for test in tests]
            case ast.Assert(test) | ast.If(test) | ast.While(test) | ast.IfExp(test):
                node.test = _hook(test, "conclusion" if isinstance(node, ast.Assert) else "truth", test)
        return node

    def _update(self, node: Any) -> list[ast.stmt]:
        """`xs[k] /= b` as an assignment. As in Python, `xs` and `k` are computed once."""
        before, after, target = list[ast.stmt](), list[ast.stmt](), node.target
        for field in ("value", "slice"):
            if part := getattr(target, field, None):
                before.append(ast.Assign([ast.Name(RUNTIME + field, ast.Store())], self.visit(part)))
                after.append(ast.Delete([ast.Name(RUNTIME + field, ast.Del())]))
                setattr(target, field, ast.copy_location(ast.Name(RUNTIME + field, ast.Load()), node))
        loaded = copy.copy(target)
        loaded.ctx = ast.Load()
        update = _hook(node, "update", SYMBOLS[type(node.op)], self.visit(loaded), self.visit(node.value))
        return [ast.copy_location(step, node) for step in (*before, ast.Assign([target], update), *after)]


def _in_words(comparison: ast.Compare) -> list[str]:
    """Its sides, with the relations between them."""
    words, blank = [ast.unparse(comparison.left)], ast.Name("")
    for relation, side in zip(comparison.ops, comparison.comparators, strict=True):
        words += [ast.unparse(ast.Compare(blank, [relation], [blank])).strip(), ast.unparse(side)]
    return words


def _hook(place: ast.AST, name: str, *arguments: Any) -> ast.expr:
    function = ast.Attribute(ast.Name(RUNTIME, ast.Load()), name, ast.Load())
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.fix_missing_locations(ast.copy_location(ast.Call(function, given, []), place))
