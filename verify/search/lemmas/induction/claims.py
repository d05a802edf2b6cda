"""A claim about the first k steps of loops, and whether samples leave it worth an induction."""

import re
from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from verify.kernel.formula import parse_one
from verify.kernel.real import real
from verify.kernel.terms.term import Term, subterms
from verify.search.lemmas.analysis.symbols import (
    variables_of,
    with_values,
    written,
)
from verify.search.lemmas.induction.instances import depends_on, equalities, instances
from verify.search.lemmas.induction.kinds import best_of
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.search.lemmas.induction.summands import (
    an_index,
    steps_of,
)
from verify.theories.lemmas.inferences import infer, value
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import Constraint, factors

MAX_KNOWN = 10
"""So many instances of hypotheses go into judging a claim."""
FIRST_STEPS = 6
"""An induction starts at the least length that the hypotheses allow, up to this."""


class Claim(NamedTuple):
    """A condition on _1, to be shown from `start` to `end`."""

    text: str
    start: str
    end: str
    is_termwise: bool = False
    """Whether it is meant to hold because it does of each term."""
    is_average: bool = False
    """Whether it gives each term an equal share of a bound that is no multiple of their number. Few are true."""
    is_explicit: bool = False
    """Whether its terms are formulas in the index alone, so that samples can judge its first case too."""

    def __str__(self) -> str:
        return f"induction({self.text}, {self.start}, {self.end})"


def spelt(x: Quotient, names: Mapping[int, str]) -> str:
    """With these formulas in place of some symbols, also inside the definitions of others."""
    text = written(x, *names)
    return re.sub(r"_(\d+)", lambda found: list(names.values())[int(found[1]) - 1], text)


def least_of(work: Reasoner, steps: Quotient) -> int:
    return next((n for n in range(FIRST_STEPS) if not work.follows(steps - n, ">")), FIRST_STEPS)


def is_plausible(work: Reasoner, claim: Claim) -> bool:
    """False if samples show that a termwise claim fails for a term."""
    path, size, (_, left, relation, _) = work.path, work.path.size, parse_one(claim.text)

    def one_term() -> Quotient | None:
        k = an_index(path, [end := path.lift(value(path, parse_one(claim.end)))])
        if claim.is_explicit:
            path.know(k - int(claim.start), ">=")
        term = value(path, left, k + 1, is_replayed=True) - value(path, left, k)
        return path.lift(term) if instantiate(work, end, k, path.lift(term)) or claim.is_average else None

    def read(term: Quotient | None) -> bool:
        if term is None:
            return True
        inside = {k for n in variables_of(path, term) if n in path.applications for k in depends_on(path, n)}
        has_loops = any(n >= size for n in work.states_in(term)) or any(n > size for n in inside & path.wholes)
        if has_loops and not claim.is_average:  # samples know too little of a sum or a maximum
            return True
        with work.scalar(work.tied_to(set(variables_of(path, term)))):
            return work.samples().signs(term) <= (set() if relation == "==" else {-1})

    if claim.is_explicit and not _starts_well(work, left, int(claim.start)):
        return False
    return not claim.is_termwise or work.probe(one_term, read) is not False


def _starts_well(work: Reasoner, left: Term, start: int) -> bool:
    """Whether samples show that the left side of a claim about one sum is defined there, and not positive."""
    path = work.path
    (number,) = {int(part[1][1:]) for part in subterms(left) if type(part) is tuple and part[0] == "at"}
    loop, steps = path.applications[number].loop, steps_of(path, number)

    def first_case() -> Quotient:
        path.know(steps - start, ">=")
        first_terms = reduce(loop.step, map(real, range(start)), real(0))
        so_far = {path.number_of(loop.state(real(start))): first_terms} if start else {}
        return path.lift(with_values(path.lift(value(path, left, real(start))), so_far))

    def read(x: Quotient) -> bool:
        with work.scalar([n for n, (p, _) in enumerate(path.constraints) if not work.states_in(p)]):
            return 1 not in work.samples().signs(x)

    return bool(work.probe(first_case, read))


def instantiate(work: Reasoner, steps: Quotient, index: Quotient, *terms: Quotient) -> bool:
    """Within a probe, use what is known of the entries in these terms. False if there is more to know."""
    path = work.path
    for run, (loop, own) in enumerate(list(path.runs.values())):
        if best_of(loop.step) is not None and own.key == steps.key:
            infer(path, f"step({run}, {written(index)})")
    waiting = {each.step for each in instances(work) if each.room is not None}  # these are not about the terms
    work.notes["fresh"] = path.size
    for _ in range(MAX_KNOWN):
        step, is_complete = next((each for each in equalities(work, *terms) if each.startswith("same")), None), True
        for each in () if step else instances(work, *terms):
            if each.step not in waiting:
                is_complete = False
                if each.room is None:
                    step = each.step
                    break
        if step is None:
            return is_complete
        work.notes["done"] = work.notes.get("done", frozenset()) | {step}
        infer(path, step)
    return False


def unfactored(path: ProofPath, goal: Constraint) -> tuple[Quotient, list[str]]:
    """The number of which the goal speaks, and the relations to 0 that would each refute it."""
    polynomial, relation = goal
    if relation == ">" and len(parts := factors(str(polynomial))) == 1 and parts[0][1] == 2:
        return Quotient(path, parts[0][0].polynomial), ["=="]
    return Quotient(path, polynomial), {">": ["<="], ">=": ["<"], "==": [">", "<"], "!=": ["=="]}[relation]
