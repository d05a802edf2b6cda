"""A loop's `else` runs unless a `break` ended the loop. A flag says which."""

import ast
from collections.abc import Iterator

from verify.reading.lowering.trees import code, replace
from verify.reading.source import own_nodes


def without_else(body: ast.Module) -> None:
    loops = [node for node in own_nodes(body) if isinstance(node, ast.For | ast.While) and node.orelse]
    for number, loop in enumerate(loops):
        flag = f"finished{number}'"
        for jump in list(_breaks(loop.body)):
            replace(loop, jump, *code("flag = False", jump, flag=flag), jump)
        start, test = code("flag = True\nif flag: pass", loop, flag=flag)
        test.body, loop.orelse = loop.orelse, []
        replace(body, loop, start, loop, test)


def _breaks(statements: list[ast.stmt]) -> Iterator[ast.Break]:
    """Those that end the loop around these statements."""
    for node in statements:
        if isinstance(node, ast.Break):
            yield node
        elif isinstance(node, ast.If | ast.For | ast.While):
            yield from _breaks([*(node.body if isinstance(node, ast.If) else ()), *node.orelse])
