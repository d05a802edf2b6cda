"""Putting files on disk: whole, and never in place of a file of the user's."""
