"""The budget: how far the user lets the groups' mean FNMR rise, in return for hiding more."""

from evenface.core.errors import InputError

MOST_BUDGET = 0.5  # a rise of fifty points; a larger number was probably meant as a percentage
DEFAULT_BUDGET = 0.05  # five points, for a method that needs a budget and was given none


def checked_budget(budget: float) -> float:
    """Refuses a budget that is out of range, and suggests the share if it looks like a percentage."""
    if not 0 <= budget <= MOST_BUDGET:
        meant = f" Did you mean {budget / 100:g}?" if 1 <= budget <= 100 * MOST_BUDGET else ""
        raise InputError(
            f"--budget {budget:g} is not between 0 and {MOST_BUDGET:g}",
            f"It is the rise in FNMR that you would accept: 0.05 is five percentage points.{meant}",
            code="bad-option",
            option="budget",
        )
    return float(budget)
