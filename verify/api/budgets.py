"""The budget that a public call is given."""

from verify.kernel.errors import InvalidInput


def require_budget(budget: object) -> None:
    if budget is not None and (type(budget) is not int or not 1 <= budget <= 10**12):
        raise InvalidInput(f"the budget is {budget!r}; it must be a whole number from 1 to 10^12.")
