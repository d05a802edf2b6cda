"""Statements that compare SF-LSVI with the reconstructions of O-DISCO and V-EST-LSR."""

from verify.kernel.records import record
from verify.kernel.simulated import AboutRuns
from verify.theories.sf_lsvi.parameters import Chance, NonNegative


@record
class AllLearn(AboutRuns, name="all-learn"):
    stopped: NonNegative
    """A learner has stopped losing if its regret an episode, over the last fifth of the run, is at most this."""
    failure: Chance

    def __str__(self) -> str:
        return (
            "On a complete class, with a valid radius and enough episodes, SF-LSVI and the reconstructions of O-DISCO "
            f"and V-EST-LSR each lose at most {self.stopped} an episode over the last fifth of the run, with "
            f"probability at least {1 - self.failure}."
        )


@record
class ShapesMislead(AboutRuns, name="shapes-mislead"):
    stopped: NonNegative
    losing: NonNegative
    failure: Chance

    def __post_init__(self) -> None:
        if self.losing <= self.stopped:
            raise ValueError("the level of losing must lie above the level of having stopped.")

    def __str__(self) -> str:
        return (
            "Some class has the right means but lacks DistBC, and on it the reconstructions of O-DISCO and V-EST-LSR "
            f"lose at least {self.losing} an episode over the last fifth of the run, while the mean-only control, and "
            f"SF-LSVI on a class of moments, lose at most {self.stopped}: each with probability at least "
            f"{1 - self.failure}."
        )
