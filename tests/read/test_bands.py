"""Numbers and times cut into groups."""

from collections import Counter
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest

import evenface
from tests.auditing.attempts import codes, log, selfies
from tests.read.samples import refusal

GROUPED = log()[::12]
TABLE = GROUPED.drop("group")
AGES = np.random.default_rng(0).integers(5, 120, len(TABLE))
TIMES = [datetime(2025, 12, 20, tzinfo=UTC) + timedelta(minutes=97 * step) for step in range(len(TABLE))]


def sizes(table, **options):
    groups = evenface.check(table, **options).contents[0].groups
    return {name: own.genuine_pairs + own.impostor_pairs for name, own in groups.items()}


def test_a_cut_belongs_to_the_band_above_and_bands_keep_their_order():
    table = GROUPED.with_columns(age=AGES)
    expected = {
        "under 9": AGES < 9,
        "9 to under 100": (AGES >= 9) & (AGES < 100),
        "100 and over": AGES >= 100,
    }
    assert list(sizes(table, bands="age=9,100", group="age").items()) == [
        (name, rows.sum()) for name, rows in expected.items()
    ]
    crossed = sizes(table, bands="age=9,100")
    assert list(crossed.items()) == [
        (f"{group}/{name}", (rows & (table["group"] == group).to_numpy()).sum())
        for group in "abc"
        for name, rows in expected.items()
    ]
    assert "person-in-two-groups" not in codes(evenface.check(table, bands="age=9,100", group="group"))


def test_a_persons_attribute_is_still_checked_beside_a_band():
    table = GROUPED.with_columns(age=AGES, group=pl.col("group").shuffle(0))
    assert "person-in-two-groups" in codes(evenface.check(table, bands="age=50", group="group"))


def test_decimal_commas_blanks_and_other_names(tmp_path):
    quality = pl.Series(AGES / 120).scatter([0, 1], None)
    TABLE.with_columns(Qualität=quality).write_csv(tmp_path / "log.csv", separator=";", decimal_comma=True)
    found = sizes(tmp_path / "log.csv", bands="quality=0.5", map="quality=Qualität")
    assert found == {"under 0.5": (AGES[2:] < 60).sum(), "0.5 and over": (AGES[2:] >= 60).sum()}


@pytest.mark.parametrize(
    "write",
    [
        lambda time: time,
        lambda time: time.date(),
        lambda time: time.astimezone(timezone(timedelta(hours=-5, minutes=-30))).isoformat(),
        lambda time: time.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        lambda time: time.strftime(" %Y/%m/%d %H:%M"),
        lambda time: time.strftime("%Y%m%d"),
        lambda time: int(time.strftime("%Y%m%d%H")),
        lambda time: float(time.strftime("%Y%m%d%H%M")),
        lambda time: time.strftime("%Y%m%d%H%M%S"),
        lambda time: time.strftime("%Y%m%d%H%M%S123"),
        lambda time: time.strftime("%Y%m%d_%H%M%S"),
        lambda time: time.strftime("%Y%m%d %H:%M"),
        lambda time: time.astimezone(timezone(timedelta(hours=9))).strftime("%Y%m%dT%H%M%S%z"),
        lambda time: time.strftime("%d.%m.%Y"),
        lambda time: f"{time.month}/{time.day}/{time.year} {time:%I:%M %p}",
        lambda time: f"{time.day} {time:%b %Y}",
        lambda time: time.strftime("%B %d, %Y, %H:%M:%S"),
        lambda time: time.timestamp() + 0.25,
        lambda time: int(time.timestamp() * 1000),
    ],
)
def test_times_as_logs_write_them_fall_in_their_month(write):
    table = TABLE.with_columns(time=pl.Series(list(map(write, TIMES))))
    assert sizes(table, bands="time=month") == Counter(f"{time:%Y-%m}" for time in TIMES)


@pytest.mark.parametrize(
    ("cuts", "name"),
    [
        ("week", lambda time: "{}-W{:02d}".format(*time.isocalendar())),
        ("Quarter", lambda time: f"{time.year}-Q{(time.month + 2) // 3}"),
        ("year", lambda time: str(time.year)),
        ("day", lambda time: str(time.date())),
        ("2026-01-01", lambda time: "before 2026-01-01" if time.year < 2026 else "2026-01-01 and after"),
    ],
)
def test_other_periods(cuts, name):
    assert sizes(TABLE.with_columns(time=pl.Series(TIMES)), bands=f"time={cuts}") == Counter(map(name, TIMES))


@pytest.mark.parametrize("odd", ["2026013025", "2601300930", "202611"])
def test_a_compact_date_is_never_seconds_since_1970(odd):
    usual = "2026013009" if odd.startswith("202601") else odd
    table = TABLE.with_columns(time=pl.Series([odd] + [usual] * (len(TABLE) - 1)))
    assert refusal(table, bands="time=month").code == "not-a-time"


def test_a_year_of_days_is_refused_with_a_period_that_fits():
    days = [TIMES[0] + timedelta(days=row % 365) for row in range(len(TABLE))]
    table = TABLE.with_columns(time=pl.Series(days))
    error = refusal(table, bands="time=day")
    assert (error.code, error.fields["bands"]) == ("too-many-groups", "time=week")
    assert sizes(table, bands=error.fields["bands"]) == Counter(f"{day:%G-W%V}" for day in days)


def test_dates_that_could_be_read_either_way_are_refused():
    table = TABLE.with_columns(time=pl.Series([f"{step % 12 + 1}/03/2026" for step in range(len(TABLE))]))
    error = refusal(table, bands="time=month")
    assert (error.code, error.fields["cell"]) == ("ambiguous-date", "1/03/2026")


def test_faces_and_a_table_of_people_are_cut_alike():
    vectors, faces = selfies()
    aged = faces.with_columns(age=pl.col("person").str.slice(1).cast(int) + 18)
    own, joined = (
        evenface.check(vectors, bands="age=30", **options).contents[0].groups
        for options in ({"faces": aged}, {"faces": faces, "people": aged.select("person", "age").unique()})
    )
    assert own == joined
    assert own["under 30"].faces == (aged["age"] < 30).sum()


@pytest.mark.parametrize(
    ("bands", "cell", "expected"),
    [
        ("age=60,30", "40", ("bad-option", None, None)),
        ("age", "40", ("bad-option", None, None)),
        ("age=nan", "40", ("bad-option", None, None)),
        (["age=30", "Age=60"], "40", ("column-named-twice", None, None)),
        ("height=30", "40", ("no-column", None, None)),
        ("age=30,200", "40", ("empty-band", None, "age")),
        ("age=30", "forty", ("not-a-number", 5, "age")),
        ("time=month", "03/04/2026", ("not-a-time", 5, "time")),
        ("time=month", "2026-02-30", ("not-a-time", 5, "time")),
    ],
)
def test_bad_bands_are_refused(tmp_path, bands, cell, expected):
    table = TABLE.with_columns(
        age=pl.Series(AGES).cast(str).scatter(3, cell), time=pl.Series(TIMES).cast(str).scatter(3, cell)
    )
    table.write_csv(tmp_path / "log.csv")
    error = refusal(tmp_path / "log.csv", bands=bands)
    assert (error.code, error.row, error.column) == expected


def test_a_band_that_is_no_number_is_not_taken_for_a_failed_comparison():
    remedy = refusal(TABLE.with_columns(age=pl.lit("forty")), bands="age=30").remedy
    assert "=month" in remedy and "--no-score" not in remedy
