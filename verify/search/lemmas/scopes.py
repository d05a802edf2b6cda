"""What sampling and the hunt can say of a lemma that they did not refute."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from verify.answers.notes import GaveUp, Searched
from verify.kernel.real import Rational, Real, digits
from verify.search.lemmas.hunt import Extreme, Hunted
from verify.search.lemmas.points import middle
from verify.search.lemmas.sampling import Cases
from verify.theories.lemmas.arguments import decode, listed

REASONS_LISTED = 3
ENTRIES_LISTED = 8


def combined(hunts: Sequence[Hunted]) -> Hunted:
    """The counts of the longest hunt, since they may all have met the same cases, and the records of any."""
    rising = [each for each in hunts if each.is_rising and each.tightness]
    slacks = [each.least_slack for each in reversed(hunts) if each.least_slack]
    ratios = [each.tightness for each in rising or hunts if each.tightness]
    return replace(
        max(hunts, key=lambda each: (each.met, each.discarded.total())),
        least_slack=min(slacks, key=lambda slack: middle(slack.value), default=None),
        tightness=max(ratios, key=lambda ratio: middle(ratio.value), default=None),
        is_rising=bool(rising),
    )


def searched(sampled: Cases, hunted: Hunted, sought: str = "counterexample") -> Searched | GaveUp:
    discarded = _discards(sampled.discarded + hunted.discarded)
    if not sampled.met and not hunted.met:
        return GaveUp(f"no case met the hypotheses and had an answer: {discarded or 'the strategies drew nothing'}")
    text = f"no {sought} in {sampled.met:,} sampled and {hunted.met:,} hunted cases, in exact arithmetic"
    if hunted.smallest_mass < 1:
        text += f", with masses down to {_short(hunted.smallest_mass)}"
    if least := hunted.least_slack:
        text += f". The least slack was {_short(least.value)}, at {place_of(least)}"
    if hunted.is_rising and (edge := hunted.tightness):
        ratio = edge.value.enclosure().str(3, radius=False)
        rising = f"the ratio of the sides is still rising at the edge of the search ({ratio} at {place_of(edge)})"
        text = f"{rising}, but {text}"
    # The two may have met the same cases, so their counts do not add.
    return Searched(sampled.met or hunted.met, f"{text}; {discarded or 'no case was discarded'}")


def place_of(extreme: Extreme) -> str:
    """A long list is cut short."""
    arguments = {name: decode(value) for name, value in extreme.arguments.items()}
    long = {name: x for name, x in arguments.items() if isinstance(x, list) and len(x) > ENTRIES_LISTED}
    return listed(
        arguments | {name: f"{str(x[:ENTRIES_LISTED])[:-1]}, … ({len(x)} entries)]" for name, x in long.items()}
    )


def _discards(reasons: Counter[str]) -> str:
    if not reasons:
        return ""
    listed = reasons.most_common(REASONS_LISTED)
    parts = [f"{count:,}: {reason.rstrip('.')}" for reason, count in listed]
    if others := reasons.total() - sum(count for _, count in listed):
        parts.append(f"{others:,} for other reasons")
    count = "1 case was" if reasons.total() == 1 else f"{reasons.total():,} cases were"
    return f"{count} discarded ({listed[0][0].rstrip('.') if len(reasons) == 1 else '; '.join(parts)})"


def _short(value: Real) -> str:
    if isinstance(value, Rational):
        return str(value) if len(str(value)) <= 9 else value.enclosure().str(2, radius=False)
    return "0" if value.enclosure().contains(0) else digits(value, 2)
