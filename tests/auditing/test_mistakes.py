"""Honest mistakes that must not get a bad system through a gate. The people are simulated."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import evenface
from evenface.tour.population import pair_table, simulate_population
from tests.auditing.attempts import fields_of

PEOPLE = simulate_population(0, people=20, photos=6)
TABLE = pair_table(PEOPLE)
GENUINE = pl.col("label") == 1
LOOSE = {"threshold": 0.3, "gate": "fnmr<=0.2"}


def checks(*inputs, **options):
    return evenface.audit(*inputs, **options).gate.checks


def lacks_evidence(found, why):
    return all(check.outcome != "pass" for check in found) and any(why in (c.reason or "") for c in found)


def blank(where):
    return TABLE.with_columns(score=pl.when(~where).then("score"))


def test_these_people_pass_when_nothing_is_amiss():
    assert evenface.audit(TABLE, **LOOSE).gate.outcome == "pass"
    assert evenface.audit(PEOPLE.vectors, faces=PEOPLE.faces, **LOOSE).gate.outcome == "pass"


@pytest.mark.parametrize("rows", ["all", "inside each group", "of one group"])
def test_shuffled_rows_pass_no_gate(rows):
    rng, order = np.random.default_rng(0), np.arange(len(PEOPLE.faces))
    for part in {"all": [order], "inside each group": order.reshape(8, -1), "of one group": [order[:120]]}[
        rows
    ]:
        rng.shuffle(part)
    found = checks(PEOPLE.vectors[order], faces=PEOPLE.faces, fmr=0.1, gate=["fmr_max_min<=900", "eer<=0.9"])
    assert lacks_evidence(found, "hardly tell genuine pairs from impostor")


@pytest.mark.parametrize(
    ("options", "meant"),
    [
        ({"threshold": 45}, "Did you mean 0.45?"),
        ({"threshold": 1.2}, "--metric"),
        ({"threshold": -0.8, "metric": "euclidean"}, "Did you mean 0.8?"),
        ({"threshold": 2.5, "metric": "euclidean"}, "--metric"),
    ],
)
def test_a_threshold_outside_the_metrics_range_is_refused(options, meant):
    with pytest.raises(evenface.InputError) as error:
        evenface.audit(PEOPLE.vectors, faces=PEOPLE.faces, **options)
    assert error.value.code == "threshold-out-of-range"
    assert meant in error.value.remedy


def test_a_distance_between_long_vectors_has_no_upper_end():
    result = evenface.audit(20 * PEOPLE.vectors, faces=PEOPLE.faces, metric="euclidean", threshold=22)
    assert 0 < result.systems[0].operating_points[0].overall.fmr.value < 0.5


@pytest.mark.parametrize(
    ("rows", "threshold", "rule"),
    [
        (True, 45, "fmr<=0.1"),
        (True, -45, "fnmr<=0.1"),
        (True, 45, "eer<=0.3"),
        (~GENUINE, 45, "fmr<=0.1"),
        (GENUINE, -45, "fnmr<=0.1"),
    ],
)
def test_a_threshold_beyond_every_score_passes_no_gate(rows, threshold, rule):
    result = evenface.audit(TABLE.filter(rows), threshold=threshold, gate=rule)
    assert lacks_evidence(result.gate.checks, "beyond the scores")
    assert fields_of(result, "threshold-beyond-scores")["accepts"] == ("no" if threshold > 0 else "every")


@pytest.mark.parametrize("rule", ["fmr_max_mean<=8", "group_fnmr_ratio<=25"])
def test_a_limit_that_these_groups_cannot_reach_is_refused(rule):
    with pytest.raises(evenface.InputError) as error:
        evenface.audit(TABLE, threshold=0.3, gate=rule)
    assert (error.value.code, list(error.value.fields)) == ("rule-cannot-fail", ["most"])


def test_one_group_cannot_be_shown_to_be_like_the_rest():
    one = TABLE.with_columns(group1=pl.lit("a"), group2=pl.lit("a"))
    assert lacks_evidence(checks(one, threshold=0.3, gate="group_fmr_ratio<=1.25"), "fewer than two groups")


def test_a_services_floor_hides_no_rejection():
    floor = TABLE.filter(GENUINE)["score"].quantile(0.29)
    table, options = blank(pl.col("score") < floor), {"threshold": floor + 1e-3, "gate": "fnmr<=0.1"}
    truth = evenface.audit(TABLE, **options).systems[0].operating_points[0]
    default, apart, rejected = (
        evenface.audit(table, **options, unscored=how) for how in (None, "apart", "non-match")
    )
    assert [each.gate.outcome for each in (default, apart, rejected)] == [
        "insufficient-evidence",
        "pass",
        "fail",
    ]
    assert lacks_evidence(default.gate.checks, "--unscored")
    assert default.systems[0].operating_points == apart.systems[0].operating_points
    point = rejected.systems[0].operating_points[0]
    for ours, theirs in zip(
        (point.overall, *point.groups.values()), (truth.overall, *truth.groups.values()), strict=True
    ):
        assert (ours.fmr.errors, ours.fmr.trials) == (theirs.fmr.errors, theirs.fmr.trials)
        assert (ours.fnmr.errors, ours.fnmr.trials) == (theirs.fnmr.errors, theirs.fnmr.trials)
    assert point.overall.unscored == default.systems[0].counts.unscored > 0


def test_with_rejection_a_target_above_the_floor_gets_the_threshold_of_the_whole_table():
    floored = blank(pl.col("score") < 0.35)
    ours = evenface.audit(floored, fmr=0.01, unscored="non-match")
    assert (
        ours.systems[0].operating_points[0].threshold
        == evenface.audit(TABLE, fmr=0.01).systems[0].operating_points[0].threshold
    )


def test_a_group_that_the_detector_misses_fails_and_leads_the_verdict(tmp_path):
    table = blank(GENUINE & (pl.col("group1") == "black_female") & (pl.int_range(pl.len()) % 5 < 3))
    result = evenface.audit(table, threshold=0.3, gate="group_fnmr<=0.4")
    assert [check.group for check in result.gate.checks if check.outcome != "pass"] == ["black_female"]
    found = result.systems[0].failure_to_acquire
    assert (found.unit, found.gap.worst, found.gap.beyond_chance) == ("genuine pairs", "black_female", True)
    assert found.groups["black_female"].errors == table["score"].null_count()
    assert result.summary().splitlines()[1].startswith("Failures to acquire")  # after the gate's outcome
    assert "black_female" in result.summary().splitlines()[1]
    rejected = evenface.audit(table, unscored="non-match")
    assert rejected.summary().startswith("Failures to acquire")
    rejected.save(tmp_path)


def test_faces_that_go_missing_evenly_are_no_gap():
    vectors = PEOPLE.vectors.copy()
    vectors[::10] = np.nan
    result = evenface.audit(vectors, faces=PEOPLE.faces, threshold=0.3)
    assert not result.systems[0].failure_to_acquire.gap.beyond_chance
    assert "acquire" not in result.summary()


@pytest.mark.parametrize("unscored", [None, "apart", "non-match"])
@pytest.mark.parametrize("preset", ["nist-800-63a", "nist-800-63b"])
def test_presets_always_count_unscored_genuine_pairs_as_rejected(preset, unscored):
    table = blank(GENUINE & (pl.int_range(pl.len()) % 3 == 0))
    (check,) = (c for c in checks(table, threshold=0.3, gate=preset, unscored=unscored) if ": fnmr" in c.rule)
    assert (check.outcome, check.value) == ("fail", pytest.approx(1 / 3, abs=0.03))


def test_forty_people_who_were_all_found_cannot_show_that_under_5_percent_are_missed():
    table = TABLE.filter(pl.col("person1") <= "sim0040", pl.col("person2") <= "sim0040")
    rejection, fnmr = checks(table, threshold=0.2, gate=["rejection<=0.05", "fnmr<=0.1"])
    assert (rejection.outcome, fnmr.outcome) == ("insufficient-evidence", "pass")
    assert rejection.high >= 1 - 0.05 ** (1 / 40)


def test_without_people_only_clear_passes_remain_unless_pairs_are_declared_independent():
    score = np.repeat([0.1, 0.4, 0.9], [20_000, 200, 19_800])
    table = pl.DataFrame({"score": score, "label": score > 0.1})
    options = {"threshold": 0.5, "gate": ["fnmr<=0.012", "fnmr<=0.05", "eer<=0.001", "accuracy>=0.999"]}
    close, clear, *whole = checks(table, **options)
    assert lacks_evidence([close, *whole], "--independent-pairs")
    assert (clear.outcome, clear.high) == ("pass", pytest.approx(stats.beta.ppf(0.95, 2 + 1, 200 - 2)))
    declared = checks(table, **options, independent_pairs=True)
    assert {check.outcome for check in declared} == {"pass"}
    assert declared[0].high == pytest.approx(stats.beta.ppf(0.95, 200 + 1, 20_000 - 200))


def test_people_who_have_no_group_still_count_against_an_overall_rule():
    failing = pl.col("group1") == "black_female"
    table = TABLE.with_columns(
        pl.when(~failing).then(pl.col("group1", "group2")),
        score=pl.when(failing & GENUINE).then(0.25).otherwise("score"),
    )
    assert lacks_evidence(checks(table, threshold=0.3, gate="fnmr<=0.1"), "with no group")


def test_photos_compared_with_themselves_do_not_lower_fnmr_past_a_gate():
    selves = TABLE.filter(GENUINE).with_columns(face2="face1", score=1.0)
    table, threshold = pl.concat([TABLE, selves]), TABLE.filter(GENUINE)["score"].quantile(0.2)
    (kept,), (dropped,) = (
        checks(table, threshold=threshold, gate="fnmr<=0.15", drop_repeats=each) for each in (False, True)
    )
    assert (kept.cause, dropped.outcome) == ("copies", "fail")
    assert (kept.value, kept.high) == pytest.approx((dropped.value, dropped.high))


def test_an_accuracy_that_one_answer_for_all_would_reach_does_not_pass():
    found = checks(TABLE, gate=["accuracy>=0.7", "accuracy>=0.85"])
    assert lacks_evidence(found[:1], "same answer")
    assert found[1].outcome == "pass"


def test_a_mitigation_is_not_passed_on_the_people_it_was_fitted_on():
    fitted = evenface.fit(PEOPLE.vectors, PEOPLE.faces, method="leace")
    assert lacks_evidence(checks(PEOPLE.vectors, faces=PEOPLE.faces, mitigation=fitted, **LOOSE), "fitted on")


def test_the_five_default_targets_count_as_given():
    targets = [0.3, 0.1, 0.01, 0.001, 0.0001]
    result = evenface.audit(TABLE, fmr=targets, gate="nist-800-63a")
    assert (result.headline, len(result.systems[0].operating_points)) == (0, 5)
    assert {check.target_fmr for check in result.gate.checks} == set(targets)


@pytest.mark.parametrize("preset", ["nist-800-63", "nist-800-63b"])
@pytest.mark.slow
def test_a_presets_threshold_leads_the_report_and_gives_the_same_checks_when_given(data, preset):
    options = {"faces": data / "lfw/faces.csv", "group": "gender", "max_faces": 3, "gate": preset}
    found = evenface.audit(data / "lfw/sface.npy", **options)
    point = found.systems[0].operating_points[found.headline]
    assert {check.threshold for check in found.gate.checks} == {point.threshold}
    assert {check.outcome for check in found.gate.checks if "fmr<=1e-4" in check.rule} == {"pass"}
    given = evenface.audit(data / "lfw/sface.npy", **options, threshold=point.threshold)
    assert given.gate == found.gate
    assert given.systems[0].operating_points[0].groups == point.groups


@pytest.mark.slow
def test_rfws_figures_on_the_bfw_sample(data):
    (system,) = evenface.audit(data / "bfw/datatable-sample.csv", score="senet50", fmr=0.01).systems
    table = system.accuracy_table
    assert (table.rfw_ser.value, table.rfw_std.value) == pytest.approx((2.97, 0.0142), rel=2e-3)
    assert table.impostor_share == 35_555 / 48_033
