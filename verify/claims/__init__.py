"""Claims, how they are run, and their results."""
