"""`for_all` and `exists`: a user's function with its strategies, and the formula that it reads as."""

import ast
import copy
import inspect
import json
import re
import traceback
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property, partial, update_wrapper
from types import FunctionType
from typing import Any, NoReturn

from verify.kernel.errors import Failed, Inexact, InvalidInput, Undefined, Unmet
from verify.kernel.guard import Guard, exactly
from verify.kernel.terms.term import Term, subterms
from verify.reading.definitions import Asserts, Call, Definitions, explained
from verify.reading.lowering.generators import YIELDED
from verify.reading.masks import require_no_sum_of_truths
from verify.reading.memory import Memory, may_remember
from verify.reading.origins import Origin
from verify.reading.questions import drawn_as
from verify.reading.rewriting import asserted, containers, copied, exact_version, users_line
from verify.reading.source import Source, Unread, definition, is_users, is_users_function, note_maker, own_nodes
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.domains import DOMAINS
from verify.theories.lemmas.lemma import EXACT_BITS, Dependent, Ending, Lemma
from verify.theories.lemmas.predicate import Exists, Formula, Predicate, quantified
from verify.theories.lemmas.spaces import Integers
from verify.theories.lemmas.tree import Dice

AGREEMENTS = 8
"""The seeded cases on which a formula must agree with its function."""
PATIENCE = 20_000
"""The most items that the ranges and loops of such a case may have."""
_OF_OUR_OBJECTS = DOMAINS.keys() - {"rationals", "integers", "levels", "discounts", "grids", "lists", "tuples"}
_OF_OUR_OBJECTS -= {"functions", "vectors", "matrices"}
_OF_OUR_OBJECTS |= {"Distribution", "Distribution.point", "Table", "RandomVariable", "law", "decoded"}
"""The functions that bring distributions, tables and their like into a formula."""


def for_all(*unnamed: NoReturn, **strategies: Any) -> Callable[[Callable[..., object]], "Written"]:
    """State that the function is true for all arguments of these kinds. Put `@claim` above it.

    A strategy may depend on earlier arguments: `y=lambda x: rationals(x, 10)`.
    """
    _refuse_unnamed("for_all", unnamed)
    return lambda function: Written(function, strategies)


def exists(*unnamed: NoReturn, **strategies: Any) -> Callable[[Callable[..., object]], "Written"]:
    """State that the function is true for some arguments of these kinds. It is used like `for_all`."""
    _refuse_unnamed("exists", unnamed)
    return lambda function: Written(function, strategies, negated=True)


class Written:
    """A lemma as its author wrote it."""

    def __init__(self, function: Callable[..., Any], strategies: Mapping[str, Any], negated: bool = False) -> None:
        if not callable(function):
            raise InvalidInput("write @claim(...) first, then @for_all(...) or @exists(...), and then the function.")
        update_wrapper(self, function)  # type: ignore[arg-type]
        self.function, self.strategies, self.negated = function, strategies, negated
        self.name: str = getattr(function, "__name__", "lemma")
        try:
            inspect.signature(function).bind(**strategies)
        except TypeError as error:
            raise InvalidInput(f"the strategies do not match the arguments of {self.name}: {error}.") from None
        for name, strategy in strategies.items():
            if not callable(strategy) and not hasattr(strategy, "map"):
                raise InvalidInput(f"{name}={strategy!r} is not a strategy. Take one from verify.strategies.")
        home = function if isinstance(function, FunctionType) else lambda: None
        self.source = Source.of(home.__code__.co_filename, home.__globals__, anew=True)
        note_maker(function)
        self.code = Code(self)
        self.cited: dict[str, Any] = {}
        """The claims that it used when it was last read, by their ids."""
        self.last_read: Formula | None = None
        self._as_cited: Formula | None = None
        self._is_being_read = False

    def check(self, **_: object) -> NoReturn:
        raise InvalidInput('only a claim can be checked. Write @claim(expect="proved") above @for_all or @exists.')

    def statement(self, claim: str) -> Predicate:
        """It is read anew each time, since the values that it names may have changed."""
        return (Exists if self.negated else Predicate)(claim, self.formula())

    def formula(self, restate: Callable[[Formula], Formula] | None = None) -> Formula | None:
        """None if it cannot be read, and then `code.obstacle` says why. `restate` may change the domains."""
        self._is_being_read = True
        try:
            formula = self._read()
            formula = restate(formula) if restate else formula
            self._require_agreement(formula.lemma(self.negated))
        except Unread as reason:
            self.code.obstacle = str(reason)
            self.code.memory = Memory(self.function) if self.code.may_remember else None
            return None
        finally:
            self._is_being_read = False
        self.last_read = formula
        return formula

    def citable(self, claim: str, anew: bool) -> Formula:
        """Its formula, for a lemma that uses it."""
        if self._is_being_read:
            raise InvalidInput(f"the citations go in a circle, back to {claim}.")
        if self.negated:
            raise InvalidInput(f"{claim} says that something exists, and only a `for_all` lemma can be cited.")
        if anew or not self._as_cited:
            self._as_cited = self.formula()
        if not self._as_cited:
            raise InvalidInput(f"{claim} cannot be cited, since {self.code.obstacle}.")
        return self._as_cited

    def numbered(self) -> tuple[Formula, Asserts]:
        """Its formula with a number on each `assert`, and where those are written. No certificate holds this."""
        asserts: Asserts = {}
        return self._read_with(_has_arrays(self._read_with(has_arrays=False)), asserts), asserts

    def lemma(self, formula: Formula | None) -> Lemma:
        return Read(formula, self.code) if formula else self.code

    def read(self) -> Lemma:
        return self.lemma(self.formula())

    def in_words(self) -> str:
        """For a lemma without a formula: its domains, and its code."""
        code = self.text[self.text.find("def ") :] if isinstance(self.node, ast.FunctionDef) else self.text
        return quantified(self.code, f"this code gives True:\n{code}")

    @cached_property
    def text(self) -> str:
        """Its source, from `@for_all` on. The docstring and the `@claim` line are shown elsewhere."""
        if (node := self.node) is None:
            return self.name
        if isinstance(node, ast.FunctionDef):
            node = copy.copy(node)
            node.body, node.decorator_list = node.body[ast.get_docstring(node) is not None :], node.decorator_list[-1:]
        return ast.unparse(node)

    @cached_property
    def node(self) -> ast.FunctionDef | ast.Lambda | None:
        try:
            return definition(self.function)[1] if isinstance(self.function, FunctionType) else None
        except Unread:
            return None

    def has(self, kind: type) -> bool:
        """Whether it has an `assert`, or a `return` of a value."""
        inside = (part for each in getattr(self.node, "body", ()) for part in own_nodes(each))
        return any(isinstance(part, kind) and getattr(part, "value", True) for part in inside)

    def _read(self) -> Formula:
        """The rules for changes in place are stricter where there are arrays."""
        formula = self._read_with(has_arrays=False)
        return self._read_with(has_arrays=True) if _has_arrays(formula) else formula

    def _read_with(self, has_arrays: bool, asserts: Asserts | None = None, records: tuple[type, ...] = ()) -> Formula:
        definitions = Definitions([*self.strategies, *inspect.signature(self.function).parameters], has_arrays, asserts)
        try:
            with explained("a record"):
                for kind in records:
                    definitions.learn(kind)
            variables = tuple((name, self._domain(name, definitions)) for name in self.strategies)
            body = self._body(definitions)
            self.cited = {name: claim for name, (claim, _) in definitions.cited.items()}
            cited = tuple((name, formula) for name, (_, formula) in definitions.cited.items())
            formula = Formula(variables, body, tuple(definitions.terms.items()), cited)
        except Unread:
            if not definitions.met_late or definitions.met_late in records:
                raise
            return self._read_with(has_arrays, asserts, (*records, definitions.met_late))
        except (InvalidInput, RecursionError) as error:
            raise Unread(f"its formula is refused: {str(error).rstrip('.')}") from None
        if has_arrays:
            require_no_sum_of_truths(formula)
        if definitions.clash and _OF_OUR_OBJECTS & {*formula.printer.functions}:
            raise Unread(definitions.clash)
        if definitions.early and _concludes_in_a_call(formula):
            raise Unread(definitions.early)
        return formula

    def _domain(self, name: str, definitions: Definitions) -> Term:
        strategy = self.strategies[name]
        if is_users_function(strategy):
            return definitions.function(strategy)
        if not isinstance(getattr(strategy, "call", None), Call):
            raise Unread(f"the strategy of {name} cannot say what it admits")
        return definitions.constant(strategy, Origin(self.source), f"the strategy of {name}")

    def _body(self, definitions: Definitions) -> Term:
        if not isinstance(self.function, FunctionType):
            function = definitions.constant(self.function, Origin(self.source), self.name)
            return "apply", function, *(("=", name, name) for name in self.strategies)
        is_test = isinstance(self.node, ast.FunctionDef) and not self.has(ast.Return)
        _, parameters, body = definitions.function(self.function, otherwise=is_test or None, owned=self.strategies)
        parts = (part for term in (body, *definitions.terms.values()) for part in subterms(term))
        if is_test and not any(type(part) is tuple and part[0] in ("assert", "use") for part in parts):
            raise Unread(f"{self.name} neither returns nor asserts anything")
        for form, name, *default in (each for each in parameters if type(each) is tuple):
            if name not in self.strategies:
                body = "let", name, ("tuple",) if form == "unpack" else default[0], body
        return body

    def _require_agreement(self, lemma: Lemma) -> None:
        for seed in range(AGREEMENTS):
            try:
                with exactly(Guard()):
                    arguments = lemma.build(Dice(seed, 3))
            except (Unmet, ArithmeticError, InvalidInput):
                continue
            if (read := _ending(lemma, arguments)) != Ending.UNDECIDED and read != _ending(self.code, arguments):
                raise Unread(f"its formula and its code disagree at {_listed(arguments)}")


class Code(Lemma):
    """The function itself, run with exact arithmetic."""

    def __init__(self, written: Written) -> None:
        strategies = {name: _dependent(s) if callable(s) else s for name, s in written.strategies.items()}
        super().__init__(
            lambda **arguments: self._answer(arguments), strategies, written.negated, "it has not been read"
        )
        self.name, self.written, self._drawn = written.name, written, set[str]()
        self.memory: Memory | None = None
        """As it was before the cases, if it may remember them."""

    @property
    def exact_function(self) -> Any:
        return exact_version(self.written.function)

    @cached_property
    def may_remember(self) -> bool:
        return may_remember(self.written.function)

    def at(self, arguments: Mapping[str, Any], guard: Guard | None = None) -> tuple[Ending, str]:
        """A case is false only if it is so as the first."""
        ending, reason = super().at(arguments, guard)
        if ending == Ending.FALSE and self.memory:
            with self.memory.put_back() as has_changed:
                if has_changed and super().at(arguments)[0] != Ending.FALSE:
                    return Ending.UNDECIDED, "it is false only by what it keeps from earlier cases"
        return ending, reason

    def watched(self, name: str, earlier: Mapping[str, Any]) -> Any:
        """The strategy for a search to draw from. One without a space admits only what it is seen to draw."""

        def seen(value: object) -> object:
            self._drawn.add(self._key(name, {**earlier, name: value}))
            return value

        strategy = self.strategy(name, earlier)
        return strategy if self.space(name, earlier) else strategy.map(seen)

    def vouches_for(self, name: str, arguments: Mapping[str, Any]) -> bool:
        return super().vouches_for(name, arguments) or self._key(name, arguments) in self._drawn

    def failing_lines(self, arguments: Mapping[str, Any]) -> set[int]:
        """The lines of its file that are under way when an `assert` fails."""
        try:
            with exactly(Guard(max_bits=EXACT_BITS)):
                self._answer(arguments)
        except Failed as failure:
            frames = traceback.extract_tb((failure.__context__ or failure).__traceback__)
            return {frame.lineno or 0 for frame in frames if frame.filename == self.written.source.file}
        return set()

    def _key(self, name: str, arguments: Mapping[str, Any]) -> str:
        return json.dumps([name, *(encode(arguments[each]) for each in (name, *self.needs.get(name, ())))])

    def _answer(self, arguments: Mapping[str, Any]) -> Any:
        asserted.set(False)
        seen, drawn = containers.set({}), drawn_as.set(partial(self._drawn_as, arguments))
        try:
            answer = self.exact_function(**{name: copied(value) for name, value in arguments.items()})
        except Exception as error:
            raise self._understood(error)  # noqa: B904
        finally:
            containers.reset(seen)
            drawn_as.reset(drawn)
        if (
            answer is None
            and not self.written.has(ast.Return)
            and (asserted.get() or self.written.has(ast.Assert) or self.written.cited)
        ):
            return True
        return answer.item() if type(answer).__module__ == "numpy" and answer.shape == () else answer

    def _drawn_as(self, arguments: Mapping[str, Any], value: object) -> type | None:
        spaces = [self.space(name, arguments) for name, given in arguments.items() if given is value]
        return None if not spaces else int if all(isinstance(x, Integers) for x in spaces) else Fraction

    def _understood(self, error: Exception) -> Exception:
        place, line = users_line(error)
        if isinstance(error, AssertionError) and re.search(r"\b(assert|raise)\b", line):
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            return Failed() if is_users(frame.f_code.co_filename) else error  # a library's own is no conclusion
        if type(error).__name__ == "UnsatisfiedAssumption":  # Hypothesis's own `assume`
            return Unmet("an `assume` fails")
        if isinstance(error, ZeroDivisionError):
            error = error if isinstance(error, Undefined) else Undefined("division by zero")
            error.args, error.calls = (f"{error} in `{line}`",), ()
        elif isinstance(error, Inexact) and place not in str(error):
            error.args = (f"`{line}`, at {place}: {error}",)
        return error


class Read(Lemma):
    """The formula, for a search. Its function explains an error, and must confirm a counterexample."""

    def __init__(self, formula: Formula, code: Code) -> None:
        lemma = formula.lemma(code.negated)
        super().__init__(lemma.function, lemma.strategies, code.negated)
        self.name, self.code, self.formula = code.name, code, formula.expanded()
        self._is_whole = formula == code.written.last_read
        """Whether it stands for all of the code, and not for one of its steps."""

    def at(self, arguments: Mapping[str, Any], guard: Guard | None = None) -> tuple[Ending, str]:
        try:
            return super().at(arguments, guard)
        except InvalidInput:
            self.code.at(arguments)  # its traceback has the user's line
            raise

    def objection(self, arguments: Mapping[str, Any]) -> str:
        """Why its code is not true where the formula is. The seeded cases may all have missed a rare hypothesis."""
        try:
            is_false = self._is_whole and self.code.at(arguments, Guard(max_items=PATIENCE))[0] == Ending.FALSE
        except InvalidInput as error:
            return f"its code fails at {_listed(arguments)}: {str(error).rstrip('.')}"
        return f"its formula and its code disagree at {_listed(arguments)}" if is_false else ""

    def confirm(self, arguments: Mapping[str, Any]) -> None:
        if self.code.at(arguments)[0] != Ending.FALSE:
            raise InvalidInput(f"the formula and the code of {self.name} disagree at {_listed(arguments)}.")


def _has_arrays(formula: Formula) -> bool:
    names = (name for name in formula.printer.functions if isinstance(name, str))
    return any(name.startswith("np.") or name in ("vectors", "matrices") for name in names)


def _concludes_in_a_call(formula: Formula) -> bool:
    """Whether it cites a lemma, or has a helper that asserts and is no generator."""
    parts = [x for term in (formula.body, *dict(formula.definitions).values()) for x in subterms(term)]
    helpers = ([*subterms(x)] for x in parts if type(x) is tuple and x[0] == "lambda")
    inside = (x for helper in helpers if YIELDED not in helper for x in helper)
    return bool(formula.cited) or any(type(x) is tuple and x[0] == "assert" for x in inside)


def _dependent(function: Callable[..., Any]) -> Dependent:
    try:
        node = definition(function)[1] if isinstance(function, FunctionType) else None
    except Unread:
        node = None
    needs = tuple(inspect.signature(function).parameters)
    written = ast.unparse(node.body) if isinstance(node, ast.Lambda) else f"{function.__name__}({', '.join(needs)})"
    return Dependent(needs, lambda *given: exact_version(function)(*given), f"every value in {written}")


def _ending(lemma: Lemma, arguments: Mapping[str, Any]) -> Ending | None:
    try:
        return lemma.at(arguments, Guard(max_items=PATIENCE))[0]
    except InvalidInput:
        return None


def _listed(arguments: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in arguments.items())


def _refuse_unnamed(decorator: str, unnamed: tuple[object, ...]) -> None:
    if unnamed:
        raise InvalidInput(f"name each argument with its strategy, as in @{decorator}(p=distributions(), t=levels()).")
