"""The certificates of an evaluation. Where exact numbers are too long for a file, they state a narrow bracket."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from flint import fmpz

from verify.answers.decision import Decision
from verify.answers.evaluation import Evaluation, Projection
from verify.answers.plans import Plan
from verify.answers.policies import write_rules, write_steps
from verify.answers.returns.adaptive import Followed
from verify.answers.returns.known import rounded_out
from verify.answers.returns.verified_grids import Verified
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.exact import MAX_DIGITS, exact
from verify.kernel.real import Rational, Real
from verify.kernel.records import MAX_ATOMS
from verify.kernel.rules import Context, Witness, require
from verify.kernel.verdicts import Finding, Scope, Verdict
from verify.output.files import json_text
from verify.output.stored import MAX_FILE_BYTES
from verify.theories.mdps.control.objectives import Objective
from verify.theories.mdps.control.optimum import OptimalPolicy
from verify.theories.mdps.evaluation.endpoints import Bracket, ends
from verify.theories.mdps.evaluation.grid_bounds import GridBounds, Grids
from verify.theories.mdps.evaluation.moments import FixedPoints
from verify.theories.mdps.evaluation.projection_error import ProjectedLaws, ProjectedReturn
from verify.theories.mdps.evaluation.statements import (
    BellmanSolutions,
    OptimalObjective,
    OptimalValue,
    ReturnWithin,
    Values,
)
from verify.theories.mdps.model.adaptive_policies import AdaptivePolicy
from verify.theories.mdps.model.equations import Solved, Vector
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.notation import Sketch, read_sketch

MOST_BITS = 3 * MAX_DIGITS
KEPT_BITS = 200
LEAST_ROW_BYTES = 70


def certified(found: Evaluation) -> tuple[dict[str, Decision], list[str]]:
    """The decisions by name, and notes on what they leave out."""
    of, notes = found._return, list[str]()
    if isinstance(of, Followed):
        return {}, ["This policy's return was verified here, but has no certificate. `verify plan --out` writes one."]
    decisions = {"operator": of.operator.proof} if of.operator else {}
    wanted: dict[str, Callable[[], Decision]] = {}
    if found.mdp.discount != 1 or found.mdp.is_infinite or not isinstance(of.value, Real):
        wanted["value"] = lambda: _optimum(found) if found.optimal else _of_return(found, read_sketch("mean"))
        if of.terms:
            wanted["sketch"] = lambda: _of_return(found, read_sketch(", ".join(map(str, of.terms)), of.sketch.own))
        wanted |= {each._answer.programme.kind: partial(_of_projection, found, each) for each in found.projected}
    if of.bracketed:
        wanted["brackets"] = partial(_of_brackets, found)
    for name, decide in wanted.items():
        try:
            _require_room(found.mdp)
            decisions[name] = _fitting(decide())
        except (InvalidInput, Undecided) as error:
            notes.append(f"The {name} was verified here, but has no certificate: {error}")
    return decisions, notes


def certified_plan(found: Plan) -> tuple[Decision, list[str]]:
    """Both ends of the optimum. If no file could hold that, it is inconclusive, and a note says why."""
    planner, (policy, points, values, until_the_end) = found._optimum.planner, found._optimum.found
    objective = planner.objective
    low, high = _stated(found._optimum.ends[0])[0], _stated(found._optimum.ends[1])[1]
    statement = OptimalObjective(found.mdp, found.objective, low, high, objective.kind == "other")
    try:
        _require_room(found.mdp)
        if until_the_end:
            stored = BellmanSolutions(until_the_end.solutions)
            witness: Witness = replace(
                until_the_end, solutions=_values({n: stored.solution(n) for n in stored.solutions})
            )
            if witness != until_the_end:  # its numbers were shortened
                low, high = _ends_of(witness, found.mdp, objective)
                statement = replace(statement, low=low, high=high)
        else:
            witness = OptimalPolicy(write_steps(found.mdp, policy), planner.steps, planner.grid, tuple(points), values)
        written = Witness.from_json(witness.to_json())  # it refuses numbers that are too long
        return _fitting(Decision(statement, written, Context(objective.sketch.own))), []
    except ValueError as error:
        note = f"The optimum was verified here, but has no certificate: {error}"
        return Decision(statement, Finding(Verdict.INCONCLUSIVE, Scope(note, {}))), [note]


def _ends_of(witness: Any, mdp: MDP, objective: Objective) -> tuple[Fraction, Fraction]:
    low, high = (objective.scale * end + objective.shift for end in witness.ends(mdp, objective.core))
    return _stated_ends((low, high))


def _require_room(mdp: MDP) -> None:
    """A quick refusal, as writing out a large MDP is slow."""
    require(
        len(mdp._rows) * LEAST_ROW_BYTES < MAX_FILE_BYTES, f"it would pass the limit of {MAX_FILE_BYTES // 10**6} MB."
    )


def _fitting(decision: Decision) -> Decision:
    parts = {"statement": decision.statement.to_json(), "witness": decision.witness and decision.witness.to_json()}
    fits = len(json_text(parts).encode()) < MAX_FILE_BYTES - 1000
    require(fits, f"it would pass the limit of {MAX_FILE_BYTES // 10**6} MB.")
    return decision


def _optimum(found: Evaluation) -> Decision:
    of, optimum = found._return, found._return.optimum
    if optimum and found.mdp.is_until_the_end:
        from verify.theories.mdps.control.total_optimum import UntilTheEnd

        solved = {name: of.summary.solved[name].values for name in ("1", "duration")}  # type: ignore[union-attr]
        solutions = _values(solved | of.ceiling)
        total = UntilTheEnd(solutions, write_steps(found.mdp, AdaptivePolicy.of(of.policy)))
        return Decision(OptimalValue(found.mdp, *_ends_of(total, found.mdp, Objective(read_sketch("mean")))), total)
    witness = _witness({"value": optimum} if optimum else {})
    return Decision(OptimalValue(found.mdp, *_stated(witness.optimal_value(found.mdp))), witness)


def _of_return(found: Evaluation, sketch: Sketch) -> Decision:
    summary, mdp, policy = found._return.summary, found.mdp, found._policy
    witness = _witness(summary.solved if isinstance(summary, FixedPoints) else {})
    brackets = tuple(map(_stated, witness.components(mdp, policy, sketch)))
    return Decision(ReturnWithin(mdp, write_rules(mdp, policy), str(sketch), brackets), witness, Context(sketch.own))


def _of_brackets(found: Evaluation) -> Decision:
    of = found._return
    brackets = tuple(_stated_ends(bracket) for term in of.bracketed for bracket in of.bounds.brackets(term))
    rules, sketch = write_rules(found.mdp, of.policy), ", ".join(map(str, of.bracketed))
    return Decision(ReturnWithin(found.mdp, rules, sketch, brackets), _grid_bounds(found, of.bounds))


def _of_projection(found: Evaluation, projection: Projection) -> Decision:
    mdp, (programme, _, law, iterates, laws) = found.mdp, projection._answer
    wasserstein, cramer = (_stated_ends(each) for each in (projection.wasserstein, projection.cramer) if each)
    rules, points = write_rules(mdp, found._policy), tuple(map(exact, programme.points))
    statement = ProjectedReturn(mdp, rules, programme.kind, points, len(iterates) or None, law, wasserstein, cramer)
    truth = _grid_bounds(found, found._return.close_laws)
    witness = ProjectedLaws({mdp.states[s]: own for s, own in (laws or {}).items()}, truth)
    for dist in (law, *witness.fixed_point.values()):
        require(len(dist.atoms) <= MAX_ATOMS, f"a law would pass the limit of {MAX_ATOMS:,} atoms.")
        _whole(max(abs(x.raw.p) * x.raw.q for atom in dist.atoms for x in atom))
    return Decision(statement, witness)


def _grid_bounds(found: Evaluation, laws: Verified) -> Any:
    summary = found._return.summary
    solved = summary.solved if isinstance(summary, FixedPoints) else {}
    if isinstance(laws.grids, Grids):
        return GridBounds(laws.grids, _witness(solved).solutions)
    from verify.theories.mdps.control.total_optimum import UntilTheEnd

    return UntilTheEnd(_witness(solved).solutions, window=laws.grids)


def _stated_ends(bracket: Bracket) -> tuple[Fraction, Fraction]:
    return _stated(bracket[0])[0], _stated(bracket[1])[1]


def _witness(solved: dict[str, Solved]) -> BellmanSolutions:
    return BellmanSolutions(_values({name: each.values for name, each in solved.items()}))


def _values(vectors: dict[str, Vector]) -> dict[str, Values]:
    short = {name: _shortened(vector) for name, vector in vectors.items()}
    return {name: Values(tuple(map(_whole, v.numerators)), _whole(v.unit)) for name, v in short.items()}


def _shortened(vector: Vector) -> Vector:
    if max(x.bit_length() for x in (vector.unit, *vector.numerators)) <= MOST_BITS:
        return vector
    largest = max(x.bit_length() for x in vector.numerators)
    unit = fmpz(2) ** min(MOST_BITS, KEPT_BITS + max(0, vector.unit.bit_length() - largest))
    return Vector([x * unit // vector.unit for x in vector.numerators], unit)


def _stated(number: Real) -> tuple[Fraction, Fraction]:
    is_short = isinstance(number, Rational) and number.raw.p.bit_length() + number.raw.q.bit_length() <= MOST_BITS
    low, high = ends(number) if is_short else rounded_out(ends(number))
    _whole(max(-low, high).raw.ceil())
    return exact(low), exact(high)


def _whole(number: fmpz) -> Fraction:
    require(number.bit_length() <= MOST_BITS + 1, f"a number would pass the limit of {MAX_DIGITS:,} digits.")
    return Fraction(int(number))
