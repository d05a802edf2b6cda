"""The answer of `verify regret` as exhibits, for the terminal and for the page."""

from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from verify.exhibits.evaluation import setting
from verify.exhibits.model import Exhibit, Note, Plot, Series, Table, notes
from verify.exhibits.regret import band, bound_curve, regret_plot
from verify.learning.arena.episodes import Episode
from verify.learning.arena.traces import TOLERANCE
from verify.learning.audit.bounds import value_of
from verify.learning.audit.chain import Link, Violation
from verify.learning.audit.results import Learned, RegretResult
from verify.output.stored import FORMAT
from verify.theories.mdps.model.mdp import MDP

MOMENTS_DRAWN = 3
FAILURES_LISTED = 10
ROUNDING = 1e-10
"""An error below this is the rounding of floats."""


def sections(result: Learned) -> dict[str, list[Exhibit]]:
    """All but the plots, by heading."""
    if not isinstance(result, RegretResult):
        answer = [*_failures(result), *_own_rulings(result), _progress(result)]
        answer += [Note(f"The audit first breaks at {result.first_broken}.")] if result.first_broken else []
        audit = {"The audit": _chain(result)} if result.chain else {}
        return {"The answer": answer, "The experiment": _summary(result), **audit}
    return {
        "The answer": [
            _ruling(result, "repaired"),
            _ruling(result, "printed"),
            *_own_rulings(result),
            _progress(result),
        ],
        "The experiment": _setting(result),
        "The audit": [*_chain(result), *_assumed(result)],
        "What was learned": _learned(result),
    }


def _ruling(result: RegretResult, name: str) -> Note:
    """Whether a bound's hypotheses hold, whether it says anything at this K, and whether it held."""
    link, unmet, runs = result.link(name), _unmet(result, name), len(result.regret)
    premises = f"is not guaranteed here ({unmet})" if unmet else "applies, as its hypotheses hold"
    bound, worst = result.bounds[name] or 0, result.bounds["trivial"] or 0
    strength = "says nothing, being no less than" if bound >= worst else "says something, being less than"
    outcome = {
        "holds": "it held in every run",
        "vacuous": "so it could only hold",
        "undecided": "whether it held depends on where d lies in its bracket",
        "broken": f"regret passed it in {len(link.violations)} of {runs} runs"
        + ", which does not count against it" * bool(unmet),
    }[link.status]
    return Note(
        f"The {name} bound {premises}; at K = {result.episodes:,} it is {number(bound)} and {strength} "
        f"the worst policy's {number(worst)}; {outcome}."
    )


def _own_rulings(result: Learned) -> list[Exhibit]:
    """The user's bounds, which end the chain. One that held is told with how much room it had."""
    rulings, most = list[Exhibit](), max(result.regret)
    for bound, link in zip(result._bounds[::-1], result.chain[::-1], strict=False):
        least = min(bound.values)
        room = f", and so would one {number(least / most)} times smaller" if most > 0 else ""
        outcome = {
            "holds": f"It held in every run{room}",
            "vacuous": f"It says nothing, as the worst policy loses {number(result.bounds['trivial'])}",
            "undecided": "Whether it held depends on where d lies in its bracket",
            "broken": f"Regret passed it in {len(link.violations)} of {len(result.regret)} runs",
        }[link.status]
        rulings.insert(0, Note(f"Your bound {bound.name} is {number(least)} at K = {result.episodes:,}. {outcome}."))
    return rulings


def _failures(result: Learned) -> list[Exhibit]:
    if not result.failures:
        return []
    kept = (
        f"{len(result.failures)} of {len(result.failures) + len(result.regret)} runs failed. All below is of the others"
    )
    listed = (Note(f"  Run {each['run']}: {each['error']}") for each in result.failures[:FAILURES_LISTED])
    return [Note(f"{kept}, which may be no fair sample."), *listed]


def _unmet(result: Learned, link: str) -> str:
    """The hypotheses that a link needs and is not known to have, in words. A user's own link needs none."""
    names = [each.name for each in result.chain]
    if not isinstance(result, RegretResult) or link not in names[: names.index("printed") + 1]:
        return ""
    # The printed bound is stated for any radius, but only for the exact width.
    needless = ("completeness", "radius") if link == "printed" else ("SFBC",)
    unmet = [
        f"the hypothesis “{one.name}” {'is undecided' if one.holds is None else 'fails'}"
        for one in result.hypotheses
        if one.name not in needless and not one.holds
    ]
    unmet += ["the bonus is not the exact width"] * (link == "printed" and result.widths == "ellipsoid")
    return ", and ".join(unmet)


def _progress(result: Learned) -> Note:
    worst = (result.bounds["trivial"] or 0) / result.episodes
    return Note(
        f"Mean regret is {number(fmean(result.regret))}. In the last fifth of the run an episode loses "
        f"{number(fmean(result.late_regret))}, where the worst policy loses {number(worst)}."
    )


def _setting(result: RegretResult) -> list[Exhibit]:
    lower, upper = result.eluder_dimension.values()
    d = f"d = {upper}" if lower == upper else f"{lower} ≤ d ≤ {upper}"
    return [
        *notes(result.notes),
        Note(f"The MDP has {setting(result._player.world.task.mdp).text}"),
        Note(
            f"K = {result.episodes:,}, H = {result.horizon}, N = {result.moments}, δ = {result.delta:g}, "
            f"β = {number(result.beta)}, {d}, {result.pooling} data, seeds: {len(result.regret)}"
        ),
        Note(f"On {result.function_class}."),
        _hypotheses(result),
    ]


def _summary(result: Learned) -> list[Exhibit]:
    """Of any learner but SF-LSVI on the mean."""
    radius = "" if result.beta is None else f"β = {number(result.beta)}, "
    sizes = f"K = {result.episodes:,}, H = {result.horizon}, δ = {result.delta:g}, {radius}seeds: {len(result.regret)}"
    goal = "the expected return" if result.objective == "mean" else result.objective
    rows = tuple(
        (name, *map(number, (fmean(values), min(values), max(values))))
        for name, values in (("in all", result.regret), ("an episode, in the last fifth", result.late_regret))
    )
    return [
        *notes(result.notes),
        Note(f"The MDP has {setting(result._player.world.task.mdp).text}"),
        Note(sizes),
        *([Note(f"On {result.function_class}."), _hypotheses(result)] if result.hypotheses else []),
        Table(
            f"Regret for {goal}, whose optimum is {number(result.optimum)}",
            ("regret", "mean", "least", "greatest"),
            rows,
        ),
        Note(f"The worst policy loses {number(result.bounds['trivial'])}. It took {result.learning_seconds:.2f} s."),
    ]


def _hypotheses(result: Learned) -> Table:
    answers = {True: "holds", False: "fails", None: "undecided"}
    rows = tuple((one.name, answers[one.holds], one.detail) for one in result.hypotheses)
    return Table("Hypotheses", ("hypothesis", "status", "why"), rows)


def _chain(result: Learned) -> list[Exhibit]:
    broken = {link.name: _unmet(result, link.name) for link in result.chain if link.violations}
    blamed = [name for name, unmet in broken.items() if not unmet]
    notes = [f"First broken link: {blamed[0]}."] if blamed else [] if broken else ["No link is broken."]
    for unmet in dict.fromkeys(filter(None, broken.values())):
        excused = ", ".join(name for name in broken if broken[name] == unmet)
        notes.append(f"The proof does not promise these steps here, as {unmet}: {excused}.")
    for link in result.chain:
        said = [link.note] if link.note else []
        if link.violations and link.name in result.traces[0].tallies:  # the others are totals, read at the end
            said.append(_where(link.violations[0]))
        notes += [f"  {link.name}: {'; '.join(said)}."] if said else []
    return [_links("The proof, each step where it is tightest over all seeds", result.chain, result), *map(Note, notes)]


def _assumed(result: RegretResult) -> list[Exhibit]:
    if not result.assumed:
        return []
    broken = (Note(f"  {link.name}: {_where(link.violations[0])}.") for link in result.assumed if link.violations)
    return [_links("What the proved lemmas assume, at a pair with n visits", result.assumed, result), *broken]


def _links(title: str, links: list[Link], result: Learned) -> Table:
    def status(link: Link) -> str:
        return f"broken {len(link.violations)}/{len(result.regret)}" if link.violations else link.status

    rows = tuple(
        (link.name, status(link), link.inequality, *map(number, (link.left, link.right, link.slack))) for link in links
    )
    return Table(title, ("step", "status", "left ≤ right", "left", "right", "slack"), rows)


def _learned(result: RegretResult) -> list[Exhibit]:
    sketches, errors = result.sketches_valid, result.moment_errors
    valid = f"Beside the proof, {sketches.inequality}: {sketches.note or 'it holds in every episode'}"
    rows = tuple((str(n), *map(number, pair)) for n, pair in enumerate(zip(*errors.values(), strict=True), 1))
    low, high = number(min(result.regret)), number(max(result.regret))
    learner = "compiled" if result.compiled else "plain"
    return [
        Table(
            "Error of the normalised moments, in the last episode", ("moment", "as learned", "without bonuses"), rows
        ),
        Note(valid + (f"; {_where(sketches.violations[0], sides=False)}." if sketches.violations else ".")),
        Note(
            f"Regret runs from {low} to {high} over the seeds. "
            f"It is the regret of the expected return. The {learner} learner took {result.learning_seconds:.2f} s."
        ),
    ]


def plots(result: Learned) -> list[Exhibit]:
    runs = [trace.columns for trace in result.traces]
    curve, gap = band(result.learner, runs, "regret"), (result.bounds["trivial"] or 0) / result.episodes
    task: Any = result._player.world.task
    own = [bound_curve(f"your bound {b.name}", partial(value_of, b.given), task, curve.x) for b in result._bounds]
    drawn: list[Exhibit] = [_learning_curve(curve, gap), regret_plot(task, [curve, *own], gap=gap)]
    if any(link.name == "unrolled" for link in result.chain) and all("martingale" in run for run in runs):
        allowances = [{**run, "sum": tuple(np.multiply(2, run["bonus_sum"]) + run["martingale"])} for run in runs]
        terms = (band("regret", runs, "regret"), replace(band("Σ2b + Σξ", allowances, "sum"), style="dashed"))
        drawn += [
            Plot("Regret against its decomposition", "episodes", "total", terms, log_x=True, log_y=True),
            Plot("The martingale Σξ", "episodes", "total", (band("Σξ", runs, "martingale"),), log_x=True),
        ]
    if not isinstance(result, RegretResult):
        return drawn
    share = band("share", runs, "radius_share")
    return [
        *drawn,
        Plot("The greatest share of the radius used so far", "episodes", "share", (share,), log_x=True),
        *(_moment_errors(result, n) for n in range(1, min(result.moments, MOMENTS_DRAWN) + 1)),
    ]


def _learning_curve(regret: Series, gap: float) -> Plot:
    rates = np.diff(regret.y, prepend=0) / np.diff(regret.x, prepend=0)
    worst = Series("worst policy", regret.x, (gap,) * len(regret.x), "dashed")
    curves = (Series("mean over seeds", regret.x, tuple(rates)), worst)
    return Plot("What an episode loses, as the run goes on", "episodes", "regret an episode", curves, log_x=True)


def _moment_errors(result: RegretResult, n: int) -> Exhibit:
    """A plot for each moment, and the second curve in points, since the two often coincide."""
    runs = [trace.columns for trace in result.traces]
    learned, plain = (band("", runs, f"moment_{n}_error{suffix}") for suffix in ("", "_no_bonus"))
    curves = (replace(learned, label="as learned"), replace(plain, label="without bonuses", style="points"))
    drawn = tuple(seen for curve in curves if (seen := _above_rounding(curve)).x)
    if not drawn:
        return Note(f"Moment {n} has no error beyond rounding.")
    title = f"Mean error of moment {n} against the policy's true one, where it is not zero"
    return Plot(title, "episodes", "error", drawn, log_x=True, log_y=True)


def _above_rounding(curve: Series) -> Series:
    kept = [(x, y) for x, y in zip(curve.x, curve.y, strict=True) if y > ROUNDING]
    return Series(curve.label, tuple(x for x, _ in kept), tuple(y for _, y in kept), curve.style)


def episode_tables(episode: Episode, mdp: MDP) -> list[Table]:
    """Each check at its tightest place in a replayed episode, and then the path that was played."""
    names = {"count": "counts", "fit": "fit", "r + PV": "target", "b": "bonus", "Q": "q", "Q*": "q_star"}
    arrays = {column: getattr(episode, name) for column, name in names.items() if hasattr(episode, name)}
    checks, places = [], {}
    for name, (left, right, _, step, state, action) in episode.readings.items():
        place = ("", "", "")
        if step is not None and state is not None and action is not None:
            place = (str(step), mdp.states[state], mdp.actions[action])
            places[name] = (step - 1, state, action)
        checks.append((name, "broken" if left - right > TOLERANCE else "holds", number(left), number(right), *place))

    def values(h: int, s: int, a: int) -> tuple[str, ...]:
        return (str(h + 1), mdp.states[s], mdp.actions[a], *(number(array[h, s, a]) for array in arrays.values()))

    columns, title = ("step", "state", "action", *arrays), f"Episode {episode.number:,}"
    path = zip(np.transpose(episode.path), episode.rewards, strict=True)
    tables = [
        Table(title, ("check", "status", "left", "right", *columns[:3]), tuple(checks)),
        Table("At those places", columns, tuple(values(*place) for place in sorted(set(places.values())))),
        Table(
            f"Along the path of a policy that loses {number(episode.regret)}",
            (*columns, "reward"),
            tuple((*values(*place), number(reward)) for place, reward in path),
        ),
    ]
    return [table for table in tables if table.rows]


def episode_json(episode: Episode, mdp: MDP, seed: int, run: int) -> dict[str, Any]:
    readings = {name: reading.named(mdp) for name, reading in episode.readings.items()}
    place = {"seed": seed, "run": run, "episode": episode.number}
    return {"format": FORMAT, **place, "regret": episode.regret, "readings": readings, "notes": list(mdp.notes)}


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{round(value, 12) + 0.0:.4g}"


def _where(violation: Violation, sides: bool = True) -> str:
    place = f", step {violation.step}, state {violation.state}, action {violation.action}" if violation.step else ""
    excess = f", {number(violation.left)} > {number(violation.right)}" if sides else ""
    replay = f" (--replay {violation.run}:{violation.episode})"
    return f"first in run {violation.run}, episode {violation.episode:,}{place}{excess}{replay}"
