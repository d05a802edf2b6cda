"""A learner on an MDP, as a claim describes it, and the statistical evidence that its runs give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from verify.api.players import Options, experiment_from, read_problem, set_up
from verify.claims.claim import Evidence, Run, require_run
from verify.exhibits.model import Series
from verify.exhibits.regret import band
from verify.formats.mdps import Reading, Source, known_options
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.learning.arena.traces import RunTrace
from verify.learning.audit import trials
from verify.learning.rivals.contests import contest, played
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.rivals.version_space import completeness_error
from verify.theories.mdps.model.planning import policy_gap
from verify.theories.sf_lsvi import experiment as sf_lsvi
from verify.theories.sf_lsvi.bounds import BOUNDS, bonus_sum_bound
from verify.theories.sf_lsvi.guarantees import Guarantee, LearnerBound, RegretRate
from verify.theories.trials.rivals import LABELS, RivalRun, class_name, has_valid_radius

# More plots of one bound would repeat the first ones.
PLOTTED = 2


@dataclass(frozen=True)
class Played:
    """One entry a seed."""

    traces: list[RunTrace]
    cpu_seconds: list[float]

    def final(self, column: str) -> list[float]:
        return [trace.final(column) for trace in self.traces]

    def curve(self, column: str, label: str) -> Series:
        """The mean over seeds, inside their range."""
        return replace(band(label, [trace.columns for trace in self.traces], column), label=label)


class Experiment:
    """A built-in learner on an MDP, not yet run. `options` are those of `verify.regret` that describe it."""

    def __init__(self, mdp: Source, episodes: int, *, learner: str = "sf-lsvi", **options: Any) -> None:
        unverified("an experiment")
        if learner not in LABELS:
            raise InvalidInput(f"there is no built-in learner {learner!r}. Choose from {', '.join(LABELS)}.")
        self._exact: sf_lsvi.Experiment | RivalRun
        if learner == "sf-lsvi":
            self._exact = experiment_from(mdp, episodes, **options)
        else:
            self._exact = _rival(learner, mdp, episodes, **options)
        self.learner, self.label, self.options = learner, LABELS[learner], options
        self.mdp, self.episodes, self.function_class = self._exact.mdp, episodes, class_name(self._exact)
        self.beta: Fraction = self._exact.beta

    @cached_property
    def worst_regret(self) -> float:
        """That of the worst policy, an episode."""
        return float(policy_gap(self.mdp))

    @property
    def radius_valid(self) -> bool:
        return has_valid_radius(self._exact)

    @property
    def sfbc(self) -> bool:
        """Whether the class is tabular, with a ceiling that assures SFBC."""
        return _of_sf_lsvi(self).has_sfbc

    @property
    def completeness_error(self) -> dict[str, float] | None:
        """Of a class of laws."""
        unverified("an experiment")
        return completeness_error(self._exact) if isinstance(self._exact, RivalRun) else None

    @property
    def class_size(self) -> int | None:
        """The number of tables in a class of laws, over all steps."""
        return sum(map(len, self._exact.layers)) if isinstance(self._exact, RivalRun) else None

    @property
    def eluder_dimension(self) -> int:
        return _of_sf_lsvi(self).eluder_dimension

    def bound(self, name: str, episodes: int | None = None) -> float:
        """One of SF-LSVI's bounds: after fewer `episodes`, the radius and d stay as they are."""
        known = {str(key): bound for key, bound in BOUNDS.items()} | {"bonus_sum": bonus_sum_bound}
        if name not in known:
            raise InvalidInput(f"there is no bound {name!r}. Choose from {', '.join(known)}.")
        return float(known[name](replace(_of_sf_lsvi(self), episodes=episodes or self.episodes)))

    def play(self, seeds: int, seed: int = 0, *, audited: bool = False) -> Played:
        """Without `audited`, SF-LSVI is quicker, and records only its regret and its sum of bonuses."""
        unverified("a simulation")
        jobs = played(self._exact, seed, seeds, audited)
        return Played([job.trace for job in jobs if job.trace], [job.cpu_seconds for job in jobs])


def trial(run: Run, mdp: Source, episodes: int, **options: Any) -> Evidence:
    """Test the claim's `LearnerBound` on one MDP, with enough seeds to support or refute it.

    `options` are those of `verify.regret` that describe an experiment. The statement gives beta and delta.
    """
    unverified("a simulation")
    require_run(run, "trial(run, mdp, episodes)")
    says = run.statement
    if not isinstance(says, LearnerBound):
        raise InvalidInput("a trial needs a claim with says=LearnerBound(...).")
    stated = {"beta": says.radius, "delta": says.delta, "widths": says.widths}
    options = {name: value for name, value in stated.items() if value is not None} | options
    return trials.try_to_support(says, experiment_from(mdp, episodes, **options), run.seed)


def try_experiments(run: Run, cases: Iterable[Any]) -> Evidence:
    """`settle`, for a statement about learners."""
    if isinstance(run.statement, Guarantee):
        for number, case in enumerate(cases):
            yield from trials.try_to_support(run.statement, _of_sf_lsvi(case), run.seed, plot=number < PLOTTED)
    elif isinstance(run.statement, RegretRate):
        yield from trials.fit_rate(map(_of_sf_lsvi, cases), run.seed)
    else:
        yield contest(map(_entrant, cases), run.seed)


def try_to_refute(run: Run, experiment: Experiment, beside: Sequence[Experiment] = ()) -> Evidence:
    """Only as many seeds as a refutation needs, and no control. The experiments `beside` it are drawn for contrast."""
    require_run(run, "try_to_refute(run, experiment)")
    others = [_of_sf_lsvi(other) for other in beside]
    return trials.try_to_refute(run.statement, _of_sf_lsvi(experiment), run.seed, beside=others)


def follows_from_coverage(run: Run, experiments: Iterable[Experiment], seeds: int = 4) -> Evidence:
    """Whatever the radius, the claim's step must hold in each episode whose confidence sets hold their targets."""
    require_run(run, "follows_from_coverage(run, experiments)")
    return [trials.follows_from_coverage(run.statement, map(_of_sf_lsvi, experiments), run.seed, seeds)]


def _rival(learner: str, mdp: Source, episodes: int, **options: Any) -> RivalRun:
    choices = {name: options.pop(name) for name in ("beta", "function_class") if name in options}
    shared = {name: options.pop(name) for name in ("delta", "rivals") if name in options}
    reading = known_options(cast(Reading, options))
    player = set_up(learner, read_problem(mdp, reading), episodes, Options(reading, **shared), **choices)
    return cast(RivalSimulator, player).run


def _of_sf_lsvi(experiment: object) -> sf_lsvi.Experiment:
    if not isinstance(experiment, Experiment) or isinstance(experiment._exact, RivalRun):
        raise InvalidInput(f"this needs an Experiment with SF-LSVI, not {getattr(experiment, 'label', experiment)!r}.")
    return experiment._exact


def _entrant(case: object) -> tuple[sf_lsvi.Experiment | RivalRun, int]:
    match case:
        case (Experiment() as experiment, int(seeds)):
            return experiment._exact, seeds
    raise InvalidInput("a comparison of learners needs pairs (Experiment, number of seeds).")
