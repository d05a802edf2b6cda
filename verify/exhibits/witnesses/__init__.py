"""How each kind of witness is shown. Importing a module registers it with `explain`."""

from verify.exhibits.explain import explain

__all__ = ["explain"]
