"""What is known, and what is often assumed, about planning for a risk measure."""

from verify import Catalogue

OBJECTIVES = ("mean", "entropic", "cvar", "quantile", "mean-variance")

survey = Catalogue(
    "Risk-sensitive control",
    source=(
        "Marthe, Garivier and Vernade (2023); Pflug and Pichler (2016); Chow, Tamar, Mannor and Pavone (2015); Hau, "
        "Delage, Ghavamzadeh and Petrik (2023). We know the first and the last only through papers that cite them, so "
        "we give no theorem numbers. Rewards are maximised, and CVaR is the mean of the worst share of the mass."
    ),
    prefix="risk",
    statements={
        "Which objectives backward induction can maximise": [f"greedy.{name}" for name in OBJECTIVES],
        "Which preferences survive mixing": [f"independence.{name}" for name in OBJECTIVES],
        "Which preferences survive a shift": [f"translation.{name}" for name in OBJECTIVES],
        "Two facts about CVaR that planning uses": ["cvar.variational", "cvar.convex"],
        "Whether CVaR needs the return so far": ["markov-suffices.cvar", "markov-suffices.cvar.repaired"],
        "The decomposition of CVaR over the start": [
            "cvar-decomposition.evaluation",
            "cvar-decomposition.evaluation.bound",
            "cvar-decomposition.control",
            "cvar-decomposition.control.repaired",
        ],
        "Learning for a risk measure": [
            "learning.entropic.rate",
            "learning.cvar.rate",
            "learning.mean-is-not-enough",
            "learning.cvar.bound",
            "learning.cvar.bound.no-level",
            "The learners are our reconstructions, so no verdict here is about a published algorithm.",
        ],
    },
)
