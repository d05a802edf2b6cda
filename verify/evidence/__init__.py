"""Verdicts, certificates and the checker. Nothing here searches."""
