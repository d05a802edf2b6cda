"""The search for proofs about integers, sums and loops. It closes one branch of a lemma's tree at a time.

It leaves what is scalar to `analysis`, and supplies the rest: instances of hypotheses that hold at every index, the
signs of sums and the identities between them, and claims to prove by induction.

- `closing.py` says in what order these are tried.
- `reasoning.py` writes the steps, and `linear.py` settles the many small questions about indices.
- `instances.py` chooses the indices at which to use a hypothesis, by `triggers.py` and by the `kinds.py` of loop.
- `summands.py` looks at the terms of sums at one index, and `claims.py` judges a claim for induction.
- `termwise.py`, `running.py`, `closed_forms.py` and `integrals.py` make those claims.
- `integers.py` splits the range of an integer, or its remainders.
"""
