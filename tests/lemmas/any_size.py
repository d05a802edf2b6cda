"""The prover alone, on symbols of any size. No hunt stands between a false lemma and the checker."""

import re
from textwrap import indent

from verify.kernel.budget import Budget
from verify.kernel.errors import Unmet
from verify.search.lemmas.naming import named
from verify.search.lemmas.proving import LISTED, Attempt
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.lemma import Ending
from verify.theories.lemmas.tree import Dice, Setting

from .compiling import compiled

GENERAL = Setting(atoms=LISTED, general=True)
IMPORTS = """
from fractions import Fraction
from itertools import accumulate, pairwise
from math import comb, floor, inf, prod
import numpy as np
from verify import *
from verify.distances import largest_gap
from verify.operators import *
from verify.statistics import mean, variance
from verify.strategies import *
"""


def written(arguments, body):
    names = ", ".join(re.findall(r"(?:^|, )(\w+)=", arguments))
    return compiled(f"{IMPORTS}\n@for_all({arguments})\ndef lemma({names}):\n{indent(body, '    ')}\n")["lemma"]


def lemma_of(written):
    formula = written.statement("lemma").formula
    assert formula, written.lemma(None).obstacle
    return formula.lemma()


def holds(written, *arguments):
    """By Python itself. A case that fails a hypothesis is no counterexample."""
    try:
        return written.function(*arguments)
    except AssertionError:
        return False
    except Unmet:
        return True


def attempt(lemma, work):
    return Attempt(lemma, GENERAL, Budget(work), 2).run(lambda: None)


def proof_of(lemma, work=1_000_000):
    found = attempt(lemma, work)
    assert not found.reason
    seed = next(seed for seed in range(200) if lemma.on(Dice(seed, 3))[0] == Ending.TRUE)
    return named(lemma, GENERAL, found.steps, {name: encode(x) for name, x in lemma.build(Dice(seed, 3)).items()})
