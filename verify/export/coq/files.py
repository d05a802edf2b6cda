"""The text of one file: a certificate's theorem, after those that it cites; and the files that all need."""

import re
from collections.abc import Collection, Mapping, Sequence

from verify.export.coq.proofs import Tactics
from verify.export.coq.statements import PRELUDE, comment, identifier, prelude, statement_text
from verify.export.theorems import Item

MAKEFILE = f"""# Written by bellman-verify. `make -j` has Coq check every proof in this folder.
COQC ?= coqc
PROOFS := $(patsubst %.v,%.vo,$(filter-out {PRELUDE}.v,$(wildcard *.v)))

.PHONY: all clean
all: {PRELUDE}.vo $(PROOFS)

$(PROOFS): {PRELUDE}.vo

%.vo: %.v
\t$(COQC) -noglob $<

clean:
\trm -f *.vo *.vok *.vos .*.aux .lia.cache .nra.cache
"""
MAX_NAME = 100


def common_files() -> dict[str, str]:
    return {"Makefile": MAKEFILE, f"{PRELUDE}.v": prelude()}


def file_name(wanted: str, taken: Collection[str]) -> str:
    """Coq takes it for the name of a module. It differs from those that are taken, on any file system."""
    stem = identifier(wanted.encode("ascii", "replace").decode()[:MAX_NAME]).replace("'", "_")
    others = {name.lower() for name in (*taken, *common_files())}
    return next(
        name for n in range(len(others) + 1) if (name := f"{stem}{f'_{n + 1}' * bool(n)}.v").lower() not in others
    )


def file_text(items: Sequence[Item], notes: Mapping[str, str]) -> str:
    """`notes` has what the user wrote about each claim."""
    names: dict[Item, str] = {}
    for item in reversed(items):
        names[item] = identifier(
            item.name or "claim", {*names.values(), *_prelude_names(), *_TACTICS_OWN.findall(item.name)}
        )
    parts, tools = [], {"From Coq Require Import Lra.": None}
    for item in items:
        note = "".join(f"{comment(text)}\n" for text in [notes.get(item.name)] if text)
        statement = "".join(f"  {names[each]} ->\n" for each in item.given) + statement_text(
            item.statement, names.values()
        )
        if not item.proof:
            parts.append(f"{note}Definition {names[item]} : Prop :=\n{statement}.")
            continue
        script = Tactics(item, names)
        tools |= {"From Interval Require Import Tactic.": None} if script.calculations.has_intervals else {}
        parts.append("\n".join([f"{note}Theorem {names[item]} :", f"{statement}.", "Proof.", *script.lines, "Qed."]))
    cited = [f"(* The last theorem, {names[items[-1]]}, cites those before it. *)"] if items[1:] else []
    start = ["(* Written by bellman-verify. *)", *cited, *tools, f"Require Import {PRELUDE}.", "Open Scope R_scope."]
    return "\n\n".join(["\n".join(start), *parts]) + "\n"


def _prelude_names() -> set[str]:
    """A theorem must hide none that a later proof uses."""
    return {*re.findall(r"[A-Za-z]\w*", re.sub(r"\(\*.*?\*\)", "", prelude(), flags=re.DOTALL)), *_STANDARD.split()}


_STANDARD = "conj proj1 proj2 or_introl or_intror eq_refl eq_sym eq_trans f_equal False_ind I Pos Z"
_TACTICS_OWN = re.compile(r"^(?:[bhtvx]|calculation_)\d+$")
"""The names that proofs give to their own parts."""
