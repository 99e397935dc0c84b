"""Impostors across groups, which the rates leave out because they are usually the easier to tell apart.

Where the FMR matrix shows that they are not, a limit on the FMR must hold for them too.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, zip_longest

import numpy as np

from evenface.auditing.result import GateCheck, is_at
from evenface.auditing.rules import rule_of
from evenface.core.estimates import Estimate, Rate
from evenface.core.words import percent
from evenface.metrics.differences import minus
from evenface.metrics.results import OperatingPoint, System
from evenface.options.auditing import AuditOptions

Between = tuple[str, ...]  # two groups, or none for all the pairs across groups together


def fmr_across(point: OperatingPoint, between: Between = ()) -> Estimate:
    """Gives the FMR across groups. Pooled limits are the means of the cells', which is on the wide side."""
    pairs = [between] if between else combinations(point.fmr_matrix, 2)
    found = (point.fmr_matrix.get(first, {}).get(second) for first, second in pairs)
    cells = [cell for cell in found if cell and cell.value is not None]
    if not cells:
        return Estimate(None, None, None)
    figures = [(cell.value, cell.low or 0, 1 if cell.high is None else cell.high) for cell in cells]
    return Estimate(*np.average(np.array(figures), 0, [cell.trials for cell in cells]).tolist())


def more_accepted(point: OperatingPoint) -> list[Between]:
    """Lists where the FMR across groups is clearly above that inside them: the 95% intervals are apart."""

    def is_above(between: Between) -> bool:
        inside: list[Rate | None] = [point.fmr_matrix[name].get(name) for name in between]
        highs = [rate.high for rate in (point.same_group_fmr, *inside) if rate and rate.high is not None]
        return (fmr_across(point, between).low or 0) > max(highs, default=1)

    return list(filter(is_above, [(), *combinations(point.fmr_matrix, 2)]))


def why_uncertified(point: OperatingPoint) -> str | None:
    """Says why a certified FMR does not hold for the impostors across groups, if it does not."""
    for between in more_accepted(point):
        if (fmr_across(point, between).high or 0) > (point.certified_fmr or 1):
            return _reason(point, between)
    return None


def judged_across(
    checks: Iterable[GateCheck],
    system: System,
    options: AuditOptions,
    baseline: Sequence[OperatingPoint | None] = (),
) -> Iterator[GateCheck]:
    """Withdraws each pass on the FMR, or on its rise, that does not hold across groups.

    For a rise, `baseline` has the baseline's point for each of the system's.
    """
    points = system.operating_points if options.impostors == "within" else ()
    doubts = [more_accepted(point) for point in points]
    for check in checks:
        judged = check
        for point, where, before in zip_longest(points, doubts, baseline[: len(points)]):
            if where and is_at(check, point):
                judged = _judged(judged, point, where, before)
        yield judged


def _judged(
    check: GateCheck, point: OperatingPoint, where: Sequence[Between], baseline: OperatingPoint | None
) -> GateCheck:
    rule = rule_of(check.rule)
    if check.outcome != "pass" or rule.kinds != ("fmr",) or rule.compares_groups or not rule.is_ceiling:
        return check
    for between in where:
        if between and check.group not in (None, *between):
            continue
        figure = fmr_across(point, between)
        if baseline is not None:
            figure = minus(figure, fmr_across(baseline, between))
        if figure.high is None or not rule.holds(figure.high):
            reason = _reason(point, between)
            return replace(check, outcome="insufficient-evidence", reason=reason, cause="across-groups")
    return check


def _reason(point: OperatingPoint, between: Between) -> str:
    return (
        f"impostors across {'two of the ' if between else ''}groups, whom this figure leaves out, are "
        f"accepted more often ({percent(fmr_across(point, between).value or 0)}), and the limit is not shown "
        "to hold for them: see the FMR between groups"
    )
