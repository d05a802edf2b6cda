"""Loading claims and functionals from Python files, by path."""

import hashlib
import inspect
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from verify.claims.claim import MADE, Claim
from verify.claims.sniff import holds_claims
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Context, Statement
from verify.output.stored import read_bytes
from verify.reading.functionals import ReadOnUse
from verify.reading.lemmas import Written
from verify.search.lemmas.redrawing import redraw
from verify.theories.sketches.functional import Functional
from verify.theories.sketches.statistics import BUILT_IN

T = TypeVar("T")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries our catalogues inside the package; a checkout keeps them beside it.
THEOREMS = _PACKAGE / "theorems" if (_PACKAGE / "theorems").is_dir() else _PACKAGE.parent / "theorems"

_folders: set[Path] = set()
# The claims that each module made while it was loaded, by its name. One that a generator makes later is not the file's.
_made: dict[str, tuple[Claim, ...]] = {}


def load_module(path: Path) -> ModuleType:
    """Run a Python file once. Its module name comes from its path and content, so it can shadow nothing."""
    source, resolved = read_bytes(path), path.resolve()
    name = _unique_name("verify_loaded", os.fsencode(resolved) + source)
    if name in sys.modules:
        return sys.modules[name]
    module = sys.modules[name] = ModuleType(name)
    _made[name] = ()
    module.__file__, module.__package__ = str(resolved), _package(resolved.parent)
    _forget_namesakes(resolved.parent)
    sys.path.append(str(resolved.parent))  # so that it can import its neighbours
    try:
        exec(compile(source, resolved, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(resolved)]
        place = f"{path}, line {lines[-1]}" if lines else str(path)
        raise InvalidInput(f"{place}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(resolved.parent))
    _made[name] = tuple(vars(module).get(MADE, ()))
    return module


def _unique_name(prefix: str, content: bytes) -> str:
    return f"{prefix}_{hashlib.sha256(content).hexdigest()[:16]}"


def _package(folder: Path) -> str:
    """A package for the folder, so that `from .helpers import ...` means that folder's file."""
    spec = ModuleSpec(_unique_name("verify_folder", os.fsencode(folder)), None)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(spec.name, module_from_spec(spec))
    return spec.name


def _forget_namesakes(folder: Path) -> None:
    """A plain `import helpers` must not be given the file that another folder's claims imported by that name."""
    _folders.add(folder)
    for _, name, _ in pkgutil.iter_modules([str(folder)]):
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if spec and spec.has_location and Path(spec.origin).parents[bool(spec.parent)] in _folders - {folder}:
            for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
                del sys.modules[loaded]


def defined_in(paths: Iterable[Path], kind: type[T]) -> dict[str, T]:
    """The objects of one kind in these files, by the names that they have there."""
    return {name: value for path in paths for name, value in vars(load_module(path)).items() if isinstance(value, kind)}


def claims_in(file: Path) -> list[Claim]:
    """Those that it names, and those that it makes without a name of their own, as in a loop."""
    made = _made[load_module(file).__name__]
    return list({id(claim): claim for claim in (*made, *defined_in([file], Claim).values())}.values())


def claim_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (
        file
        for file in path.rglob("*.py")
        if not re.search(r"(^|/)\.|site-packages", file.relative_to(path).as_posix())
    )
    return sorted(file for file in visible if holds_claims(file))


def context_of(claims: Iterable[Claim], paths: Iterable[Path] = ()) -> Context:
    """The code that these claims' certificates may name, and whatever the files in `paths` define."""
    claims = list(claims)
    names = {name: value for claim in claims for name, value in namespace(claim).items()} | defined_in(paths, object)
    built_in = set(BUILT_IN.values())
    functions: dict[str, object] = {claim.id: claim.function for claim in claims}
    return Context(
        ReadOnUse({name: f for name, f in names.items() if isinstance(f, Functional) and f not in built_in}),
        {name: function.code for name, function in functions.items() if isinstance(function, Written)},
        redraw=redraw,
    )


def as_paths(files: str | Path | Sequence[str | Path] | None) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files or ()]


def topic(claim: Claim) -> str:
    return str(namespace(claim).get("__doc__") or "").strip().partition("\n")[0].rstrip(".")


def checked_as(claim: Claim, statement: Statement) -> str:
    return claim.function.text if isinstance(claim.function, Written) else str(statement)


def first_line(claim: Claim) -> int:
    return int(inspect.unwrap(claim.function).__code__.co_firstlineno)


def user_file(claim: Claim) -> list[str]:
    """The file that defines a claim, unless it is one of ours."""
    path = Path(namespace(claim).get("__file__", THEOREMS)).resolve()
    if path.is_relative_to(THEOREMS):
        return []
    return [str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name]


def namespace(claim: Claim) -> dict[str, Any]:
    return getattr(inspect.unwrap(claim.function), "__globals__", {})
