"""Which term of the statement each number in an argument is, as the checker builds that argument."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from verify.export.statement import domains, nodes
from verify.export.statement.domains import Domain
from verify.export.statement.nodes import Node, Unsupported, integer
from verify.export.statement.unfolding import plain
from verify.export.statement.values import term_of
from verify.kernel.real import RELATIONS, Rational, Real, real
from verify.theories.lemmas.opaque import Atomic
from verify.theories.lemmas.partition import Partitioned
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import RING, Polynomial
from verify.theories.lemmas.unlisted.sequences import Items
from verify.theories.lemmas.unlisted.tables import Indexed


@dataclass
class Parts:
    """Of one argument, in one shape."""

    numbers: list[tuple[Node, Polynomial]] = field(default_factory=list)
    """Each is a constant, or a polynomial in the checker's symbols."""
    functions: dict[Any, Node] = field(default_factory=dict)
    """The term for each of the checker's unknown functions."""
    laws: dict[int, Node] = field(default_factory=dict)
    """The distributions that it knows by their moments, by their places among its laws."""


def parts_of_argument(path: ProofPath | None, domain: Domain, term: Node, value: Any) -> Parts:
    """Entries are read at new indices, so the path is put back as it was."""
    probe, saved = (
        _Probe(path),
        {name: copy(x) for name, x in vars(path).items() if type(x) in (list, dict, set)} if path else {},
    )
    before = dict(vars(path)) if path else {}
    try:
        if path:
            vars(path).update(saved, is_sure=True, advance=_agree)
        probe.match(domain, term, value, ())
    finally:
        if path:
            vars(path).update(before)
    return probe.found


def _agree(path: ProofPath) -> None:
    """An entry is asked only whether it is in its domain."""
    assert path.question
    path.add(path.question[0], RELATIONS[path.question[1]])


class _Probe:
    def __init__(self, path: ProofPath | None) -> None:
        self.path, self.found = path, Parts()

    def number(self, term: Node, value: Any, indices: tuple[Node, ...]) -> None:
        if term.op == "integer":  # a size that the statement fixes
            return
        x = real(value)
        if not indices and (type(x) is Rational or (type(x) is Quotient and x.below.is_one())):
            self.found.numbers.append((plain(term), RING.constant(x.raw) if type(x) is Rational else x.raw))
        elif type(x) is Quotient and len(x.raw) == x.raw.total_degree() == 1:
            entry = x.path.applications.get(x.path.number_of(x))
            if entry and len(entry.arguments) == len(indices):
                self.found.functions.setdefault(entry.function, plain(nodes.functions_of(indices, term)))

    def anywhere(self, count: int, indices: tuple[Node, ...], visit: Callable[..., object]) -> None:
        """`visit` gets so many new indices as terms, the same as symbols, and all the indices."""
        assert self.path
        terms = [nodes.variable("") for _ in range(count)]
        symbols = [self.path.fresh(lambda: real(0), "an index") for _ in terms]
        self.path.wholes.update(map(self.path.number_of, symbols))
        visit(terms, symbols, (*indices, *terms))

    def entries(self, value: Any, indices: tuple[Node, ...], visit: Callable[..., object]) -> Real:
        """Of a list. It gives the length."""
        if isinstance(value, Items | Indexed):
            self.anywhere(1, indices, lambda terms, symbols, inner: visit(terms[0], value.entry(symbols[0]), inner))
            return value.length if isinstance(value, Items) else value.sizes[0]
        for k, each in enumerate(listed := list(value.values() if hasattr(value, "keys") else value)):
            visit(integer(k), each, indices)
        return real(len(listed))

    def listed(self, size: Node, value: Any, indices: tuple[Node, ...], visit: Callable[..., object]) -> None:
        """Its length comes before its entries."""
        place = len(self.found.numbers)
        length = self.entries(value, indices, visit)
        later, self.found.numbers = self.found.numbers[place:], self.found.numbers[:place]
        self.number(size, length, indices)
        self.found.numbers += later

    def cells(self, value: Any, rank: int, indices: tuple[Node, ...], visit: Callable[..., object]) -> Sequence[Any]:
        """Of a table. It gives the sizes."""
        if isinstance(value, Indexed):
            self.anywhere(rank, indices, lambda terms, symbols, inner: visit(terms, value.entry(*symbols), inner))
            return value.sizes
        keys = [key if isinstance(key, tuple) else (key,) for key in value]
        for key, each in zip(keys, value.values(), strict=True):
            visit([integer(int(k)) for k in key], each, indices)
        return [len(set(column)) for column in zip(*keys, strict=True)]

    def match(self, domain: Domain, term: Node, value: Any, indices: tuple[Node, ...]) -> None:
        def own(name: str) -> Node:
            return nodes.field(name, term)

        match domain:
            case domains.Numbers():
                self.number(term, value, indices)
            case domains.Distributions() if isinstance(value, Partitioned):
                self.found.laws[next(n for n, law in enumerate(value.path.laws) if law is value)] = plain(term)
            case domains.Distributions():
                is_general = hasattr(value, "weighted")
                atoms = (
                    value.weighted if is_general else (value.uncounted() if isinstance(value, Atomic) else value).atoms
                )
                columns = ("mass_at", "atom_at") if is_general else ("atom_at", "mass_at")
                self.listed(
                    own("n_atoms"),
                    atoms,
                    indices,
                    lambda k, pair, inner: self._each((own(c)(k) for c in columns), pair, inner),
                )
            case domains.Tuples():
                for (entry, part), x in zip(domain.parts(term), value, strict=True):
                    self.match(entry, part, x, indices)
            case domains.Lists():
                self.listed(
                    term_of(domain.count(term)),
                    value,
                    indices,
                    lambda k, x, inner: self.match(domain.entry, own("item")(k), x, inner),
                )
            case domains.Functions():
                self.anywhere(
                    domain.arity,
                    indices,
                    lambda terms, symbols, inner: self.number(term(*terms), value(*symbols), inner),
                )
            case domains.Tables(kind="array"):
                for cell, x in zip(product(*map(range, domain.sizes)), value.entries, strict=True):
                    self.match(domain.entry, term(*map(integer, cell)), x, indices)
            case domains.Tables(kind="variable"):
                self.entries(value.values, indices, lambda k, x, inner: self.match(domain.entry, term(k), x, inner))
            case domains.Tables():
                self.cells(
                    value,
                    len(domain.sizes),
                    indices,
                    lambda ks, x, inner: self.match(domain.entry, term(*ks), x, inner),
                )
            case domains.Dynamics():

                def move(pair: Sequence[Node], k: Node, move: Any, inner: tuple[Node, ...]) -> None:
                    self._each((own(name)(*pair, k) for name in ("chance_of", "reward_of")), move[:2], inner)

                place = len(self.found.numbers)
                sizes = self.cells(
                    value,
                    2,
                    indices,
                    lambda pair, moves, inner: self.entries(moves, inner, lambda *given: move(pair, *given)),
                )
                later, self.found.numbers = self.found.numbers[place:], self.found.numbers[:place]
                self._each((own("n_states"), own("n_actions")), sizes, indices)
                self.found.numbers += later
            case _:
                raise Unsupported("the proof has a kind of variable that the prelude lacks")

    def _each(self, terms: Iterable[Node], values: Iterable[Any], indices: tuple[Node, ...]) -> None:
        for term, x in zip(terms, values, strict=True):
            self.number(term, x, indices)
