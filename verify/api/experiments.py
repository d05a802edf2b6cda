"""A learner on an MDP, as a claim describes it, and the statistical evidence that its runs give."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from verify.api.players import Function, experiment_from, wrapped
from verify.claims.claim import Evidence, Run, require_run
from verify.exhibits.model import Series
from verify.exhibits.regret import band, label_of
from verify.formats.mdps import Source
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.kernel.rules import Statement
from verify.learning.arena.interface import OwnLearner
from verify.learning.arena.traces import RunTrace
from verify.learning.arena.world import World
from verify.learning.audit import trials
from verify.learning.audit.contests import contest, played
from verify.learning.audit.lineup import player_of
from verify.learning.rivals.version_space import completeness_error
from verify.reading.functionals import Component
from verify.studies import experiment as sf_lsvi
from verify.studies.bounds import BOUNDS, bonus_sum_bound
from verify.studies.guarantees import Guarantee
from verify.studies.learners import AnyRun, LearnerBound, LearnerRun, OwnName
from verify.studies.rate import RegretRate
from verify.studies.rivals import RivalRun, class_name, has_valid_radius
from verify.studies.tasks import policy_gap
from verify.theories.sf_lsvi.statements import RegretBound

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
    """A task and a learner, not yet run. `options` are those of `verify.regret` that describe them."""

    def __init__(
        self,
        mdp: Source,
        episodes: int,
        *,
        learner: str | Function = "sf-lsvi",
        objective: Component = "mean",
        **options: Any,
    ) -> None:
        unverified("an experiment")
        self._exact = run = experiment_from(mdp, episodes, learner=learner, objective=objective, **options)
        self.learner, self.label, self.options = str(run.learner), label_of(run), options
        self.mdp, self.episodes, self.objective = run.mdp, episodes, run.objective
        self.function_class = "" if isinstance(run, LearnerRun) else class_name(run)
        self.beta: Any = run.beta
        """A fraction, or None where a user's learner chooses it."""

    @cached_property
    def worst_regret(self) -> float:
        """That of the worst policy, an episode."""
        return float(policy_gap(self.mdp)) if self.objective == "mean" else World(self._exact).gap

    @property
    def radius_valid(self) -> bool:
        run = self._exact
        return bool(player_of(run).radius_valid) if isinstance(run, LearnerRun) else has_valid_radius(run)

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

    `options` are those of `verify.regret` that describe an experiment. The statement gives the learner, the
    objective, beta and delta.
    """
    unverified("a simulation")
    require_run(run, "trial(run, mdp, episodes)")
    says = run.statement
    if not isinstance(says, LearnerBound):
        raise InvalidInput("a trial needs a claim with says=LearnerBound(...).")
    stated = {"learner": says.learner, "objective": says.objective, "beta": says.radius, "delta": says.delta}
    stated |= {"widths": says.widths} if says.learner == "sf-lsvi" else {}
    options = {name: value for name, value in stated.items() if value is not None} | options
    return trials.try_to_support(says, _judged(says, Experiment(mdp, episodes, **options)), run.seed)


def try_experiments(run: Run, cases: Iterable[Any]) -> Evidence:
    """`settle`, for a statement about learners."""
    if isinstance(says := run.statement, Guarantee | RegretBound):
        for number, case in enumerate(cases):
            yield from trials.try_to_support(says, _judged(says, case), run.seed, plot=number < PLOTTED)
    elif isinstance(says, RegretRate):
        yield from trials.fit_rate([_judged(says, case) for case in cases], run.seed, is_linear=says.high >= 1)
    else:
        yield contest(map(_entrant, cases), run.seed)


def try_to_refute(run: Run, experiment: Experiment, beside: Sequence[Experiment] = ()) -> Evidence:
    """Only as many seeds as a refutation needs, and no control. The experiments `beside` it are drawn for contrast."""
    require_run(run, "try_to_refute(run, experiment)")
    others = [_judged(None, other) for other in beside]
    return trials.try_to_refute(run.statement, _judged(run.statement, experiment), run.seed, beside=others)


def follows_from_coverage(run: Run, experiments: Iterable[Experiment], seeds: int = 4) -> Evidence:
    """Whatever the radius, the claim's step must hold in each episode whose confidence sets hold their targets."""
    require_run(run, "follows_from_coverage(run, experiments)")
    return [trials.follows_from_coverage(run.statement, map(_of_sf_lsvi, experiments), run.seed, seeds)]


def _judged(statement: Statement | None, experiment: object) -> AnyRun:
    """The experiment's record, if it is of the learner that the statement is about."""
    if not isinstance(experiment, Experiment) or isinstance(run := experiment._exact, RivalRun):
        what = getattr(experiment, "label", experiment)
        raise InvalidInput(f"this needs an Experiment with SF-LSVI, cvar-ucbvi or your own learner, not {what!r}.")
    if statement is None:
        return run
    learner, objective = getattr(statement, "learner", "sf-lsvi"), getattr(statement, "objective", "mean")
    if run.learner != learner or not run.is_for(objective):
        raise InvalidInput(
            f"the statement is about {learner} for {objective}, but the experiment runs {run.learner} for "
            f"{run.objective}. LearnerBound and RegretRate take learner= and objective=."
        )
    if isinstance(learner, OwnName) and getattr(run.learner, "code", None) != wrapped(learner.code, OwnLearner):
        raise InvalidInput(f"the statement and the experiment have two different learners, both named {learner}.")
    return run


def _of_sf_lsvi(experiment: object) -> sf_lsvi.Experiment:
    if not (isinstance(experiment, Experiment) and isinstance(run := experiment._exact, sf_lsvi.Experiment)):
        raise InvalidInput(f"this needs an Experiment with SF-LSVI, not {getattr(experiment, 'label', experiment)!r}.")
    if not run.is_for("mean"):
        raise InvalidInput(f"this is about SF-LSVI for the mean, not for {run.objective}.")
    return run


def _entrant(case: object) -> tuple[sf_lsvi.Experiment | RivalRun, int]:
    match case:
        case (Experiment() as experiment, int(seeds)):
            return experiment._exact if isinstance(experiment._exact, RivalRun) else _of_sf_lsvi(experiment), seeds
    raise InvalidInput("a comparison of learners needs pairs (Experiment, number of seeds).")
