"""Rewards moved into [0, 1], as the regret bounds assume."""

from fractions import Fraction

from verify.kernel.exact import brief, exact
from verify.studies.tasks import rows as pairs_of
from verify.theories.mdps.model.mdp import MDP


def reward_range(mdp: MDP) -> tuple[Fraction, Fraction]:
    """The ends that `unit_rewards` takes to 0 and 1."""
    rewards = {outcome.reward for _, _, outcomes in pairs_of(mdp) for outcome in outcomes}
    low, high = min(Fraction(0), *rewards), max(Fraction(0), *rewards)
    return low, high if low else max(high, Fraction(1))


def unit_rewards(mdp: MDP) -> MDP:
    """The MDP itself if its rewards are in [0, 1]. If not, one whose returns are an increasing affine map of these.

    A shift adds the same to every return only if every episode has H steps. So an episode that is `done` goes on, in
    a new last state that pays the image of 0.
    """
    low, high = reward_range(mdp)
    if low == 0 and high == 1:
        return mdp
    data = mdp.to_json()
    rows = data["transitions"]
    possible = [row for row in rows if row["probability"] != "0"]
    rewards = {exact(text) for text in {row["reward"] for row in possible}}
    span = high - low
    for row in rows:
        row["reward"] = (exact(row["reward"]) - low) / span
    shifted, divisor = f"(r + {brief(-low)})" if low else "r", brief(span)
    note = (
        f"Rewards run from {brief(min(rewards))} to {brief(max(rewards))}, so each r is rescaled to {shifted} / "
        f"{divisor if span.denominator == 1 else f'({divisor})'}, in [0, 1]. The optimal policy is the same. "
        f"Multiply a regret by {divisor} for the original units."
    )
    early = [row for row in possible if row.get("done") and row.get("step", 1) < mdp.horizon]
    if low and early:
        end = "done"
        while end in mdp.states:
            end += "'"
        for row in early:
            row.update(next=end, done=False)
        rows.append({"state": end, "action": mdp.actions[0], "next": end, "probability": 1, "reward": -low / span})
        note += f" An episode that ends early waits in the added state {end!r}, which pays the rescaled 0."
    return MDP(rows, mdp.horizon, data["start"], notes=(*mdp.notes, note))
