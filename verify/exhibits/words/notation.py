"""A proof's polynomials in the user's own names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count
from textwrap import shorten

from verify.exhibits.model import INDENT
from verify.exhibits.words.sums import summand
from verify.kernel.formula import parse_one
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import BOUND, RING, SYMBOLS, Polynomial

WIDTH = 200
"""A longer formula is cut. The certificate has it in full."""
LONGEST_NAME = 48
MOST_FACTORED = 60

_SYMBOL = re.compile(r"\bx(\d+)\b")
_EXPECTATION = re.compile(r"E\[(?:z\^(\d+)(?:\*\((.+)\))?|(z == .+)) for z ~ ([\w.]+)\]")
_PART = re.compile(r"\b(value|gap|mass|length|part|law|choice|function) (\d+) of (\w+)")
_LENGTH = re.compile(r"^length 1 of (.+)")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_POINTS = {
    r"a point between (.+)": ("ξ", r" is a point between \1"),
    r"a step from (.+)": ("k", r"\n\1"),
    r"the first step that ends all\((.+)\), of .+": ("i", r" is the first place at which \1 fails"),
    r"the first step that ends (.+), of .+": ("i", r" is the first step that ends \1"),
    r"where (.+) is, of .+": ("j", r" attains \1"),
    r"len\(.+": ("n", r" is \g<0>"),
    r"number of states \d+ of (.+)": ("n", r" is the number of states of \1"),
    r"number of actions \d+ of (.+)": ("m", r" is the number of actions of \1"),
}
"""The letters of some kinds of symbol, and what the legend says of them."""
_INDICES = ("l", "h", "q", "w")
"""For the terms of a sum. No letter is one of these."""
_VARIANCE = "E[Z]^2;Z^2;- 2*E[Z]*Z"
_LOOP = re.compile(r"(\w+|\([\w, ]+\)) from .+?: for .+? in (.+?), \1 becomes ")
_MIRRORED = str.maketrans("<>", "><")


class Notation:
    """A symbol is written as what it stands for. If that is long, or is in words, it gets a letter."""

    def __init__(self, taken: Iterable[str], paths: Iterable[ProofPath] = ()) -> None:
        self.own = set(taken)
        self.taken = {*self.own}
        self._letters: dict[str, tuple[str, str]] = {}
        """By the sentence that explains it, each letter, with the one that it would have liked."""
        self._names: dict[tuple[ProofPath, int], str] = {}
        self._summands: dict[tuple[ProofPath, object], tuple[Quotient | None, str]] = {}
        self._shared: set[str] = set()
        """The words that more than one loop has."""
        for path in set(paths):
            loops = {(path.meanings[n][0], each.function) for n, each in path.applications.items() if each.loop}
            self._shared |= {words for words, n in Counter(words for words, _ in loops).items() if n > 1}

    def unused(self, letter: str) -> str:
        return next(name for n in chain([""], count(2)) if (name := f"{letter}{n}") not in self.taken)

    def symbol(self, number: int, path: ProofPath) -> str:
        if (path, number) not in self._names:
            self._names[path, number] = self._name(number, path)
        return self._names[path, number]

    def _name(self, number: int, path: ProofPath) -> str:
        if number < BOUND:
            return self.unused("z")
        words, parts = path.meanings[number]
        written = [self.quotient(part, path) for part in parts]
        if number in path.applications and path.applications[number].loop:
            total = self._total(number, path) if self._is_total(number, path) else ""
            return total or f"{self.state(number, path)}({written[0]})"
        meaning = words.format(*written) if words != "{}" else f"({written[0]})"
        meaning = _LENGTH.sub(r"len(\1)", meaning)
        meaning = _expectation(_PART.sub(_part, meaning))
        keys = [part.key for part in parts]
        earlier = sum(w == words and [p.key for p in given] == keys for w, given in path.meanings[:number])
        if words in _INDICES and words not in self.taken:
            return words
        for pattern, (letter, sentence) in _POINTS.items():
            if found := re.fullmatch(pattern, meaning):
                return self._letter(found.expand(sentence) + f" (no. {earlier + 1})" * bool(earlier), letter)
        if " " not in outside_brackets(meaning) and len(meaning) <= LONGEST_NAME and not earlier:
            return meaning
        return self._letter(f" is {meaning}" + f" (no. {earlier + 1})" * bool(earlier), "u")

    def has_total(self, symbols: Iterable[int], path: ProofPath) -> bool:
        """Whether one of them is, or depends on, a sum over the whole of a list or a law."""
        return any(self._is_total(n, path) or self.has_total(_inside(n, path), path) for n in symbols)

    def has_entry(self, symbols: Iterable[int], path: ProofPath) -> bool:
        known = path.applications
        return any(not known[n].loop if n in known else self.has_entry(_inside(n, path), path) for n in symbols)

    def _is_total(self, number: int, path: ProofPath) -> bool:
        own, words = path.applications.get(number), path.meanings[number][0]
        if not (
            own and own.loop and words.startswith("sum(") and (length := _SYMBOL.fullmatch(str(own.arguments[0].raw)))
        ):
            return False
        return path.meanings[int(length[1])][0].startswith(("length ", "number of "))

    def _total(self, number: int, path: ProofPath) -> str:
        """As in sum(a) or E[exp(Z)], where that is short and clear."""
        words = path.meanings[number][0].removesuffix(" after {}")
        if re.fullmatch(r"sum\([\w.]+\)", words) and f"{words} after {{}}" not in self._shared:
            return words
        term, index = self._summand(number, path)
        for n in symbols_of(term.raw) if term is not None else ():
            law, is_weight, _ = self.symbol(n, path).rpartition(f".weights[{index}]")
            has_values = any(own == path.meanings[n][0].replace(".weights", "") for own, _ in path.meanings)
            if term is not None and is_weight and has_values and not term.raw % SYMBOLS[n]:
                integrand = self.quotient(Quotient(path, term.raw / SYMBOLS[n], term.below), path)
                integrand = integrand.replace(f"{law}[{index}]", law)
                if sorted(re.split(" [+] | (?=- )", integrand)) == sorted(_VARIANCE.replace("Z", law).split(";")):
                    return f"Var[{law}]"
                return f"E[{integrand}]" * (len(integrand) <= LONGEST_NAME and f"[{index}]" not in integrand)
        return ""

    def _summand(self, number: int, path: ProofPath) -> tuple[Quotient | None, str]:
        """With the name of its index. It is None where the user's own words for the sum will do."""
        words, key = path.meanings[number][0], (path, path.applications[number].function)
        if not words.startswith("sum(") or (words not in self._shared and "an expectation under" not in words):
            return None, ""
        if key not in self._summands:
            free = [name for name in _INDICES if name not in self.taken]
            index = free[min(words.count("·"), len(free) - 1)] if free else ""
            self._summands[key] = summand(number, path, index) if index else None, index
        return self._summands[key]

    def state(self, number: int, path: ProofPath) -> str:
        """The name of a loop's state, as a function of the number of steps."""
        own, (words, _) = path.applications[number], path.meanings[number]
        (term, index), N = self._summand(number, path), self.unused("N")
        if term is not None:
            return self._letter(f"({N}) is the sum of {cut(self.quotient(term, path))} over {index} < {N}", "S")
        alike = [each.function for n, each in path.applications.items() if path.meanings[n][0] == words]
        rank = list(dict.fromkeys(alike)).index(own.function)
        whole, tag = words.format("").removesuffix(" after "), f" (no. {rank + 1})" * bool(rank)
        if whole.startswith("sum("):
            return self._letter(f"({N}) is {cut(whole)} up to {N} terms{tag}", "S")
        if (loop := _LOOP.match(whole)) and len(own.place) == ("," in loop[1]):
            name = re.findall(r"\w+", loop[1])[sum(own.place)]
            sentence = f"({N}) is {name} after {N} steps of the loop over {loop[2]}{tag}\n{whole}"
            return self._letter(sentence, name, is_own=True)
        return self._letter(f"({N}) is {cut(whole)} after {N} steps{tag}\n{whole}", "S")

    def measure(self, number: int, path: ProofPath) -> str:
        moments = cut(", ".join(self.expanded(each, path) for each in path.measures[number]))
        return self._letter(f" is a non-negative measure in {self.symbol(0, path)} with the moments {moments}", "μ")

    def function(self, body: str, variable: str) -> str:
        return self._letter(f"({variable}) = {body}", "f")

    def _letter(self, sentence: str, letter: str, is_own: bool = False) -> str:
        """Only the first line of the sentence is shown. A loop's variable may keep its own name."""
        if sentence not in self._letters:
            is_kept = is_own and all(letter != given for given, _ in self._letters.values())
            self._letters[sentence] = (letter, "") if is_kept else (self.unused(letter), letter)
            self.taken.add(self._letters[sentence][0])
        return self._letters[sentence][0]

    def with_legend(self, text: str) -> list[str]:
        """The lines of the text, after what its letters stand for. Those are numbered anew, without gaps."""
        used: list[tuple[str, str, str]] = []
        everything = text
        for sentence, (letter, wanted) in reversed(self._letters.items()):
            if re.search(_standing_alone([letter]), everything):
                used.insert(0, (letter, wanted, shown := sentence.partition("\n")[0]))
                everything += f" {shown}"
        used.sort(key=lambda each: next(re.finditer(_standing_alone(each[:1]), everything)).start())
        said = [letter + shown for letter, _, shown in used if shown]
        if re.search(r"\w\.gap\d", everything):
            said.append("each gap leads from one value to the next, in increasing order")
        legend = [f"Here {'; '.join(said)}."] * bool(said)
        if sum(map(len, said)) > 2 * WIDTH:
            legend = ["Notation:", *(f"{INDENT}{each}." for each in said)]
        text, anew = (
            "\n".join([*legend, text]),
            Notation(self.own | {letter for letter, wanted, _ in used if not wanted}),
        )
        renamed = {letter: anew._letter(letter, wanted) for letter, wanted, _ in used if wanted}
        return (re.sub(_standing_alone(renamed), lambda found: renamed[found[0]], text) if renamed else text).split(
            "\n"
        )

    def named(self, text: str, path: ProofPath) -> str:
        return _SYMBOL.sub(lambda found: self.symbol(int(found[1]), path), text)

    def arguments(self, call: str, path: ProofPath, variable: str) -> list[str]:
        """Those of a rule. The variable of a function among them is _1, and `at` moves a symbol to other indices."""
        texts: list[str] = []

        def held(term: Term) -> Term:
            """The printer takes only names, so a name holds the place of each text."""
            match term:
                case ("at", str(symbol), *indices) if (n := int(symbol[1:])) in path.applications:
                    words, given = path.meanings[n]
                    if [*map(written, indices)] == [self.quotient(each, path) for each in given]:
                        return held(symbol)
                    words = f"{self.state(n, path)}({{}})" if path.applications[n].loop else words
                    texts.append(_PART.sub(_part, words.format(*map(written, indices), *["·"] * len(given))))
                case (str(head), *parts):
                    return (head, *map(held, parts))
                case str() if _SYMBOL.fullmatch(term):
                    texts.append(self.symbol(int(term[1:]), path))
                case str() if re.fullmatch(r"_\d+", term):
                    texts.append(variable + "'" * (int(term[1:]) - 1))
                case _:
                    return term
            return f"x{len(texts) - 1}"

        def written(term: Term) -> str:
            return _SYMBOL.sub(lambda found: texts[int(found[1])], printed(held(term))).replace("**", "^")

        parsed = parse_one(call)
        assert isinstance(parsed, tuple)
        return [cut(written(each)) for each in parsed[1:]]

    def quotient(self, x: Quotient, path: ProofPath) -> str:
        if x.below.is_one():
            return self.expanded(x.raw, path)
        below = self.expanded(x.below, path)
        is_product = len(x.below) > 1 or "*" in str(x.below)
        return f"{self.factor(x.raw, path)}/{f'({below})' if is_product else below}"

    def expanded(self, polynomial: Polynomial, path: ProofPath) -> str:
        above, below = _sides(polynomial)
        text = f"{above}{str(-below).replace('-', ' - ', 1)}" if above and below else str(polynomial)
        return self.named(text, path)

    def factor(self, polynomial: Polynomial, path: ProofPath) -> str:
        text = self.expanded(polynomial, path)
        return text if len(polynomial) == 1 else f"({text})"

    def square(self, polynomial: Polynomial, path: ProofPath) -> str:
        return self.factor(polynomial**2, path) if len(polynomial) == 1 else f"{self.factor(polynomial, path)}^2"

    def factored(self, polynomial: Polynomial, path: ProofPath) -> str:
        if not _splits(polynomial):
            return cut(self.expanded(polynomial, path))
        content, parts = polynomial.factor()
        parts.sort(key=lambda part: len(part[0]))
        written = "*".join(self.factor(part, path) + f"^{power}" * (power > 1) for part, power in parts)
        return cut({"1": "", "-1": "-"}.get(str(content), f"{content}*") + written)

    def comparison(self, polynomial: Polynomial, relation: str, path: ProofPath, is_factored: bool = True) -> str:
        """It is not scaled, so that an identity's multipliers apply to it as written."""
        above, below = _sides(polynomial)
        is_mirrored = above.is_constant() and not below.is_constant()
        if is_factored and _splits(polynomial):
            is_mirrored = polynomial.factor()[0] < 0
            sides = [self.factored(-polynomial if is_mirrored else polynomial, path), "0"]
        else:
            sides = [cut(self.expanded(side, path)) for side in ((below, above) if is_mirrored else (above, below))]
        return f" {(relation.translate(_MIRRORED) if is_mirrored else relation).replace('==', '=')} ".join(sides)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def symbols_of(polynomial: Polynomial) -> list[int]:
    return [n for n, degree in enumerate(polynomial.degrees()) if degree > 0]


def outside_brackets(text: str) -> str:
    """With underscores for its brackets and all that is in them."""
    while _BRACKETS.search(text):
        text = _BRACKETS.sub(lambda found: "_" * len(found[0]), text)
    return text


def _inside(number: int, path: ProofPath) -> list[int]:
    return [n for part in path.meanings[number][1] for n in (*symbols_of(part.raw), *symbols_of(part.below))]


def _standing_alone(letters: Iterable[str]) -> str:
    return rf"(?:(?<![\w.'])|(?=μ))(?:{'|'.join(letters)})\b"


def cut(text: str) -> str:
    return shorten(text, WIDTH, placeholder=" …") if len(text) > WIDTH else text


def two_sided(claim: str) -> str:
    """A sum that is compared with 0, with what it subtracts on the other side. Any other text stays as it is."""
    if not (whole := re.fullmatch(r"(\S+(?: [-+] \S+)*) ([<>]=?|==) 0", outside_brackets(claim))):
        return claim
    sides: tuple[list[str], list[str]] = [], []
    for found in re.finditer(r"(?:([-+]) )?(\S+)", whole[1]):
        summand, is_negative = claim[found.start(2) : found.end(2)], found[1] == "-"
        while unit := re.match(r"-|\(-1\)\*|1\*", summand):
            summand, is_negative = summand[unit.end() :], is_negative != ("-" in unit[0])
        sides[is_negative].extend([] if summand.startswith("0*") else [summand.removesuffix("^1")])
    return f" {whole[2].replace('==', '=')} ".join(" + ".join(side) or "0" for side in sides)


def _part(found: re.Match[str]) -> str:
    return f"{found[3]}.{found[1]}{found[2]}"


def _expectation(meaning: str) -> str:
    """As E[X^2], P(X < a) or E[X; X < a]."""
    if not (found := _EXPECTATION.fullmatch(meaning)):
        return meaning
    order, law = int(found[1] or 0), found[4]
    event = re.sub(r"(?:^|(?<=[<=] ))z(?= [<=>]|$)", law, found[2] or found[3] or "", count=1).replace("==", "=")
    return f"E[{law}{f'^{order}' * (order > 1)}{f'; {event}' * bool(event)}]" if order else f"P({event})"


def _sides(polynomial: Polynomial) -> tuple[Polynomial, Polynomial]:
    above = RING.from_dict({powers: c for powers, c in polynomial.terms() if c > 0})
    return above, above - polynomial


def _splits(polynomial: Polynomial) -> bool:
    is_small = 1 < len(polynomial) <= MOST_FACTORED and polynomial.total_degree() > 1
    return is_small and sum(power for _, power in polynomial.factor()[1]) > 1
