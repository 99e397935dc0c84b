"""Shows what hiding costs: each method's leak, against its FNMR over the budgets given, and who pays."""

from evenface.comparison.report.methods import at_target, method_styles, short_cell
from evenface.comparison.report.refusals import gap_cell, worst_served
from evenface.comparison.result import Comparison, Outcome, Performance
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.leakage.report.evidence import GUESSES
from evenface.leakage.report.verdict import LEAK_TITLE, chance, without_outside_data
from evenface.render.charts import Panel, Row, interval_chart
from evenface.render.document import Cell, Figure, Record, Rows, Table, table_of
from evenface.render.planes import scatter_chart
from evenface.render.plot import Plot
from evenface.render.scales import scale_for


def fnmr_table(comparison: Comparison) -> Table:
    """Tabulates each method's FNMR: the groups' mean, worst and gap, and that over all impostors."""
    rows = []
    for method in comparison.methods:
        point = method.operating_points[comparison.headline]
        row: Record = {"Method": method.label}
        if point.groups and point.group_mean_fnmr:
            row["Mean of groups"] = short_cell(point.group_mean_fnmr)
            row["Worst group"] = worst_served(point)
            row["Gap"] = gap_cell(point.refusals)
        rows.append(row | {"All impostors": short_cell(point.all_impostors.fnmr)})
    note = (
        "For “All impostors” the threshold is set on impostors from any group. For the other columns it is "
        "set on impostors from the person's own group."
    )
    return table_of(
        f"Who pays: {comparison.terms.fnmr} {at_target(comparison, comparison.headline)}", rows, note
    )


def leak_table(comparison: Comparison) -> Table:
    """Tabulates the leak of each attribute, for each method that gives vectors."""
    original = comparison.methods[0].leaks
    rows: Rows = [
        [method.label, *(_leak_cell(method, attribute) for attribute in method.leaks)]
        for method in comparison.methods
        if original and not method.adjusts_scores
    ]
    return Table(
        LEAK_TITLE,
        ["Method", *(f"{name} (chance {chance(leak)})" for name, leak in original.items())],
        rows,
        "Each attacker was trained on the method's own embeddings, and tested on people whom it had not "
        "seen. Changes are in percentage points. A method that adjusts scores leaves the leak as it was. "
        f"{without_outside_data(original)}".strip(),
    )


def _leak_cell(method: Outcome, attribute: str) -> Cell:
    """Shows a leak, with the interval of its change under it."""
    cell, change = short_cell(method.leaks[attribute].accuracy), method.leak_changes.get(attribute)
    if change is not None and (interval := words.interval(change, words.points)):
        return Cell(cell.text, (*cell.notes, f"(change {interval})"))
    return cell


def leak_plot(comparison: Comparison, attribute: str) -> Plot:
    """Plots one attribute's leak, for each method that gives vectors."""
    styles, title = method_styles(comparison), f"Leak of {attribute}"
    rows = [
        Row(method.label, method.leaks[attribute].accuracy, styles[method.label])
        for method in comparison.methods
        if not method.adjusts_scores
    ]
    reference = ("chance", comparison.methods[0].leaks[attribute].chance)
    return interval_chart(title, Panel(title, rows, GUESSES, reference=reference, include=(0, 1)))


def frontier_plot(comparison: Comparison, attribute: str) -> Plot:
    """Plots one attribute's leak against FNMR. All budgets of a method share the style of its first."""
    methods, by_label = comparison.methods, method_styles(comparison)
    styles = {method.name: by_label[method.label] for method in reversed(methods)}
    fnmr = [_mean_fnmr(method.operating_points[comparison.headline]) for method in methods]
    leaks = [method.leaks[attribute].accuracy for method in methods]
    guessing = methods[0].leaks[attribute].chance
    return scatter_chart(
        f"Leak of {attribute}, against {comparison.terms.fnmr}",
        [(m.name, x, y, styles[m.name]) for m, x, y in zip(methods, fnmr, leaks, strict=True)],
        scale_for(
            f"mean {comparison.terms.fnmr} of the groups, {at_target(comparison, comparison.headline)}",
            fnmr,
            include=(),
        ),
        scale_for(
            f"attacker's accuracy (chance is {words.exact_percent(round(guessing, 3))})",
            leaks,
            include=(guessing,),
        ),
    )


def _mean_fnmr(point: Performance) -> Estimate:
    """Gives the groups' mean FNMR, or the overall one where there are no groups."""
    if point.groups and point.group_mean_fnmr:
        return point.group_mean_fnmr
    return point.overall.fnmr


def frontier(comparison: Comparison) -> Figure | Table:
    """Puts a plot for each attribute with the table of FNMRs, and says how to read them."""
    methods = comparison.methods
    plots = [frontier_plot(comparison, attribute) for attribute in methods[0].leaks]
    if not plots:
        return fnmr_table(comparison)
    caption = (
        "The lower a method is, the more it hides from the attackers tried, though other attackers may do "
        "better. The further left it is, the fewer genuine attempts it refuses. "
    )
    if any(method.budget is not None for method in methods):
        caption += "A line joins the results of one method at its different budgets."
    else:
        caption += (
            f"Give --budget several times to see how much more a higher {comparison.terms.fnmr} would hide."
        )
    return Figure("What hiding costs.", caption, plots, fnmr_table(comparison), table_open=True)
