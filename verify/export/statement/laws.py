"""Laws, their statistics, and random variables."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from typing import Any, NoReturn

from verify.export.statement import nodes
from verify.export.statement.effects import VALID
from verify.export.statement.nodes import ONE, ZERO, Node, Unsupported, and_, field, function_of, lambda_, make, word
from verify.export.statement.sequences import Items, at_each, best, listed, loop, mapped, quantified, quoted, reduced
from verify.export.statement.unfolding import expectation, mixture_ends, weighted
from verify.export.statement.values import (
    Symbolic,
    as_truth,
    bound,
    captured,
    choose,
    compared,
    constant,
    emit,
    is_scalar,
    merge,
    require,
    resumed,
    symbolic,
    term_of,
)
from verify.kernel.distribution import Distribution
from verify.kernel.real import Real, real
from verify.theories.lemmas.variables import RandomVariable
from verify.theories.sketches.statistics import _cumulant_terms

_SERIAL = count()


def _nothing() -> None:
    return None


class Law:
    """`term` is what the statement shows. A subclass says which loops the checker runs to see it."""

    def __init__(self, op: str, *parts: Node) -> None:
        self.term = make(op, *parts, sort="law")
        self.identity = next(_SERIAL)
        """The checker remembers the quantiles of each law that it has built."""

    def integrate(self, f: Node, effects: Node) -> None:
        """Emit what an expectation requires, where the integrand has this value and these effects."""
        raise NotImplementedError

    def find_end(self, name: str) -> None:
        raise NotImplementedError

    def expect(self, function: Callable[[Any], Any]) -> Symbolic:
        z = nodes.variable("z")
        effects, value = bound(z, lambda: function(Symbolic(z)))
        self.integrate(f := function_of(z, term_of(value)), effects)
        return Symbolic(expectation(self.term, f))

    def end(self, name: str) -> Symbolic:
        self.find_end(name)
        return Symbolic(make(name, self.term))

    min = property(lambda self: self.end("lowest"))
    max = property(lambda self: self.end("highest"))

    @property
    def atoms(self) -> Any:
        raise Unsupported("it reads the atoms of a shifted or mixed law")

    @property
    def support(self) -> Any:
        atoms = self.atoms
        return mapped(atoms, operator.itemgetter(0)) if isinstance(atoms, Items) else tuple(z for z, _ in atoms)

    def cdf(self, x: Any) -> Symbolic:
        return _word("cdf", self.expect(lambda z: as_truth(compared(z, "<=", x))), self, x)

    def shift(self, reward: Any, discount: Any = 1) -> Law:
        return Shifted(self, term_of(real(reward)), term_of(real(discount)))

    def towards(self, other: Any, weight: Any) -> Law:
        require(VALID, and_(compared(0, "<=", w := real(weight)), compared(w, "<=", 1)))
        return Towards(self, as_law(other), term_of(w))

    def __eq__(self, other: object) -> NoReturn:
        raise Unsupported("it compares two laws")

    __hash__ = object.__hash__


class Atoms(Law):
    """A variable."""

    def __init__(self, dist: Node) -> None:
        super().__init__("law_of", dist)
        self.dist, self.identity = dist, -1

    @property
    def atoms(self) -> Items:
        size, atom, mass = (field(name, self.dist) for name in nodes.RECORDS["atoms"])
        return Items(Symbolic(size), lambda k: (Symbolic(atom(term_of(k))), Symbolic(mass(term_of(k)))))

    def integrate(self, f: Node, effects: Node) -> None:
        size, atom, mass = (field(name, self.dist) for name in nodes.RECORDS["atoms"])
        after = lambda_(lambda n: make("sum_below", lambda_(lambda k: mass(k) * f(atom(k))), n))
        loop("sum", Symbolic(size), lambda_(lambda k: effects(atom(k))), state=after, size=1)

    def find_end(self, name: str) -> None:
        _without_conditions(lambda: best("least" if name == "lowest" else "greatest", self.support))


def _without_conditions(compute: Callable[[], Any]) -> None:
    """Its loops alone: a law has an atom, whatever the list of them might have."""
    effects, _ = captured(compute)
    resumed(effects.with_args(each for each in effects.args if each.op != "require"), None)


class Point(Law):
    def __init__(self, z: Any) -> None:
        super().__init__("point_mass", term_of(real(z)))
        self.z = term_of(real(z))

    def integrate(self, f: Node, effects: Node) -> None:
        resumed(effects(self.z), None)

    def find_end(self, name: str) -> None:
        pass


class Shifted(Law):
    def __init__(self, inner: Law, r: Node, g: Node) -> None:
        super().__init__("shift", inner.term, r, g)
        self.inner, self.r, self.g = inner, r, g

    def integrate(self, f: Node, effects: Node) -> None:
        self.inner.integrate(*(lambda_(lambda z: each(self.r + self.g * z)) for each in (f, effects)))  # noqa: B023

    def find_end(self, name: str) -> None:
        other = "highest" if name == "lowest" else "lowest"
        choose(nodes.compare(self.g, ">=", ZERO), *(partial(self.inner.find_end, end) for end in (name, other)))


class Parts(Law):
    """A mixture of so many laws. One of weight zero is not looked at."""

    parts: list[tuple[Any, Law]]

    def integrate(self, f: Node, effects: Node) -> None:
        for weight, part in self.parts:
            choose(compared(weight, "!=", 0), partial(part.integrate, f, effects), _nothing)

    def find_end(self, name: str) -> None:
        for weight, part in self.parts:
            choose(compared(weight, "!=", 0), partial(part.find_end, name), _nothing)


class Towards(Parts):
    def __init__(self, x: Law, y: Law, w: Node) -> None:
        super().__init__("towards", x.term, y.term, w)
        self.parts = [(Symbolic(ONE - w), x), (Symbolic(w), y)]


class Written(Parts):
    def __init__(self, parts: list[tuple[Any, Law]], known: Distribution | None = None) -> None:
        weights, laws = nodes.table_of([term_of(w) for w, _ in parts]), nodes.table_of([x.term for _, x in parts])
        super().__init__("mixture", nodes.integer(len(parts)), weights, laws)
        self.parts, self.known = parts, known

    @property
    def atoms(self) -> Any:
        return self.known.atoms if self.known else super().atoms


class Mixture(Law):
    """Of any number of (weight, law) pairs."""

    def __init__(self, pairs: Items, is_positive: bool) -> None:
        weights, laws = quoted(lambda k: term_of(pairs.entry(k)[0])), quoted(lambda k: as_law(pairs.entry(k)[1]).term)
        super().__init__("mixture", term_of(pairs.count), weights, laws)
        self.pairs, self.is_positive, self.arguments = pairs, is_positive, self.term.args

    def integrate(self, f: Node, effects: Node) -> None:
        def step(k: Any) -> None:
            weight, part = self.pairs.entry(k)
            has_mass = nodes.TRUE if self.is_positive else compared(weight, "!=", 0)
            choose(has_mass, partial(as_law(part).integrate, f, effects), _nothing)

        _, weight, part = self.arguments
        terms = lambda_(lambda k: weighted(weight(k), expectation(part(k), f)))
        loop("sum", self.pairs.count, at_each(step)[1], state=lambda_(lambda n: make("sum_below", terms, n)), size=1)

    def find_end(self, name: str) -> None:
        def end(k: Any) -> Symbolic:
            as_law(self.pairs.entry(k)[1]).find_end(name)
            return Symbolic(mixture_ends(name, *self.arguments)(term_of(k)))

        _without_conditions(lambda: best("least" if name == "lowest" else "greatest", Items(self.pairs.count, end)))


class Either(Law):
    def __init__(self, test: Node, x: Law, y: Law) -> None:
        super().__init__("either", test, x.term, y.term)
        self.test, self.laws = test, (x, y)

    def integrate(self, f: Node, effects: Node) -> None:
        choose(self.test, *(partial(each.integrate, f, effects) for each in self.laws))

    def find_end(self, name: str) -> None:
        choose(self.test, *(partial(each.find_end, name) for each in self.laws))


Law.merged = lambda self, test, other: Either(test, self, other)  # type: ignore[attr-defined]


class Weighted(Items):
    """Pairs whose first entries are positive, and sum to one."""


def as_law(value: Any) -> Law:
    if isinstance(value, Distribution):
        parts: list[tuple[Any, Law]] = [(mass, Point(z)) for z, mass in value.atoms]
        return Written(parts, value)
    if isinstance(value, RandomVariable):
        return as_law(value.law())
    return value if isinstance(value, Law) else Point(value)


def mixture(given: Any, is_known: bool = False) -> Law:
    """Of (weight, law) pairs. Unless they are known to be a distribution, their weights are checked."""
    if isinstance(given, Weighted):
        return Mixture(given, True)
    pairs: Any = given if is_known and isinstance(given, Items) else listed(given)
    if not isinstance(pairs, Items):
        pairs = [(real(weight), as_law(part)) for weight, part in pairs]
    if not is_known:
        weights = mapped(pairs, operator.itemgetter(0))
        signs = quantified(True, mapped(weights, lambda w: as_truth(compared(w, ">=", 0))))
        require(VALID, nodes.TRUE if signs is True else nodes.FALSE if signs is False else signs.claim)
        require(VALID, compared(reduced("sum", weights), "==", 1))
    return Mixture(pairs, False) if isinstance(pairs, Items) else Written(pairs)


def distribution(atoms: Any) -> Law:
    if not isinstance(atoms := atoms.items() if isinstance(atoms, Mapping) else atoms, Items):
        atoms = [(real(z), real(mass)) for z, mass in atoms]
        if not any(isinstance(x, Symbolic) for atom in atoms for x in atom):
            return as_law(Distribution(atoms))
    return mixture(mapped(atoms, lambda atom: (atom[1], Point(atom[0]))))


class Pointwise(RandomVariable):
    """A random variable on a sample space of any size."""

    __slots__ = ("term",)
    chances: Any
    values: Any

    def __init__(self, chances: Items, values: Items, term: Node | None = None) -> None:
        self.chances, self.values, self.term = chances, values, term

    def map(self, function: Callable[..., Any], *others: Any) -> RandomVariable:
        if any(other.chances is not self.chances for other in others):
            raise Unsupported("its random variables may be on different sample spaces")
        values = Items(self.values.count, lambda k: real(function(*(x.values.entry(k) for x in (self, *others)))))
        return Pointwise(self.chances, values if function in (operator.add, operator.mul) else listed(values))

    def embed(self, other: Real) -> Any:
        return Pointwise(self.chances, Items(self.values.count, lambda _: other))

    def law(self) -> Any:
        return Mixture(Items(self.values.count, lambda k: (self.chances.entry(k), self.values.entry(k))), True)

    def relates(self, relation: str, other: Any) -> NoReturn:
        raise Unsupported("it compares random variables")


def _word(name: str, meaning: Any, law: Law, *parameters: Any) -> Symbolic:
    terms = (x if isinstance(x, Node) else term_of(x) for x in parameters)
    return Symbolic(word(name, meaning.term, law.term, *terms))


def _order(order: Any) -> tuple[int, Node]:
    if (n := constant(order)) is None:
        raise Unsupported("the order of a moment is a variable")
    return n, make("nat", data=n, sort="nat")


def mean(law: Law) -> Symbolic:
    return _word("mean", law.expect(lambda z: z), law)


def moment(law: Law, order: Any) -> Symbolic:
    if constant(order) is None:
        require(VALID, compared(order, ">=", 1))
        return law.expect(lambda z: Symbolic(make("power", z.term, term_of(order))))
    n, shown = _order(order)
    return _word("moment", law.expect(lambda z: Symbolic(z.term**n)), law, shown)


def central_moment(law: Law, order: Any) -> Symbolic:
    (n, shown), centre = _order(order), mean(law)
    return _word("central_moment", law.expect(lambda z: Symbolic((z.term - centre.term) ** n)), law, shown)


def variance(law: Law) -> Symbolic:
    return _word("variance", central_moment(law, 2), law)


def std(law: Law) -> Symbolic:
    return _word("std", variance(law).sqrt(), law)


def cumulant(law: Law, order: Any) -> Any:
    moments = {j: moment(law, j) for j in range(1, _order(order)[0] + 1)}
    terms = sorted(_cumulant_terms(len(moments)).items())
    return reduced("sum", [reduced("prod", [moments[j] for j in orders], symbolic(c)) for orders, c in terms])


def balance(level: Any, x: Any, z: Any) -> Any:
    return (z - x) * merge(compared(z, ">", x), level, symbolic(1) - level)


def _solved(name: str, law: Law, level: Any) -> Symbolic:
    """A quantile or an expectile. The checker takes the expectations that pin it down."""
    level = symbolic(level)
    require(VALID, and_(compared(0, "<", level), compared(level, "<=" if name == "quantile" else "<", 1)))
    x = Symbolic(make(name, law.term, level.term))

    def solve() -> None:
        emit("solve", x.term)
        if name == "quantile":
            law.expect(lambda z: as_truth(compared(z, "<", x))), law.cdf(x)
        else:
            law.expect(partial(balance, level, x))

    emit("once", captured(solve)[0], data=law.identity)
    return x


def cvar(law: Law, level: Any) -> Symbolic:
    q = _solved("quantile", law, level)
    shortfall = law.expect(lambda z: (q - z).positive_part())
    return _word("cvar", Symbolic(q.term - shortfall.term / term_of(level)), law, level)


def entropic(law: Law, rate: Any) -> Symbolic:
    require(VALID, compared(rate, "!=", 0))
    logarithm = law.expect(lambda z: (symbolic(rate) * z).exp()).log()
    return _word("entropic", Symbolic(term_of(logarithm) / term_of(rate)), law, rate)


def _of_law(statistic: Callable[..., Any]) -> Callable[..., Any]:
    def applied(dist: Any, *parameters: Any) -> Any:
        if is_scalar(dist):
            raise Unsupported("it takes a statistic of a number")
        return statistic(as_law(dist), *map(real, parameters))

    return applied


STATISTICS: dict[str, Callable[..., Any]] = {
    name: _of_law(statistic)
    for name, statistic in {
        **{each.__name__: each for each in (mean, moment, central_moment, variance, std, cumulant, cvar, entropic)},
        "skewness": lambda law: _word("skewness", central_moment(law, 3) / std(law) ** 3, law),
        "kurtosis": lambda law: _word("kurtosis", central_moment(law, 4) / variance(law) ** 2, law),
        "quantile": partial(_solved, "quantile"),
        "expectile": partial(_solved, "expectile"),
        "median": lambda law: _word("median", _solved("quantile", law, real("1/2")), law),
        "moments": lambda law, order: tuple(moment(law, n) for n in range(1, _order(order)[0] + 1)),
        "max": lambda law: law.max,
        "min": lambda law: law.min,
    }.items()
}
