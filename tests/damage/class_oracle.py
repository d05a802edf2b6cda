"""Whether a statement about a small function class is true, by brute force from the definitions."""

from fractions import Fraction
from itertools import pairwise, permutations, product

import sympy


def holds(statement):
    match statement.name:
        case "eluder_at_least" | "eluder_at_most":
            at_least = statement.name == "eluder_at_least"
            length, block = statement.length + (not at_least), statement.function_class.blocks[0]
            if not 0 < length <= block.shape[0]:
                return (length == 0) == at_least
            return (dimension(block, statement.epsilon) >= length) == at_least
        case "complete":
            return all(_contains(statement.function_class, target) for target in _targets(statement))
        case "distbc_error":
            return _grid_error(statement.mdp, statement.laws.grid) == statement.error
    raise NotImplementedError(statement.name)


def dimension(block, epsilon):
    if block.name == "tabular":
        return block.points * (block.range[1] - block.range[0] > epsilon)
    if block.name == "linear" and block.dimension == block.shape[1] == 1:
        # On a line, x is independent if it is wide enough and its square exceeds the sum of the earlier ones.
        squares = []
        for x in sorted(abs(x) for ((x,),) in block.features):
            squares += [x * x] * (2 * block.radius * x > epsilon and x * x > sum(squares))
        return len(squares)
    if block.name != "finite":
        raise NotImplementedError(block)
    apart = {
        tuple(tuple(a - b for a, b in zip(u, v, strict=True)) for u, v in zip(f, g, strict=True))
        for f, g in permutations(set(block.values), 2)
    }

    def longest(gap, earlier):
        """With e just below `gap`."""
        close = [d for d in apart if sum(v * v for x in earlier for v in d[x]) < gap**2]
        free = {x for d in close for x in range(block.shape[0]) if d[x][0] >= gap}
        return max((longest(gap, [*earlier, x]) for x in free), default=len(earlier))

    return max((longest(gap, []) for gap in {at[0] for d in apart for at in d} if gap > epsilon), default=0)


def _tables(mdp):
    return [mdp.table(step) for step in range(1 if mdp.is_homogeneous else mdp.horizon)]


def _targets(statement):
    """The backups of sure returns on a grid, or of the corners of the cube of maps."""
    mdp, H, N = statement.mdp, statement.mdp.horizon, statement.function_class.shape[1]
    sure = [[(Fraction(H * i, 4)) ** n for n in range(N + 1)] for i in range(5)]
    corners = [[1, *(on * H**n for n, on in enumerate(corner, 1))] for corner in product((0, 1), repeat=min(N, 3))]
    if statement.over == "maps" and N > 3:
        raise NotImplementedError(N)

    def moment(o, n, following):
        raw = sure[0] if o.done else following[o.next]
        return sum(int(sympy.binomial(n, j)) * o.reward ** (n - j) * raw[j] for j in range(n + 1)) / H ** (n - 1)

    choices = corners if statement.over == "maps" else sure
    for table, following in product(_tables(mdp), product(choices, repeat=len(mdp.states))):
        yield {
            x: [sum(o.probability * moment(o, n, following) for o in table[s][a]) for n in range(1, N + 1)]
            for x, (s, a) in enumerate(mdp.pairs())
            if a in table[s]
        }


def _contains(own, target):
    flat = [value for values in target.values() for value in values]
    match own.name:
        case "product":
            ends = pairwise(sum(factor.shape[1] for factor in own.factors[:n]) for n in range(len(own.factors) + 1))
            parts = ({x: values[start:stop] for x, values in target.items()} for start, stop in ends)
            return all(map(_contains, own.factors, parts))
        case "finite":
            return any([v for x in target for v in function[x]] == flat for function in own.values)
        case "linear":
            features, wanted = sympy.Matrix([row for x in target for row in own.features[x]]), sympy.Matrix(flat)
            least = features.pinv() * wanted
            return features * least == wanted and bool(least.dot(least) <= own.radius**2)
    met = (sum(w * flat[i] for i, w in c.weights) <= c.at_most for c in getattr(own, "constraints", ()))
    return all(own.range[0] <= value <= own.range[1] for value in flat) and all(met)


def _grid_error(mdp, grid):
    """The error is piecewise linear in each sure next return, with its peaks midway between grid points."""

    def error(outcomes, returns):
        landed = ((o.probability, o.reward + (0 if o.done else returns[o.next])) for o in outcomes)
        return sum(chance * min(abs(z - near) for near in grid) for chance, z in landed)

    def worst(outcomes):
        peaks = {(a + b) / 2 - o.reward for a, b in pairwise(grid) for o in outcomes}
        returns = [0, mdp.horizon, *(z for z in peaks if 0 < z < mdp.horizon)]
        return max(error(outcomes, chosen) for chosen in product(returns, repeat=len(mdp.states)))

    return max(worst(outcomes) for table in _tables(mdp) for actions in table for outcomes in actions.values())
