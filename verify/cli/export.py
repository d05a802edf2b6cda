"""`verify export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.common import Answer, Json, Load

HAS_PAGE = False


class Assistant(StrEnum):
    coq = "coq"


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="CERTIFICATE...", help="Certificate files, or folders of them.")
    ],
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where the proofs and their Makefile go.")],
    to: Annotated[Assistant, typer.Option("--to", help="The proof assistant.")] = Assistant.coq,
    load: Load = None,
    as_json: Json = False,
) -> Answer:
    """Write the proofs of lemmas for Coq, which need not be installed."""
    from verify.claims.rechecking import recheck
    from verify.export.exporting import exported, write_folder
    from verify.output.files import require_writable

    require_writable(out)
    files = list(recheck(paths, load or ()))
    exports = exported(files, load or ())
    write_folder(out, exports)
    written = [{"certificate": x.certificate, "claim": x.claim, "file": str(out / x.file)} for x in exports if x.text]
    skipped = [{"certificate": x.certificate, "reason": x.reason} for x in exports if not x.text]
    lines = [f"{each['certificate']}: skipped, as {each['reason']}" for each in skipped]
    lines.append(f"{len(written)} exported, {len(skipped)} skipped. To have Coq check them: make -C {out}")
    is_damaged = any(file.status == "rejected" for file in files)
    return Answer({"exported": written, "skipped": skipped}, "\n".join(lines), int(is_damaged))
