"""How an object shows itself in a notebook or to `format`. The package supplies both, so no trusted code has them."""

from collections.abc import Callable
from typing import Any, ClassVar


class Displayed:
    __slots__ = ()
    renderer: ClassVar[Callable[[object], str]]
    formatter: ClassVar[Callable[[Any, str], str]]

    def _repr_html_(self) -> str:
        return Displayed.renderer(self)
