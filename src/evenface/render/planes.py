"""Charts with two scales: curves, and marks with an interval each way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evenface.core.estimates import Estimate
from evenface.render.canvas import Canvas
from evenface.render.charts import interval_ends
from evenface.render.plot import Plot
from evenface.render.scales import Scale
from evenface.render.styles import Style

Point = tuple[float, float]

_BAND_ALPHA = 0.16


@dataclass(frozen=True)
class Line:
    """A curve, one marked point, and the outline of a band. With no `style` it is faint and unnamed."""

    name: str
    style: Style | None
    points: Sequence[Point]
    mark: Point | None = None
    band: Sequence[Point] = ()


def line_chart(title: str, lines: Sequence[Line], x: Scale, y: Scale, mark: str = "threshold in use") -> Plot:
    """Charts curves. Points beyond the scales are left out, and a band stops at their edges.

    `mark` says in the legend where the curves' marked points stand.
    """

    def inside(points: Sequence[Point]) -> list[tuple[float, ...]]:
        """Gives the xs and the ys of the points that lie within both scales."""
        kept = [(across, up) for across, up in points if x.holds(across) and y.holds(up)]
        return list(zip(*kept, strict=True))

    def draw(canvas: Canvas) -> None:
        axes = canvas.plane(x, y)
        for item in lines:
            curve = inside(item.points)
            if item.style is None:
                axes.plot(*curve, color=canvas.faint, linewidth=0.8, zorder=1)
                continue
            style = canvas.styled(item.style)
            if item.band:
                outline = [x.clipped(at) for at, _ in item.band], [y.clipped(at) for _, at in item.band]
                axes.fill(*outline, color=style.colour, alpha=_BAND_ALPHA, linewidth=0)
            axes.plot(*curve, color=style.colour, linestyle=style.line, label=item.name)
            if item.mark:
                axes.plot(*inside([item.mark]), zorder=3, **style.mark)
        entries: dict[str, dict[str, Any]] = {
            item.name: canvas.styled(item.style).mark | {"linestyle": item.style.line}
            for item in lines
            if item.style
        }
        named = [item for item in lines if item.style]
        if len(named) < len(lines):
            entries["the other groups"] = {"color": canvas.faint, "linewidth": 0.8}
        if any(item.mark for item in named):
            entries[mark] = canvas.styled(Style()).mark | {"linestyle": ""}
        if any(item.band for item in named):
            entries["95% band"] = {"color": canvas.ink, "alpha": _BAND_ALPHA, "linewidth": 6}
        canvas.legend(axes, entries)

    return Plot(title, draw)


def scatter_chart(
    title: str, dots: Sequence[tuple[str, Estimate, Estimate, Style]], x: Scale, y: Scale
) -> Plot:
    """Charts a mark with both intervals for each (label, x, y, style), and joins those of one label."""

    def draw(canvas: Canvas) -> None:
        axes = canvas.plane(x, y)
        joined: dict[tuple[str, Style], list[Point]] = {}
        for label, across, up, style in dots:
            if across.value is None or up.value is None:
                continue
            joined.setdefault((label, style), []).append((across.value, up.value))
            xs, ys = interval_ends(across, x), interval_ends(up, y)
            for bar in ((xs, [up.value] * len(xs)), ([across.value] * len(ys), ys)):
                axes.plot(*bar, color=canvas.styled(style).colour, linewidth=0.7)
        for (label, style), points in joined.items():
            axes.plot(*zip(*points, strict=True), label=label, **canvas.styled(style).mark)
        entries = {label: canvas.styled(style).mark | {"linestyle": ""} for label, style in joined}
        if any(len(points) > 1 for points in joined.values()):
            entries["one method's budgets"] = {"color": canvas.ink}
        if entries:
            cross = {"marker": "+", "markersize": 8, "markeredgewidth": 0.7, "linestyle": ""}
            entries["95% intervals"] = cross | {"color": canvas.ink}
        canvas.legend(axes, entries)

    return Plot(title, draw)
