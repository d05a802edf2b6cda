"""Standard lemmas of regret analysis, each proved. They are the claims of the catalogue `toolbox`."""

from verify.claims.catalogues import load_claims
from verify.claims.claim import Claim
from verify.claims.loading import THEOREMS

_LEMMAS = {claim.id.removeprefix("toolbox.").replace("-", "_"): claim for claim in load_claims([THEOREMS / "toolbox"])}
__all__ = sorted(_LEMMAS)


def __getattr__(name: str) -> Claim:
    if name not in _LEMMAS:
        raise AttributeError(f"the toolbox has no lemma {name!r}.")
    return _LEMMAS[name]


def __dir__() -> list[str]:
    return __all__
