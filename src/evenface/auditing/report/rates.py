"""Error rates by group, at one operating point and across them."""

from collections.abc import Mapping, Sequence

from evenface.auditing.report.check import size_cells
from evenface.auditing.report.view import (
    ErrorWording,
    SystemView,
    established,
    kinds_at,
    name_of,
    rejects_unscored,
    setting,
    target_of,
)
from evenface.core import words
from evenface.metrics.results import OperatingPoint, Rates, System
from evenface.render.charts import Panel, interval_chart
from evenface.render.document import Cell, Figure, Record, Rows, Table, estimate_cell, table_of
from evenface.render.plot import Plot


def errors_figure(view: SystemView, *, joined: bool) -> Figure | None:
    """Plots both rates at the leading point, under a title that needs no glossary.

    Each has a plot of its own, unless they are `joined` in one that names the groups once.
    """
    point = view.headline
    if point.threshold is None:
        return None
    plots = [plot for kind in kinds_at(point) if (plot := rate_plot(view, point, kind))]
    caption = f"A {view.terms.false_match} lets an impostor in; "
    caption += f"a {view.terms.false_non_match} turns the right person away."
    if plots:
        caption += (
            " Further right is worse. A mark is the rate in this test, and its line is the 95% interval, "
            "where the true rate probably lies."
        )
    if joined and (both := both_rates_plot(view, point)):
        plots = [both]
    return Figure(f"Errors {setting(point)}.", caption, plots, None)


def _rate_panel(view: SystemView, point: OperatingPoint, kind: ErrorWording) -> Panel:
    """Makes the panel of one kind of error."""
    groups = view.with_overall(point.overall, point.groups)
    rows = view.rows({name: kind.of(rates) for name, rates in groups.items()})
    overall = kind.of(point.overall).value
    reference = ("overall rate", overall) if point.groups and overall is not None else None
    return Panel(kind.name, rows, f"{kind.attempt} attempts that {kind.verb}", reference=reference)


def rate_plot(view: SystemView, point: OperatingPoint, kind: ErrorWording) -> Plot | None:
    """Plots one kind of error by group."""
    if kind.of(point.overall).value is None:
        return None
    return interval_chart(kind.name, _rate_panel(view, point, kind))


def both_rates_plot(view: SystemView, point: OperatingPoint) -> Plot | None:
    """Plots both kinds of error by group, side by side."""
    if point.threshold is None:
        return None
    panels = (_rate_panel(view, point, kind) for kind in kinds_at(point))
    return interval_chart(f"Errors at {name_of(point)}, with 95% intervals", *panels)


def statement_plot(view: SystemView) -> Plot:
    """Plots both rates for the statement: 180 mm wide, and under 60 mm high for 8 groups or 85 mm for 20."""
    panels = (_rate_panel(view, view.headline, kind) for kind in kinds_at(view.headline))
    title = f"Each group's {view.terms.fmr} and {view.terms.fnmr}, with 95% intervals"
    return interval_chart(title, *panels, compact=True)


def rates_table(view: SystemView, point: OperatingPoint, *, every_group: bool = False) -> Table:
    """Tabulates both rates for the groups that the view shows, or for `every_group`."""
    groups: Mapping[str, Rates] = view.with_overall(point.overall, point.groups)
    if every_group:
        groups = {view.overall: point.overall, **point.groups}
    pair = view.terms.pair
    headers = ["Group", *(kind.name for kind in kinds_at(point))]
    rows: Rows = [[name, rates.fmr, rates.fnmr] for name, rates in groups.items()]
    notes = ["Each rate is followed by its 95% interval and its counts."]
    if rejects_unscored(view.audit):
        notes.append(f"The {words.plural(point.overall.unscored, pair)} with no score count as refused.")
    elif any(rates.unscored for rates in groups.values()):
        headers += [f"Unscored {pair}s", "Refused or unscored"]
        for row, rates in zip(rows, groups.values(), strict=True):
            row += [words.count(rates.unscored), rates.rejection]
        notes.append(
            f"The two error rates leave out {pair}s with no score. The last column counts a genuine {pair} "
            "with no score as refused."
        )
    known = {key: mean for key, mean in point.group_mean.items() if mean.value is not None}
    if len(point.groups) > 1 and known:
        means = ", ".join(
            f"{getattr(view.terms, key)} {words.with_interval(mean)}" for key, mean in known.items()
        )
        notes.append(
            f"The overall rates pool all {pair}s. With equal weight for every group, they are: {means}."
        )
    return Table(f"Rates at {threshold_name(point)}", headers, rows, " ".join(notes))


def threshold_name(point: OperatingPoint) -> str:
    """Names an operating point together with its threshold."""
    name = name_of(point)
    if target_of(point) and point.threshold is not None:
        name += f", threshold {words.score(point.threshold)}"
    if point.equivalent_cosine is not None:
        name += f" (cosine {words.score(point.equivalent_cosine)})"
    return name


def threshold_note(threshold: float | None) -> str:
    return "no threshold" if threshold is None else f"threshold {words.score(threshold)}"


def point_cell(point: OperatingPoint) -> Cell:
    """Makes the cell that names an operating point's row."""
    notes = [threshold_note(point.threshold)] if target_of(point) else []
    if point.support and not point.support.supported:
        notes.append("too little data")
    return Cell(words.capitalised(name_of(point)), tuple(notes))


def _ratio_cell(point: OperatingPoint, kind: ErrorWording) -> Cell:
    """Makes a cell of the highest rate over the lowest, which says whether the gap is established."""
    ratio = point.disparity.get(f"{kind.key}_max_min")
    if ratio is None or words.value(ratio) == words.NOT_MEASURED:
        return Cell(words.NOT_MEASURED)
    sure = established(point, kind)
    value, limits = words.value(ratio, words.times), words.interval(ratio, words.times)
    if ratio.value is None and sure:
        value, limits = limits, "the lowest has no errors"
    notes = (limits, "more than chance" if sure else "gap not shown")
    return Cell(value, tuple(filter(None, notes)), "bad" if sure else "")


def summary_table(title: str, first: str, points: Sequence[tuple[Cell, OperatingPoint]]) -> Table:
    """Tabulates the overall rates and the largest gaps, with a row for each operating point or system."""
    kinds = kinds_at(points[0][1])
    compared = kinds if any(len(point.groups) > 1 for _, point in points) else ()
    rows: list[Record] = [
        {
            first: label,
            **{f"Overall {kind.short}": kind.of(point.overall) for kind in kinds},
            **{f"{kind.short}, highest / lowest group": _ratio_cell(point, kind) for kind in compared},
        }
        for label, point in points
    ]
    note = (
        "A gap is called “more than chance” only after allowing for the number of comparisons in this "
        "report. So a gap may not be shown even though the interval of its ratio lies above 1."
    )
    return table_of(title, rows, note if compared else "")


def points_table(view: SystemView) -> Table | None:
    """Sums up every operating point, if there are several."""
    points = [(point_cell(point), point) for point in view.system.operating_points]
    return summary_table("All operating points", "Operating point", points) if len(points) > 1 else None


def tpr_table(view: SystemView, points: Sequence[OperatingPoint]) -> Table:
    """Tabulates each group's true positive rate at each of these points."""
    rates = [view.with_overall(point.overall, point.groups) for point in points]
    rows: Rows = [[name, *(column[name].tpr for column in rates)] for name in rates[0]]
    headers = ["Group", *(words.capitalised(name_of(point)) for point in points)]
    return Table(
        f"Genuine {view.terms.pairs} accepted (TPR), with one threshold for all groups", headers, rows
    )


def percent_error_plot(view: SystemView, point: OperatingPoint) -> Plot | None:
    """Plots how far each group's FMR is from the overall FMR."""
    if len(point.groups) < 2 or not point.overall.fmr.errors:
        return None
    rows = view.rows({name: group.percent_error for name, group in view.some(point.groups).items()})
    title = f"Percent error at {_supported_name(point)}"
    axis = f"group's {view.terms.fmr} above the overall {view.terms.fmr}"
    return interval_chart(title, Panel(title, rows, axis, words.signed_percent, ("overall", 0)))


def _supported_name(point: OperatingPoint) -> str:
    return name_of(point) + (" (too little data)" if point.support and not point.support.supported else "")


def percent_error_table(view: SystemView, points: Sequence[OperatingPoint]) -> Table | None:
    """Tabulates how far each group's FMR is from the overall FMR, at each of these points."""
    points = [point for point in points if len(point.groups) > 1 and point.overall.fmr.errors]
    if not points:
        return None
    rows: Rows = [
        [name, *(estimate_cell(point.groups[name].percent_error, words.signed_percent) for point in points)]
        for name in view.shown
    ]
    return Table(
        f"How far each group's {view.terms.fmr} is from the overall {view.terms.fmr} (percent error)",
        ["Group", *(words.capitalised(_supported_name(point)) for point in points)],
        rows,
        f"At +100% a group has twice the overall rate of {view.terms.false_matches}, "
        "and at −100% it had none.",
    )


def counts_table(view: SystemView) -> Table:
    """Tabulates each group's size and equal error rate."""
    system = view.system
    eers = view.with_overall(system.eer, system.group_eer)
    rows: list[Record] = [
        {
            "Group": name,
            **size_cells(counts, view.terms.pairs),
            f"Unscored {view.terms.pairs}": words.count(counts.unscored),
            "Equal error rate (EER)": eers.get(name, words.NOT_MEASURED),
        }
        for name, counts in view.with_overall(system.counts, system.group_counts).items()
    ]
    scale = {None: "", True: " of unit-length embeddings", False: " of embeddings as given"}
    note = (
        f"{view.terms.pairs.capitalize()} are compared by {system.metric}{scale[system.normalised]}; "
        f"{'lower' if system.distance else 'higher'} is more alike. The EER is a group's error rate at the "
        "threshold where its two error rates are equal."
    )
    return table_of("The data behind the figures", rows, note)


def eer_and_accuracy(system: System) -> str:
    """States a system's equal error rate and accuracy, where it has them."""
    sentences = []
    if system.eer.value is not None:
        sentences.append(f"Equal error rate {words.with_interval(system.eer)}.")
    if system.accuracy.value is not None:
        sentences.append(f"Accuracy {words.with_interval(system.accuracy)}{impostor_share(system)}.")
    return " ".join(sentences)


def impostor_share(system: System) -> str:
    """Says which mix of pairs an accuracy is for, as the end of a sentence."""
    share = system.accuracy_table and system.accuracy_table.impostor_share
    return f", on pairs of which {words.percent(share)} are impostors" if share else ""
