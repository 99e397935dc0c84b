"""A trial's scores through the audit's measuring core, at thresholds that were set on other folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenface.comparison.flips import count_flips
from evenface.comparison.gini import gini_change
from evenface.comparison.margins import margins
from evenface.comparison.pairs import Protocol
from evenface.measure.accuracy import TOO_FEW, accuracy_over_folds
from evenface.measure.differences import group_correlation, point_difference
from evenface.measure.gauge import Gauge, Point
from evenface.measure.listing import Listing
from evenface.measure.matrix import FmrMatrix
from evenface.measure.plan import Plan, Units
from evenface.measure.point import complement
from evenface.measure.policies import held_out_policies
from evenface.measure.system import operating_point
from evenface.model.arrays import Bools, Floats
from evenface.model.audit import OperatingPoint, PointDifference
from evenface.model.compare import Change, Performance, Target
from evenface.model.data import Pairs
from evenface.model.estimates import Estimate
from evenface.numerics.limits import TWO_SIDED
from evenface.numerics.rates import estimates


@dataclass(frozen=True, eq=False)
class Gauged:
    """One method at one target, on one set of pairs."""

    margins: Floats
    point: Point
    shown: OperatingPoint


class Bench:
    """Measures any method's scores on the pairs that are `chosen`."""

    def __init__(self, pairs: Pairs, chosen: Bools, plan: Plan) -> None:
        self.pairs, self.chosen, self.plan = pairs.take(chosen), chosen, plan
        self.listing = Listing(self.pairs, plan.seed)

    def read(self, scores: Floats, target: float) -> Gauged:
        """Margins match from 0. Naming the target makes the limits allow for the threshold being fitted."""
        margin = margins(scores[self.chosen], self.pairs, target)
        gauge = Gauge(self.listing.trials(margin), self.plan.impostors)
        (false_matches,) = gauge.trials.impostors.tallies([0.0])
        point = gauge.read(0.0, false_matches, target)
        alone = replace(self.plan, targets=(target,))  # the verdict tests for a gap at one target only
        shown = operating_point(gauge, point, false_matches, FmrMatrix(gauge), alone, Units())
        return Gauged(margin, point, shown)

    def targets(self, scores: Floats, points: Sequence[OperatingPoint]) -> tuple[Target, ...]:
        """From the baseline's scores and operating points."""
        gauge = Gauge(self.listing.trials(scores[self.chosen]), self.plan.impostors)
        targets = []
        for target, point, policies in zip(
            self.plan.targets, points, held_out_policies(gauge, self.plan.targets, Units()), strict=True
        ):
            assert point.support is not None
            own = policies.get("per_group")
            box = _box([complement(rates.fnmr) for rates in own.groups.values()] if own else [])
            targets.append(Target(target, point.support, own, box))
        return tuple(targets)

    def accuracy(self, scores: Floats) -> Estimate:
        found = accuracy_over_folds(self.listing.trials(scores[self.chosen]), Units())
        return (
            Estimate(None, None, None, TOO_FEW)
            if found is None
            else estimates(found[0], TOO_FEW, TWO_SIDED)[0]
        )


@dataclass(frozen=True, eq=False)
class Measured:
    target: float
    within: Gauged
    anyone: Gauged


class Benches:
    """One for impostors of the same group, and one for any two people."""

    def __init__(self, protocol: Protocol, plan: Plan) -> None:
        self.within = Bench(protocol.pairs, protocol.within, plan)
        self.anyone = Bench(
            replace(protocol.pairs, group=None), protocol.anyone, replace(plan, impostors="all")
        )

    def measure(self, scores: Floats) -> list[Measured]:
        return [
            Measured(target, self.within.read(scores, target), self.anyone.read(scores, target))
            for target in self.within.plan.targets
        ]

    def performance(self, own: Measured, baseline: Measured) -> Performance:
        shown = own.within.shown
        figures = Performance(
            target_fmr=own.target,
            overall=shown.overall,
            groups=shown.groups,
            all_impostors=own.anyone.shown.overall,
            tpr_box=_box([rates.tpr for rates in shown.groups.values()]),
            disparity=shown.disparity,
            gaps=shown.gaps,
        )
        if own is baseline:
            return figures
        flips, by_group = count_flips(baseline.within.margins, own.within.margins, self.within.pairs)
        return replace(figures, change=self.change(own, baseline), flips=flips, group_flips=by_group)

    def change(self, own: Measured, baseline: Measured, z: float = TWO_SIDED) -> Change:
        def minus(ours: Gauged, theirs: Gauged) -> PointDifference:
            return point_difference(
                (ours.shown, ours.point), (theirs.shown, theirs.point), list(ours.shown.groups), z
            )

        within, after, before = minus(own.within, baseline.within), own.within.point, baseline.within.point
        correlation = group_correlation(after.fmr, before.fmr)
        return Change(
            fmr_gini=gini_change(
                after.by_group()[0], before.by_group()[0], correlation, z, self.within.plan.seed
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
