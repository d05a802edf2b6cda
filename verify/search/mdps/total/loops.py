"""What to say of a loop that makes a total reward infinite or undefined."""

from collections.abc import Sequence

from verify.kernel.errors import InvalidInput

MOST_NAMED = 8


def named(states: Sequence[str]) -> str:
    more = f" and {len(states) - MOST_NAMED:,} more states" * (len(states) > MOST_NAMED)
    return f"the loop through {', '.join(states[:MOST_NAMED])}{more}"


def endless(states: Sequence[str], sign: int, who: str) -> InvalidInput:
    """The sign is that of the loop's average reward."""
    what, why = {
        1: ("infinite", "gains on average"),
        0: ("undefined", "pays nothing on average, but whose sum never settles"),
        -1: ("minus infinity", "loses on average"),
    }[sign]
    advice = " If the rewards are costs to be kept low, give --costs." * (sign > 0)
    return InvalidInput(
        f"the return until the end is {what}: {who} {named(states)}, which {why}. "
        f"Give a finite --horizon or a --discount, or mark where episodes end.{advice}"
    )
