"""Statements with O(...) in one variable, and an oracle that compares the sides at two far points."""

from functools import cache

from verify import prove

from .sketch_oracle import TooHuge


@cache
def decision(text):
    found = prove(text, assume="n >= 1")._decisions["statement"]
    return found.statement, found.witness


def specimens():
    return {"big_o_constant": decision("n + 1 <= O(n)"), "big_o_family": decision("n**2 <= O(n)")}


def is_right(statement, witness, verdict):
    """A constant of 10**9 serves for small polynomials, if any does."""
    names = {"__builtins__": {}, "O": lambda g: 10**9 * abs(g)}
    points = [sign * 10.0**k for sign in (1, -1) for k in (-30, 0, 30)]
    try:
        met = [n for n in points if all(eval(each, names, {"n": n}) for each in statement.assume)]
        holds = all(eval(statement.text, names, {"n": n}) for n in met)
    except (NameError, OverflowError):
        raise TooHuge from None
    return verdict == ("proved" if holds else "refuted")
