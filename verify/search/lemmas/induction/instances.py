"""Where to use what holds at every step of a loop, and which symbols are equal or are a loop's start."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import combinations

from verify.kernel.real import ZERO
from verify.kernel.terms.evaluation import Closure
from verify.kernel.terms.term import subterms
from verify.search.lemmas.analysis.symbols import support, symbols_of, variables_of, written
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import Terms, is_sum, steps_of, with_terms
from verify.theories.lemmas.inferences import infer
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS
from verify.theories.lemmas.unlisted.loops import Loop

SHORT = 4
"""A loop of at most so many steps is unfolded."""
_OFFSET = re.compile(r"[-+] 1\b[\]),]")
_CAPTURED = re.compile(r"\('number', '([^']*)'\)")


def says_something(loop: Loop) -> bool:
    """Whether a step that ends normally tells more than that it is defined."""
    is_quantifier = loop.words.startswith(("all(", "any(", "max(", "min("))
    return is_quantifier or (not loop.words.startswith(("sum(", "prod(")) and _asserts(loop.step))


def _asserts(step: object) -> bool:
    if isinstance(step, Closure):
        return any(type(part) is tuple and part[:1] in (("assert",), ("assume",)) for part in subterms(step.body))
    return isinstance(step, partial) and any(map(_asserts, step.args))


def equalities(work: Reasoner) -> Iterator[str]:
    path, done = work.path, work.notes.get("done", frozenset())
    present = {n for polynomial, _ in path.constraints for n in variables_of(path, polynomial)}
    applications = {n: each for n, each in path.applications.items() if n in present}
    for number, (_, arguments, loop, *_) in applications.items():
        if loop and (step := f"unfold(x{number})") not in done:
            is_short = work.follows(arguments[0] - SHORT * (not symbols_of(arguments[0])), "<=")
            if is_short or (
                says_something(loop) and not loop.invariant and number not in work.notes.get("earlier", ())
            ):
                yield step
    for (a, ours), (b, theirs) in combinations(applications.items(), 2):
        if ours.function == theirs.function and (step := f"same(x{a}, x{b})") not in done:
            gaps = [path.lift(x - y) for x, y in zip(ours.arguments, theirs.arguments, strict=True)]
            if all(not gap.raw or (symbols_of(gap) and work.follows(gap, "==")) for gap in gaps) or (
                ours.loop
                and gaps[0].raw in (1, -1)
                and (step := f"unfold(x{a if gaps[0].raw == 1 else b})") not in done
            ):
                yield step


def instances(work: Reasoner) -> Iterator[str]:
    """Of what holds at every step, at the indices that plainly are steps."""
    path, done = work.path, work.notes.get("done", frozenset())
    indices = _indices(path, work.notes.get("fresh", path.size))
    for run, (loop, steps) in reversed(list(enumerate(path.runs.values()))):
        last = [path.lift(steps - 1)] if _has_a_last_step(path, loop, steps) else []
        earlier = [path.lift(x - 1) for x in indices] if _has_offsets(path) else []
        first = [path.lift(ZERO)] * loop.words.startswith("any(")
        for index in (
            (last if loop.invariant else (*indices, *earlier, *first, *last))
            if says_something(loop) and _is_wanted(work, loop)
            else ()
        ):
            step = f"step({run}, {written(index)})"
            if step in done or ("useless", step, path.size) in work.notes:
                continue
            if work.follows(index, ">=") and work.follows(steps - index, ">"):
                if _is_useful(work, loop, step, index):
                    yield step
                else:
                    work.notes["useless", step, path.size] = True


def _has_a_last_step(path: ProofPath, loop: Loop, steps: Quotient) -> bool:
    """Whether the last step matters most: it made the state, or it comes just before the first that fails."""
    is_failing = any(n in path.applications and path.applications[n].function[0] == "first" for n in symbols_of(steps))
    return bool(symbols_of(steps)) and (loop.start is not None or is_failing)


def unstarted(work: Reasoner) -> Quotient | None:
    """The number of steps of a loop whose last step would help, if that may be 0."""
    for loop, steps in reversed(work.path.runs.values()):
        is_wanted = says_something(loop) and _has_a_last_step(work.path, loop, steps)
        indexes = _has_offsets(work.path)
        if is_wanted and (loop.invariant or indexes) and not (work.follows(steps, ">") or work.follows(steps, "<=")):
            return steps
    return None


def _has_offsets(path: ProofPath) -> bool:
    """Whether some hypothesis relates an entry to the next."""
    return any(says_something(loop) and _OFFSET.search(loop.words.split(" for ")[0]) for loop, _ in path.runs.values())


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
    """The arguments of unknown functions, and the indices that loops have named, among the first symbols."""
    found = [Quotient(path, SYMBOLS[n]) for n in sorted(path.wholes & path.applications.keys()) if n < limit]
    found += [x for n, each in path.applications.items() if n < limit and n not in path.wholes for x in each.arguments]
    found += [Quotient(path, SYMBOLS[n]) for n in sorted(path.wholes) if n < limit]
    return list({x.key: x for x in found[::-1] if path.is_whole(x)}.values())


def _is_useful(work: Reasoner, loop: Loop, step: str, index: Quotient) -> bool:
    """Whether the instance speaks of what is there already."""
    path, size, count, own = work.path, work.path.size, len(work.path.constraints), symbols_of(index)
    at_extreme = any(n in path.applications and path.applications[n].function[0] in ("max", "min") for n in own)
    runs = len(path.runs)

    def is_at_index(number: int) -> bool:
        return bool(own & depends_on(path, number)) if own else not depends_on(path, number)

    def read(_: object) -> bool:
        symbols = {n for polynomial, _ in path.constraints[count:] for n in variables_of(path, polynomial)}
        old = {n for n in symbols - path.wholes if n < size and n in path.applications}
        if not old and any(says_something(each) for each, _ in list(path.runs.values())[runs:]):
            return _best_of(loop.step) is None and any(
                is_at_index(n) for n in path.applications if n < size and n not in path.wholes
            )
        is_close = any(map(is_at_index, old)) or (at_extreme and bool(old) and max(path.wholes) < size)
        return bool(symbols - path.wholes) and (is_close or not (symbols - path.wholes) & path.applications.keys())

    at_failure = bool(own) and all(n in path.applications and path.applications[n].function[0] == "first" for n in own)
    is_sure = (
        (at_failure and _has_offsets(path) and _best_of(loop.step) is None)
        or index.key == work.notes.get("index")
        or loop.invariant is not None
    )
    return is_sure or bool(work.probe(partial(infer, path, step), read, True))


def _is_wanted(work: Reasoner, loop: Loop) -> bool:
    """That a maximum is at least each item helps only a goal that needs it to be large."""
    path, best = work.path, _best_of(loop.step)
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


def _best_of(step: object) -> Quotient | None:
    """The maximum that a loop compares its items with, or minus the minimum."""
    match step.args if isinstance(step, partial) else ():
        case ("max" | "min" as name, _, Quotient() as best):
            return best if name == "max" else best.path.lift(-best)
        case given:
            return next((found for each in given if (found := _best_of(each)) is not None), None)
