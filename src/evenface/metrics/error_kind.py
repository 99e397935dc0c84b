"""One kind of error, overall and by group. Subset 0 is overall, and subset g + 1 is group g."""

from dataclasses import replace

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.scoring.impostors import Impostors
from evenface.stats.clustered import ClusteredEstimator, ClusteredRates, Subsets
from evenface.stats.intervals import ONLY_95, Dependence, ratio
from evenface.stats.person_counts import PersonCounts
from evenface.stats.thresholds import SortedScores

# The error rates at which dependence between trials is measured: errors are many, yet still a tail.
REFERENCE_FMR, REFERENCE_FNMR = 0.1, 0.2
# Fisher's z of a correlation from n people has the variance 1 / (n − 3), and is infinite at 1.
_FISHER_OFFSET, _MOST_CORRELATION = 3, 0.999


def membership(group_pairs: Ints, groups: int, *, across: bool, ungrouped: bool, both: bool) -> Bools:
    """Tells which pairs of groups count in each subset.

    `across` admits pairs across groups, under the first face's group or under `both`. `ungrouped` admits
    pairs with a face of no group, to overall only.
    """
    first, second = group_pairs.T
    grouped = (first < groups) & (second < groups) & (across | (first == second))
    group = np.arange(groups)[:, None]
    overall = grouped | ungrouped | (groups == 0)
    return np.vstack([overall, grouped & ((first == group) | (both & (second == group)))])


def with_ungrouped(member: Bools, group_pairs: Ints, *, across: bool, both: bool) -> Bools:
    """Adds to each subset the pairs that would count in it, if their faces of no group were of its group."""
    groups = len(member) - 1
    first, second = ((side == np.arange(groups)[:, None]) | (side == groups) for side in group_pairs.T)
    could_count = (first | (both & second)) if across else (first & second)
    by_group = member[1:] | (could_count & (group_pairs == groups).any(axis=1))
    return np.vstack([member[0] | by_group.any(axis=0), by_group])


class ErrorKind:
    """Measures false matches among impostor pairs, or false non-matches among `genuine` ones.

    `member` comes from `membership`. With `cautious`, pairs that name no people are taken as dependent.
    """

    def __init__(
        self, pairs: Impostors, member: Bools, *, genuine: bool, cautious: bool = False, margin: float = 1
    ) -> None:
        self.pairs, self.member, self.genuine, self.cautious = pairs, member, genuine, cautious
        self.margin = margin
        self.estimator = ClusteredEstimator(
            Subsets(pairs.person_index, member), pairs.trials, cautious=cautious, margin=margin
        )
        self.trials = self.estimator.design.trials
        self.unscored = self.estimator.subsets.sum_group_pairs(pairs.unscored)

    @cached_property
    def subset_scores(self) -> list[SortedScores]:
        return [self.pairs.sorted_scores(group_pairs) for group_pairs in self.member]

    @cached_property
    def floors(self) -> Floats:
        """For each subset, the threshold from which its sorted scores are exact and not a sample."""
        return np.array([self.pairs.floors[group_pairs].max(initial=-np.inf) for group_pairs in self.member])

    @cached_property
    def dependence(self) -> Dependence:
        """How alike the errors of trials that share people are, at a threshold where errors are many.

        A group takes that of all groups together if it is greater, since a small group's is often read too
        low.
        """
        loose = self.by_group_pair(np.array([self._reference(scores) for scores in self.subset_scores]))
        seen = self.estimator.dependence(self.pairs.known_errors(loose))
        return Dependence(*(np.maximum(part, part[0]) for part in seen))

    @cached_property
    def people_in_several_groups(self) -> bool:
        """Whether anyone is in two groups, as with cameras. Meeting another group's face does not count."""
        index = self.pairs.person_index
        first, second = index.group_pairs[index.group_pair].T
        inside = (first == second) & (first < len(self.member) - 1)
        # Each person keeps the last group that they were seen in. Any other means that they are in two.
        last = np.zeros(len(index.person_group), np.int64)
        last[index.person[inside]] = first[inside]
        return index.named and bool((last[index.person] != first)[inside].any())

    def correlation(self, measured: ClusteredRates) -> Floats:
        """Correlates the subsets' rates. A positive value narrows ratios, so it loses a standard error."""
        subsets = self.estimator.subsets
        seen, concentration = subsets.products(measured.influence), subsets.sum_rows(measured.influence**4)
        # Kish's effective number of the people who carry the variance, in the subset that has fewer.
        people = ratio(1, np.maximum(concentration, concentration[:, None]), 0.0)
        standard_error = np.sqrt(ratio(1, people - _FISHER_OFFSET, np.inf))
        lowered = np.tanh(np.arctanh(np.clip(seen, 0, _MOST_CORRELATION)) - standard_error)
        correlation = np.where(seen > 0, np.maximum(lowered, 0), seen)
        np.fill_diagonal(correlation, 1)
        return correlation

    def by_group_pair(self, by_subset: Floats) -> Floats:
        """Gives each pair of groups the value of its first group, or the overall one if that is none."""
        return np.append(by_subset[1:], by_subset[0])[self.pairs.person_index.group_pairs[:, 0]]

    def errors_at(self, thresholds: Floats) -> Floats:
        """Counts errors by subset and threshold, from the sorted scores."""
        if self.genuine:
            return np.array([scores.under(thresholds) for scores in self.subset_scores])
        return np.array([scores.at_least(thresholds) for scores in self.subset_scores])

    def measure(
        self, by_person: PersonCounts, levels: Floats = ONLY_95, errors: Floats | None = None
    ) -> ClusteredRates:
        """Gives each subset's rate and limits from its people's errors. `errors` overrules their totals."""
        return self.estimator.measure(by_person, self.dependence, levels, errors)

    def at(self, threshold: float, levels: Floats = ONLY_95) -> ClusteredRates:
        """Measures the rates at a threshold. They are exact in the subsets whose floor it reaches."""
        return self.measure(self.pairs.known_errors(np.full(self.member.shape[1], threshold)), levels)

    def _reference(self, sorted_scores: SortedScores) -> float:
        """Finds the loose threshold at which dependence is measured."""
        share = 1 - REFERENCE_FNMR if self.genuine else REFERENCE_FMR
        score = float(sorted_scores.last_exceeding(share * sorted_scores.total))
        # With ties, either side of this score may be the one that splits the pairs.
        if sorted_scores.at_least(score) < sorted_scores.total:
            return score
        return float(np.nextafter(score, np.inf))


class BlamingKind(ErrorKind):
    """Measures rates as if each pair with a face of no group belonged to a subset exactly when it errs."""

    def measure(
        self, by_person: PersonCounts, levels: Floats = ONLY_95, errors: Floats | None = None
    ) -> ClusteredRates:
        index, every = self.pairs.person_index, self.pairs.trials
        ungrouped = (index.group_pairs == len(self.member) - 1).any(axis=1)
        # There the trials are the errors, so the sums over dyads of e², e·n and n² are all the same.
        squares = np.where(ungrouped, by_person.squares, every.squares)
        trials = PersonCounts(
            np.where(ungrouped[index.group_pair], by_person.counts, every.counts), squares, squares
        )
        by_person = replace(by_person, cross=np.where(ungrouped, by_person.squares, by_person.cross))
        estimator = ClusteredEstimator(
            self.estimator.subsets, trials, cautious=self.cautious, margin=self.margin
        )
        return estimator.measure(by_person, self.dependence, levels, errors)
