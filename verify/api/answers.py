"""The results of the public calls as exhibits, for the terminal, the page and the notebook."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any

from verify.exhibits.model import Exhibit, Note, Table, notes

if TYPE_CHECKING:
    from verify.api.classify import Classification
    from verify.api.complete import CompletenessResult
    from verify.api.eluder import EluderDimension
    from verify.api.prove import Bracket, Ruling


def properties(found: "Classification") -> list[Exhibit]:
    orders = {
        "homogeneous": found.homogeneous.degree and f"least degree {found.homogeneous.degree}; ",
        "unbiased": found.unbiased.samples and f"fewest samples {found.unbiased.samples}; ",
    }
    answers = {name: answer for name, answer in vars(found).items() if hasattr(answer, "verdict")}
    rows = tuple((n.replace("_", "-"), a.verdict, f"{orders.get(n) or ''}{a.scope.text}") for n, a in answers.items())
    title = f"({found.sketch}), {'discounted' if found.discounted else 'undiscounted'}"
    shown: list[Exhibit] = [Table(title, ("property", "verdict", "scope"), rows)]
    if found.domain:
        shown.append(Note(f"It is {found.domain}. The verdicts are about the rest."))
    return shown


def eluder(found: "EluderDimension") -> Table:
    value = f"exactly {found.lower}" if found.lower == found.upper else f"from {found.lower} to {found.upper}"
    rows = (
        ("class", found.function_class),
        (f"at least {found.lower}", found.lower_scope.text),
        (f"at most {found.upper}", found.upper_scope.text),
        ("covering", f"ln of the number of sup-norm balls of radius ε: {found.log_covering_number:,.4g} or less"),
    )
    return Table(f"The eluder dimension at ε = {found.epsilon} is {value}", ("", ""), rows)


def completeness(found: "CompletenessResult") -> list[Exhibit]:
    from verify.exhibits.witnesses import worked

    decision = found._decisions["sfbc"]
    question = f"With N = {found.moments}, is it true that {decision.statement}?"
    shown = [Table(question, ("verdict", "scope"), ((found.verdict, found.scope.text),)), *worked(decision)]
    if found.distbc_scope:
        shown.append(Note(f"DistBC: {found.distbc_scope.text}."))
    return shown + notes(found.notes)


def ruling(found: "Ruling") -> list[Exhibit]:
    shown: list[Exhibit] = [Table(found.formula, ("verdict", "scope"), ((found.verdict, found.scope.text),))]
    shown += found._worked[:2]
    if repair := found.repair:
        shown += _bracket(repair.bracket, f"The best constant in {repair.form}")
        shown += [Note(f"\nRepaired, and proved: {repair.text}")] if repair.text else []
    return shown


def extremum(found: "Bracket") -> list[Exhibit]:
    return _bracket(found, found.statement.replace("the", "The", 1))


def _bracket(found: "Bracket", title: str) -> list[Exhibit]:
    def at(arguments: dict[str, Any]) -> str:
        return "reached at " + ", ".join(f"{name} = {value}" for name, value in arguments.items())

    if found.witness is None:
        return [Note(f"{title} is not known: {found.reason}.")]
    reached, bounded = ("at least", found.lower), ("at most", found.upper)
    if not found.is_supremum:
        reached, bounded = bounded, reached
    rows = [
        (f"{reached[0]} {_number(value)}", at(where)) for value, where in found.growing or [(reached[1], found.witness)]
    ]
    if bounded[1] is not None:
        rows.append(
            (f"{bounded[0]} {_number(bounded[1])}", f"proved for {found._decisions['bound'].finding.scope.text}")
        )
    if found.unbounded:
        title += ": it seems unbounded, as these witnesses grow"
    elif found.lower == found.upper:
        title += f": exactly {found.lower}"
    unproved = [Note(f"Note: {found.reason}.")] if found.reason and not found.unbounded else []
    return [Table(title, ("", ""), tuple(rows)), *unproved]


def _number(value: Any) -> str:
    """Exact either way: a value that was rounded to decimals is shown in them."""
    if value.denominator > 1000 and 10**12 % value.denominator == 0:
        return f"{Decimal(f'{value * 10**12}e-12'):f}".rstrip("0")
    return str(value)
