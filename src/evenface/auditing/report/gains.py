"""What a system is shown to do better than its baseline, and what became of the gaps between groups."""

from evenface.auditing.report.view import KINDS, ErrorWording, kinds_at, name_of
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.metrics.results import Difference, PointDifference, System

_MOST_NAMED = 3  # groups


def gains(audit: Audit, system: System, difference: Difference) -> str:
    """Says what fell and how the gaps changed at the leading point, going by the differences' intervals."""
    point, changes = system.operating_points[audit.headline], difference.operating_points[audit.headline]
    if all(kind.of(changes.overall).value is None for kind in kinds_at(point)):
        return ""
    if any(finding.code == "fitted-people" for finding in audit.findings):
        return "The mitigation was fitted on some of these people, so this audit can show no gain."
    fewer = [text for kind in kinds_at(point) if (text := _fewer(changes, kind))]
    where = f"At {name_of(point)}"
    if fewer:
        sentences = [f"{where} it is shown to make {'; and '.join(fewer)}."]
    else:
        sentences = [
            f"{where} it is not shown to make fewer errors{' for any group' * bool(changes.groups)}."
        ]
    if fewer and len(changes.groups) > 1:
        sentences.append(
            "The intervals do not allow for the number of groups, so one group among many may seem to gain "
            "by chance."
        )
    unrisen = [
        kind
        for kind in kinds_at(point)
        if not any((each.low or 0) > 0 for each in _each(changes, kind).values())
    ]
    if len(unrisen) < len(KINDS):  # with no rise shown at all, the paragraph on release has given both bounds
        sentences += filter(None, (_possible_rise(changes, kind) for kind in unrisen))
    if len(changes.groups) > 1:
        baseline = next(each for each in audit.systems if each.name == difference.baseline)
        before = baseline.operating_points[audit.headline].disparity
        for kind in kinds_at(point):
            name = f"{kind.key}_max_min"
            sentences.append(_gap(kind, before[name], point.disparity[name], changes.disparity[name]))
    return " ".join(sentences)


def _fewer(changes: PointDifference, kind: ErrorWording) -> str:
    """Words the groups in which one kind of error is shown to have fallen, with the largest fall's size."""
    by_group = {name: kind.of(own) for name, own in changes.groups.items()}
    fallen = sorted(
        filter(lambda name: _fell(by_group[name]), by_group), key=lambda name: by_group[name].value or 0
    )
    overall = kind.of(changes.overall)
    parts = [f"overall ({_size(overall)})"] if _fell(overall) else []
    if fallen:
        first, *others = fallen
        parts.append(f"for {first} ({_size(by_group[first])})")
        parts += [f"also for {words.listing(others, _MOST_NAMED)}"] if others else []
    return f"fewer {kind.errors} {words.listing(parts)}" if parts else ""


def _each(changes: PointDifference, kind: ErrorWording) -> dict[str, Estimate]:
    """Gives one kind of error's changes, by the words for whom they are."""
    return {f"for {name}": kind.of(own) for name, own in changes.groups.items()} or {
        "overall": kind.of(changes.overall)
    }


def _possible_rise(changes: PointDifference, kind: ErrorWording) -> str:
    """Says how large a rise in one kind of error, which is not shown, is not ruled out either."""
    high, whom = max((each.high or 0, whom) for whom, each in _each(changes, kind).items())
    size = words.number(100 * high)
    return f"A rise of up to {size} points in {kind.errors} {whom} is not ruled out." if high > 0 else ""


def _fell(change: Estimate) -> bool:
    return change.high is not None and change.high < 0


def _size(change: Estimate) -> str:
    return f"{words.value(change, words.points)} points, 95% interval {words.interval(change, words.points)}"


def _gap(kind: ErrorWording, before: Estimate, after: Estimate, change: Estimate) -> str:
    """Says whether the highest group's rate over the lowest's is shown to have narrowed or widened."""
    start = f"The gap in {kind.errors}"
    if before.value is None or after.value is None:
        return f"{start} cannot be compared, since a group has no such errors."
    figures = f"from {words.number(before.value)} to {words.number(after.value)} times"
    if _fell(change):
        return f"{start} narrowed, {figures} (highest rate divided by lowest)."
    if (change.low or 0) > 0:
        return f"{start} widened, {figures} (highest rate divided by lowest)."
    if after.value == before.value:
        return f"{start} is {words.number(after.value)} times in both (highest rate divided by lowest)."
    seen = "narrowed" if after.value < before.value else "widened"
    return f"{start} may have {seen}, {figures} (highest rate divided by lowest), but that could be chance."
