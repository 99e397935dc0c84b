"""Errors among the pairs that the rates leave out: unscored genuine pairs, and impostors across groups."""

import numpy as np
import polars as pl
import pytest

import evenface
from tests.auditing.audits import audited, pairs

TABLE = pairs({"east": 0.0, "west": 0.0}, ["v1"], people=60, impostors=3000).with_row_index("row")
ROW, V1 = pl.col("row"), pl.col("v1")
GENUINE, ACROSS = pl.col("person1") == pl.col("person2"), pl.col("group1") != pl.col("group2")
# A tenth of the impostors cross groups, so the FMR of all impostors hides that a fifth of those match.
LEAKY = pl.when(ACROSS & (ROW % 5 == 0)).then(V1 + 0.5).otherwise(V1)
LOSSY = pl.when(GENUINE & (ROW % 3 == 0)).then(None).otherwise(V1)


def release(v2, **options):
    table = TABLE.with_columns(v2=v2).drop("row")
    return audited(table, ["v1", "v2"], **{"threshold": 0.35, "baseline": "v1"} | options)


def rates_of(result, code):
    return [each.fields["rate"] for each in result.findings if each.code == code]


@pytest.mark.parametrize("gated", [True, False])
@pytest.mark.parametrize(
    ("v2", "gate", "rate", "size"),
    [(LOSSY, "group_fmr_rise<=5%", "fnmr", 1 / 3), (LEAKY, "group_fnmr_rise<=5%", "fmr", 1 / 5)],
)
def test_a_rise_that_the_rates_leave_out_is_told(v2, gate, rate, size, gated):
    result = release(v2, gate=[gate] * gated)
    (rise,) = [each.fields for each in result.findings if each.code == "uncounted-rise"]
    assert rise["rate"] == rate and rise["low"] < size < rise["high"]
    assert result and rates_of(result, "rise-not-limited") == [rate] * gated
    assert "not shown to be worse" not in result.summary()


def test_a_saved_baseline_shows_it_too_and_an_unchanged_system_does_not():
    saved = audited(TABLE, ["v1"], threshold=0.35)
    result = audited(TABLE.with_columns(v1=LOSSY), ["v1"], threshold=0.35, baseline=saved)
    assert rates_of(result, "uncounted-rise") == ["fnmr"]
    assert not rates_of(release(V1), "uncounted-rise")


@pytest.mark.parametrize("figure", ["fmr", "group_fmr", "fmr_rise", "group_fmr_rise"])
def test_a_limit_must_hold_for_impostors_across_groups_who_match_more_often(figure):
    result = release(LEAKY, gate=[f"{figure}<=8%", f"{figure}<=50%"])
    found = {(check.rule[-3:], check.cause) for check in result.gate.checks if check.system == "v2"}
    assert found == {("=8%", "across-groups"), ("50%", None)}


def test_so_must_a_certificate():
    result = release(LEAKY, threshold=(), certify=0.08)
    assert [each.operating_points[0].certificate.shown for each in result.systems] == [True, False]


@pytest.mark.slow
def test_and_with_embeddings_whose_people_have_a_double_in_the_other_group():
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(120), 3)
    vectors = rng.normal(size=(60, 64))[person % 60] + rng.normal(0, 0.3, (360, 64))
    faces = pl.DataFrame({"person": person, "group": np.where(person < 60, "east", "west")})
    result = evenface.audit(vectors, faces=faces, threshold=0.6, gate="fmr<=1%", certify=0.01)
    assert result.gate.checks[0].cause == "across-groups"
    assert not result.systems[0].operating_points[1].certificate.shown


def test_the_warning_of_chance_stops_that_system_alone():
    table = TABLE.filter(GENUINE | ACROSS | (ROW % 15 == 0)).with_columns(v2=V1 + ACROSS.cast(float) * 0.52)
    result = audited(table, ["v1", "v2"], threshold=0.35, gate="fnmr<=20%")
    assert [each.fields["system"] for each in result.findings if each.code == "near-chance"] == ["v2"]
    assert [check.cause for check in result.gate.checks] == [None, "near-chance"]


def test_a_point_is_measured_once_and_picked_by_a_percentage():
    result = audited(TABLE, ["v1"], fmr=["1%", 0.01, 0.1], threshold=[0.35, 0.35])
    assert [point.target_fmr for point in result.systems[0].operating_points] == [0.01, 0.1, None]
    assert result.to_latex("rates", fmr="1%") == result.to_latex("rates", fmr=0.01)
