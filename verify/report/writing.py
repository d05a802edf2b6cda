"""Writing pages with their data: the report of a run, and the answer of a single command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verify.answers.decision import Decision
from verify.claims.baseline import Baseline
from verify.claims.claim import Profile
from verify.claims.publishing import (
    ANSWER_FILE,
    PAGE,
    RESULTS_FILE,
    collect,
    provenance,
    publish,
    require_distinct_ids,
    require_portable_ids,
)
from verify.claims.results import CertifiedResult, Results
from verify.exhibits.model import with_formula
from verify.exhibits.witnesses import worked
from verify.formats.files import with_options
from verify.kernel.checker import certify
from verify.kernel.records import dump
from verify.output.files import json_text
from verify.report.pages import Section, answer_page, report_pages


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
    publish(out, files)
    return stored


def write_answer(
    out: Path,
    title: str,
    sections: Sequence[Section],
    data: dict[str, Any],
    load: Sequence[Path] = (),
    beside: Mapping[str, str] | None = None,
    inputs: Sequence[str | None] = (),
) -> None:
    """Write a command's page, its JSON object, its certificates and the files `beside` them, all or none.

    They take the place of whatever answer the folder held, except for any of its files that were this one's `inputs`.
    """
    files = {section.certificate: section.certificate_text for section in sections if section.certificate}
    linked = {ANSWER_FILE: json_text({"format": 1, **data}), **(beside or {})}
    page = answer_page(title, sections, provenance(), out, load, list(linked))
    read = [str(with_options(source, "axes", "model")[0]) for source in inputs if source]
    publish(out, files | linked | {PAGE: page}, read)


def certified_section(name: str, decision: Decision) -> Section:
    """A section that works a decision through. Its witness, if it has one, is for certificates/NAME.json."""
    title = str(decision.statement)
    if decision.witness is None:
        return Section(title, [], decision.finding)
    certificate, finding = certify(decision.statement, decision.witness, decision.context)
    exhibits = with_formula(worked(decision), certificate.formula(finding) if finding.verdict == "proved" else "")
    return Section(title, exhibits, finding, f"certificates/{name}.json", json_text(dump(certificate)))


def write_decisions(
    out: Path, title: str, decisions: Mapping[str, Decision], data: dict[str, Any], load: Sequence[Path] = ()
) -> None:
    write_answer(out, title, [certified_section(*named) for named in decisions.items()], data, load)
