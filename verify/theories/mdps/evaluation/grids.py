r"""Laws on a grid that lie below a policy's return in stochastic order, in integers.

The Bellman operator $T$ keeps that order, and rounding down only lowers a law. So a finite horizon is one rounded pass.
For an infinite one, $L \le T L$ gives $L \le T^n L$, which tends to the return's law. A law above the return is the
mirror image of one below its negative, so everything here takes a `sign` for the rewards.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import accumulate
from operator import lt
from typing import Annotated, NamedTuple, TypeAlias

from flint import fmpz
from pydantic import PlainSerializer, PlainValidator

from verify.kernel.budget import Budget
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import require
from verify.theories.mdps.model.equations import ENDED
from verify.theories.mdps.model.limits import distinct_tables, in_integers
from verify.theories.mdps.model.mdp import MDP
from verify.theories.mdps.model.planning import Policy
from verify.theories.mdps.model.policies import Move, moves, reached

TOTAL = 2**48
"""The masses of a `GridLaw` sum to this."""
MAX_COMPARED = 50_000_000
"""Atoms that the check of one side may visit."""
MAX_PUSHED = 1_500_000_000
"""Grid points that the pass of one side may move."""
MAX_POINTS = 2_000_000

# (point, mass) pairs. The point n stands for n steps of the grid.
Atoms: TypeAlias = Iterable[tuple[int, int]]


def largest_reward(mdp: MDP) -> Fraction:
    return max(abs(o.reward) for _, outcomes in distinct_tables(mdp).values() for o in outcomes)


class GridLaw:
    """In a file it is one line of `point:mass`, as there may be millions."""

    def __init__(self, points: Iterable[int], masses: Iterable[int]) -> None:
        self.points, self.masses = array("q", points), array("q", masses)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.points, self.masses, strict=True)

    def __str__(self) -> str:
        return " ".join(f"{point}:{mass}" for point, mass in self)

    @staticmethod
    def read(data: object) -> "GridLaw":
        if isinstance(data, GridLaw):
            return data
        if not isinstance(data, str) or any(not 0 < len(n) < 19 for n in data.replace(":", " ").split(" ")):
            raise InvalidInput("a law on a grid is written as point:mass point:mass ..., with up to 18 digits each.")
        numbers = array("q", map(int, data.replace(":", " ").split()))
        return GridLaw(numbers[::2], numbers[1::2])


StoredLaw = Annotated[GridLaw, PlainValidator(GridLaw.read), PlainSerializer(str, return_type=str)]


def subsolution(mdp: MDP, policy: Policy, sign: int, step: Fraction, laws: Mapping[int, GridLaw]) -> tuple[Atoms, int]:
    """Check that no state's law exceeds its own rounded backup. Returns the law at the start, and its total mass."""
    (states,), (top, bottom) = reached(mdp, policy), mdp.discount.as_integer_ratio()
    require(laws.keys() == states, "each state that the policy reaches needs a law, and no other.")
    for law in laws.values():
        require(sum(law.masses) == TOTAL and min(law.masses) >= 0, f"a law's masses must sum to {TOTAL}.")
        require(all(map(lt, law.points, law.points[1:])), "a law's points must increase.")
    discounted = {s: GridLaw((z * top // bottom for z in law.points), law.masses) for s, law in laws.items()}
    discounted[ENDED] = GridLaw([0], [TOTAL])
    budget = Budget(MAX_COMPARED, "checking the laws")
    for s, law in laws.items():
        own = moves(mdp, policy, 0, s)
        weights, unit = in_integers(move.chance for move in own)
        parts = [(-w, sign * reward // step, discounted[t]) for w, (_, reward, t) in zip(weights, own, strict=True)]
        below = _is_nonnegative([(unit, 0, law), *parts], budget)
        require(below, f"the law of state {mdp.states[s]!r} is not {'below' if sign > 0 else 'above'} its backup.")
    weights, unit = in_integers(mdp.start.values())
    return ((z, w * mass) for w, s in zip(weights, mdp.start, strict=True) for z, mass in laws[s]), unit * TOTAL


def _is_nonnegative(parts: list[tuple[int, int, GridLaw]], budget: Budget) -> bool:
    """Whether a sum of distribution functions is, each with a weight and a shift."""
    first = min(shift + law.points[0] for _, shift, law in parts)
    size = max(shift + law.points[-1] for _, shift, law in parts) - first + 1
    budget.spend(size // 2 + sum(len(law.points) for *_, law in parts))
    masses = [0] * size
    for weight, shift, law in parts:
        offset = shift - first
        for point, mass in law:
            masses[point + offset] += weight * mass
    return min(accumulate(filter(None, masses), initial=0)) >= 0


class _Packed(NamedTuple):
    """The masses from the point `first` on, over 2^64, as the digits of one integer in base 2^128."""

    first: int
    digits: fmpz


def rounded_pass(mdp: MDP, policy: Policy, sign: int, step: Fraction, budget: Budget) -> tuple[Atoms, int]:
    """Push the return so far forwards, with rewards and masses rounded down. The masses fall short of their total."""
    laws = {s: _Packed(0, fmpz(_rounded(chance))) for s, chance in mdp.start.items()}
    weight, largest, rest = 1 / step, largest_reward(mdp), 0
    for h in range(mdp.horizon):
        if weight * largest < 1 - mdp.discount:  # all that is still to come is less than one step
            rest = -1
            break
        parts: dict[int, list[tuple[Fraction, _Packed]]] = defaultdict(list)
        for s, law in laws.items():
            for move in [Move(Fraction(1), Fraction(0), s)] if s == ENDED else moves(mdp, policy, h, s):
                moved = _Packed(law.first + sign * move.reward * weight // 1, law.digits)
                parts[move.after].append((move.chance, moved))
        laws, weight = {s: _mixture(own, budget) for s, own in parts.items()}, weight * mdp.discount
    law = _sum([law if s == ENDED else _Packed(law.first + rest, law.digits) for s, law in laws.items()], budget)
    data = int(law.digits).to_bytes(law.digits.bit_length() // 8 + 1, "little")
    return enumerate((int.from_bytes(data[n : n + 16], "little") for n in range(0, len(data), 16)), law.first), 2**64


def _rounded(chance: Fraction) -> int:
    return (chance.numerator << 64) // chance.denominator


def _mixture(parts: list[tuple[Fraction, _Packed]], budget: Budget) -> _Packed:
    first, digits = _sum([_Packed(law.first, law.digits * _rounded(chance)) for chance, law in parts], budget)
    if all(law.first == first and law.digits <= 2**64 for _, law in parts):  # one point may hold the whole mass, 2^64
        return _Packed(first, digits >> 64)
    return _Packed(first, (digits >> 64) & _lower_halves(digits.bit_length().bit_length()))


@cache
def _lower_halves(doublings: int) -> fmpz:
    """A mask of 2^doublings bits, which keeps the lower half of each digit."""
    return fmpz(int.from_bytes((bytes(8) + b"\xff" * 8) * (2**doublings // 128 + 1)))


def _sum(laws: list[_Packed], budget: Budget) -> _Packed:
    first = min(law.first for law in laws)
    size = max(law.first + law.digits.bit_length() // 128 for law in laws) - first
    budget.spend((size + 2000) * (len(laws) + 4) if size <= MAX_POINTS else float("inf"))
    return _Packed(first, sum((law.digits << 128 * (law.first - first) for law in laws), fmpz(0)))
