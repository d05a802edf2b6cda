"""The arithmetic of the lower bound. The use of Pinsker's inequality behind it is an argument on paper.

Each of A actions reaches the paying state with probability 1/2, and a hidden one with 1/2 + e. There are K episodes.
"""

from verify.kernel.functions import log, sqrt
from verify.kernel.real import ONE, Real, real
from verify.kernel.records import record
from verify.kernel.rules import Context
from verify.theories.lemmas.lemma import AboutLemma, Lemma
from verify.theories.lemmas.spaces import Integers, Levels

HORIZON, STATES = 2, 3


def sides(A: Real, K: Real, e: Real, delta: Real) -> tuple[Real, Real, Real]:
    """The least chance and the least regret of a run that plays the hidden action at most half the time, and the bound.

    The chance holds for some hidden action. The bound is the printed one at d = SA, which is the most that d can be.
    """
    divergence = -log(1 - 4 * e**2) * K / A / 2
    printed = 2 * HORIZON * STATES * A + 4 * HORIZON * sqrt(K * HORIZON * log(1 / delta))
    return 1 - 1 / A - sqrt(divergence / 2), K * e / 2, printed


@record
class PinskerBeatsPrintedBound(AboutLemma, name="pinsker_beats_printed_bound"):
    def lemma(self, context: Context) -> Lemma:
        def large_regret_is_likely(A: Real, K: Real, e: Real, delta: Real) -> bool:
            chance, regret, printed = sides(A, K, e, delta)
            return chance > delta and regret > printed

        actions, episodes = Integers(real(2), real(2**64)), Integers(ONE, real(2**128))
        spaces = {"A": actions, "K": episodes, "e": Levels(), "delta": Levels()}
        return Lemma(large_regret_is_likely, spaces, negated=True)

    def __str__(self) -> str:
        return "for some A, K, e and delta, Pinsker's lower bound on the regret exceeds the printed upper bound"
