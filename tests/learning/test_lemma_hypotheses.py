"""Real runs of SF-LSVI, fed in exact numbers to the functions that the proved lemmas assume."""

from fractions import Fraction
from functools import cache, partial

import pytest

import verify
from theorems.cho2025.bonus_potential import counts_visits, is_within_widths
from theorems.cho2025.regret_argument import backup, excess, is_confident, is_optimal, is_played, noise
from verify import sqrt
from verify.experiments import random_mdp

MDP, K, H, S, A = random_mdp(1, horizon=3, noisy=True), 60, 3, 2, 2
ROUNDING = Fraction(1, 10**12)  # the learner's floats may pass a width that it attains


def P(s, a, t):
    return sum(o.probability for o in MDP.table(0)[s][a] if o.next == t)


def r(s, a):
    return sum(o.probability * o.reward for o in MDP.table(0)[s][a])


@cache
def best(h, s):
    return max(backup(S, P, r, best, h, s, a) for a in range(A)) if h < H else 0


def hypotheses(beta, bonus=None):
    """Whether each holds throughout one run, and the audit of that run."""
    episodes = []
    result = verify.regret(MDP, K + 1, seeds=1, moments=1, beta=beta, bonus=bonus, monitors=[episodes.append])

    def V(k, h, s):
        return Fraction(episodes[k].sketch[h, s, 0]) if h < H else 0

    def Q(k, h, s, a):
        return Fraction(episodes[k].q[h, s, a])

    @cache
    def W(k, h, s):
        return backup(S, P, r, partial(W, k), h, s, episodes[k].policy[h, s]) if h < H else 0

    def state(k, h):
        return int(episodes[k].path[1][h]) if h < H else 0  # both values are 0 there, whatever the state

    def action(k, h):
        return int(episodes[k].path[2][h])

    def pair(k, h):
        return state(k, h) * A + action(k, h)

    def n(k, x):
        return int(episodes[k].counts[0].flat[x])

    def path(k):
        return partial(state, k), partial(action, k)

    def greatest(at_step, k, x):
        """A lemma has one number for each episode and pair, which must serve at every step."""
        return max([0, *(at_step(k, h) - ROUNDING for h in range(H) if pair(k, h) == x)])

    surplus = partial(greatest, lambda k, h: excess(S, P, r, partial(V, k), *path(k), h))
    b = partial(greatest, lambda k, h: Fraction(episodes[k].bonus[h, state(k, h), action(k, h)]))
    for k in range(K):
        martingale = noise(H, S, P, r, partial(V, k), partial(W, k), *path(k))
        assert episodes[k].martingale == pytest.approx(float(martingale), abs=1e-12)
    assert is_optimal(H, S, A, P, r, best) and counts_visits(K, H, S * A, pair, n)
    assert all(is_played(H, S, P, r, partial(V, k), partial(W, k), *path(k)) for k in range(K))
    held = {
        "confident": all(is_confident(H, S, A, P, r, partial(V, k), partial(Q, k)) for k in range(K)),
        "surplus width": is_within_widths(K, S * A, H, 3 * sqrt(Fraction(beta)), n, cache(surplus)),
        "bonus width": is_within_widths(K, S * A, H, 2 * sqrt(Fraction(beta)), n, cache(b)),
    }
    assert held == {link.name: link.status == "holds" for link in result.assumed}
    return {name for name, holds in held.items() if not holds}, result


@pytest.mark.parametrize("beta", [1, 4])
def test_a_run_whose_confidence_sets_hold_meets_every_hypothesis(beta):
    failing, result = hypotheses(beta)
    assert (failing, result.link("coverage").status) == (set(), "holds")
    assert result.bonus_sum[0] < H * H * K / 2  # the widths are not all at their ceiling


def test_a_tiny_radius_and_a_wide_bonus_each_fail_what_they_should():
    assert hypotheses("1/1000000")[0] == {"confident", "surplus width"}
    assert hypotheses(1, lambda step: 2 * step.width)[0] == {"surplus width", "bonus width"}


def test_the_lemmas_are_not_read_off_a_class_that_they_do_not_cover():
    for options in ({"ceiling": 1}, {"function_class": "features"}):
        assert verify.regret("hard", 5, seeds=1, beta=1, **options).assumed == []
