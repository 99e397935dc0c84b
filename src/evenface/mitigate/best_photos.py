"""What a budget costs on the user's best photos.

A pair that fails anyway costs nothing, so poor photos let a budget drop much that good ones need.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.estimates import Finding
from evenface.core.words import percent, points
from evenface.findings.mitigation import best_photos_exceed_budget
from evenface.mitigate.method import FoldMap, Training
from evenface.mitigate.methods.fnmr_cost import Baseline

_BEST_SHARE = 0.25  # of each group's faces; a smaller share leaves too few pairs
_STRANGER_DEVIATIONS = 2.5  # above their mean, where a face's highest-scoring strangers are
# The rise is far over the budget if, less its standard error, it is over by the budget again, and by this.
_LEAST_FAR_OVER = 0.02
_DECIMALS = 4  # a smoothed rate is a hair above zero where no pair fails


@dataclass(frozen=True)
class BestPhotosCost:
    """The groups' mean FNMR on held-out people, among the best quarter of each group's photos.

    The thresholds are those at which these photos' own impostors reach `fmr`.
    """

    fmr: float
    before: float
    after: float
    rise: float
    standard_error: float | None


def cost_on_best_photos(training: Training, fold_maps: Sequence[FoldMap]) -> BestPhotosCost | None:
    """Measures the folds' maps on the best photos alone, or gives None where those make too few pairs."""
    best = _best_photos(training)
    folds = [each for each in fold_maps if (each.held & best).any()]
    baseline = Baseline.of(training, [each.held & best for each in folds])
    if not folds or not baseline.measurable:
        return None
    cost = baseline.cost_of(folds)
    assert cost.before is not None and cost.after is not None
    before, after = (round(float(np.nanmean(rates)), _DECIMALS) for rates in (cost.before, cost.after))
    return BestPhotosCost(cost.fmr, before, after, cost.rise, cost.error)


def _best_photos(training: Training) -> Bools:
    """Marks the faces that match their person's others by the widest margin over strangers, before any map.

    Likeness to one's own faces would not do alone: a weak encoder finds all poor photos alike.
    """
    faces = training.one_group_each()
    x, count = faces.vectors, faces.person_faces[faces.person]
    own = (count * np.vecdot(x, faces.person_means(x)[faces.person]) - 1) / np.maximum(count - 1, 1)
    best = np.zeros(len(x), bool)
    for group in np.unique(faces.group[count > 1]):
        rows = np.flatnonzero((faces.group == group) & (count > 1))
        margin = own[rows] - _high_score(x[rows], x[faces.group == group])
        best[rows] = margin >= np.quantile(margin, 1 - _BEST_SHARE)
    return best


def _high_score(x: Floats, others: Floats) -> Floats:
    """Predicts each face's high scores against the `others`, from their mean and covariance."""
    mean = others.mean(axis=0)
    variance = np.vecdot(x @ ((others - mean).T @ (others - mean)), x) / len(others)
    return np.asarray(x @ mean + _STRANGER_DEVIATIONS * np.sqrt(np.maximum(variance, 0)))


def best_photos_findings(cost: BestPhotosCost | None, budget: float) -> list[Finding]:
    """Warns where the best photos pay far more than the budget."""
    if cost is None or cost.rise - (cost.standard_error or 0.0) <= budget + max(budget, _LEAST_FAR_OVER):
        return []
    return [best_photos_exceed_budget(budget=budget, before=cost.before, after=cost.after)]


def best_photos_line(cost: BestPhotosCost | None) -> str:
    """Puts that cost into words, for a fit's summary."""
    if cost is None:
        return "  on your best photos: not measured, because too few people have two of them"
    return (
        f"  on the best quarter of your photos, at a false match rate of {percent(cost.fmr)}: from "
        f"{percent(cost.before)} to {percent(cost.after)} ({points(cost.rise)} points)"
    )
