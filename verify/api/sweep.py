"""`verify.sweep`: a grid of runs, as a tidy table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from verify.api.players import (
    ClassSource,
    Function,
    Number,
    Options,
    as_list,
    chosen_learner,
    defined,
    holds_laws,
    read_problem,
    set_up,
)
from verify.formats.mdps import Source
from verify.kernel.errors import InvalidInput
from verify.kernel.guard import unverified
from verify.learning.arena.interface import OwnLearner
from verify.learning.arena.plugins import Bonus, Bound, Monitor
from verify.learning.sweeps.backends import busiest, run_jobs
from verify.learning.sweeps.jobs import Job
from verify.learning.sweeps.table import SETTING, SweepResult, table_row
from verify.theories.trials.rivals import LABELS

MAX_RUNS = 100_000
MAX_SETTINGS = 10_000


def sweep(
    mdp: Source | Sequence[Source],
    episodes: int | Sequence[int],
    *,
    learner: str | Function | Sequence[str | Function] = "sf-lsvi",
    function_class: ClassSource | Sequence[ClassSource] = (),
    moments: int | Sequence[int] = 2,
    beta: Number | Function | Sequence[Number | Function] = "valid",
    **shared: Any,
) -> SweepResult:
    """Run every combination of the first six arguments, each of which is one value or a list, on `seeds` seeds.

    A learner takes those of the classes that are of its kind. Every setting is checked before anything runs.
    The other keywords are those that `regret` shares with it.
    """
    unverified("a simulation")
    options = Options.of(shared)
    backend, sources = options.backend(), _named(mdp, "MDP")
    learners = [chosen_learner(one, options.load) for one in _axis(learner, "learner")]
    classes = [(name, one, holds_laws(one)) for name, one in _named(function_class, "class", empty=True)]
    rules, orders, lengths = _axis(beta, "beta"), _axis(moments, "moments"), _axis(episodes, "episodes")
    for name, _, laws in classes:
        if not any(isinstance(one, str) and (one != "sf-lsvi") == laws for one in learners):
            raise InvalidInput(f"none of the learners takes the class {name!r}.")
    kinds = [kind for one in learners for kind in _kinds(one, classes, orders)]
    count = len(kinds) * len(sources) * len(rules) * len(lengths)
    if count > MAX_SETTINGS or count * options.seeds > MAX_RUNS:
        raise InvalidInput(
            f"the grid has {count:,} settings and {count * options.seeds:,} runs; "
            f"the limits are {MAX_SETTINGS:,} and {MAX_RUNS:,}."
        )
    problems = [(name, read_problem(source, options.reading)) for name, source in sources]

    jobs, settings = list[Job](), list[dict[str, Any]]()
    for (chosen, class_name, given, N), (name, problem), rule, K in product(kinds, problems, rules, lengths):
        choices = {"function_class": given, "moments": N, "beta": rule}
        choices["ceiling"] = options.ceiling if class_name == "tabular" else None
        try:
            player = set_up(chosen, problem, K, options, instrumented=False, **choices)
        except InvalidInput as error:
            label = chosen.name if isinstance(chosen, OwnLearner) else LABELS[chosen]
            raise InvalidInput(f"{label} on {name}: {error}") from None
        asked, delta = getattr(rule, "__name__", str(rule)), float(player.world.experiment.delta)
        values = (player.name, name, class_name, N and int(N), asked, player.beta, delta, player.episodes)
        jobs += [Job(player, options.seed, run) for run in range(options.seeds)]
        settings += [dict(zip(SETTING, values, strict=True))] * options.seeds

    notes = [f"{name}: {note}" for name, problem in problems for note in problem.mdp.notes] + backend.notes(jobs)
    if unused := [name for kind in (Bonus, Monitor, Bound) for name in defined(options.load, kind)]:
        notes.append(f"a sweep runs SF-LSVI as it is and audits nothing, so it leaves {', '.join(unused)} to `regret`.")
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
    wants_laws = learner != "sf-lsvi"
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
