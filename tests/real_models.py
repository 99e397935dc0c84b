"""Fixtures for the tests that run real models."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def models():
    """The folder that `python tests/fetch_models.py DIR` filled."""
    folder = Path(os.environ.get("EVENFACE_MODELS") or Path(__file__).parents[1] / ".models")
    if not any(folder.glob("*.onnx")):
        pytest.skip(
            "the models are absent: run `python tests/fetch_models.py .models` or set EVENFACE_MODELS"
        )
    return folder


@pytest.fixture(scope="session")
def lfw_embedded(data, models, tmp_path_factory):
    """A folder in which `embed` has run on the LFW photos, once for the whole run even under xdist.

    It holds embeddings.npy, faces.csv and embed.json. Do not write into it.
    """
    from filelock import FileLock

    import evenface

    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "lfw-embedded"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "embed.json").exists():
            evenface.embed(data / "lfw" / "photos", out=folder, models=models)
    return folder
