"""The pages in real Chromium, which must be on the PATH. Outside CI these tests are skipped without it."""

import json
import os
import shutil
import subprocess
from io import BytesIO
from pathlib import Path

import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from verify.cli import main
from verify.report import pictures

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
    r"""A repair: $\\left(\\bar x,\\; \\sum_i \\bar x\\right)$.

    $$R \\le H^2 S A + 6 \\sqrt{{b S A K H}} + H \\sqrt{{K (H - 1) \\ln(2 / d) / 2}} + H^3 S^2 A + 4 H S A K$$"""
    return settle(run)

@claim(id="leaning", expect="refuted", rests_on=["false", "mended", {HOSTILE!r}])
@for_all(text=st.just({HOSTILE!r}))
def leaning(text):
    return False
'''
PAPERS = """
from fractions import Fraction
from verify import Catalogue, for_all, settle
from verify.statements import Closed
from hypothesis import strategies as st

one, two = Catalogue("On medians", prefix="one."), Catalogue("On maxima", prefix="two.", notation=["$M$ is the top."])

@one.claim(id="median", says=Closed("median"), expect="refuted", repair="two.max")
def median(run):
    "Is $m$ closed?"
    return settle(run)

@two.claim(id="max", says=Closed("max"), expect="proved")
def maximum(run):
    "So is $M$."
    return settle(run)

@two.claim(id="small", expect="refuted", title="It is below $1/2$", ours=True)
@for_all(x=st.just(Fraction(399, 512)))
def small(x):
    return x < Fraction(1, 2)
"""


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


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    """A report of two papers, taken to be heavy, and moved since it was written."""
    folder = tmp_path_factory.mktemp("papers")
    (folder / "both.py").write_text(PAPERS)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(pictures, "HEAVY", 0)
        patch.setattr("verify.report.pages.UNFOLDED", 0)
        assert main(["run", "both.py", "--out", "reports/latest"]) == 0
    return (folder / "reports/latest").rename(folder / "reports/sent") / "index.html"


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture(params=[1100, 360], ids=["desktop", "phone"])
def page(tab, request):
    tab.goto("about:blank")
    tab.set_viewport_size({"width": request.param, "height": 600})
    tab.emulate_media(color_scheme="light", forced_colors="none")
    return tab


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


def test_a_link_lifts_the_filter_and_back_and_reload_keep_it(page, report):
    page.goto(report.as_uri())
    page.check("input[value=refuted]")
    assert [page.is_visible(f"#{name}") for name in ("false", "mended")] == [True, False]
    assert page.locator("#verdicts tr:visible").count() == 2
    page.click("#false a[href='#mended']")
    expect(page.locator("#mended")).to_be_in_viewport()
    assert page.is_checked("#show-all")
    for step in (page.go_back, page.reload):
        step()
        expect(page.locator("input[value=refuted]")).to_be_checked()
        assert not page.is_visible("#mended")


def test_a_link_to_the_current_hash_works_and_so_does_the_way_to_the_top(page, report):
    page.goto(f"{report.as_uri()}#mended")
    page.check("input[value=refuted]")
    page.click("#false a[href='#mended']")
    expect(page.locator("#mended h3")).to_be_in_viewport()
    page.click(".top")
    expect(page.locator("h1")).to_be_in_viewport()


def test_the_first_page_has_each_papers_findings_and_old_links_arrive(page, papers):
    page.goto(papers.as_uri())
    assert page.locator(".paper > h2").all_inner_texts() == ["On medians", "On maxima"]
    assert page.locator(".paper .refuted li").count() == page.locator(".paper .ours li").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for anchor in ("two.max", "two.max-1-2"):
        page.goto("about:blank")
        page.goto(f"{papers.as_uri()}#{anchor}", wait_until="commit")
        page.wait_for_url(f"**/claims-on-maxima.html#{anchor}")
        expect(page.locator("[id='two.max'] h3")).to_be_in_viewport()
    page.click("dt:text-is('Repairs') + dd a")
    expect(page.locator("article[id='one.median'] h3")).to_be_in_viewport()


def test_our_own_statements_do_not_count_against_a_paper(tab, papers):
    tab.goto(papers.as_uri())
    assert tab.locator("#summary .map tr").last.locator(".badge").all_inner_texts() == ["1 proved"]
    assert "$" not in tab.inner_text("main")
    tab.goto(papers.with_name("claims-on-maxima.html").as_uri())
    assert "What fails" not in tab.inner_text("#summary") and "0 refuted + 1 ours" in tab.inner_text(".filter")
    assert "is the top" in tab.inner_text("#notation")


def test_print_unfolds_the_evidence_even_without_the_script(browser, papers):
    page = browser.new_page(java_script_enabled=False)
    page.goto(papers.with_name("claims-on-maxima.html").as_uri())
    table = page.locator("[id='two.small'] .evidence")
    folded = table.bounding_box()["height"]
    page.emulate_media(media="print")
    assert table.bounding_box()["height"] > 2 * folded


def test_a_table_that_continues_has_a_shadow_on_that_side(tab, report):
    tab.set_viewport_size({"width": 360, "height": 600})
    tab.emulate_media(color_scheme="light", forced_colors="none")
    tab.goto(report.as_uri())
    box = tab.locator("#leaning .scroll").first
    edges = []
    for width in ("200vw", "50%"):
        box.locator("table").evaluate(f"table => Object.assign(table.style, {{width: '{width}', opacity: 0}})")
        box.locator("td").last.evaluate("cell => cell.textContent = ''")
        edges.append(imread(BytesIO(box.screenshot()))[5, [2, -3], :3].mean(axis=1).round(1).tolist())
    assert edges[0][0] == 1 > edges[0][1] and edges[1] == [1, 1]


def test_a_heavy_page_reads_its_pictures_only_when_they_are_shown(page, papers):
    page.goto(papers.with_name("claims-on-medians.html").as_uri())
    plot = page.locator(".plot img").first
    assert "base64" not in page.content() and plot.evaluate("image => image.naturalWidth") == 0
    page.click(".evidence > summary")
    plot.scroll_into_view_if_needed()
    expect(plot).not_to_have_js_property("naturalWidth", 0)


def test_a_verdict_opens_its_certificate_and_a_long_fraction_has_a_decimal(page, papers):
    page.goto(papers.with_name("claims-on-maxima.html").as_uri() + "#two.small")
    assert "399/512 (≈ 0.779297)" in page.inner_text("[id='two.small']")
    assert (papers.parent / page.get_attribute("nav a:text('results.json')", "href")).is_file()
    page.click("[id='two.small'] h3 .badge")
    page.wait_for_url("**/certificates/two.small.1.json")
    assert json.loads(page.inner_text("pre"))["claim"] == "two.small"


def copied(page, place):
    page.locator(f"{place} .copy").last.click()
    expect(page.locator(f"{place} .copy").last).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_latex_is_copied_whole(page, report):
    page.goto(report.as_uri())
    page.click("#false .latex summary")
    assert copied(page, "#false .latex") == page.text_content("#false .latex pre")


def test_the_copied_commands_recheck_a_moved_folder(tab, papers):
    tab.goto(papers.with_name("claims-on-maxima.html").as_uri())
    commands = [copied(tab, place) for place in ("[id='two.small']", "#how-to-recheck")]
    done = subprocess.run(" && ".join(commands), shell=True, cwd=papers.parent, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "1 accepted" in done.stdout and "3 accepted" in done.stdout
    assert "pip install ." in tab.inner_text("#how-to-recheck")


def test_a_wide_formula_wraps_at_full_size_and_loses_nothing(page, report):
    page.goto(report.as_uri())
    pieces = page.locator("#mended .statement .display img").all()
    assert "".join(piece.get_attribute("alt") for piece in pieces).endswith("/ 2} + H^3 S^2 A + 4 H S A K")
    for piece in pieces:
        box = piece.bounding_box()
        assert box["x"] + box["width"] <= page.viewport_size["width"]
        assert box["width"] >= piece.evaluate("image => image.naturalWidth")


@pytest.mark.parametrize("forced", ["none", "active"])
def test_formulas_show_on_a_dark_page(page, report, forced):
    page.emulate_media(color_scheme="dark", forced_colors=forced)
    page.goto(report.as_uri())
    brightness = imread(BytesIO(page.locator("#mended .statement .display").screenshot()))[..., :3].mean(axis=2)
    assert brightness.mean() < 0.3 and brightness.max() > 0.7


def test_the_graph_names_each_verdict_at_full_size(page, report):
    page.goto(report.as_uri())
    for name, verdict in (("false", "✗ refuted"), ("mended", "✓ proved")):
        label = page.locator(f"#graph a[href='#{name}'] .verdict")
        assert label.text_content() == verdict and label.bounding_box()["height"] >= 12


def test_stale_pages_and_pictures_of_ours_go_and_nothing_else(papers, tmp_path):
    out = shutil.copytree(papers.parent, tmp_path / "out")
    theirs = {out / "pictures/mine.svg", out / "claims-on-medians.html"}
    for file in theirs:
        file.write_text("mine")
    assert main(["run", str(papers.parents[2] / "both.py"), "-k", "two.max", "--out", str(out)]) == 0
    assert {*out.glob("*.html"), *out.glob("pictures/*")} == {out / "index.html", *theirs}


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
        ["sweep", "mdp.json", "--episodes", "20", "--seeds", "2"],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.slow
def test_the_commands_write_the_same_kind_of_page(browser, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    rows = [{"state": HOSTILE, "action": a, "next": HOSTILE, "probability": 1, "reward": a} for a in (0, 1)]
    Path("mdp.json").write_text(json.dumps({"horizon": 2, "transitions": rows}))
    Path("class.json").write_text('{"kind": "linear", "features": [[0.3], [0.4], [0.5]], "radius": 1}')
    assert main([*command, "--out", "page"]) == 0
    page = opened(browser, tmp_path / "page/index.html", width=360)
    assert page.evaluate("window.ran") is None
    assert page.locator("article table").count() > 0
    linked = {link.get_attribute("href") for link in page.locator("a:not([href^='#'])").all()}
    assert linked == {file.relative_to("page").as_posix() for file in Path("page").rglob("[!.]*.*")} - {"index.html"}
    assert "mdp.json" not in command or "mdp.json" in page.inner_text("h1")
