"""The Coq back end: the prelude, the printer of statements, and proofs that follow a certificate."""
