"""The measures of disparity in plain words, and false matches between groups."""

from evenface.auditing.report.verdict import same_group_sentence
from evenface.auditing.report.view import KINDS, SystemView, kinds_at, measured, name_of
from evenface.core import words
from evenface.core.estimates import Estimate, Rate
from evenface.metrics.results import OperatingPoint
from evenface.render.document import Cell, Figure, Rows, Section, Table, estimate_cell
from evenface.render.heatmap import heatmap
from evenface.render.plot import Plot

_MOST_IN_MATRIX = 24  # groups whose names can be read on a page

# How to write each of `metrics.disparity.MEASURES`, less any fmr_ or fnmr_: its name, format and meaning.
# A measure that has no line here is shown under its key.
_WORDING: dict[str, tuple[str, words.Format, str]] = {
    "max_min": (
        "Max / min",
        words.times,
        "The highest group's rate divided by the lowest group's. 1 means no gap.",
    ),
    "max_mean": (
        "Max / mean",
        words.times,
        "The highest rate divided by the average of the groups. 1 means no gap.",
    ),
    "max_geomean": (
        "Max / geometric mean",
        words.times,
        "The highest rate divided by a typical group's. 1 means no gap.",
    ),
    "log_spread": (
        "Log spread",
        words.number,
        "How far a group is from the typical one, on average, in powers of ten. 0 means no gap, and 0.3 "
        "means a factor of 2.",
    ),
    "gini": ("Gini", words.number, "0 if errors are spread evenly; 1 if one group has them all."),
    "garbe": (
        "GARBE",
        words.number,
        "The average of the two Gini figures. 0 means no gap, and 1 is the largest possible gap.",
    ),
    "fdr": (
        "Fairness discrepancy rate (FDR)",
        words.near_one,
        "1 minus the average, over both kinds of error, of the difference between the highest and lowest "
        "group. 1 means no gap, but when errors are rare it stays near 1 however uneven they are.",
    ),
    "inequity_rate": (
        "Inequity rate",
        words.times,
        "The geometric mean of the two max / min ratios. 1 means no gap.",
    ),
    "ser": (
        "Max / min of the mean error",
        words.times,
        "Each group's two error rates are averaged, and the highest average is divided by the lowest. 1 "
        "means no gap.",
    ),
    "std": (
        "Spread of the mean error",
        words.percent,
        "The standard deviation of those averaged rates. 0 means no gap.",
    ),
}


def disparity_tables(point: OperatingPoint) -> list[Table]:
    """Tabulates the measures of disparity: those of each error, and those that join both."""
    found = point.disparity
    if len(point.groups) < 2 or point.threshold is None:
        return []
    per_rate = [key.removeprefix("fmr_") for key in found if key.startswith("fmr_")]
    single = [_measure_row(key, found[f"fmr_{key}"], found[f"fnmr_{key}"]) for key in per_rate]
    joint = [_measure_row(key, found[key]) for key in found if not key.startswith(("fmr_", "fnmr_"))]
    note = (
        "Chance alone moves every measure away from “no gap”, especially when there are few errors or many "
        "groups."
    )
    if any(item.value is None for item in found.values()):
        note += (
            " A ratio is undefined when a group has no errors, but the lower limit of its interval still "
            "holds."
        )
    if any(len(measured(point, kind)) < len(point.groups) for kind in KINDS):
        note += (
            " A group with no genuine pairs, or no impostor pairs, is left out of the measures that need "
            "them."
        )
    return [
        Table(
            "Measures of the gap in each error",
            ["Measure", *(kind.short for kind in kinds_at(point))],
            single,
        ),
        Table("Measures that combine both errors", ["Measure", "Value"], joint, note),
    ]


def _measure_row(key: str, *estimates: Estimate) -> list[Cell]:
    name, show, meaning = _WORDING.get(key, (key, words.number, ""))
    return [Cell(name, (meaning,) if meaning else ()), *(estimate_cell(each, show) for each in estimates)]


def _matrix(view: SystemView, point: OperatingPoint) -> dict[str, list[Rate | None]]:
    """Gives the FMR between each two groups that are shown. It is empty unless some pair crosses groups."""
    names = list(view.some(point.fmr_matrix))
    cells = {a: [point.fmr_matrix[a].get(b) for b in names] for a in names}
    crossed = any(rate and rate.trials for i, row in enumerate(cells.values()) for rate in row[i + 1 :])
    return cells if crossed else {}


def matrix_plot(view: SystemView, point: OperatingPoint) -> Plot | None:
    """Plots the FMR between groups as shades."""
    if not (cells := _matrix(view, point)):
        return None
    shares = [[rate.value if rate else None for rate in row] for row in cells.values()]
    title = f"{view.terms.fmr} between groups at {name_of(point)}"
    note = f"Shades are on a log scale. A blank has no pairs. {_estimated(point)}".strip()
    return heatmap(title, list(cells), shares, note, "log")


def _estimated(point: OperatingPoint) -> str:
    return "Rates between two large groups are estimated from a sample." if point.sampled_groups else ""


def matrix_table(view: SystemView, point: OperatingPoint) -> Table:
    """Tabulates the FMR between groups, with each pair of groups once."""
    cells = _matrix(view, point)
    rows: Rows = [
        [one, other, rate]
        for index, (one, row) in enumerate(cells.items())
        for other, rate in list(zip(cells, row, strict=True))[index:]
        if rate and rate.trials
    ]
    title = f"{view.terms.fmr} between groups at {name_of(point)}"
    return Table(title, ["One face", "The other", view.terms.fmr], rows, _estimated(point), text_columns=2)


def matrix_figure(view: SystemView, point: OperatingPoint) -> Figure | Section | None:
    """Shows who is mistaken for whom: drawn for a lone system's leading point, and else as a folded table."""
    plot, table = matrix_plot(view, point), matrix_table(view, point)
    if plot is None:
        return None
    title, same_group = "Who is mistaken for whom", same_group_sentence(view.audit, point).strip()
    if point is not view.headline or len(view.audit.systems) > 1 or len(view.shown) > _MOST_IN_MATRIX:
        return Section(title, [same_group, table], folded=True)
    caption = (
        f"Each square is the {view.terms.fmr} of impostor {view.terms.pairs} with one face from its row's "
        f"group and one from its column's. Darker is worse. The diagonal holds the {view.terms.pairs} from "
        "inside one group. "
    )
    if view.audit.impostors == "within":
        caption += "Only those are used to set the threshold and count in the other figures. "
    return Figure(f"{title}.", caption + same_group, [plot], table)
