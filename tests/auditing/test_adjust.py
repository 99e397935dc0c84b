"""Standardising over a covariate, and ratios between groups that share people."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import evenface
from benchmarks.attempts import Simulated
from evenface.auditing.report.adjusted import adjusted_answer, adjusted_section
from evenface.auditing.report.outcome import outcome_sentence
from evenface.auditing.report.verdict import verdict_paragraphs
from tests.auditing.attempts import codes, counted, every_pair, fields_of, log, reported, selfies

CAMERA = Simulated(mix=(0.15, 0.5, 0.85), camera=1.0)


def point_of(*inputs, **options):
    result = evenface.audit(*inputs, **{"threshold": 2.5, "adjust": "camera", **options})
    return result.systems[0].operating_points[0], result


def assert_standardised(adjusted, rows, threshold):
    """`rows` has the columns `group` and `stratum`."""
    cells = {
        key: counted(part, threshold)
        for key, part in rows.partition_by("group", "stratum", as_dict=True).items()
    }
    assert {
        (group, name): reported(own)
        for name, stratum in adjusted.strata.items()
        for group, own in stratum.groups.items()
    } == cells
    for rate, at in (("fmr", 0), ("fnmr", 2)):
        weights = {
            name: sum(n[at + 1] for key, n in cells.items() if key[1] == name) for name in adjusted.strata
        }
        expected = {
            group: sum(
                w * cells[group, name][at] / cells[group, name][at + 1] for name, w in weights.items() if w
            )
            / sum(weights.values())
            for group in adjusted.groups
        }
        assert {name: getattr(own, rate).value for name, own in adjusted.groups.items()} == pytest.approx(
            expected
        )
        assert adjusted.disparity[f"{rate}_max_min"].value == pytest.approx(
            max(expected.values()) / min(expected.values())
        )


def test_a_gap_that_is_the_cameras_vanishes():
    table = log(CAMERA)
    point, result = point_of(table, gate="fnmr_max_min<=1.2")
    assert_standardised(point.adjusted, table.rename({"camera": "stratum"}), 2.5)
    assert point.gaps["fnmr"].beyond_chance
    assert not point.adjusted.gaps["fnmr"].beyond_chance
    assert point.adjusted.disparity["fnmr_max_min"].low == 1
    assert result.gate.outcome == "fail"  # gates judge the plain rates
    assert "person-in-two-groups" not in codes(result)
    assert replace(point, adjusted=None) == point_of(table, adjust=None)[0]


WIDE = replace(CAMERA, camera=2.0, separation=4.0)
IDLE = replace(WIDE, camera=0.0, shifts=(0, 0, 1.2))  # the camera goes with the group, and has no effect


def fnmr_answer(table, **options):
    return point_of(table, threshold=2.0, **options)[0].adjusted.explanations["fnmr"]


@pytest.mark.parametrize(
    ("people", "answer", "why"),
    [
        (WIDE, "explains", "most-goes"),
        (IDLE, "does-not-explain", "most-remains"),
        (replace(WIDE, shifts=(0, 0.9), mix=(0.15, 0.85), camera=1.2), "does-not-explain", "part-remains"),
        (replace(WIDE, camera=0.0), "cannot-tell", "no-gap"),
        (replace(WIDE, mix=(0, 0.5, 0.85)), "cannot-tell", "absent-from-stratum"),
    ],
)
def test_each_answer_is_given_where_it_is_true(people, answer, why):
    found = fnmr_answer(log(people))
    assert (found.answer, found.why) == (answer, why)


def test_the_change_and_the_share_are_those_of_a_count():
    table = log(replace(WIDE, shifts=(0, 0.5), mix=(0.2, 0.7)))
    counts = np.array(
        [[counted(table.filter(group=g, camera=c), 2.0)[2:] for c in ("desk", "phone")] for g in "ba"]
    )
    rates, mixes = counts[..., 0] / counts[..., 1], counts[..., 1] / counts[..., 1].sum(axis=1, keepdims=True)
    before, after = np.subtract(*(rates * mixes).sum(axis=1)), np.subtract(*rates) @ mixes.mean(axis=0)
    found = fnmr_answer(table)
    assert (found.groups, found.remaining_groups) == (("b", "a"), ("b", "a"))
    assert [found.gap, found.change.value, found.remaining.value] == pytest.approx(
        [before, after - before, after / before]
    )


def test_an_interval_that_only_widened_explains_nothing():
    people = replace(IDLE, shifts=(0, 0.9), mix=(0.02, 0.98))
    points = [point_of(log(people, seed), threshold=2.0)[0] for seed in range(6)]
    assert any(p.gaps["fnmr"].beyond_chance and not p.adjusted.gaps["fnmr"].beyond_chance for p in points)
    assert "explains" not in {each.answer for p in points for each in p.adjusted.explanations.values()}


def test_a_gap_that_goes_is_not_explained_while_another_stays():
    found = fnmr_answer(log(replace(WIDE, shifts=(0, 1.4, 0), mix=(0.1, 0.1, 0.9))))
    assert (found.groups, found.remaining_groups) == (("c", "a"), ("b", "a"))
    assert found.change.value < -0.8 * found.gap
    assert found.answer != "explains"


def test_a_third_groups_mix_does_not_explain_a_gap_between_two_with_the_same():
    """Group b is worse only on the phone, which a and b mostly use and the others hardly do."""
    table = log(replace(WIDE, camera=0.0, shifts=(0,) * 6, mix=(0.9, 0.9, 0.1, 0.1, 0.1, 0.1)))
    worse = (
        (pl.col("group") == "b") & (pl.col("camera") == "phone") & (pl.col("person1") == pl.col("person2"))
    )
    assert fnmr_answer(table.with_columns(pl.col("score") - 2 * worse)).why == "most-remains"


def test_a_gap_among_pairs_with_no_covariate_is_not_explained_by_the_rest():
    lost = (pl.col("group") == "c") & (pl.col("score") < 2.0) & (pl.int_range(pl.len()) % 2 == 0)
    found = fnmr_answer(log(WIDE).with_columns(pl.when(~lost).then("camera")))
    assert (found.answer, found.why) == ("cannot-tell", "no-stratum")


@pytest.mark.parametrize("scores", [["score"], ["score", "other"]])
def test_the_answer_comes_first(cli, tmp_path, scores):
    log(WIDE, other=(IDLE, 0.5)).write_csv(tmp_path / "log.csv")
    flags = [part for name in scores for part in ("--score", name)]
    printed = cli(
        "audit", "log.csv", *flags, "--threshold", "2", "--adjust", "camera", "-o", "out", cwd=tmp_path
    )
    result = evenface.load(tmp_path / "out" / "audit.json")
    answers = [system.operating_points[0].adjusted.answer for system in result.systems]
    assert answers == ["explains", "does-not-explain"][: len(scores)]
    (paragraph,) = adjusted_answer(result)
    assert verdict_paragraphs(result)[0] == paragraph
    assert " ".join(printed.stdout.split()).startswith(paragraph)


def test_a_gates_outcome_stands_before_the_answer():
    gated, plain = (point_of(log(WIDE), threshold=2.0, gate=gate)[1] for gate in ("fnmr_max_min<=1.2", None))
    assert gated.summary().splitlines()[:2] == [outcome_sentence(gated), verdict_paragraphs(plain)[0]]


def test_an_audit_that_was_saved_without_an_answer_is_given_none(tmp_path):
    saved = point_of(log(WIDE), threshold=2.0)[1].to_dict()
    for key in ("answer", "explanations"):
        del saved["systems"][0]["operating_points"][0]["adjusted"][key]
    (tmp_path / "audit.json").write_text(json.dumps(saved))
    result = evenface.load(tmp_path / "audit.json")
    assert result.systems[0].operating_points[0].adjusted.answer is None
    assert "cannot tell" in verdict_paragraphs(result)[0]
    assert adjusted_section(result).blocks


@pytest.mark.slow
@pytest.mark.parametrize(("people", "true"), [(replace(IDLE, mix=(0.05, 0.5, 0.95)), 1), (WIDE, 0)])
def test_the_share_that_remains_is_covered(people, true):
    shares = [fnmr_answer(log(replace(people, impostors=5), seed)).remaining for seed in range(25)]
    assert np.mean([each.low <= true <= (each.high or np.inf) for each in shares]) >= 0.9


def test_a_gap_that_is_the_groups_stays():
    point, _ = point_of(log(replace(CAMERA, shifts=(0.9, 0, 0))))
    assert point.adjusted.disparity["fnmr_max_min"].low > 1.2
    assert point.adjusted.gaps["fnmr"].worst == "a"


@pytest.mark.parametrize("impostors", ["within", "all"])
@pytest.mark.parametrize("roles", [None, "role"])
def test_all_pairs_are_standardised_by_the_strata_of_pairs(impostors, roles):
    vectors, faces = selfies(people=60)
    point, _ = point_of(vectors, faces=faces, group="gender", threshold=0.6, impostors=impostors, roles=roles)
    rows = every_pair(vectors, faces)
    turned = rows.rename(lambda name: name.translate(str.maketrans("12", "21"))).select(rows.columns)
    same = pl.col("gender1") == pl.col("gender2")
    if roles:
        rows = (
            pl.concat([rows, turned]).filter(role1="probe", role2="reference").with_columns(stratum="camera1")
        )
    else:
        both = pl.concat_list("camera1", "camera2").list.unique().list.sort().list.join(" with ")
        rows = pl.concat([rows, turned.filter(~same)]).with_columns(stratum=both)
    rows = rows.filter(same | (impostors == "all")).with_columns(group="gender1")
    assert_standardised(point.adjusted, rows, 0.6)


def test_one_stratum_changes_nothing():
    point, _ = point_of(log(), threshold=None, fmr=0.02)
    for name, own in point.adjusted.groups.items():
        for adjusted, plain in ((own.fmr, point.groups[name].fmr), (own.fnmr, point.groups[name].fnmr)):
            assert [adjusted.value, adjusted.low, adjusted.high] == pytest.approx(
                [plain.value, plain.low, plain.high], rel=0.03
            )


def test_a_group_that_is_absent_from_a_stratum_has_no_figure():
    point, result = point_of(log(replace(CAMERA, mix=(0, 0.5, 0.5))))
    assert [own.fnmr.value is None for own in point.adjusted.groups.values()] == [True, False, False]
    assert point.adjusted.disparity["fnmr_max_min"].value is None
    assert fields_of(result, "absent-from-stratum") == {"groups": ["a"], "strata": ["phone"]}


def test_blanks_in_the_covariate_are_counted_aloud():
    table = log(CAMERA).with_columns(pl.when(pl.int_range(pl.len()) >= 7).then("camera"))
    point, result = point_of(table)
    assert_standardised(point.adjusted, table[7:].rename({"camera": "stratum"}), 2.5)
    assert fields_of(result, "no-stratum")["blank"] == 7


@pytest.mark.slow
def test_adjusted_intervals_cover():
    people, held = replace(CAMERA, one_camera_each=True, impostors=30), []
    truth = people.true_rates(2.0) @ [0.5, 0.5]
    for seed in range(25):
        point, _ = point_of(log(people, seed), threshold=2.0)
        for own, rates in zip(point.adjusted.groups.values(), truth.T, strict=True):
            held += [
                each.low <= rate <= each.high
                for each, rate in zip((own.fmr, own.fnmr), rates, strict=True)
                if each.value
            ]
    assert len(held) > 120
    assert np.mean(held) >= 0.93


@pytest.mark.parametrize(("alike", "narrower"), [(1, True), (-1, False)])
def test_ratios_allow_for_people_who_are_in_both_groups(alike, narrower):
    table = log(Simulated((0.0,), (0.5,), 0.5, alike=alike, genuine=100))
    strangers = table.with_columns(
        pl.format("{}{}", name, "camera").alias(name) for name in ("person1", "person2")
    )
    shared, apart = (
        point_of(each, adjust=None, attempt="camera")[0].disparity["fnmr_max_min"]
        for each in (table, strangers)
    )
    assert shared.value == pytest.approx(apart.value)
    assert (np.log(shared.high / shared.value) / np.log(apart.high / apart.value) - 1) * (
        -1 if narrower else 1
    ) > 0.15


@pytest.mark.parametrize(
    ("options", "code", "flag"),
    [
        ({"adjust": "lens"}, "no-column", "--adjust"),
        ({"group": "camera"}, "column-named-twice", ""),
        ({"adjust": "light"}, "too-large", "--bands"),
        ({"map": "group="}, "no-groups", "--group"),
    ],
)
def test_bad_covariates_are_refused(options, code, flag):
    table = log().with_columns(light=pl.int_range(pl.len()) % 30)
    with pytest.raises(evenface.InputError) as error:
        point_of(table.drop("group") if options.pop("map", None) else table, **options)
    assert error.value.code == code
    assert flag in error.value.remedy
