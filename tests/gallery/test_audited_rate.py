"""A gallery refuses vectors that are unlike its audit's, by their scores or by the mark of `apply`."""

import json

import numpy as np
import polars as pl
import pytest

import evenface
from tests.photos.toys import codes, refused

RNG = np.random.default_rng(0)
PERSON = np.arange(360) // 3
VECTORS = RNG.normal(size=(120, 32))[PERSON] + RNG.normal(scale=0.5, size=(360, 32))
FACES = pl.DataFrame({"person": PERSON, "group": PERSON % 2})
STRANGERS = RNG.normal(size=(1500, 32))
ALIKE = STRANGERS[:30] + 1  # as badly aligned faces are: they share their background


def named(prefix, count):
    return pl.DataFrame({"person": [f"{prefix}{number}" for number in range(count)]})


@pytest.fixture(scope="module")
def audit():
    return evenface.audit(VECTORS, faces=FACES, fmr=0.01)


def test_people_who_pass_for_each_other_are_refused_by_every_route(tmp_path, audit):
    new, typed, large = (tmp_path / f"{name}.db" for name in "abc")
    evenface.enroll(typed, ALIKE, faces=named("a", 30), threshold=0.9)
    evenface.enroll(large, STRANGERS, faces=named("s", 1500), audit=audit)
    before = typed.read_bytes(), large.read_bytes()
    faces = {"source": ALIKE, "faces": named("a", 30)}
    for gallery, given in [(new, faces | {"audit": audit}), (typed, {"audit": audit}), (large, faces)]:
        with refused("accepts-strangers", people=30):
            evenface.enroll(gallery, **given)
    assert (typed.read_bytes(), large.read_bytes()) == before
    with refused("no-gallery"):
        evenface.enroll(new)


def test_people_enrolled_one_at_a_time_are_checked(tmp_path, audit):
    evenface.enroll(tmp_path / "g.db", ALIKE[:9] + 2, faces=named("a", 9), audit=audit)
    with refused("accepts-strangers", people=10, fmr=1.0):
        evenface.enroll(tmp_path / "g.db", ALIKE[9] + 2, person="tenth")


def test_a_second_id_is_not_taken_for_a_stranger(tmp_path, audit):
    twice = np.tile(STRANGERS[:5], (2, 1))
    assert evenface.enroll(tmp_path / "g.db", twice, faces=named("a", 10), audit=audit).people == 10


@pytest.mark.parametrize("method", ["cohort", "group-threshold"])
def test_adjusted_scores_are_checked_on_their_own_scale(tmp_path, method):
    fix = evenface.fit(VECTORS, faces=FACES, method=method, fmr=0.01)
    audit = evenface.audit(VECTORS, faces=FACES, fmr=0.01, mitigation=fix)
    evenface.enroll(tmp_path / "g.db", VECTORS, faces=FACES, mitigation=fix, audit=audit)
    with refused("accepts-strangers"):
        evenface.enroll(tmp_path / "g.db", ALIKE + 2, faces=named("a", 30).with_columns(group=0))


def test_an_audit_and_a_gallery_agree_on_what_apply_did(tmp_path, audit):
    mapped = evenface.apply(evenface.fit(VECTORS, faces=FACES, method="leace"), VECTORS).vectors
    of_mapped = evenface.audit(mapped, faces=FACES, fmr=0.01)
    for vectors, other in [(VECTORS, of_mapped), (mapped, audit)]:
        with refused("audit-of-other-mitigation"):
            evenface.enroll(tmp_path / "g.db", vectors, faces=FACES, audit=other)

    evenface.enroll(tmp_path / "raw.db", VECTORS, faces=FACES, audit=audit)
    with refused("audit-of-other-mitigation"):
        evenface.enroll(tmp_path / "raw.db", audit=of_mapped)
    with refused("other-mitigation"):
        evenface.verify(tmp_path / "raw.db", mapped, faces=FACES)

    evenface.enroll(tmp_path / "mapped.db", mapped, faces=FACES, audit=of_mapped)
    assert "mapping-unchecked" not in codes(evenface.verify(tmp_path / "mapped.db", mapped[0], person="0"))
    assert "mapping-unchecked" in codes(evenface.verify(tmp_path / "mapped.db", VECTORS[0], person="0"))

    released = json.loads(audit.to_json())
    released["provenance"]["versions"]["evenface"] = "0.1.0"
    (tmp_path / "audit.json").write_text(json.dumps(released))
    assert evenface.enroll(tmp_path / "g.db", mapped, faces=FACES, audit=tmp_path).people == 120
