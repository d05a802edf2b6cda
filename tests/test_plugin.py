import json

import pytest

CLAIMS = """
from verify import claim, settle
from verify.statements import Closed

@claim(expect="refuted", says=Closed("median"))
def median_is_closed(run):
    return settle(run)

@claim(expect="refuted", says=Closed("mean"))
def mean_is_closed(run):
    return settle(run)
"""


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("random", []), ("test_mine", ["test_mine.py"])]
    + [
        pytest.param(*case, marks=pytest.mark.slow)
        for case in [("random", ["random.py"]), ("test_mine", []), ("1 a", ["-n2"])]
    ],
)
def test_claims_are_collected_once_whatever_their_file_is_called(pytester, name, arguments):
    pytester.mkdir("claims").joinpath(f"{name}.py").write_text(CLAIMS)
    paths = [f"claims/{argument}" if argument.endswith(".py") else argument for argument in arguments]
    result = pytester.runpytest_subprocess(*paths, "--verify-report", "out")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["median_is_closed  refuted", "mean_is_closed*proved*UNEXPECTED*"])
    claims = json.loads((pytester.path / "out/results.json").read_text())["claims"]
    assert [claim["verdict"] for claim in claims] == ["refuted", "proved"]


def test_a_claim_that_another_file_imports_runs_once(pytester):
    own = "@claim(expect='proved')\n@for_all(x=strategies.rationals())\ndef {}(x):\n    return x * x >= {}\n"
    head = "from verify import claim, for_all, strategies\n"
    pytester.makepyfile(
        first=head + own.format("square", 0), second=f"{head}from first import square\n" + own.format("looser", -1)
    )
    result = pytester.runpytest_subprocess("--verify-report", "out")
    result.assert_outcomes(passed=2)
    assert result.ret == 0


def test_a_green_run_does_not_read_as_the_statement_being_true(pytester):
    pytester.makepyfile(mine=CLAIMS)
    result = pytester.runpytest_subprocess("-k", "median")
    result.assert_outcomes(passed=1, deselected=1)
    result.stdout.fnmatch_lines(["1 refuted.*does not mean that each statement is true."])


def test_an_unrelated_suite_imports_nothing_heavy_and_runs_no_stray_file(pytester):
    pytester.makepyfile(
        script="raise SystemExit('ran')",
        test_light="""
        import sys

        def test_light():
            assert not {"sympy", "flint", "numpy", "pydantic", "verify.claims.claim"} & set(sys.modules)
        """,
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*verdicts*")


def test_only_the_users_own_warnings_are_errors(pytester):
    pytester.makeini("[pytest]\nfilterwarnings = error")
    pytester.makepyfile(
        library="import warnings\nwarnings.warn('on import')\ndef old(): warnings.warn('in use', DeprecationWarning)",
        mine="""
        import warnings
        import library
        from verify import claim, settle
        from verify.statements import Closed

        @claim(expect="proved", says=Closed("mean"))
        def uses_a_library(run):
            "$x^2$"
            library.old()
            return settle(run)

        @claim(expect="proved", says=Closed("mean"))
        def warns_itself(run):
            warnings.warn("mine")
            return settle(run)
        """,
    )
    result = pytester.runpytest_subprocess("--verify-report=out")
    result.assert_outcomes(passed=1, failed=1, warnings=0)
    result.stdout.fnmatch_lines(["uses_a_library  proved", "warns_itself*error*UserWarning: mine"])
    assert 'class="maths"' in (pytester.path / "out/index.html").read_text("utf-8")


@pytest.mark.parametrize("option", ["--verify-report", "--verify-baseline"])
def test_a_path_after_a_space_does_not_move_the_root(pytester, tmp_path, monkeypatch, option):
    pytester.makeini("[pytest]\npython_files = check_*.py")
    pytester.makeconftest("def pytest_addoption(parser): parser.addoption('--mine', action='store_true')")
    pytester.makepyfile(
        check_root=f"def test_it(request): assert str(request.config.rootpath) == {str(pytester.path)!r}"
    )
    (tmp_path / "pytest.ini").touch()
    (tmp_path / "conftest.py").write_text("raise SystemExit('another project')")
    pytester.runpytest(option, tmp_path, "--mine").assert_outcomes(passed=1)
    monkeypatch.setenv("PYTEST_ADDOPTS", f"{option} {tmp_path}")
    pytester.runpytest("--mine").assert_outcomes(passed=1)
