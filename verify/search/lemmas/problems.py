"""A lemma at fixed sizes, as a problem in numbers: meet the hypotheses, and make the conclusion fail."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product
from random import Random
from typing import Any, TypeVar

from verify.kernel.budget import Budget
from verify.kernel.errors import Undecided, Unmet
from verify.kernel.guard import Guard, exactly
from verify.kernel.real import ONE, ZERO, Rational, Real, real, total
from verify.reading.lemmas import PATIENCE
from verify.search.lemmas.equations import Solver, closed_form
from verify.search.lemmas.graphs import Graph, Node, Unroller, needed, negation
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.lemma import EXACT_BITS, Lemma
from verify.theories.lemmas.predicate import Formula
from verify.theories.lemmas.spaces import MAX_POINTS, End, Space, Supply

T = TypeVar("T")

MOST_TRIED = 8
"""The variables for which one equation is solved, before the best is taken."""
MOST_VISITS = 200_000
"""To nodes, in solving all the equations of one problem."""


@dataclass
class Variable:
    node: Node
    is_whole: bool
    low: Real | None = None
    high: Real | None = None


@dataclass
class Problem:
    graph: Graph
    variables: list[Variable]
    hypotheses: list[Node]
    goal: Node
    choices: list[Any]
    """The sizes and the other choices that were made, in the order in which the spaces ask."""
    solved: Mapping[int, Node]
    """For the place of a variable, what an equation says that it is."""

    @property
    def free(self) -> list[Variable]:
        return [each for each in self.variables if each.node.raw not in self.solved]

    def eliminated(self, random: Random) -> "Problem":
        """With as many equations as possible solved for a variable. Each call may choose other ones."""
        found, budget = self, Budget(MOST_VISITS)
        for equation in (*self.hypotheses, *_conjuncts(self.goal)):
            if equation.operation == "==" and (solution := found._solution(equation, random, budget)):
                found = found._with(*solution)
        return found

    def arguments(self, lemma: Lemma, numbers: Sequence[Real]) -> dict[str, Any]:
        """The exact arguments for these values of the free variables."""
        values = {each.node.raw: x for each, x in zip(self.free, numbers, strict=True)}
        nodes = [each.node for each in self.variables]
        every = (values[node.raw] if node.raw in values else closed_form(node, self.solved, values) for node in nodes)
        return lemma.build(_Replay(iter(self.choices), every))

    def _solution(self, equation: Node, random: Random, budget: Budget) -> tuple[Variable, Node] | None:
        inside = {node.raw for node in needed([equation], self.solved)}
        present, ranked = [each for each in self.free if each.node.raw in inside], []
        for variable in random.sample(present, min(len(present), MOST_TRIED)):
            budget.spend(len(inside))
            with suppress(Undecided, ArithmeticError, RecursionError):
                solver = Solver(variable.node, self.solved, random, variable.low is not None and variable.low >= 0)
                solution = solver.solution(equation)
                ranked.append((2 * variable.is_whole + solver.has_roots + 1.2 * random.random(), variable, solution))
        return min(ranked, key=lambda each: each[0])[1:] if ranked else None

    def _with(self, variable: Variable, solution: Node) -> "Problem":
        """The equation stays, as undoing a square may bring a false solution. The variable's range is now assumed."""
        node, more = self.graph.node, []
        if variable.low is not None:
            more.append(node("<=", variable.low, variable.node))
        if variable.high is not None:
            more.append(node("<=", variable.node, variable.high))
        if variable.is_whole:
            more.append(node("==", node("floor", variable.node), variable.node))
        return replace(self, hypotheses=[*self.hypotheses, *more], solved={**self.solved, variable.node.raw: solution})


def problem_of(formula: Formula, negated: bool, size: int, fixes_integers: bool, random: Random) -> Problem:
    """Lists and laws have about `size` entries. Whole numbers that count the steps of a loop must be fixed too.

    It raises whatever the formula does on nodes, as when it sorts them.
    """
    graph = Graph()
    unroller, supply = Unroller(graph), _Variables(graph, size, fixes_integers, random)
    with exactly(Guard(max_items=PATIENCE, max_bits=EXACT_BITS)):
        lemma, unroller.longest = formula.lemma(negated, unroller), size + 2 if fixes_integers else None
        answer = lemma.function(**lemma.build(supply))
    conclusion = graph.joined("and", [*unroller.assertions, answer])
    goal = conclusion if negated else negation(conclusion)
    if (assumed := graph.joined("and", [*supply.hypotheses, *unroller.hypotheses])) is False:
        raise Unmet("no numbers meet the hypotheses at these sizes")
    hypotheses = [each for each in _conjuncts(assumed) if not _becomes_a_range(each, supply.variables)]
    if not isinstance(goal, Node):
        goal = graph.node("<", 0, int(goal))
    return Problem(graph, supply.variables, hypotheses, goal, supply.choices, {})


def _conjuncts(condition: Any) -> Sequence[Node]:
    if not isinstance(condition, Node):
        return ()
    return condition.operands if condition.operation == "and" else (condition,)


def _becomes_a_range(hypothesis: Node, variables: Sequence[Variable]) -> bool:
    """A constant bound narrows the range of its variable. True if the range then says all that the bound does."""
    if hypothesis.operation not in ("<", "<="):
        return False
    small, large = hypothesis.operands
    if small.operation == "variable" and type(end := large.label) is Rational:
        variable = variables[small.label]
        variable.high = end if variable.high is None else min(variable.high, end)
    elif large.operation == "variable" and type(end := small.label) is Rational:
        variable = variables[large.label]
        variable.low = end if variable.low is None else max(variable.low, end)
    else:
        return False
    return hypothesis.operation == "<="


class _Variables(Supply):
    def __init__(self, graph: Graph, size: int, fixes_integers: bool, random: Random) -> None:
        self.graph, self.wanted, self.fixes_integers, self.random = graph, size, fixes_integers, random
        self.atoms = max(2, min(size, 4))
        self.variables: list[Variable] = []
        self.hypotheses: list[Node] = []
        self.choices: list[Any] = []

    def choose(self, label: str, options: Sequence[T]) -> T:
        return self._chosen(options[-1] if label == "atoms" else self.random.choice(options))

    def size(self, label: str, least: int, most: int | None) -> int:
        size = max(least, self.wanted if label == "entries" else min(self.wanted, 3))
        return self._chosen(size if most is None else min(size, most))

    def integer(self, low: int | None, high: int | None) -> Real:
        if not self._chosen(self.fixes_integers):
            least, most = (None if end is None else real(end) for end in (low, high))
            return self._variable(least, most, "<=", is_whole=True)
        is_first = self.choices == [True]
        n = (low or 0) + (
            self.wanted if is_first or self.random.random() < 0.3 else self.random.randint(0, self.wanted)
        )
        return real(self._chosen(n if high is None else min(n, high)))

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        numbers: list[Real] = [self._variable(low, high, "<" if strict else "<=") for _ in range(count)]
        self.hypotheses += [self.graph.node("<", a, b) for a, b in pairwise(numbers)]
        return numbers

    def masses(self, count: int) -> list[Real]:
        return _normalised([self._variable(ZERO, None, "<") for _ in range(count - 1)])

    def function(self, value: Space, arity: int) -> Function:
        return _table(self, value, arity)

    def _chosen(self, choice: T) -> T:
        self.choices.append(choice)
        return choice

    def _variable(self, low: End, high: End, relation: str, is_whole: bool = False) -> Node:
        node = self.graph.node("variable", label=len(self.variables))
        self.variables.append(Variable(node, is_whole))
        pairs = ((low, node), (node, high))
        self.hypotheses += [self.graph.node(relation, a, b) for a, b in pairs if a is not None and b is not None]
        return node


class _Replay(Supply):
    """Gives the spaces the same choices again, and exact numbers for the variables."""

    def __init__(self, choices: Iterator[Any], numbers: Iterator[Real]) -> None:
        self.choices, self.numbers = choices, numbers

    def choose(self, label: str, options: Sequence[T]) -> T:
        return next(self.choices)  # type: ignore[no-any-return]

    def integer(self, low: int | None, high: int | None) -> Real:
        return real(next(self.choices)) if next(self.choices) else next(self.numbers)

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        return [next(self.numbers) for _ in range(count)]

    def masses(self, count: int) -> list[Real]:
        return _normalised([next(self.numbers) for _ in range(count - 1)])

    def function(self, value: Space, arity: int) -> Function:
        return _table(self, value, arity)


def _table(supply: Supply, value: Space, arity: int) -> Function:
    """A function with a variable for its value at each small whole number."""
    points = islice(product(range(supply.size("entries", 0, None) + 3), repeat=arity), MAX_POINTS)
    return Function(arity, [(point, value.build(supply)) for point in points], value.build(supply))


def _normalised(odds: Sequence[Real]) -> list[Real]:
    """Masses, from the ratio of each of the others to the first."""
    whole = 1 + total(odds)
    return [weight / whole for weight in (ONE, *odds)]
