"""A run of a version-space learner, described exactly."""

from fractions import Fraction
from typing import Any, Literal, TypeAlias

from verify.kernel.precision import precision
from verify.kernel.records import record
from verify.studies.bounds import radius_is_valid
from verify.studies.experiment import Experiment
from verify.studies.law_tables import Layers, Recipe, Standing, grid_unit, layers_of, standing
from verify.studies.tasks import Task
from verify.theories.classes.laws import FiniteLaws
from verify.theories.sf_lsvi.bounds import ball, rounded_up
from verify.theories.sf_lsvi.parameters import NonNegative

RivalName: TypeAlias = Literal["o-disco", "v-est-lsr", "mean-only"]

LABELS = {
    "sf-lsvi": "SF-LSVI",
    "cvar-ucbvi": "CVaR-UCBVI (reconstruction)",
    "o-disco": "O-DISCO (reconstruction)",
    "v-est-lsr": "V-EST-LSR (reconstruction)",
    "mean-only": "mean-only control (reconstruction)",
}
ENTROPIC_LABEL = "SF-LSVI for entropic risk (reconstruction)"
RADIUS_PLACES = 3


@record
class RivalRun(Task):
    learner: RivalName
    laws: Recipe | FiniteLaws
    beta: NonNegative
    """The most excess loss that a table may have, and stay in the version space."""

    def symbols(self) -> dict[str, Any]:
        return super().symbols() | {"beta": self.beta}

    @property
    def layers(self) -> Layers:
        return layers_of(self.mdp, self.laws)

    @property
    def standing(self) -> Standing:
        return standing(self.mdp, self.laws)

    @property
    def unit(self) -> int:
        return grid_unit(self.mdp, self.laws)

    @property
    def class_suits(self) -> bool:
        """Whether the class meets this learner's completeness assumption."""
        return self.standing.right_means if self.learner == "mean-only" else self.standing.distbc

    @precision()
    def valid_radius(self) -> Fraction:
        r"""It keeps the true optimal tables throughout, with probability $1 - \delta/2$, on a class that suits.

        Against each other table the likelihood ratio, or $e^{2 (L(f^*) - L(g))}$ for squares, is a supermartingale.
        Ville's inequality and a union bound over tables and thresholds give the rest.
        """
        tests = sum(map(len, self.layers)) * (self.unit * self.mdp.horizon if self.learner == "v-est-lsr" else 1)
        return rounded_up(ball(2 * tests / self.delta).log() / (1 if self.learner == "o-disco" else 2), RADIUS_PLACES)


def has_valid_radius(run: RivalRun | Experiment) -> bool:
    return run.class_suits and run.beta >= run.valid_radius() if isinstance(run, RivalRun) else radius_is_valid(run)


def class_name(run: RivalRun | Experiment) -> str:
    if isinstance(run, RivalRun):
        return run.laws.shape if isinstance(run.laws, Recipe) else str(run.laws)
    return f"{run.function_class or 'tabular'}, N = {run.moments}"
