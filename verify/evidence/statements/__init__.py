"""Statements as data: each is a kind with parameters."""
