"""Untrusted searches for witnesses. Whatever they find goes to the checker."""
