"""Small copies of photos for pages."""

import io
import os
from pathlib import Path

from PIL import Image

from evenface.photos.images import Pixels, UnusablePhoto, on_disk, quiet_pillow, read_picture


def thumbnail(root: str | os.PathLike[str], face_id: str, size: int) -> bytes | None:
    """An upright JPEG with no metadata, at most `size` pixels a side.

    None if the photo cannot be read, or if the id or a link on its way leads out of `root`.
    """
    try:
        folder = Path(root).resolve()
        path = on_disk(folder, face_id).resolve()
        if not path.is_relative_to(folder):
            return None
        with quiet_pillow():
            return jpeg(read_picture(path, side=2 * size).pixels, size)
    except (UnusablePhoto, OSError, ValueError, RuntimeError):  # the last: a loop of links
        return None


def jpeg(pixels: Pixels, size: int) -> bytes:
    image = Image.fromarray(pixels)
    image.thumbnail((size, size))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()
