"""A second checker of scalar lemmas' proofs, on `fractions` alone. It shares no code with the first.

It reads a certificate's JSON. Where the first runs the formula and the steps together and factors polynomials, this
walks the steps as a tree, and at each leaf evaluates the formula by trial division by what is known there.
"""

import math
import re
from fractions import Fraction
from functools import reduce
from itertools import product

ANY = frozenset((-1, 0, 1))
SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


class Rejected(Exception):
    pass


class Unknown(Exception):
    """The certificate has a function, a domain or a step that this checker does not know."""


class End(Exception):
    """The formula ends early: unmet, undefined or false."""


def require(condition, reason):
    if not condition:
        raise Rejected(reason)


class Polynomial(dict):
    """From monomials, which are sorted tuples of names with repeats, to their coefficients."""

    def __add__(self, other):
        return Polynomial({m: c for m in {*self, *other} if (c := self.get(m, 0) + other.get(m, 0))})

    def __sub__(self, other):
        return self + other * constant(-1)

    def __mul__(self, other):
        total = {}
        for (m, a), (n, b) in product(self.items(), other.items()):
            total[key] = total.get(key := tuple(sorted(m + n)), 0) + a * b
        return Polynomial({m: c for m, c in total.items() if c})

    def __pow__(self, n):
        return reduce(Polynomial.__mul__, [self] * n, ONE)

    def lead(self):
        monomial = min(self, key=lambda m: (-len(m), m))
        return monomial, self[monomial]

    def lead_over(self, other):
        (m, a), (n, b) = self.lead(), other.lead()
        if any(m.count(name) < n.count(name) for name in n):
            return None
        return Polynomial({tuple(x for x in sorted({*m}) for _ in range(m.count(x) - n.count(x))): a / b})

    def over(self, other):
        """The quotient, or None if there is a remainder."""
        quotient, rest = Polynomial(), self
        while rest and (term := rest.lead_over(other)):
            quotient, rest = quotient + term, rest - term * other
        return None if rest else quotient

    def is_square(self):
        """Of a polynomial, up to a constant factor."""
        monomial, c = self.lead()
        root, monic = Polynomial({monomial[::2]: Fraction(1)}), self * constant(1 / c)
        if monomial[::2] != monomial[1::2]:
            return False
        while (rest := monic - root * root) and (term := rest.lead_over(root + root)):
            root += term
        return not rest


def constant(x):
    return Polynomial({(): Fraction(x)} if x else {})


ONE = constant(1)


def parsed(text):
    total = Polynomial()
    for sign, term in re.findall(r"(-?) ?([^-+ ]+)", text):
        value = constant(-1 if sign else 1)
        for base, _, power in (factor.partition("^") for factor in term.split("*")):
            if not re.fullmatch(r"[\w/]+", base):
                raise Unknown(text)
            value *= (constant(Fraction(base)) if base[0].isdigit() else Polynomial({(base,): Fraction(1)})) ** int(
                power or 1
            )
        total += value
    return total


class Facts:
    """The signs that some polynomials may have, at one node of a proof."""

    def __init__(self, known=()):
        self.known, self.found = list(known), {}

    def given(self, polynomial, signs):
        return Facts([*self.known, (polynomial, frozenset(signs))])

    def signs(self, p):
        if not p or p.keys() == {()}:
            return frozenset([(p.get((), 0) > 0) - (p.get((), 0) < 0)])
        if (key := frozenset(p.items())) not in self.found:
            possible = frozenset([0, 1 if p.lead()[1] > 0 else -1]) if p.is_square() else ANY
            for factor, signs in self.known:
                rest, power = p, 0
                while factor.keys() - {()} and (quotient := rest.over(factor)):
                    rest, power = quotient, power + 1
                if power:
                    possible &= {a**power * b for a in signs for b in self.signs(rest)}
            self.found[key] = possible
        return self.found[key]

    def is_absurd(self):
        return any(not self.signs(p) & signs for p, signs in self.known)


class Evaluation:
    """A number is a pair of polynomials, the second of which is not zero."""

    def __init__(self, facts, roots):
        self.facts, self.roots = facts, dict(roots)

    def holds(self, x, relation):
        possible = {a * b for a in self.facts.signs(x[0]) for b in self.facts.signs(x[1]) - {0}}
        require(possible <= SIGNS[relation] or not possible & SIGNS[relation], "a comparison is left open")
        return possible <= SIGNS[relation]

    def number(self, x):
        return (constant(x), ONE) if isinstance(x, int) else x

    def whole(self, x):
        above, below = self.number(x)
        if above.keys() - {()} or below.keys() - {()} or (value := above.get((), 0) / below[()]).denominator > 1:
            raise Unknown("a number that is not whole")
        return int(value)

    def truth(self, x):
        return x if isinstance(x, bool) else self.holds(self.number(x), "!=")

    def arithmetic(self, symbol, x, y):
        if isinstance(x, list) or isinstance(y, list):
            raise Unknown("arithmetic on lists")
        (a, b), (c, d) = self.number(x), self.number(y)
        if symbol == "**":
            n = self.whole(y)
            return self.arithmetic("/", 1, (a**-n, b**-n)) if n < 0 else (a**n, b**n)
        if symbol == "/" and self.holds((c, d), "=="):
            raise End("undefined")
        if symbol in "*/":
            return (a * c, b * d) if symbol == "*" else (a * d, b * c)
        c = c if symbol == "+" else c * constant(-1)
        return (a + c, b) if b == d else (a * d + c * b, b * d)

    def related(self, x, relation, y):
        if relation not in SIGNS:
            raise Unknown(relation)
        return self.holds(self.arithmetic("-", x, y), relation)

    def sqrt(self, x):
        above, below = x = self.number(x)
        if self.holds(x, "<"):
            raise End("undefined")
        if not (above.keys() | below.keys()) - {()}:
            raise Unknown("the root of a constant")
        name = next((name for name, (a, b) in self.roots.items() if a * below == b * above), None)
        self.roots.setdefault(name := name or f"root {len(self.roots)}", x)
        self.facts = with_roots(self.facts, {name: self.roots[name]})
        return Polynomial({(name,): Fraction(1)}), ONE

    def value(self, term, names):
        def of(part):
            return self.value(part, names)

        match term:
            case str():
                return names[term]
            case int():
                return term
            case ["number", digits]:
                return constant(Fraction(digits)), ONE
            case ["+" | "-" | "*" | "/" | "**" as symbol, x, y]:
                return self.arithmetic(symbol, of(x), of(y))
            case ["negative", x]:
                return self.arithmetic("-", 0, of(x))
            case ["compare", x, relation, y, *rest]:
                return self.related(of(x), relation, of(y)) and (not rest or of(["compare", y, *rest]))
            case ["and" | "or" as word, first, *rest]:
                found = of(first)
                return found if not rest or self.truth(found) == (word == "or") else of([word, *rest])
            case ["not", x]:
                return not self.truth(of(x))
            case ["if", test, yes, no]:
                return of(yes if self.truth(of(test)) else no)
            case ["assume" | "assert" as word, test, body]:
                if not self.truth(of(test)):
                    raise End("unmet" if word == "assume" else "false")
                return body and of(body)
            case ["let", str(name), x, body]:
                return self.value(body, names | {name: of(x)})
            case ["let", ["tuple", *parts], x, body] if all(isinstance(part, str) for part in parts):
                return self.value(body, names | dict(zip(parts, of(x), strict=True)))
            case ["lambda", parameters, body] if all(isinstance(part, str) for part in parameters):
                return lambda *given: self.value(body, names | dict(zip(parameters, given, strict=True)))
            case ["apply", function, *given]:
                return of(function)(*map(of, given))
            case ["list" | "tuple", *entries]:
                return list(map(of, entries))
            case ["range", *ends]:
                return range(*(self.whole(of(end)) for end in ends))
            case ["each", element, ["for", str(name), items]]:
                return (self.value(element, names | {name: item}) for item in of(items))
            case ["to_list", items]:
                return list(of(items))
            case ["item", items, index]:
                return of(items)[self.whole(of(index))]
            case ["comb", n, k]:
                return math.comb(self.whole(of(n)), self.whole(of(k)))
            case ["sum", items]:
                return reduce(lambda x, y: self.arithmetic("+", x, y), of(items), 0)
            case ["all" | "any" as word, items]:
                return (all if word == "all" else any)(map(self.truth, of(items)))
            case ["max" | "min" | "maximum" | "minimum" as word, first, second, *rest]:
                relation = ">" if word.startswith("max") else "<"
                return reduce(lambda x, y: y if self.related(y, relation, x) else x, map(of, [first, second, *rest]))
            case ["abs", x]:
                found = of(x)
                return found if self.possibly(found) <= SIGNS[">="] else self.absolute(found)
            case ["sqrt", x]:
                return self.sqrt(of(x))
        raise Unknown(str(term)[:40])

    def possibly(self, x):
        return {a * b for a in self.facts.signs(self.number(x)[0]) for b in self.facts.signs(self.number(x)[1]) - {0}}

    def absolute(self, x):
        require(self.possibly(x) <= SIGNS["<="], "a sign is left open")
        return self.arithmetic("-", 0, x)


def with_roots(facts, roots):
    """A root's definition holds only where the root exists."""
    for name, (above, below) in roots.items():
        s = Polynomial({(name,): Fraction(1)})
        is_new = (s, SIGNS[">="]) not in facts.known or (s * s * below - above, {0}) not in facts.known
        if is_new and 0 not in facts.signs(below) and Evaluation(facts, {}).possibly((above, below)) <= SIGNS[">="]:
            facts = facts.given(s, SIGNS[">="]).given(s * s * below - above, {0})
    return facts


class Checker:
    def __init__(self, certificate):
        self.formula, proof = certificate["statement"]["formula"], certificate["witness"]
        self.steps, self.hypotheses, self.roots = iter(proof["steps"]), proof["hypotheses"], {}
        variables = dict(self.formula["variables"])
        for name, meaning in proof["symbols"].items():
            if root := re.fullmatch(r"sqrt\((?:\(([^()]*)\)/\(([^()]*)\)|([^()]*))\)", meaning):
                self.roots[name] = parsed(root[1] or root[3]), parsed(root[2] or "1")
                used = {x for part in self.roots[name] for monomial in part for x in monomial}
                require(name not in variables and used <= {*variables, *self.roots} - {name}, "a root is circular")
            elif name != meaning or name not in variables:
                raise Unknown(meaning)

    def check(self):
        self.each_case(self.formula["variables"], {}, Facts())
        require(next(self.steps, None) is None, "there are steps to spare")

    def scope(self, evaluation, values):
        names = {}
        for name, term in self.formula["definitions"]:
            names[name] = evaluation.value(term, names)
        return names | values

    def each_case(self, variables, values, facts):
        """A short range of integers has one tree for each value."""
        if not variables:
            return self.node(facts, values)
        (name, domain), evaluation = variables[0], Evaluation(facts, {})
        kind, *given = domain[2] if domain[0] == "lambda" else domain
        if kind not in ("rationals", "integers", "levels", "discounts"):
            raise Unknown(kind)
        named = {part[1]: part[2] for part in given if isinstance(part, list) and part[0] == "="}
        ends = dict(zip(("low", "high"), given[: len(given) - len(named)], strict=False)) | named
        ends = {"low": 0, "high": 1} if kind in ("levels", "discounts") else ends
        names = self.scope(evaluation, values)
        low, high = (None if ends.get(end) is None else evaluation.value(ends[end], names) for end in ("low", "high"))
        if kind == "integers" and isinstance(low, int) and isinstance(high, int) and high - low < 32:
            for n in range(low, high + 1):
                self.each_case(variables[1:], values | {name: n}, facts)
            return None
        x = Polynomial({(name,): Fraction(1)}), ONE
        for small, large, is_strict in ((low, x, kind == "levels"), (x, high, kind in ("levels", "discounts"))):
            if small is not None and large is not None:
                above, below = evaluation.arithmetic("-", large, small)
                facts = facts.given(above * below, SIGNS[">" if is_strict else ">="])
        return self.each_case(variables[1:], values | {name: x}, facts)

    def node(self, facts, values):
        facts, step = with_roots(facts, self.roots), next(self.steps, "open")
        if found := re.fullmatch(r"(fork|show) (.+?) (<=|>=|==|!=|<|>) 0(?: by (.+))?", step):
            kind, text, relation, identity = found.groups()
            p, signs = parsed(text), SIGNS[relation]
            if kind == "show":
                # The opposite is cited with the first coefficient of its text made 1.
                monic = p * constant(1 / parsed(re.split(" [-+] ", text)[0]).lead()[1])
                self.absurd(identity or "", facts.given(p, ANY - signs), monic)
            self.node(facts.given(p, signs), values)
            if kind == "fork":
                self.node(facts.given(p, ANY - signs), values)
        elif step.startswith("absurd "):
            self.absurd(step.removeprefix("absurd "), facts, None)
        elif step.startswith("end "):
            require(facts.is_absurd() or self.ending(facts, values) == step.removeprefix("end ") != "false", step)
        else:
            require(step != "open", "a case is left open")
            raise Unknown(step)

    def ending(self, facts, values):
        evaluation = Evaluation(facts, self.roots)
        try:
            return str(evaluation.value(self.formula["body"], self.scope(evaluation, values))).lower()
        except End as end:
            return end.args[0]

    def absurd(self, identity, facts, opposite):
        """No term is negative, one is positive, and yet they sum to zero."""
        total, is_positive = Polynomial(), False
        for term in re.findall(r"(?:\([^()]*\)|[^ +()])+", identity):
            factors = [
                self.factor(*part, facts, opposite) for part in re.findall(r"(\(.*?\)|[\w/]+)(?:\^(\d+))?", term)
            ]
            signs = {math.prod(each) for each in product(*(signs for _, signs in factors))}
            require(-1 not in signs, f"{term} may be negative")
            total, is_positive = total + math.prod((p for p, _ in factors), start=ONE), is_positive or signs == {1}
        require(facts.is_absurd() or (is_positive and not total), "an identity fails")

    def factor(self, base, power, facts, opposite):
        if base == "otherwise":
            require(opposite, "nothing is supposed")
            signs = facts.signs(p := opposite)
            p = p * p if signs == SIGNS["!="] else p * constant(-1) if -1 in signs else p
        elif base[0] == "(" or base[0].isdigit():
            p = parsed(base.strip("()"))
        else:
            require(base in self.hypotheses, f"{base} is unknown")
            p = parsed(re.sub(" (>|>=|==) 0$", "", self.hypotheses[base]))
        signs = ANY if base[0] == "(" and p.keys() - {()} else facts.signs(p)
        return p ** int(power or 1), {sign ** int(power or 1) for sign in signs}


def check(certificate):
    """Returns if the certificate proves its formula wherever that is defined. Raises `Rejected` or `Unknown`."""
    Checker(certificate).check()
