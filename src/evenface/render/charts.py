"""Charts with a row for each group or method: intervals and boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.render.canvas import Canvas, Legend, PanelFrame, row_layout
from evenface.render.plot import Plot
from evenface.render.scales import Scale, linear_scale, scale_for
from evenface.render.styles import COLUMN, NAME_SHARE, PAGE, Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLAIN = Style()
_PAIRED_ROW = 16.0  # points: the height of a row with two marks
_LEFT_ARROW, _RIGHT_ARROW = 4, 5  # Matplotlib's markers
_MEASURED = "measured, with 95% interval"
_REFERENCE_LINE: dict[str, Any] = {"linewidth": 0.7, "linestyle": (0, (4, 3))}


@dataclass(frozen=True)
class Row:
    """A line of an interval chart. `before` is drawn above it, with a hollow mark."""

    label: str
    estimate: Estimate
    style: Style = _PLAIN
    before: Estimate | None = None


@dataclass(frozen=True)
class Panel:
    """One panel of an interval chart.

    `reference` is a dashed line's name and its place. The scale covers all of `include`. `stages` name the
    hollow and the filled marks, where rows have both.
    """

    title: str
    rows: Sequence[Row]
    axis: str
    show: words.Format = words.percent
    reference: tuple[str, float] | None = None
    include: Sequence[float] = (0,)
    stages: tuple[str, str] = ("before", "after")

    def scale(self) -> Scale:
        estimates = [item for row in self.rows for item in (row.estimate, row.before) if item is not None]
        include = [*self.include, self.reference[1]] if self.reference else self.include
        return scale_for(self.axis, estimates, self.show, include=include)

    def frame(self) -> PanelFrame:
        return PanelFrame(
            self.scale(), self.title, [words.value(row.estimate, self.show) for row in self.rows]
        )


def interval_chart(title: str, *panels: Panel, compact: bool = False) -> Plot:
    """Charts a mark and its interval for each row, with the value at the right.

    One panel fills a column, and two or three the page. They have the same rows. A `compact` chart has no
    heading, and one line for a name.
    """
    width = COLUMN if len(panels) == 1 and not compact else PAGE
    if compact:
        name_share, name_lines = 0.42, 1
    else:
        name_share, name_lines = (NAME_SHARE if len(panels) < 3 else 0.2), 3

    def draw(canvas: Canvas) -> None:
        rows = panels[0].rows
        least_height = _PAIRED_ROW if any(row.before is not None for row in rows) else 0
        layout = row_layout([row.label for row in rows], name_share * width, least_height, name_lines)
        frames = [panel.frame() for panel in panels]
        all_axes = canvas.rows(layout, frames)
        for axes, panel, frame in zip(all_axes, panels, frames, strict=True):
            _draw_panel(canvas, axes, panel, frame.scale, layout.places)
        canvas.legend(all_axes[0], _legend(canvas, panels), below=True)

    parts = [interval_chart(panel.title, panel) for panel in panels] if width > COLUMN else []
    return Plot(title, draw, width, headed=not compact, parts=parts)


def _legend(canvas: Canvas, panels: Sequence[Panel]) -> Legend:
    """Names each kind of line and mark that the panels have. A row's own name explains its colour."""
    rows = [row for panel in panels for row in panel.rows]
    mark = canvas.styled(_PLAIN).mark
    entries: dict[str, dict[str, Any]] = {}
    if any(row.before is not None for row in rows):
        before, after = panels[0].stages
        entries[before] = mark | {"linestyle": "", "markerfacecolor": canvas.paper}
        entries[after] = mark | {"linestyle": ""}
        entries["95% interval"] = {"color": canvas.ink}
    else:
        entries[_MEASURED] = mark
    estimates = [each for row in rows for each in (row.estimate, row.before) if each is not None]
    arrow = {"color": canvas.ink, "markersize": 4, "linestyle": ""}
    if any(each.low is None and each.high is not None for each in estimates):
        entries["no lower limit"] = arrow | {"marker": _LEFT_ARROW}
    if any(each.high is None and each.low is not None for each in estimates):
        entries["no upper limit"] = arrow | {"marker": _RIGHT_ARROW}
    for panel in panels:
        if panel.reference:
            entries[panel.reference[0]] = _REFERENCE_LINE | {"color": canvas.muted}
    return entries


def _draw_panel(canvas: Canvas, axes: "Axes", panel: Panel, scale: Scale, places: Sequence[float]) -> None:
    if panel.reference:
        axes.axvline(panel.reference[1], color=canvas.muted, **_REFERENCE_LINE)
    for row, place in zip(panel.rows, places, strict=True):
        style = canvas.styled(row.style)
        if row.before is not None:
            _draw_interval(axes, row.before, place - 3, scale, style, canvas.paper)
            place += 3
        _draw_interval(axes, row.estimate, place, scale, style, style.colour)


def _draw_interval(axes: "Axes", found: Estimate, y: float, scale: Scale, style: Style, fill: str) -> None:
    """Draws one line through the limits and the marked value. A missing limit is an arrow at the edge."""
    ends = interval_ends(found, scale)
    if found.value is not None:
        points = [*ends[:1], found.value, *ends[1:]]
        marked = [1 if ends else 0]
        axes.plot(points, [y] * len(points), ls="-", markerfacecolor=fill, markevery=marked, **style.mark)
    elif ends:
        axes.plot(ends, [y, y], ls="-", color=style.colour)
    for limit, end, arrow in zip((found.low, found.high), ends, (_LEFT_ARROW, _RIGHT_ARROW), strict=False):
        if limit is None:
            axes.plot(end, y, color=style.colour, marker=arrow, markersize=4, clip_on=False)


def interval_ends(found: Estimate, scale: Scale) -> list[float]:
    """Gives both ends of an interval, or none. A side with no limit runs to the edge of the scale."""
    if found.low is None and found.high is None:
        return []
    return [scale.low if found.low is None else found.low, scale.high if found.high is None else found.high]


def box_chart(
    title: str,
    boxes: Sequence[tuple[str, Sequence[float], Style]],
    axis: str,
    show: words.Format = words.percent,
) -> Plot:
    """Charts a box for each (label, five numbers, style). The numbers are the ends and the quartiles."""

    def draw(canvas: Canvas) -> None:
        layout = row_layout([label for label, _, _ in boxes], NAME_SHARE * COLUMN)
        scale = linear_scale(axis, [number for _, five, _ in boxes for number in five], show)
        (axes,) = canvas.rows(layout, [PanelFrame(scale, values=[show(five[2]) for _, five, _ in boxes])])
        for (_, (least, lower, median, upper, most), style), y in zip(boxes, layout.places, strict=True):
            line: dict[str, Any] = {"color": canvas.styled(style).colour, "solid_capstyle": "butt"}
            axes.plot([least, most], [y, y], linewidth=0.8, **line)
            axes.plot([lower, upper], [y, y], linewidth=6, **line)
            axes.plot([median, median], [y - 4, y + 4], color=canvas.ink)
        entries: Legend = {
            "range": {"color": canvas.muted, "linewidth": 0.8},
            "middle half": {"color": canvas.muted, "linewidth": 6, "solid_capstyle": "butt"},
            "median": {"color": canvas.ink, "marker": "|", "markersize": 8, "linestyle": ""},
        }
        canvas.legend(axes, entries, below=True)

    return Plot(title, draw)
