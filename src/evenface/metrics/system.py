"""All that an audit says of one system, and of several on the same pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evenface.core.data import Faces
from evenface.core.estimates import Estimate, Finding, Rate
from evenface.metrics import adjustment, support
from evenface.metrics.accuracy import accuracy_over_folds
from evenface.metrics.acquisition import Attempts, failure_to_acquire
from evenface.metrics.certification import Certified
from evenface.metrics.conventions import Units
from evenface.metrics.counts import counts
from evenface.metrics.curves import curves
from evenface.metrics.differences import point_difference
from evenface.metrics.disparity import disparities, gap
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.metrics.fmr_matrix import FmrMatrix
from evenface.metrics.operating_point import NOT_CERTIFIED, NOT_REACHED, group_mean, group_rates, subset_rates
from evenface.metrics.policies import held_out_policies
from evenface.metrics.results import Difference, Gap, GroupRates, OperatingPoint, Rates, System
from evenface.metrics.thresholds import NO_EER, threshold_for_fnmr
from evenface.metrics.worst import worst_errors
from evenface.options.auditing import AuditOptions
from evenface.stats.intervals import TWO_SIDED, Intervals
from evenface.stats.rates import estimates

_FALSE_ALARMS = 0.05  # the share of audits of equal groups that may claim a gap, as `RULES` promises
_MATCHES_NOTHING = 1e30  # stands in for a threshold that does not exist; its figures are blanked


@dataclass(frozen=True, eq=False)
class Measurement:
    """A system as it is reported, with the `points` that its operating points were made from."""

    system: System
    points: tuple[Point, ...]
    findings: tuple[Finding, ...]

    def read(self) -> list[tuple[OperatingPoint, Point]]:
        """Pairs each reported operating point with the point that it was made from."""
        return list(zip(self.system.operating_points, self.points, strict=True))


def measure(
    name: str,
    error_rates: ErrorRates,
    options: AuditOptions,
    units: Units,
    *,
    fitted: Sequence[float],
    eer: Intervals,
    given: Sequence[float],
    certified: Sequence[Certified],
    systems: int,
    attempts: Attempts | None,
    faces: Faces | None,
) -> Measurement:
    """Measures one of an audit's `systems`, at the `fitted`, `given` and `certified` thresholds in turn.

    `fitted` and `eer` come from `find_thresholds`; the thresholds for target FNMRs follow those. `given` are
    in the input's units. `faces` is passed where all pairs of them were scored.
    """
    trials, groups = error_rates.trials, error_rates.groups
    for_fnmr = [threshold_for_fnmr(error_rates, target) for target in options.fnmr]
    aims: list[tuple[float, float | None, float | None]] = [
        *((threshold, target, None) for threshold, target in zip(fitted, options.targets, strict=True)),
        *(
            (_MATCHES_NOTHING, None, None) if threshold is None else (threshold, None, target)
            for threshold, target in zip(for_fnmr, options.fnmr, strict=True)
        ),
        *((each * units.sign, None, None) for each in given),
        *((each.threshold, None, None) for each in certified),
    ]
    sample = trials.impostors.sample_across()
    false_matches = trials.impostors.count_errors([threshold for threshold, _, _ in aims], sample)
    points = tuple(
        error_rates.read(threshold, matches, fmr, fnmr)
        for (threshold, fmr, fnmr), matches in zip(aims, false_matches, strict=True)
    )
    attempts = attempts or Attempts.of_pairs(trials.genuine)
    some_failed = attempts is not None and bool(attempts.failed.any())
    significance = gap_significance(len(points), systems, acquisition=some_failed)

    matrix = FmrMatrix(error_rates, sample)
    shown = [operating_point(error_rates, each, matrix, units, significance, options.seed) for each in points]
    for index, policies in enumerate(held_out_policies(error_rates, options.targets, units)):
        shown[index] = replace(shown[index], policies=policies)
    of_strata: list[Finding] = []
    if options.adjust:
        standardised = adjustment.adjusted(error_rates, points, "/".join(options.adjust), significance)
        shown = [replace(point, adjusted=each) for point, each in zip(shown, standardised, strict=True)]
        of_strata += adjustment.findings(error_rates, standardised[0], name)
    for index, (threshold, target) in enumerate(zip(for_fnmr, options.fnmr, strict=True), len(fitted)):
        if threshold is None:
            shown[index] = replace(_without_threshold(shown[index], NOT_REACHED), target_fnmr=target)
    for index, each in enumerate(certified, len(points) - len(certified)):
        point = shown[index] if each.certificate.shown else _without_threshold(shown[index], NOT_CERTIFIED)
        shown[index] = replace(point, certified_fmr=each.fmr, certificate=each.certificate)
    usable = [index for index, point in enumerate(shown) if point.threshold is not None]

    accuracy = accuracy_over_folds(trials, units, rejecting=options.unscored != "apart")
    over_folds, table = accuracy.figures(TWO_SIDED, options.seed), accuracy.table
    if table is not None:
        table = replace(table, rfw_ser=over_folds["rfw_ser"], rfw_std=over_folds["rfw_std"])
    overall_counts, *group_counts = counts(error_rates, faces)
    overall_eer, *group_eer = estimates(eer, NO_EER, TWO_SIDED)
    lead = points[leading(shown, options.has_points)]
    system = System(
        name=name,
        metric=units.metric,
        distance=units.distance,
        normalised=units.normalised,
        counts=overall_counts,
        group_counts=dict(zip(groups, group_counts, strict=True)),
        eer=overall_eer,
        group_eer=dict(zip(groups, group_eer, strict=True)),
        accuracy=over_folds["accuracy"],
        accuracy_table=table,
        operating_points=tuple(shown),
        curves=curves(error_rates, [points[index] for index in usable], units),
        worst=worst_errors(error_rates, lead, options, units) if usable else None,
        failure_to_acquire=None if attempts is None else failure_to_acquire(attempts, groups, significance),
    )
    of_support = support.findings(error_rates, [shown[index] for index in usable], options, name)
    of_fnmr = support.fnmr_findings(error_rates, shown, name)
    return Measurement(system, points, (*of_fnmr, *of_support, *of_strata))


def gap_significance(points: int, systems: int = 1, *, acquisition: bool = False) -> float:
    """Gives the level at which to test for a gap, so that the whole verdict errs at most 5% of the time.

    By Bonferroni's rule, the 5% is divided among both rates at each operating point of each system. Where
    some attempts gave no score, each system's failures to acquire are one more test.
    """
    tests = 2 * points + 1 if acquisition else 2 * points
    return _FALSE_ALARMS / (tests * systems)


def operating_point(
    error_rates: ErrorRates, point: Point, matrix: FmrMatrix, units: Units, significance: float, seed: int
) -> OperatingPoint:
    """Gives the figures that are reported at one threshold. Gaps are tested at `significance`."""
    by_subset, (fmr, fnmr) = subset_rates(error_rates, point), point.by_group()
    same_group, fmr_matrix = matrix.measure(point)
    threshold = units.to_input_units(point.threshold)
    return OperatingPoint(
        target_fmr=point.target,
        threshold=threshold,
        equivalent_cosine=units.equivalent_cosine(threshold),
        overall=by_subset[0],
        groups=group_rates(error_rates, point, by_subset),
        disparity=disparities(fmr, fnmr, error_rates.groups, TWO_SIDED, seed),
        gaps={
            "fmr": gap(fmr, error_rates.groups, significance),
            "fnmr": gap(fnmr, error_rates.groups, significance),
        },
        group_mean={"fmr": group_mean(point.fmr), "fnmr": group_mean(point.fnmr)},
        same_group_fmr=same_group,
        fmr_matrix=fmr_matrix,
        support=None if point.target is None else support.support(error_rates, point.target),
        policies={},
        target_fnmr=point.target_fnmr,
        sampled_groups=matrix.sampled_groups(point),
    )


def _without_threshold(point: OperatingPoint, reason: str) -> OperatingPoint:
    """Blanks every figure of a point for which there is no threshold."""
    figure = Estimate(None, None, None, reason)
    rate = Rate(None, None, None, reason, errors=0, trials=0)
    return OperatingPoint(
        target_fmr=None,
        threshold=None,
        equivalent_cosine=None,
        overall=Rates(rate, rate, point.overall.unscored, figure, rate),
        groups={
            name: GroupRates(rate, rate, own.unscored, figure, rate, figure)
            for name, own in point.groups.items()
        },
        disparity=dict.fromkeys(point.disparity, figure),
        gaps=dict.fromkeys(point.gaps, Gap(None, None, None, False, None)),
        group_mean=dict.fromkeys(point.group_mean, figure),
        same_group_fmr=None,
        fmr_matrix={},
        support=None,
        policies={},
    )


def leading(points: Sequence[OperatingPoint], chosen: bool) -> int:
    """Picks the index of the point that a verdict leads with. A certified threshold comes before others."""
    usable = [index for index, point in enumerate(points) if point.threshold is not None]
    if not usable:
        return 0
    certified = [index for index in usable if points[index].certified_fmr is not None]
    if certified:
        return certified[0]
    return usable[support.headline([points[index] for index in usable], chosen)]


def differences(measurements: Sequence[Measurement], baseline: Measurement) -> tuple[Difference, ...]:
    """Subtracts the baseline from each of the others. All must have been measured on the same people."""
    groups = tuple(baseline.system.group_counts)
    found = []
    for other in measurements:
        if other is not baseline:
            both = zip(other.read(), baseline.read(), strict=True)
            points = tuple(point_difference(ours, theirs, groups, TWO_SIDED) for ours, theirs in both)
            found.append(Difference(other.system.name, baseline.system.name, points))
    return tuple(found)
