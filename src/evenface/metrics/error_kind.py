"""One kind of error, overall and by group. Subset 0 is overall, and subset g + 1 is group g."""

from functools import cached_property

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.scoring.impostors import Impostors
from evenface.stats.clustered import ClusteredEstimator, ClusteredRates, Subsets
from evenface.stats.intervals import ONLY_95, Dependence, ratio
from evenface.stats.person_counts import PersonCounts
from evenface.stats.thresholds import SortedScores

# The error rates at which dependence between trials is measured: errors are many, yet still a tail.
_REFERENCE_FMR, _REFERENCE_FNMR = 0.1, 0.2


def membership(group_pairs: Ints, groups: int, *, across: bool, ungrouped: bool, both: bool) -> Bools:
    """Which group pairs count in each subset.

    `across` admits pairs across groups, under the first face's group or under `both`. `ungrouped` admits
    pairs with a face of no group, to overall only.
    """
    first, second = group_pairs.T
    grouped = (first < groups) & (second < groups) & (across | (first == second))
    group = np.arange(groups)[:, None]
    return np.vstack(
        [grouped | ungrouped | (groups == 0), grouped & ((first == group) | (both & (second == group)))]
    )


class ErrorKind:
    def __init__(self, pairs: Impostors, member: Bools, *, genuine: bool, cautious: bool = False) -> None:
        self.pairs, self.member, self.genuine = pairs, member, genuine
        self.estimator = ClusteredEstimator(
            Subsets(pairs.person_index, member), pairs.trials, cautious=cautious
        )
        self.trials = self.estimator.design.trials
        self.unscored = self.estimator.subsets.sum_group_pairs(pairs.unscored)

    @cached_property
    def subset_scores(self) -> list[SortedScores]:
        return [self.pairs.sorted_scores(group_pairs) for group_pairs in self.member]

    @cached_property
    def floors(self) -> Floats:
        """By subset: the threshold from which its sorted scores are exact."""
        return np.array([self.pairs.floors[group_pairs].max(initial=-np.inf) for group_pairs in self.member])

    @cached_property
    def dependence(self) -> Dependence:
        """A group's own, or that of all groups together if greater: a small group's is often read too low."""
        loose = self.by_group_pair(
            np.array([self._reference(sorted_scores) for sorted_scores in self.subset_scores])
        )
        seen = self.estimator.dependence(self.pairs.known_errors(loose))
        return Dependence(*(np.maximum(part, part[0]) for part in seen))

    @cached_property
    def people_in_several_groups(self) -> bool:
        """As where groups are cameras or months. Meeting someone of another group does not count."""
        index = self.pairs.person_index
        first, second = index.group_pairs[index.group_pair].T
        inside = (first == second) & (first < len(self.member) - 1)
        last = np.zeros(len(index.person_group), np.int64)
        last[index.person[inside]] = first[inside]
        return index.named and bool((last[index.person] != first)[inside].any())

    def correlation(self, measured: ClusteredRates) -> Floats:
        """Between the subsets' rates. A positive one narrows ratios, so a standard error is taken off."""
        subsets = self.estimator.subsets
        seen, few = subsets.products(measured.influence), subsets.sum_rows(measured.influence**4)
        doubt = np.sqrt(ratio(1, ratio(1, np.maximum(few, few[:, None]), 0.0) - 3, np.inf))
        lowered = np.tanh(np.arctanh(np.clip(seen, 0, 0.999)) - doubt)
        correlation = np.where(seen > 0, np.maximum(lowered, 0), seen)
        np.fill_diagonal(correlation, 1)
        return correlation

    def by_group_pair(self, by_subset: Floats) -> Floats:
        """Each group pair takes its first group's value, and one of no group takes overall's."""
        return np.append(by_subset[1:], by_subset[0])[self.pairs.person_index.group_pairs[:, 0]]

    def errors_at(self, thresholds: Floats) -> Floats:
        """By subset and threshold, from the sorted scores."""
        return np.array([(r.under if self.genuine else r.at_least)(thresholds) for r in self.subset_scores])

    def measure(
        self, by_person: PersonCounts, levels: Floats = ONLY_95, errors: Floats | None = None
    ) -> ClusteredRates:
        return self.estimator.measure(by_person, self.dependence, levels, errors)

    def at(self, threshold: float, levels: Floats = ONLY_95) -> ClusteredRates:
        """Exact in the subsets whose floor the threshold reaches."""
        return self.measure(self.pairs.known_errors(np.full(self.member.shape[1], threshold)), levels)

    def _reference(self, sorted_scores: SortedScores) -> float:
        share = 1 - _REFERENCE_FNMR if self.genuine else _REFERENCE_FMR
        score = float(sorted_scores.last_exceeding(share * sorted_scores.total))
        # With ties, either side of this score may be the one that splits the pairs.
        return (
            score
            if sorted_scores.at_least(score) < sorted_scores.total
            else float(np.nextafter(score, np.inf))
        )
