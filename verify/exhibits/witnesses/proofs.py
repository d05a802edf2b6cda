"""A lemma's proof: what was run, on which symbols, and the identities that close its impossible paths."""

from collections import Counter
from textwrap import shorten

from verify.exhibits.explain import explain
from verify.exhibits.model import Exhibit, Group, Note, Table
from verify.kernel.rules import Context, Statement, about
from verify.theories.lemmas.big_o import BigO, Constants, Escapes, Family
from verify.theories.lemmas.every_case import EveryCase
from verify.theories.lemmas.glossary import NAME
from verify.theories.lemmas.proof import Proof
from verify.theories.lemmas.tree import Setting

IDENTITIES_SHOWN = 8
WIDTH = 240

_LEAVES = {
    "end true": "end true",
    "absurd": "are impossible",
    "end unmet": "miss a hypothesis",
    "end undefined": "are undefined",
    "open": "are left open",
}
_KEY = (
    "No term is negative and one is positive, yet they sum to zero. In a step that shows something, `otherwise` is "
    "its opposite. The certificate has them all in full."
)


@explain.register
def _every_case(witness: EveryCase, statement: Statement, context: Context) -> list[Exhibit]:
    return [
        Note(f"The arguments have finitely many values. The checker ran each case exactly: {witness.cases:,} in all.")
    ]


@explain.register
def _proof(witness: Proof, statement: Statement, context: Context) -> list[Exhibit]:
    leaves = Counter("absurd" if step.startswith("absurd") else step for step in witness.steps)
    identities = [row for row in map(_identity, witness.steps) if row]
    counts = [
        ("paths", sum(leaves[leaf] for leaf in _LEAVES)),
        *((f"  that {words}", leaves[leaf]) for leaf, words in _LEAVES.items() if leaves[leaf]),
        ("identities", len(identities)),
    ]
    exhibits: list[Exhibit] = [
        Table("The proof", ("", ""), tuple((name, f"{count:,}") for name, count in counts)),
        Note(_in_words(witness.setting, "distribution" in str(witness.example))),
    ]
    if identities:
        listed = identities[-IDENTITIES_SHOWN:]
        title = "The identities" if listed == identities else f"The last {len(listed)} identities"
        cited = {name for row in listed for name in NAME.findall(" ".join(row))}
        cited |= {name for each in cited & witness.hypotheses.keys() for name in NAME.findall(witness.hypotheses[each])}
        meanings = witness.hypotheses | witness.symbols
        legend = tuple(
            (n, shorten(text, WIDTH, placeholder=" …")) for n, text in meanings.items() if n in cited and n != text
        )
        tables = Table("", ("shows", "terms"), tuple(listed)), Table("", ("name", "meaning"), legend)
        exhibits.append(Group(title, (Note(_KEY), *tables), folded=True))
    return exhibits


@explain.register
def _constants(witness: Constants, statement: Statement, context: Context) -> list[Exhibit]:
    claimed = about(statement, BigO)
    rows = [("constant", str(witness.constant)), ("power of log(2 + the variables' sizes)", str(witness.power))]
    ordinary = claimed.with_constant(witness.constant, witness.power, context)
    table = Table("What serves for all arguments", ("", ""), tuple(rows[: 1 + claimed.has_logarithms]))
    return [table, *explain(witness.proof, ordinary, context)]


@explain.register
def _family(witness: Family, statement: Statement, context: Context) -> list[Exhibit]:
    table = Table("The arguments that defeat the constant c", ("variable", "value"), tuple(witness.arguments.items()))
    return [table, *explain(witness.proof, Escapes(about(statement, BigO), witness.arguments, witness.size), context)]


def _in_words(setting: Setting, has_distributions: bool) -> str:
    if not has_distributions:
        how = "Each number is a symbol."
    elif setting.degree:
        how = (
            f"A distribution is known by its moments up to order {setting.degree}, so it may have any number of atoms."
        )
    else:
        how = f"Each atom and each mass is a symbol, for every number of atoms up to {setting.atoms}."
    return f"{how} The checker follows every way that the comparisons can go, and expands each identity exactly."


def _identity(step: str) -> tuple[str, str] | None:
    kind, _, rest = step.partition(" ")
    shown, _, terms = rest.rpartition(" by ")
    if kind not in ("absurd", "show"):
        return None
    return shorten(shown or "a contradiction", WIDTH // 3, placeholder=" …"), shorten(terms, WIDTH, placeholder=" …")
