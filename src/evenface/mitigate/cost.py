"""What a fit costs in FNMR and who pays, as `fit` reports it: figures, findings and lines of its summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.estimates import Finding
from evenface.core.words import exact_percent, number, percent, points
from evenface.findings import mitigation as found
from evenface.mitigate.best_photos import BestPhotosCost, best_photos_line, cost_on_best_photos
from evenface.mitigate.method import FoldMap, Training
from evenface.mitigate.methods.fnmr_cost import ASSUMED_FNMR, LEAST_REPEATED, FnmrCost, cost_of_maps
from evenface.mitigate.methods.strength import too_near_budget, with_margin

_LEAST_EXCESS = 5e-4  # over the budget, for a warning: less is lost when a rise is shown to three decimals


@dataclass(frozen=True)
class HeldOutFnmr:
    """FNMR on held-out people. All but `all_impostors` are at the threshold of same-group impostors."""

    mean: float
    worst: float
    worst_group: str
    all_impostors: float
    groups: dict[str, float]


@dataclass(frozen=True)
class Cost:
    """The `rise` in the groups' mean FNMR at `fmr`, in the validation folds that also chose the settings.

    If it is `estimated`, too few people have two faces to measure it, and the other figures are null.
    `best_photos` is measured under a budget, if enough people have two such photos.
    """

    fmr: float
    estimated: bool
    rise: float
    standard_error: float | None
    before: HeldOutFnmr | None
    after: HeldOutFnmr | None
    best_photos: BestPhotosCost | None = None


def reported_cost(
    training: Training, fold_maps: Sequence[FoldMap], groups: Sequence[str], known: FnmrCost | None
) -> Cost | None:
    """Gives a fit's cost for its result. `known` is what a budget has already measured, if anything."""
    if not fold_maps:
        return None
    cost = known or cost_of_maps(training, fold_maps)
    if cost.before is None or cost.after is None:
        return Cost(cost.fmr, True, cost.rise, None, None, None)
    overall = cost_of_maps(replace(training, fmr=cost.fmr), fold_maps, as_one_group=True)
    assert overall.before is not None and overall.after is not None
    before = _held_out_fnmr(groups, cost.before, overall.before[0])
    after = _held_out_fnmr(groups, cost.after, overall.after[0])
    best = None if training.budget is None else cost_on_best_photos(training, fold_maps)
    return Cost(cost.fmr, False, cost.rise, cost.error, before, after, best)


def _held_out_fnmr(groups: Sequence[str], by_group: Floats, all_impostors: float) -> HeldOutFnmr:
    rates = {name: float(rate) for name, rate in zip(groups, by_group, strict=True) if not np.isnan(rate)}
    worst = max(rates, key=lambda name: rates[name])
    return HeldOutFnmr(float(np.nanmean(by_group)), rates[worst], worst, float(all_impostors), rates)


def budget_findings(cost: FnmrCost, training: Training, groups: Sequence[str]) -> list[Finding]:
    """Warns where the budget may not hold, and says for whom."""
    budget, before, after = training.budget, cost.before, cost.after
    assert budget is not None
    if before is None or after is None:
        return [found.fnmr_rise_estimated(people_needed=LEAST_REPEATED, assumed_fnmr=ASSUMED_FNMR)]
    findings = []
    worst_served = sorted({int(np.nanargmax(before)), int(np.nanargmax(after))})
    over = [group for group in worst_served if after[group] - before[group] > budget + _LEAST_EXCESS]
    if over:
        rates = {groups[group]: [float(before[group]), float(after[group])] for group in over}
        findings.append(found.worst_group_exceeds_budget(budget=budget, groups=rates))
    if too_near_budget(cost, budget):
        error, (safe,) = cost.error or 0.0, with_margin([cost])
        findings.append(
            found.rise_too_near_budget(budget=budget, rise=cost.rise, standard_error=error, safe_budget=safe)
        )
    if cost.fmr > training.fmr:
        findings.append(found.budget_held_at_looser_fmr(target_fmr=training.fmr, fmr=cost.fmr))
    if unmeasured := [name for name, rate in zip(groups, before, strict=True) if np.isnan(rate)]:
        findings.append(found.groups_left_out_of_budget(groups=unmeasured))
    return findings


def cost_lines(cost: Cost | None, budget: float | None) -> list[str]:
    """Puts a fit's cost into words, for its summary."""
    allowed = "" if budget is None else f", within {found.budget_in_words(budget)}"
    if cost is None:
        return [
            "Its effect on refusals of the right person (FNMR) was not measured. Use `evenface compare` "
            "for that."
        ]
    before, after = cost.before, cost.after
    if before is None or after is None:
        return [
            "Too few people have two faces to measure refusals of the right person (FNMR). From the "
            "dimensions kept, the mean FNMR of the groups is estimated to rise by roughly "
            f"{number(100 * cost.rise)} points{allowed}."
        ]
    fmr = exact_percent(float(f"{cost.fmr:.3g}"))  # the target, unless the folds were too small for it
    error = "" if cost.standard_error is None else f", standard error {number(100 * cost.standard_error)}"
    return [
        f"Refusals of the right person (FNMR) at a false match rate of {fmr}, cross-validated:",
        f"  mean of the groups: from {percent(before.mean)} to {percent(after.mean)} ({points(cost.rise)} "
        f"points{error}){allowed}",
        f"  most refused group: from {percent(before.worst)} ({before.worst_group}) to "
        f"{percent(after.worst)} ({after.worst_group})",
        f"  overall, with impostors from any group: from {percent(before.all_impostors)} to "
        f"{percent(after.all_impostors)}",
        *([] if budget is None else [best_photos_line(cost.best_photos)]),
        "These figures are from the people in the fit, who also chose its settings. Confirm them on others.",
    ]
