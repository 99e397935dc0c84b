"""Finds labels that are clipped or overlap, in a Matplotlib figure or on a page."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

_BOXES = """plots => plots.map(plot => [plot, ...plot.querySelectorAll("text")].map(node => {
    const box = node.getBoundingClientRect();
    return [node.getAttribute("aria-label") ?? node.textContent, [box.left, box.top, box.right, box.bottom]];
}))"""


def _faults(frame, labels):
    """A box is (x0, y0, x1, y1) in pixels. Half a pixel is rounding."""
    assert labels
    clipped = [
        f"clipped: {text!r}"
        for text, box in labels
        if min(box[0] - frame[0], box[1] - frame[1], frame[2] - box[2], frame[3] - box[3]) < -0.5
    ]
    return clipped + [
        f"overlap: {one!r} and {other!r}"
        for (one, a), (other, b) in combinations(labels, 2)
        if a[2] - b[0] > 0.5 and b[2] - a[0] > 0.5 and a[3] - b[1] > 0.5 and b[3] - a[1] > 0.5
    ]


def figure_faults(figure):
    figure.set_dpi(150)
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    shown = [text for text in dict.fromkeys(figure.findobj(Text)) if text.get_visible() and text.get_text()]
    labels = [(text.get_text(), tuple(text.get_window_extent(renderer).extents)) for text in shown]
    return _faults(figure.bbox.extents, labels)


def page_faults(page):
    """Of the plots in sight."""
    plots = page.locator("svg[role=img]:visible").evaluate_all(_BOXES)
    assert plots
    return [f"{name}: {fault}" for (name, frame), *labels in plots for fault in _faults(frame, labels)]


def written(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
