"""Lists, ranges and generators, and the loops over them. Each loop is emitted where the checker would run its own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from verify.export.statement import nodes
from verify.export.statement.effects import DEFINED, EFFECT, VALID, block
from verify.export.statement.nodes import (
    ONE,
    PROP,
    TRUE,
    ZERO,
    Node,
    Unsupported,
    and_,
    compare,
    function_of,
    if_,
    lambda_,
    make,
    named,
    not_,
    variable,
    word,
)
from verify.export.statement.unfolding import best_index, extreme
from verify.export.statement.values import (
    NOTHING,
    Symbolic,
    Truth,
    as_truth,
    bound,
    captured,
    choose,
    compared,
    condition,
    constant,
    decided,
    emit,
    extreme_of,
    is_scalar,
    is_truth,
    merge,
    require,
    resumed,
    symbolic,
    term_of,
)
from verify.kernel.errors import Undefined
from verify.kernel.real import real
from verify.kernel.terms.evaluation import Stop
from verify.theories.lemmas.arrays import Array

MAX_WRITTEN_OUT = 2000
_ALWAYS, _NO_STATE = lambda_(lambda _: TRUE), lambda_(lambda _: ZERO)
_NO_INVARIANT = lambda_(lambda _: lambda_(lambda _: block(())))


class Maybe(NamedTuple):
    """The items that a filter lets through if its test holds."""

    test: Node
    items: Any


class Lazy:
    """A generator of a known length, which can be read again. Among its parts may be a `Maybe`, or a whole `Items`."""

    def __init__(self, parts: Callable[[], Iterator[Any]]) -> None:
        self.parts = parts

    def __iter__(self) -> Iterator[Any]:
        for part in self.parts():
            if type(part) is not Maybe:
                yield part
            elif decided(part.test):
                yield from part.items


class Items:
    """`entry(k)` is item k, for k below `count`. If it is `nested`, that is instead any number of items in a row."""

    term: Node | None = None
    """The variable, if it is one."""

    def __init__(self, count: Any, entry: Callable[[Any], Any], nested: bool = False) -> None:
        self.count, self.entry, self.nested = count, entry, nested

    @property
    def length(self) -> Any:
        """A `count` may be negative."""
        n = flat(self).count
        return n if nodes.is_natural(term_of(n)) else merge(compared(n, ">=", 0), n, 0) if _is_open(n) else max(n, 0)

    @property
    def condition(self) -> Node:
        return compared(flat(self).count, ">", 0)

    def __iter__(self) -> Iterator[Any]:
        if (n := constant(self.count)) is None or n > MAX_WRITTEN_OUT:
            _refuse()
        for k in range(n):
            yield from self.entry(real(k)) if self.nested else [self.entry(real(k))]

    def __getitem__(self, index: Any) -> Any:
        n = self.length
        if not isinstance(index, slice):
            return self.entry(position(n, index))
        if (index.start, index.stop, index.step) == (None, None, -1):
            return backwards(self)
        if index.step is not None:
            _refuse()
        high = n if index.stop is None else _slice_end(n, index.stop)
        if index.start is None or constant(index.start) == 0:
            return Items(high, self.entry)
        low = _slice_end(n, index.start)
        return Items(high - low, lambda k: self.entry(low + k))

    def __add__(self, other: Any) -> Items:
        head, tail = flat(self), _listlike(other)
        cut = head.length

        def entry(k: Any) -> Any:
            return choose(compared(k, "<", cut), lambda: head.entry(k), lambda: tail.entry(k - cut))

        return Items(cut + tail.length, entry)

    def __radd__(self, other: Any) -> Items:
        return _listlike(other) + self

    def __eq__(self, other: object) -> NoReturn:
        _refuse()

    def __bool__(self) -> bool:
        return decided(self.condition)

    __hash__ = object.__hash__


def _is_open(x: Any) -> bool:
    return isinstance(x, Symbolic)


def _refuse() -> NoReturn:
    raise Unsupported("it uses a list of any length in a way that needs all of its entries")


def flat(items: Any) -> Items:
    return items if isinstance(items, Items) and not items.nested else _refuse()


def as_items(given: Any) -> Items:
    if isinstance(given, Items):
        return flat(given)
    entries = list(given)
    return Items(len(entries), partial(nth, entries))


def _listlike(given: Any) -> Items:
    """An array would be added entry by entry."""
    return as_items(given) if isinstance(given, Items | list | tuple) else _refuse()


def nth(entries: Sequence[Any], k: Any, start: int = 0) -> Any:
    """For an index that is in range."""
    if not (half := len(entries) // 2):
        return entries[0] if entries else NOTHING
    test = compared(k, "<", start + half)
    return choose(test, lambda: nth(entries[:half], k, start), lambda: nth(entries[half:], k, start + half))


def position(n: Any, index: Any) -> Any:
    """Where an index points, among n entries."""
    if not nodes.is_natural(k := term_of(index)):
        counted_back = word("position", if_(compare(k, ">=", ZERO), k, k + term_of(n)), term_of(n), k)
        index = Symbolic(counted_back) if constant(index) is None else n + index
        require(VALID, compared(index, ">=", 0))
    require(VALID, compared(index, "<", n))
    return index


def _slice_end(length: Any, end: Any) -> Symbolic:
    n, k = term_of(length), term_of(end)
    meaning = make("if", compare(k, ">=", ZERO), make("if", compare(k, "<=", n), k, n), make("Rmax", k + n, ZERO))
    return Symbolic(word("slice_end", meaning, n, k))


def counting(*ends: Any) -> Items:
    """Python's `range`."""
    low, high, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1) if len(ends) == 2 else ends
    a, b, stride = term_of(low), term_of(high), operator.index(step)
    if stride == 1 and a is ZERO:
        return Items(high, lambda k: k)
    if stride == 1:
        count = Symbolic(word("span", b - a, a, b))
        return Items(count, lambda k: Symbolic(word("offset", a + term_of(k), a, term_of(k))))
    span = symbolic(high) - low if stride > 0 else symbolic(low) - high
    count = span if stride == -1 else merge(compared(span, ">=", 0), -(-span // abs(stride)), 0)
    return Items(count, lambda k: symbolic(low) + symbolic(stride) * k)


def backwards(given: Any) -> Items:
    items = flat(given)
    return Items(items.count, lambda k: items.entry(items.count - 1 - k))


def zipped(*given: Any, strict: bool = False) -> Items:
    parts = [as_items(each) for each in given]
    lengths = list({term_of(each.length): each.length for each in parts}.values())
    for other in lengths[1:] if strict else ():
        require(VALID, compared(lengths[0], "==", other))
    return Items(extreme_of("Rmin", lengths), lambda k: tuple(each.entry(k) for each in parts))


def mapped(items: Any, function: Callable[[Any], Any], nested: bool = False) -> Any:
    if isinstance(items, Items):
        inner = partial(mapped, function=function, nested=nested) if items.nested else function
        return Items(items.count, lambda k: inner(items.entry(k)), nested or items.nested)

    def parts() -> Iterator[Any]:
        for part in _parts(items):
            if type(part) is Maybe:
                yield Maybe(part.test, mapped(part.items, function, nested))
            else:
                yield Maybe(TRUE, function(part)) if nested else function(part)

    return Lazy(parts)


def _parts(items: Any) -> Iterator[Any]:
    return items.parts() if isinstance(items, Lazy) else iter(items)


def loop(
    kind: str, count: Any, body: Node, goes_on: Node = _ALWAYS, state: Node = _NO_STATE, size: int = 0, **more: Node
) -> Node:
    invariant = more.get("invariant", _NO_INVARIANT)
    return emit("loop", term_of(count), body, goes_on, state, invariant, data=(kind, size))


def at_each(compute: Callable[[Any], Any]) -> tuple[Node, Node, Any]:
    """An index, the effects as a function of it, and the value there."""
    k = variable("k", is_natural=True)
    return k, *bound(k, lambda: compute(Symbolic(k)))


def quoted(compute: Callable[[Any], Node]) -> Node:
    """A function of an index, without its effects."""
    k, _, value = at_each(lambda k: _Quoted(compute(k)))
    return function_of(k, ZERO if value is NOTHING else value.term)


class _Quoted(NamedTuple):
    term: Node

    def merged(self, test: Node, other: _Quoted) -> _Quoted:
        return _Quoted(nodes.merged(test, self.term, other.term))


def reduced(kind: str, items: Any, start: Any = None) -> Any:
    """A "sum" or a "prod"."""
    operation, unit = (operator.add, 0) if kind == "sum" else (operator.mul, 1)
    if isinstance(items, Items):
        k, body, value = at_each(lambda k: reduced(kind, items.entry(k)) if items.nested else items.entry(k))
        terms = function_of(k, term_of(value))
        after = lambda_(lambda n: make(f"{kind}_below", terms, n))
        loop(kind, items.count, body, state=after, size=1)
        found = Symbolic(after(term_of(items.count)))
        return found if start is None else operation(start, found)
    total = start
    for part in _parts(items):
        x = choose(part.test, partial(reduced, kind, part.items), lambda: unit) if type(part) is Maybe else part
        total = (
            (x + 0 if type(x) is bool else Symbolic(x.term) if type(x) is Truth else x)
            if total is None
            else operation(total, x)
        )
    return unit if total is None else total


def quantified(is_all: bool, items: Any) -> Any:
    """Python's `all` or `any`, which stop at the first item that decides."""
    if isinstance(items, Items):

        def holds(k: Any) -> Any:
            return quantified(is_all, items.entry(k)) if items.nested else as_truth(condition(items.entry(k)))

        k, body, value = at_each(holds)
        claim = condition(value)
        loop("all" if is_all else "any", items.count, body, function_of(k, claim if is_all else not_(claim)))
        if is_all:
            return as_truth(nodes.all_below(function_of(k, claim), term_of(items.count)))
        if claim is TRUE:
            return as_truth(compared(items.count, ">", 0))
        return Truth(make("some_below", function_of(k, claim), term_of(items.count), sort=PROP))
    parts = _parts(items)

    def rest() -> Any:
        for part in parts:
            if type(part) is Maybe:
                part = choose(part.test, partial(quantified, is_all, part.items), lambda: is_all)
            if not isinstance(found := as_truth(condition(part)), bool):
                return choose(found.claim, *((rest, lambda: False) if is_all else (lambda: True, rest)))
            if found != is_all:
                return found
        return is_all

    return rest()


def listed(items: Any) -> Any:
    """A list computes its entries when it is made, so reading one later cannot fail."""
    if not isinstance(items, Items):
        return list(items)

    def computed(part: Any) -> None:
        if isinstance(part, Items):
            loop("list", part.count, body_of(part))
        for each in () if isinstance(part, Items) else _parts(part):
            if type(each) is Maybe:
                choose(each.test, partial(computed, each.items), lambda: None)

    def body_of(part: Items) -> Node:
        return at_each(lambda k: computed(part.entry(k)) if part.nested else _dropped(part.entry(k)))[1]

    return Items(items.count, partial(surely, loop("list", items.count, body_of(items)), items.entry), items.nested)


def _itself(item: Any) -> Any:
    return item


def _dropped(_: object) -> None:
    return None


def surely(earlier: Node, entry: Callable[[Any], Any], k: Any) -> Any:
    """Entry k, which the earlier loop has computed."""
    effects, value = captured(lambda: entry(k))
    emit("sure", earlier, term_of(k), effects)
    return resumed(block(()), value)


def length(given: Any) -> Any:
    if isinstance(given, Items):
        return reduced("sum", mapped(given, lambda _: 1)) if given.nested else given.length
    return len(given)


def best(name: str, *given: Any, key: Callable[[Any], Any] | None = None, default: Any = Undefined) -> Any:
    """Python's `max` or `min`. `name` is "greatest" or "least"."""
    items, score = given[0] if len(given) == 1 else given, key or _itself
    if not isinstance(items, Items):
        entries = list(items)
        if not entries and default is Undefined:
            raise Undefined("the extreme of nothing")
        return _best_listed(name, entries, key) if entries else default
    if items.nested:
        return _best_of_pairs(name, items, key) if default is Undefined else _refuse()
    earlier = loop("list", items.count, at_each(lambda k: _dropped(score(items.entry(k))))[1])
    n = term_of(items.count)

    def found() -> Any:
        scores = quoted(lambda k: term_of(score(items.entry(k))))
        emit("best", place := best_index(name, scores, n))
        item = surely(earlier, items.entry, Symbolic(place))
        surely(earlier, lambda _: score(item), Symbolic(place))
        body = at_each(lambda k: _dropped(surely(earlier, lambda k: score(items.entry(k)), k)))[1]
        loop("best", items.count, body, lambda_(lambda k: compare(place.args[0](k), "<=", place.args[0](place))))
        return item if key else Symbolic(extreme(name, scores, n))

    if default is Undefined:
        require(DEFINED, items.condition)
        return found()
    return choose(items.condition, found, lambda: default)


def _best_of_pairs(name: str, rows: Items, key: Callable[[Any], Any] | None) -> Any:
    """Over two indices, if the range of the second does not depend on the first."""
    k, _, row = at_each(rows.entry)
    if not isinstance(row, Items) or row.nested or k in (m := term_of(row.count)).free:
        raise Unsupported("it takes a max or a min over a filter, or over rows of different lengths")
    n, score = term_of(rows.count), key or _itself
    effects, _ = captured(lambda: listed(mapped(rows, score)))
    resumed(effects, None)
    sure: Callable[..., Any] = partial(surely, effects.args[-1])
    sure(lambda _: quantified(False, mapped(rows, lambda _: True)), 0)
    require(DEFINED, and_(compare(n, ">", ZERO), compare(m, ">", ZERO)))
    scores = quoted(lambda k: quoted(lambda i: term_of(score(rows.entry(k).entry(i)))))
    tops = lambda_(lambda k: extreme(name, scores(k), m))
    inner = best_index(name, scores(outer := best_index(name, tops, n)), m)
    signed = lambda_(lambda k: best_index(name, scores(k), m).args[0])

    def beats(k: Node) -> Node:
        return lambda_(lambda i: compare(signed(k)(i), "<=", signed(outer)(inner)))

    def scored(row: Items) -> Node:
        return at_each(lambda i: _dropped(score(row.entry(i))))[1]

    def found(first: Any) -> Any:
        row = rows.entry(first)
        emit("best", inner)
        score(item := row.entry(Symbolic(inner)))
        loop("best", row.count, _surely_each(effects.args[-1], first, scored(row)), beats(outer))
        return item

    def step(k: Any) -> None:
        sure(
            lambda k: loop(
                "all", row.count, _surely_each(effects.args[-1], k, scored(rows.entry(k))), beats(term_of(k))
            ),
            k,
        )

    emit("best", outer, signed, m)
    item = sure(found, Symbolic(outer))
    sure(lambda _: score(item), Symbolic(outer))
    loop("best", rows.count, at_each(step)[1], lambda_(lambda k: nodes.all_below(beats(k), m)))
    return item if key else Symbolic(extreme(name, tops, n))


def _surely_each(earlier: Node, k: Any, body: Node) -> Node:
    return lambda_(lambda i: make("sure", earlier, term_of(k), body(i), sort=EFFECT))


def _best_listed(name: str, entries: list[Any], key: Callable[[Any], Any] | None) -> Any:
    if not key and all(map(is_scalar, entries)):
        return extreme_of("Rmax" if name == "greatest" else "Rmin", entries)
    found, top = entries[0], key(entries[0]) if key else entries[0]
    for item in entries[1:]:
        score = key(item) if key else item
        if is_scalar(score):
            test = compared(score, ">" if name == "greatest" else "<", top)
        else:
            test = condition(score > top if name == "greatest" else score < top)
        found, top = choose(test, lambda: (item, score), lambda: (found, top))  # noqa: B023
    return found


def folded(items: Any, state: Any, step: Callable[[Any, Any], Any], invariant: Callable[..., Any] | None = None) -> Any:
    """The last state, or the `Stop` that a step gives."""
    if isinstance(items, Items):
        inner: Callable[..., Any] = (lambda state, part: folded(part, state, step)) if items.nested else step
        ending = None if items.nested or not invariant else (lambda state, k: invariant(state, items.entry(k)))
        return _iterated(items.count, state, lambda state, k: inner(state, items.entry(k)), ending)
    for part in _parts(items):
        if type(part) is Maybe:
            state = choose(part.test, partial(folded, part.items, state, step), partial(lambda x: x, state))
        else:
            state = step(state, part)
        if type(state) is Stop:
            break
    return state


def _iterated(count: Any, start: Any, step: Callable[[Any, Any], Any], ending: Callable[..., Any] | None) -> Any:
    first = nodes.tuple_of(_numbers(start) or [ZERO])
    size, before, k = len(_numbers(start)), variable("state", first.sort), variable("k", is_natural=True)

    def state(term: Node) -> Any:
        return _rebuilt(start, iter(nodes.entries_of(term, size) if size else ()))

    def outcome(term: Node, k: Node, stops: bool) -> tuple[bool, Any]:
        found = step(state(term), Symbolic(k))
        if type(found) is not Stop and _kind(found) != _kind(start):
            raise Unsupported("a loop of any length changes the kind or the size of a variable")
        return type(found) is not Stop, NOTHING if (type(found) is Stop) != stops else found.value if stops else found

    body, found = bound(k, lambda: outcome(before, k, False), before)
    goes_on, after = (True, start) if found is NOTHING else found
    steps = nodes.functions_of([before, k], nodes.tuple_of(_numbers(start if after is NOTHING else after) or [ZERO]))
    states = named("after", lambda_(lambda n: make("iterate", steps, first, n, sort=first.sort), "n"))

    def along(node: Node) -> Node:
        return function_of(k, nodes.replaced(node, {before: states(k)}))

    more = {}
    if ending:
        effects = bound(k, lambda: _dropped(ending(state(before), Symbolic(k))), before)[0]
        more["invariant"] = nodes.functions_of([k, before], effects(k))
    onward, n = along(condition(goes_on)), term_of(count)
    loop("fold", count, along(body(k)), onward, lambda_(states), size, **more)
    if decided(nodes.all_below(onward, n)):
        return state(states(n))
    last = named("stopped_at", make("first_not", onward, n))
    return Stop(bound(k, lambda: outcome(states(last), last, True))[1][1])


def _numbers(state: Any) -> list[Node]:
    if type(state) in (tuple, list, Array):
        return [x for part in getattr(state, "entries", state) for x in _numbers(part)]
    return [] if state is None else [term_of(state)]


def _rebuilt(like: Any, numbers: Iterator[Node]) -> Any:
    if type(like) in (tuple, list):
        return type(like)([_rebuilt(part, numbers) for part in like])
    if type(like) is Array:
        return Array(like.shape, _rebuilt(like.entries, numbers))
    if like is None:
        return None
    return Truth(compare(next(numbers), ">", ZERO)) if is_truth(like) else Symbolic(next(numbers))


def _kind(state: Any) -> Any:
    if type(state) in (tuple, list):
        return type(state), *map(_kind, state)
    return "truth" if is_truth(state) else "number" if is_scalar(state) else (type(state), getattr(state, "shape", ()))


def binomial(n: Any, k: Any) -> Any:
    require(DEFINED, and_(compared(n, ">=", 0), compared(k, ">=", 0)))
    indices: Iterable[Any] = counting(k) if _is_open(k) else range(k)
    return reduced("prod", mapped(indices, lambda i: Symbolic((term_of(n) - term_of(i)) / (term_of(i) + ONE))))


def factorial(n: Any) -> Any:
    require(DEFINED, compared(n, ">=", 0))
    return reduced("prod", counting(1, n + 1))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "zip": zipped,
    "enumerate": lambda items, start=0: Items(
        flat(items).count, lambda k: (k if constant(start) == 0 else symbolic(start) + k, items.entry(k))
    ),
    "reversed": backwards,
    "map": lambda function, items: mapped(items, function),
    "pairwise": lambda items: zipped(items[:-1], items[1:]),
    "accumulate": lambda items: Items(flat(items).count, lambda k: reduced("sum", Items(k + 1, items.entry))),
    "to_list": listed,
    "to_tuple": listed,
}
"""What these functions do when one of their arguments is `Items`."""
