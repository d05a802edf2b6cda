"""Reading and setting up: from a user's choices to a learner that is ready to run."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, get_args

from verify.claims.loading import as_paths, defined_in, load_module
from verify.formats.builtin import built_in
from verify.formats.classes import load_any_class, load_class
from verify.formats.mdps import Reading, Source, known_options, load_mdp
from verify.formats.rescaling import unit_rewards
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.records import load as read
from verify.kernel.records import record
from verify.learning.arena.interface import OwnLearner, OwnSimulator, as_learner
from verify.learning.arena.player import Player
from verify.learning.arena.plugins import NO_PLUGINS, Bonus, Monitor, Plugin, Plugins, Radius
from verify.learning.rivals import two_state
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.sf_lsvi.design import design, one_hot, tensor_class
from verify.learning.sf_lsvi.simulator import Simulator
from verify.learning.sweeps.backends import Backend
from verify.output.files import require_writable
from verify.theories.classes.classes import FunctionClass
from verify.theories.classes.laws import FiniteLaws
from verify.theories.mdps.model.mdp import MDP, require_episodic
from verify.theories.sf_lsvi.experiment import Experiment, Seed, integer_range
from verify.theories.trials.law_tables import Recipe, Shape
from verify.theories.trials.rivals import RivalName, RivalRun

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


def read_problem(source: Source, reading: Any) -> Problem:
    return Problem(unit_rewards(require_episodic(load_mdp(source, **reading), "regret")), source)


def chosen_learner(learner: str | Function, load: Files) -> str | OwnLearner:
    """The name of a built-in, or the user's own."""
    if not isinstance(learner, str):
        return wrapped(learner, OwnLearner)
    own, names = defined(load, OwnLearner), ("sf-lsvi", *RIVALS)
    if learner not in own and learner.lower() not in names:
        known = ", ".join([*names, *own])
        raise InvalidInput(f"there is no learner {learner!r}. Choose from {known}, or --load a @verify.learner.")
    return own.get(learner, learner.lower())


def set_up(
    learner: str | OwnLearner,
    problem: Problem,
    episodes: int,
    options: Options,
    *,
    moments: int = 2,
    beta: Number | Function = "valid",
    function_class: ClassSource | None = None,
    plugins: Plugins = NO_PLUGINS,
    instrumented: bool = True,
    **choices: Any,
) -> Player:
    """`plugins`, `instrumented` and the `choices` of `design` are for SF-LSVI alone."""
    mdp, delta = problem.mdp, options.delta
    if learner == "sf-lsvi":
        rule = defined(options.load, Radius).get(beta, beta) if isinstance(beta, str) else beta
        choices = {"pooling": options.pooling, "ceiling": options.ceiling, "budget": options.budget} | choices
        if not (instrumented or callable(rule)):  # only an audit or a user's radius needs d
            choices["budget"] = 0
        choices |= {"moments": moments, "function_class": _class_for(problem, function_class, moments)}
        experiment = design(mdp, episodes, beta=rule, delta=delta, places=RADIUS_PLACES, **choices)
        return Simulator(experiment, plugins, instrumented)
    try:
        radius = None if beta == "valid" else exact(beta)
    except InvalidInput:
        raise InvalidInput(f"the radius of this learner is a number or 'valid', not {beta!r}.") from None
    if isinstance(learner, OwnLearner):
        experiment = design(mdp, episodes, moments=moments, beta=radius or 0, delta=delta, pooling="per-step")
        return OwnSimulator(experiment, learner, None if radius is None else float(radius))
    laws = _laws_for(learner, problem, "complete" if function_class is None else function_class, options)
    fields = {"learner": learner, "mdp": mdp, "laws": laws, "episodes": episodes, "delta": delta, "beta": radius or 0}
    run = read(RivalRun, fields)
    return RivalSimulator(replace(run, beta=run.valid_radius()) if radius is None else run)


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


def experiment_from(source: Source, episodes: int, **options: Any) -> Experiment:
    """SF-LSVI's experiment, for a certificate. The `options` are those of `load_mdp` and of `design`."""
    problem = read_problem(source, {name: options.pop(name) for name in Reading.__annotations__ if name in options})
    options["function_class"] = _class_for(problem, options.get("function_class"), options.get("moments", 2))
    return design(problem.mdp, episodes, **options)


def _class_for(problem: Problem, given: ClassSource | None, moments: int) -> FunctionClass | None:
    """SF-LSVI's class, or None for the tabular one."""
    mdp, source = problem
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
