"""An audit's report.html and summary.md: the verdict, what cannot be concluded, then the evidence."""

from collections.abc import Mapping, Sequence

from evenface.auditing.report import disparity, gate, limits, photos, rates, scores, thresholds
from evenface.auditing.report.account import account_table
from evenface.auditing.report.adjusted import adjusted_section
from evenface.auditing.report.attacks import attacks_table
from evenface.auditing.report.decisions import certificates_section, decision_sections
from evenface.auditing.report.gaps import gaps_table
from evenface.auditing.report.lead import in_order, lead_paragraphs
from evenface.auditing.report.release import candidates, changes_section
from evenface.auditing.report.searches import largest_searches_table, search_blocks
from evenface.auditing.report.systems import differences_table, systems_section, systems_table
from evenface.auditing.report.tradeoff import tradeoff_figures
from evenface.auditing.report.verdict import verdict_paragraphs
from evenface.auditing.report.view import SystemView, name_of, terms_in, views
from evenface.auditing.report.worst import worst_blocks
from evenface.auditing.result import Audit
from evenface.metrics.results import OperatingPoint
from evenface.render.document import Block, Callout, Document, Figure, Section
from evenface.render.markdown import markdown
from evenface.render.page import html
from evenface.render.sections import report

MOST_BYTES = 2_900_000  # a report stays under 3 MB
_MOST_GROUPS = 48  # in one plot
_GROUPS_IN_ALL = 120  # over all systems
_FEWEST_GROUPS = 4
_FEW_GROUPS = 12  # beyond which lesser tables are folded
_MOST_OPEN = 3  # systems, beyond which the evidence on each is folded
_MOST_DECISION_ROWS = 30  # beyond which the decisions' tables are folded
_MOST_RULES, _MOST_CHECKS, _MOST_CHECKS_IN_SUMMARY = 40, 300, 30
_MOST_RATE_ROWS = 3200  # over all systems, up to which the table of rates has every group
_MOST_IN_OTHER_MATRICES = 16  # groups, beyond which only the leading point has its matrix
_MOST_DRAWN = 6  # systems that get plots of their own
_MOST_IN_FULL = 6  # systems, beyond which only the headline operating point is shown in full
_MOST_POINTS = 7  # shown in full; a table sums up any number
_GROUPS_IN_SUMMARY = 96  # over all systems, to fit in a pull request's comment


def audit_html(audit: Audit, thumbnails: Mapping[str, bytes] | None = None) -> str:
    """Writes report.html. A page that would be too large shows fewer groups, and says so.

    `thumbnails` are JPEGs by face id.
    """
    groups = max(len(system.group_counts) for system in audit.systems)
    shown = min(groups, _MOST_GROUPS, max(_GROUPS_IN_ALL // len(audit.systems), _FEWEST_GROUPS))
    while True:
        page = html(_document(audit, _sections(views(audit, shown), thumbnails or {})))
        if len(page.encode()) <= MOST_BYTES or shown <= _FEWEST_GROUPS:
            return page
        shown = max(shown * 2 // 3, _FEWEST_GROUPS)


def _document(audit: Audit, sections: Sequence[Section | None]) -> Document:
    title, system = "Face verification audit", limits.system_name(audit)
    return report(title, limits.subtitle(audit), sections, audit.provenance, system)


def _sections(systems: list[SystemView], thumbnails: Mapping[str, bytes]) -> list[Section | None]:
    """Lists the report's sections, in order."""
    audit, alone = systems[0].audit, len(systems) == 1
    paragraphs, lead = verdict_paragraphs(audit), len(lead_paragraphs(audit))
    figure = _errors_figure(systems[0]) if alone else None
    if candidates(audit):
        decision = Callout(paragraphs[:lead], gate.outcome_tone(audit))
        opening = [
            Section("Verdict", [decision, gate.gate_in_words(audit)]),
            changes_section(audit),
            Section("What else the audit found", [Callout(paragraphs[lead:]), figure]),
        ]
    else:
        opening = [
            Section("Verdict", [*in_order(audit, Callout(paragraphs), gate.gate_in_words(audit)), figure])
        ]
    checks = Section("Every check", [gate.gate_table(audit, _MOST_CHECKS)], folded=True)
    evidence = [
        Section(
            "Evidence" if alone else f"Evidence: {view.system.name}",
            _evidence(view, thumbnails),
            folded=len(systems) > _MOST_OPEN,
        )
        for view in systems
    ]
    return [
        *opening,
        limits.limits_section(audit),
        Section("Gate", [*gate.rules_in_brief(audit, _MOST_RULES), checks]),
        Section(
            f"Which {terms_in(audit).pairs} were counted",
            [account_table(audit)],
            folded=len(systems) > _MOST_OPEN,
        ),
        *_decisions(systems),
        systems_section(systems),
        *evidence,
        limits.terms_section(audit),
    ]


def _decisions(systems: list[SystemView]) -> list[Section]:
    """Gives the decisions' tables, folded where they would take many pages. The verdict has their answers."""
    audit = systems[0].audit
    certificates, adjusted = certificates_section(audit), adjusted_section(audit)
    rows = sum(len(view.shown) for view in systems for section in (certificates, adjusted) if section.blocks)
    if rows <= _MOST_DECISION_ROWS:
        return [certificates, adjusted]
    # What is folded is not printed, and a release rests on its certificates.
    return [certificates if candidates(audit) else _folded(certificates), _folded(adjusted)]


def _folded(section: Section) -> Section:
    return Section(section.title, [Section("By group", section.blocks, folded=True)])


def _errors_figure(view: SystemView) -> Figure | None:
    """Plots a system's errors by group, unless there are too many systems to draw each."""
    if len(view.audit.systems) > _MOST_DRAWN:
        return None
    return rates.errors_figure(view, joined=len(view.shown) > _FEW_GROUPS)


def _evidence(view: SystemView, thumbnails: Mapping[str, bytes]) -> list[Block]:
    """Lists the evidence on one system. What is folded is not printed, so more is folded among several."""
    system, point, curves = view.system, view.headline, view.system.curves
    several, set_at_all = len(view.audit.systems) > 1, point.threshold is not None
    many = len(view.shown) > _FEW_GROUPS
    every_group = len(point.groups) * len(view.audit.systems) <= _MOST_RATE_ROWS
    errors = [
        _errors_figure(view) if several else None,
        rates.rates_table(view, point, every_group=every_group),
    ]
    measures = Section("The measures of disparity", disparity.disparity_tables(point), folded=True)
    matrix: Block = disparity.matrix_figure(view, point)
    if not isinstance(matrix, Section):
        matrix = Section(f"{view.terms.false_matches.capitalize()} across groups", [matrix], folded=True)
    tones = photos.skin_tone_figure(view, view.audit.skin_tones) if system is view.audit.systems[0] else None
    return [
        view.left_out(),
        Section("Errors by group" if point.groups else "Errors", errors if set_at_all else []),
        Section("Presentation attacks", [attacks_table(view, point)]),
        Section("Failures to acquire", [photos.acquisition_block(view)], folded=several and many),
        Section("How large the gaps are", [gaps_table(point), measures]),
        Section("Try another threshold", [scores.threshold_slider(view, curves) if curves else None]),
        _operating_points(view),
        Section("Searching a gallery", search_blocks(view), folded=several),
        Section("The trade-off", tradeoff_figures(view, curves) if curves else [], folded=several),
        Section("What was measured", [rates.counts_table(view)], folded=several or many),
        Section(
            "Where the scores fall", [scores.scores_figure(view, curves) if curves else None], folded=True
        ),
        matrix,
        Section(
            "A threshold for each group", [thresholds.explained_policies_table(view, point)], folded=True
        ),
        Section("Accuracy", thresholds.accuracy_blocks(view), folded=True),
        Section("Skin tone", [tones], folded=True),
        Section("The worst errors", worst_blocks(system.worst, thumbnails, view.terms), folded=True),
    ]


def _operating_points(view: SystemView) -> Section:
    """Sums up all the operating points, and gives the first few in full, folded."""
    every, leading = view.system.operating_points, view.headline
    others = [point for point in every if point is not leading][: _MOST_POINTS - 1]
    chosen = {id(point) for point in (leading, *others)}
    points = [point for point in every if id(point) in chosen and point.threshold is not None]
    by_group = [rates.tpr_table(view, points), rates.percent_error_table(view, points)] if points else []
    blocks: list[Block] = [
        rates.points_table(view),
        Section("Each group at each operating point", by_group, folded=True),
    ]
    if len(view.audit.systems) <= _MOST_IN_FULL:
        blocks += [_in_full(view, point) for point in others]
    return Section("Operating points", blocks)


def _in_full(view: SystemView, point: OperatingPoint) -> Section | None:
    """Gives the tables of an operating point that does not lead."""
    if point.threshold is None:
        return None
    blocks = [
        rates.rates_table(view, point),
        attacks_table(view, point),
        gaps_table(point),
        *disparity.disparity_tables(point),
        disparity.matrix_figure(view, point) if len(view.shown) <= _MOST_IN_OTHER_MATRICES else None,
        thresholds.policies_table(view, point),
    ]
    return Section(f"In full: {name_of(point)}", blocks, folded=True)


def audit_markdown(audit: Audit) -> str:
    """Writes summary.md, for a pull request or a model card."""
    sections = [
        Section("Verdict", in_order(audit, Callout(verdict_paragraphs(audit)), gate.gate_callout(audit))),
        Section("Gate", [gate.gate_table(audit, _MOST_CHECKS_IN_SUMMARY)]),
        changes_section(audit),
        limits.limits_section(audit),
        *decision_sections(audit),
        Section("Systems side by side", [systems_table(audit), differences_table(audit, [audit.headline])]),
        *map(_brief_evidence, views(audit, max(_FEWEST_GROUPS, _GROUPS_IN_SUMMARY // len(audit.systems)))),
    ]
    return markdown(_document(audit, sections))


def _brief_evidence(view: SystemView) -> Section:
    """Gives one system's main tables, for the summary."""
    system = view.system
    blocks: list[Block] = [
        None if view.headline.threshold is None else rates.rates_table(view, view.headline),
        view.left_out(),
        attacks_table(view, view.headline),
        rates.points_table(view),
        rates.eer_and_accuracy(system),
        largest_searches_table(system),
    ]
    return Section(f"Evidence: {system.name}", blocks)
