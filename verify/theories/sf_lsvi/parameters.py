"""The parameters of a run of SF-LSVI, as a certificate holds them."""

from fractions import Fraction
from numbers import Integral
from typing import Annotated, Literal, TypeAlias, cast, get_args

from pydantic import AfterValidator, PlainSerializer, PlainValidator

from verify.kernel.errors import InvalidInput
from verify.kernel.exact import exact
from verify.kernel.records import Exact

MAX_PARAMETER_DIGITS = 40


def integer_range(low: int, high: int) -> PlainValidator:
    def validate(value: object) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
            raise InvalidInput(f"expected a whole number from {low} to {high:,}.")
        return int(value)

    return PlainValidator(validate)


def _non_negative(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator) > 10**MAX_PARAMETER_DIGITS:
        raise InvalidInput(f"the number has more than {MAX_PARAMETER_DIGITS} digits.")
    if value < 0:
        raise InvalidInput(f"{value} is negative.")
    return value


def _chance(value: Fraction) -> Fraction:
    if not 0 < value < 1:
        raise InvalidInput(f"{value} is not strictly between 0 and 1.")
    return value


NonNegative = Annotated[Exact, AfterValidator(_non_negative)]
Chance = Annotated[NonNegative, AfterValidator(_chance)]

MAX_MOMENTS = 32
Pooling: TypeAlias = Literal["pooled", "per-step"]
Ties: TypeAlias = Literal["lowest", "highest"]
Moments = Annotated[int, integer_range(1, MAX_MOMENTS)]

RadiusRule: TypeAlias = Literal["valid", "log-cover"]
BoundName: TypeAlias = Literal["printed", "repaired"]


def read_radius(value: object) -> RadiusRule | Fraction:
    """The name of a rule, or a number."""
    if value in get_args(RadiusRule):
        return cast("RadiusRule", value)
    try:
        return exact(value)
    except InvalidInput as error:
        raise InvalidInput(f"a radius is a number, or one of {', '.join(get_args(RadiusRule))}: {error}") from None


Radius = Annotated[RadiusRule | Fraction, PlainValidator(read_radius), PlainSerializer(str, return_type=str)]
