"""Filling the templates. Autoescaping is on, so users' text stays text."""

import shlex
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from verify.claims.results import ClaimResult, Results
from verify.evidence.verdicts import Finding, Verdict
from verify.exhibits.model import Exhibit, Plot
from verify.report import maths
from verify.report.plots import plot_svg

MEANINGS = {
    Verdict.PROVED: "a checked certificate covers the whole stated scope",
    Verdict.SUPPORTED: "a search or test of stated size found no counterexample",
    Verdict.REFUTED: "a checked counterexample meets every hypothesis",
    Verdict.INCONCLUSIVE: "the evidence decides nothing",
    Verdict.ERROR: "the claim crashed",
}


@dataclass(frozen=True)
class Section:
    """Part of the page that a command writes with --out."""

    title: str
    exhibits: Sequence[Exhibit]
    finding: Finding | None = None
    certificate: str | None = None


def report_page(results: Results, out: Path) -> str:
    return _template("report.html").render(
        results=results,
        by_id={claim.id: claim for claim in results.claims},
        topics=[(topic, list(claims)) for topic, claims in groupby(results.claims, lambda claim: claim.topic)],
        counts=Counter(claim.verdict for claim in results.claims),
        meanings=MEANINGS,
        recheck=lambda claim: _recheck_claim(claim, out),
    )


def answer_page(
    title: str, sections: Sequence[Section], provenance: dict[str, str], out: Path, load: Sequence[Path]
) -> str:
    return _template("answer.html").render(
        title=title,
        sections=sections,
        provenance=provenance,
        recheck=lambda path: _recheck(shlex.quote(str(_relative(out) / path)), [str(file) for file in load]),
    )


def _recheck_claim(claim: ClaimResult, out: Path) -> str:
    stem = shlex.quote(str(_relative(out) / "certificates" / claim.id))
    files = f"{stem}.1.json" if len(claim.certificates) == 1 else f"{stem}.[0-9]*.json"
    return _recheck(files, claim.load) + " --replay" * claim.statistical


def _recheck(files: str, load: Sequence[str]) -> str:
    return " ".join(["verify check", files, *(f"--load {shlex.quote(file)}" for file in load)])


def _relative(out: Path) -> Path:
    """A page is made to be sent to others, so it names no folder outside the working one."""
    out = out.resolve()
    return out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else Path()


def _plot_address(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + b64encode(plot_svg(plot).encode()).decode()


@cache
def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("verify.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(prose=maths.prose, inline=maths.inline, displayed=maths.displayed, plot=_plot_address)
    return environment.get_template(name)
