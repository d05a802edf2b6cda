import re
from importlib import import_module
from pathlib import Path

import pytest

import verify
from verify.claims.catalogues import load_claims, paper_of, with_full_ids
from verify.kernel.discovery import import_all

CLAIMS = {claim.id: with_full_ids(claim) for claim in load_claims()}
DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^## `(verify[.\w]*)`\n(.*?)(?=^## |\Z)", REFERENCE, re.MULTILINE | re.DOTALL))


def test_every_claim_is_in_its_map_and_every_id_that_is_named_exists():
    for catalogue in {claim.catalogue for claim in CLAIMS.values()}:
        passages = paper_of(catalogue).passages
        named = {name for passage in passages for name in passage.claims}
        assert all(passage.claims or passage.note for passage in passages)
        assert {name for name, claim in CLAIMS.items() if claim.catalogue is catalogue} <= named <= set(CLAIMS)
    assert {step for claim in CLAIMS.values() for step in claim.rests_on} <= set(CLAIMS)


def test_every_refuted_statement_has_a_repair_that_holds():
    """One that nobody printed has no seriousness, and needs no repair."""
    refuted = [claim for claim in CLAIMS.values() if claim.expect == "refuted"]
    repairs = [CLAIMS[claim.repair].expect for claim in refuted if claim.seriousness or claim.repair]
    assert set(repairs) == {"proved", "supported"}


def test_the_findings_give_every_claim_its_verdict():
    """An id has the verdict that follows it, or else the last one in bold."""
    page, verdict = (DOCS / "findings.md").read_text(encoding="utf-8"), "(proved|supported|refuted)"
    listed, heading = set(), None
    for bold, name, own in re.findall(rf"\*\*{verdict}|`([\w.-]+)`(?:, {verdict})?", page, re.IGNORECASE):
        heading = bold.lower() or heading
        if name:
            listed.add((name, own or heading))
    assert listed == {(name, claim.expect) for name, claim in CLAIMS.items()}


def test_the_manual_lists_the_public_modules():
    files = {f"verify.{file.stem}" for file in Path(verify.__file__).parent.glob("[a-z]*.py")}
    assert set(SECTIONS) == {"verify", *files} - {"verify.plugin"}


@pytest.mark.parametrize("name", SECTIONS)
def test_a_public_module_has_exactly_the_names_of_its_section(name):
    module, section = import_module(name), SECTIONS[name]
    assert all(getattr(module, public) is not None for public in module.__all__)
    assert set(module.__all__) <= set(re.findall(r"`(\w+)", section))
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert {quoted.partition("(")[0] for quoted in re.findall(r"`(.+?)`", first_cells)} <= set(module.__all__)


def test_every_kind_of_statement_is_public():
    kinds = {kind for theory in import_all("verify.theories") for kind in theory.THEORY.kinds}
    public = {getattr(getattr(verify.statements, name), "name", None) for name in verify.statements.__all__}
    assert len(kinds) >= 30 and kinds <= public
