"""An audit as tidy tables, unrounded. Users' text is in cells, never in headers.

A row whose `group` is empty is the overall figure. Each estimate has its `_low` and `_high` columns.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

import polars as pl

from evenface.auditing.result import Audit
from evenface.core.estimates import Estimate, Rate
from evenface.core.plain import plain
from evenface.metrics.results import OperatingPoint, System, WorstPair, is_sampled
from evenface.render.frames import FrameRow, estimate_columns

T = TypeVar("T")

# A column with no value at all is a number, unless it is one of these.
_TEXT = re.compile(r"(group|person|face)[12]?|type|reason|worst|best|surest_.*")


def audit_tables(audit: Audit) -> dict[str, pl.DataFrame]:
    """Makes every table that has any rows, with the rates first."""
    tables = {name: make(audit) for name, make in TABLES.items()}
    return {name: table for name, table in tables.items() if table.height}


def _by_point(rows: Callable[[OperatingPoint], Iterable[FrameRow]]) -> Callable[[Audit], pl.DataFrame]:
    """Makes a table's function from one that gives the rows of an operating point."""
    return lambda audit: _frame(
        _where(system, point) | row
        for system in audit.systems
        for point in system.operating_points
        for row in rows(point)
    )


def _by_system(rows: Callable[[System], Iterable[FrameRow]]) -> Callable[[Audit], pl.DataFrame]:
    """Makes a table's function from one that gives the rows of a system."""
    return lambda audit: _frame(
        {"system": system.name, **row} for system in audit.systems for row in rows(system)
    )


def _frame(rows: Iterable[FrameRow]) -> pl.DataFrame:
    """Makes a frame whose columns all have a type, even those with no value."""
    frame = pl.DataFrame(list(rows), infer_schema_length=None)
    empty = [name for name, dtype in frame.schema.items() if dtype == pl.Null]
    return frame.cast({name: pl.String if _TEXT.fullmatch(name) else pl.Float64 for name in empty})


def _where(system: System, point: OperatingPoint) -> FrameRow:
    targets = _targets(point, system.operating_points)
    return {"system": system.name, **targets, "threshold": point.threshold}


def _targets(point: OperatingPoint, among: Iterable[OperatingPoint]) -> FrameRow:
    """Gives a point's targets. There is a column for a target FNMR only if one of the points has any."""
    at_fnmr = {"target_fnmr": point.target_fnmr} if any(each.target_fnmr for each in among) else {}
    return {"target_fmr": point.target_fmr, **at_fnmr}


def _each(overall: T, groups: Mapping[str, T]) -> list[tuple[str | None, T]]:
    """Lists the overall figure, under no name, and then each group's."""
    return [(None, overall), *groups.items()]


def _columns(**estimates: Estimate | None) -> FrameRow:
    """Gives each estimate's columns. A rate's counts follow its interval."""
    row: FrameRow = {}
    for name, item in estimates.items():
        row |= estimate_columns(**{name: item})
        if isinstance(item, Rate):
            row |= {f"{name}_errors": item.errors, f"{name}_trials": item.trials}
    return row


def _measure(name: str, item: Estimate) -> FrameRow:
    return {"measure": name, "value": item.value, "low": item.low, "high": item.high, "reason": item.reason}


def _rates(point: OperatingPoint) -> Iterator[FrameRow]:
    for name, rates in _each(point.overall, point.groups):
        error = None if name is None else point.groups[name].percent_error
        figures = _columns(
            fmr=rates.fmr, fnmr=rates.fnmr, tpr=rates.tpr, percent_error=error, rejection=rates.rejection
        )
        yield {"group": name, **figures, "unscored": rates.unscored}


def _disparity(point: OperatingPoint) -> Iterator[FrameRow]:
    means = {f"{key}_group_mean": mean for key, mean in point.group_mean.items()}
    pooled = {"same_group_fmr": point.same_group_fmr} if point.same_group_fmr else {}
    return (_measure(*item) for item in {**point.disparity, **means, **pooled}.items())


def _gaps(point: OperatingPoint) -> Iterator[FrameRow]:
    for rate, gap in point.gaps.items():
        higher, lower = gap.surest or (None, None)
        named = {"worst": gap.worst, "best": gap.best, "surest_higher": higher, "surest_lower": lower}
        yield {"rate": rate, **named, "p_value": gap.p_value, "beyond_chance": gap.beyond_chance}


def _support(point: OperatingPoint) -> Iterator[FrameRow]:
    if point.support:
        yield plain(point.support) | {"unsupported_groups": "; ".join(point.support.unsupported_groups)}


def _policies(point: OperatingPoint) -> Iterator[FrameRow]:
    for rule, policy in point.policies.items():
        for name, rates in _each(policy.overall, policy.groups):
            yield {"policy": rule, "group": name, "held_out_threshold": rates.threshold} | _columns(
                fmr=rates.fmr, fnmr=rates.fnmr
            )


def _matrix(point: OperatingPoint) -> Iterator[FrameRow]:
    """Gives the FMR between groups, with each pair of groups once."""
    for first, row in point.fmr_matrix.items():
        for second, rate in row.items():
            if first <= second:
                estimated = is_sampled(first, second, point.sampled_groups)
                yield {"group1": first, "group2": second, **_columns(fmr=rate), "estimated": estimated}


def _attacks(point: OperatingPoint) -> Iterator[FrameRow]:
    if found := point.iapar:
        for name, rate in _each(found.overall, found.groups):
            yield {"group": name, "type": None, **_columns(iapar=rate)}
        for name, rate in found.types.items():
            yield {"group": None, "type": name, **_columns(iapar=rate)}


def _certificates(point: OperatingPoint) -> Iterator[FrameRow]:
    if found := point.certificate:
        for name, bound in _each(found.overall, found.groups):
            yield {
                "certified_fmr": point.certified_fmr,
                "shown": found.shown,
                "group": name,
                "fmr_at_most": bound,
                "binds": name is not None and name == found.binding_group,
                "people_needed": found.people_needed,
                "impostor_pairs_needed": found.impostor_pairs_needed,
                "reason": found.reason,
            }


def _adjusted(point: OperatingPoint) -> Iterator[FrameRow]:
    if found := point.adjusted:
        figures = [(name, vars(rates)) for name, rates in found.groups.items()]
        for name, measures in [*figures, (None, found.disparity)]:
            for item in measures.items():
                yield {"covariate": found.covariate, "group": name, **_measure(*item)}


def _strata(point: OperatingPoint) -> Iterator[FrameRow]:
    for value, stratum in point.adjusted.strata.items() if point.adjusted else ():
        shares = {"impostor_share": stratum.impostor_share, "genuine_share": stratum.genuine_share}
        for name, rates in stratum.groups.items():
            yield {"stratum": value, **shares, "group": name, **_columns(fmr=rates.fmr, fnmr=rates.fnmr)}


def _groups(system: System) -> Iterator[FrameRow]:
    eers, found = dict(_each(system.eer, system.group_eer)), system.failure_to_acquire
    failures = dict(_each(found.overall, found.groups)) if found else {}
    for name, counts in _each(system.counts, system.group_counts):
        acquired = _columns(failure_to_acquire=failures.get(name)) if found else {}
        yield {"group": name, **plain(counts), **_columns(eer=eers.get(name)), **acquired}


def _accuracy(system: System) -> Iterator[FrameRow]:
    if table := system.accuracy_table:
        overall = _columns(accuracy=system.accuracy, rfw_ser=table.rfw_ser, rfw_std=table.rfw_std)
        yield {"group": None, "threshold": table.threshold, **overall, "impostor_share": table.impostor_share}
        for name, group in table.groups.items():
            yield (
                {"group": name, "threshold": table.threshold, "own_threshold": group.own_threshold}
                | _columns(accuracy=group.at_global, accuracy_at_own=group.at_own)
                | {"genuine_pairs": group.genuine_pairs, "impostor_pairs": group.impostor_pairs}
            )


def _curves(audit: Audit) -> pl.DataFrame:
    parts = [
        pl.DataFrame(
            {
                "system": system.name,
                "group": name,
                "threshold": curves.thresholds,
                "fmr_errors": curve.false_matches,
                "fmr_trials": curve.impostor_pairs,
                "fnmr_errors": curve.false_non_matches,
                "fnmr_trials": curve.genuine_pairs,
                "fmr_exact": [index >= curve.exact_from for index in range(len(curves.thresholds))],
            },
            schema_overrides={"group": pl.String, "fmr_trials": pl.Int64, "fnmr_trials": pl.Int64},
        )
        for system in audit.systems
        if (curves := system.curves)
        for name, curve in _each(curves.overall, curves.groups)
    ]
    return pl.concat(parts) if parts else pl.DataFrame()


def _bands(system: System) -> Iterator[FrameRow]:
    for name, curve in _each(system.curves.overall, system.curves.groups) if system.curves else ():
        for band in curve.bands:
            yield {"group": name, "threshold": band.threshold, **_columns(fmr=band.fmr, fnmr=band.fnmr)}


def _worst_pairs(system: System) -> Iterator[FrameRow]:
    if worst := system.worst:
        found = {"false match": worst.false_matches, "false non-match": worst.false_non_matches}
        for error, pairs in found.items():
            yield from ({"threshold": worst.threshold, "error": error, **_pair(pair)} for pair in pairs)


def _pair(pair: WorstPair) -> FrameRow:
    row: FrameRow = {"score": pair.score, "row": pair.row}
    sides = {"face_row": pair.face_rows, "group": pair.groups, "person": pair.people, "face": pair.faces}
    for key, both in sides.items():
        row[f"{key}1"], row[f"{key}2"] = both or (None, None)
    return row


def _worst_people(system: System) -> Iterator[FrameRow]:
    if worst := system.worst:
        found = {"false match": worst.false_match_people, "false non-match": worst.false_non_match_people}
        for error, people in found.items():
            yield from ({"threshold": worst.threshold, "error": error, **plain(person)} for person in people)


def _searches(system: System) -> Iterator[FrameRow]:
    for gallery in system.identification.galleries if system.identification else ():
        for point in gallery.operating_points:
            rates = dict(_each(point.overall, point.groups))
            where = {
                "gallery_size": gallery.size,
                "target_fpir": point.target_fpir,
                "threshold": point.threshold,
            }
            for name, first in _each(gallery.rank1, gallery.group_rank1):
                found = rates.get(name)
                figures = _columns(
                    rank1=first.accuracy,
                    fpir=found.fpir if found else None,
                    fnir=found.fnir if found else None,
                )
                yield {**where, "group": name, **figures, "reason": point.reason}


def _differences(audit: Audit) -> Iterator[FrameRow]:
    systems = {system.name: system for system in audit.systems}
    for difference in audit.differences:
        system = systems[difference.system]
        for point, own in zip(difference.operating_points, system.operating_points, strict=True):
            where = _where(system, own) | {"baseline": difference.baseline}
            for name, rates in _each(point.overall, point.groups):
                yield from (
                    {**where, "group": name, **_measure(key, getattr(rates, key))} for key in ("fmr", "fnmr")
                )
            yield from ({**where, "group": None, **_measure(*item)} for item in point.disparity.items())


def _skin_tones(audit: Audit) -> Iterator[FrameRow]:
    if tones := audit.skin_tones:
        for name, counts in tones.counts.items():
            for low, high, faces in zip(tones.edges, tones.edges[1:], counts, strict=False):
                yield {
                    "group": name,
                    "ita_from": low,
                    "ita_to": high,
                    "faces": faces,
                    "median_ita": tones.medians.get(name),
                }


def _findings(audit: Audit) -> Iterator[FrameRow]:
    for finding in audit.findings:
        yield {"code": finding.code, "severity": finding.severity, "message": finding.message}


TABLES: dict[str, Callable[[Audit], pl.DataFrame]] = {
    "rates": _by_point(_rates),
    "disparity": _by_point(_disparity),
    "gaps": _by_point(_gaps),
    "support": _by_point(_support),
    "thresholds": _by_point(_policies),
    "fmr-matrix": _by_point(_matrix),
    "certificates": _by_point(_certificates),
    "attacks": _by_point(_attacks),
    "adjusted": _by_point(_adjusted),
    "strata": _by_point(_strata),
    "groups": _by_system(_groups),
    "accuracy": _by_system(_accuracy),
    "curves": _curves,
    "bands": _by_system(_bands),
    "worst-pairs": _by_system(_worst_pairs),
    "worst-people": _by_system(_worst_people),
    "identification": _by_system(_searches),
    "differences": lambda audit: _frame(_differences(audit)),
    "gate": lambda audit: _frame(map(plain, audit.gate.checks if audit.gate is not None else ())),
    "skin-tones": lambda audit: _frame(_skin_tones(audit)),
    "findings": lambda audit: _frame(_findings(audit)),
}
