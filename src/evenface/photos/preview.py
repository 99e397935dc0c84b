"""A contact sheet on which to check the skin masks by eye."""

import io
import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from PIL import Image, ImageDraw

from evenface.core.process import quiet_libraries
from evenface.photos.images import PhotoSource, UnusablePhoto, read_picture
from evenface.photos.rows import LANDMARKS
from evenface.photos.skin import SIZE, face_and_skin

_COLUMNS, _ROWS = 5, 8
_CELL_WIDTH, _CELL_HEIGHT = 2 * SIZE[0] + 8, SIZE[1] + 22  # two crops, a gap, and a caption
_TINT = np.array([20, 50, 110], np.uint8)  # what is not skin is dimmed, and made this blue


def mask_preview(photos: Sequence[PhotoSource], faces: pl.DataFrame) -> bytes:
    """Draws a PNG of up to 40 faces, evenly spaced from the darkest to the lightest, beside their masks."""
    found = faces.with_row_index("_row").drop_nulls(LANDMARKS[0])
    found = found.sort("ita", nulls_last=True, maintain_order=True)
    shown = found[np.linspace(0, len(found) - 1, min(len(found), _COLUMNS * _ROWS)).round().astype(int)]
    rows = max(1, math.ceil(len(shown) / _COLUMNS))
    sheet = Image.new("RGB", (_COLUMNS * _CELL_WIDTH, rows * _CELL_HEIGHT), "white")
    for face in shown.with_row_index("_place").sort("_row").iter_rows(named=True):  # as a table is read
        try:
            with quiet_libraries():
                picture = read_picture(photos[face["_row"]])
        except UnusablePhoto:  # it has changed since it was embedded
            continue
        landmarks = np.reshape([face[name] for name in LANDMARKS], (5, 2)) / picture.shrunk
        crop, _, mask = face_and_skin(picture.pixels, landmarks)
        skin = np.where(mask[..., None], crop, crop // 5 + _TINT)
        row, column = divmod(face["_place"], _COLUMNS)
        x, y = column * _CELL_WIDTH, row * _CELL_HEIGHT
        sheet.paste(Image.fromarray(np.hstack([crop, skin])), (x, y))
        tone = "no ITA" if face["ita"] is None else f"ITA {round(face['ita'])}°"
        caption = f"row {face['_row'] + 2}, {tone}"  # as a spreadsheet counts the rows of faces.csv
        ImageDraw.Draw(sheet).text((x + 2, y + SIZE[1] + 2), caption, "black", font_size=13)
    encoded = io.BytesIO()
    sheet.save(encoded, "PNG")
    return encoded.getvalue()
