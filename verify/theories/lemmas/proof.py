"""The proof of a lemma: the checker evaluates its formula down the certificate's tree, and expands each identity."""

from collections import defaultdict
from dataclasses import field, replace
from typing import Any

from verify.kernel.records import record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.kernel.verdicts import Finding, if_also, proved, supported
from verify.theories.lemmas.arguments import decode
from verify.theories.lemmas.glossary import Glossary
from verify.theories.lemmas.lemma import AboutLemma, Ending, Lemma
from verify.theories.lemmas.tree import Dice, Setting, Tree, Walk

EXAMPLES = 12
SHAPES_LISTED = 12

Shape = tuple[tuple[str, str, object], ...]


@record
class Proof(Witness, name="lemma_proof"):
    setting: Setting
    steps: tuple[str, ...]
    example: dict[str, Any]
    """Arguments that meet the hypotheses, so that the proof is about something."""
    symbols: dict[str, str] = field(default_factory=dict)
    """What each name in the steps' polynomials stands for."""
    hypotheses: dict[str, str] = field(default_factory=dict)
    """What each name that an identity cites says."""

    def check(self, statement: Statement, context: Context) -> Finding:
        lemma, steps = about(statement, AboutLemma).lemma(context), iter(self.steps)
        require(not lemma.negated, "that something exists is proved by an example.")
        require(not lemma.obstacle, f"it has no formula to prove, since {lemma.obstacle}.")
        require(set(self.example) == set(lemma.strategies), "the example has other arguments than the lemma.")
        met = lemma.at({name: decode(data) for name, data in self.example.items()})
        require(met == (Ending.TRUE, ""), "the example does not meet the hypotheses and the conclusion.")
        glossary = Glossary(self.symbols, self.hypotheses)
        tree = Tree(lemma, self.setting, lambda walk: glossary.numbered(next(steps, "..."), walk.path))
        closed: dict[Shape, bool] = defaultdict(lambda: True)
        undefined, reduces, capped, partial = set(), True, False, False
        for walk in tree.walks():
            closed[tuple(walk.shape)] &= walk.leaf != "open"
            capped, partial = capped or bool(walk.capped), partial or walk.partial
            if walk.leaf.startswith("end"):
                reduces &= all(dist.expectations_used < self.setting.atoms for dist in walk.capped)
                undefined |= {walk.reason} if walk.ending == Ending.UNDEFINED else set()
        require(next(steps, None) is None, "the proof has steps to spare.")
        follow_examples(lemma, tree)
        provisos = tuple(sorted(undefined))
        but = if_also(provisos)
        if all(closed.values()) and reduces and not partial:
            how = f" (shapes up to {self.setting.atoms} atoms suffice, by Richter's theorem)" if capped else ""
            return replace(proved(f"{lemma.range()}{how}{but}"), provisos=provisos)
        shapes = _proved_shapes(closed)
        require(shapes, "the proof closes no shape.")
        if all(closed.values()) and not partial:
            return supported(f"proved up to {self.setting.atoms} atoms{but}", shapes=len(shapes))
        listing = "; ".join(map(_in_words, shapes[:SHAPES_LISTED])) + "; …" * (len(shapes) > SHAPES_LISTED)
        return supported(f"proved for {len(shapes)} shapes ({listing}){but}", shapes=len(shapes))


def follow_examples(lemma: Lemma, tree: Tree) -> None:
    """Exact cases must end where the tree says. This guards against a fault in how symbols are treated."""
    for seed in range(EXAMPLES):
        ending, _ = lemma.on(Dice(seed, tree.setting.atoms))
        require(ending != Ending.FALSE or not tree.setting.general, "an exact case is false.")
        if ending != Ending.UNDECIDED and not tree.setting.general:
            leaf = Walk(tree, dice=Dice(seed, tree.setting.atoms)).run().leaf
            require(leaf in ("open", f"end {ending}"), f"an exact case ends {ending}, where the tree has {leaf!r}.")


def _proved_shapes(closed: dict[Shape, bool]) -> list[Shape]:
    """A path can end before the last choice. If it is open it spoils all the shapes after it; if not, it names none."""
    starts = {shape: [shape[:length] for length in range(len(shape))] for shape in closed}
    unfinished = {start for shape in closed for start in starts[shape]}
    whole = (shape for shape in closed if closed[shape] and shape not in unfinished)
    return [shape for shape in whole if all(closed.get(start, True) for start in starts[shape])]


def _in_words(shape: Shape) -> str:
    def counted(n: object, what: str) -> str:
        return f"{n} {what.replace('ies', 'y').removesuffix('s') if n == 1 else what}"

    return ", ".join(f"{name} = {n}" if what == "value" else f"{name}: {counted(n, what)}" for name, what, n in shape)
