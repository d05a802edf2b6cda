"""Unfolding names and definitions, as a proof assistant does when it compares two terms."""

from typing import Any

from verify.export.statement.nodes import (
    ONE,
    PROP,
    RECORDS,
    ZERO,
    Node,
    and_,
    compare,
    field,
    function_of,
    if_,
    integer,
    lambda_,
    make,
    variable,
    whole,
    word,
)

_FIELDS = {name: (record, place) for record, names in RECORDS.items() for place, name in enumerate(names)}


def plain(node: Node) -> Node:
    """Without names, words or functions that can be applied. Plain nodes are equal up to their bound variables."""
    if node.plain is None:
        node.plain = found = _plain(node)
        found.plain = found
    return node.plain


def _plain(node: Node) -> Node:
    if node.op in ("named", "word", "argument"):
        return plain(node.args[0])
    if node.op == "lambda":
        return function_of(x := variable("", node.sort[1]), plain(node(x)))
    node = node.with_args(map(plain, node.args))
    first = node.args[0] if node.args else node
    if node.op == "apply" and first.op == "lambda":
        return plain(first(node.args[1]))
    if node.op in _FIELDS and first.op == _FIELDS[node.op][0]:
        return first.args[_FIELDS[node.op][1]]
    if node.op == "E" and (found := _expectation(*node.args)):
        return plain(found)
    if node.op in ("lowest", "highest") and first.op != "law_of" and (found := _end(node.op, first)):
        return plain(found)
    return node


def expectation(law: Node, integrand: Node) -> Node:
    return make("E", law, integrand)


def weighted(weight: Node, x: Node) -> Node:
    """A product whose second factor need not be defined if the first is zero."""
    return make("*", weight, x, data="weighted")


def _expectation(law: Node, f: Node) -> Node | None:
    match law.form:
        case "law_of", dist:
            terms = lambda_(lambda k: field("mass_at", dist)(k) * f(field("atom_at", dist)(k)))
            return make("sum_below", terms, field("n_atoms", dist))
        case "point_mass", z:
            return f(z)
        case "shift", inner, r, g:
            return expectation(inner, lambda_(lambda z: f(r + g * z)))
        case "towards", x, y, w:
            return weighted(ONE - w, expectation(x, f)) + weighted(w, expectation(y, f))
        case "mixture", n, weight, part:
            return make("sum_below", lambda_(lambda k: weighted(weight(k), expectation(part(k), f))), n)
        case "either", p, x, y:
            return make("if", p, expectation(x, f), expectation(y, f))
    return None


def best_index(name: str, score: Node, n: Node) -> Node:
    return make("argmax_below", score if name == "greatest" else lambda_(lambda k: -score(k)), n)


def extreme(name: str, score: Node, n: Node) -> Node:
    """The "greatest" or the "least" value of a function below n."""
    return word(name, score(best_index(name, score, n)), score, n)


def mixture_ends(name: str, n: Node, weight: Node, part: Node) -> Node:
    """The function whose extreme is the "lowest" or the "highest" value of a mixture."""
    filler = extreme("greatest" if name == "lowest" else "least", lambda_(lambda j: make(name, part(j))), n)
    return lambda_(lambda k: make("if", compare(weight(k), "==", ZERO), filler, make(name, part(k))))


def _end(name: str, law: Node) -> Any:
    other, pick, kind = ("highest", "Rmin", "least") if name == "lowest" else ("lowest", "Rmax", "greatest")
    match law.form:
        case "law_of", dist:
            return extreme(kind, lambda_(field("atom_at", dist)), field("n_atoms", dist))
        case "point_mass", z:
            return z
        case "shift", inner, r, g:
            return r + g * make("if", compare(g, ">=", ZERO), make(name, inner), make(other, inner))
        case "towards", x, y, w:
            rest = make("if", compare(w, "==", ONE), make(name, y), make(pick, make(name, x), make(name, y)))
            return make("if", compare(w, "==", ZERO), make(name, x), rest)
        case "mixture", n, weight, part:
            return extreme(kind, mixture_ends(name, n, weight, part), n)
        case "either", p, x, y:
            return make("if", p, make(name, x), make(name, y))
    return None


def modulo(x: Node, y: Node) -> Node:
    return word("modulo", x - make("floor", x / y) * y, x, y)


def unfolded(node: Node) -> Node:
    """The definition of one of the few words that `plain` keeps, since a proof may cite a lemma about it."""
    match node.form:
        case "power", x, y:
            sign = if_(compare(modulo(y, integer(2)), ">", ZERO), -ONE, ONE)
            at_zero = if_(compare(y, ">", ZERO), ZERO, ONE)
            rest = if_(compare(x, "<", ZERO), sign * make("exp", y * make("ln", -x)), at_zero)
            return plain(if_(compare(x, ">", ZERO), make("exp", y * make("ln", x)), rest))
        case "is_distribution", dist:
            n, atom, mass = (field(name, dist) for name in RECORDS["atoms"])
            positive = make("all_below", lambda_(lambda k: compare(mass(k), ">", ZERO)), n, sort=PROP)
            rising = make("all_below", lambda_(lambda k: compare(atom(k), "<", atom(k + ONE))), n - ONE, sort=PROP)
            total = compare(make("sum_below", lambda_(mass), n), "==", ONE)
            return plain(and_(whole(n), compare(ONE, "<=", n), positive, total, rising))
    found = _end(node.op, node.args[0])
    assert found
    return plain(found)
