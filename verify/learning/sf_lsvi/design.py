"""From a user's choices to an experiment: the class, the bracket on its eluder dimension, and the radius."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.records import load
from verify.learning.arena.plugins import Radius
from verify.learning.sf_lsvi.premises import eluder_bracket
from verify.studies.bounds import RADII
from verify.studies.experiment import Experiment
from verify.studies.tasks import Task
from verify.theories.classes.classes import MAX_ENTRIES, FunctionClass, Linear, Product, Tabular
from verify.theories.classes.lifting import lifted
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sf_lsvi.bounds import complete_ceiling, rounded_up
from verify.theories.sf_lsvi.parameters import read_radius


def design(
    mdp: MDP,
    episodes: int,
    *,
    objective: str = "mean",
    moments: int = 2,
    beta: object = "valid",
    delta: object = "1/10",
    pooling: str | None = None,
    ceiling: object = None,
    function_class: FunctionClass | None = None,
    widths: str | None = None,
    budget: int | None = None,
    places: int = 0,
) -> Experiment:
    """An experiment with the usual defaults. A named radius is rounded up to `places` decimals.

    `budget` limits the search for the eluder bracket, and 0 skips it. A linear class has ellipsoid widths by default.
    """
    if function_class and ceiling is not None:
        raise InvalidInput("a ceiling belongs to the default tabular class. Give a class or a ceiling, not both.")
    task = load(Task, {"mdp": mdp, "episodes": episodes, "delta": delta, "objective": objective})
    if is_entropic(task):
        if function_class:
            raise InvalidInput("for entropic risk SF-LSVI has the tabular class alone.")
        moments = 1
    fields: dict[str, Any] = {
        **vars(task),
        "moments": moments,
        "ceiling": mdp.horizon if ceiling is None else ceiling,
        "pooling": ("pooled" if mdp.is_homogeneous else "per-step") if pooling is None else pooling,
        "beta": 0,
        "function_class": function_class and function_class.with_outputs(moments),
    }
    experiment = load(Experiment, fields)
    if isinstance(function_class, Tabular) and function_class.range[0] == 0:
        experiment = load(Experiment, fields | {"function_class": None, "ceiling": function_class.range[1]})
    rule = beta if callable(beta) else read_radius(beta)
    if isinstance(rule, str):
        rule = rounded_up(RADII[rule](experiment), places)
    if experiment.function_class and budget != 0:
        found = eluder_bracket(experiment.function_class, Fraction(1, experiment.steps), budget)
        experiment = replace(experiment, bracket=(found.lower, found.upper))
    if callable(rule):
        rule = exact(round((rule if isinstance(rule, Radius) else Radius(rule)).number(experiment), 12))
    widths = widths or ("ellipsoid" if experiment.linear_factors and rule > 0 else "exact")
    return load(Experiment, vars(experiment) | {"beta": rule, "widths": widths})


def is_entropic(task: Task) -> bool:
    """Then SF-LSVI's sketch is E exp(cZ) alone."""
    return task.goal.kind == "entropic"


def one_hot(mdp: MDP, moments: int) -> FunctionClass:
    """One coordinate a pair, with weights that can reach every target."""
    points = len(mdp.pairs())
    if points**2 > MAX_ENTRIES:
        raise InvalidInput(
            f"one-hot features are limited to {math.isqrt(MAX_ENTRIES):,} pairs; the MDP has {points:,}."
        )
    features = [[Fraction(i == j) for j in range(points)] for i in range(points)]
    radii = _radii([points] * _orders(moments), mdp.horizon)
    return Product(tuple(load(Linear, {"features": features, "radius": radius}) for radius in radii))


def tensor_class(features: Sequence[Sequence[Any]], horizon: int, moments: int) -> FunctionClass:
    """Moment n is linear in the nth tensor power of a linear MDP's simplex features, which makes the class complete."""
    return lifted(features, _radii([len(features[0]) ** n for n in range(1, _orders(moments) + 1)], horizon))


def _orders(moments: int) -> int:
    return Tabular(1, (Fraction(0), Fraction(1))).with_outputs(moments).outputs


def _radii(dimensions: Sequence[int], horizon: int) -> list[int]:
    """No weight need exceed the largest target."""
    return [math.isqrt(math.ceil(d * complete_ceiling(horizon, n) ** 2)) + 1 for n, d in enumerate(dimensions, 1)]
