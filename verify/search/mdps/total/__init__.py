"""Searches for the total reward until the end: end components, values, potentials and windows."""
