"""A proof's polynomials in the user's own names."""

import re
from collections.abc import Iterable
from itertools import chain, count
from textwrap import shorten

from verify.kernel.formula import parse_one
from verify.kernel.terms.printing import printed
from verify.kernel.terms.term import Term
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import BOUND, RING, Polynomial

WIDTH = 200
"""A longer formula is cut. The certificate has it in full."""
LONGEST_NAME = 48
MOST_FACTORED = 60

_SYMBOL = re.compile(r"\bx(\d+)\b")
_EXPECTATION = re.compile(r"E\[(?:z\^(\d+)(?:\*\((.+)\))?|(z == .+)) for z ~ ([\w.]+)\]")
_PART = re.compile(r"\b(value|gap|mass|length|part|law|choice|function) (\d+) of (\w+)")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_POINTS = {"a point between": "ξ", "a step from": "k", "the first step": "i", "where ": "j"}
_MIRRORED = str.maketrans("<>", "><")


class Notation:
    """A symbol is written as what it stands for. If that is long, or is in words, it gets a letter."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self.letters: dict[str, str] = {}
        """By their meanings."""
        self._names: dict[tuple[ProofPath, int], str] = {}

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
            return f"{self.state(number, path)}({written[0]})"
        meaning = words.format(*written) if words != "{}" else f"({written[0]})"
        meaning = _expectation(_PART.sub(_part, meaning))
        outside = meaning
        while _BRACKETS.search(outside):
            outside = _BRACKETS.sub("", outside)
        keys = [part.key for part in parts]
        earlier = sum(w == words and [p.key for p in given] == keys for w, given in path.meanings[:number])
        if " " not in outside and len(meaning) <= LONGEST_NAME and not earlier:
            return meaning
        letter = next((letter for start, letter in _POINTS.items() if meaning.startswith(start)), "u")
        return self._letter(meaning + f" (no. {earlier + 1})" * bool(earlier), letter)

    def state(self, number: int, path: ProofPath) -> str:
        """The name of a loop's state, as a function of the number of steps."""
        own, (words, _) = path.applications[number], path.meanings[number]
        alike = [each.function for n, each in path.applications.items() if path.meanings[n][0] == words]
        rank = list(dict.fromkeys(alike)).index(own.function)
        return self._letter(words.format("so many steps") + f" (no. {rank + 1})" * bool(rank), "S")

    def measure(self, number: int, path: ProofPath) -> str:
        moments = ", ".join(self.expanded(each, path) for each in path.measures[number])
        return self._letter(f"a non-negative measure in {self.symbol(0, path)} with the moments {moments}", "μ")

    def _letter(self, meaning: str, letter: str) -> str:
        if meaning not in self.letters:
            self.letters[meaning] = self.unused(letter)
            self.taken.add(self.letters[meaning])
        return self.letters[meaning]

    def legend(self, text: str) -> list[str]:
        """What the letters in this text stand for, and those in their meanings."""
        said = []
        for meaning, letter in reversed(self.letters.items()):
            if re.search(rf"(?:(?<![\w.])|(?=μ)){letter}\b", text):
                text += f" {meaning}"
                said.append(f"{letter}{'(·)' * meaning.count(' after so many steps')} is {cut(meaning)}")
        said.reverse()
        if re.search(r"\w\.gap\d", text):
            said.append("each gap leads from one value to the next, in increasing order")
        return said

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

    def comparison(self, polynomial: Polynomial, relation: str, path: ProofPath) -> str:
        """It is not scaled, so that an identity's multipliers apply to it as written."""
        above, below = _sides(polynomial)
        is_mirrored = above.is_constant() and not below.is_constant()
        if _splits(polynomial):
            is_mirrored = polynomial.factor()[0] < 0
            sides = [self.factored(-polynomial if is_mirrored else polynomial, path), "0"]
        else:
            sides = [cut(self.expanded(side, path)) for side in ((below, above) if is_mirrored else (above, below))]
        return f" {(relation.translate(_MIRRORED) if is_mirrored else relation).replace('==', '=')} ".join(sides)


def cut(text: str) -> str:
    return shorten(text, WIDTH, placeholder=" …") if len(text) > WIDTH else text


def two_sided(claim: str) -> str:
    """A sum that is compared with 0, with what it subtracts on the other side. Any other text stays as it is."""
    outside = claim
    while _BRACKETS.search(outside):
        outside = _BRACKETS.sub(lambda found: "_" * len(found[0]), outside)
    if not (whole := re.fullmatch(r"(\S+(?: [-+] \S+)*) ([<>]=?|==) 0", outside)):
        return claim
    sides: tuple[list[str], list[str]] = [], []
    for found in re.finditer(r"(?:([-+]) )?(\S+)", whole[1]):
        summand, is_negative = claim[found.start(2) : found.end(2)], found[1] == "-"
        while unit := re.match(r"-|\(-1\)\*|1\*", summand):
            summand, is_negative = summand[unit.end() :], is_negative != ("-" in unit[0])
        sides[is_negative].append(summand.removesuffix("^1"))
    return f" {whole[2].replace('==', '=')} ".join(" + ".join(side) or "0" for side in sides)


def _part(found: re.Match[str]) -> str:
    return f"len({found[3]})" if found.group(1, 2) == ("length", "1") else f"{found[3]}.{found[1]}{found[2]}"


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
