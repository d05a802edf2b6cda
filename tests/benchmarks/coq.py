"""How many proved lemmas Coq accepts, and how long each takes.

Run `python tests/benchmarks/coq.py [FOLDER...]`. A folder holds certificates, or is `baseline`. By default it takes
the baseline, and then proves the lemmas of `true_lemmas.py`. `inequalities.py --keep FOLDER` makes another folder.
A lemma counts if it has a formula and is proved. Times are CPU time, and leave out the prelude.

Target: 90% accepted, all of the toolbox, and a median of at most 5 s.
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from verify import claim
from verify.claims.baseline import Baseline
from verify.claims.runner import run_claim
from verify.export.coq.compiling import compile_file
from verify.export.coq.files import common_files, file_text
from verify.export.coq.statements import PRELUDE
from verify.export.exporting import MAX_DEPTH
from verify.export.statement.nodes import Unsupported
from verify.export.theorems import theorems_of
from verify.kernel.checker import load_certificate
from verify.reading.lemmas import Written

SECONDS = 900


def of_the_baseline():
    baseline = Baseline.at(Path(__file__).parents[2] / "reports" / "baseline.json")
    return ((each.id, found) for each in baseline.results.claims for found in baseline.certificates(each.id))


def of_true_lemmas():
    import true_lemmas

    lemmas = {name: value for name, value in vars(true_lemmas).items() if isinstance(value, Written)}
    return ((name, found) for name, x in lemmas.items() for found in run_claim(claim(expect="proved")(x)).certificates)


def in_folder(folder):
    return ((file.stem, load_certificate(json.loads(file.read_text()))) for file in sorted(folder.glob("*.json")))


def is_proved_lemma(certificate):
    is_line = hasattr(certificate.statement, "assume")
    return certificate.verdict in ("proved", "conditional") and (
        is_line or getattr(certificate.statement, "formula", 0)
    )


def in_coq(folder, name):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return compile_file(folder, name, SECONDS).detail, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(title, certificates, folder):
    times, count = [], 0
    for name, certificate in certificates:
        if is_proved_lemma(certificate):
            count, started, seconds = count + 1, time.process_time(), 0
            try:
                (folder / "lemma.v").write_text(file_text(theorems_of(certificate), {}), encoding="utf-8")
                fault, seconds = in_coq(folder, "lemma.v")
            except Unsupported as reason:
                fault = f"SKIPPED: {reason}"
            print(
                f"{time.process_time() - started:5.1f} s to export, {seconds:5.1f} s in Coq  {name}  {fault}",
                flush=True,
            )
            times += [] if fault else [seconds]
    print(f"{title}: {len(times)} of {count} accepted; median {median(times):.1f} s, longest {max(times):.0f} s\n")


if __name__ == "__main__":
    sys.setrecursionlimit(MAX_DEPTH)
    given = {name: of_the_baseline() if name == "baseline" else in_folder(Path(name)) for name in sys.argv[1:]}
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in common_files().items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        print("The prelude: {}{:.1f} s\n".format(*in_coq(Path(scratch), f"{PRELUDE}.v")))
        for title, certificates in (
            given or {"baseline": of_the_baseline(), "true_lemmas.py": of_true_lemmas()}
        ).items():
            measure(title, certificates, Path(scratch))
