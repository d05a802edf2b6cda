"""Which objectives backward induction can maximise, and which policies it takes."""

from verify import MDP, Distribution, Real, assume, for_all, functional, plan
from verify.operators import Dynamics, Policy, Returns, bellman, greedy_bellman
from verify.statistics import cvar, entropic, mean, quantile
from verify.strategies import distributions, dynamics, integers, levels, mdps, policies, tables

from .catalogue import survey
from .objectives import MARTHE, RATES, WEIGHTS, mean_variance

MDPS = mdps(max_states=2, max_actions=2, max_horizon=2, low=0, high=1)
"""They are small because `plan` tries every policy of the history. A counterexample among them is one among all."""
RETURNS = tables(distributions(), states=2)
GREEDY = "At each step and state, greedy induction keeps the law of the return that has the best objective."
FAILS = (
    "The paper says as much: its result is that, under its conditions, only the mean and entropic risk can be "
    "maximised in this way. That result stands."
)


# `plan` does not recognise these two, so it tries every deterministic policy of the history, and uses no induction.
@functional
def enumerated_entropic(law: Distribution, rate: Real) -> Real:
    return entropic(law, rate)


@functional
def enumerated_cvar(law: Distribution, level: Real) -> Real:
    return cvar(law, level)


@survey.claim(
    id="greedy.mean",
    title="Greedy induction maximises the mean, on two states and two actions",
    expect="proved",
    source=MARTHE,
    hypotheses=[GREEDY],
    rests_on=["independence.mean"],
)
@for_all(
    mdp=dynamics(states=2, actions=2),
    pi=policies(states=2, actions=2),
    ours=RETURNS,
    theirs=RETURNS,
    s=integers(0, 1),
)
def greedy_induction_maximises_the_mean(mdp: Dynamics, pi: Policy, ours: Returns, theirs: Returns, s: Real) -> bool:
    """Greedy induction is optimal for the mean. We check the step of the induction, which serves every horizon: if
    its returns are as good as another policy's from each state, they are so one step earlier.
    """
    assume(all(mean(ours[after]) >= mean(theirs[after]) for after in ours))
    greedy, other = greedy_bellman(mdp, discount=1)(ours), bellman(mdp, pi, discount=1)(theirs)
    return mean(other[s]) <= mean(greedy[s])


@survey.claim(id="greedy.entropic", expect="supported", source=MARTHE, hypotheses=[GREEDY], budget=50)
@for_all(mdp=MDPS, rate=RATES)
def greedy_induction_maximises_entropic_risk(mdp: MDP, rate: Real) -> bool:
    r"""Greedy induction is optimal for $\ln(E e^{cZ}) / c$."""
    assume(rate != 0)
    best = plan(mdp, enumerated_entropic, rate)
    return best.greedy.value >= best.value


@survey.claim(
    id="greedy.cvar",
    title="Greedy induction maximises CVaR",
    expect="refuted",
    source=MARTHE,
    hypotheses=[GREEDY],
    repair="markov-suffices.cvar.repaired",
    remark=FAILS,
    ours=True,
)
@for_all(mdp=MDPS, level=levels())
def greedy_cvar(mdp: MDP, level: Real) -> bool:
    """Greedy induction is optimal for CVaR."""
    best = plan(mdp, cvar, level)
    greedy, optimum = best.greedy.value, best.value
    return greedy >= optimum


@survey.claim(id="greedy.quantile", expect="refuted", source=MARTHE, hypotheses=[GREEDY], remark=FAILS, ours=True)
@for_all(mdp=MDPS, level=levels())
def greedy_induction_maximises_a_quantile(mdp: MDP, level: Real) -> bool:
    """Greedy induction is optimal for a lower quantile."""
    best = plan(mdp, quantile, level)
    greedy, optimum = best.greedy.value, best.value
    return greedy >= optimum


@survey.claim(id="greedy.mean-variance", expect="refuted", source=MARTHE, hypotheses=[GREEDY], remark=FAILS, ours=True)
@for_all(mdp=MDPS, weight=WEIGHTS)
def greedy_induction_maximises_mean_variance(mdp: MDP, weight: Real) -> bool:
    r"""Greedy induction is optimal for $E Z - c \mathrm{Var} Z$, among deterministic policies."""
    best = plan(mdp, mean_variance, weight)
    greedy, optimum = best.greedy.value, best.value
    return greedy >= optimum


@survey.claim(
    id="markov-suffices.cvar",
    title="A Markov policy is optimal for CVaR",
    expect="refuted",
    source="Folklore has it that this fails. We know of no paper that claims it",
    repair="markov-suffices.cvar.repaired",
    remark="Whether a gamble is worth taking depends on what has been earned before it.",
    budget=800,
    ours=True,
)
@for_all(mdp=mdps(max_states=2, max_actions=2, max_horizon=3, low=0, high=1), level=levels())
def markov_suffices(mdp: MDP, level: Real) -> bool:
    """Some deterministic policy of the step and the state alone is optimal for CVaR."""
    best = plan(mdp, cvar, level)
    markov, optimum = best.markov.value, best.value
    return markov >= optimum


@survey.claim(
    id="markov-suffices.cvar.repaired", expect="supported", source="Our repair, a standard one", budget=50, ours=True
)
@for_all(mdp=MDPS, level=levels())
def the_return_so_far_suffices(mdp: MDP, level: Real) -> bool:
    """For CVaR, backward induction over the step, the state and the return so far does as well as the best
    deterministic policy of the history.
    """
    return cvar(plan(mdp, cvar, level).distribution, level) >= plan(mdp, enumerated_cvar, level).value
