"""Searches over function classes: fits, widths, eluder brackets and completeness."""
