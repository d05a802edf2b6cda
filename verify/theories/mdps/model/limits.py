"""The limits of a pass over an MDP. A unit of work is about one multiplication and addition of small integers."""

import math
from collections.abc import Iterable
from fractions import Fraction

from verify.kernel.budget import Budget, OverBudget
from verify.theories.mdps.model.mdp import MDP, Outcome, Transitions

MAX_ATOMS = 100_000
MAX_BACKUPS = 400_000_000
MAX_EXACT_BACKUPS = 20_000_000
MAX_POLICY_ENTRIES = 10_000_000
MAX_WORK = 100_000_000
MAX_VALUE_DIGITS = 200_000
# What a product and a sum of `Real`s cost.
RATIONAL_COST, IRRATIONAL_COST = 8, 200


def budget_for(task: str) -> Budget:
    return Budget(MAX_WORK, task, "Shorten the horizon.")


def charge(budget: Budget, operations: int, bits: int) -> None:
    """Long numbers cost in proportion."""
    require_digits(bits, budget.task)
    budget.spend(operations * (2048 + bits) // 2048)


def require_digits(bits: int, task: str = "a common denominator") -> None:
    if bits * 0.30103 > MAX_VALUE_DIGITS:
        raise OverBudget(
            f"{task} needs numbers past the limit of {MAX_VALUE_DIGITS:,} digits. "
            "Shorten the horizon, or round the MDP's numbers."
        )


def common_denominator(numbers: Iterable[Fraction], budget: Budget) -> int:
    unit = 1
    for denominator in {number.denominator for number in numbers}:
        unit = math.lcm(unit, denominator)
        charge(budget, 1, unit.bit_length())
    return unit


def in_integers(numbers: Iterable[Fraction]) -> tuple[list[int], int]:
    """Their numerators over their common denominator, and that."""
    ratios, unit = [number.as_integer_ratio() for number in numbers], 1
    for denominator in {denominator for _, denominator in ratios}:
        require_digits((unit := math.lcm(unit, denominator)).bit_length())
    return [top * (unit // bottom) for top, bottom in ratios], unit


def numerator(number: Fraction, unit: int) -> int:
    """Over the denominator `unit`, a multiple of its own."""
    return number.numerator * (unit // number.denominator)


def distinct_tables(mdp: MDP) -> dict[int, tuple[Transitions, list[Outcome]]]:
    """By `id`, each with all its outcomes."""
    tables = {id(table): table for table in map(mdp.table, range(1 if mdp.is_homogeneous else mdp.horizon))}
    return {key: (t, [o for actions in t for own in actions.values() for o in own]) for key, t in tables.items()}


def require_backups(mdp: MDP, most: int = MAX_BACKUPS) -> None:
    if mdp.is_infinite:
        return
    sizes = {key: len(table) + len(outcomes) for key, (table, outcomes) in distinct_tables(mdp).items()}
    if (backups := sum(sizes[id(mdp.table(step))] for step in range(mdp.horizon))) > most:
        raise OverBudget(f"(states + transitions) × horizon is {backups:,}; the limit is {most:,}.")
    if (entries := len(mdp.states) * mdp.horizon) > MAX_POLICY_ENTRIES:
        raise OverBudget(f"states × horizon is {entries:,}; the limit is {MAX_POLICY_ENTRIES:,}.")
