"""Finite MDPs, their policies, and backward induction for the mean."""
