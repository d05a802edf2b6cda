"""Damaged input is read or refused, and never crashes. FUZZ_CASES=20000 makes this a long fuzz."""

import io
import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest

from verify import InvalidInput, evaluate
from verify.formats.classes import load_any_class

CASES = int(os.environ.get("FUZZ_CASES", "200"))
PIECES = [
    *"\"',;\t\n\r %#.-/e[]{}:01é\\",
    *("null", "true", "1e400", "1e-3999", "NaN", "[]", "{}", "[[1]]", "0.3333333", "9" * 30, "step", "\\ud800", "1_0"),
]
VALUES = [None, True, -1, 0, 2, 0.5, 1e308, "", "s", "1/0", [], [[]], [1], ["s", "t"], {}, {"s": "x"}, {"s": [1]}]
ROWS = [
    {"state": "s", "action": "a", "next": "t", "probability": 0.5, "reward": 1},
    {"state": "s", "action": "a", "next": "s", "probability": "1/2", "reward": 0, "done": True},
    {"state": "s", "action": "b", "next": "s", "probability": 1, "reward": 0, "step": 1},
    {"state": "t", "action": "a", "next": "s", "probability": 1, "reward": -0.25},
]
MDP = {"format": 1, "horizon": 2, "start": {"s": 1}, "transitions": ROWS}
ARRAYS = {"P": [[[0.5, 0.5]], [[0, 1]]], "R": [1, 2], "done": [0, 1], "start": [1, 0], "horizon": 2, "axes": "SAS"}
ARRAYS["terminal_reward"] = "once"


def binary(save, *arrays, **named):
    save(buffer := io.BytesIO(), *arrays, **named)
    return buffer.getvalue()


def with_policy(path):
    return evaluate(MDP, policy=path)


SAMPLES = {
    "m.json": (MDP, evaluate),
    "arrays.json": (ARRAYS, evaluate),
    "m.csv": (b"state;action;next;probability;reward;step\ns;a;s;0,5;1;1\ns;a;s;50%;2;1\n", evaluate),
    "m.npz": (binary(np.savez, **ARRAYS), evaluate),
    "rows.json": ({"policy": [{"state": "s", "action": "a", "probability": 1, "step": 1}]}, with_policy),
    "map.json": ({"s": {"a": 1}, "t": [1, 0]}, with_policy),
    "p.csv": (b"state,action,probability\ns,a,1\nt,a,1\n", with_policy),
    "c.csv": (b"name,x,y\nf,0,0.5\ng,1,2\n", load_any_class),
    "c.npy": (binary(np.save, np.eye(2)), load_any_class),
    "c.json": ({"kind": "linear", "features": [[1, 0], [0.5, 1]], "radius": 1}, load_any_class),
}


def with_a_wrong_value(data, rng):
    if not isinstance(data, dict | list) or not data or rng.random() < 0.15:
        return rng.choice(VALUES)
    copy, key = data.copy(), rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    copy[key] = with_a_wrong_value(data[key], rng)
    return copy


def damaged(sample, rng):
    if not isinstance(sample, bytes):
        if rng.random() < 0.7:
            return json.dumps(with_a_wrong_value(sample, rng)).encode()
        sample = json.dumps(sample).encode()
    for _ in range(rng.randint(1, 3)):
        at, piece = rng.randrange(len(sample) + 1), rng.choice([b"", rng.randbytes(1), *map(str.encode, PIECES)])
        sample = sample[:at] + piece + sample[at + rng.choice([0, 1, len(piece), 5]) :]
    return sample


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    (sample, read), rng, path, refused = SAMPLES[name], random.Random(name), tmp_path / name, 0
    path.write_bytes(sample if isinstance(sample, bytes) else json.dumps(sample).encode())
    read(path)
    for _ in range(CASES):
        path.write_bytes(damaged(sample, rng))
        try:
            json.dumps(read(path).to_json())
        except InvalidInput as error:
            refused += str(error) != ""
    assert 0 < refused < CASES


def formula(rng, depth, leaves):
    if not depth or rng.random() < 0.3:
        return rng.choice(leaves)
    x, y = (formula(rng, depth - 1, leaves) for _ in range(2))
    inner = formula(rng, depth - 1, ["z", "z", "1", "1/2", "mean"])
    call = rng.choice(["exp", "log", "sqrt", "abs", "cos", "quantile", "moment", "entropic", "cvar"])
    return rng.choice([f"({x} {rng.choice('+-*/>')} {y})", f"{x}**2", f"{call}({x})", f"E[{inner}]"])


def test_any_notation_is_refused_or_agrees_with_the_distribution():
    from verify.reading.functionals import as_sketch

    rng, law, answered = random.Random(0), evaluate(MDP, policy={"s": "a"}).distribution, 0
    for _ in range(CASES // 2):
        text = ", ".join(
            formula(rng, 2, ["mean", "mean", "max", "variance", "0", "2", "1/2"]) for _ in range(rng.randint(1, 2))
        )
        text = damaged(text.encode(), rng).decode(errors="replace") if rng.random() < 0.3 else text
        with suppress(InvalidInput):
            found = evaluate(MDP, text, {"s": "a"})
            json.dumps(found.to_json())
            for x, y in zip(found.sketch, as_sketch(text)(law), strict=True):
                assert x.enclosure().overlaps(y.enclosure()), text
            answered += 1
    assert answered > CASES // 10
