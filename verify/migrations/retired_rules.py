"""The five rules of format 1 whose statements the rules for lemmas now decide."""

from typing import Any

from verify.kernel.errors import InvalidCertificate
from verify.kernel.records import Exact, ExactDistribution, load, record
from verify.kernel.rules import Context, Statement, Witness, about, require
from verify.theories.identities.estimators import HasEstimator
from verify.theories.identities.kernels import HasKernel
from verify.theories.identities.operators import HasExtremeOperator
from verify.theories.lemmas.arguments import encode
from verify.theories.lemmas.counterexample import Counterexample
from verify.theories.sf_lsvi.pinsker import PinskerBeatsPrintedBound


@record
class _KernelMiss:
    dist: ExactDistribution


@record
class _EstimatorBias:
    successors: list[tuple[Exact, ExactDistribution]]
    samples: Exact


@record
class _OperatorMiss:
    successors: list[tuple[Exact, Exact, ExactDistribution]]


@record
class _HiddenAction:
    actions: Exact
    episodes: Exact
    edge: Exact
    delta: Exact


def restated(rule: str, fields: dict[Any, Any], statement: Statement, context: Context) -> Witness:
    """The witness of the present format that says what the retired one said."""
    match rule:
        case "kernel_miss":
            about(statement, HasKernel)
            return _case(Z=load(_KernelMiss, fields).dist)
        case "estimator_bias":
            about(statement, HasEstimator)
            bias = load(_EstimatorBias, fields)
            return _case(k=bias.samples, successors=[(p, dist) for p, dist in bias.successors if p])
        case "operator_miss":
            about(statement, HasExtremeOperator)
            return _case(successors=load(_OperatorMiss, fields).successors)
        case "hidden_action":
            about(statement, PinskerBeatsPrintedBound)
            hidden = load(_HiddenAction, fields)
            return _case(A=hidden.actions, K=hidden.episodes, e=hidden.edge, delta=hidden.delta)
    require(not fields, "a case split has no fields.")
    return _proof(about(statement, HasExtremeOperator), context)


def _case(**arguments: object) -> Counterexample:
    return Counterexample({name: encode(value) for name, value in arguments.items()})


def _proof(statement: HasExtremeOperator, context: Context) -> Witness:
    """A case split held no data, since the checker listed its cases. So the prover is asked for them."""
    from verify.search.lemmas.stated_identities import prove_operator

    found = prove_operator(statement, context)
    if found.proof is None or not found.is_whole:
        raise InvalidCertificate(f"its case split does not go through, since {found.reason}.")
    return found.proof
