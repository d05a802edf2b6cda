"""A verification harness for the theory of distributional reinforcement learning.

What `__all__` and the manual list is public. Names load on first use, which keeps `verify --help` and pytest quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.api.classify import classify as classify
    from verify.api.complete import complete as complete
    from verify.api.eluder import eluder_dimension as eluder_dimension
    from verify.api.evaluate import evaluate as evaluate
    from verify.api.regret import regret as regret
    from verify.api.sweep import sweep as sweep
    from verify.api.trial import trial as trial
    from verify.claims.claim import Evidence as Evidence
    from verify.claims.claim import Run as Run
    from verify.claims.claim import claim as claim
    from verify.claims.for_all import assume as assume
    from verify.claims.for_all import for_all as for_all
    from verify.claims.generators import settle as settle
    from verify.core.distribution import Distribution as Distribution
    from verify.core.errors import InvalidInput as InvalidInput
    from verify.core.functions import cos as cos
    from verify.core.functions import exp as exp
    from verify.core.functions import indicator as indicator
    from verify.core.functions import log as log
    from verify.core.functions import maximum as maximum
    from verify.core.functions import minimum as minimum
    from verify.core.functions import sin as sin
    from verify.core.functions import sqrt as sqrt
    from verify.core.mdp import MDP as MDP
    from verify.formats.mdps import load_mdp as load_mdp
    from verify.learning.interface import learner as learner
    from verify.learning.plugins import bonus as bonus
    from verify.learning.plugins import bound as bound
    from verify.learning.plugins import monitor as monitor
    from verify.learning.plugins import radius as radius
    from verify.sketches.functional import functional as functional

_EXPORTS = {
    "api.classify": ["classify"],
    "api.complete": ["complete"],
    "api.eluder": ["eluder_dimension"],
    "api.evaluate": ["evaluate"],
    "api.regret": ["regret"],
    "api.sweep": ["sweep"],
    "learning.interface": ["learner"],
    "api.trial": ["trial"],
    "learning.plugins": ["bonus", "bound", "monitor", "radius"],
    "claims.for_all": ["assume", "for_all"],
    "claims.generators": ["settle"],
    "formats.mdps": ["load_mdp"],
    "sketches.functional": ["functional"],
    "claims.claim": ["Evidence", "Run", "claim"],
    "core.distribution": ["Distribution"],
    "core.errors": ["InvalidInput"],
    "core.functions": ["cos", "exp", "indicator", "log", "maximum", "minimum", "sin", "sqrt"],
    "core.mdp": ["MDP"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("statements", "statistics", "strategies"):
            return import_module(f"verify.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'verify' has no attribute {name!r}")
        return getattr(import_module(f"verify.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
