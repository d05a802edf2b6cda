"""Statements about one sketch, which is given in the sketch notation."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, field_validator

from verify.kernel.errors import InvalidCertificate
from verify.kernel.records import record
from verify.kernel.rules import Statement

MAX_ORDER = 200

Count = Annotated[int, Field(strict=True, ge=1, le=MAX_ORDER)]
# None asks for some finite order; "k" is the order that `EverySketch` quantifies over.
Order = Count | Literal["k"] | None
Rates = Literal["zero", "real", "complex"]

_SPANS = {
    "zero": "the moments up to some order",
    "real": "whole blocks z^l e^(cz) with real c",
    "complex": "whole blocks z^l e^(cz) with complex c",
}


@record
class AboutSketch(Statement):
    sketch: str

    @field_validator("sketch", mode="before")
    @classmethod
    def _is_notation(cls, sketch: object) -> object:
        if not isinstance(sketch, str):
            raise ValueError('a statement names its sketch in quotes, as in Closed("mean, variance")')
        return sketch


@record
class Linear(AboutSketch, name="linear"):
    """The sketch of a mixture is the mixture of the sketches."""

    def __str__(self) -> str:
        return f"({self.sketch}) is linear"


@record
class MixtureConsistent(AboutSketch, name="mixture_consistent"):
    """The sketch of a mixture is one function of the weights and the components' sketches."""

    def __str__(self) -> str:
        return f"({self.sketch}) is mixture-consistent"


@record
class Closed(AboutSketch, name="closed"):
    """Mixture-consistent, and the sketch of r + gZ is a function of r, g and that of Z: g = 1, or all 0 < g < 1."""

    discounted: StrictBool = False

    def __str__(self) -> str:
        return f"({self.sketch}) is closed" + (" under discounting" if self.discounted else "")


@record
class Homogeneous(AboutSketch, name="homogeneous"):
    """The sketch is E h(Z_1, ..., Z_k) for independent draws."""

    degree: Order = None

    def __str__(self) -> str:
        return f"({self.sketch}) is homogeneous" + (f" of degree at most {self.degree}" if self.degree else "")


@record
class Unbiased(AboutSketch, name="unbiased"):
    """One function of k sampled components' sketches has the mixture's sketch as its expectation."""

    samples: Order = None

    def __str__(self) -> str:
        count = f" with {self.samples} sample{'s' * (self.samples != 1)}" if self.samples else ""
        return f"({self.sketch}) is unbiased{count}"


@record
class StatedKernel(AboutSketch):
    """The sketch is the expectation of these formulas in the independent draws z1, z2, ..."""

    kernel: tuple[str, ...]
    degree: Count

    def __str__(self) -> str:
        return f"({self.sketch}) is the expectation of ({', '.join(self.kernel)})"


@record
class SpansBlocks(AboutSketch, name="spans_blocks"):
    """With the constant 1, the sketch spans the expectations of finitely many blocks {z^l e^(cz), l <= L_c}."""

    rates: Rates

    def __str__(self) -> str:
        return f"({self.sketch}) spans {_SPANS[self.rates]}"


@record
class ReparametrisesBlocks(AboutSketch, name="reparametrises_blocks"):
    """The sketch is a one-to-one polynomial function of a sketch that spans blocks."""

    rates: Rates

    def __str__(self) -> str:
        return f"({self.sketch}) is a one-to-one polynomial in {_SPANS[self.rates]}"


@record
class QuantileWithCompanions(AboutSketch, name="quantile_with_companions"):
    """The first term is a quantile of level inside (0, 1), and the others are continuous in the masses."""

    def __str__(self) -> str:
        return f"({self.sketch}) is a quantile with continuous companions"


def order_bound(statement: Statement) -> int | None:
    """The polynomial degree along mixtures that a statement allows, or None for any."""
    match statement:
        case Linear() | SpansBlocks():
            return 1
        case Homogeneous(degree=int(order)) | Unbiased(samples=int(order)):
            return order
        case Homogeneous(degree=None) | Unbiased(samples=None):
            return None
    raise InvalidCertificate(f"this rule does not decide that {statement}.")
