"""From the record of a run to the learner that plays it."""

from typing import TypeAlias

from verify.kernel.errors import InvalidInput
from verify.learning.arena.interface import OwnLearner
from verify.learning.arena.own import OwnSimulator
from verify.learning.arena.player import Player
from verify.learning.arena.plugins import NO_PLUGINS, Plugins
from verify.learning.arena.world import World
from verify.learning.risk import cvar_ucbvi, entropic
from verify.learning.rivals.simulator import RivalSimulator
from verify.learning.sf_lsvi.design import is_entropic
from verify.learning.sf_lsvi.simulator import Simulator
from verify.studies.experiment import Experiment
from verify.studies.learners import AnyRun, OwnName
from verify.studies.rivals import RivalRun

Record: TypeAlias = AnyRun | RivalRun


def player_of(run: Record, plugins: Plugins = NO_PLUGINS, instrumented: bool = True) -> Player:
    """Only SF-LSVI on moments takes a bonus, and its rivals take no monitors."""
    if isinstance(run, RivalRun):
        return RivalSimulator(run)
    if isinstance(run, Experiment):
        if is_entropic(run):
            return entropic.EntropicSimulator(run, plugins.monitors)
        return Simulator(run, plugins, instrumented and run.is_for("mean"))
    if isinstance(run.learner, OwnName):
        code = run.learner.code
        own = code if isinstance(code, OwnLearner) else OwnLearner(code)
        return OwnSimulator(World(run), own, plugins.monitors, instrumented)
    if run.learner == cvar_ucbvi.NAME:
        return cvar_ucbvi.CvarSimulator(run, plugins.monitors)
    raise InvalidInput(f"it needs the code of the learner {run.learner!r}. Give its file with --load.")


def is_own(run: Record) -> bool:
    return isinstance(run.learner, OwnName)
