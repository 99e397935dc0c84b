"""An audit's plots and tables for a paper, by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from evenface.auditing.report import disparity, photos, rates, scores, searches, systems, thresholds, tradeoff
from evenface.auditing.report.attacks import attacks_table
from evenface.auditing.report.view import SystemView, kinds_at, views
from evenface.auditing.result import Audit
from evenface.core.errors import InputError
from evenface.metrics.results import System
from evenface.options.declare import checked
from evenface.options.types import Fraction, Number, Texts
from evenface.render.document import Table
from evenface.render.exhibits import Exhibits, pick
from evenface.render.plot import Plot

Titled = TypeVar("Titled", Plot, Table)
_POINT_FIELDS = {
    "target_fmr": "target FMR",
    "target_fnmr": "target FNMR",
    "certified_fmr": "certified FMR",
    "threshold": "threshold",
}


def exhibits(
    audit: Audit,
    as_input: Audit,
    *,
    system: str | None = None,
    fmr: float | str | None = None,
    fnmr: float | str | None = None,
    certify: float | str | None = None,
    threshold: float | None = None,
    groups: Sequence[str] | None = None,
) -> Exhibits:
    """Makes the plots and tables: by default of the first system, at the leading point, with all groups.

    `audit` has its groups in words, and `as_input` as the input names them. `groups` may be either.
    """
    names = {each.name: index for index, each in enumerate(audit.systems)}
    chosen = 0 if system is None else pick("system", system, names)
    asked = {"target_fmr": fmr, "target_fnmr": fnmr, "certified_fmr": certify, "threshold": threshold}
    audit = replace(audit, headline=_chosen_point(audit, audit.systems[chosen], asked))
    every = views(audit, max(len(each.group_counts) for each in audit.systems))
    if groups is not None:
        shown = tuple(audit.systems[chosen].group_counts)
        known = dict(zip(as_input.systems[chosen].group_counts, shown, strict=True))
        known |= {name: name for name in shown}
        wanted = checked("groups", groups, Texts)
        shown = tuple(dict.fromkeys(pick("group", name, known) for name in wanted))
        every = [replace(view, shown=shown) for view in every]
    return _exhibits(every[chosen], every)


def _chosen_point(audit: Audit, system: System, asked: Mapping[str, float | str | None]) -> int:
    """Finds the index of the operating point with a field as it was `asked`, or else of the leading one."""
    given = [(field, value) for field, value in asked.items() if value is not None]
    if not given:
        return audit.headline
    if len(given) > 1:
        raise InputError("fmr, fnmr, certify and threshold each choose the operating point", "Give one.")
    field, wanted = given[0]
    name = _POINT_FIELDS[field]
    wanted = checked(name, wanted, Number if field == "threshold" else Fraction)
    values = [getattr(point, field) for point in system.operating_points]
    return pick(name, wanted, {value: index for index, value in enumerate(values) if value is not None})


def _exhibits(view: SystemView, every: Sequence[SystemView]) -> Exhibits:
    """Makes one system's plots and tables, and those that compare it with `every` other."""
    audit, point, curves = view.audit, view.headline, view.system.curves
    lines = tradeoff.group_lines(view, curves) if curves else []
    points = view.system.operating_points
    plots = {
        "rates": rates.both_rates_plot(view, point),
        "fmr": rates.rate_plot(view, point, kinds_at(point)[0]),
        "fnmr": rates.rate_plot(view, point, kinds_at(point)[1]),
        "scores": scores.scores_plot(view, curves) if curves else None,
        "det": tradeoff.det_plot(lines, view.terms),
        "roc": tradeoff.roc_plot(lines, view.terms),
        "percent-error": rates.percent_error_plot(view, point),
        "fmr-matrix": disparity.matrix_plot(view, point),
        "thresholds": thresholds.policies_plot(view, point),
        "failure-to-acquire": photos.acquisition_plot(view),
        "skin-tones": photos.skin_tone_plot(view, audit.skin_tones),
        "identification": searches.groups_plot(view),
        "gallery-size": searches.sizes_plot(view.system),
    }
    tables = {
        "rates": rates.rates_table(view, point),
        "tpr": rates.tpr_table(view, points),
        "percent-error": rates.percent_error_table(view, points),
        "accuracy": thresholds.accuracy_table(view),
        "thresholds": thresholds.policies_table(view, point),
        "disparity": next(iter(disparity.disparity_tables(point)), None),
        "fmr-matrix": disparity.matrix_table(view, point),
        "groups": rates.counts_table(view),
        "identification": searches.largest_searches_table(view.system),
        "attacks": attacks_table(view, point),
    }
    if len(every) > 1:
        plots, tables = _of_system(view, plots), _of_system(view, tables)
        plots |= {"systems": systems.curves_plot(every), "differences": systems.difference_plot(view)}
        tables["systems"] = systems.systems_table(audit)
        tables["differences"] = systems.differences_table(audit, [audit.headline])
    return Exhibits(plots, tables, audit.provenance.simulated)


def _of_system(view: SystemView, named: Mapping[str, Titled | None]) -> dict[str, Titled | None]:
    """Puts the system's name before each title."""
    return {
        name: item and replace(item, title=f"{view.system.name}: {item.title}")
        for name, item in named.items()
    }
