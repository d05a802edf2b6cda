"""A lemma's arguments, as a certificate holds them."""

import numbers
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from verify.kernel.budget import OverBudget
from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput, Undecided
from verify.kernel.exact import exact
from verify.kernel.formula import evaluate
from verify.kernel.guard import Guard, exactly
from verify.kernel.real import Constant, Rational, Real, real
from verify.kernel.records import ExactDistribution, dump, load, record
from verify.kernel.rules import require
from verify.theories.lemmas.arrays import Array, as_array
from verify.theories.lemmas.functions import Function
from verify.theories.lemmas.spaces import Twins
from verify.theories.lemmas.tables import Dynamics, Table
from verify.theories.lemmas.variables import RandomVariable
from verify.theories.mdps.model.mdp import MDP, ExactMDP

_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "table": Table, "dynamics": Dynamics, "variable": RandomVariable.of}


@record
class _Value:
    """Exactly one field is set."""

    distribution: ExactDistribution | None = None
    twins: tuple[ExactDistribution, ExactDistribution] | None = None
    mdp: ExactMDP | None = None
    text: str | None = None


@record
class _Function:
    arity: Annotated[int, Field(strict=True, ge=1)]
    table: list[Annotated[list[Any], Field(min_length=2)]]
    """Each row is a point, and then the value there."""
    otherwise: Any


class _Closed(Constant):
    """An irrational number with the closed term that gives it, such as sqrt(2) or exp(10**6)."""

    __slots__ = ("text",)

    def __init__(self, value: Constant, text: str) -> None:
        self.raw, self.operation, self.operands, self.text = value.raw, value.operation, value.operands, text

    def __repr__(self) -> str:
        return self.text


def closed(text: str) -> Real:
    """The value of a term without variables, in the notation of one line."""
    try:
        with exactly(Guard()):
            value = evaluate(text, {})
    except (ArithmeticError, Undecided, OverBudget) as error:
        raise InvalidInput(f"{text:.60} has no value ({str(error).rstrip('.')}).") from None
    return _Closed(value, text) if isinstance(value, Constant) else value


def listed(arguments: Mapping[str, Any]) -> str:
    """Decoded arguments for a message. A long run of zeros is written as an exponent."""
    text = ", ".join(f"{name} = {value}" for name, value in arguments.items())
    return re.sub(r"(?<=[1-9])0{15,}\b", lambda zeros: f"e{len(zeros[0])}", text)


def encode(value: object) -> Any:
    if isinstance(value, _Closed):
        return {"term": value.text}
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Real):
        return str(exact(value))
    for kind, field in ((Distribution, "distribution"), (Twins, "twins"), (MDP, "mdp"), (str, "text")):
        if isinstance(value, kind):
            return {field: dump(load(_Value, {field: value}))[field]}
    if isinstance(value, Array):
        return {"array": encode(value.tolist())}
    if isinstance(value, Function):
        table = encode([[*point, entry] for point, entry in value.table.items()])
        return {"function": {"arity": value.arity, "table": table, "otherwise": encode(value.default)}}
    if isinstance(value, RandomVariable):
        return {"variable": encode(list(zip(value.chances, value.values, strict=True)))}
    if isinstance(value, Table):
        return {"dynamics" if isinstance(value, Dynamics) else "table": encode(list(value.items()))}
    if isinstance(value, list | tuple):
        entries = [encode(entry) for entry in value]
        return entries if isinstance(value, list) else {"tuple": entries}
    raise InvalidInput(f"a certificate cannot hold {value!r}: use numbers, laws, tables, MDPs, text and lists.")


def decode(data: Any) -> Any:
    """Every number comes back as an exact `Real`, so that no float can creep into the predicate."""
    if isinstance(data, bool):
        return data
    if isinstance(data, list):
        return [decode(entry) for entry in data]
    if not isinstance(data, dict):
        return real(exact(data))
    require(len(data) == 1 and None not in data.values(), "a value has exactly one field.")
    ((field, entries),) = data.items()
    if field == "term" and isinstance(entries, str):
        return closed(entries)
    if field == "array" and isinstance(entries, list):
        return as_array(_numbers(entries))
    if field == "function":
        given = load(_Function, entries)
        return Function(given.arity, [(row[:-1], row[-1]) for row in _numbers(given.table)], _numbers(given.otherwise))
    if field in _COLLECTIONS and isinstance(entries, list):
        parts = decode(entries)
        paired = all(isinstance(part, tuple) and len(part) == 2 for part in parts)
        require(field == "tuple" or (parts and paired), f"the field {field} lists pairs.")
        return _COLLECTIONS[field](parts)
    value = load(_Value, data)
    return Twins(*value.twins) if value.twins else getattr(value, next(iter(data)))


def _numbers(data: Any) -> Any:
    if isinstance(data, list):
        return [_numbers(entry) for entry in data]
    require(isinstance(number := decode(data), Rational | Constant), "an array or a function holds only numbers.")
    return number
