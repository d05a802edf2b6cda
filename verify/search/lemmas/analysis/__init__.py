"""The search for proofs with exp, log and real powers. It closes one branch of a lemma's tree at a time.

The branch has constraints, one of which is the *goal*: the opposite of what is to be shown. Points that meet the others
tell, in floats, which moves lead to a goal that is still impossible. The simplest such goals are tried first.

- `goals.py` chooses the goal, splits it into factors, and tries the moves.
- `bounds.py` replaces an exponential or a logarithm by a tangent, and takes logarithms of both sides.
- `slopes.py` differentiates from a tie or from an end of the range, and covers what has slack with boxes.
- `facts.py` tells the polynomial prover the signs and the order of the symbols.
- `deduction.py` writes the steps, `symbols.py` does algebra on the definitions, and `samples.py` has the floats.
"""
