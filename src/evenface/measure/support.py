"""What the data is too thin or too lopsided to show."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from evenface.measure.gauge import Gauge
from evenface.measure.plan import Plan
from evenface.model.audit import OperatingPoint, Support
from evenface.model.estimates import Finding
from evenface.numerics.ranking import threshold_for

# Ten independent errors pin a rate to within a factor of about 2, and thirty to about 40%.
FEWEST_ERRORS, ENOUGH_ERRORS = 10, 30


def support(gauge: Gauge, target: float) -> Support:
    """What is needed gives `ENOUGH_ERRORS` in the smallest group, with the groups' shares as they are."""
    trials, people = gauge.impostors.trials, gauge.impostors.meter.design.people[0]
    thin = target * trials < FEWEST_ERRORS
    groups = tuple(name for name, short in zip(gauge.groups, thin[1:], strict=True) if short)
    if not thin.any():
        return Support(True, target * trials[0], None, None, ())
    growth = max(ENOUGH_ERRORS / (target * trials[trials > 0].min()), 1)
    more_people = _about(people * (math.sqrt(growth) if gauge.trials.all_pairs else growth))
    named = gauge.trials.people is not None
    return Support(
        not thin[0], target * trials[0], _about(trials[0] * growth), more_people if named else None, groups
    )


def headline(points: Sequence[OperatingPoint], chosen: bool) -> int:
    """A deployed threshold, else the first target chosen, else the strictest that the data supports."""
    deployed = [index for index, point in enumerate(points) if point.support is None]
    if deployed or chosen:
        return deployed[0] if deployed else 0
    supported = [
        (index, point.support)
        for index, point in enumerate(points)
        if point.support and point.support.supported
    ]
    in_every_group = [index for index, each in supported if not each.unsupported_groups]
    # One tiny group should not drag the verdict to a target that nobody would deploy.
    usable = [index for index, _ in supported if (points[index].target_fmr or 0) >= 0.01]
    return max(in_every_group + usable, default=0)


def findings(gauge: Gauge, points: Sequence[OperatingPoint], plan: Plan, system: str) -> Iterator[Finding]:
    for point in points:
        yield from _too_few_errors(point, system)
    trials = gauge.impostors.trials
    if plan.targets and len(trials) > 2 and (share := trials[1:].max() / trials[0]) > 2 / 3:
        yield Finding(
            "dominant-group",
            "warning",
            f"{gauge.groups[trials[1:].argmax()]} has {share:.0%} of the impostor pairs, so it sets the threshold "
            "and the overall rates nearly alone. The mean over groups weighs all groups equally.",
        )
    if plan.targets and gauge.groups:
        yield from _threshold_on_all_impostors(
            gauge, points[min(headline(points, False), len(plan.targets) - 1)], system
        )


def _too_few_errors(point: OperatingPoint, system: str) -> Iterator[Finding]:
    need = point.support
    if need and need.impostor_pairs_needed:
        where = "overall" if not need.supported else f"in {_some(need.unsupported_groups)}"
        people = (
            f", from about {need.people_needed:,} people paired as these are" if need.people_needed else ""
        )
        yield Finding(
            "too-few-errors",
            "warning",
            f"The data cannot support FMR {point.target_fmr:g} {where}: fewer than {FEWEST_ERRORS} false matches "
            f"are expected. To expect {ENOUGH_ERRORS}{' in each group' * bool(point.groups)} would take about "
            f"{need.impostor_pairs_needed:,} impostor pairs{people}.",
        )
    scopes = point.groups or {"the data": point.overall}
    at = f"threshold {point.threshold:g}" if need is None else f"FMR {point.target_fmr:g}"
    for rate, errors in (("fmr", "false matches"), ("fnmr", "false non-matches")):
        thin = [name for name, rates in scopes.items() if getattr(rates, rate).errors < FEWEST_ERRORS]
        if thin and (need is None or (rate == "fnmr" and (point.target_fmr or 0) < 0.1)):
            yield Finding(
                "too-few-errors",
                "info",
                f"At {at}, {system} makes fewer than {FEWEST_ERRORS} {errors} in {_some(thin)}: "
                "rely on the upper limit there, not on the rate.",
            )


def _threshold_on_all_impostors(gauge: Gauge, point: OperatingPoint, system: str) -> Iterator[Finding]:
    """Pairs across groups are easy, so a threshold set on them too promises more than it keeps."""
    pairs, target = gauge.trials.impostors, point.target_fmr or 0
    every = np.ones(len(pairs.roster.cells), bool)
    same = {name: point.fmr_matrix[name][name].value for name in gauge.groups}
    pooled = point.same_group_fmr.value if point.same_group_fmr else None
    if not gauge.impostors.member[0].all():
        if gauge.trials.all_pairs:
            return
        genuine = gauge.trials.genuine
        threshold = threshold_for(
            target, pairs.ranking(every), genuine.ranking(np.ones(len(genuine.roster.cells), bool))
        )
        errors, trials = gauge.impostors.errors_at(np.array([threshold]))[:, 0], gauge.impostors.trials
        pooled, *by_group = (
            wrong / total if total else None for wrong, total in zip(errors, trials, strict=True)
        )
        same = dict(zip(gauge.groups, by_group, strict=True))
    if pooled is None or (pairs.roster.cells[:, 0] == pairs.roster.cells[:, 1]).all():
        return
    worst = max(same, key=lambda name: same[name] or 0)
    yield Finding(
        "same-group-fmr",
        "info",
        f"For {system}, a threshold set for FMR {100 * target:g}% on all impostors, across groups too, gives "
        f"{100 * pooled:.2g}% on impostors of the same group, and {100 * (same[worst] or 0):.2g}% for {worst}.",
    )


def _some(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _about(count: float) -> int:
    """Rounded up to two significant digits."""
    step = 10 ** max(math.floor(math.log10(count)) - 1, 0)
    return int(math.ceil(round(count / step, 9)) * step)
