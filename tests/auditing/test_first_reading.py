"""What an audit says first, and suggests next, must not mislead a reader who goes no further."""

import shlex
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.api.after_audit import after_audit
from evenface.auditing.planning.report import sizes_table
from evenface.auditing.report.account import account_table, is_in_overall_rates
from evenface.auditing.report.gate import outcome_tone
from evenface.auditing.report.outcome import outcome_sentence
from evenface.findings.checks import HOW_UNSCORED_COUNT
from evenface.options.auditing import AuditOptions
from tests.auditing.audits import audited, pairs

TABLE = pairs({"east": 0.0, "west": 0.0}, ("v1",), people=25, impostors=400)
GENUINE = pl.col("person1") == pl.col("person2")


def with_code(result, code):
    return [each for each in result.findings if each.code == code]


def suggested(result, flag):
    """The values of a flag in the command that follows an audit."""
    given = {name: result.provenance.options[name] for name in ("threshold", "certify", "gate", "score")}
    options = AuditOptions.of(inputs=["s.csv"], baseline=result.provenance.options.get("baseline"), **given)
    words = shlex.split(after_audit(result, options, None).written().command)
    return [value for name, value in pairwise(words) if name == flag]


@pytest.mark.parametrize(
    ("shift", "gate", "unlimited"),
    [
        (0.15, "fnmr_rise<=0.03", "fmr"),
        (-0.15, "fmr_rise<=0.03", "fnmr"),
        (0.15, "fmr<=0.9", "fmr"),  # a limit on the overall rate is none on a group's
        (0.15, "fmr_max_min<=1000", "fmr"),
        (0.15, "group_fmr<=0.9", None),
        (-0.15, "group_tpr>=0.3", None),
        (0.0, "fnmr_rise<=0.1", None),
    ],
)
def test_a_rise_that_no_rule_limits_is_no_clean_release(shift, gate, unlimited):
    table = TABLE.with_columns(v2=pl.col("v1") + shift * (pl.col("group1") == "east"))
    result = audited(table, ("v1", "v2"), threshold=0.3, baseline="v1", gate=gate)
    assert result.gate.outcome == "pass"
    found = [(each.fields["rate"], each.fields["groups"]) for each in with_code(result, "rise-not-limited")]
    assert found == ([(unlimited, ["east"])] if unlimited else [])
    assert ("allows releasing" in result.summary()) == (outcome_tone(result) == "good") == (not unlimited)
    added = [rule.partition("<")[0] for rule in suggested(result, "--gate")[1:]]
    assert added == ([f"group_{unlimited}_rise"] if unlimited else [])


def first_lines(result):
    return {result.summary().splitlines()[0], result._answer(None).verdict[0]}


def test_the_gates_outcome_leads():
    result = audited(TABLE, ("v1",), threshold=0.3, gate="fnmr<=0.2")
    assert first_lines(result) == {outcome_sentence(result)}


def test_a_reversed_rule_leads_and_is_not_suggested_again():
    result = audited(TABLE, ("v1",), threshold=0.5, gate=["fnmr>=0.05", "fmr<=0.1"])
    assert first_lines(result) == {with_code(result, "doubtful-rule")[0].message}
    assert suggested(result, "--gate") == ["fnmr<=0.05", "fmr<=0.1"]


@pytest.mark.parametrize("gate", [None, "fnmr<=0.05"])
def test_a_threshold_in_other_units_leads_and_is_not_suggested_again(gate):
    result = audited(TABLE, ("v1",), threshold=[60, 0.3], gate=gate)
    assert first_lines(result) == {with_code(result, "threshold-beyond-scores")[0].message}
    assert "too small" not in result.summary()
    assert suggested(result, "--threshold") == ["THRESHOLD", "0.3"]


def test_a_suggested_threshold_has_every_digit():
    result = audited(TABLE, ("v1",), certify=0.2)
    threshold = result.systems[0].operating_points[0].threshold
    assert threshold != round(threshold, 6)
    assert list(map(float, suggested(result, "--threshold"))) == [threshold]


@pytest.mark.parametrize("unscored", [None, "apart", "non-match"])
@pytest.mark.parametrize("impostors", ["within", "all"])
def test_the_pairs_said_to_be_counted_add_up_to_the_trials_of_the_rates(unscored, impostors):
    row = pl.int_range(pl.len())
    table = TABLE.with_columns(
        v1=pl.when(row % 20 > 0).then("v1"),
        face1=pl.format("{}_{}", "person1", row),
        face2=pl.format("{}_{}", "person2", pl.when(GENUINE & (row % 20 == 1)).then(row).otherwise(-row - 1)),
    )
    nobody = pl.DataFrame({"person1": "a", "person2": ["a", "b"], "v1": [0.6, 0.1], "face1": "a1"})
    table = pl.concat([table, nobody.with_columns(face2=pl.Series(["a2", "b1"]))], how="diagonal")
    result = audited(table.drop("fold"), ("v1",), threshold=0.3, unscored=unscored, impostors=impostors)
    account, overall = result.systems[0].account, result.systems[0].operating_points[0].overall
    assert {"copies", "unscored", "no-group"} <= {each.reason for each in account.set_aside}
    counted = [account, *(each for each in account.set_aside if is_in_overall_rates(result, each))]
    totals = [sum(each.genuine_pairs for each in counted), sum(each.impostor_pairs for each in counted)]
    assert totals == [overall.fnmr.trials, overall.fmr.trials]
    assert account_table(result).rows[-1][-2:] == [f"{total:,}" for total in totals]
    (warning,) = with_code(result, "unscored")
    assert warning.message.endswith(HOW_UNSCORED_COUNT[unscored])


def test_a_rate_may_be_a_percentage(cli, tmp_path):
    TABLE.write_csv(tmp_path / "s.csv")
    cli("audit", "s.csv", "--score", "v1", "--fmr", "7%", "--fnmr", "2.9 %", "-o", "out", cwd=tmp_path)
    options = evenface.load(tmp_path / "out" / "audit.json").provenance.options
    assert (list(options["fmr"]), list(options["fnmr"])) == ([0.07], [0.029])
    for wrong in ("100%", "%", "nan%", "1%%"):
        with pytest.raises(evenface.InputError) as raised:
            audited(TABLE, ("v1",), fmr=wrong)
        assert raised.value.code == "bad-option"


@pytest.mark.parametrize("saved", [False, True])
def test_a_faces_table_in_the_wrong_place_is_named(saved, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(12, 16))
    faces = pl.DataFrame({"person": list("aabbccddeeff"), "gender": list("mmffmmffmmff")})
    if saved:
        np.save(tmp_path / "v.npy", vectors)
        faces.write_csv(tmp_path / "f.csv")
        vectors, faces = tmp_path / "v.npy", tmp_path / "f.csv"
    for inputs, table in (((vectors, faces), None), ((faces, vectors), None), ((faces,), vectors)):
        with pytest.raises(evenface.InputError) as raised:
            evenface.audit(*inputs, faces=table, group="gender")
        assert raised.value.code == "misplaced-faces"


def test_two_lists_of_scores_take_no_format_of_a_table():
    with pytest.raises(evenface.InputError) as raised:
        evenface.audit(genuine=[0.9, 0.8], impostor=[0.1, 0.2], format="bob")
    assert raised.value.code == "wrong-format"


def test_a_plan_shows_each_test_once():
    rows = sizes_table(evenface.plan(gate="fnmr<=0.2", expect="fnmr=5%")).rows
    sizes = [tuple(row[1:]) for row in rows]
    assert len(set(sizes)) == len(sizes) > 1
