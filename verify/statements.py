"""The statements that a claim can make with `says=`. A sketch in them is written in the sketch notation."""

from verify.kernel.logic import AllOf, Iff, Implies, Not
from verify.kernel.rules import Statement
from verify.studies.comparison import AllLearn, ShapesMislead
from verify.studies.guarantees import BonusBounds, StepHolds
from verify.studies.learners import LearnerBound
from verify.studies.rate import RegretRate
from verify.theories.classes.statements import (
    Complete,
    DistBCError,
    EluderAtLeast,
    EluderAtMost,
    LinearEluderBound,
    LinearMdpsComplete,
    StrictlyWeaker,
)
from verify.theories.identities.estimators import HasEstimator
from verify.theories.identities.kernels import HasKernel
from verify.theories.identities.operators import HasExtremeOperator
from verify.theories.lemmas.big_o import BigO
from verify.theories.lemmas.inequality import Inequality
from verify.theories.lemmas.predicate import Exists, Predicate
from verify.theories.mdps.evaluation.projection_error import ProjectedReturn
from verify.theories.mdps.evaluation.statements import OptimalObjective, OptimalValue, ReturnWithin
from verify.theories.sf_lsvi.pinsker import PinskerBeatsPrintedBound
from verify.theories.sf_lsvi.statements import BonusSumIsRadiusFree, PoolingIsSound, RegretBound, SketchesAreMoments
from verify.theories.sketches.general import PSI, EverySketch
from verify.theories.sketches.statements import (
    Closed,
    Homogeneous,
    Linear,
    MixtureConsistent,
    QuantileWithCompanions,
    ReparametrisesBlocks,
    SpansBlocks,
    Unbiased,
)

__all__ = [
    "PSI",
    "AllLearn",
    "AllOf",
    "BigO",
    "BonusBounds",
    "BonusSumIsRadiusFree",
    "Closed",
    "Complete",
    "DistBCError",
    "EluderAtLeast",
    "EluderAtMost",
    "EverySketch",
    "Exists",
    "HasEstimator",
    "HasExtremeOperator",
    "HasKernel",
    "Homogeneous",
    "Iff",
    "Implies",
    "Inequality",
    "LearnerBound",
    "Linear",
    "LinearEluderBound",
    "LinearMdpsComplete",
    "MixtureConsistent",
    "Not",
    "OptimalObjective",
    "OptimalValue",
    "PinskerBeatsPrintedBound",
    "PoolingIsSound",
    "Predicate",
    "ProjectedReturn",
    "QuantileWithCompanions",
    "RegretBound",
    "RegretRate",
    "ReparametrisesBlocks",
    "ReturnWithin",
    "ShapesMislead",
    "SketchesAreMoments",
    "SpansBlocks",
    "Statement",
    "StepHolds",
    "StrictlyWeaker",
    "Unbiased",
]
