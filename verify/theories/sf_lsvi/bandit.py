"""SF-LSVI on one step with sure rewards, in exact arithmetic. It shares no code with the learners."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key

from flint import fmpq

from verify.kernel.errors import InvalidCertificate
from verify.theories.sf_lsvi.parameters import Ties

MAX_INDICES = 150_000
ZERO, ONE = fmpq(0), fmpq(1)


@dataclass(frozen=True, eq=False)
class Surd:
    r"""The number $a + \sqrt q$."""

    a: fmpq
    q: fmpq = ZERO

    def compare(self, other: "Surd") -> int:
        """The sign of `self - other`, by squaring twice."""
        lead = self.a - other.a
        if lead < 0:
            return -other.compare(self)
        # lead + sqrt(q) against sqrt(q') is 2 lead sqrt(q) against this:
        rest = other.q - self.q - lead**2
        difference = ONE if rest < 0 else 4 * lead**2 * self.q - rest**2
        return int(difference > 0) - int(difference < 0)

    def floor(self, scale: int) -> int:
        """The exact floor of `scale` times the number."""
        root = (self.q.numerator * (scale * self.a.denominator) ** 2 // self.q.denominator).isqrt()
        return int((scale * self.a.numerator + root) // self.a.denominator)


@cmp_to_key
def _priority(first: Surd, second: Surd) -> int:
    """A key that puts the larger of two indices first in a heap."""
    return second.compare(first)


def index(reward: fmpq, pulls: int, beta: fmpq, ceiling: fmpq) -> Surd:
    r"""$Q = \min(\mathrm{fit} + b, 1)$, with $b$ the length of $\mathrm{fit} \pm \sqrt{\beta/n}$ within $[0, c]$."""
    if pulls == 0:
        return Surd(min(ceiling, ONE))
    fit, square = min(reward, ceiling), beta / pulls
    # Each half of the interval is either cut off by the range, or a whole radius long.
    cut = [room for room in (fit, ceiling - fit) if room * room <= square]
    optimistic, cap = Surd(sum(cut, fit), (2 - len(cut)) ** 2 * square), Surd(ONE)
    return optimistic if optimistic.compare(cap) < 0 else cap


def arms_played(rewards: Sequence[Fraction], beta: Fraction, ceiling: Fraction, ties: Ties) -> Iterator[int]:
    """The arm of each episode, without end. Only the played arm's index moves, so a heap holds the rest."""
    sign = 1 if ties == "lowest" else -1
    radius, top, *paid = (fmpq(x.numerator, x.denominator) for x in (beta, ceiling, *rewards))
    pulls = [0] * len(rewards)
    first_alike: dict[Fraction, int] = {}
    alike = [first_alike.setdefault(reward, arm) for arm, reward in enumerate(rewards)]
    known: dict[tuple[int, int], tuple[int, object]] = {}

    def entry(arm: int) -> tuple[int, object, int]:
        key = (alike[arm], pulls[arm])
        if key not in known:
            if len(known) == MAX_INDICES:
                raise InvalidCertificate(f"the replay needs more than the limit of {MAX_INDICES:,} distinct indices.")
            value = index(paid[arm], pulls[arm], radius, top)
            # Unequal floors settle the order at once; equal ones leave it to the full comparison.
            known[key] = (-value.floor(2**60), _priority(value))
        return (*known[key], sign * arm)

    heap = sorted(entry(arm) for arm in range(len(rewards)))
    while True:
        arm = sign * heap[0][2]
        yield arm
        pulls[arm] += 1
        heapq.heapreplace(heap, entry(arm))
