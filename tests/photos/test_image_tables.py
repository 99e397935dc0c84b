"""`embed` on tables that hold simulated photos."""

import base64
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evenface import InputError
from evenface.photos import batches
from evenface.photos.pipeline import PhotoPipeline
from evenface.read.formats import frames
from tests.photos.toys import embed_crops, patch

PEOPLE = ["a", "a", "b", "b", "c", "c"]


@pytest.fixture
def photos(tmp_path):
    return [
        patch(tmp_path / "photos" / who / f"{row}.png", (40 * row, 150, 90)) for row, who in enumerate(PEOPLE)
    ]


def structs(photos):
    return [{"bytes": photo.read_bytes(), "path": photo.name} for photo in photos]


@pytest.mark.parametrize("form", ["struct", "binary", "base64", "paths alone", "pandas", "shards"])
def test_a_table_of_images_gives_the_folders_vectors(form, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "_BATCH_BYTES", 1000)
    cells = {
        "binary": [photo.read_bytes() for photo in photos],
        "base64": [base64.b64encode(photo.read_bytes()).decode() for photo in photos],
        "paths alone": [{"bytes": None, "path": str(photo)} for photo in photos],
    }.get(form, structs(photos))
    columns = {"image": cells, "person": PEOPLE, "age": range(6)}
    source = tmp_path / "0.parquet"
    pl.DataFrame(columns).write_parquet(source)
    if form == "pandas":
        source = pd.DataFrame(columns)
    if form == "shards":
        source = tmp_path / "*.arrow"
        pl.DataFrame(columns)[:4].write_ipc_stream(tmp_path / "0.arrow")
        pl.DataFrame(columns)[4:].write_ipc_stream(tmp_path / "1.arrow")
    result = embed_crops(source, tmp_path, mask_preview=True)
    np.testing.assert_array_equal(result.vectors, embed_crops(tmp_path / "photos", tmp_path).vectors)
    assert result.faces.select("person", "age").rows() == list(zip(PEOPLE, "012345", strict=True))
    assert result.faces["face"].is_unique().all()
    assert "image" not in result.faces.columns


def test_class_names_are_kept_and_bad_images_are_counted(photos, tmp_path):
    cells = [*structs(photos[:2]), None, {"bytes": b"\0junk", "path": "0.png"}]
    features = {"label": {"_type": "ClassLabel", "names": ["ann", "bo"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pl.DataFrame({"image": cells, "label": [0, 0, 1, 1]}).write_parquet(
        tmp_path / "a.parquet", metadata=metadata
    )
    faces = embed_crops(tmp_path / "a.parquet", tmp_path).faces
    assert faces.select("label", "status").rows() == [("ann", "ok")] * 2 + [("bo", "unreadable")] * 2
    assert faces["face"].is_unique().all()


def test_two_columns_of_images_are_refused(photos, tmp_path):
    with pytest.raises(InputError) as caught:
        embed_crops(pl.DataFrame({"left": structs(photos), "right": structs(photos)}), tmp_path)
    assert caught.value.code == "ambiguous-column"


def test_an_interrupted_run_goes_on(photos, tmp_path, monkeypatch):
    pl.DataFrame({"image": structs(photos)}).write_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(batches, "BATCH", 4)
    record, process, seen = batches.Journal.record, PhotoPipeline.__call__, []

    def interrupted(journal, outcomes):
        record(journal, outcomes)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(batches.Journal, "record", interrupted)
        with pytest.raises(KeyboardInterrupt):
            embed_crops(tmp_path / "a.parquet", tmp_path, out=tmp_path / "out")
    monkeypatch.setattr(
        PhotoPipeline, "__call__", lambda self, photo: seen.append(photo) or process(self, photo)
    )
    result = embed_crops(tmp_path / "a.parquet", tmp_path, out=tmp_path / "out")
    assert sum(isinstance(photo, bytes) for photo in seen) == 2
    assert result.statuses["ok"] == 6
