"""The DistBC error, recomputed from its definition, and its comparison with SFBC."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from verify.kernel.distribution import Distribution
from verify.kernel.exact import exact
from verify.kernel.real import ZERO
from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, proved, refuted, supported
from verify.theories.classes.classes import Outputs, integers
from verify.theories.classes.completeness import exact_distance
from verify.theories.classes.laws import Categorical, FiniteLaws, LawClass, variables_of
from verify.theories.classes.statements import DistBCError, StrictlyWeaker
from verify.theories.classes.targets import demands, distinct_steps
from verify.theories.mdps.distances import wasserstein
from verify.theories.mdps.evaluation.returns import NOTHING, backup
from verify.theories.mdps.model.mdp import MDP, EpisodicMDP, Outcome
from verify.theories.sketches.statistics import mean

MAX_WORK = 1_000_000
TOO_LARGE = f"the DistBC error needs more than {MAX_WORK:,} operations on atoms."


def backups(mdp: MDP, step: int, following: Sequence[Distribution]) -> dict[int, Distribution]:
    """The law of r + Z' at each point that the step offers."""
    table = mdp.table(step)
    return {
        x: backup([(o.probability, o.reward, NOTHING if o.done else following[o.next]) for o in table[s][a]])
        for x, (s, a) in enumerate(mdp.pairs())
        if a in table[s]
    }


def family_of(mdp: MDP, laws: FiniteLaws) -> list[tuple[Distribution, ...]]:
    """The class's stated family. By default: 0 everywhere, and each function's laws of greatest mean, if on [0, H]."""
    pairs = mdp.pairs()
    sizes = {len(function) for function in laws.values} - {len(pairs)}
    require(not sizes, f"a function has {min(sizes, default=0)} points, but the MDP has {len(pairs)} pairs.")

    def within(assignment: Sequence[Distribution]) -> bool:
        return all(dist.min >= 0 and dist.max <= mdp.horizon for dist in assignment)

    if laws.family:
        fit = all(len(assignment) == len(mdp.states) and within(assignment) for assignment in laws.family)
        require(fit, f"each assignment of the family needs {len(mdp.states)} distributions on [0, {mdp.horizon}].")
        return list(laws.family)
    family = [(NOTHING,) * len(mdp.states)]
    for function in laws.values:
        offers: list[list[Distribution]] = [[] for _ in mdp.states]
        for (s, _), dist in zip(pairs, function, strict=True):
            offers[s].append(dist)
        family.append(tuple(max(own, key=mean, default=NOTHING) for own in offers))
    return list(dict.fromkeys(filter(within, family)))


def distbc_error(mdp: MDP, laws: LawClass) -> tuple[Fraction, str]:
    """The error, and the assignments that it covers."""
    rows = [own for step in distinct_steps(mdp) for actions in mdp.table(step) for own in actions.values()]
    outcomes = sum(map(len, rows))
    integers([[o.reward for own in rows for o in own]])
    if isinstance(laws, Categorical):
        require(sum(len(own) ** 2 for own in rows) * len(laws.grid) <= MAX_WORK, TOO_LARGE)
        error = max(sum(_worst_off_grid(own, laws.grid, mdp.horizon), Fraction(0)) for own in rows)
        return error, "every assignment of distributions on [0, H]"
    assert isinstance(laws, FiniteLaws)
    family = family_of(mdp, laws)
    atoms = max(len(own.atoms) for function in (*laws.values, *family) for own in function)
    require(len(family) * len(laws.values) * outcomes * atoms <= MAX_WORK, TOO_LARGE)
    targets = (backups(mdp, step, following) for step in distinct_steps(mdp) for following in family)
    worst = max(
        min(max((wasserstein(f[x], own) for x, own in target.items()), default=ZERO) for f in laws.values)
        for target in targets
    )
    which = "stated assignments" if laws.family else "assignments: zero, and the class's own greedy ones"
    return exact(worst), f"{len(family)} {which}"


def _worst_off_grid(outcomes: Sequence[Outcome], grid: Sequence[Fraction], horizon: int) -> Iterator[Fraction]:
    """The nearest law on the grid moves each atom to its nearest grid point, so the error is linear in each next law.

    It peaks at a point mass: at 0, at H, or where some reward lands it midway between two grid points.
    """

    def off(z: Fraction) -> Fraction:
        at = bisect(grid, z)
        return min(abs(z - near) for near in grid[max(at - 1, 0) : at + 1])

    by_next: dict[int | None, list[Outcome]] = defaultdict(list)
    for o in outcomes:
        by_next[None if o.done else o.next].append(o)
    for after, own in by_next.items():
        top = Fraction(0 if after is None else horizon)
        peaks = [Fraction(0), top, *((a + b) / 2 - o.reward for a, b in pairwise(grid) for o in own)]
        yield max(sum((o.probability * off(o.reward + z) for o in own), Fraction(0)) for z in peaks if 0 <= z <= top)


@record
class Measured(Witness, name="distbc_measured"):
    def check(self, statement: Statement, context: Context) -> Finding:
        claimed = about(statement, DistBCError)
        error, covered = distbc_error(claimed.mdp, claimed.laws)
        return (proved if error == claimed.error else refuted)(f"the 1-Wasserstein error is {error}, over {covered}")


@record
class Case:
    mdp: EpisodicMDP
    laws: FiniteLaws
    moments: Outputs

    def errors(self) -> tuple[Fraction, Fraction]:
        """On the family: the DistBC error, and the SFBC residual of the image class."""
        mdp, (error, _) = self.mdp, distbc_error(self.mdp, self.laws)
        image = self.laws.image(mdp.horizon, self.moments)
        family = [[variables_of(own, mdp.horizon, self.moments) for own in one] for one in family_of(mdp, self.laws)]
        misses = (exact_distance(image, demand.target(one)) for demand in demands(mdp, image) for one in family)
        return error, max(miss or Fraction(0) for miss in misses)


@record
class Comparison(Witness, name="completeness_comparison"):
    cases: tuple[Case, ...]

    def check(self, statement: Statement, context: Context) -> Finding:
        about(statement, StrictlyWeaker)
        met = [(error == 0, residual == 0) for error, residual in (case.errors() for case in set(self.cases))]
        if (True, False) in met:
            return refuted("a class has DistBC on its family, and its image lacks SFBC there")
        both, strict = met.count((True, True)), met.count((False, True))
        require(both and strict, "it needs a case with DistBC, and one with SFBC alone.")
        text = f"{both} classes with DistBC, all of whose images have SFBC; {strict} with SFBC and not DistBC"
        return supported(text, implications=both, separations=strict)
