"""Filling the templates. Autoescaping is on, so users' text stays text."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from verify.claims.comparison import Change, compare
from verify.claims.publishing import PAGE
from verify.claims.results import ClaimResult, Results
from verify.exhibits.model import Exhibit
from verify.kernel.errors import InvalidInput
from verify.kernel.verdicts import Finding, Verdict
from verify.report import maths
from verify.report.contents import Page, first_page, paper_pages
from verify.report.decimals import with_decimals
from verify.report.diagram import diagram_svg
from verify.report.drawing import plot_image, with_plots_aside
from verify.report.graph import Graph
from verify.report.latex import proof, snippet
from verify.report.pictures import lightened

MEANINGS = {
    Verdict.PROVED: "a checked certificate covers the whole stated scope",
    Verdict.CONDITIONAL: "a checked proof from cited claims that are only supported",
    Verdict.SUPPORTED: "a search or test of stated size found no counterexample",
    Verdict.REFUTED: "a checked counterexample meets every hypothesis",
    Verdict.INCONCLUSIVE: "the evidence decides nothing",
    Verdict.ERROR: "the claim crashed",
}
MARKS = dict(zip(MEANINGS, "✓⇒~✗?!", strict=True))

UNFOLDED = 8
"""On a page with more claims, the evidence of each is folded until it is asked for."""


@dataclass(frozen=True)
class Section:
    """Part of the page that a command writes with --out."""

    title: str
    exhibits: Sequence[Exhibit]
    finding: Finding | None = None
    certificate: str | None = None
    """Its path in the folder."""
    certificate_text: str = ""


def report_pages(results: Results, out: Path, baseline: Results | None = None) -> dict[str, str]:
    """The pages of a report and their pictures, by file name."""
    first, papers = first_page(results), paper_pages(results)
    files = {claim.id: page.file for page in papers or [first] for claim in page.claims}
    changes = _changes(baseline, results)
    loaded = _from_page(out, (file for claim in results.claims if claim.certificates for file in claim.load))

    def render(template: str, page: Page) -> str:
        return _template(template).render(
            page=page,
            pages=papers,
            files=files,
            href=lambda name: f"{'' if files[name] == page.file else files[name]}#{name}",
            home="" if page is first else PAGE,
            results=results,
            by_id={claim.id: claim for claim in results.claims},
            graph=Graph(results.claims, results.unrun),
            changes=changes,
            regressions=0 if isinstance(changes, str) else sum(c.regression for c in changes if c.id in files),
            meanings=MEANINGS,
            marks=MARKS,
            is_unfolded=len(page.claims) <= UNFOLDED,
            snippet=snippet,
            recheck=lambda claim: _recheck_claim(claim, out),
            recheck_all=any(claim.certificates for claim in results.claims) and _recheck(".", loaded),
            loaded=loaded,
        )

    if not papers:
        return lightened({PAGE: render("report.html", first)})
    pages = with_plots_aside(lambda: {page.file: render("report.html", page) for page in papers})
    return lightened(pages | {PAGE: render("front.html", first)})


def _changes(baseline: Results | None, results: Results) -> list[Change] | str:
    if baseline is None:
        return "There is no baseline yet. The command “verify accept” makes these results the baseline."
    try:
        return compare(baseline, results)
    except InvalidInput as reason:
        return f"Not compared: {reason}"


def answer_page(
    title: str,
    sections: Sequence[Section],
    provenance: dict[str, str],
    out: Path,
    load: Sequence[Path],
    data: Sequence[str],
) -> str:
    loaded = _from_page(out, load)
    certificates = [section.certificate for section in sections if section.certificate]
    return _template("answer.html").render(
        title=title,
        sections=sections,
        provenance=provenance,
        data=data,
        recheck=lambda path: _recheck(shlex.quote(path), loaded),
        recheck_all=certificates and _recheck(shlex.join(certificates), loaded),
        loaded=loaded,
    )


def _recheck_claim(claim: ClaimResult, out: Path) -> str:
    stem = shlex.quote(f"certificates/{claim.id}")
    files = f"{stem}.1.json" if len(claim.certificates) == 1 else f"{stem}.[0-9]*.json"
    return _recheck(files, _from_page(out, claim.load)) + " --replay" * claim.statistical


def _recheck(files: str, load: Sequence[str]) -> str:
    """A command to run in the page's folder, wherever that has been moved."""
    return " ".join(["verify check", files, *(f"--load {shlex.quote(file)}" for file in load)])


def _from_page(out: Path, files: Iterable[str | Path]) -> list[str]:
    """Users' files as seen from the page's folder. A page is sent to others, so it names no folder above both."""
    here, out = Path.cwd(), out.resolve()

    def seen(file: Path) -> str:
        is_near = file.resolve().is_relative_to(out) or (
            out.is_relative_to(here) and file.resolve().is_relative_to(here)
        )
        return os.path.relpath(file.resolve(), out) if is_near else str(file)

    return list(dict.fromkeys(seen(Path(file)) for file in files))


def clauses(text: str) -> list[str]:
    """The parts between its semicolons, but for those in brackets. An interval such as [0, 1) closes like any other."""
    found, depth = [""], 0
    for piece in re.split(r"(; |[][(){}])", text):
        depth = max(depth + (piece in ("(", "[", "{")) - (piece in (")", "]", "}")), 0)
        if piece == "; " and not depth:
            found.append("")
        else:
            found[-1] += piece
    return found


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("verify.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=maths.prose, inline=maths.inline, displayed=maths.displayed, plot=plot_image)
    environment.filters.update(diagram=diagram_svg, decimals=with_decimals, latex_proof=proof, clauses=clauses)
    return environment.get_template(name)
