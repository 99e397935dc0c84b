"""A chart that is drawn only when it is asked for, so that nothing else waits for Matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from evenface.render.styles import COLUMN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from evenface.render.sheet import Sheet


@dataclass(frozen=True)
class Plot:
    """`title` is the accessible name, and the heading too if `headed`."""

    title: str
    draw: "Callable[[Sheet], None]"
    width: float = COLUMN
    headed: bool = True

    def figure(self) -> "Figure":
        """A new figure each time."""
        from evenface.render.sheet import drawn

        return drawn(self.draw, self.title if self.headed else "", self.width)

    @cached_property
    def svg(self) -> str:
        """To put in a page."""
        from evenface.render.inline import inline_svg

        return inline_svg(self.figure(), self.title)
