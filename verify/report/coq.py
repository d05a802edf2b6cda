"""Marking, in the pages of a report, the claims whose proofs Coq has accepted."""

import html
import re
from collections.abc import Sequence
from pathlib import Path

from verify.claims.publishing import COQ_FOLDER, PAGE, paper_files, read_results
from verify.export.exporting import Export, write_folder
from verify.output.folders import locked, replace_files
from verify.output.ownership import is_page

_PLACE = re.compile(r'(<span data-coq="([^"]+)">).*?(</span>)')
"""The templates leave one beside each verdict."""


def mark_accepted(report: Path, exports: Sequence[Export]) -> None:
    """Each that has a text gets a mark, which links its file. Any other loses its mark, as all do at the next run."""
    results = read_results(report)
    claims = {(report / path).resolve(): claim.id for claim in results.claims for path in claim.certificates}
    files = {claims[path]: each for each in exports if (path := Path(each.certificate).resolve()) in claims}
    if not files:
        return

    def marked(place: re.Match[str]) -> str:
        if not (export := files.get(html.unescape(place[2]))):
            return place[0]
        if not export.text:
            return place[1] + place[3]
        link = f'href="./{COQ_FOLDER}/{export.file}" title="Coq accepted this proof. Open it"'
        return f'{place[1]} <a {link}><b class="badge neutral linked">Coq</b></a>{place[3]}'

    write_folder(report / COQ_FOLDER, list(files.values()))
    with locked(report):
        pages = (name for name in (PAGE, *paper_files(results).values()) if is_page(report / name))
        replace_files(report, {name: _PLACE.sub(marked, (report / name).read_text("utf-8")) for name in pages}, ())
