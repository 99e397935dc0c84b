"""DET curves: each method against no mitigation, and the groups under one method."""

from dataclasses import replace

from evenface.auditing.report.tradeoff import det_plot
from evenface.comparison.report.methods import at_target, method_styles, named_method
from evenface.comparison.result import Comparison, DetCurve, Outcome
from evenface.metrics.results import Rates
from evenface.render.document import Figure
from evenface.render.planes import Line
from evenface.render.plot import Plot
from evenface.render.styles import COLOURS, Style, group_styles


def _line(name: str, style: Style, curve: DetCurve, rates: Rates) -> Line:
    """Makes a line of (FMR, FNMR), marked at `rates`."""
    fmr, fnmr = rates.fmr.value, rates.fnmr.value
    return Line(name, style, curve.points, None if fmr is None or fnmr is None else (fmr, fnmr))


def methods_det_plot(comparison: Comparison, method: Outcome | None = None) -> Plot | None:
    """Plots the overall curve of no mitigation with that of one method, or of every method."""
    styles, baseline = method_styles(comparison), comparison.methods[0]
    lines = [
        _line(each.label, styles[each.label], each.det, each.operating_points[comparison.headline].overall)
        for each in comparison.methods
        if each.det and (method is None or each is method or each is baseline)
    ]
    return det_plot(lines, comparison.terms, "DET curves, by method")


def groups_det_plot(comparison: Comparison, method: Outcome) -> Plot | None:
    """Plots each group's curve under one method. With more groups than colours, only the gaps' are named."""
    point, styles = method.operating_points[comparison.headline], group_styles(method.group_det)
    lines = [_line(name, styles[name], curve, point.groups[name]) for name, curve in method.group_det.items()]
    if len(lines) > len(COLOURS):
        named = {name for gap in point.gaps.values() for name in (gap.worst, gap.best)}
        lines = [line if line.name in named else replace(line, style=None) for line in lines]
    label = "no mitigation" if method is comparison.methods[0] else method.label
    return det_plot(lines, comparison.terms, f"The groups' DET curves, with {label}")


def det_curves(comparison: Comparison) -> Figure | None:
    """Shows every method's curve, and the groups' before and after the verdict's method, or the only one."""
    baseline, *others = comparison.methods
    method = others[0] if len(others) == 1 else named_method(comparison)
    by_group = [baseline] if method is baseline else [baseline, method]
    plots = [*(groups_det_plot(comparison, each) for each in by_group), methods_det_plot(comparison)]
    if not any(plots):
        return None
    caption = (
        "Each curve shows how the two errors change as the threshold moves. Lower and further left is "
        f"better. The marks show the thresholds that were set {at_target(comparison, comparison.headline)}. "
        "Each fold has its own threshold, and a curve moves them all together. The curves have no "
        "intervals, and their left ends rest on only a few errors."
    )
    return Figure("The trade-off between the two errors.", caption, list(filter(None, plots)), None)
