"""A statement as a person reads it: in the user's names, and in lines of a page's width."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import Any

from verify.export.coq.terms import ANY, ATOM, GAP, GROUP_END, GROUP_START, INFIX, Printer, Text, sort_text
from verify.export.statement.nodes import Node, Unsupported, make, parts_of, replaced, variable

PRELUDE = "BellmanPrelude"
WIDTH = 110
MAX_LENGTH = 400_000
_KEYWORDS = """Axiom CoFixpoint Definition Fixpoint Hypothesis Parameter Prop SProp Set Theorem Type Variable _ as at by
cofix else end exists exists2 fix for forall fun if in IF let match mod return then using where with
of is nosimpl R Rabs Rmax Rmin exp ln sqrt fst snd True False Admitted"""
_OVER = {"sum_below": "sum", "prod_below": "prod", "all_below": "every", "some_below": "some"}


@cache
def prelude() -> str:
    return (files("verify.export.coq") / f"{PRELUDE}.v").read_text(encoding="utf-8")


@cache
def _reserved() -> frozenset[str]:
    """Coq's keywords, and all that a statement may name: a variable must hide none of them."""
    definitions = prelude().partition("Part 2. The steps")[0]
    own = re.findall(r"^(?:Definition|Fixpoint|Coercion|Record) (\w+)", definitions, re.MULTILINE)
    records = re.findall(r"^Record .*:= (.*)", definitions, re.MULTILINE)
    return frozenset([*_KEYWORDS.split(), *own, *(x for line in records for x in re.findall(r"(\w+) [{:]", line))])


def identifier(name: str, taken: Collection[str] = ()) -> str:
    """As near to the name as Coq allows. Primes set it apart from the names that are taken."""
    letters = (c if c.isascii() or "α" <= c <= "ω" or "Α" <= c <= "Ρ" or "Σ" <= c <= "Ω" else "_" for c in name)
    found = re.sub(r"\W", "_", "".join(letters))
    found = found if re.match(r"[^\W\d_]", found) else f"x{found}"
    while found in taken or found in _reserved():
        found += "'"
    return found


def comment(text: str) -> str:
    """Nothing in the text can end the comment, open a string in it, or change how an editor shows what follows."""
    text = "".join(c if c == "\n" or unicodedata.category(c)[0] not in "CZ" else " " for c in text.strip())
    text = re.sub(r"(?<=\()(?=\*)|(?<=\*)(?=\))", " ", text.replace('"', "''"))
    return "(** " + "\n    ".join(line.rstrip() for line in text.split("\n")).replace("\n    \n", "\n\n") + " *)"


def statement_text(node: Node, taken: Collection[str] = ()) -> str:
    """Of a closed proposition. No variable gets a name that is `taken`."""
    printer = _Readable(taken)
    text = printer.scope(_unmarked(node.args[0] if node.op == "not" else node, {}))
    return _laid_out(printer.group(f"~ ({text})" if node.op == "not" else text))


def _unmarked(node: Node, done: dict[Node, Node]) -> Node:
    """Without the marks on a helper's arguments, and without the meanings of words."""
    if node not in done:
        parts = [_unmarked(part, done) for part in node.args[node.op == "word" :]]
        is_word = node.op == "word"
        done[node] = (
            parts[0]
            if node.op == "argument"
            else make(node.data, *parts, sort=node.sort)
            if is_word
            else node.with_args(parts)
        )
    return done[node]


def _alias(node: Node) -> Node:
    return _alias(node.args[0]) if node.op in ("named", "law_of") else node


class _Readable(Printer):
    gap = GAP

    def __init__(self, taken: Collection[str]) -> None:
        super().__init__()
        self.names: dict[Node, str] = {}
        self.taken, self.work = taken, 0

    def group(self, text: str) -> str:
        return f"{GROUP_START}{text}{GROUP_END}"

    def _named(self, node: Node, name: str) -> str:
        self.names[node] = identifier(name, {*self.taken, *self.names.values()})
        return self.names[node]

    def scope(self, body: Node) -> str:
        """The user's definitions stand where all their variables are bound, after any quantifiers."""
        outer, lets = dict(self.names), []
        for part in self._shown(body) if body.op not in ("forall", "exists") else ():
            if part.op == "named" and not part.loose and part not in self.names and _alias(part).op != "variable":
                value = self.at(part.args[0], ANY)
                lets.append(self.group(f"let {self._named(part, part.data)} :={GAP}{value} in"))
        text, self.names = self.at(body, ANY), outer
        return f"{GROUP_START}={GAP.join([*lets, text])}{GROUP_END}" if lets else text

    def _shown(self, body: Node) -> list[Node]:
        """Its parts, but not those of what already has a name."""
        return list(parts_of(body, lambda part: () if part in self.names else part.args))

    def _opened(self, x: Node, body: Node, name: str) -> str:
        """A loop's variable has the name that the user gave its item. It may hide what the body does not use."""
        parts = self._shown(body)
        name = next((part.data for part in parts if part.op == "named" and _alias(part) is x), name)
        self.names[x] = identifier(name, {*self.taken, *(self.names[part] for part in parts if part in self.names)})
        return self.names[x]

    def binder(self, node: Node, word: str, joint: str) -> Text:
        outer, body = dict(self.names), make(word, node) if word != "fun" else node
        groups: list[tuple[list[str], Any]] = []
        while body.op == {"fun": "lambda"}.get(word, word):
            function = body if word == "fun" else body.args[0]
            body = function(x := variable("", function.sort[1]))
            name = self._opened(x, body, function.data) if word == "fun" else self._named(x, function.data)
            if groups and groups[-1][1] == x.sort:
                groups[-1][0].append(name)
            else:
                groups.append(([name], x.sort))
        typed = [f"{' '.join(names)} : {sort_text(sort)}" for names, sort in groups]
        head = typed[0] if len(typed) == 1 else f"{GROUP_START}+{GAP.join(f'({each})' for each in typed)}{GROUP_END}"
        text, self.names = self.scope(body), outer
        return self.group(f"{word} {head}{joint}{GAP}{text}"), ANY

    def _over(self, word: str, function: Node, count: Node) -> Text:
        """A function of an index is shown as one of the item, if it reads nothing else."""
        body = function(k := variable(""))
        items, item = make("below", count), k
        if count.op == "span":
            items, item = make("range", *count.args), make("offset", count.args[0], k)
        elif count.op == "len":
            items = count.args[0]
            item = next(
                (
                    part
                    for part in parts_of(body)
                    if part.op == "apply"
                    and part.args[1] is k
                    and part.args[0].op == "item"
                    and part.args[0].args[0] is items
                ),
                k,
            )
        if item is not k and k not in (inner := replaced(body, {item: (x := variable("", item.sort))})).free:
            body = inner
        else:
            items, x = make("below", count), k
        outer, source = dict(self.names), self.at(items, ATOM)
        name = self._opened(x, body, "k" if x is k else "x")
        text, self.names = self.scope(body), outer
        return self.group(f"{word} {source} (fun {name} =>{GAP}{text})"), 10

    def infix(self, op: str, a: Node, b: Node) -> Text:
        """A chain of one operator is one group."""
        sign, level = INFIX[op]
        parts, is_logical = [a, b], op in ("and", "or", "implies")
        while is_logical and parts[-1].op == op:
            parts[-1:] = parts[-1].args
        if not is_logical:
            return super().infix(op, a, b)
        texts = [*(self.at(part, level - 1) for part in parts[:-1]), self.at(parts[-1], level)]
        return f"{GROUP_START}={f' {sign}{GAP}'.join(texts)}{GROUP_END}", level

    def text(self, node: Node) -> Text:
        self.work += 1
        if self.work > MAX_LENGTH:
            raise Unsupported("its statement is too long to write out")
        if node in self.names:
            return self.names[node], ATOM
        match node.form:
            case "named" | "law_of", inner:
                return self.text(inner)
            case "span", a, b:
                return self.text(b - a)
            case "offset", a, k:
                return self.text(a + k)
            case op, function, count if op in (*_OVER, "greatest", "least"):
                return self._over(_OVER.get(op, op), function, count)
            case "apply", _, _:
                parts: list[str] = []
                while node.op == "apply":
                    node, parts = node.args[0], [self.at(node.args[1], ATOM), *parts]
                return self.call(self.at(node, 10), *parts)
        return super().text(node)

    def call(self, name: str, *parts: str) -> Text:
        return (f"{GROUP_START}+{GAP.join([name, *parts])}{GROUP_END}", 10) if parts else (name, ATOM)


def _laid_out(text: str) -> str:
    """A group that does not fit breaks at its gaps. After "=" it keeps its indent, and after "+" it fills its lines."""
    stack: list[list[Any]] = [[]]
    for token in re.split(f"({GROUP_START}[=+]?|[{GROUP_END}{GAP}])", text):
        if token.startswith(GROUP_START):
            stack.append([token[1:]])
        elif token == GROUP_END:
            done = stack.pop()
            stack[-1].append((sum(map(_width, done[1:])), *done))
        elif token:
            stack[-1].append(token)
    lines = ["  "]

    def write(part: Any, indent: int, is_flat: bool) -> None:
        if isinstance(part, str):
            lines[-1] += part
            return
        width, style, *inner = part
        is_flat = is_flat or len(lines[-1]) + width <= WIDTH
        margin = len(lines[-1]) - len(lines[-1].lstrip())
        indent = margin if style == "=" and not lines[-1].strip() else min(margin + 2, WIDTH // 2)
        for place, each in enumerate(inner):
            if each != GAP:
                write(each, indent, is_flat)
            elif is_flat or (style == "+" and len(lines[-1]) + _next_width(inner[place + 1 :]) < WIDTH):
                lines[-1] += " "
            else:
                lines.append(" " * indent)

    write(stack[0][0], 2, False)
    return "\n".join(lines)


def _width(part: Any) -> int:
    return len(part) if isinstance(part, str) else int(part[0])


def _next_width(parts: list[Any]) -> int:
    return sum(map(_width, parts[: parts.index(GAP)] if GAP in parts else parts))
