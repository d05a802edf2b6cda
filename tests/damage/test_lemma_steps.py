"""A forger attaches a sound proof to a false neighbour of its lemma, and then damages it step by step."""

import random
import re
from dataclasses import replace

import pytest

from verify.kernel.checker import Certificate, check
from verify.kernel.errors import InvalidCertificate

from .lemmas import LEMMAS, NEIGHBOURS, proof
from .test_damage import HANG_SECONDS, ROUNDS, SEED, cpu_limit

TOKEN = re.compile(r"[hs]\d+|\d+(?:/\d+)?|\^2|[<>=!]+|[-+*]|[a-z]+")
HUGE = ["9" * 3999, "9" * 5000, "s99", "s1^99*s1^99", "h1^99", "h999", "c0", "x3", "(" * 9999, "٣", "1/0"]
OTHERS = [
    *(["<", "<=", "==", "!=", ">=", ">"], ["-", "+", "*"], ["^2", "", "^0", "^3"], ["fork", "show", "absurd"]),
    *(["true", "false", "unmet", "undefined", "undecided"], ["otherwise", *(f"h{n}" for n in range(1, 9))]),
    ["x", "s1", "s2", "s3"],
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


def is_accepted(statement, witness, verdict):
    try:
        with cpu_limit(HANG_SECONDS):
            return check(Certificate(2, None, statement, verdict, witness)).verdict == verdict
    except InvalidCertificate:
        return False


@pytest.mark.parametrize("name", LEMMAS)
def test_no_proof_fits_a_false_neighbour(name):
    rng, verdict = random.Random(SEED), "supported" if name == "partial" else "proved"
    sound = replace(proof(name), example={argument: EXAMPLES[argument] for argument in LEMMAS[name].strategies})
    assert is_accepted(LEMMAS[name].statement(name), sound, verdict)
    forgeries = list(damaged(sound.steps, rng))
    for neighbour in NEIGHBOURS[name]:
        statement = neighbour.statement(name)
        for steps in [sound.steps, *rng.sample(forgeries, min(len(forgeries), 8 * ROUNDS))]:
            # Leaving the false shapes open would make an honest partial proof.
            if verdict == "proved" or "open" not in steps:
                assert not is_accepted(statement, replace(sound, steps=steps), verdict), steps
