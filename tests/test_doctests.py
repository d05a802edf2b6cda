import doctest
from importlib import import_module
from pathlib import Path

import pytest

import verify

ROOT = Path(verify.__file__).parents[1]
WITH_EXAMPLES = sorted(path for path in (ROOT / "verify").rglob("*.py") if ">>>" in path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_examples_in_docstrings(path):
    failed, attempted = doctest.testmod(import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)))
    assert (failed, bool(attempted)) == (0, True)
