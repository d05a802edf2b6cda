"""The statements of Rowland, Bellemare, Dabney, Munos and Teh, with the claims that check them."""

from verify import Catalogue

paper = Catalogue(
    "An Analysis of Categorical Distributional Reinforcement Learning, checked",
    source=(
        "Rowland, Bellemare, Dabney, Munos and Teh, AISTATS 2018. The statements are in our words, for finitely "
        "supported laws and finite MDPs whose reward is a function of the transition. A size that is not named is any."
    ),
    prefix="rowland2018",
    notation=[
        r"The grid is $z_1 < \dots < z_K$. The categorical projection $\Pi_C$ shares each atom's mass between the two "
        r"grid points around it, so as to keep its mean. An atom beyond the grid moves to the nearer end.",
        r"$\ell_2$ is the Cramér distance: $\ell_2^2(m, n) = \int (F_m(z) - F_n(z))^2 dz$, for the distribution "
        r"functions $F$. $d_p$ is the Wasserstein distance of order $p$.",
        r"A table gives a law of the return to each state. Between two tables, $\bar\ell_2$ and $\bar d_p$ are the "
        r"greatest $\ell_2$ and $d_p$ between corresponding entries. $\Pi_C$ acts on each entry.",
        r"$T^\pi$ is the distributional Bellman operator of the policy $\pi$, with discount $\gamma$. Its fixed point "
        r"$\eta_\pi$ is the table of the true laws of the return.",
    ],
    statements={
        "Lemma 2: the projected operator need not contract a Wasserstein distance": ["projected-expands"],
        "Proposition 1: the projection does not expand the Cramér distance": ["projection"],
        "Lemma 3: Pythagoras' theorem for the projection": ["pythagoras"],
        "Proposition 2: the projected operator contracts the Cramér distance": ["contraction"],
        "Proposition 3: the error of its fixed point": ["error"],
        "Proposition 4: that error, when returns leave the grid": ["error-outside"],
        "Proposition 5: both operators preserve stochastic dominance": ["monotone"],
    },
)
