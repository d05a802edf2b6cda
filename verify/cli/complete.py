"""`verify complete`."""

from typing import Annotated, Any

from typer import Option

from verify.cli.common import Answer, Budget, Json, Out, Seed
from verify.cli.inputs import CLASS_HELP, MDPSource, reads_mdps
from verify.cli.terminal import draw

WRITES = ("answer.json", "certificates/sfbc.json", "certificates/distbc.json")


@reads_mdps
def command(
    mdp: MDPSource,
    function_class: Annotated[str, Option("--class", metavar="CLASS", help=CLASS_HELP)],
    moments: Annotated[
        int | None, Option(metavar="N", help="Moments in the sketch. By default the class's outputs.")
    ] = None,
    all_maps: Annotated[
        bool, Option("--all-maps", help="Let the next step be any map into [0, H]^N, as the valid radii need.")
    ] = False,
    budget: Budget = None,
    seed: Seed = 0,
    out: Out = None,
    as_json: Json = False,
    **reading: Any,
) -> Answer:
    """Decide whether a class is Statistical Functional Bellman Complete on an MDP."""
    from verify.api.answers import completeness
    from verify.api.complete import complete
    from verify.exhibits.model import Note

    found = complete(mdp, function_class, moments, all_maps=all_maps, budget=budget, seed=seed, **reading)
    if out:
        from verify.report.pages import Section
        from verify.report.writing import certified_section, write_answer

        sections = [certified_section(*named) for named in found._decisions.items()]
        sections += [Section("Notes on the MDP", list(map(Note, found.notes)))] * bool(found.notes)
        write_answer(out, f"Completeness on {mdp}", sections, found.to_json(), inputs=[mdp])
    return Answer(found.to_json(), lambda console: draw(completeness(found), console))
