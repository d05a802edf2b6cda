"""What users write claims with: `@claim`, and a paper's `Catalogue`."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, get_args

from verify.claims.claim import ID, MADE, CatalogueContents, Claim, Profile, Seriousness, statement_and_generator
from verify.claims.loading import namespace
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Statement
from verify.kernel.verdicts import Verdict
from verify.reading.lemmas import Written

if TYPE_CHECKING:
    from verify.claims.checking import Checked


class CheckableClaim(Claim):
    """A claim as its author holds it, with a shorthand for running it."""

    def check(self, *, profile: Profile = "quick", seed: int = 0, budget: int | None = None) -> "Checked":
        """Run the claim here and now, as `verify run` would, and write no file."""
        from verify.claims.checking import check

        return check(self, profile, seed, budget)

    def __repr__(self) -> str:
        return f"Claim({self.id}: expected to be {self.expect}; .check() runs it)"


def claim(
    *unnamed: NoReturn,
    expect: str | None = None,
    says: Statement | None = None,
    id: str | None = None,
    title: str | None = None,
    source: str = "",
    hypotheses: Sequence[str] = (),
    seriousness: Seriousness | None = None,
    repair: str | None = None,
    remark: str = "",
    rests_on: Sequence[str] = (),
    budget: int | None = None,
    prove: bool = True,
    ours: bool = False,
    catalogue: "Catalogue | None" = None,
) -> Callable[[Any], CheckableClaim]:
    """Turn a function into a claim. Its docstring is the statement in words, with maths between dollar signs.

    The function is a `for_all` or `exists` predicate, or else a generator of evidence for the statement `says`.
    `repair` and `rests_on` name other claims by id. A lemma may have its own `budget` for the quick profile, and with
    `prove=False` no proof of it is sought. `ours=True` marks a statement that the paper does not make.
    """
    if unnamed or expect is None:
        raise InvalidInput('say which verdict you expect, as in @claim(expect="proved") or @claim(expect="refuted").')
    expectable = [verdict for verdict in Verdict if verdict != Verdict.ERROR]
    if expect not in expectable:
        raise InvalidInput(f"expect={expect!r} is not one of {', '.join(expectable)}.")
    if seriousness not in (None, *get_args(Seriousness)):
        raise InvalidInput(f"seriousness={seriousness!r} is not one of {', '.join(get_args(Seriousness))}.")
    if budget is not None and (type(budget) is not int or budget < 1):
        raise InvalidInput(f"budget={budget!r} is not a whole number of cases, from 1.")
    if not isinstance(ours, bool):
        raise InvalidInput(f"ours={ours!r} is neither True nor False.")

    def decorate(function: Callable[..., Any]) -> CheckableClaim:
        if not (callable(function) or isinstance(function, Written)):
            raise InvalidInput(f"@claim goes once above a function or its @for_all, not a {type(function).__name__}.")
        if not (own_name := getattr(function, "__name__", id)):
            raise InvalidInput('the function has no name, so the claim needs one, as in @claim(id="my_lemma", ...).')
        name = id or own_name
        name = catalogue.full_id(name) if catalogue else name
        if not re.fullmatch(ID, name):
            raise InvalidInput(f"the id {name!r} must be at most 100 letters, digits, dots, dashes and underscores.")
        statement, generate = statement_and_generator(name, function, says, budget, prove)
        made = CheckableClaim(
            id=name,
            title=title or own_name.replace("_", " ").capitalize(),
            text=inspect.getdoc(function) or ("" if says is None else str(says)),
            statement=statement,
            expect=Verdict(expect),
            source=source,
            hypotheses=_strings(hypotheses),
            seriousness=seriousness,
            repair=repair,
            remark=remark,
            rests_on=_strings(rests_on),
            generate=generate,
            function=function,
            catalogue=catalogue,
            budget=budget,
            ours=ours,
        )
        if catalogue:
            catalogue.claims.append(made)
        namespace(made).setdefault(MADE, []).append(made)
        return made

    return decorate


class Catalogue(CatalogueContents):
    """The claims about one paper. Write each with `@paper.claim(...)`, and its id becomes `prefix.id`.

    `statements` maps each statement of the paper to the ids of the claims that check it. A sentence among them is a
    note. There, and in `repair` and `rests_on`, the paper's own claims go without the prefix. The sentences of
    `notation` define what the claims' statements share, and stand above them in the report.
    """

    @property
    def claim(self) -> "partial[Callable[[Any], CheckableClaim]]":
        return partial(claim, catalogue=self)


def _strings(items: Sequence[str]) -> tuple[str, ...]:
    return (items,) if isinstance(items, str) else tuple(items)
