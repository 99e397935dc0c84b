"""Pairs of one kind whose scores are all at hand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.data import Pairs
from evenface.scoring.impostors import SampleAcross, Stratified, ThresholdQuery
from evenface.stats.folds import fold_pair_of
from evenface.stats.person_counts import PairIndex, PersonCounts
from evenface.stats.thresholds import SortedByGroupPair, SortedScores


@dataclass(frozen=True, eq=False)
class IndexedPairs:
    """The `chosen` of some `pairs`, all genuine or all impostors, with their entries and fold pairs."""

    pairs: Pairs
    chosen: Ints
    genuine: bool
    index: PairIndex
    fold_pair: Ints


class ExplicitScores:
    """Listed scores of one kind of pair. `Impostors` describes its methods, which serve genuine pairs too.

    A score of NaN is no trial, and one of -inf is an unscored trial.
    """

    def __init__(self, indexed: IndexedPairs, scores: Floats, dyad_trials: Ints | None = None) -> None:
        """Takes a score for each pair. If they are only some of the trials, `dyad_trials` counts all."""
        self.indexed, self.scores = indexed, scores
        self.person_index = indexed.index.person_index
        group_pairs, missing = len(self.person_index.group_pairs), np.isnan(scores)
        self._dyad_trials = indexed.index.by_dyad(~missing) if dyad_trials is None else dyad_trials
        self.unscored = np.bincount(
            indexed.index.group_pair[~(scores > -np.inf)], minlength=group_pairs
        ).astype(np.float64)
        self.floors = np.full(group_pairs, -np.inf)

    def rejecting_unscored(self) -> "ExplicitScores":
        if np.isnan(self.scores).any():
            return ExplicitScores(self.indexed, np.nan_to_num(self.scores, nan=-np.inf))
        return self

    def take(self, rows: Ints) -> "ExplicitScores":
        """Keeps these pairs, which may repeat."""
        own = self.indexed
        indexed = replace(
            own, chosen=own.chosen[rows], index=own.index.take(rows), fold_pair=own.fold_pair[rows]
        )
        return ExplicitScores(indexed, self.scores[rows])

    @cached_property
    def trials(self) -> PersonCounts:
        return self.count_by_person(~np.isnan(self.scores))

    @cached_property
    def fold_pairs(self) -> Ints:
        return np.flatnonzero(np.bincount(self.indexed.fold_pair))

    @cached_property
    def _sorted(self) -> SortedByGroupPair:
        return SortedByGroupPair(self.scores, self.indexed.index.group_pair, self.indexed.fold_pair)

    def sorted_scores(self, group_pairs: Bools) -> SortedScores:
        return self._sorted.of(group_pairs)

    def scores_around(self, queries: Sequence[ThresholdQuery]) -> list[SortedScores]:
        return [self.sorted_scores(query.group_pairs) for query in queries]

    def count_by_person(self, chosen: Bools | Ints) -> PersonCounts:
        """Counts by person the pairs that a mask, or a list of indices, chooses."""
        return self.indexed.index.count_by_person(chosen, self._dyad_trials)

    def known_errors(self, thresholds: Floats) -> PersonCounts:
        # One threshold for all needs no look-up for each pair.
        if not len(thresholds) or (thresholds == thresholds[0]).all():
            return self.count_by_person(self._wrong(self.scores, thresholds[:1]))
        return self.count_by_person(self._wrong(self.scores, thresholds.take(self.indexed.index.group_pair)))

    def sample_across(self) -> None:
        return None

    def count_errors(
        self, thresholds: Sequence[float], sample: SampleAcross | None = None
    ) -> Iterable[PersonCounts]:
        return (
            self.count_by_person(self._wrong(self.scores, np.array([threshold]))) for threshold in thresholds
        )

    def by_stratum(self, group_pairs: Bools, thresholds: Sequence[float]) -> Stratified:
        indexed, covariate = self.indexed, self.indexed.pairs.stratum
        assert covariate is not None
        values = covariate.codes[indexed.chosen]
        kept = np.flatnonzero(group_pairs.take(indexed.index.group_pair) & (values >= 0).all(axis=1))
        index = indexed.index.split(kept, fold_pair_of(values[kept], len(covariate.names)))
        split = ExplicitScores(replace(indexed, index=index), self.scores[kept])
        return Stratified(split.person_index, split.trials, list(split.count_errors(thresholds)))

    def held_out(self, policies: Floats, group_pairs: Bools) -> tuple[PersonCounts, Iterable[PersonCounts]]:
        counted = group_pairs.take(self.indexed.index.group_pair)
        return self.trials, (self.count_by_person(self.errors_under(policy, counted)) for policy in policies)

    def errors_under(self, policy: Floats, among: Bools, *, stricter: bool = True) -> Ints:
        """Lists the pairs, `among` those marked, that err under a threshold for each fold pair and group.

        A pair across groups takes the `stricter` of their thresholds, or else that of its first face's group.
        """
        # Only a pair that errs at the harshest of the thresholds needs its own looked up.
        used = policy[self.fold_pairs]
        harshest = used.max(initial=-np.inf) if self.genuine else used.min(initial=np.inf)
        maybe = np.flatnonzero(self._wrong(self.scores, np.array([harshest])) & among)
        group_pair, flat = self.indexed.index.group_pair.take(maybe).astype(np.intp), policy.ravel()
        start = self.indexed.fold_pair.take(maybe).astype(np.intp) * policy.shape[1]
        threshold = flat.take(start + self.person_index.group_pairs[:, 0].take(group_pair))
        if stricter:
            threshold = np.maximum(
                threshold, flat.take(start + self.person_index.group_pairs[:, 1].take(group_pair))
            )
        return maybe.compress(self._wrong(self.scores.take(maybe), threshold))

    def worst(self, group_pairs: Bools, count: int) -> tuple[Pairs, Floats]:
        rows = np.flatnonzero(group_pairs.take(self.indexed.index.group_pair) & (self.scores > -np.inf))
        rightness = self.scores[rows] if self.genuine else -self.scores[rows]
        # Sort only those that can be among the worst, with any that tie.
        if len(rows) > count:
            close = rightness <= np.partition(rightness, count)[count]
            rows, rightness = rows[close], rightness[close]
        rows = rows[np.argsort(rightness, kind="stable")[:count]]
        return self.indexed.pairs.take(self.indexed.chosen[rows]), self.scores[rows]

    @property
    def genuine(self) -> bool:
        return self.indexed.genuine

    def _wrong(self, scores: Floats, thresholds: Floats) -> Bools:
        """Marks the errors. NaN fails both comparisons, and so is never one."""
        return scores < thresholds if self.genuine else scores >= thresholds
