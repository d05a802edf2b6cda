"""Reading a function's statements as one term: an assignment is a `let`, and a loop a `fold`."""

import ast
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from verify.kernel.terms.syntax import SYMBOLS
from verify.kernel.terms.term import Term, subterms
from verify.reading.expressions import Expressions
from verify.reading.lowering import lowered
from verify.reading.lowering.generators import YIELDED, drained, must_be_drained
from verify.reading.lowering.trees import mentions
from verify.reading.scopes import EDITS, KEPT, MEASURED, READ, VIEWED, Scope, Unset, edited, rebound, root
from verify.reading.source import Definition, own_nodes, written_defaults
from verify.reading.vocabulary import is_among

Rest: TypeAlias = Callable[[], Term]
"""Reads what follows a statement."""

MAX_STATEMENTS = 3000
"""What follows an `if` that may return is read once for each branch."""
RESULT, VALUE, STEP = "result'", "value'", "step'"
RESERVED = (RESULT, VALUE, STEP, "_'", "given'", "key'", "row'", "yielded'")
"""No Python name has a prime."""
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)
_EAGER = (len, range, list, tuple, sorted)


@dataclass(frozen=True)
class Exits:
    """The terms for `return`, `break` and `continue` at one place."""

    returned: Callable[[Term], Term] = lambda value: value
    broken: Rest | None = None
    continued: Rest | None = None


class Statements(Expressions):
    exits = Exits()
    statements = 0
    uses: Mapping[int | str, float] = {}
    """For the last function that was read, what it leaves behind of each argument."""

    def function(
        self,
        node: Definition,
        lasting: bool = False,
        defaults: Mapping[str, Term] | None = None,
        otherwise: Term = None,
        owned: Collection[str] = (),
    ) -> Term:
        """`otherwise` is its value if it returns none. No caller can see it change the arguments that are `owned`."""
        given, outer, exits = node.args, self.scope, self.exits
        if given.kwarg or (isinstance(node, ast.FunctionDef) and node.decorator_list and defaults is None):
            self.refuse(node)
        places = [each.arg for each in (*given.posonlyargs, *given.args)]
        keywords = [each.arg for each in given.kwonlyargs]
        if defaults is None:
            defaults = {name: self.term(value, KEPT) for name, value in written_defaults(given).items()}
        parameters: list[Term] = [
            ("=", name, defaults[name]) if name in defaults else name for name in (*places, *keywords)
        ]
        if given.vararg:
            parameters.insert(len(places), ("unpack", given.vararg.arg))
        names = {each if type(each) is str else each[1] for each in parameters}
        self.scope = Scope(names | set(rebound(node.body if isinstance(node, ast.FunctionDef) else [])), outer)
        body, unset = lowered(node, self.resolve), list[str]()
        if outer.outer and must_be_drained(node, self.resolve):
            self.refuse(node, "may be undefined past the items that are read. Define it outside this function")
        self.drained.update(drained(body, self.resolve))
        while True:
            layers = dict.fromkeys(owned, 1.0) | dict.fromkeys(unset, MEASURED)
            scope = Scope(names | set(rebound(body)), outer, lasting, {*names, *unset}, layers, unset=frozenset(unset))
            scope.bound.update(names)
            scope.late = getattr(node, "late", ())
            self.scope, self.exits = scope, Exits(lambda value: otherwise if value is None else value)
            try:
                term = self.block(body, lambda: otherwise)
                break
            except Unset as found:
                if found.home is not scope:
                    raise
                unset.append(found.name)
        for name in unset:
            term = "let", name, None, term
        uses: dict[int | str, float] = {name: self.scope.uses.get(name, MEASURED) for name in (*places, *keywords)}
        if YIELDED in self.scope.variables:  # a generator reads its arguments after its call
            uses = dict.fromkeys(uses, KEPT)
        self.scope, self.exits = outer, exits
        self.uses = {**uses, **{place: uses[name] for place, name in enumerate(places)}}
        return "lambda", tuple(parameters), term

    def block(self, statements: Sequence[ast.stmt], finish: Rest) -> Term:
        if not statements:
            return finish()
        self.statements += 1
        if self.statements > MAX_STATEMENTS:
            self.refuse(statements[0], "is reached in too many ways")
        return self._statement(statements[0], lambda: self.block(statements[1:], finish))

    def _statement(self, node: ast.stmt, rest: Rest) -> Term:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                return rest()
            case ast.Return(value):
                return self.exits.returned(value and self.term(value, KEPT))
            case ast.Break() if self.exits.broken:
                return self.exits.broken()
            case ast.Continue() if self.exits.continued:
                return self.exits.continued()
            case ast.Assert(test):
                return "assert", self.definitions.conclusion(self.condition(test), self.source, node), rest()
            case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
                return ("assert", False, None) if name == "AssertionError" else ("error", ("text", name))
            case ast.Expr(ast.Call(ast.Attribute(place, method)) as call) if method in EDITS:
                return self._edit(place, method, call, rest)
            case ast.Expr(ast.Call(function) as call) if self.resolve(function) is print and _only_shows(call):
                return rest()
            case ast.Expr(ast.Call() as call):
                term = self.term(call)
                return (
                    ("assume", term[1], rest())
                    if type(term) is tuple and term[0] == "assume"
                    else ("let", "_'", term, rest())
                )
            case ast.FunctionDef(name) if not mentions(node.args, name):
                self._bind(node, name, 0)
                return "let", name, self.function(node, lasting=True), rest()
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self._assign(target, self.term(value, KEPT), value, rest)
            case ast.Assign(targets, value):
                return "let", VALUE, self.term(value, KEPT), self._assign_all([(each, VALUE) for each in targets], rest)
            case ast.AugAssign(target, operation, value) if type(operation) in SYMBOLS:
                return self._update(target, SYMBOLS[type(operation)], value, rest)
            case ast.If():
                return self._branch(node, rest)
            case ast.For(orelse=[]) | ast.While(orelse=[]):
                return self._loop(node, rest)
            case ast.Import(names) if all(each.name in sys.modules and "." not in each.name for each in names):
                return self._import(node, {each.asname or each.name: sys.modules[each.name] for each in names}, rest)
            case ast.ImportFrom(str(module), names, 0) if all(hasattr(sys.modules.get(module), x.name) for x in names):
                return self._import(
                    node, {x.asname or x.name: getattr(sys.modules[module], x.name) for x in names}, rest
                )
        self.refuse(node)

    def _import(self, node: ast.stmt, values: Mapping[str, Any], rest: Rest) -> Term:
        for name, value in values.items():
            if self.scope.imports.setdefault(name, value) is not value or name in self.scope.bound:
                self.refuse(node, "gives a name a second meaning")
        return rest()

    def _bind(self, node: ast.AST, name: str, layers: float) -> None:
        if name in self.scope.captured or name in self.scope.imports:
            self.refuse(node, "changes after a lambda or a generator has captured it")
        self.scope.assigned.add(name)
        self.scope.bound.add(name)
        self.scope.own_layers[name] = layers

    def _assign(self, target: ast.expr, term: Term, value: ast.expr | None, rest: Rest) -> Term:
        """`value` is the expression that the term was read from, if there is one."""
        layers = self.new_layers(value) if value else 0
        if isinstance(target, ast.Subscript):
            return self._replace(target, term, layers, rest)
        if isinstance(target, ast.Tuple | ast.List) and any(isinstance(each, ast.Subscript) for each in target.elts):
            parts = [(each, f"part{n}'") for n, each in enumerate(target.elts)]
            return "let", ("tuple", *(name for _, name in parts)), term, self._assign_all(parts, rest)
        pattern, names = self.pattern(target), rebound([target])
        made = [layers if isinstance(target, ast.Name) else 0] * len(names)
        if isinstance(value, ast.Tuple) and pattern == ("tuple", *names) and len(value.elts) == len(names):
            made = [
                0 if any(isinstance(x, ast.Starred) for x in value.elts) else self.new_layers(y) for y in value.elts
            ]
        if type(term) is tuple and term[0] == "lambda" and pattern in subterms(("list", *term[1])):
            return "let", VALUE, term, self._assign(target, VALUE, None, rest)  # a default is the earlier value
        for name, own in zip(names, made, strict=True):
            self._bind(target, name, own)
        return _let(pattern, term, rest())

    def _assign_all(self, pairs: Sequence[tuple[ast.expr, Term]], rest: Rest) -> Term:
        return self._assign(*pairs[0], None, lambda: self._assign_all(pairs[1:], rest)) if pairs else rest()

    def _replace(self, place: ast.expr, term: Term, layers: float, rest: Rest) -> Term:
        """The variable at the root of `xs[i][j]` becomes a copy with another value there."""
        node, depth = place, 0
        while isinstance(node, ast.Subscript):
            if isinstance(node.slice, ast.Slice):
                self.refuse(place)
            term = "with_item", self._changing(node.value), self.term(node.slice), term
            node, depth = node.value, depth + 1
        name = self._own(place, depth)
        self._bind(place, name, min(self.scope.own_layers[name], depth + layers))
        return _let(name, term, rest())

    def _changing(self, place: ast.expr) -> Term:
        term = self.term(place, MEASURED)
        is_viewed = isinstance(place, ast.Name) and self.scope.own_layers.get(place.id) == VIEWED
        return ("unshared", term, True) if is_viewed else term

    def _own(self, place: ast.expr, layers: int) -> str:
        variable = root(place)
        if not isinstance(variable, ast.Name) or self._layers(variable.id) < max(layers, 1):
            self.refuse(place, "is changed, and may have another name or outlive the call")
        return variable.id

    def _layers(self, name: str) -> float:
        """Of its own, given that `_changing` sees to a matrix."""
        return READ if (layers := self.scope.own_layers.get(name, 0)) == VIEWED else layers

    def _edit(self, place: ast.expr, method: str, call: ast.Call, rest: Rest) -> Term:
        now, layers = self.term(place, MEASURED), 1.0

        def taken(given: ast.expr, usual: float = READ) -> Term:
            """Python changes the container while it reads this, so a generator or a key would see the change."""
            sees_it = not isinstance(given, ast.Name) and mentions(given, ast.unparse(root(place)))
            return self.term(given, KEPT if sees_it else usual)

        term: Term
        match method, call.args, call.keywords:
            case "append", [entry], []:
                term, layers = ("+", now, ("list", self.term(entry, KEPT))), 1 + self.new_layers(entry)
            case "extend", [entries], []:
                term = "+", now, ("to_list", taken(entries, self.looped))
            case "insert", [index, entry], []:
                at = self.term(index)
                term = "with_item", now, ("slice", at, at), ("list", self.term(entry, KEPT))
            case "sort", [], options if all(each.arg for each in options):
                term = "sorted", now, *(("=", each.arg, taken(each.value)) for each in options)
                if self.definitions.has_arrays:  # an array stays one
                    term = "with_item", now, ("slice", None, None, None), term
            case "pop", [index], []:
                at = self.term(index)
                after = "item", ("item", now, ("slice", at, None, None)), ("slice", 1, None, None)
                term = "+", ("item", now, ("slice", None, at, None)), after
            case "add", [entry], []:
                term = "set", ("chain", now, ("list", self.term(entry, KEPT)))
            case "update", [entries], []:
                pairs = (("apply", ("attribute", x, ("text", "items"))) for x in (now, ("dict", taken(entries))))
                term = "dict", ("chain", *pairs)
            case "reverse", [], []:
                term = "item", now, ("slice", None, None, -1)
            case _:
                self.refuse(call)
        self._own(place, 1 + sum(isinstance(each, ast.Subscript) for each in _chain(place)))
        return self._replace(place, term, layers, rest)

    def _update(self, target: ast.expr, symbol: str, value: ast.expr, rest: Rest) -> Term:
        now, change = self._changing(target), self.term(value)
        has_arrays, variable = self.definitions.has_arrays, root(target) if self.definitions.has_arrays else target
        is_own = isinstance(variable, ast.Name) and self._layers(variable.id) >= len(_chain(target))
        is_in_place = has_arrays or symbol in ("+", "-", "*")
        term = symbol, ("unshared", now) if is_in_place and not is_own else now, change
        return self._assign(target, term, ast.BinOp(target, ast.Add(), value), rest)

    def _branch(self, node: ast.If, rest: Rest) -> Term:
        test, before = self.term(node.test, MEASURED), self.scope.saved()
        leaves = _leaves(node)
        joined, branches, states = object(), [], []
        for statements in (node.body, node.orelse):
            self.scope.restore(before)
            branches.append(self.block(statements, rest if leaves else lambda: joined))
            states.append(self.scope.saved())
        if leaves:
            return "if", test, *branches
        self.scope.restore(*states)
        changed = _together([name for name in _changed([node]) if name in self.scope.assigned])
        return _let(changed, ("if", test, *(_ending(each, joined, changed) for each in branches)), rest())

    def _loop(self, node: ast.For | ast.While, rest: Rest) -> Term:
        scope, exits = self.scope, self.exits
        items: Term
        target, items, body = "_'", ("forever",), node.body
        if isinstance(node, ast.For):
            target, items = self.pattern(node.target), self.term(node.iter, self.looped)
            if self._changes_only_its_entry(node):
                items = ("apply", ("attribute", items, ("text", "keys"))) if isinstance(node.iter, ast.Name) else items
            else:
                self._require_steady(node)
        elif ast.unparse(node.test) != "True":
            body = [ast.copy_location(ast.If(node.test, body, [ast.copy_location(ast.Break(), node)]), node)]
        returns = any(isinstance(each, ast.Return) for each in own_nodes(node))
        names = [name for name in _changed([node]) if name in scope.assigned]
        state = _together([*names, *[RESULT] * returns])
        ends = [scope.saved()]

        def ended(term: Term) -> Term:
            ends.append(scope.saved())
            return term

        def returned(value: Term) -> Term:
            return "stop", _together([*names, ("list", value)])

        self.exits = Exits(returned, lambda: ended(("stop", state)), lambda: ended(state))
        while True:  # until what is known at the start of a round still holds at its end
            start = scope.saved()
            for name in rebound([node.target] if isinstance(node, ast.For) else []):
                self._bind(node.target, name, 0)  # type: ignore[union-attr]
            step = self.block(body, lambda: ended(state))
            scope.restore(*ends)
            if scope.saved() == start:
                break
        self.exits = exits
        fold = "fold", state, _together([*names, *[None] * returns]), target, items, step
        if not returns:
            return _let(state, fold, rest())
        return "let", state, fold, ("if", ("compare", RESULT, "is", None), rest(), exits.returned(("item", RESULT, 0)))

    def _changes_only_its_entry(self, node: ast.For) -> bool:
        """As `for k in d: d[k] = ...` does. What the loop has yet to read then stays as it was."""
        match node.target, node.iter:
            case ast.Name(key), ast.Name(name) | ast.Call(ast.Attribute(ast.Name(name), "keys"), []):
                pass
            case ast.Tuple([ast.Name(key), _]), ast.Call(ast.Attribute(ast.Name(name), "items"), []):
                pass
            case ast.Tuple([ast.Name(key), _]), ast.Call(f, [ast.Name(name)], []) if self.resolve(f) is enumerate:
                pass
            case _:
                return False
        simple = [part for each in node.body for part in own_nodes(each) if isinstance(part, _SIMPLE)]
        edits = [part for part in simple if name in edited([part])]
        targets = [target for part in edits for target in getattr(part, "targets", [getattr(part, "target", part)])]
        is_steady = not {name, key} & {*rebound(node.body)} and len(rebound([node.target])) == _count_names(node.target)
        return is_steady and {ast.unparse(target) for target in targets} == {f"{name}[{key}]"}

    def _require_steady(self, node: ast.For) -> None:
        """Python reads a loop's items as it goes, so it would see what the body does to them."""

        def lazily_read(part: ast.AST) -> set[str]:
            match part:
                case ast.Call(function) if is_among(self.resolve(function), _EAGER):
                    return set()
                case ast.Subscript(_, ast.Slice()) if not self.definitions.has_arrays:  # an array's is a view
                    return set()
                case ast.ListComp():
                    return set()
                case ast.Name(name):
                    return {name}
            return set().union(*map(lazily_read, ast.iter_child_nodes(part)))

        is_late = any(isinstance(part, ast.GeneratorExp | ast.Lambda) for part in ast.walk(node.iter))
        if lazily_read(node.iter) & set(_changed(node.body) if is_late else edited(node.body)):
            self.refuse(node, "changes what it runs through")


def _let(pattern: Term, value: Term, body: Term) -> Term:
    is_lambda = type(value) is tuple and value[0] == "lambda"
    return value if type(body) is str and body == pattern and not is_lambda else ("let", pattern, value, body)


def _leaves(node: ast.AST, in_loop: bool = False) -> bool:
    """Whether it may skip what follows it."""
    if isinstance(node, ast.Return | ast.Raise) or (isinstance(node, ast.Break | ast.Continue) and not in_loop):
        return True
    inner = [] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
    return any(_leaves(each, in_loop or isinstance(node, ast.For | ast.While)) for each in inner)


def _only_shows(call: ast.Call) -> bool:
    """Whether its arguments neither call anything nor use up a generator."""
    acting = ast.Call | ast.Starred | ast.NamedExpr | ast.comprehension | ast.In | ast.NotIn
    return not any(isinstance(part, acting) for part in ast.walk(call) if part is not call)


def _count_names(target: ast.expr) -> int:
    return sum(isinstance(part, ast.Name) for part in ast.walk(target))


def _changed(nodes: Sequence[ast.AST]) -> list[str]:
    return list(dict.fromkeys([*rebound(nodes), *edited(nodes)]))


def _together(parts: list[Term]) -> Term:
    return parts[0] if len(parts) == 1 else ("tuple", *parts)


def _chain(place: ast.expr) -> list[ast.expr]:
    return [place, *_chain(place.value)] if isinstance(place, ast.Subscript) else [place]


def _ending(term: Any, marker: object, value: Term) -> Term:
    """With the value in place of the marker, which stands where the statements end."""
    if type(term) is not tuple:
        return value if term is marker else term
    if term[0] == "let":
        return _let(term[1], term[2], _ending(term[3], marker, value))
    return (*term[:-1], _ending(term[-1], marker, value)) if term[0] in ("assume", "assert") else term
