"""Searches over function classes: fits, widths, eluder brackets and completeness.

The two ends of the eluder dimension, by class:

- Tabular: both are the number of points, if epsilon is below the range.
- Finite: branch and bound on e, with a search over subsets, of which the checker repeats at most 100,000 units. Above
  about 2,000,000 pairs of functions times points, the upper end is the number of points.
- Linear: a beam search for sets of small determinant, up to dimension 1,024; the determinant argument, up to 64.
- Polyhedral: greedy passes in three orders; the number of points.
- Linear or polyhedral, on up to 16 points: a search over subsets; dependences, each with a dual certificate.

A unit of the budget is one set extended, or one pair of functions tabulated. A convex programme costs 40 or more.
"""
