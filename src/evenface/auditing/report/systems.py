"""Several systems side by side, with paired differences."""

from collections.abc import Sequence

from evenface.auditing.report.rates import summary_table, threshold_note
from evenface.auditing.report.tradeoff import MOST_BANDS, det_line, det_plot
from evenface.auditing.report.view import (
    KINDS,
    SystemView,
    headline_points,
    kinds_at,
    kinds_in,
    name_of,
)
from evenface.auditing.result import Audit
from evenface.core import words
from evenface.metrics.results import Difference, PointDifference, System
from evenface.render.charts import Panel, interval_chart
from evenface.render.document import Block, Cell, Figure, Rows, Section, Table, estimate_cell
from evenface.render.plot import Plot
from evenface.render.styles import group_styles

_PAIRED = "Both systems are measured on the same people, which the intervals allow for."
_INDEPENDENT = "A baseline that was not measured on the same people is treated as independent."
_READING = (
    "Below zero means fewer errors or a smaller gap. The intervals do not allow for the number of "
    "comparisons: where the systems do not differ, about 1 in 20 still excludes zero by chance."
)


def systems_table(audit: Audit) -> Table | None:
    """Sums up each system at its leading point, if there are several."""
    if len(audit.systems) < 2:
        return None
    points = headline_points(audit)
    labelled = [
        (Cell(system.name, (threshold_note(point.threshold),)), point)
        for system, point in zip(audit.systems, points, strict=True)
    ]
    names = {name_of(point) for point in points}
    where = f"at {names.pop()}" if len(names) == 1 else "at their own thresholds"
    return summary_table(f"The systems {where}", "System", labelled)


def why_wide(audit: Audit, indexes: Sequence[int]) -> str:
    """Says why differences are so unsure at the first of these points whose fitted threshold has no bound."""
    for point in (system.operating_points[index] for index in indexes for system in audit.systems):
        for kind in kinds_at(point):
            rate = kind.of(point.overall)
            if rate.value is not None and rate.reason:
                return (
                    f"At {name_of(point)} the intervals of {kind.errors} are wide because there are "
                    f"{rate.reason}: test more people, set a higher target, or give --threshold."
                )
    return ""


def differences_table(audit: Audit, indexes: Sequence[int]) -> Table:
    """Tabulates the differences between systems, at the operating points with these indexes."""
    points = audit.systems[0].operating_points
    rows = [
        [
            Cell(f"{difference.system} minus {difference.baseline}", (name_of(points[index]),)),
            *_cells(difference.operating_points[index]),
        ]
        for difference in audit.differences
        for index in indexes
    ]
    headers = [
        "Difference",
        *(f"{kind.short}{what}" for what in (", points", " highest / lowest") for kind in kinds_in(audit)),
    ]
    note = (
        "Differences between rates are in percentage points. A ratio is undefined where a group has no "
        "errors. "
    )
    paired = all(difference.paired for difference in audit.differences)
    note += f"{_PAIRED if paired else _INDEPENDENT} {_READING} {why_wide(audit, indexes)}".rstrip()
    return Table(
        "Paired differences" if paired else "Differences",
        headers[: len(rows[0])] if rows else headers,
        rows,
        note,
    )


def _cells(point: PointDifference) -> list[Cell]:
    """Gives the differences in both overall rates and, with groups, in both ratios."""
    cells = [estimate_cell(point.overall.fmr, words.points), estimate_cell(point.overall.fnmr, words.points)]
    if len(point.groups) > 1:
        ratios = (point.disparity.get(f"{kind.key}_max_min") for kind in KINDS)
        cells += [
            estimate_cell(ratio, words.signed) if ratio and ratio.value is not None else Cell("undefined")
            for ratio in ratios
        ]
    return cells


def systems_section(views: Sequence[SystemView]) -> Section | None:
    """Sets several systems side by side."""
    audit = views[0].audit
    if len(views) < 2:
        return None
    by_name = {view.system.name: view for view in views}
    others = [index for index in range(len(views[0].system.operating_points)) if index != audit.headline]
    by_group: list[Block] = [_groups_table(by_name[item.system], item) for item in audit.differences]
    blocks = [
        systems_table(audit),
        _curves_figure(views),
        differences_table(audit, [audit.headline]),
        Section("Differences by group", by_group, folded=True),
        Section("Differences at the other operating points", [differences_table(audit, others)], folded=True),
    ]
    return Section("Systems side by side", blocks)


def curves_plot(views: Sequence[SystemView]) -> Plot | None:
    """Plots each system's overall DET curve."""
    styles, banded = group_styles(view.system.name for view in views), len(views) <= MOST_BANDS
    lines = [
        det_line(
            view.system.name,
            styles[view.system.name],
            view.system.curves.overall,
            view.headline.overall,
            banded=banded,
        )
        for view in views
        if view.system.curves
    ]
    return det_plot(lines, views[0].terms, "The systems' DET curves")


def _curves_figure(views: Sequence[SystemView]) -> Figure | None:
    """Shows the systems' DET curves, with their equal error rates and accuracies."""
    if (plot := curves_plot(views)) is None:
        return None
    rows: Rows = [
        [view.system.name, view.system.eer, view.system.accuracy, _impostor_share(view.system)]
        for view in views
    ]
    return Figure(
        "The systems over all thresholds.",
        "All groups are pooled, and here a colour is a system. Lower and further left is better.",
        [plot],
        Table(
            "Equal error rate (where the two error rates are equal) and accuracy",
            ["System", "EER", "Accuracy", "Impostors among its pairs"],
            rows,
        ),
        table_open=True,
    )


def difference_plot(view: SystemView) -> Plot | None:
    """Plots a system's difference from the baseline; for the baseline itself, the first system's from it."""
    name = view.system.name
    found = [item for item in view.audit.differences if name in (item.system, item.baseline)]
    if not found:
        return None
    point = found[0].operating_points[view.audit.headline]
    groups = view.with_overall(point.overall, point.groups)
    panels = (
        Panel(
            kind.name,
            view.rows({name: kind.of(rates) for name, rates in groups.items()}),
            "percentage points",
            words.points,
            ("no difference", 0),
        )
        for kind in kinds_at(view.headline)
    )
    return interval_chart(
        f"{found[0].system} minus {found[0].baseline}, at {name_of(view.headline)}", *panels
    )


def _groups_table(view: SystemView, difference: Difference) -> Table:
    """Tabulates two systems' differences by group."""
    point = difference.operating_points[view.audit.headline]
    rows: Rows = [
        [name, estimate_cell(rates.fmr, words.points), estimate_cell(rates.fnmr, words.points)]
        for name, rates in view.with_overall(point.overall, point.groups).items()
    ]
    title = (
        f"{difference.system} minus {difference.baseline} at {name_of(view.headline)}, in percentage points"
    )
    return Table(
        title,
        ["Group", view.terms.fmr, view.terms.fnmr],
        rows,
        f"Below zero, {difference.system} makes fewer errors.",
    )


def _impostor_share(system: System) -> str:
    share = system.accuracy_table and system.accuracy_table.impostor_share
    return words.percent(share) if share else words.NOT_MEASURED
