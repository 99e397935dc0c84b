"""All that an audit says of one system, and of several on the same pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from evenface.measure import support
from evenface.measure.accuracy import TOO_FEW, accuracy_over_folds
from evenface.measure.counts import counts
from evenface.measure.crossings import find_crossings
from evenface.measure.curves import curves
from evenface.measure.differences import point_difference
from evenface.measure.disparity import disparities, gap
from evenface.measure.gate import Figures, Rule, check_rules
from evenface.measure.gauge import Gauge, Point
from evenface.measure.listing import Listing, Trials
from evenface.measure.matrix import FmrMatrix
from evenface.measure.plan import Plan, Units
from evenface.measure.point import group_mean, group_rates, scope_rates
from evenface.measure.policies import held_out_policies
from evenface.measure.worst import worst_errors
from evenface.model.audit import Difference, GateCheck, OperatingPoint, System
from evenface.model.data import Faces, ScoredPairs, Scores
from evenface.model.estimates import Estimate, Finding
from evenface.numerics.limits import ONE_SIDED, TWO_SIDED
from evenface.numerics.rates import estimates
from evenface.numerics.tally import Tally
from evenface.runtime.forks import in_forks

_WORTH_FORKING = range(200_000, 2_000_000)  # pairs: fewer are quick anyway, and more need the memory
_NO_EER = "needs both genuine and impostor pairs"


@dataclass(frozen=True, eq=False)
class Measurement:
    system: System
    points: tuple[Point, ...]
    findings: tuple[Finding, ...]
    checks: tuple[GateCheck, ...]

    def read(self) -> list[tuple[OperatingPoint, Point]]:
        return list(zip(self.system.operating_points, self.points, strict=True))


def measure_listed(
    scored: ScoredPairs, plan: Plan, units: Sequence[Units] | None = None, rules: Sequence[Rule] = ()
) -> list[Measurement]:
    """Systems on one list of pairs. By default higher scores are more alike."""
    listing = Listing(scored.pairs, plan.seed, scored.systems[0].values)
    units = units or [Units()] * len(scored.systems)

    def measure_one(scores: Scores, own: Units) -> Measurement:
        trials = listing.trials(-scores.values if own.distance else scores.values)
        return measure(scores.name, trials, plan, own, rules)

    jobs = [partial(measure_one, *each) for each in zip(scored.systems, units, strict=True)]
    return in_forks(jobs) if len(scored.pairs) in _WORTH_FORKING else [job() for job in jobs]


def differences(measurements: Sequence[Measurement]) -> tuple[Difference, ...]:
    """Each system minus the first. All must have been measured on the same pairs."""
    first, *others = measurements
    groups = tuple(first.system.group_counts)
    return tuple(
        Difference(
            other.system.name,
            first.system.name,
            tuple(
                point_difference(*both, groups, TWO_SIDED)
                for both in zip(other.read(), first.read(), strict=True)
            ),
        )
        for other in others
    )


def measure(
    name: str,
    trials: Trials,
    plan: Plan,
    units: Units,
    rules: Sequence[Rule] = (),
    faces: Faces | None = None,
) -> Measurement:
    """`faces` is given where all pairs of them were scored."""
    gauge = Gauge(trials, plan.impostors)
    fitted, eer = find_crossings(gauge, plan.targets)
    thresholds = [*fitted, *(threshold * units.sign for threshold in plan.thresholds)]
    targets = [*plan.targets, *[None] * len(plan.thresholds)]
    tallies = list(trials.impostors.tallies(thresholds))
    points = tuple(map(gauge.read, thresholds, tallies, targets))
    matrix = FmrMatrix(gauge)
    shown = [
        operating_point(gauge, point, tally, matrix, plan, units)
        for point, tally in zip(points, tallies, strict=True)
    ]
    for index, policies in enumerate(held_out_policies(gauge, plan.targets, units)):
        shown[index] = replace(shown[index], policies=policies)
    accuracy, table = accuracy_over_folds(trials, units) or (None, None)

    def whole(z: float) -> Figures:
        over_folds = (
            Estimate(None, None, None, TOO_FEW) if accuracy is None else estimates(accuracy, TOO_FEW, z)[0]
        )
        return {"eer": {None: estimates(eer, _NO_EER, z)[0]}, "accuracy": {None: over_folds}}

    overall, *by_group = counts(gauge, faces)
    lead = support.headline(shown, plan.chosen)
    reported = whole(TWO_SIDED)
    system = System(
        name=name,
        metric=units.metric,
        distance=units.distance,
        normalised=units.normalised,
        counts=overall,
        group_counts=dict(zip(gauge.groups, by_group, strict=True)),
        eer=reported["eer"][None],
        group_eer=dict(zip(gauge.groups, estimates(eer, _NO_EER, TWO_SIDED)[1:], strict=True)),
        accuracy=reported["accuracy"][None],
        accuracy_table=table,
        operating_points=tuple(shown),
        curves=curves(gauge, points, units),
        worst=worst_errors(gauge, points[lead], tallies[lead], plan, units),
    )
    checks = check_rules(rules, name, gauge, points, whole(ONE_SIDED), units, plan.seed)
    return Measurement(system, points, tuple(support.findings(gauge, shown, plan, name)), tuple(checks))


def operating_point(
    gauge: Gauge, point: Point, false_matches: Tally, matrix: FmrMatrix, plan: Plan, units: Units
) -> OperatingPoint:
    by_scope, (fmr, fnmr) = scope_rates(gauge, point), point.by_group()
    same_group, fmr_matrix = matrix.measure(false_matches)
    threshold = units.outward(point.threshold)
    return OperatingPoint(
        target_fmr=point.target,
        threshold=threshold,
        equivalent_cosine=units.equivalent_cosine(threshold),
        overall=by_scope[0],
        groups=group_rates(gauge, point, by_scope),
        disparity=disparities(fmr, fnmr, gauge.groups, TWO_SIDED, plan.seed),
        gaps={
            "fmr": gap(fmr, gauge.groups, plan.significance),
            "fnmr": gap(fnmr, gauge.groups, plan.significance),
        },
        group_mean={"fmr": group_mean(point.fmr), "fnmr": group_mean(point.fnmr)},
        same_group_fmr=same_group,
        fmr_matrix=fmr_matrix,
        support=None if point.target is None else support.support(gauge, point.target),
        policies={},
    )
