"""The FMR between every two groups."""

from dataclasses import replace

import numpy as np

from evenface.core.estimates import Rate
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.operating_point import NO_IMPOSTORS
from evenface.metrics.results import is_sampled
from evenface.scoring.impostors import SampleAcross
from evenface.stats.clustered import ClusteredEstimator, Subsets
from evenface.stats.intervals import ONLY_95, Dependence
from evenface.stats.rates import rates

# Past this only the diagonal is given: the rest would be tens of thousands of rates that nobody reads.
MOST_GROUPS = 64
ESTIMATED = "estimated from a random sample of the pairs between these two groups"


class FmrMatrix:
    """Measures the FMR between every two groups of one system, whichever pairs count in the audit.

    `sample` is the one that the points' false matches were counted with, if any.
    """

    def __init__(self, error_rates: ErrorRates, sample: SampleAcross | None = None) -> None:
        self._groups, impostors = error_rates.groups, error_rates.trials.impostors
        count = len(error_rates.groups)
        first, second = np.triu_indices(count) if count <= MOST_GROUPS else np.diag_indices(count)
        self._places = list(zip(first.tolist(), second.tolist(), strict=True))
        low, high = np.sort(impostors.person_index.group_pairs, axis=1).T
        # The first subset pools the pairs inside every group, and each of the others is a cell.
        same_group = (low == high) & (high < count)
        member = np.vstack([same_group, (low == first[:, None]) & (high == second[:, None])])
        subsets, self._sample = Subsets(impostors.person_index, member), sample
        self._estimator = ClusteredEstimator(subsets, impostors.trials)
        self._of_sample = self._estimator if sample is None else ClusteredEstimator(subsets, sample.trials)
        # The pooled subset takes the overall dependence, and a cell the greater of its two groups'.
        self._dependence = Dependence(
            *(
                np.append(part[0], np.maximum(part[first + 1], part[second + 1]))
                for part in error_rates.impostors.dependence
            )
        )

    def sampled_groups(self, point: Point) -> tuple[str, ...]:
        """Names the groups between any two of which only a sample of the pairs was counted."""
        if self._sample is None or point.threshold > self._sample.up_to:
            return ()
        return tuple(self._groups[code] for code in np.flatnonzero(self._sample.groups))

    def measure(self, point: Point) -> tuple[Rate | None, dict[str, dict[str, Rate]]]:
        """Gives the FMR of all same-group pairs together, and the matrix."""
        if not self._groups:
            return None, {}
        sampled = self.sampled_groups(point)
        estimator = self._of_sample if sampled else self._estimator
        measured = estimator.measure(point.false_matches, self._dependence, ONLY_95)
        same_group, *group_pairs = rates(measured.intervals, measured.errors, measured.trials, NO_IMPOSTORS)
        matrix: dict[str, dict[str, Rate]] = {name: {} for name in self._groups}
        for (row, column), rate in zip(self._places, group_pairs, strict=True):
            first, second = self._groups[row], self._groups[column]
            cell = replace(rate, reason=ESTIMATED) if is_sampled(first, second, sampled) else rate
            matrix[first][second] = matrix[second][first] = cell
        return same_group, matrix
