"""Whether a verdict is right. The oracles use the checker's records, and none of its rules.

They have limits. They use the checker's code to read a record and to spell out an instance. A sketch made huge is
outside the table, and tests only that the checker returns. For `lone_replay` they judge the verdict and the
hypotheses, and for `completeness_comparison` only the verdict. The statistical samples are bandits with sure rewards,
whose late regrets have a closed form: none has a class beyond the tabular one, and none is a contest on misshapen laws.
"""

import math

from . import class_oracle, learning_oracle, lemmas, orders, plan_oracle, return_oracle, sketch_oracle


def is_right(statement, witness, verdict):
    """Raises, and so fails the test, if a damaged statement has left what the oracles can decide."""
    if verdict == "inconclusive":
        return True
    if judge := learning_oracle.JUDGES.get(witness.name):
        return judge(statement, witness, verdict)
    match statement.name:
        case "pinsker_beats_printed_bound":
            return learning_oracle.hidden_action(statement, witness, verdict)
        case "every_sketch":
            body = statement.at(witness.sketch, witness.order)
            return verdict == ("supported" if holds(body) else "refuted")
        case "predicate" | "exists":
            return lemmas.is_right(statement, witness, verdict)
        case "inequality":  # of one whole number, in plain Python
            met = [n for n in range(-200, 200) if all(eval(text, {"n": n}) for text in statement.assume)]
            return verdict == ("proved" if all(eval(statement.text, {"n": n}) for n in met) else "refuted")
        case "big_o":
            return orders.is_right(statement, witness, verdict)
        case "linear_eluder_bound":
            own, epsilon = witness.linear, witness.epsilon
            ratio = 3 + 3 * (2 * own.radius * max(abs(x) for ((x,),) in own.features) / epsilon) ** 2
            bound = 3 * math.e / (math.e - 1) * (math.log(ratio.numerator) - math.log(ratio.denominator)) + 1
            return verdict == "supported" and class_oracle.dimension(own, epsilon) <= witness.upper <= bound
        case "linear_mdps_complete":
            complete = class_oracle.holds(witness.model.statement(witness.moments, statement.lifted))
            return verdict == ("supported" if complete else "refuted") and (complete or not statement.lifted)
        case "sfbc_strictly_weaker":  # a theorem
            return verdict == "supported"
    return verdict == ("proved" if holds(statement) else "refuted")


def holds(statement):
    match statement.name:
        case "not":
            return not holds(statement.statement)
        case "optimal_value" | "return_within" | "projected_return":
            return return_oracle.holds(statement)
        case "optimal_objective":
            return plan_oracle.holds(statement)
        case "all_of":
            return all(map(holds, statement.statements))
        case "implies":
            return not holds(statement.hypothesis) or holds(statement.conclusion)
        case "iff":
            return holds(statement.left) == holds(statement.right)
    return (sketch_oracle if hasattr(statement, "sketch") else class_oracle).holds(statement)
