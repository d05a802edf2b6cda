"""The term language, in which every lemma, functional, objective and bound is written. See docs/prover.md."""
