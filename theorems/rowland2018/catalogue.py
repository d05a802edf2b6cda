"""The statements of Rowland, Bellemare, Dabney, Munos and Teh, with the claims that check them."""

from verify import Catalogue

paper = Catalogue(
    "An Analysis of Categorical Distributional Reinforcement Learning, checked",
    source=(
        "Rowland, Bellemare, Dabney, Munos and Teh, AISTATS 2018. The statements are in our words, for finitely "
        "supported laws and finite MDPs whose reward is a function of the transition. A size that is not named is any."
    ),
    prefix="rowland2018",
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
