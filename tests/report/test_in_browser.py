"""The pages in real Chromium, which must be on the PATH. Outside CI these tests are skipped without it."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from verify.cli import main

HOSTILE = '<script>window.ran = 1</script><img src="x" onerror="window.ran = 1"> 100% & $5'
CLAIMS = f'''
r"""Topic {HOSTILE}"""
from hypothesis import strategies as st
from verify import claim, for_all, settle
from verify.statements import Closed

@claim(id="false", says=Closed("median"), expect="refuted", seriousness="error", repair="mended", title={HOSTILE!r})
def false(run):
    r"""Maths $x^2$, an unknown $\\nonsense{{x}}$, and {HOSTILE}"""
    return settle(run)

@claim(id="mended", says=Closed("max"), expect="proved", rests_on=["leaning", "homogeneity.if"], source={HOSTILE!r})
def mended(run):
    r"""A repair: $\\left(\\bar x,\\; \\sum_i \\bar x\\right)$."""
    return settle(run)

@claim(id="leaning", expect="refuted", rests_on=["false", "mended", {HOSTILE!r}])
@for_all(text=st.just({HOSTILE!r}))
def leaning(text):
    return False
'''


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "mine.py").write_text(CLAIMS)
    assert main(["run", str(folder / "mine.py"), "--out", str(folder)]) == 0
    return folder / "index.html"


def opened(browser, path, width=1100):
    """A page that has been seen to make no request, to log no error and to draw each picture."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    assert [event for event in events if not str(event).startswith("data:")] == [path.as_uri()]
    assert page.evaluate("[...document.images].every(image => image.complete && image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def test_users_text_stays_text(browser, report):
    page = opened(browser, report)
    assert page.evaluate("window.ran") is None
    for place in ("#false h3", "#false .statement", "#mended dl", "#leaning table", "#graph", ".topic h2"):
        assert HOSTILE in page.locator(place).first.text_content()
    assert page.locator("#false .untypeset").all_text_contents() == [r"\nonsense{x}"]
    assert page.locator("#mended img.maths").first.bounding_box()["height"] < 100


def test_the_first_screen_says_what_fails_and_how_badly(browser, report):
    page = opened(browser, report)
    summary = page.locator("#summary")
    assert sum(summary.bounding_box()[side] for side in ("y", "height")) < 800
    assert "errors: the statement has to change" in summary.inner_text().lower()
    stated, repair = (panel.bounding_box() for panel in page.locator("#false .panel").all())
    assert stated["y"] == repair["y"]


def test_filtering_hides_other_verdicts_and_a_link_brings_one_back(browser, report):
    page = opened(browser, report)
    page.check("input[value=refuted]")
    assert [page.is_visible(f"#{name}") for name in ("false", "mended")] == [True, False]
    assert page.locator("#verdicts tr:visible").count() == 2
    page.click("#false a[href='#mended']")
    page.wait_for_selector("#mended", state="visible", timeout=5000)
    assert page.is_checked("#show-all")


def test_whatever_rests_on_a_refuted_step_is_marked_even_round_a_cycle(browser, report):
    page = opened(browser, report)
    marked = [text for text in page.locator("#graph text").all_text_contents() if text.startswith("⚠")]
    assert sorted(marked) == ["⚠ leaning", "⚠ mended"]
    assert "the catalogue expects refuted" in page.inner_text("#mended")


def test_it_fits_a_phone_and_prints(browser, report):
    page = opened(browser, report, width=360)
    page.emulate_media(media="print")
    assert not page.is_visible("nav")
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize(
    "command",
    [
        ["classify", "mean, std"],
        ["eluder", "class.json", "--epsilon", "1/10"],
        ["evaluate", "mdp.json", "--sketch", "mean, median"],
        ["regret", "mdp.json", "--episodes", "100", "--seeds", "2"],
    ],
    ids=lambda command: command[0],
)
def test_the_commands_write_the_same_kind_of_page(browser, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    rows = [{"state": HOSTILE, "action": a, "next": HOSTILE, "probability": 1, "reward": a} for a in (0, 1)]
    Path("mdp.json").write_text(json.dumps({"horizon": 2, "transitions": rows}))
    Path("class.json").write_text('{"kind": "linear", "features": [[0.3], [0.4], [0.5]], "radius": 1}')
    assert main([*command, "--out", "page"]) == 0
    page = opened(browser, tmp_path / "page/index.html", width=360)
    assert page.evaluate("window.ran") is None
    assert page.locator("article table").count() > 0
