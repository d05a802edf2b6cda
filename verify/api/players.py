"""Reading and setting up: from a user's choices to a learner that is ready to run."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, get_args

from pydantic import Field

from verify.claims.loading import as_paths, defined_in, load_module
from verify.formats.builtin import built_in
from verify.formats.classes import load_any_class, load_class
from verify.formats.mdps import Source, known_options, load_mdp
from verify.formats.rescaling import reward_range, unit_rewards
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.records import load as read
from verify.kernel.records import record
from verify.learning.arena.interface import TIMEOUT, OwnLearner, as_learner
from verify.learning.arena.plugins import Bonus, Monitor, Plugin, Plugins, Radius
from verify.learning.audit.lineup import Record
from verify.learning.risk import cvar_ucbvi
from verify.learning.rivals import two_state
from verify.learning.sf_lsvi.design import design, one_hot, tensor_class
from verify.learning.sweeps.backends import Backend
from verify.output.files import require_writable
from verify.reading.functionals import Component, ReadOnUse, as_sketch
from verify.reading.objectives import in_unit_rewards, spelled_out
from verify.studies.law_tables import Recipe, Shape
from verify.studies.learners import LearnerRun
from verify.studies.rivals import LABELS, RivalName, RivalRun
from verify.studies.tasks import Seed
from verify.theories.classes.classes import FunctionClass
from verify.theories.classes.laws import FiniteLaws
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.model.mdp import MDP, require_episodic
from verify.theories.sf_lsvi.parameters import integer_range
from verify.theories.sketches.functional import Functional
from verify.theories.sketches.notation import read_sketch

MAX_SEEDS = 100_000
MAX_WORKERS = 1024
RADIUS_PLACES = 12
RIVALS: tuple[RivalName, ...] = get_args(RivalName)
SHAPES: tuple[Shape, ...] = get_args(Shape)

P = TypeVar("P", bound=Plugin)
Function: TypeAlias = Callable[[Any], Any]
ClassSource: TypeAlias = FunctionClass | Mapping[str, Any] | str | os.PathLike[str]
Number: TypeAlias = Fraction | float | str
Files: TypeAlias = str | Path | Sequence[str | Path]


@record
class Options:
    """The keywords that `regret` and `sweep` share. Those of type Any are checked where they are used."""

    reading: Any
    """The options of `load_mdp`."""
    seeds: Annotated[int, integer_range(1, MAX_SEEDS)] = 8
    seed: Seed = 0
    delta: Any = 0.1
    pooling: Any = None
    ceiling: Any = None
    rivals: Any = ()
    load: Any = ()
    budget: Annotated[int, integer_range(1, 10**18)] | None = None
    workers: Annotated[int, integer_range(1, MAX_WORKERS)] | None = None
    scheduler: Any = None
    cache: Any = None
    progress: Any = None
    timeout: Annotated[float, Field(ge=0)] = TIMEOUT

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> "Options":
        reading: Any = dict(keywords)
        own = {name: reading.pop(name) for name in cls.__annotations__.keys() - {"reading"} if name in reading}
        return read(cls, own | {"reading": known_options(reading)})

    def backend(self) -> Backend:
        if self.scheduler is not None and self.workers:
            raise InvalidInput("a scheduler has its own workers. Give --workers or --scheduler, not both.")
        if self.scheduler is not None and not (isinstance(self.scheduler, str) and self.scheduler.strip()):
            raise InvalidInput(f"the scheduler is {self.scheduler!r}; it must be an address, such as tcp://HOST:8786.")
        if self.cache is not None:
            require_writable(Path(self.cache))
        return Backend(self.workers, self.scheduler, None if self.cache is None else Path(self.cache))


class Problem(NamedTuple):
    """An MDP with rewards in [0, 1], and its source, since a built-in may bring features or rival models."""

    mdp: MDP
    source: Source
    rewards: tuple[Fraction, Fraction]
    """The original rewards that are now 0 and 1."""


def read_problem(source: Source, reading: Any) -> Problem:
    mdp = require_episodic(load_mdp(source, **reading), "regret")
    return Problem(unit_rewards(mdp), source, reward_range(mdp))


def chosen_learner(learner: str | Function, options: Options) -> str | OwnLearner:
    """The name of a built-in, or the user's own."""
    learner = getattr(learner, "code", learner) if isinstance(learner, str) else learner
    if not isinstance(learner, str):
        return replace(wrapped(learner, OwnLearner), timeout=options.timeout)
    own = defined(options.load, OwnLearner)
    if learner not in own and learner.lower() not in LABELS:
        known = ", ".join([*LABELS, *own])
        raise InvalidInput(f"there is no learner {learner!r}. Choose from {known}, or --load a @verify.learner.")
    return replace(own[learner], timeout=options.timeout) if learner in own else learner.lower()


def chosen_objective(objective: Component, problem: Problem, load: Files = ()) -> str:
    """In the notation, for the rescaled rewards, and as "mean" if that is what it is."""
    if objective == "mean":
        return "mean"
    sketch = as_sketch(objective, ReadOnUse(defined_in(as_paths(load), Functional)))
    try:
        goal = Objective(read_sketch(spelled_out(sketch)) if sketch.own else sketch)
    except InvalidInput as error:
        if not sketch.own:
            raise
        raise InvalidInput(
            f"the objective {sketch} must be written in the notation, as in E[min(z, 3)]: {error}"
        ) from None
    if goal.identity == Objective(read_sketch("mean")).identity:
        return "mean"
    low, high = problem.rewards
    return str(goal.sketch) if low == 0 and high == 1 else in_unit_rewards(goal, high - low, low * problem.mdp.horizon)


def described(
    learner: str | OwnLearner,
    problem: Problem,
    episodes: int,
    options: Options,
    *,
    objective: Component = "mean",
    moments: int = 2,
    beta: Number | Function = "valid",
    function_class: ClassSource | None = None,
    **choices: Any,
) -> Record:
    """A task with a learner's settings. The `choices` of `design` are for SF-LSVI alone."""
    task = {
        "episodes": episodes,
        "delta": options.delta,
        "objective": chosen_objective(objective, problem, options.load),
    }
    rule = defined(options.load, Radius).get(beta, beta) if isinstance(beta, str) else beta
    if learner == "sf-lsvi":
        choices = {"pooling": options.pooling, "ceiling": options.ceiling, "budget": options.budget} | choices
        choices |= {"moments": moments, "function_class": _class_for(problem, function_class, moments)}
        return design(problem.mdp, beta=rule, **task, **choices)
    fields = task | {"mdp": problem.mdp, "learner": learner}
    if learner in RIVALS:
        laws = _laws_for(str(learner), problem, "complete" if function_class is None else function_class, options)
        rival = read(RivalRun, fields | {"laws": laws, "beta": (radius := _radius(rule)) or 0})
        return replace(rival, beta=rival.valid_radius()) if radius is None else rival
    run = read(LearnerRun, fields | {"radius": "valid", "beta": None, "moments": moments})
    radius = exact(round(wrapped(rule, Radius).number(run), RADIUS_PLACES)) if callable(rule) else _radius(rule)
    if radius is not None:
        return read(LearnerRun, vars(run) | {"radius": radius, "beta": radius})
    return replace(run, beta=cvar_ucbvi.valid_radius(run)) if learner == cvar_ucbvi.NAME else run


def refuse_unused(learner: str | OwnLearner, given: Mapping[str, Any]) -> None:
    unused = ["rivals"] if learner == "sf-lsvi" else ["pooling", "ceiling", "widths", "budget", "bonus"]
    unused += ["monitors"] if learner in RIVALS else [] if learner == "sf-lsvi" else ["class", "rivals"]
    for name in unused:
        if (value := given.get(name)) is not None and not (isinstance(value, tuple | list) and not value):
            raise InvalidInput(f"the learner {getattr(learner, 'name', learner)} takes no {name}.")


def _radius(beta: object) -> Fraction | None:
    try:
        return None if beta == "valid" else exact(beta)
    except InvalidInput:
        raise InvalidInput(f"the radius of this learner is a number or 'valid', not {beta!r}.") from None


def _laws_for(learner: str, problem: Problem, given: ClassSource, options: Options) -> object:
    if not holds_laws(given):
        raise InvalidInput(f"{learner} needs a finite class of laws: {', '.join(SHAPES)}, or a 'distributions' file.")
    if not (isinstance(given, str) and given in SHAPES):
        return load_any_class(given)
    rivals = [] if options.rivals is None else as_list(options.rivals)
    if not rivals and not (isinstance(problem.source, str) and problem.source == two_state.NAME):
        raise InvalidInput(
            f"the {given} class is built from rival models of the MDP. Give each with --rival MDP, "
            f"give a class file of the kind 'distributions', or use the MDP {two_state.NAME}."
        )
    models = [load_mdp(rival, **options.reading) for rival in rivals or two_state.two_state_rivals()]
    return read(Recipe, {"shape": given, "rivals": models})


def holds_laws(given: ClassSource) -> bool:
    if isinstance(given, str) and given in (*SHAPES, "tabular", "one-hot", "features"):
        return given in SHAPES
    return isinstance(load_any_class(given), FiniteLaws)


def experiment_from(source: Source, episodes: int, *, learner: str | Function = "sf-lsvi", **keywords: Any) -> Record:
    """For a certificate, in which a named radius of SF-LSVI is rounded up to a whole number."""
    own = ("objective", "moments", "beta", "function_class", "widths", "budget")
    choices = {name: keywords.pop(name) for name in own if name in keywords}
    if running := sorted(keywords.keys() & {"seeds", "seed", "workers", "scheduler", "cache", "progress"}):
        raise InvalidInput(f"{running[0]} is no option of an experiment, which only describes a run.")
    options = Options.of(keywords)
    chosen = chosen_learner(learner, options)
    refuse_unused(chosen, vars(options) | choices | {"class": choices.get("function_class")})
    return described(chosen, read_problem(source, options.reading), episodes, options, **choices)


def _class_for(problem: Problem, given: ClassSource | None, moments: int) -> FunctionClass | None:
    """SF-LSVI's class, or None for the tabular one."""
    mdp, source, _ = problem
    if given is None:
        return None
    if not isinstance(given, str):
        return load_class(given, mdp)
    if given == "tabular":
        return None
    if given in SHAPES:
        raise InvalidInput(f"{given!r} is a class of laws, for --learner {' or '.join(RIVALS)}.")
    if given == "one-hot":
        return one_hot(mdp, moments)
    if given != "features":
        return load_class(given, mdp)
    if not (features := (built_in(source) or {}).get("features")):
        raise InvalidInput(
            "the class 'features' goes with the built-ins 'linear' and 'hard'. For another, give a class file."
        )
    return tensor_class(features, mdp.horizon, moments)


def defined(load: Files, kind: type[P]) -> dict[str, P]:
    """By name."""
    found: dict[str, P] = {}
    for path in as_paths(load):
        home = load_module(path).__name__
        values = {name: as_learner(value) or value for name, value in defined_in([path], object).items()}
        found |= {name: replace(own, origin=home) for name, own in values.items() if isinstance(own, kind)}
    return found


def as_list(given: Any) -> list[Any]:
    """One value, or several. A DataFrame is one."""
    single = isinstance(given, str | Mapping) or hasattr(given, "columns") or not isinstance(given, Iterable)
    return [given] if single else list(given)


def wrapped(function: Any, kind: type[P]) -> P:
    return function if isinstance(function, kind) else kind(function)


def chosen_plugins(load: Files, monitors: Sequence[Function] = (), bonus: str | Function | None = None) -> Plugins:
    """All the monitors, given or loaded, and one bonus."""
    watching = (*(wrapped(own, Monitor) for own in as_list(monitors)), *defined(load, Monitor).values())
    return Plugins(tuple(dict.fromkeys(watching)), _chosen_bonus(bonus, defined(load, Bonus)))


def _chosen_bonus(bonus: str | Function | None, known: dict[str, Bonus]) -> Bonus | None:
    if bonus is None and len(set(known.values())) <= 1:
        return next(iter(known.values()), None)
    if bonus == "width":
        return None
    if bonus is None or (isinstance(bonus, str) and bonus not in known):
        raise InvalidInput(f"choose the bonus with --bonus: one of {', '.join(['width', *known])}.")
    return known[bonus] if isinstance(bonus, str) else wrapped(bonus, Bonus)
