"""A claim as data, what its generator is given, and the contents of a catalogue."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from verify.answers.figures import Figure
from verify.answers.notes import GaveUp, Searched
from verify.claims.papers import Passage
from verify.exhibits.model import Exhibit
from verify.kernel.checker import Certificate
from verify.kernel.errors import InvalidInput
from verify.kernel.rules import Context, Statement, Witness
from verify.kernel.verdicts import Verdict
from verify.reading.lemmas import Read, Written
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.predicate import Predicate

T = TypeVar("T")
Profile: TypeAlias = Literal["quick", "full"]
Seriousness: TypeAlias = Literal["typo", "missing hypothesis", "error"]
Evidence: TypeAlias = Iterable[Witness | Searched | GaveUp | Figure | Exhibit]

# An id names files and page anchors.
ID = r"\w[\w.-]{0,99}"
# The global in which a module lists the claims that it has made, so that none is lost when its name is used again.
MADE = "__verify_claims__"


@dataclass(frozen=True)
class Run:
    """What a generator is given. Budgets count work, not seconds, so the seed fixes the result."""

    statement: Statement
    context: Context = field(default_factory=Context)
    profile: Profile = "quick"
    seed: int = 0
    budget: int | None = None
    """Cases that a search may try, if the user set a limit."""
    accepted_figures: Sequence[Figure] = ()
    accepted: Certificate | None = None
    """One of the baseline's, which has been rechecked and decides its statement."""
    obstacle: str = ""
    """Why no proof of a lemma is to be sought, if none is."""

    def kept(self, *verdicts: Verdict) -> Witness | None:
        """A witness that earns the statement one of these verdicts, and so need not be searched for."""
        if self.accepted and self.accepted.statement == self.statement and self.accepted.verdict in verdicts:
            return self.accepted.witness
        return None

    def size(self, *, quick: T, full: T) -> T:
        return quick if self.profile == "quick" else full


def require_run(run: object, call: str) -> None:
    if not isinstance(run, Run):
        raise InvalidInput(
            f"{call} needs the `run` that a claim's function is given, not a {type(run).__name__}. Write\n"
            f'    @claim(expect="proved", says=STATEMENT)\n    def my_claim(run):\n        return {call}\n'
            'and then my_claim.check(). For one answer, there are classify("mean") and prove("variance >= 0").'
        )


@dataclass(frozen=True)
class Claim:
    """A statement, where it comes from, what its author expects, and the generator that hunts for evidence."""

    id: str
    title: str
    text: str
    statement: Callable[[], Statement]
    expect: Verdict
    source: str
    hypotheses: tuple[str, ...]
    seriousness: Seriousness | None
    repair: str | None
    remark: str
    rests_on: tuple[str, ...]
    generate: Callable[[Run], Evidence]
    function: Callable[..., Any]
    catalogue: "CatalogueContents | None" = None
    budget: int | None = None
    ours: bool = False
    """The paper does not make this statement."""

    @property
    def says(self) -> Statement:
        """A lemma's function is read anew each time."""
        return self.statement()


class CatalogueContents:
    """A paper's title, source and map of statements, and the claims that have been made about it."""

    def __init__(
        self,
        title: str,
        source: str = "",
        statements: Mapping[str, str | Sequence[str]] | None = None,
        prefix: str = "",
        notation: Sequence[str] = (),
    ) -> None:
        if not (isinstance(title, str) and title.strip() and isinstance(source, str)):
            raise InvalidInput("a catalogue needs a title, and its title and source are text.")
        if not isinstance(prefix, str) or (prefix and not re.fullmatch(ID, prefix)):
            raise InvalidInput(f"the prefix {prefix!r} must be letters, digits, dots, dashes and underscores.")
        if not isinstance(statements, Mapping | None):
            raise InvalidInput('statements must map each statement to its claims, such as {"Lemma 1": ["shift"]}.')
        self.notation = (notation,) if isinstance(notation, str) else notation
        if not isinstance(self.notation, list | tuple) or not all(isinstance(line, str) for line in self.notation):
            raise InvalidInput('notation must be a list of sentences, such as ["$d$ is the dimension."].')
        self.title, self.source, self.prefix = title, source, prefix.rstrip(".")
        self.passages = tuple(_passage(*entry) for entry in (statements or {}).items())
        self.claims: list[Claim] = []
        self.home = Path(inspect.stack(0)[1].filename)
        """The file that defines it."""

    def full_id(self, name: str) -> str:
        return f"{self.prefix}.{name}" if self.prefix else name


def _passage(statement: str, entries: str | Sequence[str]) -> Passage:
    texts = [entries] if isinstance(entries, str) else entries
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in (statement, *texts)):
        raise InvalidInput(f"the statement {statement!r} must be text, and map to a list of ids and notes as text.")
    ids = tuple(text for text in texts if re.fullmatch(ID, text) and not text.endswith("."))
    return Passage(statement, ids, " ".join(text for text in texts if text not in ids))


def statement_and_generator(
    name: str, function: Callable[..., Any], says: Statement | None, budget: int | None, prove: bool
) -> tuple[Callable[[], Statement], Callable[[Run], Evidence]]:
    if isinstance(function, Written) and says is None:
        return partial(function.statement, name), partial(_searched, function, budget, prove)
    if isinstance(function, Written) or not isinstance(says, Statement):
        raise InvalidInput(f"claim {name!r} needs either says=<statement> or @for_all (or @exists) below @claim.")
    if budget or not prove:
        raise InvalidInput(f"claim {name!r} has a generator, which decides its own work: leave out budget and prove.")
    return lambda: says, function


def _searched(written: Written, own_budget: int | None, prove: bool, run: Run) -> Evidence:
    # A check loads the claim, and should not load its searches.
    from verify.search.lemmas.examples import find_example
    from verify.search.lemmas.settle import settle_lemma

    assert isinstance(run.statement, Predicate)
    lemma, budget = written.lemma(run.statement.formula), run.budget or run.size(quick=own_budget, full=None)
    lemma.obstacle = lemma.obstacle or run.obstacle
    evidence: Evidence
    if case := run.kept(Verdict.PROVED if lemma.negated else Verdict.REFUTED):
        evidence = [case]
    elif lemma.negated:
        evidence = find_example(lemma, run.profile, run.seed, budget)
    else:
        kept = run.kept(Verdict.PROVED)
        evidence = settle_lemma(lemma, run.profile, run.seed, budget, prove, run.accepted_figures, kept)
    for item in evidence:
        if isinstance(item, Counterexample) and isinstance(lemma, Read):
            lemma.confirm(item.decoded())
        yield item
