"""An evaluation, as a reader sees it."""

from bisect import bisect_left
from contextlib import suppress
from itertools import accumulate

from verify.answers.evaluation import Evaluation, written
from verify.answers.returns.adaptive import Followed
from verify.answers.returns.known import Known, rounded_out
from verify.exhibits.model import Exhibit, Note, Plot, Series, Table
from verify.exhibits.numbers import cdf_plot
from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.exact import brief
from verify.kernel.real import ZERO, Rational, Real
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.statistics import mean

LONGEST_FRACTION = 36
MOST_LISTED = 24
MOST_DRAWN = 400
MOST_STATES = 1000
LARGEST_DRAWN = 10**300

_METHODS = {
    "operator": "The sketch is closed, and was backed up by its own operator.",
    "extended operator": "The sketch was backed up as part of a larger, closed one.",
    "distribution": "The sketch has no proved operator, so it was read off the whole distribution of the return.",
    "fixed point": "The sketch is exact: one exact backup returns the moments and extremes that determine it.",
    "bracket": "Where no exact answer is within reach, the truth is certain to lie in the bracket.",
}


def setting(mdp: MDP) -> Note:
    start = repr(mdp.states[next(iter(mdp.start))]) if len(mdp.start) == 1 else f"one of {len(mdp.start):,} states"
    counts = (f"{len(x):,} {noun}{'s' * (len(x) > 1)}" for x, noun in ((mdp.states, "state"), (mdp.actions, "action")))
    timing = "an infinite horizon" if mdp.is_infinite else f"horizon {mdp.horizon}"
    timing = "until the end" if mdp.is_until_the_end else timing
    timing += f", discount {brief(mdp.discount)}" * (mdp.discount != 1)
    return Note(f"{', '.join(counts)}, {timing}, starting from {start}.")


def summary(found: Evaluation) -> list[Exhibit]:
    only_value = found.labels == ("mean",) and found._sketch[0] is found._value
    sketch = [] if only_value else [*zip(found.labels, found._sketch, strict=True)]
    rows = tuple((label, *cells(x)) for label, x in [("value", found._value), *sketch])
    title = f"The return of the {'optimal' if found.optimal else 'given'} policy"
    return [
        setting(found.mdp),
        Table(title, ("", "decimal", "exact"), rows),
        *[Note(_METHODS[found.method])] * bool(sketch and not isinstance(found._return, Followed)),
    ]


def projections(found: Evaluation) -> list[Exhibit]:
    tables: list[Exhibit] = []
    for each in found.projected:
        title = f"Projected dynamic programming: {each.method}"
        rows: list[tuple[str, ...]] = []
        if each.sketch is None or each._error is None:
            tables.append(Note(f"{title}. The sketch is undefined on its answer."))
        else:
            columns = zip(found.labels, found._sketch, each.sketch, each._error, strict=True)
            rows += [(label, *(cells(x)[0] for x in numbers)) for label, *numbers in columns]
        distances = ("Wasserstein distance", each.wasserstein), ("Cramér distance", each.cramer)
        rows += [(label, "", "", cells(bracket)[0]) for label, bracket in distances if bracket]
        tables += [Table(title, ("", "true", "projected", "error"), tuple(rows))] * bool(rows)
    return tables


def pictures(found: Evaluation) -> list[Exhibit]:
    law, of = None, found._return
    with suppress(OverBudget):
        law = None if of.bracketed else found.distribution
    if not (law or of.bracketed or found.projected) and len(found.mdp.states) > MOST_STATES:
        return [Note("Nothing is drawn, as the MDP is large. Ask for a quantile to bound the return's distribution.")]
    if law:
        dists = {"true": law}
    else:
        between = (of.bounds if of.bracketed and getattr(of.bounds.grids, "step", True) else of.close_laws).between
        dists = {"at most": between.lower, "at least": between.upper}
    dists |= {each.method.partition(",")[0]: each.distribution for each in found.projected}
    if any(max(dist.max, -dist.min) > LARGEST_DRAWN for dist in dists.values()):
        return [Note("Nothing is drawn, as the returns are too large for a float.")]
    if not law:
        return _between(dists)
    count = len(law.atoms)
    shown: list[Exhibit] = [Note(f"The return has {count:,} atom{'s' * (count > 1)}."), _masses(law)]
    shown.append(cdf_plot("Its distribution function", {name: thinned(dist) for name, dist in dists.items()}))
    if count <= MOST_LISTED:
        rows = tuple((_fraction(z), _decimal(mass), _fraction(mass)) for z, mass in law.atoms)
        shown.append(Table("Its atoms", ("return", "probability", "exact"), rows))
    return shown


def _between(dists: dict[str, Distribution]) -> list[Exhibit]:
    """The lower law has the higher distribution function."""
    lower, upper = dists["at most"], dists["at least"]
    area = rounded_out((ZERO, mean(upper) - mean(lower)))[1]
    drawn = {name: _sampled(dist) for name, dist in dists.items()}
    return [
        Note(f"The true distribution function lies between two bounds, which enclose an area of {_decimal(area)}."),
        cdf_plot("The return's distribution function, between its bounds", drawn),
    ]


def _masses(law: Distribution) -> Plot:
    title, masses = "The probability of each return", {float(z): 0.0 for z in law.support}
    low, width = float(law.min), float(law.max - law.min) / 100
    binned = len(law.atoms) > MOST_DRAWN and width > 0
    if binned:
        title = "The probability of returns, in 100 equal bins"
        masses = {low + (n + 0.5) * width: 0 for n in range(100)}
    for z, mass in law.atoms:
        masses[low + (min(int(float(z - law.min) / width), 99) + 0.5) * width if binned else float(z)] += float(mass)
    return Plot(title, "return z", "probability", (Series("true", tuple(masses), tuple(masses.values()), "stems"),))


def thinned(dist: Distribution) -> Distribution:
    """Fewer steps, and a distribution function within 1/MOST_DRAWN of the true one."""
    return dist if len(dist.atoms) <= MOST_DRAWN else _sampled(dist)


def _sampled(dist: Distribution) -> Distribution:
    """Evenly spaced quantiles, so that tails too thin to see take no room."""
    heights = list(accumulate(float(mass) for _, mass in dist.atoms[:-1]))
    picked = (dist.atoms[bisect_left(heights, (n + 0.5) / MOST_DRAWN)][0] for n in range(MOST_DRAWN))
    return Distribution((z, f"1/{MOST_DRAWN}") for z in picked)


def cells(known: Known) -> tuple[str, str]:
    if isinstance(known, Real):
        return _decimal(known), _fraction(known)
    low, high = rounded_out(known, 10)
    return f"{_decimal(low)} to {_decimal(high)}", "bracketed"


def _decimal(value: Real) -> str:
    text = value.enclosure().mid().str(12, radius=False) if isinstance(value, Rational) else written(value, 12)
    if text is None:
        return "too near 0, or too large, to tell"
    mantissa, e, exponent = text.partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def _fraction(value: Real) -> str:
    if not isinstance(value, Rational):
        return "30 digits in the JSON"
    text = str(value)
    return text if len(text) <= LONGEST_FRACTION else f"a fraction of {sum(map(str.isdigit, text)):,} digits"
