"""The exact values that records hold, and how they are written as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from verify.core.distribution import Distribution
from verify.core.errors import InvalidInput
from verify.core.exact import exact
from verify.core.mdp import MDP
from verify.core.records import Tagged as Tagged
from verify.core.records import describe as describe
from verify.core.records import dump as dump
from verify.core.records import load as load
from verify.core.records import record as record

MAX_ATOMS = 1000


def _distribution(data: object) -> Distribution:
    if isinstance(data, Distribution):
        return data
    if not isinstance(data, Mapping) or len(data) > MAX_ATOMS:
        raise InvalidInput(f"a distribution maps at most {MAX_ATOMS} values to their masses.")
    return Distribution([(exact(z), exact(mass)) for z, mass in data.items()])


def _mdp(data: object) -> MDP:
    if isinstance(data, MDP):
        return data
    if not isinstance(data, Mapping) or not isinstance(data.get("transitions"), list):
        raise InvalidInput("an MDP has a horizon and a list of transitions.")
    return MDP(data["transitions"], data.get("horizon", 0), data.get("start"))


Exact = Annotated[Fraction, PlainValidator(exact), PlainSerializer(str, return_type=str)]
ExactDistribution = Annotated[
    Distribution,
    PlainValidator(_distribution),
    PlainSerializer(lambda dist: {str(z): str(mass) for z, mass in dist.atoms}),
]
ExactMDP = Annotated[MDP, PlainValidator(_mdp), PlainSerializer(MDP.to_json)]
