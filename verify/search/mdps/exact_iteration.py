"""Policy iteration in exact numbers, for as long as they stay short enough."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from graphlib import TopologicalSorter

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from verify.kernel.budget import Budget, OverBudget
from verify.theories.mdps.model.equations import Choice, Equation, Vector

EXACT_WORK = 10**12
"""An exact solve costs its matrix's entries times its answer's bits. This is some 3,000 random sparse states."""
BACKUP_WORK = 2 * 10**10
"""The outcomes of one backup, times the bits of the values. A state counts as a hundred outcomes."""
FEW_STATES = 100


def exactly(
    equation: Equation, chosen: dict[int, int], admit: Callable[[dict[int, int]], None] = lambda _: None
) -> Vector:
    """The solution, from a first choice in each state, which it improves in place. `admit` may refuse a policy."""
    if any(equation.lower_errors):
        raise OverBudget("the lower moments are not exact.")
    _, unit = replace(equation, choices={}).options(nothing := Vector([fmpz(0)] * equation.size, fmpz(1)))
    most_bits = BACKUP_WORK // sum(100 + sum(len(c.after) for c in own) for own in equation.choices.values())
    budget = Budget(EXACT_WORK / 8 if equation.discount == 1 else EXACT_WORK)  # ties then cost more rounds
    while True:
        chain = {s: equation.choices[s][a] for s, a in chosen.items()}
        constants, _ = replace(equation, choices={s: [choice] for s, choice in chain.items()}).options(nothing)
        found, common = dict[int, fmpq](), fmpz(1)
        for block in _blocks(chain):
            own = {s: constants[s][0] for s in block}
            for s, value in zip(block, _solved(chain, own, found, equation.factor, budget, most_bits), strict=True):
                found[s] = value
                if common % value.q and (common := common.lcm(value.q)).bit_length() > most_bits:
                    raise OverBudget("the values are too long.")
        values = Vector.of([found.get(s, fmpq(0)) for s in range(equation.size)], unit)
        budget.spend(budget.units / 20 * values.unit.bit_length() / most_bits)
        options, _ = equation.options(values)
        better = {s: own.index(max(own)) for s, own in options.items() if max(own) > own[chosen[s]]}
        if not better:
            return values
        admit(chosen | better)
        chosen |= better


def _blocks(chain: Mapping[int, Choice]) -> Iterator[list[int]]:
    """The strongly connected parts, each after those that it leads to. A small chain is one block."""
    if len(chain) <= FEW_STATES:
        yield list(chain)
        return
    from scipy import sparse
    from scipy.sparse import csgraph

    edges = [(s, after) for s, choice in chain.items() for after in choice.after if after in chain]
    places = [s for s, _ in edges], [after for _, after in edges]
    graph = sparse.csr_array(([1.0] * len(edges), places), (max(chain) + 1, max(chain) + 1))
    labels = csgraph.connected_components(graph, connection="strong")[1].tolist()
    members, following = defaultdict(list), {labels[s]: set[int]() for s in chain}
    for s, choice in chain.items():
        members[labels[s]].append(s)
        following[labels[s]] |= {labels[after] for after in choice.after if after in chain} - {labels[s]}
    yield from map(members.__getitem__, TopologicalSorter(following).static_order())


def _solved(
    chain: Mapping[int, Choice],
    constants: Mapping[int, fmpq],
    found: Mapping[int, fmpq],
    factor: fmpq,
    budget: Budget,
    most_bits: int,
) -> list[fmpq]:
    """The values of the states in `constants`, from those that are `found` already."""
    place, rights = {s: n for n, s in enumerate(constants)}, []
    diagonal = [chain[s].unit * factor.q for s in place]
    for s, d in zip(place, diagonal, strict=True):
        known = [w * found[after] for w, after in zip(chain[s].weights, chain[s].after, strict=True) if after in found]
        budget.spend(sum(x.height_bits() ** 2 for x in known) / 400)
        rights.append(constants[s] * d + factor.p * sum(known))
    right = Vector.of(rights)
    bits = sum(d.bit_length() for d in diagonal) + max(x.bit_length() for x in right.numerators)
    budget.spend(len(place) ** 2 * max(bits * (1 + max(diagonal).bit_length() // 64), 20 * len(place)))
    if bits > most_bits:
        raise OverBudget("the values are too long.")
    matrix = fmpz_mat(len(place), len(place))
    for s, n in place.items():
        matrix[n, n] = diagonal[n]
        for weight, after in zip(chain[s].weights, chain[s].after, strict=True):
            if after in place:
                matrix[n, place[after]] -= factor.p * weight
    column = fmpq_mat(matrix.solve(fmpz_mat(len(place), 1, right.numerators)))
    return [x / right.unit for x in column.entries()]
