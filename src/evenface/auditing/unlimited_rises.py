"""Errors that rose over a baseline: among pairs that the rates leave out, or with no rule to limit them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evenface.auditing.across_groups import fmr_across, more_accepted
from evenface.auditing.rules import Rule
from evenface.core.estimates import Estimate, Finding
from evenface.findings.auditing import rise_in_uncounted_pairs, rise_not_limited
from evenface.metrics.differences import minus, rate_differences
from evenface.metrics.results import Difference, OperatingPoint
from evenface.metrics.system import Measurement
from evenface.options.auditing import AuditOptions
from evenface.stats.intervals import TWO_SIDED


def uncounted_rises(
    ours: Measurement,
    theirs: Sequence[OperatingPoint | None],
    paired: Measurement | None,
    options: AuditOptions,
) -> Iterator[Finding]:
    """Warns of a rise among unscored genuine pairs, or impostors across groups, where the rates omit them.

    `theirs` has the baseline's point for each of ours. `paired` is the baseline, if it has the same people.
    """
    rises: dict[str, list[tuple[str | None, Estimate]]] = {"fmr": [], "fnmr": []}
    for index, (point, before) in enumerate(zip(ours.system.operating_points, theirs, strict=True)):
        if before is None or point.threshold is None or before.threshold is None:
            continue
        for between in [(), *more_accepted(point)] if options.impostors == "within" else ():
            rises["fmr"].append((None, minus(fmr_across(point, between), fmr_across(before, between))))
        own, old = ({None: each.overall, **each.groups} for each in (point, before))
        changes = [minus(own[name].rejection, old[name].rejection) for name in own]
        if paired:
            both = (replace(each.points[index], fnmr=each.points[index].rejection) for each in (ours, paired))
            changes = rate_differences(next(both), next(both), TWO_SIDED)[1]
        rises["fnmr"] += [
            (name, change)
            for (name, rates), change in zip(own.items(), changes, strict=True)
            if rates.rejection.trials > rates.fnmr.trials
        ]
    for rate, found in rises.items():
        shown = [(group, rise) for group, rise in found if (rise.low or 0) > 0]
        shown.sort(key=lambda each: (each[0] is None, -(each[1].value or 0)))
        if shown:
            groups, worst = list(dict.fromkeys(group for group, _ in shown if group)), shown[0][1]
            yield rise_in_uncounted_pairs(
                system=ours.system.name,
                rate=rate,
                groups=groups,
                value=worst.value or 0,
                low=worst.low or 0,
                high=worst.high or 1,
            )


def uncounted_in(findings: Sequence[Finding], system: str) -> list[Finding]:
    """Picks one system's warnings of `uncounted_rises`."""
    return [each for each in findings if each.code == "uncounted-rise" and each.fields["system"] == system]


def unlimited_rises(
    difference: Difference, rules: Sequence[Rule], findings: Sequence[Finding]
) -> Iterator[Finding]:
    """Warns of each error that rose and has no limit. A rule on the overall rate does not limit a group's."""
    for rate in ("fmr", "fnmr") if rules else ():
        # A limit on a gap limits no rate, since every group's could rise alike.
        limits = [
            rule for rule in rules if rule.kinds == (rate,) and not (rule.compares_groups or rule.is_reversed)
        ]
        if any(rule.figure.startswith("group_") for rule in limits):
            continue
        points = difference.operating_points
        groups = [name for point in points for name, own in point.groups.items() if _rose(own, rate)]
        uncounted = [
            each for each in uncounted_in(findings, difference.system) if each.fields["rate"] == rate
        ]
        groups += [name for each in uncounted for name in each.fields["groups"]]
        if groups or (not limits and (uncounted or any(_rose(point.overall, rate) for point in points))):
            yield rise_not_limited(
                system=difference.system,
                rate=rate,
                groups=list(dict.fromkeys(groups)),
                overall_is_limited=bool(limits),
            )


def _rose(changes: object, rate: str) -> bool:
    """Whether the whole 95% interval of a change in this rate lies above zero."""
    change = getattr(changes, rate)
    return change.value is not None and (change.low or 0) > 0
