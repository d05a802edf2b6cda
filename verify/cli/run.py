"""`verify run`."""

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.claims.unfinished import mark_finished, mark_unfinished
from verify.cli.common import Answer, BaselineFile, Budget, Json, Load, Seed, announce
from verify.cli.terminal import verdict_lines
from verify.kernel.errors import InvalidInput

WRITES = ("results.json",)
DEFAULT_OUT = Path("reports/latest")


class Profile(StrEnum):
    quick = "quick"
    full = "full"


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders of claims. Default: our catalogues."),
    ] = None,
    profile: Annotated[Profile, typer.Option(help="How widely the claims search.")] = Profile.quick,
    seed: Seed = 0,
    keyword: Annotated[str, typer.Option("-k", metavar="TEXT", help="Only the claims whose id contains this.")] = "",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = DEFAULT_OUT,
    load: Load = None,
    budget: Budget = None,
    baseline: BaselineFile = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Search again, even where the baseline's proofs still stand.")
    ] = False,
    workers: Annotated[int | None, typer.Option(min=1, help="Files of claims to run at a time.")] = None,
    timeout: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Past this a claim is an error. 0 sets no limit.")
    ] = 3600,
    as_json: Json = False,
) -> Answer:
    """Run claims, and write the report, the results and the certificates."""
    mark_unfinished(out)
    from verify.claims.baseline import DEFAULT_BASELINE, Baseline
    from verify.claims.catalogues import located_claims
    from verify.claims.loading import load_module
    from verify.claims.publishing import require_room
    from verify.claims.results import tally
    from verify.claims.scheduling import Settings, run_all
    from verify.kernel.records import dump
    from verify.report.writing import write_report

    located = located_claims(paths or ())
    claims = [claim for claim, _ in located if keyword.lower() in claim.id.lower()]
    if not claims:
        where = ", ".join(map(str, paths or ())) or "our catalogues"
        raise InvalidInput(f"no claim in {where}" + (f" has {keyword!r} in its id." if keyword else "."))
    if baseline and not baseline.exists():
        raise InvalidInput(f"{baseline}: no such baseline. `verify accept --baseline FILE` writes one.")
    accepted = Baseline.at(baseline or DEFAULT_BASELINE)
    # A fault in these files is bad input, and not a fault of each claim.
    for claim in claims:
        accepted.kept(claim.id)
    for file in load or ():
        load_module(file)
    require_room(out, [claim.id for claim in claims])
    outcomes = []
    settings = Settings(profile.value, seed, budget, load or (), accepted, timeout, fresh)
    with closing(run_all({claim.id: file for claim, file in located}, claims, settings, workers)) as running:
        for outcome in running:
            outcomes.append(outcome)
            announce("\n".join(verdict_lines(outcome, max(len(claim.id) for claim in claims), out)))
    accepted.keep(outcomes)
    results = write_report(out, outcomes, profile.value, seed, accepted)
    mark_finished(out)
    reused = sum(result.reused for result in results.claims)
    reuse = f"{reused} reused the baseline's certificates, which were rechecked.\n"
    last = f"{tally(results.claims)}\n{reuse if reused else ''}Report: {out / 'index.html'}"
    unexpected = not all(result.as_expected for result in results.claims)
    return Answer(dump(results), lambda console: console.print(last, soft_wrap=True), int(unexpected))
