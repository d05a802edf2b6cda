"""A formula at fixed sizes as a graph of arithmetic, with its helpers, loops and local names written out.

The graph only guides a search. It need not be defined at exactly the points where the formula is.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any, Self

from verify.kernel.budget import OverBudget
from verify.kernel.errors import Undecided
from verify.kernel.real import ZERO, Constant, Elementary, Number, Rational, Real, real
from verify.kernel.terms.arithmetic import COMPARISONS, truth
from verify.kernel.terms.evaluation import Evaluator, Names
from verify.kernel.terms.term import Term
from verify.theories.lemmas.arrays import Array, as_array
from verify.theories.lemmas.library import FUNCTIONS

MOST_NODES = 30_000
OPPOSITES = {"<": "<=", "<=": "<", "==": "!=", "!=": "==", "and": "or", "or": "and"}
"""The operations that are conditions. To negate an inequality, its sides are exchanged too."""
_NEUTRAL = {"sum": 0, "prod": 1, "all": True, "any": False}


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._known: dict[tuple[Any, ...], Node] = {}

    def node(self, operation: str, *operands: Number, label: Any = None) -> "Node":
        """Equal nodes are one node. The label is a constant's value, a variable's number, or a power's order."""
        parts = tuple(map(self.lifted, operands))
        name = (str(label) if type(label) is Rational else id(label)) if operation == "constant" else label
        if (key := (operation, name, *(part.raw for part in parts))) not in self._known:
            if len(self.nodes) > MOST_NODES:
                raise OverBudget(f"the formula has more than {MOST_NODES:,} operations.")
            self.nodes.append(self._known.setdefault(key, Node(self, operation, parts, label)))
        return self._known[key]

    def lifted(self, x: Number) -> "Node":
        return x if isinstance(x, Node) else self.node("constant", label=real(x))

    def joined(self, connective: str, conditions: Iterable[Any]) -> Any:
        """A node, or a truth value if the conditions that are truth values decide it."""
        open_ones: list[Node] = []
        for each in map(condition, conditions):
            if each is (connective == "or"):
                return each
            if isinstance(each, Node):
                open_ones += each.operands if each.operation == connective else [each]
        if len(open_ones) > 1:
            return self.node(connective, *open_ones)
        return open_ones[0] if open_ones else connective == "and"


class Node(Real):
    """`raw` is its place in the graph. As a number, a condition is 0 or 1."""

    __slots__ = ("graph", "label", "operands", "operation")
    rank = 9

    def __init__(self, graph: Graph, operation: str, operands: tuple["Node", ...], label: Any) -> None:
        super().__init__(len(graph.nodes))
        self.graph, self.operation, self.operands, self.label = graph, operation, operands, label

    def embed(self, other: Real) -> Any:
        return self.graph.lifted(other)

    def sign(self) -> int:
        raise Undecided("a node has no one sign")

    def plus(self, other: Self) -> Real:
        return self.graph.node("+", self, other)

    def times(self, other: Self) -> Real:
        return self.graph.node("*", self, other)

    def power(self, n: int) -> Real:
        return self if n == 1 else self.graph.node("power", self, label=n)

    def radical(self, n: int) -> Real:
        return self if n == 1 else self.graph.node("root", self, label=n)

    def apply(self, name: Elementary) -> Real:
        return self.graph.node(name, self)

    def require_nonzero(self, operation: str) -> None:
        """Where a node is undefined, its estimate is not a number."""

    require_nonnegative = require_nonzero

    def positive_part(self) -> Real:
        return self.graph.node("max", self, ZERO)

    def __abs__(self) -> Real:
        return self.graph.node("abs", self)

    def __pow__(self, exponent: Number) -> Real:
        if type(exponent := real(exponent)) is Rational and exponent.raw.height_bits() < 10:
            return super().__pow__(exponent)
        return self.graph.node("**", self, exponent)

    def __floor__(self) -> Any:
        return self.graph.node("floor", self)


def condition(value: Any) -> Any:
    value = value.entries[0] if isinstance(value, Array) and len(value.entries) == 1 else value
    if not isinstance(value, Node):
        return truth(value)
    return value if value.operation in OPPOSITES else value.graph.node("!=", value, ZERO)


def negation(value: Any) -> Any:
    if not isinstance(value := condition(value), Node):
        return not value
    operands = map(negation, value.operands) if value.operation in ("and", "or") else reversed(value.operands)
    return value.graph.node(OPPOSITES[value.operation], *operands)


def needed(roots: Iterable[Node], solved: Mapping[int, Node]) -> list[Node]:
    """The nodes on which these depend, each after its operands. A solved variable depends on its solution."""
    found: dict[int, Node] = {}
    pending = list(roots)
    while pending:
        node = pending.pop()
        operands = (solved[node.raw],) if node.raw in solved else node.operands
        if missing := [each for each in operands if each.raw not in found]:
            pending += [node, *missing]
        else:
            found.setdefault(node.raw, node)
    return list(found.values())


class Unroller(Evaluator):
    """Evaluates a formula on nodes. It takes both branches of an `if`, and collects what is assumed and asserted."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.calls = graph, 0
        self.longest: int | None = None
        """Where a range ends at a node, it is taken to end by this."""
        self.hypotheses: list[Any] = []
        self.assertions: list[Any] = []
        self._unless: list[Any] = []
        """The present branch is taken unless one of these holds."""
        own: dict[str, Callable[..., Any]] = {
            **{name: partial(self._extreme, name[:3]) for name in ("max", "min", "maximum", "minimum")},
            **{name: partial(self._irrational, FUNCTIONS[name]) for name in ("exp", "log", "sqrt", "**")},
            "root": lambda x, order: graph.lifted(x).root(order),
            "all": partial(graph.joined, "and"),
            "any": partial(graph.joined, "or"),
            "np.all": lambda a: graph.joined("and", as_array(a).entries),
            "np.any": lambda a: graph.joined("or", as_array(a).entries),
            "not": negation,
            "bool": condition,
            "indicator": lambda x: real(condition(x)),
        }
        super().__init__(FUNCTIONS | own)

    def call(self, term: Term, names: Names) -> Any:
        self.calls += 1
        if self.calls > 2 * MOST_NODES:
            raise OverBudget(f"the formula makes more than {2 * MOST_NODES:,} calls.")
        match term:
            case (name, ("each", element, ("for", str(index), ("range", *ends)), *clauses)) if name in _NEUTRAL:
                start, stop = (self.value(end, names) for end in [0, *ends][-2:])
                if len(ends) < 3 and (isinstance(start, Node) or isinstance(stop, Node)):
                    # It runs over all the indices that the ends may allow, and counts those that they do.
                    widest = 0 if isinstance(start, Node) else start, self.longest if isinstance(stop, Node) else stop
                    inside = "if", ("compare", start, "<=", index, "<", stop), element, _NEUTRAL[name]
                    return self.call((name, ("each", inside, ("for", index, ("range", *widest)), *clauses)), names)
        match term:
            case (name, ("each", element, *clauses, ("if", test))) if name in _NEUTRAL:
                return self.call((name, ("each", ("if", test, element, _NEUTRAL[name]), *clauses)), names)
        return super().call(term, names)

    def _extreme(self, name: str, *given: Any, **options: Any) -> Any:
        items = list(given[0] if len(given) == 1 else given)
        if "key" in options or not any(isinstance(item, Node) for item in items):
            return FUNCTIONS[name](items, **options)
        return reduce(partial(self.graph.node, name), items)

    def _irrational(self, function: Callable[..., Any], x: Any, *others: Any) -> Any:
        """An irrational constant stays a node, so that a solution which has it can be written down."""
        if not any(isinstance(other, Node) for other in others) and type(found := function(x, *others)) is not Constant:
            return found
        return function(self.graph.lifted(x), *others)

    def _compare(self, term: Term, names: Names) -> Any:
        def link(place: int) -> Any:
            left, relation, right = self.value(term[place - 1], names), term[place], self.value(term[place + 1], names)
            if isinstance(left, Array) or isinstance(right, Array):
                return as_array(left).map(
                    lambda a, b: self._compare(("compare", "a", relation, "b"), {"a": a, "b": b}), right
                )
            if not isinstance(left, Node) and not isinstance(right, Node):
                return COMPARISONS[relation](left, right)
            if relation not in (*OPPOSITES, ">", ">="):
                raise Undecided(f"a node cannot be compared by `{relation}`")
            return self.graph.node(relation.replace(">", "<"), *((right, left) if ">" in relation else (left, right)))

        if len(term) == 4:
            return link(2)
        return self.graph.joined("and", map(link, range(2, len(term), 2)))

    def _and(self, term: Term, names: Names) -> Any:
        return self.graph.joined(term[0], (self.value(part, names) for part in term[1:]))

    _or = _and

    def _if(self, term: Term, names: Names) -> Any:
        _, test, yes, no = term
        if not isinstance(test := condition(self.value(test, names)), Node):
            return self.value(yes if test else no, names)
        values = []
        for branch, unless in ((yes, negation(test)), (no, test)):
            self._unless.append(unless)
            values.append(self.value(branch, names))
            self._unless.pop()
        return self._either(test, *values)

    def _either(self, test: Node, yes: Any, no: Any) -> Any:
        if yes is no:
            return yes
        if isinstance(yes, Array):
            return yes.map(partial(self._either, test), no)
        if type(yes) in (tuple, list) and type(yes) is type(no):
            return type(yes)(self._either(test, a, b) for a, b in zip(yes, no, strict=True))
        if all(isinstance(x, bool) or (isinstance(x, Node) and x.operation in OPPOSITES) for x in (yes, no)):
            join = self.graph.joined
            return join("or", [join("and", [test, yes]), join("and", [negation(test), no])])
        return self.graph.node("if", test, yes, no)

    def _assume(self, term: Term, names: Names) -> Any:
        form, test, body = term
        stated = self.graph.joined("or", [*self._unless, self.value(test, names)])
        (self.hypotheses if form == "assume" else self.assertions).append(stated)
        return self.value(body, names)

    _assert = _assume
