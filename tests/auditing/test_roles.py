"""References against probes, and the attributes of attempts, against brute force."""

import numpy as np
import polars as pl
import pytest

import evenface
from tests.auditing.attempts import codes, counted, every_pair, reported, selfies

VECTORS, FACES = selfies()
EVERY = every_pair(VECTORS, FACES)


def attempts():
    """Each probe with each reference, the probe first."""
    turned = EVERY.rename(lambda name: name.translate(str.maketrans("12", "21"))).select(EVERY.columns)
    return pl.concat([EVERY, turned]).filter(role1="probe", role2="reference")


def inputs(form):
    if form == "table":
        return {"inputs": [EVERY]}
    if form == "matrix":
        unit = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
        return {"inputs": [unit @ unit.T], "faces": FACES, "format": "matrix"}
    faces = FACES.with_columns(face=pl.format("f{}", pl.int_range(len(FACES))))
    listed = {"pairs": every_pair(VECTORS, faces).select("face1", "face2")} if form == "listed" else {}
    return {"inputs": [VECTORS], "faces": faces, **listed}


def run(verb, form, **options):
    given = inputs(form)
    return verb(*given.pop("inputs"), roles="role", **given, **options)


@pytest.mark.parametrize("form", ["all pairs", "listed", "table", "matrix"])
@pytest.mark.parametrize(
    "group",
    [
        ("gender", "camera"),
        *(pytest.param(each, marks=pytest.mark.slow) for each in [(), ("gender",), ("camera",)]),
    ],
)
@pytest.mark.parametrize("impostors", ["within", "all"])
def test_only_references_meet_probes_and_the_attempt_is_the_probes(form, group, impostors):
    result = run(evenface.audit, form, group=group, impostors=impostors, threshold=0.4, fmr=0.05)
    rows = attempts()
    if impostors == "within" and "gender" in group:
        rows = rows.filter(pl.col("gender1") == pl.col("gender2"))
    for point in result.systems[0].operating_points:
        threshold = point.threshold - 1e-12
        assert reported(point.overall) == counted(rows, threshold)
        parts = rows.partition_by([f"{name}1" for name in group], as_dict=True) if group else {}
        assert {name: reported(own) for name, own in point.groups.items()} == {
            "/".join(key): counted(part, threshold) for key, part in parts.items()
        }
    assert not {"person-in-two-groups", "no-group"} & set(codes(result))
    assert ("attempt-attribute" in codes(result)) == ("camera" in group)


@pytest.mark.parametrize("form", ["all pairs", "table"])
def test_check_counts_the_same_pairs(form):
    (contents,) = run(evenface.check, form, group=["gender", "camera"]).contents
    rows = attempts().with_columns(score=0.0)
    assert (contents.overall.impostor_pairs, contents.overall.genuine_pairs) == counted(rows, 0)[1::2]
    own, inside = contents.groups["F/phone"], rows.filter(gender1="F", gender2="F", camera1="phone")
    assert (own.impostor_pairs, own.genuine_pairs) == counted(inside, 0)[1::2]


def test_the_matrix_sets_a_reference_beside_probes_on_the_same_camera():
    (point,) = (
        run(evenface.audit, "all pairs", group=["gender", "camera"], threshold=0.2)
        .systems[0]
        .operating_points
    )
    across = attempts().filter(pl.col("gender1") != pl.col("gender2"), camera1="desk")
    cell = point.fmr_matrix["F/desk"]["M/desk"]
    assert (cell.errors, cell.trials) == counted(across, 0.2)[:2]
    assert point.fmr_matrix["F/desk"]["M/phone"].trials == 0


def test_references_without_attributes_take_their_persons():
    both = FACES.filter(pl.col("role").n_unique().over("person") == 2)
    vectors = VECTORS[FACES["person"].is_in(both["person"].implode()).to_numpy()]
    blank = both.with_columns(pl.when(role="probe").then("gender"))
    full, sparse = (
        evenface.audit(vectors, faces=each, roles="role", group="gender", fmr=0.1) for each in (both, blank)
    )
    assert sparse.systems == full.systems


def test_one_person_in_two_groups_is_still_a_mistake():
    slip = FACES.with_columns(
        gender=pl.when(person="p4", role="reference").then(pl.lit("M")).otherwise("gender")
    )
    found = codes(evenface.check(VECTORS, faces=slip, roles="role", group=["gender", "camera"]))
    assert "person-in-two-groups" in found
    assert found.count("attempt-attribute") == 1


def test_a_declared_attempt_is_no_mistake():
    assert "person-in-two-groups" in codes(evenface.check(VECTORS, faces=FACES, group="camera"))
    declared = evenface.check(VECTORS, faces=FACES, attempt="camera")
    assert "person-in-two-groups" not in codes(declared)
    assert list(declared.contents[0].groups) == ["desk", "passport", "phone"]


@pytest.mark.parametrize(
    ("change", "options", "code", "column"),
    [
        ({}, {"roles": "kind"}, "no-column", None),
        ({"probe": "visitor"}, {}, "not-a-role", "role"),
        ({"probe": None}, {}, "blank-cell", "role"),
        ({"probe": "Reference "}, {}, "one-role", "role"),
        ({}, {"group": "role"}, "column-named-twice", None),
        ({}, {"identification": True}, "options-conflict", None),
    ],
)
def test_bad_roles_are_refused(change, options, code, column):
    faces = FACES.with_columns(pl.col("role").replace(change))
    with pytest.raises(evenface.InputError) as error:
        evenface.audit(VECTORS, faces=faces, **{"roles": "role", **options})
    assert (error.value.code, error.value.column) == (code, column)
    assert code != "no-column" or "--roles" in error.value.remedy
    assert code != "not-a-role" or error.value.row == faces["role"].index_of("visitor") + 1


def test_a_table_needs_a_role_for_each_face():
    with pytest.raises(evenface.InputError, match="role1 and role2"):
        evenface.audit(EVERY.drop("role2").rename({"role1": "role"}), roles="role")


@pytest.mark.parametrize("scored", [False, True])
def test_max_faces_keeps_every_persons_reference(scored):
    people = [f"p{row // 10}" for row in range(60)]
    roles = ["probe" if row % 10 else "reference" for row in range(60)]
    vectors = np.repeat(np.eye(6, 32), 10, axis=0) + np.random.default_rng(0).random((60, 32)) / 3
    inputs = {"faces": {"person": people, "role": roles}}
    if scored:
        rows = [
            (f"f{a}", f"f{b}", people[a], people[b], roles[a], roles[b], vectors[a] @ vectors[b])
            for a in range(0, 60, 10)
            for b in range(60)
            if b % 10
        ]
        names = ["face1", "face2", "person1", "person2", "role1", "role2", "score"]
        vectors, inputs = pl.DataFrame(rows, names, orient="row"), {}
    account = evenface.audit(vectors, **inputs, roles="role", max_faces=2, threshold=0.8).systems[0].account
    assert (account.genuine_pairs, account.impostor_pairs) == (6 * 2, 6 * 2 * 5)
