"""The genuine pairs at one threshold, which can be counted again without some of them."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Ints
from evenface.core.cached import cached_property
from evenface.core.data import MISSING, Labels, Pairs
from evenface.core.estimates import Estimate, Rate
from evenface.metrics.error_kind import ErrorKind
from evenface.scoring.explicit import ExplicitScores
from evenface.stats.clustered import ClusteredEstimator, ClusteredRates
from evenface.stats.intervals import LEVELS, TWO_SIDED, Intervals
from evenface.stats.mover import combined, range_limit
from evenface.stats.rates import estimate, rate_of_trials, rates

_NONE_LEFT = "no genuine pair is left"


@dataclass(frozen=True, eq=False)
class GenuinePairs:
    """An audit's genuine pairs, and its `threshold` with higher more alike.

    `faces` (pairs, 2) has the places of each pair's faces, where there are embeddings.
    """

    kind: ErrorKind
    listed: ExplicitScores
    threshold: float
    groups: tuple[str, ...]
    faces: Ints | None

    @cached_property
    def pairs(self) -> Pairs:
        return self.listed.indexed.pairs.take(self.listed.indexed.chosen)

    @cached_property
    def scored(self) -> Bools:
        """Marks the pairs that are trials."""
        return ~np.isnan(self.listed.scores)

    @cached_property
    def refused(self) -> Bools:
        return self.listed.scores < self.threshold

    def holding(self, marked_faces: Bools) -> Bools:
        """Marks the pairs that have one of these faces."""
        assert self.faces is not None
        return np.asarray(marked_faces[self.faces].any(axis=1))

    def without(self, marked: Bools) -> ClusteredRates:
        """Measures the refusals among the other pairs, overall and by group, as the audit measured all."""
        rest = ExplicitScores(self.listed.indexed, np.where(marked, np.nan, self.listed.scores))
        estimator = ClusteredEstimator(self.kind.estimator.subsets, rest.trials, cautious=self.kind.cautious)
        (refusals,) = rest.count_errors([self.threshold])
        return estimator.measure(refusals, self.kind.dependence, LEVELS)


def as_rates(measured: ClusteredRates) -> list[Rate]:
    """Gives the overall rate, and then each group's."""
    return rates(measured.intervals, measured.errors, measured.trials, _NONE_LEFT)


def shares(marked: Bools, among: Bools, person: Ints, group: Labels | None) -> list[Rate]:
    """Gives the share of some photos or pairs that is marked: overall, and then in each group."""
    codes, names = (np.full(len(marked), MISSING), ()) if group is None else (group.codes, group.names)
    subsets = [among, *(among & (codes == code) for code in range(len(names)))]
    return [rate_of_trials(marked, person, subset) for subset in subsets]


def difference_of(groups: Intervals, worst: int, best: int) -> Estimate:
    """Subtracts one group's rate from another's.

    The data chose the two, so the limits are at Tukey's level, at which they hold for all pairs of groups.
    """
    count = max(int(np.count_nonzero(~np.isnan(groups.value))), 2)
    value, (low, high) = groups.value, groups.at(range_limit(count, TWO_SIDED))
    opposed = -groups.correlations()[worst, best]
    down = float(combined(value[worst] - low[worst], high[best] - value[best], opposed))
    up = float(combined(high[worst] - value[worst], value[best] - low[best], opposed))
    difference = value[worst] - value[best]
    return estimate(difference, max(difference - down, -1), min(difference + up, 1))
