"""Certificates as theorems of a proof assistant. Nothing here is trusted: see docs/coq.md."""
