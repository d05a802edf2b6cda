"""Running code that cannot be read. Its source is compiled again, with the arithmetic that a formula would have.

So `1/n`, `0.1` and `math.sqrt(2)` are exact here too. Any other float is an error that names its line.
"""

import ast
import copy
import functools
import importlib
import math
import operator
import sys
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from traceback import walk_tb
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any
from weakref import WeakKeyDictionary

from verify.kernel.distribution import Distribution
from verify.kernel.errors import Inexact, InvalidInput
from verify.kernel.guard import count_items, current_guard, fail, unverified
from verify.kernel.real import Real, real
from verify.kernel.terms.arithmetic import OPERATORS, extreme, truth
from verify.kernel.terms.evaluation import Evaluator
from verify.kernel.terms.syntax import SYMBOLS, Syntax
from verify.reading.definitions import MAX_ENTRIES, explained, value_of
from verify.reading.floats import is_array
from verify.reading.scopes import root
from verify.reading.source import Definition, Source, Unread, definition, enclosed_by, is_users, is_users_function
from verify.reading.sourceless import has_float_arithmetic, may_round
from verify.reading.vocabulary import is_on_arrays, rounding
from verify.theories.lemmas.arrays import Array, as_array
from verify.theories.lemmas.library import FUNCTIONS
from verify.theories.mdps.infinity import INFINITY
from verify.theories.sketches.functional import Functional

RUNTIME = "_exact_"
asserted: ContextVar[bool] = ContextVar("asserted", default=False)
"""Set whenever an `assert` has run."""
compared: ContextVar[list[tuple[tuple[str, ...], int, Any]] | None] = ContextVar("compared", default=None)
"""If it is set, it gets each side that is compared: all the sides and relations in words, its place, and its value."""

_NATIVE = {"*": operator.mul, "/": operator.truediv, "**": operator.pow, "//": operator.floordiv, "%": operator.mod}
_NATIVE["@"] = operator.matmul
_TAKING_NUMPY = ("verify.api", "verify.formats", "verify.theories.mdps", "scipy")
"""Their functions are given NumPy's own arrays."""
_REPLACED: dict[Any, Callable[..., Any]] = {
    max: extreme(max),
    min: extreme(min),
    operator.truediv: OPERATORS["/"],
    operator.pow: OPERATORS["**"],
}
_REPLACED |= {
    pow: lambda base, exp, mod=None: (
        OPERATORS["**"](base, exp) if mod is None else pow(*map(operator.index, (base, exp, mod)))
    )
}
_REPLACED |= {getattr(math, name): FUNCTIONS[name] for name in ("comb", "perm", "factorial")}
_MEASURING = ("random", "_random", "time", "numpy.random")
"""Their floats are data, and no rounding of anything."""
_NOT_UNSEEN = ("__init__", "__post_init__", "__call__", "__repr__", "__str__", "__format__")
"""These are run exactly, or only store numbers or show them."""
_LARGE = 2**56
"""A few of NumPy's integers of this size have a sum that fits."""
_rewritten: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def exact_version(value: Any) -> Any:
    """What to call in place of a function. Anything else is itself."""
    if isinstance(value, MethodType) and is_users_function(value.__func__):
        return MethodType(exact_version(value.__func__), value.__self__)
    if isinstance(value, functools.partial):
        return functools.partial(exact_version(value.func), *value.args, **value.keywords)
    is_cached = hasattr(value, "cache_info") and is_users_function(value.__wrapped__)
    if is_cached or is_users_function(value) or (isinstance(value, Functional) and is_users_function(value.function)):
        if value not in _rewritten:
            if isinstance(value, Functional):
                return Functional(exact_version(value.function), obstacle=value.obstacle)
            if not is_cached:
                return _recompiled(value)
            _rewritten[value] = functools.lru_cache(**value.cache_parameters())(_recompiled(value.__wrapped__))
        return _rewritten[value]
    if callable(value) and isinstance(value, Hashable):
        return _REPLACED.get(value) or (_without_rounding(value) if value in rounding() else value)
    return value


def as_writable(value: Any) -> Any:
    """An exact array as code may change it, which loads NumPy. Anything else is itself."""
    return _arrays().writable(value) if type(value) is Array or _kind(value) == "O" else value


def _arrays() -> Any:
    return importlib.import_module("verify.reading.arrays")


def users_line(error: BaseException) -> tuple[str, str]:
    """The place and the text of the last line of a user's on the way to an error."""
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        if is_users(frame.f_code.co_filename):
            source = Source.of(frame.f_code.co_filename, frame.f_globals)
            return source.place(line), "".join(source.text.splitlines()[line - 1 : line]).strip()
    return "", ""


@functools.cache
def _without_rounding(function: Any) -> Callable[..., Any]:
    exact = Evaluator(FUNCTIONS).value(rounding()[function], {})
    if is_on_arrays(function):
        return _arrays().in_code(function, exact)  # type: ignore[no-any-return]
    if function is math.log:
        return lambda x, base=None: exact(x) if base is None else exact(x) / exact(base)
    if function is math.hypot:
        return lambda *sides: real(sum(x**2 for x in sides)).sqrt()
    if type(function).__module__ != "numpy":
        return exact  # type: ignore[no-any-return]
    return lambda *given: sys.modules["numpy"].frompyfunc(exact, len(given), 1)(*given)


def _recompiled(function: FunctionType) -> Callable[..., Any]:
    if RUNTIME in function.__code__.co_freevars:
        return function
    try:
        source, node = definition(function)
    except Unread as reason:
        if not may_round(function):
            return function
        return functools.wraps(function)(functools.partial(_as_it_is, function, f"floats, as {reason}"))
    code = _compiled(node, function.__code__.co_freevars, source.text, source.file)
    runtime = _runtime(source.file, id(source.names), function if function.__closure__ else None)
    runtime.source = source.seeing(enclosed_by(function))
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)) | {
        RUNTIME: CellType(runtime)
    }
    closure = tuple(cells[name] for name in code.co_freevars)
    made = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    made.__kwdefaults__, made.__dict__, made.__doc__ = function.__kwdefaults__, function.__dict__, function.__doc__
    return made


def _as_it_is(function: FunctionType, what: str, *given: Any, **named: Any) -> Any:
    unverified(what)
    return function(*given, **named)


@functools.lru_cache(maxsize=4096)
def _compiled(node: Definition, enclosed: tuple[str, ...], text: str, file: str) -> CodeType:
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
            case ast.Attribute(value, name, ast.Load()) if not name.startswith("__"):
                return _hook(node, "attribute", value, name, node.lineno, text)
            case ast.Subscript(_, _, ast.Load()):
                return _hook(node, "seen", node, node.lineno, container)
            case ast.Call(function):
                node.func = _hook(node, "callable", function)
                return _hook(node, "result", node, text, node.lineno)
            case ast.BinOp(left, operation, right) if SYMBOLS.get(type(operation)) in _NATIVE:
                return _hook(
                    node, "result", _hook(node, "operate", SYMBOLS[type(operation)], left, right), text, node.lineno
                )
            case ast.Compare(left, _, rest):
                node.left, *node.comparators = (
                    _hook(side, "side", side, tuple(sides), place) for place, side in enumerate((left, *rest))
                )
            case ast.UnaryOp(ast.Not(), operand):
                node.operand = _hook(operand, "truth", operand)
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


@functools.lru_cache(maxsize=1024)
def _runtime(file: str, names: int, closure: FunctionType | None) -> "_Runtime":
    return _Runtime()


class _Runtime:
    """What rewritten code calls."""

    source: Source
    number, truth = staticmethod(functools.lru_cache(maxsize=4096)(real)), staticmethod(truth)

    def __init__(self) -> None:
        self._exact: dict[tuple[str, Any], tuple[Any, Any]] = {}

    def seen(self, value: Any, line: int, name: str = "") -> Any:
        if isinstance(value, float):
            return (
                real(Fraction(value))
                if current_guard().unverified and math.isfinite(value)
                else self._meant(value, line, name)
            )
        if _is_rounded(value) and not getattr(value, "shape", ()):
            return self.result(value, name, line)
        if isinstance(value, Decimal):
            return real(Fraction(value))
        if _kind(value) == "i" and not value.shape:
            return value.item()
        if _kind(value) == "i" and value.size and max(int(value.max()), -int(value.min())) > _LARGE:
            fail(Inexact(f"`{name}`, at {self.source.place(line)}, may overflow NumPy's integers."))
        if isinstance(value, int) and self.source.names.get(name) is value and self._meant(value, line, name) != value:
            fail(Inexact(f"`{name}`, at {self.source.place(line)}, was rounded by floats. Compute it with Fraction."))
        if method := _rounding_method(value if isinstance(value, type) else type(value)):
            unverified(f"floats, as {method} is run as it is")
        if is_array(value) and value.size <= MAX_ENTRIES and self.source.names.get(name) is value:
            return self._meant(value, line, name)
        if self.source.names.get(name) is value and (
            isinstance(value, Real | Fraction | Distribution) or _has_floats(value)
        ):
            return self._meant(value, line, name)
        return exact_version(value) if callable(value) else value

    def attribute(self, owner: Any, name: str, line: int, text: str) -> Any:
        declared = getattr(type(owner), name, None)
        if isinstance(declared, property) and is_users_function(declared.fget):
            return exact_version(declared.fget)(owner)
        return self.seen(getattr(owner, name), line, text)

    def callable(self, function: Any) -> Any:
        module = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
        tolerant = (getattr(sys.modules.get("numpy"), name, self) for name in ("isclose", "allclose"))
        if any(function is each for each in (math.isclose, *tolerant)):
            return lambda *given, **named: math.nan
        if is_users_function(method := getattr(type(function), "__call__", None)):  # noqa: B004
            return exact_version(MethodType(method, function))
        if _is_plain_class(function):
            return functools.partial(_constructed, function)
        if module.startswith(_TAKING_NUMPY) and "verify.reading.arrays" in sys.modules:
            return functools.partial(_arrays().by_numpy, function)
        if not (module in _MEASURING or module.startswith("numpy.random")):
            is_numpys = "numpy" in (module.partition(".")[0], type(function).__module__)
            return functools.partial(_arrays().without_overflow, function) if is_numpys else function

        def measured(*given: Any, **named: Any) -> Any:
            floated = (x.numerator / x.denominator if getattr(x, "denominator", 1) > 1 else x for x in given)
            found = function(*floated, **named)
            return real(Fraction(found)) if isinstance(found, float) else found

        return measured

    def result(self, value: Any, text: str, line: int) -> Any:
        if isinstance(value, range):
            count_items(max((value.stop - value.start) // value.step, 0))
        elif isinstance(value, Decimal) or (isinstance(value, float) and _is_data(value)):
            return self.seen(value, line)
        elif isinstance(value, float) or (_is_rounded(value) and not current_guard().unverified):
            advice = "Compute with Fraction, and verify's exp, log and sqrt."
            fail(Inexact(f"`{text}`, at {self.source.place(line)}, rounds through a float. {advice}"))
        return value.item() if _kind(value) in ("b", "i") and not value.shape else as_writable(value)

    def operate(self, symbol: str, a: Any, b: Any) -> Any:
        if isinstance(a, Array) or isinstance(b, Array) or (isinstance(a, Real) and _kind(b) and b.shape):
            return _NATIVE[symbol](as_array(a), b)
        numbers = all(isinstance(x, Real | int | Fraction) for x in (a, b))
        if numbers and (symbol == "/" or (symbol == "**" and not (type(a) is type(b) is int and 0 <= b < 1000))):
            return OPERATORS[symbol](a, b)
        if symbol in ("/", "**") and {_kind(a), _kind(b)} & {"i", "O"}:
            return sys.modules["numpy"].frompyfunc(lambda x, y: OPERATORS[symbol](real(x), real(y)), 2, 1)(a, b)
        if "i" in (_kind(a), _kind(b)) and symbol in ("*", "@"):
            return _arrays().without_overflow(sys.modules["numpy"].multiply if symbol == "*" else operator.matmul, a, b)
        is_repeated = symbol == "*" and (isinstance(a, list | tuple) or isinstance(b, list | tuple))
        return (OPERATORS if is_repeated and not (_kind(a) or _kind(b)) else _NATIVE)[symbol](a, b)

    def update(self, symbol: str, a: Any, b: Any) -> Any:
        """`a *= b`, `a /= b` or `a **= b`, which changes an array in place."""
        if symbol == "*" and _kind(a) == "i":
            self.operate(symbol, a, b)  # which may overflow
        if symbol == "*":
            a *= b
            return a
        if not isinstance(a, Array):
            return as_writable(self.operate(symbol, a, b))
        a[...] = self.operate(symbol, a, b)  # type: ignore[index]
        return a

    def side(self, value: Any, sides: tuple[str, ...], place: int) -> Any:
        """A `Fraction` would compare by itself, where the hunt could not trace it."""
        if (seen := compared.get()) is not None:
            seen.append((sides, place, real(value) if isinstance(value, Fraction) else value))
        if _kind(value) in ("b", "i") and not value.shape:
            return value.item()
        return real(value) if isinstance(value, Fraction) else value

    def tested(self, value: Any) -> Any:
        """An operand of `and` or `or`, which may be a function or a list that stands for itself."""
        return truth(value) if isinstance(value, Iterator) else value

    def conclusion(self, value: Any) -> bool:
        asserted.set(True)
        return truth(value)

    def ignored(self, text: str, line: int) -> None:
        raise InvalidInput(f"nothing is done with `{text}`, at {self.source.place(line)}. Assert, assume or return it.")

    def _meant(self, value: Any, line: int, name: str) -> Any:
        """A value from outside, as its source has it."""
        if isinstance(value, float) and math.isinf(value):
            return INFINITY if value > 0 else -INFINITY
        state = repr(value) if isinstance(value, float | list | tuple | dict) else id(value)
        key, source = (name, (state, value.shape, value.tobytes()) if is_array(value) else state), self.source
        if key not in self._exact:

            def read(definitions: Any) -> Any:
                if not isinstance(value, float) and not is_array(value):
                    return definitions.written_as(name, value, source)
                with explained(f"`{name or value}`, at {source.place(line)},"):
                    return definitions.named(name, value, source, line)

            try:
                found = value_of(read)
            except Unread as reason:
                found = None if is_array(value) else fail(Inexact(f"{reason}."))
            self._exact[key] = value, value if found is None else as_writable(found)
        return self._exact[key][1]


@functools.lru_cache(maxsize=1024)
def _rounding_method(kind: type) -> str:
    """A special method of a user's that may compute floats. Python calls it unseen, so it cannot be made exact."""
    members = (item for base in kind.__mro__ for item in vars(base).items())
    special = (x for name, x in members if name.startswith("__") and name not in _NOT_UNSEEN and is_users_function(x))
    return next((method.__qualname__ for method in special if has_float_arithmetic(method)), "")


def _is_plain_class(kind: Any) -> bool:
    is_class = kind.__class__ is type
    return is_class and kind.__new__ is object.__new__ and is_users_function(kind.__init__)


def _constructed(kind: Any, /, *given: Any, **named: Any) -> Any:
    """An instance whose `__init__` has run exactly. That of a dataclass has no source, and no arithmetic."""
    made, start = object.__new__(kind), kind.__init__
    (start if start.__code__.co_filename == "<string>" else exact_version(start))(made, *given, **named)
    return made


def _has_floats(value: object) -> bool:
    """Whether it is a small table of plain numbers and texts, with a float among them."""
    parts: list[Any] = [value]
    for part in parts:
        if type(part) not in (list, tuple, dict, float, int, str, Fraction) or len(parts) > MAX_ENTRIES:
            return False
        parts += part.items() if type(part) is dict else part if type(part) in (list, tuple) else ()
    return float in map(type, parts)


def _is_data(value: float) -> bool:
    """Infinity is exact, and after an unverified answer no verdict can rest on a float."""
    return math.isinf(value) or (bool(current_guard().unverified) and not math.isnan(value))


def _is_rounded(value: object) -> bool:
    """NumPy's, mpmath's and SymPy's floats, and complex numbers."""
    return isinstance(value, complex) or hasattr(type(value), "_mpf_") or _kind(value) in ("f", "c")


def _kind(value: object) -> str:
    """Of NumPy's arrays and numbers: "f" for floats, "i" for integers, "b" for truth values and "O" for objects."""
    return value.dtype.kind if type(value).__module__ == "numpy" and hasattr(value, "dtype") else ""
