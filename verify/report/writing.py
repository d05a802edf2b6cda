"""Writing pages with their data: the report of a run, and the answer of a single command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verify.claims.baseline import Baseline
from verify.claims.claim import Profile
from verify.claims.publishing import (
    PAGE,
    RESULTS_FILE,
    collect,
    files_in,
    provenance,
    publish,
    require_distinct_ids,
    require_own,
    require_portable_ids,
)
from verify.claims.results import CertifiedResult, Results
from verify.exhibits.witnesses import worked
from verify.kernel.checker import certify
from verify.kernel.decision import Decision
from verify.kernel.records import dump
from verify.output.files import json_text, write_json
from verify.report.pages import Section, answer_page, report_pages

ANSWER_FILE = "answer.json"


def write_report(
    out: Path, outcomes: Sequence[CertifiedResult], profile: Profile, seed: int, baseline: Baseline
) -> Results:
    results = collect(outcomes, profile, seed)
    require_distinct_ids(results)
    require_portable_ids(claim.id for claim in results.claims)
    stored = replace(results, claims=tuple(claim.without_timed_exhibits() for claim in results.claims))
    files = {
        path: json_text(dump(certificate))
        for outcome in outcomes
        for path, certificate in zip(outcome.result.certificates, outcome.certificates, strict=True)
    }
    files |= {drawn.file: json_text(drawn.contents()) for claim in results.claims for drawn in claim.diagrams}
    files |= report_pages(results, out, baseline.results) | {RESULTS_FILE: json_text(dump(stored))}
    publish(out, files, stale=files_in(out))
    return stored


def write_answer(
    out: Path,
    title: str,
    sections: Sequence[Section],
    data: dict[str, Any],
    load: Sequence[Path] = (),
    beside: Sequence[str] = (),
) -> None:
    """A command's page and its JSON object. The page also links the files that the command writes `beside` them."""
    page = answer_page(title, sections, provenance(), out, load, [ANSWER_FILE, *beside])
    publish(out, {PAGE: page, ANSWER_FILE: json_text({"format": 1, **data})})


def certified_section(out: Path, name: str, decision: Decision) -> Section:
    """A section that works a decision through. Its witness, if it has one, goes to certificates/NAME.json."""
    title, path = str(decision.statement), f"certificates/{name}.json"
    require_own(out, [path])
    if decision.witness is None:
        (out / path).unlink(missing_ok=True)  # an earlier answer's certificate must not pass for this one's
        return Section(title, [], decision.finding)
    certificate, finding = certify(decision.statement, decision.witness, decision.context)
    write_json(out / path, dump(certificate))
    return Section(title, worked(decision), finding, path)


def write_decisions(
    out: Path, title: str, decisions: Mapping[str, Decision], data: dict[str, Any], load: Sequence[Path] = ()
) -> None:
    write_answer(out, title, [certified_section(out, *named) for named in decisions.items()], data, load)
