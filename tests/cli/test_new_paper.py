"""`verify new --paper`: the recipe that it writes is run as written, with the wheel that it wrote."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from verify.cli import main


@pytest.mark.slow
def test_the_recipe_installs_and_passes(cli, tmp_path):
    folder, installed = tmp_path / "my paper", tmp_path / "installed"
    assert cli("new", "--paper", folder)[0] == 0
    assert (folder / "reports/counterexamples/my-paper.spread.json").is_file()
    install, *checks = re.findall(r"- run: (.*)", (folder / ".github/workflows/verify.yml").read_text())

    # The libraries are those of this environment, so the pins must be met with no index.
    pip = [sys.executable, "-m", *shlex.split(install), "--quiet", "--no-index"]
    subprocess.run([*pip, "--dry-run"], cwd=folder, check=True)
    wheel = next(folder.glob("vendor/*.whl"))
    subprocess.run([*pip[:4], "-q", "--no-deps", "--no-compile", "--target", installed, wheel], check=True)
    assert (installed / "verify/theorems/cho2025/catalogue.py").is_file()

    own = os.environ | {"PYTHONPATH": str(installed)}
    for line in checks:
        subprocess.run(f"{installed}/bin/{line}", shell=True, cwd=folder, env=own, check=True)
    assert '"tightness"' in (folder / "reports/baseline.json").read_text(encoding="utf-8")


def test_nothing_is_written_over_or_beside_a_file_that_is_in_the_way(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("mine")
    status, answer = cli("new", "--paper", tmp_path)
    assert status == 2 and "requirements.txt already exists" in answer["error"]
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    assert main(["new"]) == main(["new", "a.py", "--paper", "b"]) == 2
