"""What kind of loop a loop is, as far as the search cares. A wrong guess here only costs a proof."""

import re
from functools import lru_cache, partial

from verify.kernel.terms.evaluation import Closure
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.path import Quotient
from verify.theories.lemmas.unlisted.loops import Loop

_VARIABLE = re.compile(r"\bfor (\w+)")


def says_something(loop: Loop) -> bool:
    """Whether a step that ends normally tells more than that it is defined.

    The induction by which a cited lemma was proved does, but nothing that its conclusion lacks.
    """
    if loop.words.startswith(("all(", "any(", "max(", "min(")):
        return True
    is_cited_proof = loop.invariant is None and _is_about_prefixes(loop)
    return not loop.words.startswith(("sum(", "prod(")) and _asserts(loop.step) and not is_cited_proof


def _asserts(step: object) -> bool:
    if isinstance(step, Closure):
        return _has_assertion(step.body)
    return isinstance(step, partial) and any(map(_asserts, step.args))


@lru_cache(maxsize=1024)
def _has_assertion(body: Term) -> bool:
    return any(type(part) is tuple and part[:1] in (("assert",), ("assume",)) for part in subterms(body))


def has_state(loop: Loop) -> bool:
    """Without variables to update, a loop that asserts is only an `all`."""
    return loop.start not in (None, ())


def keeps_an_invariant(loop: Loop) -> bool:
    return loop.invariant is not None and has_state(loop)


def builds_up(loop: Loop) -> bool:
    """Whether its assertions are about all its steps so far, so that the last says the most."""
    return loop.invariant is not None and (has_state(loop) or _is_about_prefixes(loop))


def steps_aside(loop: Loop) -> bool:
    """Whether it reads an entry next to that of its own variable."""
    return any(re.search(rf"\b{name} [-+] 1\b[\]),]", loop.words) for name in _VARIABLE.findall(loop.words))


def _is_about_prefixes(loop: Loop) -> bool:
    """Whether it is a `for` that updates nothing, and whose variable ends a range or a slice."""
    ends = (rf"(range\([^()]*|\[[^][]*:[^][]*)\b{name}\b" for name in _VARIABLE.findall(loop.words)[:1])
    return loop.start == () and any(re.search(end, loop.words) for end in ends)


def best_of(step: object) -> Quotient | None:
    """The maximum that a loop compares its items with, or minus the minimum."""
    match step.args if isinstance(step, partial) else ():
        case ("max" | "min" as name, _, Quotient() as best):
            return best if name == "max" else best.path.lift(-best)
        case given:
            return next((found for each in given if (found := best_of(each)) is not None), None)
