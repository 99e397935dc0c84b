"""Score distributions, and the slider that moves a threshold through them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from evenface.auditing.report.view import KINDS, SystemView, kinds_at, name_of
from evenface.core import words
from evenface.metrics.results import Curve, Curves
from evenface.render.document import Cell, Figure, Rows, Slider, Table
from evenface.render.histograms import Histogram, histogram_chart
from evenface.render.plot import Plot
from evenface.render.scales import plain

T = TypeVar("T")

_SLIDER_COUNTS = 40_000  # over all systems and groups: about 200 kB
_FEWEST_STOPS = 40
SAMPLED = "At loose thresholds, false matches are estimated from a sample of the impostor pairs."


def evenly_spaced(items: Sequence[T], most: int) -> list[T]:
    """Picks at most so many items, evenly through the list, with both its ends."""
    if len(items) <= most:
        return list(items)
    return [items[round(index * (len(items) - 1) / (most - 1))] for index in range(most)]


def _binned(curve: Curve, edges: Sequence[int]) -> tuple[list[int], list[int]]:
    """Counts the impostor and the genuine pairs between neighbouring edges."""
    matches, misses = curve.false_matches, curve.false_non_matches
    return (
        [max(0, matches[loose] - matches[strict]) for loose, strict in pairwise(edges)],
        [misses[strict] - misses[loose] for loose, strict in pairwise(edges)],
    )


def scores_plot(view: SystemView, curves: Curves) -> Plot | None:
    """Plots each group's impostor and genuine scores, with a line at each threshold."""
    system, indexes = view.system, curves.histogram_edges
    if len(indexes) < 2:
        return None
    edges = [curves.thresholds[index] for index in indexes]
    by_group = view.with_overall(curves.overall, curves.groups)
    own = system.accuracy_table.groups if system.accuracy_table else {}
    histograms = []
    for name, curve in by_group.items():
        impostor, genuine = _binned(curve, indexes)
        mark = own[name].own_threshold if name in own else None
        histograms.append(Histogram(name, genuine, view.style(name), behind=impostor, mark=mark))
    rules = [
        (point.threshold, point is view.headline)
        for point in system.operating_points
        if point.threshold is not None
    ]
    alike = "lower" if system.distance else "higher"
    axis = f"{system.metric} ({alike} is more alike)"
    return histogram_chart(
        "Impostor and genuine scores", histograms, edges, axis, rules, "group's best threshold"
    )


def scores_figure(view: SystemView, curves: Curves) -> Figure | None:
    """Shows where a lone system's scores fall. Among several, the slider and DET curves stand in for it."""
    system, plot = view.system, scores_plot(view, curves)
    if plot is None or len(view.audit.systems) > 1:
        return None
    by_group = view.with_overall(curves.overall, curves.groups)
    others = [point for point in system.operating_points if point is not view.headline]
    sentences = [f"Impostor {view.terms.pairs} are in grey, and genuine ones in colour."]
    if view.headline.threshold is not None:
        accepted, refused = ("left", "right") if system.distance else ("right", "left")
        sentences.append(
            f"The solid line is the threshold at {name_of(view.headline)}: grey to its {accepted} is "
            f"{view.terms.false_matches}, and colour to its {refused} is {view.terms.false_non_matches}."
        )
    if any(point.threshold is not None for point in others):
        sentences.append("Dotted lines are the other operating points.")
    if system.accuracy_table and system.accuracy_table.groups:
        sentences.append("A triangle marks the group's own most accurate threshold.")
    if any(curve.exact_from for curve in by_group.values()):
        sentences.append(SAMPLED)
    caption = " ".join(sentences)
    return Figure("Where the scores fall.", caption, [plot], _scores_table(curves, by_group))


def _scores_table(curves: Curves, by_group: dict[str, Curve]) -> Table:
    """Tabulates each group's pairs in a few ranges of score."""
    indexes = evenly_spaced(curves.histogram_edges, 8)
    ranges = [" to ".join(plain(curves.thresholds[end], 4) for end in ends) for ends in pairwise(indexes)]
    rows = [
        [name, kind.attempt, *map(words.count, counts)]
        for name, curve in by_group.items()
        for kind, counts in zip(KINDS, _binned(curve, indexes), strict=True)
    ]
    note = "The plot has finer bins; the table of curves beside this report has every count."
    return Table("Pairs by score", ["Group", "Pairs", *ranges], rows, note, text_columns=2)


def threshold_slider(view: SystemView, curves: Curves) -> Slider:
    """Makes the slider. It stops at every operating point, where its figures are the report's."""
    by_group = view.with_overall(curves.overall, curves.groups)
    position = {threshold: index for index, threshold in enumerate(curves.thresholds)}
    fixed = {position[p.threshold] for p in view.system.operating_points if p.threshold in position}
    most_stops = max(_FEWEST_STOPS, _SLIDER_COUNTS // (2 * len(by_group) * len(view.audit.systems)))
    stops = sorted({*fixed, *evenly_spaced(range(len(curves.thresholds)), most_stops)})
    threshold = view.headline.threshold
    start = position[threshold] if threshold in position else stops[len(stops) // 2]
    data = {
        "start": stops.index(start),
        "thresholds": [_unrounded(curves.thresholds[stop]) for stop in stops],
        "rows": [
            [
                _series(curve.false_matches, curve.impostor_pairs, stops, curve.exact_from),
                _series(curve.false_non_matches, curve.genuine_pairs, stops, 0),
            ]
            for curve in by_group.values()
        ],
    }
    rows: Rows = [
        [
            name,
            _cell(curve.false_matches[start], curve.impostor_pairs, start < curve.exact_from),
            _cell(curve.false_non_matches[start], curve.genuine_pairs, False),
        ]
        for name, curve in by_group.items()
    ]
    note = (
        "Move the slider right for a stricter threshold. Bars compare the groups at one threshold: the "
        "longest is the highest rate. These rates have no intervals, so a difference seen here may be "
        "chance."
    )
    if any(curve.exact_from for curve in by_group.values()):
        note += f" {SAMPLED} Those counts say “about”."
    title = f"Rates at threshold {_unrounded(curves.thresholds[start])}"
    return Slider(Table(title, ["Group", *(kind.name for kind in kinds_at(view.headline))], rows, note), data)


def _unrounded(threshold: float) -> str:
    """Writes a threshold with all its digits: a rounded one could fall on the other side of many scores."""
    short = words.score(threshold)
    return short if float(short) == threshold else repr(threshold).removesuffix(".0")


def _series(errors: Sequence[int], trials: int, stops: Sequence[int], exact_from: int) -> dict[str, object]:
    """Gives one rate's counts at the slider's stops, as the page's script reads them."""
    exact = sum(stop < exact_from for stop in stops)
    return {"errors": [errors[stop] for stop in stops], "trials": trials, "exactFrom": exact}


def _cell(errors: int, trials: int, sampled: bool) -> Cell:
    rate = words.percent(errors / trials) if trials else words.NOT_MEASURED
    counts = f"{errors:,} of {trials:,}"
    return Cell(rate, (f"about {counts}" if sampled else counts,))
