"""A term as text. Expressions are written as in Python, and definitions and hypotheses in words."""

import re
from collections.abc import Iterable

from verify.kernel.errors import InvalidInput, Undefined
from verify.kernel.exact import exact
from verify.kernel.terms.arithmetic import COMPARISONS
from verify.kernel.terms.term import Term, subterms

WORDS, CHOICE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)
"""How tightly each kind of expression binds."""
_INFIX = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "//": PRODUCT, "%": PRODUCT, "@": PRODUCT}
_NAME = re.compile(r"[^\W\d][\w.]*'*")


def printed(term: Term, level: int = WORDS) -> str:
    """It is bracketed if it binds less tightly than `level`. Data that is no term is refused.

    >>> printed(("assume", ("compare", "x", ">", 0), ("compare", ("/", 1, ("+", "x", 1)), "<", 1)))
    'if x > 0, then 1/(x + 1) < 1'
    """
    return Printer([term]).text(term, level)


class Printer:
    def __init__(self, terms: Iterable[Term]) -> None:
        calls = (part for term in terms for part in subterms(term) if type(part) is tuple)
        self.functions = {call[1] if call[0] == "function" else call[0] for call in calls}

    def name(self, name: object) -> str:
        """A user's name gets a prime if one of our functions in the same formula has it too."""
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise InvalidInput(f"{name!s:.40} is not a name.")
        return f"{name}'" if name.rstrip("'") in self.functions else name

    def text(self, term: Term, level: int = CHOICE) -> str:
        text, own = self._written(term)
        return text if own >= level else f"({text})"

    def definition(self, pattern: Term, value: Term) -> str:
        match value[1] if type(value) is tuple and value[:-1] == ("functional",) else value:
            case ("lambda", tuple(parameters), body) if isinstance(pattern, str):
                return f"{self.name(pattern)}({self._parameters(parameters)}) = {self.text(body)}"
        return f"{self.pattern(pattern)} = {self.text(value)}"

    def pattern(self, term: Term) -> str:
        for part in subterms(term):
            if type(part) is not str and (type(part) is not tuple or part[0] not in ("tuple", "unpack")):
                raise InvalidInput(f"{term!s:.60} is not a pattern.")
        return self.text(term)

    def _parameters(self, terms: tuple[Term, ...]) -> str:
        for term in terms:
            self.name(term[1] if type(term) is tuple and term[0] in ("=", "unpack") else term)
        return self._listed(terms)

    def _listed(self, terms: Iterable[Term]) -> str:
        return ", ".join(map(self.text, terms))

    def _index(self, term: Term) -> str:
        if type(term) is not tuple or term[0] != "slice" or len(term) < 3:
            return self.text(term)
        written = ":".join("" if end is None else self.text(end, OR) for end in term[1:])
        return written.removesuffix(":" * (len(term) == 4))

    def _clause(self, clause: Term) -> str:
        match clause:
            case ("for", pattern, items):
                return f"for {self.pattern(pattern)} in {self.text(items, OR)}"
            case ("if", test):
                return f"if {self.text(test, OR)}"
        raise InvalidInput("a comprehension has a clause that is neither `for` nor `if`.")

    def _written(self, term: Term) -> tuple[str, int]:
        text = self.text
        match term:
            case str():
                return self.name(term), ATOM
            case int() | None:
                return str(term), SIGN if term and term < 0 else ATOM
            case ("number", str(digits)):
                return digits, SIGN - ("/" in digits) if exact(digits) < 0 or "/" in digits else ATOM
            case ("text", str(content)):
                return repr(content), ATOM
            case ("function", str(name)):
                return (name if _NAME.fullmatch(name) else repr(name)), ATOM
            case ("+" | "-" | "*" | "/" | "//" | "%" | "@" as symbol, left, right):
                own, gap = _INFIX[symbol], "" if symbol in ("*", "/") else " "
                return f"{text(left, own)}{gap}{symbol}{gap}{text(right, own + 1)}", own
            case ("**", base, exponent):
                return f"{text(base, ATOM)}**{text(exponent, POWER)}", POWER
            case ("negative", inner):
                return f"-{text(inner, POWER)}", SIGN
            case ("not", inner):
                return f"not {text(inner, NOT)}", NOT
            case ("compare", *chain) if len(chain) % 2 and chain[1:] and {*chain[1::2]} <= {*COMPARISONS}:
                return " ".join(part if n % 2 else text(part, SUM) for n, part in enumerate(chain)), COMPARISON
            case ("and" | "or" as word, *parts) if parts:
                own = AND if word == "and" else OR
                return f" {word} ".join(text(part, own + 1) for part in parts), own
            case ("if", test, yes, no):
                return f"{text(yes, OR)} if {text(test, OR)} else {text(no)}", CHOICE
            case ("let", "_'", ("use", *_) as citation, body):
                return f"{text(citation)}; {text(body, WORDS)}", WORDS
            case ("let", pattern, value, body):
                return f"let {self.definition(pattern, value)}; {text(body, WORDS)}", WORDS
            case ("where", body, *definitions):
                return "; where ".join([text(body), *(self.definition(*each) for each in definitions)]), WORDS
            case ("assume", test, body):
                return f"if {text(test)}, then {text(body, WORDS)}", WORDS
            case ("assert", test, body):
                return (text(test) if body is True else f"{text(test)}, and {text(body, WORDS)}"), WORDS
            case ("lambda", tuple(parameters), body):
                return f"lambda {self._parameters(parameters)}: {text(body)}", CHOICE
            case ("apply", ("attribute", law, ("text", "expect")), ("lambda", (str(z),), body)):
                return f"E[{text(body)} for {self.name(z)} ~ {text(law, ATOM)}]", ATOM
            case ("apply", function, *arguments):
                return f"{text(function, ATOM)}({self._listed(arguments)})", ATOM
            case ("each", element, ("for", _, _), *_):
                return " ".join([text(element), *map(self._clause, term[2:])]), WORDS
            case ("fold", pattern, start, target, items, step):
                loop = f"for {self.pattern(target)} in {text(items)}, {self.pattern(pattern)} becomes {text(step)}"
                return f"{text(pattern)} from {text(start)}: {loop}", WORDS
            case ("unpack", items):
                return f"*{text(items, ATOM)}", CHOICE
            case ("=", str(name), value) if name.isidentifier():
                return f"{name}={text(value)}", CHOICE
        return self._call(term), ATOM

    def _call(self, term: Term) -> str:
        match term:
            case ("tuple", *entries):
                return f"({self._listed(entries)}{',' * (len(entries) == 1)})"
            case ("list", *entries):
                return f"[{self._listed(entries)}]"
            case ("dict", ("list", *pairs)) if all(type(x) is tuple and x[:-2] == ("tuple",) for x in pairs):
                return "{" + ", ".join(f"{self.text(key)}: {self.text(value)}" for _, key, value in pairs) + "}"
            case ("to_list", ("each", *_) as entries):
                return f"[{self.text(entries, WORDS)}]"
            case ("item", container, ("tuple", first, second)):
                return f"{self.text(container, ATOM)}[{self._index(first)}, {self._index(second)}]"
            case ("item", container, key):
                return f"{self.text(container, ATOM)}[{self._index(key)}]"
            case ("attribute", value, ("text", str(name))) if name.isidentifier():
                return f"{self.text(value, ATOM)}.{name}"
            case ("unshared", value) | ("unshared", value, True):
                return self.text(value, ATOM)
            case ("E", body):
                return f"E[{self.text(body)}]"
            case ("each" | "lambda", *_):  # in another shape than theirs, `subterms` could miss a name that they read
                pass
            case (str(name), ("each", *_) as entries) if _NAME.fullmatch(name):
                return f"{name}({self.text(entries, WORDS)})"
            case (str(name), *arguments) if _NAME.fullmatch(name):
                return f"{name}({self._listed(arguments)})"
        raise InvalidInput(f"{term!s:.60} is not a term.")


def condition(error: Undefined) -> str:
    """What must hold for the first of its calls to be defined. Each is inside the next."""
    words, shown = _condition([_short(call) for call in error.calls], str(error))
    reassigned = [name for name in error.reassigned if name in subterms(shown)]
    return f"{words} for the reassigned {', '.join(reassigned)}" if reassigned else words


def _condition(calls: list[Term], cause: str) -> tuple[str, Term]:
    """With the term in it whose names are those of the outermost call."""
    match calls[0]:
        case ("/" | "//" | "%", _, value):
            relation = "!="
        case ("**", value, ("negative", int())):
            relation = "!="
        case ("sqrt", value) | ("log", value):
            relation = ">=" if calls[0][0] == "sqrt" else ">"
        case ("np.linalg.inv" | "np.linalg.solve", matrix, *_):
            value, relation = ("np.linalg.det", matrix), "!="
        case ("max" | "min", items) if cause.endswith("of nothing") and not _names_a_function(items):
            value, relation = ("len", items), ">"
        case _:
            return f"{printed(calls[-1], ATOM)} is defined", calls[-1]
    left, right = value[1:] if type(value) is tuple and value[0] == "-" else (value, 0)
    words = printed(("compare", left, relation, right))
    return (f"{words} in {printed(calls[-1], ATOM)}", calls[-1]) if calls[1:] else (words, value)


def _short(call: Term) -> Term:
    """A citation holds the whole of its lemma."""
    match call:
        case ("apply", ("where", *_), *arguments):
            return "use", "lemma", *arguments
    return call


def _names_a_function(term: Term) -> bool:
    """As `map(max, rows)` does. That function may be what is undefined, and no call of it is written."""
    return any(type(part) is tuple and part[0] == "function" for part in subterms(term))
