"""Exact replays of SF-LSVI, and the arithmetic of the lower bound."""

from dataclasses import replace
from typing import Any

from verify.answers.figures import Figure
from verify.exhibits.explain import explain, explain_case, key_figures
from verify.exhibits.model import Exhibit, Note, Plot, Series, Table
from verify.exhibits.numbers import shown
from verify.exhibits.regret import regret_plot
from verify.kernel.real import total
from verify.kernel.rules import Context, Statement
from verify.studies.bounds import printed_bound, radius_is_valid, repaired_bound, valid_radius, why_no_valid_radius
from verify.studies.experiment import Experiment, bandit_experiment
from verify.theories.sf_lsvi import pinsker
from verify.theories.sf_lsvi.bounds import complete_ceiling
from verify.theories.sf_lsvi.one_state_replay import SIDES, OneStateReplay, sides
from verify.theories.sf_lsvi.pinsker import PinskerBeatsPrintedBound
from verify.theories.sf_lsvi.replay import TIES, Replay

POINTS = 50
EPISODES_DRAWN = 60


@explain.register
def _replay(witness: Replay, statement: Statement, context: Context) -> list[Exhibit]:
    bandit, experiment = witness.bandit, bandit_experiment(witness.bandit)
    facts = (
        ("sure rewards, by action", ", ".join(f"{arms.count} × {arms.reward}" for arms in bandit.arms)),
        *setting(experiment),
        *((f"regret, ties to the {ties} action", str(witness.regret[ties])) for ties in TIES),
        ("printed bound", f"{float(printed_bound(experiment)):,.2f}"),
        ("repaired bound, at this radius", f"{float(repaired_bound(experiment)):,.2f}"),
    )
    marks = sorted({max(1, bandit.episodes * point // POINTS) for point in range(POINTS + 1)})
    curves = [
        Series(f"SF-LSVI, ties to the {ties} action", tuple(marks), tuple(map(float, bandit.regrets(ties, marks))))
        for ties in TIES
    ]
    return [
        Table("A run with one state, one step and no randomness", ("quantity", "value"), facts),
        regret_plot(experiment, curves),
    ]


@key_figures.register
def _exact_regret(witness: Replay, statement: Statement) -> list[Figure]:
    name = f"exact regret at β = {witness.bandit.beta}, δ = {witness.bandit.delta}"
    return [Figure(name, str(min(witness.regret.values())))]


@explain.register
def _run(witness: OneStateReplay, statement: Statement, context: Context) -> list[Exhibit]:
    run, names = witness.run, SIDES[type(statement)]
    longer = replace(run, episodes=max(run.episodes, EPISODES_DRAWN))
    history = list(sides(statement, longer, "lowest"))
    broken, left, right = next(entry for entry in history if entry[1] > entry[2])
    drawn = [entry for entry in history if entry[0].step == broken.step]
    episodes = tuple(float(step.episode) for step, _, _ in drawn)
    series = (
        Series(names[0], episodes, tuple(float(entry[1]) for entry in drawn)),
        Series(names[1], episodes, tuple(float(entry[2]) for entry in drawn), "dashed"),
    )
    rows = [
        *((f"sure rewards at step {h}, by action", ", ".join(map(str, row))) for h, row in enumerate(run.rewards, 1)),
        ("moments N, episodes K", f"{run.moments}, {run.episodes}"),
        ("class", f"tabular, with values in [0, {run.ceiling}] (has SFBC)"),
        ("radius β", f"{run.beta} (valid at δ = {run.delta})"),
        ("first violation", f"episode {broken.episode}, step {broken.step}"),
        (names[0], shown(left)),
        (names[1], shown(right)),
    ]
    exhibits: list[Exhibit] = [
        Table("A run with one state and no randomness", ("quantity", "value"), tuple(rows)),
        Plot(f"The two sides at step {broken.step}, at this radius", "episode", "value", series),
    ]
    if regret := total(step.regret for step, _, _ in history if step.episode <= run.episodes):
        exhibits.append(Note(f"The regret of these {run.episodes} episodes is {regret}."))
    return exhibits


@explain_case.register
def _hidden(statement: PinskerBeatsPrintedBound, arguments: dict[str, Any], context: Context) -> list[Exhibit]:
    chance, regret, printed = pinsker.sides(**arguments)
    rows = (
        ("actions A", f"{int(arguments['A']):,}"),
        ("episodes K", f"{int(arguments['K']):,}"),
        ("edge e of the hidden action", str(arguments["e"])),
        ("regret of at least Ke/2", str(regret)),
        ("with probability at least", shown(chance)),
        (f"printed bound at δ = {arguments['delta']} and d = 3A", shown(printed)),
    )
    return [Table("The arithmetic, in rigorous intervals", ("quantity", "value"), rows)]


def setting(experiment: Experiment) -> tuple[tuple[str, str], ...]:
    H, N = experiment.mdp.horizon, experiment.moments
    sfbc = "has SFBC" if experiment.has_sfbc else f"SFBC is assured only from {complete_ceiling(H, N)}"
    valid = "valid" if radius_is_valid(experiment) else "not known to be valid"
    if not why_no_valid_radius(experiment):
        valid += f": the formula gives {float(valid_radius(experiment)):,.2f}"
    described = f"tabular, with values in [0, {experiment.ceiling}] ({sfbc})"
    dimension = str(experiment.eluder_dimension)
    if experiment.function_class:
        described = f"{experiment.function_class}; {experiment.widths} widths; completeness is certified"
        dimension = f"from {experiment.bracket[0] if experiment.bracket else 0} to {dimension}, certified"
    return (
        ("horizon H, moments N, episodes K", f"{H}, {N}, {experiment.episodes:,}"),
        ("class", described),
        ("eluder dimension d at scale 1/T", dimension),
        ("data", experiment.pooling),
        ("failure probability δ", str(experiment.delta)),
        ("radius β", f"{experiment.beta} ({valid})"),
    )
