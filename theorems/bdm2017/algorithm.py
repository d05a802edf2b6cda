"""The projection of one atom onto evenly spaced points, in the pseudocode and in the text."""

from itertools import accumulate
from math import ceil, floor

from verify import Real, assume, for_all, maximum
from verify.operators import categorical_projection
from verify.strategies import integers, rationals

from .catalogue import paper

for_every_atom = for_all(points=integers(2), low=rationals(), gap=rationals(0), x=rationals())


@paper.claim(
    id="algorithm-1",
    title="The pseudocode's projection conserves mass",
    source="Algorithm 1",
    expect="refuted",
    seriousness="typo",
    repair="algorithm-1.repaired",
    remark=(
        "Where $b$ is a whole number, its floor is its ceiling, both shares are zero, and the atom is lost. This is a "
        "slip in the pseudocode alone: the paper's equation 7 is right, and its results survive."
    ),
)
@for_every_atom
def pseudocode(points: int, low: Real, gap: Real, x: Real) -> bool:
    r"""For $x$ within the grid and $b = (x - z_1)/\Delta$, giving $\lceil b \rceil - b$ to the point
    $\lfloor b \rfloor$ and $b - \lfloor b \rfloor$ to the point $\lceil b \rceil$ hands out a mass of 1.
    """
    assume(gap > 0 and low <= x <= low + (points - 1) * gap)
    b = (x - low) / gap
    below, above = ceil(b) - b, b - floor(b)
    return below + above == 1


@paper.claim(
    id="algorithm-1.repaired", title="Equation 7 conserves mass", source="Equation 7", expect="supported", budget=50
)
@for_every_atom
def equation_7(points: int, low: Real, gap: Real, x: Real) -> bool:
    r"""For $x$ within the grid, the shares $\max(0, 1 - |x - z_i|/\Delta)$ sum to 1, and are its projection."""
    assume(gap > 0 and low <= x <= low + (points - 1) * gap)
    grid = [low + n * gap for n in range(points)]
    shares = [maximum(0, 1 - abs(x - z) / gap) for z in grid]
    projected = categorical_projection(x, grid)
    return sum(shares) == 1 and [projected.cdf(z) for z in grid] == list(accumulate(shares))
