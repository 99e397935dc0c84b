"""What a budget would buy: one quick test of `subspace`, beside a fit that had no budget."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evenface.mitigate.budget import DEFAULT_BUDGET
from evenface.mitigate.kernels import held_out_leak
from evenface.mitigate.method import FoldMap, Training
from evenface.mitigate.methods.shrinkage import filled_span
from evenface.mitigate.methods.strength import with_margin
from evenface.mitigate.methods.subspace.tuning import Validation
from evenface.mitigate.methods.validation import FOLDS
from evenface.mitigate.readable import Readable

# With fewer faces or labelled people, one quick test is too noisy to quote.
_LEAST_FACES = 3000
_LEAST_PEOPLE = 200
_STRENGTH = 0.4  # keeps two thirds of the dimensions
# An encoder that fills more dimensions than this is tested on fewer folds, to keep the test quick.
_MANY_DIMENSIONS = 200
_FEWER_FOLDS = 2


@dataclass(frozen=True)
class BudgetPreview:
    """About this `budget` would take a quick attacker's balanced accuracy from `leak_now` to `leak_then`."""

    budget: float
    leak_now: dict[str, float]
    leak_then: dict[str, float]


def budget_preview(
    training: Training, fold_maps: Sequence[FoldMap], readable: Mapping[str, Readable]
) -> BudgetPreview | None:
    """Tries `subspace` once, in the folds of another fit. It gives None where the data are too few."""
    labelled = training.person if training.inferred is None else training.person[~training.inferred]
    if len(training.person) < _LEAST_FACES or len(set(labelled)) < _LEAST_PEOPLE or len(fold_maps) < FOLDS:
        return None
    if len(readable) < training.levels.shape[1]:
        return None
    span = filled_span(training.vectors)
    fold_maps = fold_maps[: FOLDS if span.shape[1] <= _MANY_DIMENSIONS else _FEWER_FOLDS]
    validation = Validation.of(training, span, [each.held for each in fold_maps])
    subspace_maps = validation.at(_STRENGTH).fold_maps
    (rise,) = with_margin([validation.baseline.cost_of(subspace_maps)])
    now = {name: each.after for name, each in readable.items()}
    then = dict(zip(readable, held_out_leak(training, subspace_maps)[0].tolist(), strict=True))
    budget = max(math.ceil(100 * rise) / 100, 0.0)
    return BudgetPreview(budget, now, then)


def preview_line(preview: BudgetPreview | None) -> str:
    """Tells the user of a fit without a budget what one would do."""
    if preview is None:
        return (
            f"To hide the groups, fit with --budget {DEFAULT_BUDGET:g} and no --method. Their mean FNMR may "
            f"then rise by {100 * DEFAULT_BUDGET:g} points. `evenface compare --budget {DEFAULT_BUDGET:g}` "
            "measures how much that hides."
        )
    changes = ", and ".join(
        f"from {now:.0%} to {preview.leak_then[name]:.0%} for {name}"
        for name, now in preview.leak_now.items()
    )
    return (
        f"In a quick test, a fit with roughly --budget {preview.budget:g} took a simple attacker's accuracy "
        f"{changes}. `evenface compare --budget {preview.budget:g}` measures that properly."
    )
