"""Cases on an integer: where it lies beside a real counterexample, and what its remainder is."""

from collections.abc import Callable
from functools import partial
from math import floor

import numpy as np

from verify.kernel.real import RELATIONS
from verify.search.lemmas.analysis.samples import Samples
from verify.search.lemmas.analysis.symbols import symbol, symbols_of, with_values
from verify.search.lemmas.induction.reasoning import Reasoner
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import SYMBOLS

MAX_CUTS = 24
MAX_MODULUS = 8


def by_range(work: Reasoner, points: Samples, symbols: set[int], closer: Callable[[], bool]) -> bool:
    """If the real counterexamples lie in a short range of an integer, cut that range."""
    wholes = symbols & work.path.wholes & points.given.keys()
    spreads = {n: float(np.ptp(points.given[n].values)) for n in wholes}
    number = min((n for n in wholes if spreads[n] > 1e-9), key=spreads.__getitem__, default=None)
    if number is None or spreads[number] > MAX_CUTS or (cuts := work.notes.get("cuts", 0)) > MAX_CUTS / 3:
        return False
    work.notes["cuts"] = cuts + 1
    return work.cases(SYMBOLS[number] - floor(np.median(points.given[number].values)), "<=", closer)


def floors(path: ProofPath) -> list[tuple[int, Quotient]]:
    """Each symbol that is a whole part, and of what."""
    numbers = (path.number_of(s) for key, s in path.applied.items() if key[0] == "floor")
    return [(n, path.meanings[n][1][0]) for n in numbers]


def by_remainder(work: Reasoner, closer: Callable[[], bool]) -> bool:
    """With n = d m + r, the whole part of a polynomial in n over d is a polynomial in m."""
    path = work.path
    polynomials = [(n, x) for n, x in floors(path) if x.below.is_one() and symbols_of(x) <= path.wholes]
    known = work.notes.get("remainders", {})
    for number, x in polynomials:
        modulus = int(np.lcm.reduce([int(c.q) for c in x.raw.coeffs()]))
        if modulus > MAX_MODULUS or ("floor", number) in work.notes:
            continue
        if waiting := [n for n in symbols_of(x) if (n, modulus) not in known]:
            return work.use(
                f"name(floor(x{waiting[0]}/{modulus}))", partial(_remainders, work, waiting[0], modulus, 0, closer)
            )
        work.notes["floor", number] = True
        value = path.lift(with_values(x, {n: known[n, modulus] for n in symbols_of(x)}))
        constant = value.raw.subs(dict.fromkeys(symbols_of(value), 0)).leading_coefficient()
        gap = SYMBOLS[number] - (value.raw - constant + constant.floor())
        for side in (gap, -gap) if gap else ():
            if not work.knows(side, ">=") and work.have(side + 1, ">", partial(_by_algebra, work)):
                return work.use(f"whole({side})", partial(_again, work, number, side is gap, closer))
        return closer()
    return False


def _again(work: Reasoner, number: int, is_half: bool, closer: Callable[[], bool], _: object) -> bool:
    if is_half:
        del work.notes["floor", number]
    return by_remainder(work, closer) or closer()


def _by_algebra(work: Reasoner) -> bool:
    return work.linearly() or work.by_algebra(range(len(work.path.constraints)), 20_000, 0)


def _remainders(work: Reasoner, number: int, modulus: int, least: int, closer: Callable[[], bool], *_: object) -> bool:
    path = work.path
    multiple = modulus * path.floor(Quotient(path, SYMBOLS[number] / modulus))
    gap = path.lift(symbol(path, number) - multiple - least).raw

    def branch() -> bool:
        work.round_all()
        if work.linearly():
            return True
        if not path.all_known(gap) <= RELATIONS["<="]:
            return _remainders(work, number, modulus, least + 1, closer)
        work.need(gap, ">=", work.linearly)
        work.notes["remainders"] = work.notes.get("remainders", {}) | {(number, modulus): multiple + least}
        return by_remainder(work, closer) or closer()

    return least < modulus and work.cases(gap, "<=", branch)
