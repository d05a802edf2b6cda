"""Finding claims: those of some files, those of one catalogue, or the one with a given id."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from verify.claims.claim import CatalogueContents, Claim
from verify.claims.loading import THEOREMS, claim_files, claims_in, defined_in, first_line, namespace
from verify.claims.papers import Paper, Unrun, distinct, in_reading_order
from verify.claims.sniff import holds_claims
from verify.kernel.errors import InvalidInput


def load_claims(paths: Sequence[Path] = ()) -> list[Claim]:
    """The claims of these files and folders, or of all our catalogues."""
    return [claim for claim, _ in located_claims(paths)]


def located_claims(paths: Sequence[Path] = ()) -> list[tuple[Claim, Path]]:
    found: dict[str, tuple[Claim, Path]] = {}
    for file in (file for path in paths or [THEOREMS] for file in claim_files(path)):
        for claim in claims_in(file):
            first, home = found.setdefault(claim.id, (claim, file))
            # A claim that one file imports from another is loaded twice, and is still one claim.
            if _place(first) != _place(claim) or (first is not claim and home.samefile(file)):
                raise InvalidInput(id_taken(claim, file, first, home))
    papers = {own: paper_of(own) for own in dict.fromkeys(claim.catalogue for claim, _ in found.values())}
    distinct(papers.values())
    return in_reading_order(found.values(), lambda entry: (papers[entry[0].catalogue], entry[1], entry[0].id))


def id_taken(claim: Claim, file: Path, first: Claim, home: Path) -> str:
    return (
        f"{file}, line {first_line(claim)}: the id {claim.id!r} is already taken by a claim in {home}, "
        f"line {first_line(first)}. Give one of them another name or id."
    )


def paper_of(catalogue: CatalogueContents | None) -> Paper | None:
    if catalogue is None:
        return None
    full = _full_ids(catalogue)
    passages = (replace(own, claims=tuple(full.get(name, name) for name in own.claims)) for own in catalogue.passages)
    return Paper(catalogue.title, catalogue.source, catalogue.prefix, tuple(passages), tuple(catalogue.notation))


def with_full_ids(claim: Claim) -> Claim:
    """In `repair` and `rests_on`, a name means the catalogue's own claim if it has one, and is otherwise a full id."""
    full = _full_ids(claim.catalogue) if claim.catalogue else {}
    repair = claim.repair and full.get(claim.repair, claim.repair)
    return replace(claim, repair=repair, rests_on=tuple(full.get(name, name) for name in claim.rests_on))


@lru_cache(maxsize=256)
def shipped_claim(name: str) -> Claim | None:
    """Loads only the catalogue whose map lists this id, and first the files that mention it."""
    for home in sorted(THEOREMS.glob("*/catalogue.py")):
        for catalogue in defined_in([home], CatalogueContents).values():
            listed = {catalogue.full_id(own): own for passage in catalogue.passages for own in passage.claims}
            if name in listed:
                mention = f'id="{listed[name]}"'.encode()
                files = sorted(_files(catalogue), key=lambda file: mention not in file.read_bytes())
                if found := next((claim for file in files for claim in claims_in(file) if claim.id == name), None):
                    return with_full_ids(found)
    return None


def unrun(steps: Iterable[str], ran: Iterable[str]) -> tuple[Unrun, ...]:
    """Those of our claims that are among these steps, or beneath them, and were not run."""
    waiting, seen, found = list(steps), set(ran), []
    for name in waiting:
        if name not in seen and (claim := shipped_claim(name)):
            found.append(Unrun(name, claim.expect, claim.rests_on))
            waiting += claim.rests_on
        seen.add(name)
    return tuple(found)


def _full_ids(catalogue: CatalogueContents) -> dict[str, str]:
    """Its claims' ids, by their names without the prefix. They are the same whichever of its files is run."""
    if not catalogue.prefix:
        return {}
    claims = [*catalogue.claims, *(claim for file in _files(catalogue) for claim in claims_in(file))]
    own = (claim.id for claim in claims if claim.catalogue and claim.catalogue.title == catalogue.title)
    return {name.removeprefix(f"{catalogue.prefix}."): name for name in own}


def _files(catalogue: CatalogueContents) -> list[Path]:
    """The files of claims beside its home that import from it."""
    if not catalogue.home.is_file():  # as in a notebook
        return []
    stem = re.escape(catalogue.home.stem)
    imports = re.compile(rf"^(from \.?{stem} |(from \. )?import .*\b{stem}\b)".encode(), re.MULTILINE)
    beside = sorted(catalogue.home.parent.glob("*.py"))
    return [file for file in beside if holds_claims(file) and imports.search(file.read_bytes())]


def _place(claim: Claim) -> tuple[Path, int]:
    return Path(namespace(claim).get("__file__", "")).resolve(), first_line(claim)
