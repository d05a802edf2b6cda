"""Terms and propositions in Coq's syntax. `statements.py` adds the user's names, and `proofs.py` abbreviations."""

from verify.export.statement.nodes import Node, Sort
from verify.kernel.real import RELATIONS, Signs

ATOM, APPLIED, ANY = 0, 10, 200
"""Levels, as in Coq: a term is put in brackets where only a lower one may stand."""
INFIX = {
    "*": ("*", 40),
    "/": ("/", 40),
    "+": ("+", 50),
    "-": ("-", 50),
    **{relation: ({"==": "=", "!=": "<>"}.get(relation, relation), 70) for relation in RELATIONS},
    "and": ("/\\", 80),
    "or": ("\\/", 85),
    "iff": ("<->", 95),
    "implies": ("->", 99),
}
_FROM_THE_RIGHT = ("and", "or", "implies")
_SIGNS = {"<": "Neg", "<=": "NonPos", "==": "Zero", "!=": "NonZero", ">=": "NonNeg", ">": "Pos"}
SIGNS: dict[Signs, str] = {RELATIONS[relation]: name for relation, name in _SIGNS.items()}
SIGNS |= {frozenset(): "Never", frozenset((-1, 0, 1)): "Any"}
Text = tuple[str, int]
"""With its level."""


def sort_text(sort: Sort, is_inner: bool = False) -> str:
    match sort:
        case "->", a, b:
            text = f"{sort_text(a, True)} -> {sort_text(b)}"
        case "*", a, b:
            text = f"{sort_text(a, True)} * {sort_text(b, True)}"
        case "sequence", entry:
            text = f"sequence {sort_text(entry, True)}"
        case _:
            return str(sort)
    return f"({text})" if is_inner else text


class Printer:
    gap = " "
    """Where a line may be broken."""

    def __init__(self) -> None:
        self.bound: list[str] = []

    def at(self, node: Node, level: int) -> str:
        text, own = self.text(node)
        return f"({text})" if own > level else text

    def group(self, text: str) -> str:
        """Its gaps are broken together, or not at all."""
        return text

    def call(self, name: str, *parts: str) -> Text:
        return (self.group(self.gap.join([name, *parts])), APPLIED) if parts else (name, ATOM)

    def binder(self, node: Node, word: str, joint: str) -> Text:
        self.bound.append(name := f"b{len(self.bound)}")
        body = self.at(node.args[0], ANY)
        self.bound.pop()
        return f"{word} {name} : {sort_text(node.sort[1])}{joint} {body}", ANY

    def infix(self, op: str, a: Node, b: Node) -> Text:
        sign, level = INFIX[op]
        return self.group(self._chain(op, a, b, sign, level)), level

    def _chain(self, op: str, a: Node, b: Node, sign: str, level: int) -> str:
        left = self.at(a, level if level <= 50 else level - 1)
        return f"{left} {sign}{self.gap}{self.at(b, self._right(op, b, level))}"

    def _right(self, op: str, b: Node, level: int) -> int:
        return ANY if op == "implies" else level if op in _FROM_THE_RIGHT else level - 1

    def text(self, node: Node) -> Text:
        at, parts = self.at, node.args
        match node.op:
            case "bound":
                return self.bound[-1 - node.data], ATOM
            case "integer" | "nat":
                return f"({node.data})" if node.data < 0 else str(node.data), ATOM
            case "lambda":
                return self.binder(node, "fun", " =>")
            case "forall" | "exists":
                return self.binder(parts[0], node.op, ",")
            case op if op in INFIX:
                return self.infix(op, *parts)
            case "^":
                return f"{at(parts[0], APPLIED)} ^ {node.data}", 30
            case "negative":  # before a digit, the sign would be part of the number
                return (
                    f"- ({inner})" if (inner := at(parts[0], 30)).lstrip(GROUP_START)[0].isdigit() else f"- {inner}"
                ), 35
            case "not":
                return f"~ {at(parts[0], 69)}", 75
            case "if":
                test, yes, no = at(parts[0], ATOM), at(parts[1], ANY - 1), at(parts[2], ANY)
                return self.group(f"if decide {test}{self.gap}then {yes}{self.gap}else {no}"), ANY
            case "pair":
                return self.group(f"({at(parts[0], ANY - 1)},{self.gap}{at(parts[1], ANY - 1)})"), ATOM
            case "apply":
                return self.call(at(parts[0], APPLIED), at(parts[1], ATOM))
            case "symbol" | "replayed":
                return self.text(parts[0])
            case "root":
                return self.call(*(["sqrt"] if node.data == 2 else ["root", str(node.data)]), at(parts[0], ATOM))
            case "has_sign":
                return self.call("has_sign", SIGNS[node.data], at(parts[0], ATOM))
        return self.call(node.op, *(at(part, ATOM) for part in parts))


GROUP_START, GROUP_END, GAP = "\x01", "\x02", "\x03"
"""These stand in a statement's text until its lines are laid out."""
