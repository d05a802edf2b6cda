"""The best value of an objective over all policies."""
