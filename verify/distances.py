"""Exact distances between two distributions or random variables. Between two tables, each is its greatest value."""

from verify.theories.lemmas.distances import cramer, kl, kolmogorov, largest_gap, total_variation, wasserstein
from verify.theories.mdps.infinity import INFINITY

__all__ = ["INFINITY", "cramer", "kl", "kolmogorov", "largest_gap", "total_variation", "wasserstein"]
