"""A verification harness for the theory of distributional reinforcement learning.

What `__all__` and the manual list is public. Names load on first use, which keeps `verify --help` and pytest quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.claims.claim import Evidence as Evidence
    from verify.claims.claim import Run as Run
    from verify.claims.claim import claim as claim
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

_EXPORTS = {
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
        if name not in _HOMES:
            raise AttributeError(f"module 'verify' has no attribute {name!r}")
        return getattr(import_module(f"verify.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
