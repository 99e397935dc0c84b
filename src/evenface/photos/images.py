"""Reads any photo as upright 8-bit sRGB pixels, and makes small JPEGs for pages."""

import io
import os
import struct
import threading
import unicodedata
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from evenface.core.process import quiet_libraries
from evenface.photos.result import Status

# Its wheels are under the GPL, so some users remove it.
_HEIF = find_spec("pillow_heif") is not None
if _HEIF:
    import pillow_heif

Pixels = NDArray[np.uint8]  # height × width × RGB
PhotoSource = Path | bytes | Pixels

MAX_PIXELS = 128_000_000
MAX_BYTES = 1 << 30
WORKING_SIDE = 2000  # a photo is shrunk by the largest whole factor that keeps its longer side above this

# Pillow knows more formats, and hands some of them to other programs.
_FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000"]

# Only a few large photos are decoded at once, which bounds the memory on a machine with many cores.
_LARGE_PIXELS = 16_000_000
_large_decodes = threading.Semaphore(4)


class UnusablePhoto(Exception):
    """A photo that gives no pixels. Its message goes into faces.csv, and holds no path."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True, eq=False)
class Picture:
    """A photo's upright pixels. Coordinates in them, times `shrunk`, are those of the full-sized photo."""

    pixels: Pixels
    shrunk: float = 1.0


def on_disk(root: Path, face: str) -> Path:
    """Finds a face's file. Ids have their accents composed, but files copied from a Mac often do not."""
    spellings = [root / face, root / unicodedata.normalize("NFD", face)]
    return next(filter(os.path.exists, spellings), spellings[0])


def read_picture(source: PhotoSource, side: int = WORKING_SIDE) -> Picture:
    """Decodes a photo, shrunk while its longer side stays at least `side`, or raises UnusablePhoto."""
    if isinstance(source, np.ndarray):
        return Picture(np.ascontiguousarray(source))
    try:
        if isinstance(source, Path):
            _check_file(source)
        with _open(source if isinstance(source, Path) else io.BytesIO(source)) as image:
            pixels = image.width * image.height
            if pixels > MAX_PIXELS:
                raise Image.DecompressionBombError
            with _large_decodes if pixels > _LARGE_PIXELS else nullcontext():
                return _decode(image, side)
    except UnusablePhoto:
        raise
    except Image.DecompressionBombError:
        raise UnusablePhoto("too large", f"over {MAX_PIXELS // 10**6} megapixels") from None
    except MemoryError:
        raise UnusablePhoto("too large", "does not fit in memory") from None
    except UnidentifiedImageError:
        note = "not an image of a known kind" + ("" if _HEIF else "; HEIC needs pillow-heif")
        raise UnusablePhoto("unreadable", note) from None
    except Exception as error:  # a damaged file makes the decoders raise nearly anything
        raise UnusablePhoto(
            "unreadable", getattr(error, "strerror", None) or "damaged or cut short"
        ) from None


def is_image(content: bytes) -> bool:
    """Tells whether bytes start as a photo of a known kind does."""
    try:
        with quiet_libraries(), _open(io.BytesIO(content)):
            return True
    except Exception:  # as above
        return False


def _open(file: Path | io.BytesIO) -> Image.Image:
    """Opens a photo. HEIC's plugin is called and not registered, which would change the user's Pillow."""
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if isinstance(file, io.BytesIO):
            file.seek(0)
        if not (_HEIF and pillow_heif.is_supported(file)):
            raise
    return pillow_heif.HeifImageFile(file)  # type: ignore[no-untyped-call]


def _check_file(path: Path) -> None:
    """Refuses a huge file, and a pipe or a device, which could make us wait for ever."""
    if path.stat().st_size > MAX_BYTES:
        raise UnusablePhoto("too large", f"over {MAX_BYTES >> 30} GiB")
    if not path.is_file():
        raise UnusablePhoto("unreadable", "not a regular file")


def _decode(image: Image.Image, side: int) -> Picture:
    """Turns an opened image upright, shrinks it, and converts it to 8-bit sRGB."""
    longest = max(image.size)
    profile = image.info.get("icc_profile")
    if (factor := longest // side) > 1:  # JPEG can be decoded straight to a smaller size
        image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
    image.load()
    with suppress(SyntaxError, ValueError, TypeError, struct.error):  # damaged EXIF, as Pillow reports it
        ImageOps.exif_transpose(image, in_place=True)
    image = _eight_bit(image)
    if (factor := max(image.size) // side) > 1:
        image = image.reduce(factor)
    return Picture(np.asarray(_srgb(image, profile)), longest / max(image.size))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Converts to opaque 8-bit L, RGB or CMYK. What is transparent becomes white."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = _white_level(image.mode, float(values.max()))
        return Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        backdrop = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(backdrop, image.convert("RGBA")).convert("RGB")
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _white_level(mode: str, peak: float) -> float:
    """Guesses which value stands for white in an image of integers or floats, from its highest."""
    if mode == "F" and peak <= 1:
        return 1
    return 255 if peak <= 255 else max(65535, peak)


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Converts to sRGB by the photo's colour profile. Without one, it is taken to be sRGB already."""
    transform = _transform(profile, image.mode) if profile else None
    if transform is not None:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Builds a profile's transform. Like viewers, it ignores one that is damaged or of another space."""
    try:
        srgb = ImageCms.createProfile("sRGB")
        # Without its one-pixel cache a transform is safe to share between threads.
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError:
        return None


def thumbnail(root: str | os.PathLike[str], face_id: str, size: int) -> bytes | None:
    """Makes an upright JPEG with no metadata, at most `size` pixels a side.

    It gives None if the photo cannot be read, or if the id or a link on its way leads out of `root`.
    """
    try:
        folder = Path(root).resolve()
        path = on_disk(folder, face_id).resolve()
        if not path.is_relative_to(folder):
            return None
        with quiet_libraries():
            return jpeg(read_picture(path, side=2 * size).pixels, size)
    except (UnusablePhoto, OSError, ValueError, RuntimeError):  # the last: a loop of links
        return None


def jpeg(pixels: Pixels, size: int) -> bytes:
    """Encodes pixels as a JPEG of at most `size` pixels a side."""
    image = Image.fromarray(pixels)
    image.thumbnail((size, size))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()
