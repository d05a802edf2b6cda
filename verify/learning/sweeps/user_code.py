"""Users' code in a sweep: sending it to other processes."""

import pickle
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from verify.kernel.errors import InvalidInput
from verify.learning.arena.plugins import Plugin


def pack(player: object, code: Iterable[Plugin]) -> bytes:
    """Workers need not have the user's files, so those travel by value. The bytes are never written to disk."""
    import cloudpickle

    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {module for own in code for module in _modules(own) if module.__name__ not in registered}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(player))
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise InvalidInput(f"your code cannot be sent to other processes ({error}). Use one local worker.") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _modules(own: Plugin) -> list[ModuleType]:
    """Its home and the modules beside and below it, unless they are installed libraries."""
    home = sys.modules.get(own.origin or getattr(own.function, "__module__", ""))
    if not (file := getattr(home, "__file__", None)):
        return []
    libraries = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folder, found = Path(file).parent, []
    for name, module in sorted(sys.modules.copy().items()):
        path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not isinstance(path, str) or not path.endswith(".py") or not path.startswith(str(folder)):
            continue
        if name != module.__name__ or name.partition(".")[0] in ("verify", "__main__"):
            continue
        if Path(path).is_relative_to(folder) and not any(map(Path(path).is_relative_to, libraries)):
            found.append(module)
    return found
