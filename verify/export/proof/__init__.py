"""From a certificate to a derivation of its statement, in the lemmas of the prelude.

`recording.py` runs the checker and notes what it does. `replay.py` then goes down the same tree. Each of the checker's
symbols becomes a term of the statement, and each of its constraints a proved sign of a polynomial in those terms.
Nothing here is trusted: a fault can only make a file that the proof assistant rejects.
"""
