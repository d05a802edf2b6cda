"""`verify evaluate`."""

from typing import Annotated, Any

from typer import Option

from verify.cli.common import Answer, Json, Load, Out, Width
from verify.cli.inputs import MDPSource, reads_mdps
from verify.cli.terminal import draw

_CERTIFICATES = ("value", "sketch", "operator", "brackets", "quantile", "categorical")
WRITES = ("answer.json", *(f"certificates/{name}.json" for name in _CERTIFICATES))


@reads_mdps
def command(
    mdp: MDPSource,
    sketch: Annotated[
        str | None, Option("--sketch", metavar="SKETCH", help="Such as 'variance, cvar(1/4)'. By default the mean.")
    ] = None,
    policy: Annotated[
        str | None,
        Option(metavar="FILE|uniform", help="By default the optimal policy, with the lowest action on ties."),
    ] = None,
    projected: Annotated[
        bool, Option("--projected", help="Show the error of quantile and categorical dynamic programming.")
    ] = False,
    atoms: Annotated[
        int | None,
        Option(metavar="N", min=1, help="The atoms of those projections. By default the sketch's own, or 11."),
    ] = None,
    load: Load = None,
    budget: Annotated[
        int | None, Option(min=1, help="The most atoms in the return's distribution. By default 100,000.")
    ] = None,
    width: Width = None,
    out: Out = None,
    as_json: Json = False,
    **reading: Any,
) -> Answer:
    """Compute a policy's exact value, and any sketch of its return."""
    from verify.api.evaluate import evaluate
    from verify.exhibits.evaluation import pictures, projections, summary
    from verify.exhibits.model import notes

    found = evaluate(
        mdp, sketch, policy, projected=atoms or projected, load=load or (), budget=budget, width=width, **reading
    )
    noted = notes(found.notes)
    if out:
        from verify.report.pages import Section
        from verify.report.writing import certified_section, write_answer
        from verify.search.mdps.certificates import certified

        sections = [Section("The answer", summary(found) + noted), Section("The distribution", pictures(found))]
        if found.projected:
            sections.append(Section("The error of projecting", projections(found)))
        decisions, gaps = certified(found)
        sections += [certified_section(*named) for named in decisions.items()]
        sections += [Section("What has no certificate", notes(gaps))] * bool(gaps)
        noted += notes(gaps)
        write_answer(out, f"The return on {mdp}", sections, found.to_json(), load or (), inputs=[mdp, policy])
    return Answer(found.to_json(), lambda console: draw(summary(found) + projections(found) + noted, console))
