"""Exact operators on return laws: Bellman's, the projections, and arithmetic with independent variables."""

from typing import TypeAlias

from verify.kernel.distribution import Distribution
from verify.kernel.real import Real
from verify.theories.lemmas.bellman import bellman, greedy_bellman
from verify.theories.lemmas.operators import (
    categorical_projection,
    dominates,
    independent_product,
    independent_sum,
    quantile_projection,
)
from verify.theories.lemmas.tables import Dynamics, Table
from verify.theories.lemmas.variables import RandomVariable, law

__all__ = [
    "Dynamics",
    "Policy",
    "RandomVariable",
    "Returns",
    "Table",
    "bellman",
    "categorical_projection",
    "dominates",
    "greedy_bellman",
    "independent_product",
    "independent_sum",
    "law",
    "quantile_projection",
]

Returns: TypeAlias = Table[Distribution]
Policy: TypeAlias = Table[Table[Real]]
