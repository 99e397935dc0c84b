"""What a chart is drawn on: a figure of our own (`Sheet`), or the user's axes (`UserAxes`).

A canvas makes the axes, with their scales and labels, and the chart draws its marks on them. Lengths are in
points.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from evenface.render import labels
from evenface.render.scales import Scale
from evenface.render.styles import GRID, INK, LINE, MUTED, PAPER, Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

GAP = 13.0  # on each side of a panel's axes
_MOST_SPACED_ROWS = 12  # beyond which rows stand closer together


@dataclass(frozen=True)
class RowLayout:
    """The rows of a chart: their names as they fit, and the `left` margin that those take.

    `places` are the rows' middles, down from the top. They are the y coordinates to draw at.
    """

    names: list[str]
    left: float
    places: list[float]
    height: float


def row_layout(names: Sequence[str], name_width: float, least_height: float = 0, lines: int = 3) -> RowLayout:
    """Wraps each name to at most so many lines, and makes its row high enough for them."""
    fitted = labels.all_fitted(names, name_width, lines)
    heights = []
    for name in fitted:
        spaced = len(names) <= _MOST_SPACED_ROWS or labels.lines_in(name) > 1
        heights.append(max(LINE * labels.lines_in(name) + (3 if spaced else 0), least_height))
    places = [end - height / 2 for end, height in zip(accumulate(heights), heights, strict=True)]
    return RowLayout(fitted, max(labels.widest(fitted) + 9, GAP), places, max(sum(heights), LINE))


@dataclass(frozen=True)
class PanelFrame:
    """What surrounds one panel of rows: its scale, its title, and a value at the right of each row."""

    scale: Scale
    title: str = ""
    values: Sequence[str] = ()


# What a legend shows: each name, with the keywords that make Matplotlib draw a sample of its line or marker.
Legend = Mapping[str, Mapping[str, Any]]


class Canvas(ABC):
    """Makes a chart's axes. Its neutral colours and its smallest type follow the style of its owner."""

    ink, muted, faint, paper = INK, MUTED, GRID, PAPER
    cell_type: float | str = 6.0  # the size of the figures in a matrix

    def styled(self, style: Style) -> Style:
        """Gives a series that has no colour of its own the colour of this canvas's text."""
        return replace(style, colour=self.ink) if style.colour == INK else style

    @abstractmethod
    def plane(self, x: Scale, y: Scale) -> "Axes":
        """Makes axes with two scales. What is drawn on them must lie within both."""

    @abstractmethod
    def rows(self, layout: RowLayout, frames: Sequence[PanelFrame]) -> "list[Axes]":
        """Makes panels side by side, which share their rows."""

    @abstractmethod
    def matrix(self, names: Sequence[str], note: str, *, written: bool) -> "Axes":
        """Makes axes with a row and a column of unit size for each name. `written` cells hold a figure."""

    @abstractmethod
    def key(self, matrix: "Axes", scale: Scale) -> "Axes":
        """Makes a strip under a matrix, for the shades of its scale."""

    @abstractmethod
    def legend(self, axes: "Axes", entries: Legend, *, below: bool = False) -> None:
        """Names each line and marker. `below` says that the axes have no empty corner for that."""

    def _legend_marks(self, entries: Legend) -> "list[Line2D]":
        from matplotlib.lines import Line2D

        return [Line2D([], [], **look) for look in entries.values()]
