"""`verify.sweep`: a grid of runs, as a tidy table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from verify.api.players import (
    RADIUS_PLACES,
    RIVALS,
    ClassSource,
    Function,
    Number,
    Options,
    as_list,
    chosen_learner,
    defined,
    described,
    holds_laws,
    read_problem,
)
from verify.formats.mdps import Source
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.learning.arena.interface import OwnLearner
from verify.learning.arena.plugins import Bonus, Bound, Monitor, Radius
from verify.learning.audit.lineup import player_of
from verify.learning.sweeps.backends import busiest, run_jobs
from verify.learning.sweeps.jobs import Job
from verify.learning.sweeps.table import SETTING, SweepResult, table_row
from verify.reading.functionals import Component
from verify.studies.rivals import LABELS

MAX_RUNS = 100_000
MAX_SETTINGS = 10_000


def sweep(
    mdp: Source | Sequence[Source],
    episodes: int | Sequence[int],
    *,
    learner: str | Function | Sequence[str | Function] = "sf-lsvi",
    objective: Component | Sequence[Component] = "mean",
    function_class: ClassSource | Sequence[ClassSource] = (),
    moments: int | Sequence[int] = 2,
    beta: Number | Function | Sequence[Number | Function] = "valid",
    **shared: Any,
) -> SweepResult:
    """Run every combination of the first seven arguments, each of which is one value or a list, on `seeds` seeds.

    A learner takes those of the classes that are of its kind. Every setting is checked before anything runs.
    The other keywords are those that `regret` shares with it.
    """
    unverified("a simulation")
    options = Options.of(shared)
    backend, sources = options.backend(), _named(mdp, "MDP")
    learners = [chosen_learner(one, options) for one in _axis(learner, "learner")]
    classes = [(name, one, holds_laws(one)) for name, one in _named(function_class, "class", empty=True)]
    rules, orders, lengths = _axis(beta, "beta"), _axis(moments, "moments"), _axis(episodes, "episodes")
    for name, _, laws in classes:
        if not any(one in RIVALS if laws else one == "sf-lsvi" for one in learners):
            raise InvalidInput(f"none of the learners takes the class {name!r}.")
    objectives = _axis(objective, "objective")
    kinds = [kind for one in learners for kind in _kinds(one, classes, orders)]
    count = len(kinds) * len(sources) * len(objectives) * len(rules) * len(lengths)
    if count > MAX_SETTINGS or count * options.seeds > MAX_RUNS:
        raise InvalidInput(
            f"the grid has {count:,} settings and {count * options.seeds:,} runs; "
            f"the limits are {MAX_SETTINGS:,} and {MAX_RUNS:,}."
        )
    problems = [(name, read_problem(source, options.reading)) for name, source in sources]

    jobs, settings = list[Job](), list[dict[str, Any]]()
    for (chosen, class_name, given, N), (name, problem), goal, rule, K in product(
        kinds, problems, objectives, rules, lengths
    ):
        choices = {"function_class": given, "moments": N or 2, "beta": rule, "objective": goal}
        # Only an audit or a user's radius needs d.
        choices["budget"] = options.budget if callable(rule) or rule in defined(options.load, Radius) else 0
        choices["ceiling"] = options.ceiling if class_name == "tabular" else None
        try:
            player = player_of(
                described(chosen, problem, K, options, places=RADIUS_PLACES, **choices), instrumented=False
            )
        except InvalidInput as error:
            label = chosen.name if isinstance(chosen, OwnLearner) else LABELS[chosen]
            raise InvalidInput(f"{label} on {name}: {error}") from None
        asked, task = getattr(rule, "__name__", str(rule)), player.world.task
        learning = (class_name, N and getattr(task, "moments", N), asked, player.beta)
        values = (player.name, name, *learning, float(task.delta), task.episodes, task.objective)
        jobs += [Job(player, options.seed, run) for run in range(options.seeds)]
        settings += [dict(zip(SETTING, values, strict=True))] * options.seeds

    notes = [f"{name}: {note}" for name, problem in problems for note in problem.mdp.notes] + backend.notes(jobs)
    if unused := [name for kind in (Bonus, Monitor, Bound) for name in defined(options.load, kind)]:
        notes.append(
            f"a sweep runs learners as they are and audits nothing, so it leaves {', '.join(unused)} to `regret`."
        )
    results = run_jobs(jobs, backend, options.progress)
    return SweepResult(
        rows=list(map(table_row, settings, jobs, results)),
        notes=notes,
        seeds=options.seeds,
        traces=[result.trace for result in results],
        cpu_seconds=[result.cpu_seconds for result in results],
        learning_seconds=busiest(results),
        reused=sum(bool(result.trace and not result.worker) for result in results),
    )


def _kinds(
    learner: str | OwnLearner, classes: list[tuple[str, Any, bool]], orders: list[int]
) -> Iterator[tuple[str | OwnLearner, str | None, Any, Any]]:
    """The learner with each class and number of moments that mean something to it."""
    if isinstance(learner, OwnLearner):
        yield from ((learner, None, None, N) for N in orders)
        return
    if learner not in ("sf-lsvi", *RIVALS):
        yield learner, None, None, None
        return
    wants_laws = learner in RIVALS
    default = "complete" if wants_laws else "tabular"
    for name, given in [(name, one) for name, one, laws in classes if laws == wants_laws] or [(default, default)]:
        yield from ((learner, name, given, N) for N in ([None] if wants_laws else orders))


def _axis(given: Any, name: str) -> list[Any]:
    if not (values := as_list(given)):
        raise InvalidInput(f"the list for {name} is empty.")
    return values


def _named(given: Any, what: str, empty: bool = False) -> list[tuple[str, Any]]:
    """A name or a path is its own label. Arrays, pairs of arrays and lists of transitions are one value, not many."""
    several = isinstance(given, list | tuple) and not any(
        hasattr(one, "dtype") or isinstance(one, list) or (isinstance(one, Mapping) and "state" in one) for one in given
    )
    values = (list(given) if empty else _axis(given, what)) if several else [given]
    return [
        (os.fspath(one) if isinstance(one, str | os.PathLike) else f"{what} {number}", one)
        for number, one in enumerate(values, 1)
    ]
