"""A proof relies on `build` reaching every member of a space. Here both are listed in full, on a few numbers."""

from itertools import combinations, product

import pytest
from hypothesis import find

from verify import Distribution
from verify import strategies as s
from verify.kernel.real import real
from verify.operators import RandomVariable, Table
from verify.theories.lemmas.arguments import decode, encode
from verify.theories.lemmas.spaces import Supply
from verify.theories.lemmas.tables import Dynamics

NUMBERS = [real(x) for x in (0, "1/2", 1)]
HALVES, THREE = (NUMBERS[1],) * 2, ("1/2", "1/4", "1/4")


class Listing(Supply):
    def __init__(self, course, pending):
        self.course, self.pending, self.taken = course, pending, ()

    def choose(self, label, options):
        if len(self.taken) == len(self.course):
            self.pending += [(*self.taken, other) for other in range(1, len(options))]
            self.course += (0,)
        self.taken = self.course[: len(self.taken) + 1]
        return options[self.taken[-1]]

    def increasing(self, count, low, high, strict=False):
        return list(self.choose("", list(combinations([x for x in NUMBERS if low <= x <= high], count))))

    def masses(self, count):
        return list(self.choose("", [each for each in product(NUMBERS[1:], repeat=count) if sum(each) == 1]))


def built(space):
    pending = [()]
    while pending:
        if space.meets(value := space.build(Listing(pending.pop(), pending))):
            yield value


def rows(most):
    return [row for size in range(most + 1) for row in product([real(-1), *NUMBERS], repeat=size)]


PAIRS = list(product([real(-1), *NUMBERS], repeat=2))
MOVES = [((a, real(r), "0"), (b, real(0), "1")) for a, b in PAIRS for r in (0, 1)]
INDICATORS = [RandomVariable(THREE, values) for values in product((0, 1), repeat=3)]
POLICIES = [Table({0: Table(enumerate(a)), 1: Table(enumerate(b))}) for a in PAIRS for b in PAIRS]
SPACES = {
    "choices": (s.choices(1, "inf"), [*NUMBERS, "inf", "1", True], 2),
    "lists": (s.lists(s.discounts(), 0, 2), [list(row) for row in rows(3)], 1 + 2 + 4),
    "tuples": (s.tuples(s.discounts(), s.rationals(0, 1)), rows(3), 2 * 3),
    "grids": (s.grids(0, 1, 3), rows(4), 3 + 1),
    "on a grid": (
        s.distributions_on([0, 1]),
        [Distribution([(a, 0.5), (b, 0.5)]) for a, b in PAIRS],
        3,
    ),
    "tables": (s.tables(s.discounts(), 1, 2), [Table({(0, 0): a, (0, 1): b}) for a, b in PAIRS], 4),
    "policies": (s.policies(2, 2), POLICIES, 9),
    "deterministic": (s.policies(2, 2, deterministic=True), POLICIES, 4),
    "dynamics": (s.dynamics(2, 1, 0, 0), [Dynamics({(0, 0): a, (1, 0): b}) for a in MOVES for b in MOVES], 9),
    "sample spaces": (s.sample_spaces(2), rows(3), 2),
    "variables": (s.variables(HALVES, 0, 1), [RandomVariable(HALVES, pair) for pair in PAIRS] + INDICATORS, 9),
    "events": (s.events(HALVES), [RandomVariable(HALVES, pair) for pair in PAIRS], 4),
    "partitions": (s.partitions(THREE), [list(each) for n in range(4) for each in product(INDICATORS, repeat=n)], 5),
}


@pytest.mark.parametrize(("strategy", "candidates", "count"), SPACES.values(), ids=SPACES)
def test_a_space_builds_just_what_it_admits_and_a_certificate_holds_it(strategy, candidates, count):
    members = list(built(strategy.space))
    assert {str(encode(x)) for x in members} == {str(encode(x)) for x in candidates if strategy.space.admits(x)}
    assert len(members) == count
    assert strategy.space.admits(decode(encode(find(strategy, lambda _: True))))
    assert all(decode(encode(x)) == x and strategy.space.admits(decode(encode(x))) for x in members)
