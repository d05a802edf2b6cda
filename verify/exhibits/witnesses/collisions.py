"""A collision, worked through: the twins, their sketches before and after the move, and the MDP that they form."""

from contextlib import suppress

from verify.exhibits.explain import explain
from verify.exhibits.model import Exhibit, Note, Table
from verify.exhibits.numbers import cdf_plot, shown
from verify.kernel.distribution import Distribution
from verify.kernel.exact import exact
from verify.kernel.precision import precision
from verify.kernel.real import WORKING_BITS, differ
from verify.kernel.rules import Context, Statement
from verify.theories.mdps.model.mdp import MDP
from verify.theories.sketches.collision import Collision, Mix, Move, sketch_under
from verify.theories.sketches.interval_collision import IntervalCollision


@explain.register
def _exact(witness: Collision, statement: Statement, context: Context) -> list[Exhibit]:
    exhibits = _worked(witness.p, witness.q, witness.move, statement, context, WORKING_BITS)
    if isinstance(witness.move, Mix) or witness.move.discount == 1:
        exhibits.insert(2, _mdp_table(witness))
    return exhibits


@explain.register
def _enclosed(witness: IntervalCollision, statement: Statement, context: Context) -> list[Exhibit]:
    with precision(witness.q.bits):
        q = witness.q.everywhere()
    note = Note("The numbers of q are irrational. The certificate holds a box, and a proof that q lies inside it.")
    return [*_worked(witness.p, q, witness.move, statement, context, witness.q.bits), note]


def collision_mdp(twin: Distribution, move: Move) -> MDP:
    """Two steps: the first makes the move, and the second pays a draw from the twin or the partner."""
    if isinstance(move, Mix):
        first, laws = [("twin", 1 - move.weight, 0), ("partner", move.weight, 0)], {"partner": move.partner}
    else:
        first, laws = [("twin", 1, move.reward)], {}  # type: ignore[list-item]
    rows: list[tuple[object, ...]] = [("start", after, chance, reward, False) for after, chance, reward in first]
    rows += [(name, "end", mass, z, True) for name, law in {"twin": twin, **laws}.items() for z, mass in law.atoms]
    fields = ("state", "next", "probability", "reward", "done")
    return MDP(({"action": "go", **dict(zip(fields, row, strict=True))} for row in rows), horizon=2)


def _worked(
    p: Distribution, q: Distribution, move: Move, statement: Statement, context: Context, bits: int
) -> list[Exhibit]:
    sketch = sketch_under(move, statement, context)
    with precision(bits):
        moved = {"p, moved": move(p), "q, moved": move(q)}
        columns = zip(sketch.labelled(p), *(sketch(dist) for dist in moved.values()), strict=True)
        rows = tuple(
            (label, shown(before), shown(left), shown(right), "differ" if differ(left, right) else "")
            for (label, before), left, right in columns
        )
    exhibits: list[Exhibit] = [
        Note(f"The twins p = {_written(p)} and q = {_written(q)} have the same sketch. After {move}, they do not."),
        Table("The sketch before and after", ("component", "before", *moved, ""), rows),
    ]
    with suppress(ValueError):  # numbers too large for a float have no picture
        exhibits += [cdf_plot("The twins", {"p": p, "q": q}), cdf_plot("After the move", moved)]
    return exhibits


def _written(dist: Distribution) -> str:
    return "{" + ", ".join(f"{shown(z)}: {shown(mass)}" for z, mass in dist.atoms) + "}"


def _mdp_table(witness: Collision) -> Table:
    chances: dict[tuple[str, ...], list[str]] = {}
    for column, twin in enumerate((witness.p, witness.q)):
        for row in collision_mdp(twin, witness.move).to_json()["transitions"]:
            chances.setdefault((row["state"], row["next"], row["reward"]), ["0", "0"])[column] = row["probability"]
    order = ["start", "twin", "partner"]
    return Table(
        "As two MDPs of horizon 2: every later state has the same sketch in both, but the start does not",
        ("state", "next", "reward", "chance with p", "chance with q"),
        tuple((*key, *chances[key]) for key in sorted(chances, key=lambda key: (order.index(key[0]), exact(key[2])))),
    )
