"""Strategies for `for_all`. Each is a Hypothesis strategy with a space, which tells the checker what it admits.

An omitted bound or size is no bound.
"""

from verify.api.strategies import Strategy, strategy_of, twins_of
from verify.reading.functionals import SketchLike
from verify.theories.lemmas import domains

__all__ = [
    "choices",
    "discounts",
    "distributions",
    "distributions_on",
    "dynamics",
    "events",
    "functions",
    "grids",
    "integers",
    "levels",
    "lists",
    "matrices",
    "mdps",
    "mixtures",
    "partitions",
    "policies",
    "rationals",
    "sample_spaces",
    "tables",
    "tuples",
    "twins",
    "variables",
    "vectors",
]

choices = strategy_of(domains.choices)
discounts = strategy_of(domains.discounts)
distributions = strategy_of(domains.distributions)
distributions_on = strategy_of(domains.distributions_on)
dynamics = strategy_of(domains.dynamics)
events = strategy_of(domains.events)
functions = strategy_of(domains.functions)
grids = strategy_of(domains.grids)
integers = strategy_of(domains.integers)
levels = strategy_of(domains.levels)
lists = strategy_of(domains.lists)
matrices = strategy_of(domains.matrices)
mdps = strategy_of(domains.mdps)
mixtures = strategy_of(domains.mixtures)
partitions = strategy_of(domains.partitions)
policies = strategy_of(domains.policies)
rationals = strategy_of(domains.rationals)
sample_spaces = strategy_of(domains.sample_spaces)
tables = strategy_of(domains.tables)
tuples = strategy_of(domains.tuples)
variables = strategy_of(domains.variables)
vectors = strategy_of(domains.vectors)


def twins(sketch: SketchLike) -> Strategy:
    """Pairs (`.p`, `.q`) of different distributions with exactly equal sketches. Random pairs almost never are."""
    return twins_of(sketch)
