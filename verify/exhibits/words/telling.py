"""From a proof's tree to its lines. They leave out what is immediate, and what nothing rests on."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from verify.exhibits.model import SHORT_PROOF
from verify.exhibits.words.identities import Identity, known_as
from verify.exhibits.words.lines import (
    BLANK,
    Kind,
    Line,
    References,
    needs_of,
    rules_of,
    shortened,
    with_earlier,
)
from verify.exhibits.words.notation import Notation, listed, two_sided
from verify.exhibits.words.outline import LOOPS, OPPOSITES, Fact, Node, outline
from verify.exhibits.words.rules import concluded, is_absurd, is_obvious, rule_line
from verify.kernel.formula import parse_one
from verify.kernel.terms.term import Term, subterms
from verify.theories.lemmas.lemma import Ending, Lemma
from verify.theories.lemmas.path import ProofPath
from verify.theories.lemmas.polynomials import _PART, _TERM, Polynomial, factors, read_polynomial
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import BRANCHING, Route

_MOVED = re.compile(r"at\(x(\d+), _1\)")
_SO = f"So {BLANK}."


@dataclass
class _Told:
    """A subtree. Without lines it is immediate."""

    lines: list[Line] = field(default_factory=list)
    needs: set[Fact] = field(default_factory=set)
    is_excluded: bool = False
    """Whether a hypothesis rules it out."""
    is_undefined: bool = False
    """Whether it is left out, as it only shows that a term is defined."""


def in_words(proof: Proof, lemma: Lemma, cited: Callable[[], str] = str) -> list[str]:
    """The lines of a proof that the checker has accepted. Those of a case are indented under it.

    `cited` names the cited lemma that is being evaluated, if any.
    """
    nodes = outline(proof, lemma, cited)
    taken = re.findall(r"\w+", " ".join([*lemma.strategies, *proof.symbols.values()]))
    references = References(Notation(taken, [node.path for node in nodes.values()]))
    teller = _Teller(nodes, references)
    lines = teller.told(()).lines or _Teller(nodes, references, is_thorough=True).told(()).lines
    whole = references.finished(lines or [Line(Kind.DERIVED, teller.at_sight())])
    if len(whole) <= SHORT_PROOF or not rules_of(lines):
        return whole
    brief = _Teller(nodes, references, is_brief=True).told(()).lines
    return references.finished(shortened(brief, references)) if rules_of(brief) else whole


class _Teller:
    def __init__(
        self, nodes: dict[Route, Node], references: References, is_thorough: bool = False, is_brief: bool = False
    ) -> None:
        """If it is thorough it tells side conditions too. If it is brief it leaves out what a paper would."""
        self.nodes, self.references, self.notation = nodes, references, references.notation
        self.is_thorough, self.is_brief = is_thorough, is_brief
        self.is_algebra = not any(node.step.startswith("use ") for node in nodes.values())
        """Whether the whole proof is. Its algebra is then the argument, and all of that is told."""
        self.earned: set[Fact] = set()
        """The facts that take an argument, so that what follows from them is no side condition."""
        self.answered: set[Fact] = set()
        """The contradictions that the line of a rule announces."""
        self.rests_on: dict[Fact, set[Fact]] = {}
        self.steps: dict[Route, list[list[Line]]] = defaultdict(list)
        """For each induction, the proofs of its step. They are told with it, and not where the tree has them."""
        self._stepping: set[Route] = set()

    def told(self, route: Route) -> _Told:
        if (node := self.nodes.get(route)) is None:
            return _Told(
                [Line(Kind.DERIVED, "The certificate has this case, which is not written out here.", rule="?")]
            )
        if self.is_brief and node.ending == Ending.UNDEFINED:
            return _Told(is_undefined=True)
        if node.step_of is None or node.step_of in self._stepping:
            return self._with_uses(route, node)
        self._stepping.add(node.step_of)
        found = self._with_uses(route, node)
        self._stepping.remove(node.step_of)
        self.steps[node.step_of] += [found.lines] * bool(found.lines)
        return _Told([], found.needs)

    def _with_uses(self, route: Route, node: Node) -> _Told:
        uses = [(use, facts) for use in node.uses if (facts := concluded(use))]
        for use, facts in uses:
            self.rests_on |= dict.fromkeys(facts, use.needs)
            if not is_obvious(use):
                self.earned.update(facts)
                self.answered.update(filter(is_absurd, facts))
        found = self._step(route, node)
        found.needs |= node.needs
        for use, facts in reversed(uses):
            if needed := [fact for fact in facts if fact in with_earlier(found.needs)]:
                found.needs |= use.needs
                if not is_obvious(use) or self.is_thorough:
                    found.lines.insert(0, rule_line(use, needed, self.references, node.path))
        return found

    def _step(self, route: Route, node: Node) -> _Told:
        kind, _, rest = node.step.partition(" ")
        if kind == "end":
            return _Told(is_excluded=rest != "true")
        if kind == "open":
            return _Told([Line(Kind.DERIVED, "This case is left open.", rule="?")])
        if kind == "absurd":
            cited = _cited(rest, node.facts)
            if self.answered & cited or self._is_immediate(rest, cited, node.path):
                return _Told([], cited)
            return _Told([Identity(rest, node, self.references).line()], cited)
        if kind == "use":
            found = self.told((*route, 0))
            if rest.startswith("induction("):
                found.lines = self._induction(rest, route, found.lines)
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
        if len(parts) == 1 or (node.step == "either" and len(cases) < 2):
            found.lines = cases[0][1].lines if cases else []
        elif cases:
            found.lines = [Line(Kind.CASE, f"Case {name}:", under=part.lines) for name, part in cases]
            found.lines += [Line(Kind.DERIVED, "The other cases are immediate.")] * (len(cases) < len(parts))
        return found

    def _fork(self, route: Route, node: Node) -> _Told:
        parts = [self.told((*route, 0)), self.told((*route, 1))]
        found = _joined(parts)
        if all(part.lines for part in parts):
            first, second = (self._saying(Kind.CASE, f"Case {BLANK}:", route, n) for n in (0, 1))
            rules = rules_of(parts[0].lines)
            if self.is_brief and rules and "?" not in rules and rules == rules_of(parts[1].lines):
                frame = f"Let {BLANK}. The case {second.said[0]} goes by the same rules."
                found.lines = [replace(first, kind=Kind.GIVEN, frame=frame), *parts[0].lines]
            else:
                found.lines = [replace(first, under=parts[0].lines), replace(second, under=parts[1].lines)]
            return found
        for n, after in enumerate(self.nodes.get((*route, n)) for n in (0, 1)):
            if after and after.branch and not parts[1 - n].lines:
                self.rests_on[after.branch] = parts[1 - n].needs
        if any(part.lines for part in parts):
            n = int(not parts[0].lines)
            found.lines = [*self._only_case(route, n, parts[n], parts[1 - n]), *parts[n].lines]
        return found

    def _only_case(self, route: Route, n: int, taken: _Told, other: _Told) -> list[Line]:
        node, after = self.nodes[route], self.nodes.get((*route, n))
        fact = after.branch if after else None
        is_needed = fact is not None and fact in with_earlier(taken.needs) and not _is_sign(fact, node.path)
        if other.is_undefined:
            return []
        if after and after.ending == Ending.FALSE and not node.ending and not other.is_excluded:
            kind, frame, is_needed = Kind.GIVEN, f"Suppose instead that {BLANK}.", True
        elif other.is_excluded and not node.ending:
            kind, frame = Kind.GIVEN, f"By {node.cited or 'hypothesis'}, {BLANK}."
        elif node.is_inductive:
            kind, frame = Kind.ASSUMED, f"By the induction hypothesis, {BLANK}."
        elif node.within == "induction" and node.step_of is None:
            kind, frame = Kind.GIVEN, _SO
        else:
            kind, frame = Kind.ASSUMED, f"We may assume {BLANK}, as otherwise it is immediate."
            is_needed = is_needed or not (node.ending or (fact and _is_index(fact, node.path)))
        return [self._saying(kind, frame, route, n)] if is_needed else []

    def _claim(self, route: Route, node: Node) -> _Told:
        """A `show`, or a `suppose`, which shows the opposite of what it supposes."""
        if node.step.startswith("show"):
            identity, n = node.step.rpartition(" by ")[2], 0
            why = _Told([], _cited(identity, node.facts))
            is_order = not (node.ending or self.is_thorough or self.earned & why.needs) and _is_sum(identity)
            if not is_order and not self._is_immediate(identity, why.needs, node.path):
                why.lines = [Identity(identity, node, self.references).line()]
        else:
            why, n = self.told((*route, 0)), 1
        after = self.nodes.get((*route, n))
        fact = after.branch if after else None
        if fact:
            self.rests_on[fact] = why.needs
            self.earned |= {fact} if why.lines else set()
        found = self.told((*route, n))
        is_needed = not after or fact in with_earlier(found.needs)
        if node.ending and not is_needed:
            return found
        found.needs |= why.needs
        is_proviso = node.within not in ("", *LOOPS) or not (is_needed or node.cited or _is_final(after))
        is_sign = not self.is_algebra and all(_is_sign(f, node.path) for f in why.needs & {*node.facts})
        if not why.lines or (is_proviso and is_sign and found.lines and not rules_of(why.lines)):
            return found
        if n and fact and is_absurd(fact):  # what it supposes was known
            found.lines[:0] = why.lines
            return found
        lines = self._established(route, n, why.lines)
        if not n and not found.lines:
            asked = after.asked if after and after.step == "end true" and not node.ending else None
            if after and asked and asked[0] and len(factors(str(asked[0]))) > 1:
                lines.append(Line(Kind.DERIVED, self._by_signs(asked, after.path)))
            elif node.ending:
                lines[-1].frame += " The rest is immediate."
        found.lines[:0] = lines
        return found

    def _established(self, route: Route, n: int, lines: list[Line]) -> list[Line]:
        """The lines lead the opposite of a claim to a contradiction. Where they can, they are made to derive it."""
        claim, supposed = self._saying(Kind.DERIVED, "", route, n), self.nodes.get((*route, 0))
        opposite = supposed.branch if n and supposed else None
        *earlier, last = lines
        used = needs_of(earlier) | (needs_of([last]) - (set() if last.under else {opposite}))
        if last.directly and all(x.kind == Kind.DERIVED for x in earlier) and opposite not in self._beneath(used):
            frame, needs = last.directly(opposite, BLANK), last.needs - {opposite}
            return [
                *earlier,
                replace(last, frame=frame, said=claim.said, gives=claim.gives, needs=needs, directly=None),
            ]
        if not self.is_algebra and not rules_of(lines):
            line = self.references.by_algebra(lines, [opposite])
            return [replace(line, frame=f"By {line.frame}, {BLANK}.", said=claim.said, gives=claim.gives)]
        frame = f"We have {BLANK}. For suppose that {self._saying(Kind.GIVEN, '', route, 0).said[0]}:"
        return [replace(claim, frame=frame, under=lines, gives=claim.gives | ({opposite} if opposite else set()))]

    def _beneath(self, facts: set[Fact]) -> set[Fact]:
        """These, and all that they rest on."""
        found, waiting = set[Fact](), list(facts)
        while waiting:
            if (fact := waiting.pop()) not in found:
                found.add(fact)
                waiting += [*self.rests_on.get(fact, ()), *filter(None, [fact.narrows])]
        return found

    def _saying(self, kind: Kind, frame: str, route: Route, n: int) -> Line:
        """A line that states the comparison of a branch."""
        node, after = self.nodes[route], self.nodes.get((*route, n))
        found = BRANCHING.fullmatch(node.step)
        assert found
        polynomial, relation = read_polynomial(found[2]), OPPOSITES[found[3]] if n else found[3]
        fact = after.branch if after else None
        # A path keeps P != 0 as P^2 > 0.
        if fact and fact.constraint.polynomial.total_degree() == polynomial.total_degree():
            said = self.references.stated(fact, node.path)
        else:
            said = self.notation.comparison(polynomial, "!=" if fact and not is_absurd(fact) else relation, node.path)
            said += self.references.label(fact, node.path) if fact and not is_absurd(fact) else ""
        return Line(kind, frame, [said], {fact} if fact else set())

    def _is_immediate(self, identity: str, cited: set[Fact], path: ProofPath) -> bool:
        """Whether it only settles a sign or the range of an index."""
        if any(map(is_absurd, cited)):
            return True
        if self.is_thorough or self.earned & cited:
            return False
        parts = [part for term in _TERM.findall(identity) for part in _PART.finditer(term)]
        if any(part[2] or (part[6] and len(read_polynomial(part[5])) > 1) for part in parts):
            return False
        return all(f.is_definition or _is_index(f, path) or len(f.constraint.polynomial) <= 2 for f in cited)

    def _induction(self, text: str, route: Route, later: list[Line]) -> list[Line]:
        node, steps = self.nodes[route], self.steps.pop(route, [])
        k, path = self.notation.symbol(*node.point) if node.point else self.notation.unused("k"), node.path
        claim, start, end = self.notation.arguments(text, path, k)
        moved = [path.meanings[int(n)][0] for n in _MOVED.findall(text)]
        is_termwise = _degree(parse_one(text)[1]) == 1 and all(words.startswith("sum(") for words in moved)
        line = Line(Kind.DERIVED, "", rule="induction")
        if not is_termwise:
            opening = f"By induction on {k}, {two_sided(claim)} for {k} from {start} to {end}"
        elif later and later[0].frame == _SO and [each.frame for each in later].count(_SO) == 1:
            opening, line.gives, later = f"Term by term, {later[0].said[0]}", later[0].gives, later[1:]
        else:
            opening = f"Term by term, {two_sided(self.notation.arguments(text, path, end)[0])}"
        if steps[1:]:
            steps = [[Line(Kind.CASE, f"In case {n} below:", under=step) for n, step in enumerate(steps, 1)]]
        why = self._inductive_step(line, steps[0], k, is_termwise) if steps else "."
        line.frame = opening + why
        if not later:
            leading = "Term by term," if is_termwise and not line.under else f"{opening}, and so"
            line.directly = lambda _, said: f"{leading} {said}{why}"
        return [line, *later]

    def _inductive_step(self, line: Line, step: list[Line], k: str, is_termwise: bool) -> str:
        """Puts the step under the line, and gives the end of the line's sentence."""
        count = next((n for n, each in enumerate(step) if each.kind != Kind.ASSUMED), len(step))
        given, line.under = step[:count], step[count:]
        line.gives |= {fact for each in given for fact in each.gives}
        first, *rest = line.under or [line]
        is_plain = first.said and not rules_of([first]) and not first.under
        if is_termwise and is_plain and first.needs & line.gives and not needs_of(rest) & line.gives and rest:
            line.gives, line.needs, line.under = line.gives | first.gives, first.needs, rest
            if self.is_brief and not rules_of(rest) and len(first.gives) == 1:
                [(polynomial, relation)] = (fact.constraint for fact in first.gives)
                if relation == ">" and "!=" not in first.said[0]:
                    term = self.notation.comparison(polynomial, "<=", self.references.path_of(*first.gives))
                    return f", as {term} for each {k}, by {self._as_algebra(line)}."
            return f". For suppose that at some {k}, {first.said[0]}:"
        if is_termwise and self.is_brief and not rules_of(line.under):
            return f", by {self._as_algebra(line)}."
        so = f", so that {listed([text for each in given for text in each.said])}" * bool(given)
        return f". For suppose that the step from {k} to {k} + 1 fails{so}{':' if line.under else '. That cannot be.'}"

    def _as_algebra(self, line: Line) -> str:
        """Takes away what is under the line."""
        algebra = self.references.by_algebra(line.under, line.gives)
        line.needs, line.under = line.needs | algebra.needs, []
        return algebra.frame

    def _by_signs(self, asked: tuple[Polynomial, str], path: ProofPath) -> str:
        parts = factors(str(asked[0]))
        name = known_as(parts[0][0].polynomial, self.notation, path) if [n for _, n in parts] == [2] else ""
        why = f"is {name}" if name else "follows from the sign of each factor"
        return f"It comes down to {self.notation.comparison(*asked, path)}, which {why}."

    def at_sight(self) -> str:
        """Of a proof without any identity."""
        ends = [node for node in self.nodes.values() if node.step == "end true"]
        if len(ends) == 1 and ends[0].asked and ends[0].asked[0]:
            return self._by_signs(ends[0].asked, ends[0].path)
        cases = f"In each of the {len(ends)} cases of its shapes and comparisons, it" if len(ends) > 1 else "It"
        return f"{cases} is immediate once both sides are expanded and their difference is factored."


def _cited(identity: str, facts: Sequence[Fact]) -> set[Fact]:
    return {facts[int(n)] for n in re.findall(r"c(\d+)", identity) if int(n) < len(facts)}


def _degree(term: Term) -> float:
    """In the partial sums of an induction's claim. It is infinite unless the claim is a polynomial in them."""
    match term:
        case ("at", _, "_1"):
            return 1
        case ("+" | "-" | "negative" | "compare" | "sum" | "list", *parts):
            return max(map(_degree, parts), default=0)
        case ("*", left, right):
            return _degree(left) + _degree(right)
        case ("/", left, right) if not _degree(right):
            return _degree(left)
        case ("**", base, 1):
            return _degree(base)
    return inf if "_1" in subterms(term) else 0


def _is_final(node: Node | None) -> bool:
    return node is None or node.ending is not None


def _is_sum(identity: str) -> bool:
    """Whether it only adds up what is known, as in a chain of comparisons."""
    return all(re.fullmatch(r"([\d/]+\*)*(c\d+|[\d/]+)(\*[\d/]+)*", term) for term in _TERM.findall(identity))


def _is_index(fact: Fact, path: ProofPath) -> bool:
    polynomial = fact.constraint.polynomial
    return polynomial.total_degree() <= 1 and all(n in path.wholes for n, d in enumerate(polynomial.degrees()) if d > 0)


def _is_sign(fact: Fact, path: ProofPath) -> bool:
    """Such a fact is shorter to repeat than to cite."""
    polynomial = fact.constraint.polynomial
    is_bound = polynomial.total_degree() == sum(d > 0 for d in polynomial.degrees()) == 1
    return is_bound or len(polynomial) == 1 or _is_index(fact, path)


def _joined(parts: Sequence[_Told]) -> _Told:
    is_undefined = any(p.is_undefined for p in parts) and all(p.is_undefined or p.is_excluded for p in parts)
    return _Told([], {fact for part in parts for fact in part.needs}, all(p.is_excluded for p in parts), is_undefined)
