"""An audit against a baseline: whether to release, which group is harmed, and at which threshold."""

from collections.abc import Iterator
from dataclasses import dataclass

from evenface.auditing.report.gains import gains
from evenface.auditing.report.gate import figure_of, rule_in_words
from evenface.auditing.report.outcome import (
    WORST_FIRST,
    checks_at,
    checks_of,
    deciding_check,
    is_on_a_rise,
    passed,
    rises_not_limited,
    uncertified,
)
from evenface.auditing.report.systems import why_wide
from evenface.auditing.report.view import (
    KINDS,
    ErrorWording,
    kinds_at,
    kinds_in,
    terms_at,
    terms_in,
    threshold_words,
    views,
)
from evenface.auditing.result import Audit, GateCheck, is_at
from evenface.auditing.rules import rule_of
from evenface.auditing.unlimited_rises import uncounted_in
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.findings.wording import text_of
from evenface.metrics.results import Difference, RateDifferences, System
from evenface.render.document import Cell, Rows, Section, Table, estimate_cell

_MOST_TOLD = 3  # systems that get a paragraph each; those that fare worst are among them
_GROUPS_IN_ALL, _FEWEST_GROUPS = 24, 4  # in the tables of changes, which are printed


@dataclass(frozen=True)
class Rise:
    """A system's rate minus the baseline's, at the operating point of this `index`.

    It has one-sided bounds if it is the figure of a `check`, and else a two-sided interval.
    """

    kind: ErrorWording
    index: int
    group: str | None
    size: Estimate
    check: GateCheck | None = None

    @property
    def is_shown(self) -> bool:
        """Whether the rate is shown to be higher. A check that doubts its own figure shows nothing."""
        doubted = self.check is not None and self.check.cause not in (None, "too-little-data")
        return not doubted and self.size.value is not None and (self.size.low or 0) > 0


@dataclass(frozen=True)
class Candidate:
    """A system that is set against the baseline, and the check that keeps it from passing, if any."""

    system: System
    difference: Difference
    deciding: GateCheck | None
    rises: list[Rise]  # the gate's first, with the worst outcome first

    @property
    def harms(self) -> list[Rise]:
        """The rises that are shown: the one that decided the gate, its other failures, then the largest."""

        def order(rise: Rise) -> tuple[bool, bool, bool, float]:
            failed = rise.check is not None and rise.check.outcome == "fail"
            decided = rise.check is not None and rise.check is self.deciding
            return not decided, not failed, rise.group is None, -(rise.size.value or 0)

        return sorted((rise for rise in self.rises if rise.is_shown), key=order)

    def telling_point(self, otherwise: int) -> int:
        """Gives the index of the operating point that decided, or else of that with the worst harm."""
        for index, point in enumerate(self.system.operating_points):
            if self.deciding and is_at(self.deciding, point):
                return index
        return next((rise.index for rise in self.harms), otherwise)

    def most_harmed(self, index: int, most: int) -> dict[str, RateDifferences]:
        """Keeps so many groups, in their own order: those that decided, and those whose rise is surest."""
        groups = self.difference.operating_points[index].groups
        lows = {name: max(own.fmr.low or -1, own.fnmr.low or -1) for name, own in groups.items()}
        unmet = [
            rise.group
            for rise in self.rises
            if rise.index == index and rise.check and rise.check.outcome != "pass"
        ]
        surest = sorted(lows, key=lambda name: (name not in unmet, -lows[name]))
        first = [self.deciding.group] if self.deciding and self.deciding.group else []
        kept = list(dict.fromkeys([*first, *surest]))[:most]
        return {name: own for name, own in groups.items() if name in kept}


def candidates(audit: Audit) -> list[Candidate]:
    """Lists the systems that are set against a baseline that the user named. The worst come first."""
    if audit.provenance.options.get("baseline") is None:
        return []
    systems, found = {system.name: system for system in audit.systems}, []
    for difference in audit.differences:
        system = systems[difference.system]
        rises = list(_rises(audit, system, difference))
        found.append(Candidate(system, difference, deciding_check(audit, system), rises))

    def order(each: Candidate) -> tuple[int, bool]:
        outcome = each.deciding.outcome if each.deciding else "pass"
        return WORST_FIRST.index(outcome), not uncertified(each.system)

    return sorted(found, key=order)


def _rises(audit: Audit, system: System, difference: Difference) -> Iterator[Rise]:
    """Gives the rises that the gate judged, and then those that the audit measured, at every point."""
    kinds = kinds_in(audit)
    for check in filter(is_on_a_rise, checks_of(audit, system.name)):
        kind = kinds[0] if rule_of(check.rule).kinds == ("fmr",) else kinds[1]
        for index, point in enumerate(system.operating_points):
            if is_at(check, point):
                yield Rise(kind, index, check.group, Estimate(check.value, check.low, check.high), check)
    for index, changes in enumerate(difference.operating_points):
        for group, own in (*changes.groups.items(), (None, changes.overall)):
            yield from (Rise(kind, index, group, getattr(own, kind.key)) for kind in kinds)


def release_paragraphs(audit: Audit) -> list[str]:
    """Says of each system whether to release it, and whom it harms. It is empty without a baseline."""
    found = candidates(audit)
    paragraphs = [f"{_decision(audit, each)} {_harm(audit, each)}" for each in found[:_MOST_TOLD]]
    if found:
        telling = found[0].telling_point(audit.headline)
        # With no harm to tell of, the paragraph gives the largest possible rise at any point.
        others_told = () if found[0].harms else range(len(found[0].system.operating_points))
        paragraphs[-1] = f"{paragraphs[-1]} {why_wide(audit, [telling, *others_told])}".rstrip()
    if any(system.unmitigated for system in audit.systems):  # the question is then what the mitigation does
        paragraphs += filter(None, (gains(audit, each.system, each.difference) for each in found))
    if others := [each.system.name for each in found[_MOST_TOLD:]]:
        paragraphs.append(f"The changes from the baseline are also tabulated for {words.listing(others)}.")
    return paragraphs


def _called(audit: Audit, name: str) -> str:
    """Gives a system's name as a sentence has it. Those that `--baseline none` makes are adjectives."""
    return f"the {name} system" if any(system.unmitigated for system in audit.systems) else name


def _decision(audit: Audit, candidate: Candidate) -> str:
    """Says whether to release a system. It says yes only where the whole audit passed."""
    system, check = candidate.system, candidate.deciding
    name = _called(audit, system.name)
    if check is not None:
        lead = f"Do not release {name}" if check.outcome == "fail" else f"Do not release {name} on this test"
        return f"{lead}: it {_unmet(system, check)}."
    if missing := uncertified(system):
        limit = words.exact_percent(missing[0].certified_fmr or 0)
        rate = terms_in(audit).fmr
        return f"Do not release {name} on this test: no threshold could be certified for {rate} {limit}."
    if not passed(audit):
        others = [
            _called(audit, each.name)
            for each in audit.systems
            if uncertified(each) or deciding_check(audit, each)
        ]
        return (
            f"Do not release {name} on this audit. The audit did not pass because of "
            f"{words.listing(others, 3)}, though nothing in it counts against {name} itself."
        )
    own = checks_of(audit, system.name)
    if not own:
        return f"No rule was set, so this audit does not decide whether to release {name}."
    if risen := rises_not_limited(audit, system.name):
        errors = {kind.key: kind.errors for kind in kinds_in(audit)}
        unchecked = [
            f"{errors[each.fields['rate']]} rose"
            + (
                " for some groups, and the rules limit only their overall rate"
                if each.fields["overall_is_limited"]
                else ", and no rule limits them"
            )
            for each in risen
        ]
        return f"Check before you release {name}: it meets every rule, but {'; '.join(unchecked)}."
    unlimited = (
        "" if any(map(is_on_a_rise, own)) else ", though no rule limits a rise in errors over the baseline"
    )
    return f"The gate allows releasing {name}: it meets every rule{unlimited}."


def _unmet(system: System, check: GateCheck) -> str:
    """Says which rule a system does not pass, for whom and where, to follow the word "it"."""
    verb = "fails" if check.outcome == "fail" else "is not shown to meet"
    text = f"{verb} the rule “{rule_in_words(check.rule, terms_at(check)) or check.rule}”"
    if check.group:
        text += f" for {check.group}"
    if point := next((each for each in system.operating_points if is_at(check, each)), None):
        text += f" at {threshold_words(system, point)}"
    return text


def _harm(audit: Audit, candidate: Candidate) -> str:
    """Says for whom a system is worse than the baseline, or how large a rise is not ruled out."""
    difference, harms = candidate.difference, candidate.harms
    baseline = _called(audit, difference.baseline)
    if saved := next((file for file in audit.provenance.inputs if file.role == "baseline"), None):
        baseline = f"the baseline saved in {saved.name}"
    start = f"Compared with {baseline}, it"
    apart = (
        ""
        if difference.paired
        else " The two systems' results are treated as independent, which widens the bounds."
    )
    uncounted = [text_of(each).fact for each in uncounted_in(audit.findings, candidate.system.name)]
    if harms:
        kinds = dict.fromkeys(rise.kind for rise in harms)
        parts = [_worse(candidate.system, [rise for rise in harms if rise.kind is kind]) for kind in kinds]
        return " ".join([f"{start} makes {'. It also makes '.join(parts)}.", *uncounted]) + apart
    if uncounted:
        return " ".join(uncounted) + apart
    set_aside = candidate.system.account.set_aside if candidate.system.account else ()
    if missing := sum(each.genuine_pairs for each in set_aside if each.reason == "missing"):
        apart += (
            f" This leaves out {words.plural(missing, 'genuine pair')} that only the baseline has. If those "
            "were refused, the rise is greater."
        )
    highest = []
    for kind in kinds_in(audit):
        highs = [rise.size.high for rise in candidate.rises if rise.kind is kind]
        if known := [high for high in highs if high is not None]:
            highest.append(f"{words.number(100 * max(*known, 0))} points in {kind.errors}")
    if not highest:
        reason = difference.operating_points[0].overall.fnmr.reason or "nothing was measured in both"
        return f"It cannot be compared with {baseline}: {reason}."
    possible = f"rises of up to {' and '.join(highest)} are not ruled out.{apart}"
    if candidate.deciding is not None or missing:  # to be "not shown to be worse" would read as a pass
        return f"Compared with {baseline}, {possible}"
    whom = " for any group" if candidate.system.group_counts else ""
    return f"{start} is not shown to be worse{whom}. {words.capitalised(possible)}"


def _worse(system: System, harms: list[Rise]) -> str:
    """Words the first of the shown rises in one kind of error, and counts the other groups that have one."""
    worst = harms[0]
    if worst.check:
        size, bounds = figure_of(worst.check)
        bounds = f"one-sided 95% bounds {bounds}"
    else:
        size = f"{words.value(worst.size, words.points)} points"
        bounds = f"95% interval {words.interval(worst.size, words.points)}"
    whom = f"for {worst.group}" if worst.group else "overall"
    where = threshold_words(system, system.operating_points[worst.index])
    text = f"more {worst.kind.errors} {whom} at {where}: {size} ({bounds})"
    others = {rise.group for rise in harms if rise.index == worst.index} - {worst.group, None}
    if not others:
        return text
    if worst.group:
        return f"{text}. The same error also rises for {words.plural(len(others), 'other group')}"
    first = next(rise.group for rise in harms if rise.index == worst.index and rise.group in others)
    return f"{text}. The group most affected is {first}"


def changes_section(audit: Audit) -> Section:
    """Tabulates each system's changes at the point that decided, and at the leading one."""
    shown = [
        (candidate, index)
        for candidate in candidates(audit)
        for index in dict.fromkeys([candidate.telling_point(audit.headline), audit.headline])
    ]
    most = max(_GROUPS_IN_ALL // max(len(shown), 1), _FEWEST_GROUPS)
    return Section("Changes from the baseline", [_changes_table(audit, *each, most) for each in shown])


def _changes_table(audit: Audit, candidate: Candidate, index: int, most_groups: int) -> Table:
    """Tabulates each group's change from the baseline, at one operating point."""
    system, difference = candidate.system, candidate.difference
    point, changes = system.operating_points[index], difference.operating_points[index]
    unmet = {
        (check.group, rule_of(check.rule).kinds[0]): check
        for check in reversed(checks_at(audit, system, point))  # so that the worst outcome is the one kept
        if is_on_a_rise(check) and check.outcome != "pass"
    }
    by_group = candidate.most_harmed(index, most_groups)
    overall = views(audit, 0)[0].overall
    rows: Rows = [
        [
            overall if group is None else group,
            *(_change_cell(getattr(own, kind.key), unmet.get((group, kind.key))) for kind in KINDS),
        ]
        for group, own in ((None, changes.overall), *by_group.items())
    ]
    how = (
        "Both systems were scored on the same people, which the intervals allow for."
        if difference.paired
        else "The two systems' results are treated as independent, so the intervals are wider than if they "
        "were compared pair by pair."
    )
    note = (
        f"{how} The 95% intervals do not allow for the number of comparisons: where nothing changed, about "
        "1 in 40 still lies above zero by chance."
    )
    if len(by_group) < len(changes.groups):
        note += " These are the groups with the strongest evidence of harm. The CSV tables hold every group."
    note = f"{note} {why_wide(audit, [index])}".rstrip()
    title = f"{system.name} minus {difference.baseline}, at {threshold_words(system, point)}"
    return Table(
        f"{title}, in percentage points", ["Group", *(kind.name for kind in kinds_at(point))], rows, note
    )


def _change_cell(change: Estimate, unmet: GateCheck | None) -> Cell:
    """Makes the cell of a change in a rate. It tells of a rule that is `unmet`, or else of a sure change."""
    cell = estimate_cell(change, words.points)
    if unmet is not None and unmet.outcome == "fail":
        return Cell(f"{cell.text} fails", cell.notes, "bad")
    if (change.low or 0) > 0:
        return Cell(f"{cell.text} worse", cell.notes, "bad")
    if unmet is not None:
        return Cell(f"{cell.text} lacks evidence", cell.notes, "unsure")
    if (change.high or 0) < 0:
        return Cell(f"{cell.text} better", cell.notes, "good")
    return cell
