"""A chart, as a report holds it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plot:
    """A whole SVG document, from `render.charts`."""

    title: str
    svg: str
