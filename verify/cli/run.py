"""`verify run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.common import Answer, BaselineFile, Budget, Json, Load, Seed, announce
from verify.core.errors import InvalidInput


class Profile(StrEnum):
    quick = "quick"
    full = "full"


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders of claims. Default: the catalogue."),
    ] = None,
    profile: Annotated[Profile, typer.Option(help="How widely the claims search.")] = Profile.quick,
    seed: Seed = 0,
    keyword: Annotated[str, typer.Option("-k", metavar="TEXT", help="Only the claims whose id contains this.")] = "",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("reports/latest"),
    load: Load = None,
    budget: Budget = None,
    baseline: BaselineFile = None,
    as_json: Json = False,
) -> Answer:
    """Run claims, and write the report, the results and the certificates."""
    from verify.claims.baseline import DEFAULT_BASELINE, Baseline
    from verify.claims.loading import load_claims, load_module
    from verify.claims.publishing import require_writable
    from verify.claims.results import tally, verdict_line
    from verify.claims.runner import run_claim
    from verify.evidence.records import dump
    from verify.report.writing import write_report

    claims = [claim for claim in load_claims(paths or ()) if keyword.lower() in claim.id.lower()]
    if not claims:
        where = ", ".join(map(str, paths or ())) or "the catalogue"
        raise InvalidInput(f"no claim in {where}" + (f" has {keyword!r} in its id." if keyword else "."))
    if baseline and not baseline.exists():
        raise InvalidInput(f"{baseline}: no such baseline. `verify accept --baseline FILE` writes one.")
    accepted = Baseline.at(baseline or DEFAULT_BASELINE)
    earlier = {claim.id: accepted.kept(claim.id) for claim in claims}
    for file in load or ():
        load_module(file)  # a fault here is bad input, not a fault of each claim
    require_writable(out)
    outcomes = []
    for claim in claims:
        outcomes.append(run_claim(claim, profile.value, seed, budget, load or (), earlier[claim.id]))
        announce(verdict_line(outcomes[-1].result, max(len(claim.id) for claim in claims)))
    accepted.keep(outcomes)
    results = write_report(out, outcomes, profile.value, seed, accepted)
    closing = f"{tally(results.claims)}\nReport: {out / 'index.html'}"
    unexpected = not all(result.as_expected for result in results.claims)
    return Answer(dump(results), lambda console: console.print(closing, soft_wrap=True), int(unexpected))
