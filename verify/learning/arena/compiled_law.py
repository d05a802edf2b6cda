"""The law of a policy's return, compiled."""

from verify.learning.arena.arrays import Floats, Indices, Model
from verify.learning.arena.compiling import compiled


@compiled
def add_law(model: Model, kinds: Indices, after: Indices, chances: Floats, mass: Floats, law: Floats) -> None:
    """Follow `mass[0]`, by state and return, to the end of the episode. `mass` is left empty.

    `chances` is by step, state, return and action, with one return if it does not matter. `kinds` has the place of
    each outcome's reward in `after`.
    """
    states, highest = mass.shape[1], 0
    for h in range(model.horizon):
        now, following, reached = mass[h % 2], mass[1 - h % 2], highest
        for s in range(states):
            for y in range(reached + 1):
                if now[s, y] == 0:
                    continue
                for option in range(model.options[h, s], model.options[h, s + 1]):
                    weight = now[s, y] * chances[h, s, min(y, chances.shape[2] - 1), model.action[option]]
                    for i in range(model.outcomes[option], model.outcomes[option + 1] if weight > 0 else 0):
                        state, total = model.next[model.transition[i]], after[kinds[i], y]
                        if state == states or h == model.horizon - 1:
                            law[total] += weight * model.chance[i]
                        else:
                            following[state, total] += weight * model.chance[i]
                            highest = max(highest, total)
                now[s, y] = 0.0
