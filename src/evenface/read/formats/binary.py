"""Tells a binary file that no reader takes from text, and says what it looks like."""

import codecs
import re
from contextlib import suppress

from evenface.core.errors import InputError
from evenface.read.sources import File

_AS_TABLE = "Save a table as CSV or Parquet, and embeddings as .npy."
_UNPACK = "Unpack it, and give the table or the embeddings in it."
_EMBED = "Photos go through `evenface embed` first."
_TORCH = "a PyTorch file", "In PyTorch, save the tensor again with numpy.save(path, tensor.cpu().numpy())."
# What a file looks like and what to do about it, by the pattern of its first bytes.
_KINDS = {
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0": ("an image", _EMBED),
    rb"....ftyp(hei[cx]|mif1|avif)": ("an image", _EMBED),
    rb"....ftyp|RIFF....(AVI |WAVE)|\x1aE\xdf\xa3": ("a video or a recording", _AS_TABLE),
    rb"%PDF-\d": ("a PDF document", _AS_TABLE),
    rb"\x89HDF\r\n": ("an HDF5 file", "Read it with h5py or pandas. " + _AS_TABLE),
    rb"RD[XAB][23]\n|X\n\0\0\0[\2\3]": ("R's own data file", _AS_TABLE),
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|.{257}ustar[\0 ]": ("an archive", _UNPACK),
}
# Random bytes have about 10% of these, and text has none but a stray one.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_MOST_CONTROL = 0.02
_WIDE = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")


def refuse_binary(file: File) -> None:
    """Refuses a file whose first bytes are not text in any encoding."""
    for pattern, (kind, remedy) in _KINDS.items():
        if re.match(pattern, file.start, re.DOTALL):
            raise _looks_like(file, kind, remedy)
    if not file.encoding and not _may_be_text(file.start):
        raise _looks_like(file, "binary data", _AS_TABLE)


def other_archive(file: File) -> InputError | None:
    """Makes the error for a zip archive that is no workbook, or gives None if it may be one."""
    if not file.start.startswith(b"PK"):
        return None
    with file.archive() as archive:
        names = archive.namelist()
    if any(name.startswith("xl/") or name == "content.xml" for name in names):
        return None
    if any(name.endswith("/data.pkl") for name in names):
        return _looks_like(file, *_TORCH)
    if "[Content_Types].xml" in names:
        return _looks_like(file, "an Office document", _AS_TABLE)
    return _looks_like(file, "a zip archive", _UNPACK)


def _may_be_text(start: bytes) -> bool:
    """Tells whether bytes have next to no control characters, read singly or as UTF-16 or UTF-32."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return True
    if len(_CONTROL.findall(start.decode("latin_1"))) <= max(1, _MOST_CONTROL * len(start)):
        return True
    for encoding in _WIDE:
        with suppress(UnicodeError):
            text = codecs.getincrementaldecoder(encoding)().decode(start)
            if not _CONTROL.search(text) and re.search(r"[\n\r\t,; ]", text):
                return True
    return False


def _looks_like(file: File, kind: str, remedy: str) -> InputError:
    return file.error(f"this is no table: it looks like {kind}", remedy, code="not-text", looks_like=kind)
