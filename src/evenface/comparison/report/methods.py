"""Sets the methods side by side, in disparity and accuracy."""

from evenface.comparison.report.refusals import gap_cell
from evenface.comparison.result import BASELINE, Comparison, Outcome
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.leakage.accuracy import surely_falls, surely_rises
from evenface.render.document import Cell, Figure, Record, Rows, Table, table_of
from evenface.render.planes import scatter_chart
from evenface.render.plot import Plot
from evenface.render.scales import scale_for
from evenface.render.styles import GREY, Style, group_styles

BASELINE_STYLE = Style(GREY, "p")


def at_target(comparison: Comparison, index: int) -> str:
    """Writes "at FMR 0.1%"."""
    return f"at {comparison.terms.fmr} {words.exact_percent(comparison.targets[index].target_fmr)}"


def method_styles(comparison: Comparison) -> dict[str, Style]:
    """Gives each method a colour and a marker, by its label."""
    baseline, *others = (method.label for method in comparison.methods)
    return {baseline: BASELINE_STYLE, **group_styles(others)}


def named_method(comparison: Comparison) -> Outcome:
    """Finds the method that the verdict names, or else the baseline."""
    named = (comparison.recommendation.method, comparison.recommendation.budget)
    methods = comparison.methods
    return next((each for each in methods if (each.name, each.budget) == named), methods[0])


def short_cell(estimate: Estimate, show: words.Format = words.percent) -> Cell:
    """Shows a value and its interval, without counts or reasons."""
    return Cell(words.value(estimate, show), tuple(filter(None, [words.interval(estimate, show)])))


def _change_cell(change: Estimate, show: words.Format) -> Cell:
    """Shows a change in which lower is better. It is marked only if its interval excludes zero."""
    cell = short_cell(change, show)
    if surely_falls(change):
        return Cell(f"{cell.text} better", cell.notes, "good")
    if surely_rises(change):
        return Cell(f"{cell.text} worse", cell.notes, "bad")
    return cell


def headline_table(comparison: Comparison, most: int) -> Table:
    """Tabulates at most this many methods in a line each. The baseline and the verdict's are kept first."""
    methods = comparison.methods
    by_priority = dict.fromkeys(each.label for each in (methods[0], named_method(comparison), *methods))
    kept = list(by_priority)[:most]
    terms = comparison.terms
    title = words.capitalised(at_target(comparison, comparison.headline))
    title += f" ({terms.fmr}: impostor accepted; {terms.fnmr}: right person refused)"
    if most < len(methods):
        title += f"; {most} of {len(methods)} rows"
    shown = [each for each in methods if each.label in kept]
    return table_of(title, [_headline_row(comparison, each) for each in shown])


def _headline_row(comparison: Comparison, method: Outcome) -> Record:
    point, terms = method.operating_points[comparison.headline], comparison.terms
    row: Record = {"Method": f"{method.label} (scores)" if method.adjusts_scores else method.label}
    if not comparison.attribute:
        return row | {terms.fmr: short_cell(point.overall.fmr), terms.fnmr: short_cell(point.overall.fnmr)}
    ends = point.refusals
    return row | {
        f"{terms.fmr} max/min": words.value(point.disparity["fmr_max_min"], words.times),
        terms.fnmr: words.value(point.overall.fnmr),
        f"Worst {terms.fnmr}": words.percent(ends.highest) if ends else words.NOT_MEASURED,
        f"{terms.fnmr} gap": gap_cell(ends),
    }


def overview(comparison: Comparison, index: int) -> Table:
    """Tabulates each method's disparities and TPRs at one target."""
    rows, terms = [], comparison.terms
    for method in comparison.methods:
        point = method.operating_points[index]
        row: Record = {"Method": method.label}
        if comparison.attribute:
            row[f"{terms.fmr} max/min"] = short_cell(point.disparity["fmr_max_min"], words.times)
            row[f"{terms.fnmr} max/min"] = short_cell(point.disparity["fnmr_max_min"], words.times)
            row["TPR, same group"] = short_cell(point.overall.tpr)
            row["TPR, all impostors"] = short_cell(point.all_impostors.tpr)
        else:
            row[f"{terms.fmr} reached"], row["TPR"] = point.overall.fmr, short_cell(point.overall.tpr)
        rows.append(row)
    note = (
        "TPR is the share of genuine attempts that are accepted. For “same group” the threshold is set on "
        "impostors from the person's own group, and for “all impostors” on impostors from any group. "
        "Max/min is the highest group's rate divided by the lowest group's, and is undefined where a group "
        "had no errors."
    )
    return table_of(f"Each method {at_target(comparison, index)}", rows, note if comparison.attribute else "")


def changes(comparison: Comparison, index: int) -> Table:
    """Tabulates each method's paired changes at one target."""
    terms = comparison.terms

    def row(method: Outcome) -> Record:
        point = method.operating_points[index]
        change = point.change
        return {
            "Method": method.label,
            f"{terms.fmr} reached": point.overall.fmr,
            f"{terms.fmr} Gini": short_cell(point.disparity["fmr_gini"], words.number),
            "Gini change": _change_cell(change.fmr_gini, words.signed) if change else "",
            f"{terms.fnmr} change, same group": _change_cell(change.fnmr, words.points) if change else "",
            f"{terms.fnmr} change, all impostors": _change_cell(change.fnmr_all, words.points)
            if change
            else "",
        }

    return table_of(
        f"Changes from no mitigation {at_target(comparison, index)}, on the same {terms.pairs}",
        map(row, comparison.methods),
        f"The Gini coefficient is 0 if every group has the same {terms.fmr}, and grows as they differ. "
        f"Changes in {terms.fnmr} are in percentage points. The ranges are 95% intervals. The verdict uses "
        "wider intervals, which allow for the number of methods tried.",
    )


def refusal_changes(comparison: Comparison, index: int) -> Table:
    """Tabulates each method's paired changes in the worst-served group's FNMR, and in the groups' gap."""
    rows: Rows = [
        [
            method.label,
            _change_cell(change.worst_fnmr, words.points),
            _change_cell(change.fnmr_span, words.points),
            _change_cell(change.fnmr_max_min, words.signed),
        ]
        for method in comparison.methods
        if (change := method.operating_points[index].change)
        and comparison.attribute
        and change.worst_fnmr
        and change.fnmr_span
    ]
    return Table(
        f"Changes in refusals {at_target(comparison, index)}",
        ["Method", "Most refused group, in points", "Gap, in points", "Gap, as a ratio"],
        rows,
        "The gap is between the most and the least refused group. The ranges are 95% intervals.",
    )


def trade_off_plot(comparison: Comparison) -> Plot | None:
    """Plots each method's TPR against the Gini of its groups' FMRs, if both were measured."""
    styles, lead = method_styles(comparison), comparison.headline
    points = [method.operating_points[lead] for method in comparison.methods]
    gini = [point.disparity["fmr_gini"] for point in points]
    tpr = [point.all_impostors.tpr for point in points]
    if gini[0].value is None or tpr[0].value is None:
        return None
    return scatter_chart(
        f"TPR against disparity, {at_target(comparison, lead)}",
        [(m.label, x, y, styles[m.label]) for m, x, y in zip(comparison.methods, gini, tpr, strict=True)],
        scale_for(f"Gini of the groups' {comparison.terms.fmr}s (0 is even)", gini, words.number),
        scale_for("TPR, all impostors", tpr, include=()),
    )


def trade_offs(comparison: Comparison) -> Figure | Table:
    """Puts that plot with the overview, and says how to read them."""
    plot, table = trade_off_plot(comparison), overview(comparison, comparison.headline)
    caption = (
        f"The further left, the more alike the groups' {comparison.terms.false_match} rates are. The higher "
        "up, the more genuine attempts are accepted (TPR). Hiding people's groups makes people from "
        "different groups look more alike, which can lower the TPR when the threshold is set on all "
        "impostors."
    )
    return Figure("Disparity and accuracy.", caption, [plot], table, table_open=True) if plot else table


def kinds_table(comparison: Comparison) -> Table:
    """Tabulates what each method changes, and its accuracy if pairs were listed."""
    rows = []
    for method in comparison.methods:
        row: Record = {"Method": method.label, "Changes": _what_it_changes(method)}
        if method.accuracy is not None:
            row["Accuracy"] = short_cell(method.accuracy)
        rows.append(row)
    title = "What each method changes"
    if "Accuracy" in rows[0]:
        title += ", and its accuracy on the listed pairs"
    return table_of(title, rows, text_columns=2)


def _what_it_changes(method: Outcome) -> str:
    if method.name == BASELINE:
        return "nothing"
    if method.needs_groups:
        return "scores, using each face's group"
    return "scores" if method.adjusts_scores else "embeddings"
