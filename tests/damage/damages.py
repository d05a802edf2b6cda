"""Ways to damage the JSON of a certificate."""

import json
import re
from contextlib import suppress
from fractions import Fraction

from .sketch_oracle import SKETCHES

RETYPED = [None, True, False, 0, -1, 1.5, "", "x", "0", "1/0", "nan", "\ud800", [], [[]], [None], {}, {"x": 1}]
HUGE_NUMBERS = [64, 200, 10**4, 10**9, 2**64, 10**400, 1e308, -1e308, 1e-320, float("inf"), float("nan")]
HUGE_TEXTS = ["1e30", "1e-30", "1e49", "1e400", "-1e400", "1e-400", "1e3900", "1e-3900", "1e999999999", "9" * 5000]
HUGE_FORMULAS = [
    "({})**200",
    "({} + 1)**200",
    "({})**-200",
    "({})**(199/200)",
    "exp(exp(exp(exp({} + 9))))",
    "9**9**9**({})",
    "2**(1e30*({}))",
    "sin(1e3000*({}))",
    "root({} + 2, 199)",
    "(" * 300 + "{}" + ")" * 300,
]
WORDS = [
    ("proved", "refuted", "supported", "inconclusive", "error"),
    ("max", "min"),
    ("possible", "all"),
    ("zero", "real", "complex"),
    ("distributions", "maps"),
    ("printed", "repaired"),
    ("pooled", "per-step"),
    ("lowest", "highest"),
    ("exact", "ellipsoid"),
    ("valid", "log-cover"),
    ("regret", "bonus_sum"),
    ("coverage", "optimism", "decomposition"),
    ("sf-lsvi", "no-data", "o-disco", "v-est-lsr", "mean-only"),
]
FORMULAS = {"kernel", "estimator", "features", "decode", "encode", "shift", "atoms", "formula"}
LONG_LIST = 6
DELETED = object()


def fields(data, path=()):
    """Every (path, value). The ends of a long list stand for its middle."""
    entries = list(data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ())
    for key, value in [entries[0], entries[-1]] if isinstance(data, list) and len(data) > LONG_LIST else entries:
        yield (*path, key), value
        yield from fields(value, (*path, key))


def name_of(path):
    return next(key for key in reversed(path) if isinstance(key, str))


def spare_parts(certificates):
    """By the name of the field: the distinct values that other certificates have there."""
    parts = {}
    for certificate in certificates:
        for path, value in fields(certificate):
            parts.setdefault((name_of(path), isinstance(path[-1], int)), {})[json.dumps(value)] = value
    return {name: list(values.values()) for name, values in parts.items()}


def replacements(path, value, parts, tags):
    """By kind of damage, what may take the place of `value`."""
    name = name_of(path)
    kinds = {
        "delete": [DELETED],
        "retype": [*RETYPED, [value], str(value)],
        "nudge": list(_nudged(name, value)),
        "huge": list(_huge(name, value)),
        "swap": parts.get((name, isinstance(path[-1], int)), []),
        "relabel": tags.get(name) or [word for words in WORDS if value in words for word in words],
    }
    return {kind: others for kind, values in kinds.items() if (others := [v for v in values if repr(v) != repr(value)])}


def replaced(data, path, new):
    key, copy = path[0], data.copy()
    if len(path) > 1:
        copy[key] = replaced(data[key], path[1:], new)
    elif new is DELETED:
        del copy[key]
    else:
        copy[key] = new
    return copy


def replaced_throughout(data, name, old, new):
    """In every field of this name, so that the copies of a value still agree."""
    if isinstance(data, list):
        return [replaced_throughout(entry, name, old, new) for entry in data]
    if not isinstance(data, dict):
        return data
    return {k: new if (k, v) == (name, old) else replaced_throughout(v, name, old, new) for k, v in data.items()}


def _nudged(name, value):
    if name == "sketch":
        yield from SKETCHES
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1, 2 * value, -value, type(value)(value / 2))
    elif value is None:
        yield from (1, 2, "1/2")
    elif isinstance(value, list) and value:
        yield from (value[::-1], value[:-1], [*value, value[-1]], value[:1], value[:1] * len(value))
    elif isinstance(value, dict):
        yield {**value, "extra": 1}
        yield from _with_keys_changed(value, lambda key: _nudged("", key))
    elif isinstance(value, str) and (x := _number(value)) is not None:
        tiny = Fraction(1, 10**30)
        yield from map(str, (x + 1, x - 1, 2 * x, x / 2, -x, x + tiny, x - tiny))
    elif isinstance(value, str) and name in FORMULAS:
        yield from (f"{value} + 1e-30", f"2*({value})", f"abs({value})", value.replace("+", "-"))
        for digit in re.finditer(r"\d", value):
            yield from (value[: digit.start()] + other + value[digit.end() :] for other in "123")


def _huge(name, value):
    if name == "sketch":
        yield from (form.format(value.split(", ")[0]) for form in (*HUGE_FORMULAS, "{}" + " + mean" * 250))
        yield from (f"E[{form.format('z')}]" for form in HUGE_FORMULAS)
        yield from ("cumulant(14)", "central_moment(40)", "E[E[E[z]**9*z]**9*z]", "categorical(0, 1e-3000, 1e3000)")
    elif isinstance(value, list):
        yield value * (3000 // len(json.dumps(value)) + 2)
        yield json.loads("[" * 200 + "]" * 200)
    elif isinstance(value, dict):
        yield from _with_keys_changed(value, lambda key: HUGE_TEXTS)
    elif isinstance(value, str) and name in FORMULAS and _number(value) is None:
        yield from (form.format(value) for form in HUGE_FORMULAS)
    else:
        yield from HUGE_TEXTS if isinstance(value, str) else HUGE_NUMBERS


def _with_keys_changed(mapping, change):
    """The atoms of a distribution are keys."""
    for key in list(mapping)[-1:]:
        for other in change(key) if _number(key) is not None else ():
            yield {other if k == key else k: v for k, v in mapping.items()}


def _number(text):
    with suppress(ValueError, ZeroDivisionError):
        return Fraction(text) if len(text) < 100 and not re.search(r"e-?\d{4}", text) else None
