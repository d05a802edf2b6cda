"""Finding the syntax tree of a user's function."""

import ast
import dis
import inspect
import linecache
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any, TypeAlias, TypeGuard, cast
from weakref import WeakKeyDictionary

Definition: TypeAlias = ast.FunctionDef | ast.Lambda

_OURS, _PYTHONS = Path(__file__).parents[1], Path(sysconfig.get_path("stdlib"))
_as_imported: dict[tuple[str, int], str] = {}
_makers_numbers: WeakKeyDictionary[FunctionType, dict[str, Any]] = WeakKeyDictionary()


class Unread(Exception):
    """Code outside the Python that is read as a formula. The message names the construct and its line."""


@cache
def is_users(file: str) -> bool:
    """Our catalogues count as users' code, wherever they are installed."""
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & {*path.parts} or {_OURS, _PYTHONS} & {*path.parents}
    return not (installed or file.startswith("<frozen")) or path.is_relative_to(_OURS / "theorems")


def is_users_function(value: object) -> TypeGuard[FunctionType]:
    return isinstance(value, FunctionType) and is_users(value.__code__.co_filename)


def is_users_cached_function(value: Any) -> bool:
    return hasattr(value, "cache_info") and is_users_function(value.__wrapped__)


def users_frames() -> Iterator[FrameType]:
    """The calls under way in users' code, from the innermost."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if is_users(frame.f_code.co_filename):
            yield frame


@dataclass(frozen=True, eq=False)
class Source:
    """A file or a notebook's cell, with the global names of its code."""

    file: str
    text: str
    names: dict[str, Any]
    variables: Mapping[str, Any] = field(default_factory=dict)
    """Those of the functions around the code."""
    outer: "Source | None" = None

    @staticmethod
    def of(file: str, names: dict[str, Any], anew: bool = False) -> "Source":
        """The text is kept from when it was first asked for, since the file may be edited while its code lives."""
        if anew or (file, id(names)) not in _as_imported:
            linecache.checkcache(file)
            by_option = file == "<string>" and sys.argv[:1] == ["-c"] and names.get("__name__") == "__main__"
            text = sys.orig_argv[-len(sys.argv)] if by_option else "".join(linecache.getlines(file, names))
            _as_imported[file, id(names)] = text
        return Source(file, _as_imported[file, id(names)], names)

    def seeing(self, variables: Mapping[str, Any]) -> "Source":
        """With the numbers among a function's variables, which the arithmetic behind a float may name."""
        names = self.names | numbers if (numbers := _numbers(variables)) else self.names
        return Source(self.file, self.text, names, variables, self.bare) if variables else self

    @property
    def bare(self) -> "Source":
        """As code outside any function sees it."""
        return self.outer or self

    @property
    def tree(self) -> ast.Module:
        return _parsed(self.text)

    def place(self, line: int) -> str:
        return f"line {line} of {Path(self.file).name}" if Path(self.file).is_file() else f"line {line}"


def definition(function: FunctionType) -> tuple[Source, Definition]:
    source = Source.of(function.__code__.co_filename, function.__globals__)
    if found := _definition(source.text, function.__code__):
        return source, found
    raise Unread(f"the source of {function.__name__} cannot be found")


def enclosed_by(function: FunctionType) -> dict[str, Any]:
    """The values of the variables that it takes from the functions around it."""
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the cell is still empty
            enclosed[name] = cell.cell_contents
    return enclosed


def note_maker(function: object) -> None:
    """If the call that made a function is under way, keep its numbers. They may explain those that it encloses."""
    if isinstance(function, FunctionType) and function.__closure__:
        code, enclosed = function.__code__, enclosed_by(function)
        frames = (frame for frame in users_frames() if any(code is each for each in frame.f_code.co_consts))
        variables = next((dict(frame.f_locals) for frame in frames), {})
        if all(variables.get(name) is value for name, value in enclosed.items()):
            own = {*code.co_varnames, *code.co_cellvars}
            _makers_numbers[function] = {name: x for name, x in _numbers(variables).items() if name not in own}


def seen_by(function: FunctionType) -> dict[str, Any]:
    """The variables of the functions around it, as far as they are known."""
    return _makers_numbers.get(function, {}) | enclosed_by(function)


def named_by(function: FunctionType) -> list[Any]:
    builtins = cast(Any, function).__builtins__
    return [
        *(function.__globals__.get(name, builtins.get(name)) for name in global_names(function.__code__)),
        *enclosed_by(function).values(),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    ]


@lru_cache(maxsize=4096)
def global_names(code: CodeType) -> frozenset[str]:
    return frozenset(step.argval for step in instructions(code) if step.opname == "LOAD_GLOBAL")


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        yield from instructions(inner) if isinstance(inner, CodeType) else ()


def written_defaults(given: ast.arguments) -> dict[str, ast.expr]:
    places = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    return {x.arg: value for x, value in (*places, *zip(given.kwonlyargs, given.kw_defaults, strict=True)) if value}


def spans(node: ast.AST, position: tuple[Any, ...]) -> bool:
    """Whether an instruction's position lies within the node."""
    line, last_line, column, last_column = position
    own: Any = node
    return (own.lineno, own.col_offset) <= (line, column) and (last_line, last_column) <= (
        own.end_lineno,
        own.end_col_offset,
    )


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The node and what is inside it, without the insides of functions and comprehensions."""
    yield node
    if not isinstance(node, Definition | ast.ClassDef | ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp):
        for child in ast.iter_child_nodes(node):
            yield from own_nodes(child)


def _numbers(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: x for name, x in variables.items() if isinstance(x, int | float | Fraction)}


@lru_cache(maxsize=256)
def _parsed(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError:
        return ast.Module([], [])


@lru_cache(maxsize=4096)
def _definition(text: str, code: CodeType) -> Definition | None:
    found: list[ast.Lambda] = []
    positions = [p for p in code.co_positions() if None not in p and p[2:] != (0, 0)]
    for node in ast.walk(_parsed(text)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            if code.co_firstlineno == min([node.lineno, *(each.lineno for each in node.decorator_list)]):
                return node
        elif isinstance(node, ast.Lambda) and (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno):
            found += [node] if all(spans(node, position) for position in positions) else []
    # The walk meets an outer lambda first. Without positions, two on one line cannot be told apart.
    if not positions:
        return found[0] if len(found) == 1 else None
    names = list(code.co_varnames[: code.co_argcount])
    alike = [node for node in found if [each.arg for each in (*node.args.posonlyargs, *node.args.args)] == names]
    inside = [node for node in alike if any(spans(node.body, position) for position in positions)]
    return next(reversed(inside or alike), None)
