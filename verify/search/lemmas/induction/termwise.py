"""Claims that are linear in sums, and so hold because they do of each term: identities, tangents and chords."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, permutations

from verify.kernel.real import ONE, ZERO, Real, real, total
from verify.search.lemmas.analysis.symbols import (
    derivative,
    solved,
    substituted,
    symbol,
    symbols_of,
    variables_of,
    written,
)
from verify.search.lemmas.induction.claims import Claim, instantiate
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import (
    COUNT,
    Terms,
    by_length,
    combination,
    inner_symbols,
    is_sum,
    mass_beside,
    steps_of,
    with_terms,
)
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, coefficients


def _linear(
    path: ProofPath, multiples: Mapping[int, Real], relation: str, end: Quotient, start: int = 0, size: int = 999
) -> Claim:
    terms = (
        f"({written(path.lift(c), since=size)})*{'_1' if n == COUNT else f'at(x{n}, _1)'}" for n, c in multiples.items()
    )
    return Claim(f"{' + '.join(terms)} {relation} 0", str(start), written(end), True)


def identity(work: Reasoner, number: int, multiples: Mapping[int, Real], size: int) -> Claim | None:
    """That a sum is a combination of others, as far as the shortest of them goes."""
    path = work.path
    ends = [steps_of(path, n) for n in (number, *multiples) if n != COUNT]
    end = next((a for a in ends if all(work.follows(b - a, ">=") for b in ends)), ends[0])
    is_one_loop = [path.applications[n].function for n in multiples if n != COUNT] == [
        path.applications[number].function
    ]
    return None if is_one_loop else _linear(path, {number: -ONE, **multiples}, "==", end, 0, size)


def termwise(work: Reasoner, x: Quotient, relation: str) -> Iterator[Claim]:
    """The tangent of x at the sums' own values, term by term. If x is linear in them, that is x itself."""
    path = work.path
    for group in by_length(work, [n for n in work.states_in(x) if is_sum(path, n)])[::-1]:
        slopes: dict[int, Real] = {n: derivative(x, n) for n in group}
        rest = path.lift(x - total(slope * symbol(path, n) for n, slope in slopes.items()))
        end, start = steps_of(path, group[0]), int(relation == "<")
        masses = masses_of(work, group)[:2]
        extras: list[dict[int, Real]] = [{mass: rest} for mass in masses if rest.raw]
        extras += [{COUNT: rest * end.power(-1)} if rest.raw else {}] * (not extras)
        extras += [{a: rest + 1, b: -ONE} for a, b in permutations(masses, 2) if not rest.raw]
        if symbols_of(end) & set(variables_of(path, rest)):  # the second law may be the uniform one
            extras += [{mass: rest + c, COUNT: -c * end.power(-1)} for mass in masses for c in (1, -1)]
        for extra in extras:
            multiples = slopes | {n: slopes.get(n, ZERO) + c for n, c in extra.items()}
            is_average = COUNT in extra and not symbols_of(end).isdisjoint(symbols_of(path.lift(extra[COUNT]).below))
            yield _linear(path, multiples, relation, end, start)._replace(is_average=is_average)


def isolated(work: Reasoner, x: Quotient, relation: str) -> Iterator[Claim]:
    """A goal that bounds a function of one sum bounds that sum. Other sums in the bound give way to its tangent."""
    path, size = work.path, work.path.size

    def tangent(number: int, others: Sequence[int]) -> tuple[str, str] | None:
        """Its value where the other sums are 0, and the rest of it."""
        if (bound := solved(x, number)) is None:
            return None
        slopes = {n: derivative(bound, n) for n in others}
        level = path.lift(bound - total(slope * symbol(path, n) for n, slope in slopes.items()))
        return written(level, since=size), "".join(
            f" - ({written(slope, since=size)})*at(x{n}, _1)" for n, slope in slopes.items()
        )

    for group in by_length(work, [n for n in work.states_in(x) if is_sum(path, n)]):
        for number in group:
            others, end = [n for n in group if n != number], steps_of(path, number)
            with work.scalar([n for n, (p, _) in enumerate(path.constraints) if p != x.raw and p != -x.raw]):
                signs = work.samples().signs(derivative(x, number))
                options = dict.fromkeys([(), tuple(others)])
                bounds = [work.foresee(partial(tangent, number, each), hopeful=True) for each in options]
            for level, rest in filter(None, bounds if len(signs) == 1 else ()):
                for share in (*(f"at(x{mass}, _1)" for mass in masses_of(work, [number])[:1]), f"_1/({written(end)})"):
                    text = f"{min(signs)}*(at(x{number}, _1) - ({level})*{share}{rest}) {relation} 0"
                    yield Claim(text, str(int(relation == "<")), written(end), True)


def masses_of(work: Reasoner, sums: Sequence[int]) -> list[int]:
    """Those by whose terms the terms of these sums are weighted."""
    masses = mass_beside(work.path, sums)[:6]

    def read(terms: Terms) -> list[int]:
        return [
            m for m in masses if any(symbols_of(terms.of[m]) <= set(variables_of(work.path, terms.of[n])) for n in sums)
        ]

    return (with_terms(work, [*masses, *(n for n in sums if n not in masses)], read) or []) if masses else []


def cauchy_schwarz(work: Reasoner, sums: Sequence[int], wanted: Collection[int]) -> Iterator[Claim]:
    """Where the terms have c^2 <= a b, the sum of a - 2 t c + t^2 b is not negative, for any t."""
    path, end = work.path, steps_of(work.path, sums[0])

    def read(terms: Terms) -> list[tuple[int, int, int]]:
        with work.scalar(
            [n for n, (p, _) in enumerate(path.constraints) if max(symbols_of(p), default=0) >= terms.size]
        ):
            samples = work.samples()
        positive = [n for n, x in terms.of.items() if samples.signs(x) == {1}]
        triples = [
            (a, b, c) for a, b in combinations(positive, 2) for c in terms.of if c not in (a, b, COUNT) and c in wanted
        ]
        return [
            (a, b, c) for a, b, c in triples if 1 not in samples.signs(terms.of[c] ** 2 - terms.of[a] * terms.of[b])
        ]

    for b, a, c in with_terms(work, sums, read) or ():
        first, second, mixed = (end if n == COUNT else symbol(path, n) for n in (a, b, c))
        for t in (mixed * second.power(-1), (first + 1) * path.lift(2 * mixed).power(-1)):
            yield _linear(path, {a: -ONE, c: 2 * t, b: -t * t}, "<=", end)


def ranges(work: Reasoner, sums: Sequence[int]) -> Iterator[Claim]:
    path, masses = work.path, mass_beside(work.path, sums)
    unit = masses[0] if masses else COUNT

    def read(terms: Terms) -> dict[int, list[Quotient]]:
        values = {n: path.lift(x * terms.of[unit].power(-1)) for n, x in terms.of.items()}
        return {n: _ends(path, path.number_of(x), terms.size) for n, x in values.items() if x.raw in SYMBOLS}

    def bounded(terms: Terms) -> dict[int, list[Quotient]] | None:
        return work.probe(
            partial(instantiate, work, steps_of(path, sums[0]), terms.at, *terms.of.values()), lambda _: read(terms)
        )

    ends = with_terms(work, sums, bounded) or {}
    for number in (n for n in sums if n not in masses):
        for end in ends.get(number, [ZERO]):
            for sign in (ONE, -ONE):
                yield _linear(path, {number: sign, unit: -sign * end}, "<=", steps_of(path, number))


def _ends(path: ProofPath, z: int, size: int) -> list[Quotient]:
    """The bounds that constraints give to an entry."""
    inner = inner_symbols(path, size)
    given = (coefficients(p, z) for p, _ in path.constraints if symbols_of(p) & inner == {z})
    return [Quotient(path, -parts[0], parts[1]) for parts in given if len(parts) == 2]


def interpolants(work: Reasoner, number: int, others: Sequence[int]) -> list[Claim]:
    """A chord, a tangent or a parabola on one side of a sum's term, where other sums give its integral."""
    path, end = work.path, steps_of(work.path, number)

    def bounded(terms: Terms) -> list[Claim]:
        if (z := _curved_in(path, terms.of[number], terms.size)) is None:
            return []
        known = partial(instantiate, work, end, terms.at, *terms.of.values())
        return work.probe(known, lambda _: _fitted(work, number, terms, z)) or []

    return with_terms(work, [*others, number], bounded) or []


def _curved_in(path: ProofPath, term: Quotient, size: int) -> int | None:
    """The one entry in which a term is no parabola."""
    inner = inner_symbols(path, size)
    curved = {
        n for k in symbols_of(term) & inner & path.definitions.keys() for n in variables_of(path, symbol(path, k).raw)
    }
    curved |= {n for n in symbols_of(term) if term.raw.degrees()[n] > 2 or term.below.degrees()[n] > 0}
    points = curved & inner & path.applications.keys() - path.definitions.keys()
    return points.pop() if len(points) == 1 else None


def _fitted(work: Reasoner, number: int, terms: Terms, z: int) -> list[Claim]:
    path = work.path
    variable, basis = symbol(path, z), {n: x for n, x in terms.of.items() if n != number}
    ends = _ends(path, z, terms.size)
    weight = path.lift(next((x for n, x in basis.items() if n in mass_beside(path, [number])), ONE))
    sums = combination(path.lift(weight * variable), basis, terms.size) or {}
    size = ONE if symbols_of(weight) else steps_of(path, number)
    centres = [
        path.lift(ZERO),
        *(
            [path.lift(total(c * symbol(path, n) for n, c in sums.items()) * size.power(-1))]
            if sums and COUNT not in sums
            else []
        ),
    ]
    if not path.lift(centres[-1]).raw.subs(work.constants()):
        del centres[1:]
    nodes: list[tuple[Quotient, ...]] = [*permutations(ends[:4], 2)]
    nodes = [pair for pair in nodes if pair[0].key < pair[1].key]
    nodes += [(c, c, e) for c in centres for e in ends[:4] if e.key != c.key] + [(c, c) for c in centres]
    with work.scalar([n for n in range(len(path.constraints)) if not work.states_in(path.constraints[n].polynomial)]):
        found = [work.foresee(partial(_through, work, number, terms, z, each), hopeful=True) for each in nodes]
    return [claim for claim in found if claim]


def _through(work: Reasoner, number: int, terms: Terms, z: int, nodes: Sequence[Quotient]) -> Claim | None:
    """By Newton's divided differences. A node that is repeated is touched."""
    path, term = work.path, terms.of[number]
    variable, first = symbol(path, z), substituted(term, z, nodes[0])

    def slope_to(node: Quotient) -> Real:
        if node.key == nodes[0].key:
            return substituted(derivative(term, z), z, node)
        return (substituted(term, z, node) - first) * path.lift(node - nodes[0]).power(-1)

    curve = first + slope_to(nodes[1]) * (variable - nodes[0])
    for last in nodes[2:]:
        curve += (
            (slope_to(last) - slope_to(nodes[1]))
            * path.lift(last - nodes[1]).power(-1)
            * (variable - nodes[0])
            * (variable - nodes[1])
        )
    multiples = combination(path.lift(curve), {n: x for n, x in terms.of.items() if n != number}, terms.size)
    if multiples is None or len(signs := work.samples().signs(curve - term)) != 1:
        return None
    sign = real(signs.pop())
    return _linear(
        path,
        {number: sign, **{n: -sign * c for n, c in multiples.items()}},
        "<=",
        steps_of(path, number),
        0,
        terms.size,
    )
