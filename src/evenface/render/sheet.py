"""A figure of our own as a canvas. It is filled from the top down, in points.

Margins are worked out from the labels' widths, since Matplotlib's layout engines draw everything twice.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from math import ceil
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenface.render import labels
from evenface.render.canvas import GAP, Canvas, Legend, PanelFrame, RowLayout, row_layout
from evenface.render.chart_figure import ChartFigure, settings
from evenface.render.scales import Scale
from evenface.render.styles import GRID, INK, LINE, MUTED, PAGE, PAPER, SIZE, SMALL
from evenface.render.terminal import one_line

_EDGE = 2.0  # the figure's margin
_OVERHANG = 12.0  # on each side of an axis, for its outermost labels
_HEADING = 8.5  # the size of its type
_PLANE_HEIGHT = 150.0
_WIDEST_CELL, _WRITTEN_CELL, _TALLEST_CELL = 48.0, 20.0, 15.0  # of a matrix
_LONGEST_COLUMN_NAME = 80.0  # beyond which a matrix numbers its columns
_LOOK = {
    "font.family": labels.FONT,
    "font.size": SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "axes.labelcolor": MUTED,
    "axes.labelsize": SMALL,
    "axes.titlesize": SIZE,
    "axes.titley": 1.0,
    "axes.titlepad": 4.0,
    "axes.facecolor": "none",
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.5,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    "xtick.bottom": False,
    "ytick.left": False,
    "ytick.alignment": "center",
    "grid.color": GRID,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.8,
    "lines.solid_capstyle": "butt",
    "figure.facecolor": PAPER,
    "figure.dpi": 300,
}


@cache
def _all_settings() -> dict[Any, Any]:
    return {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"} | _LOOK


def our_look() -> AbstractContextManager[None]:
    """Sets the user's own Matplotlib settings aside for a while."""
    return settings(_all_settings())


def drawn(draw: Callable[[Canvas], None], heading: str, width: float) -> Figure:
    """Draws a chart on a new figure of this width, which is as high as the chart needs."""
    with our_look():
        sheet = Sheet(heading, width)
        draw(sheet)
        return sheet.finished()


class Sheet(Canvas):
    """Places each thing under the last. Axes get their true places at the end, once the height is known."""

    def __init__(self, heading: str, width: float) -> None:
        self._figure, self._width = ChartFigure(), width
        self._heading = heading and labels.fitted(heading, (width - 2 * _EDGE) / labels.BOLD, 3, _HEADING)
        self._top = _EDGE  # where the next thing goes
        if heading:
            self._top += 11.5 * labels.lines_in(self._heading) + 4
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}  # left, top, width and height

    def plane(self, x: Scale, y: Scale) -> Axes:
        label = labels.fitted(y.label, _PLANE_HEIGHT, 2, SMALL)
        ticks = y.ticks(_PLANE_HEIGHT, lambda _: LINE, LINE / 2)
        margin = labels.widest([y.show(tick) for tick in ticks], SMALL) + 7
        left = _EDGE + LINE * labels.lines_in(label) + margin
        width = self._width - _EDGE - _OVERHANG - left
        self._top += LINE / 2
        axes = self._axes(left, width, _PLANE_HEIGHT)
        y.set_on(axes, "y", ticks)
        axes.yaxis.grid(True)
        axes.set_ylabel(label)
        axes.yaxis.set_label_coords(-margin / width, 0.5)
        self._top += _PLANE_HEIGHT + self._set_x(axes, x, pad=6)  # clear of the lowest label of y
        return axes

    def rows(self, layout: RowLayout, frames: Sequence[PanelFrame]) -> list[Axes]:
        each = (self._width - layout.left) / len(frames)
        # In a column's width there is one panel, and the heading is its title.
        titles = [
            labels.fitted(frame.title, each - GAP, 2) if self._width == PAGE else "" for frame in frames
        ]
        if any(titles):
            self._top += LINE * max(map(labels.lines_in, titles)) + 3
        panels, heights_below = [], []
        for index, frame in enumerate(frames):
            first, last = index == 0, index == len(frames) - 1
            left = layout.left + index * each
            right = left + each - (_EDGE if last else GAP)
            values = [labels.fitted(value, each / 2, size=SMALL) for value in frame.values]
            width = right - left - max(labels.widest(values, SMALL) + 4, GAP)
            axes = self._axes(left, width, layout.height)
            axes.set_ylim(layout.height, 0)
            self._name_rows(axes, layout.places if first else [], layout.names if first else [])
            axes.set_title(titles[index], loc="left")
            heights_below.append(self._set_x(axes, frame.scale, 0 if first else left - 5, right + _EDGE))
            edge, beside = (right - left) / width, axes.get_yaxis_transform()
            for value, place in zip(values, layout.places, strict=False):
                axes.text(edge, place, value, transform=beside, ha="right", va="center", size=SMALL)
            panels.append(axes)
        self._top += layout.height + max(heights_below)
        return panels

    def matrix(self, names: Sequence[str], note: str, *, written: bool) -> Axes:
        count, narrowest_cell = len(names), _WRITTEN_CELL if written else LINE + 0.4
        name_width = min(self._width - 9 - count * narrowest_cell, 0.36 * self._width)
        numbered = labels.widest(list(map(one_line, names))) > min(name_width, _LONGEST_COLUMN_NAME)
        row_names = [f"{number}. {name}" for number, name in enumerate(names, 1)] if numbered else names
        layout = row_layout(row_names, name_width - 2, lines=3 if written else 1)
        column_names = [str(number + 1) for number in range(count)] if numbered else layout.names
        cell_width = min((self._width - _EDGE - layout.left) / count, _WIDEST_CELL)
        name_height = LINE * max(map(labels.lines_in, layout.names)) + (2 if written else 0)
        width, height = count * cell_width, count * max(name_height, min(cell_width, _TALLEST_CELL))
        upright = labels.widest(column_names) + 2 <= cell_width
        self._top += 4 + (LINE if upright else labels.widest(column_names))

        axes = self._axes(layout.left, width, height)
        places = [index + 0.5 for index in range(count)]
        axes.set(xlim=(0, count), ylim=(count, 0))
        axes.spines["bottom"].set_visible(False)
        self._name_rows(axes, places, layout.names)
        axes.tick_params("x", labelbottom=False, labeltop=True, labelcolor=INK, labelsize=SMALL)
        turned: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "ha": "left", "va": "center"}
        axes.set_xticks(places, column_names, **({} if upright else turned))
        note = labels.fitted(note, self._width - 2 * _EDGE, 2, SMALL)
        axes.set_xlabel(note, ha="left")
        axes.xaxis.set_label_coords((_EDGE - layout.left) / width, -4 / height)
        self._top += height + 4 + LINE * labels.lines_in(note)
        return axes

    def key(self, matrix: Axes, scale: Scale) -> Axes:
        self._top += 3
        strip = self._axes(left=14, width=200, height=6)
        strip.set(yticks=[], ylim=(0, 1))
        self._top += 6 + self._set_x(strip, scale) - LINE  # its scale has no label
        return strip

    def legend(self, axes: Axes, entries: Legend, *, below: bool = False) -> None:
        """Names each line and marker under everything else, in as many columns as fit."""
        if not entries:
            return
        handle = 3.2 * SMALL  # long enough to show a pattern of dashes
        names = labels.all_fitted(list(entries), self._width - 2 * _EDGE - handle - SMALL, 2, SMALL)
        widths = [labels.width(name, SMALL) + handle + 2 * SMALL for name in names]
        across = self._width + SMALL
        rows = 1 if sum(widths) <= across else ceil(len(names) / max(across // max(widths), 1))
        left, top, width, height = self._boxes[axes]
        axes.legend(
            self._legend_marks(entries),
            names,
            loc="upper left",
            bbox_to_anchor=((_EDGE - left) / width, (top + height - self._top - 3) / height),
            ncols=ceil(len(names) / rows),
            fontsize=SMALL,
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=handle / SMALL,
            handletextpad=0.5,
            columnspacing=1,
            labelspacing=0.35,
        )
        second_lines = min(sum(labels.lines_in(name) - 1 for name in names), rows)
        self._top += 3 + (LINE + 1) * rows + LINE * second_lines

    def finished(self) -> Figure:
        """Sizes the figure to what was drawn, and puts all axes and the heading in their places."""
        width, height = self._width, self._top + _EDGE
        self._figure.set_size_inches(width / 72, height / 72)
        for axes, (left, top, across, down) in self._boxes.items():
            axes.set_position((left / width, 1 - (top + down) / height, across / width, down / height))
        if self._heading:
            place: dict[str, Any] = {"x": _EDGE / width, "y": 1 - (_EDGE + 1) / height, "ha": "left"}
            self._figure.suptitle(self._heading, fontsize=_HEADING, fontweight="bold", zorder=-1, **place)
        return self._figure

    def _axes(self, left: float, width: float, height: float) -> Axes:
        axes = self._figure.add_axes((0, 0, 1, 1), autoscale_on=False)
        self._boxes[axes] = (left, self._top, width, height)
        return axes

    def _set_x(
        self, axes: Axes, scale: Scale, start: float = 0, end: float | None = None, pad: float = 3.5
    ) -> float:
        """Sets the x axis, with its label between `start` and `end`. Returns the height that they take."""
        left, _, width, height = self._boxes[axes]
        start, end = start + _EDGE, (end or self._width) - _EDGE
        axes.tick_params("x", pad=pad)
        scale.set_on(axes, "x", scale.ticks(width, lambda text: labels.width(text, SMALL), _OVERHANG))
        axes.xaxis.grid(True)
        label = labels.fitted(scale.label, end - start, 2, SMALL)
        half = labels.width(label, SMALL) / 2
        middle = min(max(left + width / 2, start + half), end - half)
        axes.set_xlabel(label)
        axes.xaxis.set_label_coords((middle - left) / width, -(pad + 10.5) / height)
        return pad + 9.5 + LINE * labels.lines_in(label)

    def _name_rows(self, axes: Axes, places: Sequence[float], names: Sequence[str]) -> None:
        """Writes names at the sheet's left edge. Set right, wrapped ones would be ragged in a browser."""
        axes.tick_params("y", pad=self._boxes[axes][0] - _EDGE, labelsize=SIZE, labelcolor=INK)
        axes.set_yticks(places, names, ha="left")
        axes.yaxis.set_label_coords(0, 0)  # or each drawing measures the names, to place a label beside them
