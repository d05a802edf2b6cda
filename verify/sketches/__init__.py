"""Functionals, the sketch notation and symbolic traces."""
