"""Reading a user's Python as a formula, and running exactly what cannot be read. See docs/prover.md."""
