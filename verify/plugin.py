"""The pytest plugin. Every pytest run imports it, so it imports the rest of the package only on meeting a claim."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from verify.claims.quiet import quiet_libraries
from verify.claims.sniff import holds_claims

if TYPE_CHECKING:
    from verify.claims.baseline import Baseline
    from verify.claims.claim import Claim
    from verify.claims.results import CertifiedResult
    from verify.claims.scheduling import Worker

_PATH_OPTION = "--verify-(?:report|baseline)"
_RESTART = pytest.StashKey[list[str]]()
_BASELINE: pytest.StashKey[Baseline] = pytest.StashKey()
_WORKER: pytest.StashKey[Worker] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("bellman-verify")
    group.addoption("--verify-report", metavar="DIR", help="write the claims' report, results and certificates here")
    group.addoption("--verify-profile", choices=("quick", "full"), default="quick", help="how widely claims search")
    group.addoption("--verify-seed", type=int, default=0, metavar="N", help="the seed of every claim")
    group.addoption("--verify-baseline", metavar="FILE", help="default: reports/baseline.json in the root directory")
    group.addoption(
        "--verify-timeout", type=float, default=0, metavar="SECONDS", help="run claims apart, and stop one past this"
    )
    group.addoption("--verify-fresh", action="store_true", help="search even where the baseline's proofs still stand")
    parser.addini("verify_report", "the default of --verify-report, relative to the root directory")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """Pytest picks its root before it knows our options, and takes the DIR of `--verify-report DIR` for a test path.

    The root cannot be changed afterwards, so this start loads nothing, and a second has `--verify-report=DIR`.
    """
    given, extra = early_config.invocation_params.args, os.environ.get("PYTEST_ADDOPTS", "")
    joined = re.sub(rf"(?<![^\0])({_PATH_OPTION})\0(?!-)", r"\1=", "\0".join(map(str, given))).split("\0")
    extra, in_extra = re.subn(rf"({_PATH_OPTION})\s+", r"\1=", extra)
    if in_extra:
        os.environ["PYTEST_ADDOPTS"] = extra
    if in_extra or len(joined) < len(given):
        early_config.stash[_RESTART] = joined if given else []
        early_config.known_args_namespace.noconftest = True
        args.clear()


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if _RESTART in config.stash:
        return pytest.main(config.stash[_RESTART], config.invocation_params.plugins)
    return None


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):  # under xdist, the controller reports
        config.pluginmanager.register(reporter := _Reporter(config))
        if complaint := _bad_option(config):
            reporter.mark_unfinished()
            raise pytest.UsageError(complaint)


def _bad_option(config: pytest.Config) -> str | None:
    options = config.option
    if options.verify_seed < 0:
        return f"--verify-seed {options.verify_seed} is not a whole number, from 0."
    if not options.verify_timeout >= 0:
        return f"--verify-timeout {options.verify_timeout:g} is not a number of seconds, from 0."
    if (given := options.verify_baseline) is not None and not (
        given and (config.invocation_params.dir / given).exists()
    ):
        return f"--verify-baseline={given}: no such baseline. `verify accept --baseline FILE` writes one."
    return None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Files of claims that pytest would pass over, because they are not named like tests."""
    if file_path.suffix == ".py" and not parent.session.isinitpath(file_path) and _only_claims(file_path, parent):
        return ClaimFile.from_parent(parent, path=file_path)
    return None


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Any:
    """The same files, when they are named on the command line."""
    return ClaimFile.from_parent(parent, path=module_path) if _only_claims(module_path, parent) else None


def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: Any) -> list[pytest.Item] | None:
    """Claims among ordinary tests: each that has a name, and in the module's list those that have none."""
    claims = sys.modules.get("verify.claims.claim")
    if claims and isinstance(obj, claims.Claim):
        return [ClaimItem.from_parent(collector, name=obj.id, claim=obj)]
    if claims and name == claims.MADE and isinstance(collector, pytest.Module):
        return [ClaimItem.from_parent(collector, name=each.id, claim=each) for each in _unnamed(obj, collector)]
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A claim that another file imports, as to cite it, runs once."""
    firsts: dict[object, pytest.Item] = {}
    for item in items:
        firsts.setdefault(item.origin if isinstance(item, ClaimItem) else id(item), item)
    items[:] = firsts.values()


def _unnamed(made: list[Claim], module: pytest.Module) -> list[Claim]:
    from verify.claims.catalogues import id_taken

    firsts: dict[str, Claim] = {}
    for claim in made:
        if (first := firsts.setdefault(claim.id, claim)) is not claim:
            raise module.CollectError(id_taken(claim, module.path, first, module.path))
    values = list(vars(module.obj).values())
    values += [member for value in values if isinstance(value, type) for member in vars(value).values()]
    return [claim for claim in made if not any(claim is value for value in values)]


def _only_claims(path: Path, parent: pytest.Collector) -> bool:
    return not any(map(path.match, parent.config.getini("python_files"))) and holds_claims(path)


def _baseline(config: pytest.Config) -> Baseline:
    from verify.claims.baseline import DEFAULT_BASELINE, Baseline

    if _BASELINE not in config.stash:
        given = config.option.verify_baseline
        path = config.invocation_params.dir / given if given else config.rootpath / DEFAULT_BASELINE
        config.stash[_BASELINE] = Baseline.at(path)
    return config.stash[_BASELINE]


class ClaimFile(pytest.File):
    @quiet_libraries()
    def collect(self) -> Iterator[pytest.Item]:
        from verify.claims.catalogues import load_claims
        from verify.kernel.errors import InvalidInput

        try:
            claims = load_claims([self.path])
        except InvalidInput as error:
            raise self.CollectError(str(error)) from None
        return (ClaimItem.from_parent(self, name=claim.id, claim=claim) for claim in claims)


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim, self.stored = claim, ""

    @property
    def origin(self) -> tuple[str, object, int]:
        """The same for a claim whose file was imported twice."""
        from verify.claims.loading import first_line, namespace

        return self.claim.id, namespace(self.claim).get("__file__"), first_line(self.claim)

    def runtest(self) -> None:
        with quiet_libraries():
            from verify.claims.scheduling import Settings, Worker
            from verify.kernel.records import dump

        config, options = self.config, self.config.option
        profile, seed, timeout = options.verify_profile, options.verify_seed, options.verify_timeout
        settings = Settings(profile, seed, None, (), _baseline(config), timeout, options.verify_fresh)
        if settings.timeout > 0:
            if _WORKER not in config.stash:
                config.stash[_WORKER] = Worker(settings)
                config.add_cleanup(config.stash[_WORKER].stop)
            outcome = config.stash[_WORKER].run(self.claim, self.path)
        else:
            outcome = settings.run(self.claim)
        self.stored = json.dumps(dump(outcome))
        result = outcome.result
        if not result.as_expected:
            pytest.fail(f"{result.id} is {result.verdict}, not {result.expected}: {result.scope.text}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        from verify.claims.loading import first_line

        return self.path, first_line(self.claim) - 1, f"claim {self.name}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    if isinstance(item, ClaimItem) and call.when == "call" and item.stored:
        report.verify_outcome = item.stored  # a string, since xdist sends only plain data
    return report


class _Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.stored: dict[tuple[Any, ...], str] = {}
        self.lines: list[str] = []

    def mark_unfinished(self) -> None:
        if (out := self._folder()) and not self.config.option.collectonly:
            from verify.claims.unfinished import mark_unfinished

            mark_unfinished(out)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.mark_unfinished()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if (ids := [item.name for item in session.items if isinstance(item, ClaimItem)]) and (out := self._folder()):
            from verify.claims.publishing import require_room
            from verify.kernel.errors import InvalidInput

            self.mark_unfinished()
            try:
                require_room(out, ids)
            except InvalidInput as error:
                raise pytest.UsageError(str(error)) from None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if stored := getattr(report, "verify_outcome", None):
            self.stored[tuple(report.location)] = stored

    @quiet_libraries()
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self.stored or exitstatus not in (
            pytest.ExitCode.OK,
            pytest.ExitCode.TESTS_FAILED,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        ):
            self.mark_unfinished()
        if not self.stored:
            return
        from verify.claims.results import CertifiedResult, tally
        from verify.cli.terminal import verdict_lines
        from verify.kernel.errors import InvalidInput
        from verify.kernel.records import load

        outcomes = [load(CertifiedResult, json.loads(self.stored[place])) for place in sorted(self.stored)]
        width = max(len(outcome.result.id) for outcome in outcomes)
        self.lines = [line for outcome in outcomes for line in verdict_lines(outcome, width, self._folder())]
        self.lines.append(tally([outcome.result for outcome in outcomes]))
        try:
            baseline = _baseline(self.config)
            baseline.keep(outcomes)
            if (out := self._folder()) and exitstatus != pytest.ExitCode.INTERRUPTED:
                self._write(out, outcomes, baseline)
        except InvalidInput as error:
            self.lines.append(f"No report: {error}")
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.lines:
            terminalreporter.section("verdicts")
            for line in self.lines:
                terminalreporter.line(line)

    def _folder(self) -> Path | None:
        if given := self.config.option.verify_report:
            return self.config.invocation_params.dir / str(given)
        default: str = self.config.getini("verify_report")
        return self.config.rootpath / default if default else None

    def _write(self, out: Path, outcomes: list[CertifiedResult], baseline: Baseline) -> None:
        from verify.claims.unfinished import mark_finished
        from verify.report.writing import write_report

        write_report(out, outcomes, self.config.option.verify_profile, self.config.option.verify_seed, baseline)
        mark_finished(out)
        self.lines.append(f"Report: {out / 'index.html'}")
