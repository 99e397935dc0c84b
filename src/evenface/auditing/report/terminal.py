"""An audit in the terminal under --verbose: the verdict, then tables that fit 80 columns."""

from evenface.auditing.report import gate, rates
from evenface.auditing.report.attacks import attacks_table
from evenface.auditing.report.decisions import decision_sections
from evenface.auditing.report.lead import outcome_leads
from evenface.auditing.report.release import changes_section
from evenface.auditing.report.searches import largest_searches_table
from evenface.auditing.report.systems import differences_table
from evenface.auditing.report.verdict import verdict_paragraphs
from evenface.auditing.report.view import KINDS, ErrorWording, SystemView, kinds_at, views
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.core.estimates import Rate
from evenface.metrics.results import OperatingPoint
from evenface.render.document import Block, Callout, Cell, Section, Table

_GROUPS_IN_ALL = 48  # over all systems
_FEWEST_GROUPS = 8  # for each system
_MOST_CHECKS = 12
_MOST_POINTS_IN_FULL = 3  # over all systems


def audit_blocks(audit: Audit) -> list[Block]:
    """Lays out the whole audit for the terminal. The caller prints the findings, on standard error."""
    most_groups = max(_FEWEST_GROUPS, _GROUPS_IN_ALL // len(audit.systems))
    return [
        gate.gate_callout(audit) if outcome_leads(audit) else None,
        Callout(verdict_paragraphs(audit)),
        *map(_system, views(audit, most_groups)),
        differences_table(audit, [audit.headline]),
        changes_section(audit),
        *decision_sections(audit),
        gate.gate_table(audit, _MOST_CHECKS),
        gate.gate_callout(audit),
    ]


def _system(view: SystemView) -> Section:
    """Gives one system's tables: of each operating point if there are few, and else of the leading one."""
    system = view.system
    few = len(system.operating_points) * len(view.audit.systems) <= _MOST_POINTS_IN_FULL
    points = system.operating_points if few else [view.headline]
    blocks: list[Block] = [
        rates.eer_and_accuracy(system),
        *(
            _rates(view, point, kind)
            for point in points
            for kind in kinds_at(point)
            if kind.of(point.overall).trials
        ),
        view.left_out(),
        *(attacks_table(view, point) for point in points),
        None if few else _points(view),
        _unscored(view),
        largest_searches_table(system),
    ]
    return Section(system.name, blocks)


def _rates(view: SystemView, point: OperatingPoint, kind: ErrorWording) -> Table:
    """Tabulates one kind of error by group."""
    found = {name: kind.of(group) for name, group in view.with_overall(point.overall, point.groups).items()}
    rows = [
        [name, words.value(rate), words.interval(rate), words.out_of(rate)] for name, rate in found.items()
    ]
    headers = ["Group", kind.short, "95% interval", f"of {kind.attempt} {view.terms.pairs}"]
    return Table(f"{kind.errors.capitalize()} at {rates.threshold_name(point)}", headers, rows)


def _points(view: SystemView) -> Table | None:
    """Tabulates the overall rates at every operating point, if there are several."""
    points = view.system.operating_points
    rows = [
        [rates.point_cell(point), *(_brief(kind.of(point.overall)) for kind in KINDS)] for point in points
    ]
    return (
        Table("All operating points", ["", f"Overall {view.terms.fmr}", f"Overall {view.terms.fnmr}"], rows)
        if len(points) > 1
        else None
    )


def _brief(rate: Rate) -> Cell:
    return Cell(f"{words.value(rate)}, {words.out_of(rate)}", (words.interval(rate),))


def _unscored(view: SystemView) -> str:
    """Says how many pairs have no score, and what counting them as refused would do."""
    point = view.headline
    if not point.overall.unscored:
        return ""
    groups = [f"{name} {group.unscored:,}" for name, group in point.groups.items() if group.unscored]
    by_group = f" ({words.listing(groups)})" if groups else ""
    text = f"Unscored {view.terms.pairs}: {point.overall.unscored:,}{by_group}."
    if point.overall.rejection.value is None:
        return text
    share = words.with_interval(point.overall.rejection)
    return (
        f"{text} If the unscored genuine ones count as refused, {share} of genuine {view.terms.pairs} fail."
    )
