"""An audit's answer in the terminal: the verdict, one table, and what kept a gate from passing."""

from collections.abc import Sequence

from evenface.auditing.report import rates
from evenface.auditing.report.gate import checks_by_rule, figure_of, gallery_of, gate_callout
from evenface.auditing.report.lead import outcome_leads
from evenface.auditing.report.outcome import deciding_checks, outcome_sentence
from evenface.auditing.report.release import Candidate, candidates
from evenface.auditing.report.verdict import brief
from evenface.auditing.report.view import (
    KINDS,
    SystemView,
    headline_points,
    kinds_in,
    name_of,
    point_name,
    target_of,
    threshold_words,
    views,
)
from evenface.auditing.result import Audit, GateCheck
from evenface.core import words
from evenface.render.answer import MOST_LINES, Answer
from evenface.render.console import fitted, shortened
from evenface.render.document import Block, Table

_NAME = 32  # columns for a name in a sentence
_MOST_RULES = 4  # that are explained
_LEADING_GROUPS = 8  # as BFW has: so many get a row before anything else is explained
_MOST_GROUPS = 16  # of a lone system, beyond which the lines are left to the findings
_LINES_A_SYSTEM = 5  # more, where there are several. Two get as many as three.


def audit_answer(audit: Audit, more: Sequence[Block] = ()) -> Answer:
    """Gives what `audit` prints. `more` always follows the table."""
    verdict, systems = brief(audit), len(audit.systems)
    reasons, changed = _reasons(audit), candidates(audit)
    opening, details, figures = verdict.opening, [*verdict.decisions, *verdict.caveats], verdict.figures
    if changed:  # the gaps between groups are then a detail, and the table does not show their figures
        opening, details, figures = opening[:-1], [opening[-1], *details, *figures], []
    elif outcome_leads(audit):
        opening = [outcome_sentence(audit), *opening]

    def table(rows: int) -> Table:
        # Against a baseline, the answer is what changed. Each system's first row is its overall one.
        groups = max(rows // (len(changed) or systems) - 1, 0)
        groups = min(groups, _MOST_GROUPS if systems == 1 else _LEADING_GROUPS)
        return _changes(audit, changed, groups) if changed else _table(audit, groups)

    return Answer(
        opening,
        paraphrases=figures,
        details=details,
        table=table,
        rows=systems * (_LEADING_GROUPS + 1),
        closing=[gate_callout(audit), *reasons[:1], *more],
        reasons=reasons[1:],
        lines=MOST_LINES if systems == 1 else MOST_LINES + _LINES_A_SYSTEM * max(systems, 3),
    )


def _table(audit: Audit, most_groups: int) -> Table:
    """Tabulates each system's rates at the leading point, overall and for at most so many groups."""
    systems, points = views(audit, most_groups), headline_points(audit)
    several, total = len(systems) > 1, len(points[0].groups)
    title = f"At {rates.threshold_name(points[0])}"
    if several and len({point.threshold for point in points}) > 1:
        thresholds = ", ".join(words.score(point.threshold) for point in points)
        title = f"At {name_of(points[0])}" if target_of(points[0]) else "At each system's own threshold"
        title += f"; thresholds in order: {thresholds}"
    if len(systems[0].shown) < total:
        title += f"; {len(systems[0].shown)} of {total:,} groups"
    if points[0].transactions:
        title += f"; {audit.policy.in_words()}"
    headers = ["System" if several else "Group", *_headers(audit)]
    return fitted(Table(title, headers, [row for view in systems for row in _rows(view, several)]))


def _changes(audit: Audit, changed: Sequence[Candidate], most_groups: int) -> Table:
    """Tabulates each system's rise over the baseline, at the point that tells against the worst of them."""
    worst, rows = changed[0], []
    index = worst.telling_point(audit.headline)
    for candidate in changed:
        changes = candidate.difference.operating_points[index]
        groups = {f"  {name}": own for name, own in candidate.most_harmed(index, most_groups).items()}
        for name, own in ({candidate.system.name: changes.overall} | groups).items():
            rows.append([name, *_cells(own, words.points)])
    points = [candidate.system.operating_points[index] for candidate in changed]
    where = threshold_words(worst.system, points[0])
    if len({point.threshold for point in points}) > 1:
        where = f"the thresholds {', '.join(words.score(point.threshold) for point in points)}"
    title = f"Rise over the baseline at {where}, in percentage points"
    if len(groups) < len(changes.groups):
        title += f"; {len(groups)} of {len(changes.groups):,} groups"
    return fitted(Table(title, ["System", *_headers(audit)], rows))


def _headers(audit: Audit) -> list[str]:
    return [header for kind in kinds_in(audit) for header in (kind.short, "95% interval")]


def _rows(view: SystemView, several: bool) -> list[list[str]]:
    """Gives one system's rows. Among several systems, its groups are indented under its name."""
    point = view.headline
    named = [(view.system.name if several else view.overall, point.overall)]
    named += [(f"  {name}" if several else name, group) for name, group in view.some(point.groups).items()]
    return [[name, *_cells(each, words.percent)] for name, each in named]


def _cells(both: object, show: words.Format) -> list[str]:
    """Writes the FMR, its interval, the FNMR and its interval."""
    cells = []
    for kind in KINDS:
        cells += [words.value(kind.of(both), show), words.interval(kind.of(both), show)]
    return cells


def _reasons(audit: Audit) -> list[str]:
    """Gives a line for each rule that did not pass. Failures come first."""
    unmet = [checks for checks in checks_by_rule(audit) if checks[0].outcome != "pass"]
    lines = [_why(deciding_checks(checks), len(audit.systems) > 1) for checks in unmet[:_MOST_RULES]]
    if others := [checks[0].rule for checks in unmet[_MOST_RULES:]]:
        lines.append(f"- Also not passed: {words.listing(others, 3)}.")
    return lines


def _why(checks: Sequence[GateCheck], name_system: bool) -> str:
    """Says where one rule's worst check is, and what was measured there."""
    worst = checks[0]
    places = [shortened(name, _NAME) for name in (worst.system if name_system else "", worst.group) if name]
    if worst.threshold is not None:
        places.append(point_name(worst))
    if gallery := gallery_of(worst):
        places.append(gallery)
    if len(checks) > 1:
        places.append(f"worst of {len(checks):,} checks")
    where = f" ({', '.join(places)})" if places else ""
    outcome = "fails" if worst.outcome == "fail" else "lacks evidence"
    because = "; ".join(filter(None, [_figure(worst), worst.reason])) or words.NOT_MEASURED
    return f"- {worst.rule} {outcome}{where}: {because.rstrip('.')}."


def _figure(check: GateCheck) -> str:
    """States a check's figure and bounds, as far as it has them."""
    if (check.value, check.low, check.high) == (None, None, None):
        return ""
    value, bounds = figure_of(check)
    if check.value is None:
        return f"it is {value} (one-sided 95%)"
    return f"it is {value} (one-sided 95% bounds: {bounds})" if bounds else f"it is {value}"
