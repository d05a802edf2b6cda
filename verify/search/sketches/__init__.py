"""Searches over sketches: twins, collisions, lines and formulas. No verdict depends on a functional's name.

For a proof, `derivation` solves the sketch's trace for coordinates that mix linearly. For a refutation:

- `twins` enumerates with hashing, and takes null spaces of the exact Jacobian, also on supports that Hypothesis draws.
- `newton` finds irrational twins, moving masses and atoms at 60 to 960 digits.
- `lines` looks for a difference of order k + 1 that is not zero, or for a closed form near one weight that misses a
  value elsewhere, or has a Taylor coefficient beyond any degree that its size allows.

They start with the smallest distributions, so most witnesses can be checked by hand. They go on to negative values,
other scales, and the thresholds at which the functional's own code branches.

Known gaps:

- A one-to-one formula without a closed inverse, such as `mean**3 + mean`, is proved as a lemma if at all, and then
  has no operator or estimator to show. Code that reads the atoms is proved only for the first few numbers of them.
- A formula that expands to over 20,000 terms, or an integrand with over 243 branches, is not traced.
- A kernel of over 150 terms is not derived.
- A line that nests transcendental functions, such as `sin(entropic(1))`, is not shown to be no polynomial.
- Krawczyk's test needs independent equations, so redundant transcendental components can leave no twins.
"""
