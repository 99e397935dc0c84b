"""Real photos through embed, audit, fit, enroll and verify."""

import json

import numpy as np
import polars as pl

import evenface


def test_the_audit_of_lfw(lfw_embedded):
    assert np.isfinite(np.load(lfw_embedded / "embeddings.npy")).all(axis=1).mean() >= 0.99
    audit = evenface.audit(lfw_embedded / "embeddings.npy", faces=lfw_embedded / "faces.csv", fmr=0.01)
    assert audit.systems[0].eer.value <= 0.015


def test_a_mitigated_gallery_verifies_people_whom_nothing_was_fitted_on(
    data, models, lfw_embedded, cli, tmp_path
):
    photos, vectors = data / "lfw" / "photos", np.load(lfw_embedded / "embeddings.npy")
    labels = pl.read_csv(data / "lfw" / "faces.csv").select("face", "gender")
    faces = pl.read_csv(lfw_embedded / "faces.csv").join(labels, on="face", how="left", maintain_order="left")
    part = faces["person"].rank("dense").to_numpy() % 8  # 0 is enrolled, 1 to 3 audited, the rest fitted on
    fitted, audited = part > 3, (part > 0) & (part <= 3)
    mitigation, gallery = tmp_path / "fair.safetensors", tmp_path / "gallery.db"

    evenface.fit(vectors[fitted], faces=faces.filter(fitted), group="gender", out=mitigation)
    audit = evenface.audit(
        vectors[audited], faces=faces.filter(audited), group="gender", fmr=0.01, mitigation=mitigation
    )
    audit.save(tmp_path / "audit")

    people = faces.filter(part == 0).group_by("person", maintain_order=True).agg("face")
    known, new = ([photos / own[i] for own in people["face"]] for i in (0, 1))
    shared = {"mitigation": mitigation, "models": models}
    assert evenface.enroll(gallery, known, audit=tmp_path / "audit" / "audit.json", **shared).people == 15

    honest = evenface.verify(gallery, new, **shared)
    assert honest.threshold == audit.systems[0].operating_points[0].threshold
    assert [decision.person for decision in honest.decisions] == people["person"].to_list()
    assert sum(decision.match for decision in honest.decisions) >= 14

    claim = ("--person", people["person"][0], "--mitigation", mitigation, "--models", models, "--json")
    assert json.loads(cli("verify", gallery, new[0], *claim).stdout)["decisions"][0]["match"]
    impostors = evenface.verify(gallery, new[1:], person=people["person"][0], **shared)
    assert sum(decision.match for decision in impostors.decisions) <= 1
