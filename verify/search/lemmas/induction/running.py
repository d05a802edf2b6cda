"""Claims about the states of loops so far: the goal itself as a length grows, and stronger forms of it."""

from collections.abc import Iterator

from verify.kernel.real import Real
from verify.search.lemmas.analysis.symbols import (
    depending,
    derivative,
    support,
    symbol,
    symbols_of,
    variables_of,
    written,
)
from verify.search.lemmas.induction.claims import Claim, least_of, spelt
from verify.search.lemmas.induction.instances import depends_on
from verify.search.lemmas.induction.integers import floors
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import Terms, inner_symbols, is_sum, steps_of, with_terms
from verify.theories.lemmas.path import Application, ProofPath, Quotient
from verify.theories.lemmas.polynomials import coefficients


def _at(path: ProofPath, number: int, end: Quotient) -> str:
    gap = path.lift(steps_of(path, number) - end)
    return f"at(x{number}, _1{f' + ({gap.raw})' if gap.raw and not symbols_of(gap) else ''})"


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
