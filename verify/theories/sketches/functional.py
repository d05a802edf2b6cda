"""A functional: a map from distributions to numbers, which runs in exact arithmetic."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import Inexact, InvalidInput, Undecided, Undefined, Unmet
from verify.kernel.guard import exactly, fail
from verify.kernel.real import Constant, Number, Rational, real, returned
from verify.kernel.terms.term import Term


class Functional:
    """A map from distributions, and perhaps parameters, to a real number or a tuple of them."""

    def __init__(self, function: Callable[..., Any], definition: Term = None, obstacle: str = "") -> None:
        self.function, self.definition = function, definition
        self.obstacle = obstacle
        """Why it has no `definition` as a term. It is then run on exact numbers alone, and nothing is proved of it."""
        self.name: str = getattr(function, "__name__", "functional")
        update_wrapper(self, function, updated=())

    def __call__(self, dist: Distribution, *parameters: Number | str) -> Any:
        if not isinstance(dist, Distribution):
            raise InvalidInput(
                f"{self.name} takes a Distribution, not {type(dist).__name__}. "
                'Its first argument is one such as Distribution({1: "1/2", 2: "1/2"}).'
            )
        if self.obstacle and not _is_exact(dist, Constant.rank):
            fail(Undecided(self.obstacle))
        try:
            with exactly():
                value = self.function(dist, *map(real, parameters))
                return tuple(map(returned, value)) if isinstance(value, tuple | list) else returned(value)
        except (Undecided, Undefined, Unmet):
            raise
        except ZeroDivisionError as error:
            raise Undefined(str(error)) from error
        except InvalidInput as error:
            raise (type(error) if isinstance(error, Inexact | OverBudget) else InvalidInput)(
                f"{self.name}: {error}"
            ) from error
        except Exception as error:
            # Code written for fractions alone, such as Fraction(z), is still good on fractions.
            if not _is_exact(dist, Rational.rank):
                raise Undecided(f"{self.name} runs only on fractions") from error
            raise InvalidInput(f"{self.name} raised {type(error).__name__}: {error} (on {dist}).") from error

    def __repr__(self) -> str:
        return f"<functional {self.name}>"


def _is_exact(dist: Distribution, rank: int) -> bool:
    return type(dist) is Distribution and all(x.rank <= rank for atom in dist.atoms for x in atom)
