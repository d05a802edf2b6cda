"""What a notebook shows of each result, distribution and MDP."""

from typing import TYPE_CHECKING, Any

from verify.api import answers
from verify.exhibits import evaluation, plans
from verify.exhibits.model import Diagram, Exhibit, Group, Note, Table, notes
from verify.exhibits.numbers import cdf_plot
from verify.exhibits.witnesses import worked
from verify.kernel.distribution import Distribution
from verify.report.notebook import cell
from verify.theories.mdps.model.mdp import MDP, MOST_SPELLED_OUT

if TYPE_CHECKING:
    from verify.answers.evaluation import Evaluation
    from verify.answers.plans import Plan
    from verify.api.classify import Classification
    from verify.claims.results import ClaimResult
    from verify.learning.audit.results import Learned
    from verify.learning.sweeps.table import SweepResult

MOST_ROWS = 24


def html(value: Any) -> str:
    kind = next(base.__name__ for base in type(value).__mro__ if base.__name__ in _EXHIBITS)
    has_docstring = kind == "ClaimResult" and value.text not in (str(value.statement), value.formula)
    return cell(_EXHIBITS[kind](value), value.text if has_docstring else "")


def _first_rows(title: str, columns: tuple[str, ...], rows: list[tuple[str, ...]], count: int) -> Table:
    return Table(title if count == len(rows) else f"{title}: the first {len(rows)} of {count:,}", columns, tuple(rows))


def _distribution(law: Distribution) -> list[Exhibit]:
    rows: list[tuple[str, ...]] = [(f"{z}", f"{mass}", f"{mass:.4g}") for z, mass in law.atoms[:MOST_ROWS]]
    table = _first_rows("Atoms", ("value", "probability", "decimal"), rows, len(law.atoms))
    if max(law.max, -law.min) > evaluation.LARGEST_DRAWN:
        return [table]
    return [table, cdf_plot("Distribution function", {"": evaluation.thinned(law)})]


def _mdp(mdp: MDP) -> list[Exhibit]:
    given, shown = mdp.to_json()["transitions"], [evaluation.setting(mdp), *notes(mdp.notes)]
    fields = ("step", "state", "action", "next", "probability", "reward", "done")
    columns = tuple(name for name in fields if any(name in row for row in given))
    rows = [tuple(str(row.get(name, "")) for name in columns) for row in given[:MOST_ROWS]]
    table = _first_rows("Transitions", columns, rows, len(given))
    if len(given) > MOST_SPELLED_OUT or not mdp.is_homogeneous:
        return [*shown, table]
    return [*shown, Diagram("Its dynamics", mdp), Group("As a table", (table,), folded=True)]


def _claim(result: "ClaimResult") -> list[Exhibit]:
    verdict = f"{result.verdict}{', statistically' * result.statistical}"
    verdict += ", a statement of our own" * result.ours
    verdict += f" (expected: {result.expected})" * (not result.as_expected)
    formula = [Note(f"As checked: {result.formula}")] if result.formula else []
    return [*formula, Table(result.title, ("verdict", "scope"), ((verdict, result.scope.text),)), *result.exhibits]


def _classification(found: "Classification") -> list[Exhibit]:
    evidence = (
        Group(f"{question}: {decision.finding.verdict}", tuple(worked(decision)), folded=question != "closed")
        for question in ("closed", "unbiased")
        if (decision := found._decisions[question]).witness
    )
    return [*answers.properties(found), *evidence]


def _evaluation(found: "Evaluation") -> list[Exhibit]:
    return evaluation.summary(found) + evaluation.projections(found) + evaluation.pictures(found) + notes(found.notes)


def _plan(found: "Plan") -> list[Exhibit]:
    return plans.summary(found) + plans.pictures(found, {}) + plans.policy_table(found, MOST_ROWS) + notes(found.notes)


def _regret(result: "Learned") -> list[Exhibit]:
    from verify.report.regret import plots, sections

    (_, answer), *others = sections(result).items()
    return [*answer, *plots(result)[:2], *(Group(title, tuple(part), folded=True) for title, part in others)]


def _sweep(result: "SweepResult") -> list[Exhibit]:
    from verify.report.sweep import plots, summary

    return summary(result) + plots(result)


# By the name of the class, so that showing a distribution does not load the searches and the learners.
_EXHIBITS: dict[str, Any] = {
    "Distribution": _distribution,
    "MDP": _mdp,
    "ClaimResult": _claim,
    "Classification": _classification,
    "Ruling": answers.ruling,
    "Bracket": answers.extremum,
    "CompletenessResult": answers.completeness,
    "EluderDimension": lambda found: [answers.eluder(found)],
    "Evaluation": _evaluation,
    "Plan": _plan,
    "Learned": _regret,
    "SweepResult": _sweep,
}
