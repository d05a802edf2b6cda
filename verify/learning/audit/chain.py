"""The regret proof as a chain of inequalities, each read off the runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from statistics import fmean
from typing import Literal, TypeAlias

from verify.kernel.verdicts import NoTruthValue
from verify.learning.arena.traces import ASSUMED, CHECKS, LEVELS, TOLERANCE, Reading, RunTrace, level_column
from verify.studies.bounds import bonus_count_bound, bonus_sum_bound, martingale_bound, printed_bound, repaired_bound
from verify.studies.experiment import Experiment
from verify.studies.tasks import Task

Status: TypeAlias = Literal["holds", "broken", "vacuous", "undecided"]

INEQUALITIES = {
    "coverage": "‖error‖² ≤ β",
    "optimism": "Q* ≤ Q",
    "greedy": "Q ≤ V",
    "surplus": "Q − r − PV ≤ 2b",
    "decomposition": "V* − Vπ ≤ Σ2b+Σξ",
    "moments": "the sketches are moments on [0, H]",
    "confident": "min(r+PV, H) ≤ Q",
    "surplus width": "Q−r−PV ≤ min(H, 3√(β/n))",
    "bonus width": "b ≤ min(C, 2√(β/n))",
}


@dataclass(frozen=True)
class Violation:
    """Where an inequality first failed. Episodes and steps count from 1, and runs from 0."""

    seed: int
    run: int
    episode: int
    step: int | None
    state: str | None
    action: str | None
    left: float
    right: float


@dataclass(frozen=True)
class Link(NoTruthValue):
    """`left <= right`, read where it is tightest over all runs. A lemma that never applied has no sides."""

    _ask = 'link.status == "holds"'
    name: str
    inequality: str
    status: Status
    left: float | None
    right: float | None
    slack: float | None
    violations: list[Violation]
    """The first of each run that has one, earliest first."""
    note: str = ""


class Auditor:
    """The links that do not depend on the learner."""

    def __init__(self, task: Task, traces: Sequence[RunTrace], trivial: float) -> None:
        self.task, self.traces, self.trivial = task, traces, trivial

    def unrolling(self) -> list[Link]:
        """From the bonuses and the martingale to the regret."""
        allowances = [2 * trace.final("bonus_sum") + trace.final("martingale") for trace in self.traces]
        return [
            self._totals("unrolled", "regret ≤ Σ2b+Σξ", "regret", [[allowance] for allowance in allowances]),
            self.at_most("martingale", "Σξ ≤ Azuma", "martingale", [float(martingale_bound(self.task))]),
        ]

    def each_episode(self, name: str, inequality: str | None = None) -> Link:
        inequality = inequality or INEQUALITIES[name]
        tallies = [trace.tallies[name] for trace in self.traces]
        readings = [tally.tightest for tally in tallies if tally.tightest]
        if not readings:
            return Link(name, inequality, "undecided", None, None, None, [], "it never applied")
        violations = [self._violation(trace, first) for trace in self.traces if (first := trace.tallies[name].first)]
        episodes = len(self.traces) * self.task.episodes
        note = (
            f"it fails in {sum(tally.failures for tally in tallies):,} of {episodes:,} episodes" if violations else ""
        )
        return _link(name, inequality, max(readings, key=lambda reading: reading.excess), violations, note)

    def regret_bound(self, name: str, inequality: str, bounds: Sequence[float]) -> Link:
        link = self.at_most(name, inequality, "regret", bounds)
        if link.status == "holds" and min(bounds) >= self.trivial:
            return replace(link, status="vacuous", note=f"the worst policy loses only {self.trivial:,.6g}")
        return link

    def at_most(self, name: str, inequality: str, column: str, bounds: Sequence[float]) -> Link:
        """`bounds` has the right side for each value that d may have."""
        return self._totals(name, inequality, column, [bounds] * len(self.traces))

    def _totals(self, name: str, inequality: str, column: str, bounds: Sequence[Sequence[float]]) -> Link:
        K, runs = self.task.episodes, list(zip(self.traces, bounds, strict=True))
        readings = [Reading(trace.final(column), max(rights), K) for trace, rights in runs]
        allowed = TOLERANCE * (1 + K * 1e-6)  # a long sum gathers rounding
        violations = [self._violation(t, r) for t, r in zip(self.traces, readings, strict=True) if r.excess > allowed]
        link = _link(name, inequality, max(readings, key=lambda reading: reading.excess), violations)
        if not violations and any(trace.final(column) - min(rights) > allowed for trace, rights in runs):
            return replace(link, status="undecided", note="it depends on where d lies in its bracket")
        return link

    def _violation(self, trace: RunTrace, reading: Reading) -> Violation:
        return Violation(trace.seed, trace.run, **reading.named(self.task.mdp))


class ProofAuditor(Auditor):
    """The whole proof of SF-LSVI's bound."""

    def __init__(self, experiment: Experiment, traces: Sequence[RunTrace], trivial: float) -> None:
        super().__init__(experiment, traces, trivial)
        self.experiment = experiment
        # The built-in bounds grow with d, so the ends of the bracket decide them.
        self.ends = [replace(experiment, bracket=(d, d)) for d in experiment.bracket or ()] or [experiment]

    def chain(self, holds_targets: bool) -> list[Link]:
        """`holds_targets`: the class is known to contain the targets, so that their distance decides coverage."""
        coverage, *steps = (self.each_episode(name) for name in CHECKS if name != "moments")
        share = max(trace.final("radius_share") for trace in self.traces)
        coverage = replace(coverage, note=f"up to {share:.3g} of the radius was used" if self.experiment.beta else "")
        if coverage.status == "holds" and not holds_targets:
            coverage = replace(
                coverage, status="undecided", note="within the radius, but the class may lack the target"
            )
        return [
            coverage,
            *steps,
            *self.unrolling(),
            self._bonus_count(),
            self.at_most("bonus sum", "Σb ≤ bound", "bonus_sum", [float(bonus_sum_bound(run)) for run in self.ends]),
            self.regret_bound("repaired", "regret ≤ bound", [float(repaired_bound(run)) for run in self.ends]),
            self.regret_bound("printed", "regret ≤ bound", [float(printed_bound(run)) for run in self.ends]),
        ]

    def assumed(self) -> list[Link]:
        """What the proved lemmas assume, where they are about this class."""
        return [self.each_episode(name) for name in ASSUMED if name in self.traces[0].tallies]

    def moment_errors(self) -> dict[str, list[float]]:
        orders = range(1, self.experiment.moments + 1)
        return {
            name: [fmean(trace.final(f"moment_{n}_error{suffix}") for trace in self.traces) for n in orders]
            for name, suffix in (("with_bonuses", ""), ("without_bonuses", "_no_bonus"))
        }

    def _bonus_count(self) -> Link:
        """At the level that comes closest to its bound, or goes furthest past it."""
        links = []
        for level in LEVELS:
            bounds = [bonus_count_bound(run, Fraction(level)) for run in self.ends]
            if known := [float(bound) for bound in bounds if bound is not None]:
                inequality = f"#{{b>{Fraction(level)}}} ≤ bound"
                links.append(self.at_most("bonus count", inequality, level_column(level), known))
        order = ("holds", "undecided", "broken")
        return max(links, key=lambda link: (order.index(link.status), (link.left or 0) / (link.right or 1)))


def _link(name: str, inequality: str, tightest: Reading, violations: list[Violation], note: str = "") -> Link:
    status: Status = "broken" if violations else "holds"
    violations = sorted(violations, key=lambda violation: violation.episode)
    return Link(
        name, inequality, status, tightest.left, tightest.right, tightest.right - tightest.left, violations, note
    )
