"""Validated, immutable records, and how they are written as JSON."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import field
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, ClassVar, Self, TypeVar, dataclass_transform

import pydantic
from pydantic import ConfigDict, PlainSerializer, PlainValidator, TypeAdapter, ValidationError

from verify.kernel.distribution import Distribution
from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.terms.term import from_json

T = TypeVar("T")

MAX_ATOMS = 1000


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """A frozen dataclass whose fields are validated, and that refuses unknown ones."""
    config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)
    return pydantic.dataclasses.dataclass(frozen=True, config=config)(cls)  # type: ignore[return-value]


@cache
def _adapter(cls: Any) -> TypeAdapter[Any]:
    return TypeAdapter(cls)


def load(cls: type[T], data: object) -> T:
    """Build a record from JSON data, or say which field is wrong."""
    try:
        return _adapter(cls).validate_python(data)  # type: ignore[arg-type, no-any-return]
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
    except RecursionError:
        raise InvalidInput("the data is nested too deeply.") from None


def dump(value: object) -> dict[str, Any]:
    return _adapter(type(value)).dump_python(value, mode="json")  # type: ignore[arg-type, no-any-return]


def describe(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return (f"{place}: " if place else "") + first["msg"].removeprefix("Value error, ")


class Tagged:
    """A family of records told apart by a tag: `class Closed(Statement, name="closed")`."""

    tag: ClassVar[str]
    members: ClassVar[dict[str, Any]]
    name: ClassVar[str]

    def __init_subclass__(cls, *, tag: str | None = None, name: str | None = None) -> None:
        if tag is not None:
            cls.tag, cls.members = tag, {}
        if name is not None:
            if name in cls.members:
                raise TypeError(f"the {cls.tag} {name!r} of {cls.__name__} is taken by {cls.members[name].__name__}.")
            cls.name = name
            cls.members[name] = cls

    @classmethod
    def from_json(cls, data: object) -> Self:
        if isinstance(data, cls):
            return data
        name = data.get(cls.tag) if isinstance(data, Mapping) else None
        if not isinstance(data, Mapping) or not isinstance(name, str) or name not in cls.tags():
            raise InvalidInput(f"expected a {cls.__name__.lower()} whose {cls.tag!r} is one of {sorted(cls.tags())}.")
        return load(cls.member(name), {key: value for key, value in data.items() if key != cls.tag})  # type: ignore[no-any-return]

    @classmethod
    def tags(cls) -> Collection[str]:
        return cls.members

    @classmethod
    def member(cls, name: str) -> Any:
        return cls.members[name]

    def to_json(self) -> dict[str, Any]:
        return {self.tag: self.name, **dump(self)}


def _distribution(data: object) -> Distribution:
    if isinstance(data, Distribution):
        return data
    if not isinstance(data, Mapping) or len(data) > MAX_ATOMS:
        raise InvalidInput(f"a distribution maps at most {MAX_ATOMS} values to their masses.")
    return Distribution([(exact(z), exact(mass)) for z, mass in data.items()])


AnyTerm = Annotated[Any, PlainValidator(lambda data: from_json(data))]
Exact = Annotated[Fraction, PlainValidator(exact), PlainSerializer(str, return_type=str)]
ExactDistribution = Annotated[
    Distribution,
    PlainValidator(_distribution),
    PlainSerializer(lambda dist: {str(z): str(mass) for z, mass in dist.atoms}),
]
