"""A verification harness for the theory of distributional reinforcement learning.

`__init__.pyi` lists the public names. They load on first use, which keeps `verify --help` and pytest quick.
"""

from pathlib import Path

from lazy_loader import attach_stub

from verify.kernel import display as _display

__getattr__, __dir__, _names = attach_stub(__name__, __file__)
# Without the modules, so that `from verify import *` does not hide the standard library's `statistics`.
__all__ = [name for name in _names if not Path(__file__).with_name(f"{name}.py").exists()]


def _html(value: object) -> str:
    from verify.api.display import html

    return html(value)


def _formatted(number: object, spec: str) -> str:
    from verify.answers.decimals import formatted

    return formatted(number, spec)  # type: ignore[arg-type]


_display.Displayed.renderer, _display.Displayed.formatter = _html, _formatted
