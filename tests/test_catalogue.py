import re
from pathlib import Path

import verify
from verify.claims.loading import CATALOGUE, defined_in, load_claims
from verify.claims.sources import SourceMap

CLAIMS = {claim.id: claim for claim in load_claims()}
DOCS = Path(__file__).parents[1] / "docs"


def test_every_id_that_is_named_exists():
    (slides,) = defined_in([CATALOGUE / "slides.py"], SourceMap).values()
    named = {name for passage in slides.passages for name in passage.claims}
    assert all(passage.claims or passage.note for passage in slides.passages)
    assert set(CLAIMS) - named == {"eluder.finite", "eluder.linear"}
    assert named | {step for claim in CLAIMS.values() for step in claim.rests_on} <= set(CLAIMS)


def test_every_refuted_statement_has_a_repair_that_holds():
    repairs = [CLAIMS[claim.repair].expect for claim in CLAIMS.values() if claim.expect == "refuted"]
    assert set(repairs) == {"proved", "supported"}


def test_the_findings_give_every_claim_its_verdict():
    listed = re.findall(
        r"`([\w.-]+)` \| \**(proved|supported|refuted)", (DOCS / "findings.md").read_text(encoding="utf-8")
    )
    assert dict(listed) == {name: claim.expect for name, claim in CLAIMS.items()}


def test_every_public_name_loads_and_is_in_the_manual():
    manual = (DOCS / "reference.md").read_text(encoding="utf-8")
    for module in (verify, verify.statements, verify.statistics, verify.strategies):
        assert [name for name in module.__all__ if getattr(module, name) is None or f"`{name}" not in manual] == []
