"""The numbers of a result that a baseline watches."""

from typing import Any

from verify.kernel.records import record


@record
class Figure:
    """A key figure. A later run may differ from it by `tolerance`; an exact figure is a string and may not differ."""

    name: str
    value: float | str
    tolerance: float = 0.0
    at: dict[str, Any] | None = None
    """The encoded arguments of a lemma, if the figure is the most that a search reached."""
