"""Algebra on a path's numbers that looks through the definitions of their symbols."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from verify.kernel.real import ONE, ZERO, Real, total
from verify.theories.lemmas.path import ProofPath, Quotient
from verify.theories.lemmas.polynomials import RING, SYMBOLS, Polynomial, coefficients, factors

_SYMBOL = re.compile(r"x(\d+)")
REMEMBERED = 20_000
_texts: dict[int, tuple[Polynomial, str]] = {}


def text_of(polynomial: Polynomial) -> str:
    """FLINT's polynomials cannot be hashed, and printing the same ones again was most of the search's time."""
    if id(polynomial) not in _texts:
        if len(_texts) > REMEMBERED:
            _texts.clear()
        _texts[id(polynomial)] = polynomial, str(polynomial)  # it is kept alive, so that its id stays its own
    return _texts[id(polynomial)][1]


def symbols_of(x: Quotient | Polynomial) -> frozenset[int]:
    return named_in(x.key if isinstance(x, Quotient) else text_of(x))


@lru_cache(maxsize=REMEMBERED)
def named_in(text: str) -> frozenset[int]:
    return frozenset(map(int, _SYMBOL.findall(text)))


def symbol(path: ProofPath, number: int) -> Quotient:
    return Quotient(path, SYMBOLS[number])


def support(path: ProofPath, symbols: Iterable[int]) -> set[int]:
    """These symbols, and all that their definitions need."""
    found = set(symbols)
    for number in sorted(path.definitions, reverse=True):
        if number in found:
            found |= symbols_of(path.definitions[number][1])
    return found


def variables_of(path: ProofPath, x: Quotient | Polynomial) -> list[int]:
    """The symbols without a definition on which it depends."""
    return sorted(support(path, symbols_of(x)) - path.definitions.keys())


def depending(path: ProofPath, *numbers: int) -> set[int]:
    """These symbols, and those whose definitions need them."""
    found = set(numbers)
    for number, (_, argument) in path.definitions.items():
        if found & symbols_of(argument):
            found.add(number)
    return found


def of_kind(path: ProofPath, symbols: Iterable[int], *kinds: str) -> list[int]:
    return [n for n in sorted(symbols) if n in path.definitions and path.definitions[n][0] in kinds]


def transcendentals(path: ProofPath, x: Quotient | Polynomial) -> list[int]:
    """The exponentials and logarithms in it, at any depth."""
    return of_kind(path, support(path, symbols_of(x)), "exp", "log")


def varying(path: ProofPath, symbols: Iterable[int]) -> list[int]:
    return [n for n in symbols if variables_of(path, SYMBOLS[n])]


def derivative(x: Quotient, variable: int) -> Quotient:
    path, moving = x.path, depending(x.path, variable)

    def of_symbol(number: int) -> Real:
        if number == variable:
            return ONE
        (kind, argument), own = path.definitions[number], symbol(path, number)
        inner = derivative(argument, variable)
        if kind == "exp":
            return own * inner
        return inner * argument.power(-1) * (ONE if kind == "log" else own / kind)

    def of(polynomial: Polynomial) -> Real:
        return total(Quotient(path, polynomial.derivative(n)) * of_symbol(n) for n in symbols_of(polynomial) & moving)

    over = Quotient(path, RING.constant(1), x.below)
    return path.lift((of(x.raw) - x * of(x.below)) * over)


def substituted(x: Quotient, variable: int, value: Real) -> Quotient:
    """It makes the new symbols that it needs, and so may ask for signs."""
    path = x.path
    values = {variable: value}
    for number in sorted((support(path, symbols_of(x)) & depending(path, variable)) - {variable}):
        kind, argument = path.definitions[number]
        inner = with_values(argument, values)
        values[number] = inner.root(kind) if isinstance(kind, int) else getattr(inner, kind)()
    return path.lift(with_values(x, values))


def with_values(x: Quotient, values: Mapping[int, Real]) -> Real:
    def of(polynomial: Polynomial) -> Real:
        number = next(iter(symbols_of(polynomial) & values.keys()), None)
        if number is None:
            return Quotient(x.path, polynomial)
        found: Real = ZERO
        for coefficient in reversed(coefficients(polynomial, number)):
            found = found * values[number] + of(coefficient)
        return found

    return of(x.raw) / of(x.below)


def written(x: Real, *variables: int, since: int = len(SYMBOLS)) -> str:
    """As the formula of a step, in which these variables are _1, _2, ... Symbols from `since` on are spelt out."""
    if not isinstance(x, Quotient):
        return str(x)
    path = x.path
    opened = {n for n in path.definitions if n >= since} | depending(path, *variables)

    def of_symbol(found: re.Match[str]) -> str:
        if (number := int(found[1])) in variables:
            return f"_{variables.index(number) + 1}"
        if number not in opened:
            return found[0]
        kind, argument = path.definitions[number]
        inner = written(argument, *variables, since=since)
        return (
            f"{kind}({inner})" if isinstance(kind, str) else f"sqrt({inner})" if kind == 2 else f"root({inner}, {kind})"
        )

    return _SYMBOL.sub(of_symbol, str(x.raw) if x.below.is_one() else f"({x.raw})/({x.below})")


def grouped(polynomial: Polynomial, symbols: Iterable[int]) -> list[tuple[Polynomial, Polynomial]]:
    """Each monomial in these symbols, with its coefficient."""
    groups = [(RING.constant(1), polynomial)]
    for number in symbols:
        parts = ((monomial, enumerate(coefficients(rest, number))) for monomial, rest in groups)
        groups = [(monomial * SYMBOLS[number] ** k, c) for monomial, each in parts for k, c in each if c]
    return groups


def solved(x: Quotient, variable: int) -> Quotient | None:
    """The value of the variable at which x is zero, if x is linear in the one symbol through which it sees that."""
    path = x.path
    match list(symbols_of(x.raw) & depending(path, variable)):
        case [number] if len(parts := coefficients(x.raw, number)) == 2:
            value: Real = Quotient(path, -parts[0], parts[1])
        case _:
            return None
    if number == variable:
        return path.lift(value)
    kind, argument = path.definitions[number]
    inverse = value**kind if isinstance(kind, int) else value.log() if kind == "exp" else value.exp()
    return solved(path.lift(argument - inverse), variable)


def complexity(x: Quotient) -> float:
    """A guess at how hard it is to find the sign of its numerator."""
    path, direct = x.path, symbols_of(x.raw)
    present = support(path, direct)
    inner = varying(path, of_kind(path, present, "exp", "log"))
    exponentials = of_kind(path, set(inner) & direct, "exp")
    count = len(inner) - len(exponentials) + len(grouped(x.raw, exponentials)) - 1
    nested = len(
        set(inner)
        & support(path, (n for k in present & path.definitions.keys() for n in symbols_of(path.definitions[k][1])))
    )
    roots = sum(isinstance(path.definitions[n][0], int) for n in present & path.definitions.keys())
    variables = len(present - path.definitions.keys())
    return 3 * count + 3 * nested + 2 * bool(count) + roots / 2 + variables / 2 + min(len(x.raw), 200) / 25


def hardest_factor(x: Quotient) -> float:
    """The complexity of what is left once the factors of known sign are set aside."""
    parts = factors(str(x.raw)) if symbols_of(x.raw) else []
    unknown = [complexity(Quotient(x.path, f.polynomial)) for f, _ in parts if len(x.path.signs_of(f)) > 2]
    return max(unknown, default=0) + (sum(unknown) - max(unknown, default=0)) / 4
