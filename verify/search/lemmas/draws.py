"""How Hypothesis draws from each space. The values are exact, and shrink towards ones that a person can check."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, singledispatch
from itertools import product
from math import lcm
from typing import Any, TypeVar

from hypothesis import assume
from hypothesis import strategies as st

from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.exact import exact
from verify.kernel.real import Rational, Real, real
from verify.search.lemmas.points import inner_ends
from verify.theories.lemmas import spaces
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.spaces import SMALL_MDP, End, Twins
from verify.theories.mdps.model.mdp import MDP

T = TypeVar("T")

DENOMINATOR = 12
REACH = 20
"""The length of the part of an endless range that is drawn from."""
MANY_ATOMS = 8
_SIZES = st.integers(1, 3)


@singledispatch
def draws(space: spaces.Space) -> st.SearchStrategy[Any]:
    """Any space can be drawn from, as it builds its members from a supply."""
    return st.composite(lambda draw: space.build(_Drawn(draw)))().filter(space.admits)


def members(space: spaces.Space) -> st.SearchStrategy[Any]:
    def admitted(value: Any) -> Any:
        """Inside another strategy, as in Hypothesis's `lists(levels())`, the checker cannot see the space."""
        assume(space.admits(decode(encode(value))))
        return value

    return draws(space).map(admitted)


class _Drawn(spaces.Supply):
    atoms = longest = MANY_ATOMS

    def __init__(self, draw: st.DrawFn) -> None:
        self.draw = draw

    def choose(self, label: str, options: Sequence[T]) -> T:
        return options[self.draw(st.integers(0, len(options) - 1))]

    def common_size(self, label: str) -> int:
        return self.draw(st.shared(_SIZES, key=label))

    def increasing(self, count: int, low: End, high: End, strict: bool = False) -> list[Real]:
        """Multiples of one unit, as `st.fractions` is slow to build. The unit shrinks towards 1."""
        least, most = finite_ends(low, high)
        parts = lcm(least.denominator, most.denominator) * self.draw(st.integers(1, DENOMINATOR))
        assume(least < most or (count == 1 and not strict))
        while (most - least) * parts < count - 1 + 2 * strict:
            parts *= 2
        first, last = int(least * parts) + strict, int(most * parts) - strict
        taken: list[int] = []
        for _ in range(count):
            n = self.draw(st.integers(first, last))
            while n in taken:
                n = n + 1 if n < last else first
            taken.append(n)
        return [real(Fraction(n, parts)) for n in sorted(taken)]

    def masses(self, count: int) -> list[Real]:
        weights = [self.draw(st.integers(1, 8)) for _ in range(count)]
        return [real(Fraction(weight, sum(weights))) for weight in weights]


def finite_ends(low: End, high: End) -> tuple[Fraction, Fraction]:
    least, most = (None if end is None else exact(Rational(end)) for end in inner_ends(low, high))
    least = least if least is not None else Fraction(-REACH, 2) if most is None else most - REACH
    return least, least + REACH if most is None else most


@draws.register
def _integers(space: spaces.Integers) -> st.SearchStrategy[int]:
    return st.integers(*map(int, finite_ends(space.low, space.high)))


@draws.register
def _rationals(space: spaces.Interval) -> st.SearchStrategy[Fraction]:
    least, most = finite_ends(space.low, space.high)
    return st.fractions(least, most, max_denominator=DENOMINATOR * max(least.denominator, most.denominator))


@draws.register
def _levels(space: spaces.Levels) -> st.SearchStrategy[Fraction]:
    return st.tuples(st.integers(1, DENOMINATOR), st.integers(1, DENOMINATOR)).map(lambda o: Fraction(o[0], sum(o)))


@draws.register
def _distributions(space: spaces.Distributions) -> st.SearchStrategy[Distribution]:
    atoms = st.dictionaries(_rationals(space), st.integers(1, 8), min_size=1, max_size=space.max_atoms or MANY_ATOMS)
    return atoms.map(lambda drawn: Distribution({z: Fraction(w, sum(drawn.values())) for z, w in drawn.items()}))


@draws.register
def _mixtures(space: spaces.Mixtures) -> st.SearchStrategy[list[tuple[Fraction, Distribution]]]:
    drawn = st.lists(
        st.tuples(st.integers(1, 8), draws(space.component)), min_size=1, max_size=space.max_components or MANY_ATOMS
    )
    return drawn.map(lambda pairs: [(Fraction(w, sum(v for v, _ in pairs)), d) for w, d in pairs])


@draws.register
def _twins(space: spaces.TwinPairs) -> st.SearchStrategy[Twins]:
    @cache
    def pool() -> st.SearchStrategy[Twins]:
        # These load SymPy.
        from verify.search.sketches.grids import effort, frames, grid, smooth_weights
        from verify.search.sketches.subject import Subject
        from verify.search.sketches.twins import enumerated_twins, moment_twins, null_space_twins

        subject = Subject(space.sketch)
        found: list[Twins] = []
        with suppress(OverBudget):
            for frame in frames(subject):
                points = subject.size + 2
                found += null_space_twins(subject, grid(frame, points), smooth_weights(subject, points))
                found += [*enumerated_twins(subject, frame), *moment_twins(subject, frame)]
        simplest_first = sorted(dict.fromkeys(found), key=lambda pair: effort(*pair))
        return st.sampled_from(simplest_first) if found else st.nothing()

    return st.just(None).flatmap(lambda _: pool())


@draws.register
def _mdps(space: spaces.Mdps) -> st.SearchStrategy[MDP]:
    @cache  # a strategy is slow to build
    def outcome_lists(states: int) -> st.SearchStrategy[list[Any]]:
        ends = st.integers(0, 5).map(lambda n: n == 5)
        outcome = st.tuples(st.integers(1, 4), st.integers(0, states - 1), _rationals(space), ends)
        return st.lists(outcome, min_size=1, max_size=3)

    @st.composite
    def drawn(draw: st.DrawFn) -> MDP:
        states, actions = (
            draw(st.integers(1, space.max_states or SMALL_MDP)),
            draw(st.integers(1, space.max_actions or SMALL_MDP)),
        )
        rows = []
        for s, a in product(range(states), range(actions)):
            outcomes = draw(outcome_lists(states))
            weight = sum(w for w, *_ in outcomes)
            rows += [
                {"state": s, "action": a, "next": after, "probability": Fraction(w, weight), "reward": r, "done": done}
                for w, after, r, done in outcomes
            ]
        return MDP(rows, draw(st.integers(1, space.max_horizon or SMALL_MDP)))

    return drawn()
