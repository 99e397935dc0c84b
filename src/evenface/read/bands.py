"""Implements `--bands`: numbers cut at given values, and times cut at dates or by the calendar."""

import math
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.data import MISSING, Labels
from evenface.core.errors import InputError
from evenface.read.codes import compact, look_up, relabel
from evenface.read.headers import NO_NUMBER
from evenface.read.limits import MAX_GROUPS
from evenface.read.table import InputTable
from evenface.read.values import Numbers, shown, tidy_text

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
_HOW = f"Give rising numbers (age=30,60), rising dates (time=2026-03-01), or one of {', '.join(_PERIODS)}."
# A day in any layout, then perhaps a time, and then perhaps a zone.
_TIME = (
    r"^(?<day>.*?)(?:,?[t ]\s*(?:(?<hour>[01]?\d|2[0-3]):(?<minute>[0-5]\d)(?::[0-6]\d(?:[.,]\d+)?)?"
    r"\s*(?:z|utc|gmt|[ap]m|(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?))?$"
)
_MINUTES_A_DAY, _SECONDS_A_DAY = 1440, 86_400
_DAY_LAYOUTS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%B-%Y", "%B-%d-%Y")
# Without separators: 20260130, and then perhaps 09, 0930, 093000 or 093000123.
_COMPACT_DAY = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_COMPACT_TIME = r"[t_ -]?([01]\d|2[0-3])(?:([0-5]\d)(?:[0-6]\d[.,]?\d*)?)?(\s*(?:z|utc|gmt|[-+][\d:]+))?$"
# Seconds to nanoseconds since 1970, from 2001 to 2036. Larger numbers are likelier dates, as in 2601300930.
_EPOCH = r"^(1\d{9}|20\d{8})(?:\d{3}){0,3}(?:\.\d+)?$"


@dataclass(frozen=True)
class Bands:
    """The rule that cuts one column: at `cuts`, or by a calendar `period`.

    A value at a cut belongs to the band above it. Where `dated`, the cuts count days since 1970.
    """

    column: str
    cuts: tuple[float, ...] = ()
    names: tuple[str, ...] = ()
    dated: bool = False
    period: str | None = None

    @classmethod
    def of(cls, text: str) -> "Bands":
        """Parses one COLUMN=CUTS."""
        column, _, rule = (part.strip() for part in text.rpartition("="))
        if column and rule.lower() in _PERIODS:
            return cls(column, period=rule.lower())
        parts = [part.strip() for part in rule.split(",")]
        dated = parts[0].count("-") == 2 and parts[0][0] != "-"
        try:
            cuts = [_days(date.fromisoformat(part)) if dated else float(part) for part in parts]
        except ValueError:
            cuts = [math.nan]
        if not column or not all(map(math.isfinite, cuts)) or cuts != sorted(set(cuts)):
            raise InputError(
                f"--bands {shown(text)} is not COLUMN=CUTS", _HOW, code="bad-option", option="bands"
            )
        under, over = ("before", "and after") if dated else ("under", "and over")
        middle = (f"{low} to {under} {high}" for low, high in pairwise(parts))
        return cls(column, tuple(cuts), (f"{under} {parts[0]}", *middle, f"{parts[-1]} {over}"), dated)

    def cut(self, values: Labels, distinct: InputTable, separator: str | None) -> Labels:
        """Puts each value in its band.

        `distinct` has one column: the names of `values`, each with a row that holds it.
        """
        if self.period:
            return self._by_period(values, distinct, self.period)
        numbers = _dates(distinct).to_physical().to_numpy() if self.dated else _numbers(distinct, separator)
        band = np.where(np.isnan(numbers), MISSING, np.searchsorted(self.cuts, numbers, "right"))
        return Labels(look_up(band, values.codes), self.names)

    def _by_period(self, values: Labels, distinct: InputTable, period: str) -> Labels:
        """Puts each time in its period. Too many are refused, with the shortest period that would do."""
        days = _dates(distinct)
        periods = compact(relabel(values.codes, days.dt.strftime(_PERIODS[period])))
        if len(periods.names) <= MAX_GROUPS:
            return periods
        fitting = (name for name, form in _PERIODS.items() if days.dt.strftime(form).n_unique() <= MAX_GROUPS)
        longer = f"{self.column}={next(fitting, '2026-03-01')}"
        raise InputError(
            f"its times fall in {len(periods.names):,} {period}s, and the limit is {MAX_GROUPS} groups",
            f"In place of {self.column}={period}, give --bands {longer}.",
            file=distinct.origin.label,
            column=distinct.frame.columns[0],
            code="too-many-groups",
            groups=len(periods.names),
            bands=longer,
        )


def _days(day: date) -> float:
    return float((day - date(1970, 1, 1)).days)


def _numbers(distinct: InputTable, separator: str | None) -> Floats:
    remedy = "Write a plain number, or leave the cell blank. To cut a time, give COLUMN=month."
    return Numbers(distinct.frame.columns[0], separator, remedy=remedy).read(distinct)


def _dates(distinct: InputTable) -> pl.Series:
    """Reads each cell's day. One layout must fit every cell, and no other may fit with another meaning."""
    cells = distinct.frame.to_series()
    text = tidy_text(cells).fill_null("").str.to_lowercase()
    best, second_best, *_ = sorted(_days_by_layout(text), key=pl.Series.null_count)
    wrong = best.is_null() & ~text.is_in(NO_NUMBER)
    code, problem = "not-a-time", "is not a time, written as the others are"
    if not wrong.any() and second_best.null_count() == best.null_count():
        wrong = best.ne_missing(second_best)
        code, problem = "ambiguous-date", "may start with the day or the month, and no other row tells"
    if wrong.any():
        index = int(wrong.arg_true()[0])
        remedy = "Write the year first, as in 2026-03-31 or 2026-03-31T09:30:00Z, or give seconds since 1970."
        cell = cells[index]
        raise distinct.error(index, cells.name, f"{shown(cell)} {problem}", remedy, code=code, cell=cell)
    return best


def _days_by_layout(text: pl.Series) -> list[pl.Series]:
    """Reads the cells in each layout, with null where it does not fit.

    The day is that in UTC, or as written where no zone is given.
    """
    parts = _with_separators(text).str.extract_groups(_TIME).struct.unnest()
    clock, offset = _minutes("hour", "minute"), _minutes("hours", "minutes")
    minutes_in_utc = clock + pl.when(sign="-").then(offset).otherwise(-offset)
    to_utc = pl.duration(days=minutes_in_utc // _MINUTES_A_DAY)
    has_year = pl.col("day").str.contains(r"\d{4}")
    day = pl.when(has_year).then(pl.col("day").str.replace_all("[/., ]+", "-"))
    days = [
        parts.select(day.str.to_date(layout, strict=False) + to_utc).to_series() for layout in _DAY_LAYOUTS
    ]
    # 2026013009 is a number of seconds too, but few numbers of seconds happen to spell a date.
    if 2 * days[0].count() >= text.str.contains(r"\d").sum():
        return days
    return [*days, (text.str.extract(_EPOCH).cast(pl.Int64) // _SECONDS_A_DAY).cast(pl.Date)]


def _with_separators(text: pl.Series) -> pl.Series:
    """Writes 2026013009 as 2026-01-30t09:00, and so on for the other compact forms."""
    text = text.str.replace(r"^(\d{8,17})\.0$", "${1}")  # pandas makes floats of a column with a blank
    text = text.str.replace(_COMPACT_DAY + _COMPACT_TIME, "${1}-${2}-${3}t${4}:${5}${6}")
    text = text.str.replace(r"(t\d\d:)($|\D)", "${1}00${2}")
    return text.str.replace(_COMPACT_DAY + r"($|[t ,])", "${1}-${2}-${3}${4}")


def _minutes(hours: str, minutes: str) -> pl.Expr:
    return pl.col(hours).cast(pl.Int64).fill_null(0) * 60 + pl.col(minutes).cast(pl.Int64).fill_null(0)
