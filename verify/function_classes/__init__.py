"""Exact descriptions of function classes."""
