"""How each kind of witness is shown. Each module here registers its rules with `explain`."""

from verify.core.discovery import import_all
from verify.exhibits.explain import explain, key_figures

import_all(__name__)

__all__ = ["explain", "key_figures"]
