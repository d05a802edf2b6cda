"""The arrays in which the compiled learners keep a run."""

from typing import NamedTuple

from verify.learning.arena.arrays import Floats, Indices, Integers


class Tables(NamedTuple):
    """The target of transition t at step h is scale[h] rise[t] + ratio[h] growth[t] ψ(s')."""

    beta: float
    ceiling: float
    learns: bool
    start: Floats
    scale: Floats
    ratio: Floats
    rise: Floats
    growth: Floats
    gain: Floats
    """The policy's true value is the mean of gain + growth × the next one."""


class EntropicMemory(NamedTuple):
    counts: Floats
    visits: Floats
    """By data set and pair, as is `reach`."""
    reach: Floats
    policy: Indices
    """The option taken, by step and state."""
    sketch: Floats
    value: Floats


class Budgets(NamedTuple):
    """The budgets that can remain at each step, as columns.

    One above the number of steps left is never met. It acts as that number does, and its excess adds to the shortfall.
    """

    beta: float
    level: float
    learns: bool
    start: Floats
    widths: Integers
    """The number of columns, by step."""
    values: Floats
    """By step and column."""
    successor: Indices
    """By step, reward and column, as is `excess`."""
    excess: Floats
    after: Indices
    """By reward and return so far: the place of their sum."""
    kind: Indices
    """By transition: its reward's place, and its `arrival`, which those with that reward and next state share."""
    arrival: Indices
    reachable: Indices
    """By step and state. No action and no value elsewhere can matter, so those are not planned."""


class CvarMemory(NamedTuple):
    counts: Floats
    visits: Floats
    shortfall: Floats
    """By parity of the step, state and column. It is raised to 0 as it is read."""
    choice: Indices
    """The option taken, by step, state and column."""
    arrivals: Floats
    """The shortfall after each arrival, by column; then a row of zeros, and two spare ones."""
    gathered: Indices
    """Which arrivals are known for the step in hand."""
    scratch: Floats
    nodes: Indices
    """What the last policy that was evaluated can reach: rows of the step, state, return, column and option."""
    masses: Floats
    places: Integers
    """By state and return: its latest node."""
    law: Floats
    last: Floats
    """Of that policy: its number of nodes, and its CVaR."""
