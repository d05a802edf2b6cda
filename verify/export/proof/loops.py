"""The states of loops, and propositions about all their steps."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

from verify.export.proof.context import Context, Decision, Failure, Value, function
from verify.export.proof.logic import Outcome, established
from verify.export.proof.script import HOLE, Fact, Proof, Stuck, alike_under, claim, number
from verify.export.statement.nodes import (
    FALSE,
    ONE,
    PROP,
    TRUE,
    ZERO,
    Node,
    compare,
    function_of,
    functions_of,
    if_,
    integer,
    make,
    parts_of,
    variable,
    whole,
)
from verify.export.statement.unfolding import plain

MAX_STEPS = 400
"""Of a loop whose length is a number, and that is written out."""
LOOPS = ("sum_below", "prod_below", "argmax_below", "iterate")
Known = dict[Node, Fact]


def loop_in(node: Node) -> Node | None:
    """The loop whose state, or a part of it, this is."""
    return loop_in(node.args[0]) if node.op in ("fst", "snd") else node if node.op in LOOPS else None


def _recurrence(loop: Node) -> tuple[Node, Node]:
    """Its step and its start."""
    if loop.op == "iterate":
        return loop.args[0], loop.args[1]
    f, state, k = loop.args[0], variable(""), variable("")
    if loop.op == "argmax_below":
        return functions_of([state, k], if_(compare(f(k), ">", f(state)), k, state)), ZERO
    is_sum = loop.op == "sum_below"
    return functions_of([state, k], state + f(k) if is_sum else state * f(k)), ZERO if is_sum else ONE


def _around(node: Node, state: Node) -> Node:
    return node.with_args([_around(node.args[0], state)]) if node.op in ("fst", "snd") else state


def last_step(context: Context, loop: Node) -> tuple[Node, Proof]:
    """The step `use unfold`: a state as what the last step makes of the one before, and the proof that it is."""
    (step, start), n = _recurrence(loop), loop.args[-1]
    if context.decide(compare(n, "<=", ZERO)).holds:
        return start, Proof("iterate_none", HOLE, step, start, n, context.holds(compare(n, "<=", ZERO)))
    k = context.canonical(n - ONE)
    facts = context.holds(claim("is_index", k, n)), context.same_value(n, k + ONE)
    return plain(step(loop.with_args([*loop.args[:-1], k]), k)), Proof("iterate_last", HOLE, step, start, k, n, *facts)


def unfolded_once(context: Context, node: Node) -> Value:
    loop = loop_in(node)
    assert loop
    state, proof = last_step(context, loop)
    part = function_of(x := variable("", loop.sort), _around(node, x))
    return context.through(node, plain(part(state)), proof if node is loop else alike_under(part, loop, state, proof))


def state_of(context: Context, node: Node, is_symbol: bool = False) -> Value:
    """A loop whose length is a number is written out, unless the checker has a symbol for its state."""
    loop = loop_in(node)
    assert loop
    count = context.value(n := loop.args[-1])
    if count.integer is not None and count.integer <= 0:
        return unfolded_once(context, node)
    if found := context.lookup(node):
        return found
    if not is_symbol and (count.integer is not None or context.signs(count.above) == {-1}):
        if count.integer and count.integer > MAX_STEPS:
            raise Stuck(f"it writes out a loop of more than {MAX_STEPS} steps")
        if count.integer and node.op in ("sum_below", "prod_below"):
            step, start = _recurrence(loop)
            proof = Proof(
                "iterate_written", HOLE, step, start, count.integer, n, context.same_value(n, integer(count.integer))
            )
            return context.through(node, reduce(step, map(integer, range(count.integer)), start), proof)
        for earlier in range(1, count.integer or 0):  # in this order, so that nothing recurs deeply
            context.value(_around(node, loop.with_args([*loop.args[:-1], integer(earlier)])))
        return unfolded_once(context, node)
    if not is_symbol and context.settle(count.above, frozenset([-1])):
        return unfolded_once(context, node)
    found = context.applications[node] = context.atom(node)
    if node.op == "argmax_below":
        context.when_possible(lambda: _learn_best(context, node, n))
    return found


def _learn_best(context: Context, best: Node, n: Node) -> None:
    f = best.args[0]
    above = claim("all_below", function(lambda k: compare(f(k), "<=", f(best))), n)
    proof = Proof("argmax_found", f, n, context.holds(whole(n)), context.holds(compare(n, ">", ZERO)))
    inside, beaten = context.conjuncts(context.fact(claim("and", claim("is_index", best, n), above), proof))
    learn_index(context, inside)
    context.loops.add(beaten)


def learn_best_of_pairs(context: Context, best: Node, scores: Node, m: Node) -> None:
    tops, n = best.args
    beaten = function(lambda k: claim("all_below", function(lambda i: compare(scores(k, i), "<=", tops(best))), m))
    facts = map(context.holds, (whole(n), compare(n, ">", ZERO), whole(m), compare(m, ">", ZERO)))
    context.loops.add(context.fact(claim("all_below", beaten, n), Proof("argmax_of_pairs", scores, n, m, *facts)))


def learn_index(context: Context, inside: Fact) -> None:
    k, n = inside.claim.args
    context.learn(inside)
    with suppress(Stuck), context.tentatively():
        bounds = claim("and", compare(k, ">=", ZERO), compare(k + ONE, "<=", n))
        context.learn(context.fact(bounds, Proof("index_bounds", k, n, context.holds(whole(n)), inside)))


def _first_not(context: Context, node: Node) -> Value:
    goes_on, n = node.args
    for failure in context.loops.latest():
        if isinstance(failure, Failure) and _are_related(goes_on, failure.normally):
            with suppress(Stuck), context.tentatively():
                k = failure.place
                facts = map(context.holds, (claim("is_index", k, n), claim("all_below", goes_on, k)))
                proof = Proof("first_found", goes_on, k, n, *facts, context.holds(claim("not", goes_on(k))))
                return context.through(node, k, proof)
    for k in map(integer, range(min(context.value(n).integer or 0, MAX_STEPS))):
        if not (stops := context.decide(goes_on(k))).holds:
            facts = map(context.holds, (claim("is_index", k, n), claim("all_below", goes_on, k)))
            return context.through(node, k, Proof("first_found", goes_on, k, n, *facts, stops.fact))
    raise Stuck("it is not known where a loop stops")


def fail_first(context: Context, fails: Fact) -> Node:
    """From the fact that not all steps end normally, name the first that does not."""
    normally, n = fails.claim.args[0].args
    k = context.witness("first", number("first_not", normally, n))
    parts = claim("is_index", k, n), claim("all_below", normally, k), claim("not", normally(k))
    found = context.fact(claim("and", parts[0], claim("and", *parts[1:])), Proof("first_fails", normally, n, fails))
    inside, earlier, stops = context.conjuncts(found)
    learn_index(context, inside)
    context.loops.add(earlier)
    context.loops.add(Failure(normally, k, inside))
    context.suspect(stops)
    return k


def fail_again(context: Context, fails: Fact, goal: Node, k: Node) -> None:
    """A loop that is the same as one that fails at step k."""
    (ours, n), theirs = goal.args, fails.claim.args[0].args[0]
    earlier, same = claim("all_below", ours, k), context.holds(claim("all_below", theirs, k))
    context.loops.add(
        context.fact(earlier, Proof("same_claim", same.claim, earlier, context.congruent(same.claim, earlier), same))
    )
    context.loops.add(Failure(ours, k, context.holds(claim("is_index", k, n))))


def steps_at(context: Context, normally: Node, k: Node) -> list[Fact]:
    """That step k ends normally, if it is among some that do."""
    for run in context.loops.latest():
        if isinstance(run, Fact) and run.claim.args[0] is normally:
            with suppress(Stuck), context.tentatively():
                return [
                    context.fact(normally(k), Proof(run, k, context.holds(claim("is_index", k, run.claim.args[1]))))
                ]
    return []


@lru_cache(maxsize=4096)
def _comparisons(node: Node) -> frozenset[Node]:
    connectives = ("lambda", "and", "or", "not", "implies", "all_below", "some_below")
    inside = parts_of(node, lambda part: part.args if part.op in connectives else ())
    return frozenset(part for part in inside if part.sort == PROP and part.op not in connectives)


def _are_related(first: Node, second: Node) -> bool:
    return not _comparisons(first).isdisjoint(_comparisons(second))


def _all_below(context: Context, node: Node) -> Outcome:
    predicate, n = node.args
    if predicate.args[0] is FALSE and context.decide(compare(n, ">", ZERO)).holds:
        return False, Proof(
            "not_all", predicate, ZERO, n, context.holds(claim("is_index", ZERO, n)), context.decide(FALSE).fact
        )
    for run in context.loops.latest():
        if _are_related(predicate, run.normally if isinstance(run, Failure) else run.claim.args[0]):
            with suppress(Stuck), context.tentatively():
                return (
                    _by_failure(context, node, run) if isinstance(run, Failure) else (True, _by_run(context, node, run))
                )
    count = context.value(n).integer
    if count is None or count <= 0:
        return True, Proof("all_none", predicate, n, context.holds(compare(n, "<=", ZERO)))
    if count > MAX_STEPS:
        raise Stuck(f"it writes out a loop of more than {MAX_STEPS} steps")
    found = context.holds(claim("all_below", predicate, ZERO))
    for k, after in ((integer(k), integer(k + 1) if k + 1 < count else n) for k in range(count)):
        holds, fact = context.decide(predicate(k))
        if not holds:
            return False, Proof("not_all", predicate, k, n, context.holds(claim("is_index", k, n)), fact)
        facts = context.holds(whole(k)), context.same_value(after, k + ONE), found, fact
        found = context.fact(claim("all_below", predicate, after), Proof("all_last", predicate, k, after, *facts))
        context.decided[found.claim] = Decision(True, found)
    return True, found


def _by_run(context: Context, goal: Node, run: Fact) -> Fact:
    (normally, n), m = run.claim.args, goal.args[1]
    if m is not n:
        order = context.holds(compare(m, "<=", n))
        k = variable("k")
        inside = context.block(
            [k, claim("is_index", k, m)], lambda k, x: Proof(run, k, Proof("index_within", k, m, n, order, x))
        )
        run = context.fact(claim("all_below", normally, m), inside)
    return derived(context, goal, {run.claim: run})


def _by_failure(context: Context, node: Node, failure: Failure) -> Outcome:
    (predicate, n), k = node.args, failure.place
    inside = context.holds(claim("is_index", k, n))
    holds, fact = context.decide(last := predicate(k))
    if not holds:
        return False, Proof("not_all", predicate, k, n, inside, fact)
    if last.op != "implies" or last.args[0].op != "all_below" or last.args[0].args[1] is not k:
        raise Stuck("nothing is known of the later steps of a loop")
    reached, rest = last.args[0].args[0], function(lambda j: predicate(j).args[1])
    facts = map(context.holds, (claim("not", reached(k)), claim("all_below", rest, k), rest(k)))
    return True, Proof("stopped", reached, rest, k, n, inside, *facts)


def _some_below(context: Context, node: Node) -> Outcome:
    predicate, n = node.args
    none, fact = context.decide(claim("all_below", function(lambda k: claim("not", predicate(k))), n))
    return not none, Proof("not_some" if none else "some_found", predicate, n, fact)


def derived(context: Context, goal: Node, known: Known, last: Callable[[Node, Known], Fact] | None = None) -> Fact:
    """By the shape of the goal, from facts that have its parts. `last` may prove a part that none has."""
    if goal in known or goal is TRUE:
        return known.get(goal) or context.holds(goal)

    def given(facts: list[Fact], part: Node) -> Fact:
        return derived(context, part, extended(context, known, facts), last)

    match goal.form:
        case "and", a, b:
            return context.fact(goal, Proof("conj", a, b, *(derived(context, x, known, last) for x in (a, b))))
        case "implies", a, b:
            return context.fact(goal, context.block([a], lambda fact: given([fact], b)))
        case "forall", predicate:
            return context.fact(goal, context.block([variable("x")], lambda x: given([], predicate(x))))
        case "all_below", predicate, n:

            def at(k: Node, inside: Fact) -> Fact:
                return given([inside, *_instances(context, known, inside)], predicate(k))

            return context.fact(goal, context.block([k := variable("k"), claim("is_index", k, n)], at))
    if last:
        return last(goal, known)
    raise Stuck("a part of a proposition about all steps is not known")


def _instances(context: Context, known: Known, inside: Fact) -> list[Fact]:
    (k, m), found = inside.claim.args, []
    for fact in known.values():
        if fact.claim.op == "all_below":
            predicate, n = fact.claim.args
            if m is n:
                found.append(context.fact(predicate(k), Proof(fact, k, inside)))
            elif within := known.get(claim("is_index", m, n)):
                found.append(
                    context.fact(predicate(k), Proof(fact, k, Proof("index_earlier_than", k, m, n, within, inside)))
                )
    return found


def extended(context: Context, known: Known, facts: list[Fact]) -> Known:
    """With the parts of these facts, and what follows from implications."""
    known = dict(known)
    while facts:
        known |= {part.claim: part for fact in facts for part in (fact, *context.conjuncts(fact))}
        rules = [fact for fact in known.values() if fact.claim.op == "implies" and fact.claim.args[1] not in known]
        plain_facts, facts = {node: fact for node, fact in known.items() if node.op != "implies"}, []
        for rule in rules:
            with suppress(Stuck):
                premise = known.get(rule.claim.args[0]) or derived(context, rule.claim.args[0], plain_facts)
                facts.append(context.fact(rule.claim.args[1], Proof(rule, premise)))
    return known


def in_general(context: Context, goal: Node, known: Known | None = None) -> Fact:
    """Of a proposition whose parts hold at any index, by what the domains say of entries."""

    def last(part: Node, known: Known) -> Fact:
        for fact in known.values():
            if fact.proof is None:
                learn_index(context, fact) if fact.claim.op == "is_index" else context.learn(fact)
        return established(context, part)

    with suppress(Stuck), context.tentatively():
        if goal.op != "forall":
            return context.holds(goal)
    return derived(context, goal, known or {}, last)


def replayed(node: Node) -> Node:
    """The same state, whose value is to be had from its last step."""
    return make("replayed", node)


def _replayed(context: Context, node: Node) -> Value:
    above, below, fact = unfolded_once(context, node.args[0])
    return context.valued(node, above, below, fact)


RULES: dict[str, Callable[[Context, Node], Any]] = {
    "replayed": _replayed,
    "first_not": _first_not,
    "all_below": _all_below,
    "some_below": _some_below,
    "forall": lambda context, node: (True, in_general(context, node)),
}
