"""The text of one file: a certificate's theorem, after the lemmas that it cites and the calculations that it needs."""

from collections.abc import Mapping, Sequence

from verify.export.coq.proofs import INTERVALS, Calculations, Tactics
from verify.export.coq.statements import comment, identifier, statement_text
from verify.export.theorems import Item

HEADER = "(* Written by bellman-verify. *)"
LIBRARY = "Bellman"
"""The name under which Coq knows the folder."""
THEOREM = "claim"
"""The name of each file's last theorem."""


def file_text(items: Sequence[Item], notes: Mapping[str, str]) -> str:
    """`notes` has what the user wrote about each claim. The statements come first, so that they can be read alone."""
    calculations, statements, proofs = Calculations(), [], []
    names: dict[Item, str] = {items[-1]: THEOREM}
    for item in items[:-1]:
        names[item] = identifier(f"cited_{item.name}", names.values())
    says = {item: f"{name}_statement" if item.proof else name for item, name in names.items()}
    for item in items:
        given = "".join(f"  {names[each]} ->\n" for each in item.given)
        note = comment(notes.get(item.name) or item.name or "The statement.")
        statements.append(f"{note}\nDefinition {says[item]} : Prop :=\n{given}{statement_text(item.statement, names.values())}.")
        if item.proof:
            script = "\n".join(Tactics(item, names, calculations).lines)
            proofs.append(f"Theorem {names[item]} : {says[item]}.\nProof.\n  red.\n{script}\nQed.")
    tools = ["From Coq Require Import Lra.", *[INTERVALS] * calculations.has_intervals]
    rest = "(** * Proofs. Coq checks all that follows, so it need not be read. *)"
    parts = [f"{HEADER}\nFrom {LIBRARY} Require Import Prelude.\nOpen Scope R_scope.", *statements, rest, "\n".join(tools)]
    return "\n\n".join(filter(None, [*parts, calculations.text(), *proofs])) + "\n"
