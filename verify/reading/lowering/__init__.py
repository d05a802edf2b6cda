"""Restating Python in a smaller Python, so that the term language needs no form for it.

Each pass changes only what it can keep the meaning of. The reader refuses whatever is left.
"""

import ast
import copy

from verify.reading.lowering import closures, effects, generators, heaps, loops
from verify.reading.lowering.trees import Resolver
from verify.reading.source import Definition


def lowered(function: Definition, resolve: Resolver) -> list[ast.stmt]:
    """The function's body. `resolve` gives the value of a name from outside it."""
    own = copy.deepcopy(function)
    body: list[ast.stmt] = [ast.copy_location(ast.Return(own.body), own)] if isinstance(own, ast.Lambda) else own.body
    module = ast.Module(body, [])
    loops.without_else(module)
    heaps.as_sorted_lists(module, resolve)
    generators.as_lists(module)
    closures.with_late_values(module)  # first, so that a call shows which variables it reads
    effects.as_statements(module)
    return ast.fix_missing_locations(module).body
