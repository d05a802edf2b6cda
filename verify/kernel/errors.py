"""The errors that the package raises on purpose."""

from collections.abc import Mapping
from types import MappingProxyType


class InvalidInput(ValueError):
    """Bad input. The message names the cause; a command prints it and exits with status 2."""


class InvalidCertificate(InvalidInput):
    """A certificate that is malformed, or that does not show what it says."""


class Inexact(InvalidInput):
    """Code that must be exact went through a float, or produced NaN or infinity."""


class Undecided(ArithmeticError):
    """A question that these numbers cannot settle, such as the sign of a ball around zero."""


class Undefined(ZeroDivisionError):
    """An operation outside its domain: division by zero, or the logarithm or even root of a negative number."""

    calls: tuple[object, ...] = ()
    """The calls of a formula through which it was raised, from the inside out."""
    names: Mapping[str, object] = MappingProxyType({})
    """What the names in the last of them stood for."""
    reassigned: tuple[str, ...] = ()
    """The lemma's arguments and constants whose names stood for something else there."""


class Unmet(Exception):
    """A case that fails a hypothesis."""


class Failed(Exception):
    """A case that fails an `assert`, which is a conclusion."""


class UnknownName(InvalidInput):
    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name
