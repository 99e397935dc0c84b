"""A chart that is drawn only when it is asked for, so that nothing else waits for Matplotlib."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evenface.core.cached import cached_property
from evenface.render.styles import COLUMN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evenface.render.canvas import Canvas


@dataclass(frozen=True)
class Plot:
    """A chart, as a function that draws it. `title` is its accessible name, and its heading if `headed`.

    `parts` are its panels as charts of their own, which a phone shows one above the other.
    """

    title: str
    draw: "Callable[[Canvas], None]"
    width: float = COLUMN
    headed: bool = True
    parts: "Sequence[Plot]" = ()

    def figure(self) -> "Figure":
        """Draws the chart on a new figure, in our own style."""
        from evenface.render.sheet import drawn

        return drawn(self.draw, self.title if self.headed else "", self.width)

    def on(self, ax: object) -> "Figure":
        """Draws the chart on the user's axes, in the user's style, and gives their figure.

        A chart of several panels takes a list with axes for each, or divides the one that it is given.
        """
        from evenface.render.user_axes import drawn_on

        return drawn_on(ax, self.draw, self.title)

    @cached_property
    def svg(self) -> str:
        """The chart as SVG, to put in a page."""
        from evenface.render.inline import inline_svg

        return inline_svg(self.figure(), self.title)
