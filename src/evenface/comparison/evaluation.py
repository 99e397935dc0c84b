"""Turns a method's scores into error rates, at thresholds that were set on other folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.comparison.flips import count_flips
from evenface.comparison.gini import gini_change
from evenface.comparison.pairs import ComparedPairs, too_few_impostors
from evenface.comparison.refusals import refusal_changes
from evenface.comparison.result import Change, DetCurve, Performance, Target
from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import Pairs
from evenface.core.estimates import Estimate
from evenface.core.parallel import thread_map
from evenface.core.sorting import ascending
from evenface.metrics.accuracy import accuracy_over_folds
from evenface.metrics.conventions import Units
from evenface.metrics.differences import group_correlation, point_difference
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.fmr_matrix import FmrMatrix
from evenface.metrics.operating_point import complement
from evenface.metrics.policies import held_out_policies
from evenface.metrics.results import OperatingPoint, PointDifference
from evenface.metrics.system import gap_significance, operating_point
from evenface.options.auditing import Impostors
from evenface.scoring.pair_list import PairList
from evenface.stats.folds import apart_from, fold_pair_of
from evenface.stats.intervals import TWO_SIDED
from evenface.stats.thresholds import SortedScores, threshold_for

_DET_STEPS = 32  # thresholds on a DET curve: about five for each tenfold step in FMR


@dataclass(frozen=True, eq=False)
class Margins:
    """Holds the scores and a threshold for each fold pair. All targets share the scores, to save memory."""

    scores: Floats
    fold_pair: Ints
    thresholds: Floats

    def array(self) -> Floats:
        """Gives each score less its threshold, so that it matches from 0."""
        return self.scores - self.thresholds.take(self.fold_pair)


def margins(scores: Floats, pairs: Pairs, targets: Sequence[float]) -> list[Margins]:
    """Sets each pair's threshold for each target, on the folds that the pair has nobody from."""
    assert pairs.fold is not None
    folds = len(pairs.fold.names)
    fold_pair = fold_pair_of(pairs.fold.codes.reshape(len(pairs), -1), folds)
    order = ascending(scores)[: np.count_nonzero(~np.isnan(scores))]  # NaN sorts last
    impostors, genuine = (
        SortedScores(scores[kind], fold_pair=fold_pair[kind])
        for kind in (order[~pairs.genuine[order]], order[pairs.genuine[order]])
    )
    thresholds = np.zeros((len(targets), folds * folds))
    for each in np.flatnonzero(np.bincount(fold_pair)).tolist():
        elsewhere = apart_from(each, folds)
        other_impostors, other_genuine = impostors.in_fold_pairs(elsewhere), genuine.in_fold_pairs(elsewhere)
        if not other_impostors.total:
            raise too_few_impostors()
        thresholds[:, each] = [threshold_for(target, other_impostors, other_genuine) for target in targets]
    return [Margins(scores, fold_pair, row) for row in thresholds]


@dataclass(frozen=True, eq=False)
class HeldOutPoint:
    """Holds one method at one target, on one set of pairs: as it was counted, and as an audit shows it."""

    margins: Margins
    point: Point
    shown: OperatingPoint


@dataclass(frozen=True, eq=False)
class MethodAtTarget:
    """Holds one method at one target, with impostors of the same group and with any two people."""

    target: float
    within: HeldOutPoint
    anyone: HeldOutPoint


class PairEvaluator:
    """Measures any method's scores on the pairs that are `chosen`."""

    def __init__(self, pairs: Pairs, chosen: Bools, impostors: Impostors, seed: int) -> None:
        self.pairs, self.chosen = pairs.take(chosen), chosen
        self.pair_list = PairList(self.pairs, seed)
        self._impostors, self._seed = impostors, seed

    def margins(self, scores: Floats, targets: Sequence[float]) -> list[Margins]:
        """Gives the chosen pairs' margins at each target, from the scores of all pairs."""
        return margins(scores[self.chosen], self.pairs, targets)

    def read(self, margin: Margins, target: float) -> HeldOutPoint:
        """Measures the error rates of margins, which match from 0."""
        error_rates = ErrorRates(self.pair_list.trials(margin.array()), self._impostors)
        (false_matches,) = error_rates.trials.impostors.count_errors([0.0])
        # Naming the target makes the limits allow for the threshold having been fitted.
        point = error_rates.read(0.0, false_matches, target)
        significance = gap_significance(points=1)  # the verdict tests for a gap at one target only
        shown = operating_point(error_rates, point, FmrMatrix(error_rates), Units(), significance, self._seed)
        return HeldOutPoint(margin, point, shown)

    def det_curves(self, margin: Margins) -> tuple[DetCurve, dict[str, DetCurve]]:
        """Counts errors overall and by group, at 0 and at margins where false matches rise by even steps."""
        error_rates = ErrorRates(self.pair_list.trials(margin.array()), self._impostors)
        impostors, genuine = error_rates.impostors, error_rates.genuine
        overall = impostors.subset_scores[0]
        steps = overall.last_exceeding(np.geomspace(1, max(overall.total, 1), _DET_STEPS).round() - 1)
        grid = np.unique(np.append(steps[np.isfinite(steps)], 0.0))[::-1]
        matches, misses = (each.errors_at(grid).round().astype(int).tolist() for each in (impostors, genuine))
        whole, *groups = (
            DetCurve(
                round(impostors.trials[i]), round(genuine.trials[i]), tuple(matches[i]), tuple(misses[i])
            )
            for i in range(len(matches))
        )
        return whole, dict(zip(error_rates.groups, groups, strict=True))

    def targets(self, scores: Floats, baseline: Sequence[MethodAtTarget]) -> tuple[Target, ...]:
        """Describes each target, from the scores with no mitigation and what was measured of them."""
        error_rates = ErrorRates(self.pair_list.trials(scores[self.chosen]), self._impostors)
        by_target = held_out_policies(error_rates, [each.target for each in baseline], Units())
        targets = []
        for measured, policies in zip(baseline, by_target, strict=True):
            target, point = measured.target, measured.within.shown
            assert point.support is not None
            own = policies.get("per_group")
            box = _box([complement(rates.fnmr) for rates in own.groups.values()] if own else [])
            targets.append(Target(target, point.support, own, box))
        return tuple(targets)

    def accuracy(self, scores: Floats) -> Estimate:
        """Measures accuracy by LFW's protocol."""
        found = accuracy_over_folds(self.pair_list.trials(scores[self.chosen]), Units())
        return found.figures(TWO_SIDED, self._seed)["accuracy"]


class Evaluators:
    """Measures methods twice: on impostors of the same group, and on any two people."""

    def __init__(self, protocol: ComparedPairs, targets: Sequence[float], seed: int) -> None:
        self.within = PairEvaluator(protocol.pairs, protocol.within, "within", seed)
        self.anyone = PairEvaluator(replace(protocol.pairs, group=None), protocol.anyone, "all", seed)
        self._targets, self._seed = targets, seed

    def measure(self, scores: Floats) -> list[MethodAtTarget]:
        """Measures one method's scores at each target."""
        targets = self._targets
        within, anyone = thread_map(lambda each: each.margins(scores, targets), (self.within, self.anyone))

        def at_target(index: int) -> MethodAtTarget:
            target = targets[index]
            return MethodAtTarget(
                target, self.within.read(within[index], target), self.anyone.read(anyone[index], target)
            )

        return thread_map(at_target, range(len(targets)))

    def performance(self, method: MethodAtTarget, baseline: MethodAtTarget) -> Performance:
        """Gives a method's figures for the result, with its changes unless it is the baseline."""
        shown = method.within.shown
        figures = Performance(
            target_fmr=method.target,
            overall=shown.overall,
            groups=shown.groups,
            all_impostors=method.anyone.shown.overall,
            tpr_box=_box([rates.tpr for rates in shown.groups.values()]),
            disparity=shown.disparity,
            gaps=shown.gaps,
            group_mean_fnmr=shown.group_mean["fnmr"],
        )
        if method is baseline:
            return figures
        flips, by_group = count_flips(
            baseline.within.margins.array(), method.within.margins.array(), self.within.pairs
        )
        return replace(figures, change=self.change(method, baseline), flips=flips, group_flips=by_group)

    def change(self, method: MethodAtTarget, baseline: MethodAtTarget, z: float = TWO_SIDED) -> Change:
        """Measures a method minus the baseline, with paired limits at the normal quantile `z`."""
        within = _difference(method.within, baseline.within, z)
        after, before = method.within.point, baseline.within.point
        (fmr_after, fnmr_after), (fmr_before, fnmr_before) = after.by_group(), before.by_group()
        correlation = group_correlation(after.fmr, before.fmr)
        group_fnmr = {name: each.fnmr for name, each in within.groups.items()}
        worst_fnmr, fnmr_span = refusal_changes(fnmr_after, fnmr_before, list(group_fnmr.values()), z)
        return Change(
            fmr_gini=gini_change(fmr_after, fmr_before, correlation, z, self._seed),
            fmr_max_min=within.disparity["fmr_max_min"],
            fnmr_max_min=within.disparity["fnmr_max_min"],
            fnmr=within.overall.fnmr,
            fnmr_all=_difference(method.anyone, baseline.anyone, z).overall.fnmr,
            group_fmr={name: each.fmr for name, each in within.groups.items()},
            group_fnmr=group_fnmr,
            worst_fnmr=worst_fnmr,
            fnmr_span=fnmr_span,
        )


def _difference(after: HeldOutPoint, before: HeldOutPoint, z: float) -> PointDifference:
    groups = list(after.shown.groups)
    return point_difference((after.shown, after.point), (before.shown, before.point), groups, z)


def _box(rates: Sequence[Estimate]) -> tuple[float, ...]:
    """Gives the least, the quartiles and the most of the rates that were measured."""
    known = [rate.value for rate in rates if rate.value is not None]
    return tuple(np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist()) if known else ()
