"""SF-LSVI: its bounds for the tabular class, and exact replays of runs without randomness."""

from verify.kernel.theories import Theory

RADII = "The valid radii."
CEILING = "The ceiling that gives the tabular class SFBC."

THEORY = Theory(
    kinds=(
        "regret-bound",
        *("pooling_is_sound", "sketches_are_moments", "bonus_sum_is_radius_free", "pinsker_beats_printed_bound"),
    ),
    rules={
        "replay": [RADII, CEILING],
        "lone_replay": [RADII, CEILING],
    },
    readings={"pinsker_beats_printed_bound": ["The use of Pinsker's inequality in the lower bound."]},
    builds_on=["lemmas", "mdps", "sketches"],
)
