"""What a user can add to an audit: a bound, a radius, a monitor or a bonus. Each wraps a plain function."""

import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from verify.kernel.errors import InvalidInput
from verify.learning.arena.arrays import Floats
from verify.output.text import described
from verify.studies.tasks import Task

_OURS = tuple({str(Path(__file__).parents[2]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))})


class Setting(NamedTuple):
    """The symbols of a bound or of a radius. T = KH, and d is the eluder dimension at scale 1/T."""

    K: int
    H: int
    T: int
    S: int
    A: int
    d: int
    delta: float
    N: int | None = None
    beta: float | None = None
    level: float | None = None
    """Of CVaR or a quantile, as `rate` is of entropic risk."""
    rate: float | None = None

    @classmethod
    def of(cls, task: Task) -> "Setting":
        given: dict[str, Any] = {name: x if type(x) is int else float(x) for name, x in task.symbols().items()}
        return cls(**given)


class BonusInputs(NamedTuple):
    """What a bonus may use at step `h` (from 0). Arrays are by state and action."""

    h: int
    setting: Setting
    counts: Floats
    moments: Floats
    """The fitted raw moments of the return: moments[n - 1] estimates E Z^n."""
    target_variance: Floats
    """The sample variance of r + V(s') in the data."""
    width: Floats
    """SF-LSVI's own bonus."""


def users_line(frames: traceback.StackSummary) -> str:
    """The innermost of them that is in neither a library nor this package, in brackets."""
    own = [frame for frame in frames if not frame.filename.startswith((*_OURS, "<frozen"))]
    if not own:
        return ""
    file = "your code" if own[-1].filename.startswith("<") else Path(own[-1].filename).name  # a worker has no file
    return f" ({file}, line {own[-1].lineno})"


@dataclass(frozen=True)
class Plugin:
    function: Callable[[Any], Any]
    origin: str | None = field(default=None, compare=False)
    """The module in which `--load` found it."""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InvalidInput(f"a {self.kind} is a function, not {self.function!r}.")

    def __mro_entries__(self, bases: tuple[object, ...]) -> NoReturn:
        raise self.fault("is not a class, so nothing can inherit from it. Call it, or inherit from what it wraps.")

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)

    @property
    def kind(self) -> str:
        return type(self).__name__.lower().removeprefix("own")

    def __call__(self, argument: Any) -> Any:
        with self.blamed(), np.errstate(all="ignore"):
            return self.function(argument)

    def blamed(self) -> "_Blame":
        """A context in which any error is this plugin's."""
        return _Blame(self)

    def fault(self, what: str) -> InvalidInput:
        return InvalidInput(f"the {self.kind} {self.name} {what}")

    def numbers(self, value: object) -> Floats:
        try:
            if value is not None:
                return np.asarray(value, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            pass
        raise self.fault(f"returned a {type(value).__name__}, where numbers are needed.")

    def number(self, task: Task) -> float:
        value = self.numbers(self(Setting.of(task)))
        if value.shape or not np.isfinite(value):
            raise self.fault(f"returned {value}, where one finite number is needed.")
        return float(value)


class _Blame:
    """A class, as `contextmanager` would cost more than some learners' steps."""

    def __init__(self, plugin: Plugin) -> None:
        self.plugin = plugin

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, frames: TracebackType | None) -> None:
        if error is not None and isinstance(error, Exception | SystemExit):
            raise self.plugin.fault(f"raised {described(error)}{users_line(traceback.extract_tb(frames))}") from error


class Bound(Plugin):
    """`@bound`: a function of a `Setting` that should exceed the regret."""


class Radius(Plugin):
    """`@radius`: a function of a `Setting` that gives beta."""


class Monitor(Plugin):
    """`@monitor`: a function of each `Episode` that returns whether a lemma holds, or the sides of left <= right."""


class Bonus(Plugin):
    """`@bonus`: a function of a `BonusInputs` that gives the bonus of each state and action."""


bound, radius, monitor, bonus = Bound, Radius, Monitor, Bonus


class Plugins(NamedTuple):
    """The additions that act during a run, which therefore uses the plain learner."""

    monitors: tuple[Monitor, ...] = ()
    bonus: Bonus | None = None


NO_PLUGINS = Plugins()
