"""Going down the checker's tree, and proving each thing that the checker learns there."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any, cast

from flint import fmpq

from verify.export.proof import entries, laws, loops, moments
from verify.export.proof.arguments import Parts
from verify.export.proof.context import Context, Decision, function
from verify.export.proof.frames import Citation, Frames, normally
from verify.export.proof.inferences import Inference
from verify.export.proof.logic import close
from verify.export.proof.polynomials import INTEGRATED, Polynomial, factors, primitive
from verify.export.proof.recording import Event, Region, Segment
from verify.export.proof.script import Absurd, Fact, Proof, Stuck, Table, alike_under, claim, number, symmetric
from verify.export.proof.shapes import Hypotheses, alias, by_shape
from verify.export.proof.signs import NOT_ZERO, Term
from verify.export.proof.symbols import Pair, Symbols
from verify.export.statement import nodes
from verify.export.statement.effects import IN_PROOFS, Loop, passes
from verify.export.statement.nodes import TRUE, ZERO, Node, compare
from verify.export.statement.theorems import Variable
from verify.export.statement.unfolding import plain
from verify.kernel.real import RELATIONS, Signs
from verify.theories.lemmas import polynomials as checker
from verify.theories.lemmas.path import ANY_SIGN

_KINDS = ("sum", "prod", "all", "any", "list", "best")
"""Any other loop is a fold."""


class Replay:
    """It has a method for each kind of event. Those that end a segment give a proof that its branch is absurd."""

    def __init__(
        self, context: Context, effects: Node, given: Hypotheses, denial: Fact, cited: Mapping[str, Citation]
    ) -> None:
        self.context, self.given, self.denial = context, given, denial
        self.symbols, self.frames = Symbols(context), Frames(context, cited)
        self.functions: Table[Any, Node] = context.table()
        self.loops: Table[int, Node] = context.table()
        """The effect that each of the checker's loops is."""
        self.outcomes: Table[tuple[int, Node], Fact] = context.table()
        """For a loop's key and its length, that all its steps end normally, or that not all do."""
        self.now: Table[str, Any] = context.table()
        """The loop that has just begun, the steps `use` that are under way, and the facts that are due."""
        self.laws: Table[int, Node] = context.table()
        self.cuts: Table[tuple[int, int], Node] = context.table()
        self.measures: Table[int, tuple[Node, Node, tuple[Polynomial, ...]]] = context.table()
        self.now["uses"] = self.now["due"] = ()
        self.frames.enter(effects)

    def follow(self, segment: Segment, start: int = 0) -> Any:
        while True:
            for name, *given in segment.events[start:]:
                if name == "end":
                    return close(self.context, self.denial)
                if name == "impossible":
                    return self.impossible()
                if name == "absurd":
                    return self.absurd(*given)
                if name in ("choice", "argument"):
                    return self.shapes(segment, start)
                if name in ("fork", "either"):
                    after = getattr(self, name)(segment, *given)
                    break
                getattr(self, name)(*given)
                start += 1
            else:
                after = segment.branches[0]
            segment, start = after, 0

    def fork(self, segment: Segment, p: Any, signs: Signs, text: str, identity: str | None, cited: Any) -> Segment:
        """It refutes one case, and gives the other."""
        context = self.context
        scale, p = primitive(self.symbols.image(p))
        signs = signs if scale > 0 else frozenset(-s for s in signs)
        cases = {0: signs, 1: ANY_SIGN - signs}
        first = 1 if identity else min(cases, key=lambda n: segment.branches[n].size)

        def refuted(n: int) -> Any:
            return self.absurd(identity, cited) if identity and n else self.follow(segment.branches[n])

        def supposing(fact: Fact) -> Any:
            context.learn_sign(p, cases[first], fact)
            return refuted(first)

        if context.signs(p) <= cases[first]:
            raise Absurd(refuted(first))
        if context.signs(p) & cases[first]:
            context.exclude(p, cases[first], supposing, text)
        return segment.branches[1 - first]

    def impossible(self) -> Any:
        """The checker has met a step that cannot go as it did, or a conclusion that is plainly false."""
        self.known()
        for inference, point in self.now["uses"][-1:]:
            self.context.when_possible(partial(inference.conclude, point))
        return close(self.context)

    def absurd(self, identity: str, cited: Mapping[int, Any]) -> Any:
        try:
            return self.context.absurd(self._term(text, cited) for text in checker._TERM.findall(identity))
        except Stuck:
            with suppress(Stuck):
                return close(self.context, self.denial)
            raise

    def _term(self, text: str, cited: Mapping[int, Any]) -> Term:
        context, found, measure = self.context, [Term(fmpq(1))], None
        integrated: list[tuple[Polynomial, int]] = []
        for scale, integral, index, power, polynomial, squared in (
            part.groups() for part in checker._PART.finditer(text)
        ):
            if scale:
                found.append(Term(fmpq(scale)))
            elif integral:
                measure = self.measures[int(integral)]
            elif index:
                found.append(self._constraint(*cited[int(index)]).raised(int(power or 1)))
            elif (p := self.symbols.image(checker.read_polynomial(polynomial))).degrees()[-1] > 0:
                integrated.append((p, 2 if squared else 1))
            else:
                found.append(context.unsigned(p).raised(2 if squared else 1))
        if measure:
            dist, region, weights = measure
            found.append(moments.under_measure(context, dist, region, [*((w, 1) for w in weights), *integrated]))
        return reduce(Term.times, found)

    def _constraint(self, p: Any, relation: str) -> Term:
        context, p = self.context, self.symbols.image(p)
        if relation == ">" and (parts := factors(p)) and all(k % 2 == 0 for _, k in parts):  # as "!=" is kept
            root = reduce(operator.mul, (f ** (k // 2) for f, k in parts))
            if context.settle(root, NOT_ZERO):
                return context.term(root).raised(2).times(Term(primitive(p)[0]))
        if not context.settle(p, RELATIONS[relation]):
            context.catch_up()
            if not context.settle(p, RELATIONS[relation]):
                raise Stuck("an identity cites a constraint that has no proof from the statement")
        return context.term(p)

    def shapes(self, segment: Segment, start: int) -> Any:
        """The choices in an argument, all at once."""

        def completed(segment: Segment, start: int) -> Iterator[tuple[Segment, int]]:
            if segment.events[start][0] == "argument":
                yield segment, start
            else:
                for branch in segment.branches.values():
                    yield from completed(branch, 0)

        def constants(parts: Parts) -> dict[Node, fmpq]:
            return {x: p.leading_coefficient() if p else fmpq(0) for x, p in parts.numbers if p.is_constant()}

        def onward(place: tuple[Segment, int]) -> Any:
            self.argument(*place[0].events[place[1]][1:])
            return self.follow(place[0], place[1] + 1)

        places = list(completed(segment, start))
        term = places[0][0].events[places[0][1]][1].term
        shapes = [(constants(own.events[n][2]), (own, n)) for own, n in places]
        return by_shape(self.context, shapes, {term: self.given[term]}, onward)

    def argument(self, variable: Variable, parts: Parts, events: Sequence[Event]) -> None:
        context, symbols, others = self.context, self.symbols, []
        for key, term in parts.functions.items():
            self.functions[key] = term
        for place, dist in parts.laws.items():
            self.laws[place], context.laws[dist] = dist, moments.Law(dist)
        for node, p in parts.numbers:
            new = [n for n, degree in enumerate(p.degrees()) if degree > 0 and n not in symbols.known]
            if new and (rest := p - checker.SYMBOLS[new[0]]):
                earlier = context.quotient(symbols.image(rest))
                symbols.define(new[0], gap := number("symbol", node - earlier))
                alias(context, node, gap + earlier, Proof("remainder", node, earlier))
            elif new:
                symbols.define(new[0], node)
            elif not p.is_constant():
                others.append((node, context.quotient(symbols.image(p))))
        for node, rest in others:  # the last chance, or a size that is another argument's
            equal = compare(node, "==", rest)
            alias(
                context, node, rest, context.fact(equal, context.block([], partial(self._by_domain, variable, equal)))
            )
        context.domains[variable.term] = self.given[variable.term]
        for node, _ in parts.numbers:
            entries.learn_about(context, node)
        for name, *given in events:
            getattr(self, name)(*given)

    def _by_domain(self, variable: Variable, equal: Node) -> Fact:
        context, node = self.context, equal.args[0]
        context.value(node)
        context.domains[variable.term] = self.given[variable.term]
        entries.learn_about(context, node)
        if not context.settle(context.value(node - equal.args[1]).above, RELATIONS["=="]):
            entries.learn_total(context, node)
        return context.holds(equal)

    def symbol(self, n: int, kind: str, *given: Any) -> None:
        if n in self.symbols.known:
            return
        context, define, term = self.context, partial(self.symbols.define, n), self.symbols.term
        match cast(Any, (kind, *given)):
            case "defined", name, x:
                define(
                    number("root", term(x), data=name)
                    if type(name) is int
                    else number({"log": "ln"}.get(name, name), term(x))
                )
            case "floor", x:
                define(number("floor", term(x)))
            case "entry", name, *indices if name in self.functions:
                define(self.functions[name](*map(term, indices)), self.functions[name])
            case "state", loop, place, is_truth, steps:
                at = partial(_part_of_state, self.loops[loop], place)
                if at(k := term(steps)) not in context.values:
                    context.values[at(k)] = loops.state_of(context, at(k), is_symbol=True)
                define(at(k), at, k, is_truth)
            case ("first",):
                define(self.now["first"])
            case ("best",):
                best, *rows = self.frames.next(lambda effect: effect.op == "best").args
                context.values[best] = loops.state_of(context, best, is_symbol=True)
                define(best)
                if rows:
                    loops.learn_best_of_pairs(context, best, *rows)
            case "solved", _:
                node = self.frames.next(lambda effect: effect.op == "solve").args[0]
                self.now["due"] += tuple(partial(context.learn, fact) for fact in laws.solved(context, node))
                define(node)
            case "between" | "failing", *_:
                *outer, (inference, _) = self.now["uses"]
                point, fact = getattr(inference, kind)()
                self.now["uses"] = (*outer, (inference, fact))
                define(point)

    def known(self) -> None:
        """The checker has learnt something by a definition. So what is due may have a value by now."""
        due, self.now["due"] = self.now["due"], ()
        for learn in due:
            try:
                with self.context.tentatively():
                    learn()
            except Stuck:
                self.now["due"] += (learn,)

    def use(self, text: str) -> None:
        self.now["uses"] += ((Inference(self.symbols, text), None),)

    def used(self, has_added: bool) -> None:
        (inference, point), self.now["uses"] = self.now["uses"][-1], self.now["uses"][:-1]
        if has_added:
            self.context.when_possible(partial(inference.conclude, point))

    def run(self, loop: int, key: int, words: str, length: Pair, chances: Any) -> None:
        context, count = self.context, self.symbols.term(length)
        if chances:  # the sum by which a domain knows that its chances sum to one
            each = self.functions[chances[0]](*map(self.symbols.term, chances[1]))
            total = function(lambda n: number("sum_below", each, n))
            self.loops[loop] = nodes.make(
                "loop", count, *[function(lambda _: TRUE)] * 2, total, total, data=("chances", 1)
            )
            self.now["due"] += (partial(entries.learn_total, context, each(ZERO)),)
            return

        def is_wanted(effect: Node) -> bool:
            if effect.op != "loop" or effect.data[0] != (words if words in _KINDS else "fold"):
                return False
            is_empty = count is ZERO and context.settle(context.value(effect.args[0]).above, RELATIONS["<="])
            return bool(is_empty or context.value(effect.args[0]).equals(context.value(count)))

        self.loops[loop] = self.frames.next(is_wanted)
        self.now["loop"] = loop, (key, count)

    def _completion(self, loop: int) -> Node:
        return claim("all_below", normally(self.loops[loop]), self.loops[loop].args[0])

    def either(self, segment: Segment) -> Segment:
        """Either all the steps of the loop end normally, or one is the first that does not."""
        context, (loop, key) = self.context, self.now["loop"]
        if (completes := self._completion(loop)).args[0].args[0] is TRUE:
            return segment.branches[0]

        def failing(fact: Fact) -> Segment:
            self.outcomes[key], self.now["first"] = fact, loops.fail_first(context, fact)
            return segment.branches[1]

        try:
            with context.tentatively():
                holds, fact = context.decide(completes)
        except Stuck:
            note = "a step does not end normally"
            block = context.block([claim("not", completes)], lambda fact: self.follow(failing(fact)), note)
            holds, fact = True, context.case(completes, Proof("by_contradiction", completes, block))
        if not holds:
            return failing(fact)
        self.outcomes[key] = fact
        context.loops.add(fact)
        return segment.branches[0]

    def completes(self, loop: int, steps: Pair) -> None:
        """If the tree did not fork, the loop has been run before, or is inside a step that ends normally."""
        context, effect = self.context, self.loops[loop]
        if effect.data[0] == "chances" or normally(effect).args[0] is TRUE:
            return
        goal, earlier = self._completion(loop), self.outcomes.get(self.now["loop"][1])
        if earlier and earlier.claim.op == "not":
            if earlier.claim.args[0] is not goal:
                context.when_possible(partial(loops.fail_again, context, earlier, goal, self.symbols.term(steps)))
            return
        context.when_possible(lambda: self._complete(goal, effect))

    def _complete(self, goal: Node, effect: Node) -> None:
        context = self.context
        for run in context.loops.latest():
            if isinstance(run, Fact):
                with suppress(Stuck), context.tentatively():
                    if run.claim is not goal:
                        equal = context.congruent(run.claim, goal)
                        context.loops.add(context.fact(goal, Proof("same_claim", run.claim, goal, equal, run)))
                    return

        def denied(fact: Fact) -> Any:
            context.decided[goal] = Decision(False, fact)
            return close(context, splits=0)

        context.loops.add(
            context.fact(goal, Proof("by_contradiction", goal, context.block([claim("not", goal)], denied)))
        )

    def enter(self, kind: str, loop: int, index: Pair) -> None:
        context, effect, k = self.context, self.loops[loop], self.symbols.term(index)
        if effect.data[0] == "chances":
            self.frames.enter(TRUE)
        elif kind == "step":
            context.suspects.add(lambda: loops.steps_at(context, normally(effect), k))
            self.frames.enter(Loop(*effect.args).body(k))
        else:
            state = Loop(*effect.args).state(context.canonical(k + nodes.ONE))
            context.suspects.add(lambda: self._invariant(effect, k, state))
            self.frames.enter(plain(Loop(*effect.args).invariant(k, state)))

    def _invariant(self, effect: Node, k: Node, state: Node) -> Iterator[Fact]:
        """The assertions with which step k ends are about the state that it makes."""
        context, x = self.context, nodes.variable("", state.sort)
        asserted = plain(nodes.function_of(x, passes(Loop(*effect.args).invariant(k, x), IN_PROOFS)))
        for step in loops.steps_at(context, normally(effect), k):
            found = [step]
            with suppress(Stuck), context.tentatively():
                if not effect.data[1]:
                    found = [loops.derived(context, plain(asserted(state)), loops.extended(context, {}, [step]))]
                else:
                    made, equal = loops.last_step(context, state)
                    fact = loops.derived(context, plain(asserted(made)), loops.extended(context, {}, [step]))
                    same = alike_under(asserted, made, state, symmetric(state, made, equal))
                    found = [
                        context.fact(goal := plain(asserted(state)), Proof("same_claim", fact.claim, goal, same, fact))
                    ]
            yield from found

    def leave(self) -> None:
        self.frames.leave()

    def _region(self, law: int, sides: Region) -> Node:
        found = moments.EVERYWHERE
        for cut, side in zip(sides[::2], sides[1::2], strict=True):
            found = moments.part_of_region(found, side, self.cuts[law, cut])
        return found

    def _change(self, law: int, **changes: Callable[[Any], Any]) -> None:
        old = self.context.laws[dist := self.laws[law]]
        self.context.laws[dist] = old._replace(**{name: change(getattr(old, name)) for name, change in changes.items()})

    def law(self, law: int, first: int, degree: int) -> None:
        for k in range(1, degree + 1):
            self.symbols.define(first + k - 1, moments.moment(self.laws[law], moments.EVERYWHERE, k))

    def cut(self, law: int, sides: Region, t: Pair, first: int, count: int) -> None:
        dist, region, at = self.laws[law], self._region(law, sides[:-1]), self.symbols.term(t)
        self.cuts[law, sides[-1]] = at
        self._change(law, cuts=lambda cuts: (*cuts, (region, at)))
        for k in range(count):
            self.symbols.define(first + k, moments.moment(dist, self._region(law, (*sides, "<")), k))
        self.symbols.define(first + count, moments.moment(dist, point := self._region(law, (*sides, "==")), 0))
        moments.under_measure(self.context, dist, point, [])

    def keep(self, law: int, sides: Region, low: Pair | None, high: Pair | None, count: int, first: int) -> None:
        dist, region = self.laws[law], self._region(law, sides)
        weights: list[tuple[Polynomial, ...]] = [()]
        for end, sign in ((low, 1), (high, -1)):
            if end:
                weights += [(*own, sign * (INTEGRATED - self.symbols.image(end[0]))) for own in weights]
                if not sides:
                    self._change(law, ends=lambda ends: (*ends, self.symbols.term(end)))  # noqa: B023
        for own in (own for own in weights if len(own) < count):
            self.context.when_possible(
                partial(moments.under_measure, self.context, dist, region, [(w, 1) for w in own])
            )
        for n, own in enumerate((own for own in weights if len(own) + 2 < count), first):
            self.measures[n] = dist, region, own

    def empty(self, law: int, sides: Region, count: int) -> None:
        self.context.when_possible(
            partial(moments.learn_empty, self.context, self.laws[law], self._region(law, sides), range(count))
        )

    def extreme(self, law: int, name: str, symbol: int) -> None:
        context, dist = self.context, self.laws[law]
        self.symbols.define(symbol, context.laws[dist].extreme(name))
        self.now["before"] = self.now["due"]
        self.now["due"] += (partial(moments.learn_mass_at, context, dist, name),)
        for region in moments.points_of(context.laws[dist]):
            self.now["due"] += (partial(moments.learn_empty, context, dist, region, [0]),)

    def settled(self) -> None:
        self.now["due"] = tuple(each for each in self.now["due"] if each in self.now["before"])

    def expectation(self, law: int, regions: Sequence[Region], value: Pair) -> None:
        seen = frozenset(self._region(law, each) for each in regions), *map(self.symbols.image, value)
        self._change(law, seen=lambda earlier: (*earlier, seen))


def _part_of_state(effect: Node, place: int, steps: Node) -> Node:
    return plain(nodes.entries_of(Loop(*effect.args).state(steps), effect.data[1])[place])
