"""What changed between two sets of results, and which changes are regressions."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from verify.answers.figures import Figure
from verify.claims.covering import covers
from verify.claims.results import ClaimResult, Results, is_lifted
from verify.kernel.errors import InvalidInput
from verify.theories.lemmas.predicate import Exists

Value = str | float | None


@dataclass(frozen=True)
class Change:
    id: str
    what: str
    """claim, verdict, scope, figure or statement"""
    old: Value
    new: Value
    regression: bool
    name: str = ""
    """Which size of the scope, or which figure."""

    def __str__(self) -> str:
        if self.what == "claim":
            return f"lost; it was {self.old}" if self.new is None else f"new; it is {self.new}"
        subject = f"{self.what} ({self.name})" if self.name else self.what
        old, new = ("none" if value is None else value for value in (self.old, self.new))
        return (
            f"{subject} was: {old}\n{subject} now: {new}" if self.what == "statement" else f"{subject}: {old} → {new}"
        )


def compare(old: Results, new: Results) -> list[Change]:
    if old.profile != new.profile:
        raise InvalidInput(f"the profiles differ ({old.profile} and {new.profile}), so the scopes cannot be compared.")
    before, after = ({claim.id: claim for claim in results.claims} for results in (old, new))
    changes = []
    for name in {**before, **after}:
        if name not in after:
            changes.append(Change(name, "claim", before[name].verdict, None, True))
        elif name not in before:
            changes.append(Change(name, "claim", None, after[name].verdict, False))
        else:
            changes += _changes(before[name], after[name], (old.seed, old.sampler) == (new.seed, new.sampler))
    return changes


def _changes(old: ClaimResult, new: ClaimResult, same_seed: bool) -> Iterator[Change]:
    yield from _restatements(old, new)
    if (old.verdict, old.statistical) != (new.verdict, new.statistical):
        lifted = is_lifted(old.verdict, new.verdict)
        strengthened = lifted or (old.verdict == new.verdict and old.statistical)
        before, after = (
            c.verdict + " (statistical)" * (c.statistical and old.verdict == new.verdict) for c in (old, new)
        )
        yield Change(old.id, "verdict", before, after, not strengthened)
    if old.verdict != new.verdict:
        return  # the scope and figures of another verdict measure other things
    if old.given != new.given:
        yield Change(
            old.id, "scope", ", ".join(old.given), ", ".join(new.given), not {*new.given} <= {*old.given}, "given"
        )
    for name in {**old.scope.figures, **new.scope.figures}:
        was, now = old.scope.figures.get(name), new.scope.figures.get(name)
        if was != now:
            # Another seed draws another number of distinct cases, though hardly half as many.
            least = (was or 0) / (1 if same_seed or name not in ("cases", "instances") else 2)
            # Another rule may decide the same statement, and count other things. Only a search counts cases.
            uncounted = now is None and name != "cases" and new.verdict == "proved" and old.statement == new.statement
            yield Change(old.id, "scope", was, now, (now or 0) < least and not uncounted, name)
    figures = {figure.name: figure.value for figure in new.figures}
    for figure in old.figures:
        if not _within(figure, value := figures.get(figure.name)) and (same_seed or value is not None):
            is_same = (old.formula or old.checked_as) in (new.formula, new.checked_as)
            luckier = (is_same or bool(old.formula and _says_as_much(old, new))) and _is_surpassed(figure, value)
            yield Change(old.id, "figure", figure.value, value, not luckier, figure.name)


def _restatements(old: ClaimResult, new: ClaimResult) -> Iterator[Change]:
    """Other words are no regression. Another formula is one, unless the verdict plainly says all that it said."""
    if _in_words(old) != _in_words(new):
        yield Change(old.id, "statement", _in_words(old), _in_words(new), False)
    if old.formula and new.formula and old.formula != new.formula:
        yield Change(old.id, "statement", old.formula, new.formula, not _says_as_much(old, new), "formula")
    elif old.checked_as != new.checked_as:
        # Results of format 1 have no formula, but a proof's scope gives its ranges.
        is_weaker = old.verdict == "proved" and old.scope != new.scope if new.formula else True
        yield Change(old.id, "statement", old.checked_as, new.checked_as, is_weaker and not old.formula, "as checked")
    elif old.statement != new.statement and not new.formula:
        before, after = (json.dumps(claim.statement.to_json(), ensure_ascii=False) for claim in (old, new))
        yield Change(old.id, "statement", before, after, True, "as data")


def _says_as_much(old: ClaimResult, new: ClaimResult) -> bool:
    """A counterexample says more on a smaller domain, and so does an example."""
    is_witnessed = (new.verdict == "refuted") != isinstance(new.statement, Exists)
    wide, narrow = (old, new) if is_witnessed else (new, old)
    # What follows the statement's own words are the definitions of functionals, and a proof's further hypotheses.
    added, was = ((claim.formula or "").removeprefix(str(claim.statement)) for claim in (new, old))
    return was.startswith(added) and covers(wide.statement, narrow.statement)


def _is_surpassed(figure: Figure, value: Value) -> bool:
    """Whether a search got further than the accepted one, as it may on another processor."""
    return (
        figure.at is not None and isinstance(value, float) and isinstance(figure.value, float) and value > figure.value
    )


def _within(figure: Figure, value: Value) -> bool:
    """By the old tolerance, so that widening one cannot hide a change."""
    if isinstance(figure.value, str) or value is None or isinstance(value, str):
        return value == figure.value
    return abs(value - figure.value) <= figure.tolerance


def _in_words(claim: ClaimResult) -> str:
    return " ".join(" ".join((claim.text, *claim.hypotheses)).split())
