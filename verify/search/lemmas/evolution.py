"""Differential evolution over every scale. A number moves by its value, by its logarithm and by the logarithm of that.

The population is split into islands, which do not mix. Each draws its first points at its own scale, and has its own
measure of the gap between two sides.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from verify.search.lemmas.estimates import Estimates, Float, Floats, Measure, estimated

ISLANDS = (*Measure, Measure.RATIO, Measure.RATIO, Measure.CANCELLATION, Measure.RATIO, Measure.RATIO)
SPREADS = (1.5, 1.5, 1.5, 5, 15, 10, 0.7, 60)
"""For each island, the deviation of the logarithms of its first points."""
SIZE = 24
"""Of an island."""
FIRST = 6
"""So many points are drawn for each place on an island."""
EDGE = min(3900, np.finfo(Float).maxexp * 3 // 10)
"""Numbers lie between 10 ** -EDGE and 10 ** EDGE in size, so that a certificate can hold them."""
SIMPLE = np.array([1, 2, 0, -1, 3, 0.5, 4, -2, 5, 10, -0.5, 0.25, 1.5, 6, 7, 8, 9, -3, 100], Float)
"""From the plainest."""
_REACH = EDGE * np.log(Float(10))


class Population:
    """Each column of `points` is a point, and each row a free variable."""

    def __init__(self, estimates: Estimates, seed: int) -> None:
        self.estimates, self.random = estimates, np.random.default_rng(seed)
        free = estimates.problem.free
        self.low = np.array([[-np.inf if each.low is None else estimated(each.low)] for each in free], Float)
        self.high = np.array([[np.inf if each.high is None else estimated(each.high)] for each in free], Float)
        self.whole = np.array([[each.is_whole] for each in free])
        self.low, self.high = np.where(self.whole, (np.ceil(self.low), np.floor(self.high)), (self.low, self.high))
        self.measures = np.repeat(ISLANDS, SIZE)
        self._spreads = np.repeat(SPREADS, SIZE)
        self._first = np.arange(len(self.measures)) // SIZE * SIZE
        """For each point, the first of its island."""
        self.points = self.inside(self._drawn(self._spreads))
        self.unmet, self.distance = estimates.at(self.points, self.measures)

    @property
    def arrived(self) -> Any:
        return (self.unmet <= 0) & (self.distance <= 0)

    def inside(self, points: Floats) -> Floats:
        largest = np.exp(_REACH)
        points = np.clip(np.where(abs(points) >= 1 / largest, points, 0), -largest, largest)
        return np.clip(np.where(self.whole, np.rint(points), points), self.low, self.high)

    def scatter(self) -> None:
        """Offer fresh points. Whole numbers are also counted through, as a lemma may fail for only one."""
        count = len(self.measures)
        for _ in range(FIRST - 1):
            self._offer(self._drawn(self._spreads))
        if self.whole.all() and len(self.whole) <= 3:
            side = round(8000 ** (1 / len(self.whole)))
            grid = np.indices((side,) * len(self.whole)).reshape(len(self.whole), -1)
            grid = self.inside(grid + np.maximum(self.low, np.minimum(self.high - side, -(side // 2))))
            unmet, distance = self.estimates.at(grid)
            self._offer(grid[:, np.resize(np.lexsort((distance, unmet))[:SIZE], count)])

    def evolve(self, converges: bool) -> None:
        """A child replaces its parent if it is better. To converge, it may replace any point of its island."""
        random, count = self.random, len(self.measures)
        ranking = np.lexsort((self.distance, self.unmet, self._first))
        leaders = self.points[:, ranking[self._first + random.integers(0, 4, count)]]
        mates = [self.points[:, self._first + random.integers(0, SIZE, count)] for _ in range(2)]
        parents = np.where(random.random(count) < 0.4, leaders, self.points)
        moves = (
            self._difference,
            self._difference_of_logarithms,
            self._shaken,
            self._scaled,
            self._redrawn,
            self._copied,
        )
        children = np.empty_like(parents)
        chosen = np.digitize(
            random.random(count), [0.4, 0.75, 0.8, 0.93, 0.96] if converges else [0.15, 0.4, 0.5, 0.8, 0.92]
        )
        for n, move in enumerate(moves):
            these = chosen == n
            children[:, these] = move(parents[:, these], leaders[:, these], *(each[:, these] for each in mates))
        (self._merge if converges else self._offer)(children)

    def leaders(self) -> list[int]:
        """The best point of each island that meets the hypotheses."""
        best = np.lexsort((self.distance, self.unmet, self._first))[::SIZE]
        return [int(n) for n in best if self.unmet[n] <= 0]

    def _offer(self, children: Floats) -> None:
        children = self.inside(children)
        unmet, distance = self.estimates.at(children, self.measures)
        better = (unmet < self.unmet) | ((unmet == self.unmet) & (distance < self.distance)) | np.isinf(self.unmet)
        self.points[:, better], self.unmet[better], self.distance[better] = (
            children[:, better],
            unmet[better],
            distance[better],
        )

    def _merge(self, children: Floats) -> None:
        children = self.inside(children)
        unmet, distance = map(
            np.hstack, zip((self.unmet, self.distance), self.estimates.at(children, self.measures), strict=True)
        )
        islands = np.tile(self._first, 2)
        order = np.lexsort((distance, unmet, islands))
        is_repeat = np.zeros(len(order), bool)
        is_repeat[order[1:]] = (np.diff(distance[order]) == 0) & (np.diff(unmet[order]) == 0)
        kept = np.lexsort((distance, unmet, is_repeat, islands)).reshape(-1, 2 * SIZE)[:, :SIZE].ravel()
        self.points, self.unmet, self.distance = (
            np.hstack([self.points, children])[:, kept],
            unmet[kept],
            distance[kept],
        )

    def ends_near(self, points: Floats) -> Floats:
        """The end of its range that each number all but touches, or else 0."""
        return np.where(points - self.low < 1e-6, self.low, np.where(self.high - points < 1e-6, self.high, 0))

    def logarithms(self, points: Floats) -> Floats:
        """Of the distance from the end of a range, or of the odds between two ends, or else of the size."""
        above, below = points - self.low, self.high - points
        ratio = np.where(
            np.isinf(above), np.where(np.isinf(below), abs(points), below), above / np.where(np.isinf(below), 1, below)
        )
        return np.nan_to_num(np.log(ratio), posinf=20, neginf=-20)

    def from_logarithms(self, logarithms: Floats, signs: Floats) -> Floats:
        away, width = np.exp(np.clip(logarithms, -_REACH, _REACH)), self.high - self.low
        between = np.where(away < 1, self.low + width * away / (1 + away), self.high - width / (1 + away))
        from_low = np.where(np.isinf(self.high), self.low + away, between)
        return np.where(
            np.isinf(self.low), np.where(np.isinf(self.high), np.copysign(away, signs), self.high - away), from_low
        )

    def _drawn(self, spreads: Any) -> Floats:
        random, (rows, count) = self.random, (len(self.low), len(spreads))
        logarithms = random.normal(size=(rows, count)) * spreads
        # Sums are often extreme where their entries are equal, or grow as a power or a geometric series.
        steps = np.arange(1, rows + 1)[:, None]
        trend = np.where(random.random(count) < 0.5, steps * random.random(count), np.log(steps))
        regular = logarithms[0] + trend * random.choice([0, 0, 1, -1, -0.5, 2, -2], count)
        is_regular = random.random(count) < (0.6 if rows > 8 else 0.15)
        signs = random.random((rows, count)) - random.choice([0, 0.5, 0.5], count)
        points = self.from_logarithms(np.where(is_regular, regular, logarithms), signs)
        simple = SIMPLE[(len(SIMPLE) * random.random((rows, count)) ** 2.5).astype(int)]
        return np.where(random.random((rows, count)) < random.choice([0, 0, 0, 0.3, 1], count), simple, points)

    def _some(self, points: Floats) -> Any:
        """For each point, one of its numbers, or several, or all."""
        luck = self.random.random(points.shape)
        return luck <= np.maximum(luck.min(axis=0), self.random.choice([0, 0, 0.5, 1], points.shape[1]))

    def _difference(self, points: Floats, leaders: Floats, first: Floats, second: Floats) -> Floats:
        pull, step = self.random.uniform(0.3, 1.3, (2, points.shape[1]))
        return points + pull * (leaders - points) + step * (first - second)

    def _difference_of_logarithms(self, *points: Floats) -> Floats:
        return self.from_logarithms(self._difference(*map(self.logarithms, points)), points[0])

    def _shaken(self, points: Floats, *_: Floats) -> Floats:
        steps = self.random.normal(size=points.shape) * 10 ** self.random.uniform(-7, 1, points.shape[1])
        return points + self._some(points) * np.where(self.whole, np.sign(steps) + steps, steps)

    def _scaled(self, points: Floats, *_: Floats) -> Floats:
        random, count, logarithms = self.random, points.shape[1], self.logarithms(points)
        apart = random.normal(size=points.shape) * 10 ** random.uniform(-3, 1, count)
        together = random.normal(0, 4, count) * np.where(
            random.random(count) < 0.5, 1, random.choice([1, 2, -1], points.shape)
        )
        stretch = logarithms * np.expm1(random.normal(0.2, 0.9, count))
        moved = self.from_logarithms(
            logarithms + np.choose(random.integers(0, 3, count), [apart, together, stretch]), points
        )
        return np.where(self._some(points), moved, points)

    def _redrawn(self, points: Floats, *_: Floats) -> Floats:
        return np.where(self._some(points), self._drawn(self.random.choice(SPREADS, points.shape[1])), points)

    def _copied(self, points: Floats, *_: Floats) -> Floats:
        """Ties lie where numbers are equal, or at the ends of their ranges."""
        random, (rows, count) = self.random, points.shape
        model = points[random.integers(0, rows, count), np.arange(count)]
        near = model * (1 + random.choice([0, 0, 1, -1, -2], count) * 10.0 ** -random.integers(0, 9, count))
        end = np.where(random.random(points.shape) < 0.5, self.low, self.high)
        return np.where(
            self._some(points), np.where(np.isfinite(end) & (random.random(count) < 0.4), end, near), points
        )


def simplified(population: Population, point: Floats, keeps: Callable[[Floats, Floats], Any]) -> Floats:
    """A point with milder scales and fewer digits, whose distances from the hypotheses and the goal `keeps` accepts."""

    def first_kept(candidates: Floats) -> Floats:
        candidates = population.inside(candidates)
        kept = np.flatnonzero(keeps(*population.estimates.at(candidates)))
        return candidates[:, kept[:1]] if len(kept) else point

    point, rows = point[:, None], len(point)
    shares = np.geomspace(1e-4, 1, 60)
    if abs(logarithms := population.logarithms(point)).max() > 7:
        point = first_kept(
            population.from_logarithms(np.where(abs(logarithms) > 3, logarithms * shares, logarithms), point)
        )
    point = first_kept(np.hstack([np.tile(SIMPLE, (rows, 1)), _roundings(point)]))
    for row in [*range(rows)] * (2 if rows < 8 else rows < 25):
        if (x := point[row, 0]) not in SIMPLE[:3]:
            exponents = np.unique(np.rint(np.log10(abs(x)) * np.linspace(0, 1.05, 100)))
            powers = np.sign(x) * Float(10) ** exponents[np.argsort(abs(exponents))]
            values = np.hstack([SIMPLE, powers, _roundings(point[row : row + 1])[0]])
            candidates = np.repeat(point, len(values), axis=1)
            candidates[row] = values
            point = first_kept(candidates)
    return point[:, 0]


def _roundings(column: Floats) -> Floats:
    """To ever more digits, with the small fractions in between."""
    units = Float(10) ** (np.floor(np.log10(abs(column) + (column == 0))) - np.arange(15))
    decimals = np.rint(column / units) * units
    fractions = np.rint(column * (parts := np.arange(1, 13))) / parts
    return np.hstack([decimals[:, :1], np.where(abs(column) < 100, fractions, decimals[:, :1]), decimals[:, 1:]])
