"""Every impostor pair of some embeddings, counted exactly and never held.

A pilot sample brackets each threshold. One pass then keeps the scores inside each bracket, which gives the
thresholds exactly, and lists the highest-scoring pairs. What that tail cannot answer takes a second pass.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from operator import call

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.data import Pairs
from evenface.core.parallel import thread_map_if
from evenface.scoring.all_pairs import across
from evenface.scoring.all_pairs.blocks import by_stratum
from evenface.scoring.all_pairs.layout import Layout
from evenface.scoring.all_pairs.packed import (
    PackedCountPass,
    PackedCountTotals,
    PackedThresholdPass,
    PackedThresholdTotals,
    packed_jobs,
)
from evenface.scoring.all_pairs.passes import (
    CountPass,
    CountTotals,
    ScoreWindow,
    ThresholdPass,
    ThresholdTotals,
    Work,
)
from evenface.scoring.all_pairs.pilot import Drawn, PilotSample
from evenface.scoring.all_pairs.runner import PassRunner
from evenface.scoring.all_pairs.tiles import Job
from evenface.scoring.all_pairs.window import WindowHistogram
from evenface.scoring.explicit import ExplicitScores, IndexedPairs
from evenface.scoring.impostors import SampleAcross, Stratified, ThresholdQuery
from evenface.scoring.pairs import pairs_of
from evenface.scoring.similarity import Scorer
from evenface.stats.folds import fold_pair_of
from evenface.stats.intervals import ratio
from evenface.stats.person_counts import PairIndex, PersonCounts
from evenface.stats.thresholds import SortedByGroupPair, SortedScores

# A window reaches this many standard errors of the pilot to either side, so it seldom misses. If it does, the
# next is eight times as wide.
_SPREAD = 4.0
# The tail reaches the loosest of these FMRs that is cheap to list. Neither it nor the pilot depends on the
# thresholds asked for, so an interval does not depend on which others came with it.
_TAIL_RATES = (0.3, *(10.0**-power for power in range(1, 10)))


@dataclass(frozen=True)
class Budget:
    """The most pairs that are held for each purpose, which bounds memory.

    No count depends on them, but for the last two, which say when the FMR matrix is measured on a sample.
    """

    tail: int = 250_000  # listed in any case, and shared equally among the group pairs
    longest_tail: int = 7_000_000  # listed if that reaches one of `_TAIL_RATES`
    histogram: int = 9_000_000  # distinct scores in a window over all the pairs
    pilot: int = 8_000_000
    bulk: int = 300_000  # the pilot's scores that are kept, to stand for those below the tail
    across: int = 250_000_000  # pairs across large groups that are counted whole at loose thresholds
    large_group: int = 2_500  # faces


class AllPairs:
    """All impostor pairs of some faces. `Impostors` describes its public methods."""

    def __init__(
        self,
        scorer: Scorer,
        layout: Layout,
        counting: Bools,
        pass_runner: PassRunner,
        seed: int,
        budget: Budget,
    ) -> None:
        """Counts the pairs, and scores none yet. `counting` marks the group pairs that set thresholds."""
        self._scorer, self._layout, self._pass_runner = scorer, layout, pass_runner
        self._seed, self._budget = seed, budget
        self.person_index, self.trials = layout.person_index, layout.trials(layout.found)
        scored = self.person_index.by_group_pair(self.trials.counts)
        self.unscored = np.zeros(len(scored))
        if not layout.found.all():
            every = layout.trials(np.ones_like(layout.found))
            self.unscored = self.person_index.by_group_pair(every.counts) - scored
        self._totals = scored * counting  # the scored pairs that set thresholds, by group pair
        self._counted = layout.found  # the faces whose pairs are trials
        self._rejected = np.zeros(len(scored))  # the unscored pairs that are trials, by group pair
        self.floors: Floats = np.full(len(scored), np.inf)
        # Only the pairs inside a fold are judged, and fold f with itself is number f × (folds + 1).
        self.fold_pairs = np.unique(layout.fold) * (layout.folds + 1)

    def rejecting_unscored(self) -> "AllPairs":
        rejecting = copy(self)
        rejecting._counted, rejecting._rejected = np.ones_like(self._counted), self.unscored
        rejecting.trials = self._layout.trials(rejecting._counted)
        if hasattr(self, "_tail"):
            rejecting._list_tail(self._tail.indexed, self._tail.scores)
        return rejecting

    def scores_around(self, queries: Sequence[ThresholdQuery]) -> list[SortedScores]:
        """Makes passes until each query has exact scores about its answer. The first also lists the tail."""
        pilot = PilotSample(self._scorer, self._layout, self._totals, self._pilot_size(), self._seed)

        def bracket(query: ThresholdQuery, spread: float) -> tuple[float, float]:
            return pilot.bracket(query, spread, round(self._rejected[query.group_pairs].sum()))

        pilot.sort_for(queries)
        ranges = {index: bracket(query, _SPREAD) for index, query in enumerate(queries)}
        floors, capacity = self._plan_tail(pilot)
        pilot.forget_sorted()
        answers: dict[int, SortedScores] = {}
        spread, is_first = _SPREAD, True
        while is_first or ranges:
            windows = [self._window(queries[index].group_pairs, *ends) for index, ends in ranges.items()]
            totals = self._threshold_pass(
                ThresholdPass(self._pass_runner.tiling, tuple(windows), floors, capacity)
            )
            if is_first:
                self._keep_tail(totals, pilot)
                is_first = False
            floors, spread = np.full(len(floors), np.inf), spread * 8
            for index, window, histogram in zip(list(ranges), windows, totals.histograms, strict=True):
                sorted_scores = histogram.sorted_scores(
                    round((self._totals + self._rejected)[window.group_pairs].sum())
                )
                if not _holds_answer(queries[index], window, sorted_scores):  # the pilot misled us
                    ranges[index] = bracket(queries[index], spread)
                elif histogram.step:  # the window overflowed, and its scores were rounded
                    ranges[index] = _narrowed(queries[index], window, histogram, sorted_scores)
                else:
                    answers[index] = sorted_scores
                    del ranges[index]
        return [answers[index] for index in range(len(queries))]

    def sorted_scores(self, group_pairs: Bools) -> SortedScores:
        scored, rejected = self._sorted.of(group_pairs), round(self._rejected[group_pairs].sum())
        return replace(scored, below=rejected) if rejected else scored

    def known_errors(self, thresholds: Floats) -> PersonCounts:
        return self._tail.known_errors(thresholds)

    def sample_across(self) -> SampleAcross | None:
        layout = self._layout
        if layout.crowded or layout.faces.roles is not None:
            return None
        groups = across.large_groups(layout, self._budget.large_group)
        first, second = self.person_index.group_pairs.T
        group_pairs = groups[first] & groups[second] & (first != second) & (self._totals == 0)
        if self.person_index.by_group_pair(self.trials.counts)[group_pairs].sum() <= self._budget.across:
            return None
        counting = self._sorted.of(self._totals > 0)
        loose = float(counting.last_exceeding(across.LOOSE_FMR * counting.total))
        drawn = across.in_parts(layout, self._seed).trials_inside_folds(self._counted)
        trials = self.person_index.where(group_pairs, drawn, self.trials)
        return SampleAcross(groups, group_pairs, trials, loose)

    def count_errors(
        self, thresholds: Sequence[float], sample: SampleAcross | None = None
    ) -> Iterable[PersonCounts]:
        """Counts errors from the tail where it reaches the threshold, and by a pass elsewhere."""
        at = np.repeat(np.array(thresholds, np.float64)[:, None], len(self.floors), axis=1)
        listed = at >= self.floors
        sampled = np.zeros_like(listed) if sample is None else (at <= sample.up_to) & sample.group_pairs
        whole = np.where(listed | sampled, np.inf, at)[:, None]
        swept = self._count("Counting errors", self._layout, whole, self.trials)
        errors = [
            self.known_errors(each) + rest
            for each, rest in zip(np.where(listed, at, np.inf), swept, strict=True)
        ]
        if sample is None:
            return errors
        parts = across.in_parts(self._layout, self._seed)
        by_part = np.repeat(np.where(sampled, at, np.inf)[:, None], parts.folds, axis=1)
        drawn = self._count("Sampling pairs across groups", parts, by_part, sample.trials, by_fold=True)
        return [each + rest for each, rest in zip(errors, drawn, strict=True)]

    def by_stratum(self, group_pairs: Bools, thresholds: Sequence[float]) -> Stratified:
        whole = self._layout
        blocks = by_stratum(whole.blocks, whole.faces, group_pairs)
        layout = Layout(whole.faces, whole.found, whole.fold, whole.folds, blocks)
        trials = layout.trials(self._counted)
        at = np.repeat(np.array(thresholds, np.float64)[:, None, None], len(blocks.pairs), axis=2)
        errors = self._count("Counting errors by stratum", layout, at, trials)
        return Stratified(layout.person_index, trials, list(errors))

    def held_out(self, policies: Floats, group_pairs: Bools) -> tuple[PersonCounts, Iterable[PersonCounts]]:
        """Counts as `count_errors` does, but judges only the pairs inside a fold."""
        layout, tail = self._layout, self._tail
        trials = layout.trials_inside_folds(self._counted)
        by_group_pair = policies[:, :: layout.folds + 1][..., self.person_index.group_pairs].max(axis=-1)
        listed = (by_group_pair[:, np.unique(layout.fold)] >= self.floors).all(axis=1)
        swept = self._count(
            "Judging held-out thresholds",
            layout,
            np.where((listed | ~group_pairs)[:, None], np.inf, by_group_pair),
            trials,
            by_fold=True,
        )
        inside = tail.indexed.fold_pair % (layout.folds + 1) == 0
        return trials, (
            tail.count_by_person(tail.errors_under(policy, inside & known[tail.indexed.index.group_pair]))
            + rest
            for policy, known, rest in zip(policies, listed, swept, strict=True)
        )

    def worst(self, group_pairs: Bools, count: int) -> tuple[Pairs, Floats]:
        pairs, scores = self._tail.worst(group_pairs, count)
        assert pairs.face_rows is not None
        return pairs_of(self._layout.faces, pairs.face_rows), scores

    def _pilot_size(self) -> int:
        """Balances the cost of the sample against that of the windows, which narrow as it grows.

        The sample costs in proportion to its size n, and the pairs in the windows to total / √n. The sum is
        least where n goes as total^(2/3). The constants only tune the speed.
        """
        doubt = 0.15 + sum(np.sqrt(rate * (1 - rate)) for rate in _TAIL_RATES[:5])
        return min(
            max(int((16 * doubt * self._totals.sum()) ** (2 / 3)), self._budget.bulk), self._budget.pilot
        )

    def _plan_tail(self, pilot: PilotSample) -> tuple[Floats, Floats]:
        """Chooses each group pair's floor, and its capacity: the most pairs that its tail may hold.

        Each group pair lists its share of the budget. Its floor is lower still if that reaches the threshold
        of one of `_TAIL_RATES` cheaply.
        """
        budget, totals = self._budget, self._totals
        # A tail is cheap if it is one pair in 500 or fewer, or only a few times the usual budget.
        affordable = min(max(totals.sum() / 500, 4 * budget.tail), budget.longest_tail)
        pooled = pilot.sorted_scores(totals > 0)[0]
        lows = (pilot.bracket(ThresholdQuery(totals > 0, rate, pooled), _SPREAD)[0] for rate in _TAIL_RATES)
        lowest = min(
            (low for low in lows if pooled.at_least(pilot.just_below(low)) <= affordable),
            default=np.inf,
        )
        floors, capacity = np.full(len(totals), np.inf), np.zeros(len(totals))
        share = budget.tail / (int(np.count_nonzero(totals)) if totals.sum() > budget.tail else 1)
        # A tail that overflows is lost, so its capacity is over half as much again as the pilot expects.
        if self._layout.crowded:  # each has few pairs in the pilot, so its capacity allows for many more
            floors = np.where(totals <= share, -np.inf, np.minimum(lowest, pilot.floors(share)))
            capacity = 1.5 * pilot.at_least(floors) + 2 * share + 20 * pilot.weights
            return np.where(totals > 0, floors, np.inf), capacity
        for group_pair in np.flatnonzero(totals):
            alone = np.arange(len(totals)) == group_pair
            floors[group_pair] = (
                -np.inf if totals[group_pair] <= share else min(lowest, pilot.floor(alone, share))
            )
            capacity[group_pair] = (
                1.5 * pilot.sorted_scores(alone)[0].at_least(floors[group_pair]) + 2 * share
            )
        return floors, capacity

    def _window(self, group_pairs: Bools, low: float, high: float) -> ScoreWindow:
        """Makes a window, with a part of the budget that goes by its share of the pairs."""
        share = self._totals[group_pairs].sum() / self._totals.sum()
        return ScoreWindow(group_pairs, low, high, max(int(self._budget.histogram * max(share, 0.01)), 64))

    def _threshold_pass(self, threshold_pass: ThresholdPass) -> ThresholdTotals:
        """Runs a pass over the group pairs that have a window or a floor."""
        group_pairs = np.logical_or.reduce(
            [threshold_pass.floors < np.inf, *(window.group_pairs for window in threshold_pass.windows)]
        )
        work: Work = threshold_pass
        totals = ThresholdTotals(threshold_pass)
        if self._layout.crowded:
            work, totals = PackedThresholdPass.of(threshold_pass), PackedThresholdTotals(threshold_pass)
        self._pass_runner.run(
            "Scoring all pairs", self._scorer, work, self._jobs(self._layout, group_pairs), totals
        )
        return totals

    def _jobs(self, layout: Layout, group_pairs: Bools, by_fold: bool = False) -> Callable[[], Iterable[Job]]:
        """Gives a function that lists the jobs, since the runner goes through them more than once."""
        if layout.crowded:
            return partial(packed_jobs, layout, group_pairs, self._pass_runner.tiling.size, by_fold=by_fold)
        return partial(layout.jobs, group_pairs, self._pass_runner.job_size, by_fold=by_fold)

    def _keep_tail(self, totals: ThresholdTotals, pilot: PilotSample) -> None:
        """Keeps the tail as listed pairs, and as sorted scores with the bulk standing for all below it."""
        layout, (rows, scores, group_pair) = self._layout, totals.tail()
        fold_pair = fold_pair_of(layout.fold.astype(np.int16)[rows], layout.folds)

        def list_pairs() -> None:
            entry = np.stack([layout.entry(group_pair, side, rows[:, side]) for side in (0, 1)], axis=1)
            pairs = Pairs(np.zeros(len(rows), bool), face_rows=rows)
            index = PairIndex(self.person_index, entry)
            self._list_tail(
                IndexedPairs(pairs, np.arange(len(rows), dtype=np.int32), False, index, fold_pair), scores
            )

        # The scored pairs below the tail. A group pair with none is exact at every threshold.
        rest = (
            self.person_index.by_group_pair(self.trials.counts)
            - self._rejected
            - np.bincount(group_pair, minlength=len(self._totals))
        )
        self.floors = np.where(rest == 0, -np.inf, totals.floors)
        # The pilot left out the group pairs that set no thresholds, so they get a small sample of their own.
        uncounted = rest * (self._totals == 0)
        others = PilotSample(self._scorer, layout, uncounted, self._budget.bulk // 4, self._seed)
        bulk = self._bulk(rest, pilot, others)
        weights = rest / np.maximum(np.bincount(bulk.group_pair, minlength=len(rest)), 1)
        weights = np.append(np.ones(len(scores)), weights[bulk.group_pair])
        both = Drawn(scores, group_pair, fold_pair).joined(bulk)

        def sort() -> None:
            self._sorted = SortedByGroupPair(*both, weights)

        thread_map_if(len(scores) > self._budget.tail, call, (list_pairs, sort))

    def _bulk(self, rest: Floats, *pilots: PilotSample) -> Drawn:
        """Picks the scores that stand for each group pair's `rest`: one low score, if none was drawn."""
        parts, bare = [pilot.below(self.floors, self._budget.bulk) for pilot in pilots], rest > 0
        for part in parts:
            bare[part.group_pair] = False
        low = np.minimum(self.floors[bare], 0)
        low = self._scorer.from_screen(self._scorer.screen_range(low, low)[0])
        bulk = Drawn(low, np.flatnonzero(bare).astype(np.int32), np.zeros(len(low), np.int16)).joined(*parts)
        return bulk.take(np.argsort(bulk.group_pair, kind="stable"))

    def _list_tail(self, indexed: IndexedPairs, scores: Floats) -> None:
        """Sets the tail's pairs, with the trials of their dyads, most of which are below it."""
        dyad_trials = self._layout.dyad_trials(self._counted, *indexed.index.dyad_entries)
        self._tail = ExplicitScores(indexed, scores, dyad_trials)

    def _count(
        self, what: str, layout: Layout, thresholds: Floats, trials: PersonCounts, *, by_fold: bool = False
    ) -> Iterable[PersonCounts]:
        """Counts errors in a pass, at thresholds by policy, fold and group pair. Infinity is skipped.

        A pass does not say which two people made an error. The errors are taken as spread evenly over the
        dyads, which can only widen an interval.
        """
        counted = (PackedCountTotals if layout.crowded else CountTotals)(layout, len(thresholds))
        group_pairs = thresholds.min(axis=(0, 1), initial=np.inf) < np.inf
        if group_pairs.any():
            work: Work = CountPass(self._pass_runner.tiling, thresholds)
            if layout.crowded:
                work = PackedCountPass.of(thresholds)
            self._pass_runner.run(what, self._scorer, work, self._jobs(layout, group_pairs, by_fold), counted)
        total = layout.person_index.by_group_pair(trials.counts)
        for errors in counted.errors:
            # Σe² and Σen as they would be if each dyad's errors were binomial at this rate.
            rate = ratio(layout.person_index.by_group_pair(errors), total, 0.0)
            yield PersonCounts(
                errors, rate**2 * trials.squares + total * rate * (1 - rate), rate * trials.squares
            )


def _holds_answer(query: ThresholdQuery, window: ScoreWindow, histogram: SortedScores) -> bool:
    """Says whether the query's answer is in the window: its low end is too loose, and its top is not."""
    if (
        window.low > -np.inf
        and query.holds(histogram, np.array([min(window.low, histogram.scores.min(initial=np.inf))]))[0]
    ):
        return False
    return window.high == np.inf or bool(query.holds(histogram, histogram.scores[-1:]).any())


def _narrowed(
    query: ThresholdQuery, window: ScoreWindow, histogram: WindowHistogram, sorted_scores: SortedScores
) -> tuple[float, float]:
    """Gives the range from the last rounded score that is too loose, to the end of the first that is not."""
    first = int(np.count_nonzero(~query.holds(sorted_scores, sorted_scores.scores)))
    low = sorted_scores.scores[first - 1] if first else window.low
    high = sorted_scores.scores[first] + histogram.step if first < len(sorted_scores.scores) else window.high
    return max(float(low), window.low), min(float(high), window.high)
