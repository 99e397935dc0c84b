"""What a map costs: the rise in the groups' mean FNMR, on people that it was not fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.cached import cached_property
from evenface.core.vectors import unit
from evenface.mitigate.method import FoldMap, Training
from evenface.mitigate.methods.fold_scores import FoldPairs, FoldScores, group_fnmr, visible_fmr
from evenface.mitigate.methods.shrinkage import filled_span
from evenface.mitigate.methods.validation import FOLDS

# With fewer people who have two faces, or fewer impostor pairs, a cost is estimated and not measured.
LEAST_REPEATED = 30
_LEAST_IMPOSTORS = 100
_DECIMALS = 4  # or a smoothed rate would rise a hair where no pair fails, and break a budget of 0
# The estimate assumes scores like SFace's on BFW at FMR 0.001, whatever the encoder and the target.
ASSUMED_FNMR = 0.3
_ASSUMED_SPREAD = 0.6  # the genuine scores' standard deviation, as a share of the threshold


@dataclass(frozen=True, eq=False)
class FnmrCost:
    """The `rise` in the groups' mean FNMR at `fmr`, its standard `error`, and each group's rates.

    An estimated cost has only the first two.
    """

    rise: float
    fmr: float
    error: float | None = None
    before: Floats | None = None
    after: Floats | None = None


@dataclass(frozen=True, eq=False)
class Baseline:
    """Validation folds with their scores before any map, against which a map's cost is measured."""

    training: Training
    folds: list[FoldPairs]
    before: list[FoldScores]

    @classmethod
    def of(cls, training: Training, held: Sequence[Bools], *, as_one_group: bool = False) -> "Baseline":
        """Scores the pairs inside each fold."""
        folds = [FoldPairs.of(training, faces, as_one_group=as_one_group) for faces in held]
        return cls(training, folds, [fold.scores(training.vectors[fold.rows]) for fold in folds])

    @cached_property
    def measurable(self) -> bool:
        """Whether the folds have enough pairs of both kinds to measure FNMR."""
        repeated = np.unique(np.concatenate([fold.person[fold.genuine[:, 0]] for fold in self.folds]))
        impostors = sum(part.moments[:, 0].sum() for part in self.before)
        return bool(len(repeated) >= LEAST_REPEATED and impostors >= _LEAST_IMPOSTORS)

    def cost_of(self, fold_maps: Sequence[FoldMap]) -> FnmrCost:
        """Measures the cost of a map for each of these folds, or estimates it if it must."""
        if not self.measurable:
            return self.estimated(fold_maps[0].dimensions)
        after = []
        for fold, fold_map in zip(self.folds, fold_maps, strict=True):
            after.append(fold.scores(unit(fold_map.map(self.training.vectors[fold.rows]))))
        return self.measured(after)

    def measured(self, after: list[FoldScores]) -> FnmrCost:
        """Measures the cost from each fold's scores after its map."""
        fmr = visible_fmr(self.before, self.training.fmr)
        fnmr_before, fnmr_after = group_fnmr(self.before, fmr), group_fnmr(after, fmr)
        rise = round(float(np.nanmean(fnmr_after - fnmr_before)), _DECIMALS) + 0.0  # never −0.0
        # Repeats of the cross-validation share their people, so each gives an error of its own.
        repeats = (slice(start, start + FOLDS) for start in range(0, len(after), FOLDS))
        errors = [_jackknife(self.before[repeat], after[repeat], fmr) for repeat in repeats]
        known = [error for error in errors if error is not None]
        error = round(float(np.mean(known)), _DECIMALS) if known else None
        return FnmrCost(rise, fmr, error, fnmr_before, fnmr_after)

    def estimated(self, dimensions: int) -> FnmrCost:
        """Estimates the cost of keeping so many dimensions, with no scores to go by.

        Impostor scores spread as one over the root of the dimensions, and the threshold rises with them.
        Genuine scores are normal, and stay as they are. No gain from evening out the groups is counted on.
        """
        threshold_ratio = max(self._filled / dimensions, 1) ** 0.5
        shift = (threshold_ratio - 1) / _ASSUMED_SPREAD
        normal = NormalDist()
        return FnmrCost(normal.cdf(normal.inv_cdf(ASSUMED_FNMR) + shift) - ASSUMED_FNMR, self.training.fmr)

    @cached_property
    def _filled(self) -> int:
        return int(filled_span(self.training.vectors).shape[1])


def _jackknife(before: list[FoldScores], after: list[FoldScores], fmr: float) -> float | None:
    """Gives the rise's standard error, from leaving out each fold in turn. The thresholds move too."""
    if len(before) < 2:
        return None
    rises = []
    for k in range(len(before)):
        change = group_fnmr(after[:k] + after[k + 1 :], fmr) - group_fnmr(before[:k] + before[k + 1 :], fmr)
        if not np.isnan(change).all():
            rises.append(np.nanmean(change))
    return float(np.std(rises) * np.sqrt(len(rises) - 1)) if len(rises) > 1 else None


def cost_of_maps(training: Training, fold_maps: Sequence[FoldMap], *, as_one_group: bool = False) -> FnmrCost:
    """Gives the cost of a fit's maps. `as_one_group` sets the threshold among impostors across groups too."""
    held = [each.held for each in fold_maps]
    return Baseline.of(training, held, as_one_group=as_one_group).cost_of(fold_maps)
