"""The equations of one policy's total reward: its duration, its moments and its extremes."""

import math
from collections import defaultdict, deque
from dataclasses import replace

import numpy as np
from flint import fmpz

from verify.kernel.errors import InvalidInput
from verify.search.mdps.components import Graph
from verify.search.mdps.total.loops import endless, named
from verify.search.mdps.total.shortest_paths import ShortestPaths, changed, longest
from verify.theories.mdps.model.equations import ENDED, Equation, Vector


def solve(name: str, equation: Equation) -> Vector:
    if not equation.choices:
        return Vector([fmpz(0)] * equation.size, fmpz(1))
    if name in ("max", "min"):
        return _longest_paths(equation, name)
    graph = Graph(equation)
    rows = np.ones(len(graph.choices), bool)
    if loops := [graph.owner[loop].tolist() for loop in graph.loops(rows)]:
        signs = [_gain(equation, loop) for loop in loops]
        shown = [repr(equation.states[s]) for s in loops[signs.index(min(signs, key=abs))]]
        if 0 in signs or len(set(signs)) == 1:
            raise endless(shown, min(signs, key=abs), "this policy may stay for ever in")
        gains, loses = (named([repr(equation.states[s]) for s in loops[signs.index(sign)]]) for sign in (1, -1))
        raise InvalidInput(
            f"the mean return until the end is undefined: this policy may gain for ever in {gains}, or lose for ever "
            f"in {loses}. Give a finite --horizon or a --discount."
        )
    return longest(equation, graph, rows) if name == "duration" else ShortestPaths(equation, graph).refined().values


def _gain(equation: Equation, loop: list[int]) -> int:
    """The sign of the average reward, which is that of the reward until the first state comes again."""
    chain = {s: equation.choices[s][0] for s in loop}
    choices = {s: [changed(c, [ENDED if t == loop[0] else t for t in c.after])] for s, c in chain.items()}
    value = ShortestPaths(replace(equation, choices=choices)).refined().values.numerators[loop[0]]
    return int(value > 0) - int(value < 0)


def _longest_paths(equation: Equation, name: str) -> Vector:
    """By Bellman and Ford. A cycle among the steps that last raised each value is one that gains."""
    unit, before = math.lcm(*{c.reward_unit for own in equation.choices.values() for c in own}), defaultdict(list)
    for s, own in equation.choices.items():
        for c in own:
            after = c.after[0] if c.after[0] in equation.choices else ENDED
            before[after].append((s, c.rewards[0] * (unit // c.reward_unit)))
    values, following, pending, waiting, visits = {ENDED: 0}, dict[int, int](), deque([ENDED]), {ENDED}, 0
    while pending:
        waiting.remove(after := pending.popleft())
        for s, reward in before[after]:
            if s not in values or reward + values[after] > values[s]:
                values[s], following[s] = reward + values[after], after
                if s not in waiting:
                    waiting.add(s)
                    pending.append(s)
        if not (visits := visits + 1) % (len(equation.choices) + 1) and (cycle := _cycle(following)):
            raise InvalidInput(
                f"the {name} of the return is {'infinite' if name == 'max' else 'minus infinity'}: an episode may go "
                f"round {named([repr(equation.states[s]) for s in cycle])} any number of times. Ask for a quantile."
            )
    return Vector([fmpz(values.get(s, 0)) for s in range(equation.size)], fmpz(unit))


def _cycle(following: dict[int, int]) -> list[int]:
    seen = {ENDED: ENDED}
    for first in following:
        path, s = [], first
        while s not in seen:
            seen[s] = first
            path.append(s)
            s = following[s]
        if seen[s] == first:
            return path[path.index(s) :]
    return []
