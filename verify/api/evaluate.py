"""`evaluate`: the exact value of a policy, and any sketch of its return."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from verify.answers.evaluation import Evaluation, evaluation
from verify.answers.returns.routes import Searches
from verify.answers.returns.verified_grids import Question, Verified
from verify.formats.mdps import Reading, Source, load_mdp
from verify.formats.policies import PolicySource, load_policy
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.guard import apart, unverified
from verify.kernel.real import Number, Real
from verify.reading.functionals import SketchLike, as_sketch
from verify.theories.mdps.control.objectives import UndefinedSketch
from verify.theories.mdps.evaluation.projections import MAX_PROJECTED_ATOMS, Laws
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.equations import Equation, Vector
from verify.theories.mdps.model.limits import MAX_ATOMS, require_backups
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.sketches.notation import Sketch

if TYPE_CHECKING:
    from verify.answers.returns.closed_sketches import Proposal
    from verify.theories.mdps.evaluation.windows import Window

DEFAULT_PLANNING_WORK = 20_000_000


def evaluate(
    mdp: Source,
    sketch: SketchLike | None = None,
    policy: PolicySource | None = None,
    *,
    projected: bool | int = False,
    load: str | Path | Sequence[str | Path] = (),
    budget: int | None = None,
    width: Number | str | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """The exact value of a policy, by default the optimal one, and a sketch of its return, by default the mean.

    A closed sketch goes by its own operator. Another needs the distribution, which may have `budget` atoms.
    With an infinite horizon, discounted or until the end, whatever the moments and extremes determine is exact.
    What cannot be exact is bracketed, to within `width`, by default a thousandth of the return's range.
    `projected` adds the errors of quantile and categorical dynamic programming; a number sets their atoms.
    """
    if budget is not None and (type(budget) is not int or budget < 1):
        raise InvalidInput(f"the budget is {budget!r}; it must be a positive whole number of atoms.")
    if not isinstance(projected, int) or not 0 <= projected <= MAX_PROJECTED_ATOMS:
        raise InvalidInput(f"a projection has 1 to {MAX_PROJECTED_ATOMS} atoms, not {projected!r}.")
    parsed, wanted = as_sketch("mean" if sketch is None else sketch, loaded(load)), read_width(width)
    model = load_mdp(mdp, **reading)
    require_backups(model)
    notes = list(model.notes)
    given = None if policy is None else load_policy(policy, model, notes)
    atoms = budget or MAX_ATOMS
    found = apart(lambda: evaluation(model, parsed, given, projected, atoms, notes, searches(wanted)), UndefinedSketch)
    if found.optimal and found.value is None:
        unverified("a policy that may fall short of the optimal one")
    return found


def searches(width: Fraction | None) -> Searches:
    narrow, resolve = partial(_narrow, width=width), partial(_resolve, width=width)
    return Searches(_propose, _solve, narrow, _fixed_point, resolve, _optimum, partial(_window, width=width))


def read_width(width: Number | str | None) -> Fraction | None:
    if width is not None and exact(width) <= 0:
        raise InvalidInput(f"the width is {width}; it must be positive.")
    return None if width is None else exact(width)


def _resolve(mdp: MDP, width: Fraction | None) -> tuple[int, Fraction]:
    from verify.search.mdps.resolution import Resolution

    return Resolution(mdp, width).coarse(DEFAULT_PLANNING_WORK)


def _solve(name: str, equation: Equation) -> Vector:
    if equation.discount == 1:
        from verify.search.mdps.total import chains

        return chains.solve(name, equation)
    from verify.search.mdps.solving import solve  # a finite horizon needs no NumPy

    return solve(equation)


def _optimum(mdp: MDP) -> tuple[dict[int, int], Vector, Vector, Vector]:
    from verify.search.mdps.total.optimum import MeanOptimum

    found = MeanOptimum(mdp)
    return found.actions, found.means, found.values, found.potential


def _window(mdp: MDP, policy: AdaptivePolicy, width: Fraction | None) -> "Window":
    from verify.search.mdps.total.windows import window_for

    return window_for(mdp, policy, width)


def _narrow(question: Question, terms: list[Sketch], width: Fraction | None) -> tuple[Verified, list[str]]:
    if question.mdp.is_until_the_end:
        from verify.search.mdps.total import windows

        return windows.narrow(question, terms, width)
    from verify.search.mdps.brackets import narrow

    return narrow(question, terms, width)


def _fixed_point(mdp: MDP, policy: Policy, grid: Sequence[Real]) -> Laws:
    from verify.search.mdps.categorical import fixed_point

    return fixed_point(mdp, policy, grid)


def _propose(sketch: Sketch, extended: bool) -> "Proposal | None":
    from verify.search.mdps.closed import propose  # SymPy is slow to load

    return propose(sketch, extended)


def loaded(load: str | Path | Sequence[str | Path]) -> Any:
    if not load:
        return None
    from verify.claims.loading import as_paths, context_of

    return context_of([], as_paths(load)).functionals
