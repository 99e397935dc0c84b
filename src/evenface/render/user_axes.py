"""The user's own axes as a canvas. Their fonts, grid, frame and layout stay as the user set them."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.transforms import Bbox, offset_copy

from evenface.core.errors import InputError
from evenface.core.words import plural
from evenface.render import labels
from evenface.render.canvas import Canvas, Legend, PanelFrame, RowLayout
from evenface.render.chart_figure import settings
from evenface.render.scales import Scale
from evenface.render.styles import LINE, PAPER, SIZE

# Names and percent signs are text, also in a style that reads text as TeX.
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_MOST_LINES = 4  # of a title or a label
_NAME_WIDTH = 90.0  # of a name in a matrix, at our own size of type
# A layout engine may narrow the axes once they have labels, so ticks are spaced for this share of their size.
_SURE_SHARE = 0.75


def drawn_on(given: object, draw: Callable[[Canvas], None], heading: str) -> Figure:
    """Draws a chart on the user's axes, and gives the figure that holds them."""
    if isinstance(given, np.ndarray):  # as `subplots` gives them
        given = list(given.flat)
    listed = given if isinstance(given, list | tuple) else [given]
    axes = [each for each in listed if isinstance(each, Axes)]
    if not axes or len(axes) < len(listed):
        remedy = "Give Matplotlib axes, or a list with one for each panel."
        raise InputError("ax is not axes to draw on", remedy, code="bad-option", option="ax")
    with settings({}):  # waits for any thread that has set the user's style aside
        draw(UserAxes(axes, heading))
    figure = axes[0].get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure


def _under(axes: Axes) -> dict[str, Any]:
    """Gives the keywords that place a legend under the axes' ticks and label."""
    style = mpl.rcParams
    label = labels.lines_in(axes.get_xlabel()) * _points(style["axes.labelsize"])
    gaps = style["xtick.major.size"] + style["xtick.major.pad"] + style["axes.labelpad"]
    down = gaps + (_points(style["xtick.labelsize"]) + label) * LINE / SIZE
    lowered = offset_copy(axes.transAxes, axes.get_figure(root=True), y=-down, units="points")
    return {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": lowered, "borderaxespad": 0}


class UserAxes(Canvas):
    """Labels the axes that it was given. One that must hold several panels is divided."""

    cell_type = "x-small"

    def __init__(self, given: Sequence[Axes], heading: str) -> None:
        self._given, self._heading = given, heading
        self.ink = self.muted = to_hex(given[0].xaxis.label.get_color())
        self.faint = f"{self.ink}33"
        backgrounds = (given[0].patch, given[0].figure.patch)
        opaque = (each.get_facecolor() for each in backgrounds if each.get_facecolor()[-1])
        self.paper = to_hex(next(opaque, PAPER))

    def plane(self, x: Scale, y: Scale) -> Axes:
        axes = self._only_axes()
        _set_x(axes, x)
        height, size = _size(axes)[1], _points(mpl.rcParams["ytick.labelsize"])
        ticks = y.ticks(_SURE_SHARE * height, lambda _: size * LINE / SIZE, size)
        y.set_on(axes, "y", ticks, **_AS_TEXT)
        axes.set_ylabel(_wrapped(y.label, height, "axes.labelsize"), **_AS_TEXT)
        return axes

    def rows(self, layout: RowLayout, frames: Sequence[PanelFrame]) -> list[Axes]:
        panels = [self._only_axes()] if len(frames) == 1 else self._panels(frames)
        for axes, frame in zip(panels, frames, strict=True):
            _set_x(axes, frame.scale)
            axes.set_ylim(layout.height, 0)
            axes.set_yticks(layout.places, layout.names, **_AS_TEXT)
            axes.tick_params("y", which="minor", left=False, right=False)
            axes.tick_params("y", labelleft=axes is panels[0])
            for value, place in zip(frame.values, layout.places, strict=False):
                axes.annotate(
                    value,
                    xy=(1, place),
                    xycoords=axes.get_yaxis_transform(),
                    xytext=(4, 0),
                    textcoords="offset points",
                    va="center",
                    color=self.ink,
                    fontsize=mpl.rcParams["ytick.labelsize"],
                    **_AS_TEXT,
                )
        return panels

    def matrix(self, names: Sequence[str], note: str, *, written: bool) -> Axes:
        axes, shown = self._only_axes(), labels.all_fitted(names, _NAME_WIDTH)
        places = [index + 0.5 for index in range(len(names))]
        axes.set(xlim=(0, len(names)), ylim=(len(names), 0))
        axes.set_xticks(places, shown, rotation=90, **_AS_TEXT)
        axes.set_yticks(places, shown, **_AS_TEXT)
        axes.minorticks_off()
        axes.grid(False)
        axes.set_xlabel(_wrapped(note, _size(axes)[0], "axes.labelsize"), **_AS_TEXT)
        return axes

    def key(self, matrix: Axes, scale: Scale) -> Axes:
        # The strip hangs from the matrix's label, wherever a layout puts that.
        size = _points(mpl.rcParams["axes.labelsize"])
        strip = matrix.inset_axes((0, 0, 1, 1), yticks=[], ylim=(0, 1))

        def place(_: object, renderer: RendererBase) -> Bbox:
            pixels = size * matrix.figure.dpi / 72
            top = matrix.xaxis.get_tightbbox(renderer).y0 - pixels / 2  # type: ignore[union-attr]
            box = Bbox.from_bounds(matrix.bbox.x0, top - pixels, matrix.bbox.width, pixels)
            return box.transformed(matrix.figure.transSubfigure.inverted())

        _set_x(strip, scale)
        strip.set_axes_locator(place)
        return strip

    def legend(self, axes: Axes, entries: Legend, *, below: bool = False) -> None:
        if not entries:
            return
        size = _points("x-small")
        names = labels.all_fitted(list(entries), _size(axes)[0] / 2, 2, size)
        marks, place = self._legend_marks(entries), _under(axes) if below else {}
        # A frame would hide curves.
        legend = axes.legend(marks, names, fontsize="x-small", frameon=False, **place)
        for text in legend.get_texts():
            text.set(**_AS_TEXT)

    def _only_axes(self) -> Axes:
        """Gives the axes of a chart with one panel, under the chart's heading."""
        self._check_count(1)
        axes = self._given[0]
        axes.set_title(_wrapped(self._heading, _size(axes)[0], "axes.titlesize"), **_AS_TEXT)
        return axes

    def _panels(self, frames: Sequence[PanelFrame]) -> list[Axes]:
        """Gives axes for each panel, under its title. The chart's heading stands above the first of them."""
        self._check_count(len(frames))
        panels = list(self._given) if len(self._given) > 1 else _divided(self._given[0], frames)
        titles = [
            _wrapped(frame.title, _size(axes)[0], "axes.titlesize")
            for axes, frame in zip(panels, frames, strict=True)
        ]
        for axes, title in zip(panels, titles, strict=True):
            axes.set_title(title, loc="center", **_AS_TEXT)
        heading = _wrapped(self._heading, sum(_size(axes)[0] for axes in self._given), "axes.titlesize")
        clear_of_titles = "\n" * max(map(labels.lines_in, titles))
        self._given[0].set_title(heading + clear_of_titles, loc="left", **_AS_TEXT)
        return panels

    def _check_count(self, panels: int) -> None:
        if len(self._given) not in (1, panels):
            problem = f"this plot has {plural(panels, 'panel')}, and {len(self._given)} axes were given"
            remedy = "Give one." if panels == 1 else f"Give {panels}, or one to divide."
            raise InputError(problem, remedy, code="bad-option", option="ax")


def _divided(axes: Axes, frames: Sequence[PanelFrame]) -> list[Axes]:
    """Hides the axes, and puts a panel for each frame in their place, with gaps for the rows' values."""
    size = _points(mpl.rcParams["ytick.labelsize"])
    values = labels.widest([value for frame in frames for value in frame.values], size)
    gap = min((values + size) / (_SURE_SHARE * _size(axes)[0]), 0.5 / len(frames))
    width = (1 - gap * (len(frames) - 1)) / len(frames)
    axes.set_axis_off()
    return [axes.inset_axes((index * (width + gap), 0, width, 1)) for index in range(len(frames))]


def _set_x(axes: Axes, scale: Scale) -> None:
    width, size = _size(axes)[0], _points(mpl.rcParams["xtick.labelsize"])
    ticks = scale.ticks(_SURE_SHARE * width, lambda text: labels.width(text, size), 2 * size)
    scale.set_on(axes, "x", ticks, **_AS_TEXT)
    axes.set_xlabel(_wrapped(scale.label, width, "axes.labelsize"), **_AS_TEXT)


def _size(axes: Axes) -> tuple[float, float]:
    """Measures the axes' width and height, in points."""
    points_a_pixel = 72 / axes.figure.dpi
    return axes.bbox.width * points_a_pixel, axes.bbox.height * points_a_pixel


def _points(size: float | str) -> float:
    """Converts a size of type such as "medium" to points."""
    return FontProperties(size=size).get_size_in_points()


def _wrapped(text: str, width: float, size_setting: Any) -> str:
    return labels.fitted(text, width, _MOST_LINES, _points(mpl.rcParams[size_setting]))
