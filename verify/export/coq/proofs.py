"""A derivation as a script of Coq's tactics. All its terms are explicit, so Coq searches for nothing."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from verify.export.coq.statements import comment
from verify.export.coq.terms import ANY, ATOM, SIGNS, Printer, Text
from verify.export.proof.arithmetic import OPERATIONS
from verify.export.proof.script import Block, Calculation, Fact, Proof
from verify.export.statement.nodes import Node, R
from verify.export.theorems import Item

LONG = 50
"""A longer term gets a name."""
MAX_INLINED = 600
"""A longer proof is a fact of its own, even if it is used only once."""
MAX_INDENT = 20
_WITHOUT_ROOTS = "repeat (rewrite root_positive by interval); cbn [Z.of_nat Pos.of_succ_nat Pos.succ]. "


def _children(part: Any) -> Iterator[Any]:
    if isinstance(part, Proof):
        yield from (part.head, *part.args)
    elif isinstance(part, Fact | Block):
        yield part.proof if isinstance(part, Fact) else part.ending
    elif isinstance(part, Calculation):
        yield from part.hypotheses


def _uses(root: Block) -> Counter[Any]:
    """How often each fact is cited by what the proof needs."""
    found, pending = Counter[Any](), [root]
    while pending:
        for child in _children(pending.pop()):
            if isinstance(child, Fact):
                found[child] += 1
            if not isinstance(child, Fact) or found[child] == 1:
                pending.append(child)
    return found


def _literal(part: Any) -> str:
    return SIGNS[part] if isinstance(part, frozenset) else f"({part})" if type(part) is int and part < 0 else str(part)


class _Numbers(Printer):
    """For a calculation: it names the terms for which the lemma has variables."""

    def __init__(self, calculation: Calculation) -> None:
        super().__init__()
        self.calculation, self.names = calculation, dict[Node, str]()

    def text(self, node: Node) -> Text:
        is_arithmetic = node.op in (*OPERATIONS, "integer") and node not in self.calculation.opaque
        if node.op == "variable" or (self.calculation.variables is None and node.sort == R and not is_arithmetic):
            return self.names.setdefault(node, f"x{len(self.names) + 1}"), ATOM
        return super().text(node)

    def proof(self, part: Any, facts: Mapping[Fact, str]) -> str:
        if isinstance(part, Proof):
            return f"({' '.join([part.head, *(self.proof(each, facts) for each in part.args)])})"
        return (
            facts[part] if isinstance(part, Fact) else self.at(part, ATOM) if isinstance(part, Node) else _literal(part)
        )


class Calculations:
    """The lemmas about numbers that one proof needs. It begins with them."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.has_intervals = False

    def lemma(self, calculation: Calculation) -> tuple[str, list[Node]]:
        """Its name, and the terms at which it is used."""
        printer, method = _Numbers(calculation), calculation.method
        for x in calculation.variables or ():
            printer.text(x)
        facts = {fact: f"h{n}" for n, fact in enumerate(calculation.hypotheses, 1)}
        hypotheses = "".join(f" ({name} : {printer.at(fact.claim, ANY)})" for fact, name in facts.items())
        goal, start = printer.at(calculation.claim, ANY), printer.proof(calculation.start, facts)
        variables = " ".join(printer.names.values())
        if method == "ring":
            script = f"refine {start}. {'split; ' * (calculation.claim.op == 'is_ratio')}ring."
        elif method == "expansion":
            script = "unfold Rdiv. ring."
        elif method == "whole":
            script = "whole_polynomial."
        elif method == "interval":
            self.has_intervals, roots = True, _WITHOUT_ROOTS if "root " in goal else ""
            script = f"intros. {roots}{_by_interval(list(printer.names.values()))}."
        else:
            orders = "".join(f" {order - 1}" for order in calculation.orders)
            script = f"intros. apply (fact_{method} {variables}{orders}); cbn; lra."
        binders = f"({variables} : R)" * bool(variables) + hypotheses
        given = " ".join([*printer.names.values(), *facts.values()])
        goal, script = (f"forall {binders.strip()}, {goal}", f"intros {given}. {script}") if given else (goal, script)
        text = f"{goal}).\n  {{ clear. {script} }}"
        name = self.names.setdefault(text, f"calculation_{len(self.names) + 1}")
        return name, [calculation.variables[x] if calculation.variables else x for x in printer.names]

    def lines(self) -> list[str]:
        return [f"  assert ({name} : {text}" for text, name in self.names.items()]


def _by_interval(variables: list[str]) -> str:
    """The checker halves a box at most 60 times, and uses the slope where plain balls do not serve."""
    if not variables:
        return f"first [{' | '.join(f'interval with (i_prec {bits})' for bits in (60, 400, 4000))}]"
    halved = ", ".join(f"i_bisect {x}" for x in variables)
    tries = (
        f"interval with ({halved}, {more}i_depth {depth}, i_prec 80)"
        for more, depth in (("", 10), (f"i_autodiff {variables[0]}, ", 60))
    )
    return f"first [{' | '.join(tries)}]"


class Tactics(Printer):
    def __init__(self, item: Item, items: Mapping[Item, str]) -> None:
        super().__init__()
        assert item.proof
        self.item, self.items, self.calculations = item, items, Calculations()
        self.uses, self.serial = _uses(item.proof), count(1)
        self.names: ChainMap[Any, Text] = ChainMap()
        self.lines: list[str] = []
        self.depth = 1
        self.block(item.proof)
        self.lines[:0] = self.calculations.lines()

    def line(self, text: str) -> None:
        self.lines.append("  " * min(self.depth, MAX_INDENT) + text)

    def text(self, node: Node) -> Text:
        if node.loose:
            return super().text(node)
        if node in self.names:
            return self.names[node]
        outer, self.bound = self.bound, []
        found = super().text(self.item.witnesses.get(node, node))
        self.bound = outer
        if len(found[0]) > LONG or node.op == "variable":
            self.line(f"pose ({(name := f't{next(self.serial)}')} := {found[0]}).")
            found = name, ATOM
        self.names[node] = found
        return found

    def proof(self, part: Any, holes: list[Block]) -> str:
        if isinstance(part, Node):
            text = self.at(part, ATOM)
            return text if part.sort != R or text[0] not in "(0123456789" else f"{text}%R"
        if isinstance(part, Block):
            holes.append(part)
            return "_"
        if isinstance(part, Fact):
            return self.names[part][0]
        if isinstance(part, Item):
            return self.items[part]
        if isinstance(part, Calculation):
            name, terms = self.calculations.lemma(part)
            return f"({' '.join([name, *(self.proof(each, holes) for each in (*terms, *part.hypotheses))])})"
        if isinstance(part, Proof):
            head = f"@{part.head}" if isinstance(part.head, str) else self.proof(part.head, holes)
            return f"({' '.join([head, *(self.proof(each, holes) for each in part.args)])})"
        return _literal(part)

    def block(self, block: Block) -> None:
        self.names = self.names.new_child()
        if block.note:
            self.line(comment(block.note).replace("(**", "(*", 1))
        for term in block.witnesses:
            self.line(f"exists {self.at(term, ATOM)}.")
        for each in block.given:
            self.names[each] = f"{'h' if isinstance(each, Fact) else 'v'}{next(self.serial)}", ATOM
        if block.given:
            self.line(f"intros {' '.join(self.names[each][0] for each in block.given)}.")
        for fact in block.facts:
            if self.uses[fact]:
                self.fact(fact)
        self.finish(block.ending)
        self.names = self.names.parents

    def fact(self, fact: Fact) -> None:
        holes: list[Block] = []
        text = self.proof(fact.proof, holes)
        if not holes and self.uses[fact] == 1 and len(text) <= MAX_INLINED:
            self.names[fact] = text, ATOM
            return
        name = f"h{next(self.serial)}"
        if holes:
            self.line(f"assert ({name} : {self.at(fact.claim, ANY)}). {{")
            self.depth += 1
            self.fill(text, holes)
            self.depth -= 1
            self.lines[-1] += " }"
        else:
            self.line(f"pose proof {text} as {name}.")
        self.names[fact] = name, ATOM

    def finish(self, proof: Any) -> None:
        holes: list[Block] = []
        self.fill(self.proof(proof, holes), holes)

    def fill(self, text: str, holes: list[Block]) -> None:
        if text != "_":
            self.line(f"{'refine' if holes else 'exact'} {text}.")
        for block in holes[:-1]:
            self.lines[-1] += " {"
            self.block(block)
            self.lines[-1] += " }"
        if holes:
            self.block(holes[-1])
