"""A heap is read as a sorted list. The two differ in the order of their entries, so nothing may depend on that."""

import ast
import heapq

from verify.reading.lowering.trees import Resolver, code, expression, mentions, replace, with_parents
from verify.reading.source import own_nodes

_STATEMENTS = {heapq.heapify: "heap.sort()", heapq.heappush: "heap.append(entry); heap.sort()"}
_CHANGES = (*_STATEMENTS, heapq.heappop)


def as_sorted_lists(body: ast.Module, resolve: Resolver) -> None:
    calls = [
        (node, function, node.args[0].id)
        for node in own_nodes(body)
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Name) and not node.keywords
        for function in _CHANGES
        if resolve(node.func) is function and len(node.args) == 1 + (function is heapq.heappush)
    ]
    heaps = {name for _, _, name in calls if _is_only_a_heap(name, body, resolve)}
    parents = dict(with_parents(body))
    for call, function, name in reversed(calls):
        if name in heaps and function is heapq.heappop:
            replace(body, call, expression("heap.pop(0)", call, heap=name))
        elif name in heaps and isinstance(parents[call], ast.Expr):
            replace(body, parents[call], *code(_STATEMENTS[function], call, heap=name, entry=call.args[-1]))


def _is_only_a_heap(name: str, body: ast.Module, resolve: Resolver) -> bool:
    parents = dict(with_parents(body))

    def is_blind(use: ast.Name) -> bool:
        match parent := parents[use]:
            case ast.Assign([target], ast.List([])) if target is use:
                return True
            case ast.Assign([target]) if target is use and parent in (block := getattr(parents[parent], "body", [])):
                match block[block.index(parent) + 1 :]:
                    case [ast.Expr(ast.Call(function, [ast.Name(heap)])), *_]:
                        return heap == name and resolve(function) is heapq.heapify
            case ast.Subscript(_, ast.Constant(0), ast.Load()) | ast.If() | ast.While() | ast.UnaryOp(ast.Not()):
                return True
            case ast.Call(function, [first, *others], []) if first is use:
                return any(
                    resolve(function) is f for f in (*_CHANGES, *(() if others else (len, sum, sorted, min, max)))
                )
        return False

    uses = sorted(mentions(body, name), key=lambda use: (use.lineno, use.col_offset))
    return all(map(is_blind, uses)) and isinstance(uses[0].ctx, ast.Store) and parents[uses[0]] in body.body
