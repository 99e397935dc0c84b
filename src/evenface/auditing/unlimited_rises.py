"""Errors that are shown to have risen over a baseline, and that none of a gate's rules limits."""

from collections.abc import Iterator, Sequence

from evenface.auditing.rules import Rule
from evenface.core.estimates import Finding
from evenface.findings.auditing import rise_not_limited
from evenface.metrics.results import Difference


def unlimited_rises(difference: Difference, rules: Sequence[Rule]) -> Iterator[Finding]:
    """Warns of each such error. A rule on the overall rate does not limit any one group's."""
    for rate in ("fmr", "fnmr") if rules else ():
        # A limit on a gap limits no rate, since every group's could rise alike.
        limits = [
            rule for rule in rules if rule.kinds == (rate,) and not (rule.compares_groups or rule.is_reversed)
        ]
        if any(rule.figure.startswith("group_") for rule in limits):
            continue
        points = difference.operating_points
        groups = [name for point in points for name, own in point.groups.items() if _rose(own, rate)]
        if groups or (not limits and any(_rose(point.overall, rate) for point in points)):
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
