"""From Python's syntax tree to a term, for the arithmetic that one line of text and a function's source share."""

import ast
from typing import NoReturn

from verify.kernel.exact import exact
from verify.kernel.terms.term import Term

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.MatMult: "@",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.GtE: ">=",
    ast.Gt: ">",
}
LONG_SUM = 20


class Syntax:
    """A subclass adds names, calls and whatever else it understands."""

    def __init__(self, source: str) -> None:
        self.lines = source.encode().splitlines()

    def refuse(self, node: ast.AST) -> NoReturn:
        raise NotImplementedError

    def segment(self, node: ast.expr) -> str:
        """The text of an expression that stands on one line."""
        return self.lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value) if type(value) is int:
                return value
            case ast.Constant(value) if type(value) is float:
                # The digits as they were typed, since the float has lost some.
                exact(digits := self.segment(node).replace("_", ""))
                return "number", digits
            case ast.UnaryOp(ast.USub(), operand):
                return "negative", self.term(operand)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.term(operand)
            case ast.UnaryOp(ast.Not(), operand):
                return "not", self.term(operand)
            case ast.BinOp(_, ast.Add() | ast.Sub()) if len(signed := _summands(node)) > LONG_SUM:
                return "sum", ("list", *(("negative", self.term(x)) if minus else self.term(x) for x, minus in signed))
            case ast.BinOp(left, operation, right) if type(operation) in SYMBOLS:
                return SYMBOLS[type(operation)], self.term(left), self.term(right)
            case ast.Compare(left, relations, rest) if all(type(each) in SYMBOLS for each in relations):
                chain = [self.term(left)]
                for relation, side in zip(relations, rest, strict=True):
                    chain += [SYMBOLS[type(relation)], self.term(side)]
                return "compare", *chain
            case ast.BoolOp(connective, parts):
                return "and" if isinstance(connective, ast.And) else "or", *map(self.term, parts)
            case ast.IfExp(test, yes, no):
                return "if", self.term(test), self.term(yes), self.term(no)
        self.refuse(node)


def _summands(node: ast.expr) -> list[tuple[ast.expr, bool]]:
    """Python nests a + b - c + ... as deep as it is long. Each term comes with whether it is subtracted."""
    found = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        found.append((node.right, isinstance(node.op, ast.Sub)))
        node = node.left
    return [(node, False), *reversed(found)]
