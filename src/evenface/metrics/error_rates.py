"""A system's two kinds of error, read at any threshold with their limits."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evenface.core.arrays import Floats
from evenface.metrics.error_kind import ErrorKind, membership
from evenface.scoring.pair_list import Trials
from evenface.stats.clustered import ClusteredRates, Subsets
from evenface.stats.intervals import (
    LEVELS,
    TWO_SIDED,
    Dependence,
    Design,
    Intervals,
    allowing_for_missed_people,
    clustered_intervals,
    ratio,
)
from evenface.stats.mover import log_odds, widen_for_threshold
from evenface.stats.person_counts import PersonCounts


@dataclass(frozen=True, eq=False)
class Errors:
    """One kind of error at one threshold.

    `fixed` takes the threshold as given. `intervals` adds the doubt in a fitted threshold. `relative` adds
    only the part of that doubt which moves groups against each other, and so serves disparities.
    """

    subsets: Subsets
    fixed: ClusteredRates
    intervals: Intervals
    relative: Intervals


@dataclass(frozen=True, eq=False)
class Point:
    """`threshold_influence` is by person, and `bounded` says that a fitted threshold has an upper limit."""

    target: float | None
    threshold: float
    false_matches: PersonCounts
    fmr: Errors
    fnmr: Errors
    rejection: Errors
    threshold_influence: Floats
    bounded: bool

    def by_group(self) -> tuple[Intervals, Intervals]:
        """The groups' FMRs and FNMRs, as disparities need them."""
        return self.fmr.relative.take(slice(1, None)), self.fnmr.relative.take(slice(1, None))


class ErrorRates:
    def __init__(self, trials: Trials, impostors: str, *, ungrouped: bool = False) -> None:
        """`ungrouped` counts genuine pairs of no group overall, as `--impostors all` always does."""
        self.trials, self.groups = trials, trials.groups
        every, count, both = impostors == "all", len(trials.groups), trials.all_pairs and not trials.roles
        kind = partial(ErrorKind, cautious=trials.cautious)
        group_pairs = trials.impostors.person_index.group_pairs
        member = membership(group_pairs, count, across=every, ungrouped=every, both=both)
        self.impostors = kind(trials.impostors, member, genuine=False)
        group_pairs = trials.genuine.person_index.group_pairs
        member = membership(group_pairs, count, across=True, ungrouped=every or ungrouped, both=both)
        self.genuine = kind(trials.genuine, member, genuine=True)
        rejected = trials.genuine.rejecting_unscored()
        self._rejected = self.genuine if rejected is trials.genuine else kind(rejected, member, genuine=True)

    def read(self, threshold: float, false_matches: PersonCounts, target: float | None) -> Point:
        """`target` says that the threshold was fitted, and to what."""
        matched = self.impostors.measure(false_matches, LEVELS)
        subsets = self.impostors.estimator.subsets
        influence = np.bincount(
            subsets.person, matched.influence * (subsets.subset == 0), len(subsets.person_index.person_group)
        )
        threshold_range = None if target is None else self._threshold_range(threshold, matched, target)

        def errors(kind: ErrorKind, measured: ClusteredRates) -> Errors:
            found = (
                Errors(kind.estimator.subsets, measured, measured.intervals, measured.intervals)
                if threshold_range is None
                else _widened(kind, measured, threshold, threshold_range, influence.astype(np.float64))
            )
            return _correlated(kind, found) if kind.people_in_several_groups else found

        missed = self.genuine.at(threshold, LEVELS)
        fnmr = errors(self.genuine, missed)
        rejected = missed if self._rejected is self.genuine else self._rejected.at(threshold, LEVELS)
        estimator = self._rejected.estimator
        cautious = allowing_for_missed_people(rejected.intervals, estimator.design, estimator.people)
        rejection = errors(self._rejected, replace(rejected, intervals=cautious))
        if not self._rejected.unscored.any():  # nothing suggests that it happens, or more in one group
            rejection = replace(rejection, relative=fnmr.relative)
        fnmr = rejection if self.trials.rejecting else fnmr
        bounded = threshold_range is None or not threshold_range.unbounded[LEVELS < 2].any()
        threshold_influence = influence.astype(np.float64) * (threshold_range is not None)
        return Point(
            target,
            threshold,
            false_matches,
            errors(self.impostors, matched),
            fnmr,
            rejection,
            threshold_influence,
            bounded,
        )

    def _threshold_range(self, threshold: float, matched: ClusteredRates, target: float) -> "_ThresholdRange":
        """Where the threshold for this target could lie, had other people been drawn."""
        kind, twice = self.impostors, [0, 0]
        total = kind.trials[0]
        limits = clustered_intervals(
            np.array([target * total, 0]),
            Design(*(part[twice] for part in kind.estimator.design)),
            matched.effect[twice],
            Dependence(*(part[twice] for part in kind.dependence)),
            LEVELS,
        )
        sorted_scores = kind.subset_scores[0]
        loosest = np.maximum(sorted_scores.last_exceeding(limits.high[0] * total), np.finfo(float).min)
        strictest = np.nextafter(
            sorted_scores.last_exceeding(np.maximum(limits.low[0] * total - 0.5, 0)), np.inf
        )
        return _ThresholdRange(
            np.minimum(loosest, threshold), np.maximum(strictest, threshold), limits.high[1] > target
        )


@dataclass(frozen=True, eq=False)
class _ThresholdRange:
    """By level. It is `unbounded` where even no false match at all would not show the target."""

    loosest: Floats
    strictest: Floats
    unbounded: np.ndarray


def _correlated(kind: ErrorKind, errors: Errors) -> Errors:
    """Only the people's own part of each doubt is shared between groups."""
    (low, high), (outer_low, outer_high) = (
        each.at(TWO_SIDED) for each in (errors.fixed.intervals, errors.relative)
    )
    own = ratio(high - low, outer_high - outer_low, 1.0)
    correlation = kind.correlation(errors.fixed) * own * own[:, None]
    np.fill_diagonal(correlation, 1)
    return replace(errors, relative=replace(errors.relative, correlation=correlation))


def _widened(
    kind: ErrorKind,
    measured: ClusteredRates,
    threshold: float,
    threshold_range: _ThresholdRange,
    influence: Floats,
) -> Errors:
    subsets, trials = kind.estimator.subsets, kind.trials[:, None]
    here, loose, strict = (
        log_odds(np.minimum(kind.errors_at(at), trials), trials)
        for at in (np.array([threshold]), threshold_range.loosest, threshold_range.strictest)
    )
    down, up = (here - loose, strict - here) if kind.genuine else (here - strict, loose - here)
    centre = log_odds(measured.errors, measured.trials)
    # People who raise the overall FMR push the threshold up: that raises every FNMR and lowers every FMR.
    correlation = subsets.sum_rows(measured.influence * influence[subsets.person]) * (
        1 if kind.genuine else -1
    )
    if not subsets.person_index.named:
        correlation = -np.sqrt(ratio(measured.errors, measured.errors[0], 0.0)) * (not kind.genuine)
    intervals = widen_for_threshold(measured.intervals, centre, down, up, correlation)
    if kind.genuine:
        intervals = replace(intervals, high=np.where(threshold_range.unbounded, 1.0, intervals.high))
    else:  # the overall FMR is what was fitted: its only doubt is that at the printed threshold
        same = (kind.trials == kind.trials[0])[:, None]
        low, high = (
            np.where(same, measured.intervals.low, intervals.low),
            np.where(same, measured.intervals.high, intervals.high),
        )
        intervals = replace(intervals, low=low, high=high)
    against = np.maximum(np.abs(down - down[0]), np.abs(up - up[0]))
    relative = widen_for_threshold(measured.intervals, centre, against, against, np.zeros(len(subsets)))
    return Errors(subsets, measured, intervals, relative)
