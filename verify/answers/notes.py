"""What a generator can report besides a witness. None of it can earn `proved` or `refuted`."""

from dataclasses import field

from verify.kernel.records import record


@record
class Searched:
    """A search that met no counterexample among `cases` distinct cases that satisfied the hypotheses."""

    cases: int
    text: str
    figures: dict[str, int] = field(default_factory=dict)


@record
class GaveUp:
    """Why a search, or one instance of it, reached no answer."""

    reason: str
