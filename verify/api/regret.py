"""`verify.regret`: read an MDP, set a learner up, run it, and audit the proof of its regret bound."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from verify.api import players
from verify.api.players import ClassSource, Function, Number, Options
from verify.formats.mdps import Source
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.learning.arena.player import Player
from verify.learning.arena.plugins import Bonus, Bound, Monitor, Plugin
from verify.learning.audit.bounds import OwnBound
from verify.learning.audit.lineup import is_own, player_of
from verify.learning.audit.results import Learned, learned
from verify.learning.sf_lsvi.design import is_entropic
from verify.learning.sweeps.backends import run_seeds
from verify.reading.functionals import Component


class FailedRuns(UserWarning):
    """Some runs of a user's learner did not finish. The result has the others."""


class Prepared(NamedTuple):
    player: Player
    options: Options
    bounds: list[OwnBound]
    notes: list[str]
    is_own: bool


def regret(
    mdp: Source,
    episodes: int,
    *,
    learner: str | Function = "sf-lsvi",
    objective: Component = "mean",
    function_class: ClassSource | None = None,
    moments: int = 2,
    beta: Number | Function = "valid",
    widths: str | None = None,
    bounds: Sequence[str | Function] = (),
    monitors: Sequence[Function] = (),
    bonus: str | Function | None = None,
    **shared: Any,
) -> Learned:
    """Run a learner, by default SF-LSVI on the tabular class [0, H], and audit it. Regret is that of the `objective`.

    Like `sweep`, it also takes `seeds=8`, `seed=0`, `delta=0.1`, `pooling`, `ceiling`, `rivals`, `load`, `budget`,
    `timeout=30` and the options of `load_mdp`. Results do not depend on `workers`, `scheduler` or `cache`. `progress`
    is a function that is told of episodes newly finished.
    """
    unverified("a simulation")
    settings = {"objective": objective, "function_class": function_class, "moments": moments, "beta": beta}
    additions = {"widths": widths, "bounds": bounds, "monitors": monitors, "bonus": bonus}
    player, options, own_bounds, notes, is_own = prepared(mdp, episodes, learner, **settings, **additions, **shared)
    backend = options.backend()
    if (player.monitors or (player.code and not is_own)) and not (backend.workers or backend.scheduler):
        backend = backend._replace(workers=1)  # a monitor may print, or fill the caller's list
    batch = run_seeds(player, options.seed, options.seeds, backend, options.progress, strict=not is_own)
    result = learned(player, batch, own_bounds)
    result.notes.extend(notes)
    if result.failures:
        failed, first = f"{len(result.failures)} of {options.seeds} runs failed", result.failures[0]
        warnings.warn(f"{failed}, and are left out. In run {first['run']}, {first['error']}", FailedRuns, stacklevel=2)
    return result


def prepared(mdp: Source, episodes: int, learner: str | Function = "sf-lsvi", **keywords: Any) -> Prepared:
    """All that `regret` does before it runs anything."""
    own = ("objective", "function_class", "moments", "beta", "widths")
    choices = {name: keywords.pop(name) for name in own if name in keywords}
    bounds, monitors, bonus = keywords.pop("bounds", ()), keywords.pop("monitors", ()), keywords.pop("bonus", None)
    options = Options.of(keywords)
    chosen = players.chosen_learner(learner, options)
    given = {"class": choices.get("function_class"), "monitors": monitors, "bonus": bonus}
    players.refuse_unused(chosen, vars(options) | choices | given)
    problem = players.read_problem(mdp, options.reading)
    run = players.described(chosen, problem, episodes, options, places=players.RADIUS_PLACES, **choices)

    takes_bonus = chosen == "sf-lsvi" and not is_entropic(run)
    if bonus not in (None, "width") and not takes_bonus:
        raise InvalidInput("for entropic risk SF-LSVI takes no bonus.")
    player = player_of(run, players.chosen_plugins(options.load, monitors, bonus if takes_bonus else "width"))
    unused: list[type[Plugin]] = [*([] if takes_bonus else [Bonus]), *([Monitor] if chosen in players.RIVALS else [])]
    notes = [
        f"{player.name} takes no {plugin.kind}, so {name} is not used."
        for kind in unused
        for name, plugin in players.defined(options.load, kind).items()
    ]
    every = (*players.as_list(bounds), *players.defined(options.load, Bound).values())
    own_bounds = [OwnBound.on(each if isinstance(each, str) else players.wrapped(each, Bound), run) for each in every]
    return Prepared(player, options, own_bounds, notes, is_own(run))
