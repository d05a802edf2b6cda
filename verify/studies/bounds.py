"""Confidence radii, and bounds on regret and bonuses, for any experiment with SF-LSVI. Each is a ball."""

from collections.abc import Callable
from fractions import Fraction

from flint import arb

from verify.kernel.errors import InvalidInput
from verify.kernel.precision import precision
from verify.studies.covering import log_covering_number
from verify.studies.experiment import Experiment, has_sure_rewards
from verify.studies.tasks import Task, rows
from verify.theories.classes.classes import Finite, Linear, Polyhedral, Tabular
from verify.theories.sf_lsvi.bounds import BITS, Enclosure, azuma, ball, complete_ceiling, exceeds
from verify.theories.sf_lsvi.parameters import BoundName, RadiusRule


def printed_bound(experiment: Experiment) -> Enclosure:
    return experiment.sizes.printed_bound(experiment.eluder_dimension)


def repaired_bound(experiment: Experiment) -> Enclosure:
    r"""For any class but the tabular one, $2 + H^2 d + 8\sqrt{\beta d T} + M$, where $M$ is `martingale_bound`.

    Per-step data cost $\sqrt H$ in the middle term.
    """
    if not experiment.function_class:
        return experiment.sizes.repaired_bound(experiment.beta * experiment.data_sets)
    H, d, (growth, slivers) = experiment.mdp.horizon, _dimension(experiment), _bonus_terms(experiment)
    with precision(BITS):
        return 2 * slivers + H**2 * d + 8 * growth + martingale_bound(experiment)


def martingale_bound(task: Task) -> Enclosure:
    return azuma(task.mdp.horizon, task.episodes, task.delta)


def bonus_sum_bound(experiment: Experiment) -> Enclosure:
    r"""$1 + Hcd + 4\sqrt{\beta d T}$, where $c$ bounds the widths. The tabular class does without the 1."""
    H, d, (growth, slivers) = experiment.mdp.horizon, _dimension(experiment), _bonus_terms(experiment)
    with precision(BITS):
        return slivers + H * d * largest_width(experiment) + 4 * growth


def bonus_count_bound(experiment: Experiment, epsilon: Fraction) -> Fraction | None:
    r"""At most $(4\beta/\epsilon^2 + H)d$ bonuses exceed $\epsilon$. None at scales that $d$ does not cover."""
    stretch = 8 if experiment.widths == "ellipsoid" else 1
    if experiment.function_class and (epsilon * experiment.steps) ** 2 < stretch:
        return None
    per_point = 4 * _effective_radius(experiment) * experiment.data_sets / epsilon**2 + experiment.mdp.horizon
    return per_point * _dimension(experiment)


def largest_width(experiment: Experiment) -> Enclosure:
    """No two functions of the class differ by more in their first output."""
    first = experiment.function_class.blocks[0] if experiment.function_class else None
    with precision(BITS):
        match first:
            case Linear():
                return 2 * ball(first.radius) * ball(first.largest_squared_norm).sqrt()
            case Finite():
                return ball(max(max(at)[0] - min(at)[0] for at in zip(*first.values, strict=True)))
            case Tabular() | Polyhedral():
                return ball(first.range[1] - first.range[0])
        return ball(experiment.ceiling)


def _dimension(experiment: Experiment) -> int:
    return experiment.eluder_dimension if experiment.function_class else len(experiment.mdp.pairs())


def _effective_radius(experiment: Experiment) -> Fraction:
    r"""Two points of the ellipsoid differ by $\sqrt 8 u$, where $u$ is a difference in the class with $u'Vu \le \beta$.

    So the eluder argument applies to its widths over $\sqrt 8$, with the class's own $d$. That doubles $\beta$.
    """
    return experiment.beta * (2 if experiment.widths == "ellipsoid" else 1)


def _bonus_terms(experiment: Experiment) -> tuple[Enclosure, Enclosure]:
    r"""$\sqrt{\beta d T}$ for all the data sets, and the sum of the bonuses that are too small for $d$ to count."""
    size = _effective_radius(experiment) * _dimension(experiment) * experiment.steps * experiment.data_sets
    with precision(BITS):
        slivers = arb(8).sqrt() if experiment.widths == "ellipsoid" else arb(int(bool(experiment.function_class)))
        return ball(size).sqrt(), slivers


def why_no_valid_radius(experiment: Experiment) -> str | None:
    if not experiment.function_class:
        return None
    if not experiment.linear_factors:
        return "a valid radius is known only for the tabular class [0, c], and for one linear class a moment"
    if any(factor.largest_squared_norm > 1 for factor in experiment.linear_factors):
        return "the valid radius of a linear class needs features of norm at most 1"
    return None if has_sure_rewards(experiment.mdp) else "the valid radius of a linear class needs sure rewards"


def valid_radius(experiment: Experiment) -> Enclosure:
    r"""A radius with which all confidence sets hold with probability $1 - \delta/2$, whatever `experiment.beta` is.

    That leaves $\delta/2$ for the martingale. A linear class must be complete for all maps into $[0, H]^N$.
    """
    if reason := why_no_valid_radius(experiment):
        raise InvalidInput(f"{reason}. Give the radius as a number.")
    return _linear_radius(experiment) if experiment.function_class else _tabular_radius(experiment)


def _tabular_radius(experiment: Experiment) -> Enclosure:
    """With random rewards the targets range more widely, and distinct outcomes count as the states do."""
    sizes, H = experiment.sizes, experiment.mdp.horizon
    if has_sure_rewards(experiment.mdp):
        return sizes.valid_radius()
    outcomes = {(o.reward, o.next, o.done) for _, _, row in rows(experiment.mdp) for o in row}
    ranges = [complete_ceiling(H, n) for n in range(1, experiment.moments + 1)]
    return sizes._replace(states=len(outcomes)).valid_radius(ranges)


def _linear_radius(experiment: Experiment) -> Enclosure:
    r"""$\sum_n L_n^2 [1 + \frac{d_n}{4}\ln(1 + \frac{4 B_n^2 T}{d_n L_n^2}) + (nS\ln 2 + \ln(2NH/\delta))/2]$."""
    H, S, N, T = experiment.mdp.horizon, len(experiment.mdp.states), experiment.moments, experiment.steps
    with precision(BITS):
        radius, ranges = arb(0), experiment.sizes.target_ranges()
        for n, (factor, L) in enumerate(zip(experiment.linear_factors, ranges, strict=True), 1):
            information = factor.dimension * ball(1 + 4 * factor.radius**2 * T / (factor.dimension * L**2)).log() / 4
            union = (n * S * arb(2).log() + ball(2 * N * H / experiment.delta).log()) / 2
            radius += ball(L**2) * (1 + information + union)
        return radius


def log_cover_radius(experiment: Experiment) -> Enclosure:
    """Any class but the tabular one has its own covering number at scale 1/T."""
    if not (given := experiment.function_class):
        return experiment.sizes.log_cover_radius()
    with precision(BITS):
        cover = log_covering_number(given, Fraction(1, experiment.steps))
        return ball(experiment.steps / experiment.delta).log() + arb(cover)


BOUNDS: dict[BoundName, Callable[[Experiment], Enclosure]] = {"printed": printed_bound, "repaired": repaired_bound}
RADII: dict[RadiusRule, Callable[[Experiment], Enclosure]] = {"valid": valid_radius, "log-cover": log_cover_radius}


def radius_is_valid(experiment: Experiment) -> bool:
    known = experiment.pools_soundly and not why_no_valid_radius(experiment)
    return known and exceeds(experiment.beta, valid_radius(experiment))
