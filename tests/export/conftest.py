import os
import shutil

import pytest

from verify.export.coq.compiling import compile_file
from verify.export.coq.files import common_files
from verify.export.coq.statements import PRELUDE


def pytest_runtest_setup(item):
    if item.get_closest_marker("coq") and not shutil.which("coqc") and not os.environ.get("CI"):
        pytest.skip("Coq is not installed")


@pytest.fixture(scope="session")
def coq(tmp_path_factory):
    """A function that has Coq check a file's text beside the prelude."""
    folder = tmp_path_factory.mktemp("coq")
    for name, text in common_files().items():
        (folder / name).write_text(text, encoding="utf-8")
    assert compile_file(folder, f"{PRELUDE}.v", 600).detail == ""

    def check(text):
        (folder / "tested.v").write_text(text, encoding="utf-8")
        return compile_file(folder, "tested.v", 600)

    check.folder = folder
    return check
