"""Evidence for statements about function classes: decisions on particular ones, and instances of general ones."""

import random
from collections.abc import Iterable, Iterator
from fractions import Fraction

from verify.answers.decision import Decision
from verify.answers.notes import GaveUp
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Statement, Witness, about
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.search.classes.completeness import decide
from verify.search.classes.eluder import bracket
from verify.theories.classes.class_instances import LinearInstance, LinearMdp, LinearMdpInstance, textbook_bound
from verify.theories.classes.classes import Linear, Vector
from verify.theories.classes.completeness import Escape
from verify.theories.classes.distbc import Case, Comparison, Measured, backups
from verify.theories.classes.laws import FiniteLaws
from verify.theories.classes.statements import AboutDimension, Complete, DistBCError, EluderAtLeast, LinearMdpsComplete
from verify.theories.sketches.statistics import mean

Evidence = Iterator[Witness | GaveUp]


def decide_about_class(claimed: AboutDimension | Complete | DistBCError, budget: int | None, seed: int) -> Decision:
    if isinstance(claimed, Complete):
        return decide(claimed, budget, seed)
    if isinstance(claimed, DistBCError):
        return Decision(claimed, Measured())
    found = bracket(claimed.function_class, claimed.epsilon, budget, seed)
    cut = claimed.length - isinstance(claimed, EluderAtLeast)
    witness = found.below.witness if found.lower > cut else found.above.witness if found.upper <= cut else None
    if witness is None:
        text = f"the bracket {found.lower} to {found.upper} does not decide whether {claimed}"
        return Decision(claimed, Finding(Verdict.INCONCLUSIVE, Scope(text)))
    return Decision(claimed, witness)


def linear_class(below: Decision, above: Decision) -> LinearInstance | GaveUp:
    """An instance of the bound on linear classes, from the ends of a bracket."""
    lower, upper = about(below.statement, AboutDimension), about(above.statement, AboutDimension)
    if not isinstance(linear := lower.function_class, Linear):
        raise InvalidInput(f"the bound is about linear classes, not {linear}.")
    bound = textbook_bound(linear, lower.epsilon)
    if lower.length > bound and below.witness:
        return LinearInstance(linear, lower.epsilon, bound, below.witness)
    if upper.length <= bound and above.witness:
        return LinearInstance(linear, lower.epsilon, upper.length, above.witness)
    return GaveUp(f"the bound {bound} lies within the bracket {lower.length} to {upper.length}")


def random_linear_mdp(rng: random.Random, states: int, actions: int, dimension: int, horizon: int) -> LinearMdp:
    features = tuple(tuple(_simplex(rng, dimension) for _ in range(actions)) for _ in range(states))
    rewards = tuple(Fraction(rng.randint(0, 4), 4) for _ in range(dimension))
    return LinearMdp(horizon, features, rewards, tuple(_simplex(rng, states) for _ in range(dimension)))


def linear_mdps(statement: Statement, sizes: Iterable[tuple[int, int, int, int, int]], seed: int) -> Evidence:
    """One random linear MDP for each (states, actions, dimension, horizon, moments), up to the first counterexample."""
    rng, lift = random.Random(seed), about(statement, LinearMdpsComplete).lifted
    for states, actions, dimension, horizon, moments in sizes:
        model = random_linear_mdp(rng, states, actions, dimension, horizon)
        found = decide(model.statement(moments, lift), seed=seed)
        if found.witness is None:
            yield GaveUp(found.finding.scope.text)
            continue
        instance = LinearMdpInstance(model, moments, found.witness)
        if isinstance(found.witness, Escape) and not lift and not instance.at_any_radius(lift):
            yield GaveUp("a target is outside the class, but a larger radius might hold it")
            continue
        yield instance
        if isinstance(found.witness, Escape):
            return


def compare_completeness(count: int, seed: int) -> Evidence:
    """For random MDPs and families: the class of the exact backups, and that of point masses at their means."""
    rng, cases = random.Random(seed), []
    for number in range(count):
        states = 2 + number % 2
        mdp = random_linear_mdp(rng, states, 1 + number % 3, 2, horizon=2).mdp()
        family = tuple(tuple(_random_law(rng, mdp.horizon) for _ in range(states)) for _ in range(1 + number % 3))
        exact = tuple(tuple(backups(mdp, 0, following).values()) for following in family)
        means = tuple(tuple(Distribution.point(mean(dist)) for dist in function) for function in exact)
        cases += [Case(mdp, FiniteLaws(exact, family), 1 + number % 4), Case(mdp, FiniteLaws(means, family), 1)]
    yield Comparison(tuple(cases))


def _simplex(rng: random.Random, size: int, grain: int = 4) -> Vector:
    draws = rng.choices(range(size), k=grain)
    return tuple(Fraction(draws.count(i), grain) for i in range(size))


def _random_law(rng: random.Random, horizon: int) -> Distribution:
    return Distribution(dict(enumerate(_simplex(rng, horizon + 1, grain=2))))
