"""The statements of Bellemare, Dabney and Munos, with the claims that check them."""

from verify import Catalogue

paper = Catalogue(
    "A Distributional Perspective on Reinforcement Learning, checked",
    source=(
        "Bellemare, Dabney and Munos, ICML 2017 (arXiv 1707.06887v1). The statements are in our words, for finitely "
        "supported laws and finite MDPs, of any size unless one is named, whose reward is a "
        "function of the transition. Of the Wasserstein orders, only those that a claim names are tried."
    ),
    prefix="bdm2017",
    notation=[
        r"$d_p$ is the Wasserstein distance of order $p$: the $L^p$ distance between two quantile functions.",
        r"A table $x$ gives a law of the return to each state, or to each state and action. Between two tables, "
        r"$\bar d_p(x, y)$ is the greatest $d_p$ between corresponding entries.",
        r"$T^\pi x$ is the table of the laws of $R + \gamma X$, where $R$ is the reward of one step under the policy "
        r"$\pi$, and $X$ is drawn from the entry of $x$ that the step leads to. $T$ does this for a policy that is "
        r"greedy for the means of $x$.",
    ],
    statements={
        "P1 to P3: the Wasserstein distance under scaling, sums and products": ["scaling", "shift", "product"],
        "Lemma 1: the partition lemma": ["partition", "partition.repaired"],
        "Lemma 2: the maximal Wasserstein distance is a metric": ["metric"],
        "Lemma 3: a policy's operator contracts it": ["contraction"],
        "After Lemma 3: it does not contract other distances": [
            "no-contraction.tv",
            "no-contraction.kl",
            "no-contraction.kolmogorov",
        ],
        "Lemma 4: the greedy operator contracts the means": ["means-contract", "means-contract.policy"],
        "Proposition 1: the greedy operator is no contraction": ["control-expands"],
        "Appendix B: a policy's operator contracts the variances": [
            "variance-contracts",
            "variance-contracts.repaired",
        ],
        "Algorithm 1: the categorical projection": ["algorithm-1", "algorithm-1.repaired"],
    },
)
