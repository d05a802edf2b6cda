"""Reading Python's expressions as terms."""

import ast
import inspect
import math
import textwrap
from collections.abc import Iterable, Mapping
from types import MemberDescriptorType, ModuleType
from typing import Any, NamedTuple, NoReturn, Protocol

from verify.kernel.real import Real
from verify.kernel.terms.syntax import SYMBOLS, Syntax
from verify.kernel.terms.term import Term, parts_of
from verify.reading.citations import use
from verify.reading.lowering.generators import must_be_drained
from verify.reading.questions import is_hypothesis_assume
from verify.reading.records import fields_of
from verify.reading.scopes import KEPT, MEASURED, READ, VIEWED, Scope, Unset, rebound
from verify.reading.source import Definition, Source, Unread, definition, is_users_function
from verify.reading.vocabulary import is_copying, is_on_arrays, word_for
from verify.theories.lemmas.arrays import Array
from verify.theories.lemmas.lemma import assume
from verify.theories.lemmas.library import ATTRIBUTES, LAZY

_RELATIONS = {**SYMBOLS, ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not"}
_ATTRIBUTES = {name for names in ATTRIBUTES.values() for name in names}
_RESERVED = {name for kind, names in ATTRIBUTES.items() if kind is not Array for name in names}
"""A field of a user's record, such as a horizon T, goes before an array's attribute of that name."""
_NEW_CONTAINERS = {"to_list", "dict", "sorted", "set"}
_VIEWS = ("keys", "values", "items", "reshape", "transpose")
_READING = {*_NEW_CONTAINERS, "sum", "prod", "all", "any", "to_tuple", "first", "reduce", "largest_gap"}
_READING |= {"Table", "Distribution", "Distribution.mixture", "bisect_left", "bisect_right"}
"""The functions that are done with their first argument when they return."""
_SHARED_FIELDS = {"p": 0, "q": 1, "states": None}
"""Our attributes of things that also have entries, with the entry that each equals."""


class Outside(NamedTuple):
    """A value that the function did not make."""

    name: str
    value: Any


class Definitions(Protocol):
    has_arrays: bool
    clash: str
    early: str

    def name_for(self, outside: Outside, source: Source, node: ast.expr) -> Term: ...

    def conclusion(self, test: Term, source: Source, node: ast.Assert) -> Term: ...

    def cite(self, lemma: Any) -> Term: ...

    def uses_of(self, function: object) -> Mapping[int | str, float]: ...

    def is_data(self, value: object) -> bool: ...

    def member(self, name: str, is_ours: bool, visible: Iterable[Any]) -> Any: ...


class Expressions(Syntax):
    def __init__(self, definitions: Definitions, source: Source, enclosed: Mapping[str, Any] | None = None) -> None:
        super().__init__(source.text)
        self.definitions, self.source, self.enclosed = definitions, source, enclosed or {}
        self.scope = Scope(set())
        self.drained: dict[ast.expr, bool] = {}
        """The names of the generators that are read to their ends, and whether nothing is called between the items."""

    @property
    def looped(self) -> float:
        """The layers that a use leaves behind if it goes through a value, and may keep its items."""
        return VIEWED if self.definitions.has_arrays else READ

    def refuse(self, node: Any, why: str = "is not read as mathematics") -> NoReturn:
        raise Unread(self._told(node, why))

    def _told(self, node: Any, why: str) -> str:
        written = textwrap.shorten(ast.unparse(node).partition("\n")[0].removesuffix(":"), 60, placeholder=" …")
        return f"`{written}`, at {self.source.place(node.lineno)}, {why}"

    def function(self, node: Definition, lasting: bool) -> Term:
        raise NotImplementedError

    def term(self, node: ast.expr, layers: float = READ) -> Term:
        """`layers` says how much of the value its use leaves behind. Arithmetic makes a new value."""
        if isinstance(node, ast.Name | ast.Attribute) and (outside := self.outside(node)):
            if is_partial_generator(self.definitions, outside.value):
                if node not in self.drained:
                    self.refuse(node, "may be undefined past the items that are read. Put list(...) around its call")
                if not self.drained[node]:
                    self.definitions.early = self._told(node, "may be undefined after an `assert` has failed")
            return self.definitions.name_for(outside, self.source, node)
        match node:
            case ast.Constant(bool() | None as value):
                return value
            case ast.Constant(str(text)):
                return "text", text
            case ast.Name(name):
                home = self.scope.home(name)
                assert home
                if name not in home.assigned and home.is_comprehension:
                    self.refuse(node, "has no value yet")
                if name not in home.assigned:
                    raise Unset(home, name)
                self.scope.use(name, layers)
                if name in home.late and name in home.captured:
                    self.refuse(node, "changes after a lambda or a generator has captured it")
                missing = "error", ("text", "UnboundLocalError")
                return ("if", ("compare", name, "is", None), missing, name) if name in home.unset else name
            case ast.Attribute(value, name) if (member := self._member(name)) is not None:
                if self.definitions.has_arrays and name in _ATTRIBUTES and type(member) is not tuple:
                    self.refuse(node, "may be an array's attribute or a record's")  # no array has a text for a key
                is_field = not callable(member) and not isinstance(member, property)
                if name in ATTRIBUTES[Real] and not is_field:
                    self.refuse(node, "may be a number's attribute or a record's")
                is_apart = type(member) is tuple or (is_field and _SHARED_FIELDS.get(name, member) == member)
                if name in _RESERVED and not is_apart:
                    self.definitions.clash = self._told(node, "may be a record's attribute or one of ours")
                if is_field:
                    return "item", self.term(value, KEPT), member
                method = Outside(f"{name}'" if self.scope.home(name) else name, getattr(member, "fget", member))
                if is_partial_generator(self.definitions, method.value):
                    self.refuse(node)
                form = "partial" if callable(member) else "apply"
                return form, self.definitions.name_for(method, self.source, node), self.term(value, KEPT)
            case ast.Attribute(value, name) if name in _ATTRIBUTES:
                return "attribute", self.term(value, min(layers, READ)), ("text", name)
            case ast.Slice(lower, upper, step):
                return "slice", *(end and self.term(end) for end in (lower, upper, step))
            case ast.Subscript(value, ast.Constant(str(key))) if setting := self._setting(value, key):
                return self.definitions.name_for(setting, self.source, node)
            case ast.Subscript(value, key) if layers < READ and self.definitions.has_arrays:
                return "item", self.term(value, layers), self.term(key)  # a row or a slice of an array is a view of it
            case ast.Subscript(value, ast.Slice() as key):
                return "item", self.term(value), self.term(key)
            case ast.Subscript(value, key):
                return "item", self.term(value, layers + 1), self.term(key)
            case ast.Compare(left, relations, rest):
                chain = [self.term(left, MEASURED)]
                for relation, side in zip(relations, rest, strict=True):
                    if isinstance(relation, ast.Is | ast.IsNot) and ast.unparse(side) != "None":
                        self.refuse(node)
                    if isinstance(side, ast.Set) and isinstance(relation, ast.In | ast.NotIn):
                        side = ast.Tuple(side.elts)  # a symbol can be compared, and cannot be hashed
                    chain += [_RELATIONS[type(relation)], self.term(side, MEASURED)]
                return "compare", *chain
            case ast.BoolOp(connective, parts):
                return "and" if isinstance(connective, ast.And) else "or", *(self.term(x, layers) for x in parts)
            case ast.IfExp(test, yes, no):
                return "if", self.term(test, MEASURED), self.term(yes, layers), self.term(no, layers)
            case ast.Tuple() | ast.List():
                return self._display("tuple" if isinstance(node, ast.Tuple) else "list", node)
            case ast.Set():
                return "set", self._display("list", node)
            case ast.Dict(keys, values) if None not in keys:
                pairs = (("tuple", self.term(k), self.term(v, KEPT)) for k, v in zip(keys, values, strict=True) if k)
                return "dict", ("list", *pairs)
            case ast.Starred(items):
                return "unpack", self.term(items, self.looped)
            case ast.GeneratorExp(element, clauses):
                return self._each(element, clauses, layers == KEPT)
            case ast.ListComp(element, clauses) | ast.SetComp(element, clauses):
                return "to_list" if isinstance(node, ast.ListComp) else "set", self._each(element, clauses)
            case ast.DictComp(key, value, clauses):
                return "dict", self._each(ast.Tuple([key, value]), clauses)
            case ast.Lambda():
                return self.function(node, layers == KEPT)
            case ast.Call():
                return self._call(node, layers)
        return super().term(node)

    def condition(self, node: ast.expr) -> Term:
        """A hypothesis or a conclusion."""
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if is_text or _is_table(node) or isinstance(node, ast.List | ast.ListComp | ast.Set | ast.SetComp):
            self.refuse(node, "is no single condition")
        return self.term(node, MEASURED)

    def outside(self, node: ast.expr) -> Outside | None:
        """A global or enclosed name, or an attribute of a module or of an object that only holds settings."""
        match node:
            case ast.Name(name) if home := self.scope.home(name):
                return Outside(name, home.imports[name]) if name in home.imports else None
            case ast.Name(name):
                builtins = self.source.names.get("__builtins__", {})
                for names in (self.enclosed, self.source.names, getattr(builtins, "__dict__", builtins)):
                    if name in names:
                        return Outside(name, names[name])
                self.refuse(node, "is not defined")
            case ast.Attribute(value, name) if (owner := self.outside(value)) and not self.definitions.is_data(
                owner.value
            ):
                stored = (
                    None if isinstance(owner.value, ModuleType) else inspect.getattr_static(owner.value, name, node)
                )
                is_field = isinstance(stored, MemberDescriptorType | staticmethod) or isinstance(owner.value, tuple)
                if fields_of(type(owner.value)) and (isinstance(stored, property) or is_users_function(stored)):
                    return None
                is_field = is_field or (
                    isinstance(owner.value, type) and word_for(getattr(owner.value, name, None)) is not None
                )
                if not hasattr(owner.value, name) or (hasattr(stored, "__get__") and not is_field):
                    self.refuse(node)
                return Outside(f"{owner.name}.{name}", getattr(owner.value, name))
        return None

    def resolve(self, node: ast.expr) -> object:
        """The value of a name from outside, or else None."""
        try:
            return (outside := self.outside(node)) and outside.value
        except Unread:
            return None

    def _setting(self, node: ast.expr, key: str) -> Outside | None:
        """An entry of a dict from outside, if a formula cannot hold all of that."""
        if (owner := self.outside(node)) and type(owner.value) is dict and key in owner.value and key.isidentifier():
            try:
                self.definitions.name_for(owner, self.source, node)
            except Unread:
                return Outside(f"{owner.name}[{key!r}]", owner.value[key])
        return None

    def _member(self, name: str) -> Any:
        return self.definitions.member(name, name in _RESERVED, [*self.enclosed.values(), *self.source.names.values()])

    def pattern(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(name):
                return name
            case ast.Tuple(parts) | ast.List(parts):
                return "tuple", *map(self.pattern, parts)
            case ast.Starred(ast.Name(name)):
                return "unpack", name
        self.refuse(node)

    def new_layers(self, node: ast.expr) -> float:
        """How many layers of its value the expression makes afresh."""
        match node:
            case ast.Call(function) if is_copying(self.resolve(function)):
                return math.inf
            case ast.Call(function, [entries]) if is_on_arrays(self.resolve(function)):
                return self.new_layers(entries)
            case ast.Constant() | ast.Subscript() if self.definitions.has_arrays:
                return isinstance(node, ast.Constant)
            case ast.List(entries) | ast.Dict(_, entries):
                return 1 + min(map(self.new_layers, entries), default=math.inf)
            case ast.ListComp(entry) | ast.DictComp(_, entry):
                return 1 + (self.new_layers(entry) if not isinstance(entry, ast.Call) else 0)
            case ast.BinOp() | ast.Subscript(_, ast.Slice()) | ast.Call(ast.Attribute(_, "copy")):
                return 1
            case ast.Call(ast.Attribute(owner, "fromkeys")):
                return self.resolve(owner) is dict
            case ast.Call(ast.Name() as function) if outside := self.outside(function):
                return word_for(outside.value) in [("function", name) for name in _NEW_CONTAINERS]
        return 0

    def _display(self, kind: str, node: Any) -> Term:
        return kind, *(self.term(entry, KEPT) for entry in node.elts)

    def _each(self, element: ast.expr, clauses: list[ast.comprehension], lasting: bool = False) -> Term:
        outer, read = self.scope, list[Term]()
        first = self.term(clauses[0].iter, KEPT if lasting else self.looped)
        self.scope = Scope(set(rebound(clause.target for clause in clauses)), outer, lasting, is_comprehension=True)
        for clause in clauses:
            items = self.term(clause.iter, self.looped) if read else first
            read.append(("for", self.pattern(clause.target), items))
            self.scope.assigned.update(rebound([clause.target]))
            read += [("if", self.term(test, MEASURED)) for test in clause.ifs]
        term = "each", self.term(element, KEPT), *read
        if self.scope.captured:
            self.refuse(clauses[0].target, "changes after a lambda or a generator has captured it")
        self.scope = outer
        return term

    def _call(self, node: ast.Call, layers: float) -> Term:
        outside = self.outside(node.func)
        called = outside and outside.value
        match node:
            case ast.Call(_, [test], []) if called is assume or is_hypothesis_assume(called):
                return "assume", self.condition(test), None if called is assume else True
            case ast.Call(_, [items], []) if (called is all or called is any) and _is_table(items):
                self.refuse(node, "looks at the keys of a table")
            case ast.Call(_, [lemma, *given], named) if called is use:
                keywords = (("=", each.arg or self.refuse(node), self.term(each.value, MEASURED)) for each in named)
                cited = self.definitions.cite(self.resolve(lemma))
                return "use", cited, *(self.term(each, MEASURED) for each in given), *keywords
            case ast.Call(_, [ast.Constant("inf" | "-inf" as text)], []) if called is float:
                return ("infinity",) if text == "inf" else ("negative", ("infinity",))
            case ast.Call(_, [x, base], []) if called is math.log:
                return "/", ("log", self.term(x)), ("log", self.term(base))
            case ast.Call(ast.Attribute(value, "copy"), [], []) if not outside:
                return self.term(value)
        is_view = isinstance(node.func, ast.Attribute) and node.func.attr in _VIEWS
        function = self.term(node.func, layers if is_view else READ)
        name = function[1] if type(function) is tuple and function[0] == "function" else None
        uses = self._uses(name, node, layers) if name or not outside else self.definitions.uses_of(called)
        if is_on_arrays(called):
            uses = dict.fromkeys(range(len(node.args)), MEASURED if is_copying(called) else layers)
        known = [*map(type, node.args), ast.Starred].index(ast.Starred)  # after `*xs`, no place is known
        arguments = [self.term(x, uses.get(n, KEPT) if n < known else KEPT) for n, x in enumerate(node.args)]
        for keyword in node.keywords:
            if keyword.arg == "dtype" and is_on_arrays(called):
                if not _is_real_kind(self.resolve(keyword.value)):
                    self.refuse(node)
                continue
            key = keyword.arg or self.refuse(node)
            arguments.append(("=", key, self.term(keyword.value, uses.get(key, KEPT))))
        return _applied(function, arguments, is_spelt=word_for(called) is not None)

    def _uses(self, name: str | None, node: ast.Call, layers: float) -> Mapping[int | str, float]:
        """For each argument of one of our functions, by place or keyword, the layers that the call leaves behind."""
        if name in LAZY:
            return dict.fromkeys(range(len(node.args)), min(layers, READ))
        if name == "len":
            return {0: MEASURED}
        if name in ("abs", "exp", "log", "sqrt") and self.definitions.has_arrays:
            return {0: READ}
        method = getattr(node.func, "attr", "")
        is_method = method in ("expect", "map", "dot") and self._member(method) is None
        reads = name in _READING or (is_method and not name) or (name in ("max", "min") and len(node.args) == 1)
        left = READ if is_method or name in ("sum", "prod", "all", "any") else self.looped
        return {0: left if reads else KEPT, "key": READ if name in ("max", "min", "sorted") else KEPT}


def is_partial_generator(definitions: Definitions, value: object) -> bool:
    """Whether it is a generator that is read as a list only if all of it is used."""
    value = getattr(value, "__wrapped__", value) if hasattr(value, "cache_info") else value
    if not (is_users_function(value) and inspect.isgeneratorfunction(value)):
        return False
    source, node = definition(value)
    reader = Expressions(definitions, source)
    reader.scope = Scope({*value.__code__.co_varnames, *value.__code__.co_cellvars, *value.__code__.co_freevars})
    return must_be_drained(node, reader.resolve)


def may_give_generator(term: Term, definitions: Mapping[str, Term]) -> bool:
    """Whether it makes one that is not used up on the spot."""
    pending, named, generators = [term], set[str](), set[str]()
    while pending:
        match part := pending.pop():
            case str() if part in generators:
                return True
            case ("let", str(name), (form, element, *_), body) if form in ("each", *LAZY):
                generators.add(name)
                pending += [body, element] if form == "each" else [body]
            case str() if part in definitions and part not in named:
                named.add(part)
                pending.append(definitions[part])
            case ("function", name) | (name, *_) if name in ("each", *LAZY):
                return True
            case ("sum" | "prod" | "all" | "any" | "len" | "Distribution", *_):
                pass
            case (name, str(items), *others) if name in (*_READING, "max", "min") and items in generators:
                pending += others
            case (name, items, *others) if name in (*_READING, "max", "min") and type(items) is tuple:
                pending += [*others, *(items[1:2] if items[0] == "each" else () if items[0] in LAZY else [items])]
            case ("fold", _, start, _, _, step):
                pending += [start, step]
            case _:
                pending += parts_of(part)
    return False


def _is_table(node: ast.expr) -> bool:
    return isinstance(node, ast.Dict | ast.DictComp) or getattr(getattr(node, "func", None), "attr", "") == "map"


def _is_real_kind(kind: object) -> bool:
    return kind is object or (isinstance(kind, type) and issubclass(kind, float))


def _applied(function: Term, arguments: list[Term], is_spelt: bool) -> Term:
    """One of our own lambdas, such as that of `math.log1p`, is written out."""
    is_plain = not any(type(argument) is tuple and argument[0] in ("=", "unpack") for argument in arguments)
    match function, arguments:
        case ("function", "exact"), [top, bottom] if is_plain:
            return "/", top, bottom
        case ("function", "exact"), [int() | ("number", _) | ("/", _, _) as number]:
            return number
        case ("function", name), _ if name.replace(".", "").isidentifier() or (is_plain and len(arguments) == 2):
            return name, *arguments
        case ("lambda", parameters, body), _ if is_spelt and is_plain and len(parameters) >= len(arguments):
            values = {each[1]: each[2] for each in parameters if type(each) is tuple}
            values |= zip((each if type(each) is str else each[1] for each in parameters), arguments, strict=False)
            if len(values) == len(parameters):
                return _substituted(body, values)
    return "apply", function, *arguments


def _substituted(term: Term, values: Mapping[str, Term]) -> Term:
    if type(term) is tuple and term[0] == "let":
        return "let", term[1], _substituted(term[2], values), term[3]
    if type(term) is tuple and term[0] == "=":
        return "=", term[1], _substituted(term[2], values)
    if type(term) is tuple:
        return term[0], *(_substituted(part, values) for part in term[1:])
    return values.get(term, term)
