"""Exact evaluation on MDPs of real size, within stated limits."""
