"""`verify.regret`: run SF-LSVI, and audit the proof of its regret bound."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from verify.claims.loading import as_paths, defined_in
from verify.core.errors import InvalidInput
from verify.core.files import FORMAT
from verify.core.mdp import MDP
from verify.evidence.bounds import BOUNDS
from verify.evidence.experiment import Experiment, Seed, whole
from verify.evidence.records import load as read
from verify.evidence.records import record
from verify.evidence.statements.guarantees import formula_at
from verify.formats.builtin import built_in
from verify.formats.classes import load_class
from verify.formats.mdps import Source, load_mdp
from verify.formats.rescaling import unit_rewards
from verify.function_classes.classes import FunctionClass
from verify.learning.audit import Auditor, Link, Violation
from verify.learning.design import design, one_hot, tensor_class
from verify.learning.hypotheses import Hypothesis, hypotheses
from verify.learning.instruments import Episode
from verify.learning.plugins import Bonus, Bound, Monitor, Plugin, Plugins, Radius
from verify.learning.runs import Simulator
from verify.learning.traces import Trace, save_traces

MAX_SEEDS = 100_000
MAX_WORKERS = 1024
RADIUS_PLACES = 12

P = TypeVar("P", bound=Plugin)
Function: TypeAlias = Callable[[Any], Any]
ClassSource: TypeAlias = FunctionClass | Mapping[str, Any] | str | os.PathLike[str]
Number: TypeAlias = Fraction | float | str


@record
class _Plan:
    seeds: Annotated[int, whole(1, MAX_SEEDS)]
    seed: Seed
    workers: Annotated[int, whole(1, MAX_WORKERS)] | None
    budget: Annotated[int, whole(1, 10**18)] | None


@dataclass(frozen=True)
class RegretResult:
    """The fields of `verify regret --json`, and the traces. `regret` and `bonus_sum` have one number a seed."""

    regret: list[float]
    bonus_sum: list[float]
    beta: float
    bounds: dict[str, float]
    radius_valid: bool
    learning_seconds: float
    episodes: int
    horizon: int
    moments: int
    delta: float
    pooling: str
    function_class: str
    widths: str
    bonus: str
    compiled: bool
    sfbc: bool | None
    eluder_dimension: dict[str, int]
    seed: int
    hypotheses: list[Hypothesis]
    chain: list[Link]
    first_broken: str | None
    sketches_valid: Link
    moment_errors: dict[str, list[float]]
    """The mean over seeds in the last episode, by moment: `with_bonuses` and `without_bonuses`."""
    notes: list[str]
    traces: list[Trace] = field(repr=False)
    _simulator: Simulator = field(repr=False, compare=False)

    def link(self, name: str) -> Link:
        links = {link.name: link for link in self.chain}
        if name not in links:
            raise InvalidInput(f"the chain has no link {name!r}. It has: {', '.join(links)}.")
        return links[name]

    def replay(self, violation: Violation) -> Episode:
        """Play the run again, and return the episode of the violation as a monitor would see it."""
        return self._simulator.replay(violation.seed, violation.run, violation.episode)

    def save_traces(self, path: str | os.PathLike[str]) -> None:
        """As .csv or .npz."""
        save_traces(self.traces, Path(path))

    def to_json(self) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(plain, value))
            return asdict(value) if is_dataclass(value) and not isinstance(value, type) else value

        names = [item.name for item in fields(self) if item.repr]
        return {"format": FORMAT, **{name: plain(getattr(self, name)) for name in names}}


def regret(
    mdp: Source,
    episodes: int,
    *,
    seeds: int = 8,
    seed: int = 0,
    moments: int = 2,
    beta: Number | Function = "valid",
    delta: Number = 0.1,
    pooling: str | None = None,
    function_class: ClassSource = "tabular",
    ceiling: Number | None = None,
    widths: str | None = None,
    bounds: Sequence[str | Function] = (),
    monitors: Sequence[Function] = (),
    bonus: str | Function | None = None,
    load: str | Path | Sequence[str | Path] = (),
    budget: int | None = None,
    horizon: int | None = None,
    start: object = None,
    axes: str | None = None,
    workers: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> RegretResult:
    """Run SF-LSVI, by default on the tabular class [0, H], and audit each step. Regret is that of the mean return.

    Results do not depend on `workers`. `progress` is called with the number of episodes newly finished.
    """
    plan = read(_Plan, {"seeds": seeds, "seed": seed, "workers": workers, "budget": budget})
    settings = {"moments": moments, "delta": delta, "pooling": pooling, "ceiling": ceiling, "widths": widths}
    place = {"function_class": function_class, "horizon": horizon, "start": start, "axes": axes, "budget": plan.budget}
    simulator = prepare(mdp, episodes, beta=beta, monitors=monitors, bonus=bonus, load=load, **settings, **place)
    experiment, plugins = simulator.world.experiment, simulator.plugins
    own_bounds = [_bound_values(own, experiment) for own in (*_listed(bounds), *_defined(load, Bound).values())]
    assumed = hypotheses(experiment, plugins.bonus)
    traces, seconds = simulator.run(plan.seed, plan.seeds, plan.workers, progress)

    auditor = Auditor(experiment, traces, experiment.episodes * simulator.gap)
    chain = auditor.chain(holds_targets=bool(assumed["completeness"].holds))
    chain += [auditor.each_episode(own.name, "your lemma") for own in plugins.monitors]
    chain += [auditor.regret_bound(name, "regret ≤ yours", values) for name, values in own_bounds]
    lower, upper = experiment.bracket or (experiment.eluder_dimension,) * 2
    built_in_bounds: dict[str, float] = {name: float(bound(experiment)) for name, bound in BOUNDS.items()}
    return RegretResult(
        regret=[trace.final("regret") for trace in traces],
        bonus_sum=[trace.final("bonus_sum") for trace in traces],
        beta=float(experiment.beta),
        bounds={**built_in_bounds, "trivial": auditor.trivial},
        radius_valid=bool(assumed["radius"].holds),
        learning_seconds=seconds,
        episodes=experiment.episodes,
        horizon=experiment.mdp.horizon,
        moments=experiment.moments,
        delta=float(experiment.delta),
        pooling=experiment.pooling,
        function_class=str(experiment.function_class or f"the tabular class [0, {experiment.ceiling}]"),
        widths=experiment.widths,
        bonus=plugins.bonus.name if plugins.bonus else "width",
        compiled=simulator.compiled,
        sfbc=assumed["SFBC"].holds,
        eluder_dimension={"lower": lower, "upper": upper},
        seed=plan.seed,
        hypotheses=list(assumed.values()),
        chain=chain,
        first_broken=next((link.name for link in chain if link.status == "broken"), None),
        sketches_valid=auditor.each_episode("moments"),
        moment_errors=auditor.moment_errors(),
        notes=list(experiment.mdp.notes),
        traces=traces,
        _simulator=simulator,
    )


def prepare(
    mdp: Source,
    episodes: int,
    *,
    beta: Number | Function = "valid",
    monitors: Sequence[Function] = (),
    bonus: str | Function | None = None,
    load: str | Path | Sequence[str | Path] = (),
    **options: Any,
) -> Simulator:
    """The experiment with the user's additions, ready to run. `options` go to `experiment_from`."""
    rule = _defined(load, Radius).get(beta, beta) if isinstance(beta, str) else beta
    watching = dict.fromkeys(
        [*(_wrapped(own, Monitor) for own in _listed(monitors)), *_defined(load, Monitor).values()]
    )
    plugins = Plugins(tuple(watching), _chosen_bonus(bonus, _defined(load, Bonus)))
    return Simulator(experiment_from(mdp, episodes, beta=rule, places=RADIUS_PLACES, **options), plugins)


def experiment_from(
    mdp: Source,
    episodes: int,
    *,
    moments: int = 2,
    function_class: ClassSource = "tabular",
    horizon: int | None = None,
    start: object = None,
    axes: str | None = None,
    **options: Any,
) -> Experiment:
    """Read the MDP and the class. `options` go to `design`."""
    loaded = unit_rewards(load_mdp(mdp, horizon, start, axes))
    return design(
        loaded, episodes, moments=moments, function_class=_class(function_class, mdp, loaded, moments), **options
    )


def _class(given: ClassSource, source: Source, mdp: MDP, moments: int) -> FunctionClass | None:
    if not isinstance(given, str):
        return load_class(given)
    if given == "tabular":
        return None
    if given == "one-hot":
        return one_hot(mdp, moments)
    if given != "features":
        return load_class(given)
    if not (features := (built_in(source) or {}).get("features")):
        raise InvalidInput(
            "the class 'features' goes with the built-ins 'linear' and 'hard'. For another, give a class file."
        )
    return tensor_class(features, mdp.horizon, moments)


def _defined(load: str | Path | Sequence[str | Path], kind: type[P]) -> dict[str, P]:
    return defined_in(as_paths(load), kind)


def _listed(given: Any) -> Iterable[Any]:
    return [given] if isinstance(given, str) or callable(given) else given


def _wrapped(function: Any, kind: type[P]) -> P:
    return function if isinstance(function, kind) else kind(function)


def _chosen_bonus(bonus: str | Function | None, defined: dict[str, Bonus]) -> Bonus | None:
    if bonus is None and len(set(defined.values())) <= 1:
        return next(iter(defined.values()), None)
    if bonus == "width":
        return None
    if bonus is None or (isinstance(bonus, str) and bonus not in defined):
        raise InvalidInput(f"choose the bonus with --bonus: one of {', '.join(['width', *defined])}.")
    return defined[bonus] if isinstance(bonus, str) else _wrapped(bonus, Bonus)


def _bound_values(bound: str | Function, experiment: Experiment) -> tuple[str, list[float]]:
    """A user's bound at each value that d may have."""
    if not isinstance(bound, str):
        own = _wrapped(bound, Bound)
        return own.name, [own.number(run) for run in experiment.across_bracket()]
    try:
        values = [float(formula_at(bound, run)) for run in experiment.across_bracket()]
    except (ArithmeticError, InvalidInput) as error:
        raise InvalidInput(f"the bound {bound!r}: {error}") from None
    return bound, values
