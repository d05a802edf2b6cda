"""Where to use what holds at every step of a loop, and which symbols are equal or are a loop's start."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

from verify.kernel.real import ZERO
from verify.search.lemmas.analysis.symbols import support, symbols_of, variables_of, written
from verify.search.lemmas.induction import kinds
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import Terms, is_sum, steps_of, with_terms
from verify.search.lemmas.induction.triggers import entries_among, entries_inside, is_trigger, matches, patterns_of
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, read_polynomial
from verify.theories.lemmas.unlisted.loops import Loop

SHORT = 4
"""A loop of at most so many steps is unfolded."""
_CAPTURED = re.compile(r"\('number', '([^']*)'\)")


class Instance(NamedTuple):
    step: str
    room: Quotient | None
    """A number that must first be shown positive, if the index may be just outside the loop."""


def equalities(work: Reasoner, *others: Quotient) -> Iterator[str]:
    """Among the symbols of the constraints, and of these other numbers."""
    path, done = work.path, work.notes.get("done", frozenset())
    applications = {n: path.applications[n] for n in _present(path, *others)}
    for number, (_, arguments, loop, *_) in applications.items():
        if loop and (step := f"unfold(x{number})") not in done:
            is_fixed = all(work.knows(SYMBOLS[n], "==") for n in symbols_of(arguments[0]))
            is_short = work.follows(arguments[0] - SHORT * is_fixed, "<=")
            is_new = number not in work.notes.get("earlier", ())
            if is_short or (kinds.says_something(loop) and not loop.invariant and is_new):
                yield step
    for (a, ours), (b, theirs) in combinations(applications.items(), 2):
        if ours.function == theirs.function and (step := f"same(x{a}, x{b})") not in done:
            gaps = [path.lift(x - y) for x, y in zip(ours.arguments, theirs.arguments, strict=True)]
            if all(map(work.is_zero, gaps)):
                yield step
            elif ours.loop and gaps[0].raw in (1, -1):
                yield from {f"unfold(x{a if gaps[0].raw == 1 else b})"} - done


def _present(path: ProofPath, *others: Quotient) -> list[int]:
    """The applications in the constraints and in these numbers, and those in their arguments."""
    given = (*(polynomial for polynomial, _ in path.constraints), *others)
    found = {n for x in given for n in variables_of(path, x)}
    for number in sorted(path.applications, reverse=True):
        if number in found:
            found.update(n for x in path.applications[number].arguments for n in variables_of(path, x))
    return sorted(found & path.applications.keys())


def instances(work: Reasoner, *others: Quotient) -> Iterator[Instance]:
    """Of what holds at every step, at the indices that matter to the constraints and to these other numbers."""
    path, done, limit = work.path, work.notes.get("done", frozenset()), work.notes.get("fresh", work.path.size)
    runs = [(run, loop, steps) for run, (loop, steps) in enumerate(path.runs.values()) if kinds.says_something(loop)]
    if not runs:
        return
    read = (n for n, each in path.applications.items() if n < work.origin and not each.loop)
    present, indices = sorted({*_present(path, *others), *read}), _indices(path, limit)
    named = {str(x.raw) for x in indices}
    old, new = (list(entries_among(work, (n for n in present if (n < limit) == is_old))) for is_old in (True, False))
    if work.last_run and work.last_run[0].words.startswith("any("):  # that it found nothing may be all the goal says
        old += entries_inside(work, *work.last_run)
    for run, loop, steps in reversed(runs):
        is_matched = kinds.best_of(loop.step) is None and not kinds.builds_up(loop)
        if triggers := list(filter(is_trigger, patterns_of(work, loop, steps) if is_matched else ())):
            before, since = ([matches(work, triggers, entry) for entry in each] for each in (old, new))
            # An entry that an instance has brought may call for another, but at no new index, or there is no end.
            allowed = named.union(*(each.values() for each in before))
            scores = Counter(x for _, x in dict.fromkeys(pair for each in (*before, *since) for pair in each.items()))
            placed = {x: each for x in scores if x in allowed for each in _at(work, run, steps, x, indices)}
            # Each entry calls for the instance that has the most in common with the branch.
            options = ([x for x in each.values() if x in placed] for each in (*before, *since))
            best = {x for each in options for x in each if scores[x] == max(map(scores.__getitem__, each))}
            yield from (each for x, each in placed.items() if x in best and each.step not in done)
        elif _is_wanted(work, loop):
            yield from _without_triggers(work, run, loop, steps, indices)


def _at(work: Reasoner, run: int, steps: Quotient, text: str, indices: list[Quotient]) -> Iterator[Instance]:
    """The instance at this index, unless that may be far outside the loop."""
    path = work.path
    index: Quotient | None = Quotient(path, read_polynomial(text))
    if index is not None and not path.is_whole(index):
        index = next((x for x in indices if work.is_zero(path.lift(x - index))), None)
    if index is not None:
        rooms = [path.lift(room) for room in (index + 1, steps - index) if not work.follows(room, ">")]
        if len(rooms) < 2 and all(work.follows(room, ">=") and not work.follows(room, "<=") for room in rooms):
            yield Instance(f"step({run}, {written(index)})", rooms[0] if rooms else None)


def _without_triggers(
    work: Reasoner, run: int, loop: Loop, steps: Quotient, indices: list[Quotient]
) -> Iterator[Instance]:
    """An invariant matters at the last step. Other instances are tried out, to see whether they say anything."""
    path, done = work.path, work.notes.get("done", frozenset())
    is_failing = any(n in path.applications and path.applications[n].function[0] == "first" for n in symbols_of(steps))
    last = [path.lift(steps - 1)] * bool(symbols_of(steps) and (loop.start is not None or is_failing))
    if kinds.builds_up(loop):
        found = (each for index in last for each in _at(work, run, steps, str(index.raw), []))
        yield from (each for each in found if each.step not in done)
        return
    for index in (*indices, *[path.lift(ZERO)] * loop.words.startswith("any("), *last):
        step = f"step({run}, {written(index)})"
        is_open = step not in done and ("useless", step, path.size) not in work.notes
        if is_open and work.follows(index, ">=") and work.follows(steps - index, ">"):
            if index.key == work.notes.get("index") or _is_useful(work, step, index):
                yield Instance(step, None)
            else:
                work.notes["useless", step, path.size] = True


def last_steps(work: Reasoner, kind: Callable[[Loop], bool]) -> Iterator[Instance]:
    """Of the loops of this kind."""
    for run, (loop, steps) in enumerate(work.path.runs.values()):
        if kind(loop) and symbols_of(steps):
            found = _at(work, run, steps, str(steps.raw - 1), [])
            yield from (each for each in found if each.step not in work.notes.get("done", ()))


def inner_constants(work: Reasoner) -> Iterator[str]:
    """A term may hold a sum that does not depend on its index, such as a mean. Running one step gives it a symbol."""
    path, size = work.path, work.path.size

    def read(terms: Terms) -> bool:
        new = [n for n in range(size, path.size) if is_sum(path, n)]
        return any(max(depends_on(path, n), default=0) < size for n in new)

    for number in (n for n in list(path.applications) if is_sum(path, n) and ("looked into", n) not in work.notes):
        work.notes["looked into", number] = True
        loop, steps = path.applications[number].loop, steps_of(path, number)
        if (
            (loop.key, steps.key) in path.runs
            and work.follows(steps, ">")
            and with_terms(work, [number], read, simplify=False)
        ):
            yield f"step({list(path.runs).index((loop.key, steps.key))}, 0)"


def depends_on(path: ProofPath, number: int) -> set[int]:
    """The symbols in its arguments, and in what its function refers to."""
    function, arguments, *_ = path.applications[number]
    given = " ".join([*(x.key for x in arguments), *_CAPTURED.findall(repr(function))])
    return {int(n) for n in re.findall(r"x(\d+)", given)}


def _indices(path: ProofPath, limit: int) -> list[Quotient]:
    """The indices that loops have named, and among the first symbols the arguments of unknown functions."""
    named = sorted(path.wholes & path.applications.keys())
    found = [Quotient(path, SYMBOLS[n]) for n in named if n < limit or path.applications[n].function[0] == "first"]
    found += [x for n, each in path.applications.items() if n < limit and n not in path.wholes for x in each.arguments]
    found += [Quotient(path, SYMBOLS[n]) for n in sorted(path.wholes) if n < limit]
    return list({x.key: x for x in found[::-1] if path.is_whole(x)}.values())


def _is_useful(work: Reasoner, step: str, index: Quotient) -> bool:
    """Whether the instance speaks of what is there already."""
    path, size, count, own = work.path, work.path.size, len(work.path.constraints), symbols_of(index)
    at_extreme = any(n in path.applications and path.applications[n].function[0] in ("max", "min") for n in own)

    def is_at_index(number: int) -> bool:
        return bool(own & depends_on(path, number)) if own else not depends_on(path, number)

    def read(_: object) -> bool:
        symbols = {n for polynomial, _ in path.constraints[count:] for n in variables_of(path, polynomial)}
        old = {n for n in symbols - path.wholes if n < size and n in path.applications}
        is_close = any(map(is_at_index, old)) or (at_extreme and bool(old) and max(path.wholes) < size)
        return bool(symbols - path.wholes) and (is_close or not (symbols - path.wholes) & path.applications.keys())

    return bool(work.probe(partial(infer, path, step), read, True))


def _is_wanted(work: Reasoner, loop: Loop) -> bool:
    """That a maximum is at least each item helps only a goal that needs it to be large."""
    path, best = work.path, kinds.best_of(loop.step)
    if best is None or not (symbols := symbols_of(best) & path.applications.keys() - path.wholes):
        return True
    if any(symbols & symbols_of(p) for p, relation in path.constraints if relation == "==" and len(p) > 2):
        return True
    for goal in (path.constraints[n].polynomial for n in work.goals()):
        for number in symbols & set(variables_of(path, goal)):
            is_inside = number in support(path, symbols_of(goal) - {number})
            if is_inside or not work.knows(goal.derivative(number) * best.raw.derivative(number), ">="):
                return True
    return False
