"""Identification: searching a gallery for a face."""

from collections.abc import Sequence

from evenface.auditing.report.view import SystemView
from evenface.core import words
from evenface.metrics.identification.results import GallerySize, Identification, SearchPoint
from evenface.metrics.results import System
from evenface.render.charts import Panel, Row, interval_chart
from evenface.render.document import Block, Cell, Rows, Section, Table
from evenface.render.plot import Plot

_RATES = {
    "fpir": ("Strangers wrongly identified (FPIR)", "searches for a stranger that return someone"),
    "fnir": ("Enrolled people missed (FNIR)", "searches for an enrolled person that miss them"),
}


def search_blocks(view: SystemView) -> list[Block]:
    """Gives all that was measured of searches, for the report."""
    found = view.system.identification
    if found is None:
        return []
    if not found.galleries:
        return ["There are too few people to measure searches against a gallery."]
    largest = found.galleries[-1]
    points = [point for point in largest.operating_points if point.groups]
    tables = [_groups_table(view, largest, point) for point in points]
    return [
        "A search compares one face with everyone enrolled, so it has more chances to go wrong than one "
        "check, and more as the gallery grows.",
        _searches_table(found.galleries),
        " ".join([words.sentence(found.protocol), *_unmeasured(found)]),
        _rank_one_table(view, found),
        *tables[-1:],
        Section("Searches by group at the other targets", tables[:-1], folded=True),
    ]


def largest_searches_table(system: System) -> Table | None:
    """Tabulates the overall rates of search in the largest gallery."""
    return _searches_table(system.identification.galleries[-1:]) if system.identification else None


def _searches_table(galleries: Sequence[GallerySize]) -> Table:
    """Tabulates the overall rates of search, by gallery size and target."""
    points = [(gallery, point) for gallery in galleries for point in gallery.operating_points]
    rows: Rows = [
        [
            words.count(gallery.size),
            Cell(words.exact_percent(point.target_fpir), (f"threshold {words.score(point.threshold)}",)),
            point.overall.fpir,
            point.overall.fnir,
        ]
        for gallery, point in points
        if point.overall
    ]
    headers = ["People enrolled", "Target FPIR", *(name for name, _ in _RATES.values())]
    return Table("Searches against a gallery", headers, rows)


def _unmeasured(found: Identification) -> list[str]:
    """Says which targets could not be measured, and why."""
    points = (point for gallery in found.galleries for point in gallery.operating_points if not point.overall)
    reasons = {point.target_fpir: point.reason for point in points}
    return [
        f"Target FPIR {words.exact_percent(target)} was not measured{f': {why}' if why else ''}."
        for target, why in reasons.items()
    ]


def sizes_plot(system: System) -> Plot | None:
    """Plots how often someone else comes first, by gallery size."""
    galleries = system.identification.galleries if system.identification else ()
    rows = [Row(f"{gallery.size:,} enrolled", gallery.rank1.misses) for gallery in galleries]
    title, axis = "The best match is the wrong person", "searches for an enrolled person, with no threshold"
    return interval_chart(title, Panel(title, rows, axis)) if rows else None


def _rank_one_table(view: SystemView, found: Identification) -> Table:
    """Tabulates how often someone else comes first, by group and gallery size."""
    columns = [view.with_overall(gallery.rank1, gallery.group_rank1) for gallery in found.galleries]
    rows: Rows = [
        [name, *(column[name].misses if name in column else words.NOT_MEASURED for column in columns)]
        for name in columns[-1]
    ]
    headers = ["Group", *(f"{gallery.size:,} enrolled" for gallery in found.galleries)]
    return Table("Searches whose best match is the wrong person (100% minus rank-1 accuracy)", headers, rows)


def _title(gallery: GallerySize, point: SearchPoint) -> str:
    return f"Searches among {gallery.size:,} people at target FPIR {words.exact_percent(point.target_fpir)}"


def _groups_table(view: SystemView, gallery: GallerySize, point: SearchPoint) -> Table:
    """Tabulates each group's rates of search, in one gallery at one target."""
    rows: Rows = [[name, rates.fpir, rates.fnir] for name, rates in view.some(point.groups).items()]
    note = "A search counts under the group of the person searched for."
    return Table(_title(gallery, point), ["Group", *(name for name, _ in _RATES.values())], rows, note)


def groups_plot(view: SystemView) -> Plot | None:
    """Plots each group's rates of search in the largest gallery, at the last target that was measured."""
    galleries = view.system.identification.galleries[-1:] if view.system.identification else ()
    points = [point for gallery in galleries for point in gallery.operating_points if point.groups]
    if not points:
        return None
    groups = view.some(points[-1].groups)
    panels = (
        Panel(title, view.rows({name: getattr(rates, key) for name, rates in groups.items()}), axis)
        for key, (title, axis) in _RATES.items()
    )
    return interval_chart(_title(galleries[0], points[-1]), *panels)
