"""The theories' tables of contents. A theory's code is loaded only when a certificate's tag asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from verify.kernel.discovery import import_all


@dataclass(frozen=True)
class Theory:
    """Each folder of `verify/theories` has one, called THEORY."""

    kinds: Sequence[str]
    """The tags of its statements."""
    rules: Mapping[str, Sequence[str]]
    """The tag of each rule, with the lemmas that it takes on trust. They are argued on paper."""
    readings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tags of statements whose meaning rests on such lemmas, whichever rule decides them."""
    builds_on: Sequence[str] = ()


@cache
def theories() -> dict[str, Theory]:
    modules = (*import_all("verify.theories"), import_module(package_of("studies")))
    return {module.__name__.rpartition(".")[2]: module.THEORY for module in modules}


def package_of(name: str) -> str:
    """No exact verdict rests on a study, so those are not among the trusted theories."""
    return "verify.studies" if name == "studies" else f"verify.theories.{name}"


@cache
def homes(family: str) -> dict[str, str]:
    """The theory of each "kind", or of each "rule"."""
    found: dict[str, str] = {}
    for name, theory in theories().items():
        for tag in theory.kinds if family == "kind" else theory.rules:
            if found.setdefault(tag, name) != name:
                raise TypeError(f"the {family} {tag!r} belongs to both {found[tag]} and {name}.")
    return found


def load_theory(name: str) -> None:
    packages = [package_of(name)]
    while packages:
        packages += [module.__name__ for module in import_all(packages.pop()) if hasattr(module, "__path__")]
