"""Whether a statement plainly says all that another said. A regression check lets such a change pass."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from verify.kernel.formula import parse
from verify.kernel.rules import Context, Statement
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.predicate import Formula, Predicate
from verify.theories.lemmas.spaces import Space


def covers(new: Statement, old: Statement) -> bool:
    """The same conclusion, with domains that are no smaller and hypotheses that are no more."""
    match new, old:
        case Predicate(formula=Formula() as ours), Predicate(formula=Formula() as theirs) if type(new) is type(old):
            fewer = (
                _has_fewer_hypotheses(ours.body, theirs.body) if new.name == "predicate" else ours.body == theirs.body
            )
            defined = {name: term for name, term in theirs.definitions if name in _used(ours)}
            same = all(defined.get(name, term) == term for name, term in ours.definitions)
            return fewer and same and ours.cited == theirs.cited and _are_wider(_domains(ours), _domains(theirs))
        case Inequality(), Inequality():
            ours, theirs = ({term for text in each.assume for term, _ in parse(text)} for each in (new, old))  # type: ignore[assignment]
            shown = {term for term, _ in parse(old.text)} <= {term for term, _ in parse(new.text)}
            domains = (replace(each, text="mean < 0", assume=(), integers=()).domains(Context()) for each in (new, old))
            return shown and {*new.integers} <= {*old.integers} and ours <= theirs and _are_wider(*domains)  # type: ignore[operator]
    return new == old


def _used(formula: Formula) -> set[str]:
    """The definitions that its body and its dependent domains need."""
    terms = [formula.body, *(term for _, term in formula.variables if term[0] == "lambda")]
    names: set[str] = set()
    for term in terms:
        for name in {part for part in subterms(term) if type(part) is str} - names:
            names.add(name)
            terms += [definition for defined, definition in formula.definitions if defined == name]
    return names


def _has_fewer_hypotheses(new: Term, old: Term) -> bool:
    if type(old) is not tuple or old[0] not in ("assume", "let"):
        return bool(new == old)
    if type(new) is tuple and new[:-1] == old[:-1]:
        return _has_fewer_hypotheses(new[-1], old[-1])
    return old[0] == "assume" and _has_fewer_hypotheses(new, old[-1])


def _domains(formula: Formula) -> dict[str, Any]:
    """One that depends on other variables is compared as it is written."""
    spaces = formula.lemma().strategies
    return {name: spaces[name] if isinstance(spaces[name], Space) else term for name, term in formula.variables}


def _are_wider(new: Mapping[str, Any], old: Mapping[str, Any]) -> bool:
    return new.keys() == old.keys() and all(_is_wider("", new[name], old[name]) for name in new)


def _is_wider(field: str, new: Any, old: Any) -> bool:
    if field in ("low", "least"):
        return new is None or (old is not None and bool(new <= old))
    if field in ("high", "most") or field.startswith("max_"):
        return new is None or (old is not None and bool(new >= old))
    if field == "values":
        return all(any(type(x) is type(y) and x == y for y in new) for x in old)
    if field == "entries":
        return len(new) == len(old) and all(_is_wider("", *pair) for pair in zip(new, old, strict=True))
    if not isinstance(new, Space):
        return bool(new == old) or (field == "sketch" and str(new) == str(old))
    if type(new) is not type(old) or str(new) == str(old):
        return str(new) == str(old)
    parts = list(vars(new))
    return all(_is_wider(name, getattr(new, name), getattr(old, name)) for name in parts)
