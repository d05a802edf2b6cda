"""The lines of a proof. They leave out what is immediate, and what nothing rests on."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import prod

from verify.exhibits.model import INDENT
from verify.exhibits.words.notation import WIDTH, Notation, two_sided
from verify.exhibits.words.outline import LOOPS, OPPOSITES, Fact, Node, Use, outline
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import _PART, _TERM, Polynomial, factors, monic, read_polynomial
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import BRANCHING, Route

MOST_TERMS = 6
"""Of a longer identity, only what it cites is told."""

_REASONS = {
    "exp_inverts_log": "As exp and log are increasing and inverse",
    "exp_tangent": "As exp lies above its tangent at {1}",
    "exp_quadratic": "By Taylor's theorem for exp({0}), to order 2",
    "exp_cubic": "By Taylor's theorem for exp({0}), to order 3",
    "log_tangent": "As log lies below its tangent at {1}",
    "log_quadratic": "By Taylor's theorem for log({0}) at 1, to order 2",
    "root_rises": "As a root is increasing",
    "mean_value": "By the mean value theorem for {v} → {0}, from {1} to {2}",
    "box": "By interval arithmetic on {ranges}",
    "same": "As their arguments are equal",
    "unfold": "By the last step of {0}",
    "whole": "As {0} is a whole number",
}
_NOT_NEGATIVE = ("exp_tangent", "exp_cubic", "log_tangent")
_MOVED = re.compile(r"at\(x(\d+), _1\)")
_STATED, _CITED = re.compile("\0(\\d+)\0"), re.compile("\1(\\d+)\1")
"""Marks for where a fact is stated and where it is cited. It gets a number only if it has both."""


@dataclass
class _Told:
    """A subtree. Without lines it is immediate."""

    lines: list[str] = field(default_factory=list)
    needs: set[Fact] = field(default_factory=set)
    is_excluded: bool = False
    """Whether a hypothesis rules it out."""


def in_words(proof: Proof, lemma: Lemma) -> list[str]:
    """The lines of a proof that the checker has accepted. Those of a case are indented under it."""
    nodes, taken = outline(proof, lemma), re.findall(r"\w+", " ".join([*lemma.strategies, *proof.symbols.values()]))
    for is_thorough in (False, True):
        teller = _Teller(nodes, Notation(taken), is_thorough)
        if lines := teller.told(()).lines:
            return teller.finished(lines)
    return teller.finished([teller.at_sight()])


class _Teller:
    def __init__(self, nodes: dict[Route, Node], notation: Notation, is_thorough: bool) -> None:
        """If it is thorough it tells side conditions too, for a proof that has nothing else."""
        self.nodes, self.notation, self.is_thorough = nodes, notation, is_thorough
        self.marked: dict[Fact, tuple[int, ProofPath]] = {}
        self.earned: set[Fact] = set()
        """The facts that take an argument, so that what follows from them is no side condition."""
        self.answered: set[Fact] = set()
        """The contradictions that the line of a rule announces."""

    def told(self, route: Route) -> _Told:
        if (node := self.nodes.get(route)) is None:
            return _Told(["The certificate has this case, which is not written out here."])
        uses = [(use, facts) for use in node.uses if (facts := _concluded(use))]
        for use, facts in uses:
            if not _is_obvious(use):
                self.earned.update(facts)
                self.answered.update(filter(_is_absurd, facts))
        found = self._step(route, node)
        found.needs |= node.needs
        for use, facts in reversed(uses):
            if needed := [fact for fact in facts if fact in _with_earlier(found.needs)]:
                found.needs |= use.needs
                found.lines[:0] = [self._use(use, needed, node.path)] * (not _is_obvious(use) or self.is_thorough)
        return found

    def _step(self, route: Route, node: Node) -> _Told:
        kind, _, rest = node.step.partition(" ")
        if kind == "end":
            return _Told(is_excluded=rest != "true")
        if kind == "open":
            return _Told(["This case is left open."])
        if kind == "absurd":
            cited = _cited(rest, node.facts)
            if self.answered & cited or self._is_immediate(rest, cited, node.path):
                return _Told([], cited)
            return _Told([f"{_capital(self._identity(rest, node))}: a contradiction."], cited)
        if kind == "use":
            found = self.told((*route, 0))
            if rest.startswith("induction("):
                found.lines = [self._induction(rest, node, not found.lines), *found.lines]
            return found
        if kind in ("choose", "either"):
            return self._choice(route, node)
        return self._fork(route, node) if kind == "fork" else self._claim(route, node)

    def _choice(self, route: Route, node: Node) -> _Told:
        routes = [(*route, n) for n in range(node.branches)]
        parts = [self.told(each) for each in routes]
        names = [self.nodes[each].option if each in self.nodes else "of another shape" for each in routes]
        if node.step == "either":
            names = ["that the loop runs to its end", "that the loop stops at some first step"]
        cases = [(name, part) for name, part in zip(names, parts, strict=True) if part.lines]
        found = _joined(parts)
        if len(parts) == 1 or (node.step == "either" and not parts[1].lines):
            found.lines = parts[0].lines
        elif node.step == "either" and not parts[0].lines:
            found.lines = ["Take the first step at which the loop would stop.", *parts[1].lines]
        elif cases:
            found.lines = [line for name, part in cases for line in _under(f"Case {name}:", part.lines)]
            found.lines += ["The other cases are immediate."] * (len(cases) < len(parts))
        return found

    def _fork(self, route: Route, node: Node) -> _Told:
        parts = [self.told((*route, 0)), self.told((*route, 1))]
        found = _joined(parts)
        if all(part.lines for part in parts):
            for n, part in enumerate(parts):
                found.lines += _under(f"Case {self._branch(route, n)}:", part.lines)
        elif any(part.lines for part in parts):
            n = int(not parts[0].lines)
            taken, other, after = parts[n], parts[1 - n], self.nodes.get((*route, n))
            fact = after.branch if after else None
            is_needed = fact is not None and fact in _with_earlier(taken.needs) and not _is_sign(fact, node.path)
            if after and after.ending == Ending.FALSE and not node.ending and not other.is_excluded:
                found.lines = [f"Suppose instead that {self._branch(route, n)}."]
            elif other.is_excluded and not node.ending:
                found.lines = [f"By hypothesis, {self._branch(route, n)}."] * is_needed
            elif node.is_inductive:
                found.lines = [f"By the induction hypothesis, {self._branch(route, n)}."] * is_needed
            elif is_needed or not (node.ending or (fact and _is_index(fact, node.path))):
                found.lines = [f"We may assume {self._branch(route, n)}, as the other case is immediate."]
            found.lines += taken.lines
        return found

    def _claim(self, route: Route, node: Node) -> _Told:
        """A `show`, or a `suppose`, which shows the opposite of what it supposes."""
        if node.step.startswith("show"):
            identity, n = node.step.rpartition(" by ")[2], 0
            why = _Told([], _cited(identity, node.facts))
            is_order = not (node.ending or self.is_thorough or self.earned & why.needs) and _is_sum(identity)
            if not is_order and not self._is_immediate(identity, why.needs, node.path):
                why.lines = [f"{self._identity(identity, node)}."]
        else:
            why, n = self.told((*route, 0)), 1
        after = self.nodes.get((*route, n))
        if after and after.branch and why.lines:
            self.earned.add(after.branch)
        found = self.told((*route, n))
        if node.ending and after and after.branch not in _with_earlier(found.needs):
            return found
        found.needs |= why.needs
        if why.lines and n == 0:
            rest = "" if found.lines or not node.ending else " The rest is immediate."
            asked = after.asked if after and after.step == "end true" and not (found.lines or node.ending) else None
            if after and asked and asked[0] and len(factors(str(asked[0]))) > 1:
                found.lines = [self._by_signs(asked, after.path)]
            found.lines.insert(0, f"We have {self._branch(route, n)}, or else {why.lines[0]}{rest}")
        elif after and after.branch and _is_absurd(after.branch):  # what it supposes was known
            found.lines[:0] = why.lines
        elif why.lines:
            claim, (first, *more) = self._branch(route, n), why.lines
            contrary = self.nodes.get((*route, 0))
            mark = self._mark(contrary.branch, node.path) if contrary and contrary.branch else None
            lines = [line.replace(f"\1{mark}\1", "its opposite") for line in why.lines]
            if not more and first.startswith(("Term by term", "By induction")):
                found.lines.insert(0, f"{first.removesuffix('.')}, so {claim}.")
            elif more or not first.endswith("contradiction."):
                found.lines[:0] = _under(f"We have {claim}. For suppose that {self._branch(route, 0)}:", why.lines)
            else:
                reason = lines[0].replace(": a contradiction", "").removeprefix("Then ")
                found.lines.insert(0, f"We have {claim}, or else {_lower(reason)}")
        return found

    def _branch(self, route: Route, n: int) -> str:
        node, after = self.nodes[route], self.nodes.get((*route, n))
        found = BRANCHING.fullmatch(node.step)
        assert found
        polynomial, relation = read_polynomial(found[2]), OPPOSITES[found[3]] if n else found[3]
        fact = after.branch if after else None
        # A path keeps P != 0 as P^2 > 0.
        if fact and fact.constraint.polynomial.total_degree() == polynomial.total_degree():
            return self._stated(fact, node.path)
        return self.notation.comparison(polynomial, "!=" if fact and not _is_absurd(fact) else relation, node.path)

    def _is_immediate(self, identity: str, cited: set[Fact], path: ProofPath) -> bool:
        """Whether it only settles a sign or the range of an index."""
        if any(map(_is_absurd, cited)):
            return True
        if self.is_thorough or self.earned & cited:
            return False
        parts = [part for term in _TERM.findall(identity) for part in _PART.finditer(term)]
        if any(part[2] or (part[6] and len(read_polynomial(part[5])) > 1) for part in parts):
            return False
        return all(f.is_definition or _is_index(f, path) or len(f.constraint.polynomial) <= 2 for f in cited)

    def _identity(self, identity: str, node: Node) -> str:
        """Terms that are not negative, of which one is positive, and whose sum is zero."""
        terms, equations, cited, has_square, path = [], [], [], False, node.path
        for term in _TERM.findall(identity):
            parts = [part.groups() for part in _PART.finditer(term)]
            facts = [node.facts[int(p[2])] for p in parts if p[2] and int(p[2]) < len(node.facts)]
            is_equation = any(p[4] and not p[5] for p in parts)
            if is_equation or any(fact.constraint.relation == "==" for fact in facts):
                equal = [self._cite(f, path) for f in facts if f.constraint.relation == "==" and not f.is_definition]
                equations += equal if any(f.constraint.relation == "==" for f in facts) else ["its opposite"]
                continue
            pieces = []
            for _, _, index, power, polynomial, _ in parts:
                if index:
                    is_known = int(index) < len(node.facts)
                    cited.append(self._cite(node.facts[int(index)], path) if is_known else "its opposite")
                    pieces.append(cited[-1] + f"^{power}" * (int(power or 1) > 1))
                elif polynomial and not read_polynomial(polynomial).is_one():
                    pieces.append(self.notation.square(read_polynomial(polynomial), path))
                    has_square = True
            c = prod(Fraction(p[0]) for p in parts if p[0])
            text = " × ".join([str(c)] * (c != 1 or not pieces) + pieces)
            for measure in (int(p[1]) for p in parts if p[1]):
                if "x0" in term or not path.measures[measure][0].is_one():
                    text = f"∫ {text} d{self.notation.measure(measure, path)}"
            terms.append(text)
        if len(terms) > MOST_TERMS or sum(map(len, terms)) > WIDTH:
            pieces = [*dict.fromkeys(cited), *["squares"] * has_square] or ["numbers"]
            text = f"a positive combination of {len(terms)} products of {_listed(pieces)} gives 0 > 0"
        elif len(terms) == 1:
            text = f"{terms[0]} gives 0 > 0"
        else:
            text = f"adding {_listed(terms)} gives 0 > 0{', as a square is not negative' * has_square}"
        return text + f", using {_listed(list(dict.fromkeys(equations)))}" if equations else text

    def _use(self, use: Use, needed: Sequence[Fact], path: ProofPath) -> str:
        notation, variable = self.notation, self.notation.unused("t")
        given = notation.arguments(use.text, path, variable)
        ranges = [
            f"{low} <= {x} <= {high}" for x, low, high in zip(given[1::3], given[2::3], given[3::3], strict=False)
        ]
        reason = _REASONS.get(use.rule, f"By {use.rule.replace('_', ' ')}")
        reason = reason.format(*given, v=variable, ranges=_listed(ranges or ["constants"]))
        is_absurd = any(map(_is_absurd, needed))
        said = [self._stated(fact, path) for fact in needed if not _is_absurd(fact)]
        if use.conclusion and (is_absurd or use.rule == "mean_value"):
            first, second = use.conclusion
            if use.rule in _NOT_NEGATIVE and first.total_degree() > 0:
                alike = f"{notation.comparison(first, '>=', path)}"
                alike += f", with equality only if {notation.comparison(_radical(second), '==', path)}" * (
                    not second.is_constant() and any(f.narrows and f.narrows.constraint.relation != ">" for f in needed)
                )
            elif second.is_constant():
                alike = notation.comparison(
                    first, ">" if second.leading_coefficient() > 0 else "<" if second else "==", path
                )
            else:
                alike = f"{notation.factored(first, path)} has the sign of {notation.factored(second, path)}"
            said = [f"{alike}, so {_listed(said)}" if said else alike]
        return f"{reason}, {_listed(said or ['this cannot be'])}{': a contradiction' * is_absurd}."

    def _induction(self, text: str, node: Node, is_immediate: bool) -> str:
        k, path = self.notation.symbol(*node.point) if node.point else self.notation.unused("k"), node.path
        claim, start, end = self.notation.arguments(text, path, k)
        moved = [path.meanings[int(n)][0] for n in _MOVED.findall(text)]
        is_termwise = "_1" not in _MOVED.sub("", text) and all(words.startswith("sum(") for words in moved)
        how = "Term by term" if is_termwise else f"By induction on {k}"
        step = "" if is_immediate else f" If not, let it hold at {k} and fail at {k} + 1."
        return f"{how}, {two_sided(claim)} for {k} from {start} to {end}.{step}"

    def _by_signs(self, asked: tuple[Polynomial, str], path: ProofPath) -> str:
        return f"It comes down to {self.notation.comparison(*asked, path)}, which follows from the sign of each factor."

    def at_sight(self) -> str:
        """Of a proof without any identity."""
        ends = [node for node in self.nodes.values() if node.step == "end true"]
        if len(ends) == 1 and ends[0].asked and ends[0].asked[0]:
            return self._by_signs(ends[0].asked, ends[0].path)
        cases = f"In each of the {len(ends)} cases of its shapes and comparisons, it" if len(ends) > 1 else "It"
        return f"{cases} is immediate once both sides are expanded and their difference is factored."

    def _mark(self, fact: Fact, path: ProofPath) -> int:
        return self.marked.setdefault(fact, (len(self.marked), path))[0]

    def _stated(self, fact: Fact, path: ProofPath) -> str:
        return f"{self.notation.comparison(*fact.constraint, path)}\0{self._mark(fact, path)}\0"

    def _cite(self, fact: Fact, path: ProofPath) -> str:
        return f"\1{self._mark(fact, path)}\1"

    def finished(self, lines: Sequence[str]) -> list[str]:
        """Numbers the facts that are both stated and cited, writes out the others, and says what the letters are."""
        text, facts = "\n".join(lines), {str(n): (fact, path) for fact, (n, path) in self.marked.items()}
        cited = set(_CITED.findall(text))
        numbers = {mark: n for n, mark in enumerate((m for m in _STATED.findall(text) if m in cited), 1)}

        def citation(found: re.Match[str]) -> str:
            fact, path = facts[found[1]]
            return f"({numbers.get(found[1]) or self.notation.comparison(*fact.constraint, path)})"

        text = _STATED.sub(lambda found: f" ({numbers[found[1]]})" if found[1] in numbers else "", text)
        text = _CITED.sub(citation, text)
        legend = self.notation.legend(text)
        if sum(map(len, legend)) > WIDTH:
            return _under("Notation:", [f"{each}." for each in legend]) + text.split("\n")
        return [f"Here {'; '.join(legend)}."] * bool(legend) + text.split("\n")


def _concluded(use: Use) -> list[Fact]:
    """Without the ranges of the points that it makes."""
    if use.rule in (*LOOPS, "name"):
        return []
    keys = {monic(each).key for each in use.conclusion if each}
    polynomials = {fact: fact.constraint.polynomial for fact in use.facts}
    return [
        f for f, p in polynomials.items() if not (use.conclusion and p) or keys & {monic(p).key, monic(_radical(p)).key}
    ]


def _is_obvious(use: Use) -> bool:
    """That a whole number is whole, or that a function has one value where the ends of a segment meet."""
    return use.rule == "whole" or (use.rule == "mean_value" and not use.has_point)


def _radical(polynomial: Polynomial) -> Polynomial:
    return prod((part for part, _ in polynomial.factor_squarefree()[1]), start=polynomial**0)


def _cited(identity: str, facts: Sequence[Fact]) -> set[Fact]:
    return {facts[int(n)] for n in re.findall(r"c(\d+)", identity) if int(n) < len(facts)}


def _with_earlier(facts: Iterable[Fact]) -> set[Fact]:
    earlier = {fact.narrows for fact in facts if fact.narrows}
    return {*facts, *(_with_earlier(earlier) if earlier else ())}


def _is_sum(identity: str) -> bool:
    """Whether it only adds up what is known, as in a chain of comparisons."""
    return all(re.fullmatch(r"([\d/]+\*)*(c\d+|[\d/]+)(\*[\d/]+)*", term) for term in _TERM.findall(identity))


def _is_absurd(fact: Fact) -> bool:
    return not fact.constraint.polynomial


def _is_index(fact: Fact, path: ProofPath) -> bool:
    polynomial = fact.constraint.polynomial
    return polynomial.total_degree() <= 1 and all(n in path.wholes for n, d in enumerate(polynomial.degrees()) if d > 0)


def _is_sign(fact: Fact, path: ProofPath) -> bool:
    """Such a fact is shorter to repeat than to cite."""
    polynomial = fact.constraint.polynomial
    is_bound = polynomial.total_degree() == sum(d > 0 for d in polynomial.degrees()) == 1
    return is_bound or len(polynomial) == 1 or _is_index(fact, path)


def _joined(parts: Sequence[_Told]) -> _Told:
    return _Told([], {fact for part in parts for fact in part.needs}, all(part.is_excluded for part in parts))


def _under(heading: str, lines: Sequence[str]) -> list[str]:
    return [heading, *(INDENT + line for line in lines)]


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _lower(text: str) -> str:
    return text[0].lower() + text[1:] if text.startswith(("Adding ", "A positive ", "As ", "By ")) else text


def _capital(text: str) -> str:
    return text[0].upper() + text[1:] if text.startswith(("adding ", "a positive ")) else f"Then {text}"
