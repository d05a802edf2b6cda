"""Run tests with one fault planted, or with none. Each line of input is a JSON list: [RESULTS] or [RESULTS, FAULT].

The fault goes into the module as it is imported, so no file of the package changes.
"""

import json
import multiprocessing
import os
import sys
import tomllib
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FAULTS = tomllib.loads(Path(__file__).with_name("faults.toml").read_text(encoding="utf-8"))
LIBRARIES = ("hypothesis.strategies", "numba", "pydantic.dataclasses", "scipy.optimize", "scipy.stats", "sympy")


def patched(source, fault):
    if (count := source.count(fault["old"])) != 1:
        raise LookupError(f"{fault['module']} holds {fault['old']!r} {count} times, not once. Update faults.toml.")
    return source.replace(fault["old"], fault["new"])


def plant(fault):
    class Loader(SourceFileLoader):
        def get_code(self, name):  # neither reads nor writes cached bytecode
            return compile(patched(self.get_source(name), fault), self.path, "exec", dont_inherit=True)

    class Finder:
        def find_spec(self, name, path, target=None):
            if name != fault["module"]:
                return None
            spec = PathFinder.find_spec(name, path)
            spec.loader = Loader(name, spec.origin)
            return spec

    sys.meta_path.insert(0, Finder())
    assert isinstance(import_module(fault["module"]).__loader__, Loader)


class Recorder:
    """How each test ended: passed, detected (it saw a wrong answer) or crashed."""

    def __init__(self):
        self.endings = []

    def pytest_runtest_makereport(self, item, call):
        if call.excinfo or call.when == "call":
            ending = "passed" if not call.excinfo else "detected" if is_detection(call) else "crashed"
            message = call.excinfo.exconly() if call.excinfo else ""
            self.endings.append({"test": item.nodeid, "ending": ending, "message": message})


def is_detection(call):
    """A test's own assertion, a rejected certificate, or an unexpected verdict."""
    from verify.kernel.errors import InvalidCertificate

    error, raised_in = call.excinfo.value, Path(call.excinfo.traceback[-1].path)
    if call.when != "call":
        return False
    if isinstance(error, pytest.fail.Exception):  # a claim that crashes has the verdict `error`
        return " is error, " not in str(error) or "InvalidCertificate" in str(error)
    if isinstance(error, AssertionError):
        return not raised_in.is_relative_to(ROOT / "verify")
    return isinstance(error, InvalidCertificate)


def main():
    """The libraries are loaded once. Our own package is loaded afresh in each fork, whose exit status is printed."""
    # Interpreted, the kernels take no time to compile, and no faulty one can reach Numba's cache.
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.chdir(ROOT)
    for library in LIBRARIES:
        import_module(library)
    for line in sys.stdin:
        child = multiprocessing.get_context("fork").Process(target=run, args=json.loads(line))
        child.start()
        child.join()
        print(child.exitcode, flush=True)


def run(results, name=None):
    with Path(f"{results}.log").open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    if name:
        plant(FAULTS[name])
    catchers = [FAULTS[name]["caught_by"]] if name else sorted({fault["caught_by"] for fault in FAULTS.values()})
    options = ["-q", "--tb=line", "-p", "verify.plugin", "-p", "no:cacheprovider", "-o", "verify_report="]
    options += ["--basetemp", f"{results}.tmp", *(["-x"] if name else [])]
    # A counterexample that a fault produces must not be kept beside the real baseline.
    empty = Path(f"{results}.baseline")
    empty.write_text(json.dumps({"format": 2, "profile": "quick", "seed": 0, "claims": []}), encoding="utf-8")
    options += [f"--verify-baseline={empty}"]
    without_shrinking()
    status = pytest.main([*options, *catchers], plugins=[recorder := Recorder()])
    Path(results).write_text(json.dumps(recorder.endings), encoding="utf-8")
    sys.exit(int(status))


def without_shrinking():
    """The first failing example is enough. The profile of conftest.py inherits this."""
    from hypothesis import Phase, settings

    settings.register_profile("first", phases=(Phase.explicit, Phase.generate), report_multiple_bugs=False)
    settings.load_profile("first")


if __name__ == "__main__":
    main()
