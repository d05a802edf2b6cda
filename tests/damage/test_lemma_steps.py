"""A forger pins a sound proof onto a false neighbour of its lemma, and then damages it step by step."""

import random
import re
from dataclasses import replace

import pytest

from verify.kernel.checker import Certificate, check
from verify.kernel.errors import InvalidCertificate
from verify.kernel.rules import Context
from verify.theories.lemmas.lemma import Predicate

from .lemmas import LEMMAS, NEIGHBOURS, proof
from .test_damage import HANG_SECONDS, ROUNDS, SEED, cpu_limit

TOKEN = re.compile(r"[cxE]\d+|\d+(?:/\d+)?|\^2|[<>=!]+|[-+*]|[a-z]+")
HUGE = ["9" * 3999, "9" * 5000, "x99", "x3^99*x3^99", "c0^99", "c999", "E99", "(" * 9999, "٣", "1/0"]
OTHERS = [
    *(["<", "<=", "==", "!=", ">=", ">"], ["-", "+", "*"], ["^2", "", "^0", "^3"], ["fork", "show", "absurd"]),
    *(["true", "false", "unmet", "undefined", "undecided"], [f"c{n}" for n in range(9)], ["E0", "E1", "1"]),
    ["x0", "x3", "x4", "x5"],
]
EXAMPLES = {"p": {"distribution": {"1/2": "1"}}, "x": "4"}


def damaged(steps, rng):
    for n, step in enumerate(steps):
        news = [[], [step, step], ["end true"], ["end unmet"], ["open"], ["absurd 1 + (-1)"], [step.split(" by ")[0]]]
        for token in TOKEN.finditer(step):
            alike = next((kind for kind in OTHERS if token[0] in kind), ["0", "1", "2", "-1"])
            others = {*alike, rng.choice(HUGE)} - {token[0]}
            news += [[step[: token.start()] + other + step[token.end() :]] for other in sorted(others)]
        yield from ((*steps[:n], *new, *steps[n + 1 :]) for new in news)


def is_accepted(lemma, witness, verdict, pin):
    try:
        with cpu_limit(HANG_SECONDS):
            certificate = Certificate(2, None, Predicate("lemma"), verdict, witness, (), pin)
            return check(certificate, Context(lemmas={"lemma": lemma})).verdict == verdict
    except InvalidCertificate:
        return False


def pin_of(lemma):
    return Predicate("lemma").pin(Context(lemmas={"lemma": lemma}))


@pytest.mark.parametrize("name", LEMMAS)
def test_no_proof_fits_a_false_neighbour(name):
    rng, verdict = random.Random(SEED), "supported" if name == "partial" else "proved"
    sound = replace(proof(name), example={argument: EXAMPLES[argument] for argument in LEMMAS[name].strategies})
    assert is_accepted(LEMMAS[name], sound, verdict, pin_of(LEMMAS[name]))
    assert not is_accepted(LEMMAS[name], sound, verdict, None)
    forgeries = list(damaged(sound.steps, rng))
    for neighbour in NEIGHBOURS[name]:
        pin = pin_of(neighbour)
        for steps in [sound.steps, *rng.sample(forgeries, min(len(forgeries), 8 * ROUNDS))]:
            # Leaving the false shapes open would make an honest partial proof.
            if verdict == "proved" or "open" not in steps:
                assert not is_accepted(neighbour, replace(sound, steps=steps), verdict, pin), steps
