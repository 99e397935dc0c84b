"""What `plan` reads, refuses and prints."""

import numpy as np
import polars as pl
import pytest

import evenface
from benchmarks.populations import MILD
from evenface.tour.population import simulate_population
from tests.auditing.planning.test_lists import faces_of
from tests.auditing.planning.test_power import pilot_of
from tests.cli.screen import pasted, rows, shown

PILOT, FACES = pilot_of(MILD, 60, 3, 1000), faces_of([3] * 5)
GOOD = {"gate": "fnmr<=0.1", "expect": "fnmr=0.02"}


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"gate": None}, "no gate to plan for"),
        *(
            ({"gate": f"{figure}<=0.1"}, "cannot be planned")
            for figure in ("eer", "garbe", "group_fnmr_rise")
        ),
        ({"gate": "fnmr>=0.1"}, "Did you mean 'fnmr<=0.1'"),
        ({"gate": "fnmr<=0.02"}, "no test could pass.*2.00%"),
        ({"gate": "group_tpr>=0.97", "expect": "fnmr=0.01,0.04"}, "96.00%, for group 2"),
        ({"gate": "fnmr_max_min<=1.5", "expect": "fnmr=0.01,0.02"}, "no test could pass.*2.00×"),
        ({"gate": "fnmr<=0.020001"}, "not even 1,000,000 people"),
        ({"gate": "nist-800-63b"}, "needs the FMR.*--expect fmr="),
        ({"gate": "group_fnmr_ratio<=1.25"}, "only one.*--groups"),
        ({"gate": "group_fnmr_ratio<=2", "groups": 2}, "nothing could fail"),
        *(({"expect": text}, "not an expected rate") for text in ("eer=0.1", "fnmr", "fnmr=low")),
        *(({"expect": text}, "not between 0 and 1") for text in ("fnmr=0", "fnmr=2", "fnmr=nan", "tpr=1")),
        ({"expect": ["fnmr=0.02", "tpr=0.9"]}, "twice"),
        ({"expect": ["fnmr=0.02", "rejection=0.01"]}, "rejection below fnmr"),
        ({"expect": "fnmr=0.01,0.02", "groups": 3}, "2 values"),
        *(({"power": power}, "not between 0 and 1") for power in (0, 1, 80, np.nan)),
        ({"groups": 0}, "--groups cannot be 0"),
        ({"faces_per_person": 1}, "two faces"),
        ({"fmr": 0.01}, "--fmr is about a pilot"),
        ({"pairs": PILOT}, "--pairs is about a pilot"),
        ({"calls": 100}, "Add --faces"),
        ({"calls": 3, "faces": FACES}, "too few"),
        ({"calls": 99, "faces": FACES, "impostors": "all"}, "rules out"),
        ({"calls": 99, "faces": FACES.drop("face")}, "name of their own"),
        ({"calls": 99, "faces": faces_of([1] * 5)}, "nobody with two faces"),
        ({"faces": FACES, "groups": 3}, "the input has 2"),
        ({"pilot": PILOT}, "needs one threshold"),
        ({"pilot": PILOT, "threshold": 2.6, "fmr": 0.01}, "needs one threshold"),
        ({"pilot": PILOT, "threshold": 60}, "beyond the scores"),
        ({"pilot": PILOT.with_columns(score_new="score"), "threshold": 2.6}, "several systems"),
        ({"pilot": PILOT, "threshold": 2.6, "expect": None, "gate": "fnmr<=0.025"}, "pilot's rates give"),
        ({"pilot": PILOT, "threshold": 2.6, "calls": 99, "faces": FACES}, "the pilot's groups are 0 and 1"),
        (
            {
                "pilot": PILOT.filter((pl.col("group1") == 0) | (pl.col("person1") == pl.col("person2"))),
                "threshold": 2.6,
            }
            | {"gate": "group_fmr<=0.1"},
            "no impostor pair for 1",
        ),
    ],
)
def test_bad_input(asked, message):
    asked = GOOD | asked
    with pytest.raises(evenface.InputError, match=message):
        evenface.plan(*([asked.pop("pilot")] if "pilot" in asked else []), **asked)


@pytest.mark.parametrize("more", ["", "mitigation", "impostors", "roles", "metric"])
def test_embeddings_give_the_audits_threshold_and_rates(more):
    people = simulate_population(0, people=12, photos=4)
    faces = people.faces.with_columns(
        role=pl.Series(["reference", "probe", "probe", "probe"] * (len(people.faces) // 4))
    )
    asked = {"faces": faces, "group": "gender", "fmr": 0.02, "gate": "fmr<=0.04"}
    if more:
        values = {"impostors": "all", "roles": "role", "metric": "euclidean"}
        asked[more] = values.get(more) or evenface.fit(people.vectors, faces, group="gender", method="leace")
    plan = evenface.plan(people.vectors, **asked)
    system = evenface.audit(people.vectors, **asked).systems[0]
    (point,) = system.operating_points
    assert (plan.threshold, plan.faces_per_person, plan.start.people_per_group) == (point.threshold, 4, 48)
    assert plan.start.genuine_pairs == system.counts.genuine_pairs
    assert plan.rates["fmr"]["male"].value == point.groups["male"].fmr.value
    if more != "impostors":
        assert plan.start.impostor_pairs == system.counts.impostor_pairs


def test_pilots_with_no_groups_no_faces_or_no_people():
    asked = {"threshold": 2.6, "gate": "group_fnmr<=0.1", "groups": 3}
    named = evenface.plan(PILOT.drop("group1", "group2", "face1", "face2"), **asked)
    assert (named.groups, named.faces_per_person, len(named.rates["fnmr"])) == (3, 3, 3)
    bare = evenface.plan(PILOT.select("score", label=pl.col("person1") == pl.col("person2")), **asked)
    assert (bare.faces_per_person, bare.start_from) == (2, "half")
    assert bare.people_range.high is None or bare.people_range.high > 2 * bare.people_per_group


def test_the_answer_fits_a_screen_and_its_command_audits_the_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pilot_of(MILD, 400, 3, 5000, seed=1).with_columns(-pl.col("score")).write_csv("TEST.csv")
    PILOT.with_columns(-pl.col("score")).write_csv("pilot.csv")
    asked = (
        "plan",
        "pilot.csv",
        "--distance",
        "--fmr",
        0.005,
        "--gate",
        "group_fnmr<=0.1",
        "--gate",
        "fmr<=0.02",
    )
    text = shown(*asked, terminal=True)
    assert rows(text) <= 35
    shown(*pasted(text))
    assert "Rates assumed" in shown(*asked, "--verbose")


def test_an_audit_that_lacks_evidence_says_that_more_pairs_may_do():
    for result in (evenface.audit(PILOT, fmr=1e-4), evenface.check(PILOT)):
        message = next(each.message for each in result.findings if each.code == "too-few-errors")
        assert "More pairs of the same people" in message
        assert "evenface plan" in message
