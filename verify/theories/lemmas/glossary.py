"""The names in a stored proof. A step cites a symbol by what it stands for, and a hypothesis by what it says.

So a proof does not depend on the order in which a path meets them. The tree itself works with their numbers: x7 is a
symbol, c7 a constraint and E7 a measure.
"""

import re
from collections.abc import Container, Mapping

from verify.kernel.rules import require
from verify.theories.lemmas.path import ProofPath, Quotient

NAME = re.compile(r"(?<![\w.])[^\W\d_]\w*+(?!\()")
"""A name that is not that of a function."""
OPPOSITE = "otherwise"
"""In `show P by ...`, the hypothesis that P fails."""
KEYWORDS = {"fork", "suppose", "show", "by", "use", "absurd", "end", "true", "unmet", "undefined", "open", "and", "or"}


class Glossary:
    def __init__(self, symbols: Mapping[str, str], hypotheses: Mapping[str, str]) -> None:
        require(not symbols.keys() & hypotheses.keys(), "a symbol and a hypothesis have the same name.")
        self.symbols = {meaning: name for name, meaning in symbols.items()}
        self.hypotheses = {meaning: name for name, meaning in hypotheses.items()}

    def numbered(self, step: str, path: ProofPath) -> str:
        if not (names := set(NAME.findall(step)) - KEYWORDS):
            return step
        numbers = {self.hypotheses.get(meaning): label for label, meaning in self.statements(path).items()}
        numbers |= {name: label for label, name in self.symbol_names(path).items()}
        numbers[OPPOSITE] = f"c{len(path.constraints)}"
        require(names <= numbers.keys(), f"the step {step[:40]!r} cites what is not known there.")
        return renamed(step, {name: numbers[name] for name in names})

    def symbol_name(self, meaning: str) -> str:
        return self.symbols.get(meaning, "?")

    def symbol_names(self, path: ProofPath) -> dict[str, str]:
        names, seen = dict[str, str](), set[str]()
        for number, (words, parts) in enumerate(path.meanings):
            meaning = words.format(*(renamed(_written(part), names) for part in parts))
            while meaning in seen:
                meaning += ", again"
            seen.add(meaning)
            names[f"x{number}"] = self.symbol_name(meaning)
        return names

    def statements(self, path: ProofPath, only: Container[str] | None = None) -> dict[str, str]:
        """What each constraint and each measure says."""
        wanted = (lambda _: True) if only is None else only.__contains__
        said = {f"c{n}": f"{p} {relation} 0" for n, (p, relation) in enumerate(path.constraints) if wanted(f"c{n}")}
        for n, moments in enumerate(path.measures):
            if wanted(f"E{n}"):
                said[f"E{n}"] = f"a measure has the moments {', '.join(map(str, moments))}"
        names = self.symbol_names(path)
        return {label: renamed(text, names) for label, text in said.items()}


def renamed(text: str, names: Mapping[str, str]) -> str:
    return NAME.sub(lambda found: names.get(found[0], found[0]), text)


def _written(x: Quotient) -> str:
    return str(x.raw) if x.below.is_one() else f"({x.raw})/({x.below})"
