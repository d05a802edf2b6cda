"""Each `assert` of a lemma as a lemma of its own, in which it is the only conclusion."""

from collections.abc import Callable
from dataclasses import replace

from verify.kernel.terms.term import Term, subterms
from verify.reading.statements import STEP
from verify.theories.lemmas.predicate import Formula


def step_alone(numbered: Formula, step: int, assumes_others: bool = True) -> Formula:
    """`numbered` has the number of each `assert` in its test. The others are assumed, or else left out."""

    def restated(term: Term, repeats: bool, is_past: bool) -> Term:
        match term:
            case ("assert", test, body):
                number, test = _numbered(test)
                test, body = restated(test, repeats, is_past), restated(body, repeats, is_past or number == step)
                if number == step:
                    return "assert", test, body
                if assumes_others and (repeats or not is_past):
                    return "assume", test, body
                return ("let", "_'", test, body) if is_in_function else body  # the test may call that function
            case (form, *_):
                return tuple(restated(part, repeats or form in ("fold", "lambda", "each"), is_past) for part in term)
        return term

    def holds_step(term: Term) -> bool:
        return any(_numbered(part)[0] == step for part in subterms(term))

    functions = [part for part in subterms(numbered.body) if type(part) is tuple and part[0] in ("lambda", "each")]
    is_in_function = any(map(holds_step, [*functions, *dict(numbered.definitions).values()]))
    body = _until(numbered.body, (lambda _: True) if is_in_function else holds_step)
    return replace(
        numbered,
        body=restated(body, False, False),
        definitions=tuple((name, restated(term, True, False)) for name, term in numbered.definitions),
    )


def _numbered(test: Term) -> tuple[int | None, Term]:
    return (test[2], test[3]) if type(test) is tuple and test[:2] == ("let", STEP) else (None, test)


def _until(term: Term, may_reach: Callable[[Term], bool]) -> Term:
    """It ends True as soon as the step cannot be reached any more."""
    match term:
        case _ if type(term) is not tuple or not may_reach(term):
            return True
        case ("let" | "assume" | "assert", *head, body):
            return term[0], *head, _until(body, may_reach)
        case ("if", test, yes, no):
            return "if", test, _until(yes, may_reach), _until(no, may_reach)
    return "let", "_'", term, True
