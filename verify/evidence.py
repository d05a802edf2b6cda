"""What a claim can yield beside its search: tables, plots and key figures for the report, and cross-checks."""

from verify.answers.figures import Figure
from verify.claims.cross_checks import cross_check
from verify.exhibits.model import Cell, Grid, Note, Plot, Series, Table

__all__ = ["Cell", "Figure", "Grid", "Note", "Plot", "Series", "Table", "cross_check"]
