"""Giving names to the symbols and hypotheses of a proof, which the search knows by their numbers."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from verify.theories.lemmas.glossary import KEYWORDS, NAME, OPPOSITE, Glossary, renamed
from verify.theories.lemmas.lemma import Lemma
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import Setting, Tree


class Namer(Glossary):
    """A variable keeps the user's name. Other symbols are s1, s2, ..., and hypotheses h1, h2, ..."""

    def __init__(self, variables: Iterable[str]) -> None:
        super().__init__({}, {})
        self.variables, self.steps = set(variables), list[str]()
        self._numbers = {letter: count(1) for letter in "sh"}

    def add(self, step: str, path: ProofPath) -> str:
        if labels := set(NAME.findall(step)) - KEYWORDS:
            names = self.symbol_names(path) | {f"c{len(path.constraints)}": OPPOSITE}
            for label, meaning in self.statements(path, labels).items():
                names[label] = self.hypotheses.get(meaning) or self.hypotheses.setdefault(meaning, self._new("h"))
            self.steps.append(renamed(step, names))
        else:
            self.steps.append(step)
        return step

    def symbol_name(self, meaning: str) -> str:
        if meaning not in self.symbols:
            is_variable = meaning in self.variables - KEYWORDS - {OPPOSITE} and NAME.fullmatch(meaning)
            self.symbols[meaning] = meaning if is_variable else self._new("s")
        return self.symbols[meaning]

    def proof(self, setting: Setting, example: dict[str, Any]) -> Proof:
        """It lists only the symbols that its steps need."""
        used = {name for text in (*self.steps, *self.hypotheses) for name in NAME.findall(text)}
        for meaning, name in reversed(self.symbols.items()):
            used.update(NAME.findall(meaning) if name in used else ())
        symbols = {name: meaning for meaning, name in self.symbols.items() if name in used}
        return Proof(setting, tuple(self.steps), example, symbols, {n: text for text, n in self.hypotheses.items()})

    def _new(self, letter: str) -> str:
        return next(name for n in self._numbers[letter] if (name := f"{letter}{n}") not in self.variables)


def named(lemma: Lemma, setting: Setting, steps: Iterable[str], example: dict[str, Any]) -> Proof:
    """The proof whose steps, with numbers for names, are these."""
    namer, left = Namer(lemma.strategies), iter(steps)
    for _ in Tree(lemma, setting, lambda walk: namer.add(next(left, "..."), walk.path)).walks():
        pass
    namer.steps += left
    return namer.proof(setting, example)
