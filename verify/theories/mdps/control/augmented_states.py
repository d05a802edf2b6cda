"""Exact backward induction over the step, the state and the return so far: expected utility, CVaR and quantiles."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from verify.kernel.budget import Budget
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, Rational, Real, total
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.layers import START, Unrolled
from verify.theories.mdps.model.limits import charge, in_integers

UTILITY_COST = 100


class ValueTable:
    """The greatest E u(origin + count), times the model's scale. Entries are kept, so origins share their work."""

    def __init__(self, model: Unrolled, utility: Callable[[int], Any]) -> None:
        self.model, self._utility = model, utility
        self._values: list[dict[int, dict[int, Any]]] = [{s: {} for s in layer.moves} for layer in model.layers]
        self._values.append({ENDED: {}})

    def best(self, origins: Sequence[int]) -> list[Any]:
        model, missing = self.model, [{START: set(origins) - self._values[0][START].keys()}]
        for layer, known in zip(model.layers, self._values[1:], strict=True):
            size = sum(len(own) * sum(map(len, layer.moves[s].values())) for s, own in missing[-1].items())
            charge(model.budget, size, model.scale.bit_length())
            missing.append({s: own.difference(known[s]) for s, own in model.reach(layer, missing[-1]).items()})
        self._values[-1][ENDED].update({count: self._utility(count) for count in missing.pop()[ENDED]})
        for step, new in reversed(list(enumerate(missing))):
            for s, own in new.items():
                options = self.options(step, s, counts := list(own)).values()
                self._values[step][s].update(zip(counts, map(max, zip(*options, strict=True)), strict=True))
        return [self._values[0][START][origin] for origin in origins]

    def options(self, step: int, s: int, counts: Sequence[int]) -> dict[int, list[Any]]:
        """What each action is worth, at each of these values of origin + count."""
        options = {}
        for action, moves in self.model.layers[step].moves[s].items():
            parts = [(weight, reward, self._values[step + 1][after]) for weight, reward, after in moves]
            terms = [[weight * values[count + reward] for count in counts] for weight, reward, values in parts]
            options[action] = list(map(sum, zip(*terms, strict=True)))
        return options


class Weighed:
    """Weights by count, ordered by an irrational utility. What two of them share cancels before any rounding."""

    def __init__(self, masses: dict[int, int], utility: Callable[[int], Real], budget: Budget) -> None:
        budget.spend(10 + len(masses))
        self.masses, self.utility, self.budget = masses, utility, budget

    def __rmul__(self, weight: int) -> "Weighed":
        return Weighed({z: weight * mass for z, mass in self.masses.items()}, self.utility, self.budget)

    def __add__(self, other: "Weighed") -> "Weighed":
        masses = Counter(self.masses)
        masses.update(other.masses)
        return Weighed(masses, self.utility, self.budget)

    def __radd__(self, _: int) -> "Weighed":
        return self

    def __gt__(self, other: "Weighed") -> bool:
        terms = [(self.utility(z), mass) for z, mass in (self + -1 * other).masses.items() if mass]
        with precision(WORKING_BITS):
            gap = sum(u.enclosure() * mass for u, mass in terms)
        return bool(gap > 0 or (not gap <= 0 and total(u * mass for u, mass in terms) > 0))


def expected_utility(model: Unrolled, utility: Callable[[Fraction], Real]) -> tuple[ValueTable, Fraction | Weighed]:
    """The table, and the greatest E u(count × unit), or else a law that attains it."""
    model.budget.spend(UTILITY_COST * len(model.totals))
    of_count = cache(lambda count: utility(count * model.unit))
    if all(isinstance(of_count(count), Rational) for count in model.totals):
        numerators, unit = in_integers(Fraction(of_count(count)) for count in model.totals)  # type: ignore[call-overload]
        table = ValueTable(model, dict(zip(model.totals, numerators, strict=True)).__getitem__)
        return table, Fraction(table.best([0])[0], unit * model.scale)
    table = ValueTable(model, lambda count: Weighed({count: 1}, of_count, model.budget))
    return table, table.best([0])[0]


class Stretch(NamedTuple):
    bound: Fraction
    """No threshold of it gives more, in units."""
    first: int
    last: int
    """The places of its ends among the model's totals."""


class Thresholds:
    r"""CVaR is $\max_t t + E \min(Z - t, 0) / \alpha$, and a quantile the last $t$ with $P(Z \ge t) > 1 - \alpha$.

    For each policy that $t$ is one of its returns. The two maxima, over $t$ and over policies, change places.
    """

    def __init__(self, model: Unrolled, kind: str) -> None:
        self.model, self.kind = model, kind
        self.table = ValueTable(model, (lambda x: min(x, 0)) if kind == "cvar" else (lambda x: int(x >= 0)))

    def bounds(self, thresholds: Iterable[int], level: Fraction) -> tuple[dict[int, Fraction], list[Stretch]]:
        """What each threshold gives, with the two outermost added. Then bounds for the totals between them."""
        totals, scale = self.model.totals, self.model.scale
        tried = sorted({totals[0], *thresholds, totals[-1]})
        best = {t: Fraction(x, scale) for t, x in zip(tried, self.table.best([-t for t in tried]), strict=True)}

        def gives(t: Fraction | int, value: Fraction) -> Fraction:
            return t + value / level if self.kind == "cvar" else Fraction(t if value > 1 - level else totals[0])

        stretches = []
        for left, right in pairwise(tried):
            first, last = bisect_right(totals, left), bisect_left(totals, right) - 1
            if first <= last and self.kind == "cvar":
                # The best expectation falls as t grows, with a slope of at most 1. The two bounds cross at the peak.
                peak = min(max(right - best[left] + best[right], Fraction(totals[first])), Fraction(totals[last]))
                stretches.append(Stretch(gives(peak, min(best[left], best[right] + right - peak)), first, last))
            elif first <= last:
                stretches.append(Stretch(gives(totals[last], best[left]), first, last))
        return {t: gives(t, value) for t, value in best.items()}, stretches
