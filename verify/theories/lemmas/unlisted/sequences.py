"""A sequence whose length is a symbol, and Python's functions of one. Whatever else would read it is refused."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NoReturn, TypeVar

from verify.kernel.errors import Failed, Undefined, Unmet
from verify.kernel.guard import Guard, exactly, fail
from verify.kernel.real import ONE, ZERO, Real, real
from verify.kernel.terms.arithmetic import Stream, counted, truth
from verify.kernel.terms.evaluation import Generated, Stop, Unlisted
from verify.theories.lemmas.path import ProofPath, Quotient, refuse
from verify.theories.lemmas.unlisted.applications import Composite, identity
from verify.theories.lemmas.unlisted.loops import Loop, each_step, impossible, index_below, surely

T = TypeVar("T")


class Items(Unlisted, Composite):
    """`entry(k)` is item k, for 0 <= k < length. If it is `nested`, that is instead any number of items in a row."""

    def __init__(
        self, path: ProofPath, words: str, length: Real, entry: Callable[[Real], Any], nested: bool = False
    ) -> None:
        self.path, self.words, self.length, self.entry, self.nested = path, words, path.lift(length), entry, nested
        self.parts = length, entry, nested

    @property
    def items_of(self) -> "Items":
        return self

    def mapped(self, function: Callable[[Any], Any], words: str = "", nested: bool = False) -> "Items":
        inner = partial(mapped, function=function, nested=nested) if self.nested else function
        return Items(
            self.path, words or self.words, self.length, partial(_after, inner, self.entry), nested or self.nested
        )

    def folded(
        self, start: Any, step: Callable[[Any, Any], Any], words: str, can_stop: bool, invariant: Any = None
    ) -> Any:
        inner = partial(_fold_part, step, words, can_stop) if self.nested else step
        loop = Loop(self.path, words, start, partial(_step, inner, self.entry))
        loop.invariant = None if self.nested or not invariant else partial(_step, invariant, self.entry)
        return loop.run(self.length, can_stop)

    def listed(self) -> "Items":
        """A list computes its entries when it is made."""
        folded(self, None, _nothing, f"list({self.words})")
        return Items(self.path, self.words, self.length, partial(_sure, self.path, self.entry), self.nested)

    def __getitem__(self, index: Any) -> Any:
        flat(self)
        if isinstance(index, slice):
            if index.step is not None:
                return backwards(self) if (index.start, index.stop, index.step) == (None, None, -1) else _conceal()
            low, high = self._end(index.start, ZERO), self._end(index.stop, self.length)
            entry = partial(_after, self.entry, partial(operator.add, low)) if self.path.lift(low).raw else self.entry
            return Items(self.path, self.words, high - low if high >= low else ZERO, entry)
        k = self.path.whole(index)
        k = k if k >= 0 else k + self.length
        return self.entry(k) if k >= 0 and k < self.length else refuse("an index may be out of range")

    def _end(self, given: Any, default: Real) -> Real:
        if given is None:
            return default
        k = self.path.whole(given)
        return (k if k <= self.length else self.length) if k >= 0 else max(k + self.length, ZERO)

    def __add__(self, other: Any) -> "Items":
        return _joined(self, other)

    def __radd__(self, other: Any) -> "Items":
        return _joined(other, self)

    def __contains__(self, item: Any) -> bool:
        return not every(self.mapped(partial(operator.ne, item)))

    def __bool__(self) -> bool:
        return bool(flat(self).length > 0)

    def _refuse(self, *_: object) -> NoReturn:
        _conceal()

    __iter__ = __len__ = __eq__ = __hash__ = __repr__ = __mul__ = __lt__ = _refuse


def _conceal() -> NoReturn:
    refuse("it uses a list of any length in a way that needs all of its entries")


def _after(outer: Callable[[Any], Any], inner: Callable[[Real], Any], k: Real) -> Any:
    return outer(inner(k))


def _step(step: Callable[[Any, Any], Any], entry: Callable[[Real], Any], state: Any, k: Real) -> Any:
    return step(state, entry(k))


def _sure(path: ProofPath, entry: Callable[[Real], Any], k: Real) -> Any:
    return surely(path, entry, k)


def _nothing(*_: object) -> None:
    return None


def _fold_part(step: Callable[[Any, Any], Any], words: str, can_stop: bool, state: Any, part: Any) -> Any:
    return folded(part, state, step, words, can_stop)


def _stored(given: Any) -> Any:
    return refuse("it takes a generator for a list") if isinstance(given, Generated) else given


def flat(given: Any) -> Items:
    """With one item to an index."""
    items = given.items_of if isinstance(given, Unlisted) else _conceal()
    return _conceal() if items.nested else items  # type: ignore[no-any-return]


def mapped(items: Any, function: Callable[[Any], Any], nested: bool = False) -> Any:
    if isinstance(items, Unlisted):
        return items.items_of.mapped(function, nested=nested)
    return Stream(x for item in items for x in (function(item) if nested else [function(item)]))


def folded(items: Any, state: Any, step: Callable[[Any, Any], Any], words: str, can_stop: bool = False) -> Any:
    if isinstance(items, Unlisted):
        return items.items_of.folded(state, step, words, can_stop)
    for item in items:
        if type(state := step(state, item)) is Stop:
            break
    return state


def _reduced(name: str, operation: Callable[[Any, Any], Any], unit: Real, items: Any, start: Any = None) -> Any:
    """Each part of a nested sum is a sum of its own."""
    if not isinstance(items, Unlisted):
        return reduce(operation, items, unit if start is None else start)
    own = items.items_of
    entry = partial(_after, partial(_reduced, name, operation, unit), own.entry) if own.nested else own.entry
    plain = Items(own.path, own.words, own.length, entry)
    if start is not None and not isinstance(start, Real | int):
        return plain.folded(start, operation, f"{name}({own.words})", False)
    found = plain.folded(unit, operation, f"{name}({own.words})", False)
    return found if start is None else operation(start, found)


summed = partial(_reduced, "sum", operator.add, ZERO)
multiplied = partial(_reduced, "prod", operator.mul, ONE)


def _until(wanted: bool, _: None, item: Any) -> Stop | None:
    return Stop(None) if truth(item) == wanted else None


def every(items: Any) -> bool:
    own = items.items_of
    return own.folded(None, partial(_until, False), f"all({own.words})", True) is None


def some(items: Any) -> bool:
    own = items.items_of
    return own.folded(None, partial(_until, True), f"any({own.words})", True) is not None


def _best(items: Any, score: Callable[[Any], Any], name: str) -> list[Any]:
    """The first item of the greatest score, or of the least, unless there is no item. Every score is defined."""
    if not isinstance(items, Unlisted):
        return [(max if name == "max" else min)(given, key=score)] if (given := list(items)) else []
    path = (own := items.items_of).path
    if not (some(own.mapped(_always)) if own.nested else own.length > 0):
        return []
    place = name, identity((own.entry, own.nested, score))
    k = index_below(path, place, f"where {name}({own.words}) is, of {{}}", own.length)
    found = _best(own.entry(k), score, name) if own.nested else [own.entry(k)]
    beats = partial(_beats, name, score, score(found[0]) if found else impossible(path))
    check = partial(_all_of, beats) if own.nested else beats
    each_step(path, f"{name}({own.words})", partial(_after, check, own.entry)).completes(own.length)
    return found


def _always(_: object) -> bool:
    return True


def _beats(name: str, score: Callable[[Any], Any], best: Any, item: Any) -> None:
    if score(item) > best if name == "max" else score(item) < best:
        fail(Unmet("no item beats the best"))


def _all_of(check: Callable[[Any], None], part: Any) -> None:
    folded(mapped(part, check), None, _nothing, "all()")


def _itself(item: Any) -> Any:
    return item


def extreme(name: str, items: Any, *, key: Callable[[Any], Any] | None = None, default: Any = Undefined) -> Any:
    own, score = items.items_of, key or _itself
    own.mapped(score).listed()
    found = surely(own.path, _best, own, score, name) or [default]
    return fail(Undefined(f"the {name} of nothing")) if found[0] is Undefined else found[0]


def counting(*ends: Any) -> Any:
    """Python's `range`."""
    path = next(end.path for end in ends if type(end) is Quotient)
    low, high, step = (0, *ends, 1) if len(ends) == 1 else (*ends, 1) if len(ends) == 2 else ends
    low, high, step = path.whole(low), path.whole(high), operator.index(step) or refuse("a range has the step 0")
    span = (high - low) * (1 if step > 0 else -1)
    return Items(path, "range", -(-span // abs(step)) if span >= 0 else ZERO, partial(_stride, low, step))


def _stride(low: Real, step: int, k: Real) -> Real:
    return low + step * k


def backwards(given: Any) -> Items:
    items = flat(_stored(given))
    return Items(
        items.path, items.words, items.length, partial(_after, items.entry, partial(_stride, items.length - 1, -1))
    )


def zipped(*given: Any, strict: bool = False) -> Items:
    parts = [flat(each) for each in given]
    length = min(each.length for each in parts)
    if strict and any(each.length != length for each in parts):
        refuse("the lists of a strict zip may differ in length")
    for each, part in zip(given, parts, strict=True):
        if isinstance(each, Generated) and part.length > length:
            _require_harmless(part, length)
    return Items(parts[0].path, parts[0].words, length, partial(_together, [each.entry for each in parts]))


def _neighbours(given: Any) -> Items:
    """Python's `pairwise`."""
    items = flat(given)
    if isinstance(given, Generated) and items.length == 1:
        _require_harmless(items, ZERO)
    return zipped(items[:-1], items[1:])


def _require_harmless(items: Items, k: Real) -> None:
    """Python may compute item k of a generator only to drop it, and an `assert` there would count."""
    try:
        with exactly(Guard(in_formula=True)):
            items.entry(k)
    except (Undefined, Unmet, Failed):
        refuse("an item that a generator has to spare may fail")


def _together(entries: list[Callable[[Real], Any]], k: Real) -> tuple[Any, ...]:
    return tuple(entry(k) for entry in entries)


def numbered(given: Any, start: Any = 0) -> Items:
    items = flat(given)
    numbers = partial(_stride, items.path.whole(start), 1)
    return Items(items.path, items.words, items.length, partial(_together, [numbers, items.entry]))


def _joined(*given: Any) -> Items:
    path = next(each.path for each in given if isinstance(each, Items))
    head, tail = (flat(each) if isinstance(each, Items) else _as_items(path, each) for each in given)
    return Items(path, "a list", head.length + tail.length, partial(_either, head.length, head.entry, tail.entry))


def _as_items(path: ProofPath, given: Any) -> Items:
    if type(given) not in (list, tuple):  # an array would be added entry by entry
        _conceal()
    return Items(path, "a list", real(len(given)), partial(nth, tuple(given)))


def nth(options: Sequence[T], k: Real) -> T:
    """The first whose place is at least k, or else the last."""
    for place, option in enumerate(options[:-1]):
        if k <= place:
            return option
    return options[-1]


def _either(cut: Real, head: Callable[[Real], Any], tail: Callable[[Real], Any], k: Real) -> Any:
    return head(k) if k < cut else tail(k - cut)


def _partial_sums(given: Any) -> Items:
    items = flat(given)
    return Items(items.path, f"accumulate({items.words})", items.length, partial(_sum_through, items.path, items.entry))


def _sum_through(path: ProofPath, entry: Callable[[Real], Any], k: Real) -> Any:
    return summed(Items(path, "a list", k + 1, entry))


def _map(function: Callable[[Any], Any], items: Any) -> Any:
    return items.items_of.mapped(function)


def _length(given: Any) -> Any:
    items = _stored(given).items_of
    return summed(items.mapped(_always)) if items.nested else items.length


def _generator(function: Callable[..., Items]) -> Callable[..., Generated]:
    return lambda *given, **named: Generated(function(*given, **named))


def _factorial(n: Quotient) -> Any:
    return multiplied(counting(1, n + 1)) if n >= 0 else refuse("a factorial may be of a negative number")


def _binomial(n: Any, k: Any) -> Any:
    """The product of (n - i)/(i + 1) over i < k, which has a factor 0 if k > n."""
    path = (n if type(n) is Quotient else k).path
    if not (path.whole(n) >= 0 and path.whole(k) >= 0):
        refuse("a binomial coefficient may be of a negative number")
    return multiplied(
        mapped(counting(k) if type(k) is Quotient else counted(range(k)), lambda i: (n - i) / real(i + 1))
    )


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": summed,
    "prod": multiplied,
    "all": every,
    "any": some,
    "max": partial(extreme, "max"),
    "min": partial(extreme, "min"),
    "len": _length,
    "zip": _generator(zipped),
    "enumerate": _generator(numbered),
    "reversed": _generator(backwards),
    "map": _generator(_map),
    "pairwise": _generator(_neighbours),
    "accumulate": _generator(_partial_sums),
    "to_list": lambda items: items.items_of.listed(),
    "to_tuple": lambda items: items.items_of.listed(),
}
"""What these functions do when one of their arguments is `Unlisted`."""
OF_SYMBOLS: dict[str, Callable[..., Any]] = {
    "range": counting,
    "factorial": _factorial,
    "comb": _binomial,
    "int": operator.methodcaller("__trunc__"),
}
"""What these do when one is a symbol."""
