"""A method's scores as error rates, at thresholds that were set on other folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.comparison.flips import count_flips
from evenface.comparison.gini import gini_change
from evenface.comparison.pairs import ComparedPairs, too_few_impostors
from evenface.comparison.result import Change, Performance, Target
from evenface.core.arrays import Bools, Floats
from evenface.core.data import Pairs
from evenface.core.estimates import Estimate
from evenface.core.parallel import thread_map
from evenface.core.sorting import ascending
from evenface.metrics.accuracy import accuracy_over_folds
from evenface.metrics.criteria import Criteria, Units
from evenface.metrics.differences import group_correlation, point_difference
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.fmr_matrix import FmrMatrix
from evenface.metrics.operating_point import complement
from evenface.metrics.policies import held_out_policies
from evenface.metrics.results import OperatingPoint, PointDifference
from evenface.metrics.system import operating_point
from evenface.scoring.pair_list import PairList
from evenface.stats.folds import apart_from, fold_pair_of
from evenface.stats.intervals import TWO_SIDED
from evenface.stats.thresholds import SortedScores, threshold_for


def margins(scores: Floats, pairs: Pairs, targets: Sequence[float]) -> list[Floats]:
    """For each target: each score less its threshold on the folds that the pair has nobody from."""
    assert pairs.fold is not None
    folds = len(pairs.fold.names)
    fold_pair = fold_pair_of(pairs.fold.codes.reshape(len(pairs), -1), folds)
    order = ascending(scores)[: np.count_nonzero(~np.isnan(scores))]
    impostors, genuine = (
        SortedScores(scores[kind], fold_pair=fold_pair[kind])
        for kind in (order[~pairs.genuine[order]], order[pairs.genuine[order]])
    )
    thresholds = np.zeros((len(targets), folds * folds))
    for each in np.flatnonzero(np.bincount(fold_pair)).tolist():
        known, same = (kind.in_fold_pairs(apart_from(each, folds)) for kind in (impostors, genuine))
        if not known.total:
            raise too_few_impostors()
        thresholds[:, each] = [threshold_for(target, known, same) for target in targets]
    return [scores - row.take(fold_pair) for row in thresholds]


@dataclass(frozen=True, eq=False)
class HeldOutPoint:
    """One method at one target, on one set of pairs."""

    margins: Floats
    point: Point
    shown: OperatingPoint


class PairEvaluator:
    """Measures any method's scores on the pairs that are `chosen`."""

    def __init__(self, pairs: Pairs, chosen: Bools, criteria: Criteria) -> None:
        self.pairs, self.chosen, self.criteria = pairs.take(chosen), chosen, criteria
        self.pair_list = PairList(self.pairs, criteria.seed)

    def margins(self, scores: Floats) -> list[Floats]:
        return margins(scores[self.chosen], self.pairs, self.criteria.targets)

    def read(self, margin: Floats, target: float) -> HeldOutPoint:
        """Margins match from 0. Naming the target makes the limits allow for the threshold being fitted."""
        error_rates = ErrorRates(self.pair_list.trials(margin), self.criteria.impostors)
        (false_matches,) = error_rates.trials.impostors.count_errors([0.0])
        point = error_rates.read(0.0, false_matches, target)
        alone = replace(self.criteria, targets=(target,))  # the verdict tests for a gap at one target only
        shown = operating_point(error_rates, point, FmrMatrix(error_rates), alone, Units())
        return HeldOutPoint(margin, point, shown)

    def targets(self, scores: Floats, points: Sequence[OperatingPoint]) -> tuple[Target, ...]:
        """From the baseline's scores and operating points."""
        error_rates = ErrorRates(self.pair_list.trials(scores[self.chosen]), self.criteria.impostors)
        targets = []
        for target, point, policies in zip(
            self.criteria.targets,
            points,
            held_out_policies(error_rates, self.criteria.targets, Units()),
            strict=True,
        ):
            assert point.support is not None
            own = policies.get("per_group")
            box = _box([complement(rates.fnmr) for rates in own.groups.values()] if own else [])
            targets.append(Target(target, point.support, own, box))
        return tuple(targets)

    def accuracy(self, scores: Floats) -> Estimate:
        found = accuracy_over_folds(self.pair_list.trials(scores[self.chosen]), Units())
        return found.figures(TWO_SIDED, self.criteria.seed)["accuracy"]


@dataclass(frozen=True, eq=False)
class MethodAtTarget:
    target: float
    within: HeldOutPoint
    anyone: HeldOutPoint


class Evaluators:
    """One for impostors of the same group, and one for any two people."""

    def __init__(self, protocol: ComparedPairs, criteria: Criteria) -> None:
        self.within = PairEvaluator(protocol.pairs, protocol.within, criteria)
        self.anyone = PairEvaluator(
            replace(protocol.pairs, group=None), protocol.anyone, replace(criteria, impostors="all")
        )

    def measure(self, scores: Floats) -> list[MethodAtTarget]:
        both, targets = (self.within, self.anyone), self.within.criteria.targets
        by_target = zip(*thread_map(lambda each: each.margins(scores), both), targets, strict=True)

        def read(margins: tuple[Floats, Floats, float]) -> MethodAtTarget:
            within, anyone, target = margins
            return MethodAtTarget(target, self.within.read(within, target), self.anyone.read(anyone, target))

        return thread_map(read, by_target)

    def performance(self, own: MethodAtTarget, baseline: MethodAtTarget) -> Performance:
        shown = own.within.shown
        figures = Performance(
            target_fmr=own.target,
            overall=shown.overall,
            groups=shown.groups,
            all_impostors=own.anyone.shown.overall,
            tpr_box=_box([rates.tpr for rates in shown.groups.values()]),
            disparity=shown.disparity,
            gaps=shown.gaps,
            group_mean_fnmr=shown.group_mean["fnmr"],
        )
        if own is baseline:
            return figures
        flips, by_group = count_flips(baseline.within.margins, own.within.margins, self.within.pairs)
        return replace(figures, change=self.change(own, baseline), flips=flips, group_flips=by_group)

    def change(self, own: MethodAtTarget, baseline: MethodAtTarget, z: float = TWO_SIDED) -> Change:
        def minus(ours: HeldOutPoint, theirs: HeldOutPoint) -> PointDifference:
            return point_difference(
                (ours.shown, ours.point), (theirs.shown, theirs.point), list(ours.shown.groups), z
            )

        within, after, before = minus(own.within, baseline.within), own.within.point, baseline.within.point
        correlation = group_correlation(after.fmr, before.fmr)
        return Change(
            fmr_gini=gini_change(
                after.by_group()[0], before.by_group()[0], correlation, z, self.within.criteria.seed
            ),
            fmr_max_min=within.disparity["fmr_max_min"],
            fnmr_max_min=within.disparity["fnmr_max_min"],
            fnmr=within.overall.fnmr,
            fnmr_all=minus(own.anyone, baseline.anyone).overall.fnmr,
            group_fmr={name: each.fmr for name, each in within.groups.items()},
            group_fnmr={name: each.fnmr for name, each in within.groups.items()},
        )


def _box(rates: Sequence[Estimate]) -> tuple[float, ...]:
    known = [rate.value for rate in rates if rate.value is not None]
    return tuple(np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist()) if known else ()
