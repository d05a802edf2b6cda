"""MDPs, exact planning and the return's distribution."""

from verify.kernel.theories import Theory

_CONTRACTION = "Under a discount, Bellman's equations for values and moments are contractions."
_ENDING = "A chain whose potential falls on average at each step ends, and its Bellman equations have one solution."
_ORDER = "A law below its own Bellman backup in stochastic order is below the return's."

THEORY = Theory(
    kinds=("optimal_value", "return_within", "projected_return", "optimal_objective"),
    rules={
        "bellman_solutions": [_CONTRACTION, _ENDING],
        "grid_bounds": [_CONTRACTION, _ORDER, "Quantiles, CVaR, expectiles and EVaR are monotone in that order."],
        "projected_laws": [_CONTRACTION, _ORDER, "The categorical backup is a contraction in the Cramér distance."],
        "until_the_end": [
            _ENDING,
            "A policy's total reward is at most a function that each action lowers on average, or keeps for nothing.",
            "CVaR is a maximum of expected utilities (Rockafellar and Uryasev), attained at a return.",
            "Chernoff's bound holds for a supermartingale, and Jensen's inequality for a concave utility.",
        ],
        "optimal_policy": [
            _CONTRACTION,
            "Backward induction over the step, the state and the return so far maximises an expected utility.",
            "CVaR is a maximum of expected utilities (Rockafellar and Uryasev), attained at a return.",
            "Entropic risk grows with its rate.",
        ],
    },
    builds_on=["sketches"],
)
