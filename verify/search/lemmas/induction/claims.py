"""Claims about the first k steps of loops, from which a goal would follow."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, permutations
from typing import NamedTuple

from verify.kernel.formula import parse_one
from verify.kernel.real import ONE, ZERO, Real, real, total
from verify.search.lemmas.analysis.symbols import (
    depending,
    derivative,
    solved,
    substituted,
    support,
    symbol,
    symbols_of,
    variables_of,
    written,
)
from verify.search.lemmas.induction.instances import depends_on, equalities, instances
from verify.search.lemmas.induction.integers import floors
from verify.search.lemmas.induction.kinds import best_of
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import (
    COUNT,
    Terms,
    an_index,
    by_length,
    combination,
    inner_symbols,
    is_sum,
    mass_beside,
    steps_of,
    with_terms,
)
from verify.theories.lemmas.inferences import infer, value
from verify.theories.lemmas.path import Application, ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS, Constraint, coefficients, factors

MAX_KNOWN = 10
"""So many instances of hypotheses go into judging a claim."""
FIRST_STEPS = 6
"""An induction starts at the least length that the hypotheses allow, up to this."""


class Claim(NamedTuple):
    """A condition on _1, to be shown from `start` to `end`."""

    text: str
    start: str
    end: str
    is_termwise: bool = False
    """Whether it is meant to hold because it does of each term."""
    is_average: bool = False
    """Whether it gives each term an equal share of a bound that is no multiple of their number. Few are true."""

    def __str__(self) -> str:
        return f"induction({self.text}, {self.start}, {self.end})"


def spelt(x: Quotient, names: Mapping[int, str]) -> str:
    """With these formulas in place of some symbols, also inside the definitions of others."""
    text = written(x, *names)
    return re.sub(r"_(\d+)", lambda found: list(names.values())[int(found[1]) - 1], text)


def least_of(work: Reasoner, steps: Quotient) -> int:
    return next((n for n in range(FIRST_STEPS) if not work.follows(steps - n, ">")), FIRST_STEPS)


def _at(path: ProofPath, number: int, end: Quotient) -> str:
    gap = path.lift(steps_of(path, number) - end)
    return f"at(x{number}, _1{f' + ({gap.raw})' if gap.raw and not symbols_of(gap) else ''})"


def is_plausible(work: Reasoner, claim: Claim) -> bool:
    """False if samples show that a termwise claim fails for a term."""
    path, size, (_, left, relation, _) = work.path, work.path.size, parse_one(claim.text)

    def one_term() -> Quotient | None:
        k = an_index(path, [end := path.lift(value(path, parse_one(claim.end)))])
        term = value(path, left, k + 1, is_replayed=True) - value(path, left, k)
        return path.lift(term) if instantiate(work, end, k, path.lift(term)) or claim.is_average else None

    def read(term: Quotient | None) -> bool:
        if term is None:
            return True
        inside = {k for n in variables_of(path, term) if n in path.applications for k in depends_on(path, n)}
        has_loops = any(n >= size for n in work.states_in(term)) or any(n > size for n in inside & path.wholes)
        if has_loops and not claim.is_average:  # samples know too little of a sum or a maximum
            return True
        with work.scalar(work.tied_to(set(variables_of(path, term)))):
            return work.samples().signs(term) <= (set() if relation == "==" else {-1})

    return not claim.is_termwise or work.probe(one_term, read) is not False


def instantiate(work: Reasoner, steps: Quotient, index: Quotient, *terms: Quotient) -> bool:
    """Within a probe, use what is known of the entries in these terms. False if there is more to know."""
    path = work.path
    for run, (loop, own) in enumerate(list(path.runs.values())):
        if best_of(loop.step) is not None and own.key == steps.key:
            infer(path, f"step({run}, {written(index)})")
    waiting = {each.step for each in instances(work) if each.room is not None}  # these are not about the terms
    work.notes["fresh"] = path.size
    for _ in range(MAX_KNOWN):
        step, is_complete = next((each for each in equalities(work, *terms) if each.startswith("same")), None), True
        for each in () if step else instances(work, *terms):
            if each.step not in waiting:
                is_complete = False
                if each.room is None:
                    step = each.step
                    break
        if step is None:
            return is_complete
        work.notes["done"] = work.notes.get("done", frozenset()) | {step}
        infer(path, step)
    return False


def direct(work: Reasoner, x: Quotient, relation: str) -> Iterator[Claim]:
    """That x has the relation to 0, as one of its integers grows."""
    path, variables = work.path, variables_of(work.path, x)
    entries = [n for n in variables if n in path.applications and path.applications[n].again]
    inner = sorted({*variables, *(k for n in entries for k in depends_on(path, n))})
    for end in _lengths(work, x):
        names = {n: _at(path, n, end) for n in work.states_in(x) if _is_beside(work, n, end)}
        counters = [n for n in sorted(symbols_of(end)) if end.raw.derivative(n).is_one()]
        for counter in counters[-1:]:
            moved = path.lift(symbol(path, counter) - end)
            own = f"(_1 + ({moved.raw}))" if moved.raw else "_1"
            for number in (n for n in inner if n in path.applications and n not in names and n != counter):
                _, arguments, *_, again = path.applications[number]
                if again and any({counter, *names} & symbols_of(each) for each in arguments):
                    moved_too = ", ".join(spelt(each, {counter: own} | names) for each in arguments)
                    names[number] = f"at(x{number}, {moved_too})"
            for number, inside in floors(path):
                if number in variables and counter in symbols_of(inside):
                    names[number] = f"floor({spelt(inside, {counter: own} | names)})"
            names |= {counter: own} if counter in variables else {}
        starts: list[Real] = [steps_of(path, n) for n in work.states_in(x) if n not in names]
        starts += [
            a + k
            for n in variables
            if n in path.applications and n not in names
            for a in path.applications[n].arguments
            for k in (1, 0)
        ]
        starts += [symbol(path, n) + 1 for n, each in path.applications.items() if _is_witness(path, each, end)]
        texts = [
            written(s)
            for s in map(path.lift, starts)
            if path.is_whole(s) and symbols_of(s) and work.follows(end - s, ">=")
        ]
        is_floor = relation == "==" or any(work.knows(derivative(x, n), "<") for n in work.states_in(x) if n in names)
        least, texts = least_of(work, end), texts * is_floor
        plain = [str(least), *["1"] * (least == 0), *["0"] * (least > 0 and not work.states_in(x))]
        for start in dict.fromkeys([*texts[:2], *plain]) if names else ():
            yield Claim(f"{spelt(x, names)} {relation} 0", start, written(end))


def _is_witness(path: ProofPath, each: Application, end: Quotient) -> bool:
    """Whether it is the index that an `any` of this length has found."""
    runs = (loop for loop, _ in path.runs.values() if loop.words.startswith("any("))
    return any(each.function == ("first", loop.key) for loop in runs) and each.arguments[0].key == end.key


def _is_beside(work: Reasoner, number: int, end: Quotient) -> bool:
    gap = work.path.lift(steps_of(work.path, number) - end)
    return not symbols_of(gap) or work.follows(gap, "==")


def _lengths(work: Reasoner, x: Quotient) -> list[Quotient]:
    """Of its loops, the longest first; without any, its integers."""
    path, found = work.path, list[Quotient]()
    states = work.states_in(x)
    given = [steps_of(path, n) for n in states]
    if not states:
        inside = [
            each for n in variables_of(path, x) if n in path.applications for each in path.applications[n].arguments
        ]
        wholes = {n for each in (x, *inside) for n in variables_of(path, each)} & path.wholes
        given = [
            symbol(path, n)
            for n in sorted(wholes, reverse=True)
            if n not in {*work.notes.get("steps", ()), *path.applications}
        ]
        given = [each for each in given if work.follows(each, ">=")][:2]
    for end in given:
        if symbols_of(end) and all(
            symbols_of(gap := path.lift(end - other)) and not work.follows(gap, "==") for other in found
        ):
            found.insert(0 if found and work.follows(end - found[0], ">=") else len(found), end)
    return found


def strengthened(work: Reasoner, x: Quotient, relation: str) -> Iterator[Claim]:
    """A sum that converges is bounded with room for its tail."""
    path = work.path
    sums = [n for n in work.states_in(x) if is_sum(path, n) and x.raw.degrees()[n] == 1]
    if len(sums) != 1 or relation == "==" or symbols_of(end := steps_of(path, sums[0])) & set(variables_of(path, x)):
        return
    rest, weight = (Quotient(path, each) for each in coefficients(x.raw, sums[0]))

    def tails(terms: Terms) -> list[str]:
        k, term = path.number_of(terms.at), terms.of[sums[0]]
        own = support(path, symbols_of(term))
        powers = [n for n in own & depending(path, k) & path.definitions.keys() if path.definitions[n][0] == "exp"]
        found = [
            f"-({written(rest)})*({written(symbol(path, n), k, since=terms.size)})**{sign}"
            for n in powers
            for sign in (1, -1)
        ]
        if k in own and not own & inner_symbols(path, terms.size) & path.applications.keys():
            found += [f"({written(weight)})*{c}/{below}" for below in ("_1", "(_1 + 1)", "sqrt(_1)") for c in (1, 2)]
        return found

    for tail in with_terms(work, sums, tails) or ():
        for start in dict.fromkeys([max(least_of(work, end), "/_1" in tail or "sqrt(_1)" in tail), 2]):
            yield Claim(
                f"{spelt(x, {sums[0]: _at(path, sums[0], end)})} + {tail} {relation} 0", str(int(start)), written(end)
            )


def lagging(work: Reasoner, x: Quotient, relation: str) -> Iterator[Claim]:
    """The bound for one term fewer, which the first term may leave room for."""
    path, states = work.path, work.states_in(x)
    if len(states) == 1 and is_sum(path, states[0]) and relation != "==":
        end = steps_of(path, states[0])
        for counter in (n for n in symbols_of(end) & set(variables_of(path, x)) if end.raw.derivative(n).is_one()):
            names = {counter: f"(_1 + ({path.lift(symbol(path, counter) - end - 1).raw}))"}
            yield Claim(f"{spelt(x, names | {states[0]: _at(path, states[0], end)})} <= 0", "1", written(end))


def with_last_entries(work: Reasoner, x: Quotient) -> Iterator[Quotient]:
    """The goal plus what is known of the entries at the end of its loops, such as a last value that is 0.

    A sum that telescopes leaves those entries, and the goal alone is false of a shorter sum.
    """
    path = work.path
    entries = {n: each for n, each in path.applications.items() if each.again}
    ends = {path.lift(end + shift).key for end in _lengths(work, x)[:1] for shift in (0, 1)}
    last = {n for n, each in entries.items() if any(a.key in ends for a in each.arguments)}
    last |= {n for n in entries if last & depends_on(path, n)}
    for polynomial, relation in path.constraints[::-1]:
        if (own := set(variables_of(path, polynomial)) & path.applications.keys()) and own <= last:
            yield from (path.lift(x + Quotient(path, sign * polynomial)) for sign in (1, -1)[: 1 + (relation == "==")])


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


def unfactored(path: ProofPath, goal: Constraint) -> tuple[Quotient, list[str]]:
    """The number of which the goal speaks, and the relations to 0 that would each refute it."""
    polynomial, relation = goal
    if relation == ">" and len(parts := factors(str(polynomial))) == 1 and parts[0][1] == 2:
        return Quotient(path, parts[0][0].polynomial), ["=="]
    return Quotient(path, polynomial), {">": ["<="], ">=": ["<"], "==": [">", "<"], "!=": ["=="]}[relation]
