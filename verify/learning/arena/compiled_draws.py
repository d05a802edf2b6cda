"""From a uniform draw to a start or a transition, for every compiled learner."""

from verify.learning.arena.arrays import Model
from verify.learning.arena.compiling import inlined


@inlined
def drawn_start(model: Model, draw: float) -> int:
    first = 0
    while draw >= model.start_level[first]:
        first += 1
    return model.starts[first]  # type: ignore[no-any-return]


@inlined
def drawn_transition(model: Model, option: int, draw: float) -> int:
    outcome = int(model.outcomes[option])
    while draw >= model.level[outcome]:  # the last level is exactly 1
        outcome += 1
    return model.transition[outcome]  # type: ignore[no-any-return]
