"""Which claims go on which page of a report, and the findings that each page leads with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from verify.claims.papers import Paper
from verify.claims.publishing import PAGE, paper_files
from verify.claims.results import ClaimResult, Results, counted
from verify.kernel.verdicts import Verdict

Groups = list[tuple[str, list[ClaimResult]]]

_FAILURES = {
    "error": "Errors: the statement has to change",
    "missing hypothesis": "A hypothesis is missing",
    "typo": "Typos: the idea stands",
    None: "Other statements",
}
_SUCCESSES = {Verdict.PROVED: "Proved", Verdict.CONDITIONAL: "Conditional", Verdict.SUPPORTED: "Supported"}


@dataclass(frozen=True)
class Page:
    file: str
    title: str
    claims: Sequence[ClaimResult]
    paper: Paper | None = None
    """The one that all its claims are about."""

    @property
    def theirs(self) -> "Page":
        """The part that the paper states. Only this counts for or against it."""
        return replace(self, claims=[claim for claim in self.claims if not claim.ours])

    @property
    def ours(self) -> "Page":
        return replace(self, claims=[claim for claim in self.claims if claim.ours])

    @property
    def counts(self) -> dict[Verdict, int]:
        return counted(self.claims)

    @property
    def holding(self) -> list[ClaimResult]:
        return [claim for claim in self.claims if claim.verdict in _SUCCESSES]

    @property
    def failures(self) -> Groups:
        return _grouped(self.refuted, _FAILURES, lambda claim: claim.seriousness)

    @property
    def repairs_that_hold(self) -> set[str]:
        return {claim.id for claim in self.holding} & {claim.repair for claim in self.refuted}

    @property
    def successes(self) -> Groups:
        repairs = self.repairs_that_hold
        return _grouped([c for c in self.claims if c.id not in repairs], _SUCCESSES, lambda claim: claim.verdict)

    @property
    def topics(self) -> list[tuple[str | None, str, list[ClaimResult]]]:
        return [(*key, list(claims)) for key, claims in groupby(self.claims, lambda c: (c.catalogue, c.topic))]

    @property
    def refuted(self) -> list[ClaimResult]:
        return [claim for claim in self.claims if claim.verdict == Verdict.REFUTED]


def first_page(results: Results) -> Page:
    claims, papers = results.claims, results.catalogues
    if len({claim.catalogue for claim in claims}) == len(papers) == 1:
        return Page(PAGE, papers[0].title, claims, papers[0])
    among = f" in {len(papers)} catalogues" * (len(papers) > 1)
    return Page(PAGE, f"Verdicts on {len(claims)} claim{'s' * (len(claims) != 1)}{among}", claims)


def paper_pages(results: Results) -> list[Page]:
    papers: dict[str | None, Paper] = {paper.title: paper for paper in results.catalogues}
    return [
        Page(file, title or "Other claims", [c for c in results.claims if c.catalogue == title], papers.get(title))
        for title, file in paper_files(results).items()
    ]


def _grouped(claims: list[ClaimResult], headings: Mapping[Any, str], key: Callable[[ClaimResult], object]) -> Groups:
    groups = ((heading, [claim for claim in claims if key(claim) == value]) for value, heading in headings.items())
    return [(heading, members) for heading, members in groups if members]
