"""Histograms stacked on one axis, so that groups can be compared by eye."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evenface.render.charts import row_layout
from evenface.render.plot import Plot
from evenface.render.scales import linear_scale
from evenface.render.styles import COLUMN, GREY, INK, MUTED, PAPER, Style

if TYPE_CHECKING:
    from evenface.render.sheet import Sheet

_ROW = 19


@dataclass(frozen=True)
class Histogram:
    """`behind` is drawn in grey. A triangle stands at `mark`."""

    label: str
    counts: Sequence[int]
    style: Style
    behind: Sequence[int] = ()
    mark: float | None = None


def histogram_chart(
    title: str,
    histograms: Sequence[Histogram],
    edges: Sequence[float],
    axis: str,
    rules: Sequence[tuple[float, bool]] = (),
) -> Plot:
    """Every histogram has the same area. A rule is (position, whether it is the main one)."""

    def draw(sheet: "Sheet") -> None:
        row = _ROW * (2 if len(histograms) <= 4 else 1)
        layout = row_layout([item.label for item in histograms], 0.36 * COLUMN, row)
        axes = layout.axes(sheet, layout.left, COLUMN - 13 - layout.left)
        scale = linear_scale(axis, edges, margin=0)
        sheet.top += layout.height + sheet.across(axes, scale)
        tallest = _tallest([counts for item in histograms for counts in (item.counts, item.behind)])
        for item, place in zip(histograms, layout.places, strict=True):
            floor = place + row / 2
            for counts, colour, alpha in ((item.behind, GREY, 0.5), (item.counts, item.style.colour, 0.8)):
                if total := sum(counts):
                    tops = [floor - (row - 2) * min(1, count / total / tallest) for count in (*counts, 0)]
                    axes.fill_between(edges, floor, tops, step="post", color=colour, alpha=alpha, linewidth=0)
            if item.mark is not None:
                axes.plot(scale.held(item.mark), floor - 2.5, "^", color=INK, mec=PAPER, mew=0.4, ms=5)
        for at, main in rules:
            if scale.holds(at):
                axes.axvline(at, color=INK if main else MUTED, linewidth=0.7, linestyle="-" if main else ":")

    return Plot(title, draw)


def _tallest(histograms: Sequence[Sequence[int]]) -> float:
    """A tiny group's single spike would flatten all the others, so it is cut off at its row's top."""
    peaks = sorted(max(counts) / sum(counts) for counts in histograms if any(counts))
    return min(peaks[-1], 2.5 * peaks[len(peaks) // 2]) if peaks else 1
