"""Exchanging sums, and grouping the steps of a run by what they visit."""

from collections.abc import Callable
from typing import Any

from verify import Real, assume, for_all, use
from verify.strategies import functions, integers, rationals

from .catalogue import toolbox

Function = Callable[..., Any]
KNUTH = "Graham, Knuth and Patashnik (1994), Chapter 2"


def visits(steps: int, place: Function, x: int) -> Any:
    return sum(1 if place(h) == x else 0 for h in range(steps))


def stays_below(size: int, steps: int, place: Function) -> bool:
    return all(any(place(h) == x for x in range(size)) for h in range(steps))


@toolbox.claim(id="exchange-of-sums", title="Two sums may be exchanged", expect="proved", source=KNUTH)
@for_all(m=integers(0), n=integers(0), f=functions(arity=2))
def exchange_of_sums(m: int, n: int, f: Function) -> bool:
    r"""$\sum_{i<m} \sum_{j<n} f(i, j) = \sum_{j<n} \sum_{i<m} f(i, j)$."""

    def by_columns(rows: int) -> Any:
        return sum(sum(f(i, j) for i in range(rows)) for j in range(n))

    for rows in range(m):
        assert sum(sum(f(i, j) for j in range(n)) for i in range(rows + 1)) == by_columns(rows + 1)
    return sum(sum(f(i, j) for j in range(n)) for i in range(m)) == by_columns(m)


@toolbox.claim(id="single-term", title="An indicator picks one term", expect="proved", source=KNUTH)
@for_all(n=integers(0), p=rationals(), f=functions())
def single_term(n: int, p: Real, f: Function) -> bool:
    r"""$\sum_{x<n} [x = p]\, f(x) = f(p)$, if $p$ is one of these $x$."""
    assume(any(p == x for x in range(n)))
    return sum(f(x) if p == x else 0 for x in range(n)) == f(p)


@toolbox.claim(id="sum-by-visits", title="A sum along a run, grouped by what it visits", expect="proved", source=KNUTH)
@for_all(steps=integers(0), size=integers(0), place=functions(), f=functions())
def sum_by_visits(steps: int, size: int, place: Function, f: Function) -> bool:
    r"""$\sum_h f(x_h) = \sum_x N(x) f(x)$, where $N(x)$ counts the steps $h$ with $x_h = x$."""

    def grouped(so_far: int) -> Any:
        return sum(visits(so_far, place, x) * f(x) for x in range(size))

    assume(stays_below(size, steps, place))
    for h in range(steps):
        use(single_term, size, place(h), f)
        assert grouped(h + 1) == grouped(h) + sum(f(x) if place(h) == x else 0 for x in range(size))
        assert sum(f(place(j)) for j in range(h + 1)) == grouped(h + 1)
    return sum(f(place(h)) for h in range(steps)) == grouped(steps)
