"""A counterexample that is an MDP is printed, drawn, and saved for `verify evaluate`."""

import subprocess
from fractions import Fraction
from xml.etree import ElementTree

from verify import MDP
from verify.cli import main
from verify.exhibits.model import Diagram
from verify.report.diagram import diagram_svg

CLAIMS = """
from verify import claim, evaluate, for_all
from verify.strategies import dynamics, mdps

@claim(expect="refuted")
@for_all(mdp=mdps(max_states=1, max_actions=1, max_horizon=2, low=0, high=1))
def small(mdp):
    return evaluate(mdp).value <= 1

@claim(expect="refuted")
@for_all(moves=dynamics(states=1, actions=1, low=0, high=1))
def unpaid(moves):
    return moves[0, 0][0][1] == 0
"""


def test_it_is_printed_and_its_file_breaks_the_claim(tmp_path, monkeypatch, capsys, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CLAIMS)
    assert main(["run", "mine.py", "--out", "out", "--timeout", "0"]) == 0
    printed = capsys.readouterr().out
    assert "state  action  next  probability  reward" in printed and "(0) ─── action 0 ─" in printed
    commands = [line.split()[1:] for line in printed.splitlines() if "verify evaluate" in line]
    small, unpaid = (Fraction(cli(*command)[1]["value"]) for command in commands)
    assert small > 1 and unpaid > 0
    page = (tmp_path / "out/index.html").read_text(encoding="utf-8")
    assert 'href="./mdps/small.1.json"' in page and "MDP(horizon 2, start 0: (0, 0) → " in page

    main(["run", "mine.py", "-k", "small", "--out", "out", "--timeout", "0"])
    assert [file.name for file in (tmp_path / "out/mdps").iterdir()] == ["small.1.json"]


def test_pytest_prints_it_too(tmp_path):
    (tmp_path / "mine.py").write_text(CLAIMS)
    done = subprocess.run(["pytest", "mine.py", "-k", "small"], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "(0) ─── action 0 ─" in done.stdout
    assert "verify evaluate" not in done.stdout  # without a report there is no file


def test_the_drawing_has_each_outcome_and_keeps_names_as_text():
    row = {"state": "<b>", "action": "&", "next": "<b>", "probability": "1/2"}
    mdp = MDP([row | {"reward": 1}, row | {"reward": 0, "done": True}], horizon=2)
    texts = [text.text for text in ElementTree.fromstring(diagram_svg(Diagram('"', mdp))).iter("text")]
    assert texts == ["<b>", "action &", "chance 1/2, reward 1", "chance 1/2, reward 0", "<b>", "end"]
