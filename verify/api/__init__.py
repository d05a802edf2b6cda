"""The Python calls that mirror the commands."""
