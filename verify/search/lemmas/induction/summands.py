"""The terms of sums at one index, and the linear relations between them."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import islice, permutations
from typing import Any, NamedTuple, TypeVar

from verify.kernel.real import ONE, RELATIONS, ZERO, Real, total
from verify.search.lemmas.analysis.symbols import depending, grouped, support, symbols_of, with_values
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS
from verify.theories.lemmas.unlisted.loops import surely

T = TypeVar("T")
COUNT = -1
"""Stands for the sum of ones."""
MAX_SUMS = 10
MAX_CASES = 3
"""Of the terms at one index, so many are looked at. A relation between them must hold in twice as many."""


class Terms(NamedTuple):
    """Symbols from `size` on belong to the index. They last only as long as the probe."""

    of: dict[int, Quotient]
    at: Quotient
    """The index."""
    size: int


def is_sum(path: ProofPath, number: int) -> bool:
    return number in path.applications and getattr(path.applications[number].loop, "words", "").startswith("sum(")


def steps_of(path: ProofPath, number: int) -> Quotient:
    return path.applications[number].arguments[0]


def sums_beside(path: ProofPath, sums: Sequence[int]) -> list[int]:
    """These, and the others of the same lengths."""
    lengths = {steps_of(path, n).key for n in sums}
    others = [n for n in path.applications if n not in sums and is_sum(path, n) and steps_of(path, n).key in lengths]
    return sorted([*sums, *others[-MAX_SUMS:]])


def mass_beside(path: ProofPath, sums: Sequence[int]) -> list[int]:
    """The sums of the same lengths that are known to be 1, the newest first."""
    return [n for n in sums_beside(path, sums) if path.all_known(SYMBOLS[n] - 1) == RELATIONS["=="]][::-1]


def an_index(path: ProofPath, lengths: Sequence[Quotient]) -> Quotient:
    k = path.fresh(path.lose_example, "an index")
    path.wholes.add(path.size - 1)
    for room in (k, *(length - 1 - k for length in lengths)):
        path.know(room, ">=")
    return k


def with_terms(work: Reasoner, sums: Sequence[int], read: Callable[[Terms], T], simplify: bool = True) -> T | None:
    """In the first of their cases. Sums inside the terms are written by the fewest of them."""
    return next(iter(in_each_case(work, sums, read, simplify, 1)), None)


def in_each_case(work: Reasoner, sums: Sequence[int], read: Callable[[Terms], T], simplify: bool, most: int) -> list[T]:
    path, size = work.path, work.path.size

    def at_an_index() -> Terms:
        k, found = an_index(path, [steps_of(path, n) for n in sums]), {COUNT: path.lift(ONE)}
        for number in sums:
            found[number] = path.lift(surely(path, path.applications[number].loop.step, ZERO, k))
        values = _plain_values(work, size) if simplify else {}
        return Terms({n: path.lift(with_values(x, values)) for n, x in found.items()} if values else found, k, size)

    def simplified(terms: Terms) -> T:
        inner = sorted({n for x in terms.of.values() for n in symbols_of(x) if n >= size and is_sum(path, n)})
        values: dict[int, Real] = {}
        for group in by_length(work, inner):
            masses = mass_beside(path, group)
            ordered = [*masses, *(n for n in group if n not in masses)]
            for number, multiples, end in relations(work, ordered, lambda *found: found):
                if any(n >= end for c in multiples.values() for n in symbols_of(path.lift(c))):
                    continue
                known = {n: ONE if n in masses else Quotient(path, SYMBOLS[n]) for n in multiples if n != COUNT}
                values[number] = total(c * known.get(n, steps_of(path, number)) for n, c in multiples.items())
        return read(terms._replace(of={n: path.lift(with_values(x, values)) for n, x in terms.of.items()}))

    work.budget.spend(300 * len(sums))
    return work.probes(at_an_index, simplified if simplify else read, most) or []


def _plain_values(work: Reasoner, size: int) -> dict[int, Real]:
    """Of the new applications: a sum of no term or one, a sum that is another and a term, and equal entries."""
    path, values = work.path, dict[int, Real]()
    for number in [n for n in path.applications if n >= size and is_sum(path, n)]:
        if work.knows(steps_of(path, number) - 1, "=="):
            values[number] = path.applications[number].loop.replayed(steps_of(path, number))
    new = [(n, each) for n, each in path.applications.items() if n >= size]
    for (n, ours), (k, theirs) in permutations(new, 2):
        if ours.function == theirs.function and n not in values:
            gaps = [path.lift(x - y) for x, y in zip(ours.arguments, theirs.arguments, strict=True)]
            if is_sum(path, n) and gaps[0].raw == 1:
                values[n] = ours.loop.replayed(steps_of(path, n))
            elif k < n and all(work.knows(gap, "==") for gap in gaps):
                values[n] = Quotient(path, SYMBOLS[k])
    empty = {n: ZERO for n, _ in new if is_sum(path, n) and work.knows(steps_of(path, n), "==")}
    return {n: with_values(path.lift(x), empty) for n, x in values.items()} | empty


def sign_of_terms(work: Reasoner, number: int) -> str | None:
    """The relation to 0 that the factors of a sum's terms plainly give them."""

    def read(terms: Terms) -> set[str]:
        return {relation for relation in (">", ">=", "<", "<=") if work.knows(terms.of[number], relation)}

    cases = in_each_case(work, [number], read, False, MAX_CASES)
    return min(set.intersection(*cases) if cases else (), key=lambda each: (len(each), each), default=None)


def by_length(work: Reasoner, sums: Sequence[int], nested: bool = False) -> list[list[int]]:
    """Those of equal lengths together. With `nested`, also those of which one is plainly the longer."""
    groups: list[list[int]] = []
    for number in sums:
        for group in groups:
            gap = work.path.lift(steps_of(work.path, number) - steps_of(work.path, group[0]))
            signs = [work.follows(gap, ">="), work.follows(gap, "<=")] if gap.raw else [True]
            if all(signs) or (nested and any(signs)):
                group.append(number)
                break
        else:
            groups.append([number])
    return groups


def relations(work: Reasoner, sums: Sequence[int], make: Callable[[int, dict[int, Real], int], T]) -> list[T]:
    """For each sum whose terms are a combination of simpler ones: `make(sum, multiples, the first passing symbol)`."""

    def read(terms: Terms) -> dict[object, T]:
        basis, found, order = {COUNT: terms.of[COUNT]}, dict[object, T](), list(terms.of).index
        earlier: list[int] = []
        for number in sorted(terms.of.keys() - {COUNT}, key=lambda n: (terms.of[n].raw.total_degree(), order(n))):
            twins = [n for n in earlier if terms.of[n].key == terms.of[number].key][:1]
            earlier.append(number)
            same: dict[int, Real] = dict.fromkeys(twins, ONE)
            multiples = same or combination(terms.of[number], basis, terms.size)
            if multiples is None:
                basis[number] = terms.of[number]
            else:
                key = number, *((n, work.path.lift(c).key) for n, c in multiples.items())
                found[key] = make(number, multiples, terms.size)
        return found

    first, *others = in_each_case(work, list(islice(sums, MAX_SUMS)), read, True, 2 * MAX_CASES) or [{}]
    return [found for key, found in first.items() if all(key in other for other in others)]


def inner_symbols(path: ProofPath, size: int) -> set[int]:
    """Those that depend on the index of a probe."""
    return depending(path, *(n for n in range(size, path.size) if n not in path.definitions))


def combination(target: Quotient, basis: dict[int, Quotient], size: int) -> dict[int, Real] | None:
    """The multiples of the basis that add up to the target, none of which depends on the index."""
    path, given = target.path, [*basis.values(), target]
    inner = sorted(inner_symbols(path, size) & support(path, (n for x in given for n in symbols_of(x))))
    common = reduce(lambda a, b: a * b / a.gcd(b), (x.below for x in given))
    columns = [{str(m): Quotient(path, c) for m, c in grouped(x.raw * (common / x.below), inner)} for x in given]
    zero = path.lift(ZERO)
    rows: list[Any] = [
        [column.get(key, zero) for column in columns] for key in dict.fromkeys(k for c in columns for k in c)
    ]
    pivots: dict[int, list[Quotient]] = {}
    for place, number in enumerate(basis):
        if (row := next((row for row in rows if row[place].raw), None)) is not None:
            rows = [each for each in rows if each is not row]
            scaled = [path.lift(x * row[place].power(-1)) for x in row]
            for other in (*rows, *pivots.values()):
                other[:] = [path.lift(x - other[place] * y) for x, y in zip(other, scaled, strict=True)]
            pivots[number] = scaled
    return None if any(row[-1].raw for row in rows) else {n: row[-1] for n, row in pivots.items() if row[-1].raw}
