"""Failures to acquire, and skin tone."""

from collections.abc import Mapping
from itertools import pairwise

from evenface.auditing.report.scores import evenly_spaced
from evenface.auditing.report.view import SystemView, rejects_unscored
from evenface.core import words
from evenface.metrics.results import SkinTones
from evenface.render.charts import Panel, interval_chart
from evenface.render.document import Figure, Table
from evenface.render.histograms import Histogram, histogram_chart
from evenface.render.plot import Plot


def acquisition_plot(view: SystemView) -> Plot | None:
    """Plots failures to acquire by group."""
    found = view.system.failure_to_acquire
    if found is None:
        return None
    title, rows = "Failure to acquire", view.rows(view.with_overall(found.overall, found.groups))
    return interval_chart(title, Panel(title, rows, f"{found.unit} that gave no score"))


def acquisition_block(view: SystemView) -> Table | str | None:
    """Tabulates failures to acquire by group, or says that there were none."""
    found = view.system.failure_to_acquire
    if found is None:
        return None
    if not found.overall.errors:
        return f"Every one of the {found.overall.trials:,} faces in the input has an embedding."
    rates = view.with_overall(found.overall, found.groups)
    faces = found.unit == "faces"
    what = "Photos in which no face was found" if faces else "Genuine pairs that got no score"
    counted = "counts as refused" if rejects_unscored(view.audit) else "is left out of both error rates"
    note = f"Such an attempt {counted}. In real use, the person would be turned away."
    if len(found.groups) > 1:
        uneven = "differ" if found.gap and found.gap.beyond_chance else "are not shown to differ"
        note += f" The groups {uneven} by more than chance."
    return Table(
        f"{what} (failure to acquire)", ["Group", f"Share of {found.unit}"], list(rates.items()), note
    )


def skin_tone_plot(view: SystemView, tones: SkinTones | None) -> Plot | None:
    """Plots a histogram of skin tone for each group."""
    counts = (view.some(tones.counts) or tones.counts) if tones else {}
    if tones is None or not any(map(any, counts.values())):
        return None
    histograms = [
        Histogram(name, bins, view.style(name), mark=tones.medians.get(name)) for name, bins in counts.items()
    ]
    return histogram_chart(
        "Faces by skin tone", histograms, tones.edges, "ITA in degrees (higher is lighter)"
    )


def skin_tone_figure(view: SystemView, tones: SkinTones | None) -> Figure | None:
    """Shows skin tones, with how they were measured."""
    plot = skin_tone_plot(view, tones)
    if tones is None or plot is None:
        return None
    return Figure(
        "Skin tone as the photos show it.",
        "The individual typology angle (ITA) is worked out from the colour of the skin in each photo, so "
        "it moves with the light and the camera too. A triangle marks the group's median.",
        [plot],
        _tones_table(tones, view.some(tones.counts) or tones.counts),
    )


def _tones_table(tones: SkinTones, counts: Mapping[str, tuple[int, ...]]) -> Table:
    """Tabulates each group's median tone, and its faces in a few ranges."""
    ranges = list(pairwise(evenly_spaced(range(len(tones.edges)), 7)))
    rows = []
    for name, bins in counts.items():
        median = tones.medians.get(name)
        shown = words.NOT_MEASURED if median is None else f"{median:.1f}°"
        rows.append([name, shown, *(words.count(sum(bins[a:b])) for a, b in ranges)])
    headers = [f"{tones.edges[a]:g}° to {tones.edges[b]:g}°" for a, b in ranges]
    return Table("Faces by ITA", ["Group", "Median", *headers], rows)
