"""Lists, laws and tables whose size is a symbol, so that a proof about them holds at every size.

- `applications.py`: a symbol is the value of an unknown function, such as an entry of a list.
- `loops.py`: every sum, `all` and `for` is one kind of loop, whose state after k steps is such a value.
- `sequences.py`, `laws.py` and `tables.py`: Python's functions and ours, written as those loops.
- `members.py`: the arguments of a lemma, built of these.
"""
