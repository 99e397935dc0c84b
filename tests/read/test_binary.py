"""A binary file is called what it looks like, and text in a wide encoding is still text."""

import io
import zipfile

import numpy as np
import pytest

from tests.read.samples import CLEAN, plain, read, refusal, text, write

NOISE = np.random.default_rng(0).bytes(5000)


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "x")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"\xff\xd8\xff\xe0\0\x10JFIF" + NOISE, "an image"),
        (b"\x89PNG\r\n\x1a\n" + NOISE, "an image"),
        (b"%PDF-1.7\n%\xe2\xe3\n", "a PDF document"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "an HDF5 file"),
        (zipped("scores.csv"), "a zip archive"),
        (zipped("archive/data.pkl"), "a PyTorch file"),
        (NOISE, "binary data"),
        (np.linspace(0, 1, 512, dtype=np.float32).tobytes(), "binary data"),
        (np.arange(99).tobytes(), "binary data"),
    ],
)
def test_a_binary_file_is_named(tmp_path, content, kind):
    path = write(tmp_path, content, "file")
    for error in (refusal(path), refusal(np.eye(3), faces=path), refusal(path, faces=["a", "a", "b"])):
        assert (error.code, error.fields["looks_like"]) == ("not-text", kind)


@pytest.mark.parametrize("encoding", ["utf_16", "utf_16_le", "utf_16_be", "utf_32_le"])
def test_wide_text_is_text(tmp_path, encoding):
    assert plain(read(write(tmp_path, text().encode(encoding)))) == CLEAN
