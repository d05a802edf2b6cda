"""Collisions whose second twin is irrational. Krawczyk's test proves that it exists inside a small box."""

from collections.abc import Sequence
from typing import Annotated

from flint import arb, arb_mat
from pydantic import Field

from verify.kernel.distribution import Distribution
from verify.kernel.formula import evaluate
from verify.kernel.jet import Jet, is_flat
from verify.kernel.precision import precision
from verify.kernel.real import MAX_BITS, WORKING_BITS, Ball, Real, differ, real, total
from verify.kernel.records import Exact, ExactDistribution, record
from verify.kernel.rules import Context, Statement, Witness, require
from verify.kernel.verdicts import Finding, refuted
from verify.theories.sketches.collision import Move, sketch_under
from verify.theories.sketches.notation import Sketch

MAX_UNKNOWNS = 48


@record
class Enclosure:
    """The distributions whose (value, mass) formulas have their unknowns x1, x2, ... within `radius` of `centre`."""

    atoms: Annotated[tuple[tuple[str, str], ...], Field(max_length=2 * MAX_UNKNOWNS)]
    centre: Annotated[tuple[Exact, ...], Field(min_length=1, max_length=MAX_UNKNOWNS)]
    radius: Exact

    @property
    def bits(self) -> int:
        return min(MAX_BITS, WORKING_BITS + 2 * self.radius.denominator.bit_length())

    def box(self) -> list[Real]:
        spread = arb(0, 1) * real(self.radius).enclosure()
        return [Ball(real(x).enclosure() + spread) for x in self.centre]

    def pairs(self, unknowns: Sequence[Real]) -> list[tuple[Real, Real]]:
        values = {f"x{n}": x for n, x in enumerate(unknowns, 1)}
        return [(evaluate(z, values), evaluate(mass, values)) for z, mass in self.atoms]

    def everywhere(self) -> Distribution:
        return Distribution.unchecked(self.pairs(self.box()))

    def require_twin_of(self, p: Distribution, sketch: Sketch) -> None:
        """Prove that some distribution in the box has exactly the sketch of `p`."""
        require(self.radius > 0, "the radius is not positive.")
        centre, box = [real(x) for x in self.centre], self.box()
        jets = self.pairs(Jet.variables(box))
        require(all(mass > 0 for _, mass in jets), "a mass is not positive on the whole box.")
        require(is_flat(total(mass for _, mass in jets)), "the total mass varies over the box.")
        at_centre = Distribution(self.pairs(centre))
        residuals, slopes = [], []
        for target, middle, jet in zip(sketch(p), sketch(at_centre), sketch(Distribution.unchecked(jets)), strict=True):
            if isinstance(jet, Jet) and not is_flat(jet):
                residuals.append([(middle - target).enclosure()])
                slopes.append([slope.enclosure() for slope in jet.slopes])
            else:
                require(middle == target, "a component that is constant on the box differs between the twins.")
        n = len(centre)
        require(len(slopes) == n, f"there are {len(slopes)} equations for {n} unknowns.")
        jacobian = arb_mat(slopes)
        inverse = jacobian.mid().inv().mid()
        radius = real(self.radius).enclosure()
        identity = arb_mat([[int(i == j) for j in range(n)] for i in range(n)])
        offsets = arb_mat([[arb(0, 1) * radius] for _ in range(n)])
        image = (identity - inverse * jacobian) * offsets - inverse * arb_mat(residuals)
        require(all(abs(x) < radius for x in image.entries()), "Krawczyk's operator does not map the box into itself.")


@record
class IntervalCollision(Witness, name="interval_collision"):
    p: ExactDistribution
    q: Enclosure
    move: Move

    def check(self, statement: Statement, context: Context) -> Finding:
        sketch = sketch_under(self.move, statement, context)
        with precision(self.q.bits):
            self.q.require_twin_of(self.p, sketch)
            apart = any(map(differ, sketch(self.move(self.p)), sketch(self.move(self.q.everywhere()))))
        require(apart, "the sketches are not certainly different after the move.")
        sizes = f"{len(self.p.atoms)} and {len(self.q.atoms)} atoms"
        return refuted(f"twins of {sizes}, which Krawczyk's test shows to exist, come apart after {self.move}")
