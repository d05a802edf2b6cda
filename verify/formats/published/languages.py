"""Models in the PRISM language or in JANI. Storm builds them in exact numbers, and writes them out for our reader.

That happens in a process of its own, as Storm logs to standard output, and a short model can have any number of states.
"""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from verify.formats.published import drn
from verify.formats.published.explicit import Model, require_kind
from verify.kernel.errors import InvalidInput
from verify.theories.mdps.model.mdp import require_size

MAX_MEMORY = 3 * 2**30
_GOAL = "goal_of_the_episode"


def read(path: Path, text: str, constants: str | None, goal: str | None, notes: list[str]) -> Model:
    if not find_spec("stormpy"):
        raise InvalidInput(
            "a PRISM or JANI model needs stormpy. Run: pip install stormpy. Or export the model as .drn or .tra."
        )
    is_jani = path.suffix.lower() == ".jani"
    is_formula = (
        goal
        and not is_jani
        and not all(
            re.search(rf'label\s*"{re.escape(word.strip(chr(34) + " "))}"', text) or word in ("init", "deadlock")
            for word in goal.split(",")
        )
    )
    with TemporaryDirectory() as folder:
        source, built = Path(folder, f"model{path.suffix.lower()}"), Path(folder, "model.drn")
        source.write_text(text + f'\nlabel "{_GOAL}" = {goal};\n' * bool(is_formula), encoding="utf-8")
        command = [sys.executable, "-P", "-m", __name__, str(source), str(built), constants or ""]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            reason = " ".join(done.stderr.replace(str(source), path.name).split())[-600:] or "it ran out of memory"
            hint = f" --goal {goal} is no label of the model, so it was read as a formula." * bool(is_formula)
            raise InvalidInput(f"Storm could not build it: {reason.rstrip('.')}.{hint}")
        model = drn.read(built.read_text(encoding="utf-8"), by_valuation=True)
    for label in [] if is_jani else re.findall(r'(?m)^\s*label\s*"(.+?)"', text):
        model.labels.setdefault(label, set())
    if goal and is_formula:
        model.labels[goal] = model.labels.pop(_GOAL, set())
    if is_jani:
        notes.append(
            "Its properties are not read. Storm replaces a reward that depends on the destination by its mean."
        )
    return model


def _build(source: str, built: str, constants: str) -> None:
    import resource

    import stormpy

    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    is_jani = source.endswith(".jani")
    program = (
        stormpy.parse_jani_model(source, property_filter=[])[0]
        if is_jani
        else stormpy.parse_prism_program(source, prism_compatibility=True, simplify=False)
    )
    require_kind(program.model_type.name)
    if constants:
        program, _ = stormpy.instantiate_constants(program, constants)
    if undefined := [constant.name for constant in program.constants if not constant.defined]:
        raise InvalidInput(
            f"it has constants without values. Give --constants {','.join(f'{x}=VALUE' for x in undefined)}"
        )
    options = stormpy.BuilderOptions(build_full=True)
    options.set_exploration_checks()
    model = stormpy.build_model[stormpy.Rational](program, options=options)
    require_size(model.nr_states, model.nr_transitions)
    stormpy.io.export_to_drn(model, built)


if __name__ == "__main__":
    try:
        _build(*sys.argv[1:])
    except MemoryError:
        sys.exit(f"it needs more than {MAX_MEMORY >> 30} GB")
    except Exception as error:  # Storm raises many kinds
        sys.exit(str(error))
