"""Shows what each method does to each group: the paper's Figs. 8, 9 and 10."""

from collections.abc import Mapping
from dataclasses import astuple, replace

from evenface.comparison.report.methods import (
    BASELINE_STYLE,
    at_target,
    method_styles,
    named_method,
    short_cell,
)
from evenface.comparison.result import OWN_THRESHOLDS, Comparison, Outcome
from evenface.core import words
from evenface.metrics.operating_point import complement
from evenface.render.charts import Panel, Row, box_chart, interval_chart
from evenface.render.document import Block, Cell, Figure, Rows, Section, Table
from evenface.render.plot import Plot
from evenface.render.styles import group_styles


def _signed_percent(value: float) -> str:
    return f"{value:+,.0f}%"


def _before_and_after(comparison: Comparison, method: Outcome, key: str, panel: Panel) -> Plot | None:
    """Fills the panel with each group's figure under the method, and hollow without it."""
    baseline, lead = comparison.methods[0], comparison.headline
    before, after = (each.operating_points[lead].groups for each in (baseline, method))
    if not after:
        return None
    styles, paired = group_styles(after), method is not baseline
    rows = [
        Row(name, getattr(rates, key), styles[name], getattr(before[name], key) if paired else None)
        for name, rates in after.items()
    ]
    title = f"{panel.title} {at_target(comparison, lead)}, with {method.label if paired else 'no mitigation'}"
    return interval_chart(title, replace(panel, rows=rows, stages=("no mitigation", method.label)))


def percent_error_plot(comparison: Comparison, method: Outcome) -> Plot | None:
    """Plots how far each group's FMR is above the overall FMR, with and without a method."""
    axis = f"how far the group's {comparison.terms.fmr} is above the overall {comparison.terms.fmr}"
    panel = Panel("Percent error", [], axis, words.signed_percent, ("overall", 0))
    return _before_and_after(comparison, method, "percent_error", panel)


def fnmr_plot(comparison: Comparison, method: Outcome) -> Plot | None:
    """Plots each group's FNMR, with and without a method."""
    panel = Panel(comparison.terms.fnmr, [], "genuine attempts that fail")
    return _before_and_after(comparison, method, "fnmr", panel)


def percent_error_table(comparison: Comparison, index: int) -> Table:
    """Tabulates how far each group's FMR is above the overall FMR, for every method."""
    points = {method.label: method.operating_points[index].groups for method in comparison.methods}

    def cell(method: str, group: str) -> Cell:
        rates = points[method][group]
        shown = short_cell(rates.percent_error, _signed_percent)
        return Cell(shown.text, (*shown.notes, words.out_of(rates.fmr)))

    groups, terms = comparison.methods[0].operating_points[index].groups, comparison.terms
    return Table(
        f"Each group's {terms.fmr} against the overall {terms.fmr} (percent error), "
        f"{at_target(comparison, index)}",
        ["Group", *points],
        [[group, *(cell(name, group) for name in points)] for group in groups],
        f"+100% means that a group has twice the overall rate of {terms.false_matches}. The counts in the "
        f"table are {terms.false_matches} out of impostor {terms.pairs}.",
    )


def percent_error(comparison: Comparison, index: int) -> Figure | Table:
    """Gives the paper's Fig. 8 at one target. Only the leading target has plots."""
    method, table = named_method(comparison), percent_error_table(comparison, index)
    plots = list(filter(None, [percent_error_plot(comparison, method), fnmr_plot(comparison, method)]))
    if index != comparison.headline or not plots:
        return table
    caption = f"Further right is worse. {table.note} The table covers every method."
    return Figure("Each group's errors (Fig. 8 in Robinson et al., 2023).", caption, plots, table)


def tpr_plot(comparison: Comparison) -> Plot | None:
    """Draws a box of the groups' TPRs for each method, and for each group's own threshold."""
    styles, lead = method_styles(comparison), comparison.headline
    by_method = {method.label: method.operating_points[lead].tpr_box for method in comparison.methods}
    boxes = [(name, box, styles[name]) for name, box in by_method.items() if box]
    if own := comparison.targets[lead].own_tpr_box:
        boxes.append((OWN_THRESHOLDS, own, BASELINE_STYLE))
    title = f"The groups' TPRs {at_target(comparison, lead)}"
    return box_chart(title, boxes, "true positive rate (TPR)") if boxes else None


def tpr_table(comparison: Comparison, index: int) -> Table | None:
    """Tabulates each group's TPR under every method."""
    points = {method.label: method.operating_points[index] for method in comparison.methods}
    if not any(point.tpr_box for point in points.values()):
        return None
    columns = {
        name: [short_cell(rates.tpr) for rates in (*point.groups.values(), point.overall)]
        for name, point in points.items()
    }
    note = ""
    if (own := comparison.targets[index].own_thresholds) is not None:
        note = f"“{OWN_THRESHOLDS.capitalize()}” gives each group its own threshold on the original scores."
        columns[OWN_THRESHOLDS] = [
            short_cell(complement(rates.fnmr)) for rates in (*own.groups.values(), own.overall)
        ]
    names = [Cell(name) for name in (*comparison.methods[0].operating_points[index].groups, "Overall")]
    return Table(
        f"Genuine {comparison.terms.pairs} accepted (TPR) {at_target(comparison, index)}",
        ["Group", *columns],
        list(zip(names, *columns.values(), strict=True)),
        note,
    )


def tpr(comparison: Comparison, index: int) -> Figure | Table | None:
    """Gives the paper's Fig. 9 at one target. Only the leading target has a plot."""
    plot, table = tpr_plot(comparison), tpr_table(comparison, index)
    if index != comparison.headline or plot is None:
        return table
    caption = (
        "Each box spans the groups' true positive rates (TPR). A narrower box means that the groups are "
        "more alike, and further right is better."
    )
    title = f"Genuine {comparison.terms.pairs} accepted, by group (Fig. 9 in Robinson et al., 2023)."
    return Figure(title, caption, [plot], table, table_open=True)


def flips_table(comparison: Comparison) -> Table:
    """Counts the pairs that each method fixes and breaks."""
    lead, terms = comparison.headline, comparison.terms
    return Table(
        f"Decisions that each method changes {at_target(comparison, lead)} (Fig. 10 in Robinson et al., "
        "2023)",
        ["Method", "Genuine, fixed", "Genuine, broken", "Impostor, fixed", "Impostor, broken"],
        [
            [method.label, *map(words.count, astuple(flipped))]
            for method in comparison.methods
            if (flipped := method.operating_points[lead].flips)
        ],
        "A decision is fixed if it is wrong without the method and right with it, and broken if it is the "
        f"other way round. The overall {terms.false_match} rate is held the same, so a method breaks about "
        f"as many impostor {terms.pairs} as it fixes. compare-flips.csv shows in which groups.",
    )


def flips(comparison: Comparison, thumbnails: Mapping[int, bytes]) -> list[Block]:
    """Gives the paper's Fig. 10: those counts, and examples with any photos of them."""
    examples: Rows = [
        [
            method.label,
            f"{'genuine' if pair.genuine else 'impostor'}, {'fixed' if pair.fixed else 'broken'}",
            pair.group or "",
            Cell(
                " and ".join(map(str, pair.face_rows)),
                photos=tuple(thumbnails[row] for row in pair.face_rows if row in thumbnails),
            ),
            words.signed(pair.margin_before),
            words.signed(pair.margin_after),
        ]
        for method in comparison.methods
        for pair in method.examples
    ]
    nearest = Table(
        "Examples",
        ["Method", "Pair", "Group", "Embedding rows", "Margin before", "Margin after"],
        examples,
        "Rows are counted from 0. The margin is the score minus the threshold, so 0 or more is a match.",
        text_columns=4,
    )
    return [
        flips_table(comparison),
        Section("The changed pairs nearest the original threshold", [nearest], folded=not thumbnails),
    ]
