"""Histograms stacked on one axis, so that groups can be compared by eye."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evenface.render.canvas import Canvas, PanelFrame, row_layout
from evenface.render.plot import Plot
from evenface.render.scales import linear_scale
from evenface.render.styles import COLOURS, COLUMN, GREY, NAME_SHARE, Style

_ROW = 19  # points
_MOST_TALL_ROWS = 4  # histograms, up to which each gets twice that height
_TALLEST_PEAK = 2.5  # times the median peak


@dataclass(frozen=True)
class Histogram:
    """One row of a chart of histograms. `behind` is drawn in grey, and a triangle stands at `mark`."""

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
    thresholds: Sequence[tuple[float, bool]] = (),
    mark: str = "median",
) -> Plot:
    """Charts histograms of equal area. `mark` names their triangles.

    `thresholds` are lines: a place, and whether it is the leading one.
    """

    def draw(canvas: Canvas) -> None:
        row = 2 * _ROW if len(histograms) <= _MOST_TALL_ROWS else _ROW
        layout = row_layout([item.label for item in histograms], NAME_SHARE * COLUMN, row)
        scale = linear_scale(axis, edges, margin=0)
        (axes,) = canvas.rows(layout, [PanelFrame(scale)])
        tallest = _tallest([counts for item in histograms for counts in (item.counts, item.behind)])
        entries: dict[str, dict[str, Any]] = {}
        if any(item.behind for item in histograms):
            entries["impostor (grey)"] = {"color": GREY, "alpha": 0.5, "linewidth": 6}
            entries["genuine (colour)"] = {"color": COLOURS[0], "alpha": 0.8, "linewidth": 6}
        for item, place in zip(histograms, layout.places, strict=True):
            floor, own = place + row / 2, canvas.styled(item.style).colour
            for counts, colour, alpha in ((item.behind, GREY, 0.5), (item.counts, own, 0.8)):
                if total := sum(counts):
                    tops = [floor - (row - 2) * min(1, count / total / tallest) for count in (*counts, 0)]
                    axes.fill_between(edges, floor, tops, step="post", color=colour, alpha=alpha, linewidth=0)
            if item.mark is not None:
                at = scale.clipped(item.mark)
                axes.plot(at, floor - 2.5, "^", color=canvas.ink, mec=canvas.paper, mew=0.4, ms=5)
                entries[mark] = {"color": canvas.ink, "marker": "^", "markersize": 4, "linestyle": ""}
        for at, main in thresholds:
            if scale.holds(at):
                colour, dashes = (canvas.ink, "-") if main else (canvas.muted, ":")
                line: dict[str, Any] = {"color": colour, "linewidth": 0.7, "linestyle": dashes}
                axes.axvline(at, **line)
                entries["threshold in use" if main else "other thresholds"] = line
        canvas.legend(axes, entries, below=True)

    return Plot(title, draw)


def _tallest(histograms: Sequence[Sequence[int]]) -> float:
    """Gives the share that fills a row. A tiny group's spike is cut off, or it would flatten the others."""
    peaks = sorted(max(counts) / sum(counts) for counts in histograms if any(counts))
    return min(peaks[-1], _TALLEST_PEAK * peaks[len(peaks) // 2]) if peaks else 1
