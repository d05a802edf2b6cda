"""The manual's examples, run page by page in an empty folder.

Blocks marked `python` or `sh` are run in order. One that follows `<!-- file: NAME -->` is saved as NAME instead.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-euo", "pipefail", "-c"]}
SLOW = ("audit", "learner-tutorial", "lemmas")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.slow] * (page.stem in SLOW))
        for page in PAGES
        if any(kind in RUNNERS for _, kind, _ in blocks(page))
    ],
)
def test_examples_run(page, tmp_path):
    for name, kind, code in blocks(page):
        if name:
            (tmp_path / name).write_text(code, encoding="utf-8")
        elif kind in RUNNERS:
            done = subprocess.run([*RUNNERS[kind], code], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


def test_links_to_sections_arrive():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in (ROOT / "README.md", *PAGES):
        for file, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text(encoding="utf-8")):
            assert anchor in anchors(page.parent / file if file else page), page.name


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    def targets(page):
        links = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", BLOCK.sub("", page.read_text(encoding="utf-8")))
        return {(page.parent / link).resolve() for link in links}

    assert [path for page in (ROOT / "README.md", *PAGES) for path in targets(page) if not path.exists()] == []
    assert {page.resolve() for page in PAGES} <= targets(ROOT / "README.md")
