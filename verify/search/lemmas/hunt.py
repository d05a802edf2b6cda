"""The hunt for a counterexample that sampling misses. Every run is exact, and only a true run refutes.

Each round draws points, varies those that came nearest to flipping a comparison, and descends from one of them.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations
from random import Random
from typing import Any, NamedTuple

from flint import fmpq

from verify.kernel.errors import Undecided, Unmet
from verify.kernel.guard import exactly
from verify.kernel.real import ONE, Rational, Real
from verify.search.lemmas.descent import descend, route_to_false
from verify.search.lemmas.points import DEPTH, Exact, Point, Tape, any_number, middle, rational
from verify.search.lemmas.rounding import meeting, plainest, rounded, size, tied, without_slivers
from verify.search.lemmas.sampling import Cases, sample
from verify.search.lemmas.sweeps import further_in, sweep
from verify.search.lemmas.tracing import Site
from verify.search.lemmas.trials import Records, Refuted, Trial, Trials, cells, setting
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.lemma import Ending, Lemma

EVALUATIONS = {"quick": 3000, "full": 30_000}
DRAWS = 50
"""The cases that Hypothesis draws for the arguments that only it can supply."""


class Extreme(NamedTuple):
    value: Real
    arguments: dict[str, Any]
    """Encoded, as in a certificate."""


@dataclass
class Hunted(Cases):
    smallest_mass: Real = ONE
    least_slack: Extreme | None = None
    """The least difference between the two sides of a deciding inequality."""
    tightness: Extreme | None = None
    """The largest ratio of its smaller side to its larger, where the larger is positive."""
    is_rising: bool = False
    """Whether that ratio was still rising at the edge of the search."""


def hunt(
    lemma: Lemma,
    evaluations: int,
    seed: int,
    starts: Iterable[Mapping[str, Any]] = (),
    progress: Callable[[int, int], object] = lambda done, total: None,
    depth: int = DEPTH,
    thorough: bool = False,
    descends: bool = True,
    sweeps: bool = False,
) -> Hunted:
    """`starts` are decoded arguments. A long run counts as several evaluations, and tidying up takes some more."""
    held: list[Mapping[str, Any]] = []
    draws = min(DRAWS, 1 + evaluations // 20)
    if not _has_spaces(lemma, seed):
        sampled = sample(lemma, draws, seed, lambda drawn: held.append(_held(lemma, drawn)))
        if sampled.counterexample:
            return Hunted(**vars(sampled))
    trials = Trials(lemma, seed, held if any(held) else (), depth, thorough)
    trials.descends, found = descends, Hunted()
    try:
        for start in starts:
            if lemma.at(start)[0] == Ending.FALSE and all(lemma.vouches_for(name, start) for name in start):
                found.counterexample = Counterexample(_encoded(start), seed, draws)
            _descend(trials, trials.at({}, start).point, evaluations, True, True)
        while trials.spent < evaluations and not trials.exhausted and not found.counterexample:
            _round(trials, evaluations)
            progress(min(int(trials.spent), evaluations), evaluations)
        if sweeps and not trials.exhausted and not found.counterexample:
            found.is_rising = _sweep(trials, evaluations)
        trials.hunting, trials.thorough = not found.counterexample, True
        for records in [trials.slacks] * 3 if thorough else [trials.ratios, trials.near]:
            if key := _best(trials, records):
                limit = trials.spent + evaluations / 10
                _descend(trials, records.scores[key][1].point, limit, True, records is trials.ratios)
        tidying = evaluations / (8 if thorough else 30)
        found.least_slack = _extreme(trials, trials.slacks, lambda small, large: large - small, tidying)
        found.tightness = _extreme(trials, trials.ratios, _ratio, max(tidying, 40 * trials.cost))
    except Refuted as refutation:
        trials.hunting, trials.sweeping = False, True
        plain = plainest(trials, refutation.trial, lambda trial: trial.ending == Ending.FALSE, 1500 * trials.cost**0.5)
        found.counterexample = Counterexample(_encoded(plain.arguments), seed, draws)
    found.example = _encoded(trials.example.arguments) if trials.example else None
    found.met, found.discarded, found.smallest_mass = (
        len(trials.cases),
        trials.discarded,
        Rational(trials.smallest_mass),
    )
    return found


def hunt_at(lemma: Lemma, arguments: Mapping[str, Any]) -> Hunted:
    """What these decoded arguments alone show: a counterexample, or a tightness."""
    found, (ending, _) = Hunted(), lemma.at(arguments)
    # Only a space can say what it still admits, and a dependent one needs earlier arguments that were admitted.
    if ending not in (Ending.TRUE, Ending.FALSE) or not all(lemma.space(name, arguments) for name in arguments):
        return found
    if ending == Ending.FALSE:
        found.counterexample = Counterexample(_encoded(arguments))
    else:
        trials = Trials(lemma, 0, [arguments])
        route_to_false(trials, trials.at({}).point, True)  # which finds the deciding comparisons
        found.tightness = _extreme(trials, trials.ratios, _ratio, 0)
    return found


def is_moderate(encoded: Any) -> bool:
    """Whether these encoded arguments are few and short fractions, from which the hunt can start."""
    return len(text := str(encoded)) < 2000 and not re.search(r"\d{40}|0{15}|'term':", text)


def _sweep(trials: Trials, evaluations: int) -> bool:
    """From the closest case, and from the first. True if the ratio of the sides is still rising at the edge."""
    key = _best(trials, trials.ratios)
    first = trials.example or trials.at({})
    cost, trials.sweeping = trials.cost, True
    sweep(trials, (trials.ratios.scores[key][1] if key else first).point, evaluations / 4, strides=True)
    if len(trials.lemma.strategies) > 1:
        sweep(trials, first.point, evaluations / 12, strides=False)
    is_rising = False
    if (key := _best(trials, trials.ratios)) and (inner := further_in(trials, trials.ratios.scores[key][1].point)):
        there = [each for each in trials.at(inner).own if (each.turn[0], each.answer) == key]
        slacks = [abs(each.gap) / large for each in there if (large := middle(each.sides(key[1])[1])) > 0]
        is_rising = bool(slacks) and min(slacks) > trials.ratios.scores[key][0] + fmpq(1, 10**4)
    trials.cost, trials.sweeping = cost, False
    return is_rising


def _has_spaces(lemma: Lemma, seed: int) -> bool:
    """Whether the hunt can build every argument itself. Of a dependent strategy, only a try can tell."""
    if not lemma.needs:
        return all(lemma.space(name, {}) for name in lemma.strategies)
    random = Random(seed)
    for _ in range(10):
        with suppress(Unmet, Undecided, ArithmeticError, ValueError), exactly():
            return bool(lemma.build(Tape({}, random)))
    return False


def _held(lemma: Lemma, drawn: Mapping[str, Any]) -> Mapping[str, Any]:
    """The arguments without a space, and those on which their strategies depend."""
    names: set[str] = set()
    for name in reversed(list(drawn)):
        if name in names or not lemma.space(name, drawn):
            names |= {name, *lemma.needs.get(name, ())}
    return {name: value for name, value in drawn.items() if name in names}


def _encoded(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: encode(value) for name, value in arguments.items()}


def _round(trials: Trials, limit: int) -> None:
    random = trials.random
    fresh = [trials.at({})]
    trials.weigh(fresh[0].point)
    fresh += [trials.at({}) for _ in range(24) if trials.spent < limit]
    fresh += [meeting(trials, trial.point) for trial in fresh[:4] if trials.spent < limit]
    for trial in fresh[:12]:
        if trials.spent < limit:
            _pair(trials, trial.point)
    for _ in range(24):
        if trials.spent < limit:
            _vary(trials, (_promising(trials) or random.choice(fresh)).point)
    for _ in range(8):
        if trials.spent < limit:
            _tie(trials, random.choice([_promising(trials), *random.choices(trials.cases or fresh, k=2)]) or fresh[0])
    met = [trial for trial in fresh if trial.ending == Ending.TRUE and trial.own and trial.own[-1].gap]
    for start in (trials.unexplored(), random.choice(met or fresh), trials.unexplored(), _promising(trials)):
        if start and (trials.spent < limit or not trials.deciding):
            _descend(trials, start.point, limit, random.random() < 0.7, random.random() < 0.6)


def _promising(trials: Trials) -> Trial | None:
    """A trial that holds a record, most likely of a deciding comparison."""
    random = trials.random
    unmet = random.random() < (0.2 if trials.cases else 1)
    scores = (trials.unmet if unmet else random.choice([trials.near, trials.relatively_near, trials.ratios])).scores
    keys = [key for key in scores if key in trials.deciding and random.random() < 0.7] or list(scores)
    return scores[random.choice(keys)][1] if keys else None


def _tie(trials: Trials, trial: Trial) -> None:
    """Make one comparison an exact tie, and step to either side of it."""
    random = trials.random
    apart = [each for each in trial.comparisons.values() if each.gap]
    if not apart:
        return
    site = random.choice([apart[-1].turn[0], *dict.fromkeys(each.turn[0] for each in apart)])
    chosen = random.choice([each for each in apart if each.turn[0] == site])
    kept = {each.turn: True for each in trial.own[:-1] if each.relation == "==" and each.answer}
    if tie := tied(trials, trial.point, [*kept, chosen.turn], kept):
        tie = trials.at(tie).point
        for place, index in random.sample(free := cells(tie, "values", "masses", "integer"), min(len(free), 1)):
            step = 1 if tie[place].kind == "integer" else fmpq(1, 10 ** random.randint(6, trials.depth + 6))
            for sign in (1, -1):
                trials.at(setting(tie, place, index, tie[place].numbers[index] + sign * step))


def _vary(trials: Trials, point: Point) -> None:
    """Change a few choices or numbers."""
    random = trials.random
    free = cells(point, "choice", "integer", "values", "masses")
    for place, index in random.sample(free, min(len(free), random.choice([1, 1, 2, 3]))):
        point = setting(point, place, index, _varied(trials, point, place, index))
    if random.random() < 0.3:
        meeting(trials, point)
    else:
        trials.at(point)


def _pair(trials: Trials, point: Point) -> None:
    """Make one argument a copy of another of its kind, but for one number. A jump shows only between neighbours."""
    random, lemma = trials.random, trials.lemma
    kinds = {name: (name not in lemma.needs and lemma.space(name, {})) or name for name in lemma.strategies}
    large = [name for name in kinds if sum(place[0] == name for place in point) > 1]
    if not (pairs := [(a, b) for a, b in permutations(large, 2) if str(kinds[a]) == str(kinds[b])]):
        return
    model, name = random.choice(pairs)
    copied: Point = {(name, *place[1:]): slot for place, slot in point.items() if place[0] == model}
    point = {**{place: slot for place, slot in point.items() if place[0] != name}, **copied}
    for place, index in random.sample(free := cells(copied, "values", "masses", "integer"), min(len(free), 2)):
        trials.at(setting(point, place, index, _varied(trials, point, place, index)))


def _varied(trials: Trials, point: Point, place: Any, index: int) -> Exact:
    random, slot = trials.random, point[place]
    x, luck = slot.numbers[index], random.random()
    if slot.kind == "choice":
        return slot.clipped(x + random.choice([-1, 1])) if luck < 0.6 else any_number(slot, random, 1, False)
    if luck < 0.35:
        return any_number(slot, random, trials.depth, wild=luck < 0.2)
    if luck < 0.5:
        return random.choice([y for other in point.values() if other.kind != "choice" for y in other.numbers])
    if slot.kind == "masses":
        return x * random.choice([fmpq(1, 10), fmpq(1, 2), fmpq(9, 10), fmpq(11, 10), 2, 10])
    width = abs(x) + 1 if slot.low is None or slot.high is None else slot.high - slot.low
    if slot.kind == "integer":
        return x + random.choice([-1, 1]) * rational(float(min(width, 10**300)) ** random.random()).floor()
    return x + random.choice([-1, 1]) * width / random.choice([3, 10, 10, 100, 1000, 10**5])


def _descend(trials: Trials, point: Point, limit: float, direct: bool, relative: bool) -> None:
    trials.weigh(point)
    if not trials.descends or not cells(point, "values", "masses"):
        route_to_false(trials, point, direct)
    elif descended := descend(trials, point, direct, relative, limit):
        end, route = descended
        equations = {
            turn: True
            for turn in route
            if turn in end.comparisons and end.comparisons[turn].relation == "==" and route[turn]
        }
        arrived = all(each.truth == each.answer for each in end.comparisons.values() if each.relation != "==")
        roundings = [rounded(without_slivers(end.point, fmpq(1, 10 ** (n + 1))), n, True) for n in (2, 4, 7, 14)]
        for point in [*roundings, *(rounded(end.point, digits) for digits in (1, 3, 6, 10, 14))]:
            meeting(trials, point, equations)
            if equations and trials.spent > limit and not (arrived or trials.thorough):
                break  # each rounding must solve the equations again


def _ratio(small: Real, large: Real) -> Real | None:
    return small / large if middle(large) > 0 and (small / large).enclosure().is_finite() else None


def _best(trials: Trials, records: Records) -> tuple[Site, bool] | None:
    keys = [key for key in records.scores if key in trials.deciding]
    return min(keys, key=lambda key: records.scores[key][0], default=None)


def _extreme(
    trials: Trials, records: Records, measure: Callable[[Real, Real], Real | None], evaluations: float
) -> Extreme | None:
    """The best record of any deciding comparison, at the plainest arguments that all but match it."""
    if not (key := _best(trials, records)):
        return None
    answer, sign = key[1], -1 if measure is _ratio else 1

    def measured(trial: Trial) -> Real | None:
        there = [each for each in trial.own if (each.turn[0], each.answer) == key and trial.ending == Ending.TRUE]
        values = [value for each in there if (value := measure(*each.sides(answer))) is not None]
        return min(values, key=lambda value: sign * middle(value), default=None)

    record = records.scores[key][1]
    if (first := measured(record)) is None:
        return None
    best = sign * middle(first)

    def keeps(trial: Trial) -> bool:
        """Plainer arguments often do better, as extremes lie in corners. Then they set the standard."""
        nonlocal best
        if (value := measured(trial)) is None:
            return False
        best = min(best, score := sign * middle(value))
        return bool(score <= best + min(abs(best) / 1000, fmpq(1, 10**7)))

    matches = [trial for trial in [record, *trials.cases[-300:]] if keeps(trial)]
    plain = plainest(trials, min(filter(keeps, matches), key=lambda trial: size(trial.point)), keeps, evaluations)
    value = measured(plain)
    return None if value is None else Extreme(value, _encoded(plain.arguments))
