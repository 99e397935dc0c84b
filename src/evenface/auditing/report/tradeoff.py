"""DET and ROC curves: both errors over all thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evenface.auditing.report.scores import SAMPLED, evenly_spaced
from evenface.auditing.report.view import SystemView, name_of
from evenface.core import words
from evenface.core.terms import Terms
from evenface.metrics.results import Curve, Curves, Rates
from evenface.render.document import Figure, Rows, Table
from evenface.render.planes import Line, line_chart
from evenface.render.plot import Plot
from evenface.render.scales import deviate_scale, linear_scale, log_scale
from evenface.render.styles import COLOURS, Style

MOST_BANDS = 4  # curves, beyond which their bands would hide each other
_MOST_SYSTEMS = 3  # that each get a plot of their groups' curves


def det_line(name: str, style: Style | None, curve: Curve, rates: Rates, *, banded: bool) -> Line:
    """Makes a line of (FMR, FNMR) along a curve, marked at `rates`.

    Its band joins both lower limits to both upper ones.
    """
    points = []
    if curve.impostor_pairs and curve.genuine_pairs:
        counts = zip(curve.false_matches, curve.false_non_matches, strict=True)
        points = [(fm / curve.impostor_pairs, fnm / curve.genuine_pairs) for fm, fnm in counts]
    fmr, fnmr = rates.fmr.value, rates.fnmr.value
    bands = [band for band in curve.bands if banded and band.fmr.value and band.fnmr.value]
    lows = [(band.fmr.low or 0, band.fnmr.low or 0) for band in bands]
    highs = [(band.fmr.high or 1, band.fnmr.high or 1) for band in reversed(bands)]
    return Line(name, style, points, None if fmr is None or fnmr is None else (fmr, fnmr), [*lows, *highs])


def group_lines(view: SystemView, curves: Curves) -> list[Line]:
    """Makes each group's line. With more groups than colours, only those at the ends of a gap are named."""
    point, by_group = view.headline, view.with_overall(curves.overall, curves.groups)
    rates = view.with_overall(point.overall, point.groups)
    named = set[str | None](by_group)
    if len(by_group) > len(COLOURS) + 1:
        named = {view.overall, *(name for gap in point.gaps.values() for name in (gap.worst, gap.best))}
    return [
        det_line(
            name,
            view.style(name) if name in named else None,
            curve,
            rates[name],
            banded=name == view.overall or len(by_group) <= MOST_BANDS,
        )
        for name, curve in by_group.items()
    ]


def det_plot(
    lines: Sequence[Line], terms: Terms, title: str = "DET curves (normal-deviate axes)"
) -> Plot | None:
    """Plots DET curves, down to the rarest errors seen, and up to a half or the operating point."""
    points = [(x, y) for line in lines for x, y in line.points if 0 < x < 1 and 0 < y < 1]
    if not points:
        return None
    marks = [line.mark for line in lines if line.mark and min(line.mark) > 0]
    widest = max(0.5, min(x for x, _ in points), *(x for x, _ in marks))
    fmr, fnmr = zip(*(point for point in points if point[0] <= widest), strict=True)
    across = deviate_scale(f"{terms.false_match} rate ({terms.fmr})", min(fmr), widest)
    return line_chart(
        title,
        lines,
        across,
        deviate_scale(f"{terms.false_non_match} rate ({terms.fnmr})", min(fnmr), max(fnmr)),
    )


def roc_plot(lines: Sequence[Line], terms: Terms) -> Plot | None:
    """Plots the same lines as ROC curves."""
    flipped = [
        replace(
            line,
            points=[(x, 1 - y) for x, y in line.points],
            mark=line.mark and (line.mark[0], 1 - line.mark[1]),
            band=[(x, 1 - y) for x, y in line.band],
        )
        for line in lines
    ]
    points = [point for line in flipped for point in line.points if point[0] > 0]
    if not points:
        return None
    across = log_scale(
        f"{terms.false_match} rate ({terms.fmr}), log scale", [0.1, 1, *(x for x, _ in points)]
    )
    up = linear_scale("true positive rate (TPR)", [0.99, 1, *(y for _, y in points)], words.percent)
    return line_chart("ROC curves", flipped, across, up)


def tradeoff_figures(view: SystemView, curves: Curves) -> list[Figure]:
    """Shows the DET curves, or the ROC curves where no threshold gives both kinds of error."""
    lines = group_lines(view, curves)
    if not lines[0].points or len(view.audit.systems) > _MOST_SYSTEMS:
        return []
    by_group = view.with_overall(curves.overall, curves.groups)
    caption = "Each curve shows both errors at every threshold; lower and further left is better. "
    plot = det_plot(lines, view.terms)
    if plot is None:
        caption = "No threshold gives both kinds of error, so the curves are ROC curves: higher is better. "
    caption += "Shading is a 95% band."
    if view.headline.threshold is not None:
        caption += f" Marks stand at {name_of(view.headline)}."
    if any(line.style and line.mark and not min(line.mark) for line in lines):
        caption += " A rate of zero cannot be drawn on these axes, so it has no mark."
    if not all(line.style for line in lines):
        caption += " The groups with the highest and lowest rates are in colour."
    if any(curve.exact_from for curve in by_group.values()):
        caption += f" {SAMPLED} No band is drawn at those thresholds."
    plots = list(filter(None, [plot or roc_plot(lines, view.terms)]))
    return [
        Figure("The trade-off between the two errors.", caption, plots, _bands_table(by_group, view.terms))
    ]


def _bands_table(by_group: Mapping[str, Curve], terms: Terms) -> Table:
    """Tabulates a few points of each curve, with their intervals."""
    rows: Rows = [
        [name, words.score(band.threshold), band.fmr, band.fnmr]
        for name, curve in by_group.items()
        for band in evenly_spaced(curve.bands, 6)
    ]
    note = "The tables of curves and bands beside this report have every point."
    return Table("Points on the curves", ["Group", "Threshold", terms.fmr, terms.fnmr], rows, note)
