"""`prove`, `supremum` and `infimum`: lemmas in one line."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

from verify.answers.decision import Decision
from verify.answers.notes import GaveUp, Searched
from verify.api.budgets import require_budget
from verify.claims.conclusion import conclude
from verify.claims.loading import as_paths, context_of
from verify.exhibits.model import Exhibit, proof_in, with_formula
from verify.exhibits.witnesses import worked
from verify.kernel.checker import examine, in_full
from verify.kernel.display import Displayed
from verify.kernel.errors import InvalidInput, UnknownName
from verify.kernel.exact import exact
from verify.kernel.formula import parse, parse_one
from verify.kernel.guard import apart, unverified
from verify.kernel.records import dump
from verify.kernel.rules import Context, Witness, require
from verify.kernel.verdicts import Finding, NoTruthValue, Scope, Verdict
from verify.reading.arguments import as_written
from verify.reading.functionals import known_functionals
from verify.reading.source import users_frames
from verify.search.lemmas.extremes import Extremum, Reached, scaling, settle_inequality
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.big_o import BigO, Constants, Family, orders_in
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.lemmas.inequality import LAW, Inequality
from verify.theories.lemmas.spaces import Distributions

Arguments: TypeAlias = dict[str, Any]
"""The distribution `Z`, and the value of each variable."""

_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "·": "*", "×": "*"})
_FACTOR = r"(?:\b\d+(?![eE][-+]?\d)|\))"
_SLIPS = {
    r"=<": "Write <= for 'at most'.",
    r"=>": "Write >= for 'at least', and give a hypothesis with --assume.",
    r"(?<![<>=!])=(?![<>=])": "Write == for equality.",
    r"&": "Separate comparisons by commas, as in 'min <= mean, mean <= max'.",
    r"\|": "Write abs(x) for |x|.",
    rf"{_FACTOR} *(?!(?:and|or|if|else|for)\b)[^\W\d]|{_FACTOR} *\(|\) *\d": "Write * for a product, as in '2*mean'.",
    r"\bE *\(|\bE\[(?![^\]]*\bz\b)[^\]]*\b[A-Z]\b(?!\[)": "Write an expectation as E[z**2], with z for the value.",
}


class Options(TypedDict, total=False):
    range: Sequence[Any] | None
    atoms: int | None
    assume: str | Sequence[str] | None
    integers: str | Sequence[str] | None
    load: str | Path | Sequence[str | Path] | None
    budget: int | None
    seed: int


@dataclass(frozen=True)
class Bracket(NoTruthValue, Displayed):
    """A supremum or an infimum. A witness certifies one end, and a proof the other."""

    _ask = "result.upper == 1"

    statement: str
    is_supremum: bool
    lower: Fraction | None
    upper: Fraction | None
    witness: Arguments | None
    growing: tuple[tuple[Fraction, Arguments], ...]
    """Where there seems to be no bound, ever more extreme values with their witnesses."""
    reason: str
    """Why an end is missing."""
    _decisions: dict[str, Decision] = field(repr=False)

    @property
    def unbounded(self) -> bool:
        return bool(self.growing)

    def __repr__(self) -> str:
        return f"Bracket({self.statement}: lower {self.lower}, upper {self.upper})"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "statement": self.statement,
            "lower": None if self.lower is None else str(self.lower),
            "upper": None if self.upper is None else str(self.upper),
            "witness": _encoded(self.witness),
            "unbounded": self.unbounded,
            "growing": [{"value": str(value), "witness": _encoded(witness)} for value, witness in self.growing],
            "reason": self.reason or None,
        }


@dataclass(frozen=True)
class Repair:
    text: str | None
    """The inequality with the best constant that was proved."""
    constant: Fraction | None
    form: str
    """The inequality with c for its constant."""
    bracket: Bracket
    """Of the best possible constant."""

    def to_json(self) -> dict[str, Any]:
        constant = None if self.constant is None else str(self.constant)
        return {"text": self.text, "constant": constant, "form": self.form, "bracket": self.bracket.to_json()}


@dataclass(frozen=True)
class Ruling(NoTruthValue, Displayed):
    statement: str
    formula: str
    """The statement with the definitions that it names, and any hypothesis without which it would be undefined."""
    verdict: Verdict
    scope: Scope
    witness: Arguments | None
    """The counterexample. Against O(...), each variable has a formula in the constant c."""
    _repair: Repair | None = field(repr=False)
    _decisions: dict[str, Decision] = field(repr=False)

    @property
    def repair(self) -> Repair | None:
        unverified("the constant that a search chose")
        return self._repair

    @property
    def constant(self) -> Fraction | None:
        """That with which a statement with O(...) is proved."""
        unverified("the constant that a search chose")
        witness = self._decisions["statement"].witness
        return witness.constant if isinstance(witness, Constants) else None

    @property
    def power(self) -> int | None:
        """That of the logarithm with which it is proved. It is 0 without O_tilde."""
        unverified("the constant that a search chose")
        witness = self._decisions["statement"].witness
        return witness.power if isinstance(witness, Constants) else None

    @cached_property
    def _worked(self) -> list[Exhibit]:
        exhibits = apart(lambda: worked(self._decisions["statement"]))
        return with_formula(exhibits, self.formula) if self.verdict == Verdict.PROVED else exhibits

    @property
    def proof(self) -> list[str] | None:
        """The argument in words, if the statement is proved. The lines of a case are indented under it."""
        unverified("the proof that a search chose")
        lines = proof_in(self._worked) if self.verdict == Verdict.PROVED else None
        return list(lines) if lines else None

    def __repr__(self) -> str:
        return f"Ruling({self.statement}: {self.verdict}; {self.scope.text})"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "statement": self.statement,
            "formula": self.formula,
            "proof": self.proof,
            "verdict": self.verdict,
            "scope": dump(self.scope),
            "witness": _encoded(self.witness),
            "constant": None if self.constant is None else str(self.constant),
            "power": self.power,
            "repair": self.repair and self.repair.to_json(),
        }


def prove(text: str, **options: Unpack[Options]) -> Ruling:
    """Prove or refute a comparison of formulas, such as `variance <= (max - min)**2/4`, for every distribution.

    `range=(low, high)` bounds its values and `atoms` their number. `assume` has hypotheses, `integers` the
    variables that are whole numbers, `load` files of functionals, and `budget` bounds the search.
    """
    question = _Question(_tidied(text), options)
    decision, finding = apart(question.settled)
    if finding.verdict not in (Verdict.PROVED, Verdict.REFUTED):
        unverified("an inequality that is neither proved nor refuted")
    witness = decision.witness.decoded() if isinstance(decision.witness, Counterexample) else None
    repair = apart(question.repair) if witness else None
    witness = dict(decision.witness.arguments) if isinstance(decision.witness, Family) else witness
    decisions = {"statement": decision}
    if repair and repair.text:
        decisions["repair"] = repair.bracket._decisions["bound"]
    statement = question.statement.in_words(question.context)
    own = question.statement.own(question.context)
    return Ruling(
        statement, in_full(question.statement, own, finding), finding.verdict, finding.scope, witness, repair, decisions
    )


def supremum(formula: str, **options: Unpack[Options]) -> Bracket:
    """Bracket the least upper bound of a formula over distributions. The options are those of `prove`."""
    return _extremum(formula, "<=", options)


def infimum(formula: str, **options: Unpack[Options]) -> Bracket:
    """Bracket the greatest lower bound of a formula over distributions. The options are those of `prove`."""
    return _extremum(formula, ">=", options)


def _extremum(formula: str, relation: str, options: Options) -> Bracket:
    if isinstance(term := parse_one(formula := _tidied(formula)), tuple) and term[0] == "compare":
        raise InvalidInput(f"{formula!r} is a comparison. Give a formula, such as 'variance', or use prove.")
    question = _Question(f"{formula} {relation} 0", options)
    if isinstance(question.statement, BigO):
        raise InvalidInput(f"{formula!r} has no one value. Compare it with prove, as in 'f <= O(g)'.")
    found = apart(lambda: question.bracket(formula, relation, (), lambda c: f"{formula} {relation} {c}"))
    if found.lower is None or found.lower != found.upper:
        unverified("a bracket that is not certified exactly")
    return found


class _Question:
    def __init__(self, text: str, options: Options) -> None:
        if unknown := sorted({*options} - Options.__optional_keys__):
            raise InvalidInput(f"there is no option {unknown[0]}. They are {', '.join(Options.__annotations__)}.")
        atoms, given = options.get("atoms"), options.get("assume") or ()
        if atoms is not None and (type(atoms) is not int or atoms < 1):
            raise InvalidInput(f"atoms is {atoms!r}; it must be a whole number from 1. Leave it out for any number.")
        self.budget, self.seed = options.get("budget"), options.get("seed", 0)
        require_budget(self.budget)
        hypotheses = tuple(map(_tidied, [given] if isinstance(given, str) else given))
        _require_distinct_names(text, *hypotheses)
        caller, ends = next(users_frames(), None), options.get("range")
        ends = as_written(ends, caller, "range") if caller else ends
        self.statement = Inequality(text, *_ends(ends), atoms, hypotheses, _names(options.get("integers")))
        self.context = Context(known_functionals(context_of([], as_paths(options.get("load"))).functionals))
        called = {name for each in self.statement.texts for term, _ in parse(each) for name in orders_in(term)}
        ordinary = self.statement
        if called - self.context.functionals.keys():
            self.statement = BigO(**vars(ordinary))
            ordinary = self.statement.with_constant(1, 0, self.context)
        try:
            variables = ordinary.lemma(self.context).strategies
        except UnknownName as error:
            advice = {"e": "For Euler's number, write exp(1)."}.get(
                error.name, "A variable is a letter, as in x or n_1."
            )
            raise InvalidInput(f"{error} {advice}") from None
        if not isinstance(variables.get(LAW), Distributions) and (atoms or options.get("range") is not None):
            raise InvalidInput(
                'the range and the atoms are those of a distribution, and none is named. Write --assume "0 <= x <= 1".'
            )

    def settled(self) -> tuple[Decision, Finding]:
        statement, context = self.statement, self.context
        evidence = list(settle_inequality(statement, context, seed=self.seed, budget=self.budget))
        checked = [(examine(statement, each, context), each) for each in evidence if isinstance(each, Witness)]
        searches = [each for each in evidence if isinstance(each, Searched)]
        finding = conclude([f for f, _ in checked], searches, [each for each in evidence if isinstance(each, GaveUp)])
        best = next((witness for found, witness in checked if found.verdict == finding.verdict), finding)
        return Decision(statement, best, context), finding

    def repair(self) -> Repair | None:
        if not (form := scaling(self.statement.text)):
            return None
        ratio, positive = (f"({form.free})/{form.scaled}", [f"{form.scaled} > 0"]) if form.scaled else (form.free, [])
        found = self.bracket(ratio, form.relation, positive, form.at)
        constant = found.upper if form.relation == "<=" else found.lower
        text = None if constant is None else form.at(constant)
        return Repair(text, constant, form.at("c"), found) if found.witness else None

    def bracket(self, formula: str, relation: str, extra: Sequence[str], bound: Callable[[Fraction], str]) -> Bracket:
        """`bound` states that a constant bounds the formula. The formula's own hypotheses are `extra`."""
        over = replace(self.statement, text=f"{formula} {relation} 0", assume=(*self.statement.assume, *extra))
        name, sign = ("supremum", 1) if relation == "<=" else ("infimum", -1)

        def bounded_by(constant: Fraction) -> Inequality:
            return replace(self.statement, text=bound(constant))

        def refutation(reached: Reached) -> Decision:
            return Decision(
                replace(over, text=f"{formula} {relation[0]} {reached.value}"), reached.witness, self.context
            )

        search = Extremum(over, sign, self.context, self.seed, self.budget)
        best, growing = search.reached()
        decisions = {"witness": refutation(best)} if best else {}
        decisions |= {f"growing.{n}": refutation(each) for n, each in enumerate(growing[:-1], 1)}
        limit, reason = None, "it seems to have no bound" if best else "no case met the hypotheses and gave it a value"
        if best and not growing:
            if isinstance(found := search.bound(best, bounded_by), str):
                reason = f"no bound was proved: {found}"
            else:
                limit, reason, decisions["bound"] = found[0], "", Decision(bounded_by(found[0]), found[1], self.context)
        for role, decision in decisions.items():
            wanted = Verdict.PROVED if role == "bound" else Verdict.REFUTED
            require(decision.finding.verdict == wanted, f"the {role} of the {name} is not certified.")
        provided = f", provided that {' and '.join(over.assume)}" if over.assume else ""
        lower, upper = (best and best.value, limit)[::sign]
        return Bracket(
            f"the {name} of {formula} over {over.lemma(self.context).range()}" + provided,
            relation == "<=",
            lower,
            upper,
            best and best.witness.decoded(),
            tuple((each.value, each.witness.decoded()) for each in growing),
            reason,
            decisions,
        )


def _tidied(text: object) -> str:
    if not isinstance(text, str):
        raise InvalidInput(f"{text!r} is not text. Write a formula in quotes, such as 'variance <= 1/4'.")
    tidy = " ".join(text.translate(_SPELLINGS).split())
    for slip, advice in _SLIPS.items():
        if re.search(slip, tidy):
            raise InvalidInput(f"cannot read {tidy!r}. {advice}")
    return tidy


def _require_distinct_names(*texts: str) -> None:
    """Python's parser reads some different letters as one."""
    spelt: dict[str, str] = {}
    for name in re.findall(r"\w+", " ".join(texts)):
        if (other := spelt.setdefault(unicodedata.normalize("NFKC", name), name)) != name:
            raise InvalidInput(f"{other} and {name} would be read as one name. Use another letter for one of them.")


def _names(given: Any) -> tuple[str, ...]:
    """Each text may list several, with commas."""
    texts = [] if given is None else [given] if isinstance(given, str) else given
    if not isinstance(texts, list | tuple | set) or not all(isinstance(text, str) for text in texts):
        raise InvalidInput(f"integers is {given!r}; it must list the names of variables, such as ['n'].")
    return tuple(sorted({name.strip() for text in texts for name in text.split(",")}))


def _ends(given: Sequence[Any] | None) -> tuple[Fraction | None, Fraction | None]:
    if given is None:
        return None, None
    if isinstance(given, str) or not hasattr(given, "__len__") or len(given) != 2:
        raise InvalidInput(f"the range is {given!r}; it must be two ends, such as (0, 1) or (0, 'inf').")
    low, high = (str(end).translate(_SPELLINGS).strip().lower() for end in given)
    return (
        None if re.fullmatch(r"none|-(inf|infinity|oo|∞)", low) else exact(low),
        None if re.fullmatch(r"none|\+?(inf|infinity|oo|∞)", high) else exact(high),
    )


def _encoded(arguments: Arguments | None) -> dict[str, Any] | None:
    return arguments and {name: x if isinstance(x, str) else encode(x) for name, x in arguments.items()}
