"""Charts with two scales: curves, and marks with an interval each way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evenface.core.estimates import Estimate
from evenface.render.charts import interval_ends
from evenface.render.plot import Plot
from evenface.render.scales import Scale
from evenface.render.styles import GRID, Style

if TYPE_CHECKING:
    from evenface.render.sheet import Sheet

Point = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """A curve, one marked point, and the outline of a band. With no `style` it is faint and unnamed."""

    name: str
    style: Style | None
    points: Sequence[Point]
    mark: Point | None = None
    band: Sequence[Point] = ()


def line_chart(title: str, lines: Sequence[Line], x: Scale, y: Scale) -> Plot:
    """Points beyond the scales are left out, and a band stops at their edges."""

    def inside(points: Sequence[Point]) -> list[tuple[float, ...]]:
        return list(zip(*(point for point in points if x.holds(point[0]) and y.holds(point[1])), strict=True))

    def draw(sheet: "Sheet") -> None:
        axes = sheet.plane(x, y)
        for item in lines:
            curve, style = inside(item.points), item.style
            if style is None:
                axes.plot(*curve, color=GRID, linewidth=0.8, zorder=1)
                continue
            if item.band:
                outline = [x.held(at) for at, _ in item.band], [y.held(at) for _, at in item.band]
                axes.fill(*outline, color=style.colour, alpha=0.16, linewidth=0)
            axes.plot(*curve, color=style.colour, linestyle=style.line, label=item.name)
            if item.mark:
                axes.plot(*inside([item.mark]), zorder=3, **style.mark)
        sheet.legend(axes, {item.name: item.style for item in lines if item.style}, dashed=True)

    return Plot(title, draw)


def scatter_chart(
    title: str, dots: Sequence[tuple[str, Estimate, Estimate, Style]], x: Scale, y: Scale
) -> Plot:
    """A mark with both intervals for each (label, x, y, style). Marks of one label are joined in order."""

    def draw(sheet: "Sheet") -> None:
        axes = sheet.plane(x, y)
        joined: dict[tuple[str, Style], list[Point]] = {}
        for label, across, up, style in dots:
            if across.value is None or up.value is None:
                continue
            joined.setdefault((label, style), []).append((across.value, up.value))
            wide, high = interval_ends(across, x), interval_ends(up, y)
            for bar in ((wide, [up.value] * len(wide)), ([across.value] * len(high), high)):
                axes.plot(*bar, color=style.colour, linewidth=0.7)
        for (label, style), points in joined.items():
            axes.plot(*zip(*points, strict=True), label=label, **style.mark)
        sheet.legend(axes, dict(list(joined)))

    return Plot(title, draw)
