import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import evenface
from evenface import InputError
from evenface.core.vectors import unit_rows


@pytest.fixture(scope="module")
def fixes(crowd):
    return [
        evenface.fit(crowd.vectors, faces=crowd.faces, method="leace", group=g) for g in ("group", "gender")
    ]


def test_only_debiased_vectors_are_stored(tmp_path, crowd, fixes):
    path, fix = tmp_path / "g.db", fixes[0]
    audit = evenface.audit(crowd.vectors, faces=crowd.faces, fmr=0.01, mitigation=fix)
    made = evenface.enroll(path, crowd.vectors, faces=crowd.faces, mitigation=fix, audit=audit)
    assert "threshold-fitted-people" in made.to_json()

    with closing(sqlite3.connect(path)) as connection:
        stored = [np.frombuffer(blob, "<f4") for (blob,) in connection.execute("SELECT vector FROM faces")]
    np.testing.assert_allclose(stored, evenface.apply(fix, crowd.vectors).vectors, atol=1e-6)
    content = path.read_bytes()
    assert not any(row[:4].tobytes() in content for row in (*crowd.vectors, *unit_rows(crowd.vectors)))
    assert evenface.identify(path, crowd.vectors[7], mitigation=fix).searches[0].person == "sim0003"


@pytest.mark.parametrize("verb", ["enroll", "verify", "identify"])
def test_every_verb_refuses_another_pipeline(tmp_path, crowd, fixes, gallery, verb):
    path, face = tmp_path / "g.db", crowd.vectors[0]
    evenface.enroll(path, face, person="sim0001", mitigation=fixes[0], encoder="mine", threshold=0.5)
    before = path.read_bytes(), gallery.read_bytes()

    def call(path, face, **options):
        return getattr(evenface, verb)(
            path, face, **options, **({} if verb == "identify" else {"person": "sim0001"})
        )

    for target, vector, options, problem in [
        (path, face, {}, "Give that file with --mitigation"),
        (path, face, {"mitigation": fixes[1]}, "the gallery's mitigation is leace"),
        (path, face, {"mitigation": fixes[0], "encoder": "yours"}, "encoder is mine, not yours"),
        (gallery, face, {"mitigation": fixes[0]}, "made without a mitigation"),
        (gallery, face[:64], {}, "128 dimensions, not 64"),
    ]:
        with pytest.raises(InputError, match=problem):
            call(target, vector, **options)
    assert (path.read_bytes(), gallery.read_bytes()) == before
    assert "encoder-unchecked" in call(path, face, mitigation=fixes[0]).to_json()
    assert "encoder-unchecked" not in call(path, face, mitigation=fixes[0], encoder="Mine").to_json()


def test_an_audit_of_another_pipeline_is_refused(tmp_path, crowd, fixes, audited):
    path = tmp_path / "g.db"
    mitigated = evenface.audit(crowd.vectors, faces=crowd.faces, fmr=0.01, mitigation=fixes[0])
    (tmp_path / "other.json").write_text('{"format": "evenface.probe"}')
    for vectors, options, problem in [
        (crowd.vectors, {"audit": audited, "mitigation": fixes[0]}, "audit's mitigation is none"),
        (crowd.vectors, {"audit": mitigated}, "the gallery's is none"),
        (crowd.vectors, {"audit": mitigated, "mitigation": fixes[1]}, "audit's mitigation is"),
        (crowd.vectors[:, :64], {"audit": audited}, "audit is of 128 dimensions"),
        (crowd.vectors, {"audit": tmp_path / "other.json"}, "not an audit"),
        (crowd.vectors, {"threshold": float("nan")}, "not a cosine"),
        (crowd.vectors, {"person": "ada"}, "one person of 80"),
    ]:
        with pytest.raises(InputError, match=problem):
            evenface.enroll(path, vectors, faces=crowd.faces, **options)
    assert not path.exists()


def test_adding_a_face_never_moves_the_threshold(gallery, crowd):
    with pytest.raises(InputError, match=r"threshold is 0.5, not 0.1"):
        evenface.enroll(gallery, crowd.vectors[1], person="ada", threshold=0.1)
    assert evenface.enroll(gallery, crowd.vectors[1], person="ada").settings.thresholds.verification == 0.5
    assert evenface.enroll(gallery, threshold=0.1).settings.thresholds.verification == 0.1


def test_an_audit_that_names_another_encoder_is_refused(tmp_path, audited):
    embedded = Path(__file__).parents[1] / "frozen/embed"
    audit = audited.to_dict()
    audit["provenance"]["inputs"] = []
    audit["provenance"]["options"]["encoders"] = {"embeddings": "another"}
    (tmp_path / "audit.json").write_text(json.dumps(audit))
    with pytest.raises(InputError, match=r"audit's encoder is embeddings \(another\)"):
        evenface.enroll(tmp_path / "g.db", embedded, audit=tmp_path)
