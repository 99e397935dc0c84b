"""Policies are what an audit of each gives, and the suggested audit proves the goal."""

import shlex

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.diagnosis.report.verdict import at_worst, fewest_refusals
from evenface.render.console import height
from tests.diagnosis.people import FACES, PHOTOS, X, pair_table

SMALL = {"faces": FACES, "draws": 5000}


def policies(result):
    return [(each.enrolled, each.tries) for each in result.policies]


def run_suggested(cli, done, cwd, code=0):
    return cli(*shlex.split(done.stdout.splitlines()[-1])[1:], cwd=cwd, code=code)


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "x.npy", X)
    FACES.write_csv(tmp_path / "faces.csv")
    return tmp_path


@pytest.mark.parametrize("method", [None, pytest.param("cohort", marks=pytest.mark.slow)])
def test_a_policy_has_the_rates_of_its_audit(method):
    given = SMALL | {"fmr": 0.01, "mitigation": method and evenface.fit(X, FACES, method=method)}
    result = evenface.diagnose(X, **given, enrolled=2, tries=2, goal=0.9)
    assert policies(result) == [(1, 1), (1, 3), (2, 2), (3, 1), (3, 2), (5, 3)]
    assert result.policies[2].groups == evenface.audit(X, **given, enrolled=2, tries=2).by_group
    assert result.policies[0].groups == evenface.audit(X, **given | {"draws": None}).by_group
    assert result.goal.policy == (None if method else 0)  # nothing is shown on the people of a fit


def test_a_threshold_holds_the_policies_to_the_rate_that_it_gives():
    first, *others = evenface.diagnose(X, **SMALL, threshold=0.3).policies
    rate = first.overall.fmr.value
    assert first.threshold == 0.3
    assert all(0.95 * rate < each.overall.fmr.value <= rate for each in others)
    assert others[0].threshold > 0.3  # three tries at the same threshold would let more strangers in


def test_policies_that_lack_photos_are_named_and_the_others_tried():
    result = evenface.diagnose(X, **SMALL, fmr=0.01, max_faces=4)
    (finding,) = (each for each in result.findings if each.code == "policies-not-tried")
    assert (policies(result), finding.fields["policies"]) == ([(1, 1), (1, 3), (3, 1)], [[3, 2], [5, 3]])


def test_people_without_the_photos_keep_a_policy_from_meeting_the_goal():
    rows = np.flatnonzero((np.arange(len(X)) < 340) | (np.arange(len(X)) % PHOTOS < 3))
    given = SMALL | {"faces": FACES[rows], "fmr": 0.01, "goal": 0.22}
    result = evenface.diagnose(X[rows], **given)
    assert result.goal.policy is None
    # The nearest is the one whose audit comes nearest, though the rates of others leave out more people.
    nearest = fewest_refusals(result)
    assert nearest.enrolled == 1 < min(result.policies, key=lambda each: each.overall.fnmr.value).enrolled
    assert at_worst(result.policies[-1]).cause == "too-few-photos"
    audited = given | {"enrolled": nearest.enrolled, "tries": nearest.tries}
    del audited["goal"]
    audited["draws"] = audited["draws"] if nearest.tries > 1 else None
    bound = at_worst(nearest).fnmr.high
    for margin in (1e-6, -1e-6):
        gate = evenface.audit(X[rows], **audited, gate=f"group_fnmr<={bound + margin}").gate
        assert bool(gate) == (margin > 0)
    assert evenface.diagnose(X[rows], **given, enough_photos_only=True).goal.policy > 0


@pytest.mark.parametrize("goal", [None, 0.001])
def test_a_group_of_one_person_does_not_choose_the_policy(goal):
    rows = np.flatnonzero((np.arange(len(X)) < 2) | (np.arange(len(X)) >= PHOTOS))  # who has only two photos
    faces = FACES.with_columns(group=pl.when(pl.int_range(pl.len()) < 2).then(pl.lit("z")).otherwise("group"))
    result = evenface.diagnose(X[rows], **SMALL | {"faces": faces[rows]}, fmr=0.01, goal=goal)
    assert fewest_refusals(result).overall.fnmr.value < result.policies[0].overall.fnmr.value / 2


def test_listed_pairs_get_no_policies_and_keep_their_quality():
    first = np.flatnonzero(np.arange(len(X) - 1) >= PHOTOS)
    pairs = pl.DataFrame({"face1": FACES["face"].gather(first), "face2": FACES["face"].gather(first + 1)})
    result = evenface.diagnose(X, faces=FACES, pairs=pairs, fmr=0.1, quality="blur", where="person!=name0")
    floor = result.discards[0].floors[3]
    passes = FACES["blur"].to_numpy() <= floor.limit
    assert floor.overall.fnmr.trials == (passes[first] & passes[first + 1] & (first % PHOTOS < 7)).sum()
    assert policies(result) == [(1, 1)]


@pytest.mark.slow
def test_an_audit_leads_to_a_goal_and_to_the_audit_that_proves_it(cli, folder):
    done = cli("audit", "x.npy", "--faces", "faces.csv", "--fmr", 0.01, "--rename", "b=Bees", cwd=folder)
    for _ in range(2):  # a diagnosis, and then one with a goal
        done = run_suggested(cli, done, folder)
        assert height((done.stdout + done.stderr).splitlines()) <= 35
    result = evenface.load(folder / "why")
    chosen = result.policies[result.goal.policy]
    assert {each.meets_goal for each in result.policies[: result.goal.policy]} <= {
        "fail",
        "insufficient-evidence",
    }
    assert result.goal.policy > 0
    assert "Bees" in done.stdout
    suggested = shlex.split(done.stdout.splitlines()[-1])[1:]
    assert not {"x.npy", "faces.csv"} & set(suggested)  # the people who chose the policy cannot prove it
    own = {"OTHER-PEOPLE.npy": "x.npy", "FACES": "faces.csv"}  # only to show that it is the same audit
    cli(*(own.get(word, word) for word in suggested), cwd=folder)
    proof = evenface.load(folder / "proof")
    assert (proof.gate.outcome, proof.by_group) == ("pass", chosen.groups)


def test_a_goal_that_no_policy_is_shown_to_meet_is_never_called_met(cli, folder):
    done = cli("diagnose", "x.npy", "--faces", "faces.csv", "--goal", 0.001, "--draws", 5000, cwd=folder)
    run_suggested(cli, done, folder, code=3)


def test_a_log_is_diagnosed_under_its_own_policy():
    table = pair_table().sort("person1", "person2")
    tries = pl.int_range(pl.len()).over("person1", "person2") // 2
    table = table.with_columns(session=pl.format("{}-{}-{}", "person1", "person2", tries))
    given = {"transaction": "session", "fmr": 0.05, "score": "score"}
    result = evenface.diagnose(table, **given)
    assert policies(result) == [(None, 2)]
    assert result.policies[0].groups == evenface.audit(table, **given).by_group


@pytest.mark.slow
def test_policies_on_bfw_agree_with_a_separate_count(data):
    result = evenface.diagnose(
        data / "bfw/sface.npy", faces=data / "bfw/faces.csv", group=["ethnicity", "gender"], fmr=0.001
    )
    counted = {
        "asian/female": [0.428, 0.256, 0.226, 0.114, 0.046],
        "white/male": [0.210, 0.097, 0.082, 0.020, 0.004],
    }
    for group, rates in counted.items():
        assert [each.groups[group].fnmr.value for each in result.policies] == pytest.approx(rates, abs=0.02)
