import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evenface
from evenface import InputError
from evenface.tour.population import simulate_population
from tests.pages import HOSTILE, check_page

BFW_COLUMNS = "fold,p1,p2,label,id1,id2,att1,att2,a1,a2,g1,g2,e1,e2"


def table(groups, people, faces):
    rows = [(f"{g}/{p}/{f}", f"{g}/{p}", g) for g in groups for p in range(people) for f in range(faces)]
    return pl.DataFrame(rows, ["face", "person", "group"], orient="row")


def build(source, people, faces, **options):
    return evenface.dataset_build(source, people_per_group=people, faces_per_person=faces, **options)


def check_pairs(result):
    faces, pairs = result.to_frame("faces"), result.to_frame("pairs")
    for side in "12":
        own = pairs.join(faces, left_on=f"p{side}", right_on="face", suffix="_face", validate="m:1")
        assert len(own) == len(pairs)
        assert own.select((pl.col("fold") == pl.col("fold_face")).all()).item()
        assert own[f"id{side}"].equals(own["person"]) and own[f"a{side}"].equals(own["group"])
    assert (pairs["p1"] != pairs["p2"]).all()
    assert pairs.select(a=pl.min_horizontal("p1", "p2"), b=pl.max_horizontal("p1", "p2")).is_unique().all()
    assert ((pairs["id1"] == pairs["id2"]) == (pairs["label"] == 1)).all()
    assert pairs["label"].sum() == len(faces) * (result.faces_per_person - 1) // 2
    return faces, pairs


@pytest.mark.slow
def test_bfws_design_gives_bfws_counts():
    result = build(simulate_population(0, 104, 27).faces, 100, 25)
    faces, pairs = check_pairs(result)

    assert (result.faces, result.genuine_pairs, result.impostor_pairs) == (20_000, 240_000, 720_000)
    assert ",".join(pairs.columns) == BFW_COLUMNS
    assert faces.group_by("group", "fold").agg(pl.col("person").n_unique())["person"].to_list() == [20] * 40
    assert set(faces["person"].value_counts()["count"]) == {25}
    for counts in result.subgroups.values():
        assert (counts.eligible_people, counts.people_by_fold) == (104, (20,) * 5)
        assert (counts.genuine_pairs, counts.impostor_pairs_within) == (30_000, 45_000)
        assert counts.impostor_pairs_across == 45_000
    assert result.left_out == {"the draw did not pick them": 8 * 104 * 27 - 20_000}


@given(st.integers(1, 3), st.integers(2, 13), st.integers(2, 4), st.sampled_from([0.5, 3, 1000]))
def test_any_design_gives_sound_pairs(groups, people, faces, ratio):
    result = build(table("abc"[:groups], people + 1, faces + 1), people, faces, impostor_ratio=ratio)
    chosen, pairs = check_pairs(result)
    assert all(counts.impostor_pairs_within for counts in result.subgroups.values())
    if ratio == 1000:
        assert len(pairs) == sum(n * (n - 1) // 2 for n in chosen["fold"].value_counts()["count"])


def test_the_datasheet_labels_simulated_data(tmp_path):
    result = build(table("ab", 2, 2), 2, 2)
    for simulated in (False, True):
        replace(result, provenance=replace(result.provenance, simulated=simulated)).save(tmp_path)
        assert ("Simulated data" in (tmp_path / "datasheet.html").read_text()) == simulated
    assert (tmp_path / "left-out.csv").read_text() == "face,person,reason,rejected_by\n"


def test_the_same_seed_gives_the_same_bytes_whatever_the_rows_order(tmp_path):
    source = table("ab", 14, 5)
    for name, frame, seed in (
        ("a", source, 1),
        ("b", source, 1),
        ("c", source.reverse(), 1),
        ("d", source, 2),
    ):
        build(frame, 10, 3, seed=seed, out=tmp_path / name)
    a, b, c, d = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "abcd")
    assert a == b
    assert all(a[name] == c[name] != d[name] for name in ("pairs.csv", "faces.csv"))


def test_a_shortfall_names_each_subgroup():
    source = pl.concat([table("a", 10, 3), table("b", 7, 3), table("c", 12, 2)])
    with pytest.raises(InputError) as refused:
        build(source, 10, 3)
    assert (refused.value.code, refused.value.fields["missing"]) == ("too-few-people", {"b": 3, "c": 10})
    assert list(build(source, 7, 3, subgroup=["B", "a"]).subgroups) == ["a", "b"]


def test_every_face_that_is_left_out_is_counted():
    source = table("a", 6, 3).with_columns(status=pl.lit("ok"))
    source[0, "status"], source[3, "group"], source[6, "group"] = "no face", None, "b"
    vectors = np.arange(1.0, 37).reshape(18, 2)
    vectors[9] = np.nan
    result = build(source, 2, 3, subgroup="a", embeddings=vectors)

    assert result.left_out == {
        "no face was found": 1,
        "the face has no subgroup": 1,
        "the person is in several subgroups": 3,
        "the embedding is NaN": 1,
        "the person has fewer than 3 faces": 6,
    }
    np.testing.assert_array_equal(result._vectors, vectors[12:])


@pytest.mark.parametrize(
    ("source", "options", "facts"),
    [
        (pl.concat([table("a", 4, 2)] * 2), {}, {"row": 9, "column": "face"}),
        (table("a", 4, 2).drop("group"), {}, {"code": "no-column"}),
        (table("a", 4, 2), {"folds": 3}, {"fields": {"option": "folds"}}),
        (table("a", 4, 2), {"impostor_ratio": 0}, {"fields": {"option": "impostor_ratio"}}),
        (table("a", 4, 2), {"impostor_ratio": 1e9}, {"code": "too-many-pairs"}),
        (table("a", 4, 2), {"unreviewed": True}, {"fields": {"option": "unreviewed"}}),
        (table("a", 4, 2), {"photos": "nowhere"}, {"code": "unusable-photo"}),
    ],
)
def test_bad_input_is_refused(source, options, facts):
    with pytest.raises(InputError) as refused:
        build(source, 4, 2, **options)
    assert {name: getattr(refused.value, name) for name in facts} == facts


def test_the_input_is_never_overwritten(tmp_path):
    table("a", 4, 2).write_csv(tmp_path / "faces.csv")
    with pytest.raises(InputError) as refused:
        build(tmp_path / "faces.csv", 2, 2, out=tmp_path)
    assert refused.value.file == str(tmp_path / "faces.csv")
    assert pl.read_csv(tmp_path / "faces.csv").equals(table("a", 4, 2))


@pytest.mark.parametrize(("people", "faces"), [(10, 4), (6, 2), (13, 3)])
def test_each_subgroup_gets_the_impostors_that_were_asked_for(people, faces):
    result = build(table("abcdefgh", people, faces), people, faces)
    _, pairs = check_pairs(result)
    assert result.impostor_pairs == 3 * result.genuine_pairs
    assert len({(c.impostor_pairs_within, c.impostor_pairs_across) for c in result.subgroups.values()}) == 1
    assert pairs.n_unique(["a1", "a2"]) == 64  # every subgroup meets every other


def test_a_set_too_small_for_the_usual_design_says_so():
    findings = {each.code: each.fields for each in build(table("a", 4, 3), 4, 3).findings}
    assert findings == {"fewer-folds": {"folds": 2, "usual": 5}, "few-impostors": {"ratio": 1.5, "wanted": 3}}
    assert build(table("a", 20, 2), 20, 2).findings == ()


@pytest.mark.slow
def test_the_core_install_builds_a_set_that_audit_reads(tmp_path):
    made = simulate_population(0, 12, 4)
    faces = made.faces.drop("group").with_columns(face="=" + pl.col("face"))
    faces.write_csv(tmp_path / "all.csv")
    script = (
        "import sys; sys.modules |= dict.fromkeys(['PIL', 'cv2', 'onnxruntime', 'starlette', 'uvicorn']);"
        "import evenface; evenface.ProposeResult; evenface.enroll('g.db', [1.0, 0], person='a');"
        "from evenface.cli.app import main; main()"
    )
    flags = "dataset build all.csv --group gender --group ethnicity -o set"
    flags += " --people-per-group 10 --faces-per-person 3"
    subprocess.run([sys.executable, "-c", script, *flags.split()], cwd=tmp_path, check=True)

    audit = evenface.audit(
        made.vectors, faces=faces, pairs=tmp_path / "set/pairs.csv", group=["gender", "ethnicity"], fmr=0.1
    )
    counts = audit.systems[0].group_counts["female/asian"]
    assert (counts.genuine_pairs, counts.impostor_pairs) == (30, 45)
    assert len(audit.systems[0].accuracy_table.folds) == 5


def test_the_datasheet(browser, tmp_path):
    source = table(HOSTILE, 4, 2).with_columns(ita=pl.int_range(40) * 1.0)
    result = build(source, 4, 2, labelled_by="the people themselves", out=tmp_path)
    assert result.subgroups[HOSTILE[0]].ita == (0, 1.75, 3.5, 5.25, 7)
    text = check_page(browser, tmp_path / "datasheet.html")
    assert all(
        part in text for part in (HOSTILE[0], "the people themselves", "never for deciding", "Skin tones")
    )
