"""A gallery reads photos as its audit's were read, and refuses an audit that read them otherwise."""

import json

import numpy as np
import polars as pl
import pytest

import evenface
from evenface.api.next_commands import next_step
from evenface.options.gallery import EnrollOptions
from tests.photos.toys import codes, echo_model, refused

RNG = np.random.default_rng(0)
CROP = RNG.integers(256, size=(112, 112, 3), dtype=np.uint8)
FED = {"size": "4x4", "channels": "bgr", "flip": True}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Gives a toy encoder, a folder that `embed` wrote, and its audits with each detector on record."""
    folder = tmp_path_factory.mktemp("audited")
    encoder, out = echo_model(folder / "m.onnx", ("N", 3, "H", "W")), folder / "embedded"
    dimension = evenface.embed(CROP, detector="none", encoder=encoder, out=out, **FED).dimension
    person = np.arange(120) // 3
    vectors = RNG.normal(size=(40, dimension))[person] + RNG.normal(scale=0.8, size=(120, dimension))
    np.save(out / "embeddings.npy", vectors)
    pl.DataFrame({"person": person, "group": person % 2}).write_csv(out / "faces.csv")
    record, audits = json.loads((out / "embed.json").read_text()), {}
    for detector in ("yunet", None, "none"):
        (out / "embed.json").write_text(json.dumps(record | {"detector": detector}))
        audits[detector] = evenface.audit(out / "embeddings.npy", faces=out / "faces.csv", fmr=0.05)
    return encoder, out, audits


def test_photos_are_read_as_the_audits_were(tmp_path, made):
    encoder, out, audits = made
    of_photos = evenface.enroll(tmp_path / "a.db", CROP, person="ada", encoder=encoder, audit=audits["none"])
    assert of_photos.settings == evenface.enroll(tmp_path / "b.db", out, audit=audits["none"]).settings
    assert "detector-not-audited" not in codes(of_photos)


def test_whole_photos_are_not_taken_for_crops_unasked(tmp_path, made):
    encoder, _, audits = made
    photo, given = np.tile(CROP, (3, 3, 1)), {"person": "ada", "encoder": encoder, "audit": audits["none"]}
    with refused("not-crops"):
        evenface.enroll(tmp_path / "g.db", photo, **given)
    assert evenface.enroll(tmp_path / "g.db", photo, detector="none", **given).added == 1


def test_an_audit_of_another_detector_is_refused_by_every_route(tmp_path, made):
    encoder, out, audits = made
    gallery, bare = tmp_path / "g.db", np.load(out / "embeddings.npy")[0]
    routes = [
        {"source": CROP, "person": "ada", "encoder": encoder, "detector": "none"},
        {"source": out},
        {},
        {"source": bare, "person": "ada"},
    ]
    for number, route in enumerate(routes):
        if number == 2:
            evenface.enroll(gallery, out)
        with refused("audit-of-other-detector", gallery="none", given="yunet"):
            evenface.enroll(gallery, **route, audit=audits["yunet"])
    assert evenface.enroll(gallery).settings.thresholds is None


def test_a_gallery_that_knows_no_detector_is_held_to_the_audits(tmp_path, made):
    _, out, audits = made
    bare = np.load(out / "embeddings.npy")[0]
    enrolled = evenface.enroll(tmp_path / "g.db", bare, person="a", audit=audits["yunet"])
    assert enrolled.settings.pipeline.detector is None
    assert "detector-unchecked" in codes(enrolled)
    assert "detector-unchecked" in codes(evenface.verify(tmp_path / "g.db", bare, person="a"))
    with refused("other-detector"):
        evenface.verify(tmp_path / "g.db", out)


def test_an_audit_that_records_no_detector_is_taken_with_a_warning(tmp_path, made):
    _, out, audits = made
    assert "detector-not-audited" in codes(evenface.enroll(tmp_path / "g.db", out, audit=audits[None]))


@pytest.mark.parametrize("baseline", [None, "none"])
def test_a_mitigated_audit_records_its_detector_and_verify_needs_no_flags(tmp_path, made, baseline):
    _, out, _ = made
    files = {"faces": out / "faces.csv"}
    fix = evenface.fit(out / "embeddings.npy", **files, method="leace", out=tmp_path / "m.safetensors")
    audit = evenface.audit(out / "embeddings.npy", **files, fmr=0.05, mitigation=fix, baseline=baseline)
    assert audit.provenance.options["detectors"] == {system.name: "none" for system in audit.systems}
    given = {"gallery": tmp_path / "g.db", "source": out, "mitigation": tmp_path / "m.safetensors"}
    step = next_step(evenface.enroll(**given, audit=audit), EnrollOptions.of(**given))
    assert "mitigation" not in step.options
