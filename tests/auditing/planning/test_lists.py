"""The list of pairs for a service: what is in it, and that an audit reads it back."""

import csv

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.auditing.planning.cohorts import KINDS, Cohort, Scheme, pairing_of
from evenface.auditing.planning.report import LIST_FILE
from evenface.metrics.error_rates import ErrorRates
from evenface.options.inputs import InputOptions
from evenface.read.inputs import read_inputs
from evenface.scoring.pair_list import PairList
from tests.cli.screen import pasted, rows, shown

ASKED = {"gate": ["fnmr<=0.3", "fmr<=0.1"], "expect": ["fnmr=0.05", "fmr=0.02"]}


def faces_of(sizes, groups="ab"):
    people = [(f"{group}{number}", group, size) for group in groups for number, size in enumerate(sizes)]
    listed = [(f"{person}/{face}", person, group) for person, group, size in people for face in range(size)]
    return pl.DataFrame(listed, ["face", "person", "group"], orient="row")


def loads(pairs, stem):
    return pl.concat([pairs[f"{stem}1"], pairs[f"{stem}2"]]).value_counts()["count"]


@pytest.mark.parametrize(
    ("sizes", "calls"),
    [([4] * 20, 300), ([5] * 15, 2500), ([1, 2, 3, 4, 6, 9] * 3, 1500), ([3, 3, 4, 4, 4, 4], 10**6)],
)
@pytest.mark.usefixtures("rough_power")
def test_a_list_is_within_its_calls_has_no_repeats_and_shares_people_as_planned(sizes, calls):
    faces = faces_of(sizes)
    plan = evenface.plan(faces=faces, calls=calls, **ASKED)
    pairs = plan.to_frame("pairs")
    assert len(pairs) == plan.pairs_to_send.calls == min(calls, sum(sizes) * (sum(sizes) - 1))
    assert len(
        {frozenset(each) for each in pairs.select("face1", "face2").rows() if each[0] != each[1]}
    ) == len(pairs)
    for side in "12":
        assert set(pairs.select(f"face{side}", f"person{side}", f"group{side}").rows()) <= set(faces.rows())
    assert (pairs["group1"] == pairs["group2"]).all()
    assert ((pairs["person1"] == pairs["person2"]) == (pairs["label"] == 1)).all()

    (part,) = read_inputs([pairs.with_columns(score=0.5)], InputOptions()).parts
    real = ErrorRates(PairList(part.pairs, 0).trials(part.systems[0].values), "within")
    cohorts = [
        Cohort.of(sizes, own.genuine_pairs, own.impostor_pairs) for own in plan.pairs_to_send.groups.values()
    ]
    for kind, errors in zip(KINDS, (real.impostors, real.genuine), strict=True):
        planned, design = pairing_of(cohorts, kind, Scheme()), errors.estimator.design
        assert planned.trials == pytest.approx(design.trials[1:])
        for part in ("sharing_both", "sharing_one", "people"):
            assert getattr(planned, part) == pytest.approx(getattr(design, part)[1:], rel=0.05)


@pytest.mark.usefixtures("rough_power")
def test_people_and_their_faces_take_turns():
    pairs = evenface.plan(faces=faces_of([6] * 40, "a"), calls=900, **ASKED).to_frame("pairs")
    genuine, impostor = (pairs.filter(label=label) for label in (1, 0))
    assert np.ptp(genuine["person1"].value_counts()["count"].to_numpy()) <= 1
    assert np.ptp(loads(impostor, "person").to_numpy()) <= 1
    assert max(np.ptp(loads(each, "face").to_numpy()) for each in (genuine, impostor)) <= 2


@pytest.mark.slow
def test_calls_go_where_the_gate_is_in_doubt():
    asked = {"faces": faces_of([4] * 300), "calls": 1200, "gate": "group_fnmr<=0.1"}
    plan = evenface.plan(**asked, expect="fnmr=0.01,0.06")
    easy, hard = plan.pairs_to_send.groups.values()
    assert hard.genuine_pairs > 3 * easy.genuine_pairs > 3 * easy.impostor_pairs > 0
    assert plan.pairs_to_send.power > 0.85


@pytest.mark.slow
def test_one_person_with_most_of_the_faces_does_not_take_over():
    asked = {"faces": faces_of([3] * 150 + [400], "a"), "gate": "fnmr<=0.1", "expect": "fnmr=0.04"}
    sent = evenface.plan(**asked, calls=50_000).pairs_to_send
    assert sent.calls < 1000
    assert sent.power > 0.9
    assert evenface.plan(**asked, calls=100).alternatives[-1].size.genuine_pairs < 450


@pytest.mark.slow
def test_too_few_calls_are_said_with_how_many_would_do():
    asked = {"faces": faces_of([3] * 200), "gate": "fmr<=0.004", "expect": "fmr=0.001"}
    short = evenface.plan(**asked, calls=500)
    (found,) = (each for each in short.findings if each.code == "too-few-calls")
    assert found.fields == {"power": short.pairs_to_send.power, "target_power": 0.8}
    enough = short.alternatives[-1].size
    again = evenface.plan(**asked, calls=round(1.05 * (enough.genuine_pairs + enough.impostor_pairs)))
    assert short.pairs_to_send.power < 0.5 < 0.75 < again.pairs_to_send.power


@pytest.mark.usefixtures("rough_power")
def test_a_loaded_plan_has_all_but_the_list_and_leaves_that_in_place(tmp_path):
    plan = evenface.plan(faces=faces_of([3] * 20), calls=60, gate="fnmr<=0.3", expect="fnmr=0.05")
    plan.save(tmp_path)
    saved = {path.name: path.read_bytes() for path in tmp_path.glob("plan*")}
    loaded = evenface.load(tmp_path)
    assert (loaded.to_json(), loaded.summary()) == (plan.to_json(), plan.summary())
    assert list(loaded.tables()) == ["sizes", "rates"]
    with pytest.raises(evenface.InputError, match=LIST_FILE):
        loaded.to_frame("pairs")
    loaded.save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("plan*")} == saved
    assert LIST_FILE in saved


@pytest.mark.usefixtures("rough_power")
def test_the_audit_reads_the_filled_list_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = [
        "007",
        "7",
        "=1+1",
        "-5",
        "@x",
        "1e3",
        "a,b",
        'q"',
        "NA",
        *(f"{n:04d}" for n in range(100, 131)),
    ]
    groups = {person: ("+65", "01")[number % 2] for number, person in enumerate(people)}
    listed = [(f"={face}{person}", person, groups[person]) for person in people for face in range(4)]
    pl.DataFrame(listed, ["face", "person", "group"], orient="row").write_csv("faces.csv")
    flags = [
        "--gate",
        "group_fnmr<=0.3",
        "--gate",
        "fmr<=0.1",
        "--expect",
        "fnmr=0.02",
        "--expect",
        "fmr=0.01",
    ]
    text = shown(
        "plan",
        "--faces",
        "faces.csv",
        "--not-null",
        "NA",
        "--calls",
        600,
        *flags,
        "--threshold",
        0.5,
        "-o",
        "my plan",
    )
    assert rows(text) <= 35

    path, rng = tmp_path / "my plan/plan-pairs.csv", np.random.default_rng(0)
    sent = list(csv.DictReader(path.read_text().splitlines()))
    assert not any(cell[:1] in tuple("=+-@") for row in sent for cell in row.values())
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, sent[0])
        writer.writeheader()
        writer.writerows(row | {"score": rng.normal(int(row["label"]), 0.15)} for row in sent)
    shown(*pasted(text))

    (part,) = read_inputs([path], InputOptions(not_null=("NA",))).parts
    assert set(part.pairs.person.names) == set(people)
    assert set(part.pairs.face.names) == {face for face, _, _ in listed}
    counts = evenface.audit(path, threshold=0.5, not_null="NA").systems[0].group_counts
    assert {name: each.people for name, each in counts.items()} == {"+65": 20, "01": 20}
    assert sum(each.genuine_pairs + each.impostor_pairs for each in counts.values()) == 600
